//! Bucket arrays as one JSON object, with a key for each variable.

use joblens_report::text;

use super::{Arrays, MAX_BUCKETS, Meaning};
use crate::common::pattern::pattern;
use crate::source::{Problem, json, lossy, number, quoted};

/// Whether the file is one object, in which a key with `pos` or `neg` has a list of numbers.
pub(super) fn holds_buckets(head: &[u8]) -> bool {
    let list_of_counts = pattern!(concat!(
        r#"^\W*\{(?s:.)*?"\w*(?i:pos|neg)\w*"\s*:\s*"#,
        r"\[[\[\s]*\d[\d.eE+]*\s*,\s*\d[\d.eE+]*\s*,\s*\d"
    ));
    let is_json_lines = || {
        head.trim_ascii_end()
            .windows(3)
            .any(|window| window == b"}\n{")
    };
    list_of_counts.is_match(head) && !is_json_lines()
}

pub(super) fn read(mut bytes: Vec<u8>) -> Result<Arrays, Problem> {
    // The scanner needs a byte after the object, to see that it has ended.
    bytes.push(b' ');
    let start = bytes.iter().position(|byte| *byte == b'{').unwrap_or(0);
    let mut fields = Vec::new();
    json::each_field(&bytes[start..], |key, value| fields.push((key, value)))
        .map_err(|_| Problem::damaged("its JSON is cut short or broken"))?;
    let mut arrays = Arrays::default();
    for (key, value) in fields {
        let Some(meaning) = Meaning::from_name(&lossy(key)) else {
            continue;
        };
        let Some(values) = numbers_in(value) else {
            let message = text!["its ", quoted(key), " has a value that is no number"];
            return Err(Problem::damaged(message));
        };
        arrays.set(meaning, values);
    }
    Ok(arrays)
}

/// The numbers of a value, however deep in lists they are.
fn numbers_in(value: &[u8]) -> Option<Vec<f64>> {
    value
        .split(|byte| b"[], \t\r\n".contains(byte))
        .filter(|cell| !cell.is_empty())
        .take(MAX_BUCKETS + 1)
        .map(number)
        .collect()
}
