//! Spikes of the training loss, and NaNs that it came back from.

use std::sync::Arc;

use crate::common::stats::centre_and_spread;
use crate::log_facts::AnalysedLog;
use crate::log_facts::incident::Symptom;
use crate::log_facts::loss::training_loss;
use crate::log_facts::step_axis::{StepAxis, StepUnit};
use crate::runs::Attempt;

/// A value is compared with at most this many before it.
const WINDOW: usize = 30;
/// A value needs this many before it, in its launch and in its epoch, to be a spike.
const MIN_VALUES_BEFORE: usize = 12;
/// A spike is more than this many times the highest value in its window.
const MIN_RATIO_TO_HIGHEST: f64 = 1.2;
/// A spike rises above the window's median by more than this many of the window's spreads.
const MIN_RISE_IN_SPREADS: f64 = 12.0;
/// A spike rises by more than this share of the window's median.
const MIN_RISE_OF_MEDIAN: f64 = 0.3;
/// A spike rises by more than this share of the launch's first loss. Near 0, a loss jumps many
/// times over with every hard batch.
const MIN_RISE_OF_FIRST: f64 = 0.15;

/// What went wrong with the loss in the last launch, before it became NaN for good.
pub(crate) struct LossTroubles {
    /// The log that has the loss.
    pub path: Arc<str>,
    /// What the steps of the spikes and NaNs count.
    pub unit: StepUnit,
    pub spikes: Vec<Spike>,
    pub passing_nans: Vec<PassingNan>,
}

pub(crate) struct Spike {
    pub step: f64,
    pub line: u64,
    pub value: f64,
    /// The median of the values before it.
    pub usual: f64,
}

/// A loss that is not finite, and did not fail its log.
pub(crate) struct PassingNan {
    pub step: f64,
    pub line: u64,
}

impl LossTroubles {
    /// Looks at the longest training loss of the attempt, if it has one.
    pub(super) fn new(attempt: &Attempt) -> Option<Self> {
        let (log, series) = attempt
            .logs
            .iter()
            .rev()
            .filter_map(|log| Some((log, training_loss(&log.metrics)?)))
            .max_by_key(|(_, series)| series.samples.len())?;
        let step_axis = StepAxis::of(series);
        let mut troubles = Self {
            path: Arc::clone(&log.path),
            unit: step_axis.unit,
            spikes: Vec::new(),
            passing_nans: Vec::new(),
        };
        let lasting_nan_line = lasting_nan_line(log);
        let points = series.samples.points();
        let mut earlier_values = Vec::new();
        for index in step_axis.last_launch() {
            let step = step_axis.steps[index];
            let line = points[index].line;
            if lasting_nan_line.is_some_and(|nan_line| line >= nan_line) {
                break;
            }
            if !points[index].value.is_finite() {
                troubles.passing_nans.push(PassingNan { step, line });
                continue;
            }
            let value = series.samples.pool_at(index).max;
            if let Some(usual) = usual_if_spike(value, &earlier_values)
                && !is_early_in_epoch(index, &step_axis)
            {
                troubles.spikes.push(Spike {
                    step,
                    line,
                    value,
                    usual,
                });
            }
            earlier_values.push(value);
        }
        Some(troubles)
    }

    /// The spike that rises most above the values before it.
    pub(crate) fn worst_spike(&self) -> Option<&Spike> {
        let rise = |spike: &Spike| spike.value - spike.usual;
        self.spikes
            .iter()
            .max_by(|a, b| rise(a).total_cmp(&rise(b)))
    }
}

fn lasting_nan_line(log: &AnalysedLog) -> Option<u64> {
    let failure = log.outcome.failure.as_ref()?;
    matches!(failure.symptom, Symptom::LastingNan { .. }).then_some(failure.line)
}

/// The median of the values just before `value`, if `value` is a spike above them.
fn usual_if_spike(value: f64, earlier_values: &[f64]) -> Option<f64> {
    let window = &earlier_values[earlier_values.len().saturating_sub(WINDOW)..];
    let highest = window.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    // The cheap tests come first, because a long series has tens of thousands of windows.
    let stands_out = window.len() >= MIN_VALUES_BEFORE
        && highest > 0.0
        && value > MIN_RATIO_TO_HIGHEST * highest;
    if !stands_out {
        return None;
    }
    let (usual, spread) = centre_and_spread(window);
    let min_rise = (MIN_RISE_IN_SPREADS * spread)
        .max(MIN_RISE_OF_MEDIAN * usual)
        .max(MIN_RISE_OF_FIRST * earlier_values[0]);
    (value - usual > min_rise).then_some(usual)
}

/// A loss that is an epoch's running mean jumps at first, while it is the mean of few batches.
fn is_early_in_epoch(index: usize, step_axis: &StepAxis) -> bool {
    let starts = &step_axis.epoch_starts;
    let begun = &starts[..starts.partition_point(|start| *start <= index)];
    begun
        .last()
        .is_some_and(|start| index - start < MIN_VALUES_BEFORE)
}
