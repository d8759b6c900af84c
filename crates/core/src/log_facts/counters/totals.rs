//! Splits the loops whose lines look alike, by their totals: `step 20/614` and `step 70/88`.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use super::joining::is_similar_length;
use crate::formats::log::measure::is_learning_rate;
use crate::formats::log::{Cadence, Phase, Point, Role, Series};
use crate::log_facts::points::has_offset_between;

/// Bare counts with more totals than this are left together.
const MAX_TOTALS: usize = 50;
/// What seemed to be evaluation is the training if it takes this many times the steps.
const SWAP_FACTOR: usize = 3;
/// Training goes on after a stretch if it is among this many stretches that follow.
const MAX_STRETCHES_AHEAD: usize = 3;

pub(super) fn split(all: Vec<Arc<Series>>, launches: &[u64]) -> Vec<Arc<Series>> {
    let with_learning_rate = all
        .iter()
        .filter(|series| is_learning_rate(&series.name.label));
    let mut trained_totals: Vec<f32> = with_learning_rate
        .flat_map(|series| series.samples.points())
        .map(|point| point.total)
        .filter(|total| total.is_finite())
        .collect();
    trained_totals.dedup();

    let mut parts = Vec::with_capacity(all.len());
    for series in all {
        let name = &series.name;
        let has_steps = name.cadence == Cadence::Step && name.phase == Phase::Train;
        let stretches = if has_steps {
            stretches(series.samples.points())
        } else {
            Vec::new()
        };
        if stretches.len() < 2 {
            parts.push(series);
        } else if name.role == Role::Counter && series.wording.is_unnamed {
            parts.extend(by_total(&series));
        } else {
            let phases = phases(&series, &stretches, &trained_totals, launches);
            parts.extend(by_phase(&series, &stretches, &phases));
        }
    }
    parts
}

/// The runs of points whose totals are alike.
fn stretches(points: &[Point]) -> Vec<Range<usize>> {
    let mut start = 0;
    let counts_on = |a: &Point, b: &Point| b.step >= a.step && !a.is_at_total();
    let runs = points.chunk_by(|a, b| is_same_loop(a, b) || counts_on(a, b));
    runs.map(|run| {
        start += run.len();
        start - run.len()..start
    })
    .collect()
}

fn is_same_loop(own: &Point, other: &Point) -> bool {
    let lacks_total = own.total.is_nan() || other.total.is_nan();
    lacks_total || is_similar_length(own.total.into(), other.total.into())
}

/// Bare counts have no label to tell them apart, so each total is a loop of its own.
fn by_total(series: &Arc<Series>) -> Vec<Arc<Series>> {
    let mut of_total: BTreeMap<u64, Vec<_>> = BTreeMap::new();
    for (point, values) in series.samples.iter() {
        of_total
            .entry(point.total as u64)
            .or_default()
            .push((*point, values));
    }
    if of_total.len() > MAX_TOTALS {
        return vec![Arc::clone(series)];
    }
    let part = |(total, points)| {
        let mut part = series.with_points(points);
        part.name.bar_length = total;
        Arc::new(part)
    };
    of_total.into_iter().map(part).collect()
}

/// The phase of each stretch. A stretch with another total is evaluation if it falls within an
/// epoch of the training before it, or that training goes on after it.
fn phases(
    series: &Series,
    stretches: &[Range<usize>],
    trained_totals: &[f32],
    launches: &[u64],
) -> Vec<Phase> {
    let points = series.samples.points();
    let mut training = &points[stretches[0].end - 1];
    let mut phases = vec![Phase::Train];
    for (position, stretch) in stretches.iter().enumerate().skip(1) {
        let first = &points[stretch.start];
        let last = &points[stretch.end - 1];
        let mut next_stretches = stretches[position + 1..].iter().take(MAX_STRETCHES_AHEAD);
        let goes_on = next_stretches.any(|next| is_same_loop(training, &points[next.start]));
        // The summary of an epoch may stand between its training and its evaluation.
        let is_in_same_epoch = first.epoch == training.epoch && last.epoch == first.epoch;
        let trains = is_same_loop(training, first)
            || trained_totals.contains(&first.total)
            || has_offset_between(launches, training.offset, first.offset)
            || !(is_in_same_epoch || goes_on);
        if trains {
            training = last;
            phases.push(Phase::Train);
        } else {
            phases.push(Phase::Evaluation);
        }
    }
    let length = |phase| indexes_in(phase, stretches, &phases).count();
    if trained_totals.is_empty() && length(Phase::Evaluation) > SWAP_FACTOR * length(Phase::Train) {
        for phase in &mut phases {
            *phase = match phase {
                Phase::Train => Phase::Evaluation,
                _ => Phase::Train,
            };
        }
    }
    phases
}

/// The indexes of all points in the stretches of one phase.
fn indexes_in(
    wanted: Phase,
    stretches: &[Range<usize>],
    phases: &[Phase],
) -> impl Iterator<Item = usize> {
    let all = stretches.iter().zip(phases);
    all.filter(move |(_, phase)| **phase == wanted)
        .flat_map(|(stretch, _)| stretch.clone())
}

fn by_phase(
    series: &Arc<Series>,
    stretches: &[Range<usize>],
    phases: &[Phase],
) -> Vec<Arc<Series>> {
    if !phases.contains(&Phase::Evaluation) {
        return vec![Arc::clone(series)];
    }
    let samples = &series.samples;
    let part = |phase| {
        let indexes = indexes_in(phase, stretches, phases);
        let points = indexes.map(|index| (samples.points()[index], samples.pool_at(index)));
        let mut part = series.with_points(points);
        part.name.phase = phase;
        Arc::new(part)
    };
    vec![part(Phase::Train), part(Phase::Evaluation)]
}
