use joblens_report::{Settings, Tab};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use rand_distr::StandardNormal;
use serde_json::{Value, json};

use crate::formats::pass_metrics::MetricLines;
use crate::formats::pass_metrics::slots::gaps;
use crate::source::{Line, Problems};
use crate::testing::{job_of, lines, report};

/// AUC, COPC and rows.
pub(crate) type Reading = (f64, f64, u64);
pub(crate) const WELL: Reading = (0.75, 1.0, 400_000);

pub(crate) fn metrics((auc, copc, rows): Reading) -> String {
    format!(
        "global AUC={auc:.6} BUCKET_ERROR=0.020000 MAE=0.090000 RMSE=0.210000 Actual_CTR=0.050000 Predicted_CTR={:.6} \
         COPC={copc:.6} MEAN Q_VALUE=0.510000 Ins number={rows}",
        0.05 / copc
    )
}

/// Days of twelve passes, from 1 January.
fn job(days: u32, reading: impl Fn(u32, u32) -> Reading) -> String {
    let slots = (1..=days).flat_map(|day| (1..=12).map(move |pass| (day, pass)));
    lines(slots, |(day, pass)| {
        format!(
            "day=202501{day:02} pass={pass} {}",
            metrics(reading(day, pass))
        )
    })
}

/// Such as `2/5 auc_drop`.
fn flagged(found: &Value) -> Vec<String> {
    let each = |pass: &Value| {
        let place = format!(
            "{}/{}",
            pass["day"].as_u64().unwrap_or(0) % 100,
            pass["pass"]
        );
        let flags = pass["flags"].as_array().unwrap().iter();
        flags
            .map(|flag| format!("{place} {}", flag.as_str().unwrap()))
            .collect::<Vec<_>>()
    };
    found["passes"]
        .as_array()
        .unwrap()
        .iter()
        .flat_map(each)
        .collect()
}

fn flags(text: &str) -> Vec<String> {
    flagged(&report(&[("train.log", text)]))
}

fn gate(text: &str) -> Option<String> {
    let settings = Settings::default();
    job_of(&[("train.log", text)], &settings).breach(&settings, crate::output::Gate::Drift)
}

#[test]
fn day_pass_and_phase_are_read_from_any_prefix() {
    for (prefix, expected) in [
        ("", json!([null, null, null])),
        ("20250102/7", json!([20250102, 7, null])),
        ("20250102 07:15:00", json!([null, null, null])),
        (
            "day[2025-01-02] pass_id[7] test",
            json!([20250102, 7, "Infer"]),
        ),
        (
            "2025-03-04 01:02:03,4 - INFO - Day:20250102, Pass: 7, Train Global Metric: ",
            json!([20250102, 7, "Train"]),
        ),
    ] {
        let text = format!(
            "\u{feff}{prefix} {}\r\n\r\n",
            metrics(WELL).replace("Actual", "Actural")
        );
        let pass = &report(&[("metrics.txt", text)])["passes"][0];
        assert_eq!(
            json!([pass["day"], pass["pass"], pass["phase"]]),
            expected,
            "{prefix}"
        );
        assert_eq!(
            json!([pass["auc"], pass["actual_ctr"], pass["count"]]),
            json!([0.75, 0.05, 400_000])
        );
    }
}

#[test]
fn each_trouble_is_called_by_its_name_and_its_neighbours_are_left_alone() {
    let text = job(3, |day, pass| match (day, pass) {
        (1, 7 | 8) => (0.70, 1.0, 400_000),
        (2, 2) => (0.75, 1.3, 400_000),
        (2, 7) => (0.55, 0.5, 9_000),
        (3, 1) => (0.5, 0.0, 0),
        (3, 5) => (f64::NAN, 1.0, 400_000),
        _ => WELL,
    });
    let expected = [
        "1/7 auc_drop",
        "1/8 auc_drop",
        "2/2 calibration_shift",
        "2/7 low_volume",
        "3/1 empty_pass",
        "3/5 no_value",
    ];
    assert_eq!(flags(&text), expected);
    let found = job_of(&[("train.log", &text)], &Settings::default()).analyse(&Settings::default());
    assert_eq!(
        found.findings[0].text,
        "AUC drops to 0.700, from about 0.750, at day 20250101, passes 7 to 8."
    );
    assert!(
        found
            .findings
            .iter()
            .take(5)
            .all(|finding| finding.tab == Tab::Ctr)
    );
    assert!(
        gate(&text)
            .unwrap()
            .starts_with("the drift gate fails: AUC drop in 2 passes, COPC drift in 1 pass")
    );
}

#[test]
fn noise_learning_and_the_tide_of_traffic_raise_no_flag() {
    for seed in 0..10 {
        let random = std::cell::RefCell::new(SmallRng::seed_from_u64(seed));
        let noise = || random.borrow_mut().sample::<f64, _>(StandardNormal);
        let text = job(8, |day, pass| {
            let rows = 60_000.0 - 40_000.0 * (f64::from(pass) * std::f64::consts::TAU / 12.0).cos();
            let (clicks, age) = (rows * 0.05, f64::from(day * 12 + pass - 12));
            (
                0.75 - 0.1 / age + 0.25 * noise() / clicks.sqrt(),
                1.0 + noise() / clicks.sqrt(),
                rows as u64,
            )
        });
        assert_eq!(flags(&text), [""; 0], "seed {seed}");
    }
}

#[test]
fn slow_decay_is_found_and_a_daily_dip_or_a_cure_is_not() {
    let age = |day, pass| f64::from(day * 12 + pass - 13);
    assert!(
        flags(&job(5, |day, pass| (
            0.75 - 0.0006 * age(day, pass),
            1.0,
            9_000_000
        )))
        .contains(&"5/12 auc_drop".into())
    );
    assert!(
        flags(&job(5, |day, pass| (
            0.75,
            1.0 - 0.003 * age(day, pass),
            400_000
        )))
        .contains(&"5/12 calibration_shift".into())
    );
    assert_eq!(
        flags(&job(4, |_, pass| if pass == 3 {
            (0.7, 1.0, 50_000)
        } else {
            WELL
        })),
        [""; 0]
    );
    assert_eq!(
        flags(&job(1, |_, pass| (
            0.75,
            if pass < 4 { 0.6 } else { 1.0 },
            400_000
        ))),
        [""; 0]
    );
    assert_eq!(
        flags(&job(5, |day, _| if day > 1 {
            (0.7, 1.0, 400_000)
        } else {
            WELL
        }))
        .len(),
        48
    );
}

#[test]
fn counts_that_add_up_are_noticed_and_hide_no_outage() {
    let found = flags(&job(1, |_, pass| {
        (
            0.75,
            1.0,
            u64::from(if pass < 12 { pass } else { 11 }) * 100_000,
        )
    }));
    assert_eq!(found[..2], ["1/2 not_reset", "1/3 not_reset"]);
    assert_eq!(found[10..], ["1/12 not_reset", "1/12 empty_pass"]);
}

#[test]
fn phases_and_ranks_are_kept_apart_and_daily_logs_are_joined() {
    let line = |pass, phase, auc| {
        format!(
            "Day:20250101, Pass: {pass}, {phase} {}\n",
            metrics((auc, 1.0, 400_000))
        )
    };
    let both: String = (1..40)
        .map(|pass| line(pass, "Infer", 0.6) + &line(pass, "Train", 0.8).repeat(2))
        .collect();
    let found = report(&[("train.log", both)]);
    assert_eq!(
        (
            found["passes"].as_array().unwrap().len(),
            flagged(&found).len()
        ),
        (117, 0)
    );
    let next_day = line(1, "Train", 0.7).replace("0101", "0102");
    assert_eq!(
        flagged(&report(&[
            ("b.log", line(1, "Train", 0.8)),
            ("a.log", next_day)
        ])),
        ["2/1 auc_drop"]
    );
}

#[test]
fn short_lines_with_a_restart_and_a_gap() {
    let passes = [
        (1, "None"),
        (2, "0.71"),
        (3, "0.712"),
        (2, "0.711"),
        (3, "0.71"),
        (5, "0.5"),
        (6, "0.6"),
    ];
    let found = report(&[(
        "train.log",
        lines(passes, |(pass, auc)| {
            format!("20250101/{pass} global auc = {auc}")
        }),
    )]);
    let repeats = ["1/2 repeated_after_restart", "1/3 repeated_after_restart"];
    assert_eq!(
        flagged(&found),
        [
            "1/1 no_value",
            repeats[0],
            repeats[1],
            "1/5 empty_pass",
            "1/6 auc_drop"
        ]
    );
    assert_eq!(
        found["passes"][5]["missing_before"][0],
        json!({"day": 20250101, "pass": 4})
    );
}

#[test]
fn a_cut_or_impossible_line_is_a_problem_and_no_trouble() {
    let text = job(1, |_, _| WELL);
    for damaged in [
        &text[..text.len() - 3],
        &format!("{text}global auc = 0.7"),
        &format!("{text}global auc = 7\n"),
    ] {
        let found = report(&[("train.log", damaged)]);
        assert_eq!(
            (
                found["passes"].as_array().unwrap().len(),
                flagged(&found).len()
            ),
            (12, 0)
        );
        assert!(found["files"][0]["problems"][0]["line"].as_u64().unwrap() >= 12);
    }
}

#[test]
fn the_gate_passes_only_what_it_has_judged() {
    assert_eq!(gate(&job(1, |_, _| WELL)), None);
    assert!(
        gate("step 1 loss 2\n")
            .unwrap()
            .contains("nothing to judge")
    );
    assert!(
        gate("global auc = 0.7123\n")
            .unwrap()
            .contains("no pass has an earlier one")
    );
}

#[test]
fn a_later_range_goes_on_counting_lines() {
    let range = |number| {
        let mut found = MetricLines::default();
        found.read(
            Line {
                text: b"global auc = 0.7",
                number,
                offset: 0,
                ended: true,
            },
            &mut Problems::default(),
        );
        found
    };
    let mut whole = range(3);
    whole.append(range(2), 10);
    assert_eq!(
        whole
            .lines
            .iter()
            .map(|found| found.line)
            .collect::<Vec<_>>(),
        [3, 12]
    );
}

#[test]
fn gaps_reach_across_midnight_and_a_leap_day() {
    let slots = [
        (20240227, 1),
        (20240227, 2),
        (20240227, 3),
        (20240228, 1),
        (20240228, 2),
        (20240301, 2),
    ];
    assert_eq!(gaps(&slots, None), [(5, [(20240228, 3), (20240301, 1)])]);
    assert_eq!(gaps(&slots[..5], Some(4)), [(3, [(20240227, 4); 2])]);
    assert_eq!(
        gaps(
            &[(20240227, 1), (20240227, 2), (20240228, 3), (20240228, 4)],
            None
        ),
        []
    );
}
