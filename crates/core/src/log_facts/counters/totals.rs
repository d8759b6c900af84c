//! Parts the loops whose lines look alike, by their totals: `step 20/614` and `step 70/88`.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use super::joining::is_similar_length;
use crate::formats::log::measure::is_learning_rate;
use crate::formats::log::{Cadence, Phase, Point, Role, Series};
use crate::log_facts::series_ref::has_offset_between;

/// Bare counts with more totals than this are left together.
const MAX_TOTALS: usize = 50;
/// What seemed to be evaluation is the training if it takes this many times the steps.
const SWAP_FACTOR: usize = 3;

pub(super) fn parted(all: Vec<Arc<Series>>, launches: &[u64]) -> Vec<Arc<Series>> {
    let with_learning_rate = all
        .iter()
        .filter(|series| is_learning_rate(&series.name.label));
    let mut trained_totals: Vec<f32> = with_learning_rate
        .flat_map(|series| series.samples.points())
        .map(|point| point.total)
        .filter(|total| total.is_finite())
        .collect();
    trained_totals.dedup();

    let mut parted = Vec::with_capacity(all.len());
    for series in all {
        let name = &series.name;
        let has_steps = name.cadence == Cadence::Step && name.phase == Phase::Train;
        let stretches = if has_steps {
            stretches(series.samples.points())
        } else {
            Vec::new()
        };
        if stretches.len() < 2 {
            parted.push(series);
        } else if name.role == Role::Counter && series.wording.is_unnamed {
            parted.extend(by_total(&series));
        } else {
            let is_training = find_training(&series, &stretches, &trained_totals, launches);
            parted.extend(by_phase(&series, &stretches, &is_training));
        }
    }
    parted
}

/// The runs of points whose totals are alike.
fn stretches(points: &[Point]) -> Vec<Range<usize>> {
    let mut start = 0;
    let runs = points.chunk_by(|a, b| is_same_loop(a, b) || b.step >= a.step && !a.is_at_total());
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

/// For each stretch, whether it is training. A stretch with another total is evaluation if it falls
/// within an epoch of the training before it, or that training goes on after it.
fn find_training(
    series: &Series,
    stretches: &[Range<usize>],
    trained_totals: &[f32],
    launches: &[u64],
) -> Vec<bool> {
    let points = series.samples.points();
    let mut training = &points[stretches[0].end - 1];
    let mut is_training = vec![true];
    for (position, stretch) in stretches.iter().enumerate().skip(1) {
        let first = &points[stretch.start];
        let last = &points[stretch.end - 1];
        let mut next_stretches = stretches[position + 1..].iter().take(SWAP_FACTOR);
        let goes_on = next_stretches.any(|next| is_same_loop(training, &points[next.start]));
        // The summary of an epoch may stand between its training and its evaluation.
        let is_in_same_epoch = first.epoch == training.epoch && last.epoch == first.epoch;
        let trains = is_same_loop(training, first)
            || trained_totals.contains(&first.total)
            || has_offset_between(launches, training.offset, first.offset)
            || !(is_in_same_epoch || goes_on);
        if trains {
            training = last;
        }
        is_training.push(trains);
    }
    let length = |wanted: bool| -> usize {
        let own = stretches.iter().zip(&is_training);
        own.filter(|(_, is)| **is == wanted)
            .map(|(stretch, _)| stretch.len())
            .sum()
    };
    if trained_totals.is_empty() && length(false) > SWAP_FACTOR * length(true) {
        is_training.iter_mut().for_each(|is| *is = !*is);
    }
    is_training
}

fn by_phase(
    series: &Arc<Series>,
    stretches: &[Range<usize>],
    is_training: &[bool],
) -> Vec<Arc<Series>> {
    if !is_training.contains(&false) {
        return vec![Arc::clone(series)];
    }
    let part = |wanted: bool| {
        let own = stretches
            .iter()
            .zip(is_training)
            .filter(|(_, is)| **is == wanted);
        let indexes = own.flat_map(|(stretch, _)| stretch.clone());
        let samples = &series.samples;
        series.with_points(indexes.map(|index| (samples.points()[index], samples.pool_at(index))))
    };
    let mut evaluation = part(false);
    evaluation.name.phase = Phase::Evaluation;
    vec![Arc::new(part(true)), Arc::new(evaluation)]
}
