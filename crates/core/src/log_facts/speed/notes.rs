//! What was derived or assumed on the way to a rate, and why it has no confidence interval.

use super::Speed;
use super::headline::Choice;
use super::method::Method;
use crate::formats::log::Averaging;
use crate::formats::log::measure::Measure;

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
    pub(super) fn add_notes(&mut self, method: Method, choice: &Choice) {
        if let Some(note) = self.method_note(method, choice) {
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
        if is_time_without_unit && choice.known.unit.is_none() {
            self.notes.push(Note::AssumedSeconds);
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

    fn method_note(&self, method: Method, choice: &Choice) -> Option<Note> {
        let skips_steps = self.step_axis.spacing > 1.0;
        match method {
            Method::Logged(Averaging::Running) => Some(Note::RunningAverage),
            Method::Logged(Averaging::Smoothed) => Some(Note::MovingAverage),
            Method::Logged(Averaging::Unrelated) => Some(Note::RowsAreNotSteps),
            Method::Logged(Averaging::OneStep) => skips_steps.then_some(Note::OnlySomeStepsTimed),
            Method::Logged(Averaging::Window) => {
                let is_plain_time = matches!(
                    choice.measure,
                    Measure::Time {
                        is_explicit: false,
                        ..
                    }
                );
                let is_untested = choice.known.covers.is_none() && !self.has_wall_clock();
                (skips_steps && is_plain_time && is_untested).then_some(Note::AssumedOneStep)
            }
            Method::SincePreviousLine => Some(Note::TimeSincePreviousLine),
            Method::Elapsed => Some(Note::ElapsedTime),
            Method::BarClock => Some(Note::FromBarClock),
            Method::Timestamps => Some(Note::FromTimestamps),
        }
    }
}
