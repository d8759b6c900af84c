//! A keyspace as scan files hold it. No field or variant may be renamed.

use serde::{Deserialize, Serialize};

use super::keyspace::{Entry, Keyspace, Value};

#[derive(Serialize, Deserialize)]
pub(crate) struct StoredKeyspace {
    entries: Vec<StoredEntry>,
    is_damaged: bool,
}

#[derive(Serialize, Deserialize)]
struct StoredEntry {
    database: u64,
    key: String,
    kind: String,
    bytes: Option<u64>,
    expires_at_ms: Option<i64>,
    value: StoredValue,
    is_done: Option<bool>,
}

#[derive(Serialize, Deserialize)]
enum StoredValue {
    Text(String),
    Binary,
    NotKept,
}

impl From<Keyspace> for StoredKeyspace {
    fn from(keyspace: Keyspace) -> Self {
        Self {
            entries: keyspace.entries.into_iter().map(Into::into).collect(),
            is_damaged: keyspace.is_damaged,
        }
    }
}

impl From<StoredKeyspace> for Keyspace {
    fn from(stored: StoredKeyspace) -> Self {
        Self {
            entries: stored.entries.into_iter().map(Into::into).collect(),
            is_damaged: stored.is_damaged,
        }
    }
}

impl From<Entry> for StoredEntry {
    fn from(entry: Entry) -> Self {
        Self {
            database: entry.database,
            key: entry.key,
            kind: entry.kind,
            bytes: entry.bytes,
            expires_at_ms: entry.expires_at_ms,
            value: match entry.value {
                Value::Text(text) => StoredValue::Text(text),
                Value::Binary => StoredValue::Binary,
                Value::NotKept => StoredValue::NotKept,
            },
            is_done: entry.is_done,
        }
    }
}

impl From<StoredEntry> for Entry {
    fn from(stored: StoredEntry) -> Self {
        Self {
            database: stored.database,
            key: stored.key,
            kind: stored.kind,
            bytes: stored.bytes,
            expires_at_ms: stored.expires_at_ms,
            value: match stored.value {
                StoredValue::Text(text) => Value::Text(text),
                StoredValue::Binary => Value::Binary,
                StoredValue::NotKept => Value::NotKept,
            },
            is_done: stored.is_done,
        }
    }
}
