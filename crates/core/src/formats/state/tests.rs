//! The `.rdb` fixtures were saved by real servers; what they hold is in `make.sh` beside them.

use super::load::{is_dump, read};
use super::store::Store;
use crate::output::report::state::{content as present, tree};
use joblens_report::{Block, SettingKey, Settings, Tone, Tree};
use proptest::prelude::*;

use super::json::{Fault, Json, Style};
use crate::source::Problems;

const REDIS_7: &[u8] = include_bytes!("../../../../../tests/fixtures/state/redis-7.0.rdb");
const REDIS_8: &[u8] = include_bytes!("../../../../../tests/fixtures/state/redis-8.8.rdb");
const VALKEY_9: &[u8] = include_bytes!("../../../../../tests/fixtures/state/valkey-9.1.rdb");
const SESSION: &str = r#"{"id": "sess1", "parameters": [[0.0, 0.0, 0.0, 0.0, 0.0, 0.0], [0.0, 0.0, 0.0, 0.0, 0.0, 1e-07]], "gradients": [], "ep_losses": [1.5, NaN], "done": false}"#;

/// With its problems.
fn attempt(mut bytes: &[u8]) -> Result<(Store, String), String> {
    let mut problems = Problems::default();
    read(&mut bytes, "dump", &mut problems)
        .map(|store| (store, problems.located("dump").join("\n")))
}

#[track_caller]
fn whole(bytes: &[u8]) -> Store {
    let (store, problems) = attempt(bytes).unwrap();
    assert_eq!((problems.as_str(), store.is_damaged), ("", false));
    store
}

#[track_caller]
fn text<'a>(store: &'a Store, key: &str) -> &'a str {
    store.get(0, key).unwrap().text().unwrap()
}

/// Without a checksum.
fn snapshot(magic: &str, records: &[&[u8]]) -> Vec<u8> {
    [magic.as_bytes(), &records.concat(), b"\xff\0\0\0\0\0\0\0\0"].concat()
}

#[test]
fn each_server_s_dump_gives_what_was_put_in() {
    for (dump, count) in [(REDIS_7, 20), (REDIS_8, 22), (VALKEY_9, 20)] {
        let store = whole(dump);
        assert_eq!(store.entries.len(), count);
        let values =
            ["sess1", "origin_edges", "curr_edges", "hyperedges"].map(|key| text(&store, key));
        assert_eq!(values, [SESSION, "100000", "-3", "1234"]);
        assert_eq!(
            store.get(2, "sess1").unwrap().text().unwrap(),
            r#"{"id": "other"}"#
        );
        assert_eq!(
            store.get(0, "lease").unwrap().expires_at_ms,
            Some(4_102_444_800_000)
        );
        assert_eq!(
            store
                .entries
                .iter()
                .filter(|entry| entry.expires_at_ms.is_some())
                .count(),
            2
        );
        for entry in store.entries.iter().filter(|entry| entry.bytes.is_none()) {
            assert_eq!(
                entry.kind,
                entry
                    .key
                    .split(':')
                    .next()
                    .unwrap()
                    .replace("vectors", "vectorset")
            );
        }
        assert_eq!(
            crate::from_bytes::<Store>(&crate::to_bytes(&store)).unwrap(),
            store
        );
    }
}

#[test]
fn rare_records_are_stepped_over() {
    let cases: [(&str, &[u8]); 8] = [
        ("REDIS0006", b"\x03\x01z\x02\x01a\x031.5\x01b\xfe"),
        ("REDIS0006", b"\x01\x01l\x02\x01a\xc0\x07"),
        (
            "REDIS0009",
            b"\xf7\x01\x02\x02\x03four\x04eight...\x05\x01a\x00",
        ),
        ("REDIS0012", b"\xf4\x01\x02\x03"),
        ("REDIS0012", b"\x16\x01h\x01\x00\x01a\x01b"),
        (
            "REDIS0015",
            b"\xf2\x07\x02\x01a\x01b\x20\x01h\x07\x01x\x01y",
        ),
        ("VALKEY080", b"\xf3\x03job\x01\x00\x09"),
        ("VALKEY080", b"\x16\x01h\x01\x01a\x01beight..."),
    ];
    for (magic, record) in cases {
        let store = whole(&snapshot(
            magic,
            &[record, b"\xfd\x02\0\0\0\x00\x04last\x02ok"],
        ));
        assert_eq!(
            (
                text(&store, "last"),
                store.get(0, "last").unwrap().expires_at_ms
            ),
            ("ok", Some(2000))
        );
    }
}

#[test]
fn a_dump_cut_anywhere_says_so_and_gives_only_true_entries() {
    let json = format!(r#"{{"curr_edges": 300, "sess1": {SESSION}, "hyperedges": 1234}}"#);
    for dump in [REDIS_8, json.as_bytes()] {
        let all = whole(dump).entries;
        let mut most = 0;
        for end in 9..dump.len() {
            let (store, message) =
                attempt(&dump[..end]).unwrap_or_else(|reason| (Store::default(), reason));
            assert!(message.contains("cut short"), "{end}: {message}");
            assert!(
                store
                    .entries
                    .iter()
                    .all(|entry| store.is_damaged && all.contains(entry)),
                "{end}"
            );
            most = most.max(store.entries.len());
        }
        assert!(most >= all.len() - 1);
    }
}

#[test]
fn no_changed_byte_goes_unnoticed() {
    for at in 0..REDIS_8.len() {
        for flip in [0x01, 0x80] {
            let mut dump = REDIS_8.to_vec();
            dump[at] ^= flip;
            assert!(
                attempt(&dump)
                    .ok()
                    .is_none_or(|(store, _)| store.is_damaged),
                "{at}"
            );
        }
    }
}

#[test]
fn what_cannot_be_read_is_named() {
    let reason =
        |bytes: &[u8]| attempt(bytes).map_or_else(|reason| reason, |(_, problems)| problems);
    let huge = b"\x81\x7f\xff\xff\xff\xff\xff\xff\xff";
    for (bytes, expected) in [
        (snapshot("REDIS0011", &[b"\x00\x01k", huge]), "cut short"),
        (
            snapshot("REDIS0011", &[b"\x00\x01k\xc3\x02", huge, b"\x00a"]),
            "1 value did not fit in the 256 MiB",
        ),
        (
            snapshot("REDIS0011", &[b"\x00\x01k\xc3\x02\x03\x20\x05"]),
            "a compressed string",
        ),
        (
            snapshot("REDIS0099", &[b"\x00\x01k\x01v\x63\x01n"]),
            "type 99",
        ),
        ([REDIS_7, b"*1\r\n"].concat(), "append-only"),
        (
            format!(r#"{{"sess1": {}"#, "[".repeat(100_000)).into(),
            "nested more than 64",
        ),
        (b"[1]".into(), "neither"),
        (Vec::new(), "empty"),
    ] {
        assert!(
            reason(&bytes).contains(expected),
            "{expected}: {}",
            reason(&bytes)
        );
    }
}

#[test]
fn the_three_json_shapes_give_the_stored_text() {
    let indented = format!("\u{feff}{}\r\n", SESSION.replace(", ", ",\r\n   "));
    for dump in [
        format!(r#"{{"sess1":{SESSION}}}"#),
        format!(r#"{{"sess1": {SESSION:?}}}"#),
        indented,
    ] {
        assert!(is_dump(dump.as_bytes(), "dump.json"), "{dump}");
        let store = whole(dump.as_bytes());
        assert_eq!(
            (text(&store, "sess1"), store.entries[0].bytes),
            (SESSION, Some(154))
        );
    }
    let (part, _) = attempt(&SESSION.as_bytes()[..40]).unwrap();
    assert_eq!(
        (text(&part, "sess1"), part.entries[0].bytes),
        (r#"{"id": "sess1"}"#, None)
    );
    assert_eq!(
        text(
            &whole(br#"{"curr_edges": 1, "curr_edges": 2}"#),
            "curr_edges"
        ),
        "2"
    );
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
    let json = Json::parse(r#"{"a":[-Infinity,123456789012345678901234567890,1.10],"b":"\u00e9"}"#)
        .unwrap();
    assert_eq!(
        json.written(Style::Strict, &["b"]),
        r#"{"a": ["-Infinity", 123456789012345678901234567890, 1.10]}"#
    );
    assert_eq!(
        json.written(Style::Readable, &["a"]),
        "{\n  \"b\": \"é\"\n}"
    );
    assert_eq!(Json::parse("[1,]").err(), Some(Fault::Unexpected { at: 3 }));
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(2000))]
    #[test]
    fn json_is_what_serde_json_takes(text in r#"(\[|\]|\{"a":|\}|,|"|\\|-|0|1|\.|e|é|null| ){0,7}"#) {
        let theirs = serde_json::from_str::<serde::de::IgnoredAny>(&text);
        prop_assert_eq!(Json::parse(&text).is_ok(), theirs.is_ok());
    }
}

fn tree_of(store: &Store, keys: &[(SettingKey, &str)]) -> Tree {
    let mut settings = Settings::default();
    keys.iter()
        .for_each(|(key, value)| settings.set(key.clone(), value).unwrap());
    let blocks = present(&[("dump", store)], &settings).blocks;
    blocks
        .into_iter()
        .find_map(|block| {
            if let Block::Tree(tree) = block {
                Some(tree)
            } else {
                None
            }
        })
        .unwrap()
}

fn lines(tree: &Tree) -> Vec<String> {
    tree.children
        .iter()
        .map(|child| format!("{} {}", child.label, child.value))
        .collect()
}

#[test]
fn the_tab_follows_its_controls() {
    let store = whole(REDIS_7);
    let outline = present(&[("run/dump.rdb", &store)], &Settings::default());
    assert_eq!(
        outline.findings[0].text,
        "dump.rdb holds 20 keys, with 2 sessions: 1 not done, 1 unknown."
    );
    let Block::Figures(figures) = &outline.blocks[0] else {
        panic!("no edge counts")
    };
    assert!(
        figures
            .iter()
            .any(|figure| figure.label == "Origin edges" && figure.value == "100,000")
    );

    let tree = tree_of(
        &store,
        &[
            (SettingKey::StateMinimal, "true"),
            (SettingKey::StateIgnore, "id, absent"),
        ],
    );
    assert_eq!(tree.value, "2 fields, and 3 ignored");
    assert_eq!(lines(&tree), ["ep_losses [1.5, NaN]", "done false"]);
    assert_eq!(
        lines(&tree_of(
            &store,
            &[(SettingKey::StateProperty, "ep_losses")]
        )),
        ["0 1.5", "1 NaN"]
    );
    assert_eq!(
        lines(&tree_of(
            &store,
            &[(SettingKey::StateKey, "sess1 (database 2)")]
        )),
        ["id \"other\""]
    );
    assert_eq!(
        tree_of(&store, &[(SettingKey::StateKey, "note")]).value,
        "not JSON"
    );

    let (cut, _) = attempt(&REDIS_7[..700]).unwrap();
    assert_eq!(
        present(&[("dump", &cut)], &Settings::default()).findings[0].tone,
        Tone::Warning
    );
}

#[test]
fn a_tree_is_bounded_and_keeps_no_secret() {
    let row = format!("[{}0]", "0, ".repeat(299));
    let parameters = vec![row; 150].join(", ");
    let dump = format!(
        r#"{{"sess1": {{"parameters": [{parameters}], "party": [{{"password": "hunter22", "url": "redis://a:hunter22@b"}}]}}}}"#
    );
    let tree = tree_of(&whole(dump.as_bytes()), &[]);
    assert!((1900..2200).contains(&tree::descendants(&tree)));
    assert_eq!(
        lines(&tree.children[0])[99..],
        ["99 300 items", "… 50 items not shown"]
    );
    assert_eq!(
        lines(&tree.children[1].children[0]),
        ["password [redacted]", "url \"redis://a:[redacted]@b\""]
    );
}
