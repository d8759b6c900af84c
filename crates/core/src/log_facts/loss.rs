//! A log's training loss, and where it became NaN for good.

use super::incident::{Incident, Origin, Symptom};
use super::metrics::Metric;
use super::points::points_before;
use super::step_axis::{StepAxis, StepUnit};
use super::{SeriesRef, stated};
use crate::common::words::{has_word, words};
use crate::formats::log::{Cadence, EventKind, FailureKind};

/// A loss has failed if this many of its last values are NaN. One may be a passing overflow.
const MIN_LASTING_NANS: u64 = 2;

/// The gradients may overflow for a few steps, while fp16 looks for its scale.
const MIN_NAN_GRADIENTS: u64 = 5;

/// The longest series of a loss in training, or the first of several that are as long.
pub(crate) fn training_loss(metrics: &[Metric]) -> Option<&SeriesRef> {
    metrics
        .iter()
        .filter(|metric| metric.is_training_loss())
        .filter(|metric| metric.name.cadence != Cadence::None || metric.total.count > 0)
        .map(Metric::main)
        .rev()
        .max_by_key(|series| series.samples.len())
}

/// The first NaN, from the byte offset `from` on, of a training loss that ends as NaN.
pub(super) fn lasting_nan(origin: Origin, metrics: &[Metric], from: u64) -> Option<Incident> {
    let series = training_loss(metrics)?;
    let samples = &series.samples;
    let (tail_start, tail_length) = samples.bad_tail()?;
    if tail_length < MIN_LASTING_NANS {
        return None;
    }
    let points = samples.points();
    let tail_index = points_before(points, tail_start.offset).len();
    // Overflows shortly before the tail belong to it, but not those of long before.
    let search_start = if samples.is_pooled() {
        tail_index
    } else {
        tail_index.saturating_sub(tail_length as usize)
    };
    let index = (search_start..points.len())
        .find(|&index| !points[index].value.is_finite() && points[index].offset >= from)?;
    // A pooled point stands for many lines, while the start of the tail is known exactly.
    let first_nan = if samples.is_pooled() {
        tail_start
    } else {
        points[index]
    };
    let step_axis = StepAxis::of(series);
    let step = (step_axis.unit == StepUnit::Step)
        .then(|| step_axis.steps[index] - (points[index].step - first_nan.step));
    Some(Incident {
        log: Some(origin.log),
        time: stated(first_nan.time),
        symptom: Symptom::LastingNan { step },
        process_id: series.process_id.clone(),
        rank: series.process_id.best_rank().or(origin.rank),
        ..Incident::new(
            FailureKind::NanLoss,
            EventKind::Cause,
            origin.path,
            first_nan.line,
        )
    })
}

/// The step of a training loss whose last value is NaN, even if that is the only such value.
pub(super) fn last_step_if_nan(metrics: &[Metric]) -> Option<f64> {
    let series = training_loss(metrics)?;
    series.samples.bad_tail()?;
    let step_axis = StepAxis::of(series);
    let last = step_axis.steps.last().copied();
    last.filter(|_| step_axis.unit == StepUnit::Step)
}

/// The line from which the gradients' norm is NaN to the end. Some trainers then print a loss of 0.
pub(crate) fn nan_gradients_from(metrics: &[Metric]) -> Option<u64> {
    let is_norm = |metric: &&Metric| {
        let own = words(&metric.name.label);
        has_word(&own, &["grad", "gradient"]) && has_word(&own, &["norm"])
    };
    let series = metrics.iter().find(is_norm)?.main();
    let (first, length) = series.samples.bad_tail()?;
    (length >= MIN_NAN_GRADIENTS).then_some(first.line)
}
