//! Times as logs give them: seconds since 1970, in UTC if the log states its zone. A date without a
//! year falls in 1970, and a time without a date on the first day of that year.

use std::ops::Range;

use jiff::SignedDuration;
use jiff::civil::{Date, DateTime, date};

/// The seconds of a day, and those of an hour.
pub(crate) const DAY: f64 = 86_400.0;
pub(crate) const HOUR: f64 = 3600.0;

/// The Unix times from 2001 to 2286. Any other number is taken for no time.
const UNIX_SECONDS: Range<f64> = 1e9..1e10;
/// How many seconds, milliseconds, microseconds and nanoseconds make a second.
const UNITS_IN_SECOND: [f64; 4] = [1.0, 1e3, 1e6, 1e9];

/// Two clocks may be in two zones if their gap is within this of a whole number of half hours.
const MAX_SECONDS_OFF_ZONE: f64 = 120.0;
const HALF_HOURS_BETWEEN_ZONES: Range<f64> = 2.0..29.0;

/// A pattern for the words in a date or a time.
pub(crate) const DATE_WORDS: &str =
    "Mon|Tue|Wed|Thu|Fri|Sat|Sun|Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec|[AP]M";

/// The year of a date that a log gave without one.
pub(crate) const NO_YEAR: i16 = 1970;
const EPOCH: Date = date(NO_YEAR, 1, 1);
/// Every time without a year is earlier than this.
const END_OF_NO_YEAR: f64 = 366.0 * DAY;

/// The time at which a day begins, if there is such a day.
pub(crate) fn midnight(year: i16, month: i8, day: i8) -> Option<f64> {
    // 1970 has no 29 February, so without a year that day counts as the 28th.
    let is_leap_day = year == NO_YEAR && month == 2 && day == 29;
    let date = Date::new(year, month, if is_leap_day { 28 } else { day }).ok()?;
    Some(date.duration_since(EPOCH).as_secs() as f64)
}

pub(crate) fn seconds_of(time: DateTime) -> f64 {
    time.duration_since(EPOCH.into()).as_secs_f64()
}

/// The seconds of a Unix time, whose size shows its unit.
pub(crate) fn from_unix_number(number: f64) -> Option<f64> {
    let mut readings = UNITS_IN_SECOND.iter().map(|units| number / units);
    readings.find(|seconds| UNIX_SECONDS.contains(seconds))
}

/// The same time with its day and its month swapped, if that makes a date.
pub(crate) fn with_day_as_month(seconds: f64) -> Option<f64> {
    let time = civil(seconds).filter(|_| seconds >= DAY)?;
    Some(midnight(time.year(), time.day(), time.month())? + seconds.rem_euclid(DAY))
}

/// The same time with its day and the last two digits of its year swapped, if that makes a date.
pub(crate) fn with_day_as_year(seconds: f64) -> Option<f64> {
    let time = civil(seconds).filter(|_| has_year(seconds))?;
    let short_year = time.year() % 100;
    let year = time.year() - short_year + i16::from(time.day());
    Some(midnight(year, time.month(), short_year as i8)? + seconds.rem_euclid(DAY))
}

pub(crate) fn has_year(seconds: f64) -> bool {
    seconds >= END_OF_NO_YEAR
}

/// How much of its date a time has.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Dating {
    None,
    Day,
    Year,
}

pub(crate) fn dating(seconds: f64) -> Dating {
    match seconds {
        ..DAY => Dating::None,
        _ if has_year(seconds) => Dating::Year,
        _ => Dating::Day,
    }
}

fn civil(seconds: f64) -> Option<DateTime> {
    let since = SignedDuration::from_secs(seconds as i64);
    DateTime::from(EPOCH).checked_add(since).ok()
}

/// A time with only the parts that the log gave, such as `03-04 09:00:00`.
pub(crate) fn format_time(seconds: f64) -> String {
    let Some(time) = civil(seconds) else {
        return format!("{seconds} s");
    };
    let format = match dating(seconds) {
        Dating::None => "%H:%M:%S",
        Dating::Day => "%m-%d %H:%M:%S",
        Dating::Year => "%Y-%m-%d %H:%M:%S",
    };
    time.strftime(format).to_string()
}

/// The time of day to the millisecond, such as `09:00:00.250`.
pub(crate) fn format_milliseconds(seconds: f64) -> String {
    let last_of_day = DAY * 1e3 - 1.0;
    let milliseconds = (seconds.rem_euclid(DAY) * 1e3).round().min(last_of_day);
    let fraction = milliseconds as u64 % 1000;
    format!("{}.{fraction:03}", format_time(milliseconds / 1e3))
}

/// The same day and time in 1970, since the lines of one job may give the year or leave it out.
pub(crate) fn without_year(seconds: f64) -> f64 {
    let same_day = civil(seconds).and_then(|time| midnight(NO_YEAR, time.month(), time.day()));
    same_day.map_or(seconds, |midnight| midnight + seconds.rem_euclid(DAY))
}

/// The seconds from one time to a later one. Where the log gives no date, a time that is over half
/// a day earlier is taken to be past midnight.
pub(crate) fn between(earlier: f64, later: f64) -> f64 {
    let has_date = earlier >= DAY;
    if !has_date && later < earlier - DAY / 2.0 {
        later + DAY - earlier
    } else {
        later - earlier
    }
}

/// The seconds from one time to another, which may be negative. The two may come from different
/// programs, so only the parts of the date that both have are compared.
pub(crate) fn gap(from: f64, to: f64) -> f64 {
    let nearest = |seconds: f64, period: f64| seconds - (seconds / period).round() * period;
    match dating(from).min(dating(to)) {
        Dating::Year => to - from,
        Dating::Day => nearest(without_year(to) - without_year(from), 365.0 * DAY),
        Dating::None => nearest(to - from, DAY),
    }
}

/// Whether two times this many seconds apart may be one moment on the clocks of two zones.
pub(crate) fn is_zone_gap(seconds: f64) -> bool {
    let half_hours = (seconds / (HOUR / 2.0)).round();
    let off = (seconds - half_hours * HOUR / 2.0).abs();
    HALF_HOURS_BETWEEN_ZONES.contains(&half_hours.abs()) && off <= MAX_SECONDS_OFF_ZONE
}
