//! Turns logged values into steps done and time taken, whatever the log chose to print.

use std::ops::Range;

use super::clock::Clock;
use super::method::{Evidence, Method, Reading, last_launch_values};
use super::shapes::{RESET_SHARE, is_elapsed_time};
use crate::common::clock;
use crate::common::stats::{self, Estimate, RatioTerm, median};
use crate::formats::log::measure::Measure;
use crate::formats::log::{Averaging, Phase, Point, Role, Series};
use crate::log_facts::metrics::Metric;
use crate::log_facts::points::{is_in_steps_per_second, points_before, value_at};
use crate::log_facts::step_axis::{StepAxis, StepUnit};

/// A clock that ticks in whole seconds is read over at least this many.
pub(super) const MIN_COARSE_SECONDS: f64 = 10.0;
/// A finer clock is read over at least this many seconds.
const MIN_FINE_SECONDS: f64 = 0.01;
/// A counter that jumps by more than this many times its spacing shows a gap in the log.
const MAX_SPACINGS: f64 = 10.0;
/// A logged step that takes more than this many times as long as usual has stalled on its own.
const LONE_STALL_FACTOR: f64 = 2.0;

/// An epoch's time in whole seconds is exact enough from this many on.
const MIN_EPOCH_SECONDS: f64 = 10.0;
/// A time is the epoch's if it is between these shares of what the rounded step time gives.
const STATED_OVER_ROUNDED: Range<f64> = 0.5..2.0;

/// The steps between two logged values.
#[derive(Clone, Copy, Debug)]
pub(crate) struct StepInterval {
    /// The index of the point at which it ends.
    pub index: usize,
    pub steps: f64,
    /// The steps over the rate. That is seconds, if the rate is in steps per second.
    pub time: f64,
}

impl StepInterval {
    pub(crate) fn time_per_step(&self) -> f64 {
        self.time / self.steps
    }
}

pub(super) fn times_per_step(intervals: &[StepInterval]) -> Vec<f64> {
    intervals.iter().map(StepInterval::time_per_step).collect()
}

/// Total steps over total time.
pub(super) fn rate_of(intervals: &[StepInterval]) -> Estimate {
    let terms: Vec<RatioTerm> = intervals
        .iter()
        .map(|interval| RatioTerm {
            numerator: interval.steps,
            denominator: interval.time,
        })
        .collect();
    stats::total_ratio(&terms)
}

/// A series of the time so far.
#[derive(Clone, Copy)]
struct ElapsedSeries<'a> {
    series: &'a Series,
    seconds_per_unit: f64,
}

/// Where the time so far comes from, for the methods that difference it.
#[derive(Clone, Copy)]
enum TimeSoFar<'a> {
    Logged(ElapsedSeries<'a>),
    /// It is the steps so far, times their running average.
    FromAverage,
    BarClock,
}

/// All that is needed to turn one series into intervals.
pub(super) struct RateDerivation<'a> {
    series: &'a Series,
    step_axis: &'a StepAxis,
    method: Method,
    /// The seconds in the unit of time that the values have.
    seconds_per_unit: f64,
    /// The values are rates, and not times.
    is_rate: bool,
    /// The time so far, where the same lines give it more exactly than a running average does.
    elapsed: Option<ElapsedSeries<'a>>,
    metrics: &'a [Metric],
    clock: Option<&'a Clock>,
}

impl<'a> RateDerivation<'a> {
    pub(super) fn new(evidence: &Evidence<'a>, reading: &Reading) -> Self {
        let Evidence {
            series,
            metrics,
            step_axis,
            clock,
            ..
        } = *evidence;
        let (seconds_per_unit, is_rate) = match reading.measure {
            Measure::Time { seconds, .. } => (seconds.unwrap_or(1.0), false),
            Measure::Rate {
                seconds,
                is_inverse,
                ..
            } => (seconds, !is_inverse),
            _ => (1.0, true),
        };
        let is_step_time = matches!(reading.measure, Measure::Time { .. });
        let elapsed = if is_step_time && evidence.choice.known.covers == Some(Averaging::Running) {
            metrics
                .iter()
                .filter(|other| other.name != series.name)
                .find_map(|other| elapsed_beside(series, other, step_axis))
        } else {
            None
        };
        Self {
            series,
            step_axis,
            method: reading.method,
            seconds_per_unit,
            is_rate: is_rate || is_in_steps_per_second(series),
            elapsed,
            metrics,
            clock,
        }
    }

    /// The intervals of each launch.
    pub(super) fn launches(&self) -> Vec<Vec<StepInterval>> {
        let launches = self.step_axis.launches.iter().cloned();
        launches.map(|launch| self.intervals(launch)).collect()
    }

    pub(super) fn intervals(&self, launch: Range<usize>) -> Vec<StepInterval> {
        match self.method {
            Method::Logged(Averaging::Running) => {
                let source = self
                    .elapsed
                    .map_or(TimeSoFar::FromAverage, TimeSoFar::Logged);
                self.differenced(launch, source)
            }
            Method::Logged(Averaging::OneStep) if !self.series.samples.is_pooled() => {
                count_stalls_once(self.as_logged(launch))
            }
            Method::Logged(Averaging::Epoch) => self.by_epoch(launch),
            Method::Logged(_) => self.as_logged(launch),
            Method::Elapsed => {
                let elapsed = ElapsedSeries {
                    series: self.series,
                    seconds_per_unit: self.seconds_per_unit,
                };
                self.differenced(launch, TimeSoFar::Logged(elapsed))
            }
            Method::SincePreviousLine => {
                let mut intervals = self.as_logged(launch);
                for interval in &mut intervals {
                    interval.time = interval.time_per_step();
                }
                intervals
            }
            Method::BarClock => self.differenced(launch, TimeSoFar::BarClock),
            Method::Timestamps => {
                let stamped = between_timestamps(self.series, self.step_axis, launch.clone());
                let is_last = launch == self.step_axis.last_launch();
                match self.clock {
                    Some(clock) if stamped.is_empty() && is_last => clock.intervals(self.step_axis),
                    _ => stamped,
                }
            }
        }
    }

    /// The step after which the value at `index` begins to count, if nothing was logged before it.
    fn origin(&self, index: usize) -> f64 {
        let logged_step = self.series.samples.points()[index].step;
        let pooled_values = self.series.samples.pool_at(index).count as f64;
        let max_steps = match self.step_axis.unit {
            StepUnit::Epoch => self.step_axis.spacing,
            StepUnit::Step | StepUnit::Entry => self.step_axis.spacing.max(pooled_values),
        };
        let steps = if logged_step.is_finite() {
            logged_step.clamp(1.0, max_steps.max(1.0))
        } else {
            max_steps
        };
        self.step_axis.steps[index] - steps
    }

    /// Takes each value for the rate or the step time of all steps since the value before.
    fn as_logged(&self, launch: Range<usize>) -> Vec<StepInterval> {
        let spacing = self.step_axis.spacing;
        let mut reached = self.origin(launch.start);
        let mut intervals = Vec::new();
        for index in launch {
            let values = self.series.samples.pool_at(index);
            let step = self.step_axis.steps[index];
            let advance = step - reached;
            reached = reached.max(step);
            // A gap in the log is no reason to give one value more weight.
            let follows_gap = advance > MAX_SPACINGS * spacing && values.count <= 1;
            let steps = if follows_gap { spacing } else { advance };
            let time_per_step = if self.is_rate {
                values.inverse_sum / values.positive_count as f64 * self.seconds_per_unit
            } else {
                values.mean() * self.seconds_per_unit
            };
            let time = time_per_step * steps;
            if steps > 0.0 && time_per_step > 0.0 && time.is_finite() {
                intervals.push(StepInterval { index, steps, time });
            }
        }
        intervals
    }

    /// Takes the last value of each epoch for all of its steps. An unfinished epoch counts only if
    /// it is the only one.
    fn by_epoch(&self, launch: Range<usize>) -> Vec<StepInterval> {
        let points = self.series.samples.points();
        let passes = self.step_axis.passes().into_iter();
        let ends = passes
            .map(|pass| pass.end - 1)
            .filter(|index| launch.contains(index));
        let mut ends: Vec<usize> = ends.collect();
        if ends.len() > 1 {
            ends.pop_if(|index| !points[*index].is_at_total());
        }
        let interval = |index: usize| {
            let point = &points[index];
            let rounded = point.step * point.value * self.seconds_per_unit;
            let time = self.stated_epoch_time(point, rounded).unwrap_or(rounded);
            let steps = point.step;
            time.is_normal()
                .then_some(StepInterval { index, steps, time })
        };
        ends.into_iter().filter_map(interval).collect()
    }

    /// The seconds of a whole epoch, if its last line has them and they are the more exact.
    fn stated_epoch_time(&self, last: &Point, rounded: f64) -> Option<f64> {
        let of_metric = |metric: &Metric| {
            let Measure::Time {
                seconds,
                is_explicit: false,
            } = metric.measure
            else {
                return None;
            };
            Some(value_at(metric.main(), last.offset)? * seconds?)
        };
        let mut times = self.metrics.iter().filter_map(of_metric);
        let fits = |time: &f64| {
            *time >= MIN_EPOCH_SECONDS && STATED_OVER_ROUNDED.contains(&(time / rounded))
        };
        times.find(fits).filter(|_| last.is_at_total())
    }

    /// Whether a bar's point was drawn amid an evaluation, whose batches some bars count as steps.
    fn is_amid_evaluation(&self, index: usize) -> bool {
        let points = self.series.samples.points();
        let is_next_to = |evaluation: &[Point]| {
            let offset = points[index].offset;
            let after = points_before(evaluation, offset).len();
            match after.checked_sub(1).map(|before| &evaluation[before..]) {
                Some([before, next, ..]) => next.step > before.step,
                _ => false,
            }
        };
        let mut bars = self.metrics.iter().filter(|metric| {
            metric.name.role == Role::Bar && metric.name.phase == Phase::Evaluation
        });
        bars.any(|bar| is_next_to(bar.main().samples.points()))
    }

    /// The time that the launch or the epoch has taken at `index`, which is `steps` into it.
    fn time_so_far(&self, source: TimeSoFar, index: usize, steps: f64) -> f64 {
        let point = &self.series.samples.points()[index];
        match source {
            TimeSoFar::Logged(elapsed) => {
                elapsed.series.samples.points()[index].value * elapsed.seconds_per_unit
            }
            TimeSoFar::FromAverage if self.is_rate => steps * (self.seconds_per_unit / point.value),
            TimeSoFar::FromAverage => steps * (point.value * self.seconds_per_unit),
            TimeSoFar::BarClock => point.time,
        }
    }

    /// Takes the differences of a time that grows from the start of the launch or of the epoch.
    fn differenced(&self, launch: Range<usize>, source: TimeSoFar) -> Vec<StepInterval> {
        let min_time = match source {
            TimeSoFar::BarClock => MIN_COARSE_SECONDS,
            TimeSoFar::Logged(_) | TimeSoFar::FromAverage => 0.0,
        };
        let is_bar = matches!(source, TimeSoFar::BarClock);
        let mut origin = self.origin(launch.start);
        let mut last_step = origin;
        let mut last_time = 0.0;
        let mut intervals = Vec::new();
        for index in launch.clone() {
            let step = self.step_axis.steps[index];
            let logged_step = self.series.samples.points()[index].step;
            let begins_epoch = self.step_axis.epoch_starts.binary_search(&index).is_ok();
            // An average and a bar start anew with each epoch, but a logged time may run on.
            let runs_on = matches!(source, TimeSoFar::Logged(_));
            if begins_epoch && (!runs_on || self.time_so_far(source, index, 0.0) < last_time) {
                origin = step - logged_step.max(1.0);
                last_step = origin;
                last_time = 0.0;
            }
            let time_so_far = self.time_so_far(source, index, step - origin);
            let steps = step - last_step;
            let time = time_so_far - last_time;

            // A resumed job's clock may have started anywhere.
            let is_resumed = index == launch.start
                && !matches!(source, TimeSoFar::FromAverage)
                && logged_step > self.step_axis.spacing;
            let has_advanced = steps > 0.0 && time > 0.0 && time.is_finite();
            let is_long_enough = time >= min_time || index + 1 == launch.end;
            let is_left_out = is_resumed || (is_bar && self.is_amid_evaluation(index));
            let ends_interval = !is_left_out && has_advanced && is_long_enough;
            if ends_interval {
                intervals.push(StepInterval { index, steps, time });
            }
            let was_reset = time_so_far < last_time * RESET_SHARE;
            if is_left_out || ends_interval || was_reset {
                last_step = step;
                last_time = time_so_far;
            }
        }
        intervals
    }
}

/// The series of `other`, if it is the time so far and stands on the same lines as `series`.
fn elapsed_beside<'a>(
    series: &Series,
    other: &'a Metric,
    step_axis: &StepAxis,
) -> Option<ElapsedSeries<'a>> {
    let Measure::Time { seconds, .. } = other.measure else {
        return None;
    };
    let seconds_per_unit = seconds?;
    let other = other.main();
    let own_offsets = series.samples.points().iter().map(|point| point.offset);
    let shares_lines = own_offsets.eq(other.samples.points().iter().map(|point| point.offset));
    let is_elapsed = shares_lines && is_elapsed_time(&last_launch_values(other, step_axis));
    is_elapsed.then_some(ElapsedSeries {
        series: other,
        seconds_per_unit,
    })
}

/// Evaluations and checkpoints fall on logged steps. Where each value is a single step's, the steps
/// between did not stall with them.
fn count_stalls_once(mut intervals: Vec<StepInterval>) -> Vec<StepInterval> {
    let usual = median(&times_per_step(&intervals));
    for interval in &mut intervals {
        if interval.steps > 1.0 && interval.time_per_step() > LONE_STALL_FACTOR * usual {
            interval.time = interval.time_per_step() + (interval.steps - 1.0) * usual;
        }
    }
    intervals
}

/// The intervals by the wall clock, in seconds. There are none if the lines have no time.
pub(super) fn between_timestamps(
    series: &Series,
    step_axis: &StepAxis,
    indexes: Range<usize>,
) -> Vec<StepInterval> {
    let points = series.samples.points();
    let is_coarse = points.iter().all(|point| point.time.fract() == 0.0);
    let min_time = if is_coarse {
        MIN_COARSE_SECONDS
    } else {
        MIN_FINE_SECONDS
    };
    // The first epoch may have a line at its start that the others lack.
    let mut equal_steps = step_axis.steps[indexes.clone()].chunk_by(|a, b| a == b);
    let mut lines = || equal_steps.next().map_or(0, <[f64]>::len);
    let extra_lines = match (lines(), lines()) {
        (first, second @ 1..) => first.saturating_sub(second),
        _ => 0,
    };
    let indexes = indexes.start + extra_lines..indexes.end;
    between_times(|index| points[index].time, min_time, step_axis, indexes)
}

/// The intervals between the times of some indexes. Each but the last lasts `min_time` or longer.
pub(super) fn between_times(
    time_at: impl Fn(usize) -> f64,
    min_time: f64,
    step_axis: &StepAxis,
    indexes: Range<usize>,
) -> Vec<StepInterval> {
    let end = indexes.end;
    let mut timed = indexes.filter(|&index| time_at(index).is_finite());
    let Some(mut last) = timed.next() else {
        return Vec::new();
    };
    let mut intervals = Vec::new();
    for index in timed {
        let steps = step_axis.steps[index] - step_axis.steps[last];
        let time = clock::between(time_at(last), time_at(index));
        let is_long_enough = time >= min_time || (index + 1 == end && time > 0.0);
        if steps > 0.0 && is_long_enough {
            intervals.push(StepInterval { index, steps, time });
            last = index;
        } else if time < 0.0 {
            last = index;
        }
    }
    intervals
}
