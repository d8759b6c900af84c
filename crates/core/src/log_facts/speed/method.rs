//! Finds out what the values of a series mean: a step's time or all the time so far, seconds or
//! milliseconds, a fresh rate or a running average.
//!
//! Each reading is a hypothesis, and the one that agrees with the clock wins. Without a clock a
//! value is taken as logged, unless its label or its framework says otherwise.

use std::ops::Range;

use joblens_report::settings::Meaning;

use super::clock::Clock;
use super::headline::Choice;
use super::intervals::{MIN_COARSE_SECONDS, RateDerivation};
use super::shapes::{is_elapsed_time, settles_down};
use crate::common::stats::{differences, mean, median};
use crate::common::words::{has_word, words};
use crate::formats::log::measure::{Measure, Work, counts_steps};
use crate::formats::log::{Averaging, Phase, Role, Series};
use crate::log_facts::metrics::Metric;
use crate::log_facts::points::{ends_with_time, last_offset};
use crate::log_facts::step_axis::{StepAxis, StepUnit};

/// The seconds in the units that a time without a unit may have.
const SECOND: f64 = 1.0;
const MILLISECOND: f64 = 1e-3;
const MINUTE: f64 = 60.0;

/// A bar's own clock is used once it has run for this many seconds.
const MIN_BAR_SECONDS: f64 = 2.0 * MIN_COARSE_SECONDS;

/// A step's time agrees with the clock if the clock takes between these shares of it. A logged time
/// often leaves out the loading of data and the pauses.
const CLOCK_OVER_LOGGED: std::ops::RangeInclusive<f64> = 0.8..=2.0;
/// A rate without a unit counts steps if it is within this share of the clock's.
const SAME_RATE_SHARE: f64 = 0.15;

/// The clock shows a running average if that reading is this many times nearer to it.
const NEARER_FACTOR: f64 = 2.0;
/// The values as logged must also stray from the clock by this share of the whole time.
const MIN_DISTANCE: f64 = 0.01;

/// A mean within the epoch shows itself in this many epochs, and in this share of all.
const MIN_RECOVERING_EPOCHS: usize = 5;
const MIN_SHARE_RECOVERING: f64 = 0.8;

/// How the rate comes out of the series.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Method {
    /// The values are rates or step times.
    Logged(Averaging),
    /// The values are the time so far.
    Elapsed,
    /// The values are the time since the line before, as the timestamps show.
    SincePreviousLine,
    /// A progress bar's steps and elapsed time are used, and not its rate.
    BarClock,
    /// The steps and the clock are used, and not the values.
    Timestamps,
}

/// What the values of a series were found to mean.
#[derive(Clone)]
pub(super) struct Reading {
    pub method: Method,
    /// The choice's measure, with what the clock showed of its unit.
    pub measure: Measure,
    /// A clock has confirmed it.
    pub is_tested: bool,
}

/// A series, with all that can show what its values mean.
#[derive(Clone, Copy)]
pub(super) struct Evidence<'a> {
    pub choice: &'a Choice,
    pub series: &'a Series,
    pub metrics: &'a [Metric],
    pub step_axis: &'a StepAxis,
    pub clock: Option<&'a Clock>,
}

impl Method {
    pub(super) fn from_meaning(meaning: Meaning) -> Self {
        match meaning {
            Meaning::AsLogged => Self::Logged(Averaging::Window),
            Meaning::RunningAverage => Self::Logged(Averaging::Running),
            Meaning::TimeSoFar => Self::Elapsed,
            Meaning::TimeSincePreviousLine => Self::SincePreviousLine,
            Meaning::ClockOnly => Self::Timestamps,
        }
    }

    pub(super) fn meaning(self) -> Meaning {
        match self {
            Self::Logged(Averaging::Running) => Meaning::RunningAverage,
            Self::Logged(_) => Meaning::AsLogged,
            Self::Elapsed => Meaning::TimeSoFar,
            Self::SincePreviousLine => Meaning::TimeSincePreviousLine,
            Self::BarClock | Self::Timestamps => Meaning::ClockOnly,
        }
    }
}

impl Evidence<'_> {
    /// `meaning` is the user's choice, if there is one.
    pub(super) fn reading(&self, meaning: Option<Meaning>) -> Reading {
        let found = self.find_reading();
        match meaning.filter(|meaning| *meaning != found.method.meaning()) {
            Some(Meaning::ClockOnly) if self.is_bar() => self.untested(Method::BarClock),
            Some(meaning) => self.untested(Method::from_meaning(meaning)),
            None => found,
        }
    }

    fn is_bar(&self) -> bool {
        self.series.name.role == Role::Bar
    }

    fn untested(&self, method: Method) -> Reading {
        Reading {
            method,
            measure: self.choice.measure.clone(),
            is_tested: false,
        }
    }

    fn find_reading(&self) -> Reading {
        if self.is_bar() {
            return self.untested(self.bar_method());
        }
        if let Some(averaging) = self.choice.known.covers {
            return self.untested(Method::Logged(averaging));
        }
        if self.series.name.is_meters_mean() && self.step_axis.unit == StepUnit::Step {
            let has_epochs = !self.step_axis.epoch_starts.is_empty();
            let averaging = if has_epochs {
                Averaging::Epoch
            } else {
                Averaging::Running
            };
            return self.untested(Method::Logged(averaging));
        }
        let reading = match self.choice.measure {
            Measure::Time {
                seconds,
                is_explicit,
            } => self.read_time(seconds, is_explicit),
            Measure::Rate { .. } => self.read_rate(),
            Measure::Loss | Measure::DataWait { .. } | Measure::Other => return self.read_other(),
        };
        if reading.method != Method::Logged(Averaging::Window) {
            return reading;
        }
        let averaging = if self.is_running_average(&reading) {
            Averaging::Running
        } else if self.is_mean_of_epoch() {
            Averaging::Epoch
        } else {
            Averaging::Window
        };
        let method = Method::Logged(averaging);
        Reading { method, ..reading }
    }

    /// Whether a time is the mean of its epoch so far. An epoch's first step is slow, and only a
    /// mean is still recovering from that many steps later.
    fn is_mean_of_epoch(&self) -> bool {
        let is_time = matches!(
            self.choice.measure,
            Measure::Time { .. }
                | Measure::Rate {
                    is_inverse: true,
                    ..
                }
        );
        let points = self.series.samples.points();
        let epochs = self.step_axis.passes();
        let recovers = |epoch: &&Range<usize>| match &points[(*epoch).clone()] {
            [first, second, third, .., last] => {
                [first, second, third, last].is_sorted_by(|a, b| a.value > b.value)
            }
            _ => false,
        };
        let count = epochs.iter().filter(recovers).count();
        is_time
            && !self.series.samples.is_pooled()
            && count >= MIN_RECOVERING_EPOCHS
            && count as f64 >= MIN_SHARE_RECOVERING * epochs.len() as f64
    }

    fn bar_method(&self) -> Method {
        let points = &self.series.samples.points()[self.step_axis.last_launch()];
        let has_run = points.iter().any(|point| point.time >= MIN_BAR_SECONDS);
        if has_run && points.len() > 1 {
            Method::BarClock
        } else {
            Method::Logged(Averaging::Smoothed)
        }
    }

    fn values(&self) -> Vec<f64> {
        last_launch_values(self.series, self.step_axis)
    }

    fn seconds_per_step(&self) -> Option<f64> {
        self.clock?.seconds_per_step(self.step_axis)
    }

    fn read_time(&self, stated_unit: Option<f64>, is_explicit: bool) -> Reading {
        let values = self.values();
        let may_be_elapsed = is_elapsed_time(&values);
        let as_logged = Method::Logged(Averaging::Window);
        if self.is_said_of_all_steps() {
            return self.untested(Method::SincePreviousLine);
        }
        // Without a counter, the clock cannot tell how long one step took.
        let is_testable = self.step_axis.unit != StepUnit::Entry || !is_explicit;
        let Some(by_clock) = self.seconds_per_step().filter(|_| is_testable) else {
            return self.untested(if may_be_elapsed {
                Method::Elapsed
            } else {
                as_logged
            });
        };
        // Each reading gives the value that one step would have.
        let spacing = self.step_axis.spacing;
        let mut readings = vec![(as_logged, median(&values))];
        let counts = self.step_axis.unit != StepUnit::Entry;
        if counts && spacing > 1.0 && !self.series.samples.is_pooled() {
            readings.push((Method::SincePreviousLine, median(&values) / spacing));
        }
        if may_be_elapsed {
            let rises = differences(&values).filter(|rise| *rise >= 0.0);
            let rises: Vec<f64> = rises.collect();
            readings.insert(0, (Method::Elapsed, mean(&rises) / spacing));
        }
        let units = match stated_unit {
            Some(unit) => vec![unit],
            None if may_be_elapsed || self.step_axis.unit == StepUnit::Epoch => {
                vec![SECOND, MILLISECOND, MINUTE]
            }
            None => vec![SECOND, MILLISECOND],
        };
        // A reading that needs an unusual unit must not win by chance, so units are tried in turn.
        let agreeing = units.into_iter().find_map(|unit| {
            let ratios = readings
                .iter()
                .map(|(method, value)| (*method, by_clock / (value * unit)));
            let (method, _) = ratios
                .filter(|(_, ratio)| CLOCK_OVER_LOGGED.contains(ratio))
                .min_by(|a, b| a.1.ln().abs().total_cmp(&b.1.ln().abs()))?;
            Some((method, unit))
        });
        match agreeing {
            Some((method, unit)) => Reading {
                method,
                measure: Measure::Time {
                    seconds: Some(unit),
                    is_explicit,
                },
                is_tested: true,
            },
            // An epoch's or a step's own time may be a small part of the wall clock.
            None if is_explicit && stated_unit.is_some() && !may_be_elapsed => {
                self.untested(as_logged)
            }
            None => self.untested(Method::Timestamps),
        }
    }

    /// Whether the line is like `Time(1000 iters): 2.1s`, where lines are 1,000 steps apart.
    fn is_said_of_all_steps(&self) -> bool {
        let spacing = self.step_axis.spacing;
        let states_spacing = |metric: &Metric| {
            counts_steps(&metric.name.unit)
                && metric.total.max == spacing
                && last_offset(metric.main()) == last_offset(self.series)
        };
        self.choice.is_plain_time() && spacing > 1.0 && self.metrics.iter().any(states_spacing)
    }

    /// A "speed" that does not say what it counts may be the steps in a second, or their seconds.
    fn read_rate(&self) -> Reading {
        let mut reading = self.untested(Method::Logged(Averaging::Window));
        if let Some(seconds) = self.seconds_per_step()
            && self.step_axis.unit == StepUnit::Step
            && self.choice.counts_unnamed_items()
        {
            let value = median(&self.values());
            let is_near = |expected: f64| (value / expected - 1.0).abs() < SAME_RATE_SHARE;
            if is_near(seconds.recip()) || is_near(seconds) {
                reading.is_tested = true;
                reading.measure = Measure::Rate {
                    unit: "steps/s".into(),
                    work: Work::Steps,
                    seconds: 1.0,
                    is_inverse: !is_near(seconds.recip()),
                };
            }
        }
        reading
    }

    fn read_other(&self) -> Reading {
        // A user who passes over a known rate for an unknown number means that number.
        let is_no_rate = self.choice.measure == Measure::Loss
            || self.series.name.role == Role::Counter
            || !self.choice.is_users
            || !self.metrics.iter().any(is_training_rate);
        self.untested(if ends_with_time(self.series) && is_no_rate {
            Method::Timestamps
        } else {
            Method::Logged(Averaging::Window)
        })
    }

    fn is_running_average(&self, as_logged: &Reading) -> bool {
        let label = words(&self.series.name.label);
        let by_label = || {
            let is_average = has_word(&label, &["avg", "average", "mean"]);
            has_word(&label, &["cumulative", "overall"])
                || (is_average && has_word(&label, &["running"]))
                || (is_average && settles_down(&self.values()))
        };
        let distance = |averaging| {
            let reading = Reading {
                method: Method::Logged(averaging),
                ..as_logged.clone()
            };
            let derivation = RateDerivation::new(self, &reading);
            let intervals = derivation.intervals(self.step_axis.last_launch());
            self.clock?.distance_to(&intervals)
        };
        match distance(Averaging::Window).zip(distance(Averaging::Running)) {
            Some((fresh, running)) if fresh > MIN_DISTANCE && fresh > NEARER_FACTOR * running => {
                true
            }
            Some((fresh, running)) if running > NEARER_FACTOR * fresh => false,
            _ => by_label(),
        }
    }
}

pub(super) fn last_launch_values(series: &Series, step_axis: &StepAxis) -> Vec<f64> {
    let points = &series.samples.points()[step_axis.last_launch()];
    points.iter().map(|point| point.value).collect()
}

fn is_training_rate(metric: &Metric) -> bool {
    matches!(metric.measure, Measure::Rate { .. })
        && metric.is_series()
        && metric.name.phase == Phase::Train
}
