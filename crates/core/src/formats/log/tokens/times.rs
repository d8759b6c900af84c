//! Times of day, durations and dates. They are read by hand because nearly every line has one, and
//! because their end and their order are not known beforehand.

use super::{DATE_TIME, Digits, TIME, Token, digits, run_end};
use crate::common::clock::{NO_YEAR, midnight};
use crate::source::decimal::{number_at, shifted};

/// The hours of a duration have at most this many digits.
const MAX_HOUR_DIGITS: usize = 4;

/// A fraction of a second goes down to nanoseconds.
const MAX_FRACTION_DIGITS: usize = 9;

/// The length of `:56` or `-10`.
const PART_LENGTH: usize = 3;

/// A year of two digits counts from this one.
const CENTURY: u64 = 2000;

/// The seconds in each unit of a duration that is spelled out.
const DURATION_UNITS: [(&[u8], f64); 6] = [
    (b"d", 86_400.0),
    (b"h", 3600.0),
    (b"m", 60.0),
    (b"min", 60.0),
    (b"s", 1.0),
    (b"sec", 1.0),
];

const MIN_LONG_YEAR: u64 = 1900;
const MAX_MONTH: u64 = 12;

/// Reads `12:34:56` or `34:56`.
pub(super) fn time(line: &[u8], at: usize) -> Option<Token> {
    let start = first_two_parts(line, at)?;
    // The point of `12:34.5` shows that the colon only ties a value to a number.
    let is_short_time = line.get(start.end) != Some(&b'.');
    with_seconds(line, start)
        .or_else(|| is_short_time.then(|| Token::new(TIME, start.sixtieths as f64, start.end)))
}

/// Reads `6m 05s` or `1h2m3.5s`. With one part, it is a number with a unit.
pub(super) fn spelled_duration(line: &[u8], at: usize) -> Option<Token> {
    let part_at = |at: usize| {
        digits(line, at)?;
        let (count, unit_start) = number_at(line, at);
        let end = run_end(line, unit_start, |byte| byte.is_ascii_alphabetic());
        let unit = &line[unit_start..end];
        let (_, seconds) = DURATION_UNITS.iter().find(|(name, _)| *name == unit)?;
        Some((count, *seconds, end))
    };
    let (count, mut unit, first_end) = part_at(at)?;
    let mut token = Token::new(TIME, count * unit, first_end);
    let next_start = |end: usize| end + usize::from(matches!(line.get(end), Some(b' ' | b':')));
    while let Some((count, smaller, end)) = part_at(next_start(token.end))
        && smaller < unit
    {
        token = Token::new(TIME, token.value + count * smaller, end);
        unit = smaller;
    }
    (token.end > first_end).then_some(token)
}

/// Reads `12:34:56`, with or without a fraction.
#[inline(always)]
fn long_time(line: &[u8], at: usize) -> Option<Token> {
    with_seconds(line, first_two_parts(line, at)?)
}

/// The `12:34` with which every time begins.
#[derive(Clone, Copy)]
struct TimeStart {
    /// The value in the unit of the second part.
    sixtieths: u64,
    end: usize,
}

#[inline(always)]
fn first_two_parts(line: &[u8], at: usize) -> Option<TimeStart> {
    let first = digits(line, at).filter(|first| first.end - at <= MAX_HOUR_DIGITS)?;
    let second = two_digits_after(line, first.end, b':').filter(|&second| second < 60)?;
    Some(TimeStart {
        sixtieths: first.value * 60 + second,
        end: first.end + PART_LENGTH,
    })
}

#[inline(always)]
fn with_seconds(line: &[u8], start: TimeStart) -> Option<Token> {
    let seconds = short_number_after(line, start.end, b':')?;
    let value = start.sixtieths * 60 + seconds.value;
    let mut token = Token::new(TIME, value as f64, seconds.end);
    if let Some(b'.' | b',') = line.get(token.end)
        && let Some(fraction) = digits(line, token.end + 1)
    {
        let length = fraction.end - (token.end + 1);
        if length <= MAX_FRACTION_DIGITS {
            token.value += shifted(fraction.value, length);
            token.end = fraction.end;
        }
    }
    Some(token)
}

/// The value of exactly two digits that follow a separator at `at`.
#[inline(always)]
fn two_digits_after(line: &[u8], at: usize, separator: u8) -> Option<u64> {
    match *line.get(at..)? {
        [_, _, _, b'0'..=b'9', ..] => None,
        [first, tens @ b'0'..=b'9', ones @ b'0'..=b'9', ..] if first == separator => {
            Some(u64::from(10 * (tens - b'0') + (ones - b'0')))
        }
        _ => None,
    }
}

/// One or two digits that follow a separator at `at`.
#[inline(always)]
fn short_number_after(line: &[u8], at: usize, separator: u8) -> Option<Digits> {
    if let Some(value) = two_digits_after(line, at, separator) {
        let end = at + PART_LENGTH;
        return Some(Digits { value, end });
    }
    let found = digits(line, at + 1).filter(|_| line[at] == separator)?;
    (found.end == at + 2).then_some(found)
}

/// Reads `2024-10-10T00:43:56`, `2023/07/28 06:47:32`, `09/17 19:33:03`, `27/05/24 16:55:02`,
/// `5/27/2024 4:55:02` or `27.05.2024 16:55:02`. A separator follows the digits at `at`. Where day
/// and month could be swapped, `Log::settle_date_order` decides later.
pub(super) fn date_time(line: &[u8], at: usize) -> Option<Token> {
    let first = digits(line, at).filter(|first| matches!(first.end - at, 1 | 2 | 4))?;
    let begins_with_year = first.end - at == 4;
    let separator = line[first.end];
    let second = short_number_after(line, first.end, separator)?;
    let third = digits(line, second.end + 1).filter(|_| line[second.end] == separator);
    let date_end = third.map_or(second.end, |third| third.end);
    if date_end - second.end > "/2024".len() {
        return None;
    }
    // Without a year, `3/5 0:01:02` is a count and a duration.
    if third.is_none() && (date_end - at != "09/17".len() || separator == b'.') {
        return None;
    }

    let first = first.value;
    let second = second.value;
    let (year, month, day) = match third.map(|third| third.value) {
        None if first > MAX_MONTH => (NO_YEAR as u64, second, first),
        None => (NO_YEAR as u64, first, second),
        Some(day) if begins_with_year => (first, second, day),
        // This is Python's usual `%m/%d/%Y`.
        Some(year @ MIN_LONG_YEAR..) if second > MAX_MONTH => (year, first, second),
        Some(year @ MIN_LONG_YEAR..) if first <= MAX_MONTH && separator == b'/' => {
            (year, first, second)
        }
        Some(year @ MIN_LONG_YEAR..) => (year, second, first),
        Some(day) if separator == b'-' => (CENTURY + first, second, day),
        Some(year) if second > MAX_MONTH => (CENTURY + year, first, second),
        // Those who write a short year mostly begin with the day.
        Some(year) => (CENTURY + year, second, first),
    };
    let gap = match line[date_end..] {
        [b',' | b' ', b' ', ..] => 2,
        [b' ' | b'T' | b'_' | b'-' | b',' | b'|', ..] => 1,
        _ => return None,
    };
    // `10/10 0:01:02` is a count and a duration, since a clock has two digits for its hour.
    if third.is_none() && line.get(date_end + gap + 1) == Some(&b':') {
        return None;
    }
    let time = long_time(line, date_end + gap)?;
    let midnight = midnight(
        year.try_into().ok()?,
        month.try_into().ok()?,
        day.try_into().ok()?,
    )?;
    Some(Token::new(DATE_TIME, midnight + time.value, time.end))
}
