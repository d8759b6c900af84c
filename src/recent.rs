//! The reports that this browser holds: those of this tab for a reload, and those that the user
//! asked it to keep. docs/reference/stored-formats.md describes the entries.

use std::cmp::Reverse;

use joblens_report::{Report, link};
use web_sys::Storage;

use crate::browser::{storage, tab_storage};

const KEY_PREFIX: &str = "joblens.report.";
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
    storage().as_ref().map(list_in).unwrap_or_default()
}

fn list_in(storage: &Storage) -> Vec<RecentReport> {
    let mut reports: Vec<RecentReport> = (0..storage.length().unwrap_or(0))
        .filter_map(|index| report_at(storage, index))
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

fn entry_in(storage: Option<Storage>, id: u64) -> Option<String> {
    storage?.get_item(&key(id)).ok().flatten()
}

pub(crate) fn open(id: u64) -> Result<Report, String> {
    let entry = entry_in(tab_storage(), id).or_else(|| entry_in(storage(), id));
    let entry = entry.ok_or(NOT_KEPT)?;
    let payload = entry.lines().next().unwrap_or_default();
    link::decode(payload).map_err(|error| error.to_string())
}

/// Holds a report until the tab is closed. The tab's older reports make room for it, the oldest
/// first. Gives false if that is not enough, or if the storage is blocked.
pub(crate) fn hold(id: u64, entry: &str) -> bool {
    let Some(storage) = tab_storage() else {
        return false;
    };
    let mut older = list_in(&storage);
    while storage.set_item(&key(id), entry).is_err() {
        let Some(oldest) = older.pop() else {
            return false;
        };
        let _ = storage.remove_item(&key(oldest.id));
    }
    true
}

/// Gives false if the storage is blocked or full.
pub(crate) fn keep(id: u64, entry: &str) -> bool {
    storage().is_some_and(|storage| storage.set_item(&key(id), entry).is_ok())
}

/// Gives the entry, with which [`keep`] undoes this.
pub(crate) fn delete(id: u64) -> Option<String> {
    let entry = entry_in(storage(), id);
    for storage in [storage(), tab_storage()].into_iter().flatten() {
        let _ = storage.remove_item(&key(id));
    }
    entry
}
