use joblens_report::{Knob, Settings};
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
    format!("2025-01-02 {:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)
}

#[test]
fn throughput_is_total_work_over_total_time() {
    // 100 samples in 1 s and 100 in 0.25 s, by turns: 160, where the plain mean is 250.
    assert_rate(&lines(1..=60, |step| format!("step {step} ips: {}", [400, 100][step % 2])), 160.0, "samples/s");
}

#[test]
fn the_warm_up_is_found_and_can_be_overridden_as_can_the_series() {
    let text =
        lines(1..=100, |step| format!("step {step} | {} samples/s | 7 tflops", if step <= 10 { 50 } else { 200 }));
    assert_eq!(assert_rate(&text, 200.0, "samples/s")["warmup"], 10);
    let mut settings = Settings::default();
    let job = job_of(&[("a.log", text)], &settings);
    settings.set(Knob::Warmup.of("a.log"), "1");
    assert_near(
        &json_of(&job, &settings)["logs"][0]["throughput"]["value"],
        100.0 / (10.0 / 50.0 + 90.0 / 200.0),
        1e-9,
    );
    settings.set(Knob::Series.of("a.log"), "tflops");
    assert_eq!(json_of(&job, &settings)["logs"][0]["throughput"]["unit"], "TFLOP/s");
}

#[test]
fn a_rate_is_derived_from_whatever_the_log_gives() {
    assert_rate(&lines(1..=50, |step| format!("iter {step} loss 1.5 step_time: 250 ms")), 4.0, "steps/s");
    assert_rate(&lines(1..=50, |step| format!("{} step {} loss 1.5", clock(step * 20), step * 10)), 0.5, "steps/s");
    assert_rate(&lines(1..=50, |step| format!("step {step} loss 1.5 elapsed: {}s", 30 + step * 2)), 0.5, "steps/s");
    assert_rate(
        &lines(1..=50, |step| format!("step {step} | step time: 0.5 s | global batch size: 64")),
        128.0,
        "samples/s",
    );
}

#[test]
fn a_log_that_prints_no_rate_gets_none() {
    let preparation = lines(1..=9, |row| format!("Map: 9%|# | {row}00/900 [00:01<00:02, 512.00 examples/s]"));
    for text in
        [preparation + "timeout: 30\nips: 10.0.0.1\n", lines(1..=50, |step| format!("step {step} loss 0.{step}"))]
    {
        assert_eq!(log(&text)["throughput"], Value::Null);
    }
}

#[test]
fn a_running_average_is_differenced_whatever_it_is_called() {
    // Three steps of 2 s, and then 0.1 s each.
    let total = |step: u32| f64::from(step.min(3)) * 1.9 + f64::from(step) * 0.1;
    for label in ["avg step time", "step time"] {
        assert_rate(
            &lines(1..=300, |step| format!("step {step}, {label}: {:.6} s", total(step) / f64::from(step))),
            10.0,
            "steps/s",
        );
    }
}

#[test]
fn evaluation_and_summaries_stay_out_of_the_training_rate() {
    let epoch = |epoch| {
        lines(1..=10, |step| format!("epoch {epoch} step {step}/10 ips: 100"))
            + &lines(1..=30, |step| format!("eval: step {step}/30 ips: 900"))
            + &format!("epoch {epoch} ips: 1600")
    };
    assert_eq!(assert_rate(&lines(0..4, epoch), 100.0, "samples/s")["count"], 40);
}

#[test]
fn redraws_count_once_and_only_the_training_bar_counts() {
    let bar = |title: &str, step: u32, total: u32| {
        format!("{title} 9%|# | {step}/{total} [{:02}:{:02}<09:00,  2.00s/it]\r", step * 2 / 60, step * 2 % 60)
    };
    let loading: String = (1..=90).map(|step| bar("Loading checkpoint shards:", step, 90)).collect();
    let training: String = (1..=60).map(|step| bar("", step, 500).repeat(3)).collect();
    assert_rate(&(loading.clone() + &training), 0.5, "steps/s");
    let found = log(&(loading + &training));
    assert_eq!(json!([found["series"][1]["headline"], found["series"][1]["count"]]), json!([true, 60]));
}

#[test]
fn throughput_follows_the_last_launch_and_series_cover_all() {
    let text =
        lines(1..=50, |step| format!("step {step} ips: 100")) + &lines(31..=80, |step| format!("step {step} ips: 300"));
    assert_rate(&text, 300.0, "samples/s");
    assert_eq!(log(&text)["series"][0]["mean"], 200.0);
}

#[test]
fn a_stall_on_a_sampled_step_counts_once() {
    // Every tenth step is logged, and every hundredth takes 1 s more than the usual 10 ms: 100 steps in 2 s.
    let line =
        |step: u32| format!("iter {step}: loss 2.0, time {}.00ms, mfu 9.00%", if step % 100 == 0 { 1010 } else { 10 });
    assert_rate(&lines((10..=1000).step_by(10), line), 50.0, "steps/s");
}

#[test]
fn a_series_too_long_to_keep_whole_gives_the_same_rate() {
    let found = assert_rate(
        &lines(1..=50_000, |step| format!("step {step} ips: {}", [400, 100][step % 2])),
        160.0,
        "samples/s",
    );
    assert_eq!(found["count"].as_u64().unwrap() + found["warmup"].as_u64().unwrap(), 50_000);
}

/// Step times around `seconds` whose noise lingers.
pub(crate) fn drifting_times(random: &mut SmallRng, count: usize, seconds: f64, correlation: f64) -> Vec<f64> {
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
            let found = &log(&lines(0..250, |step| format!("step {step} ips: {:.3}", rate(step))))["throughput"];
            let (low, high) = (found["low"].as_f64().unwrap_or(0.0), found["high"].as_f64().unwrap_or(0.0));
            covered += u32::from((low..=high).contains(&128.0));
            width += (high - low) / 2.0 / 128.0 / 200.0;
        }
        assert!(covered >= 180 && width < widest, "correlation {correlation}: {covered} of 200, half-width {width}");
    }
}
