use joblens_report::{SettingKey, Settings};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use serde_json::{Value, json};

use crate::log_facts::speed::tests::drifting_times;
use crate::testing::{assert_near, job_of, json_of, lines, report};

fn steady(rate: f64) -> String {
    lines(1..=40, |step| {
        format!(
            "step {step} loss 1.0 ips: {}",
            rate * [0.999, 1.001][step % 2]
        )
    })
}

fn comparison(files: &[(&str, String)]) -> Value {
    report(files)["comparisons"][0].clone()
}

#[test]
fn single_runs_are_widened_by_the_noise_floor() {
    for (rate, verdict) in [
        (110.0, "faster"),
        (90.0, "slower"),
        (100.2, "same"),
        (98.4, "unclear"),
    ] {
        let found = comparison(&[("new.log", steady(rate)), ("old.log", steady(100.0))]);
        assert_eq!(
            json!([
                found["base"],
                found["verdict"],
                found["repeats_needed"].is_u64()
            ]),
            json!(["old", verdict, verdict == "unclear"])
        );
        assert_near(&found["ratio"], rate / 100.0, 1e-9);
        assert_near(&found["high"], rate / 100.0 * 1.02, 0.001);
    }
}

#[test]
fn repeats_are_the_unit_of_the_interval() {
    let side = |name: &str, level: f64| {
        [-1, 0, 1].map(|run| {
            (
                format!("{name}-run{}.log", run + 2),
                steady(level * (0.01 * f64::from(run)).exp()),
            )
        })
    };
    let found = &report(&[side("a", 100.0), side("b", 95.0)].concat())["comparisons"][0];
    // Each side's logarithms have a deviation of 0.01, and t is 2.776 at 4 degrees of freedom.
    assert_near(
        &found["low"],
        0.95 / (2.776 * 0.01 * (2.0f64 / 3.0).sqrt()).exp(),
        1e-4,
    );
    assert_eq!(found["verdict"], "slower");
}

#[test]
fn false_alarms_are_rare_and_a_true_change_is_found() {
    let mut random = SmallRng::seed_from_u64(5);
    let mut alarms = |slowdown: f64| {
        let trial = |_: &u32| {
            let files = [("a", 1.0), ("b", slowdown)]
                .into_iter()
                .flat_map(|side| (0..4).map(move |run| (side, run)))
                .map(|((name, scale), run)| {
                    let seconds = scale * random.random_range(0.985..1.015);
                    let times = drifting_times(&mut random, 60, seconds, 0.3);
                    (
                        format!("{name}/run{run}.log"),
                        lines(0..60, |step| {
                            format!("step {step} ips: {:.3}", 64.0 / times[step])
                        }),
                    )
                });
            let verdict = report(&files.collect::<Vec<_>>())["comparisons"][0]["verdict"].clone();
            verdict == "faster" || verdict == "slower"
        };
        (0..60).filter(trial).count()
    };
    let (false_alarms, found) = (alarms(1.0), alarms(1.05));
    assert!(
        false_alarms <= 5 && found >= 54,
        "{false_alarms} and {found} of 60"
    );
}

#[test]
fn unlike_units_are_never_compared() {
    assert_eq!(
        comparison(&[
            ("a.log", steady(100.0)),
            ("b.log", steady(100.0).replace("ips", "tps"))
        ]),
        Value::Null
    );
}

#[test]
fn runs_that_follow_one_schedule_are_compared_step_by_step() {
    let run = |scale: f64| {
        lines(1..=200, |step| {
            format!(
                "step {step} ips: {}",
                scale * if step <= 100 { 200.0 } else { 100.0 } + f64::from(step % 2)
            )
        })
    };
    let found = comparison(&[("a.log", run(1.0)), ("b.log", run(0.9))]);
    assert_eq!(found["verdict"], "slower");
}

#[test]
fn what_changed_is_said_and_diverging_losses_are_flagged() {
    let log = |arguments: &str, wait: f64, loss: f64| {
        format!(
            "{arguments}\n{}accuracy: {loss}\n",
            lines(1..=40, |step| format!(
                "step {step} | loss {loss} | step_time {} s | data_time {wait} s",
                0.2 + wait
            ))
        )
    };
    let files = [
        (
            "a.log",
            log(
                "Namespace(amp=False, lr=0.1, port=1, hf_token='aaaaaaaa')\nNCCL version 2.18.1\nworld size: 8",
                0.01,
                1.0,
            ),
        ),
        (
            "b.log",
            log(
                "Namespace(amp=True, lr=0.1, port=2, hf_token='bbbbbbbb')\nNCCL version 2.21.5\nworld size: 16",
                0.1,
                2.0,
            ),
        ),
    ];
    let changes: Value = comparison(&files)["changes"]
        .as_array()
        .unwrap()
        .iter()
        .map(|change| json!([change["name"], change["base"], change["other"]]))
        .collect();
    let expected = json!([
        ["world size", "8", "16"],
        ["data wait in a step", "10.0 ms", "100 ms"],
        ["compute in a step", "200 ms", "200 ms"],
        ["NCCL version", "2.18.1", "2.21.5"],
        ["amp", "False", "True"],
    ]);
    assert_eq!(changes, expected);
    let findings = job_of(&files, &Settings::default())
        .analyse(&Settings::default())
        .findings;
    assert!(findings.iter().any(|finding| {
        finding
            .text
            .starts_with("The losses diverge: by step 40, b is at 2.00")
    }));
}

fn nights(rate: impl Fn(i32) -> f64) -> Vec<(String, String)> {
    let noise = [0.002, -0.001, 0.0, -0.002, 0.001];
    (1..=12)
        .map(|night| {
            (
                format!("nightly/2025-01-{night:02}/bert.log"),
                steady(rate(night) * (1.0 + noise[night as usize % 5])),
            )
        })
        .collect()
}

#[test]
fn a_history_catches_a_creep_and_names_the_first_bad_night() {
    let history =
        |rate: fn(i32) -> f64| report(&nights(rate))["configurations"][0]["history"].clone();
    assert_eq!(history(|_| 100.0)["first_bad"], Value::Null);
    assert_eq!(
        history(|night| if night < 8 { 100.0 } else { 97.0 })["first_bad"],
        "2025-01-08"
    );
    let creep = history(|night| 100.0 * 0.99f64.powi(night));
    assert_near(&creep["trend"], 0.99, 0.0005);
    assert!(
        creep["first_bad"]
            .as_str()
            .is_some_and(|night| night <= "2025-01-04"),
        "{creep}"
    );
}

#[test]
fn a_candidate_is_held_against_the_first_nights_of_a_history() {
    let mut settings = Settings::default();
    [("nightly", "base"), ("today.log", "today")]
        .into_iter()
        .for_each(|(path, side)| {
            _ = settings
                .runs
                .sides
                .insert(path.to_string(), side.to_string())
        });
    let files = [
        nights(|night| 100.0 * 0.99f64.powi(night)),
        vec![("today.log".into(), steady(100.0 * 0.99f64.powi(13)))],
    ]
    .concat();
    let gate = crate::output::Gate::Slower {
        allowed: Some(3.0),
        is_strict: false,
    };
    let breach = job_of(&files, &settings).breach(&settings, gate);
    assert!(breach.is_some_and(|reason| reason.contains("slower")));
}

#[test]
fn the_user_can_regroup_and_rename() {
    let mut settings = Settings::default();
    settings
        .set(SettingKey::RunOfLog("b.log".to_string()), "a.log")
        .unwrap();
    settings
        .set(SettingKey::RunName("a.log".to_string()), "first")
        .unwrap();
    settings
        .set(SettingKey::Configuration("c.log".to_string()), "first")
        .unwrap();
    let found = json_of(
        &job_of(
            &["a.log", "b.log", "c.log"].map(|name| (name, steady(1.0))),
            &settings,
        ),
        &settings,
    );
    assert_eq!(
        json!([
            found["runs"][0]["files"],
            found["configurations"][0]["runs"]
        ]),
        json!([["a.log", "b.log"], ["first", "c.log"]])
    );
}

#[test]
fn a_sweep_multiplies_only_per_device_figures_and_shows_failed_and_missing_cells() {
    let per_gpu = |rate: u32| lines(1..=9, |step| format!("step {step} | tokens/s/gpu: {rate}"));
    let files = [
        ("log.m_gpu_16_bs_8", per_gpu(80)),
        ("log.m_gpu_2_bs_8", per_gpu(100)),
        (
            "log.m_gpu_2_bs_16",
            "RuntimeError: CUDA out of memory.\n".into(),
        ),
    ];
    let found = report(&files);
    let cells: Vec<Value> = found["sweep"]
        .as_array()
        .unwrap()
        .iter()
        .map(|cell| json!([cell["batch_size"], cell["gpus"], cell["status"]]))
        .collect();
    assert_eq!(
        json!(cells),
        json!([
            [8, 2, "incomplete"],
            [8, 16, "incomplete"],
            [16, 2, "failed"]
        ])
    );
    assert_near(&found["sweep"][1]["total"], 1280.0, 1e-9);
    assert_near(&found["sweep"][1]["efficiency"], 0.8, 1e-9);
    assert_eq!(
        found["pending"],
        json!([{"model": "m", "parameters": {"batch_size": "16", "gpus": "16"}}])
    );
    let global = report(&[("m-1n1g.log", steady(100.0)), ("m-1n8g.log", steady(600.0))]);
    assert_near(&global["sweep"][1]["efficiency"], 0.75, 1e-6);
}

#[test]
fn the_classic_method_pools_repeats_without_their_ends() {
    let log = |middle: [u32; 2]| {
        format!(
            "[WARM UP] Step 0 elaspe 9 s, 1 Tflops\n{}",
            lines(
                (1..).zip([5, middle[0], middle[1], 99]),
                |(step, rate)| format!(
                    "Step {step} elaspe 2 s, {rate} Tflops Per GPU 7 SamplesPerSec"
                )
            )
        )
    };
    let mut settings = Settings::default();
    settings.set(SettingKey::SweepMethod, "classic").unwrap();
    let found = json_of(
        &job_of(
            &[
                ("run1/log.m_gpu_1_bs_8", log([39, 41])),
                ("run2/log.m_gpu_1_bs_8", log([41, 39])),
            ],
            &settings,
        ),
        &settings,
    );
    // Four values with a population deviation of 1; t is 3.1824 at 3 degrees of freedom.
    assert_near(&found["sweep"][0]["high"], 40.0 + 3.1824 / 2.0, 1e-5);
}
