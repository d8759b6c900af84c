//! How a single log ends.

use serde_json::{Value, json};

use super::{PEER_GONE, rank_logs, report_of, sentences, steps, traceback};
use crate::testing::{lines, log, report};

/// The status of one log, with the kind and the line of its failure.
fn outcome(text: &str) -> Value {
    let found = log(text);
    json!([
        found["status"],
        found["failure"]["kind"],
        found["failure"]["line"]
    ])
}

#[test]
fn healthy_logs_are_not_failed() {
    let error = traceback("", "OSError: try again");
    for (text, status) in [
        (steps(1..=100), "complete"),
        (steps(1..=40), "incomplete"),
        (
            format!(
                "ddp_timeout: 1800\nnumber of nan iterations: 0\n{}",
                steps(1..=40)
            ),
            "incomplete",
        ),
        (steps(1..=20) + &error + &steps(21..=40), "incomplete"),
        (
            steps(1..=20) + "WARNING read failed, retrying\n" + &error,
            "incomplete",
        ),
        (steps(1..=60) + &error + &steps(51..=100), "complete"),
        (
            steps(1..=100) + "Training finished.\nSegmentation fault\n",
            "complete",
        ),
        (
            steps(1..=100) + "Exception ignored in: <function __del__>\n" + &error,
            "complete",
        ),
    ] {
        assert_eq!(outcome(&text), json!([status, null, null]), "{text}");
    }
}

#[test]
fn the_cause_is_told_from_what_followed_it() {
    let out_of_memory = traceback("", "torch.OutOfMemoryError: CUDA out of memory.");
    let chained = "\nThe above exception was the direct cause of the following exception:\n\n";
    for (ending, kind, line) in [
        (
            traceback("[rank1]: ", PEER_GONE) + &out_of_memory,
            "gpu-oom",
            16,
        ),
        (
            traceback("", "KeyError: 'a'")
                + "slurmstepd: error: *** JOB 1 ON n1 CANCELLED AT x DUE TO TIME LIMIT ***\n",
            "exception",
            13,
        ),
        (
            traceback("", "KeyError: 'a'") + chained + &traceback("", "ValueError: no a"),
            "exception",
            19,
        ),
        (
            traceback("", "EOFError")
                + "slurmstepd: error: Detected 1 oom_kill event in StepId=1\n",
            "host-oom",
            14,
        ),
        (
            "Training finished.\nsaving checkpoint at iteration 10\nKilled\n".into(),
            "signal",
            13,
        ),
        (
            lines(11..=20, |step| {
                format!("step {step}/100 | loss nan | 90 samples/s")
            }) + "Training finished.\n",
            "nan-loss",
            11,
        ),
    ] {
        assert_eq!(
            outcome(&(steps(1..=10) + &ending)),
            json!(["failed", kind, line]),
            "{ending}"
        );
    }
}

#[test]
fn a_killed_rank_is_named_by_its_global_rank() {
    let summary = concat!(
        "failed (exitcode: -9) local_rank: 3 (pid: 7) of binary: python\n",
        "  rank      : 11 (local_rank: 3)\n",
        "  exitcode  : -9 (pid: 7)\n"
    );
    let found = log(&(steps(1..=10) + &traceback("[rank8]: ", PEER_GONE) + summary));
    assert_eq!(
        json!([found["failure"]["kind"], found["failure"]["rank"]]),
        json!(["signal", 11])
    );
}

#[test]
fn interleaved_tracebacks_keep_their_own_frames() {
    let text = concat!(
        "[rank0]: Traceback (most recent call last):\n",
        "[rank1]: Traceback (most recent call last):\n",
        "[rank1]:   File \"data.py\", line 3, in load\n",
        "[rank0]:   File \"train.py\", line 9, in step\n",
        "[rank1]:   File \"/env/site-packages/x.py\", line 1, in f\n",
        "[rank1]: KeyError: 'a'\n",
    );
    let files = [(
        "a.log".to_owned(),
        format!("{}{text}[rank0]: {PEER_GONE}\n", steps(1..=10)),
    )];
    assert!(sentences(&report_of(&files)).contains("File \"data.py\", line 3, in load"));
}

#[test]
fn a_large_run_gives_the_same_report_in_any_order_and_its_pooled_ranks_still_recover() {
    let text = |rank| {
        let step = |step: u32| format!("step {step} ips: {}", 100 + (step + rank) % 7);
        lines(1..=296, step)
            + &traceback("", "OSError: try again")
            + &lines(297..=300 + rank % 3, step)
    };
    let mut files = rank_logs(0..20, text);
    let forward = report(&files);
    files.reverse();
    assert_eq!(forward, report(&files));
    let is_pooled = |log: &&Value| log["throughput"]["notes"].to_string().contains("pooled");
    assert_eq!(
        forward["logs"]
            .as_array()
            .unwrap()
            .iter()
            .filter(is_pooled)
            .count(),
        4
    );
    assert_eq!(forward["runs"][0]["status"], "incomplete");
}
