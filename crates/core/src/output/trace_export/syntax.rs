//! Writes the pieces of JSON that an export is made of.

use serde::de::IgnoredAny;

use crate::formats::state::json_string;
use crate::source::{json, lossy};

/// Objects that are nested deeper than this are not mended field by field.
const MAX_REPAIR_DEPTH: u32 = 8;

/// Writes nanoseconds as microseconds, with all their digits.
pub(super) fn format_microseconds(nanoseconds: i64) -> String {
    let sign = if nanoseconds < 0 { "-" } else { "" };
    let whole = nanoseconds.unsigned_abs() / 1000;
    match nanoseconds.unsigned_abs() % 1000 {
        0 => format!("{sign}{whole}"),
        fraction => format!("{sign}{whole}.{fraction:03}"),
    }
}

/// The event that gives a process its name.
pub(crate) fn process_name_event(pid: u64, name: &str) -> String {
    let name = json_string(name);
    format!(r#"{{"name":"process_name","ph":"M","pid":{pid},"args":{{"name":{name}}}}}"#)
}

/// An event as valid JSON, which viewers insist on and profilers do not always write.
pub(super) fn repaired(event: Vec<u8>) -> Vec<u8> {
    if is_valid(&event) {
        event
    } else {
        repair_value(&event, 0).into()
    }
}

fn is_valid(text: &[u8]) -> bool {
    str::from_utf8(text).is_ok_and(|text| serde_json::from_str::<IgnoredAny>(text).is_ok())
}

/// What cannot be mended becomes a string, so that nothing is lost.
fn repair_value(value: &[u8], depth: u32) -> String {
    if is_valid(value) {
        return lossy(value).into();
    }
    let is_object = json::each_field(value, |_, _| ()).is_ok();
    if !is_object || depth >= MAX_REPAIR_DEPTH {
        return json_string(&json::text_of(value));
    }
    let mut fields = Vec::new();
    for (key, value) in json::fields(value) {
        let key = json_string(&lossy(key));
        fields.push(format!("{key}:{}", repair_value(value, depth + 1)));
    }
    format!("{{{}}}", fields.join(","))
}
