//! Serial numbers, hashes and UUIDs. As text, each of them would make a skeleton of its own.

use super::{Token, is_in_word, run_end};

/// Fewer digits after `_` are part of a name, as in `top_5`.
const MIN_SERIAL_DIGITS: usize = 5;

/// A hash has at least this many hexadecimal digits, and a UUID begins with just so many.
pub(super) const MIN_HASH_LENGTH: usize = 8;

/// With fewer letters, hexadecimal digits may be a number such as `1234567e1`.
const MIN_HASH_LETTERS: usize = 2;

const UUID_LENGTH: usize = 36;
const UUID_HYPHENS: [usize; 4] = [8, 13, 18, 23];

/// The digits of `shard_12345`, but not those of a label such as `recall_10000: 0.9`.
#[inline(never)]
pub(super) fn serial_number(line: &[u8], at: usize) -> Option<Token> {
    let end = run_end(line, at, |byte| byte.is_ascii_digit());
    let is_in_label = line
        .get(end)
        .is_some_and(|&next| is_in_word(next) || b":=\"'".contains(&next));
    (end - at >= MIN_SERIAL_DIGITS && !is_in_label).then(|| Token::opaque(end))
}

#[inline(never)]
pub(super) fn hash_or_uuid(line: &[u8], at: usize) -> Option<Token> {
    let end = run_end(line, at, |byte| byte.is_ascii_hexdigit());
    let word = &line[at..end];
    if word.len() < MIN_HASH_LENGTH {
        return None;
    }
    if line.get(at..at + UUID_LENGTH).is_some_and(is_uuid) {
        return Some(Token::opaque(at + UUID_LENGTH));
    }
    let letters = word.iter().filter(|byte| byte.is_ascii_alphabetic());
    let is_mixed = (MIN_HASH_LETTERS..word.len()).contains(&letters.count());
    let goes_on = line.get(end).is_some_and(|&next| is_in_word(next));
    (is_mixed && !goes_on).then(|| Token::opaque(end))
}

fn is_uuid(text: &[u8]) -> bool {
    text.iter().enumerate().all(|(index, byte)| {
        if UUID_HYPHENS.contains(&index) {
            *byte == b'-'
        } else {
            byte.is_ascii_hexdigit()
        }
    })
}
