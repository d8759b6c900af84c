//! The times in a table of metrics, as programs and spreadsheets write them.

use serde::{Deserialize, Serialize};

use super::tokens;
use crate::common::pattern::pattern;
use crate::source::lossy;

/// A spreadsheet counts days, and this is its 1 January 1970.
const SERIAL_OF_1970: f64 = 25_569.0;

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Calendar {
    /// In `03/02/2025`.
    is_day_first: bool,
    /// The column's name says so, and a small number in it is then no count of seconds.
    has_dates: bool,
}

/// The three numbers of a date as written, whether points part them, and the time after it.
fn parts(cell: &[u8]) -> Option<([u32; 3], bool, &[u8])> {
    let (_, [first, mark, second, third, time]) =
        pattern!(r"^(\d{1,4})([./])(\d\d?)[./](\d{1,4}),? +(\d\d?:\d\d:\d\d[.,\d]*)$")
            .captures(cell)?
            .extract();
    let number = |digits| lossy(digits).parse().ok();
    Some((
        [number(first)?, number(second)?, number(third)?],
        mark == b".",
        time,
    ))
}

impl Calendar {
    pub(super) fn of(name: &str, cells: &mut dyn Iterator<Item = &[u8]>) -> Self {
        Self {
            is_day_first: cells
                .filter_map(parts)
                .any(|([first, ..], has_points, _)| has_points || first > 12),
            has_dates: name.to_ascii_lowercase().contains("date"),
        }
    }

    /// `number` is the cell's value, or NaN.
    pub(super) fn seconds(self, cell: &[u8], number: f64) -> Option<f64> {
        match number {
            1e12.. => return Some(number / 1e3),
            SERIAL_OF_1970..1e5 if self.has_dates => {
                return Some(((number - SERIAL_OF_1970) * 86.4e6).round() / 1e3);
            }
            _ if number.is_finite() => return Some(number),
            _ => {}
        }
        let in_order = parts(cell).and_then(|parts| match parts {
            ([year @ 1900..=9999, month, day], _, time) => Some((year, month, day, time)),
            ([day, month, year @ 1900..=9999], _, time) if self.is_day_first || day > 12 => {
                Some((year, month, day, time))
            }
            ([month, day, year @ 1900..=9999], _, time) => Some((year, month, day, time)),
            _ => None,
        });
        match in_order {
            Some((year, month, day, time)) => tokens::date_and_time(
                format!("{year}-{month:02}-{day:02} {}", lossy(time)).as_bytes(),
            ),
            None => tokens::date_and_time(cell),
        }
    }
}
