//! The times in a table of metrics, as programs and spreadsheets write them.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{layout, tokens};
use crate::common::clock::{DAY, from_unix_number};

/// A spreadsheet counts days, and this is its 1 January 1970.
const SERIAL_OF_1970: f64 = 25_569.0;

/// A spreadsheet's days from 1970 to 2173.
const SERIAL_DAYS: Range<f64> = SERIAL_OF_1970..1e5;

/// How one column writes its times.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct TimeNotation {
    /// The column's name says "date", so a small number in it counts days and not seconds.
    has_dates: bool,
}

impl TimeNotation {
    pub(super) fn new(column_name: &str) -> Self {
        Self {
            has_dates: column_name.to_ascii_lowercase().contains("date"),
        }
    }

    /// The time in a cell that is a number.
    pub(super) fn seconds_of_number(self, number: f64) -> f64 {
        if let Some(seconds) = from_unix_number(number) {
            seconds
        } else if self.has_dates && SERIAL_DAYS.contains(&number) {
            let milliseconds = (number - SERIAL_OF_1970) * (DAY * 1e3);
            milliseconds.round() / 1e3
        } else {
            number
        }
    }
}

/// The time in a cell that is no number. It is read as the time of a log's line is.
pub(super) fn seconds_of_text(cell: &[u8]) -> Option<f64> {
    let mut skeleton = Vec::new();
    let mut values = Vec::new();
    tokens::cut(cell, &mut skeleton, &mut values);
    let time = layout::stamp_of(&skeleton)?.read(&values);
    time.is_finite().then_some(time)
}
