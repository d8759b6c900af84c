//! Cuts a line into numbers and the text between them.
//!
//! The text, with a placeholder for each number, is the line's *skeleton*. A log has few skeletons
//! however long it is, so each is understood once. Whether a token starts at some place depends on
//! the text before it and never on an earlier token's value: that lets the trie skip the search.

mod identifiers;
mod numbers;
#[cfg(test)]
mod tests;
mod times;

use self::identifiers::{hash_or_uuid, serial_number};
pub(super) use self::numbers::short_number_at;
use self::numbers::{not_finite, numeric};

/// The placeholder of a plain number.
pub(super) const NUMBER: u8 = 1;
/// The placeholder of a date with a time.
pub(super) const DATE_TIME: u8 = 2;
/// The placeholder of `12:34:56` or `34:56`, which is a time of day or a duration.
pub(super) const TIME: u8 = 3;
/// The placeholder of an address, a version or an identifier, which has no value.
const OPAQUE: u8 = 4;

pub(super) fn is_placeholder(byte: u8) -> bool {
    (NUMBER..=OPAQUE).contains(&byte)
}

/// A part of a line that becomes a placeholder.
pub(super) struct Token {
    /// Its placeholder.
    pub kind: u8,
    /// The value without its sign, which stays in the text. A time is in seconds.
    pub value: f64,
    /// The offset after it.
    pub end: usize,
}

impl Token {
    #[inline(always)]
    fn new(kind: u8, value: f64, end: usize) -> Self {
        Self { kind, value, end }
    }

    fn opaque(end: usize) -> Self {
        Self::new(OPAQUE, f64::NAN, end)
    }
}

/// Fills `skeleton` and `values` from a line.
pub(super) fn cut(line: &[u8], skeleton: &mut Vec<u8>, values: &mut Vec<f64>) {
    skeleton.clear();
    values.clear();
    let mut at = 0;
    // The line before this offset is already in the skeleton.
    let mut copied = 0;
    while let Some(&byte) = line.get(at) {
        if !is_in_word(byte) {
            // A control character that could pass for a placeholder is dropped.
            if is_placeholder(byte) {
                skeleton.extend_from_slice(&line[copied..at]);
                copied = at + 1;
            }
            at += 1;
        } else if let Some(token) = token_at(line, at) {
            skeleton.extend_from_slice(&line[copied..at]);
            skeleton.push(token.kind);
            values.push(token.value);
            at = token.end;
            copied = token.end;
        } else {
            at = skip_word(line, at);
        }
    }
    skeleton.extend_from_slice(&line[copied..]);
}

/// The end of a word, or the start of a serial number, which alone may begin inside one.
#[inline(always)]
fn skip_word(line: &[u8], mut at: usize) -> usize {
    loop {
        at = run_end(line, at, |byte| byte.is_ascii_alphanumeric());
        if line.get(at) != Some(&b'_') {
            return at;
        }
        at += 1;
        if serial_number(line, at).is_some() {
            return at;
        }
    }
}

/// The token that begins at an offset, if one does.
#[inline(never)]
pub(super) fn token_at(line: &[u8], at: usize) -> Option<Token> {
    match *line.get(at)? {
        b'0'..=b'9' if at > 0 && line[at - 1] == b'_' => serial_number(line, at),
        b'0'..=b'9' => Some(numeric(line, at)),
        b'a'..=b'f' | b'A'..=b'F' => hash_or_uuid(line, at),
        b'n' | b'N' | b'i' | b'I' => not_finite(line, at),
        _ => None,
    }
}

#[inline(always)]
fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// The end of the run of bytes that begins at `from`.
fn run_end(line: &[u8], from: usize, belongs: impl Fn(u8) -> bool) -> usize {
    let run = line[from..].iter().take_while(|&&byte| belongs(byte));
    from + run.count()
}

/// A run of digits.
#[derive(Clone, Copy)]
struct Digits {
    /// It means nothing if there are more than 19 of them.
    value: u64,
    end: usize,
}

#[inline(always)]
fn digits(line: &[u8], at: usize) -> Option<Digits> {
    more_digits(line, at, 0)
}

/// The digits at `at`, as if they followed those of `value`.
#[inline(always)]
fn more_digits(line: &[u8], at: usize, mut value: u64) -> Option<Digits> {
    let mut end = at;
    while let Some(digit @ b'0'..=b'9') = line.get(end) {
        value = value.wrapping_mul(10).wrapping_add((digit - b'0').into());
        end += 1;
    }
    (end > at).then_some(Digits { value, end })
}
