//! Wording, and keeping users' text harmless.

mod parts;

use std::cmp::Ordering;

pub(crate) use self::parts::Replacement;
pub use self::parts::Text;
use crate::number;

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
    const MOST: usize = 12;
    let runs: Vec<&[u32]> = numbers.chunk_by(|a, b| b.wrapping_sub(*a) <= 1).collect();
    let spelled = |run: &&[u32]| match (run[0], run[run.len() - 1]) {
        (first, last) if first == last => first.to_string(),
        (first, last) => format!("{first}-{last}"),
    };
    let shown: Vec<String> = runs
        .iter()
        .take(MOST)
        .map(spelled)
        .chain((runs.len() > MOST).then(|| "…".into()))
        .collect();
    shown.join(", ")
}

/// The numbers in "0-3, 7".
pub fn numbers_in(ranges: &str) -> Result<Vec<u32>, String> {
    let mut numbers = Vec::new();
    for part in ranges.split([',', ' ']).filter(|part| !part.is_empty()) {
        let (first, last) = part.split_once('-').unwrap_or((part, part));
        match (first.parse::<u32>(), last.parse::<u32>()) {
            (Ok(first), Ok(last)) if first <= last && last - first < 1 << 16 => {
                numbers.extend(first..=last)
            }
            _ => {
                return Err(format!(
                    "“{}” is no rank or range; write them as 0-3,7",
                    printable(part)
                ));
            }
        }
    }
    Ok(numbers)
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

/// Shortened so that they still differ: what all begin and end with goes first.
pub(crate) fn shortened_apart(names: &[&str], limit: usize) -> Vec<String> {
    let words: Vec<Vec<&str>> = names
        .iter()
        .map(|name| name.split_inclusive(['/', '_', '-', ' ']).collect())
        .collect();
    let is_needed = names.len() > 1 && names.iter().any(|name| name.chars().count() > limit);
    let spare = words
        .iter()
        .map(Vec::len)
        .min()
        .filter(|_| is_needed)
        .unwrap_or(0)
        .saturating_sub(1);
    let head = (0..spare)
        .take_while(|&at| words.iter().all(|own| own[at] == words[0][at]))
        .count();
    let is_shared = |back: &usize| {
        words
            .iter()
            .all(|own| own.iter().nth_back(*back) == words[0].iter().nth_back(*back))
    };
    let tail = (0..spare - head).take_while(is_shared).count();
    let [before, after] = [head, tail].map(|dropped| if dropped > 0 { "…" } else { "" });
    words
        .iter()
        .map(|own| {
            shortened(
                &[before, &own[head..own.len() - tail].concat(), after].concat(),
                limit,
            )
        })
        .collect()
}

/// The last part of a path.
pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// The names without the folders that they all share.
pub fn shortest_names<'a>(names: &[&'a str]) -> Vec<&'a str> {
    let first = names.first().copied().unwrap_or_default();
    let ends = first.match_indices('/').map(|(at, _)| at + 1);
    let shared = ends
        .take_while(|&end| {
            names
                .iter()
                .all(|name| name.len() > end && name.starts_with(&first[..end]))
        })
        .last();
    names
        .iter()
        .map(|name| &name[shared.unwrap_or(0)..])
        .collect()
}

/// A CSV field that a spreadsheet will not run as a formula.
pub(crate) fn csv_field(text: &str) -> String {
    let guard = if text.trim_start().starts_with(['=', '+', '-', '@']) {
        "'"
    } else {
        ""
    };
    format!(
        "\"{guard}{}\"",
        printable(&crate::share::redacted(text)).replace('"', "\"\"")
    )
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
    fn runs(text: &str) -> impl Iterator<Item = (usize, &[u8])> {
        text.as_bytes()
            .chunk_by(|a, b| a.is_ascii_digit() && b.is_ascii_digit())
            .map(|run| {
                if !run[0].is_ascii_digit() {
                    return (if run[0] < b'0' { 0 } else { usize::MAX }, run);
                }
                let digits = &run[run.iter().take_while(|&&digit| digit == b'0').count()..];
                (digits.len() + 1, digits)
            })
    }
    runs(a).cmp(runs(b)).then_with(|| a.cmp(b))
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
