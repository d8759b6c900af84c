//! Cuts a line into numbers and the text between them.
//!
//! The text, with a placeholder for each number, is the line's *skeleton*. A log has few skeletons however long
//! it is, so each is understood once. Whether a token starts at some place depends on the text before it and never
//! on an earlier token's value: that is what lets the trie skip the search.

use crate::common::clock;
use crate::source::decimal::{digits_at, number_at, shifted};

/// Placeholders.
pub(super) const NUMBER: u8 = 1;
/// A date with a time.
pub(super) const MOMENT: u8 = 2;
/// `12:34:56` or `34:56`: a time of day or a duration.
pub(super) const TIME: u8 = 3;
/// An address, a version or an identifier.
pub(super) const OPAQUE: u8 = 4;

pub(super) fn is_placeholder(byte: u8) -> bool {
    (NUMBER..=OPAQUE).contains(&byte)
}

pub(super) struct Token {
    pub kind: u8,
    /// Without its sign, which stays in the text.
    pub value: f64,
    pub end: usize,
}

pub(super) fn cut(line: &[u8], skeleton: &mut Vec<u8>, values: &mut Vec<f64>) {
    skeleton.clear();
    values.clear();
    let (mut at, mut copied) = (0, 0);
    while let Some(&byte) = line.get(at) {
        if !is_word(byte) {
            if is_placeholder(byte) {
                skeleton.extend_from_slice(&line[copied..at]);
                copied = at + 1;
            }
            at += 1;
        } else if let Some(token) = token_at(line, at) {
            skeleton.extend_from_slice(&line[copied..at]);
            skeleton.push(token.kind);
            values.push(token.value);
            (at, copied) = (token.end, token.end);
        } else {
            at = run_end(line, at, |byte| byte.is_ascii_alphanumeric());
            // Only a serial number may start inside a word.
            while line.get(at) == Some(&b'_') && serial_number(line, at + 1).is_none() {
                at = run_end(line, at + 1, |byte| byte.is_ascii_alphanumeric());
            }
            at += usize::from(line.get(at) == Some(&b'_'));
        }
    }
    skeleton.extend_from_slice(&line[copied..]);
}

/// The seconds of a text that begins with a date and a time.
pub(super) fn date_and_time(text: &[u8]) -> Option<f64> {
    token_at(text, 0)
        .filter(|token| token.kind == MOMENT)
        .map(|token| token.value)
}

#[inline(always)]
fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

fn run_end(line: &[u8], from: usize, belongs: impl Fn(u8) -> bool) -> usize {
    from + line[from..]
        .iter()
        .take_while(|&&byte| belongs(byte))
        .count()
}

#[inline(always)]
pub(super) fn token_at(line: &[u8], at: usize) -> Option<Token> {
    match *line.get(at)? {
        b'0'..=b'9' if at > 0 && line[at - 1] == b'_' => serial_number(line, at),
        b'0'..=b'9' => Some(numeric(line, at)),
        b'a'..=b'f' | b'A'..=b'F' => identifier(line, at),
        b'n' | b'N' | b'i' | b'I' => not_finite(line, at),
        _ => None,
    }
}

fn opaque_until(end: usize) -> Token {
    Token {
        kind: OPAQUE,
        value: f64::NAN,
        end,
    }
}

/// The digits of `shard_12345`, but not those of a label such as `recall_10000: 0.9`.
#[inline(never)]
fn serial_number(line: &[u8], at: usize) -> Option<Token> {
    let end = run_end(line, at, |byte| byte.is_ascii_digit());
    let goes_on = line
        .get(end)
        .is_some_and(|&next| is_word(next) || b":=\"'".contains(&next));
    (end - at >= 5 && !goes_on).then(|| opaque_until(end))
}

/// A UUID or a hash. As text, each would make a skeleton of its own.
#[inline(never)]
fn identifier(line: &[u8], at: usize) -> Option<Token> {
    let word = &line[at..run_end(line, at, |byte| byte.is_ascii_hexdigit())];
    if word.len() < 8 {
        return None;
    }
    let fits = |(place, byte): (usize, &u8)| match place {
        8 | 13 | 18 | 23 => *byte == b'-',
        _ => byte.is_ascii_hexdigit(),
    };
    if line
        .get(at..at + 36)
        .is_some_and(|uuid| uuid.iter().enumerate().all(fits))
    {
        return Some(opaque_until(at + 36));
    }
    let (letters, end) = (
        word.iter()
            .filter(|byte| byte.is_ascii_alphabetic())
            .count(),
        at + word.len(),
    );
    ((2..word.len()).contains(&letters) && !line.get(end).is_some_and(|&next| is_word(next)))
        .then(|| opaque_until(end))
}

/// `nan` and `inf` where a value is due, but not in "number of nan iterations".
fn not_finite(line: &[u8], at: usize) -> Option<Token> {
    let word = line.get(at..at + 3)?;
    let value = match [word[0] | 0x20, word[1] | 0x20, word[2] | 0x20] {
        [b'n', b'a', b'n'] => f64::NAN,
        [b'i', b'n', b'f'] => f64::INFINITY,
        _ => return None,
    };
    let end = run_end(line, at, is_word);
    let before = line[..at].trim_ascii_end();
    let follows = |label: &[u8]| {
        before.len() >= label.len()
            && before[before.len() - label.len()..].eq_ignore_ascii_case(label)
    };
    let is_due = before.last().is_some_and(|last| b":=[(\"'".contains(last))
        || line[..at].ends_with(b"-")
        || [&b"loss"[..], b"norm", b"cost", b"ppl"]
            .into_iter()
            .any(follows);
    (is_due && (end == at + 3 || &line[at..end] == b"Infinity")).then_some(Token {
        kind: NUMBER,
        value,
        end,
    })
}

#[inline(always)]
fn numeric(line: &[u8], at: usize) -> Token {
    let (value, end) = number_at(line, at);
    let is_plain = match line.get(end) {
        Some(b' ') | None => true,
        // A UUID may begin so.
        Some(b'-') if end - at == 8 => false,
        Some(b'.' | b',' | b':' | b'-' | b'/') => {
            !line.get(end + 1).is_some_and(u8::is_ascii_digit)
        }
        Some(&next) => !is_word(next),
    };
    let number = Token {
        kind: NUMBER,
        value,
        end,
    };
    if is_plain && (at == 0 || line[at - 1] != b'.') {
        number
    } else {
        unusual(line, at, number)
    }
}

/// Digits that touch something which may change their meaning.
#[inline(never)]
fn unusual(line: &[u8], at: usize, number: Token) -> Token {
    let opaque = || {
        opaque_until(run_end(line, at, |byte| {
            byte.is_ascii_hexdigit() || b".x".contains(&byte)
        }))
    };
    let is_hexadecimal = || {
        let word = &line[number.end..run_end(line, number.end, is_word)];
        word.len() >= 4
            && word.iter().any(u8::is_ascii_digit)
            && word[1..].iter().all(u8::is_ascii_hexdigit)
    };
    let is_whole = digits(line, at).is_some_and(|(_, end)| end == number.end);
    match (&line[..at], &line[number.end..]) {
        ([.., b' ' | b'=' | b':', b'.'], _) if is_whole => Token {
            value: number.value / 10f64.powi((number.end - at).min(400) as i32),
            ..number
        },
        ([.., before, b'.'], _) if is_word(*before) => opaque(),
        (_, [b'.', b'0'..=b'9', ..]) => opaque(),
        (_, [b':', ..]) if is_whole => time(line, at).map_or(number, |(token, _)| token),
        (_, [b'-' | b'/', ..]) if is_whole => moment(line, at)
            .or_else(|| identifier(line, at))
            .unwrap_or(number),
        _ if let Some(identifier) = identifier(line, at) => identifier,
        _ if is_hexadecimal() => opaque(),
        // In `[1,128,256]` the commas separate.
        ([.., b'[' | b'(' | b','], _) => number,
        (_, [b',', ..]) if is_whole && number.end - at <= 3 && line[at] != b'0' => {
            grouped(line, at, number)
        }
        _ => number,
    }
}

/// `1,086,377.5`.
fn grouped(line: &[u8], at: usize, first_group: Token) -> Token {
    let mut end = first_group.end;
    while line.get(end) == Some(&b',')
        && digits(line, end + 1).is_some_and(|(_, next)| next == end + 4)
    {
        end += 4;
    }
    if end > first_group.end && line.get(end) == Some(&b'.') {
        end = digits(line, end + 1).map_or(end, |(_, next)| next);
    }
    let text: Vec<u8> = line[at..end]
        .iter()
        .copied()
        .filter(|&byte| byte != b',')
        .collect();
    fast_float2::parse(text).map_or(first_group, |value| Token {
        kind: NUMBER,
        value,
        end,
    })
}

/// A run of digits: its value, if it has at most 16, and its end.
#[inline(always)]
fn digits(line: &[u8], at: usize) -> Option<(u64, usize)> {
    match digits_at(line, at) {
        (_, 0) => None,
        (value, 16) => Some((value, run_end(line, at, |byte| byte.is_ascii_digit()))),
        (value, length) => Some((value, at + length)),
    }
}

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

/// The time, and whether it has all three parts.
fn time(line: &[u8], at: usize) -> Option<(Token, bool)> {
    let (first, end) = digits(line, at).filter(|&(_, end)| end - at <= 4)?;
    let second = two_digits_after(line, end, b':').filter(|second| *second < 60)?;
    let Some(third) = two_digits_after(line, end + 3, b':') else {
        let is_alone = line.get(end + 3) != Some(&b'.');
        return is_alone.then_some((
            Token {
                kind: TIME,
                value: (first * 60 + second) as f64,
                end: end + 3,
            },
            false,
        ));
    };
    let mut token = Token {
        kind: TIME,
        value: (first * 3600 + second * 60 + third) as f64,
        end: end + 6,
    };
    if let (Some(b'.' | b','), Some((fraction, end))) =
        (line.get(token.end), digits(line, token.end + 1))
        && end - token.end <= 10
    {
        token.value += shifted(fraction, end - token.end - 1);
        token.end = end;
    }
    Some((token, true))
}

/// `2024-10-10T00:43:56`, `2023/07/28 06:47:32`, `09/17 19:33:03`, `27/05/24 16:55:02`, `05/27/2024 16:55:02`.
fn moment(line: &[u8], at: usize) -> Option<Token> {
    let (first, first_end) = digits(line, at).filter(|&(_, end)| matches!(end - at, 2 | 4))?;
    let separator = line[first_end];
    let second = two_digits_after(line, first_end, separator)?;
    let third = digits(line, first_end + 4).filter(|_| line[first_end + 3] == separator);
    let end = third.map_or(first_end + 3, |(_, end)| end);
    let (year, month, day) = match third {
        None => (1970, first, second),
        Some((day, _)) if first_end - at == 4 => (first, second, day),
        // Python's usual `%m/%d/%Y` has the long year; who writes a short one mostly starts with the day.
        Some((year @ 1900.., _)) if first <= 12 && separator == b'/' => (year, first, second),
        Some((year @ 1900.., _)) => (year, second, first),
        Some((day, _)) if separator == b'-' => (2000 + first, second, day),
        Some((year, _)) if second > 12 => (2000 + year, first, second),
        Some((year, _)) => (2000 + year, second, first),
    };
    let (time, is_full) = time(line, end + 1).filter(|_| b" T_-,".contains(&line[end]))?;
    let value = clock::midnight(
        year.try_into().ok()?,
        month.try_into().ok()?,
        day.try_into().ok()?,
    )? + time.value;
    is_full.then_some(Token {
        kind: MOMENT,
        value,
        end: time.end,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parts(line: &str) -> (Vec<u8>, Vec<f64>) {
        let (mut skeleton, mut values) = (Vec::new(), Vec::new());
        cut(line.as_bytes(), &mut skeleton, &mut values);
        (skeleton, values)
    }

    #[test]
    fn numbers_in_their_spellings() {
        assert_eq!(
            parts("a 1,086,377.5 b=4.2e+07, top5: .25 [1,128] end 7.").1,
            [1_086_377.5, 4.2e7, 0.25, 1.0, 128.0, 7.0]
        );
        assert_eq!(parts("ips: 127.0.0.1 at 0x7f3a9c").0, b"ips: \x04 at \x04");
        assert_eq!(
            parts("loss nan | number of nan iterations: 0").0,
            b"loss \x01 | number of nan iterations: \x01"
        );
    }

    #[test]
    fn identifiers_make_no_skeletons_of_their_own() {
        for id in [
            "123e4567-e89b-12d3-a456-426614174000",
            "12345678-abcd-12d3-a456-426614174000",
            "FEDCBA98-1234-12D3-A456-426614174000",
            "da39a3ee5e6b4b0d",
            "12345678abcdefab",
        ] {
            assert_eq!(
                parts(&format!("got {id} of my_shard_12345.")).0,
                b"got \x04 of my_shard_\x04.",
                "{id}"
            );
        }
        assert_eq!(
            parts("deadbeef top_5 _a_1234 recall_10000: 1234567e1").0,
            b"deadbeef top_5 _a_1234 recall_10000: \x01"
        );
    }

    #[test]
    fn timestamps_in_their_spellings() {
        // `date -ud '2024-05-27 16:55:02' +%s`
        for spelling in [
            "2024-05-27 16:55:02",
            "2024/05/27_16:55:02",
            "2024-05-27T16:55:02Z",
            "27/05/24 16:55:02",
            "05/27/2024 16:55:02",
        ] {
            assert_eq!(parts(spelling).1, [1_716_828_902.0], "{spelling}");
        }
        assert_eq!(parts("2024-05-27 16:55:02,250 x").1, [1_716_828_902.25]);
        assert_eq!(parts("01/02 00:00:05").1, [86_405.0]);
        assert_eq!(
            parts("22/889 [01:18<4:03:56").1,
            [22.0, 889.0, 78.0, 14_636.0]
        );
    }
}
