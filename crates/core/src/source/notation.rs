//! Numbers as spreadsheets and other countries write them.

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

/// How far the full-width form of an ASCII character is from it in Unicode.
const FULL_WIDTH_OFFSET: u32 = 0xfee0;

/// A column's decimal mark, which decides what `1,234` and `1.234` are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) enum Notation {
    /// `1.234` has decimals, as in any program's output, and `1,234` is not read.
    #[default]
    Unknown,
    Point,
    Comma,
}

impl Notation {
    pub(crate) const AMBIGUOUS: &str = "the comma in a number like 1,234 may mark decimals or \
        thousands; save the table without thousands separators";

    /// The mark that most cells show, among those that can be read in only one way.
    pub(crate) fn of(cells: &mut dyn Iterator<Item = &[u8]>) -> Self {
        let mut points = 0_u64;
        let mut commas = 0_u64;
        for cell in cells {
            match Self::shown_by(cell) {
                Self::Point => points += 1,
                Self::Comma => commas += 1,
                Self::Unknown => {}
            }
        }
        match points.cmp(&commas) {
            Ordering::Greater => Self::Point,
            Ordering::Less => Self::Comma,
            Ordering::Equal => Self::Unknown,
        }
    }

    /// What one cell proves. `0,5` shows a decimal comma, `1,000,000` a point, and `1,234` nothing.
    fn shown_by(cell: &[u8]) -> Self {
        let Some(last_mark) = cell.iter().rfind(|byte| b".,".contains(byte)) else {
            return Self::Unknown;
        };
        let value = Self::Point.number(cell);
        if value.is_none() || value != Self::Comma.number(cell) {
            return Self::Unknown;
        }
        let is_repeated = cell.iter().filter(|byte| *byte == last_mark).count() > 1;
        if *last_mark == b',' && !is_repeated {
            Self::Comma
        } else {
            Self::Point
        }
    }

    /// The notation of each column. One whose cells do not tell gets that of the whole table.
    pub(crate) fn of_columns(rows: &[Vec<impl AsRef<[u8]>>], width: usize) -> Vec<Self> {
        let of_all = Self::of(&mut rows.iter().flatten().map(AsRef::as_ref));
        let of_one = |column| match Self::of(
            &mut rows
                .iter()
                .filter_map(|row| row.get(column))
                .map(AsRef::as_ref),
        ) {
            Self::Unknown => of_all,
            own => own,
        };
        (0..width).map(of_one).collect()
    }

    /// The number in a cell, if it is finite.
    #[inline]
    pub(crate) fn number(self, cell: &[u8]) -> Option<f64> {
        let plain = if self == Self::Comma {
            None
        } else {
            fast_float2::parse(cell).ok()
        };
        plain
            .or_else(|| self.localised_number(cell))
            .filter(|value: &f64| value.is_finite())
    }

    /// Whether the cell would be a number if the notation were known.
    pub(crate) fn is_ambiguous(self, cell: &[u8]) -> bool {
        self.number(cell).is_none() && Self::Point.number(cell).is_some()
    }

    /// A number with a decimal comma, separators of thousands, a percent sign or full-width digits.
    #[inline(never)]
    fn localised_number(self, cell: &[u8]) -> Option<f64> {
        // A large table may have a decimal comma in every row.
        if (self == Self::Comma && !cell.contains(&b'.')) || cell.starts_with(b"0,") {
            let text: Vec<u8> = cell
                .iter()
                .map(|&byte| if byte == b',' { b'.' } else { byte })
                .collect();
            if let Ok(value) = fast_float2::parse(text) {
                return Some(value);
            }
        }
        let text = in_ascii(cell)?;
        let (text, divisor) = text
            .strip_suffix('%')
            .map_or((&*text, 1.0), |share| (share.trim_end(), 100.0));
        let with = |mark| fast_float2::parse::<f64, _>(ungrouped(text, mark)?).ok();
        let value = match (with('.'), with(',')) {
            (Some(_), Some(value)) if self == Self::Comma => value,
            (Some(_), Some(_)) if self == Self::Unknown && text.contains(',') => return None,
            // `10.100.200.123` is an address, and not a number with points between its thousands.
            (None, Some(_)) if self != Self::Comma && !text.contains(',') => return None,
            (point, comma) => point.or(comma)?,
        };
        Some(value / divisor)
    }
}

/// A finite number in any notation, for telling what a column holds.
pub(crate) fn number(cell: &[u8]) -> Option<f64> {
    // Most cells that are asked about are words.
    if cell
        .iter()
        .any(|byte| byte.is_ascii_alphabetic() && byte | 0x20 != b'e')
    {
        return None;
    }
    Notation::Unknown
        .number(cell)
        .or_else(|| Notation::Comma.number(cell))
}

/// A whole number with every digit written, as `1,735,776,000`, `17.0` or `2.0250102E+07`, but not
/// `1.73578E+09`.
pub(crate) fn whole_number(cell: &[u8]) -> Option<i128> {
    let text = in_ascii(cell)?;
    ['.', ','].into_iter().find_map(|mark| {
        let text = ungrouped(&text, mark)?;
        let (digits, exponent) = text.split_once(['e', 'E']).unwrap_or((&text, "0"));
        let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
        let (moved, rest) = fraction.split_at_checked(exponent.parse().ok()?)?;
        rest.bytes()
            .all(|digit| digit == b'0')
            .then(|| [whole, moved].concat().parse().ok())?
    })
}

/// The cell with ASCII in place of full-width and typographic characters, or `None` if it has a
/// character that no number has.
fn in_ascii(cell: &[u8]) -> Option<String> {
    let ascii = |c: char| match c {
        '！'..='～' => char::from_u32(u32::from(c) - FULL_WIDTH_OFFSET),
        '−' => Some('-'),
        '\u{a0}' | '\u{2009}' | '\u{202f}' | '\'' | '’' => Some(' '),
        _ => Some(c),
    };
    let is_of_number = |c: &char| c.is_ascii_digit() || " +-.,eE%".contains(*c);
    str::from_utf8(cell)
        .ok()?
        .trim()
        .chars()
        .map(|c| ascii(c).filter(is_of_number))
        .collect()
}

/// The number with a point for the decimal `mark` and without separators of thousands, if those
/// are in their places.
fn ungrouped(text: &str, mark: char) -> Option<String> {
    let (whole, fraction) = text.split_at(text.find([mark, 'e', 'E']).unwrap_or(text.len()));
    let separators = [' ', if mark == '.' { ',' } else { '.' }];
    let (first, groups) = whole.split_at(whole.find(separators).unwrap_or(whole.len()));
    let lead = first.trim_start_matches(['+', '-']);
    let is_in_place = groups.is_empty()
        || ((1..=3).contains(&lead.len())
            && !lead.starts_with('0')
            && !fraction.contains(['e', 'E'])
            && groups
                .split(separators)
                .skip(1)
                .all(|group| group.len() == 3));
    is_in_place.then(|| whole.replace(separators, "") + &fraction.replace(mark, "."))
}

#[cfg(test)]
mod tests {
    use super::Notation::{Comma, Point, Unknown};
    use super::*;

    #[test]
    fn only_three_digits_after_one_mark_depend_on_the_notation() {
        let in_each =
            |cell: &str| [Unknown, Point, Comma].map(|notation| notation.number(cell.as_bytes()));
        for cell in [
            "-1234.5",
            "-1,234.5",
            "-1.234,5",
            "−1\u{a0}234,5",
            "-1'234.5",
            "－１２３４．５",
            "-1,2345E+03",
        ] {
            assert_eq!(in_each(cell), [Some(-1234.5); 3], "{cell}");
        }
        for cell in ["0,125", "0.125", "12,5 %", "1.250e-1"] {
            assert_eq!(in_each(cell), [Some(0.125); 3], "{cell}");
        }
        for cell in [
            "",
            "1,2,3",
            "1 2",
            "02.01.2025",
            "2025-01-02",
            "e",
            "1e999",
            "nan",
        ] {
            assert_eq!(in_each(cell), [None; 3], "{cell}");
        }
        assert_eq!(in_each("1,250"), [None, Some(1250.0), Some(1.25)]);
        assert_eq!(in_each("1.250"), [Some(1.25), Some(1.25), Some(1250.0)]);
    }

    #[test]
    fn a_whole_number_that_lost_digits_is_none() {
        let found = [
            "1,735,776,001",
            "1.735.776.001",
            "1735776001.0",
            "1.735776001E+09",
            "1.73578E+09",
            "17.5",
        ]
        .map(|cell| whole_number(cell.as_bytes()));
        assert_eq!(found[..4], [Some(1_735_776_001); 4]);
        assert_eq!(found[4..], [None; 2]);
    }
}
