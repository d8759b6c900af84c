//! Discovery: what each number in a skeleton is.

use serde::{Deserialize, Serialize};

use super::catalog::KnownLine;
use super::label::Label;
use super::stamp::Stamp;
use super::tokens::NUMBER;
use super::{label, measure, tokens};
use crate::common::pattern::pattern;
use crate::common::words::{has_word, words};
use crate::source::lossy;

/// Later numbers on a line are a tensor or a table, not metrics.
const MAX_SLOTS: usize = 400;

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub(crate) enum Phase {
    #[default]
    Train,
    Evaluation,
    /// Downloading, tokenising, loading shards.
    Preparation,
}

/// What a line counts. A step line and an epoch's summary may use the same label for different things.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub(crate) enum Cadence {
    Step,
    Epoch,
    #[default]
    None,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Role {
    #[default]
    Value,
    /// A progress bar's rate, held in seconds per iteration.
    Bar,
    /// The counter itself, on a line that has nothing else.
    Counter,
    /// Found by one of the user's rules.
    #[serde(rename = "Taught")]
    UserRule,
}

#[derive(Debug, Default)]
pub(super) struct Field {
    pub slot: usize,
    pub label: String,
    pub unit: String,
    pub role: Role,
    pub phase: Phase,
    pub cadence: Cadence,
    pub factor: f64,
    /// A bar's `it/s`.
    pub is_inverse: bool,
}

/// Slots count a skeleton's placeholders from 0.
#[derive(Debug, Default)]
pub(super) struct Layout {
    pub fields: Vec<Field>,
    pub step: Option<usize>,
    pub steps_planned: Option<usize>,
    pub epoch: Option<usize>,
    pub epochs_planned: Option<usize>,
    pub rank: Option<usize>,
    pub stamp: Option<Stamp>,
    /// The elapsed time of a progress bar. Bars are redrawn, so that their steps repeat.
    pub bar_elapsed: Option<usize>,
}

struct Slot<'a> {
    index: usize,
    label: Label,
    words: Vec<String>,
    before: &'a str,
    after: &'a str,
    factor: f64,
    /// Followed by `/` or "of" and another number.
    has_total: bool,
}

/// `known` are the format files' lines that the skeleton may be.
pub(super) fn discover(skeleton: &[u8], known: &[&KnownLine]) -> Layout {
    let text = lossy(skeleton);
    let gaps: Vec<&str> = text
        .split(|c: char| c.is_ascii() && tokens::is_placeholder(c as u8))
        .take(MAX_SLOTS)
        .collect();
    let kinds: Vec<u8> = skeleton
        .iter()
        .copied()
        .filter(|&byte| tokens::is_placeholder(byte))
        .take(gaps.len() - 1)
        .collect();
    if kinds.is_empty() {
        return Layout::default();
    }
    let mut slots = slots(&gaps, &kinds);
    let labels = slots
        .iter()
        .map(|slot| (slot.index, slot.label.text.as_str()));
    let mut layout = Layout {
        stamp: Stamp::find(&gaps, &kinds, labels),
        ..Layout::default()
    };
    layout.take_counters(&mut slots);
    layout.take_known_lines(skeleton, known);
    let bar_end = layout.take_bar(skeleton, &mut slots);
    layout.take_fields(slots, &gaps, bar_end);
    layout
}

fn slots<'a>(gaps: &[&'a str], kinds: &[u8]) -> Vec<Slot<'a>> {
    let mut slots = Vec::new();
    let mut used = 0;
    for (index, _) in kinds.iter().enumerate() {
        let before = &gaps[index][std::mem::take(&mut used)..];
        if kinds[index] != NUMBER {
            continue;
        }
        let mut label = label::label_before(before);
        let multiplier = label::multiplier(gaps[index + 1]);
        used = usize::from(multiplier.is_some());
        let after = &gaps[index + 1][used..];
        let number_follows = kinds.get(index + 1) == Some(&NUMBER);
        // In `loss 3.1 tok/s 900` the word is the next number's label, but not in `900 tok/s 3.1 s`.
        let is_next_label = |unit: &str, end: usize| {
            let next_has_unit = || {
                gaps.get(index + 2)
                    .and_then(|gap| label::unit_after(gap))
                    .is_some_and(|(_, end)| {
                        gaps[index + 2].trim_end().len() > end || index + 2 == kinds.len()
                    })
            };
            let is_simple = unit.len() <= 3 && !unit.ends_with("ps");
            number_follows
                && after[end..].trim().is_empty()
                && !label.text.is_empty()
                && !is_simple
                && !next_has_unit()
        };
        match label::unit_after(after) {
            Some((unit, end)) if !is_next_label(unit, end) => {
                label.unit = unit.into();
                used += end;
            }
            None if label::is_interrupted(after) => continue,
            _ => {}
        }
        let factor = multiplier.unwrap_or(1.0) * if label.is_negative { -1.0 } else { 1.0 };
        let has_total = number_follows && matches!(after.trim(), "/" | "of");
        slots.push(Slot {
            index,
            words: words(&label.text),
            label,
            before,
            after,
            factor,
            has_total,
        });
    }
    slots
}

/// How surely a slot counts the training steps; 0 if it does not.
fn step_likelihood(slot: &Slot, is_alone: bool) -> u8 {
    let words: Vec<&str> = slot.words.iter().map(String::as_str).collect();
    let is_setting = [
        "max",
        "num",
        "per",
        "warmup",
        "every",
        "log",
        "logging",
        "save",
        "eval",
        "skipped",
        "avg",
        "accumulation",
        "time",
        "sec",
        "ms",
        "s",
    ];
    match words[..] {
        _ if !slot.label.unit.is_empty() => 0,
        [.., "global" | "total", "step" | "iter"] | [.., "num", "updates"] => 7,
        _ if has_word(&slot.words, &is_setting) => 0,
        [.., "micro", "step"] => 2,
        [.., "step" | "iter" | "iteration" | "it" | "itr"]
        | [.., "step" | "iter", "idx" | "id" | "num"] => 6,
        [.., "batch"] | [.., "batch", "idx" | "id"] | ["update"] => 5,
        [.., "steps" | "iters" | "iterations" | "updates" | "batches"] if slot.has_total => 4,
        ["steps" | "iters" | "iterations" | "updates" | "batches"]
        | ["global" | "train", "steps"]
            if !is_alone =>
        {
            4
        }
        []
        | [
            ..,
            "train" | "training" | "test" | "val" | "valid" | "eval" | "progress",
        ] if slot.has_total && !slot.before.ends_with('/') => 3,
        [] if slot.index == 0
            && slot.before.trim().is_empty()
            && slot.after.starts_with(['\t', ':'])
            && !is_alone =>
        {
            1
        }
        _ => 0,
    }
}

fn is_epoch(slot: &Slot) -> bool {
    let words: Vec<&str> = slot.words.iter().map(String::as_str).collect();
    let is_setting = has_word(
        &slot.words,
        &[
            "max", "num", "per", "total", "start", "warmup", "best", "time", "save", "last",
        ],
    );
    matches!(
        words[..],
        [.., "epoch" | "ep"] | [.., "epoch", "id" | "idx" | "num"]
    ) && !is_setting
        && slot.label.unit.is_empty()
}

pub(super) fn says_evaluation(text: &str) -> Option<bool> {
    // Not inside a file's or a logger's name.
    let word = pattern!(
        r"(?i)(?:^|[^\w./-])(?:(train(?:ing)?)|val|valid|validation|validating|eval|evaluation|evaluating|test|testing)(?:$|[^a-z.])"
    );
    word.captures_iter(text.as_bytes())
        .last()
        .map(|found| found.get(1).is_none())
}

fn slot_at(skeleton: &[u8], offset: usize) -> usize {
    skeleton[..offset]
        .iter()
        .filter(|&&byte| tokens::is_placeholder(byte))
        .count()
}

impl Layout {
    fn take_counters(&mut self, slots: &mut Vec<Slot>) {
        let total = |slot: &Slot| slot.has_total.then_some(slot.index + 1);
        if let Some(slot) = slots.iter().find(|slot| is_epoch(slot)) {
            (self.epoch, self.epochs_planned) = (Some(slot.index), total(slot));
        }
        let is_alone = slots.len() == 1;
        let likelihood = |slot: &Slot| {
            if is_epoch(slot) {
                0
            } else {
                step_likelihood(slot, is_alone)
            }
        };
        if let Some(slot) = slots
            .iter()
            .rev()
            .filter(|slot| likelihood(slot) > 0)
            .max_by_key(|slot| likelihood(slot))
        {
            // In `Batch [180-200]` the step reached is the second.
            let is_span =
                slot.after == "-" && slots.iter().any(|next| next.index == slot.index + 1);
            (self.step, self.steps_planned) =
                (Some(slot.index + usize::from(is_span)), total(slot));
        }
        let is_rank = |slot: &&Slot| {
            slot.index < 4
                && matches!(
                    slot.label.text.to_lowercase().as_str(),
                    "rank" | "global_rank" | "worker"
                )
        };
        // torchrun's summary and a failed barrier speak of ranks, and not for them.
        let is_speaking = |slot: &&Slot| {
            ![" (local_rank", " failed to pass"]
                .iter()
                .any(|rest| slot.after.starts_with(rest))
        };
        self.rank = slots
            .iter()
            .find(is_rank)
            .filter(is_speaking)
            .map(|slot| slot.index);
        let taken = [
            self.rank,
            self.steps_planned,
            self.epochs_planned,
            self.step,
        ];
        slots.retain(|slot| {
            likelihood(slot) == 0 && !is_epoch(slot) && !taken.contains(&Some(slot.index))
        });
    }

    /// Applies what the format files say of lines that discovery cannot read.
    fn take_known_lines(&mut self, skeleton: &[u8], known: &[&KnownLine]) {
        for line in known {
            let Some(found) = line.captures(skeleton) else {
                continue;
            };
            let slot = |name| {
                found
                    .name(name)
                    .map(|group| slot_at(skeleton, group.start()))
                    .filter(|slot| *slot < MAX_SLOTS - 1)
            };
            if slot("step").is_some() {
                (self.step, self.steps_planned) = (slot("step"), slot("total"));
            }
            self.epoch = slot("epoch").or(self.epoch);
            if let Some(slot) = slot("value") {
                self.fields.push(Field {
                    slot,
                    label: line.label.clone(),
                    unit: line.unit.clone(),
                    factor: 1.0,
                    ..Field::default()
                });
            }
        }
    }

    /// tqdm: `Epoch 3:  25%|██▍ | 222/889 [01:18<03:56, 2.82it/s, loss=0.2]`. Gives the first slot after the bar.
    fn take_bar(&mut self, skeleton: &[u8], slots: &mut Vec<Slot>) -> Option<usize> {
        let bar = pattern!(
            r"(\x01)(?:/(\x01)| ?[a-z]+) \[(\x03)(?:<[^,]*)?, +(?:(\x01) ?(?:s/(\w+)|(\w+)/s)|\?)[^\]]*"
        );
        let found = bar.captures(skeleton)?;
        let slot = |group| {
            found
                .get(group)
                .map(|group| slot_at(skeleton, group.start()))
        };
        let end = slot_at(skeleton, found.get(0)?.end());
        if end >= MAX_SLOTS - 1 {
            return None;
        }
        (self.step, self.steps_planned, self.bar_elapsed) = (slot(1), slot(2), slot(3));
        let lead = &skeleton[..found.get(0)?.start()];
        let title_end = pattern!(r"\x01%\|")
            .find(lead)
            .map_or(lead.len(), |percent| percent.start());
        let title = lossy(&lead[..title_end]);
        let own = slot_at(skeleton, title_end)..=slot(4).or(slot(3))?;
        slots.retain(|slot| !own.contains(&slot.index));
        self.epoch = self.epoch.filter(|epoch| *epoch < end);

        let noun = found
            .get(5)
            .or(found.get(6))
            .map_or(&[][..], |noun| noun.as_bytes());
        let prepares = pattern!(
            r"(?i)load|fetch|\bmap\b|filter|tokeni|generat|shard|extract|convert|process|cach|sav|writ|pack|group|format|scan|read|build|encod|resolv|captur|sampl|predict|\.\w+: *$"
        );
        let trains = pattern!(r"(?i)train|epoch|\bsteps?\b|\biter").is_match(title.as_bytes())
            && !pattern!(r"(?i)split|dataset").is_match(title.as_bytes());
        let phase = match says_evaluation(&title) {
            _ if title.contains("anity") => Phase::Evaluation,
            Some(true) => Phase::Evaluation,
            _ if trains => Phase::Train,
            _ if prepares.is_match(title.as_bytes())
                || !pattern!("^(it|iters?|batch(es)?|steps?|epochs?)$").is_match(noun) =>
            {
                Phase::Preparation
            }
            _ => Phase::Train,
        };
        if let Some(slot) = slot(4) {
            let (label, unit) = ("progress bar".into(), "s/it".into());
            let is_inverse = found.get(6).is_some();
            self.fields.push(Field {
                slot,
                label,
                unit,
                role: Role::Bar,
                phase,
                cadence: Cadence::Step,
                factor: 1.0,
                is_inverse,
            });
        }
        Some(end)
    }

    fn take_fields(&mut self, mut slots: Vec<Slot>, gaps: &[&str], bar_end: Option<usize>) {
        let is_tabular =
            self.step.is_some() || self.epoch.is_some() || gaps.iter().any(|gap| gap.contains('|'));
        let taken = [
            self.step,
            self.steps_planned,
            self.epoch,
            self.stamp.map(Stamp::slot),
        ];
        slots.retain(|slot| {
            !taken.contains(&Some(slot.index))
                && !self.fields.iter().any(|field| field.slot == slot.index)
        });
        slots.retain_mut(|slot| name(slot, is_tabular));

        let first = slots
            .iter()
            .map(|slot| slot.index)
            .chain(self.fields.iter().map(|field| field.slot))
            .min();
        let lead = gaps[..=first.unwrap_or(gaps.len() - 1)].join("0");
        let line_phase = if says_evaluation(&lead) == Some(true) {
            Phase::Evaluation
        } else {
            Phase::Train
        };
        let cadence = if self.step.is_some() {
            Cadence::Step
        } else if self.epoch.is_some() {
            Cadence::Epoch
        } else {
            Cadence::None
        };
        for field in self
            .fields
            .iter_mut()
            .filter(|field| field.role == Role::Value)
        {
            (field.phase, field.cadence) = (line_phase, cadence);
        }
        for slot in slots {
            let twins = self.fields.iter().filter(|field| {
                field.unit == slot.label.unit
                    && field.label.split(" #").next() == Some(&slot.label.text)
            });
            let label = match twins.count() {
                0 => slot.label.text,
                count => format!("{} #{}", slot.label.text, count + 1),
            };
            let phase = if says_evaluation(&slot.words.join(" ")) == Some(true) {
                Phase::Evaluation
            } else {
                line_phase
            };
            // What another writer printed behind a bar is no part of it.
            let cadence = if bar_end.is_some_and(|end| slot.index >= end) {
                Cadence::None
            } else {
                cadence
            };
            self.fields.push(Field {
                slot: slot.index,
                label,
                unit: slot.label.unit,
                phase,
                cadence,
                factor: slot.factor,
                ..Field::default()
            });
        }
        if let Some(slot) = self
            .step
            .or(self.epoch)
            .filter(|_| self.fields.is_empty() && self.bar_elapsed.is_none())
        {
            let label = if self.step.is_some() { "step" } else { "epoch" }.into();
            self.fields.push(Field {
                slot,
                label,
                role: Role::Counter,
                phase: line_phase,
                cadence,
                factor: 1.0,
                ..Field::default()
            });
        }
    }
}

/// Settles a slot's label, and says whether the slot is a metric at all.
fn name(slot: &mut Slot, is_tabular: bool) -> bool {
    let Label {
        text,
        unit,
        is_explicit,
        ..
    } = &mut slot.label;
    let is_bookkeeping = pattern!(
        r"(?i)\.(py|cc|cpp|cu|h|hpp|c|go)$|(^|[ _])(pid|tid|line|lineno|port|v_num|cuda|timestamp|and|to|of|at|in|on|for|with|is|from|by)$"
    );
    if is_bookkeeping.is_match(text.as_bytes()) {
        text.clear();
    }
    let by_unit = measure::of("", unit);
    if text.is_empty() {
        *text = match by_unit {
            measure::Measure::Rate { .. } => {
                if unit.starts_with('/') {
                    "rate".into()
                } else {
                    unit.clone()
                }
            }
            measure::Measure::Time {
                is_explicit: true, ..
            } => "time per step".into(),
            measure::Measure::Time { .. } if is_tabular => "time".into(),
            _ => return false,
        };
        return true;
    }
    *is_explicit
        || is_tabular
        || by_unit != measure::Measure::Other
        || matches!(
            measure::of(text, unit),
            measure::Measure::Loss | measure::Measure::Rate { .. }
        )
}
