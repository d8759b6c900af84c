use joblens_report::{SettingKey, Settings};
use rand::SeedableRng;
use rand::rngs::SmallRng;
use rand_distr::{Distribution, StandardNormal};
use serde_json::{Value, json};

use crate::testing::{assert_near, job_of, json_of, lines, log};

#[track_caller]
fn assert_rate(text: &str, value: f64, unit: &str) -> Value {
    let found = log(text)["throughput"].clone();
    assert_eq!(found["unit"], unit);
    assert_near(&found["value"], value, 0.005);
    found
}

fn clock(seconds: u32) -> String {
    format!(
        "2025-01-02 {:02}:{:02}:{:02}",
        seconds / 3600,
        seconds / 60 % 60,
        seconds % 60
    )
}

#[test]
fn throughput_is_total_work_over_total_time() {
    // 100 samples in 1 s and 100 in 0.25 s, by turns: 160, where the plain mean is 250.
    assert_rate(
        &lines(1..=60, |step| {
            format!("step {step} ips: {}", [400, 100][step % 2])
        }),
        160.0,
        "samples/s",
    );
}

#[test]
fn the_warm_up_is_found_and_can_be_overridden_as_can_the_series() {
    let text = lines(1..=100, |step| {
        format!(
            "step {step} | {} samples/s | 7 tflops",
            if step <= 10 { 50 } else { 200 }
        )
    });
    assert_eq!(assert_rate(&text, 200.0, "samples/s")["warmup"], 10);
    let mut settings = Settings::default();
    let job = job_of(&[("a.log", text)], &settings);
    settings
        .set(
            SettingKey::Warmup(joblens_report::settings::LogScope::Log("a.log".into())),
            "1",
        )
        .unwrap();
    assert_near(
        &json_of(&job, &settings)["logs"][0]["throughput"]["value"],
        100.0 / (10.0 / 50.0 + 90.0 / 200.0),
        1e-9,
    );
    settings
        .set(
            SettingKey::Series(joblens_report::settings::LogScope::Log("a.log".into())),
            "tflops",
        )
        .unwrap();
    assert_eq!(
        json_of(&job, &settings)["logs"][0]["throughput"]["unit"],
        "TFLOP/s"
    );
}

#[test]
fn a_rate_is_derived_from_whatever_the_log_gives() {
    assert_rate(
        &lines(1..=50, |step| {
            format!("iter {step} loss 1.5 step_time: 250 ms")
        }),
        4.0,
        "steps/s",
    );
    assert_rate(
        &lines(1..=50, |step| {
            format!("{} step {} loss 1.5", clock(step * 20), step * 10)
        }),
        0.5,
        "steps/s",
    );
    for time in ["20.0 s", "2.0 s"] {
        assert_rate(
            &lines(1..=50, |step| {
                format!("{} step {} time: {time}", clock(step * 20), step * 10)
            }),
            0.5,
            "steps/s",
        );
    }
    assert_rate(
        &lines(1..=50, |step| {
            format!("step {step} loss 1.5 elapsed: {}s", 30 + step * 2)
        }),
        0.5,
        "steps/s",
    );
    assert_rate(
        &lines(1..=50, |step| {
            format!("step {step} | step time: 0.5 s | global batch size: 64")
        }),
        128.0,
        "samples/s",
    );
}

#[test]
fn a_log_that_prints_no_rate_gets_none() {
    let preparation = lines(1..=9, |row| {
        format!("Map: 9%|# | {row}00/900 [00:01<00:02, 512.00 examples/s]")
    });
    for text in [
        preparation + "timeout: 30\nips: 10.0.0.1\n",
        lines(1..=50, |step| format!("step {step} loss 0.{step}")),
    ] {
        assert_eq!(log(&text)["throughput"], Value::Null);
    }
}

#[test]
fn a_running_average_is_differenced_whatever_it_is_called() {
    // Three steps of 2 s, and then 0.1 s each.
    let total = |step: u32| f64::from(step.min(3)) * 1.9 + f64::from(step) * 0.1;
    for label in ["avg step time", "step time"] {
        assert_rate(
            &lines(1..=300, |step| {
                format!(
                    "step {step}, {label}: {:.6} s",
                    total(step) / f64::from(step)
                )
            }),
            10.0,
            "steps/s",
        );
    }
}

#[test]
fn evaluation_and_summaries_stay_out_of_the_training_rate() {
    let epoch = |epoch| {
        lines(1..=10, |step| {
            format!("epoch {epoch} step {step}/10 ips: 100")
        }) + &lines(1..=30, |step| format!("eval: step {step}/30 ips: 900"))
            + &format!("epoch {epoch} ips: 1600")
    };
    assert_eq!(
        assert_rate(&lines(0..4, epoch), 100.0, "samples/s")["count"],
        40
    );
}

#[test]
fn redraws_count_once_and_only_the_training_bar_counts() {
    let bar = |title: &str, step: u32, total: u32| {
        format!(
            "{title} 9%|# | {step}/{total} [{:02}:{:02}<09:00,  2.00s/it]\r",
            step * 2 / 60,
            step * 2 % 60
        )
    };
    let loading: String = (1..=90)
        .map(|step| bar("Loading checkpoint shards:", step, 90))
        .collect();
    let training: String = (1..=60).map(|step| bar("", step, 500).repeat(3)).collect();
    assert_rate(&(loading.clone() + &training), 0.5, "steps/s");
    let found = log(&(loading + &training));
    assert_eq!(
        json!([found["series"][1]["headline"], found["series"][1]["count"]]),
        json!([true, 60])
    );
}

#[test]
fn throughput_follows_the_last_launch_and_series_cover_all() {
    let text = lines(1..=50, |step| format!("step {step} ips: 100"))
        + &lines(31..=80, |step| format!("step {step} ips: 300"));
    assert_rate(&text, 300.0, "samples/s");
    assert_eq!(log(&text)["series"][0]["mean"], 200.0);
}

#[test]
fn a_stall_on_a_sampled_step_counts_once() {
    // Every tenth step is logged, and every hundredth takes 1 s more than the usual 10 ms: 100 steps in 2 s.
    let line = |step: u32| {
        format!(
            "iter {step}: loss 2.0, time {}.00ms, mfu 9.00%",
            if step.is_multiple_of(100) { 1010 } else { 10 }
        )
    };
    assert_rate(&lines((10..=1000).step_by(10), line), 50.0, "steps/s");
}

#[test]
fn a_series_too_long_to_keep_whole_gives_the_same_rate() {
    let found = assert_rate(
        &lines(1..=50_000, |step| {
            format!("step {step} ips: {}", [400, 100][step % 2])
        }),
        160.0,
        "samples/s",
    );
    assert_eq!(
        found["count"].as_u64().unwrap() + found["warmup"].as_u64().unwrap(),
        50_000
    );
}

/// Step times around `seconds` whose noise lingers.
pub(crate) fn drifting_times(
    random: &mut SmallRng,
    count: usize,
    seconds: f64,
    correlation: f64,
) -> Vec<f64> {
    let mut noise: f64 = StandardNormal.sample(random);
    let next = |_| {
        let fresh: f64 = StandardNormal.sample(random);
        noise = correlation * noise + (1.0 - correlation * correlation).sqrt() * fresh;
        seconds * (1.0 + 0.04 * noise)
    };
    (0..count).map(next).collect()
}

#[test]
fn intervals_hold_the_truth_under_autocorrelation_and_warm_up() {
    let mut random = SmallRng::seed_from_u64(3);
    for (correlation, widest) in [(0.0, 0.008), (0.8, 0.025)] {
        let (mut covered, mut width) = (0, 0.0);
        for _ in 0..200 {
            let times = drifting_times(&mut random, 250, 0.5, correlation);
            let rate = |step: usize| 64.0 / times[step] / if step < 12 { 3.0 } else { 1.0 };
            let found = &log(&lines(0..250, |step| {
                format!("step {step} ips: {:.3}", rate(step))
            }))["throughput"];
            let (low, high) = (
                found["low"].as_f64().unwrap_or(0.0),
                found["high"].as_f64().unwrap_or(0.0),
            );
            covered += u32::from((low..=high).contains(&128.0));
            width += (high - low) / 2.0 / 128.0 / 200.0;
        }
        assert!(
            covered >= 180 && width < widest,
            "correlation {correlation}: {covered} of 200, half-width {width}"
        );
    }
}

#[test]
fn a_lasting_slowdown_is_found_with_its_step_and_size() {
    let times = drifting_times(&mut SmallRng::seed_from_u64(1), 2000, 0.5, 0.3);
    let text = |factor: f64| {
        lines(0..2000, |step| {
            format!(
                "step {step} step_time: {:.4} s",
                times[step] * if step >= 700 { factor } else { 1.0 }
            )
        })
    };
    let (slowed, unchanged) = (
        log(&text(1.25))["throughput"].clone(),
        log(&text(1.0))["throughput"].clone(),
    );
    assert_near(&slowed["shifts"][0]["step"], 700.0, 0.005);
    assert_near(&slowed["shifts"][0]["ratio"], 0.8, 0.01);
    assert_eq!(
        json!([
            slowed["shifts"][1],
            slowed["low"],
            unchanged["shifts"],
            unchanged["stalls"]
        ]),
        json!([null, null, [], null])
    );
}

#[test]
fn a_run_that_keeps_slowing_has_no_steady_state() {
    let found = &log(&lines(1..=300, |step| {
        format!("step {step} ips: {}", 1000 - step + step % 3)
    }))["throughput"];
    assert_eq!(json!([found["steady"], found["low"]]), json!([false, null]));
}

#[test]
fn a_lone_slow_last_step_is_no_part_of_the_steady_state() {
    assert_rate(
        &lines(1..=60, |step| {
            format!("step {step} ips: {}", if step == 60 { 400 } else { 6000 })
        }),
        6000.0,
        "samples/s",
    );
}

#[test]
fn the_wall_clock_is_split_into_steps_start_up_stalls_and_repeats() {
    // 10 s a step, and 100 s more at every 20th. After step 70 the job takes 300 s to come back at step 61.
    let (mut text, mut now) = (format!("{} starting\n", clock(0)), 50);
    for (position, step) in (1..=70).chain(61..=150).enumerate() {
        now += if position == 70 { 300 } else { 10 } + if step % 20 == 0 { 100 } else { 0 };
        text += &format!("{} step {step} ips: 64\n", clock(now));
    }
    let found = &log(&text)["throughput"];
    assert_eq!(
        found["goodput"],
        json!({"undisturbed_s": 1490.0, "start_up_s": 360.0, "stalls_s": 700.0, "repeated_s": 90.0})
    );
    assert_eq!(
        json!([
            found["stalls"]["period"],
            found["median_step_s"],
            found["p99_step_s"]
        ]),
        json!([20.0, 10.0, 110.0])
    );
    assert_eq!(
        found["restarts"],
        json!([{"line": 72, "from": 70.0, "to": 61.0}])
    );
}

#[test]
fn an_epochs_slow_first_batch_weighs_as_one_step() {
    let epoch =
        |epoch| format!("epoch {epoch} batch 0/50 ips: 10\nepoch {epoch} batch 49/50 ips: 100");
    assert_eq!(
        assert_rate(
            &lines(0..30, epoch),
            50.0 / (1.0 / 10.0 + 49.0 / 100.0),
            "samples/s"
        )["count"],
        60
    );
}

#[test]
fn a_bar_for_each_epoch_adds_up() {
    assert_rate(
        &lines(1..=6, |epoch| {
            format!("Epoch {epoch}: 100%|##| 150/150 [00:30<00:00,  5.00it/s]")
        }),
        5.0,
        "steps/s",
    );
}

#[test]
fn interleaved_ranks_count_once_with_or_without_prefixes() {
    for prefix in [
        "[rank@]: ",
        "@: ",
        "[1,@]<stdout>:",
        "node@: ",
        "(Worker pid=7@) ",
        "[pod/job-@/main] ",
        "",
    ] {
        let text = lines(0..160, |line| {
            format!(
                "{}step {} ips: 50",
                prefix.replace('@', &(line % 4).to_string()),
                line / 4 + 1
            )
        });
        assert_eq!(
            assert_rate(&text, 50.0, "samples/s")["restarts"],
            json!([]),
            "{prefix}"
        );
    }
}

#[test]
fn metrics_tables_and_tensorboard_files_give_series() {
    let wide = format!(
        "epoch;step;train_loss;val_loss;samples_per_sec\n{}",
        lines(1..=9, |step| format!("0;{step};0,5;;120,5"))
    );
    assert_rate(&wide, 120.5, "samples/s");
    assert_rate(
        &format!(
            "Wall time,Step,Value\n{}",
            lines(1..=9, |row| format!(
                "{}.5,{},0.3",
                1_700_000_000 + row * 4,
                row * 10
            ))
        ),
        2.5,
        "steps/s",
    );
    // Written by TensorBoard's own EventFileWriter: a plain value, a packed tensor and a list of doubles.
    let events = include_bytes!("../../../../../tests/fixtures/events.out.tfevents.1");
    let found = crate::testing::report(&[
        ("events", &events[..]),
        ("events-cut", &events[..events.len() - 9]),
    ]);
    let series: Value = found["logs"][0]["series"]
        .as_array()
        .unwrap()
        .iter()
        .map(|series| json!([series["label"], series["count"], series["last"]]))
        .collect();
    assert_eq!(
        series,
        json!([
            ["train/loss", 8, 0.125],
            ["perf/tokens_per_sec", 8, 4096.0],
            ["eval/accuracy", 8, 0.8]
        ])
    );
    assert_eq!(
        json!([
            found["logs"][1]["series"][2]["count"],
            found["files"][1]["problems"].as_array().unwrap().len()
        ]),
        json!([7, 1])
    );
}

#[test]
fn of_two_rates_the_host_frameworks_is_taken() {
    let step = |step| {
        format!(
            "[timer.py:9:stop] 0/{step}, RunningAvgSamplesPerSec=329.0, CurrSamplesPerSec=329.0\n iteration {step}/9 | elapsed time per iteration (ms): 74500.0 | samples per second: 27.5 |"
        )
    };
    assert_rate(&lines(1..=6, step), 27.5, "samples/s");
}
