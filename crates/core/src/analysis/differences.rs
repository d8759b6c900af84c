//! The settings in which the runs differ.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use joblens_report::text::natural_order;

use super::compare::is_chosen_setting;
use crate::common::words::{has_word, words};
use crate::runs::{Run, Setting, canonical_value, groups_in_order};

/// A setting counts if at least one run in this many states it. Others belong to unrelated jobs.
const RUNS_PER_STATEMENT: usize = 3;

pub(crate) struct Difference<'a> {
    pub name: &'a str,
    /// For each run in order, its value.
    pub values: Vec<Option<Setting<'a>>>,
}

/// The settings that most runs state come first. Ranks, ports, job ids and paths are left out.
pub(crate) fn differences(runs: &[Run]) -> Vec<Difference<'_>> {
    let mut stated: BTreeMap<&str, Vec<(usize, Setting)>> = BTreeMap::new();
    for (position, run) in runs.iter().enumerate() {
        for (name, setting) in run.settings() {
            stated.entry(name).or_default().push((position, setting));
        }
    }
    stated.retain(|name, settings| {
        let values = settings
            .iter()
            .map(|(_, setting)| canonical_value(setting.value));
        settings.len() * RUNS_PER_STATEMENT >= runs.len()
            && BTreeSet::from_iter(values).len() > 1
            && !settings
                .iter()
                .any(|(_, setting)| is_incidental(name, setting.value))
            && (is_chosen_setting(name) || *name == "seed")
    });
    let mut stated = Vec::from_iter(stated);
    stated.sort_by_key(|(_, settings)| Reverse(settings.len()));
    let difference = |(name, settings)| {
        let mut values = vec![None; runs.len()];
        for (position, setting) in settings {
            values[position] = Some(setting);
        }
        Difference { name, values }
    };
    stated.into_iter().map(difference).collect()
}

/// A list of names is a dump of the model, and a path matters only for a model or for data.
fn is_incidental(name: &str, value: &str) -> bool {
    let is_of_task = has_word(&words(name), &["model", "data", "dataset", "config"]);
    value.starts_with("['") || (value.starts_with('/') && !is_of_task)
}

impl<'a> Difference<'a> {
    /// Each value in order, with the positions of its runs. The runs that state none come last.
    pub(crate) fn groups(&self) -> Vec<(Option<&'a str>, Vec<usize>)> {
        let keys = self
            .values
            .iter()
            .map(|stated| stated.map(|setting| canonical_value(setting.value)));
        let groups = groups_in_order(keys.zip(0..)).into_iter();
        let spelled = |runs: Vec<usize>| (self.values[runs[0]].map(|setting| setting.value), runs);
        let mut groups: Vec<_> = groups.map(spelled).collect();
        groups.sort_by(|(a, _), (b, _)| match (a, b) {
            (Some(a), Some(b)) => match (a.parse::<f64>(), b.parse::<f64>()) {
                (Ok(a), Ok(b)) => a.total_cmp(&b),
                (Err(_), Err(_)) => natural_order(a, b),
                (a, b) => a.is_err().cmp(&b.is_err()),
            },
            _ => a.is_none().cmp(&b.is_none()),
        });
        groups
    }
}
