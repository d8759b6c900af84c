//! Keys and their values, whichever source they came from.

use joblens_report::text::natural_order;
use serde::{Deserialize, Serialize};

use super::json::Json;

/// The counters of smpl's parameter server: their keys, and what they are called.
pub(crate) const EDGE_COUNTS: [(&str, &str); 3] = [
    ("origin_edges", "Origin edges"),
    ("curr_edges", "Current edges"),
    ("hyperedges", "Hyperedge count"),
];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Store {
    /// By database, then by key.
    pub(crate) entries: Vec<Entry>,
    /// Keys may be missing, or values wrong.
    pub(crate) is_damaged: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub(crate) database: u64,
    pub(crate) key: String,
    /// As Redis's `TYPE` names it.
    pub(crate) kind: String,
    /// The length of a string.
    pub(crate) bytes: Option<u64>,
    pub(crate) expires_at_ms: Option<i64>,
    pub(crate) value: Value,
    /// A session's `done`, found once so that a report need not go through every session's parameters.
    pub(crate) is_done: Option<bool>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Value {
    Text(String),
    Binary,
    NotKept,
}

impl Store {
    /// Of all values together. Keys past it are listed without theirs.
    pub const MAX_VALUE_BYTES: u64 = 256 << 20;
    pub const MAX_KEYS: usize = 1_000_000;

    /// Of two entries for one key, the later holds.
    pub fn new(mut entries: Vec<Entry>) -> Self {
        entries.reverse();
        entries.sort_by(|a, b| {
            a.database
                .cmp(&b.database)
                .then_with(|| natural_order(&a.key, &b.key))
        });
        entries.dedup_by(|a, b| a.database == b.database && a.key == b.key);
        Self {
            entries,
            is_damaged: false,
        }
    }

    pub(crate) fn get(&self, database: u64, key: &str) -> Option<&Entry> {
        self.entries
            .iter()
            .find(|entry| entry.database == database && entry.key == key)
    }
}

impl Entry {
    /// A key without its value.
    pub fn new(
        database: u64,
        key: &[u8],
        kind: &str,
        bytes: Option<u64>,
        expires_at_ms: Option<i64>,
    ) -> Self {
        // Escaped and not replaced, so that different binary keys stay different.
        let key = str::from_utf8(key).map_or_else(|_| key.escape_ascii().to_string(), String::from);
        Self {
            database,
            key,
            kind: kind.into(),
            bytes,
            expires_at_ms,
            value: Value::NotKept,
            is_done: None,
        }
    }

    pub fn key(&self) -> &str {
        &self.key
    }

    pub fn set_value(&mut self, value: Vec<u8>) {
        self.bytes = Some(value.len() as u64);
        self.value = String::from_utf8(value).map_or(Value::Binary, Value::Text);
        if is_session_key(&self.key) {
            let done = self
                .text()
                .ok()
                .and_then(|text| Json::parse(text).ok()?.property("done"));
            self.is_done = done.and_then(|done| match done.text() {
                "true" | "1" => Some(true),
                "false" | "0" => Some(false),
                _ => None,
            });
        }
    }

    /// The error goes on from the key's name.
    pub(crate) fn text(&self) -> Result<&str, String> {
        match &self.value {
            Value::Text(text) => Ok(text),
            Value::Binary => Err("holds binary data, not text".into()),
            Value::NotKept if self.kind == "string" => Err(format!(
                "was not kept: joblens holds {} MiB of values at most",
                Store::MAX_VALUE_BYTES >> 20
            )),
            Value::NotKept => Err(format!(
                "is of type {}, and only strings are read",
                self.kind
            )),
        }
    }
}

/// `sess` and a number.
pub(crate) fn is_session_key(key: &str) -> bool {
    key.strip_prefix("sess")
        .is_some_and(|id| !id.is_empty() && id.bytes().all(|byte| byte.is_ascii_digit()))
}
