//! Cuts JSON apart without building anything, and forgives what profilers get wrong: raw control characters, bad
//! escapes, unescaped quotes and bare `NaN`.

use super::lossy;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Fault {
    /// The text ends first.
    Short,
    Broken,
}

pub(crate) fn skip_blanks(text: &[u8], mut at: usize) -> usize {
    while text.get(at).is_some_and(|byte| *byte <= b' ') {
        at += 1;
    }
    at
}

/// The place of the first `"` or `\` from `at` on, eight bytes at a time.
#[inline(always)]
fn next_quote(text: &[u8], mut at: usize) -> Result<usize, Fault> {
    const ONES: u64 = u64::MAX / 255;
    while let Some(bytes) = text.get(at..).and_then(|rest| rest.first_chunk::<8>()) {
        let word = u64::from_le_bytes(*bytes);
        let (quotes, escapes) = (word ^ (ONES * b'"' as u64), word ^ (ONES * b'\\' as u64));
        let found = ((quotes.wrapping_sub(ONES) & !quotes)
            | (escapes.wrapping_sub(ONES) & !escapes))
            & (ONES << 7);
        if found != 0 {
            return Ok(at + found.trailing_zeros() as usize / 8);
        }
        at += 8;
    }
    (at..text.len())
        .find(|at| matches!(text[*at], b'"' | b'\\'))
        .ok_or(Fault::Short)
}

/// From its opening quote to just past the quote that a `,`, `:`, `}` or `]` follows.
#[inline(always)]
fn string_end(text: &[u8], mut at: usize) -> Result<usize, Fault> {
    loop {
        at = next_quote(text, at + 1)?;
        if text[at] == b'\\' {
            at += 1;
        } else if matches!(
            text.get(skip_blanks(text, at + 1)).ok_or(Fault::Short)?,
            b',' | b':' | b'}' | b']'
        ) {
            return Ok(at + 1);
        }
    }
}

#[inline]
pub(crate) fn value_end(text: &[u8], mut at: usize) -> Result<usize, Fault> {
    let start = at;
    match text.get(at).ok_or(Fault::Short)? {
        b'"' => string_end(text, at),
        b'{' | b'[' => {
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
        _ => {
            while !matches!(
                text.get(at).ok_or(Fault::Short)?,
                b',' | b'}' | b']' | b'"' | b'{' | ..=b' '
            ) {
                at += 1;
            }
            if at > start {
                Ok(at)
            } else {
                Err(Fault::Broken)
            }
        }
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

/// Gives each key of the object at the start of `text`, with its value as written. Returns the object's length.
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

pub(crate) fn fields(object: &[u8]) -> Vec<(&[u8], &[u8])> {
    let mut fields = Vec::new();
    // What came before a fault is still worth having.
    let _ = each_field(object, |key, value| fields.push((key, value)));
    fields
}

/// Empty if the object lacks it.
pub(crate) fn field<'a>(object: &'a [u8], name: &str) -> &'a [u8] {
    let mut found: &[u8] = &[];
    let _ = each_field(object, |key, value| {
        if key == name.as_bytes() {
            found = value;
        }
    });
    found
}

/// So that `"7"` and `7` are the same.
#[inline(always)]
pub(crate) fn unquoted(value: &[u8]) -> &[u8] {
    if let [b'"', inner @ .., b'"'] = value {
        inner
    } else {
        value
    }
}

/// A string's text; any other value as it is written. With a bad escape, backslashes are taken as they are.
pub(crate) fn text_of(value: &[u8]) -> String {
    serde_json::from_slice(value).unwrap_or_else(|_| lossy(unquoted(value)).into())
}

pub(crate) fn whole_number(value: &[u8]) -> Option<u64> {
    str::from_utf8(unquoted(value)).ok()?.parse().ok()
}

/// Microseconds as written, to nanoseconds. Through an `f64`, Unix time would lose its last digits.
#[inline]
pub(crate) fn nanoseconds(value: &[u8]) -> Option<i64> {
    const LARGEST: i64 = 4_000_000_000_000_000_000;
    let text = unquoted(value);
    let (mut digits, mut decimals) = (0i64, -1);
    for (at, byte) in text.iter().enumerate() {
        match byte {
            b'0'..=b'9' if at < 16 || (0..3).contains(&decimals) && digits < LARGEST / 10 => {
                if decimals < 3 {
                    digits = digits * 10 + i64::from(byte - b'0');
                    decimals += i32::from(decimals >= 0);
                } else if decimals == 3 {
                    (digits, decimals) = (digits + i64::from(*byte >= b'5'), 4);
                }
            }
            b'0'..=b'9' if decimals >= 3 => {}
            b'.' if decimals < 0 => decimals = 0,
            _ => {
                let nanoseconds = fast_float2::parse::<f64, _>(text).ok()? * 1e3;
                return (nanoseconds.abs() < LARGEST as f64).then(|| nanoseconds.round() as i64);
            }
        }
    }
    digits
        .checked_mul([1000, 100, 10, 1][decimals.clamp(0, 3) as usize])
        .filter(|time| !text.is_empty() && *time < LARGEST)
}
