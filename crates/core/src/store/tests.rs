use std::io::{self, Write};

use joblens_report::{SettingKey, Settings};
use proptest::prelude::*;
use serde_json::{Value, json};

use super::*;
use crate::FileStore;
use crate::testing::{add, assert_same, job_of, json_of, lines, report, seeded};

/// Never gives more than `most` bytes at once.
struct Trickle {
    bytes: Vec<u8>,
    most: usize,
}

impl ReadAt for Trickle {
    fn size(&self) -> u64 {
        self.bytes.size()
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        let count = buffer.len().min(self.most);
        self.bytes.read_at(offset, &mut buffer[..count])
    }
}

fn log_line(kind: u8, step: usize, value: u32) -> String {
    match kind {
        0..=3 => format!(
            "2025-01-02 03:{:02}:{:02} step {step}/999 | loss 0.{value} | \x1b[32m{value}.5 samples/s\x1b[0m",
            step / 60,
            step % 60
        ),
        4 => format!("[rank{}]: step {step} | lr {value}e-6", value % 3),
        5 | 6 => format!(
            " 9%|# | {}/900 [00:{:02}<01:00, {value}.0it/s, acc=0.{value}]",
            step / 3,
            step / 4
        ),
        7 => "Traceback (most recent call last):\n  File \"a.py\", line 1\nValueError: é".into(),
        8 => "\0\0\0".into(),
        _ => String::new(),
    }
}

fn net_line(kind: u8, step: usize, value: u32) -> String {
    let name = ["tx", "rx"][step % 2];
    let record = format!(
        r#"{{"name": "{name}", "args": {{"0": "1,{value}.5"}}, "ts": {}, "ph": "C"}}"#,
        1_700_000_000_000 + step as u64 * 50
    );
    if kind == 9 && step > 9 {
        record[..30].into()
    } else {
        record
    }
}

fn prediction_line(kind: u8, step: usize, value: u32) -> String {
    match (step, kind) {
        (0, _) => "label,score".into(),
        (10.., 9) => "1,oops".into(),
        _ => format!("{},0.{}", kind % 2, value / 10),
    }
}

fn donefile_line(kind: u8, step: usize, _: u32) -> String {
    let pass = step + usize::from(kind == 8);
    format!(
        "20250102\t17\t/out/20250102/{pass}/\t{pass}{}",
        if kind == 9 && step > 9 { "" } else { "\t0" }
    )
}

/// A file of any kind, with damage and every sort of line end.
fn any_file() -> impl Strategy<Value = Vec<u8>> {
    let rows = prop::collection::vec(
        (
            0..10u8,
            100..999u32,
            prop::sample::select(&["\n", "\n", "\r\n", "\r"][..]),
        ),
        20..200,
    );
    (0..6usize, rows, 0..8usize).prop_map(|(kind, rows, cut)| {
        let line = [net_line, prediction_line, donefile_line, log_line][kind.min(3)];
        let text: String = rows
            .iter()
            .enumerate()
            .map(|(step, (kind, value, end))| line(*kind, step, *value) + end)
            .collect();
        text.as_bytes()[..text.len() - cut].to_vec()
    })
}

/// With a cap so low that long series pool.
fn result_of(file: &dyn ReadAt, range_bytes: u64) -> Value {
    let settings = Settings::default();
    let mut job = FileStore::default();
    add(
        &mut job,
        "file",
        file,
        Options {
            range_bytes,
            detail: logs::Detail {
                major: 32,
                minor: 8,
            },
            ..Options::new(&settings)
        },
    );
    assert!(job.with_analysis(&settings, &|analysis| analysis.understood_any()));
    let trace = job
        .export_plan(&settings, &Default::default())
        .map(|plan| plan.head)
        .unwrap_or_default()
        .into_bytes();
    json!([
        json_of(&job, &settings),
        job.analyse(&settings).findings,
        String::from_utf8(trace).unwrap()
    ])
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn the_result_does_not_depend_on_where_blocks_are_cut(bytes in any_file(), most in 1..200usize) {
        let trickle = Trickle { bytes: bytes.clone(), most };
        prop_assert_eq!(result_of(&trickle, u64::MAX), result_of(&bytes, u64::MAX));
        // Ranges read past the head's buffer, so here the reader itself meets the cuts.
        prop_assert_eq!(result_of(&trickle, 400), result_of(&bytes, 400));
    }

    #[test]
    fn merged_ranges_equal_one_pass(bytes in any_file(), range_bytes in 20..3000u64) {
        assert_same(&result_of(&bytes, range_bytes), &result_of(&bytes, u64::MAX));
    }

    #[test]
    fn no_bytes_cause_a_panic(mut bytes in any_file(), damage in prop::collection::vec((any::<prop::sample::Index>(), any::<u8>()), 1..60)) {
        for (place, byte) in damage {
            let at = place.index(bytes.len());
            bytes[at] = byte;
        }
        for kind in Kind::ALL {
            let mut settings = Settings::default();
            settings.set(SettingKey::FileKind("file".to_string()), kind.name()).unwrap();
            prop_assert_eq!(&json_of(&job_of(&[("file", &bytes)], &settings), &settings)["files"][0]["path"], "file");
        }
    }
}

fn clean_log() -> String {
    lines(1..=40, |step| {
        format!("step {step} | loss 0.5 | ips: {} images/s", 800 + step % 7)
    }) + "RuntimeError: CUDA out of memory\n"
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packer.write_all(bytes).unwrap();
    packer.finish().unwrap()
}

fn zstd(bytes: &[u8]) -> Vec<u8> {
    ruzstd::encoding::compress_to_vec(bytes, ruzstd::encoding::CompressionLevel::Fastest)
}

fn tar(name: &str, bytes: &[u8]) -> Vec<u8> {
    let (mut archive, mut header) = (tar::Builder::new(Vec::new()), tar::Header::new_gnu());
    header.set_size(bytes.len() as u64);
    archive.append_data(&mut header, name, bytes).unwrap();
    archive.into_inner().unwrap()
}

fn zip(name: &str, bytes: &[u8]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(io::Cursor::new(Vec::new()));
    archive
        .start_file(name, zip::write::SimpleFileOptions::default())
        .unwrap();
    archive.write_all(bytes).unwrap();
    archive.finish().unwrap().into_inner()
}

#[test]
fn every_packing_and_encoding_gives_the_clean_result() {
    let text = clean_log();
    let (bytes, (front, back)) = (text.as_bytes(), text.as_bytes().split_at(333));
    let utf16 = |text: &str, to_bytes: fn(u16) -> [u8; 2]| {
        text.encode_utf16().flat_map(to_bytes).collect::<Vec<u8>>()
    };
    let skippable = b"\x50\x2a\x4d\x18\x03\0\0\0abc".to_vec();
    for (name, variant) in [
        ("gzip members", [gzip(front), gzip(back)].concat()),
        ("zstd frames", [skippable, zstd(front), zstd(back)].concat()),
        ("zip", zip("a/train.log", bytes)),
        ("tar", tar("a/train.log", bytes)),
        (
            "tar.gz of a zip of a gzip",
            gzip(&tar("a.zip", &zip("train.log.gz", &gzip(bytes)))),
        ),
        ("BOM", [b"\xef\xbb\xbf", bytes].concat()),
        (
            "UTF-16LE",
            utf16(&format!("\u{feff}{text}"), u16::to_le_bytes),
        ),
        ("UTF-16BE without BOM", utf16(&text, u16::to_be_bytes)),
        ("CRLF", text.replace('\n', "\r\n").into()),
        (
            "colours",
            text.replace("ips: ", "\x1b[1;32mips\x1b[0m: \x1b[K").into(),
        ),
        ("stray bytes", [b"\xff\xc3 ", bytes].concat()),
    ] {
        let log = &report(&[("x", variant)])["logs"][0];
        // 800 + step % 7 over 40 steps adds up to 32,120.
        assert_eq!(
            (&log["series"][1]["count"], &log["series"][1]["mean"]),
            (&json!(40), &json!(803.0)),
            "{name}"
        );
        assert_eq!(log["failure"]["line"], 41, "{name}");
    }
    assert_eq!(
        report(&[("x", text.replace('\n', "\r"))])["logs"][0]["series"][1]["mean"],
        803.0
    );
}

#[test]
fn a_cut_gzip_gives_what_came_before_and_says_so() {
    let packed = gzip(
        lines(1..=5000, |step| {
            format!("step {step} ips: {}", step * 7919 % 1000 + 1)
        })
        .as_bytes(),
    );
    let found = report(&[("a.log.gz", &packed[..packed.len() / 2])]);
    assert!((2000..3000).contains(&found["logs"][0]["series"][0]["count"].as_u64().unwrap()));
    assert!(
        found["files"][0]["problems"][0]["message"]
            .as_str()
            .unwrap()
            .contains("cut short")
    );
}

#[test]
fn what_is_not_understood_has_a_reason_and_the_rest_loads() {
    let nested = (0..9).fold(b"x".to_vec(), |bytes, _| gzip(&bytes));
    for (name, bytes, reason) in [
        ("model.bin", (0..=255).collect(), "binary"),
        ("a.parquet", b"PAR1abc".to_vec(), "Parquet"),
        ("empty", Vec::new(), "empty"),
        ("notes", b"Dear all,\nsee you soon.\n".to_vec(), "no steps"),
        (
            "config.json",
            b"{\n \"lr\": 0.1\n}\n".to_vec(),
            "JSON document",
        ),
        (
            "people.csv",
            b"name,age,height\na,31,170\nb,45,182\n".to_vec(),
            "name, age, height",
        ),
        ("broken.zip", b"PK\x03\x04nothing".to_vec(), "damaged"),
        ("deep.gz", nested, "8 levels"),
    ] {
        let found = report(&[(name, bytes), ("z/slurm-1.out", clean_log().into())]);
        assert_eq!(
            (&found["files"][0]["kind"], &found["files"][1]["kind"]),
            (&json!("unknown"), &json!("log")),
            "{name}"
        );
        assert!(
            found["files"][0]["problems"][0]["message"]
                .as_str()
                .unwrap()
                .contains(reason),
            "{}",
            found["files"][0]
        );
    }
}

#[test]
fn each_limit_is_named_when_passed_and_not_before() {
    let table = |width: usize| {
        format!(
            "step{}\n1{}\n2{1}\n",
            lines(0..width, |at| format!(",m{at}")).replace('\n', ""),
            ",1".repeat(width)
        )
    };
    let nested = |depth: usize| {
        format!(
            r#"{{"id": "sess1", "a": {}{}}}"#,
            "[".repeat(depth),
            "]".repeat(depth)
        )
    };
    let gauges = |gpus: usize| {
        format!(
            "#Entity A B TIMESTAMP\n{}",
            lines(0..gpus, |gpu| format!("GPU {gpu} 1 2 1735787039"))
        )
    };
    let named = |length: usize| tar(&"n".repeat(length), clean_log().as_bytes());
    let packed = |levels: usize| (0..levels).fold(utf16_log(), |bytes, _| gzip(&bytes));
    for (below, past, limit) in [
        (
            table(3000).into_bytes(),
            table(12_000).into_bytes(),
            "64 KiB",
        ),
        (nested(63).into(), nested(65).into(), "64 levels"),
        (gauges(5000).into(), gauges(5001).into(), "10,000 counters"),
        (named(4000), named(1 << 20), "1 MiB"),
        (packed(8), packed(9), "8 levels"),
    ] {
        let problems = |bytes| job_of(&[("x", bytes)], &Settings::default()).problems();
        assert_eq!(problems(below), [""; 0], "{limit}");
        assert!(problems(past)[0].contains(limit), "{limit}");
    }
}

fn utf16_log() -> Vec<u8> {
    clean_log()
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect()
}

#[test]
fn a_bomb_is_stopped_in_a_file_and_in_a_pipe() {
    // A zstd frame of 128 KiB of one letter, in 10 bytes.
    let bomb = gzip(&b"\x28\xb5\x2f\xfd\x00\x38\x03\x00\x10x".repeat(4000));
    for input in [Input::File(&bomb), Input::Pipe(&mut bomb.as_slice())] {
        let refusal = crate::read_text(input, usize::MAX).unwrap_err();
        assert!(refusal.contains("2,000 times its size"), "{refusal}");
    }
}

#[test]
fn events_that_never_close_cost_only_themselves() {
    let event = |arguments| {
        format!(
            r#"{{"ph": "X", "name": "a", "pid": 1, "tid": 1, "ts": 1, "dur": 1, "args": {arguments}}},"#
        )
    };
    let found = report(&[(
        "a.json",
        format!(
            "[{}",
            lines(0..100, |at| event(["{}", "{\"a\": [["][at % 2])) + &event("{}")
        ),
    )]);
    assert_eq!(
        (
            &found["timeline"]["events"],
            found["files"][0]["problems"].as_array().unwrap().len()
        ),
        (&json!(51), 50)
    );
}

#[test]
fn content_decides_the_kind_the_name_helps_and_the_user_overrides() {
    let kind = |name: &str, text: &str| report(&[(name, text)])["files"][0]["kind"].clone();
    assert_eq!(
        kind("out.log", "label,score\n1,0.5\n0,0.2\n"),
        "predictions"
    );
    assert_eq!(kind("metrics.csv", &clean_log()), "log");
    assert_eq!(
        (kind("workerlog.3", "hello\n"), kind("greeting", "hello\n")),
        (json!("log"), json!("unknown"))
    );
    let mut settings = Settings::default();
    settings
        .set(
            SettingKey::FileKind("a.tar/b.log".to_string()),
            "predictions",
        )
        .unwrap();
    let job = job_of(&[("a.tar", tar("b.log", b"1\t0.5\n0\t0.2\n"))], &settings);
    assert_eq!(json_of(&job, &settings)["ctr"][0]["auc"], 1.0);
}

#[test]
fn an_endless_line_is_cut_and_reported() {
    let found = report(&[(
        "a.log",
        format!("start\n{}\n{}", "x".repeat(3 << 20), clean_log()),
    )]);
    assert_eq!(
        (
            &found["files"][0]["problems"][0]["line"],
            &found["logs"][0]["failure"]["line"]
        ),
        (&json!(2), &json!(43))
    );
}

#[test]
fn evidence_is_found_again_in_plain_and_packed_files() {
    let text = lines(1..=30_000, |number| {
        format!("this is line \x1b[1m{number}\x1b[0m of the file")
    });
    for (input, path, bytes) in [
        ("a.log", "a.log", text.clone().into()),
        ("a.tgz", "a.tgz/b.log", gzip(&tar("b.log", text.as_bytes()))),
    ] {
        let (settings, mut job) = (Settings::default(), FileStore::default());
        add(
            &mut job,
            input,
            &bytes,
            Options {
                range_bytes: 300_000,
                ..Options::new(&settings)
            },
        );
        let place = job.locate(path, 29_000).unwrap();
        assert!(place.known_line > 20_000);
        let found: Vec<_> = excerpt(&bytes, &place, 2)
            .unwrap()
            .into_iter()
            .map(|line| (line.number, line.text))
            .collect();
        assert_eq!(
            found,
            [
                (29_000, "this is line 29000 of the file".into()),
                (29_001, "this is line 29001 of the file".into())
            ]
        );
    }
}
