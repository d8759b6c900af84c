use serde_json::{Value, json};

use super::catalog::{Trigger, catalog};
use super::tokens;
use crate::testing::{assert_near, lines, log, report};

/// Label, unit and last value of each series in a log of this line twice, with `@` for the step.
fn series_of(line: &str) -> Value {
    let found = log(&lines(1..=2, |step| line.replace('@', &step.to_string())));
    found["series"]
        .as_array()
        .unwrap()
        .iter()
        .map(|series| json!([series["label"], series["unit"], series["last"]]))
        .collect()
}

#[test]
fn series_are_found_with_no_configuration() {
    for (line, expected) in [
        (
            "step: @, ips: 812.3 images/s",
            json!([["ips", "images/s", 812.3]]),
        ),
        (
            "iter=@ loss=0.41 val loss=-1.5e-3",
            json!([["loss", "", 0.41], ["val loss", "", -0.0015]]),
        ),
        (
            "| step @ | tokens/sec 9100 | ms/batch 3.5 |",
            json!([["tokens/sec", "", 9100.0], ["ms/batch", "", 3.5]]),
        ),
        (
            "Step @ took 1.5 s, 41.2 Tflops",
            json!([["took", "s", 1.5], ["Tflops", "Tflops", 41.2]]),
        ),
        (
            r#"{"step": @, "train/loss": 2.5, "wps": "1e+05"}"#,
            json!([["train/loss", "", 2.5], ["wps", "", 1e5]]),
        ),
        (
            "{'loss': tensor(0.5, device='cuda:0'), 'epoch': 0.@}",
            json!([["loss", "", 0.5]]),
        ),
        (
            "step @ loss 3.1 tok/s 1,086,377 mem 2.5GiB",
            json!([
                ["loss", "", 3.1],
                ["tok/s", "", 1_086_377.0],
                ["mem", "GiB", 2.5]
            ]),
        ),
        (
            "it @ | time per step (ms): 93.5 | 12.5k tokens/s",
            json!([
                ["time per step", "ms", 93.5],
                ["tokens/s", "tokens/s", 12_500.0]
            ]),
        ),
        (
            "I0102 03:04:0@.5 77 train.py:31] step @ time: 0.5 data_time: 0.1",
            json!([["time", "", 0.5], ["data_time", "", 0.1]]),
        ),
    ] {
        assert_eq!(series_of(line), expected, "{line}");
    }
}

#[test]
fn addresses_prose_and_interrupted_numbers_are_no_values() {
    assert_eq!(
        series_of("launch @ with ips: 127.0.0.1 and version 2.1.@"),
        json!([])
    );
    let found = log(
        "step 1 ips: 900\nstep 2 ips: 900\nstep 3 ips: 9slurmstepd: error: *** JOB 7 CANCELLED AT x ***\n",
    );
    assert_eq!(
        (&found["series"][0]["count"], &found["failure"]["kind"]),
        (&json!(2), &json!("cancelled"))
    );
}

#[test]
fn a_last_line_without_an_end_counts_unless_its_number_looks_cut() {
    let read = |last: &str| {
        report(&[(
            "a.log",
            format!("step 1 ips: 1001\nstep 2 ips: 1003\nstep 3 ips: {last}"),
        )])
    };
    let (whole, cut) = (read("1005"), read("10"));
    assert_eq!(
        (
            &whole["logs"][0]["series"][0]["mean"],
            &whole["files"][0]["problems"]
        ),
        (&json!(1003.0), &json!([]))
    );
    assert_eq!(
        (
            &cut["logs"][0]["series"][0]["mean"],
            &cut["files"][0]["problems"][0]["line"]
        ),
        (&json!(1002.0), &json!(3))
    );
}

#[test]
fn every_cue_finds_its_sample_and_no_earlier_signature_takes_it() {
    for (index, cue) in catalog().cues.iter().enumerate() {
        let mut skeleton = Vec::new();
        tokens::cut(cue.sample.as_bytes(), &mut skeleton, &mut Vec::new());
        let matching =
            catalog()
                .triggers(&skeleton)
                .into_iter()
                .filter_map(|trigger| match trigger {
                    Trigger::EventPattern(other) if catalog().cues[other].may_match(&skeleton) => {
                        catalog().cues[other]
                            .confirm(cue.sample.as_bytes())
                            .map(|_| other)
                    }
                    _ => None,
                });
        let rivals: Vec<usize> = matching
            .filter(|&other| {
                other == index || (cue.kind.is_some() && catalog().cues[other].kind.is_some())
            })
            .collect();
        assert_eq!(rivals.first(), Some(&index), "{}", cue.sample);
    }
}

#[test]
fn every_format_reads_its_sample() {
    for format in &catalog().formats[1..] {
        let sample = format.sample.as_ref().expect("each format has a sample");
        let found = log(sample["log"].as_str().unwrap());
        let headline = found["series"]
            .as_array()
            .unwrap()
            .iter()
            .find(|series| series["headline"] == true);
        assert_eq!(
            json!([
                found["format"],
                headline.map(|series| &series["label"]),
                found["throughput"]["unit"],
                found["status"]
            ]),
            json!([
                format.name,
                sample["headline"],
                sample["unit"],
                sample["status"]
            ]),
        );
        assert_near(
            &found["throughput"]["value"],
            sample["throughput"].as_f64().unwrap(),
            1e-9,
        );
    }
}

#[test]
fn a_leading_number_is_a_task_if_it_repeats_and_a_step_if_it_only_grows() {
    let steps = log(&lines(1..=30, |step| format!("{step}: ips=500")));
    let tasks = log(&lines(0..60, |line| {
        format!("{}: step {} ips=500", line % 2, line / 2 + 1)
    }));
    assert_eq!(
        (&steps["throughput"]["count"], &tasks["throughput"]["count"]),
        (&json!(30), &json!(30))
    );
}

#[test]
fn a_space_that_does_not_break_is_a_space() {
    let text = lines(1..=9, |step| {
        format!("step {step} | loss 0.{step} | 50{step} images/s")
    });
    assert_eq!(
        log(&text.replace(' ', "\u{a0}"))["series"],
        log(&text)["series"]
    );
}
