//! The times in a table of metrics, as programs and spreadsheets write them.

use std::ops::{Range, RangeInclusive};

use serde::{Deserialize, Serialize};

use super::tokens::{seconds_of_date_time, seconds_of_day};
use crate::common::clock::{DAY, midnight};
use crate::common::pattern::pattern;
use crate::source::lossy;

/// A spreadsheet counts days, and this is its 1 January 1970.
const SERIAL_OF_1970: f64 = 25_569.0;

/// A spreadsheet's days from 1970 to 2173.
const SERIAL_DAYS: Range<f64> = SERIAL_OF_1970..1e5;

/// A Unix time of this size is in milliseconds.
const MIN_MILLISECONDS: f64 = 1e12;

const YEARS: RangeInclusive<i16> = 1900..=9999;
const MAX_MONTH: i16 = 12;

/// How one column writes its times.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct TimeNotation {
    /// `03/02/2025` is the third of February.
    is_day_first: bool,
    /// The column's name says "date", so a small number in it counts days and not seconds.
    has_dates: bool,
}

impl TimeNotation {
    /// Works the notation out from a column's name and its first cells.
    pub(super) fn new<'a>(name: &str, cells: impl Iterator<Item = &'a [u8]>) -> Self {
        let mut dates = cells.filter_map(LocalDate::parse);
        Self {
            is_day_first: dates.any(|date| date.has_points || date.numbers[0] > MAX_MONTH),
            has_dates: name.to_ascii_lowercase().contains("date"),
        }
    }

    /// The time in a cell that is a number.
    pub(super) fn seconds_of_number(self, number: f64) -> f64 {
        if number >= MIN_MILLISECONDS {
            number / 1e3
        } else if self.has_dates && SERIAL_DAYS.contains(&number) {
            let milliseconds = (number - SERIAL_OF_1970) * (DAY * 1e3);
            milliseconds.round() / 1e3
        } else {
            number
        }
    }

    /// The time in a cell that is no number.
    pub(super) fn seconds_of_text(self, cell: &[u8]) -> Option<f64> {
        let Some(date) = LocalDate::parse(cell) else {
            return seconds_of_date_time(cell);
        };
        let (year, month, day) = match date.numbers {
            [year, month, day] if YEARS.contains(&year) => (year, month, day),
            [_, _, year] if !YEARS.contains(&year) => return seconds_of_date_time(cell),
            [day, month, year] if self.is_day_first || day > MAX_MONTH => (year, month, day),
            [month, day, year] => (year, month, day),
        };
        let midnight = midnight(year, month.try_into().ok()?, day.try_into().ok()?)?;
        Some(midnight + seconds_of_day(date.time)?)
    }
}

/// A date with `/` or `.` in it, whose order depends on the country, and the time after it.
struct LocalDate<'a> {
    /// The three numbers in the order in which they are written.
    numbers: [i16; 3],
    has_points: bool,
    time: &'a [u8],
}

impl<'a> LocalDate<'a> {
    fn parse(cell: &'a [u8]) -> Option<Self> {
        let date = pattern!(r"^(\d{1,4})([./])(\d\d?)[./](\d{1,4}),? +(\d\d?:\d\d:\d\d[.,\d]*)$");
        let (_, [first, mark, second, third, time]) = date.captures(cell)?.extract();
        let number = |digits| lossy(digits).parse().ok();
        Some(Self {
            numbers: [number(first)?, number(second)?, number(third)?],
            has_points: mark == b".",
            time,
        })
    }
}
