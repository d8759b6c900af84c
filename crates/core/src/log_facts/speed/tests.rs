use joblens_report::settings::LogScope;
use joblens_report::{SettingKey, Settings};
use rand::SeedableRng;
use rand::rngs::SmallRng;
use rand_distr::{Distribution, StandardNormal};
use serde_json::{Value, json};

use crate::testing::{assert_near, json_of, lines, log, report, store_of};

fn throughput(text: &str) -> Value {
    log(text)["throughput"].take()
}

#[track_caller]
fn assert_rate(text: &str, value: f64, unit: &str) -> Value {
    let found = throughput(text);
    assert_eq!(found["unit"], unit);
    assert_near(&found["value"], value, 0.005);
    found
}

fn timestamp(seconds: u32) -> String {
    let hours = seconds / 3600;
    let minutes = seconds / 60 % 60;
    format!("2025-01-02 {hours:02}:{minutes:02}:{:02}", seconds % 60)
}

/// The steps take 1 s and 0.25 s by turns, for 100 samples each. That is 160 samples in a second,
/// where the plain mean of the rates is 250.
fn alternating_rates(steps: usize) -> String {
    lines(1..=steps, |step| {
        format!("step {step} ips: {}", [400, 100][step % 2])
    })
}

/// Step times around `seconds`, with noise that carries over from each step to the next.
pub(crate) fn correlated_times(
    random: &mut SmallRng,
    count: usize,
    seconds: f64,
    correlation: f64,
) -> Vec<f64> {
    let mut noise: f64 = StandardNormal.sample(random);
    let mut times = Vec::new();
    for _ in 0..count {
        let fresh: f64 = StandardNormal.sample(random);
        noise = correlation * noise + (1.0 - correlation * correlation).sqrt() * fresh;
        times.push(seconds * (1.0 + 0.04 * noise));
    }
    times
}

#[test]
fn throughput_is_total_work_over_total_time() {
    assert_rate(&alternating_rates(60), 160.0, "samples/s");
}

#[test]
fn a_series_too_long_to_keep_whole_gives_the_same_rate() {
    let found = assert_rate(&alternating_rates(50_000), 160.0, "samples/s");
    let used = found["count"].as_u64().unwrap();
    let warmup = found["warmup"].as_u64().unwrap();
    assert_eq!(used + warmup, 50_000);
}

#[test]
fn the_warm_up_is_found_and_can_be_overridden_as_can_the_series() {
    let text = lines(1..=100, |step| {
        let rate = if step <= 10 { 50 } else { 200 };
        format!("step {step} | {rate} samples/s | 7 tflops")
    });
    assert_eq!(assert_rate(&text, 200.0, "samples/s")["warmup"], 10);

    let mut settings = Settings::default();
    let job = store_of(&[("a.log", text)], &settings);
    let throughput_with =
        |settings: &Settings| json_of(&job, settings)["logs"][0]["throughput"].take();
    let scope = LogScope::Log("a.log".into());
    settings
        .set(SettingKey::Warmup(scope.clone()), "1")
        .unwrap();
    let overall = 100.0 / (10.0 / 50.0 + 90.0 / 200.0);
    assert_near(&throughput_with(&settings)["value"], overall, 1e-9);

    settings.set(SettingKey::Series(scope), "tflops").unwrap();
    assert_eq!(throughput_with(&settings)["unit"], "TFLOP/s");
}

#[test]
fn a_step_time_gives_a_rate() {
    let text = lines(1..=50, |step| {
        format!("iter {step} loss 1.5 step_time: 250 ms")
    });
    assert_rate(&text, 4.0, "steps/s");
}

#[test]
fn timestamps_give_a_rate_and_tell_what_a_time_covers() {
    for values in ["loss 1.5", "time: 20.0 s", "time: 2.0 s"] {
        let text = lines(1..=50, |line| {
            format!("{} step {} {values}", timestamp(line * 20), line * 10)
        });
        assert_rate(&text, 0.5, "steps/s");
    }
}

#[test]
fn the_time_so_far_gives_a_rate() {
    let text = lines(1..=50, |step| {
        format!("step {step} loss 1.5 elapsed: {}s", 30 + step * 2)
    });
    assert_rate(&text, 0.5, "steps/s");
}

#[test]
fn a_global_batch_size_turns_steps_into_samples() {
    let text = lines(1..=50, |step| {
        format!("step {step} | step time: 0.5 s | global batch size: 64")
    });
    assert_rate(&text, 128.0, "samples/s");
}

#[test]
fn a_log_that_prints_no_rate_gets_none() {
    let preparation = lines(1..=9, |row| {
        format!("Map: 9%|# | {row}00/900 [00:01<00:02, 512.00 examples/s]")
    });
    let without_training = preparation + "timeout: 30\nips: 10.0.0.1\n";
    assert_eq!(throughput(&without_training), Value::Null);

    let only_losses = lines(1..=50, |step| format!("step {step} loss 0.{step}"));
    assert_eq!(throughput(&only_losses), Value::Null);
}

#[test]
fn a_running_average_is_differenced_if_its_label_or_the_clock_shows_it() {
    // The first three steps take 20 s each, and the others 1 s.
    let total = |step: u32| step.min(3) * 19 + step;
    for (label, has_clock) in [("avg step time", false), ("step time", true)] {
        let text = lines(1..=300, |step| {
            let average = f64::from(total(step)) / f64::from(step);
            let time = if has_clock {
                timestamp(total(step))
            } else {
                String::new()
            };
            format!("{time} step {step}, {label}: {average:.6} s")
        });
        assert_rate(&text, 1.0, "steps/s");
    }
}

#[test]
fn a_run_that_slows_ever_more_gently_is_no_running_average() {
    let seconds = |step: u32| 3.0 - 200.0 / f64::from(step + 99);
    let text = lines(1..=400, |step| {
        format!("step {step} | {:.3} tok/s", 900.0 / seconds(step))
    });
    let total: f64 = (1..=400).map(seconds).sum();
    assert_near(&throughput(&text)["value"], 400.0 * 900.0 / total, 0.01);
}

#[test]
fn evaluation_and_summaries_stay_out_of_the_training_rate() {
    let text = lines(0..4, |epoch| {
        let training = lines(1..=10, |step| {
            format!("epoch {epoch} step {step}/10 ips: 100")
        });
        let evaluation = lines(1..=30, |step| format!("eval: step {step}/30 ips: 900"));
        format!("{training}{evaluation}epoch {epoch} ips: 1600")
    });
    assert_eq!(assert_rate(&text, 100.0, "samples/s")["count"], 40);
}

#[test]
fn redraws_count_once_and_only_the_training_bar_counts() {
    let bar = |title: &str, step: u32, total: u32| {
        let minutes = step * 2 / 60;
        let seconds = step * 2 % 60;
        format!("{title} 9%|# | {step}/{total} [{minutes:02}:{seconds:02}<09:00,  2.00s/it]\r")
    };
    let loading = (1..=90).map(|step| bar("Loading checkpoint shards:", step, 90));
    let training = (1..=60).map(|step| bar("", step, 500).repeat(3));
    let text: String = loading.chain(training).collect();
    assert_rate(&text, 0.5, "steps/s");
    let training_bar = &log(&text)["series"][1];
    assert_eq!(training_bar["headline"], true);
    assert_eq!(training_bar["count"], 60);
}

#[test]
fn throughput_follows_the_last_launch_and_series_cover_all() {
    let first_launch = lines(1..=50, |step| format!("step {step} ips: 100"));
    let last_launch = lines(31..=80, |step| format!("step {step} ips: 300"));
    let text = first_launch + &last_launch;
    assert_rate(&text, 300.0, "samples/s");
    assert_eq!(log(&text)["series"][0]["mean"], 200.0);
}

#[test]
fn a_stall_on_a_sampled_step_counts_once() {
    // Every tenth step is logged, and every hundredth takes 1 s more than the usual 10 ms. So 100
    // steps take 2 s.
    let text = lines((10..=1000).step_by(10), |step: u32| {
        let time = if step.is_multiple_of(100) { 1010 } else { 10 };
        format!("iter {step}: loss 2.0, time {time}.00ms, mfu 9.00%")
    });
    assert_rate(&text, 50.0, "steps/s");
}

#[test]
fn intervals_hold_the_truth_under_autocorrelation_and_warm_up() {
    const TRIALS: u32 = 200;
    const TRUE_RATE: f64 = 128.0;
    let mut random = SmallRng::seed_from_u64(3);
    for (correlation, max_half_width) in [(0.0, 0.008), (0.8, 0.025)] {
        let mut covered = 0;
        let mut mean_half_width = 0.0;
        for _ in 0..TRIALS {
            let times = correlated_times(&mut random, 250, 0.5, correlation);
            let found = throughput(&lines(0..250, |step: usize| {
                let slowdown = if step < 12 { 3.0 } else { 1.0 };
                format!("step {step} ips: {:.3}", 64.0 / times[step] / slowdown)
            }));
            let low = found["low"].as_f64().unwrap_or(0.0);
            let high = found["high"].as_f64().unwrap_or(0.0);
            covered += u32::from((low..=high).contains(&TRUE_RATE));
            mean_half_width += (high - low) / 2.0 / TRUE_RATE / f64::from(TRIALS);
        }
        assert!(covered >= 180, "correlation {correlation}: {covered}");
        assert!(
            mean_half_width < max_half_width,
            "correlation {correlation}: {mean_half_width}"
        );
    }
}

#[test]
fn a_lasting_slowdown_is_found_with_its_step_and_size() {
    let times = correlated_times(&mut SmallRng::seed_from_u64(1), 2000, 0.5, 0.3);
    let with_slowdown = |slowdown: f64| {
        throughput(&lines(0..2000, |step| {
            let factor = if step >= 700 { slowdown } else { 1.0 };
            format!("step {step} step_time: {:.4} s", times[step] * factor)
        }))
    };
    let slowed = with_slowdown(1.25);
    assert_near(&slowed["shifts"][0]["step"], 700.0, 0.005);
    assert_near(&slowed["shifts"][0]["ratio"], 0.8, 0.01);
    assert_eq!(slowed["shifts"][1], Value::Null);
    assert_eq!(slowed["low"], Value::Null);

    let unchanged = with_slowdown(1.0);
    assert_eq!(unchanged["shifts"], json!([]));
    assert_eq!(unchanged["stalls"], Value::Null);
}

#[test]
fn a_run_that_keeps_slowing_has_no_steady_state() {
    let text = lines(1..=300, |step| {
        format!("step {step} ips: {}", 1000 - step + step % 3)
    });
    let found = throughput(&text);
    assert_eq!(found["steady"], false);
    assert_eq!(found["low"], Value::Null);
}

#[test]
fn a_lone_slow_last_step_is_no_part_of_the_steady_state() {
    let text = lines(1..=59, |step| format!("step {step} ips: 6000")) + "step 60 ips: 400\n";
    assert_rate(&text, 6000.0, "samples/s");
}

#[test]
fn the_wall_clock_is_split_into_steps_start_up_stalls_and_repeats() {
    // A step takes 10 s, and every 20th takes 100 s more. After step 70, the job takes 300 s to
    // come back at step 61.
    let mut text = format!("{} starting\n", timestamp(0));
    let mut now = 50;
    for (position, step) in (1..=70).chain(61..=150).enumerate() {
        now += if position == 70 { 300 } else { 10 };
        if step % 20 == 0 {
            now += 100;
        }
        text += &format!("{} step {step} ips: 64\n", timestamp(now));
    }
    let found = throughput(&text);
    let goodput = json!({
        "undisturbed_s": 1490.0,
        "start_up_s": 360.0,
        "stalls_s": 700.0,
        "evaluation_s": 0.0,
        "saves_s": 0.0,
        "evaluation_and_saves_s": 0.0,
        "repeated_s": 90.0,
    });
    assert_eq!(found["goodput"], goodput);
    assert_eq!(found["stalls"]["period"], 20.0);
    assert_eq!(found["median_step_s"], 10.0);
    assert_eq!(found["p99_step_s"], 110.0);
    assert_eq!(
        found["restarts"],
        json!([{"line": 72, "from": 70.0, "to": 61.0}])
    );
}

#[test]
fn an_epochs_slow_first_batch_weighs_as_one_step() {
    let text = lines(0..30, |epoch| {
        format!("epoch {epoch} batch 0/50 ips: 10\nepoch {epoch} batch 49/50 ips: 100")
    });
    let rate = 50.0 / (1.0 / 10.0 + 49.0 / 100.0);
    assert_eq!(assert_rate(&text, rate, "samples/s")["count"], 60);
}

#[test]
fn a_bar_for_each_epoch_adds_up() {
    let text = lines(1..=6, |epoch| {
        format!("Epoch {epoch}: 100%|##| 150/150 [00:30<00:00,  5.00it/s]")
    });
    assert_rate(&text, 5.0, "steps/s");
}

#[test]
fn interleaved_ranks_count_once_with_or_without_prefixes() {
    // The rank goes in place of `@`.
    let prefixes = [
        "[rank@]: ",
        "@: ",
        "[1,@]<stdout>:",
        "node@: ",
        "(Worker pid=7@) ",
        "[pod/job-@/main] ",
        "",
    ];
    for prefix in prefixes {
        let text = lines(0..160, |line| {
            let rank = (line % 4).to_string();
            let step = line / 4 + 1;
            format!("{}step {step} ips: 50", prefix.replace('@', &rank))
        });
        let found = assert_rate(&text, 50.0, "samples/s");
        assert_eq!(found["restarts"], json!([]), "{prefix}");
    }
}

#[test]
fn tables_of_metrics_give_a_rate() {
    let rows = lines(1..=9, |step| format!("0;{step};0,5;;120,5"));
    let with_rate = format!("epoch;step;train_loss;val_loss;samples_per_sec\n{rows}");
    assert_rate(&with_rate, 120.5, "samples/s");

    let rows = lines(1..=9, |row| {
        format!("{}.5,{},0.3", 1_700_000_000 + row * 4, row * 10)
    });
    assert_rate(&format!("Wall time,Step,Value\n{rows}"), 2.5, "steps/s");
}

#[test]
fn tensorboard_files_give_series_even_if_they_are_cut_short() {
    // TensorBoard's own EventFileWriter wrote a plain value, a packed tensor and a list of doubles.
    let events = include_bytes!("../../../../../tests/fixtures/events.out.tfevents.1");
    let cut_short = &events[..events.len() - 9];
    let found = report(&[("events", &events[..]), ("events-cut", cut_short)]);
    let series: Value = found["logs"][0]["series"]
        .as_array()
        .unwrap()
        .iter()
        .map(|series| json!([series["label"], series["count"], series["last"]]))
        .collect();
    let expected = json!([
        ["train/loss", 8, 0.125],
        ["perf/tokens_per_sec", 8, 4096.0],
        ["eval/accuracy", 8, 0.8]
    ]);
    assert_eq!(series, expected);
    assert_eq!(found["logs"][1]["series"][2]["count"], 7);
    assert_eq!(found["files"][1]["problems"].as_array().unwrap().len(), 1);
}

#[test]
fn of_two_rates_the_host_frameworks_is_taken() {
    let text = lines(1..=6, |step| {
        format!(
            "[timer.py:9:stop] 0/{step}, RunningAvgSamplesPerSec=329.0, CurrSamplesPerSec=329.0\n \
             iteration {step}/9 | elapsed time per iteration (ms): 74500.0 | \
             samples per second: 27.5 |"
        )
    });
    assert_rate(&text, 27.5, "samples/s");
}
