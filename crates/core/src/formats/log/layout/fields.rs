//! Decides which of a line's remaining numbers are metrics, and what they are called.

use joblens_report::share::is_password_name;

use super::bar::says_training;
use super::numbers::Number;
use super::{Field, Layout, phase_named_in};
use crate::common::pattern::pattern;
use crate::formats::log::label::Label;
use crate::formats::log::measure::{self, Measure};
use crate::formats::log::series::{Cadence, Phase, Role};

/// This stands between a repeated label and its number, as in `loss #2`.
const REPEAT_MARK: &str = " #";

impl Layout {
    /// Makes a field of each number that is a metric. `bar_end` is the first slot after a bar.
    pub(super) fn take_fields(
        &mut self,
        mut numbers: Vec<Number>,
        gaps: &[&str],
        bar_end: Option<usize>,
    ) {
        let cadence = self.cadence();
        let is_tabular = cadence != Cadence::None || gaps.iter().any(|gap| gap.contains('|'));
        numbers.retain(|number| !self.has_taken(number.slot));
        numbers.retain(|number| !is_password_name(&number.label.text));
        numbers.retain_mut(|number| settle_label(&mut number.label, is_tabular));

        let named_phase = self.named_phase(&numbers, gaps);
        let line_phase = self.bar_phase.or(named_phase).unwrap_or_default();
        if self.bar_phase.is_none() {
            let lead = gaps[..=self.step.unwrap_or(0)].join("0");
            self.wording.says_training = named_phase == Some(Phase::Train) && says_training(&lead);
        }
        for field in &mut self.fields {
            if field.role == Role::Value {
                field.phase = line_phase;
                field.cadence = cadence;
            }
        }
        for number in numbers {
            let words = number.words.join(" ").replace('/', " ");
            let phase = phase_named_in(&words).unwrap_or(line_phase);
            // What another writer printed behind a bar is no part of it.
            let is_behind_bar = bar_end.is_some_and(|end| number.slot >= end);
            let cadence = if is_behind_bar {
                Cadence::None
            } else {
                cadence
            };
            let label = self.distinct_label(&number.label);
            self.fields.push(Field {
                phase,
                cadence,
                factor: number.factor,
                ..Field::new(number.slot, label, number.label.unit)
            });
        }
        if self.fields.is_empty() && self.bar_elapsed.is_none() {
            self.add_counter_field(line_phase);
        }
    }

    fn cadence(&self) -> Cadence {
        Cadence::of(self.step.is_some(), self.epoch.is_some())
    }

    fn has_taken(&self, slot: usize) -> bool {
        [self.step, self.steps_planned, self.epoch, self.bar_elapsed].contains(&Some(slot))
            || self.stamp.is_some_and(|stamp| stamp.uses(slot))
            || self.fields.iter().any(|field| field.slot == slot)
    }

    /// The phase that the text before the line's first metric names.
    fn named_phase(&self, numbers: &[Number], gaps: &[&str]) -> Option<Phase> {
        let of_numbers = numbers.iter().map(|number| number.slot);
        let of_fields = self.fields.iter().map(|field| field.slot);
        let first = of_numbers.chain(of_fields).min();
        let lead = first.map_or(gaps, |slot| &gaps[..=slot]);
        self.known_phase.or_else(|| phase_named_in(&lead.join("0")))
    }

    /// The label, with a number after it if earlier fields have the same label and unit.
    fn distinct_label(&self, label: &Label) -> String {
        let is_alike = |field: &&Field| {
            field.unit == label.unit && field.label.split(REPEAT_MARK).next() == Some(&label.text)
        };
        match self.fields.iter().filter(is_alike).count() {
            0 => label.text.clone(),
            earlier => format!("{}{REPEAT_MARK}{}", label.text, earlier + 1),
        }
    }

    /// A line with a counter and no metric still shows progress, so the counter becomes a series.
    fn add_counter_field(&mut self, phase: Phase) {
        let counter = match (self.step, self.epoch) {
            (Some(slot), _) if self.wording.is_unnamed => Field::new(slot, "count", ""),
            (Some(slot), _) => Field::new(slot, "step", ""),
            (None, Some(slot)) => Field::new(slot, "epoch", ""),
            (None, None) => return,
        };
        self.fields.push(Field {
            role: Role::Counter,
            phase,
            cadence: self.cadence(),
            ..counter
        });
    }
}

/// Gives a label its final text, and says whether its number is a metric at all. A *tabular* line
/// has a counter or columns, so that its numbers need less proof.
fn settle_label(label: &mut Label, is_tabular: bool) -> bool {
    let by_unit = measure::of("", &label.unit);
    if !label.text.is_empty() && !names_no_metric(&label.text) {
        return label.is_explicit
            || is_tabular
            || by_unit != Measure::Other
            || matches!(
                measure::of(&label.text, &label.unit),
                Measure::Loss | Measure::Rate { .. }
            );
    }
    label.text = match by_unit {
        Measure::Rate { .. } if label.unit.starts_with('/') => "rate".into(),
        Measure::Rate { .. } => label.unit.clone(),
        Measure::Time { is_explicit, .. } if is_explicit => "time per step".into(),
        Measure::Time { .. } if is_tabular => "time".into(),
        _ if is_tabular && measure::counts_steps(&label.unit) => label.unit.clone(),
        _ => return false,
    };
    true
}

fn names_no_metric(label: &str) -> bool {
    let no_metric = pattern!(concat!(
        // A source file stands before its line number.
        r"(?i)\.(py|cc|cpp|cu|h|hpp|c|go)$",
        // These are identifiers. `v_num` is the version of the run in Lightning's bars.
        r"|(^|[ _])(pid|tid|line|lineno|port|v_num|cuda|timestamp",
        r"|exit_?code|return_?code|local_rank|global_rank|node_rank|date",
        // These are parts of a sentence.
        r"|and|to|of|at|in|on|for|with|is|from|by)$",
    ));
    no_metric.is_match(label.as_bytes())
}
