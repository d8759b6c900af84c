//! Small pieces of wording, the shortening and ordering of names, and the escaping that keeps
//! users' text harmless in a terminal, in Markdown and in CSV.

mod parts;

use std::cmp::Ordering;
use std::ops::RangeInclusive;

pub(crate) use self::parts::Replacement;
pub use self::parts::Text;
use crate::number;
use crate::share::redacted;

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

/// Replaces what a terminal would obey, and the marks that reorder text.
pub fn printable(text: &str) -> String {
    let harmless = |c: char| match c {
        '\t' => ' ',
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => char::REPLACEMENT_CHARACTER,
        _ if c.is_control() => char::REPLACEMENT_CHARACTER,
        _ => c,
    };
    text.chars().map(harmless).collect()
}

/// At most `limit` characters. The middle goes, because paths differ at their ends.
pub fn shortened(text: &str, limit: usize) -> String {
    let length = text.chars().count();
    if length <= limit {
        return text.into();
    }
    let head = limit / 2;
    let tail = (limit - head).saturating_sub(1);
    text.chars()
        .take(head)
        .chain(['…'])
        .chain(text.chars().skip(length - tail))
        .collect()
}

/// Shortens names so that they still differ: the words that all begin or end with go first.
pub(crate) fn shortened_apart(names: &[&str], limit: usize) -> Vec<String> {
    let all_fit = names.iter().all(|name| name.chars().count() <= limit);
    if all_fit || names.len() == 1 {
        return names.iter().map(|name| shortened(name, limit)).collect();
    }
    let split_names: Vec<Vec<&str>> = names
        .iter()
        .map(|name| name.split_inclusive(['/', '_', '-', ' ']).collect())
        .collect();
    let first = &split_names[0];
    let all_begin_alike = |at: &usize| split_names.iter().all(|words| words[*at] == first[*at]);
    let all_end_alike = |back: &usize| {
        let word = first.iter().nth_back(*back);
        split_names
            .iter()
            .all(|words| words.iter().nth_back(*back) == word)
    };
    // Every name keeps at least one word.
    let fewest_words = split_names.iter().map(Vec::len).min().unwrap_or(0);
    let droppable = fewest_words.saturating_sub(1);
    let head = (0..droppable).take_while(all_begin_alike).count();
    let tail = (0..droppable - head).take_while(all_end_alike).count();
    let before = if head > 0 { "…" } else { "" };
    let after = if tail > 0 { "…" } else { "" };
    let shorten = |words: &Vec<&str>| {
        let middle = words[head..words.len() - tail].concat();
        shortened(&format!("{before}{middle}{after}"), limit)
    };
    split_names.iter().map(shorten).collect()
}

/// Whether `path` is `root` itself, or lies in that folder or archive.
pub fn is_within(path: &str, root: &str) -> bool {
    path.strip_prefix(root)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// The last part of a path.
pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// The names without the folders that they all share.
pub fn shortest_names<'a>(names: &[&'a str]) -> Vec<&'a str> {
    let first = names.first().copied().unwrap_or_default();
    let is_shared = |folder: &&str| {
        names
            .iter()
            .all(|name| name.len() > folder.len() && name.starts_with(folder))
    };
    let folders = first.match_indices('/').map(|(at, _)| &first[..=at]);
    let shared = folders.take_while(is_shared).last().unwrap_or_default();
    names.iter().map(|name| &name[shared.len()..]).collect()
}

/// A CSV field without secrets, which a spreadsheet will not run as a formula.
pub(crate) fn csv_field(text: &str) -> String {
    let is_formula = text.trim_start().starts_with(['=', '+', '-', '@']);
    let guard = if is_formula { "'" } else { "" };
    let content = printable(&redacted(text)).replace('"', "\"\"");
    format!("\"{guard}{content}\"")
}

/// Text that Markdown shows as it is, and that mentions nobody.
pub fn markdown(text: &str) -> String {
    let escaped = |c: char| match c {
        '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '|' | '~' | '&' | '#' | '$' => {
            format!("\\{c}")
        }
        '@' => "@\u{2060}".into(),
        _ => c.into(),
    };
    printable(text).chars().map(escaped).collect()
}

/// Orders `workerlog.2` before `workerlog.10`.
pub fn natural_order(a: &str, b: &str) -> Ordering {
    sort_keys(a).cmp(sort_keys(b)).then_with(|| a.cmp(b))
}

/// A piece of a name. Numbers stand where ASCII has the digits.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum SortKey<'a> {
    BeforeDigits(u8),
    /// A number without its leading zeros, so that a longer one is larger.
    Number {
        length: usize,
        digits: &'a [u8],
    },
    AfterDigits(u8),
}

fn sort_keys(text: &str) -> impl Iterator<Item = SortKey<'_>> {
    let pieces = text
        .as_bytes()
        .chunk_by(|a, b| a.is_ascii_digit() && b.is_ascii_digit());
    pieces.map(|piece| match piece[0] {
        b'0'..=b'9' => {
            let zeros = piece.iter().take_while(|&&digit| digit == b'0').count();
            let digits = &piece[zeros..];
            SortKey::Number {
                length: digits.len(),
                digits,
            }
        }
        byte @ ..b'0' => SortKey::BeforeDigits(byte),
        byte => SortKey::AfterDigits(byte),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_in_names_sort_by_value() {
        let mut names = ["log.10", "log.2", "log.02", "log", "log.a", "log.1/x"];
        names.sort_by(|a, b| natural_order(a, b));
        assert_eq!(
            names,
            ["log", "log.1/x", "log.02", "log.2", "log.10", "log.a"]
        );
    }

    #[test]
    fn all_ranks_are_no_choice_of_ranks() {
        assert_eq!(numbers_in(" All "), Ok(Vec::new()));
        assert_eq!(numbers_in("0-2, 7"), Ok(vec![0, 1, 2, 7]));
    }

    #[test]
    fn text_cannot_act() {
        assert_eq!(printable("a\x1b[2Jb\u{9b}c"), "a�[2Jb�c");
        assert_eq!(markdown("a|<b>[c](d)"), r"a\|\<b\>\[c\](d)");
        assert_eq!(csv_field("=1+\"2\""), "\"'=1+\"\"2\"\"\"");
    }

    #[test]
    fn long_names_keep_the_words_in_which_they_differ() {
        let names = [
            "llama_70b_fp8_cosine/train.log",
            "llama_70b_bf16_cosine/train.log",
        ];
        assert_eq!(shortened_apart(&names, 12), ["…fp8_…", "…bf16_…"]);
        assert_eq!(shortened_apart(&names, 40), names);
    }

    #[test]
    fn shortening_keeps_both_ends() {
        assert_eq!(shortened("runs/alpha/workerlog.13", 11), "runs/…og.13");
        assert_eq!(shortened("ééé", 3), "ééé");
    }
}
