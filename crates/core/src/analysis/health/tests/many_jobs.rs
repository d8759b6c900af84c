//! Equal failures, the hosts' records, and what sacct and the kernel add.

use serde_json::json;

use super::{only_run, report_of, sentences, steps, traceback};
use crate::testing::{fixture, lines, report};

/// Sixteen jobs, each on one of four hosts in turn.
fn jobs(fails: impl Fn(u32) -> bool) -> Vec<(String, String)> {
    let job = |number: u32| {
        let error = format!("RuntimeError: CUDA error: launch failure in block {number}");
        let ending = match fails(number) {
            true => steps(1..=9) + &traceback("", &error),
            false => steps(1..=100),
        };
        let text = format!("Running on node: n{}\n{ending}", number % 4);
        (format!("slurm-{number}.out"), text)
    };
    (10..26).map(job).collect()
}

#[test]
fn equal_failures_are_one_finding_and_only_an_unlikely_host_is_named() {
    let on_one_host = jobs(|number| number % 4 == 1);
    let found = report(&on_one_host);
    assert_eq!(
        found["failure_groups"][0]["runs"].as_array().unwrap().len(),
        4
    );
    let expected = json!({"name": "n1", "runs": 4, "failures": 4, "suspect": true});
    assert_eq!(found["hosts"][0], expected);
    let words = sentences(&report_of(&on_one_host));
    assert!(
        words.contains("4 jobs: a process hit a CUDA error"),
        "{words}"
    );
    assert!(words.contains("n1 failed 4 of its 4 jobs"), "{words}");

    let spread = sentences(&report_of(&jobs(|number| number < 19)));
    assert!(!spread.contains("chance"), "{spread}");
}

#[test]
fn every_host_of_a_scattered_allocation_is_known() {
    let numbers = Vec::from_iter((100..400).map(|number| (2 * number).to_string()));
    let log = format!("SLURM_JOB_NODELIST=gpu[{}]\n", numbers.join(",")) + &steps(1..=9);
    let found = report(&[("slurm-10.out", log)]);
    assert_eq!(found["hosts"].as_array().unwrap().len(), 300);
}

#[test]
fn a_clause_about_the_job_fits_one_or_many() {
    let cancelled = "slurmstepd: error: *** JOB 7 ON n1 CANCELLED AT 2025-03-04T10:00:00 ***\n";
    let job = |number| (format!("slurm-{number}.out"), steps(1..=9) + cancelled);
    let one = sentences(&report_of(&[job(10)]));
    assert!(one.contains("it was cancelled"), "{one}");
    let many = sentences(&report_of(&Vec::from_iter((10..20).map(job))));
    assert!(many.contains("10 jobs: each was cancelled"), "{many}");
}

#[test]
fn sacct_says_why_a_log_stops() {
    let aligned = fixture("kinds/sacct.txt");
    let with_bars = b"JobID|State\n72|OUT_OF_MEMORY\n73_1|TIMEOUT\n74|CANCELLED by 7\n".to_vec();
    for table in [aligned, with_bars] {
        for (name, kind) in [
            ("slurm-72.out", json!("host-oom")),
            ("slurm-73_1.out", json!("time-limit")),
            ("slurm-73_12.out", json!(null)),
            ("slurm-99.out", json!(null)),
        ] {
            let files = [(name, steps(1..=9).into()), ("jobs.txt", table.clone())];
            assert_eq!(only_run(&files)["cause"]["kind"], kind, "{name}");
        }
    }
}

#[test]
fn a_kernel_line_is_the_cause_only_if_it_is_of_that_time_or_process() {
    let timed = lines(1..=9, |step| {
        format!("2025-03-04 10:0{step}:00 step {step} | loss 0.5")
    });
    let killed = "E0304 10:09:30.0 api.py:9] failed (exitcode: -9) local_rank: 1 (pid: 77)\n";
    let oom =
        |stamp: &str, pid: u32| format!("[{stamp}] Out of memory: Killed process {pid} (python)\n");
    let xid = "[Tue Mar  4 10:09:20 2025] NVRM: Xid (PCI:0000:1b:00): 79, pid=5, \
               GPU has fallen off the bus.\n";
    for (kernel, kind) in [
        (oom("8812.000001", 77), "host-oom"),
        (oom("Tue Mar  4 10:09:29 2025", 5), "host-oom"),
        (oom("Mon Mar  3 10:09:29 2025", 5), "signal"),
        (xid.into(), "gpu-hardware"),
    ] {
        let run = only_run(&[
            ("train.log", timed.clone() + killed),
            ("dmesg.txt", kernel.clone()),
        ]);
        assert_eq!(run["cause"]["kind"], kind, "{kernel}");
    }
}
