use joblens_report::{Block, Report, SettingKey, Settings};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use serde_json::{Value, json};

use crate::log_facts::speed::tests::correlated_times;
use crate::output::Gate;
use crate::output::tables::CHANGES;
use crate::testing::{assert_near, json_of, lines, report, store_of};

fn steady_log(rate: f64) -> String {
    lines(1..=40, |step| {
        let noise = [0.999, 1.001][step % 2];
        format!("step {step} loss 1.0 ips: {}", rate * noise)
    })
}

fn first_comparison(files: &[(impl AsRef<str>, String)]) -> Value {
    report(files)["comparisons"][0].clone()
}

fn report_for_people(files: &[(&str, String)]) -> Report {
    let settings = Settings::default();
    store_of(files, &settings).analyse(&settings)
}

/// For each object of a list, the values of these fields.
fn columns(list: &Value, fields: [&str; 3]) -> Value {
    let objects = list.as_array().unwrap().iter();
    objects
        .map(|object| json!(fields.map(|field| &object[field])))
        .collect()
}

#[test]
fn single_runs_are_widened_by_the_noise_floor() {
    for (rate, verdict) in [
        (110.0, "faster"),
        (90.0, "slower"),
        (100.2, "same"),
        (98.4, "unclear"),
    ] {
        let found = first_comparison(&[
            ("new.log", steady_log(rate)),
            ("old.log", steady_log(100.0)),
        ]);
        assert_eq!(found["base"], "old");
        assert_eq!(found["verdict"], verdict);
        assert_eq!(found["repeats_needed"].is_u64(), verdict == "unclear");
        assert_near(&found["ratio"], rate / 100.0, 1e-9);
        assert_near(&found["high"], rate / 100.0 * 1.02, 0.001);
    }
}

#[test]
fn repeats_are_the_unit_of_the_interval() {
    let mut files = Vec::new();
    for (name, level) in [("a", 100.0), ("b", 95.0)] {
        for (run, deviation) in [(1, -0.01), (2, 0.0), (3, 0.01)] {
            let rate = level * f64::exp(deviation);
            files.push((format!("{name}-run{run}.log"), steady_log(rate)));
        }
    }
    let found = first_comparison(&files);
    // Each side's logarithms have a deviation of 0.01, and t is 2.776 at 4 degrees of freedom.
    let margin = 2.776 * 0.01 * f64::sqrt(2.0 / 3.0);
    assert_near(&found["low"], 0.95 / margin.exp(), 1e-4);
    assert_eq!(found["verdict"], "slower");
}

/// Whether four noisy runs on each side show a difference, where one side is slower by a factor.
fn finds_difference(random: &mut SmallRng, slowdown: f64) -> bool {
    let mut files = Vec::new();
    for (name, usual_seconds) in [("a", 1.0), ("b", slowdown)] {
        for run in 0..4 {
            let seconds = usual_seconds * random.random_range(0.985..1.015);
            let times = correlated_times(random, 60, seconds, 0.3);
            let text = lines(0..60, |step| {
                format!("step {step} ips: {:.3}", 64.0 / times[step])
            });
            files.push((format!("{name}/run{run}.log"), text));
        }
    }
    let verdict = &first_comparison(&files)["verdict"];
    verdict == "faster" || verdict == "slower"
}

#[test]
fn false_alarms_are_rare_and_a_true_change_is_found() {
    let mut random = SmallRng::seed_from_u64(5);
    let mut alarms_in_60 = |slowdown| {
        (0..60)
            .filter(|_| finds_difference(&mut random, slowdown))
            .count()
    };
    let false_alarms = alarms_in_60(1.0);
    assert!(false_alarms <= 5, "{false_alarms}");
    let true_alarms = alarms_in_60(1.05);
    assert!(true_alarms >= 54, "{true_alarms}");
}

#[test]
fn unlike_units_are_never_compared() {
    let in_samples = steady_log(100.0);
    let in_tokens = in_samples.replace("ips", "tps");
    let found = first_comparison(&[("a.log", in_samples), ("b.log", in_tokens)]);
    assert_eq!(found, Value::Null);
}

#[test]
fn runs_that_follow_one_schedule_are_compared_step_by_step() {
    let run = |scale: f64| {
        lines(1..=200, |step| {
            let level = if step <= 100 { 200.0 } else { 100.0 };
            format!("step {step} ips: {}", scale * level + f64::from(step % 2))
        })
    };
    let found = first_comparison(&[("a.log", run(1.0)), ("b.log", run(0.9))]);
    assert_eq!(found["verdict"], "slower");
}

#[test]
fn what_changed_is_said_and_diverging_losses_are_flagged() {
    let log = |arguments: &str, wait: f64, loss: f64| {
        let time = 0.2 + wait;
        let steps = lines(1..=40, |step| {
            format!("step {step} | loss {loss} | step_time {time} s | data_time {wait} s")
        });
        format!("{arguments}\n{steps}accuracy: {loss}\n")
    };
    let before = "Namespace(amp=False, lr=0.1, port=1, hf_token='aaaaaaaa')\n\
        NCCL version 2.18.1\nworld size: 8";
    let after = "Namespace(amp=True, lr=0.1, port=2, hf_token='bbbbbbbb')\n\
        NCCL version 2.21.5\nworld size: 16";
    let files = [
        ("a.log", log(before, 0.01, 1.0)),
        ("b.log", log(after, 0.1, 2.0)),
    ];
    let changes = &first_comparison(&files)["changes"];
    let expected = json!([
        ["world size", "8", "16"],
        ["data wait in a step", "10.0 ms", "100 ms"],
        ["compute in a step", "200 ms", "200 ms"],
        ["NCCL version", "2.18.1", "2.21.5"],
        ["amp", "False", "True"],
    ]);
    assert_eq!(columns(changes, ["name", "base", "other"]), expected);

    let findings = report_for_people(&files).findings;
    let divergence = "The losses diverge: by step 40, b is at 2.00";
    assert!(
        findings
            .iter()
            .any(|finding| finding.text.starts_with(divergence))
    );
}

#[test]
fn only_the_values_of_arguments_are_quoted_and_each_table_of_changes_has_its_own_id() {
    let log = |mode: &str| format!("Namespace(mode='{mode}', lr=0.1)\n{}", steady_log(100.0));
    let report = report_for_people(&[
        ("baseline.log", log("x")),
        ("b.log", log("y")),
        ("c.log", log("z")),
    ]);
    let mut details = report
        .findings
        .iter()
        .map(|finding| finding.detail.without_quotes("…"));
    assert!(details.any(|detail| detail.ends_with("Changed: mode from … to ….")));

    let blocks = report.sections.iter().flat_map(|section| &section.blocks);
    let ids: Vec<_> = blocks
        .filter_map(|block| match block {
            Block::Table(table) if table.is(&CHANGES) => table.id.clone(),
            _ => None,
        })
        .collect();
    assert_eq!(ids, [CHANGES.numbered(0), CHANGES.numbered(1)]);
}

/// The logs of twelve nights, with a little noise on the rate of each.
fn nights(rate: impl Fn(i32) -> f64) -> Vec<(String, String)> {
    let noise = [0.002, -0.001, 0.0, -0.002, 0.001];
    let file = |night: i32| {
        let path = format!("nightly/2025-01-{night:02}/bert.log");
        let noisy_rate = rate(night) * (1.0 + noise[night as usize % noise.len()]);
        (path, steady_log(noisy_rate))
    };
    (1..=12).map(file).collect()
}

fn one_percent_slower_each_night(night: i32) -> f64 {
    100.0 * 0.99f64.powi(night)
}

#[test]
fn a_history_catches_a_slow_decline_and_names_the_first_bad_night() {
    let history =
        |rate: fn(i32) -> f64| report(&nights(rate))["configurations"][0]["history"].take();
    assert_eq!(history(|_| 100.0)["first_bad"], Value::Null);

    let sudden = history(|night| if night < 8 { 100.0 } else { 97.0 });
    assert_eq!(sudden["first_bad"], "2025-01-08");

    let gradual = history(one_percent_slower_each_night);
    assert_near(&gradual["trend"], 0.99, 0.0005);
    let first_bad = gradual["first_bad"].as_str().unwrap();
    assert!(first_bad <= "2025-01-04", "{first_bad}");
}

#[test]
fn a_candidate_is_held_against_the_first_nights_of_a_history() {
    let mut settings = Settings::default();
    let sides = &mut settings.runs.sides;
    sides.insert("nightly".into(), "base".into());
    sides.insert("today.log".into(), "today".into());
    let mut files = nights(one_percent_slower_each_night);
    let today = steady_log(one_percent_slower_each_night(13));
    files.push(("today.log".into(), today));
    let gate = Gate::Slower {
        allowed: Some(3.0),
        is_strict: false,
    };
    let breach = store_of(&files, &settings).breach(&settings, gate);
    assert!(breach.is_some_and(|reason| reason.contains("slower")));
}

#[test]
fn the_user_can_regroup_and_rename() {
    let mut settings = Settings::default();
    for (key, value) in [
        (SettingKey::RunOfLog("b.log".into()), "a.log"),
        (SettingKey::RunName("a.log".into()), "first"),
        (SettingKey::Configuration("c.log".into()), "first"),
    ] {
        settings.set(key, value).unwrap();
    }
    let files = ["a.log", "b.log", "c.log"].map(|name| (name, steady_log(1.0)));
    let found = json_of(&store_of(&files, &settings), &settings);
    assert_eq!(found["runs"][0]["files"], json!(["a.log", "b.log"]));
    assert_eq!(
        found["configurations"][0]["runs"],
        json!(["first", "c.log"])
    );
}

#[test]
fn a_sweep_multiplies_per_device_figures_and_shows_failed_and_missing_cells() {
    let per_gpu = |rate: u32| lines(1..=9, |step| format!("step {step} | tokens/s/gpu: {rate}"));
    let out_of_memory = "RuntimeError: CUDA out of memory.\n".into();
    let found = report(&[
        ("log.m_gpu_16_bs_8", per_gpu(80)),
        ("log.m_gpu_2_bs_8", per_gpu(100)),
        ("log.m_gpu_2_bs_16", out_of_memory),
    ]);
    let cells = columns(&found["sweep"], ["batch_size", "gpus", "status"]);
    let expected = json!([
        [8, 2, "incomplete"],
        [8, 16, "incomplete"],
        [16, 2, "failed"]
    ]);
    assert_eq!(cells, expected);
    assert_near(&found["sweep"][1]["total"], 1280.0, 1e-9);
    assert_near(&found["sweep"][1]["efficiency"], 0.8, 1e-9);
    let missing = json!([{"model": "m", "parameters": {"batch_size": "16", "gpus": "16"}}]);
    assert_eq!(found["pending"], missing);
}

#[test]
fn a_sweep_does_not_multiply_other_figures() {
    let found = report(&[
        ("m-1n1g.log", steady_log(100.0)),
        ("m-1n8g.log", steady_log(600.0)),
    ]);
    assert_near(&found["sweep"][1]["efficiency"], 0.75, 1e-6);
}

#[test]
fn the_classic_method_pools_repeats_without_their_ends() {
    let log = |rates: [u32; 4]| {
        let steps = lines((1..).zip(rates), |(step, rate)| {
            format!("Step {step} elaspe 2 s, {rate} Tflops Per GPU 7 SamplesPerSec")
        });
        format!("[WARM UP] Step 0 elaspe 9 s, 1 Tflops\n{steps}")
    };
    let files = [
        ("run1/log.m_gpu_1_bs_8", log([5, 39, 41, 99])),
        ("run2/log.m_gpu_1_bs_8", log([5, 41, 39, 99])),
    ];
    let mut settings = Settings::default();
    settings.set(SettingKey::SweepMethod, "classic").unwrap();
    let found = json_of(&store_of(&files, &settings), &settings);
    // The four values have a population deviation of 1, and t is 3.1824 at 3 degrees of freedom.
    assert_near(&found["sweep"][0]["high"], 40.0 + 3.1824 / 2.0, 1e-5);
}

fn steps_log(settings: &str, rate: f64) -> String {
    let steps = steady_log(rate).replace("ips:", "it/s:");
    format!("Namespace({settings})\n{steps}")
}

#[test]
fn steps_of_different_sizes_are_compared_as_samples_or_not_at_all() {
    let per_device = |gpus| format!("per_device_train_batch_size=8, world_size={gpus}");
    let either = |gpus| format!("batch_size=8, world_size={gpus}");
    for (base, other, ratio) in [
        ("batch_size=64".into(), "batch_size=32".into(), Some(0.45)),
        (per_device(4), per_device(16), Some(3.6)),
        (either(4), either(16), None),
    ] {
        let files = [
            ("base.log", steps_log(&base, 10.0)),
            ("new.log", steps_log(&other, 9.0)),
        ];
        let found = first_comparison(&files);
        match ratio {
            Some(ratio) => assert_near(&found["ratio"], ratio, 1e-3),
            None => assert!(found["reason"].as_str().unwrap().contains("batch size")),
        }
    }
}

#[test]
fn repeats_are_told_from_versions_and_from_values() {
    for (names, configurations) in [
        (["base_1", "base_2", "fused_1", "fused_2"], 2),
        (["a/slurm-71", "a/slurm-72", "b/slurm-73", "b/slurm-74"], 2),
        (["fp32_1", "fp32_2", "fp32_3", "other"], 2),
        (["torch2_4", "torch2_5", "torch2_6", "other"], 4),
        (["layers_1", "layers_2", "layers_3", "other"], 4),
        (["a_gpu_1", "a_gpu_2", "b_gpu_1", "b_gpu_2"], 4),
    ] {
        let found = report(&names.map(|name| (format!("{name}.log"), steady_log(100.0))));
        assert_eq!(
            found["configurations"].as_array().unwrap().len(),
            configurations,
            "{names:?}"
        );
    }
}

#[test]
fn a_report_file_is_matched_configuration_by_configuration() {
    let at = |large| {
        [
            ("bs32.log", steady_log(100.0)),
            ("bs64.log", steady_log(large)),
        ]
    };
    let mut settings = Settings::default();
    let stored = joblens_report::file::baselines("old", report_for_people(&at(200.0)));
    settings.add_baselines(stored.unwrap());
    let found = json_of(&store_of(&at(140.0), &settings), &settings);
    assert_eq!(found["comparisons"][1]["base"], "old: bs64");
    assert_near(&found["comparisons"][1]["ratio"], 0.7, 1e-3);
}

#[test]
fn many_configurations_are_ranked_until_one_is_the_baseline() {
    let files = [
        ("bert_base.log", steady_log(100.0)),
        ("bert_tiny.log", steady_log(300.0)),
        ("bert_wide.log", steady_log(50.0)),
        ("crash.log", "RuntimeError: CUDA out of memory.\n".into()),
    ];
    let found = report(&files);
    assert_eq!(found["comparisons"], json!([]));
    assert_eq!(
        columns(&found["configurations"], ["name", "rank", "reason"]),
        json!([
            ["bert_base", 2, null],
            ["bert_tiny", 1, null],
            ["bert_wide", 3, null],
            ["crash", null, "it failed"]
        ])
    );

    let mut settings = Settings::default();
    settings.set(SettingKey::Baseline, "bert_wide").unwrap();
    let store = store_of(&files, &settings);
    assert_near(
        &json_of(&store, &settings)["comparisons"][0]["ratio"],
        2.0,
        1e-9,
    );
    let shown = store.analyse(&settings);
    let table = shown.table(&crate::output::tables::COMPARISON).unwrap();
    assert_eq!(table.rows[3][3].text.as_str(), "failed");
}

#[test]
fn numbered_versions_with_other_settings_are_no_repeats() {
    let version = |width: u32| format!("Namespace(width={width})\n{}", steady_log(100.0));
    let files = [
        ("version_0/a.log", version(8)),
        ("version_1/a.log", version(16)),
    ];
    assert_eq!(
        report(&files)["configurations"].as_array().unwrap().len(),
        2
    );
}

#[test]
fn scaling_follows_the_world_size_in_the_logs() {
    let job = |gpus: u32, rate| format!("world size: {gpus}\n{}", steady_log(rate));
    let files = [
        ("slurm-41001.out", job(2, 200.0)),
        ("slurm-41007.out", job(8, 640.0)),
    ];
    assert_near(&report(&files)["sweep"][1]["efficiency"], 0.8, 1e-9);
    let shown = report_for_people(&files);
    assert_eq!(
        shown.chart("efficiency samples/s").unwrap().x.ticks,
        [2.0, 8.0]
    );

    let models = [
        ("gpt_125m.log", job(2, 200.0)),
        ("gpt_350m.log", job(8, 640.0)),
    ];
    assert_eq!(report(&models)["sweep"], json!([]));
}

#[test]
fn steps_of_another_length_or_accumulation_get_no_ratio() {
    for setting in ["seq_len", "gradient_accumulation_steps"] {
        let log = |value: u32| {
            let step = |step| format!("step {step} loss 0.5 | {value}.{} it/s", step % 3);
            format!("batch_size=8 {setting}={value}\n{}", lines(1..=30, step))
        };
        let found = crate::testing::report(&[("base.log", log(4)), ("other.log", log(8))]);
        assert!(found["comparisons"][0]["reason"].is_string(), "{found}");
        assert!(found["comparisons"][0]["ratio"].is_null());
    }
}

#[test]
fn another_spelling_of_a_value_is_no_change() {
    let log = |values: &str| format!("Namespace({values})\n{}", steady_log(100.0));
    let report = report_for_people(&[
        ("baseline.log", log("lr=0.001, mode='x'")),
        ("b.log", log("lr=1e-3, mode='y'")),
    ]);
    let mut details = report
        .findings
        .iter()
        .map(|finding| finding.detail.without_quotes("…"));
    assert!(details.any(|detail| detail.ends_with("Changed: mode from … to ….")));
}

#[test]
fn a_name_loses_the_ending_of_any_compressor() {
    for ending in ["gz", "xz", "bz2", "zst", "zstd"] {
        assert_eq!(
            super::names::without_ending(&format!("base.log.{ending}")),
            "base"
        );
    }
}
