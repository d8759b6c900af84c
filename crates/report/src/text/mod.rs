//! Counts and ranges in words. The modules below escape, order, join and shorten texts.

mod escape;
mod order;
mod parts;
mod shorten;

use std::ops::RangeInclusive;

pub(crate) use self::escape::csv_field;
pub use self::escape::{markdown, printable};
pub use self::order::natural_order;
pub(crate) use self::parts::Replacement;
pub use self::parts::Text;
pub(crate) use self::shorten::shortened_apart;
pub use self::shorten::{file_name, is_within, shortened, shortest_names};
use crate::number;

/// A list of ranges ends with "…" after this many.
const MAX_LISTED_RANGES: usize = 12;
/// A range that the user types may have this many numbers.
const MAX_RANGE_LENGTH: u32 = 1 << 16;

/// "1 line", "2,048 lines".
pub fn counted(count: impl TryInto<u64>, noun: &str) -> String {
    let count = count.try_into().unwrap_or(0);
    let ending = match count {
        1 => "",
        _ if noun.ends_with("ss") || noun.ends_with("ch") => "es",
        _ => "s",
    };
    format!("{} {noun}{ending}", number::count(count))
}

/// "3 of 7 files match (42.9%)."
pub fn match_rate(matching: usize, files: usize) -> String {
    let share = number::percent(matching as f64 / files.max(1) as f64);
    let verb = if matching == 1 { "matches" } else { "match" };
    format!(
        "{} of {} {verb} ({share}).",
        number::count(matching as u64),
        counted(files, "file")
    )
}

/// "0-12, 14-63", from numbers in order.
pub fn ranges(numbers: &[u32]) -> String {
    let mut ranges = Vec::new();
    for run in numbers.chunk_by(|a, b| b.wrapping_sub(*a) <= 1) {
        if ranges.len() == MAX_LISTED_RANGES {
            ranges.push("…".into());
            break;
        }
        let first = run[0];
        let last = run[run.len() - 1];
        if first == last {
            ranges.push(first.to_string());
        } else {
            ranges.push(format!("{first}-{last}"));
        }
    }
    ranges.join(", ")
}

/// The numbers in "0-3, 7". There are none in "all", as in an empty text.
pub fn numbers_in(ranges: &str) -> Result<Vec<u32>, String> {
    let mut numbers = Vec::new();
    if ranges.trim().eq_ignore_ascii_case("all") {
        return Ok(numbers);
    }
    for part in ranges.split([',', ' ']).filter(|part| !part.is_empty()) {
        let Some(range) = parse_range(part) else {
            let part = printable(part);
            return Err(format!("“{part}” is no rank or range; write them as 0-3,7"));
        };
        numbers.extend(range);
    }
    Ok(numbers)
}

fn parse_range(text: &str) -> Option<RangeInclusive<u32>> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    let first: u32 = first.parse().ok()?;
    let last: u32 = last.parse().ok()?;
    (last.checked_sub(first)? < MAX_RANGE_LENGTH).then_some(first..=last)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn all_ranks_are_no_choice_of_ranks() {
        assert_eq!(numbers_in(" All "), Ok(Vec::new()));
        assert_eq!(numbers_in("0-2, 7"), Ok(vec![0, 1, 2, 7]));
    }
}
