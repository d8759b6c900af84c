//! Gives each plain number of a skeleton its label, its unit and its factor.

use regex::bytes::Captures;

use crate::common::pattern::pattern;
use crate::common::words::words;
use crate::formats::log::label::{
    Label, Unit, is_interrupted, label_before, label_in_box, magnitude, unit_after,
};
use crate::formats::log::measure::{self, Measure, counts_steps};
use crate::formats::log::series::METERS_MEAN;
use crate::formats::log::tokens::{NUMBER, TIME};
use crate::source::lossy;

/// A unit of up to this many bytes, such as `ms`, is never the label of the next number.
const MAX_SIMPLE_UNIT: usize = 3;

/// Past this many slots, a number is looked at only if it has a label or the unit of a rate.
const MAX_UNLABELLED_SLOTS: usize = 100;

/// A plain number of a skeleton, with the text around it.
pub(super) struct Number<'a> {
    pub slot: usize,
    pub label: Label,
    /// The words of the label, in lower case.
    pub words: Vec<String>,
    /// The text before it, without the unit of the previous number.
    pub before: &'a str,
    /// The text after it, without a suffix such as `k`.
    pub after: &'a str,
    pub factor: f64,
    /// It is followed by `/` or "of" and another number.
    pub has_total: bool,
}

impl Number<'_> {
    /// The slot of the 100 in `5/100`.
    pub(super) fn total_slot(&self) -> Option<usize> {
        self.has_total.then_some(self.slot + 1)
    }

    pub(super) fn word_list(&self) -> Vec<&str> {
        self.words.iter().map(String::as_str).collect()
    }
}

/// `kinds` are the skeleton's placeholders, and `gaps` are the texts around them.
pub(super) fn find<'a>(gaps: &[&'a str], kinds: &[u8]) -> Vec<Number<'a>> {
    let mut numbers: Vec<Number> = Vec::new();
    // This many bytes at the start of the next gap belong to the previous number.
    let mut used = 0;
    for (slot, &kind) in kinds.iter().enumerate() {
        let before = &gaps[slot][used..];
        used = 0;
        if kind == TIME {
            numbers.extend(duration(slot, before, gaps[slot + 1]));
        }
        if kind != NUMBER {
            continue;
        }
        // A row of numbers without words is a tensor or a table.
        let has_words = before.contains(char::is_alphabetic) || gaps[slot + 1].contains('/');
        if slot >= MAX_UNLABELLED_SLOTS && !has_words {
            continue;
        }
        let boxed = (kinds.len() == 1).then(|| label_in_box(before, gaps[1]));
        let mut label = boxed.flatten().unwrap_or_else(|| label_before(before));
        let magnitude = magnitude(gaps[slot + 1]);
        used += magnitude.map_or(0, |magnitude| magnitude.length);
        let after = &gaps[slot + 1][used..];
        let number_follows = kinds.get(slot + 1) == Some(&NUMBER);
        if let Some(unit) = unit_after(after) {
            // The word is a label in `loss 3.1 tok/s 900`, but a unit in `900 tok/s 3.1 s`.
            let labels_next = number_follows
                && (!label.text.is_empty() || counts_steps(unit.text))
                && may_be_label(unit, after)
                && !has_own_unit(gaps, slot + 1);
            if !labels_next {
                label.unit = unit.text.into();
                used += unit.end;
            }
        } else if let Some(ordinal) = ordinal(after) {
            if let Some(noun) = ordinal.get(1) {
                label.text = lossy(noun.as_bytes()).into();
            }
            used += ordinal[0].len();
        } else if is_interrupted(after) {
            continue;
        }
        if let Some(time) = numbers
            .last()
            .filter(|time| is_mean_of(time, slot, before, after))
        {
            label.text = format!("{}{METERS_MEAN}", time.label.text);
            label.unit.clone_from(&time.label.unit);
            label.is_explicit = true;
        }
        let sign = if label.is_negative { -1.0 } else { 1.0 };
        numbers.push(Number {
            slot,
            words: words(&label.text),
            label,
            before,
            after,
            factor: sign * magnitude.map_or(1.0, |magnitude| magnitude.factor),
            has_total: number_follows && is_before_total(before, after),
        });
    }
    numbers
}

/// Whether the number in `slot` is the mean in `Time 0.3 (0.4)`.
fn is_mean_of(time: &Number, slot: usize, before: &str, after: &str) -> bool {
    let is_in_brackets = before.trim() == "(" && after.trim_start_matches('s').starts_with(')');
    // The brackets of `time (data): 0.3 (0.1)` hold another time.
    let is_plain_time = || {
        let measure = measure::of(&time.label.text, &time.label.unit);
        matches!(measure, Measure::Time { .. }) && !time.before.contains("(data)")
    };
    time.slot + 1 == slot && is_in_brackets && is_plain_time()
}

/// The `th step` of `40th step` or the `-epoch` of `3-epoch`, with the noun as its group.
fn ordinal(after: &str) -> Option<Captures<'_>> {
    let with_noun =
        pattern!(r"^(?:[ -]?(?:st|nd|rd|th) |-)((?i:step|iteration|iter|batch|epoch))\b");
    let bare = pattern!(r"^(?:st|nd|rd|th)\b");
    let after = after.as_bytes();
    with_noun.captures(after).or_else(|| bare.captures(after))
}

/// The `0:00:01.400` after a label that calls it a time. Its value is in seconds.
fn duration<'a>(slot: usize, before: &'a str, after: &'a str) -> Option<Number<'a>> {
    let mut label = label_before(before);
    let is_time = matches!(measure::of(&label.text, ""), Measure::Time { .. });
    label.unit = "s".into();
    is_time.then(|| Number {
        slot,
        words: words(&label.text),
        label,
        before,
        after,
        factor: 1.0,
        has_total: false,
    })
}

/// Whether a number is the first of `5/100`, `5 of 100` or `[5:100]`.
fn is_before_total(before: &str, after: &str) -> bool {
    matches!(after.trim(), "/" | "of" | "out of" | "]/[") || (after == ":" && before.ends_with('['))
}

/// Whether a unit is all of its gap, and is a word that also serves as a label, such as `fps`.
fn may_be_label(unit: Unit, gap: &str) -> bool {
    let is_simple = unit.text.len() <= MAX_SIMPLE_UNIT && !unit.text.ends_with("ps");
    !is_simple && gap[unit.end..].trim().is_empty()
}

/// Whether a unit follows the number in `slot` which cannot be the label of a later number.
fn has_own_unit(gaps: &[&str], slot: usize) -> bool {
    let gap = gaps[slot + 1];
    let is_last_gap = slot + 2 == gaps.len();
    unit_after(gap).is_some_and(|unit| is_last_gap || gap.trim_end().len() > unit.end)
}
