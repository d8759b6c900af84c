//! How this browser remembers the rules that the user teaches.

use joblens_report::rules::{self, Rule};

use crate::browser::storage;

const KEY: &str = "joblens.rules";

/// An error means that something is stored which this release cannot read.
pub(crate) fn remembered() -> Result<Vec<Rule>, String> {
    match storage().and_then(|storage| storage.get_item(KEY).ok().flatten()) {
        Some(text) => rules::from_text(&text),
        None => Ok(Vec::new()),
    }
}

/// Gives false if the storage is blocked or full, or holds the rules of a newer release, which are
/// not overwritten.
pub(crate) fn remember(rules: &[Rule]) -> bool {
    remembered().is_ok()
        && storage().is_some_and(|storage| storage.set_item(KEY, &rules::to_text(rules)).is_ok())
}
