//! Where a line keeps its wall-clock time.

use super::processes::Clock;
use super::tokens::{DATE_TIME, NUMBER, TIME};
use crate::common::clock::{DAY, HOUR, NO_YEAR, from_unix_number, midnight};
use crate::common::pattern::pattern;
use crate::source::lossy;

const MONTHS: [&str; 12] = [
    "jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec",
];

/// The labels of a Unix time. MLPerf writes `time_ms`, Weights & Biases `_timestamp`, TensorBoard
/// `wall_time`, and glog's crash handler `Aborted at`.
const UNIX_TIME_LABELS: [&str; 8] = [
    "time_ms",
    "time_us",
    "time_ns",
    "timestamp",
    "_timestamp",
    "ts",
    "wall_time",
    "Aborted at",
];

/// A number above this is a year, and no day of a month.
const MAX_DAY: f64 = 31.0;

/// How to get the time from the values of a line.
#[derive(Clone, Copy, Debug)]
pub(super) struct Stamp {
    /// The slot of the time.
    pub slot: usize,
    date: Date,
    half_day: Option<HalfDay>,
    zone: Option<Zone>,
}

#[derive(Clone, Copy, Debug)]
enum Date {
    /// The value is the seconds since this, which is 0 or a midnight that the text gives.
    Since(f64),
    /// The month has a name. The day and the year may stand in either order.
    MonthName {
        month: i8,
        day: usize,
        year: Option<usize>,
    },
    /// The value is a Unix time.
    Unix,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum HalfDay {
    Am,
    Pm,
}

/// An offset from UTC in the slot after the time.
#[derive(Clone, Copy, Debug)]
struct Zone {
    sign: f64,
    /// It is written `02:00`, and not `0200`.
    has_colon: bool,
}

impl Stamp {
    /// `kinds` are a skeleton's placeholders, and `gaps` are the texts around them. `labels` gives
    /// the slot and the label of each plain number.
    pub(super) fn find<'a>(
        gaps: &[&str],
        kinds: &[u8],
        mut labels: impl Iterator<Item = (usize, &'a str)>,
    ) -> Option<Self> {
        let forecast = pattern!(r"(?i)\beta\b|estimated|expected|finish(?:es)? (?:time|at|by)");
        // Python's banner has `(main, Oct 22 2025, 23:25:55) [GCC 14.3.0]`.
        let build = pattern!(r"(?i)\((?:main|default), |\b(?:built|compiled) on |build date");
        let written = (0..kinds.len()).find_map(|slot| {
            let is_build_date = || {
                let mut before = gaps[..=slot].iter();
                before.any(|gap| build.is_match(gap.as_bytes()))
                    || gaps[slot + 1].starts_with(") [MSC")
            };
            let date = match kinds[slot] {
                DATE_TIME | TIME if is_build_date() => return None,
                DATE_TIME if !forecast.is_match(gaps[slot].as_bytes()) => Date::Since(0.0),
                TIME => date_of_time(slot, gaps, kinds)?,
                _ => return None,
            };
            Some(Self {
                slot,
                date,
                half_day: half_day(gaps[slot + 1]),
                zone: zone(gaps[slot + 1], kinds.get(slot + 1)),
            })
        });
        written.or_else(|| {
            let is_unix = |&(slot, label): &(usize, &str)| {
                let opens_line = slot == 0
                    && matches!(gaps[0], "" | "[")
                    && gaps[1].starts_with([' ', ']', '\t']);
                opens_line || UNIX_TIME_LABELS.contains(&label)
            };
            let (slot, _) = labels.find(is_unix)?;
            Some(Self {
                slot,
                date: Date::Unix,
                half_day: None,
                zone: None,
            })
        })
    }

    /// Whether the number in a slot is a part of the time or of its date.
    pub(super) fn uses(self, slot: usize) -> bool {
        let in_date = match self.date {
            Date::MonthName { day, year, .. } => slot == day || Some(slot) == year,
            Date::Since(_) | Date::Unix => false,
        };
        in_date || slot == self.slot || (self.zone.is_some() && slot == self.slot + 1)
    }

    #[inline(always)]
    pub(super) fn clock(self) -> Clock {
        match self.date {
            Date::Unix => Clock::Unix,
            _ if self.zone.is_some() => Clock::Unix,
            _ => Clock::Written,
        }
    }

    /// The time of a line with these values, or NaN if they make none.
    #[inline(always)]
    pub(super) fn read(&self, values: &[f64]) -> f64 {
        let value = values[self.slot];
        let mut time = match self.date {
            Date::Since(origin) => origin + value,
            Date::MonthName { month, day, year } => {
                named_midnight(month, day, year, values) + value
            }
            Date::Unix => return from_unix_number(value).unwrap_or(f64::NAN),
        };
        if let Some(half_day) = self.half_day {
            let is_past_noon = time.rem_euclid(DAY) >= DAY / 2.0;
            match half_day {
                HalfDay::Pm if !is_past_noon => time += DAY / 2.0,
                HalfDay::Am if is_past_noon => time -= DAY / 2.0,
                _ => {}
            }
        }
        match self.zone {
            Some(zone) => time - zone.seconds(values[self.slot + 1]),
            None => time,
        }
    }
}

impl Zone {
    /// The token `02:00` has the value 120, as if it were minutes and seconds.
    fn seconds(self, value: f64) -> f64 {
        let minutes = if self.has_colon {
            value
        } else {
            (value / 100.0).floor() * 60.0 + value % 100.0
        };
        let seconds = minutes * 60.0;
        let is_zone = seconds <= 14.0 * HOUR && minutes % 15.0 == 0.0;
        if is_zone { self.sign * seconds } else { 0.0 }
    }
}

fn named_midnight(month: i8, day: usize, year: Option<usize>, values: &[f64]) -> f64 {
    let mut day = values[day];
    let mut year = year.map_or(0.0, |year| values[year]);
    if day > MAX_DAY {
        (day, year) = (year, day);
    }
    midnight(NO_YEAR.max(year as i16), month, day as i8).unwrap_or(f64::NAN)
}

fn half_day(after: &str) -> Option<HalfDay> {
    let found = pattern!(r"(?i)^ ?([ap])m\b").captures(after.as_bytes())?;
    Some(match &found[1] {
        b"a" | b"A" => HalfDay::Am,
        _ => HalfDay::Pm,
    })
}

fn zone(after: &str, next_kind: Option<&u8>) -> Option<Zone> {
    let sign = match after {
        "+" | " +" => 1.0,
        "-" | " -" => -1.0,
        _ => return None,
    };
    let has_colon = *next_kind? == TIME;
    (has_colon || *next_kind? == NUMBER).then_some(Zone { sign, has_colon })
}

/// A bare time may be a duration, so it counts only after a date or at the start of the line.
fn date_of_time(slot: usize, gaps: &[&str], kinds: &[u8]) -> Option<Date> {
    // glog writes `I0826 `, and c10d `[E923 `.
    let level_and_date = pattern!(r"\b[IWEF](\d{4})?(\d{1,2})(\d\d) $");
    if let Some(found) = level_and_date.captures(gaps[slot].as_bytes()) {
        let year = found.get(1).map(|year| lossy(year.as_bytes()).parse());
        let month = lossy(&found[2]).parse().ok()?;
        let day = lossy(&found[3]).parse().ok()?;
        return midnight(year.unwrap_or(Ok(NO_YEAR)).ok()?, month, day).map(Date::Since);
    }
    let only_level = pattern!(r"^\W*((INFO|DEBUG|WARNING|ERROR)\W*)?$");
    let opens_line = slot == 0 && only_level.is_match(gaps[0].as_bytes());
    named_date(slot, gaps, kinds).or(opens_line.then_some(Date::Since(0.0)))
}

/// Reads `Jun 14 15:39:42 2022`, `June 14, 2022 15:39:42`, `14 Jun 2022 15:39:42`,
/// `2022-Jun-14 15:39:42` and `14 Jun 15:39:42`.
fn named_date(slot: usize, gaps: &[&str], kinds: &[u8]) -> Option<Date> {
    let number_before = |distance| {
        let at = slot.checked_sub(distance)?;
        (kinds[at] == NUMBER).then_some(at)
    };
    let date = |month, day, year| Some(Date::MonthName { month, day, year });
    let last = number_before(1)?;
    if let Some(month) = month_between(gaps[slot]) {
        return date(month, last, None);
    }
    if !pattern!(r"^,?(?: at)?[ :T_-]+$").is_match(gaps[slot].as_bytes()) {
        return None;
    }
    if let Some(first) = number_before(2) {
        if let Some(month) = month_between(gaps[last]) {
            return date(month, first, Some(last));
        }
        if matches!(gaps[last], " " | ", " | "-")
            && let Some(month) = month_at_end(gaps[first])
        {
            return date(month, first, Some(last));
        }
    }
    let year_follows = kinds.get(slot + 1) == Some(&NUMBER)
        && pattern!(r"^ (?:[A-Z]{2,4} ){0,2}$").is_match(gaps[slot + 1].as_bytes());
    let year = year_follows.then_some(slot + 1);
    date(month_at_end(gaps[last])?, last, year)
}

/// The month, from 1, whose name is all of the text between two numbers.
fn month_between(text: &str) -> Option<i8> {
    let name = text.strip_prefix([' ', '-', '/'])?;
    let is_one_word = !name.trim_end().contains(' ');
    month_at_end(name).filter(|_| is_one_word)
}

/// The month, from 1, whose name a text ends in.
fn month_at_end(text: &str) -> Option<i8> {
    let name = pattern!(concat!(
        r"(?i)\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)",
        r"(?:r?uary|ch|il|e|y|ust|t?ember|ober)?[ .,/-]+$",
    ));
    let found = name.captures(text.as_bytes())?;
    let is_found = |month: &&str| found[1].eq_ignore_ascii_case(month.as_bytes());
    Some(MONTHS.iter().position(is_found)? as i8 + 1)
}
