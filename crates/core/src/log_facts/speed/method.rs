//! Finds out what the values of a series mean: a step's time or all the time so far, a fresh rate
//! or a running average.

use super::headline::Choice;
use super::intervals::{MIN_COARSE_SECONDS, between_timestamps};
use crate::common::stats::{differences, median_of};
use crate::common::words::{has_word, words};
use crate::formats::log::measure::Measure;
use crate::formats::log::{Averaging, Phase, Role, Series};
use crate::log_facts::metrics::Metric;
use crate::log_facts::step_axis::{StepAxis, StepUnit};

/// A bar's own clock is used once it has run for this many seconds.
const MIN_BAR_SECONDS: f64 = 2.0 * MIN_COARSE_SECONDS;

/// A time can be that of several steps only if lines are at least this many steps apart.
const MIN_SPACING_FOR_SEVERAL_STEPS: f64 = 2.0;

/// An elapsed time rises at least this often, and at half of its values.
const MIN_RISES: usize = 2;
/// It rises at least this many times for each time that it is reset.
const MIN_RISES_PER_RESET: usize = 4;
/// It grows by this factor, unless it rises as often as `MIN_RISES_WITHOUT_GROWTH`.
const MIN_GROWTH: f64 = 1.5;
const MIN_RISES_WITHOUT_GROWTH: usize = 12;
/// A time that falls below this share of the one before was reset.
pub(super) const RESET_SHARE: f64 = 0.5;

/// What shows that a series is a running average.
struct SettlingTest {
    min_values: usize,
    /// Each of its three parts moves by less than this share of the part before.
    max_share_of_previous: f64,
}

/// The test for a series whose label says that it is some average.
const IF_LABELLED_AVERAGE: SettlingTest = SettlingTest {
    min_values: 24,
    max_share_of_previous: 0.7,
};
/// The stricter test for any other series.
const IF_UNLABELLED: SettlingTest = SettlingTest {
    min_values: 60,
    max_share_of_previous: 0.55,
};
/// In both tests, the last part moves by less than this share of the first.
const MAX_SHARE_OF_FIRST: f64 = 0.25;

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
    /// The steps and the lines' timestamps are used, and not the values.
    Timestamps,
}

impl Method {
    pub(super) fn new(choice: &Choice, metrics: &[Metric], step_axis: &StepAxis) -> Self {
        let series = metrics[choice.metric].main();
        if series.name.role == Role::Bar {
            return Self::for_bar(series);
        }
        if let Some(averaging) = choice.known.covers {
            return Self::Logged(averaging);
        }
        let values = last_launch_values(series, step_axis);
        match choice.measure {
            Measure::Time { .. } if is_elapsed_time(&values) => Self::Elapsed,
            Measure::Time { seconds, .. }
                if is_since_previous_line(series, step_axis, seconds.unwrap_or(1.0)) =>
            {
                Self::SincePreviousLine
            }
            Measure::Rate { .. } | Measure::Time { .. } => {
                if is_running_average(&series.name.label, &values) {
                    Self::Logged(Averaging::Running)
                } else {
                    Self::Logged(Averaging::Window)
                }
            }
            Measure::Loss | Measure::DataWait { .. } | Measure::Other => {
                let has_clock = series
                    .samples
                    .last()
                    .is_some_and(|last| last.time.is_finite());
                // A user who passes over a known rate for an unknown number means that number.
                let is_no_rate = choice.measure == Measure::Loss
                    || series.name.role == Role::Counter
                    || !metrics.iter().any(is_training_rate);
                if has_clock && is_no_rate {
                    Self::Timestamps
                } else {
                    Self::Logged(Averaging::Window)
                }
            }
        }
    }

    fn for_bar(series: &Series) -> Self {
        let points = series.samples.points();
        if points.iter().any(|point| point.time >= MIN_BAR_SECONDS) {
            Self::BarClock
        } else {
            Self::Logged(Averaging::Smoothed)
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

/// `time: 12 s` on every hundredth step may be one step's or all hundred's. The wall clock tells
/// which.
fn is_since_previous_line(series: &Series, step_axis: &StepAxis, seconds_per_unit: f64) -> bool {
    let spacing = step_axis.spacing;
    let skips_steps = step_axis.unit == StepUnit::Step && spacing >= MIN_SPACING_FOR_SEVERAL_STEPS;
    if !skips_steps || series.samples.is_pooled() {
        return false;
    }
    let by_clock = between_timestamps(series, step_axis, step_axis.last_launch());
    let steps_in_value = median_of(by_clock.iter().map(|interval| {
        let seconds = series.samples.pool_at(interval.index).mean() * seconds_per_unit;
        seconds / interval.time_per_step()
    }));
    // The root lies halfway between one step and all of them, in logarithms.
    steps_in_value > spacing.sqrt()
}

/// Whether the values only grow, except where an epoch resets them, and by far more than a step
/// time would.
pub(super) fn is_elapsed_time(values: &[f64]) -> bool {
    let rises = values.windows(2).filter(|pair| pair[1] > pair[0]).count();
    let falls = || values.windows(2).filter(|pair| pair[1] < pair[0]);
    let lowest = values.iter().copied().fold(f64::INFINITY, f64::min);
    let highest = values.iter().copied().fold(0.0, f64::max);

    let mostly_rises = rises >= MIN_RISES && rises * 2 >= values.len();
    let falls_are_resets = falls().all(|pair| pair[1] < pair[0] * RESET_SHARE)
        && falls().count() * MIN_RISES_PER_RESET <= rises;
    let grows_far = highest >= MIN_GROWTH * lowest || rises >= MIN_RISES_WITHOUT_GROWTH;
    mostly_rises && falls_are_resets && grows_far
}

/// A mean over ever more steps moves ever less, while fresh values go on jumping about.
fn is_running_average(label: &str, values: &[f64]) -> bool {
    let label = words(label);
    if has_word(&label, &["running", "cumulative", "overall"]) {
        return true;
    }
    let test = if has_word(&label, &["avg", "average", "mean"]) {
        IF_LABELLED_AVERAGE
    } else {
        IF_UNLABELLED
    };
    let count = values.len();
    if count < test.min_values {
        return false;
    }
    let movement = |part: &[f64]| median_of(differences(part).map(f64::abs));
    let early = movement(&values[1..count / 6]);
    let middle = movement(&values[count / 6..count / 2]);
    let late = movement(&values[count / 2..]);
    middle > 0.0
        && middle < test.max_share_of_previous * early
        && late < test.max_share_of_previous * middle
        && late < MAX_SHARE_OF_FIRST * early
}
