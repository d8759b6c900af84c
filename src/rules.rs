//! The rules that this browser remembers.

use joblens_report::rules::{self, Rule};
use leptos::prelude::window;
use web_sys::Storage;

const KEY: &str = "joblens.rules";

pub(crate) fn storage() -> Option<Storage> {
    window().local_storage().ok().flatten()
}

/// An error means that something is stored which this release cannot read.
pub(crate) fn remembered() -> Result<Vec<Rule>, String> {
    storage()
        .and_then(|storage| storage.get_item(KEY).ok().flatten())
        .map_or(Ok(Vec::new()), |text| rules::from_text(&text))
}

/// False if the storage is blocked or full, or holds rules of a newer release, which are not overwritten.
pub(crate) fn remember(rules: &[Rule]) -> bool {
    remembered().is_ok()
        && storage().is_some_and(|storage| storage.set_item(KEY, &rules::to_text(rules)).is_ok())
}
