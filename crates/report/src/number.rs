//! Numbers as people read them.

use std::ops::Range;

/// Numbers with these powers of ten are written out, and others get an exponent.
const WRITTEN_OUT: Range<i32> = -4..12;
/// An interval that is narrower than this share of its value says nothing about the digits.
const MIN_RELATIVE_WIDTH: f64 = 1e-6;
/// A share below this gets a second decimal as a percentage, so that it does not read as 0.0%.
const TINY_SHARE: f64 = 0.001;
/// The significant digits of a stored number. More would only make links longer.
const STORED_DIGITS: usize = 9;

/// `1234567` as "1,234,567".
pub fn count(count: u64) -> String {
    with_separators(&count.to_string())
}

/// Puts commas between the thousands.
fn with_separators(number: &str) -> String {
    let sign = usize::from(number.starts_with('-'));
    let mut text = number.to_owned();
    let mut at = number.find('.').unwrap_or(number.len());
    while at > sign + 3 {
        at -= 3;
        text.insert(at, ',');
    }
    text
}

/// With a fixed number of decimals. A negative number of them rounds to tens, hundreds and so on.
pub fn fixed(value: f64, decimals: i32) -> String {
    let unit = 10f64.powi(-decimals.min(0));
    let value = if decimals < 0 {
        (value / unit).round() * unit
    } else {
        value
    };
    // Adding zero turns -0 into 0.
    with_separators(&format!("{:.*}", decimals.max(0) as usize, value + 0.0))
}

/// The power of ten of the first digit.
fn magnitude(value: f64) -> i32 {
    value.abs().log10().floor() as i32
}

/// To `digits` significant digits, but never coarser than whole numbers.
pub fn significant(value: f64, digits: i32) -> String {
    if value == 0.0 {
        return "0".into();
    }
    if !value.is_finite() {
        return value.to_string();
    }
    let magnitude = magnitude(value);
    if WRITTEN_OUT.contains(&magnitude) {
        fixed(value, (digits - 1 - magnitude).max(0))
    } else {
        format!("{:.*e}", (digits - 1).max(0) as usize, value)
    }
}

/// Up to six significant digits, without trailing zeros.
pub fn plain(value: f64) -> String {
    let text = significant(value, 6);
    let (digits, exponent) = text.split_at(text.find('e').unwrap_or(text.len()));
    let digits = if digits.contains('.') {
        digits.trim_end_matches('0').trim_end_matches('.')
    } else {
        digits
    };
    format!("{digits}{exponent}")
}

/// A value and its interval's ends, with no more digits than the interval's width supports.
pub fn with_interval(value: f64, low: f64, high: f64) -> [String; 3] {
    let width = high - low;
    let has_width = width > value.abs() * MIN_RELATIVE_WIDTH;
    if !has_width || !WRITTEN_OUT.contains(&magnitude(value)) {
        return [value, low, high].map(|number| significant(number, 4));
    }
    let decimals = (1 - magnitude(width)).max(1 - magnitude(value));
    [value, low, high].map(|number| fixed(number, decimals))
}

/// A share of 1 as "6.1%".
pub fn percent(share: f64) -> String {
    let is_tiny = share != 0.0 && share.abs() < TINY_SHARE;
    let decimals = if is_tiny { 2 } else { 1 };
    format!("{}%", fixed(share * 100.0, decimals))
}

/// A size as "1.50 MB".
pub fn bytes(bytes: u64) -> String {
    let units = [(1e12, "TB"), (1e9, "GB"), (1e6, "MB"), (1e3, "kB")];
    match units.into_iter().find(|(size, _)| bytes as f64 >= *size) {
        Some((size, unit)) => format!("{} {unit}", significant(bytes as f64 / size, 3)),
        None => format!("{bytes} B"),
    }
}

/// A length of time as "61.2 ms" or "2 h 1 min".
pub fn duration(seconds: f64) -> String {
    let whole = seconds.round() as u64;
    match seconds {
        0.0 => "0 s".into(),
        ..1e-3 => format!("{} µs", significant(seconds * 1e6, 3)),
        ..1.0 => format!("{} ms", significant(seconds * 1e3, 3)),
        ..120.0 => format!("{} s", significant(seconds, 3)),
        ..3600.0 if whole.is_multiple_of(60) => format!("{} min", whole / 60),
        ..3600.0 => format!("{} min {} s", whole / 60, whole % 60),
        _ => format!("{} h {} min", count(whole / 3600), whole / 60 % 60),
    }
}

/// The number as it is stored.
pub(crate) fn rounded(value: f64) -> f64 {
    rounded_to(value, STORED_DIGITS)
}

/// Rounds to significant digits, but keeps a whole number as it is.
pub(crate) fn rounded_to(value: f64, digits: usize) -> f64 {
    if value.fract() == 0.0 {
        value
    } else {
        format!("{value:.*e}", digits - 1).parse().unwrap_or(value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn digits_follow_the_interval() {
        assert_eq!(
            with_interval(812.3456, 809.91, 814.78),
            ["812.3", "809.9", "814.8"]
        );
        assert_eq!(
            with_interval(1_086_377.0, 1_071_020.0, 1_101_734.0),
            ["1,086,000", "1,071,000", "1,102,000"]
        );
        assert_eq!(with_interval(10.0, 10.0, 10.0), ["10.00", "10.00", "10.00"]);
    }

    #[test]
    fn reads_well_at_every_size() {
        assert_eq!(significant(-1234.56, 4), "-1,235");
        assert_eq!(significant(0.0404512, 4), "0.04045");
        assert_eq!(significant(f64::NEG_INFINITY, 4), "-inf");
        assert_eq!(plain(5.2e-7), "5.2e-7");
        assert_eq!(plain(1200.0), "1,200");
        assert_eq!(bytes(1_500_000), "1.50 MB");
        assert_eq!(
            [0.0612, 75.0, 754.0, 7260.0].map(duration),
            ["61.2 ms", "75.0 s", "12 min 34 s", "2 h 1 min"]
        );
    }
}
