//! Tokens that no name or prefix gives away, but that nobody would type.

use std::ops::Range;

use crate::share::words::words;

/// The shortest token without a name.
const MIN_BYTES: usize = 24;
/// In a random token, at least this share of the bytes begins a run of capitals or digits, or ends
/// one of digits. Random text has about 0.45, and names in camel case have about 0.2.
const MIN_SHARE_OF_CHANGES: f64 = 0.3;
/// In a random value, a digit follows a letter at least this often.
const MIN_LETTER_DIGIT_PAIRS: usize = 3;

/// Whether letters and digits alternate as they do in no word or number.
pub(super) fn looks_random(value: &str) -> bool {
    let is_pair = |pair: &&[u8]| pair[0].is_ascii_alphabetic() && pair[1].is_ascii_digit();
    let mut pieces = value.split(['_', '.']);
    pieces.any(|own| own.as_bytes().windows(2).filter(is_pair).count() >= MIN_LETTER_DIGIT_PAIRS)
}

/// Hashes and ids in hexadecimal stay, as they have letters of one case only.
pub(super) fn find(text: &str) -> impl Iterator<Item = Range<usize>> {
    let in_base64 = words(text, |byte| {
        byte.is_ascii_alphanumeric() || b"+/".contains(&byte)
    });
    let in_base64 = in_base64.filter(|word| !word.text.starts_with('/'));
    let plain = words(text, |byte| byte.is_ascii_alphanumeric());
    let tokens = in_base64
        .chain(plain)
        .filter(|word| is_token(word.text.as_bytes()));
    tokens.map(|word| word.range())
}

pub(super) fn has_both_cases_and_digits(word: &[u8]) -> bool {
    word.iter().any(u8::is_ascii_lowercase)
        && word.iter().any(u8::is_ascii_uppercase)
        && word.iter().any(u8::is_ascii_digit)
}

fn is_token(word: &[u8]) -> bool {
    let is_change = |pair: &&[u8]| match (pair[0], pair[1]) {
        (b'a'..=b'z', b'A'..=b'Z') => true,
        (one, other) => one.is_ascii_digit() != other.is_ascii_digit(),
    };
    let changes = || word.windows(2).filter(is_change).count();
    word.len() >= MIN_BYTES
        && has_both_cases_and_digits(word)
        && changes() as f64 >= MIN_SHARE_OF_CHANGES * word.len() as f64
}
