//! `--encoding`, and what happens to a log in another encoding without it.

mod common;

use std::fs;

use serde_json::Value;
use tempfile::TempDir;

use crate::common::{joblens_in, run};

/// A word in one encoding. The bytes are those that iconv gives.
struct Sample {
    encoding: &'static str,
    word: &'static str,
    bytes: &'static [u8],
}

const SAMPLES: [Sample; 2] = [
    Sample {
        encoding: "euc-kr",
        word: "학습",
        bytes: b"\xc7\xd0\xbd\xc0",
    },
    Sample {
        encoding: "windows-1251",
        word: "Начало",
        bytes: b"\xcd\xe0\xf7\xe0\xeb\xee",
    },
];

fn steps() -> String {
    (1..=30)
        .map(|step| format!("step {step} ips: 100 images/s\n"))
        .collect()
}

/// A folder whose `a.log` has these pieces.
fn folder_with_log(pieces: &[&[u8]]) -> TempDir {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("a.log"), pieces.concat()).unwrap();
    folder
}

/// The log begins with the word, and fails with it in line 32.
fn failed_job(sample: &Sample) -> TempDir {
    let word = sample.bytes;
    folder_with_log(&[
        word,
        b"\n",
        steps().as_bytes(),
        b"ValueError: ",
        word,
        b"\n",
    ])
}

#[track_caller]
fn printed(folder: &TempDir, words: &str, code: i32) -> String {
    let (text, _) = run(&mut joblens_in(folder, words), code);
    text
}

#[track_caller]
fn json(folder: &TempDir, words: &str) -> Value {
    serde_json::from_str(&printed(folder, &format!("{words} --json"), 0)).unwrap()
}

fn problem_kinds(report: &Value) -> Vec<&Value> {
    let problems = report["files"][0]["problems"].as_array().unwrap();
    problems.iter().map(|problem| &problem["kind"]).collect()
}

#[test]
fn a_report_quotes_the_log_in_its_encoding() {
    for sample in &SAMPLES {
        let folder = failed_job(sample);
        let command = format!("report a.log --encoding {}", sample.encoding);
        let text = printed(&folder, &command, 0);
        assert!(
            text.contains(&format!("a.log:32: ValueError: {}", sample.word)),
            "{text}"
        );
        assert!(problem_kinds(&json(&folder, &command)).is_empty());
    }
}

#[test]
fn without_the_flag_the_numbers_are_right_and_there_is_one_problem() {
    for sample in &SAMPLES {
        let folder = failed_job(sample);
        let report = json(&folder, "report a.log");
        assert_eq!(problem_kinds(&report), ["undecodable"]);
        let log = &report["logs"][0];
        assert_eq!(log["last_step"].as_f64(), Some(30.0));
        assert_eq!(log["series"][0]["mean"].as_f64(), Some(100.0));
        let decoded = json(
            &folder,
            &format!("report a.log --encoding {}", sample.encoding),
        );
        assert_eq!(log["throughput"], decoded["logs"][0]["throughput"]);
    }
}

#[test]
fn grep_finds_a_word_only_in_its_encoding() {
    for sample in &SAMPLES {
        let Sample { encoding, word, .. } = sample;
        let folder = failed_job(sample);
        let text = printed(
            &folder,
            &format!("grep {word} a.log --encoding {encoding}"),
            0,
        );
        assert!(
            text.starts_with(&format!("a.log:1: {word}\na.log:32: ValueError: {word}\n")),
            "{text}"
        );
        printed(&folder, &format!("grep {word} a.log"), 1);
    }
}

#[test]
fn check_finds_a_marker_only_in_its_encoding() {
    for sample in &SAMPLES {
        let folder = folder_with_log(&[steps().as_bytes(), sample.bytes, b"\n"]);
        let command = format!("check a.log --worker-marker {}", sample.word);
        let text = printed(
            &folder,
            &format!("{command} --encoding {}", sample.encoding),
            0,
        );
        assert!(text.contains("1 of 1 worker"), "{text}");
        let text = printed(&folder, &command, 1);
        assert!(text.contains("could not be decoded"), "{text}");
    }
}

#[test]
fn a_scan_is_done_again_for_another_encoding_and_keeps_the_decoded_text() {
    for sample in &SAMPLES {
        let folder = failed_job(sample);
        printed(&folder, "scan a.log -o out", 0);
        assert_eq!(problem_kinds(&json(&folder, "report out")), ["undecodable"]);

        let flag = format!("--encoding {}", sample.encoding);
        let text = printed(&folder, &format!("scan a.log -o out {flag}"), 0);
        assert!(text.ends_with("written\n"), "{text}");
        assert_eq!(
            printed(&folder, "report out", 0),
            printed(&folder, &format!("report a.log {flag}"), 0)
        );
    }
}

#[test]
fn the_stand_in_for_paddles_script_finds_a_keyword_only_in_its_encoding() {
    for Sample {
        encoding,
        word,
        bytes,
    } in &SAMPLES
    {
        let folder = folder_with_log(&[bytes, b" 250\n"]);
        let command = format!(
            "paddle-analysis --filename a.log --keyword {word} --base_batch_size 1 --ips_unit a/s"
        );
        let text = printed(&folder, &format!("{command} --encoding {encoding}"), 0);
        assert!(text.contains(r#""FINAL_RESULT": 250"#), "{text}");
        let (_, warning) = run(&mut joblens_in(&folder, &command), 0);
        assert!(warning.contains("could not be decoded"), "{warning}");
    }
}

#[test]
fn a_path_to_resume_from_is_decoded_or_refused() {
    for sample in &SAMPLES {
        let folder = folder_with_log(&[b"20250102\t17\t/", sample.bytes, b"/20250102/1/\t1\t0\n"]);
        let at = |name| folder.path().join(name);
        fs::rename(at("a.log"), at("donefile.txt")).unwrap();
        let command = format!("donefile last . --encoding {}", sample.encoding);
        assert!(printed(&folder, &command, 0).contains(sample.word));
        assert_eq!(printed(&folder, "donefile last .", 2), "");
    }
}

#[test]
fn a_byte_order_mark_wins_over_the_flag() {
    let log = format!("\u{feff}{}ValueError: 학습\n", steps());
    let utf16: Vec<u8> = log.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [log.as_bytes(), &utf16] {
        let folder = folder_with_log(&[bytes]);
        for command in ["report", "grep ValueError"] {
            let text = printed(
                &folder,
                &format!("{command} a.log --encoding windows-1251"),
                0,
            );
            assert!(text.contains("a.log:31: ValueError: 학습"), "{text}");
        }
    }
}

#[test]
fn an_unknown_encoding_is_a_usage_error() {
    let folder = folder_with_log(&[steps().as_bytes()]);
    for command in ["report", "grep ips", "check", "scan -o out"] {
        let words = format!("{command} a.log --encoding klingon");
        let (_, error) = run(&mut joblens_in(&folder, &words), 2);
        assert!(error.contains("give a name such as utf-8"), "{error}");
    }
}
