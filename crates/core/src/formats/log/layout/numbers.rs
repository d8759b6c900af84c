//! Gives each plain number of a skeleton its label, its unit and its factor.

use crate::common::words::words;
use crate::formats::log::label::{
    Label, Unit, is_interrupted, label_before, multiplier, unit_after,
};
use crate::formats::log::tokens::NUMBER;

/// A unit of up to this many bytes, such as `ms`, is never the label of the next number.
const MAX_SIMPLE_UNIT: usize = 3;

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
    let mut numbers = Vec::new();
    // This many bytes at the start of the next gap belong to the previous number.
    let mut used = 0;
    for (slot, &kind) in kinds.iter().enumerate() {
        let before = &gaps[slot][used..];
        used = 0;
        if kind != NUMBER {
            continue;
        }
        let mut label = label_before(before);
        let multiplier = multiplier(gaps[slot + 1]);
        used += usize::from(multiplier.is_some());
        let after = &gaps[slot + 1][used..];
        let number_follows = kinds.get(slot + 1) == Some(&NUMBER);
        if let Some(unit) = unit_after(after) {
            // The word is a label in `loss 3.1 tok/s 900`, but a unit in `900 tok/s 3.1 s`.
            let labels_next = number_follows
                && !label.text.is_empty()
                && may_be_label(unit, after)
                && !has_own_unit(gaps, slot + 1);
            if !labels_next {
                label.unit = unit.text.into();
                used += unit.end;
            }
        } else if is_interrupted(after) {
            continue;
        }
        let sign = if label.is_negative { -1.0 } else { 1.0 };
        numbers.push(Number {
            slot,
            words: words(&label.text),
            label,
            before,
            after,
            factor: sign * multiplier.unwrap_or(1.0),
            has_total: number_follows && matches!(after.trim(), "/" | "of"),
        });
    }
    numbers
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
