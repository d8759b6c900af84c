//! Scan files that no reader would write, under a checksum that holds.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::format::{Decoder, Encoder};
use crate::testing::{fixture, report};

/// The offset in MessagePack that follows the first string `name` from `start` on.
fn offset_after(record: &[u8], start: usize, name: &str) -> Option<usize> {
    let key = rmp_serde::to_vec(name).unwrap();
    let at = memchr::memmem::find(&record[start..], &key)?;
    Some(start + at + key.len())
}

/// The record with another value in the first `field` that comes after the string `anchor`.
fn with_value(record: &[u8], anchor: &str, field: &str, value: &Value) -> Option<Vec<u8>> {
    let start = offset_after(record, offset_after(record, 0, anchor)?, field)?;
    let mut rest = &record[start..];
    IgnoredAny::deserialize(&mut rmp_serde::Deserializer::new(&mut rest)).unwrap();
    let value = rmp_serde::to_vec_named(value).unwrap();
    Some([&record[..start], &value, rest].concat())
}

/// The frozen scan file of version 1, cut down to its first file with the field, changed.
fn forged(anchor: &str, field: &str, value: &Value) -> Vec<u8> {
    let frozen = fixture("digest-v1.digest");
    let mut frozen = frozen.as_slice();
    let mut decoder = Decoder::new(&mut frozen).unwrap();
    let mut records = std::iter::from_fn(|| decoder.record().unwrap());
    let header = records.next().unwrap();
    let changed = records.find_map(|record| with_value(&record, anchor, field, value));

    let mut encoder = Encoder::new(Vec::new(), 1).unwrap();
    encoder.record(&header).unwrap();
    encoder.record(&changed.unwrap()).unwrap();
    encoder.finish().unwrap()
}

fn is_refused(anchor: &str, field: &str, value: &Value) -> bool {
    let found = report(&[("scan", forged(anchor, field, value))]);
    found["scan_problems"]
        .to_string()
        .contains("Files whose digests are faulty")
}

#[test]
fn a_change_that_a_reader_could_have_made_is_taken() {
    assert!(!is_refused("Net", "time", &json!(5)));
    assert!(!is_refused("Program", "blocks", &json!(2)));
    assert!(!is_refused("Log", "last_line", &json!(1)));
}

#[test]
fn a_file_whose_numbers_are_out_of_bounds_or_disagree_is_refused() {
    let without_points = json!([{"name": "", "owner": "", "points": [], "levels": []}]);
    for (anchor, field, value) in [
        ("line_feeds", "bytes", json!(u64::MAX)),
        ("problems", "line_count", json!(u64::MAX)),
        ("Log", "seen", json!(u64::MAX)),
        ("Log", "points", json!([])),
        ("Log", "first", json!(null)),
        ("Log", "last_line", json!(u64::MAX)),
        ("by_source", "line", json!(u64::MAX)),
        ("Traces", "span", json!([1, 0])),
        ("Traces", "duration", json!(-1)),
        ("Traces", "duration", json!(i64::MAX)),
        ("Traces", "count", json!(u64::MAX)),
        ("collectives", "start", json!(i64::MIN)),
        ("Traces", "counters", without_points),
        ("Net", "time", json!(i64::MIN)),
        ("Net", "mbit_per_second", json!(-1.0)),
        ("Gauges", "points", json!([[i64::MAX, 1.0]])),
        ("Predictions", "buckets", json!(u32::MAX)),
        ("Predictions", "rows", json!(1e300)),
        ("Donefile", "line", json!(u64::MAX)),
        ("Program", "blocks", json!(0)),
        ("Program", "blocks", json!(u32::MAX)),
        ("Program", "block", json!(9)),
        ("Tensors", "list", json!([])),
    ] {
        assert!(is_refused(anchor, field, &value), "{field} of {anchor}");
    }
}

#[test]
fn a_size_that_no_file_has_is_not_passed_on() {
    let found = report(&[("scan", forged("path", "bytes", &json!(u64::MAX)))]);
    assert_eq!(found["files"][0]["kind"], "unknown");
    assert_eq!(found["files"][0]["bytes"], 0);
}
