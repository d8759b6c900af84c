use std::collections::BTreeSet;

use joblens_report::{SettingKey, Settings};
use serde_json::{Value, json};

use super::format::Encoder;
use super::*;
use crate::formats::parsed::{Content, Kind, ParsedFile};
use crate::testing::{assert_near, assert_same, job_of, json_of, lines, report};
use crate::{Input, NO_LINES, Opened, Options, excerpt, open, read_range};

const OUT_OF_MEMORY: &str = "step 1 | 5 samples/s\ntorch.OutOfMemoryError: CUDA out of memory.\n";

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
    Header::new(
        task,
        vec!["logs".into()],
        listing,
        files.iter().map(stamp).collect(),
        &Settings::default(),
    )
}

/// Files over 500 bytes are read in ranges, the last first.
fn written(header: &Header, files: &[(&str, &str)]) -> Vec<u8> {
    let (mut writer, settings) = (
        Writer::new(Vec::new(), header).unwrap(),
        Settings::default(),
    );
    for (path, text) in files {
        let file = text.as_bytes().to_vec();
        match open(
            path,
            Input::File(&file),
            Options::new(&settings).keeping(crate::formats::predictions::rows::MAX_EXACT_ROWS),
        ) {
            Opened::Read(part) => writer.add(part),
            Opened::Split(ranges) => ranges
                .iter()
                .rev()
                .for_each(|range| writer.add(read_range(path, &file, range))),
        }
    }
    writer.finish().unwrap()
}

fn shard(number: u32, count: u32, files: &[(&str, &str)]) -> Vec<u8> {
    written(&header(number, count, Some(&[]), files), files)
}

fn paths(found: &Value) -> Vec<&str> {
    found["files"]
        .as_array()
        .unwrap()
        .iter()
        .map(|file| file["path"].as_str().unwrap())
        .collect()
}

fn scan_fault(job: &crate::FileStore) -> Option<String> {
    let mut findings = job.scan_findings(&Settings::default()).into_iter();
    findings
        .find(|finding| finding.tone == joblens_report::Tone::Bad)
        .map(|finding| finding.text.to_string())
}

#[test]
fn ranges_and_crowds_merge_as_the_originals_do() {
    let log = |rank: u32| {
        lines(1..400 + rank, |step| {
            format!("step {step} | {} samples/s", 100 + (step + rank) % 7)
        })
    };
    let mut files: Vec<_> = (0..20)
        .map(|rank| (format!("logs/workerlog.{rank}"), log(rank)))
        .collect();
    files.push((
        "p.csv".into(),
        "label,score\n".to_owned() + &lines(0..300, |row| format!("{},0.{row}", row % 2)),
    ));
    let borrowed: Vec<_> = files
        .iter()
        .map(|(path, text)| (path.as_str(), text.as_str()))
        .collect();
    let shards = [
        ("b", shard(1, 2, &borrowed[9..])),
        ("a", shard(0, 2, &borrowed[..9])),
    ];
    assert_same(&report(&shards), &report(&files));
}

#[test]
fn what_is_missing_or_doubled_is_named_and_counts_once() {
    let (one, four) = (
        shard(1, 6, &[("a.log", OUT_OF_MEMORY)]),
        shard(4, 6, &[("b.log", OUT_OF_MEMORY)]),
    );
    let files = [
        ("1", &one[..]),
        ("4", &four),
        ("copy", &one),
        ("b.log", OUT_OF_MEMORY.as_bytes()),
    ];
    let (mut job, settings) = (job_of(&files, &Settings::default()), Settings::default());
    let found = json_of(&job, &settings);
    let missing = "The scan of logs lacks 4 of 6 digests: task 0, task 5, tasks 2-3.";
    let doubled = [
        "Digests that are doubled: copy (as 1).",
        "Files that are doubled by a digest: b.log.",
    ];
    assert_eq!(
        found["scan_problems"],
        json!([missing, doubled[0], doubled[1]])
    );
    assert_eq!(paths(&found), ["a.log", "b.log"]);
    assert_eq!(job.analyse(&settings).findings[0].text, missing);
    assert_eq!(scan_fault(&job).unwrap(), missing);
    ["1", "4", "copy"]
        .into_iter()
        .for_each(|input| job.forget(input));
    assert_eq!(scan_fault(&job), None);
}

#[test]
fn tasks_that_saw_different_files_are_named() {
    let shards = [
        ("0", written(&header(0, 2, Some(&["a"]), &[]), &[])),
        ("1", shard(1, 2, &[])),
    ];
    assert!(
        report(&shards)["scan_problems"][0]
            .as_str()
            .unwrap()
            .ends_with("the same files and options: 0, 1.")
    );
}

#[test]
fn nothing_is_taken_from_a_shard_that_is_cut_changed_or_added_to() {
    let files = [("a.log", OUT_OF_MEMORY)];
    let (whole, header) = (shard(0, 1, &files), header(0, 1, Some(&[]), &files));
    assert!(is_current(&mut &whole[..], &header));
    let places = || {
        (22..whole.len())
            .step_by(13)
            .chain(whole.len() - 8..whole.len())
    };
    let cut = places().map(|at| whole[..at].to_vec());
    let changed = places().map(|at| [&whole[..at], &[!whole[at]], &whole[at + 1..]].concat());
    for bytes in cut.chain(changed).chain([whole.repeat(2)]) {
        assert!(!is_current(&mut &bytes[..], &header));
        let found = report(&[("shard", bytes)]);
        assert_eq!(paths(&found), ["shard"]);
        assert!(
            found["scan_problems"][0]
                .as_str()
                .unwrap()
                .contains("shard (the digest is cut short or damaged")
        );
    }
}

#[test]
fn files_of_one_path_on_several_nodes_are_one_run_unless_they_are_one_file() {
    let local = |number: u32, text| {
        let files = [
            ("logs/workerlog.0", text),
            (
                ["logs/workerlog.1", "logs/workerlog.2"][number as usize],
                "",
            ),
        ];
        (
            number.to_string(),
            written(&header(number, 2, None, &files), &files),
        )
    };
    let mut shards = [local(0, OUT_OF_MEMORY), local(1, "step 1 | 5 samples/s\n")];
    for _ in 0..2 {
        shards.reverse();
        let found = report(&shards);
        assert_eq!(
            paths(&found),
            [
                "logs/@ash0/workerlog.0",
                "logs/@ash1/workerlog.0",
                "logs/workerlog.1",
                "logs/workerlog.2"
            ]
        );
        assert_eq!(
            json!([
                found["runs"][0]["cause"]["host"],
                found["runs"][1],
                found["scan_problems"]
            ]),
            json!(["ash0", null, []])
        );
    }
    let shared = report(&[local(0, OUT_OF_MEMORY), local(1, OUT_OF_MEMORY)]);
    assert_eq!(
        shared["scan_problems"],
        json!(["Files that are doubled by a digest: logs/workerlog.0."])
    );
}

#[test]
fn lines_and_other_columns_cannot_be_had_from_a_digest() {
    let (bytes, mut settings) = (
        shard(0, 1, &[("a.log", OUT_OF_MEMORY)]),
        Settings::default(),
    );
    settings
        .set(
            SettingKey::Column(joblens_report::settings::ColumnRole::Label),
            "click",
        )
        .unwrap();
    let job = job_of(&[("shard", &bytes)], &settings);
    assert_eq!(
        excerpt(&bytes, &job.locate("a.log", 2).unwrap(), 1).unwrap_err(),
        NO_LINES
    );
    assert!(
        job.analyse(&settings).findings[0]
            .text
            .starts_with("Digests made without the rules, columns")
    );
    assert_eq!(scan_fault(&job), None);
}

#[test]
fn another_release_may_have_other_cues_fields_and_kinds() {
    let (file, settings) = (OUT_OF_MEMORY.as_bytes().to_vec(), Settings::default());
    let Opened::Read(mut part) = open("a.log", Input::File(&file), Options::new(&settings)) else {
        panic!()
    };
    // A release whose catalog is the other way round.
    let mut header = serde_json::to_value(header(0, 1, Some(&[]), &[])).unwrap();
    header["vocabulary"]["cues"]
        .as_array_mut()
        .unwrap()
        .reverse();
    header["a later field"] = json!([1]);
    let digest = &mut part.digests[0];
    let Content::Log(log) = &mut digest.content else {
        panic!()
    };
    log.reverse_cues();

    let mut encoder = Encoder::new(Vec::new()).unwrap();
    encoder.record(&header).unwrap();
    encoder.record(digest).unwrap();
    encoder
        .record(&json!({"path": "b.new", "bytes": 3, "content": {"ALaterKind": 1}}))
        .unwrap();
    let table = b"label,score\n1,0.9\n0,0.2\n".to_vec();
    let Opened::Read(part) = open("c.csv", Input::File(&table), Options::new(&settings)) else {
        panic!()
    };
    let mut record = rmp_serde::to_vec_named(&part.digests[0]).unwrap();
    // Its column of two labels, 1 and 0, gets one that does not exist.
    let at = memchr::memmem::find(&record, b"labels\xc4\x02\x01\x00").unwrap();
    record[at + 8] = 9;
    encoder
        .record(&rmp_serde::from_slice::<ParsedFile>(&record).unwrap())
        .unwrap();
    let mut bytes = encoder.finish().unwrap();
    let found = report(&[("shard", &bytes)]);
    assert_eq!(found["logs"][0]["failure"]["kind"], "gpu-oom");
    assert_eq!(
        found["scan_problems"],
        json!(["Files whose digests are faulty or need a later joblens: b.new, c.csv."])
    );
    bytes[8] = 2;
    assert!(
        report(&[("shard", &bytes)])["scan_problems"][0]
            .as_str()
            .unwrap()
            .contains("version 2")
    );
}

/// Never write this sample again: users have digests like it.
#[test]
fn version_1_opens() {
    let found = report(&[(
        "shard",
        include_bytes!("../../../../../tests/fixtures/digest-v1.digest"),
    )]);
    assert_eq!(found["scan_problems"], json!([]));
    let kinds: BTreeSet<_> = found["files"]
        .as_array()
        .unwrap()
        .iter()
        .map(|file| file["kind"].as_str())
        .collect();
    assert_eq!(
        kinds,
        Kind::ALL[..].iter().map(|kind| Some(kind.name())).collect()
    );
    let entry = |list: &str, name: &str| {
        found[list]
            .as_array()
            .unwrap()
            .iter()
            .find(|it| it["name"] == name)
            .unwrap()
    };
    // What the scanned files said: 100 and 50 samples/s at every step, and an error in line 45.
    let (run, crowd) = (entry("runs", "run/train.log"), entry("runs", "crowd"));
    assert_eq!(
        json!([run["cause"]["kind"], run["cause"]["line"]]),
        json!(["gpu-oom", 45])
    );
    assert_near(&run["throughput"]["value"], 100.0, 1e-9);
    assert_near(&crowd["throughput"]["value"], 50.0, 1e-9);
    // Clicks at 0.9 and 0.7 against others at 0.8 and 0.1: three pairs of four are in order.
    assert_eq!(entry("ctr", "rows.csv")["auc"], 0.75);
    let rank = &found["timeline"]["ranks"][0];
    assert_eq!(
        json!([rank["compute_us"], rank["communication_us"]]),
        json!([600.0, 200.0])
    );
    assert_eq!(
        json!([
            found["passes"][0]["count"],
            found["checkpoints"]["last_patch"]["pass"]
        ]),
        json!([400_000, 2])
    );
    assert_eq!(found["programs"]["saved"][0]["tensor_count"], 4);
}

#[test]
fn a_counter_that_never_has_a_value_does_not_cost_its_digest() {
    let text =
        "# Entity SMACT DRAMA TIMESTAMP\nGPU 0 0.25 N/A 1735787040\nGPU 0 0.5 N/A 1735787041\n";
    let found = report(&[("0", shard(0, 1, &[("dcgm.txt", text)]))]);
    assert_eq!(
        (&found["files"][0]["kind"], &found["files"][0]["problems"]),
        (&json!("dcgm"), &json!([]))
    );
}
