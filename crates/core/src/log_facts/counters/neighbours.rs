//! Completes a series from the lines beside its own.

use std::cmp::Reverse;
use std::sync::Arc;

use super::epoch_counter;
use crate::formats::log::measure::Measure;
use crate::formats::log::{Cadence, Phase, Point, Role, Series};
use crate::log_facts::points::{ends_with_time, last_offset, points_before, points_until};

/// A line has the time of another that stands no more than this many lines above it.
const MAX_LINES_APART: u64 = 2;
/// Times are copied from no more than this many of the longest series that have them.
const MAX_TIME_SOURCES: usize = 16;

/// A time must be printed in this many epochs to show that it is printed once in each.
const MIN_EPOCHS: usize = 3;

/// Gives times to a series whose lines have none, where each follows a line that has one.
pub(super) fn copy_times_from_above(all: &mut [Arc<Series>]) {
    let lacks_times =
        |series: &Series| series.name.cadence != Cadence::None && !ends_with_time(series);
    if !all.iter().any(|series| lacks_times(series)) {
        return;
    }
    let timed = all
        .iter()
        .filter(|series| series.name.role != Role::Bar && ends_with_time(series));
    let mut sources: Vec<Arc<Series>> = timed.cloned().collect();
    sources.sort_by_key(|series| Reverse(series.samples.len()));
    sources.truncate(MAX_TIME_SOURCES);
    for series in all.iter_mut().filter(|series| lacks_times(series)) {
        let points = series.samples.points();
        let has_all_times = |source: &&Arc<Series>| {
            points
                .iter()
                .all(|point| time_above(point, source).is_some())
        };
        if let Some(source) = sources.iter().find(has_all_times) {
            *series = Arc::new(series.map_points(|point| Point {
                time: time_above(&point, source).unwrap_or(f64::NAN),
                ..point
            }));
        }
    }
}

fn time_above(point: &Point, source: &Series) -> Option<f64> {
    let above = points_before(source.samples.points(), point.offset).last()?;
    (above.line + MAX_LINES_APART >= point.line).then_some(above.time)
}

/// A final test prints the same values as training, but no loss, and its epochs begin again. This
/// splits such a test off the end of each series.
pub(super) fn split_off_final_test(all: &mut Vec<Arc<Series>>) {
    let losses = all.iter().filter(|series| {
        let name = &series.name;
        name.phase == Phase::Train
            && name.cadence != Cadence::None
            && name.measure() == Measure::Loss
    });
    let mut ends: Vec<u64> = losses.filter_map(|loss| last_offset(loss)).collect();
    ends.sort_unstable();
    let Some(&last_loss) = ends.last() else {
        return;
    };
    let mut tests = Vec::new();
    for series in all.iter_mut() {
        let points = series.samples.points();
        let trained = points_until(points, last_loss).len();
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

/// A time may be printed once in each epoch, on a line that names none. The largest of such times
/// is taken for the epoch's own, and gets the epochs' numbers.
pub(super) fn number_epoch_time(all: &mut [Arc<Series>]) {
    let Some(epochs) = epoch_counter(all.iter()).cloned() else {
        return;
    };
    let has_episodes = epochs.wording.has_episodes;
    let epochs = epochs.samples.points();
    let epoch_at = |point: &Point| {
        let last = points_before(epochs, point.offset).last();
        last.map_or(epochs[0].epoch - 1.0, |epoch| epoch.epoch)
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
