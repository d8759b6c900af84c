//! Finds the numbers that give a line's step, its epoch and its rank.

use super::Layout;
use super::numbers::Number;
use crate::common::words::has_word;

/// With one of these words, a label such as `max_steps` names a setting or a time, and no step.
const NOT_A_STEP: [&str; 16] = [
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

/// With one of these words, a label such as `best_epoch` does not name the current epoch.
const NOT_AN_EPOCH: [&str; 10] = [
    "max", "num", "per", "total", "start", "warmup", "best", "time", "save", "last",
];

/// These may stand before a count with a total, as in `Train 5/100`.
const LOOP_NAMES: [&str; 7] = [
    "train", "training", "test", "val", "valid", "eval", "progress",
];

const RANK_LABELS: [&str; 3] = ["rank", "global_rank", "worker"];

/// The rank that printed a line is named within this many of its first slots.
const MAX_RANK_SLOTS: usize = 4;

/// torchrun's summary and a failed barrier name another rank, and go on with these texts.
const AFTER_OTHER_RANK: [&str; 2] = [" (local_rank", " failed to pass"];

/// Why a number may count the training steps, from the weakest reason to the strongest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum StepEvidence {
    /// It opens the line, as in `12: loss 0.3`.
    LeadingNumber,
    MicroStep,
    /// It has a total and hardly a label, as in `5/100`.
    CountWithTotal,
    /// Its label is a plural, as in `steps: 5`.
    Plural,
    Batch,
    Step,
    GlobalStep,
}

impl Layout {
    /// Finds the counters and the rank, and takes all that looks like one out of `numbers`.
    pub(super) fn take_counters(&mut self, numbers: &mut Vec<Number>) {
        if let Some(epoch) = numbers.iter().find(|number| is_epoch(number)) {
            self.epoch = Some(epoch.slot);
            self.epochs_planned = epoch.total_slot();
        }
        let is_alone = numbers.len() == 1;
        if let Some(step) = likeliest_step(numbers, is_alone) {
            // In `Batch [180-200]` the step that was reached is the second number.
            let is_span =
                step.after == "-" && numbers.iter().any(|next| next.slot == step.slot + 1);
            self.step = Some(step.slot + usize::from(is_span));
            self.steps_planned = step.total_slot();
        }
        self.rank = own_rank(numbers);

        let taken = [
            self.rank,
            self.step,
            self.steps_planned,
            self.epochs_planned,
        ];
        numbers.retain(|number| {
            !taken.contains(&Some(number.slot))
                && !is_epoch(number)
                && step_evidence(number, is_alone).is_none()
        });
    }
}

/// The first of the numbers with the strongest evidence.
fn likeliest_step<'a>(numbers: &'a [Number], is_alone: bool) -> Option<&'a Number<'a>> {
    numbers
        .iter()
        .rev()
        .filter(|number| !is_epoch(number))
        .filter_map(|number| Some((step_evidence(number, is_alone)?, number)))
        .max_by_key(|(evidence, _)| *evidence)
        .map(|(_, number)| number)
}

/// `is_alone` says that the line has no other number.
fn step_evidence(number: &Number, is_alone: bool) -> Option<StepEvidence> {
    let is_plural = |word: &str| {
        matches!(
            word,
            "steps" | "iters" | "iterations" | "updates" | "batches"
        )
    };
    let is_count_with_total = number.has_total && !number.before.ends_with('/');
    let opens_line = number.slot == 0
        && number.before.trim().is_empty()
        && number.after.starts_with(['\t', ':']);
    Some(match number.word_list()[..] {
        _ if !number.label.unit.is_empty() => return None,
        [.., "global" | "total", "step" | "iter"] | [.., "num", "updates"] => {
            StepEvidence::GlobalStep
        }
        _ if has_word(&number.words, &NOT_A_STEP) => return None,
        [.., "micro", "step"] => StepEvidence::MicroStep,
        [.., "step" | "iter" | "iteration" | "it" | "itr"]
        | [.., "step" | "iter", "idx" | "id" | "num"] => StepEvidence::Step,
        [.., "batch"] | [.., "batch", "idx" | "id"] | ["update"] => StepEvidence::Batch,
        [.., last] if is_plural(last) && number.has_total => StepEvidence::Plural,
        [only] if is_plural(only) && !is_alone => StepEvidence::Plural,
        ["global" | "train", "steps"] if !is_alone => StepEvidence::Plural,
        [.., last] if LOOP_NAMES.contains(&last) && is_count_with_total => {
            StepEvidence::CountWithTotal
        }
        [] if is_count_with_total => StepEvidence::CountWithTotal,
        [] if opens_line && !is_alone => StepEvidence::LeadingNumber,
        _ => return None,
    })
}

fn is_epoch(number: &Number) -> bool {
    let is_named_so = matches!(
        number.word_list()[..],
        [.., "epoch" | "ep"] | [.., "epoch", "id" | "idx" | "num"]
    );
    is_named_so && number.label.unit.is_empty() && !has_word(&number.words, &NOT_AN_EPOCH)
}

/// The slot of the rank that printed the line.
fn own_rank(numbers: &[Number]) -> Option<usize> {
    let rank = numbers.iter().find(|number| {
        number.slot < MAX_RANK_SLOTS
            && RANK_LABELS.contains(&number.label.text.to_lowercase().as_str())
    })?;
    let is_other = AFTER_OTHER_RANK
        .iter()
        .any(|text| rank.after.starts_with(text));
    (!is_other).then_some(rank.slot)
}
