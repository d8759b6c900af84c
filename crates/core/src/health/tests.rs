use serde_json::{Value, json};

use crate::testing::{lines, log, report};

fn steps(range: std::ops::RangeInclusive<u32>) -> String {
    lines(range, |step| format!("step {step}/100 | loss 0.5 | 90 samples/s"))
}

fn traceback(prefix: &str, error: &str) -> String {
    lines(["Traceback (most recent call last):", "  File \"train.py\", line 7, in main", error], |line| {
        format!("{prefix}{line}")
    })
}

fn fate(text: &str) -> Value {
    let found = log(text);
    json!([found["status"], found["failure"]["kind"], found["failure"]["line"]])
}

const PEER_GONE: &str = "RuntimeError: [gloo/pair.cc:534] Connection closed by peer [10.0.0.2]:4711";
const TIMED_OUT: &str = "RuntimeError: Timed out waiting 60000ms for recv operation to complete";

#[test]
fn healthy_logs_are_not_failed() {
    let error = traceback("", "OSError: try again");
    for (text, status) in [
        (steps(1..=100), "complete"),
        (steps(1..=40), "incomplete"),
        (format!("ddp_timeout: 1800\nnumber of nan iterations: 0\n{}", steps(1..=40)), "incomplete"),
        (steps(1..=20) + &error + &steps(21..=40), "incomplete"),
        (steps(1..=20) + "WARNING read failed, retrying\n" + &error, "incomplete"),
        (steps(1..=60) + &error + &steps(51..=100), "complete"),
        (steps(1..=40) + "Training finished.\nSegmentation fault\n", "complete"),
        (steps(1..=100) + "Exception ignored in: <function __del__>\n" + &error, "complete"),
    ] {
        assert_eq!(fate(&text), json!([status, null, null]), "{text}");
    }
}

#[test]
fn the_cause_is_told_from_what_followed_it() {
    let out_of_memory = traceback("", "torch.OutOfMemoryError: CUDA out of memory.");
    let chained = "\nThe above exception was the direct cause of the following exception:\n\n";
    for (ending, kind, line) in [
        (traceback("[rank1]: ", PEER_GONE) + &out_of_memory, "gpu-oom", 16),
        (
            traceback("", "KeyError: 'a'")
                + "slurmstepd: error: *** JOB 1 ON n1 CANCELLED AT x DUE TO TIME LIMIT ***\n",
            "exception",
            13,
        ),
        (traceback("", "KeyError: 'a'") + chained + &traceback("", "ValueError: no a"), "exception", 19),
        (traceback("", "EOFError") + "slurmstepd: error: Detected 1 oom_kill event in StepId=1\n", "host-oom", 14),
        ("Training finished.\nsaving checkpoint at iteration 10\nKilled\n".into(), "signal", 13),
        (
            lines(11..=20, |step| format!("step {step}/100 | loss nan | 90 samples/s")) + "Training finished.\n",
            "nan-loss",
            11,
        ),
    ] {
        assert_eq!(fate(&(steps(1..=10) + &ending)), json!(["failed", kind, line]), "{ending}");
    }
}

fn cause(errors: [&str; 4]) -> Value {
    let log = |error: &str| steps(1..=10) + &if error.is_empty() { String::new() } else { traceback("", error) };
    let files: Vec<(String, String)> =
        errors.iter().enumerate().map(|(rank, error)| (format!("job/workerlog.{rank}"), log(error))).collect();
    let runs = report(&files)["runs"].clone();
    assert_eq!(runs.as_array().unwrap().len(), 1);
    json!([runs[0]["cause"]["kind"], runs[0]["cause"]["rank"]])
}

#[test]
fn the_culprit_is_named_only_where_the_logs_show_one() {
    assert_eq!(cause([PEER_GONE, TIMED_OUT, "ValueError: bad batch", PEER_GONE]), json!(["exception", 2]));
    assert_eq!(cause([TIMED_OUT, "", TIMED_OUT, TIMED_OUT]), json!(["hang", 1]));
    assert_eq!(cause([TIMED_OUT; 4]), json!(["collective-timeout", null]));
    assert_eq!(cause([TIMED_OUT, "", "", TIMED_OUT]), json!(["collective-timeout", null]));
}

#[test]
fn a_killed_rank_is_named_by_its_global_rank() {
    let summary = "failed (exitcode: -9) local_rank: 3 (pid: 7) of binary: python\n  rank      : 11 (local_rank: 3)\n  exitcode  : -9 (pid: 7)\n";
    let found = log(&(steps(1..=10) + &traceback("[rank8]: ", PEER_GONE) + summary));
    assert_eq!(json!([found["failure"]["kind"], found["failure"]["rank"]]), json!(["signal", 11]));
}
