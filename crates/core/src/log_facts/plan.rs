//! Whether a log without an end marker got as far as it planned to.

use super::Progress;
use super::metrics::Metric;
use crate::common::words::words;
use crate::formats::log::{Cadence, Point, Series};

/// The labels under which frameworks print how many steps they will take.
const STEP_SETTINGS: [&str; 13] = [
    "max steps",
    "max iter",
    "max iters",
    "max train steps",
    "train iters",
    "train steps",
    "total steps",
    "num steps",
    "steps",
    "optimization steps",
    "total optimization steps",
    "max update",
    "num iterations",
];

/// The labels under which frameworks print how many epochs they will take.
const EPOCH_SETTINGS: [&str; 6] = [
    "epochs",
    "max epochs",
    "num epochs",
    "max epoch",
    "n epochs",
    "num train epochs",
];

/// The last step's line, if that step is the last that was planned.
pub(super) fn planned_end_line(metrics: &[Metric], progress: &Progress) -> Option<u64> {
    let series = &*progress.series;
    let first = series.samples.first()?;
    let last = series.samples.last()?;
    let slack = step_slack(progress, first);
    let is_at_setting = setting_values(metrics, &STEP_SETTINGS)
        .reduce(f64::max)
        .is_some_and(|planned| reaches(last.step, planned, slack));

    let epoch_series = if last.epoch.is_finite() {
        Some(series)
    } else {
        epoch_counter(metrics)
    };
    let is_last_epoch = epoch_series.is_none_or(|epochs| is_in_last_epoch(epochs, metrics));
    let is_at_total = if series.name.cadence == Cadence::Epoch {
        epoch_series.is_some() && is_last_epoch
    } else {
        // A counter that runs through all epochs has the whole job as its total.
        let spans_epochs = progress.step_axis.epoch_starts.is_empty() && last.epoch > first.epoch;
        reaches(last.step, series.steps_planned, slack) && (is_last_epoch || spans_epochs)
    };
    (is_at_setting || is_at_total).then_some(last.line)
}

/// How far the last logged step of a whole job may be from the planned number.
fn step_slack(progress: &Progress, first: &Point) -> f64 {
    // The very last step may fall between two logged ones.
    let spacing = if progress.series.samples.is_pooled() || progress.is_bar() {
        1.0
    } else {
        progress.step_axis.spacing
    };
    // A counter that starts at 0 ends one short of the plan.
    if first.step == 0.0 {
        spacing
    } else {
        spacing - 1.0
    }
}

/// A series that is logged once an epoch and states how many there will be.
fn epoch_counter(metrics: &[Metric]) -> Option<&Series> {
    metrics
        .iter()
        .filter(|metric| metric.name.cadence == Cadence::Epoch)
        .map(Metric::main)
        .find(|series| series.epochs_planned > 0.0)
}

fn is_in_last_epoch(series: &Series, metrics: &[Metric]) -> bool {
    let (Some(first), Some(last)) = (series.samples.first(), series.samples.last()) else {
        return true;
    };
    let planned = if series.epochs_planned > 0.0 {
        Some(series.epochs_planned)
    } else {
        setting_values(metrics, &EPOCH_SETTINGS).last()
    };
    let slack = if first.epoch == 0.0 { 1.0 } else { 0.0 };
    planned.is_some_and(|planned| reaches(last.epoch.into(), planned, slack))
}

/// The positive values of the settings that the log prints under one of the labels.
fn setting_values(metrics: &[Metric], labels: &[&str]) -> impl Iterator<Item = f64> {
    let has_label = move |metric: &&Metric| {
        let printed = words(&metric.name.label).join(" ");
        labels
            .iter()
            .any(|label| printed == *label || printed.ends_with(&format!("param {label}")))
    };
    metrics
        .iter()
        .filter(|metric| !metric.is_series())
        .filter(has_label)
        .filter_map(Metric::last)
        .filter(|value| *value > 0.0)
}

fn reaches(value: f64, planned: f64, slack: f64) -> bool {
    value + slack >= planned && value <= planned + slack
}
