//! Which configuration each of the others is compared with.

use std::sync::Arc;

use joblens_report::settings::CompareSettings;

use super::configuration::Configuration;
use crate::common::words::{has_word, words};

/// A configuration with one of these words in its name is taken for the baseline.
pub(crate) const BASELINE_WORDS: [&str; 10] = [
    "base",
    "baseline",
    "before",
    "old",
    "main",
    "master",
    "ref",
    "reference",
    "control",
    "last",
];
/// Among many configurations, these words count only as a whole name. `bert_base` is a size.
const WEAK_WORDS: [&str; 5] = ["base", "main", "master", "ref", "last"];

/// The user's choice, or else a report file, a name that says so, or the first of only two.
pub(super) fn choose<'a>(
    configurations: &'a [Arc<Configuration>],
    settings: &CompareSettings,
) -> Option<&'a Arc<Configuration>> {
    let timed: Vec<_> = configurations
        .iter()
        .filter(|one| one.unit.is_some())
        .collect();
    let is_named_so = |one: &&&Arc<Configuration>| {
        let mut name_words = words(&one.name);
        let is_whole = |part: &str| BASELINE_WORDS.contains(&&*part.to_lowercase());
        name_words.retain(|word| timed.len() <= 2 || !WEAK_WORDS.contains(&word.as_str()));
        has_word(&name_words, &BASELINE_WORDS) || one.name.split('/').any(is_whole)
    };
    let named: Vec<_> = timed.iter().filter(is_named_so).collect();
    let guessed = match (&named[..], &timed[..]) {
        ([only], _) => Some(**only),
        (_, [first, _]) => Some(*first),
        _ => None,
    };
    let is_chosen = |one: &&Arc<Configuration>| Some(&one.name) == settings.baseline.as_ref();
    let stored = timed.iter().copied().find(|one| one.is_stored());
    configurations.iter().find(is_chosen).or(stored).or(guessed)
}

/// Each configuration that is no baseline, with its own baseline. A report file of several
/// configurations has one for each name, and none for the others.
pub(super) fn pairs<'a>(
    base: &'a Arc<Configuration>,
    configurations: &'a [Arc<Configuration>],
    settings: &CompareSettings,
) -> Vec<(Option<&'a Arc<Configuration>>, &'a Arc<Configuration>)> {
    let is_of_base = |one: &Configuration| {
        one.name == base.name || (base.is_stored() && one.file() == base.file())
    };
    let bases: Vec<_> = configurations
        .iter()
        .filter(|one| is_of_base(one))
        .collect();
    let is_matched = bases.len() > 1 && settings.baseline.is_none();
    // Beside logs, further report files are only other baselines to choose from.
    let has_logs = configurations.iter().any(|one| !one.is_stored());
    let is_candidate = |one: &&Arc<Configuration>| {
        let is_other_baseline = has_logs && one.is_stored() && base.is_stored();
        !is_of_base(one) && !is_other_baseline
    };
    let pair = |other: &'a Arc<Configuration>| {
        let mut same = bases.iter().copied();
        let counterpart = same.find(|one| one.own_name() == other.own_name());
        (if is_matched { counterpart } else { Some(base) }, other)
    };
    configurations
        .iter()
        .filter(is_candidate)
        .map(pair)
        .collect()
}
