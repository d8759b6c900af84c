//! Which rank or host is blamed.

use joblens_report::{Block, RankState, Tab};
use serde_json::{Value, json};

use super::{
    PEER_GONE, TIMED_OUT, cells, only_run, rank_logs, report_of, sentences, steps, traceback,
};
use crate::testing::lines;

/// The kind and rank of the cause, where each of four ranks ends with its error, or with none.
fn cause_among(errors: [&str; 4]) -> Value {
    let log = |error: &str| match error {
        "" => steps(1..=10),
        _ => steps(1..=10) + &traceback("", error),
    };
    let files: Vec<(String, String)> = errors
        .iter()
        .enumerate()
        .map(|(rank, error)| (format!("job/workerlog.{rank}"), log(error)))
        .collect();
    let run = only_run(&files);
    json!([run["cause"]["kind"], run["cause"]["rank"]])
}

#[test]
fn the_culprit_is_named_only_where_the_logs_show_one() {
    assert_eq!(
        cause_among([PEER_GONE, TIMED_OUT, "ValueError: bad batch", PEER_GONE]),
        json!(["exception", 2])
    );
    assert_eq!(
        cause_among([TIMED_OUT, "", TIMED_OUT, TIMED_OUT]),
        json!(["hang", 1])
    );
    assert_eq!(
        cause_among([TIMED_OUT; 4]),
        json!(["collective-timeout", null])
    );
    assert_eq!(
        cause_among([TIMED_OUT, "", "", TIMED_OUT]),
        json!(["collective-timeout", null])
    );
}

/// The kind, rank and host of a run's cause.
fn blamed(run: &Value) -> Value {
    json!([
        run["cause"]["kind"],
        run["cause"]["rank"],
        run["cause"]["host"]
    ])
}

/// The logs of 32 hosts of 8 ranks each. Only the first rank prints steps.
fn cluster(
    folder: &str,
    last_step: u32,
    ending: impl Fn(u32, u32) -> String,
) -> Vec<(String, String)> {
    let file = |index: u32| {
        let host = index / 8;
        let local = index % 8;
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
    let logs_with = |own: &str| {
        cluster("host", 40, |host, local| {
            if (host, local) == (17, 3) {
                own.into()
            } else {
                traceback("", TIMED_OUT)
            }
        })
    };
    let files = logs_with(&traceback("", "ValueError: bad batch"));
    assert_eq!(blamed(&only_run(&files)), json!(["exception", 3, "host17"]));
    let report = report_of(&files);
    assert!(sentences(&report).contains(
        "local rank 3 on host17 stopped with an error (workerlog.3, line 4). \
         255 other ranks then timed out."
    ));
    assert!(sentences(&report).contains("File \"train.py\", line 7"));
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
        blamed(&only_run(&logs_with(&traceback(
            "[rank139]: ",
            "ValueError: bad batch"
        )))),
        json!(["exception", 139, "host17"])
    );
    assert_eq!(
        blamed(&only_run(&logs_with(""))),
        json!(["hang", 3, "host17"])
    );
    let dead_host = cluster("host", 40, |host, _| {
        if host == 17 {
            String::new()
        } else {
            traceback("", TIMED_OUT)
        }
    });
    assert_eq!(
        blamed(&only_run(&dead_host)),
        json!(["hang", null, "host17"])
    );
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
    let files = rank_logs(0..8, |rank| {
        format!("world_size: 256\n{}{}", steps(1..=10), ending(rank))
    });
    assert_eq!(
        blamed(&only_run(&files)),
        json!(["collective-timeout", null, null])
    );
    assert!(sentences(&report_of(&files)).contains("8 of 256 logs"));
}

#[test]
fn a_rank_without_a_log_never_joined_only_if_no_step_was_made() {
    let waiting = "torch.distributed.DistStoreError: Timed out after 901 seconds \
        waiting for clients. 3/4 clients joined.";
    let unstarted = |rank| format!("rank {rank} of 4\n{}", traceback("", waiting));
    assert_eq!(
        blamed(&only_run(&rank_logs([0, 1, 3], unstarted))),
        json!(["missing-rank", 2, null])
    );
    assert_eq!(
        blamed(&only_run(&rank_logs([0], unstarted))),
        json!(["missing-rank", null, null])
    );
    let started = rank_logs([0, 1, 3], |rank| {
        format!(
            "rank {rank} of 4\n{}{}",
            steps(1..=10),
            traceback("", TIMED_OUT)
        )
    });
    assert_eq!(
        blamed(&only_run(&started)),
        json!(["collective-timeout", null, null])
    );
    assert!(sentences(&report_of(&started)).contains("no log here, 1 rank: 2."));
}

#[test]
fn in_one_shared_file_the_rank_that_never_times_out_is_found() {
    let watchdog = |rank| {
        format!(
            "[rank{rank}]:[E102 03:04:05.6 ProcessGroupNCCL.cpp:616] [Rank {rank}] \
             Watchdog caught collective operation timeout"
        )
    };
    let logs_with = |start: &str, ranks: Vec<u32>| {
        [(
            "slurm-1.out".to_owned(),
            format!("{start}\n{}{}", steps(1..=10), lines(ranks, watchdog)),
        )]
    };
    let files = logs_with(
        "world size: 64",
        (0..64).filter(|rank| *rank != 13).collect(),
    );
    assert_eq!(blamed(&only_run(&files)), json!(["hang", 13, null]));
    assert_eq!(
        cells(&report_of(&files), "Errors", 1),
        ["rank 13", "63 ranks: 0-12, 14-63"]
    );
    assert_eq!(
        blamed(&only_run(&logs_with("rank: 8", (0..8).collect()))),
        json!(["collective-timeout", null, null])
    );
    let barrier = steps(1..=10)
        + &traceback(
            "[rank0]: ",
            "RuntimeError: [Rank 0]: Rank 6 failed to pass monitoredBarrier in 2000 ms",
        );
    assert_eq!(
        blamed(&only_run(&[("a.log", barrier)])),
        json!(["hang", 6, null])
    );
}

#[test]
fn an_error_that_all_ranks_have_is_no_one_ranks() {
    let files = rank_logs(0..4, |_| {
        steps(1..=10) + &traceback("", "torch.OutOfMemoryError: CUDA out of memory.")
    });
    assert_eq!(blamed(&only_run(&files)), json!(["gpu-oom", null, null]));
    assert!(sentences(&report_of(&files)).contains("all 4 ranks ran out of GPU memory"));
}
