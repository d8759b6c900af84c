use std::f64::consts::TAU;

use joblens_report::{Settings, Tab};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use rand_distr::StandardNormal;
use serde_json::{Value, json};

use crate::output::Gate;
use crate::testing::{lines, report, store_of};

const PASSES_PER_DAY: u32 = 12;
const CTR: f64 = 0.05;
const NO_FLAGS: [&str; 0] = [];

/// What one pass measured.
#[derive(Clone, Copy)]
pub(crate) struct Reading {
    auc: f64,
    copc: f64,
    rows: u64,
}

pub(crate) const WELL: Reading = Reading {
    auc: 0.75,
    copc: 1.0,
    rows: 400_000,
};

impl Reading {
    pub(crate) fn auc(self, auc: f64) -> Self {
        Self { auc, ..self }
    }

    pub(crate) fn copc(self, copc: f64) -> Self {
        Self { copc, ..self }
    }

    fn rows(self, rows: u64) -> Self {
        Self { rows, ..self }
    }

    /// The text of `print_global_metrics`.
    pub(crate) fn line(self) -> String {
        let Self { auc, copc, rows } = self;
        let predicted = CTR / copc;
        format!(
            "global AUC={auc:.6} BUCKET_ERROR=0.020000 MAE=0.090000 RMSE=0.210000 \
             Actual_CTR={CTR:.6} Predicted_CTR={predicted:.6} COPC={copc:.6} \
             MEAN Q_VALUE=0.510000 Ins number={rows}"
        )
    }
}

/// The log of some days from 1 January. `reading` gets the day and the pass.
fn job(days: u32, mut reading: impl FnMut(u32, u32) -> Reading) -> String {
    let mut log = String::new();
    for day in 1..=days {
        for pass in 1..=PASSES_PER_DAY {
            let metrics = reading(day, pass).line();
            log += &format!("day=202501{day:02} pass={pass} {metrics}\n");
        }
    }
    log
}

/// The number of passes before this one.
fn age(day: u32, pass: u32) -> f64 {
    f64::from((day - 1) * PASSES_PER_DAY + pass - 1)
}

fn passes(found: &Value) -> &[Value] {
    found["passes"].as_array().unwrap()
}

/// Each flag with its day of the month and its pass, such as `2/5 auc_drop`.
fn flagged(found: &Value) -> Vec<String> {
    let mut all = Vec::new();
    for pass in passes(found) {
        let day = pass["day"].as_u64().unwrap_or(0) % 100;
        for flag in pass["flags"].as_array().unwrap() {
            all.push(format!("{day}/{} {}", pass["pass"], flag.as_str().unwrap()));
        }
    }
    all
}

fn flags(log: &str) -> Vec<String> {
    flagged(&report(&[("train.log", log)]))
}

fn gate(log: &str) -> Option<String> {
    let settings = Settings::default();
    store_of(&[("train.log", log)], &settings).breach(&settings, Gate::Drift)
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
        let metrics = WELL.line().replace("Actual", "Actural");
        let text = format!("\u{feff}{prefix} {metrics}\r\n\r\n");
        let pass = &report(&[("metrics.txt", text)])["passes"][0];
        let place = json!([pass["day"], pass["pass"], pass["phase"]]);
        assert_eq!(place, expected, "{prefix}");
        assert_eq!(pass["auc"], 0.75);
        assert_eq!(pass["actual_ctr"], CTR);
        assert_eq!(pass["count"], 400_000);
    }
}

#[test]
fn each_trouble_is_called_by_its_name_and_its_neighbours_are_left_alone() {
    let log = job(3, |day, pass| match (day, pass) {
        (1, 7 | 8) => WELL.auc(0.70),
        (2, 2) => WELL.copc(1.3),
        (2, 7) => WELL.auc(0.55).copc(0.5).rows(9_000),
        (3, 1) => WELL.auc(0.5).copc(0.0).rows(0),
        (3, 5) => WELL.auc(f64::NAN),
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
    assert_eq!(flags(&log), expected);

    let settings = Settings::default();
    let findings = store_of(&[("train.log", &log)], &settings)
        .analyse(&settings)
        .findings;
    assert_eq!(
        findings[0].text,
        "AUC drops to 0.700, from about 0.750, at day 20250101, passes 7 to 8."
    );
    assert!(findings[..5].iter().all(|finding| finding.tab == Tab::Ctr));
    let breach = gate(&log).unwrap();
    assert!(breach.starts_with("the drift gate fails: AUC drop in 2 passes, COPC drift in 1 pass"));
}

#[test]
fn noise_learning_and_the_tide_of_traffic_raise_no_flag() {
    for seed in 0..10 {
        let mut random = SmallRng::seed_from_u64(seed);
        let log = job(8, |day, pass| {
            let angle = f64::from(pass) * TAU / f64::from(PASSES_PER_DAY);
            let rows = 60_000.0 - 40_000.0 * angle.cos();
            let mut noise = || random.sample::<f64, _>(StandardNormal) / (rows * CTR).sqrt();
            Reading {
                auc: 0.75 - 0.1 / (age(day, pass) + 1.0) + 0.25 * noise(),
                copc: 1.0 + noise(),
                rows: rows as u64,
            }
        });
        assert_eq!(flags(&log), NO_FLAGS, "seed {seed}");
    }
}

#[test]
fn slow_decay_is_found() {
    let large = WELL.rows(9_000_000);
    let decay = job(5, |day, pass| large.auc(0.75 - 0.0006 * age(day, pass)));
    assert!(flags(&decay).contains(&"5/12 auc_drop".into()));
    let drift = job(5, |day, pass| WELL.copc(1.0 - 0.003 * age(day, pass)));
    assert!(flags(&drift).contains(&"5/12 calibration_shift".into()));
}

#[test]
fn a_daily_dip_or_a_cure_is_no_trouble_but_a_lasting_drop_is() {
    let dip = WELL.auc(0.7).rows(50_000);
    let daily_dip = job(4, |_, pass| if pass == 3 { dip } else { WELL });
    assert_eq!(flags(&daily_dip), NO_FLAGS);
    let cure = job(1, |_, pass| if pass < 4 { WELL.copc(0.6) } else { WELL });
    assert_eq!(flags(&cure), NO_FLAGS);
    let lasting = job(5, |day, _| if day > 1 { WELL.auc(0.7) } else { WELL });
    assert_eq!(flags(&lasting).len(), 48);
}

#[test]
fn counts_that_add_up_are_noticed_and_hide_no_outage() {
    let log = job(1, |_, pass| WELL.rows(u64::from(pass.min(11)) * 100_000));
    let found = flags(&log);
    assert_eq!(found[..2], ["1/2 not_reset", "1/3 not_reset"]);
    assert_eq!(found[10..], ["1/12 not_reset", "1/12 empty_pass"]);
}

fn phase_line(pass: u32, phase: &str, auc: f64) -> String {
    format!(
        "Day:20250101, Pass: {pass}, {phase} {}\n",
        WELL.auc(auc).line()
    )
}

#[test]
fn phases_and_ranks_are_kept_apart() {
    let log: String = (1..40)
        .map(|pass| phase_line(pass, "Infer", 0.6) + &phase_line(pass, "Train", 0.8).repeat(2))
        .collect();
    let found = report(&[("train.log", log)]);
    assert_eq!(passes(&found).len(), 117);
    assert_eq!(flagged(&found), NO_FLAGS);
}

#[test]
fn daily_logs_are_joined() {
    let first_day = phase_line(1, "Train", 0.8);
    let next_day = phase_line(1, "Train", 0.7).replace("0101", "0102");
    let found = report(&[("b.log", first_day), ("a.log", next_day)]);
    assert_eq!(flagged(&found), ["2/1 auc_drop"]);
}

#[test]
fn short_lines_with_a_restart_and_a_gap() {
    let aucs = [
        (1, "None"),
        (2, "0.71"),
        (3, "0.712"),
        (2, "0.711"),
        (3, "0.71"),
        (5, "0.5"),
        (6, "0.6"),
    ];
    let log = lines(aucs, |(pass, auc)| {
        format!("20250101/{pass} global auc = {auc}")
    });
    let found = report(&[("train.log", log)]);
    let expected = [
        "1/1 no_value",
        "1/2 repeated_after_restart",
        "1/3 repeated_after_restart",
        "1/5 empty_pass",
        "1/6 auc_drop",
    ];
    assert_eq!(flagged(&found), expected);
    let first_missing = &found["passes"][5]["missing_before"][0];
    assert_eq!(*first_missing, json!({"day": 20250101, "pass": 4}));
}

#[test]
fn a_cut_or_impossible_line_is_a_problem_and_no_trouble() {
    let log = job(1, |_, _| WELL);
    for damaged in [
        &log[..log.len() - 3],
        &format!("{log}global auc = 0.7"),
        &format!("{log}global auc = 7\n"),
    ] {
        let found = report(&[("train.log", damaged)]);
        assert_eq!(passes(&found).len(), 12);
        assert_eq!(flagged(&found), NO_FLAGS);
        assert!(found["files"][0]["problems"][0]["line"].as_u64().unwrap() >= 12);
    }
}

#[test]
fn the_gate_passes_only_what_it_has_judged() {
    assert_eq!(gate(&job(1, |_, _| WELL)), None);
    let without_metrics = gate("step 1 loss 2\n").unwrap();
    assert!(without_metrics.contains("nothing to judge"));
    let single_pass = gate("global auc = 0.7123\n").unwrap();
    assert!(single_pass.contains("no pass has an earlier one"));
}
