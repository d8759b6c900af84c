//! Reads numbers eight bytes at a time, so that their varying lengths cost no mispredicted
//! branches. A *word* here is those eight bytes as one `u64`.

/// Multiplying a byte by this repeats it in all of a word.
const EACH_BYTE: u64 = u64::MAX / 0xff;
/// Any whole number of up to this many digits is exact in an `f64`.
pub(crate) const MAX_EXACT_DIGITS: usize = 15;
const POWERS_OF_TEN: [u64; MAX_EXACT_DIGITS + 1] = {
    let mut powers = [1; MAX_EXACT_DIGITS + 1];
    let mut index = 1;
    while index < powers.len() {
        powers[index] = 10 * powers[index - 1];
        index += 1;
    }
    powers
};

/// The eight bytes from `at`, the first lowest, with zeros past the end.
#[inline(always)]
pub(crate) fn word_at(text: &[u8], at: usize) -> u64 {
    if let Some(word) = text.get(at..).and_then(<[u8]>::first_chunk) {
        return u64::from_le_bytes(*word);
    }
    match text.last_chunk() {
        Some(last) if at < text.len() => u64::from_le_bytes(*last) >> (8 * (at + 8 - text.len())),
        _ => text
            .iter()
            .skip(at)
            .rev()
            .fold(0, |word, &byte| word << 8 | u64::from(byte)),
    }
}

/// The high bit of each byte that lies in `low..=high`, which must be ASCII.
#[inline(always)]
pub(crate) fn bytes_within(word: u64, low: u8, high: u8) -> u64 {
    let seven_bits = word & (0x7f * EACH_BYTE);
    let from = |least: u8| seven_bits + u64::from(0x80 - least) * EACH_BYTE;
    from(low) & !from(high + 1) & !word & (0x80 * EACH_BYTE)
}

/// The value and the number of the digits with which a word begins.
#[inline(always)]
fn leading_digits(word: u64) -> (u64, usize) {
    let count = (bytes_within(word, b'0', b'9') ^ (0x80 * EACH_BYTE)).trailing_zeros() / 8;
    // The digits move to the top of the word. With none, 64 bits take two shifts.
    let digits = (word & (0x0f * EACH_BYTE)) << (32 - 4 * count) << (32 - 4 * count);
    // Neighbours are joined three times: into numbers of two, four and eight digits.
    let pairs = digits.wrapping_mul(10 << 8 | 1) >> 8 & 0x00ff_00ff_00ff_00ff;
    let fours = pairs.wrapping_mul(100 << 16 | 1) >> 16 & 0x0000_ffff_0000_ffff;
    (fours.wrapping_mul(10_000 << 32 | 1) >> 32, count as usize)
}

/// The value and the number of the digits at `at`, or of the first 16 of them.
#[inline(always)]
pub(crate) fn digits_at(text: &[u8], at: usize) -> (u64, usize) {
    let (first, count) = leading_digits(word_at(text, at));
    if count < 8 {
        return (first, count);
    }
    let (second, count) = leading_digits(word_at(text, at + 8));
    (first * POWERS_OF_TEN[count] + second, 8 + count)
}

/// A whole number with its last `places` digits behind the point. There are at most 15.
#[inline(always)]
pub(crate) fn shifted(digits: u64, places: usize) -> f64 {
    digits as i64 as f64 / POWERS_OF_TEN[places] as i64 as f64
}

/// The value and the end of the number whose first digit is at `at`. A full stop after it is no
/// part of it.
#[inline(always)]
pub(crate) fn number_at(text: &[u8], at: usize) -> (f64, usize) {
    let (whole, length) = digits_at(text, at);
    let end = at + length;
    let is_exponent = |at: usize| text.get(at).is_some_and(|byte| byte | 0x20 == b'e');
    if text.get(end) != Some(&b'.') {
        if length <= MAX_EXACT_DIGITS && !is_exponent(end) {
            return (whole as i64 as f64, end);
        }
    } else if let (fraction, places) = digits_at(text, end + 1)
        && length + places <= MAX_EXACT_DIGITS
        && !is_exponent(end + 1 + places)
    {
        // Both sides of the division are exact, so its result is the nearest `f64`.
        return (
            shifted(whole * POWERS_OF_TEN[places] + fraction, places),
            end + places + usize::from(places > 0),
        );
    }
    any_number_at(text, at)
}

/// The slow way, for exponents and for more digits than are exact.
#[inline(never)]
fn any_number_at(text: &[u8], at: usize) -> (f64, usize) {
    let (value, length) =
        fast_float2::parse_partial::<f64, _>(&text[at..]).unwrap_or((f64::NAN, 1));
    (
        value,
        at + length - usize::from(text[at + length - 1] == b'.'),
    )
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded(5000))]

        #[test]
        fn numbers_are_those_of_the_standard_library(
            before in "[ a:é]{0,9}",
            number in r"[0-9]{1,18}(\.[0-9]{1,18})?([eE]-?[0-9]{1,2})?",
            after in r"|\.|[ ,:/é][ 0-9a-z]{0,9}",
        ) {
            let text = format!("{before}{number}{after}");
            let expected = (number.parse::<f64>().unwrap(), before.len() + number.len());
            prop_assert_eq!(number_at(text.as_bytes(), before.len()), expected);
        }
    }
}
