//! What was derived or assumed on the way to a rate, and why it has no confidence interval.

use super::Speed;
use super::headline::Choice;
use super::method::{Method, Reading};
use crate::formats::log::measure::Measure;
use crate::formats::log::{Averaging, Role};

/// Something that the reader of a rate should know about it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Note {
    /// The series was taken for a rate, though nothing says that it is one.
    NotKnownAsRate,
    ConvertedToSamples {
        batch_size: f64,
    },
    SlowLastStepLeftOut,
    /// The series is the average so far, and was differenced.
    RunningAverage,
    /// The series is smoothed, so it gives no interval.
    MovingAverage,
    /// The rows are no steps, and the rate is that of the last.
    RowsAreNotSteps,
    /// The steps that are not logged are taken to be as fast as the usual one.
    OnlySomeStepsTimed,
    /// Nothing shows whether a time is one step's or that of all steps since the line before.
    AssumedOneStep,
    TimeSincePreviousLine,
    /// The series is the time so far, and was differenced.
    ElapsedTime,
    FromBarClock,
    FromTimestamps,
    /// The steady state has too few values for an interval.
    TooFewValues {
        count: usize,
    },
    AssumedSeconds,
    /// The time has no unit, and the clock shows that one of its units has this many seconds.
    UnitByClock {
        seconds: f64,
    },
    FromUsersRule,
    /// The step time is the mean of the epoch so far, so each epoch counts as a whole.
    ByEpoch,
    /// These values are 0, negative or NaN, and were left out.
    UnusableValues {
        count: u64,
    },
    /// The series is too long to keep every value apart.
    Pooled,
    Unsteady(Unsteadiness),
}

/// Why a run has no steady state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unsteadiness {
    Shifts,
    SlowingDown,
    SpeedingUp,
}

impl Speed {
    /// Adds the notes on how the series was read. The rate must be known by now.
    pub(super) fn add_notes(&mut self, reading: &Reading, choice: &Choice) {
        let method = reading.method;
        if let Some(note) = self.method_note(reading, choice) {
            self.notes.push(note);
        }
        let never_has_interval = matches!(
            method,
            Method::Logged(Averaging::Smoothed | Averaging::Unrelated)
        );
        if self.rate.interval.is_none() && !never_has_interval {
            let count = self.steady().len();
            self.notes.push(Note::TooFewValues { count });
        }
        let is_time_without_unit = matches!(choice.measure, Measure::Time { seconds: None, .. });
        if is_time_without_unit && choice.known.unit.is_none() && method != Method::Timestamps {
            self.notes.push(match reading.measure {
                Measure::Time {
                    seconds: Some(seconds),
                    ..
                } => Note::UnitByClock { seconds },
                _ => Note::AssumedSeconds,
            });
        }
        if self.series.name.role == Role::UserRule {
            self.notes.push(Note::FromUsersRule);
        }
        let samples = &self.series.samples;
        let unusable = samples.len() - samples.total().positive_count;
        if unusable > 0 && matches!(method, Method::Logged(_)) {
            self.notes.push(Note::UnusableValues { count: unusable });
        }
        if samples.is_pooled() {
            self.notes.push(Note::Pooled);
        }
    }

    fn method_note(&self, reading: &Reading, choice: &Choice) -> Option<Note> {
        let skips_steps = self.step_axis.spacing > 1.0;
        match reading.method {
            Method::Logged(Averaging::Epoch) => Some(Note::ByEpoch),
            Method::Logged(Averaging::Window) if reading.is_tested => None,
            Method::Logged(Averaging::Running) => Some(Note::RunningAverage),
            Method::Logged(Averaging::Smoothed) => Some(Note::MovingAverage),
            Method::Logged(Averaging::Unrelated) => Some(Note::RowsAreNotSteps),
            Method::Logged(Averaging::OneStep) => skips_steps.then_some(Note::OnlySomeStepsTimed),
            Method::Logged(Averaging::Window) => {
                let is_untested = choice.known.covers.is_none() && !self.has_wall_clock();
                (skips_steps && choice.is_plain_time() && is_untested)
                    .then_some(Note::AssumedOneStep)
            }
            Method::SincePreviousLine => Some(Note::TimeSincePreviousLine),
            Method::Elapsed => Some(Note::ElapsedTime),
            Method::BarClock => Some(Note::FromBarClock),
            Method::Timestamps => Some(Note::FromTimestamps),
        }
    }
}
