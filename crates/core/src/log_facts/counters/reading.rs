//! What one series' counter is, by its own numbers.

use crate::common::clock;
use crate::common::stats::is_most;
use crate::formats::log::{Cadence, Point, Role, Series};

/// Fewer points than this do not show that a total keeps changing.
const MIN_POINTS_FOR_CHANGE: usize = 4;
/// The second number of a pair is a counter if it rises at this percentage of the lines.
const MIN_PERCENT_RISING: usize = 75;
/// A loop may run a little past its total, but a number that is this many times it is no count.
const MAX_FACTOR_PAST_TOTAL: f64 = 2.0;

/// A larger "epoch" counts samples or tokens, or is a date.
const MAX_EPOCH: f32 = 1e6;
/// Lines that follow each other faster than this were held in a buffer, and stamped on leaving it.
const MIN_SECONDS_PER_LINE: f64 = 0.0005;

/// The series without its times, if those do not show when its lines were printed.
pub(super) fn without_buffered_times(series: &Series) -> Option<Series> {
    let (first, last) = series.samples.first().zip(series.samples.last())?;
    let per_line = clock::between(first.time, last.time) / (series.samples.len() - 1) as f64;
    let is_buffered = per_line > 0.0 && per_line < MIN_SECONDS_PER_LINE;
    let untimed = |point| Point {
        time: f64::NAN,
        ..point
    };
    (is_buffered && series.name.role != Role::Bar).then(|| series.map_points(untimed))
}

/// The series with its true counter, unless it has that already.
pub(super) fn settled(series: &Series) -> Option<Series> {
    if series
        .samples
        .last()
        .is_some_and(|last| last.epoch > MAX_EPOCH)
    {
        return Some(without_epochs(series));
    }
    if series.name.cadence != Cadence::Step || series.name.role == Role::Bar {
        return None;
    }
    let points = series.samples.points();
    let is_past_total = |point: &Point| point.step > MAX_FACTOR_PAST_TOTAL * f64::from(point.total);
    let whole_numbers = points.iter().filter(|point| point.step.fract() == 0.0);
    let is_whole = is_most(whole_numbers.count(), points.len());
    if !is_whole || (series.wording.is_unnamed && points.iter().all(is_past_total)) {
        return Some(without_steps(series));
    }
    let has_totals = points.iter().all(|point| point.total.is_finite());
    if has_totals && changes_often(points, |point| point.total.into()) {
        return second_number_counts(series);
    }
    let is_constant = points.len() > 1 && count_changes(points, |point| point.step) == 0;
    let ends_passes = points.iter().all(Point::is_at_total);
    (is_constant && !ends_passes).then(|| without_steps(series))
}

fn count_changes(points: &[Point], number: fn(&Point) -> f64) -> usize {
    let differs = |pair: &&[Point]| number(&pair[0]).to_bits() != number(&pair[1]).to_bits();
    points.windows(2).filter(differs).count()
}

fn changes_often(points: &[Point], number: fn(&Point) -> f64) -> bool {
    points.len() >= MIN_POINTS_FOR_CHANGE && is_most(count_changes(points, number), points.len())
}

fn without_epochs(series: &Series) -> Series {
    let mut changed = series.map_points(|point| Point {
        epoch: f32::NAN,
        ..point
    });
    if changed.name.cadence == Cadence::Epoch {
        changed.name.cadence = Cadence::None;
    }
    changed
}

/// The number was a date, a setting or the length of an epoch.
fn without_steps(series: &Series) -> Series {
    let mut changed = series.map_points(|point| Point {
        step: f64::NAN,
        total: f32::NAN,
        ..point
    });
    let points = series.samples.points();
    let has_epochs = points.iter().all(|point| point.epoch.is_finite());
    changed.name.cadence = if has_epochs {
        Cadence::Epoch
    } else {
        Cadence::None
    };
    changed.steps_planned = f64::NAN;
    changed
}

/// In `Batch 7/6200` and in `[1000:2000]`, it is the second number that counts the steps. The first
/// is the epoch if it changes rarely.
fn second_number_counts(series: &Series) -> Option<Series> {
    let points = series.samples.points();
    let rises = points
        .windows(2)
        .filter(|pair| pair[1].total > pair[0].total);
    if rises.count() * 100 < (points.len() - 1) * MIN_PERCENT_RISING {
        return None;
    }
    let first_is_epoch = !changes_often(points, |point| point.step);
    let mut changed = series.map_points(|point| Point {
        step: point.total.into(),
        total: f32::NAN,
        epoch: if first_is_epoch {
            point.step as f32
        } else {
            point.epoch
        },
        ..point
    });
    changed.steps_planned = f64::NAN;
    Some(changed)
}
