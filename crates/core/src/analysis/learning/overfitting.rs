//! Whether validation got worse for good while training went on improving.

use joblens_report::settings::Goal;

use super::curve::{Curve, Evaluation};
use crate::common::stats::{centre_and_spread, median, median_of};
use crate::formats::log::Point;
use crate::log_facts::loss::training_loss;
use crate::runs::Run;

/// So many of the last evaluations must all be worse than the best.
const TAIL: usize = 3;
/// Fewer evaluations than this show no trend.
const MIN_EVALUATIONS: usize = 4;
/// The training loss at a place is the median of this share of its values, up to there.
const LOSS_WINDOW: f64 = 0.1;
/// The training loss went on improving if it fell by this share.
const MIN_TRAINING_GAIN: f64 = 0.02;

/// How much worse than the best the last evaluations must be.
struct MinWorsening {
    /// As a share of the best value.
    share: f64,
    /// In standard deviations of the curve's jitter. The best of a level curve is 2 or 3 above it.
    jitters: f64,
}

const PLAIN: MinWorsening = MinWorsening {
    share: 0.03,
    jitters: 4.0,
};
/// This is enough for a score, if the validation loss has plainly risen too.
const BESIDE_LOSS: MinWorsening = MinWorsening {
    share: 0.015,
    jitters: 1.0,
};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Overfitting {
    /// The training loss fell from one value to the other, while validation got worse.
    Plain {
        training_loss: [f64; 2],
    },
    NotSeen,
    /// There are too few evaluations, or there is no training loss.
    Unknown,
}

impl Overfitting {
    /// `judged` is one of the run's `curves`.
    pub(super) fn new(run: &Run, judged: &Curve, goal: Goal, curves: &[Curve]) -> Self {
        let enough = judged.evaluations.len() >= MIN_EVALUATIONS;
        let Some((_, best)) = judged.best(goal).filter(|_| enough) else {
            return Self::Unknown;
        };
        let loss_has_risen = || {
            let losses = curves.iter().filter(|curve| curve.meaning.is_loss());
            let loss = losses.min_by_key(|curve| curve.meaning.preference());
            loss.is_some_and(|loss| has_worsened(loss, Goal::Min, &PLAIN))
        };
        let is_worse = has_worsened(judged, goal, &PLAIN)
            || (has_worsened(judged, goal, &BESIDE_LOSS) && loss_has_risen());
        if !is_worse {
            return Self::NotSeen;
        }
        match [&best, judged.last()].map(|at| training_loss_at(run, at)) {
            [Some(from), Some(to)] if from - to > MIN_TRAINING_GAIN * from.abs() => Self::Plain {
                training_loss: [from, to],
            },
            [Some(_), Some(_)] => Self::NotSeen,
            _ => Self::Unknown,
        }
    }

    pub(crate) fn is_plain(self) -> bool {
        matches!(self, Self::Plain { .. })
    }
}

fn has_worsened(curve: &Curve, goal: Goal, minimum: &MinWorsening) -> bool {
    let values: Vec<f64> = curve
        .evaluations
        .iter()
        .map(|evaluation| evaluation.value)
        .collect();
    let Some((position, best)) = curve.best(goal) else {
        return false;
    };
    if values.len() - position <= TAIL || values.iter().any(|value| !value.is_finite()) {
        return false;
    }
    let tail = &values[values.len() - TAIL..];
    let gaps: Vec<f64> = tail
        .iter()
        .map(|value| (value - best.value).abs())
        .collect();
    let least = (minimum.share * best.value.abs()).max(minimum.jitters * jitter(&values));
    median(&gaps) > least && gaps.iter().all(|gap| *gap > least / 2.0)
}

/// The standard deviation of the values around a smooth course, from their second differences.
fn jitter(values: &[f64]) -> f64 {
    let bend = |three: &[f64]| three[0] - 2.0 * three[1] + three[2];
    let bends: Vec<f64> = values.windows(3).map(bend).collect();
    let (_, spread) = centre_and_spread(&bends);
    // A second difference has 1 + 4 + 1 times the variance of one value.
    spread / 6f64.sqrt()
}

fn training_loss_at(run: &Run, at: &Evaluation) -> Option<f64> {
    let log = run.logs.iter().find(|log| log.path == at.path)?;
    let (points, end) = match training_loss(&log.metrics).map(|loss| loss.samples.points()) {
        Some(points) => (
            points,
            points.partition_point(|point| point.offset <= at.offset),
        ),
        // A tracker may keep each metric in a file of its own, all by the same steps.
        None => {
            let trackers = run.logs.iter().filter(|log| log.log.tracked.is_some());
            let losses = trackers.filter_map(|log| training_loss(&log.metrics));
            let points: &[Point] = losses
                .max_by_key(|loss| loss.samples.len())?
                .samples
                .points();
            let step = at.place.step?;
            (
                points,
                points.iter().rposition(|point| point.step <= step)? + 1,
            )
        }
    };
    let window = (LOSS_WINDOW * points.len() as f64).ceil() as usize;
    // Early in training the loss falls fast, so the window must not reach far back.
    let start = end - window.min(end.div_ceil(2));
    let loss = median_of(points[start..end].iter().map(|point| point.value));
    loss.is_finite().then_some(loss)
}
