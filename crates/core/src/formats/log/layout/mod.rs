//! Discovers what each number in a skeleton is.
//!
//! A skeleton goes in, and its [`Layout`] comes out. A *slot* is the position of a placeholder in
//! the skeleton, and so of a value among those of a line. `numbers` gives each plain number its
//! label and unit. `counters`, the knowledge files' lines and `bar` then claim the numbers that
//! they know, and `fields` makes metrics of the rest.

mod bar;
mod counters;
mod fields;
mod numbers;

use joblens_report::text::printable;

use super::catalog::KnownLine;
use super::series::{Cadence, MetricKey, Phase, Role};
use super::stamp::Stamp;
use super::tokens::is_placeholder;
use crate::common::pattern::pattern;
use crate::source::lossy;

/// Later numbers on a line are a tensor or a table, and not metrics.
const MAX_SLOTS: usize = 399;

/// The slots in which the lines of one skeleton keep their counters, their time and their metrics.
#[derive(Debug, Default)]
pub(super) struct Layout {
    pub fields: Vec<Field>,
    pub step: Option<usize>,
    pub steps_planned: Option<usize>,
    pub epoch: Option<usize>,
    pub epochs_planned: Option<usize>,
    pub rank: Option<usize>,
    pub stamp: Option<Stamp>,
    /// The elapsed time of a progress bar. Bars are redrawn, so their steps repeat.
    pub bar_elapsed: Option<usize>,
}

/// A number that goes into a series.
#[derive(Debug)]
pub(super) struct Field {
    pub slot: usize,
    label: String,
    unit: String,
    pub role: Role,
    phase: Phase,
    pub cadence: Cadence,
    /// The number is multiplied by this, for its sign and for a suffix such as `k`.
    pub factor: f64,
    /// It is a bar's `it/s`, and not its `s/it`.
    pub is_bar_rate: bool,
}

impl Field {
    fn new(slot: usize, label: impl Into<String>, unit: impl Into<String>) -> Self {
        Self {
            slot,
            label: label.into(),
            unit: unit.into(),
            role: Role::Value,
            phase: Phase::Train,
            cadence: Cadence::None,
            factor: 1.0,
            is_bar_rate: false,
        }
    }

    /// The key of its series, on a line whose progress bar has this length.
    pub(super) fn key(&self, bar_length: u64) -> MetricKey {
        let is_bar = self.role == Role::Bar;
        MetricKey {
            label: printable(&self.label),
            unit: printable(&self.unit),
            role: self.role,
            phase: self.phase,
            cadence: self.cadence,
            bar_length: if is_bar { bar_length } else { 0 },
        }
    }
}

/// A line's value in a slot that its layout may lack, or NaN.
#[inline(always)]
pub(super) fn value_at(values: &[f64], slot: Option<usize>) -> f64 {
    slot.map_or(f64::NAN, |slot| values[slot])
}

/// `known` are the lines of the knowledge files that the skeleton may be.
pub(super) fn discover(skeleton: &[u8], known: &[&KnownLine]) -> Layout {
    let kinds: Vec<u8> = placeholders(skeleton).take(MAX_SLOTS).collect();
    if kinds.is_empty() {
        return Layout::default();
    }
    // Gap `n` is the text before slot `n`, and one more gap follows the last slot.
    let text = lossy(skeleton);
    let gaps: Vec<&str> = text
        .split(|c: char| c.is_ascii() && is_placeholder(c as u8))
        .take(MAX_SLOTS + 1)
        .collect();
    let mut numbers = numbers::find(&gaps, &kinds);
    let labels = numbers
        .iter()
        .map(|number| (number.slot, number.label.text.as_str()));
    let mut layout = Layout {
        stamp: Stamp::find(&gaps, &kinds, labels),
        ..Layout::default()
    };
    layout.take_counters(&mut numbers);
    for line in known {
        layout.take_known_line(skeleton, line);
    }
    let bar_end = layout.take_bar(skeleton, &mut numbers);
    layout.take_fields(numbers, &gaps, bar_end);
    layout
}

impl Layout {
    /// Applies what a knowledge file says of a line that discovery cannot read.
    fn take_known_line(&mut self, skeleton: &[u8], line: &KnownLine) {
        let Some(found) = line.captures(skeleton) else {
            return;
        };
        let slot_of = |group: &str| {
            let slot = slot_at(skeleton, found.name(group)?.start());
            (slot < MAX_SLOTS).then_some(slot)
        };
        if let Some(step) = slot_of("step") {
            self.step = Some(step);
            self.steps_planned = slot_of("total");
        }
        self.epoch = slot_of("epoch").or(self.epoch);
        if let Some(slot) = slot_of("value") {
            self.fields.push(Field::new(slot, &line.label, &line.unit));
        }
    }
}

/// Whether the last word of a text that names a phase is one for evaluation.
pub(super) fn says_evaluation(text: &str) -> bool {
    // A word inside the name of a file or a logger does not count.
    let phase_word = pattern!(concat!(
        r"(?i)(?:^|[^\w./-])",
        r"(?:(?P<train>train(?:ing)?)",
        r"|val|valid|validation|validating|eval|evaluation|evaluating|test|testing)",
        r"(?:$|[^a-z.])",
    ));
    let last = phase_word.captures_iter(text.as_bytes()).last();
    last.is_some_and(|found| found.name("train").is_none())
}

fn placeholders(skeleton: &[u8]) -> impl Iterator<Item = u8> {
    skeleton
        .iter()
        .copied()
        .filter(|&byte| is_placeholder(byte))
}

/// The slot of the first placeholder at or after a byte of the skeleton.
fn slot_at(skeleton: &[u8], offset: usize) -> usize {
    placeholders(&skeleton[..offset]).count()
}
