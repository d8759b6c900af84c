//! Where a line keeps its wall-clock time.

use super::tokens::{MOMENT, NUMBER, TIME};
use crate::common::clock;
use crate::common::pattern::pattern;
use crate::source::lossy;

#[derive(Clone, Copy, Debug)]
pub(super) enum Stamp {
    /// A whole timestamp, or a time of day with the midnight that the text gives.
    Offset { slot: usize, midnight: f64 },
    /// `Tue Jun 14 15:39:42 2022`; the slot is the time's.
    MonthName {
        slot: usize,
        month: i8,
        has_year: bool,
    },
    /// Unix seconds or milliseconds.
    Unix { slot: usize },
}

const MONTHS: [&str; 12] = [
    "Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec",
];

impl Stamp {
    /// `gaps` are the texts around the tokens of `kinds`; `labels` are those of the numbers.
    pub(super) fn find<'a>(
        gaps: &[&str],
        kinds: &[u8],
        mut labels: impl Iterator<Item = (usize, &'a str)>,
    ) -> Option<Self> {
        let written = kinds
            .iter()
            .enumerate()
            .find_map(|(slot, &kind)| match kind {
                MOMENT if !gaps[slot].to_lowercase().contains("eta") => Some(Self::Offset {
                    slot,
                    midnight: 0.0,
                }),
                TIME => Self::around_time(slot, gaps, kinds),
                _ => None,
            });
        let is_unix = |label: &str| {
            matches!(
                label,
                "time_ms" | "timestamp" | "_timestamp" | "ts" | "wall_time" | "Aborted at"
            )
        };
        written.or_else(|| {
            labels
                .find(|(_, label)| is_unix(label))
                .map(|(slot, _)| Self::Unix { slot })
        })
    }

    fn around_time(slot: usize, gaps: &[&str], kinds: &[u8]) -> Option<Self> {
        // glog's `I0826 ` and c10d's `[E923 `.
        if let Some(found) = pattern!(r"\b[IWEF](\d{1,2})(\d\d) $").captures(gaps[slot].as_bytes())
        {
            let midnight = clock::midnight(
                1970,
                lossy(&found[1]).parse().ok()?,
                lossy(&found[2]).parse().ok()?,
            )?;
            return Some(Self::Offset { slot, midnight });
        }
        if slot > 0
            && kinds[slot - 1] == NUMBER
            && let Some(month) = MONTHS
                .iter()
                .position(|month| gaps[slot - 1].trim_end().ends_with(month))
        {
            let has_year = kinds.get(slot + 1) == Some(&NUMBER) && gaps[slot + 1] == " ";
            return Some(Self::MonthName {
                slot,
                month: month as i8 + 1,
                has_year,
            });
        }
        let opens_line = slot == 0
            && pattern!(r"^\W*((INFO|DEBUG|WARNING|ERROR)\W*)?$").is_match(gaps[0].as_bytes());
        opens_line.then_some(Self::Offset {
            slot,
            midnight: 0.0,
        })
    }

    pub(super) fn slot(self) -> usize {
        let (Self::Offset { slot, .. } | Self::MonthName { slot, .. } | Self::Unix { slot }) = self;
        slot
    }

    /// NaN if the values make no time.
    pub(super) fn read(self, values: &[f64]) -> f64 {
        match self {
            Self::Offset { slot, midnight } => midnight + values[slot],
            Self::MonthName {
                slot,
                month,
                has_year,
            } => {
                let year = if has_year && values[slot + 1] > 1970.0 {
                    values[slot + 1] as i16
                } else {
                    1970
                };
                clock::midnight(year, month, values[slot - 1] as i8).unwrap_or(f64::NAN)
                    + values[slot]
            }
            Self::Unix { slot } => match values[slot] {
                seconds @ 1e9..1e10 => seconds,
                milliseconds @ 1e12..1e13 => milliseconds / 1e3,
                _ => f64::NAN,
            },
        }
    }
}
