//! The reports that this browser keeps. docs/formats.md describes the entries.

use joblens_report::{Report, link};

use crate::rules::storage;

const PREFIX: &str = "joblens.report.";
const MOST: usize = 12;

/// Each report's id, which is the Unix millisecond of its making, and its first sentence; the newest first.
pub(crate) fn list() -> Vec<(u64, String)> {
    let Some(storage) = storage() else {
        return Vec::new();
    };
    let entry = |index| {
        let key = storage.key(index).ok()??;
        let id: u64 = key.strip_prefix(PREFIX)?.parse().ok()?;
        Some((
            id,
            storage.get_item(&key).ok()??.split_once('\n')?.1.to_owned(),
        ))
    };
    let mut entries: Vec<(u64, String)> = Vec::new();
    for entry in (0..storage.length().unwrap_or(0)).filter_map(entry) {
        entries.insert(entries.partition_point(|other| other.0 > entry.0), entry);
    }
    entries
}

pub(crate) fn open(id: u64) -> Result<Report, String> {
    let entry = storage().and_then(|storage| storage.get_item(&format!("{PREFIX}{id}")).ok()?);
    let entry = entry.ok_or(
        "This address names a report that is not kept in this browser. To pass one on, use Share.",
    )?;
    link::decode(entry.lines().next().unwrap_or_default()).map_err(|error| error.to_string())
}

/// False if the storage is blocked or full. Older reports go only once this one is safe.
pub(crate) fn keep(id: u64, entry: &str) -> bool {
    let is_kept =
        storage().is_some_and(|storage| storage.set_item(&format!("{PREFIX}{id}"), entry).is_ok());
    list().into_iter().skip(MOST).for_each(|(id, _)| delete(id));
    is_kept
}

pub(crate) fn delete(id: u64) {
    storage().map(|storage| storage.remove_item(&format!("{PREFIX}{id}")));
}
