//! Finds a number's label in the text before it, and its unit in the text after it.

use super::measure::{self, Measure, is_unit};
use crate::common::pattern::pattern;
use crate::source::lossy;

/// A longer text is prose, and no label.
const MAX_LABEL_BYTES: usize = 80;

/// A label has at most this many words, or one more if `:` or `=` ties it to its number.
const MAX_LABEL_WORDS: usize = 4;

/// Each of these separates a label from the text before it.
const SEPARATORS: [&str; 4] = ["  ", " - ", ". ", " -- "];

/// These words belong to an identifier that follows them, as in `val top_1`.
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

/// What the text before a number says about it.
#[derive(Debug)]
pub(super) struct Label {
    /// It is empty if the number has no label.
    pub text: String,
    /// The unit, as in `time (ms):` or `time in s:`.
    pub unit: String,
    /// The label is tied to the number by `:` or `=`, and does not just stand before it.
    pub is_explicit: bool,
    pub is_negative: bool,
}

/// What ties a label to its number.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Tie {
    Equals,
    /// A colon, or a row of dots.
    Colon,
    None,
}

pub(super) fn label_before(text: &str) -> Label {
    // A verb ties a label to its number in `the running time is 350`.
    if let Some(subject) = text.strip_suffix(" is ").or(text.strip_suffix(" was ")) {
        let label = label_before(&format!("{subject}: "));
        if measure::of(&label.text, &label.unit) != Measure::Other {
            return label;
        }
    }
    let unsigned = strip_mark(text, '-', &[' ', ':', '=', '(', '[', ',', '"', '\'']);
    // The point of `.25` is in the text.
    let without_point = strip_mark(text, '.', &[' ', ':', '=']);
    let text = strip_opening(unsigned.or(without_point).unwrap_or(text));
    let (text, tie) = split_tie(text);
    let (text, unit) = split_unit(text);
    let (text, remark) = split_remark(text, tie);

    let mut label = label_words(last_phrase(text), tie).join(" ");
    if !label.is_empty() {
        label += remark;
    }
    // In `resnet-50` the number is part of a name.
    let is_in_name = tie == Tie::None && label.ends_with(['-', '/', '.', '@']);
    let text = if is_in_name || label.len() > MAX_LABEL_BYTES {
        ""
    } else {
        label.trim_matches(['-', '/', '.'])
    };
    Label {
        text: text.into(),
        unit: unit.into(),
        is_explicit: tie != Tie::None,
        is_negative: unsigned.is_some(),
    }
}

/// The text without its last character, if that is `mark` and stands after one of `after`.
fn strip_mark<'a>(text: &'a str, mark: char, after: &[char]) -> Option<&'a str> {
    text.strip_suffix(mark).filter(|rest| rest.ends_with(after))
}

/// Takes off the blanks, quotes, brackets and wrappers such as `tensor(` that open a value.
fn strip_opening(text: &str) -> &str {
    let wrapper = pattern!(r"(tensor|array|np\.float\d+)\(\[?$").find(text.as_bytes());
    let text = wrapper.map_or(text, |wrapper| &text[..wrapper.start()]);
    text.trim_end_matches([' ', '\t', '"', '\'', '[', '(', '+', '#'])
}

fn split_tie(text: &str) -> (&str, Tie) {
    let tie = if text.ends_with('=') {
        Tie::Equals
    } else if text.ends_with([':', '：']) || text.ends_with("..") {
        Tie::Colon
    } else {
        return (text, Tie::None);
    };
    let text = text.trim_end_matches([':', '：', '=', '.', ' ', '\t', '"', '\'']);
    (text, tie)
}

/// Splits `time (ms)` or `time in s` into the label and the unit.
fn split_unit(text: &str) -> (&str, &str) {
    let bracketed = text
        .strip_suffix([')', ']'])
        .and_then(|rest| rest.rsplit_once(['(', '[']));
    let Some((label, unit)) = bracketed.or_else(|| text.rsplit_once(" in ")) else {
        return (text, "");
    };
    // `Epoch(train)` and `time (data)` have a remark in place of a unit.
    let is_remark =
        text.ends_with(')') && (label.ends_with(char::is_alphabetic) || label.ends_with("time "));
    if is_unit(unit) {
        (label.trim_end(), unit)
    } else if is_remark {
        (label.trim_end(), "")
    } else {
        (text, "")
    }
}

/// Parts `Loss (Avg)` into its words and the remark, which stays in the label.
fn split_remark(text: &str, tie: Tie) -> (&str, &str) {
    let remark = pattern!(r" \([A-Za-z][A-Za-z_ -]{0,15}\)$").find(text.as_bytes());
    match remark {
        Some(remark) if tie != Tie::None => text.split_at(remark.start()),
        _ => (text, ""),
    }
}

/// The label of a line such as `| fps | 1464 |`, given the texts around its only number.
pub(super) fn label_in_box(before: &str, after: &str) -> Option<Label> {
    let first_cell =
        pattern!(r"^\s*(?:\||\xe2\x94.)\s*([A-Za-z][\w ./-]*?)\s*(?:\||\xe2\x94.)\s*(-?)$");
    let found = first_cell.captures(before.as_bytes())?;
    let is_last_cell = pattern!(r"^\s*(?:\||\xe2\x94.)\s*$").is_match(after.as_bytes());
    is_last_cell.then(|| Label {
        text: lossy(&found[1]).into(),
        unit: String::new(),
        is_explicit: true,
        is_negative: !found[2].is_empty(),
    })
}

/// The end of a text, from its last separator or its last character that no label has.
fn last_phrase(text: &str) -> &str {
    let is_in_label = |c: char| c.is_alphanumeric() || " _/.-@".contains(c);
    let mut phrase = text.rsplit(|c| !is_in_label(c)).next().unwrap_or(text);
    for separator in SEPARATORS {
        phrase = phrase.rsplit(separator).next().unwrap_or(phrase);
    }
    phrase
}

/// Those of a phrase's last words that make the label.
fn label_words(phrase: &str, tie: Tie) -> Vec<&str> {
    let is_noise = |word: &str| {
        matches!(word, "INFO" | "WARNING" | "DEBUG" | "None")
            || !word.chars().any(char::is_alphabetic)
    };
    let mut from_end: Vec<&str> = phrase
        .rsplit(' ')
        .take_while(|word| !is_noise(word))
        .take(MAX_LABEL_WORDS + usize::from(tie != Tie::None))
        .collect();
    let has_marks = |word: &&str| word.contains(['_', '.']);
    let ends_in_identifier = tie == Tie::Equals || from_end.first().is_some_and(has_marks);
    if ends_in_identifier {
        // An identifier is a whole label, unless the word before it belongs to it.
        let kept = match from_end.get(1) {
            Some(&"per") => 3,
            Some(word) if QUALIFIERS.contains(&word.to_lowercase().as_str()) => 2,
            _ => 1,
        };
        from_end.truncate(kept);
    }
    from_end.reverse();
    from_end
}

/// A unit in the text after a number.
#[derive(Clone, Copy)]
pub(super) struct Unit<'a> {
    pub text: &'a str,
    /// The offset at which it ends in that text.
    pub end: usize,
}

/// The unit at the start of a text.
pub(super) fn unit_after(text: &str) -> Option<Unit<'_>> {
    let candidate = pattern!(concat!(
        r"^ {0,2}\(?(?P<word>%|(?:[A-Za-z_]|µ|μ)*(?: ?/ ?[A-Za-z]+)+|(?:[A-Za-z_]|µ|μ)+)",
        r"(?: [Pp]er [A-Za-z]+)*",
    ));
    let found = candidate.captures(text.as_bytes())?;
    let word = found.name("word")?;
    let unit_until = |end: usize| {
        let unit = text.get(word.start()..end)?;
        let rest = text.get(end..)?;
        // In `900 words/s : gNorm 0.7` the colon parts two fields, and ties no label.
        let parts_fields = pattern!(r"^ +: +[A-Za-z]").is_match(rest.as_bytes());
        let is_next_label =
            word.start() > 0 && rest.trim_start().starts_with([':', '=']) && !parts_fields;
        let goes_on = rest.starts_with(|c: char| c.is_alphanumeric() || c == '_');
        let is_identifier = unit.contains('_') && !rest.is_empty() && rest.trim().is_empty();
        let is_closed = rest.starts_with(')') || !text[..word.start()].contains('(');
        let is_own_unit =
            is_unit(unit) && is_closed && !is_next_label && !goes_on && !is_identifier;
        is_own_unit.then_some(Unit { text: unit, end })
    };
    // `Tflops per GPU` is tried before `Tflops`.
    unit_until(found.get(0)?.end()).or_else(|| unit_until(word.end()))
}

/// Whether another writer broke in, perhaps inside the number, as in `3616.slurmstepd: error`.
pub(super) fn is_interrupted(after: &str) -> bool {
    let after = after.strip_prefix('.').unwrap_or(after);
    after.starts_with(|c: char| c.is_ascii_alphabetic())
}

/// The `k` of `12.5k`, or the ` M` of `1.2 M tokens/s`.
#[derive(Clone, Copy)]
pub(super) struct Magnitude {
    pub factor: f64,
    /// Its bytes in the text after the number.
    pub length: usize,
}

pub(super) fn magnitude(after: &str) -> Option<Magnitude> {
    let suffix = after.strip_prefix(' ').unwrap_or(after);
    let factor = match suffix.as_bytes().first()? {
        b'k' | b'K' => 1e3,
        b'M' => 1e6,
        _ => return None,
    };
    let rest = &suffix[1..];
    let is_suffix = if suffix.len() == after.len() {
        !rest.starts_with(|c: char| c.is_alphanumeric() || c == '/')
    } else {
        // A letter on its own is a magnitude only before a unit.
        rest.starts_with(' ') && unit_after(rest).is_some()
    };
    let length = after.len() - rest.len();
    is_suffix.then_some(Magnitude { factor, length })
}
