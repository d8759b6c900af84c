//! Finds a number's label in the text before it, and its unit in the text after it.

use super::measure;
use crate::common::pattern::pattern;

#[derive(Debug, Default, PartialEq)]
pub(super) struct Label {
    pub text: String,
    /// From `time (ms):` or `time in s:`.
    pub unit: String,
    /// Tied to the number by `:` or `=`, and not just standing before it.
    pub is_explicit: bool,
    pub is_negative: bool,
}

const QUALIFIERS: [&str; 14] = [
    "train",
    "training",
    "val",
    "valid",
    "validation",
    "eval",
    "test",
    "avg",
    "average",
    "mean",
    "total",
    "global",
    "step",
    "batch",
];

pub(super) fn label_before(text: &str) -> Label {
    let is_negative = text
        .strip_suffix('-')
        .is_some_and(|rest| rest.ends_with([' ', ':', '=', '(', '[', ',', '"', '\'']));
    let text = text
        .strip_suffix('.')
        .filter(|rest| rest.ends_with([' ', ':', '=']))
        .unwrap_or(text);
    let text = if is_negative {
        &text[..text.len() - 1]
    } else {
        text
    };
    let wrapper = pattern!(r"(tensor|array|np\.float\d+)\(\[?$").find(text.as_bytes());
    let text = wrapper.map_or(text, |wrapper| &text[..wrapper.start()]);
    let text = text.trim_end_matches([' ', '\t', '"', '\'', '[', '(', '+', '#']);
    let is_assignment = text.ends_with('=');
    let is_explicit = is_assignment || text.ends_with([':', '：']) || text.ends_with("..");
    let text = if is_explicit {
        text.trim_end_matches([':', '：', '=', '.', ' ', '\t', '"', '\''])
    } else {
        text
    };
    let (text, unit) = split_unit(text);

    let is_label_character = |c: char| c.is_alphanumeric() || " _/.-@".contains(c);
    let text = text
        .rsplit(|c| !is_label_character(c))
        .next()
        .unwrap_or(text);
    let text = ["  ", " - ", ". ", " -- "]
        .into_iter()
        .fold(text, |text, gap| text.rsplit(gap).next().unwrap_or(text));
    let is_noise = |word: &&str| {
        matches!(*word, "INFO" | "WARNING" | "DEBUG" | "None")
            || !word.chars().any(char::is_alphabetic)
    };
    let mut words: Vec<&str> = text
        .split(' ')
        .rev()
        .take_while(|word| !is_noise(word))
        .take(if is_explicit { 5 } else { 4 })
        .collect();
    // An identifier is a whole label, unless a word like "val" stands before it.
    if is_assignment || words.first().is_some_and(|last| last.contains(['_', '.'])) {
        let is_qualified = words
            .get(1)
            .is_some_and(|word| QUALIFIERS.contains(&word.to_lowercase().as_str()));
        let is_phrase = words.get(1) == Some(&"per");
        words.truncate(if is_phrase {
            3
        } else {
            1 + usize::from(is_qualified)
        });
    }
    words.reverse();
    let label = words.join(" ");
    let is_glued = !is_explicit && label.ends_with(['-', '/', '.', '@']);
    let text = if is_glued || label.len() > 80 {
        ""
    } else {
        label.trim_matches(['-', '/', '.'])
    };
    Label {
        text: text.into(),
        unit: unit.into(),
        is_explicit,
        is_negative,
    }
}

fn split_unit(text: &str) -> (&str, &str) {
    let bracketed = text
        .strip_suffix([')', ']'])
        .and_then(|rest| rest.rsplit_once(['(', '[']));
    match bracketed.or_else(|| text.rsplit_once(" in ")) {
        Some((label, unit)) if measure::is_unit(unit) => (label.trim_end(), unit),
        // `Epoch(train)` and `time (data)`.
        Some((label, _))
            if text.ends_with(')')
                && (label.ends_with(char::is_alphabetic) || label.ends_with("time ")) =>
        {
            (label.trim_end(), "")
        }
        _ => (text, ""),
    }
}

/// The unit at the start of `text`, and where it ends.
pub(super) fn unit_after(text: &str) -> Option<(&str, usize)> {
    let candidate = pattern!(
        r"^ {0,2}(%|(?:[A-Za-z_]|µ|μ)*(?: ?/ ?[A-Za-z]+)+|(?:[A-Za-z_]|µ|μ)+)((?: [Pp]er [A-Za-z]+)*)"
    );
    let found = candidate.captures(text.as_bytes())?;
    let start = found.get(1)?.start();
    [found.get(2)?.end(), found.get(1)?.end()]
        .into_iter()
        .find_map(|end| {
            let (unit, rest) = (text.get(start..end)?, text.get(end..)?);
            let is_next_label = start > 0 && rest.trim_start().starts_with([':', '=']);
            let goes_on = rest.starts_with(|c: char| c.is_alphanumeric() || c == '_');
            let is_identifier = unit.contains('_') && !rest.is_empty() && rest.trim().is_empty();
            (measure::is_unit(unit) && !is_next_label && !goes_on && !is_identifier)
                .then_some((unit, end))
        })
}

/// `10slurmstepd` and `3616.slurmstepd`: another writer broke in, perhaps inside the number.
pub(super) fn is_interrupted(after: &str) -> bool {
    after
        .strip_prefix('.')
        .unwrap_or(after)
        .starts_with(|c: char| c.is_ascii_alphabetic())
}

/// `12.5k`, `1.2M tokens/s`.
pub(super) fn multiplier(after: &str) -> Option<f64> {
    let factor = match after.as_bytes().first()? {
        b'k' | b'K' => 1e3,
        b'M' => 1e6,
        _ => return None,
    };
    (!after[1..].starts_with(|c: char| c.is_alphanumeric() || c == '/')).then_some(factor)
}
