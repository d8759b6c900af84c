//! The sentences for what was derived or assumed on the way to a rate.

use joblens_report::text::counted;

use crate::log_facts::speed::{Note, Speed, Unsteadiness};

/// One sentence for each note of a speed.
pub(crate) fn format_notes(speed: &Speed) -> Vec<String> {
    speed.notes.iter().copied().map(format_note).collect()
}

fn format_note(note: Note) -> String {
    match note {
        Note::NotKnownAsRate => {
            "The series is not known to be a rate, and was taken for one.".into()
        }
        Note::ConvertedToSamples { batch_size } => {
            format!("Steps were converted at a global batch size of {batch_size}.")
        }
        Note::SlowLastStepLeftOut => {
            "The last step is far slower than any other, and was left out.".into()
        }
        Note::RunningAverage => "The log gives a running average, which was differenced.".into(),
        Note::MovingAverage => "The log gives a moving average, so no interval is honest.".into(),
        Note::RowsAreNotSteps => {
            "Rows are message sizes and not steps; this is the largest.".into()
        }
        Note::OnlySomeStepsTimed => {
            "Only some steps are timed; the others are taken to be as usual.".into()
        }
        Note::AssumedOneStep => "The time was taken for one step's; \
            it may be that of all steps since the line before."
            .into(),
        Note::TimeSincePreviousLine => {
            "The time is that of all steps since the line before.".into()
        }
        Note::ElapsedTime => "The log gives the time so far, which was differenced.".into(),
        Note::FromBarClock => {
            "From the bar's steps and elapsed time, since its own rate is smoothed.".into()
        }
        Note::FromTimestamps => "Derived from the steps and their timestamps.".into(),
        Note::TooFewValues { count } => {
            format!("{} cannot give an interval.", counted(count, "value"))
        }
        Note::AssumedSeconds => "The time has no unit; seconds were assumed.".into(),
        Note::UnitByClock { seconds } => {
            let unit = match seconds {
                ..1.0 => "milliseconds",
                1.0 => "seconds",
                _ => "minutes",
            };
            format!("The time has no unit; the clock shows that it is in {unit}.")
        }
        Note::FromUsersRule => "One of your rules found the series.".into(),
        Note::ByEpoch => {
            "The step time is a mean within the epoch, so each epoch counts as one value.".into()
        }
        Note::UnusableValues { count } => {
            format!(
                "Left out, as 0, negative or NaN: {}.",
                counted(count, "value")
            )
        }
        Note::Pooled => {
            "The series is long, so neighbouring values were pooled; every value counts.".into()
        }
        Note::Unsteady(reason) => {
            let reason = match reason {
                Unsteadiness::Shifts => "its pace changes for good",
                Unsteadiness::SlowingDown => "it keeps slowing down",
                Unsteadiness::SpeedingUp => "it keeps speeding up",
            };
            format!("No steady state: {reason}, so this is the overall rate.")
        }
    }
}
