//! What a sparse_cache.meta says, and what only its folder tells.

use std::sync::Arc;

use joblens_report::text::file_name;

use crate::formats::File;
use crate::formats::donefile::{CacheField, Donefile, slot_of_folder};
use crate::formats::pass_metrics::Slot;
use crate::runs::parent;

/// The file `DAY/delta-PASS/TABLE_cache/sparse_cache.meta`.
pub(crate) struct Cache {
    pub path: Arc<str>,
    pub slot: Option<Slot>,
    pub table: Option<u64>,
    pub file_prefix: Option<String>,
    pub parts: Option<u64>,
    pub keys: Option<u64>,
}

impl Cache {
    /// Gives `None` for a donefile that is no cache file.
    pub(super) fn new(file: &File<Donefile>) -> Option<Self> {
        if !file.content.is_cache() {
            return None;
        }
        let text = |field| Some(&file.content.cache.get(&field)?.text);
        let number = |field| text(field)?.parse().ok();
        let mut cache = Self {
            path: Arc::clone(&file.path),
            slot: None,
            table: None,
            file_prefix: text(CacheField::FilePrefix).cloned(),
            parts: number(CacheField::PartNum),
            keys: number(CacheField::KeyNum),
        };
        if let Some((start, _)) = file.path.rsplit_once("_cache/") {
            cache.slot = slot_of_folder(parent(start));
            cache.table = file_name(start).parse().ok();
        }
        Some(cache)
    }
}
