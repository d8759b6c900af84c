//! Spikes of the training loss, and NaNs that it came back from.

use crate::common::stats::centre_and_spread;
use crate::formats::log::measure::Measure;
use crate::formats::log::{Phase, Series};
use crate::log_facts::metrics::Metric;
use crate::log_facts::step_axis::StepAxis;
use crate::runs::Run;

/// A value is held against this many before it.
const WINDOW: usize = 30;
const MIN_BEFORE: usize = 12;

pub(crate) struct Trouble {
    pub step: f64,
    pub line: u64,
    pub value: f64,
    pub usual: f64,
}

#[derive(Default)]
pub(crate) struct LossTroubles<'a> {
    pub path: &'a str,
    /// What the steps count.
    pub noun: &'static str,
    pub spikes: Vec<Trouble>,
    pub passing_nans: Vec<Trouble>,
}

pub(crate) fn training_loss(metrics: &[Metric]) -> Option<&Series> {
    let losses = metrics
        .iter()
        .filter(|metric| metric.measure == Measure::Loss && metric.name.phase == Phase::Train);
    losses
        .rev()
        .map(Metric::main)
        .max_by_key(|series| series.samples.len())
}

pub(crate) fn loss_troubles<'a>(run: &'a Run) -> LossTroubles<'a> {
    let logs = run.attempts.last().into_iter().flatten().rev();
    let losses = logs.filter_map(|log| Some((log, training_loss(&log.metrics)?)));
    let Some((log, series)) = losses.max_by_key(|(_, series)| series.samples.len()) else {
        return LossTroubles::default();
    };
    let (step_axis, points) = (StepAxis::of(series), series.samples.points());
    let mut found = LossTroubles {
        path: &*log.path,
        noun: step_axis.unit.noun(),
        ..LossTroubles::default()
    };
    let broke_at = log
        .outcome
        .failure
        .as_ref()
        .filter(|failure| failure.text == crate::log_facts::outcome::LASTING_NAN)
        .map(|failure| failure.line);
    let mut before: Vec<f64> = Vec::new();
    for index in step_axis
        .last_launch()
        .take_while(|index| broke_at.is_none_or(|line| points[*index].line < line))
    {
        let (pool, window) = (
            series.samples.pool_at(index),
            &before[before.len().saturating_sub(WINDOW)..],
        );
        let trouble = |value, usual| Trouble {
            step: step_axis.steps[index],
            line: points[index].line,
            value,
            usual,
        };
        if !points[index].value.is_finite() {
            found
                .passing_nans
                .push(trouble(points[index].value, f64::NAN));
            continue;
        }
        let highest = window.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        // Cheap tests first: a long series has tens of thousands of windows.
        if window.len() >= MIN_BEFORE && highest > 0.0 && pool.max > 1.2 * highest {
            let (usual, spread) = centre_and_spread(window);
            // Near 0, a loss jumps many times over with every hard batch.
            let is_large =
                pool.max - usual > (12.0 * spread).max(0.3 * usual).max(0.15 * before[0]);
            // An epoch's running mean starts from one batch.
            let since_wrap = step_axis.epoch_starts[..step_axis
                .epoch_starts
                .partition_point(|wrap| *wrap <= index)]
                .last()
                .map(|wrap| index - wrap);
            let is_large = is_large && since_wrap.is_none_or(|count| count >= MIN_BEFORE);
            found
                .spikes
                .extend(is_large.then(|| trouble(pool.max, usual)));
        }
        before.push(pool.max);
    }
    found
}
