//! Keys and their values, whether they came from a dump or from a running server.

use joblens_report::text::natural_order;
use serde::{Deserialize, Serialize};

use super::smpl;

/// The keys of all databases of one server.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Keyspace {
    /// They are sorted by database and then by key.
    pub(crate) entries: Vec<Entry>,
    /// Keys may be missing, or values wrong.
    pub(crate) is_damaged: bool,
}

/// One key.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub(crate) database: u64,
    pub(crate) key: String,
    /// The value's type, as Redis's `TYPE` names it.
    pub(crate) kind: String,
    /// The length of the value, if it is a string and was read to its end.
    pub(crate) bytes: Option<u64>,
    pub(crate) expires_at_ms: Option<i64>,
    pub(super) value: Value,
    /// A session's `done`. It is found once, so that a report need not parse every session.
    pub(crate) is_done: Option<bool>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Value {
    Text(String),
    Binary,
    NotKept,
}

/// Why an entry has no text. The message goes on from the key's name.
#[derive(Debug, thiserror::Error)]
pub(crate) enum NoText {
    #[error("holds binary data, not text")]
    Binary,
    #[error(
        "was not kept: joblens holds {} MiB of values at most",
        Keyspace::MAX_VALUE_BYTES >> 20
    )]
    NotKept,
    #[error("is of type {0}, and only strings are read")]
    OtherType(String),
}

impl Keyspace {
    /// The limit on all values together. Keys past it are listed without theirs.
    pub const MAX_VALUE_BYTES: u64 = 256 << 20;
    /// The limit on the keys of all databases together.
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

    pub(crate) fn sessions(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(|entry| entry.is_session())
    }
}

impl Entry {
    /// Redis's name for the one type whose values are read.
    pub const STRING: &str = "string";

    /// Makes a key without its value.
    pub fn new(
        database: u64,
        key: &[u8],
        kind: &str,
        bytes: Option<u64>,
        expires_at_ms: Option<i64>,
    ) -> Self {
        let key = match str::from_utf8(key) {
            Ok(text) => text.into(),
            // Bytes are escaped and not replaced, so that different binary keys stay different.
            Err(_) => key.escape_ascii().to_string(),
        };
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
        if self.is_session() {
            self.is_done = self.text().ok().and_then(smpl::is_done);
        }
    }

    pub(crate) fn is_session(&self) -> bool {
        smpl::is_session_key(&self.key)
    }

    pub(crate) fn text(&self) -> Result<&str, NoText> {
        match &self.value {
            Value::Text(text) => Ok(text),
            Value::Binary => Err(NoText::Binary),
            Value::NotKept if self.kind == Self::STRING => Err(NoText::NotKept),
            Value::NotKept => Err(NoText::OtherType(self.kind.clone())),
        }
    }
}
