//! The clock against which a series' values are tested.

use std::ops::Range;

use super::intervals::{StepInterval, between_times};
use super::shapes::is_elapsed_time;
use crate::common::clock::between;
use crate::common::stats::{differences, median_of};
use crate::formats::log::measure::Measure;
use crate::formats::log::{Role, Series};
use crate::log_facts::metrics::Metric;
use crate::log_facts::points::value_at;
use crate::log_facts::step_axis::StepAxis;

/// A clock is used once it has advanced by this many of its ticks.
const MIN_TICKS: f64 = 8.0;
/// Buffered lines get their timestamps all at once. If the usual interval is below this share of
/// the mean, they may be such lines, and then only the mean counts.
const MIN_SHARE_OF_MEAN: f64 = 0.2;
/// Lines that are less than this many seconds apart were written at once.
const MAX_SECONDS_IN_BURST: f64 = 0.01;
/// A number is a whole count of ticks if it is off by less than this share of one.
const MAX_ROUNDING_ERROR: f64 = 0.01;
const COARSE_TICKS: [f64; 3] = [1.0, 0.1, 0.01];
const FINEST_TICK: f64 = 0.001;

/// The seconds since the first value of a series' last launch, at each of its values.
pub(super) struct Clock {
    /// The indexes of the last launch.
    indexes: Range<usize>,
    /// There is one for each of those.
    seconds: Vec<f64>,
    /// The smallest change that the clock shows.
    tick: f64,
}

impl Clock {
    /// Takes the lines' timestamps, or else a time so far that stands on the same lines.
    pub(super) fn new(series: &Series, step_axis: &StepAxis, metrics: &[Metric]) -> Option<Self> {
        let indexes = step_axis.last_launch();
        let own = series.samples.points().get(indexes.clone())?;
        let has_timestamps =
            series.name.role != Role::Bar && own.iter().all(|point| point.time.is_finite());
        let clock = if has_timestamps {
            let gaps = own
                .windows(2)
                .map(|pair| between(pair[0].time, pair[1].time));
            Self::from_gaps(indexes, gaps, tick_of(own.iter().map(|point| point.time)))
        } else {
            metrics
                .iter()
                .filter(|other| other.name != series.name)
                .find_map(|other| Self::from_elapsed(series, other, indexes.clone()))?
        };
        (clock.total() >= MIN_TICKS * clock.tick).then_some(clock)
    }

    fn from_elapsed(series: &Series, other: &Metric, indexes: Range<usize>) -> Option<Self> {
        let Measure::Time { seconds, .. } = other.measure else {
            return None;
        };
        let elapsed = other.main();
        let own = series.samples.points()[indexes.clone()].iter();
        let values: Vec<f64> = own
            .map(|point| value_at(elapsed, point.offset))
            .collect::<Option<_>>()?;
        let unit = seconds.unwrap_or(1.0);
        // A time that falls has begun anew with an epoch.
        let since = |pair: &[f64]| {
            if pair[1] < pair[0] {
                pair[1]
            } else {
                pair[1] - pair[0]
            }
        };
        let gaps = values.windows(2).map(|pair| since(pair) * unit);
        let tick = tick_of(values.iter().copied()) * unit;
        is_elapsed_time(&values).then(|| Self::from_gaps(indexes, gaps, tick))
    }

    /// `gaps` are the seconds from each value to the next.
    fn from_gaps(indexes: Range<usize>, gaps: impl Iterator<Item = f64>, tick: f64) -> Self {
        let mut seconds = vec![0.0];
        let mut total = 0.0;
        for gap in gaps {
            total += gap.max(0.0);
            seconds.push(total);
        }
        Self {
            indexes,
            seconds,
            tick,
        }
    }

    pub(super) fn total(&self) -> f64 {
        self.seconds.last().copied().unwrap_or(0.0)
    }

    pub(super) fn intervals(&self, step_axis: &StepAxis) -> Vec<StepInterval> {
        let time_at = |index: usize| self.seconds[index - self.indexes.start];
        between_times(
            time_at,
            MIN_TICKS * self.tick,
            step_axis,
            self.indexes.clone(),
        )
    }

    /// The usual seconds of a step.
    pub(super) fn seconds_per_step(&self, step_axis: &StepAxis) -> Option<f64> {
        let intervals = self.intervals(step_axis);
        let steps: f64 = intervals.iter().map(|interval| interval.steps).sum();
        let mean = intervals.iter().map(|interval| interval.time).sum::<f64>() / steps;
        let usual = median_of(intervals.iter().map(StepInterval::time_per_step));
        let is_buffered = usual < MIN_SHARE_OF_MEAN * mean && self.has_bursts();
        Some(if is_buffered { mean } else { usual }).filter(|seconds| seconds.is_normal())
    }

    fn has_bursts(&self) -> bool {
        median_of(differences(&self.seconds)) < MAX_SECONDS_IN_BURST
    }

    /// How far the time that some intervals imply strays from this clock, as a share of the whole.
    /// Their unit does not matter. It is `None` if they are too few to tell.
    pub(super) fn distance_to(&self, intervals: &[StepInterval]) -> Option<f64> {
        let (first, rest) = intervals.split_first().filter(|(_, rest)| rest.len() > 1)?;
        let at = |interval: &StepInterval| self.seconds[interval.index - self.indexes.start];
        let implied_total: f64 = rest.iter().map(|interval| interval.time).sum();
        let total = at(rest.last()?) - at(first);
        let mut implied = 0.0;
        let mut distance: f64 = 0.0;
        for interval in rest {
            implied += interval.time;
            let by_clock = (at(interval) - at(first)) / total;
            distance = distance.max((implied / implied_total - by_clock).abs());
        }
        // The clock's own rounding is no distance.
        Some(distance.max(self.tick / total)).filter(|distance| distance.is_finite())
    }
}

/// The last decimal place that some numbers use, down to a thousandth.
fn tick_of(numbers: impl Iterator<Item = f64> + Clone) -> f64 {
    let is_unit = |tick: &f64| {
        let mut in_ticks = numbers.clone().map(|number| number / tick);
        in_ticks.all(|count| (count - count.round()).abs() < MAX_ROUNDING_ERROR)
    };
    COARSE_TICKS
        .into_iter()
        .find(is_unit)
        .unwrap_or(FINEST_TICK)
}
