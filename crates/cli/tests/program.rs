//! `joblens program` on files that Paddle wrote (see `make.py` beside them).

mod common;

use std::fs;

use assert_cmd::Command;
use serde_json::Value;
use tempfile::TempDir;

use crate::common::{FIXTURES, joblens_in};

fn program(words: &str) -> Command {
    joblens_in("programs", &format!("program {words}"))
}

/// Standard output and then standard error.
#[track_caller]
fn run(command: &mut Command, code: i32) -> String {
    let (out, error) = common::run(command, code);
    out + &error
}

fn fixture(path: &str) -> Vec<u8> {
    fs::read(format!("{FIXTURES}/programs/{path}")).unwrap()
}

#[test]
fn the_exit_code_tells_a_match_from_a_mismatch_and_from_an_error() {
    for (words, code, expected) in [
        (
            "inference --train job/main_program",
            0,
            "matches its training program job/main_program in 4",
        ),
        (
            "job",
            1,
            "hidden.w_0 is (5, 3) in the pruned program but (4, 3) in the training program",
        ),
        ("job/persistables", 1, "hidden.b_0 has 1 NaN value"),
        (
            "inference/model.pdmodel job/persistables/head.w_0",
            1,
            "head.b_0 is missing",
        ),
        ("inference/model.pdmodel", 0, "Persistable variables"),
        ("inference/model.pdmodel --show x", 0, "Consumers of x"),
        (
            "inference/model.pdmodel --show y",
            2,
            "has no variable or operator “y”",
        ),
        (
            "make.py",
            2,
            "make.py: it is neither a Paddle program nor saved variables",
        ),
        ("inference absent", 2, "absent: "),
        (
            "inference --train json/model.pdiparams",
            2,
            "--train needs a program's file",
        ),
        ("job --to text -o -", 2, "there are several"),
        ("json/model.json --to binary -o -", 2, "cannot be converted"),
    ] {
        let output = run(&mut program(words), code);
        assert!(output.contains(expected), "{words}: {output}");
    }
}

#[test]
fn a_broken_program_in_a_folder_fails_the_run() {
    let folder = TempDir::new().unwrap();
    let saved = fixture("inference/model.pdiparams");
    fs::write(folder.path().join("m.pdiparams"), saved).unwrap();
    let cut = &fixture("inference/model.pdmodel")[..500];
    fs::write(folder.path().join("m.pdmodel"), cut).unwrap();
    let output = run(program("").arg(folder.path()), 2);
    assert!(output.contains("m.pdmodel: it is no valid Paddle program"));
}

#[test]
fn it_writes_the_logs() {
    let folder = TempDir::new().unwrap();
    let logs = folder.path().join("logs");
    run(program("inference/model.pdmodel --logs").arg(&logs), 0);
    let written = fs::read(logs.join("ops.log")).unwrap();
    assert_eq!(written, fixture("expected/ops.log"));
}

#[test]
fn it_converts_both_ways_but_not_over_an_input() {
    let folder = TempDir::new().unwrap();
    let text = folder.path().join("model.pbtxt");
    let to_text = "inference/model.pdmodel --paddle 2 --to text -o";
    run(program(to_text).arg(&text), 0);
    let refusal = run(program("--to binary -o").args([&text, &text]), 2);
    assert!(refusal.contains("is one of the inputs"));
    let written = fs::read_to_string(&text).unwrap();
    assert!(written.contains("lod_tensor {"));
    assert!(!written.contains("DENSE_TENSOR"));
    program("- --to binary -o -")
        .write_stdin(written)
        .assert()
        .success()
        .stdout(fixture("inference/model.pdmodel"));
}

#[test]
fn the_json_names_each_mismatch() {
    let json: Value = serde_json::from_str(&run(&mut program("job --json"), 1)).unwrap();
    assert_eq!(json["ok"], false);
    assert_eq!(json["programs"][1]["training_program"], "job/main_program");
    assert_eq!(json["programs"][1]["mismatches"][0]["problem"], "shape");
    assert_eq!(json["saved"][0]["mismatches"][0]["variable"], "hidden.b_0");
}
