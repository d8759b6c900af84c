//! The real program, on the fixtures that the browser tests use too.

mod common;

use std::fs;

use assert_cmd::Command;
use serde_json::{Value, json};

use crate::common::{FIXTURES, joblens_in, run};

fn joblens(words: &str) -> Command {
    joblens_in(".", words)
}

#[track_caller]
fn json_of(command: &mut Command) -> Value {
    serde_json::from_str(&run(command, 0).0).unwrap()
}

#[test]
fn a_folder_gives_all_parts_and_exit_0_whatever_the_fate() {
    let found = json_of(&mut joblens(
        "report job job/predictions/worker-0.csv --json",
    ));
    assert_eq!(found["schema"], 1);
    assert_eq!(
        found["runs"][1]["cause"],
        json!({"kind": "gpu-oom", "path": "job/logs/slow.log", "line": 33, "rank": null, "host": null, "rank_is_local": false})
    );
    assert_eq!(
        json!([
            found["timeline"]["events"],
            found["ctr"][0]["count"],
            found["checkpoints"]["last_patch"]["pass"]
        ]),
        json!([24, 5, 2])
    );
    let (text, _) = run(&mut joblens("report job"), 0);
    assert!(text.starts_with("✕ slow.log failed at step 30"), "{text}");
    assert!(
        text.contains("Bucketed AUC") && text.contains("nohup: ignoring input"),
        "{text}"
    );
}

#[test]
fn standard_input_is_read_and_its_escape_codes_never_reach_the_terminal() {
    let (text, _) = run(
        joblens("report -").write_stdin("ValueError: \x1b]0;title\x07a\x08\u{9b}2J\n"),
        0,
    );
    assert!(
        text.contains("ValueError: a") && !text.contains(['\x1b', '\x07', '\x08', '\u{9b}']),
        "{text:?}"
    );
}

#[test]
fn exit_2_when_nothing_could_be_read_or_on_bad_usage() {
    assert!(
        run(&mut joblens("report no-such-file"), 2)
            .1
            .contains("no-such-file")
    );
    assert!(
        run(&mut joblens("trace job/logs -o -"), 2)
            .1
            .contains("tx or rx")
    );
    run(&mut joblens("report"), 2);
    assert_eq!(
        json_of(&mut joblens("report no-such-file job/logs --json"))["logs"]
            .as_array()
            .unwrap()
            .len(),
        2
    );
}

#[test]
fn the_trace_has_microseconds_numbers_and_zero_in_gaps() {
    let (text, warnings) = run(&mut joblens("trace job/net -o -"), 0);
    let trace: Value = serde_json::from_str(&text).unwrap();
    let events = trace["traceEvents"].as_array().unwrap().iter();
    let tx: Value = events
        .filter(|event| event["pid"] == 2 && event["name"] == "tx")
        .map(|event| json!([event["ts"], event["args"]["Mbit/s"]]))
        .collect();
    assert_eq!(
        tx,
        json!([
            [0, 12000.5],
            [100_000, 8],
            [200_000, 20000],
            [300_000, 0],
            [800_000, 5.5],
            [900_000, 0]
        ])
    );
    assert_eq!(trace["baseTimeNanoseconds"], 1_700_000_000_000_000_000u64);
    assert!(warnings.contains("job/net/net.1:3: skipped"), "{warnings}");
}

#[test]
fn the_paddle_trace_keeps_the_records_of_one_group() {
    let trace = json_of(&mut joblens(
        "trace job/net -o - --paddle --group 1 --group-size 2 --min-timestamp 1700000000000000000",
    ));
    let events = trace["traceEvents"].as_array().unwrap();
    assert_eq!(events.len(), 2 + 8);
    assert_eq!(
        events[3],
        json!({"name": "rx", "args": {"0": "12,000.5"}, "pid": 2, "ts": 1e8, "cat": "rx", "tid": "0", "ph": "C", "id": 2})
    );
    assert_eq!(
        json_of(&mut joblens("trace job/net -o - --paddle --group 9")),
        json!({})
    );
}

#[test]
fn an_output_never_replaces_an_input_and_a_failure_leaves_none() {
    let folder = tempfile::tempdir().unwrap();
    let original = fs::read(format!("{FIXTURES}/job/net/net.0")).unwrap();
    fs::write(folder.path().join("net.0"), &original).unwrap();
    assert!(
        run(joblens("trace . -o ./net.0").current_dir(&folder), 2)
            .1
            .contains("one of the inputs")
    );
    run(
        joblens("trace job/logs -o").arg(folder.path().join("out.json")),
        2,
    );
    assert_eq!(
        (
            fs::read(folder.path().join("net.0")).unwrap(),
            fs::read_dir(&folder).unwrap().count()
        ),
        (original, 1)
    );
    run(
        joblens("trace net.0 -o out.json.gz").current_dir(&folder),
        0,
    );
    assert!(
        fs::read(folder.path().join("out.json.gz"))
            .unwrap()
            .starts_with(&[0x1f, 0x8b])
    );
}

#[test]
fn the_gate_fails_on_a_regression_a_failure_no_rate_another_unit_and_if_strict_on_doubt() {
    let folder = tempfile::tempdir().unwrap();
    let steps = |field: &str| {
        (1..=30)
            .map(|step| format!("step {step} {field}\n"))
            .collect::<String>()
    };
    fs::write(folder.path().join("base.log"), steps("ips: 100")).unwrap();
    for (candidate, flags, code) in [
        (steps("ips: 110"), "--fail-if-slower 3% --strict", 0),
        (steps("ips: 90"), "--fail-if-slower 3%", 1),
        (steps("ips: 90"), "--fail-if-slower 15%", 0),
        (steps("ips: 90"), "--json", 0),
        (steps("ips: 98.5"), "--fail-if-slower 3%", 0),
        (steps("ips: 98.5"), "--fail-if-slower 3% --strict", 1),
        (
            steps("ips: 110") + "KeyError: 'a'\n",
            "--fail-if-slower 3%",
            1,
        ),
        (steps("loss: 1"), "--fail-if-slower 3%", 1),
        (steps("tps: 110"), "--fail-if-slower 3%", 1),
        (String::new(), "--fail-if-slower 3%", 1),
        (steps("ips: 110"), "--fail-if-slower 0.03", 2),
    ] {
        fs::write(folder.path().join("new|1.log"), &candidate).unwrap();
        let status = joblens(&format!("compare base.log new|1.log {flags}"))
            .current_dir(&folder)
            .output()
            .unwrap()
            .status;
        assert_eq!(status.code(), Some(code), "{flags}: {candidate}");
    }
    let (markdown, _) = run(
        joblens("compare base.log new|1.log --markdown").current_dir(&folder),
        0,
    );
    assert!(
        markdown.contains(
            "| new\\|1.log | +10.0% | +7.8% to +12.2% | faster | 110.0 | samples/s | 1 |"
        ),
        "{markdown}"
    );
}

#[test]
fn a_sweep_has_its_table_and_its_pending_cells() {
    assert!(
        run(&mut joblens("sweep sweep"), 0)
            .0
            .contains("failed: out of memory")
    );
    assert_eq!(
        run(&mut joblens("sweep sweep --pending"), 0).0,
        "tiny batch_size=16 gpus=8\n"
    );
}

#[test]
fn rules_find_series_and_a_bad_rule_is_named() {
    let found =
        json_of(joblens("report - --rules rules-v1.json --json").write_stdin("a => 40\nb => 60\n"));
    assert_eq!(
        json!([
            found["logs"][0]["series"][0]["mean"],
            found["logs"][0]["throughput"]["unit"]
        ]),
        json!([50.0, "rows/s"])
    );
    let rules = tempfile::NamedTempFile::new().unwrap();
    fs::write(
        &rules,
        r#"{"version": 1, "rules": [{"label": "a", "regex": "("}]}"#,
    )
    .unwrap();
    assert!(
        run(joblens("report job --rules").arg(rules.path()), 2)
            .1
            .contains("rule 1: the regex is not valid")
    );
}

#[test]
fn paddle_analysis_ends_with_the_scripts_line() {
    let flags = "paddle-analysis --filename job/logs/slow.log --keyword ips: --base_batch_size 8 --gpu_num 2 --mission_name é";
    let (text, _) = run(
        joblens(&format!(
            "{flags} --position -2 --ips_unit images/s --skip_steps 3"
        ))
        .env("job_fail_flag", "1"),
        0,
    );
    let expected = r#"{"log_file": "job/logs/slow.log", "model_name": 0, "mission_name": "\u00e9", "direction_id": 0, "run_mode": "sp", "index": 1, "gpu_num": 2, "FINAL_RESULT": 800.0, "JOB_FAIL_FLAG": 1, "UNIT": "images/s"}"#;
    assert_eq!(text.lines().last(), Some(expected));
    // The numbers' mean is 400.
    for (mode, result) in [(0, 0.04), (1, 400.0), (2, 0.003), (3, 6400.0), (4, 400.0)] {
        let (text, _) = run(&mut joblens(&format!("{flags} --model_mode {mode}")), 0);
        assert_eq!(
            serde_json::from_str::<Value>(text.lines().last().unwrap()).unwrap()["FINAL_RESULT"],
            result,
            "mode {mode}"
        );
    }
    assert!(
        run(
            &mut joblens("paddle-analysis --filename profiler.log --index 3"),
            0
        )
        .0
        .contains(r#""GpuMemcpy_Total": 4.5, "GpuMemcpy_Ratio": 5.0"#)
    );
}
