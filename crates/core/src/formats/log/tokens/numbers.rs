//! Numbers in their spellings, and digits that turn out to be something else.

use super::identifiers::{MIN_HASH_LENGTH, hash_or_uuid};
use super::times::{date_time, spelled_duration, time};
use super::{NUMBER, Token, digits, is_in_word, more_digits, run_end};
use crate::source::decimal::{MAX_EXACT_DIGITS, number_at, shifted};

/// `nan` and `inf` are values after these labels, even without `:` or `=`.
const LABELS_OF_NAN: [&[u8]; 4] = [b"loss", b"norm", b"cost", b"ppl"];

/// The digits between two commas of `1,086,377`.
const GROUP_DIGITS: usize = 3;

/// With fewer letters and digits after it, a number has a unit and is not hexadecimal.
const MIN_HEXADECIMAL_TAIL: usize = 4;

/// Ten to this power is already infinite, so more decimals change nothing.
const MAX_DECIMALS: usize = 400;

/// The token that begins with the digit at `at`.
#[inline(always)]
pub(super) fn numeric(line: &[u8], at: usize) -> Token {
    let (value, end) = number_at(line, at);
    let number = Token::new(NUMBER, value, end);
    if stands_alone(line, at, end) {
        number
    } else {
        in_context(line, at, number)
    }
}

/// The value and the end of the token at `at`, if it is a short number such as `12` or `0.25` that
/// stands alone. Most tokens are.
///
/// A log's numbers keep their lengths from line to line. The processor then predicts where each
/// ends, and reads several at once, which makes this twice as fast as [`number_at`].
#[inline(always)]
pub(crate) fn short_number_at(line: &[u8], at: usize) -> Option<(f64, usize)> {
    let whole = digits(line, at)?;
    let (all, places) = if line.get(whole.end) == Some(&b'.') {
        let all = more_digits(line, whole.end + 1, whole.value)?;
        (all, all.end - (whole.end + 1))
    } else {
        (whole, 0)
    };
    (all.end - at <= MAX_EXACT_DIGITS && stands_alone(line, at, all.end))
        .then(|| (shifted(all.value, places), all.end))
}

/// Whether nothing before or after the number could change its meaning.
#[inline(always)]
fn stands_alone(line: &[u8], at: usize, end: usize) -> bool {
    let ends_plainly = match line.get(end) {
        Some(b' ') | None => true,
        // A UUID may begin so.
        Some(b'-') if end - at == MIN_HASH_LENGTH => false,
        Some(b'.' | b',' | b':' | b'-' | b'/') => {
            !line.get(end + 1).is_some_and(u8::is_ascii_digit)
        }
        Some(&next) => !is_in_word(next),
    };
    ends_plainly && (at == 0 || !matches!(line[at - 1], b'.' | b'_'))
}

/// The slow path, for digits that touch something which may change their meaning.
#[inline(never)]
fn in_context(line: &[u8], at: usize, number: Token) -> Token {
    let length = number.end - at;
    let is_whole = digits(line, at).is_some_and(|digits| digits.end == number.end);
    match (&line[..at], &line[number.end..]) {
        // These are the decimals of `.25`.
        ([.., b' ' | b'=' | b':', b'.'], _) if is_whole => Token {
            value: number.value / 10f64.powi(length.min(MAX_DECIMALS) as i32),
            ..number
        },
        // These are parts of `layers.3` and of `127.0.0.1`.
        ([.., before, b'.'], _) if is_in_word(*before) => address(line, at),
        (_, [b'.', b'0'..=b'9', ..]) => date_time(line, at).unwrap_or_else(|| address(line, at)),
        (_, [b':', ..]) if is_whole => time(line, at).unwrap_or(number),
        (_, [b'-' | b'/', ..]) if is_whole => date_time(line, at)
            .or_else(|| hash_or_uuid(line, at))
            .unwrap_or(number),
        _ if let Some(identifier) = hash_or_uuid(line, at) => identifier,
        (_, [b'd' | b'h' | b'm', ..]) if let Some(duration) = spelled_duration(line, at) => {
            duration
        }
        _ if has_hexadecimal_tail(line, number.end) => address(line, at),
        // In `[1,128,256]` the commas separate.
        ([.., b'[' | b'(' | b','], _) => number,
        (_, [b',', ..]) if is_whole && length <= GROUP_DIGITS && line[at] != b'0' => {
            with_thousands(line, at, number)
        }
        _ => number,
    }
}

/// An IP address, a version or a memory address.
fn address(line: &[u8], at: usize) -> Token {
    let belongs = |byte: u8| byte.is_ascii_hexdigit() || b".x".contains(&byte);
    Token::opaque(run_end(line, at, belongs))
}

/// Whether a number goes on at `at` as `0x7f3a9c` does after its 0.
fn has_hexadecimal_tail(line: &[u8], at: usize) -> bool {
    let tail = &line[at..run_end(line, at, is_in_word)];
    tail.len() >= MIN_HEXADECIMAL_TAIL
        && tail.iter().any(u8::is_ascii_digit)
        && tail[1..].iter().all(u8::is_ascii_hexdigit)
}

/// Reads on from the first group of `1,086,377.5`.
fn with_thousands(line: &[u8], at: usize, first_group: Token) -> Token {
    let mut end = first_group.end;
    while line.get(end) == Some(&b',')
        && let Some(group) = digits(line, end + 1)
        && group.end == end + 1 + GROUP_DIGITS
    {
        end = group.end;
    }
    if end > first_group.end
        && line.get(end) == Some(&b'.')
        && let Some(decimals) = digits(line, end + 1)
    {
        end = decimals.end;
    }
    let mut text = line[at..end].to_vec();
    text.retain(|&byte| byte != b',');
    fast_float2::parse(text).map_or(first_group, |value| Token::new(NUMBER, value, end))
}

/// `nan` or `inf` where a value is due, but not in "number of nan iterations".
pub(super) fn not_finite(line: &[u8], at: usize) -> Option<Token> {
    // Setting this bit puts a letter in lower case.
    let value = match line[at..].first_chunk()?.map(|byte| byte | 0x20) {
        [b'n', b'a', b'n'] => f64::NAN,
        [b'i', b'n', b'f'] => f64::INFINITY,
        _ => return None,
    };
    let end = run_end(line, at, is_in_word);
    let is_whole_word = end == at + "nan".len() || &line[at..end] == b"Infinity";
    (is_whole_word && is_value_due(&line[..at])).then_some(Token::new(NUMBER, value, end))
}

fn is_value_due(before: &[u8]) -> bool {
    let trimmed = before.trim_ascii_end();
    let ends_in = |label: &[u8]| {
        let start = trimmed.len().saturating_sub(label.len());
        trimmed[start..].eq_ignore_ascii_case(label)
    };
    trimmed.last().is_some_and(|last| b":=[(\"'".contains(last))
        || before.ends_with(b"-")
        || LABELS_OF_NAN.into_iter().any(ends_in)
}
