//! Finds the runs whose results may be held against each other.
//!
//! They must be judged by the same metric, nothing may show that their data differ, and something
//! must show that they share a task. An equal label alone shows nothing.

use std::collections::{BTreeMap, BTreeSet};

use joblens_report::RunId;
use joblens_report::settings::Goal;

use super::RunLearning;
use super::data::{DataSetting, data_sets_in};
use crate::common::stats::median_of;
use crate::common::words::without_digits;
use crate::log_facts::AnalysedLog;
use crate::log_facts::loss::training_loss;
use crate::runs::{Run, Runs};

/// A run is held against this many of a group's runs, so that the work does not grow as a square.
const MAX_COMPARED_RUNS: usize = 32;
/// Two runs of one program share at least this part of their labels, or of their settings' names.
const MIN_OVERLAP: f64 = 0.7;
/// The first training losses of one task differ by at most this factor.
const MAX_START_FACTOR: f64 = 1.5;
/// The size of the validation data is worked out from rounded figures, and is right to this share.
const SIZE_TOLERANCE: f64 = 0.02;
/// A score above this, beside one of at most 1, is a percentage beside a share.
const MIN_PERCENTAGE: f64 = 20.0;
/// So many of the first evaluations are at the same steps in runs of one schedule.
const SCHEDULE_LENGTH: usize = 2;

/// Runs that may be ranked together. There are at least two.
pub(super) struct Task {
    pub runs: Vec<RunId>,
    /// The files name the same data for all, or the user says that the task is one.
    pub is_certain: bool,
}

/// What a run shows of its task.
struct Traits<'a> {
    run: &'a Run,
    learning: &'a RunLearning,
    labels: BTreeSet<&'a str>,
    setting_names: BTreeSet<&'a str>,
    /// The settings that bear on the task.
    data: BTreeMap<&'a str, DataSetting>,
    /// The well-known data sets in the run's name.
    named_data: Vec<String>,
    /// Its log begins training again from the start, perhaps with other settings than its first.
    has_started_over: bool,
    first_loss: Option<f64>,
    validation_size: Option<f64>,
}

pub(super) fn group(runs: &Runs, judged: &[Option<RunLearning>], is_one_task: bool) -> Vec<Task> {
    let mut groups: Vec<Vec<Traits>> = Vec::new();
    for (run, learning) in runs.all.iter().zip(judged) {
        let Some(learning) = learning else {
            continue;
        };
        // A run may show that two groups are one.
        let mut joined = vec![Traits::new(run, learning)];
        for mut group in std::mem::take(&mut groups) {
            if may_join(&group, &joined, is_one_task) {
                group.append(&mut joined);
                joined = group;
            } else {
                groups.push(group);
            }
        }
        groups.push(joined);
    }
    groups.retain(|group| group.len() > 1);
    let task = |group: &Vec<Traits>| {
        let mut runs: Vec<RunId> = group.iter().map(|traits| traits.run.id).collect();
        runs.sort_unstable();
        let is_certain =
            is_one_task || group.iter().all(|traits| traits.names_same_data(&group[0]));
        Task { runs, is_certain }
    };
    groups.iter().map(task).collect()
}

fn may_join(group: &[Traits], others: &[Traits], is_one_task: bool) -> bool {
    let compared = group.iter().take(MAX_COMPARED_RUNS);
    let mut pairs =
        compared.flat_map(|a| others.iter().take(MAX_COMPARED_RUNS).map(move |b| (a, b)));
    if !group[0].has_same_metric(&others[0]) {
        return false;
    }
    if is_one_task {
        return true;
    }
    let has_conflict = pairs.clone().any(|(a, b)| a.conflicts_with(b));
    !has_conflict && pairs.any(|(a, b)| a.is_akin_to(b))
}

impl<'a> Traits<'a> {
    fn new(run: &'a Run, learning: &'a RunLearning) -> Self {
        let settings = run.settings();
        let is_likelihood = learning.curve.meaning.is_likelihood();
        let data = settings.iter().filter_map(|(name, setting)| {
            Some((*name, DataSetting::new(name, setting.value, is_likelihood)?))
        });
        let log = run.logs.iter().find(|log| log.path == learning.best.path);
        let metrics = log.map_or(&[][..], |log| &log.metrics);
        // A tracker may have a file for each metric, or a console log beside it.
        let trackers = run.logs.iter().filter(|log| log.log.tracked.is_some());
        let mut tracked: Vec<_> = trackers.flat_map(|log| &log.metrics).collect();
        // A closing summary is no metric, unless the run has only single results.
        let has_curves = tracked.iter().any(|metric| metric.is_series());
        tracked.retain(|metric| metric.is_series() || !has_curves);
        let printed = metrics
            .iter()
            .filter(|metric| metric.is_series() && tracked.is_empty());
        let series = printed.chain(tracked.iter().copied());
        let first_loss = run.logs.iter().find_map(|log| {
            let points = training_loss(&log.metrics)?.samples.points();
            points
                .iter()
                .map(|at| at.value)
                .find(|loss| loss.is_finite())
        });
        // Hugging Face's Trainer gives the seconds and the rate of each validation.
        let values = |ending: &str| {
            let is_wanted = |label: &str| label.starts_with("eval") && label.ends_with(ending);
            let metric = metrics
                .iter()
                .find(|metric| is_wanted(&metric.name.label))?;
            Some(metric.main().samples.points().iter().map(|at| at.value))
        };
        let sizes = values("runtime").zip(values("samples_per_second"));
        Self {
            run,
            learning,
            labels: series.map(|metric| &*metric.name.label).collect(),
            data: data.collect(),
            setting_names: settings.into_keys().collect(),
            named_data: data_sets_in(&run.given_name),
            has_started_over: log.is_some_and(|log| has_started_over(log)),
            first_loss,
            validation_size: sizes
                .map(|(times, rates)| median_of(times.zip(rates).map(|(a, b)| a * b))),
        }
    }

    fn has_same_metric(&self, other: &Self) -> bool {
        let (own, other) = (self.learning, other.learning);
        // One may give as a percentage what the other gives as a share.
        let is_score =
            own.goal == Goal::Max && own.best.value.max(other.best.value) > MIN_PERCENTAGE;
        let is_on_other_scale = (own.curve.label != other.curve.label || is_score)
            && !own.curve.meaning.is_loss()
            && (own.best.value > 1.0) != (other.best.value > 1.0);
        own.curve.meaning == other.curve.meaning && own.goal == other.goal && !is_on_other_scale
    }

    fn shared_data<'b>(
        &'b self,
        other: &'b Self,
    ) -> impl Iterator<Item = (&'b DataSetting, &'b DataSetting)> {
        let own = self.data.iter();
        own.filter_map(|(name, own)| Some((own, other.data.get(name)?)))
    }

    fn names_same_data(&self, other: &Self) -> bool {
        self.shared_data(other)
            .any(|(own, other)| own.is_telling && own.value == other.value)
    }

    /// It is absent unless both sizes are known.
    fn has_same_size(&self, other: &Self) -> Option<bool> {
        let (own, other) = self.validation_size.zip(other.validation_size)?;
        Some((own - other).abs() <= SIZE_TOLERANCE * own.max(other))
    }

    fn conflicts_with(&self, other: &Self) -> bool {
        let names_same_data = self.names_same_data(other);
        let differs = |(own, other): (&DataSetting, &DataSetting)| {
            own.value != other.value && !(own.is_minor && names_same_data)
        };
        let names = [&self.named_data, &other.named_data];
        self.shared_data(other).any(differs)
            || self.has_same_size(other) == Some(false)
            || (names[0] != names[1] && names.iter().all(|name| !name.is_empty()))
    }

    /// Whether anything shows that the two share a task.
    fn is_akin_to(&self, other: &Self) -> bool {
        let are_current = !self.has_started_over && !other.has_started_over;
        if are_current && self.names_same_data(other) {
            return true;
        }
        let has_same_program = are_current && overlaps(&self.setting_names, &other.setting_names);
        let starts_alike = match (self.first_loss, other.first_loss) {
            (Some(own), Some(other)) => (own / other).ln().abs() <= MAX_START_FACTOR.ln(),
            _ => has_same_program,
        };
        let has_same_size = self.has_same_size(other) == Some(true);
        let is_one_family = without_digits(&self.run.name) == without_digits(&other.run.name);
        let is_sibling = has_same_program || is_one_family || self.has_same_schedule(other);
        overlaps(&self.labels, &other.labels)
            && ((starts_alike && (is_sibling || has_same_size))
                || (has_same_program && has_same_size))
    }

    fn has_same_schedule(&self, other: &Self) -> bool {
        let own = self.learning.curve.evaluations.iter();
        let mut pairs = own
            .zip(&other.learning.curve.evaluations)
            .take(SCHEDULE_LENGTH);
        pairs.all(|(own, other)| own.place == other.place)
    }
}

pub(super) fn has_started_over(log: &AnalysedLog) -> bool {
    log.progress.as_ref().is_some_and(|progress| {
        let axis = &progress.step_axis;
        axis.launches.len() > 1 && axis.steps[axis.last_launch().start] <= axis.steps[0]
    })
}

fn overlaps(own: &BTreeSet<&str>, other: &BTreeSet<&str>) -> bool {
    let shared = own.intersection(other).count();
    shared > 0 && shared as f64 >= MIN_OVERLAP * own.len().max(other.len()) as f64
}
