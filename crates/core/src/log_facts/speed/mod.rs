//! How fast a log trained, and how sure that is.
//!
//! A log's metrics and the settings go in, and a [`Speed`] comes out. `headline` chooses the
//! series, `method` finds out what its values mean, and `intervals` turns them into steps done and
//! time taken. The rate is total work over total time after the warm-up, and `scope` says what it
//! counts. Stalls, goodput and step times each take further passes over the series, so they are
//! computed when first asked for.

mod clock;
mod disturbances;
mod goodput;
mod headline;
mod intervals;
mod margins;
mod method;
mod notes;
pub(crate) mod paddle;
mod pauses;
mod scope;
mod shapes;
mod step_times;
#[cfg(test)]
pub(crate) mod tests;
mod unit;

use std::ops::Range;
use std::sync::OnceLock;

use joblens_report::Settings;
use joblens_report::settings::{Meaning, ThroughputSettings};

use self::clock::Clock;
pub(crate) use self::disturbances::{Restart, Shift, Stalls};
pub(crate) use self::goodput::Goodput;
use self::headline::Choice;
pub(crate) use self::intervals::StepInterval;
use self::intervals::{RateDerivation, rate_of, times_per_step};
use self::method::{Evidence, Method};
pub(crate) use self::notes::{Note, Unsteadiness};
pub(crate) use self::pauses::Pause;
use self::pauses::Pauses;
pub(crate) use self::step_times::StepTimes;
pub(crate) use self::unit::Unit;
use super::loops::Loops;
use super::metrics::Metric;
use super::step_axis::{StepAxis, StepUnit};
use super::{Progress, SeriesRef};
use crate::common::stats::{self, Drift, Estimate};
use crate::formats::log::{Averaging, Cadence, Framework, Log, Role, Scope, Series};

/// The last step is left out if it takes more than this many times as long as any other.
const SLOW_LAST_STEP: f64 = 2.0;
/// The same for the last drawing of a bar.
const SLOW_LAST_DRAWING: f64 = 1.15;
/// That needs this many other steps to compare it with.
const MIN_STEPS_BEFORE_SLOW_LAST: usize = 5;

/// What is known of a log's training before its speed is.
#[derive(Clone, Copy)]
pub(crate) struct Training<'a> {
    pub log: &'a Log,
    pub metrics: &'a [Metric],
    pub loops: &'a Loops,
    pub progress: Option<&'a Progress>,
}

/// The throughput of one log.
pub(crate) struct Speed {
    /// The position, among the log's metrics, of the one that it comes from.
    pub metric: usize,
    pub series: SeriesRef,
    pub step_axis: StepAxis,
    /// The intervals of each launch. The rate is that of the last launch, which has at least one.
    pub launches: Vec<Vec<StepInterval>>,
    /// How many intervals of the last launch are left out. At least one remains.
    pub warmup: usize,
    pub rate: Estimate,
    pub unit: Unit,
    pub scope: Scope,
    pub meaning: Meaning,
    /// The series counts steps, so the intervals' times are seconds.
    pub is_in_seconds: bool,
    /// The samples in a step, if steps were converted to samples.
    pub batch_size: Option<f64>,
    pub shifts: Vec<Shift>,
    pub is_steady: bool,
    pub notes: Vec<Note>,
    pauses: Pauses,
    stalls: OnceLock<Option<Stalls>>,
    goodput: OnceLock<Option<Goodput>>,
    step_times: OnceLock<Option<StepTimes>>,
}

/// How many logged values of the last launch were left out as warm-up, and how many were used.
pub(crate) struct ValueCounts {
    pub warmup: u64,
    pub used: u64,
}

impl Speed {
    /// The throughput of the log at `path`, if one of its metrics gives one.
    pub(crate) fn of(
        path: &str,
        training: Training,
        formats: &[&Framework],
        settings: &Settings,
    ) -> Option<Self> {
        let settings = &settings.throughput;
        let chosen_title = settings.series.get(path, None).map(String::as_str);
        let choices = headline::choices(training, formats, chosen_title);
        choices
            .iter()
            .find_map(|choice| Self::from_choice(path, training, choice, settings))
    }

    fn from_choice(
        path: &str,
        training: Training,
        choice: &Choice,
        settings: &ThroughputSettings,
    ) -> Option<Self> {
        let metrics = training.metrics;
        let metric = &metrics[choice.metric];
        let series = match training.progress {
            // A series without a counter cannot show by itself that the job began again.
            Some(progress) if metric.name.cadence == Cadence::None && progress.has_restarted() => {
                metric
                    .main()
                    .with_launch_at(progress.first_of_last_launch().offset)
            }
            _ => metric.main().clone(),
        };
        let step_axis = StepAxis::of(&series);
        let clock = Clock::new(&series, &step_axis, metrics);
        let evidence = Evidence {
            choice,
            series: &series,
            metrics,
            step_axis: &step_axis,
            clock: clock.as_ref(),
        };
        let reading = evidence.reading(settings.meaning.get(path, None).copied());
        let method = reading.method;
        let times_entries = method == Method::Timestamps && step_axis.unit == StepUnit::Entry;
        if times_entries && !choice.is_users {
            return None;
        }
        let launches = RateDerivation::new(&evidence, &reading).launches();
        if launches.last()?.is_empty() {
            return None;
        }
        let mut speed = Self {
            metric: choice.metric,
            series,
            step_axis,
            launches,
            warmup: 0,
            rate: Estimate::without_interval(0.0),
            unit: Unit::steps(),
            scope: choice.known.scope,
            meaning: method.meaning(),
            is_in_seconds: false,
            batch_size: None,
            shifts: Vec::new(),
            is_steady: true,
            notes: Vec::new(),
            pauses: Pauses::new(training.log, metrics),
            stalls: OnceLock::new(),
            goodput: OnceLock::new(),
            step_times: OnceLock::new(),
        };
        speed.set_unit(metric, &reading.measure, method);
        speed.settle_scope(metrics);
        speed.apply_users_unit(path, settings);
        speed.convert_to_samples(path, settings, metrics);
        let first_steady_step = settings.warmup.get(path, Some(&speed.unit.to_string()));
        speed.warmup = speed.find_warmup(method, first_steady_step.copied());
        speed.drop_slow_last_step();
        speed.rate = rate_of(speed.steady()).times(speed.work_per_step());
        if method == Method::Logged(Averaging::Smoothed) {
            speed.rate.interval = None;
        }
        speed.add_notes(&reading, choice);
        speed.judge_steadiness();
        speed.rate.value.is_normal().then_some(speed)
    }

    /// `first_steady_step` is the user's choice, if there is one.
    fn find_warmup(&self, method: Method, first_steady_step: Option<f64>) -> usize {
        let intervals = self.intervals();
        let all_but_last = intervals.len() - 1;
        if method == Method::Logged(Averaging::Unrelated) {
            return all_but_last;
        }
        match first_steady_step {
            Some(first) => intervals
                .partition_point(|interval| self.step_of(interval) < first)
                .min(all_but_last),
            None => {
                let found = stats::warmup(&times_per_step(intervals));
                // Nothing takes longer than an epoch to warm up.
                let counts_epochs = self.step_axis.unit == StepUnit::Epoch;
                if counts_epochs { found.min(1) } else { found }
            }
        }
    }

    /// The very last step often waits for the job's end. If no other step is nearly as slow, it is
    /// no recurring stall.
    fn drop_slow_last_step(&mut self) {
        let times = times_per_step(self.steady());
        // A bar is drawn once more when the job ends, with all the time that the end took.
        let is_bar = self.series.name.role == Role::Bar;
        let factor = if is_bar {
            SLOW_LAST_DRAWING
        } else {
            SLOW_LAST_STEP
        };
        if let [others @ .., last] = &times[..]
            && others.len() >= MIN_STEPS_BEFORE_SLOW_LAST
            && others.iter().all(|other| *last > factor * other)
            && let Some(launch) = self.launches.last_mut()
        {
            launch.pop();
            self.notes.push(Note::SlowLastStepLeftOut);
        }
    }

    /// A confidence interval says where more of the same would fall, so a rate that shifts or
    /// drifts gets none.
    fn judge_steadiness(&mut self) {
        self.shifts = self.find_shifts();
        let reason = if self.shifts.is_empty() {
            match stats::drift(&times_per_step(self.steady())) {
                Some(Drift::Rising) => Unsteadiness::SlowingDown,
                Some(Drift::Falling) => Unsteadiness::SpeedingUp,
                None => return,
            }
        } else {
            Unsteadiness::Shifts
        };
        self.is_steady = false;
        self.rate.interval = None;
        self.notes.push(Note::Unsteady(reason));
    }

    /// What turns steps over an interval's time into the rate's unit.
    pub(crate) fn work_per_step(&self) -> f64 {
        self.batch_size.unwrap_or(1.0)
    }

    /// Whether every value has a time of day. A progress bar's clock starts anew with each bar.
    pub(crate) fn has_wall_clock(&self) -> bool {
        let points = self.series.samples.points();
        self.series.name.role != Role::Bar && points.iter().all(|point| point.time.is_finite())
    }

    /// The values that another series of the log has during the steady state.
    pub(crate) fn steady_values(&self, other: &Series) -> Vec<f64> {
        let start = self.series.samples.points()[self.first_steady().index].offset;
        other
            .samples
            .iter()
            .filter(|(point, values)| point.offset >= start && values.count > 0)
            .map(|(_, values)| values.mean())
            .collect()
    }

    /// The intervals of the last launch.
    pub(crate) fn intervals(&self) -> &[StepInterval] {
        self.launches.last().map_or(&[], Vec::as_slice)
    }

    /// The intervals of the last launch that follow the warm-up.
    pub(crate) fn steady(&self) -> &[StepInterval] {
        &self.intervals()[self.warmup..]
    }

    pub(crate) fn first_steady(&self) -> &StepInterval {
        &self.steady()[0]
    }

    /// The intervals between the timestamps of the steady state, in seconds.
    fn steady_by_wall_clock(&self) -> Vec<StepInterval> {
        if self.series.name.role == Role::Bar {
            return Vec::new();
        }
        let indexes = self.first_steady().index..self.step_axis.last_launch().end;
        intervals::between_timestamps(&self.series, &self.step_axis, indexes)
    }

    /// The step at which an interval ends.
    pub(crate) fn step_of(&self, interval: &StepInterval) -> f64 {
        self.step_axis.steps[interval.index]
    }

    /// The line at which an interval ends.
    pub(crate) fn line_of(&self, interval: &StepInterval) -> u64 {
        self.series.samples.points()[interval.index].line
    }

    pub(crate) fn value_counts(&self) -> ValueCounts {
        let start = self.step_axis.last_launch().start;
        let end_of =
            |intervals: &[StepInterval]| intervals.last().map_or(start, |last| last.index + 1);
        let warmup_end = end_of(&self.intervals()[..self.warmup]);
        let count = |indexes: Range<usize>| {
            indexes
                .map(|index| self.series.samples.pool_at(index).count)
                .sum()
        };
        ValueCounts {
            warmup: count(start..warmup_end),
            used: count(warmup_end..end_of(self.steady())),
        }
    }
}
