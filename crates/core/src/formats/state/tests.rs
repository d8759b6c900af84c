//! The `.rdb` fixtures were saved by real servers. What they hold is in `make.sh` beside them.

use proptest::prelude::*;
use serde::de::IgnoredAny;

use super::json::SyntaxError;
use super::{Json, Keyspace, Style, is_dump, read_dump};
use crate::formats::Source;
use crate::source::Extent;
use crate::testing::{fixture, seeded};
use crate::{from_bytes, to_bytes};

const SESSION: &str = concat!(
    r#"{"id": "sess1", "parameters": [[0.0, 0.0, 0.0, 0.0, 0.0, 0.0], "#,
    r#"[0.0, 0.0, 0.0, 0.0, 0.0, 1e-07]], "gradients": [], "ep_losses": [1.5, NaN], "#,
    r#""done": false}"#
);

struct Outcome {
    /// It is absent if nothing could be read.
    keyspace: Option<Keyspace>,
    /// The problems, or the reason why nothing could be read.
    messages: String,
}

fn read(mut bytes: &[u8]) -> Outcome {
    let mut source = Source::range("dump", &mut bytes, Extent::ALL, None);
    match read_dump(&mut source, &|_| true) {
        Ok(keyspace) => Outcome {
            keyspace: Some(keyspace),
            messages: source.problems.located("dump").join("\n"),
        },
        Err(problem) => Outcome {
            keyspace: None,
            messages: problem.into(),
        },
    }
}

#[track_caller]
fn read_whole(bytes: &[u8]) -> Keyspace {
    let outcome = read(bytes);
    assert_eq!(outcome.messages, "");
    let keyspace = outcome.keyspace.unwrap();
    assert!(!keyspace.is_damaged);
    keyspace
}

#[track_caller]
fn text<'a>(keyspace: &'a Keyspace, key: &str) -> &'a str {
    keyspace.get(0, key).unwrap().text().unwrap()
}

/// A snapshot of these records, with zeros for its checksum.
fn snapshot(magic: &str, records: &[&[u8]]) -> Vec<u8> {
    [magic.as_bytes(), &records.concat(), b"\xff", &[0; 8]].concat()
}

#[test]
fn each_server_s_dump_gives_what_was_put_in() {
    for (server, count) in [("redis-7.0", 20), ("redis-8.8", 22), ("valkey-9.1", 20)] {
        let keyspace = read_whole(&fixture(&format!("state/{server}.rdb")));
        let entries = &keyspace.entries;
        assert_eq!(entries.len(), count);
        assert_eq!(text(&keyspace, "sess1"), SESSION);
        assert_eq!(text(&keyspace, "origin_edges"), "100000");
        assert_eq!(text(&keyspace, "curr_edges"), "-3");
        assert_eq!(text(&keyspace, "hyperedges"), "1234");
        let other = keyspace.get(2, "sess1").unwrap();
        assert_eq!(other.text().unwrap(), r#"{"id": "other"}"#);
        let lease = keyspace.get(0, "lease").unwrap();
        assert_eq!(lease.expires_at_ms, Some(4_102_444_800_000));
        let expiries = entries.iter().filter_map(|entry| entry.expires_at_ms);
        assert_eq!(expiries.count(), 2);
        // A key that is no string is named after its type.
        for entry in entries.iter().filter(|entry| entry.bytes.is_none()) {
            let prefix = entry.key.split(':').next().unwrap();
            assert_eq!(entry.kind, prefix.replace("vectors", "vectorset"));
        }
        let sent: Keyspace = from_bytes(&to_bytes(&keyspace)).unwrap();
        assert_eq!(sent, keyspace);
    }
}

#[test]
fn rare_records_are_stepped_over() {
    #[track_caller]
    fn check(magic: &str, record: &[u8]) {
        let last_key = b"\xfd\x02\0\0\0\x00\x04last\x02ok";
        let keyspace = read_whole(&snapshot(magic, &[record, last_key]));
        assert_eq!(text(&keyspace, "last"), "ok");
        assert_eq!(keyspace.get(0, "last").unwrap().expires_at_ms, Some(2000));
    }

    check("REDIS0006", b"\x03\x01z\x02\x01a\x031.5\x01b\xfe");
    check("REDIS0006", b"\x01\x01l\x02\x01a\xc0\x07");
    let module_data = b"\xf7\x01\x02\x02\x03four\x04eight...\x05\x01a\x00";
    check("REDIS0009", module_data);
    check("REDIS0012", b"\xf4\x01\x02\x03");
    check("REDIS0012", b"\x16\x01h\x01\x00\x01a\x01b");
    let template_and_hash = b"\xf2\x07\x02\x01a\x01b\x20\x01h\x07\x01x\x01y";
    check("REDIS0015", template_and_hash);
    check("VALKEY080", b"\xf3\x03job\x01\x00\x09");
    check("VALKEY080", b"\x16\x01h\x01\x01a\x01beight...");
}

#[test]
fn a_string_may_be_compressed_as_far_as_lzf_goes() {
    // One letter is followed by 1,000 copies of the greatest length, which is 264.
    let packed = [&b"\x00a"[..], &b"\xe0\xff\x00".repeat(1000)].concat();
    let lengths = [packed.len() as u32, 264_001].map(u32::to_be_bytes);
    let key = b"\x00\x01k\xc3\x80";
    let dump = snapshot(
        "REDIS0011",
        &[key, &lengths[0], b"\x80", &lengths[1], &packed],
    );
    assert!(text(&read_whole(&dump), "k") == "a".repeat(264_001));
}

#[test]
fn a_dump_cut_anywhere_says_so_and_gives_only_true_entries() {
    let json = format!(
        r#"{{"curr_edges": 300, "sess1": {SESSION}, "x": ["\ud83d\ude00", -Infinity], "y": 12}}"#
    );
    for dump in [fixture("state/redis-8.8.rdb"), json.into_bytes()] {
        let all = read_whole(&dump).entries;
        let mut most_entries = 0;
        for end in 9..dump.len() {
            let Outcome { keyspace, messages } = read(&dump[..end]);
            assert!(messages.contains("cut short"), "{end}: {messages}");
            if let Some(keyspace) = keyspace {
                assert!(keyspace.is_damaged, "{end}");
                assert!(
                    keyspace.entries.iter().all(|one| all.contains(one)),
                    "{end}"
                );
                most_entries = most_entries.max(keyspace.entries.len());
            }
        }
        assert!(most_entries >= all.len() - 1);
    }
}

#[test]
fn no_changed_byte_goes_unnoticed() {
    let whole = fixture("state/redis-8.8.rdb");
    for at in 0..whole.len() {
        for bit in [0x01, 0x80] {
            let mut dump = whole.clone();
            dump[at] ^= bit;
            let keyspace = read(&dump).keyspace;
            assert!(keyspace.is_none_or(|keyspace| keyspace.is_damaged), "{at}");
        }
    }
}

#[test]
fn what_cannot_be_read_is_named() {
    #[track_caller]
    fn check(dump: &[u8], expected: &str) {
        let messages = read(dump).messages;
        assert!(messages.contains(expected), "{messages}");
    }

    let with_value = |value: &[&[u8]]| snapshot("REDIS0011", &[b"\x00\x01k", &value.concat()]);
    let huge_length = b"\x81\x7f\xff\xff\xff\xff\xff\xff\xff";
    check(&with_value(&[huge_length]), "cut short");
    let too_long = with_value(&[b"\xc3\x02", huge_length, b"\x00a"]);
    check(&too_long, "1 value did not fit in the 256 MiB");
    check(
        &with_value(&[b"\xc3\x02\x03\x20\x05"]),
        "a compressed string",
    );
    let overstated = with_value(&[b"\xc3\x02\x80\x0f\0\0\0\x00a"]);
    check(&overstated, "a compressed string");
    check(&with_value(&[b"\x01v\x63\x01n"]), "type 99");
    let with_commands = [&fixture("state/redis-7.0.rdb")[..], b"*1\r\n"].concat();
    check(&with_commands, "append-only");
    let deep = format!(r#"{{"sess1": {}"#, "[".repeat(100_000));
    check(deep.as_bytes(), "nested more than 64");
    check(b"[1]", "neither");
    check(b"", "empty");
}

#[test]
fn the_three_json_shapes_give_the_stored_text() {
    let object = format!(r#"{{"sess1":{SESSION}}}"#);
    let stored_string = format!(r#"{{"sess1": {SESSION:?}}}"#);
    let indented_session = format!("\u{feff}{}\r\n", SESSION.replace(", ", ",\r\n   "));
    for dump in [object, stored_string, indented_session] {
        assert!(is_dump(dump.as_bytes(), "dump.json"), "{dump}");
        let keyspace = read_whole(dump.as_bytes());
        assert_eq!(text(&keyspace, "sess1"), SESSION);
        assert_eq!(keyspace.entries[0].bytes, Some(154));
    }
}

#[test]
fn a_cut_session_has_its_whole_properties_and_no_size() {
    let part = read(&SESSION.as_bytes()[..40]).keyspace.unwrap();
    assert_eq!(text(&part, "sess1"), r#"{"id": "sess1"}"#);
    assert_eq!(part.entries[0].bytes, None);
}

#[test]
fn the_later_of_two_equal_keys_holds() {
    let keyspace = read_whole(br#"{"curr_edges": 1, "curr_edges": 2}"#);
    assert_eq!(text(&keyspace, "curr_edges"), "2");
}

#[test]
fn other_json_is_not_claimed() {
    for other in [
        r#"{"traceEvents": [{"name": "sess1", "id": "sess1"}"#,
        r#"{"base_code": {"magic": "pir"}, "program": {"regions": ["#,
        "[[0, 1, 2], [3, 4, 5]]",
        r#"{"parameters": {"lr": 0.1}, "gradients": "clip", "multistep": [30, 60], "done": true}"#,
        r#"{"nodes": 3, "hyperedges": [[0, 1, 2]]}"#,
        "{\"id\": \"sess1\", \"loss\": 2}\n{\"id\": \"sess1\", \"loss\": 1}\n",
        "REDIS server is starting",
    ] {
        assert!(!is_dump(other.as_bytes(), "file.json"), "{other}");
    }
}

#[test]
fn a_head_that_ends_inside_a_model_is_claimed() {
    for head in [
        r#"{"log": "a", "parameters": [[[0.1, 0"#,
        r#"{"sess7": {"pa"#,
        r#"{"best": {"parameters": [[[1"#,
    ] {
        assert!(is_dump(head.as_bytes(), "file.json"), "{head}");
    }
}

#[test]
fn numbers_keep_their_digits() {
    let text = r#"{"a":[-Infinity,123456789012345678901234567890,1.10],"b":"\u00e9"}"#;
    let json = Json::parse(text).unwrap();
    assert_eq!(
        json.format(Style::Strict, &["b"]),
        r#"{"a": ["-Infinity", 123456789012345678901234567890, 1.10]}"#
    );
    assert_eq!(json.format(Style::Readable, &["a"]), "{\n  \"b\": \"é\"\n}");
}

#[test]
fn an_error_has_its_byte() {
    for (text, at) in [("[1,]", 3), ("[1 2]", 3), (r#"{"a" 1}"#, 5), ("1 x", 2)] {
        let error = Json::parse(text).err();
        assert_eq!(error, Some(SyntaxError::Unexpected { at }), "{text}");
    }
}

#[test]
fn half_a_surrogate_pair_stays_escaped() {
    let text = r#"{"\udc80": ["\ud83d", "\\ud83d\udc80", "\ud83d\ud83d\ude00"]}"#;
    assert_eq!(Json::parse(text).unwrap().format(Style::Python, &[]), text);
}

/// Short texts made of the pieces of JSON, few of which are valid.
const PIECES: &str = r#"(\[|\]|\{"a":|\}|,|"|\\|\\ud83d|\\ude00|-|0|1|\.|e|é|null| ){0,7}"#;

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn json_is_what_serde_json_takes(text in PIECES) {
        let theirs = serde_json::from_str::<IgnoredAny>(&text);
        prop_assert_eq!(Json::parse(&text).is_ok(), theirs.is_ok());
    }
}
