//! The reports that this browser keeps. docs/formats.md describes the entries.

use std::cmp::Reverse;

use joblens_report::{Report, link};
use web_sys::Storage;

use crate::browser::storage;

const KEY_PREFIX: &str = "joblens.report.";
const MAX_REPORTS: usize = 12;
const NOT_KEPT: &str =
    "This address names a report that is not kept in this browser. To pass one on, use Share.";

#[derive(Clone)]
pub(crate) struct RecentReport {
    /// The Unix millisecond at which it was made.
    pub id: u64,
    pub first_sentence: String,
}

fn key(id: u64) -> String {
    format!("{KEY_PREFIX}{id}")
}

/// The kept reports, the newest first.
pub(crate) fn list() -> Vec<RecentReport> {
    let Some(storage) = storage() else {
        return Vec::new();
    };
    let mut reports: Vec<RecentReport> = (0..storage.length().unwrap_or(0))
        .filter_map(|index| report_at(&storage, index))
        .collect();
    reports.sort_unstable_by_key(|report| Reverse(report.id));
    reports
}

fn report_at(storage: &Storage, index: u32) -> Option<RecentReport> {
    let key = storage.key(index).ok().flatten()?;
    let id = key.strip_prefix(KEY_PREFIX)?.parse().ok()?;
    let entry = storage.get_item(&key).ok().flatten()?;
    let (_, first_sentence) = entry.split_once('\n')?;
    Some(RecentReport {
        id,
        first_sentence: first_sentence.into(),
    })
}

pub(crate) fn open(id: u64) -> Result<Report, String> {
    let entry = storage().and_then(|storage| storage.get_item(&key(id)).ok().flatten());
    let entry = entry.ok_or(NOT_KEPT)?;
    let payload = entry.lines().next().unwrap_or_default();
    link::decode(payload).map_err(|error| error.to_string())
}

/// Gives false if the storage is blocked or full. Older reports go only once this one is safe.
pub(crate) fn keep(id: u64, entry: &str) -> bool {
    let is_kept = storage().is_some_and(|storage| storage.set_item(&key(id), entry).is_ok());
    for old in list().into_iter().skip(MAX_REPORTS) {
        delete(old.id);
    }
    is_kept
}

pub(crate) fn delete(id: u64) {
    if let Some(storage) = storage() {
        let _ = storage.remove_item(&key(id));
    }
}
