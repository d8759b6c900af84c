//! Orders the runs of one task, and says how sure the lead is and which settings make it.

use std::collections::BTreeSet;

use joblens_report::RunId;
use joblens_report::settings::Goal;

use super::RunLearning;
use super::meaning::Meaning;
use super::task::Task;
use crate::analysis::compare::{
    Comparisons, MIN_REPEATS_ON_ONE_SIDE, is_chosen_setting, is_tuned_setting,
};
use crate::common::stats::{self, Estimate};
use crate::common::words::words;
use crate::runs::{RunSettings, Runs, group_in_order};

/// The runs of one task, with the best first.
pub(crate) struct Ranking {
    /// There are at least two.
    pub entries: Vec<Entry>,
    pub lead: Lead,
    /// Its entries are all runs of one configuration.
    pub is_of_repeats: bool,
    /// Nothing but the likeness of the runs shows that they share a task.
    pub is_by_likeness: bool,
}

/// One run, or the repeats of one configuration.
pub(crate) struct Entry {
    pub name: String,
    /// The best comes first.
    pub runs: Vec<RunId>,
    /// The best value of each of those.
    pub values: Vec<f64>,
    /// The name and the value of each setting that is not the same in all entries. Those that set
    /// this one apart from most others come first.
    pub settings: Vec<(String, String)>,
}

/// How the first entry stands against the second.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Lead {
    Tie,
    /// There are too few repeats to know the noise.
    Untested,
    /// The size of the lead, with its 95% interval.
    BeyondNoise(Estimate),
    WithinNoise(Estimate),
}

impl Ranking {
    pub(super) fn new(
        task: &Task,
        runs: &Runs,
        judged: &[Option<RunLearning>],
        comparisons: &Comparisons,
    ) -> Self {
        let of_run = |run: &RunId| Some((*run, judged[run.0].as_ref()?));
        let mut members: Vec<_> = task.runs.iter().filter_map(of_run).collect();
        let goal: Goal = members[0].1.goal;
        members.sort_by(|(_, a), (_, b)| goal.order(a.best.value, b.best.value));
        let values = members
            .iter()
            .map(|(run, learning)| (*run, learning.best.value));

        let configuration = |run: RunId| comparisons.of_run(run).map_or("", |found| &found.name);
        let mut groups = group_in_order(
            values
                .clone()
                .map(|(run, value)| (configuration(run), (run, value))),
        );
        let is_of_repeats = groups.len() == 1;
        if is_of_repeats {
            groups = values.map(|result| ("", vec![result])).collect();
        }
        let entry = |(name, repeats): (&str, Vec<(RunId, f64)>)| {
            let (ids, values): (Vec<RunId>, Vec<f64>) = repeats.into_iter().unzip();
            let name = if ids.len() > 1 {
                name
            } else {
                &runs[ids[0]].name
            };
            Entry {
                name: name.into(),
                runs: ids,
                values,
                settings: Vec::new(),
            }
        };
        let mut entries: Vec<Entry> = groups.into_iter().map(entry).collect();
        entries.sort_by(|a, b| goal.order(a.mean(), b.mean()));
        add_settings(&mut entries, runs);
        Self {
            lead: Lead::new(&entries[0], &entries[1]),
            entries,
            is_of_repeats,
            is_by_likeness: !task.is_certain,
        }
    }

    pub(crate) fn runs(&self) -> impl Iterator<Item = RunId> {
        self.entries.iter().flat_map(|entry| &entry.runs).copied()
    }

    /// The best run of the best entry.
    pub(crate) fn best_run(&self) -> RunId {
        self.entries[0].runs[0]
    }
}

impl Entry {
    pub(crate) fn mean(&self) -> f64 {
        stats::mean(&self.values)
    }
}

impl Lead {
    fn new(first: &Entry, second: &Entry) -> Self {
        let lead = (first.mean() - second.mean()).abs();
        if lead == 0.0 {
            return Self::Tie;
        }
        let (fewer, more) = if first.values.len() < second.values.len() {
            (&first.values, &second.values)
        } else {
            (&second.values, &first.values)
        };
        let margin = if fewer.len() > 1 {
            stats::welch_margin(fewer, more)
        } else if more.len() >= MIN_REPEATS_ON_ONE_SIDE {
            stats::margin_of_one_more(more)
        } else {
            0.0
        };
        let estimate = Estimate {
            value: lead,
            interval: Some([lead - margin, lead + margin]),
        };
        // Repeats that agree in every digit had one seed, and show nothing of the noise.
        if margin == 0.0 {
            Self::Untested
        } else if lead > margin {
            Self::BeyondNoise(estimate)
        } else {
            Self::WithinNoise(estimate)
        }
    }
}

/// A first result, such as `AUC: 0.79`, may be printed before the first step, as settings are.
fn without_results(mut settings: RunSettings) -> RunSettings {
    settings.retain(|name, setting| {
        !Meaning::of(name).is_plain() || setting.value.parse::<f64>().is_err()
    });
    settings
}

fn add_settings(entries: &mut [Entry], runs: &Runs) {
    let all: Vec<RunSettings> = entries
        .iter()
        .map(|entry| without_results(runs[entry.runs[0]].settings()))
        .collect();
    let names: BTreeSet<&str> = all
        .iter()
        .flat_map(|settings| settings.keys())
        .copied()
        .collect();
    let mut found: Vec<Vec<_>> = vec![Vec::new(); entries.len()];
    for name in names.into_iter().filter(|name| is_chosen_setting(name)) {
        let values = all.iter().enumerate();
        let values =
            values.filter_map(|(entry, settings)| Some((settings.get(name)?.value, entry)));
        let by_value = group_in_order(values);
        let stated: usize = by_value.iter().map(|(_, having)| having.len()).sum();
        let is_tuned = is_tuned_setting(name);
        if by_value.len() < 2 {
            continue;
        }
        for (value, having) in &by_value {
            let is_usual = having.len() * 2 > stated;
            let order = (is_usual, !is_tuned, words(name).len(), having.len());
            for &entry in having {
                found[entry].push((order, name, *value));
            }
        }
    }
    for (entry, mut settings) in entries.iter_mut().zip(found) {
        settings.sort_unstable();
        let owned = |(_, name, value): (_, &str, &str)| (name.into(), value.into());
        entry.settings = settings.into_iter().map(owned).collect();
    }
}
