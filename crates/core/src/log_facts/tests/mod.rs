//! Each test gives a small log with one trap in it, and holds the verdict against how it was made.

mod clocks;
mod composed;
mod ends;
mod envelopes;
mod long_logs;
mod loops;
mod values;

use serde_json::Value;

use crate::testing::{assert_near, lines, log};

/// A rate may be off by this share, since logs round their numbers.
const TOLERANCE: f64 = 0.02;

const TRACEBACK: &str = "Traceback (most recent call last):
  File \"train.py\", line 9, in <module>
ValueError: no such column
";

#[track_caller]
fn assert_end(found: &Value, status: &str, step: Option<u32>) {
    let end = (found["status"].as_str(), found["last_step"].as_f64());
    assert_eq!(end, (Some(status), step.map(f64::from)), "{found}");
}

#[track_caller]
fn assert_rate(found: &Value, value: f64, unit: &str) {
    assert_eq!(found["throughput"]["unit"], unit, "{found}");
    assert_near(&found["throughput"]["value"], value, TOLERANCE);
}

fn time_of_day(seconds: u32) -> String {
    let (hours, minutes) = (seconds / 3600, seconds / 60 % 60);
    format!("{hours:02}:{minutes:02}:{:02}", seconds % 60)
}

/// A line of the Python logger, some seconds after midnight.
fn logged(seconds: u32, message: &str) -> String {
    format!("2025-01-02 {} INFO {message}", time_of_day(seconds))
}

/// One drawing of a tqdm bar that takes `seconds` for each step.
fn bar(title: &str, step: u32, total: u32, seconds: f64) -> String {
    let elapsed = (f64::from(step) * seconds) as u32;
    let clock = format!("{:02}:{:02}", elapsed / 60, elapsed % 60);
    let percent = step * 100 / total;
    let rate = seconds.recip();
    format!("{title}{percent:3}%|##   | {step}/{total} [{clock}<00:10, {rate:.2}it/s]")
}

/// A bar that is drawn at ten places up to the step `last`.
fn bars(title: &str, last: u32, total: u32, seconds: f64) -> String {
    lines(1..=10, |tenth| {
        bar(title, last * tenth / 10, total, seconds)
    })
}

/// A loss that falls, and is no whole number.
fn loss_at(step: u32) -> String {
    format!("{:.4}", 0.5 + 30.0 / f64::from(step + 9))
}

/// The verdict on a log with one line for each of 40 steps.
fn forty_steps(line: impl Fn(u32) -> String) -> Value {
    log(&lines(1..=40, line))
}
