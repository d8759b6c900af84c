//! Finds the trackers' files that would only repeat or distort the curves of their run.

use std::cmp::Reverse;
use std::sync::Arc;

use joblens_report::text::file_name;
use rustc_hash::FxHashMap;

use super::places::{is_of, is_summary};
use super::{Home, Layout};
use crate::common::pattern::pattern;
use crate::formats::File;
use crate::formats::log::{Log, Phase, Series};
use crate::runs::folders::parent;
use crate::source::trackers::listing::Tracker;

/// Those of one home's logs that add nothing to the others.
pub(super) fn asides_among<'a>(logs: &[&'a File<Log>]) -> Vec<&'a File<Log>> {
    let of = |tracker| logs.iter().copied().filter(move |log| is_of(tracker, log));
    let mut asides = Vec::new();

    // Each checkpoint has the history up to its step.
    let mut states: Vec<_> = of(Tracker::Trainer).collect();
    states.sort_by_key(|log| Reverse((last_step(&log.content), values_in(&log.content))));
    asides.extend(states.into_iter().skip(1));

    // W&B keeps the console output twice, and a killed run has lost the end of either.
    let is_console = |log: &&File<Log>| !log.content.is_metrics_table();
    let mut consoles: Vec<_> = logs.iter().copied().filter(is_console).collect();
    consoles.sort_by_key(|log| {
        let lines = log
            .content
            .processes
            .iter()
            .map(|process| process.last_line)
            .max();
        (Reverse(lines), parent(&log.path).ends_with(".wandb"))
    });
    asides.extend(consoles.into_iter().skip(1));

    let curves: Vec<_> = logs.iter().filter(|log| log.content.length() > 1).collect();
    let adds_nothing = |log: &&File<Log>| {
        let is_timed_folder =
            pattern!(r"^\d{9,}\.\d+$").is_match(file_name(parent(&log.path)).as_bytes());
        let is_repeat = || {
            curves
                .iter()
                .any(|other| repeats(&log.content, &other.content))
        };
        log.content.length() <= 1
            && (log.content.series.is_empty()
                || is_timed_folder
                || is_hparams_summary(log)
                || is_repeat())
    };
    if !curves.is_empty() {
        asides.extend(of(Tracker::TensorBoard).filter(adds_nothing));
    }
    asides
}

/// Whether `add_hparams` wrote it, which logs its results at step 0.
fn is_hparams_summary(log: &File<Log>) -> bool {
    is_summary(&log.content) && last_step(&log.content) == 0
}

/// Whether a file's single results are of a step or a model that `curves` has evaluated before.
/// The Trainer opens another event file to evaluate the best model once it has restored that.
fn repeats(results: &Log, curves: &Log) -> bool {
    let is_repeat = |result: &Arc<Series>| {
        let curve = curves
            .series
            .iter()
            .find(|series| series.name == result.name);
        let both = curve.zip(result.samples.last());
        both.is_some_and(|(curve, late)| {
            let mut points = curve.samples.points().iter();
            points.any(|point| point.step == late.step || point.value == late.value)
        })
    };
    let all = results.series.iter();
    all.filter(|series| series.name.phase == Phase::Evaluation)
        .any(is_repeat)
}

/// The Trainer ends its MLflow run with the training, so a later `evaluate()` opens another. This
/// gives each such home that of the run whose model it evaluated again.
pub(super) fn evaluated_by_trainers<'a>(
    by_home: &[(&'a Home, Vec<&File<Log>>)],
) -> FxHashMap<&'a Home, &'a Home> {
    let mut trained: FxHashMap<u64, &Home> = FxHashMap::default();
    let mut evaluated = Vec::new();
    for (home, logs) in by_home
        .iter()
        .filter(|(home, _)| home.layout == Layout::Mlflow)
    {
        let has_curves = logs.iter().any(|log| log.content.length() > 1);
        let series = logs.iter().flat_map(|log| &log.content.series);
        let losses = series.filter(|series| series.name.label == "eval_loss");
        for point in losses.flat_map(|loss| loss.samples.points()) {
            let loss = point.value.to_bits();
            if has_curves {
                trained.insert(loss, home);
            } else {
                evaluated.push((*home, loss));
            }
        }
    }
    let with_run = |(home, loss)| Some((home, *trained.get(&loss)?));
    evaluated.into_iter().filter_map(with_run).collect()
}

fn last_step(log: &Log) -> u64 {
    let lasts = log.series.iter().filter_map(|series| series.samples.last());
    lasts.map(|point| point.step as u64).max().unwrap_or(0)
}

pub(super) fn values_in(log: &Log) -> u64 {
    log.series.iter().map(|series| series.samples.len()).sum()
}
