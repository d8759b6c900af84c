use std::collections::BTreeSet;

use joblens_report::Settings;
use joblens_report::settings::ColumnRole;
use serde_json::{Value, json};

use super::format::{Decoder, Encoder, VERSION};
use super::{Header, Stamp, Task, is_current};
use crate::Analysis;
use crate::output::Gate;
use crate::output::viewer::{NO_LINES, excerpt, locate};
use crate::testing::{
    assert_near, assert_same, fixture, json_of, lines, report, scan_of, scan_with, store_of,
};

const OUT_OF_MEMORY: &str = "step 1 | 5 samples/s\ntorch.OutOfMemoryError: CUDA out of memory.\n";

/// The magic, the version and gzip's own header, in which a change does no harm, come before this.
const FIRST_CHECKED_BYTE: usize = 22;

fn header(number: u32, count: u32, listing: Option<&[&str]>, files: &[(&str, &str)]) -> Header {
    let stamp = |(path, text): &(&str, &str)| Stamp {
        path: (*path).into(),
        bytes: text.len() as u64,
        modified: None,
    };
    let task = Task {
        number,
        count,
        host: format!("ash{number}"),
    };
    let stamps = files.iter().map(stamp).collect();
    Header::new(
        task,
        vec!["logs".into()],
        listing,
        stamps,
        &Settings::default(),
    )
}

/// The scan file of one task of a scan of shared files.
fn task_file(number: u32, count: u32, files: &[(&str, &str)]) -> Vec<u8> {
    scan_with(&header(number, count, Some(&[]), files), files)
}

/// One field of each of the report's files.
fn of_files<'a>(found: &'a Value, field: &str) -> Vec<&'a str> {
    let files = found["files"].as_array().unwrap();
    files
        .iter()
        .map(|file| file[field].as_str().unwrap())
        .collect()
}

fn first_problem(found: &Value) -> &str {
    found["scan_problems"][0].as_str().unwrap()
}

#[test]
fn ranges_and_large_runs_merge_as_the_originals_do() {
    let log = |rank: u32| {
        let line = |step| format!("step {step} | {} samples/s", 100 + (step + rank) % 7);
        (format!("logs/workerlog.{rank}"), lines(1..400 + rank, line))
    };
    let mut files: Vec<_> = (0..20).map(log).collect();
    let rows = lines(0..300, |row| format!("{},0.{row}", row % 2));
    files.push(("p.csv".into(), format!("label,score\n{rows}")));
    let borrowed: Vec<_> = files
        .iter()
        .map(|(path, text)| (path.as_str(), text.as_str()))
        .collect();
    let scans = [
        ("b", task_file(1, 2, &borrowed[9..])),
        ("a", task_file(0, 2, &borrowed[..9])),
    ];
    assert_same(&report(&scans), &report(&files));
}

#[test]
fn what_is_missing_or_doubled_is_named_and_counts_once() {
    let one = task_file(1, 6, &[("a.log", OUT_OF_MEMORY)]);
    let four = task_file(4, 6, &[("b.log", OUT_OF_MEMORY)]);
    let files = [
        ("1", &one[..]),
        ("4", &four),
        ("copy", &one),
        ("b.log", OUT_OF_MEMORY.as_bytes()),
    ];
    let settings = Settings::default();
    let mut store = store_of(&files, &settings);

    let found = json_of(&store, &settings);
    let expected = [
        "The scan of logs lacks 4 of 6 digests: task 0, task 5, tasks 2-3.",
        "Digests that are doubled: copy (as 1).",
        "Files that are doubled by a digest: b.log.",
    ];
    assert_eq!(found["scan_problems"], json!(expected));
    assert_eq!(of_files(&found, "path"), ["a.log", "b.log"]);
    assert_eq!(store.analyse(&settings).findings[0].text, expected[0]);
    assert_eq!(store.breach(&settings, Gate::Failed).unwrap(), expected[0]);

    for input in ["1", "4", "copy"] {
        store.forget(input);
    }
    assert_eq!(
        store.breach(&settings, Gate::Failed).unwrap(),
        "failed: b.log"
    );
}

#[test]
fn tasks_that_saw_different_files_are_named() {
    let no_files: [(&str, &str); 0] = [];
    let first = scan_with(&header(0, 2, Some(&["a"]), &[]), &no_files);
    let found = report(&[("0", first), ("1", task_file(1, 2, &[]))]);
    assert!(first_problem(&found).ends_with("the same files and options: 0, 1."));
}

#[test]
fn nothing_is_taken_from_a_scan_file_that_is_cut_changed_or_added_to() {
    let files = [("a.log", OUT_OF_MEMORY)];
    let whole = task_file(0, 1, &files);
    let header = header(0, 1, Some(&[]), &files);
    assert!(is_current(&mut &whole[..], &header));

    let trailer = whole.len() - 8..whole.len();
    let places = (FIRST_CHECKED_BYTE..whole.len()).step_by(13).chain(trailer);
    let cut = places.clone().map(|at| whole[..at].to_vec());
    let changed = places.map(|at| [&whole[..at], &[!whole[at]], &whole[at + 1..]].concat());
    for bytes in cut.chain(changed).chain([whole.repeat(2)]) {
        assert!(!is_current(&mut &bytes[..], &header));
        let found = report(&[("scan", bytes)]);
        assert_eq!(of_files(&found, "path"), ["scan"]);
        assert!(first_problem(&found).contains("scan (the digest is cut short or damaged"));
    }
}

#[test]
fn files_of_one_path_on_several_nodes_are_one_run_unless_they_are_one_file() {
    let local = |number: u32, text| {
        let own = format!("logs/workerlog.{}", number + 1);
        let files = [("logs/workerlog.0", text), (&own, "")];
        (
            number.to_string(),
            scan_with(&header(number, 2, None, &files), &files),
        )
    };
    let mut scans = [local(0, OUT_OF_MEMORY), local(1, "step 1 | 5 samples/s\n")];
    for _ in 0..2 {
        scans.reverse();
        let found = report(&scans);
        let expected = [
            "logs/@ash0/workerlog.0",
            "logs/@ash1/workerlog.0",
            "logs/workerlog.1",
            "logs/workerlog.2",
        ];
        assert_eq!(of_files(&found, "path"), expected);
        assert_eq!(found["runs"][0]["cause"]["host"], "ash0");
        assert_eq!(found["runs"][1], Value::Null);
        assert_eq!(found["scan_problems"], json!([]));
    }
    let shared = report(&[local(0, OUT_OF_MEMORY), local(1, OUT_OF_MEMORY)]);
    assert_eq!(
        shared["scan_problems"],
        json!(["Files that are doubled by a digest: logs/workerlog.0."])
    );
}

#[test]
fn lines_and_other_columns_cannot_be_had_from_a_scan_file() {
    let bytes = task_file(0, 1, &[("a.log", OUT_OF_MEMORY)]);
    let mut settings = Settings::default();
    settings
        .ctr
        .columns
        .insert(ColumnRole::Label, "click".into());
    let store = store_of(&[("scan", &bytes)], &settings);

    let place = locate(&Analysis::new(&store, &settings), "a.log", 2).unwrap();
    assert_eq!(excerpt(&bytes, &place, 1).unwrap_err(), NO_LINES);
    let findings = store.analyse(&settings).findings;
    assert!(
        findings[0]
            .text
            .starts_with("Digests made without the rules, columns")
    );
    // That is a warning, so the gate goes on to the run itself.
    assert_eq!(
        store.breach(&settings, Gate::Failed).unwrap(),
        "failed: a.log"
    );
}

fn records(mut scan: &[u8]) -> Vec<Vec<u8>> {
    let mut decoder = Decoder::new(&mut scan).unwrap();
    std::iter::from_fn(|| decoder.record().unwrap()).collect()
}

fn sealed(records: &[Vec<u8>], version: u32) -> Vec<u8> {
    let mut encoder = Encoder::new(Vec::new(), version).unwrap();
    for record in records {
        encoder.record(record).unwrap();
    }
    encoder.finish().unwrap()
}

/// The record with one more field, or with another value in one that it has.
fn with_field(record: &[u8], field: &str, value: Value) -> Vec<u8> {
    let mut fields: Value = rmp_serde::from_slice(record).unwrap();
    fields[field] = value;
    rmp_serde::to_vec_named(&fields).unwrap()
}

#[test]
fn a_later_release_may_have_other_fields_and_kinds() {
    let mut records = records(&scan_of(&[
        ("a.log", OUT_OF_MEMORY),
        ("b.log", OUT_OF_MEMORY),
    ]));
    // The records are the header, and then each file and its content.
    records[0] = with_field(&records[0], "a later field", json!([1]));
    records[1] = with_field(&records[1], "a later field", json!([1]));
    records[3] = with_field(&records[3], "kind", json!("a later kind"));

    let found = report(&[("scan", sealed(&records, VERSION))]);
    assert_eq!(found["logs"][0]["failure"]["kind"], "gpu-oom");
    assert_eq!(
        found["scan_problems"],
        json!(["Files whose digests are faulty or need a later joblens: b.log."])
    );

    let found = report(&[("scan", sealed(&records, VERSION + 1))]);
    assert!(first_problem(&found).contains("version 3, which needs a later joblens"));
}

#[test]
fn a_label_that_does_not_exist_costs_its_file() {
    let mut records = records(&scan_of(&[("c.csv", "label,score\n1,0.9\n0,0.2\n")]));
    let two_labels = b"labels\xc4\x02\x01\x00";
    let at = memchr::memmem::find(&records[2], two_labels).unwrap();
    records[2][at + two_labels.len() - 1] = 9;
    let found = report(&[("scan", sealed(&records, VERSION))]);
    assert_eq!(
        found["scan_problems"],
        json!(["Files whose digests are faulty or need a later joblens: c.csv."])
    );
}

/// The kinds of file that there were when the frozen samples were written.
fn assert_has_every_first_kind(found: &Value) {
    let kinds: BTreeSet<&str> = of_files(found, "kind").into_iter().collect();
    let expected = [
        "buckets",
        "dcgm",
        "donefile",
        "log",
        "net",
        "predictions",
        "program",
        "state",
        "tensors",
        "trace",
        "unknown",
    ];
    assert_eq!(kinds, expected.into());
    assert_eq!(found["scan_problems"], json!([]));
}

/// What the frozen samples of all versions have in common.
fn assert_has_the_first_results(found: &Value) {
    let named = |list: &str, name: &str| {
        let mut entries = found[list].as_array().unwrap().iter();
        entries.find(|entry| entry["name"] == name).unwrap()
    };
    // The scanned logs had 100 and 50 samples/s at every step, and an error in line 45.
    let run = named("runs", "run/train.log");
    assert_eq!(run["cause"]["kind"], "gpu-oom");
    assert_eq!(run["cause"]["line"], 45);
    assert_near(&run["throughput"]["value"], 100.0, 1e-9);
    assert_near(&named("runs", "crowd")["throughput"]["value"], 50.0, 1e-9);
    // With clicks at 0.9 and 0.7 and others at 0.8 and 0.1, three pairs of four are in order.
    assert_eq!(named("ctr", "rows.csv")["auc"], 0.75);
    assert_eq!(found["passes"][0]["count"], 400_000);
    assert_eq!(found["checkpoints"]["last_patch"]["pass"], 2);
    assert_eq!(found["programs"]["saved"][0]["tensor_count"], 4);
}

/// Never write these samples again: users have scan files like them.
#[test]
fn every_version_opens() {
    // The first has one step of a trace, and the second has all of `kinds/trace.json`.
    for (sample, compute_us, communication_us) in [
        ("digest-v1.digest", 600.0, 200.0),
        ("digest-v2.digest", 1800.0, 900.0),
    ] {
        let found = report(&[("scan", fixture(sample))]);
        assert_has_every_first_kind(&found);
        assert_has_the_first_results(&found);
        let rank = &found["timeline"]["ranks"][0];
        assert_eq!(rank["compute_us"], compute_us);
        assert_eq!(rank["communication_us"], communication_us);
    }
}

#[test]
fn a_counter_that_never_has_a_value_does_not_cost_its_file() {
    let text = "# Entity SMACT DRAMA TIMESTAMP\n\
        GPU 0 0.25 N/A 1735787040\n\
        GPU 0 0.5 N/A 1735787041\n";
    let found = report(&[("scan", scan_of(&[("dcgm.txt", text)]))]);
    assert_eq!(found["files"][0]["kind"], "dcgm");
    assert_eq!(found["files"][0]["problems"], json!([]));
}
