//! Turns logged values into work done and time taken, whatever the log chose to print.

use crate::log_facts::step_axis::StepUnit;
use std::ops::Range;

use crate::common::clock;
use crate::common::stats::median;
use crate::common::words::{has_word, words};
use crate::formats::log::measure::Measure;
use crate::formats::log::{Averaging, Headline, Role, Series};
use crate::log_facts::metrics::Metric;
use crate::log_facts::step_axis::StepAxis;

/// The steps between two logged values.
#[derive(Clone, Copy, Debug)]
pub(crate) struct StepInterval {
    /// The point at which it ends.
    pub index: usize,
    pub steps: f64,
    /// Steps over the rate: seconds, if the rate is in steps per second.
    pub time: f64,
}

impl StepInterval {
    pub(crate) fn pace(&self) -> f64 {
        self.time / self.steps
    }
}

/// How the rate comes out of the series.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Method {
    Logged(Averaging),
    /// The series is the time so far.
    Elapsed,
    /// The series is the time since the line before, as the timestamps show.
    Lap,
    BarClock,
    Timestamps,
}

pub(crate) struct Reading<'a> {
    pub series: &'a Series,
    pub step_axis: &'a StepAxis,
    pub method: Method,
    /// Seconds in one unit of a time; `None` for a rate.
    pub seconds: Option<f64>,
    /// The time so far, in seconds, where the same lines give it more exactly than a running average does.
    stopwatch: Option<(&'a Series, f64)>,
}

/// Clocks that tick in whole seconds are read over at least this many.
const COARSE_CLOCK: f64 = 10.0;

impl<'a> Reading<'a> {
    pub(crate) fn new(
        metric: &'a Metric,
        others: &'a [Metric],
        step_axis: &'a StepAxis,
        measure: &Measure,
        known: &Headline,
    ) -> Self {
        let series = metric.main();
        let values: Vec<f64> = series.samples.points()[step_axis.last_launch()]
            .iter()
            .map(|point| point.value)
            .collect();
        let seconds = match measure {
            Measure::Time { seconds, .. } => Some(seconds.unwrap_or(1.0)),
            _ => None,
        };
        let has_clock = series
            .samples
            .last()
            .is_some_and(|point| point.time.is_finite());
        let method = match measure {
            _ if series.name.role == Role::Bar => {
                let longest = series
                    .samples
                    .points()
                    .iter()
                    .map(|point| point.time)
                    .fold(0.0, f64::max);
                if longest >= 2.0 * COARSE_CLOCK {
                    Method::BarClock
                } else {
                    Method::Logged(Averaging::Smoothed)
                }
            }
            _ if known.covers.is_some() => {
                Method::Logged(known.covers.unwrap_or(Averaging::Window))
            }
            Measure::Time { .. } if is_stopwatch(&values) => Method::Elapsed,
            Measure::Time { .. } if is_lap_time(series, step_axis, seconds.unwrap_or(1.0)) => {
                Method::Lap
            }
            Measure::Rate { .. } | Measure::Time { .. }
                if is_running_average(&series.name.label, &values) =>
            {
                Method::Logged(Averaging::Running)
            }
            Measure::Rate { .. } | Measure::Time { .. } => Method::Logged(Averaging::Window),
            _ if has_clock
                && (*measure == Measure::Loss
                    || series.name.role == Role::Counter
                    || !others.iter().any(is_speed)) =>
            {
                Method::Timestamps
            }
            _ => Method::Logged(Averaging::Window),
        };
        let stopwatch = others
            .iter()
            .filter(|_| method == Method::Logged(Averaging::Running) && seconds.is_some())
            .find_map(|other| {
                let Measure::Time {
                    seconds: Some(seconds),
                    ..
                } = other.measure
                else {
                    return None;
                };
                let (own, theirs) = (series.samples.points(), other.main().samples.points());
                let shares_lines = own.len() == theirs.len()
                    && own.iter().zip(theirs).all(|(a, b)| a.offset == b.offset);
                let values = || {
                    theirs[step_axis.last_launch()]
                        .iter()
                        .map(|point| point.value)
                        .collect::<Vec<_>>()
                };
                (shares_lines && other.name != metric.name && is_stopwatch(&values()))
                    .then_some((other.main(), seconds))
            });
        Self {
            series,
            step_axis,
            method,
            seconds,
            stopwatch,
        }
    }

    pub(crate) fn strides(&self, launch: Range<usize>) -> Vec<StepInterval> {
        let points = self.series.samples.points();
        let seconds = self.seconds.unwrap_or(1.0);
        match (self.method, self.stopwatch) {
            (_, Some((stopwatch, seconds))) => self.differenced(launch, 0.0, |index, _| {
                stopwatch.samples.points()[index].value * seconds
            }),
            (Method::Logged(Averaging::Running), _) => {
                self.differenced(launch, 0.0, |index, steps| {
                    steps * self.pace(points[index].value)
                })
            }
            (Method::Logged(covers), _) => self.logged(launch, covers),
            (Method::Elapsed, _) => {
                self.differenced(launch, 0.0, |index, _| points[index].value * seconds)
            }
            (Method::Lap, _) => {
                let lap = |stride: StepInterval| StepInterval {
                    time: stride.pace(),
                    ..stride
                };
                self.logged(launch, Averaging::Window)
                    .into_iter()
                    .map(lap)
                    .collect()
            }
            (Method::BarClock, _) => {
                self.differenced(launch, COARSE_CLOCK, |index, _| points[index].time)
            }
            (Method::Timestamps, _) => between_timestamps(self.series, self.step_axis, launch),
        }
    }

    fn pace(&self, value: f64) -> f64 {
        match self.seconds {
            Some(seconds) if self.series.name.unit != "it/s" => value * seconds,
            _ => value.recip(),
        }
    }

    /// Where the steps that the value at `index` speaks for began, if nothing was logged before it.
    fn origin(&self, index: usize) -> f64 {
        let (step, own) = (
            self.step_axis.steps[index],
            self.series.samples.points()[index].step,
        );
        let gathered = self
            .step_axis
            .spacing
            .max(self.series.samples.pool_at(index).count as f64);
        step - if own.is_finite() {
            own.clamp(1.0, gathered.max(1.0))
        } else {
            gathered
        }
    }

    fn logged(&self, launch: Range<usize>, covers: Averaging) -> Vec<StepInterval> {
        let mut reached = self.origin(launch.start);
        let mut strides = Vec::new();
        for index in launch {
            let (pool, advance) = (
                self.series.samples.pool_at(index),
                self.step_axis.steps[index] - reached,
            );
            reached = reached.max(self.step_axis.steps[index]);
            // A jump in the counter is a gap in the log, and no reason to trust one value more.
            let steps = if advance > 10.0 * self.step_axis.spacing && pool.count <= 1 {
                self.step_axis.spacing
            } else {
                advance
            };
            let is_rate = self.seconds.is_none() || self.series.name.unit == "it/s";
            let pace = if is_rate {
                pool.inverse_sum / pool.positive_count as f64
            } else {
                self.pace(pool.mean())
            };
            if steps > 0.0 && pace > 0.0 && (pace * steps).is_finite() {
                strides.push(StepInterval {
                    index,
                    steps,
                    time: pace * steps,
                });
            }
        }
        if covers == Averaging::OneStep && !self.series.samples.is_pooled() {
            // Evaluations and checkpoints fall on logged steps. The steps between did not stall with them.
            let usual = median(&strides.iter().map(StepInterval::pace).collect::<Vec<_>>());
            for stride in strides
                .iter_mut()
                .filter(|stride| stride.steps > 1.0 && stride.pace() > 2.0 * usual)
            {
                stride.time = stride.pace() + (stride.steps - 1.0) * usual;
            }
        }
        strides
    }

    /// From `total(index, steps so far)`, a time that grows from the start of the launch or of the epoch.
    fn differenced(
        &self,
        launch: Range<usize>,
        shortest: f64,
        total: impl Fn(usize, f64) -> f64,
    ) -> Vec<StepInterval> {
        let mut origin = self.origin(launch.start);
        let mut last = (origin, 0.0);
        let mut strides = Vec::new();
        let mut is_first = true;
        for index in launch.clone() {
            let step = self.step_axis.steps[index];
            let is_average =
                self.method == Method::Logged(Averaging::Running) && self.stopwatch.is_none();
            if self.step_axis.epoch_starts.binary_search(&index).is_ok()
                && (is_average || self.method == Method::BarClock || total(index, 0.0) < last.1)
            {
                origin = step - self.series.samples.points()[index].step.max(1.0);
                last = (origin, 0.0);
            }
            let time = total(index, step - origin);
            let (steps, taken) = (step - last.0, time - last.1);
            if std::mem::take(&mut is_first)
                && !is_average
                && self.series.samples.points()[index].step > self.step_axis.spacing
            {
                // A resumed job's clock may have started anywhere.
                last = (step, time);
            } else if steps > 0.0
                && taken > 0.0
                && taken.is_finite()
                && (taken >= shortest || index + 1 == launch.end)
            {
                strides.push(StepInterval {
                    index,
                    steps,
                    time: taken,
                });
                last = (step, time);
            } else if time < last.1 / 2.0 {
                last = (step, time);
            }
        }
        strides
    }
}

/// Wall-clock strides, in seconds. Empty if the lines have no time.
pub(crate) fn between_timestamps(
    series: &Series,
    step_axis: &StepAxis,
    launch: Range<usize>,
) -> Vec<StepInterval> {
    let points = series.samples.points();
    let shortest = if points.iter().all(|point| point.time.fract() == 0.0) {
        COARSE_CLOCK
    } else {
        0.01
    };
    let mut timed = launch
        .clone()
        .filter(|&index| points[index].time.is_finite());
    let Some(mut last) = timed.next() else {
        return Vec::new();
    };
    let stride = |index: usize| {
        let (steps, time) = (
            step_axis.steps[index] - step_axis.steps[last],
            clock::between(points[last].time, points[index].time),
        );
        let is_whole = steps > 0.0 && (time >= shortest || (index + 1 == launch.end && time > 0.0));
        if is_whole || time < 0.0 {
            last = index;
        }
        is_whole.then_some(StepInterval { index, steps, time })
    };
    timed.filter_map(stride).collect()
}

fn is_speed(metric: &Metric) -> bool {
    matches!(metric.measure, Measure::Rate { .. })
        && metric.is_series()
        && metric.name.phase == crate::formats::log::Phase::Train
}

/// `time: 12 s` on every hundredth step may be one step's or all hundred's. The wall clock tells which.
fn is_lap_time(series: &Series, step_axis: &StepAxis, unit: f64) -> bool {
    let wall = between_timestamps(series, step_axis, step_axis.last_launch());
    let steps_in_value: Vec<f64> = wall
        .iter()
        .map(|stride| series.samples.pool_at(stride.index).mean() * unit / stride.pace())
        .collect();
    step_axis.spacing >= 2.0
        && step_axis.unit == StepUnit::Step
        && median(&steps_in_value) > step_axis.spacing.sqrt().min(step_axis.spacing * 0.75)
        && !series.samples.is_pooled()
}

/// It only grows, except where an epoch resets it, and by far more than a step time would.
pub(crate) fn is_stopwatch(values: &[f64]) -> bool {
    let rises = values.windows(2).filter(|pair| pair[1] > pair[0]).count();
    let falls = values.windows(2).filter(|pair| pair[1] < pair[0]);
    let (low, high) = values
        .iter()
        .fold((f64::INFINITY, 0.0f64), |(low, high), value| {
            (low.min(*value), high.max(*value))
        });
    let only_resets =
        falls.clone().all(|pair| pair[1] < pair[0] / 2.0) && falls.count() * 4 <= rises;
    rises >= 2 && rises * 2 >= values.len() && only_resets && (high >= 1.5 * low || rises >= 12)
}

/// A mean over ever more steps moves ever less, and keeps its direction; real samples go on jumping about.
fn is_running_average(label: &str, values: &[f64]) -> bool {
    let words = words(label);
    let count = values.len();
    if has_word(&words, &["running", "cumulative", "overall"]) || count < 24 {
        return has_word(&words, &["running", "cumulative", "overall"]);
    }
    let movement = |part: &[f64]| {
        median(
            &part
                .windows(2)
                .map(|pair| (pair[1] - pair[0]).abs())
                .collect::<Vec<_>>(),
        )
    };
    let [early, middle, late] =
        [1..count / 6, count / 6..count / 2, count / 2..count].map(|part| movement(&values[part]));
    let is_named_so = has_word(&words, &["avg", "average", "mean"]);
    let factor = if is_named_so { 0.7 } else { 0.55 };
    (is_named_so || count >= 60)
        && middle > 0.0
        && middle < factor * early
        && late < factor * middle
        && late < 0.25 * early
}
