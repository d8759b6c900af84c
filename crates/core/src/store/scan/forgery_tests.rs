//! Digests that no reader would write, under a checksum that holds.

use serde::Deserialize;
use serde_json::{Value, json};

use super::format::{Decoder, Encoder};
use crate::testing::report;

/// The frozen digest, with another value in the first field of this name among the files of this kind.
fn forged(kind: &str, field: &str, value: &Value) -> Vec<u8> {
    let mut frozen = &include_bytes!("../../../../../tests/fixtures/digest-v1.digest")[..];
    let mut decoder = Decoder::new(&mut frozen).unwrap();
    let mut records = std::iter::from_fn(|| decoder.record().unwrap());
    let header = records.next().unwrap();
    let after = |record: &[u8], from: usize, name: &str| {
        let key = rmp_serde::to_vec(name).unwrap();
        memchr::memmem::find(&record[from..], &key).map(|at| from + at + key.len())
    };
    let with_start =
        |record: Vec<u8>| Some((after(&record, after(&record, 0, kind)?, field)?, record));
    let (start, record) = records.find_map(with_start).unwrap();
    let mut rest = &record[start..];
    serde::de::IgnoredAny::deserialize(&mut rmp_serde::Deserializer::new(&mut rest)).unwrap();

    let mut encoder = Encoder::new(Vec::new()).unwrap();
    encoder.bytes(&header).unwrap();
    encoder
        .bytes(
            &[
                &record[..start],
                &rmp_serde::to_vec_named(value).unwrap(),
                rest,
            ]
            .concat(),
        )
        .unwrap();
    encoder.finish().unwrap()
}

fn is_refused(kind: &str, field: &str, value: Value) -> bool {
    let found = report(&[("shard", forged(kind, field, &value))]);
    found["scan_problems"]
        .to_string()
        .contains("Files whose digests are faulty")
}

#[test]
fn a_change_that_a_reader_could_have_made_is_taken() {
    assert!(!is_refused("Net", "time", json!(5)));
    assert!(!is_refused("Program", "blocks", json!(2)));
    assert!(!is_refused("Log", "last_line", json!(1)));
}

#[test]
fn a_file_whose_numbers_are_out_of_bounds_or_disagree_is_refused() {
    for (kind, field, value) in [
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
        (
            "Traces",
            "counters",
            json!([{"name": "", "owner": "", "points": vec![(0, 1.0); 16], "levels": []}]),
        ),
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
        assert!(is_refused(kind, field, value), "{field} of {kind}");
    }
}

#[test]
fn a_size_that_no_file_has_is_not_passed_on() {
    let found = report(&[("shard", forged("path", "bytes", &json!(u64::MAX)))]);
    assert_eq!(
        (&found["files"][0]["kind"], &found["files"][0]["bytes"]),
        (&json!("unknown"), &json!(0))
    );
}
