//! How well each run learned, and which learned best.
//!
//! The runs, their saves and their configurations go in, and [`Learning`] comes out:
//!
//! 1. `meaning` reads from a label what a metric measures, and on which data.
//! 2. `results` finds a log's results of validation, `placement` gives each its step, and `curve`
//!    joins those of a run's attempts.
//! 3. `selection` picks the metric that a run is judged by.
//! 4. `overfitting` and `checkpoint` judge one run by that curve.
//! 5. `task` finds the runs that may be held against each other, partly by their `data`, and
//!    `ranking` orders them.

mod checkpoint;
mod curve;
mod data;
mod epoch_lines;
mod meaning;
mod overfitting;
mod placement;
mod ranking;
mod results;
mod selection;
mod task;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use joblens_report::settings::Goal;
use joblens_report::{RunId, Settings};

pub(crate) use self::checkpoint::Keep;
pub(crate) use self::curve::{Curve, Evaluation, curves_of};
pub(crate) use self::meaning::{Meaning, Split};
pub(crate) use self::overfitting::Overfitting;
pub(crate) use self::placement::{Place, Ruler};
pub(crate) use self::ranking::{Entry, Lead, Ranking};
use super::compare::Comparisons;
use super::health::{Health, RunHealth};
use crate::log_facts::AnalysedLog;
use crate::runs::{Run, Runs};

pub(crate) struct Learning {
    /// In the order of the runs' ids.
    runs: Vec<Option<RunLearning>>,
    /// One for each task that several runs share. The largest comes first.
    pub rankings: Vec<Ranking>,
    /// The labels of all metrics that a run could be judged by.
    pub labels: Vec<String>,
    /// The user chose a metric, and some run has it.
    pub has_chosen_metric: bool,
}

/// How well one run learned.
pub(crate) struct RunLearning {
    /// The metric that it is judged by.
    pub curve: Curve,
    pub goal: Goal,
    pub best: Evaluation,
    pub overfitting: Overfitting,
    pub keep: Option<Keep>,
    /// Its log has an earlier training with results, and then begins again from the start.
    pub has_earlier_training: bool,
}

impl Learning {
    pub(crate) fn new(
        runs: &Runs,
        health: &Health,
        comparisons: &Comparisons,
        settings: &Settings,
    ) -> Self {
        let mut labels = Vec::new();
        let mut judged = Vec::new();
        let mut has_chosen_metric = false;
        for run in &runs.all {
            let curves = curve::curves_of(run);
            labels.extend(curves.iter().map(|curve| curve.label.clone()));
            has_chosen_metric |= selection::chosen(&curves, &settings.learning).is_some();
            judged.push(RunLearning::new(run, health.of(run.id), curves, settings));
        }
        labels.sort_unstable();
        labels.dedup();
        let tasks = task::group(runs, &judged, settings.learning.is_one_task);
        let rank = |task| Ranking::new(task, runs, &judged, comparisons);
        let mut rankings: Vec<Ranking> = tasks.iter().map(rank).collect();
        rankings.sort_by_key(|ranking| std::cmp::Reverse(ranking.runs().count()));
        Self {
            runs: judged,
            rankings,
            labels,
            has_chosen_metric,
        }
    }

    /// It is absent if the run has no result of validation.
    pub(crate) fn of(&self, run: RunId) -> Option<&RunLearning> {
        self.runs[run.0].as_ref()
    }

    /// The runs that have a result of validation.
    pub(crate) fn judged(&self) -> impl Iterator<Item = (RunId, &RunLearning)> {
        (0..self.runs.len()).filter_map(|id| Some((RunId(id), self.of(RunId(id))?)))
    }

    /// A run outside a ranking whose value of the same metric is better than that of its first.
    pub(crate) fn better_outside(&self, ranking: &Ranking) -> Option<(RunId, &RunLearning)> {
        let best = self.of(ranking.best_run())?;
        let is_better = |(_, other): &(RunId, &RunLearning)| {
            other.curve.label == best.curve.label
                && best.goal.order(other.best.value, best.best.value).is_lt()
        };
        let mut better = self.judged().filter(is_better);
        better.find(|(run, _)| ranking.runs().all(|ranked| ranked != *run))
    }

    /// The best of all runs. There is none in a tie, or unless most of them share the only task.
    pub(crate) fn best_run(&self) -> Option<RunId> {
        let [only] = &self.rankings[..] else {
            return None;
        };
        let has_most = only.runs().count() * 2 > self.judged().count();
        (has_most && only.lead != Lead::Tie && self.better_outside(only).is_none())
            .then(|| only.best_run())
    }
}

impl RunLearning {
    fn new(
        run: &Run,
        health: &RunHealth,
        mut curves: Vec<Curve>,
        settings: &Settings,
    ) -> Option<Self> {
        let (position, goal) = selection::select(run, &curves, &settings.learning)?;
        let overfitting = Overfitting::new(run, &curves[position], goal, &curves);
        let curve = curves.swap_remove(position);
        let first = &curve.evaluations[0];
        let has_earlier_result = |log: &Arc<AnalysedLog>| {
            let own = log
                .metrics
                .iter()
                .filter(|metric| metric.name.label == curve.label);
            let mut firsts = own.filter_map(|metric| metric.main().samples.first());
            let start = log
                .progress
                .as_ref()
                .map(|progress| progress.first_of_last_launch().line);
            log.path == first.path
                && task::has_started_over(log)
                && firsts.any(|point| Some(point.line) < start && point.line < first.line)
        };
        Some(Self {
            has_earlier_training: run.logs.iter().any(has_earlier_result),
            best: curve.best(goal)?.1,
            keep: Keep::new(&curve, goal, health),
            curve,
            goal,
            overfitting,
        })
    }
}
