//! Scans by four tasks, under Open MPI where there is one.

use std::fs;
use std::path::Path;
use std::process::{Command, Output, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/fixtures");
const JOBLENS: &str = env!("CARGO_BIN_EXE_joblens");
const ORIGINALS: [&str; 5] = ["job", "sweep", "ctr", "programs/job", "state/redis-7.0.rdb"];

/// A command without the variables of whatever launched the tests.
fn joblens(words: &str) -> Command {
    let mut command = Command::new(JOBLENS);
    command
        .current_dir(FIXTURES)
        .env_clear()
        .args(words.split(' '));
    command
}

/// The command as one of four tasks on one node.
fn task(number: u32, words: &str) -> Command {
    let mut command = joblens(words);
    command
        .env("PMI_RANK", number.to_string())
        .env("PMI_SIZE", "4")
        .env("MPI_LOCALRANKID", number.to_string());
    command
}

/// The standard output of a program that must have succeeded.
#[track_caller]
fn stdout_of(output: Output) -> String {
    let error = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{error}");
    String::from_utf8(output.stdout).unwrap()
}

#[track_caller]
fn printed(command: &mut Command) -> String {
    stdout_of(command.output().unwrap())
}

#[track_caller]
fn assert_fails(command: &mut Command, code: i32, reason: &str) {
    let output = command.output().unwrap();
    let error = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(code), "{error}");
    assert!(error.contains(reason), "{error}");
}

fn has_open_mpi() -> bool {
    let version = Command::new("mpirun").arg("--version").output();
    version.is_ok_and(|output| stdout_of(output).contains("Open MPI"))
}

/// Scans with four tasks at once, and gives what they printed.
fn scan(arguments: &[&str], folder: &Path) -> String {
    if has_open_mpi() {
        let mut mpirun = Command::new("mpirun");
        mpirun.current_dir(FIXTURES);
        mpirun.args(["--allow-run-as-root", "--oversubscribe", "-n", "4"]);
        mpirun.args([JOBLENS, "scan", "-o"]);
        return printed(mpirun.arg(folder).args(arguments));
    }
    let start = |number| {
        task(number, "scan -o")
            .arg(folder)
            .args(arguments)
            .stdout(Stdio::piped())
            .spawn()
            .unwrap()
    };
    let tasks = [0, 1, 2, 3].map(start);
    tasks
        .map(|child| stdout_of(child.wait_with_output().unwrap()))
        .concat()
}

#[derive(Debug, PartialEq)]
struct Report {
    text: String,
    json: Value,
}

fn report(paths: &[impl AsRef<Path>]) -> Report {
    let print = |words| printed(joblens(words).args(paths.iter().map(AsRef::as_ref)));
    Report {
        text: print("report"),
        json: serde_json::from_str(&print("report --json")).unwrap(),
    }
}

fn names_in(folder: &Path) -> Vec<String> {
    fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .collect()
}

#[test]
fn four_tasks_give_the_report_of_one_process() {
    let expected = report(&ORIGINALS);
    for options in [&[][..], &["--local"]] {
        let folder = tempfile::tempdir().unwrap();
        let lines = scan(&[&ORIGINALS, options].concat(), folder.path());
        assert_eq!(lines.matches("written").count(), 4);
        assert_eq!(report(&[folder.path()]), expected);
    }
}

#[test]
fn a_killed_task_is_named_and_only_its_share_is_done_again() {
    let root = tempfile::tempdir().unwrap();
    let logs = root.path().join("logs");
    let digests = root.path().join("digests");
    fs::create_dir(&logs).unwrap();
    let write = |rank: u32, steps: u32| {
        let lines: String = (1..=steps)
            .map(|step| format!("step {step} | 100 samples/s\n"))
            .collect();
        fs::write(logs.join(format!("workerlog.{rank}")), lines).unwrap();
    };
    (0..4).for_each(|rank| write(rank, 20));
    scan(&[logs.to_str().unwrap()], &digests);

    // This log takes long enough to read that its task can be killed meanwhile.
    write(2, 200_000);
    let mut killed = task(2, "scan -o").args([&digests, &logs]).spawn().unwrap();
    let started = Instant::now();
    while !names_in(&digests).iter().any(|name| name.contains("draft")) {
        assert!(
            started.elapsed() < Duration::from_secs(60),
            "the task wrote no draft"
        );
    }
    killed.kill().and_then(|()| killed.wait()).unwrap();
    let partial = report(&[&digests]);
    let verdict = partial.text.lines().next().unwrap();
    assert!(
        verdict.ends_with("lacks 1 of 4 digests: task 2."),
        "{verdict}"
    );
    assert_eq!(partial.json["logs"].as_array().unwrap().len(), 3);
    assert_fails(joblens("report --fail-on drift").arg(&digests), 1, "task 2");

    let again = scan(&[logs.to_str().unwrap()], &digests);
    assert_eq!(again.matches("already done").count(), 3, "{again}");
    assert!(again.contains("2-of-4.digest: 1 file, written"), "{again}");
    assert_eq!(names_in(&digests).len(), 4);
    assert_eq!(report(&[&digests]), report(&[&logs]));
}

#[test]
fn digests_among_the_inputs_are_not_scanned_and_a_torn_one_is_written_again() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("train.log"), "step 1 | 5 samples/s\n").unwrap();
    let digest = folder.path().join("out/task-0-of-1.digest");
    let scan_folder = || printed(joblens("scan . -o out").current_dir(&folder));
    assert!(scan_folder().ends_with("1 file, written\n"));
    assert!(scan_folder().ends_with("1 file, already done\n"));

    let whole = fs::read(&digest).unwrap();
    fs::write(&digest, &whole[..whole.len() - 1]).unwrap();
    assert_fails(joblens("report").arg(&digest), 2, "cut short or damaged");
    assert!(scan_folder().ends_with("written\n"));
    assert_eq!(report(&[&digest]).json["scan_problems"], json!([]));

    for (mut command, reason) in [
        (task(0, "scan . -o out"), "it has a scan by 1 task"),
        (
            joblens("scan nowhere -o out"),
            "nothing could be read: nowhere",
        ),
        (joblens("scan - -o out"), "is a pipe"),
    ] {
        assert_fails(command.current_dir(&folder), 2, reason);
    }
}
