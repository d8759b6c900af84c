//! The series of all runs, sorted by what they measure, for the charts of the Metrics tab.
//!
//! [`families`] only says which series belong together. Their values are placed on an axis when a
//! chart needs them: `track` does that for one run, and `band` joins the repeats of one setting.

pub(crate) mod band;
mod positions;
#[cfg(test)]
mod tests;
mod track;

use std::cmp::Reverse;

use joblens_report::text::natural_order;

pub(crate) use self::positions::Along;
pub(crate) use self::track::{RunTracks, Track};
use super::learning::{Meaning, Split};
use crate::formats::log::{Phase, Role};
use crate::log_facts::AnalysedLog;
use crate::log_facts::metrics::Metric;
use crate::runs::{Attempt, Run, Runs, group_in_order};

/// The series that measure one thing, such as `loss`, `Loss` and `val/loss`.
pub(crate) struct Family<'a> {
    pub title: String,
    pub unit: &'a str,
    is_loss: bool,
    /// In the order of their runs.
    pub members: Vec<Member<'a>>,
}

/// One run's series of a family, on one kind of data.
pub(crate) struct Member<'a> {
    pub run: &'a Run,
    pub split: Split,
    /// There is one for each attempt that has the series.
    parts: Vec<Part<'a>>,
}

#[derive(Clone, Copy)]
struct Part<'a> {
    log: &'a AnalysedLog,
    metric: &'a Metric,
}

/// What the series of one member have in common.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Key<'a> {
    name: String,
    unit: &'a str,
    split: Split,
}

/// The families of all runs. The user's own series come first, then the loss, then what most
/// runs have, and of that what is validated.
pub(crate) fn families(runs: &Runs) -> Vec<Family<'_>> {
    let mut members = Vec::new();
    for run in &runs.all {
        for (key, parts) in group_in_order(run.attempts.iter().flat_map(parts_of)) {
            let split = key.split;
            members.push(((key.name, key.unit), Member { run, split, parts }));
        }
    }
    let mut families: Vec<Family> = group_in_order(members)
        .into_iter()
        .map(|((name, unit), members)| Family::new(name, unit, members))
        .collect();
    families.sort_by(|a, b| natural_order(&a.title, &b.title));
    families.sort_by_cached_key(|family| Reverse(family.merit()));
    families
}

impl<'a> Family<'a> {
    /// A family whose series are all spelled alike keeps that spelling.
    fn new(name: String, unit: &'a str, members: Vec<Member<'a>>) -> Self {
        let spelling = members[0].title();
        let is_shared = members.iter().all(|member| member.title() == spelling);
        let is_loss = name == "loss";
        let title = if is_shared { spelling.into() } else { name };
        Self {
            title,
            unit,
            is_loss,
            members,
        }
    }

    fn merit(&self) -> impl Ord + use<> {
        let has = |test: fn(&Member) -> bool| self.members.iter().any(test);
        (
            has(|member| member.parts[0].metric.name.role == Role::UserRule),
            self.is_loss,
            self.members.chunk_by(|a, b| a.run.id == b.run.id).count(),
            has(|member| member.split != Split::Training),
        )
    }

    /// Whether each word is in its title, or in the label of one of its series.
    pub(crate) fn matches(&self, filter: &str) -> bool {
        let titles = self.members.iter().map(Member::title);
        let titles = titles.chain([&*self.title]).map(str::to_lowercase);
        let titles: Vec<String> = titles.collect();
        let is_found = |word: &str| titles.iter().any(|title| title.contains(word));
        filter.to_lowercase().split_whitespace().all(is_found)
    }
}

impl<'a> Member<'a> {
    fn title(&self) -> &'a str {
        &self.parts[0].metric.title
    }
}

/// An attempt's longest series for each key. Where one log has two series of one key, such as
/// `loss` and `avg loss`, the second goes by its own title.
fn parts_of(attempt: &Attempt) -> Vec<(Key<'_>, Part<'_>)> {
    let mut all = Vec::new();
    for log in attempt.logs_with_metrics() {
        let plottable = log.metrics.iter().filter(|metric| is_plottable(metric));
        let keyed = plottable.map(|metric| (key_of(metric), Part { log, metric }));
        for (key, mut parts) in group_in_order(keyed) {
            parts.sort_by_key(|part| (Reverse(part.length()), part.metric.title.len()));
            for (position, part) in parts.into_iter().enumerate() {
                let mut key = key.clone();
                if position > 0 {
                    key.name = format!("“{}”", part.metric.title);
                }
                all.push((key, part));
            }
        }
    }
    let longest = |(key, parts): (_, Vec<_>)| {
        let part = parts.into_iter().rev().max_by_key(Part::length)?;
        Some((key, part))
    };
    group_in_order(all)
        .into_iter()
        .filter_map(longest)
        .collect()
}

impl Part<'_> {
    fn length(&self) -> u64 {
        self.metric.main().samples.len()
    }
}

/// The speed of a download or of a tokenizer says nothing of the training.
fn is_plottable(metric: &Metric) -> bool {
    let name = &metric.name;
    let is_other_bar = name.role == Role::Bar && name.phase != Phase::Train;
    metric.is_series()
        && name.role != Role::Counter
        && name.phase != Phase::Preparation
        && !is_other_bar
}

fn key_of(metric: &Metric) -> Key<'_> {
    let label = &metric.name.label;
    let meaning = Meaning::of(label);
    let split = match (meaning.split, metric.name.phase) {
        (Split::Unstated, Phase::Evaluation) => Split::Validation,
        (Split::Unstated, _) => Split::Training,
        (stated, _) => stated,
    };
    let name = match &*meaning.name() {
        "" => label.to_lowercase(),
        "lr" => "learning rate".into(),
        name => name.into(),
    };
    Key {
        name,
        unit: &metric.name.unit,
        split,
    }
}
