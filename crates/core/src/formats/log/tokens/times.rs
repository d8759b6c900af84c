//! Times of day, durations and dates. They are read by hand because nearly every line has one, and
//! because their end and their order are not known beforehand.

use super::{DATE_TIME, TIME, Token, digits, token_at};
use crate::common::clock::midnight;
use crate::source::decimal::shifted;

/// A date without a year falls in this one.
pub(in crate::formats::log) const NO_YEAR: i16 = 1970;

/// The hours of a duration have at most this many digits.
const MAX_HOUR_DIGITS: usize = 4;

/// A fraction of a second goes down to nanoseconds.
const MAX_FRACTION_DIGITS: usize = 9;

/// The length of `:56` or `-10`.
const PART_LENGTH: usize = 3;

/// A year of two digits counts from this one.
const CENTURY: u64 = 2000;

const MIN_LONG_YEAR: u64 = 1900;
const MAX_MONTH: u64 = 12;

/// The seconds of a text that begins with a date and a time.
pub(in crate::formats::log) fn seconds_of_date_time(text: &[u8]) -> Option<f64> {
    let token = token_at(text, 0)?;
    (token.kind == DATE_TIME).then_some(token.value)
}

/// The seconds of a text that begins with `12:34:56`.
pub(in crate::formats::log) fn seconds_of_day(text: &[u8]) -> Option<f64> {
    Some(long_time(text, 0)?.value)
}

/// Reads `12:34:56` or `34:56`.
pub(super) fn time(line: &[u8], at: usize) -> Option<Token> {
    let start = first_two_parts(line, at)?;
    // The point of `12:34.5` shows that the colon only ties a value to a number.
    let is_short_time = line.get(start.end) != Some(&b'.');
    with_seconds(line, start)
        .or_else(|| is_short_time.then(|| Token::new(TIME, start.sixtieths as f64, start.end)))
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
    let seconds = start.sixtieths * 60 + two_digits_after(line, start.end, b':')?;
    let mut token = Token::new(TIME, seconds as f64, start.end + PART_LENGTH);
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

/// Reads `2024-10-10T00:43:56`, `2023/07/28 06:47:32`, `09/17 19:33:03`, `27/05/24 16:55:02` or
/// `05/27/2024 16:55:02`. A separator follows the digits at `at`.
pub(super) fn date_time(line: &[u8], at: usize) -> Option<Token> {
    let first = digits(line, at).filter(|first| matches!(first.end - at, 2 | 4))?;
    let begins_with_year = first.end - at == 4;
    let separator = line[first.end];
    let second = two_digits_after(line, first.end, separator)?;
    let second_end = first.end + PART_LENGTH;
    let third = digits(line, second_end + 1).filter(|_| line[second_end] == separator);
    let date_end = third.map_or(second_end, |third| third.end);

    let first = first.value;
    let (year, month, day) = match third.map(|third| third.value) {
        None => (NO_YEAR as u64, first, second),
        Some(day) if begins_with_year => (first, second, day),
        // This is Python's usual `%m/%d/%Y`.
        Some(year @ MIN_LONG_YEAR..) if first <= MAX_MONTH && separator == b'/' => {
            (year, first, second)
        }
        Some(year @ MIN_LONG_YEAR..) => (year, second, first),
        Some(day) if separator == b'-' => (CENTURY + first, second, day),
        Some(year) if second > MAX_MONTH => (CENTURY + year, first, second),
        // Those who write a short year mostly begin with the day.
        Some(year) => (CENTURY + year, second, first),
    };
    let time = long_time(line, date_end + 1).filter(|_| b" T_-,".contains(&line[date_end]))?;
    let midnight = midnight(
        year.try_into().ok()?,
        month.try_into().ok()?,
        day.try_into().ok()?,
    )?;
    Some(Token::new(DATE_TIME, midnight + time.value, time.end))
}
