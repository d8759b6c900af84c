//! Where a line keeps its wall-clock time.

use std::ops::Range;

use super::processes::Clock;
use super::tokens::{DATE_TIME, NO_YEAR, NUMBER, TIME};
use crate::common::clock::midnight;
use crate::common::pattern::pattern;
use crate::source::lossy;

const MONTHS: [&str; 12] = [
    "Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec",
];

/// The labels of a Unix time. MLPerf writes `time_ms`, Weights & Biases `_timestamp`, TensorBoard
/// `wall_time`, and glog's crash handler `Aborted at`.
const UNIX_TIME_LABELS: [&str; 6] = [
    "time_ms",
    "timestamp",
    "_timestamp",
    "ts",
    "wall_time",
    "Aborted at",
];

/// The Unix times from 2001 to 2286. Any other number is taken for no time.
const UNIX_SECONDS: Range<f64> = 1e9..1e10;
const UNIX_MILLISECONDS: Range<f64> = 1e12..1e13;

/// How to get the time from the values of a line.
#[derive(Clone, Copy, Debug)]
pub(super) enum Stamp {
    /// The value is the seconds since `origin`, which is 0 or a midnight that the text gives.
    Since { slot: usize, origin: f64 },
    /// The line has `Tue Jun 14 15:39:42 2022`, and the slot is that of the time of day.
    MonthName {
        slot: usize,
        month: i8,
        has_year: bool,
    },
    /// The value is a Unix time in seconds or milliseconds.
    Unix { slot: usize },
}

impl Stamp {
    /// `kinds` are a skeleton's placeholders, and `gaps` are the texts around them. `labels` gives
    /// the slot and the label of each plain number.
    pub(super) fn find<'a>(
        gaps: &[&str],
        kinds: &[u8],
        mut labels: impl Iterator<Item = (usize, &'a str)>,
    ) -> Option<Self> {
        let is_forecast = |slot: usize| gaps[slot].to_lowercase().contains("eta");
        let written = (0..kinds.len()).find_map(|slot| match kinds[slot] {
            DATE_TIME if !is_forecast(slot) => Some(Self::Since { slot, origin: 0.0 }),
            TIME => Self::from_time_of_day(slot, gaps, kinds),
            _ => None,
        });
        written.or_else(|| {
            let (slot, _) = labels.find(|(_, label)| UNIX_TIME_LABELS.contains(label))?;
            Some(Self::Unix { slot })
        })
    }

    /// A bare time may be a duration, so it counts only after a date or at the start of the line.
    fn from_time_of_day(slot: usize, gaps: &[&str], kinds: &[u8]) -> Option<Self> {
        // glog writes `I0826 `, and c10d `[E923 `.
        let level_and_date = pattern!(r"\b[IWEF](\d{1,2})(\d\d) $");
        if let Some(found) = level_and_date.captures(gaps[slot].as_bytes()) {
            let month = lossy(&found[1]).parse().ok()?;
            let day = lossy(&found[2]).parse().ok()?;
            let origin = midnight(NO_YEAR, month, day)?;
            return Some(Self::Since { slot, origin });
        }
        if slot > 0
            && kinds[slot - 1] == NUMBER
            && let Some(month) = month_at_end(gaps[slot - 1])
        {
            let has_year = kinds.get(slot + 1) == Some(&NUMBER) && gaps[slot + 1] == " ";
            return Some(Self::MonthName {
                slot,
                month,
                has_year,
            });
        }
        let only_level = pattern!(r"^\W*((INFO|DEBUG|WARNING|ERROR)\W*)?$");
        let opens_line = slot == 0 && only_level.is_match(gaps[0].as_bytes());
        opens_line.then_some(Self::Since { slot, origin: 0.0 })
    }

    pub(super) fn slot(self) -> usize {
        match self {
            Self::Since { slot, .. } | Self::MonthName { slot, .. } | Self::Unix { slot } => slot,
        }
    }

    #[inline(always)]
    pub(super) fn clock(self) -> Clock {
        match self {
            Self::Since { .. } | Self::MonthName { .. } => Clock::Written,
            Self::Unix { .. } => Clock::Unix,
        }
    }

    /// The time of a line with these values, or NaN if they make none.
    pub(super) fn read(self, values: &[f64]) -> f64 {
        match self {
            Self::Since { slot, origin } => origin + values[slot],
            Self::MonthName {
                slot,
                month,
                has_year,
            } => {
                let year = if has_year {
                    NO_YEAR.max(values[slot + 1] as i16)
                } else {
                    NO_YEAR
                };
                let day = values[slot - 1] as i8;
                midnight(year, month, day).unwrap_or(f64::NAN) + values[slot]
            }
            Self::Unix { slot } => match values[slot] {
                time if UNIX_SECONDS.contains(&time) => time,
                time if UNIX_MILLISECONDS.contains(&time) => time / 1e3,
                _ => f64::NAN,
            },
        }
    }
}

/// The month, from 1, whose name a text ends in.
fn month_at_end(text: &str) -> Option<i8> {
    let text = text.trim_end();
    let position = MONTHS.iter().position(|month| text.ends_with(month))?;
    Some(position as i8 + 1)
}
