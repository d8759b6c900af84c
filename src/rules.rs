//! The rules that the user teaches, and how this browser remembers them.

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

pub(crate) fn has_pattern(rule: &Rule) -> bool {
    !rule.keyword.is_empty() || !rule.regex.is_empty()
}

/// A rule that the user gave no name is named after its keyword or its regex.
pub(crate) fn with_label(rule: Rule) -> Rule {
    let names = [&rule.label, &rule.keyword, &rule.regex];
    let label = names.into_iter().find(|name| !name.is_empty());
    Rule {
        label: label.cloned().unwrap_or_default(),
        ..rule
    }
}

pub(crate) fn gives_rate(rule: &Rule) -> bool {
    rule.paddle.is_some() || rule.unit.contains('/')
}
