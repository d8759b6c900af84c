//! What a series learns from the lines beside its own.

use std::cmp::Reverse;
use std::sync::Arc;

use super::epoch_counter;
use crate::formats::log::measure::Measure;
use crate::formats::log::{Cadence, Phase, Point, Role, Series};

/// A line has the time of another that stands no more than this many lines above it.
const MAX_LINES_APART: u64 = 2;
/// This many of the longest series with timestamps may lend them.
const MAX_LENDERS: usize = 16;

/// A time must be printed in this many epochs to show that it is printed once in each.
const MIN_EPOCHS: usize = 3;

/// Gives times to a series whose lines have none, where each follows a line that has one.
pub(super) fn borrow_times(all: &mut [Arc<Series>]) {
    let is_timed = |series: &Series| {
        series
            .samples
            .last()
            .is_some_and(|last| last.time.is_finite())
    };
    let lacks_times = |series: &Series| series.name.cadence != Cadence::None && !is_timed(series);
    if !all.iter().any(|series| lacks_times(series)) {
        return;
    }
    let timed = all
        .iter()
        .filter(|series| series.name.role != Role::Bar && is_timed(series));
    let mut lenders: Vec<Arc<Series>> = timed.cloned().collect();
    lenders.sort_by_key(|series| Reverse(series.samples.len()));
    lenders.truncate(MAX_LENDERS);
    for series in all.iter_mut().filter(|series| lacks_times(series)) {
        let points = series.samples.points();
        let lends = |lender: &&Arc<Series>| {
            points
                .iter()
                .all(|point| time_above(point, lender).is_some())
        };
        if let Some(lender) = lenders.iter().find(lends) {
            *series = Arc::new(series.map_points(|point| Point {
                time: time_above(&point, lender).unwrap_or(f64::NAN),
                ..point
            }));
        }
    }
}

fn time_above(point: &Point, lender: &Series) -> Option<f64> {
    let points = lender.samples.points();
    let above = points[..points.partition_point(|other| other.offset < point.offset)].last()?;
    (above.line + MAX_LINES_APART >= point.line).then_some(above.time)
}

/// Parts off the end of each series whose lines had the loss, and go on without it while their
/// counter begins again. That is a test, which prints what training did but for the loss.
pub(super) fn part_final_test(all: &mut Vec<Arc<Series>>) {
    let losses = all.iter().filter(|series| {
        let name = &series.name;
        name.phase == Phase::Train
            && name.cadence != Cadence::None
            && name.measure() == Measure::Loss
    });
    let mut ends: Vec<u64> = losses
        .filter_map(|loss| Some(loss.samples.last()?.offset))
        .collect();
    ends.sort_unstable();
    let Some(&last_loss) = ends.last() else {
        return;
    };
    let mut tests = Vec::new();
    for series in all.iter_mut() {
        let points = series.samples.points();
        let trained = points.partition_point(|point| point.offset <= last_loss);
        let (Some(last), Some(next)) = (points[..trained].last(), points.get(trained)) else {
            continue;
        };
        let had_loss = ends.binary_search(&last.offset).is_ok();
        if had_loss && series.name.phase == Phase::Train && next.epoch < last.epoch {
            let pools = || {
                series
                    .samples
                    .iter()
                    .map(|(point, values)| (*point, values))
            };
            let mut test = series.with_points(pools().skip(trained));
            test.name.phase = Phase::Evaluation;
            tests.push(Arc::new(test));
            *series = Arc::new(series.with_points(pools().take(trained)));
        }
    }
    all.extend(tests);
}

/// Gives its epochs to the longest of the times that are printed once in each epoch, on a line
/// without one.
pub(super) fn number_epoch_time(all: &mut [Arc<Series>]) {
    let Some(epochs) = epoch_counter(all.iter()).cloned() else {
        return;
    };
    let has_episodes = epochs.wording.has_episodes;
    let epochs = epochs.samples.points();
    let epoch_at = |point: &Point| {
        let before = &epochs[..epochs.partition_point(|epoch| epoch.offset < point.offset)];
        before
            .last()
            .map_or(epochs[0].epoch - 1.0, |epoch| epoch.epoch)
    };
    let seconds = |series: &Series| {
        let name = &series.name;
        let is_bare = name.cadence == Cadence::None && name.phase == Phase::Train;
        let points = series.samples.points();
        let is_once = |pair: &[Point]| epoch_at(&pair[1]) == epoch_at(&pair[0]) + 1.0;
        match is_bare.then(|| name.measure())? {
            Measure::Time {
                seconds,
                is_explicit: false,
            } if points.len() >= MIN_EPOCHS && points.windows(2).all(is_once) => {
                Some(series.samples.total().mean() * seconds.unwrap_or(1.0))
            }
            _ => None,
        }
    };
    let times = all
        .iter_mut()
        .filter_map(|series| Some((seconds(series)?, series)));
    if let Some((_, series)) = times.max_by(|a, b| a.0.total_cmp(&b.0)) {
        let mut numbered = series.map_points(|point| Point {
            epoch: epoch_at(&point),
            ..point
        });
        numbered.name.cadence = Cadence::Epoch;
        numbered.wording.has_episodes = has_episodes;
        *series = Arc::new(numbered);
    }
}
