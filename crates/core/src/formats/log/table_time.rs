//! The times in a table of metrics, as programs and spreadsheets write them.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{layout, tokens};
use crate::common::clock::{DAY, from_unix_number};
use crate::common::stats::{differences, median_of};

/// A spreadsheet counts days, and this is its 1 January 1970.
const SERIAL_OF_1970: f64 = 25_569.0;

/// A spreadsheet's days from 1970 to 2173.
const SERIAL_DAYS: Range<f64> = SERIAL_OF_1970..1e5;

/// A spreadsheet's days from 2010 to 2039.
const RECENT_DAYS: Range<f64> = 40_179.0..51_136.0;

/// A spreadsheet's time of day lies within this many seconds of a whole one.
const MAX_ROUNDING: f64 = 0.005;

/// Seconds with this many decimals or fewer, such as 0.125, may be whole as days by accident.
const ROUND_DECIMALS: i32 = 5;

/// If the usual gap between rows is less than this, the numbers may be days as well as seconds.
const MIN_PLAIN_GAP: f64 = 0.05;

/// How one column writes those of its times that are numbers, and too small for Unix times.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) enum TimeNotation {
    #[default]
    Seconds,
    Days,
    /// They may be either, so they are not used.
    Unclear,
}

impl TimeNotation {
    /// `numbers` are those of the column's first rows.
    pub(super) fn new(column_name: &str, numbers: &[f64]) -> Self {
        if column_name.to_ascii_lowercase().contains("date") {
            return Self::Days;
        }
        let gap = median_of(differences(numbers).filter(|gap| *gap > 0.0));
        if gap.is_nan() || !numbers.iter().all(|number| RECENT_DAYS.contains(number)) {
            Self::Seconds
        } else if are_times_of_day(numbers) {
            Self::Days
        } else if gap < MIN_PLAIN_GAP {
            Self::Unclear
        } else {
            Self::Seconds
        }
    }

    /// The time in a cell that is a number.
    pub(super) fn seconds_of_number(self, number: f64) -> Option<f64> {
        from_unix_number(number).or(match self {
            Self::Days if SERIAL_DAYS.contains(&number) => {
                let milliseconds = (number - SERIAL_OF_1970) * (DAY * 1e3);
                Some(milliseconds.round() / 1e3)
            }
            Self::Days | Self::Seconds => Some(number),
            Self::Unclear => None,
        })
    }
}

/// Whether the numbers are whole seconds when they are read as days, and that is no accident.
fn are_times_of_day(numbers: &[f64]) -> bool {
    let is_whole = |number: f64| (number - number.round()).abs() < MAX_ROUNDING;
    let is_round = |number: &f64| is_whole(number * 10_f64.powi(ROUND_DECIMALS));
    numbers.iter().all(|days| is_whole(days * DAY)) && !numbers.iter().all(is_round)
}

/// The time in a cell that is no number. It is read as the time of a log's line is.
pub(super) fn seconds_of_text(cell: &[u8]) -> Option<f64> {
    let mut skeleton = Vec::new();
    let mut values = Vec::new();
    tokens::cut(cell, &mut skeleton, &mut values);
    let time = layout::stamp_of(&skeleton)?.read(&values);
    time.is_finite().then_some(time)
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use crate::testing::{assert_near, lines, report};

    fn rate(time: impl Fn(f64) -> String) -> Value {
        let rows = lines(1..=40, |step: u32| {
            format!("{step},{},0.5", time(step.into()))
        });
        let mut found = report(&[("metrics.csv", format!("step,timestamp,loss\n{rows}"))]);
        found["logs"][0]["throughput"]["value"].take()
    }

    #[test]
    fn days_and_seconds_are_told_apart_by_their_values() {
        let every_20_seconds = |step| 45_700.25 + step * 20.0 / 86_400.0;
        assert_near(
            &rate(|step| format!("{:.8}", every_20_seconds(step))),
            0.05,
            0.001,
        );
        assert_near(
            &rate(|step| format!("{}", 45_700.0 + step * 0.25)),
            4.0,
            0.001,
        );
        assert_eq!(
            rate(|step| format!("{:.5}", every_20_seconds(step))),
            Value::Null
        );
    }
}
