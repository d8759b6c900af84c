//! Cuts JSON text apart without building anything.
//!
//! Bytes go in, and the slices of them that are keys and values come out. The scanner forgives
//! what profilers get wrong: raw control characters, bad escapes, unescaped quotes and bare `NaN`.
//! It runs over every byte of a trace, so it must stay fast.

use super::lossy;

/// No time is further from 0 than this. As Unix time, it is in the year 2096.
pub(crate) const MAX_NANOSECONDS: i64 = 4_000_000_000_000_000_000;

/// Why a value could not be cut out.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Fault {
    /// The text ends before the value does.
    Short,
    /// The text is not JSON.
    Broken,
}

/// The position of the first byte from `at` on that is neither a space nor a control character.
pub(crate) fn skip_blanks(text: &[u8], mut at: usize) -> usize {
    while text.get(at).is_some_and(|byte| *byte <= b' ') {
        at += 1;
    }
    at
}

/// Sets the top bit of the lowest byte of `word` that equals `byte`, and of no lower one.
#[inline(always)]
fn mark_byte(word: u64, byte: u8) -> u64 {
    const LOW_BITS: u64 = 0x0101_0101_0101_0101;
    const TOP_BITS: u64 = LOW_BITS << 7;
    let zero_where_equal = word ^ (LOW_BITS * u64::from(byte));
    zero_where_equal.wrapping_sub(LOW_BITS) & !zero_where_equal & TOP_BITS
}

/// The position of the first `"` or `\` from `at` on. It looks at eight bytes at a time.
#[inline(always)]
fn next_quote_or_escape(text: &[u8], mut at: usize) -> Result<usize, Fault> {
    while let Some(bytes) = text.get(at..).and_then(|rest| rest.first_chunk::<8>()) {
        let word = u64::from_le_bytes(*bytes);
        let marks = mark_byte(word, b'"') | mark_byte(word, b'\\');
        if marks != 0 {
            return Ok(at + marks.trailing_zeros() as usize / 8);
        }
        at += 8;
    }
    (at..text.len())
        .find(|at| matches!(text[*at], b'"' | b'\\'))
        .ok_or(Fault::Short)
}

/// The position just past the string that opens at `at`. Only a quote that is followed by `,`,
/// `:`, `}` or `]` closes a string, so that unescaped quotes may stand inside it.
#[inline(always)]
fn string_end(text: &[u8], mut at: usize) -> Result<usize, Fault> {
    loop {
        at = next_quote_or_escape(text, at + 1)?;
        if text[at] == b'\\' {
            at += 1;
            continue;
        }
        let follower = text.get(skip_blanks(text, at + 1)).ok_or(Fault::Short)?;
        if matches!(follower, b',' | b':' | b'}' | b']') {
            return Ok(at + 1);
        }
    }
}

/// The position just past the object or array that opens at `at`.
#[inline(always)]
fn container_end(text: &[u8], mut at: usize) -> Result<usize, Fault> {
    let mut depth = 0u32;
    loop {
        match text.get(at).ok_or(Fault::Short)? {
            b'"' => at = string_end(text, at)? - 1,
            b'{' | b'[' => depth += 1,
            b'}' | b']' if depth == 1 => return Ok(at + 1),
            b'}' | b']' => depth -= 1,
            _ => {}
        }
        at += 1;
    }
}

/// The position just past the number or bare word that begins at `start`.
#[inline(always)]
fn word_end(text: &[u8], start: usize) -> Result<usize, Fault> {
    let ends_word = |byte: &u8| matches!(byte, b',' | b'}' | b']' | b'"' | b'{' | ..=b' ');
    let mut at = start;
    while !ends_word(text.get(at).ok_or(Fault::Short)?) {
        at += 1;
    }
    if at > start {
        Ok(at)
    } else {
        Err(Fault::Broken)
    }
}

/// The position just past the value that begins at `at`.
#[inline]
pub(crate) fn value_end(text: &[u8], at: usize) -> Result<usize, Fault> {
    match text.get(at).ok_or(Fault::Short)? {
        b'"' => string_end(text, at),
        b'{' | b'[' => container_end(text, at),
        _ => word_end(text, at),
    }
}

/// The key that begins at `at`, without its quotes, and the start of its value.
#[inline(always)]
pub(crate) fn key(text: &[u8], at: usize) -> Result<(&[u8], usize), Fault> {
    if *text.get(at).ok_or(Fault::Short)? != b'"' {
        return Err(Fault::Broken);
    }
    let end = string_end(text, at)?;
    let colon = skip_blanks(text, end);
    if text[colon] == b':' {
        Ok((&text[at + 1..end - 1], skip_blanks(text, colon + 1)))
    } else {
        Err(Fault::Broken)
    }
}

/// Gives `visit` each key of the object at the start of `text`, with its value as written.
/// Returns the object's length.
#[inline]
pub(crate) fn each_field<'a>(
    text: &'a [u8],
    mut visit: impl FnMut(&'a [u8], &'a [u8]),
) -> Result<usize, Fault> {
    if *text.first().ok_or(Fault::Short)? != b'{' {
        return Err(Fault::Broken);
    }
    let mut at = 1;
    loop {
        at = skip_blanks(text, at);
        match text.get(at).ok_or(Fault::Short)? {
            b'}' => return Ok(at + 1),
            b',' => at += 1,
            _ => {
                let (key, start) = key(text, at)?;
                at = value_end(text, start)?;
                visit(key, &text[start..at]);
            }
        }
    }
}

/// The keys and values of an object, up to its first fault.
pub(crate) fn fields(object: &[u8]) -> Vec<(&[u8], &[u8])> {
    let mut fields = Vec::new();
    let _ = each_field(object, |key, value| fields.push((key, value)));
    fields
}

/// The value of one key as it is written. It is empty if the object lacks the key.
pub(crate) fn field<'a>(object: &'a [u8], name: &str) -> &'a [u8] {
    let mut found: &[u8] = &[];
    let _ = each_field(object, |key, value| {
        if key == name.as_bytes() {
            found = value;
        }
    });
    found
}

/// A value as a table's cell, which is empty for `null`.
pub(crate) fn cell(value: &[u8]) -> &[u8] {
    match value {
        b"null" => &[],
        _ => unquoted(value),
    }
}

/// A value without the quotes around it, if it has any, so that `"7"` and `7` compare equal.
#[inline(always)]
pub(crate) fn unquoted(value: &[u8]) -> &[u8] {
    if let [b'"', inner @ .., b'"'] = value {
        inner
    } else {
        value
    }
}

/// The text of a string, or any other value as it is written. In a string with a bad escape,
/// backslashes are taken as they are.
pub(crate) fn text_of(value: &[u8]) -> String {
    serde_json::from_slice(value).unwrap_or_else(|_| lossy(unquoted(value)).into())
}

/// A whole number from 0 up, with or without quotes.
pub(crate) fn whole_number(value: &[u8]) -> Option<u64> {
    str::from_utf8(unquoted(value)).ok()?.parse().ok()
}

/// Reads a number of microseconds, as nanoseconds. Plain digits are read exactly, because Unix
/// time would lose its last digits in an `f64`.
#[inline]
pub(crate) fn nanoseconds(value: &[u8]) -> Option<i64> {
    /// The digits among this many characters cannot overflow.
    const SAFE_LENGTH: usize = 16;
    // `decimals` counts the digits after the point, up to those of a nanosecond.
    const BEFORE_POINT: i32 = -1;
    const ALL_DECIMALS: i32 = 3;
    const ROUNDED: i32 = 4;

    let text = unquoted(value);
    let mut digits = 0i64;
    let mut decimals = BEFORE_POINT;
    for (at, byte) in text.iter().enumerate() {
        let is_safe = at < SAFE_LENGTH;
        match byte {
            b'0'..=b'9' if decimals == BEFORE_POINT && is_safe => {
                digits = digits * 10 + i64::from(byte - b'0');
            }
            b'0'..=b'9' if decimals >= ALL_DECIMALS => {
                if decimals == ALL_DECIMALS && is_safe {
                    digits += i64::from(*byte >= b'5');
                    decimals = ROUNDED;
                }
            }
            b'0'..=b'9' if decimals != BEFORE_POINT && digits < MAX_NANOSECONDS / 10 => {
                digits = digits * 10 + i64::from(byte - b'0');
                decimals += 1;
            }
            b'.' if decimals == BEFORE_POINT => decimals = 0,
            _ => return nanoseconds_by_float(text),
        }
    }
    let scale = [1000, 100, 10, 1][decimals.clamp(0, ALL_DECIMALS) as usize];
    let time = digits.checked_mul(scale)?;
    (!text.is_empty() && time < MAX_NANOSECONDS).then_some(time)
}

/// Reads microseconds that have a sign, an exponent or too many digits.
fn nanoseconds_by_float(text: &[u8]) -> Option<i64> {
    let nanoseconds = fast_float2::parse::<f64, _>(text).ok()? * 1e3;
    (nanoseconds.abs() < MAX_NANOSECONDS as f64).then(|| nanoseconds.round() as i64)
}

#[cfg(test)]
mod tests {
    use super::nanoseconds;

    #[test]
    fn times_keep_their_nanoseconds() {
        for (text, time) in [
            ("1712195495406752.797", Some(1_712_195_495_406_752_797)),
            ("1712195495406752.7970001", Some(1_712_195_495_406_752_797)),
            ("743.66299999999999", Some(743_663)),
            ("\"12\"", Some(12_000)),
            ("30669.0", Some(30_669_000)),
            ("9.9999999999999995e-04", Some(1)),
            ("-2.5", Some(-2500)),
            ("99999999999999999999", None),
            ("NaN", None),
            ("", None),
        ] {
            assert_eq!(nanoseconds(text.as_bytes()), time, "{text}");
        }
    }
}
