//! Checkpoints, and jobs that resume from them.

use std::ops::RangeInclusive;

use serde_json::json;

use super::{only_run, steps};
use crate::testing::{lines, report};

/// Steps with timestamps, ten seconds apart.
fn timed_steps(range: RangeInclusive<u32>) -> String {
    lines(range, |step| {
        format!(
            "2025-01-02 03:{:02}:{:02} step {step}/100 | loss 0.5",
            step / 6,
            step % 6 * 10
        )
    })
}

#[test]
fn each_frameworks_last_whole_save_is_named_and_never_an_interrupted_one() {
    for (start, end, path) in [
        (
            "saving checkpoint at iteration  <step> to /c",
            "successfully saved checkpoint from iteration  <step> to /c",
            json!("/c"),
        ),
        (
            "[Torch] Checkpoint global_step<step> is about to be saved!",
            "[Torch] Checkpoint global_step<step> is ready now!",
            json!(null),
        ),
        (
            "Saving model checkpoint to o/checkpoint-<step>\n\
             Model weights saved in o/checkpoint-<step>/m.bin",
            "",
            json!("o/checkpoint-20"),
        ),
        (
            "Epoch 0, global step <step>: 'v' reached 0.1 (best 0.1), \
             saving model to '/c/step=<step>.ckpt' as top 1",
            "",
            json!("/c/step=20.ckpt"),
        ),
        (
            "mmengine - INFO - Saving checkpoint at <step> iterations",
            "",
            json!(null),
        ),
        (
            "Saving the checkpoint (or staging if async is enabled).",
            "Finished saving the checkpoint in 2.00 seconds.",
            json!(null),
        ),
        (
            "",
            "ppcls INFO: Already save model in ./output/net/latest",
            json!("./output/net/latest"),
        ),
    ] {
        let at = |text: &str, step: u32| text.replace("<step>", &step.to_string()) + "\n";
        let save = |step| at(start, step) + &at(end, step);
        let text = timed_steps(1..=10)
            + &save(10)
            + &timed_steps(11..=20)
            + &save(20)
            + &timed_steps(21..=30)
            + &at(start, 30)
            + "Killed\n";
        let run = only_run(&[("a.log", &text)]);
        let found = json!([
            run["last_save"]["step"],
            run["last_save"]["path"],
            run["interrupted_save"]["step"],
            run["lost"]
        ]);
        let interrupted = (!start.is_empty()).then_some(30.0);
        assert_eq!(
            found,
            json!([20.0, path, interrupted, {"steps": 10.0, "seconds": 100.0}]),
            "{start}"
        );
    }
}

#[test]
fn a_save_after_the_loss_became_nan_is_not_offered() {
    let saved = |step| format!("saved checkpoint at step {step}\n");
    let text = steps(1..=20)
        + &saved(20)
        + &lines(21..=40, |step| {
            format!("step {step}/100 | loss nan | 90 samples/s")
        })
        + &saved(40);
    assert_eq!(only_run(&[("a.log", text)])["last_save"]["step"], 20.0);
}

#[test]
fn requeued_jobs_chain_and_a_resume_from_scratch_is_flagged() {
    let first = steps(1..=40)
        + "saved checkpoint at step 40\n"
        + &steps(41..=45)
        + "*** JOB 1 ON n1 CANCELLED AT x DUE TO PREEMPTION ***\n";
    let resumed = format!("loaded checkpoint at step 40\n{}", steps(41..=100));
    let run = only_run(&[("slurm-1.out", &first), ("slurm-2.out", &resumed)]);
    assert_eq!(
        json!([
            run["status"],
            run["attempts"],
            run["restarted_from_scratch"]
        ]),
        json!(["complete", 2, false])
    );

    let anew = format!(
        "will not load any checkpoints and will start from random\n{}",
        steps(1..=30)
    );
    assert_eq!(
        only_run(&[("slurm-1.out", &first), ("slurm-2.out", &anew)])["restarted_from_scratch"],
        true
    );
    assert_eq!(
        only_run(&[("a.log", first.clone() + &steps(1..=30))])["restarted_from_scratch"],
        true
    );
    assert_eq!(
        only_run(&[("a.log", &anew)])["restarted_from_scratch"],
        false
    );
    assert_eq!(
        report(&[("run1.log", &first), ("run2.log", &first)])["runs"]
            .as_array()
            .unwrap()
            .len(),
        2
    );
}
