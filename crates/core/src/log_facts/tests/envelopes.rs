//! What a collector puts around each line changes nothing.

use serde_json::json;

use super::{TRACEBACK, assert_end, assert_rate, loss_at};
use crate::testing::{lines, log, report};

const TIME: &str = "2025-01-02T03:04:05.123456789Z";

/// Each wraps one line.
pub(super) const ENVELOPES: [fn(&str) -> String; 8] = [
    str::to_owned,
    |line| format!("{TIME} {line}"),
    |line| format!("{TIME} stderr F {line}"),
    |line| json!({"log": format!("{line}\n"), "stream": "stdout", "time": TIME}).to_string(),
    |line| format!("trainer-1  | {line}"),
    |line| format!("Jan  2 03:04:05 node7 python[411]: {line}"),
    |line| format!("train\tRun the job\t{TIME} {line}"),
    |line| format!("[2025-01-02T03:04:05.123Z] {line}"),
];

fn failed_job() -> String {
    lines(1..=30, |step| {
        format!("step {step} loss {} 80 samples/s", loss_at(step))
    }) + TRACEBACK
}

#[test]
fn a_traceback_is_found_in_each_envelope() {
    for wrap in ENVELOPES {
        let found = log(&lines(failed_job().lines(), wrap));
        assert_end(&found, "failed", Some(30));
        assert_rate(&found, 80.0, "samples/s");
        assert_eq!(found["failure"]["line"], 33);
    }
}

#[test]
fn the_outputs_of_a_notebook_are_a_log() {
    let output = json!({"output_type": "stream", "name": "stdout", "text": [failed_job()]});
    let cell = json!({"cell_type": "code", "source": ["print('step 99')"], "outputs": [output]});
    let notebook = json!({"cells": [cell], "nbformat": 4});
    let found = report(&[("train.ipynb", format!("{notebook:#}"))]);
    assert_end(&found["logs"][0], "failed", Some(30));
}

#[test]
fn a_log_is_known_by_its_content() {
    let with_settings = format!("{{\n  \"seed\": 1\n}}\n{}", failed_job());
    for file in [("notes.md", failed_job()), ("train.log", with_settings)] {
        assert_end(&report(&[file])["logs"][0], "failed", Some(30));
    }
}

#[test]
fn many_tasks_that_print_in_order_keep_their_ranks() {
    let turns = (1..=3).flat_map(|step| (0..256).map(move |task| (step, task)));
    let text = lines(turns, |(step, task)| {
        format!("{task:3}: step {step} loss 1.5")
    }) + &lines(TRACEBACK.lines(), |line| format!("200: {line}"));
    let found = report(&[("job.out", text)]);
    assert_eq!(found["runs"][0]["cause"]["rank"], 200);
}

#[test]
fn a_programs_own_json_lines_are_no_envelope() {
    let line = |step| json!({"time": TIME, "log": "train", "step": step, "loss": 1.5}).to_string();
    assert_end(&log(&lines(1..=30, line)), "incomplete", Some(30));
}
