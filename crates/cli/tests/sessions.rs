//! `check`, `clean` and `grep`, on a folder of logs in smpl's layout.

mod common;

use std::fs;

use serde_json::{Value, json};
use tempfile::TempDir;

fn line(function: &str, message: &str) -> String {
    let place = format!("[parameter_server.py:9 - {function}()]");
    format!("(smpl-1) {place} 2025-01-02 03:04:05,006 - INFO - {message}\n")
}

fn folder() -> TempDir {
    let folder = TempDir::new().unwrap();
    let opening = line("__train_hyperedge", "session id: 1");
    for (name, text) in [
        (
            "done.log",
            opening.clone() + &line("cleanup", "hyperedge complete"),
        ),
        (
            "steps.log",
            opening + &line("__allreduce", "Waiting for the ÉQUIPE"),
        ),
        (
            "ps0.log",
            line("__init__", "setup") + &line("__async_train", "hypergraph complete"),
        ),
        (
            "ps1.log",
            line("__init__", "setup") + &line("cleanup", "hyperedge complete"),
        ),
        ("stray.log", line("__train", "training")),
        ("notes.txt", "waiting\n".into()),
    ] {
        fs::write(folder.path().join(name), text).unwrap();
    }
    folder
}

#[track_caller]
fn run(folder: &TempDir, words: &[&str], code: i32) -> String {
    common::run(common::joblens_in(folder, "").args(words), code).0
}

fn file_count(folder: &TempDir) -> usize {
    fs::read_dir(folder).unwrap().count()
}

#[test]
fn check_lists_who_is_incomplete_and_removes_nothing() {
    let folder = folder();
    let found: Value = serde_json::from_str(&run(&folder, &["check", ".", "--json"], 1)).unwrap();
    let expected = json!({
        "workers": {
            "complete": ["./done.log"],
            "incomplete": [{"path": "./steps.log", "line": 2, "last_call": "__allreduce()"}],
        },
        "servers": {
            "complete": ["./ps0.log"],
            "incomplete": [{"path": "./ps1.log", "line": 2, "last_call": "cleanup()"}],
        },
        "invalid": ["./stray.log"],
    });
    assert_eq!(found["completion"], expected);
    let text = run(&folder, &["check", "."], 1);
    assert!(text.contains("1 of 2 workers (50.0%) and 1 of 2 parameter servers (50.0%)"));
    run(&folder, &["check", "done.log", "ps0.log", "stray.log"], 0);
    run(&folder, &["check", "ps0.log"], 1);
    run(
        &folder,
        &[
            "check",
            ".",
            "--worker-marker",
            "session id: 1",
            "--server-marker",
            "setup",
        ],
        0,
    );
    assert_eq!(file_count(&folder), 6);
}

#[test]
fn clean_removes_only_with_yes() {
    let folder = folder();
    assert_eq!(run(&folder, &["clean", "."], 0).lines().count(), 5);
    let invalid = run(&folder, &["clean", ".", "--invalid"], 0);
    assert_eq!(invalid, "./stray.log\n");
    assert_eq!(file_count(&folder), 6);
    run(&folder, &["clean", ".", "--invalid", "--yes"], 0);
    assert_eq!(file_count(&folder), 5);
    assert!(!folder.path().join("stray.log").exists());
    run(&folder, &["clean", ".", "--yes"], 0);
    assert_eq!(file_count(&folder), 1);
    assert!(folder.path().join("notes.txt").exists());

    // Logs of another kind are not held to smpl's first line.
    fs::write(folder.path().join("train.log"), "step 1 loss 0.5\n").unwrap();
    assert_eq!(run(&folder, &["clean", ".", "--invalid", "--yes"], 0), "");
}

#[test]
fn grep_gives_hits_files_and_the_rate() {
    let folder = folder();
    let exact = run(&folder, &["grep", "waiting", "."], 0);
    assert!(exact.starts_with("./notes.txt:1: waiting\n"), "{exact}");
    assert!(
        exact.ends_with("1 of 6 files matches (16.7%).\n"),
        "{exact}"
    );
    let any_case = run(&folder, &["grep", "-i", "waiting", "."], 0);
    assert!(any_case.ends_with("2 of 6 files match (33.3%).\n"));
    assert!(run(&folder, &["grep", "-i", "équipe", "."], 0).starts_with("./steps.log:2:"));
    assert!(run(&folder, &["grep", "-E", "hyper(edge|graph) c", "."], 0).contains("3 of 6"));
    run(&folder, &["grep", "hyper(edge|graph) c", "."], 1);
    run(&folder, &["grep", "-E", "(", "."], 2);
}
