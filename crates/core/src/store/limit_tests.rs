//! Inputs just past a limit, each of which must be told about, and damage that must not panic.

use std::fs;

use joblens_report::Settings;

use crate::testing::{fixture, lines, store_of, tar};
use crate::{Input, ProblemKind, read_text};

const MIB: usize = 1 << 20;

/// The messages of all limits that a file is past.
fn limits_of(path: &str, content: impl AsRef<[u8]>) -> String {
    let settings = Settings::default();
    let files = store_of(&[(path, content)], &settings)
        .snapshot(&settings)
        .files;
    let problems = files.iter().flat_map(|file| file.problems.list());
    let limits = problems.filter(|problem| problem.kind == ProblemKind::OverLimit);
    limits.map(String::from).collect()
}

/// `make` gives a file of some size. Nothing is said at `within`, and `words` are at one more.
#[track_caller]
fn assert_limit<T: AsRef<[u8]>>(path: &str, within: usize, words: &str, make: impl Fn(usize) -> T) {
    assert_eq!(limits_of(path, make(within)), "");
    assert_told(path, make(within + 1), words);
}

#[track_caller]
fn assert_told(path: &str, content: impl AsRef<[u8]>, words: &str) {
    let told = limits_of(path, content);
    assert!(told.contains(words), "“{told}” lacks “{words}”");
}

/// The start of what `torch.save` writes.
fn torch_archive(pickle: &[u8]) -> Vec<u8> {
    [
        b"PK\x03\x04",
        &[0; 22][..],
        b"\x0a\0\x04\0a/data.pklFB\0\0",
        pickle,
    ]
    .concat()
}

#[test]
fn a_list_of_too_many_hosts_is_told() {
    assert_limit("sacct.txt", 20_000, "20,000 hosts", |count| {
        format!("JobID|State|NodeList\n7|FAILED|n[2-{count}],login\n")
    });
    assert_limit("train.log", 20_000, "20,000 hosts", |count| {
        format!("SLURM_JOB_NODELIST=n[1-{count}]\nstep 1 | loss 0.5\n")
    });
    let scattered = |length: usize| format!("n[{}1]", "1".repeat(length - 4).replace("11", "1,"));
    assert_limit("sacct.txt", 4000, "4,000 characters", |length| {
        format!("JobID|State|NodeList\n7|FAILED|{}\n", scattered(length))
    });
    assert_limit("train.log", 4000, "4,000 characters", |length| {
        format!(
            "SLURM_JOB_NODELIST={}\nstep 1 | loss 0.5\n",
            scattered(length)
        )
    });
}

#[test]
fn a_log_tells_of_too_many_prefixes_saves_and_settings() {
    let prefixes = lines(0..65_537, |rank| format!("[rank{rank}]: ready"));
    assert_told("train.log", prefixes, "65,536");
    let save = |step| format!("saving checkpoint at iteration {step} to /ckpt");
    assert_told("train.log", lines(0..10_013, save), "saves");
    let letters = |number: usize| {
        number
            .to_string()
            .into_bytes()
            .into_iter()
            .map(|digit| char::from(digit - b'0' + b'k'))
    };
    let setting = |number| format!("{} = on", String::from_iter(letters(number)));
    assert_told("train.log", lines(0..2001, setting), "2,000 settings");
}

#[test]
fn a_configuration_tells_of_settings_that_are_left_out() {
    assert_limit("config.yaml", (64 << 10) - 1, "64 KiB", |bytes| {
        format!("a: {}", "b".repeat(bytes - 3))
    });
    assert_limit("config.yaml", 1999, "2,000 settings", |count| {
        lines(0..count, |number| format!("k{number}: on"))
    });
    assert_limit("config.yaml", 8, "8 levels", |depth| {
        "{a: ".repeat(depth) + "1" + &"}".repeat(depth)
    });
    for path in ["config.yaml", "config.json"] {
        assert_limit(path, 511, "512 bytes", |bytes| {
            format!(r#"{{"{}": 1}}"#, "k".repeat(bytes))
        });
    }
    let deep = r#"{"a":"#.repeat(300) + "1" + &"}".repeat(300);
    assert_told("config.json", deep, "nested");
}

#[test]
fn a_checkpoint_tells_what_is_not_looked_at() {
    let long_text = [b"\x80\x02X\0\0\x01\0", &[b'a'; 1 << 16][..], b"."].concat();
    assert_told("training_args.bin", torch_archive(&long_text), "64 KiB");
    assert_limit("training_args.bin", 3, "3 levels", |depth| {
        let nested = [b"}\x8c\x01a".repeat(depth), b"N".into(), b"s".repeat(depth)];
        torch_archive(&[b"\x80\x04", &nested.concat()[..], b"."].concat())
    });
    let header = (16 * MIB as u64 + 1).to_le_bytes();
    let safetensors = [&header[..], b"{\"", &vec![b'a'; 17 * MIB]].concat();
    assert_told("model.safetensors", safetensors, "16 MiB");
    let archive = tar(&[("model.pt", torch_archive(&vec![0; 64 * MIB]))]);
    assert_told("job.tar", archive, "64 MiB");
}

#[test]
fn stacks_and_dumps_tell_of_too_many_frames_and_ranks() {
    assert_limit("stacks.txt", 200, "200 frames", |frames| {
        "Thread 1 (idle): \"MainThread\"\n".to_owned() + &"    f (a.py:1)\n".repeat(frames)
    });
    assert_limit("rank_0.json", 262_143, "262,144 ranks", |rank| {
        format!(r#"{{"pg_config": {{"0": {{"ranks": "[0, {rank}]"}}}}}}"#)
    });
}

#[test]
fn predictions_tell_of_too_many_keys() {
    assert_limit("p.jsonl", 997, "1,000 keys", |others| {
        let others = lines(0..others, |key| format!(r#","k{key}":"""#)).replace('\n', "");
        lines([0, 1], |label| {
            format!(r#"{{"label":{label},"score":0.5{others}}}"#)
        })
    });
}

#[test]
fn a_tracker_tells_of_what_is_too_large() {
    let length = (16 * MIB as u64 + 1).to_le_bytes();
    let checksum = crc::Crc::<u32>::new(&crc::CRC_32_ISCSI).checksum(&length);
    let masked = checksum.rotate_right(15).wrapping_add(0xa282_ead8);
    let record = [&length[..], &masked.to_le_bytes(), &vec![0; 16 * MIB + 5]].concat();
    let events = [fixture("events.out.tfevents.1"), record].concat();
    assert_told("events.out.tfevents.1", events, "16 MiB");

    // Each block of 32 KiB is one chunk. The record begins in the first, and never ends.
    let chunk = |place: u8, length: u16| {
        let data = [vec![place], vec![0; length.into()]].concat();
        let checksum = crc::Crc::<u32>::new(&crc::CRC_32_ISO_HDLC).checksum(&data);
        [&checksum.to_le_bytes()[..], &length.to_le_bytes(), &data].concat()
    };
    let middle = chunk(3, 32_761).repeat(513);
    let run = [b":W&B\xe1\xbe\0", &chunk(2, 32_754)[..], &middle].concat();
    assert_told("run-a.wandb", run, "16 MiB");

    let state = format!(r#"{{"log_history": [{}1]}}"#, "1,".repeat(8_000_001));
    assert_told("trainer_state.json", state, "8 million");
}

#[test]
fn a_deep_parquet_schema_is_refused() {
    assert_limit("p.parquet", 100, "100 levels", |depth| {
        let mut metadata = b"\x15\x02\x19\xfc".to_vec();
        metadata.push(depth as u8 + 1);
        metadata.extend(b"\x35\0\x18\x01a\x15\x02\0".repeat(depth));
        metadata.extend(b"\x15\x02\x25\0\x18\x01a\0\x16\0\x19\x0c\0");
        let length = (metadata.len() as u32).to_le_bytes();
        [b"PAR1", &metadata[..], &length, b"PAR1"].concat()
    });
}

/// The fuzzer's seeds have every encoding and compressor, and both versions of pages.
#[test]
fn no_wrong_byte_in_parquet_makes_the_library_panic() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fuzz/seeds/parquet");
    let read = |file: &Vec<u8>| read_text(Input::File(file), 1 << 10);
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        let whole = fs::read(&path).unwrap();
        assert!(read(&whole).unwrap().lines().count() > 1, "{path:?}");
        for (at, byte) in whole.iter().enumerate() {
            for wrong in [0, 0x7f, 0xff, byte ^ 1] {
                let mut file = whole.clone();
                file[at] = wrong;
                let has_panicked = read(&file).is_err_and(|why| why.contains("inconsistent"));
                assert!(!has_panicked, "{path:?} with {wrong} at {at}");
            }
        }
    }
}
