use joblens_report::{Block, RankState, Report, Settings, Tab};
use serde_json::{Value, json};

use crate::testing::{store_of, lines, log, report};

fn steps(range: std::ops::RangeInclusive<u32>) -> String {
    lines(range, |step| {
        format!("step {step}/100 | loss 0.5 | 90 samples/s")
    })
}

fn traceback(prefix: &str, error: &str) -> String {
    lines(
        [
            "Traceback (most recent call last):",
            "  File \"train.py\", line 7, in main",
            error,
        ],
        |line| format!("{prefix}{line}"),
    )
}

fn outcome(text: &str) -> Value {
    let found = log(text);
    json!([
        found["status"],
        found["failure"]["kind"],
        found["failure"]["line"]
    ])
}

const PEER_GONE: &str =
    "RuntimeError: [gloo/pair.cc:534] Connection closed by peer [10.0.0.2]:4711";
const TIMED_OUT: &str = "RuntimeError: Timed out waiting 60000ms for recv operation to complete";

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
            steps(1..=40) + "Training finished.\nSegmentation fault\n",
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

fn cause(errors: [&str; 4]) -> Value {
    let log = |error: &str| {
        steps(1..=10)
            + &if error.is_empty() {
                String::new()
            } else {
                traceback("", error)
            }
    };
    let files: Vec<(String, String)> = errors
        .iter()
        .enumerate()
        .map(|(rank, error)| (format!("job/workerlog.{rank}"), log(error)))
        .collect();
    let runs = report(&files)["runs"].clone();
    assert_eq!(runs.as_array().unwrap().len(), 1);
    json!([runs[0]["cause"]["kind"], runs[0]["cause"]["rank"]])
}

#[test]
fn the_culprit_is_named_only_where_the_logs_show_one() {
    assert_eq!(
        cause([PEER_GONE, TIMED_OUT, "ValueError: bad batch", PEER_GONE]),
        json!(["exception", 2])
    );
    assert_eq!(
        cause([TIMED_OUT, "", TIMED_OUT, TIMED_OUT]),
        json!(["hang", 1])
    );
    assert_eq!(cause([TIMED_OUT; 4]), json!(["collective-timeout", null]));
    assert_eq!(
        cause([TIMED_OUT, "", "", TIMED_OUT]),
        json!(["collective-timeout", null])
    );
}

#[test]
fn a_killed_rank_is_named_by_its_global_rank() {
    let summary = "failed (exitcode: -9) local_rank: 3 (pid: 7) of binary: python\n  rank      : 11 (local_rank: 3)\n  exitcode  : -9 (pid: 7)\n";
    let found = log(&(steps(1..=10) + &traceback("[rank8]: ", PEER_GONE) + summary));
    assert_eq!(
        json!([found["failure"]["kind"], found["failure"]["rank"]]),
        json!(["signal", 11])
    );
}

fn page(files: &[(String, String)]) -> Report {
    store_of(files, &Settings::default()).analyse(&Settings::default())
}

fn said(report: &Report) -> String {
    report
        .findings
        .iter()
        .map(|finding| format!("{} {}\n", finding.text.as_str(), finding.detail.as_str()))
        .collect()
}

fn cells(report: &Report, title: &str, column: usize) -> Vec<String> {
    let table = report
        .tables()
        .find(|table| table.title.starts_with(title))
        .unwrap();
    table
        .rows
        .iter()
        .map(|row| row[column].text.to_string())
        .collect()
}

fn only_run(files: &[(impl AsRef<str>, impl AsRef<[u8]>)]) -> Value {
    let runs = report(files)["runs"].clone();
    assert_eq!(runs.as_array().unwrap().len(), 1, "{runs:#}");
    runs[0].clone()
}

fn named(run: &Value) -> Value {
    json!([
        run["cause"]["kind"],
        run["cause"]["rank"],
        run["cause"]["host"]
    ])
}

/// 32 hosts of 8 ranks, of which only the first prints steps.
fn cluster(
    folder: &str,
    last_step: u32,
    ending: impl Fn(u32, u32) -> String,
) -> Vec<(String, String)> {
    let file = |index: u32| {
        let (host, local) = (index / 8, index % 8);
        let steps = if index == 0 {
            steps(1..=last_step)
        } else {
            String::new()
        };
        (
            format!("job/{folder}{host}/workerlog.{local}"),
            format!("world_size: 256\n{steps}{}", ending(host, local)),
        )
    };
    (0..256).map(file).collect()
}

#[test]
fn ranks_that_print_no_steps_are_no_culprits() {
    for folder in ["host", "10.0.0.", "c5n"] {
        let run = only_run(&cluster(folder, 100, |_, _| String::new()));
        assert_eq!(
            json!([run["status"], run["cause"], run["ranks"]]),
            json!(["complete", null, 256]),
            "{folder}"
        );
    }
}

#[test]
fn one_culprit_among_32_hosts_is_named_with_its_host() {
    let with = |own: &str| {
        cluster("host", 40, |host, local| {
            if (host, local) == (17, 3) {
                own.into()
            } else {
                traceback("", TIMED_OUT)
            }
        })
    };
    let files = with(&traceback("", "ValueError: bad batch"));
    assert_eq!(named(&only_run(&files)), json!(["exception", 3, "host17"]));
    let report = page(&files);
    assert!(said(&report).contains(
        "local rank 3 on host17 stopped with an error (workerlog.3, line 4). 255 other ranks then timed out."
    ));
    assert!(said(&report).contains("File \"train.py\", line 7"));
    assert_eq!(
        cells(&report, "What is different", 0)[0],
        "ValueError: bad batch"
    );
    let grids = report
        .section(Tab::Health)
        .unwrap()
        .blocks
        .iter()
        .filter_map(|block| match block {
            Block::Grid(grid) => Some((grid.hosts.len(), grid.hosts[17].ranks[3], grid.tally())),
            _ => None,
        });
    assert!(grids.eq([(
        32,
        (3, RankState::Cause),
        vec![(RankState::Cause, 1), (RankState::Followed, 255)]
    )]));

    assert_eq!(
        named(&only_run(&with(&traceback(
            "[rank139]: ",
            "ValueError: bad batch"
        )))),
        json!(["exception", 139, "host17"])
    );
    assert_eq!(named(&only_run(&with(""))), json!(["hang", 3, "host17"]));
    let dead_host = cluster("host", 40, |host, _| {
        if host == 17 {
            String::new()
        } else {
            traceback("", TIMED_OUT)
        }
    });
    assert_eq!(
        named(&only_run(&dead_host)),
        json!(["hang", null, "host17"])
    );
}

fn ranks(
    numbers: impl IntoIterator<Item = u32>,
    text: impl Fn(u32) -> String,
) -> Vec<(String, String)> {
    numbers
        .into_iter()
        .map(|rank| (format!("job/rank{rank}.log"), text(rank)))
        .collect()
}

#[test]
fn a_silent_rank_among_a_few_of_the_logs_is_not_blamed() {
    let ending = |rank| {
        if rank == 5 {
            String::new()
        } else {
            traceback("", TIMED_OUT)
        }
    };
    let files = ranks(0..8, |rank| {
        format!("world_size: 256\n{}{}", steps(1..=10), ending(rank))
    });
    assert_eq!(
        named(&only_run(&files)),
        json!(["collective-timeout", null, null])
    );
    assert!(said(&page(&files)).contains("8 of 256 logs"));
}

#[test]
fn a_rank_without_a_log_never_joined_only_if_no_step_was_made() {
    let waiting = "torch.distributed.DistStoreError: Timed out after 901 seconds waiting for clients. 3/4 clients joined.";
    let unstarted = |rank| format!("rank {rank} of 4\n{}", traceback("", waiting));
    assert_eq!(
        named(&only_run(&ranks([0, 1, 3], unstarted))),
        json!(["missing-rank", 2, null])
    );
    assert_eq!(
        named(&only_run(&ranks([0], unstarted))),
        json!(["missing-rank", null, null])
    );
    let started = ranks([0, 1, 3], |rank| {
        format!(
            "rank {rank} of 4\n{}{}",
            steps(1..=10),
            traceback("", TIMED_OUT)
        )
    });
    assert_eq!(
        named(&only_run(&started)),
        json!(["collective-timeout", null, null])
    );
    assert!(said(&page(&started)).contains("no log here, 1 rank: 2."));
}

#[test]
fn in_one_shared_file_the_rank_that_never_complains_is_found() {
    let watchdog = |rank| {
        format!(
            "[rank{rank}]:[E102 03:04:05.6 ProcessGroupNCCL.cpp:616] [Rank {rank}] Watchdog caught collective operation timeout"
        )
    };
    let with = |start: &str, ranks: Vec<u32>| {
        [(
            "slurm-1.out".to_owned(),
            format!("{start}\n{}{}", steps(1..=10), lines(ranks, watchdog)),
        )]
    };
    let files = with(
        "world size: 64",
        (0..64).filter(|rank| *rank != 13).collect(),
    );
    assert_eq!(named(&only_run(&files)), json!(["hang", 13, null]));
    assert_eq!(
        cells(&page(&files), "Errors", 1),
        ["rank 13", "63 ranks: 0-12, 14-63"]
    );
    assert_eq!(
        named(&only_run(&with("rank: 8", (0..8).collect()))),
        json!(["collective-timeout", null, null])
    );
    let barrier = steps(1..=10)
        + &traceback(
            "[rank0]: ",
            "RuntimeError: [Rank 0]: Rank 6 failed to pass monitoredBarrier in 2000 ms",
        );
    assert_eq!(
        named(&only_run(&[("a.log", barrier)])),
        json!(["hang", 6, null])
    );
}

#[test]
fn an_error_that_all_ranks_have_is_no_one_ranks() {
    let files = ranks(0..4, |_| {
        steps(1..=10) + &traceback("", "torch.OutOfMemoryError: CUDA out of memory.")
    });
    assert_eq!(named(&only_run(&files)), json!(["gpu-oom", null, null]));
    assert!(said(&page(&files)).contains("all 4 ranks ran out of GPU memory"));
}

#[test]
fn interleaved_tracebacks_keep_their_own_frames() {
    let text = "[rank0]: Traceback (most recent call last):\n[rank1]: Traceback (most recent call last):\n\
        [rank1]:   File \"data.py\", line 3, in load\n[rank0]:   File \"train.py\", line 9, in step\n\
        [rank1]:   File \"/env/site-packages/x.py\", line 1, in f\n[rank1]: KeyError: 'a'\n";
    let files = [(
        "a.log".to_owned(),
        format!("{}{text}[rank0]: {PEER_GONE}\n", steps(1..=10)),
    )];
    assert!(said(&page(&files)).contains("File \"data.py\", line 3, in load"));
}

#[test]
fn a_slow_rank_is_named_only_from_a_time_of_its_own() {
    let with = |field: &dyn Fn(u32) -> String| {
        ranks(0..4, |rank| {
            lines(1..=30, |step| {
                format!(
                    "step {step}/30 | step_time 0.{} s{}",
                    100 + rank,
                    field(rank)
                )
            })
        })
    };
    assert_eq!(
        only_run(&with(&|_| String::new()))["slow_rank"],
        Value::Null
    );
    let data = |slow: &'static str| {
        move |rank| format!(" | data_time {} s", if rank == 2 { slow } else { "0.0002" })
    };
    assert_eq!(only_run(&with(&data("0.04")))["slow_rank"], 2);
    assert_eq!(only_run(&with(&data("0.0009")))["slow_rank"], Value::Null);
}

#[test]
fn a_loss_spike_and_a_nan_are_given_with_their_steps() {
    let with = |loss: &dyn Fn(u32) -> f64| {
        [(
            "a.log".to_owned(),
            lines(1..=100, |step| format!("step {step} loss {}", loss(step))),
        )]
    };
    let usual = |step: u32| 2.0 + 5.0 / f64::from(step) + 0.02 * f64::from(step % 5);
    assert_eq!(only_run(&with(&usual))["loss_spikes"], json!([]));
    let spiked = only_run(&with(&|step| if step == 60 { 7.5 } else { usual(step) }));
    assert_eq!(
        spiked["loss_spikes"],
        json!([{"step": 60.0, "value": 7.5, "line": 60}])
    );
    assert!(
        said(&page(&with(&|step| if step >= 70 {
            f64::NAN
        } else {
            usual(step)
        })))
        .contains("failed at step 70")
    );
    assert!(
        said(&page(&with(&|step| if step == 70 {
            f64::NAN
        } else {
            usual(step)
        })))
        .contains("not finite at step 70")
    );
}

/// Ten seconds a step.
fn timed(range: std::ops::RangeInclusive<u32>) -> String {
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
            "saving checkpoint at iteration  N to /c",
            "successfully saved checkpoint from iteration  N to /c",
            json!("/c"),
        ),
        (
            "[Torch] Checkpoint global_stepN is about to be saved!",
            "[Torch] Checkpoint global_stepN is ready now!",
            json!(null),
        ),
        (
            "Saving model checkpoint to o/checkpoint-N\nModel weights saved in o/checkpoint-N/m.bin",
            "",
            json!("o/checkpoint-20"),
        ),
        (
            "Epoch 0, global step N: 'v' reached 0.1 (best 0.1), saving model to '/c/step=N.ckpt' as top 1",
            "",
            json!("/c/step=20.ckpt"),
        ),
        (
            "mmengine - INFO - Saving checkpoint at N iterations",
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
        let at = |text: &str, step: u32| {
            text.replace('N', &step.to_string())
                .replace(&format!("I{step}FO"), "INFO")
                + "\n"
        };
        let save = |step| at(start, step) + &at(end, step);
        let text = timed(1..=10)
            + &save(10)
            + &timed(11..=20)
            + &save(20)
            + &timed(21..=30)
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

#[test]
fn a_failed_run_is_held_against_a_good_one() {
    let bad = format!("using flash attention 3\n{}Killed\n", steps(1..=10));
    let report = page(&[("bad.log".into(), bad), ("good.log".into(), steps(1..=100))]);
    assert_eq!(
        cells(&report, "What is different", 0),
        ["using flash attention #", "Killed"]
    );
}

#[test]
fn a_large_run_gives_the_same_report_in_any_order_and_its_pooled_ranks_still_recover() {
    let text = |rank| {
        let step = |step: u32| format!("step {step} ips: {}", 100 + (step + rank) % 7);
        lines(1..=296, step)
            + &traceback("", "OSError: try again")
            + &lines(297..=300 + rank % 3, step)
    };
    let mut files = ranks(0..20, text);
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
