//! How many steps and epochs a log says that it will train for.

use super::counters::is_rising;
use crate::common::words::{has_word, words};
use crate::formats::log::measure::counts_steps;
use crate::formats::log::{Cadence, Log};

const STEP_NOUNS: [&str; 8] = [
    "steps",
    "step",
    "iters",
    "iter",
    "iterations",
    "iteration",
    "updates",
    "update",
];
const EPOCH_NOUNS: [&str; 2] = ["epochs", "epoch"];

/// One of these stands before the noun in `max_steps` or `Total optimization steps`.
const TOTAL_WORDS: [&str; 12] = [
    "max",
    "maximum",
    "total",
    "num",
    "n",
    "nb",
    "of",
    "train",
    "training",
    "optimization",
    "end",
    "param",
];

/// With one of these words, a number of steps or epochs is that of something else.
const OTHER_WORDS: [&str; 22] = [
    "warmup",
    "warm",
    "eval",
    "val",
    "valid",
    "validation",
    "test",
    "save",
    "log",
    "logging",
    "per",
    "accumulation",
    "decay",
    "schedule",
    "scheduler",
    "lr",
    "inference",
    "sampling",
    "sanity",
    "ppo",
    "pretrain",
    "freeze",
];

/// The numbers that a log's settings give.
#[derive(Default)]
pub(crate) struct Plan {
    /// Settings may disagree, as when one of them is a default that is not used.
    pub steps: Vec<f64>,
    pub epochs: Vec<f64>,
    /// The value and the line of the first `epoch: 30`. It is the plan only if lower epochs follow.
    pub first_epoch: Option<(f64, u64)>,
}

impl Plan {
    pub(super) fn new(log: &Log) -> Self {
        let mut plan = Self::default();
        for series in &log.series {
            let values = series.samples.total();
            let is_setting = (series.name.cadence == Cadence::None && !is_rising(series))
                || values.min == values.max;
            if is_setting && let Some(last) = series.samples.last() {
                // The label of `3 epochs = 375 steps` is not what its number counts.
                let name = &series.name;
                let label = if counts_steps(&name.unit) && name.label == "epochs" {
                    &name.unit
                } else {
                    &name.label
                };
                plan.add(label, last.value);
            }
        }
        // A series has the value of the last launch, and an argument only that of the first.
        let mut of_arguments = Self::default();
        for (name, (value, line)) in log.arguments.by_name() {
            if let Ok(value) = value.parse() {
                of_arguments.add(name, value);
                if name.eq_ignore_ascii_case("epoch") {
                    plan.first_epoch = Some((value, line));
                }
            }
        }
        if plan.steps.is_empty() {
            plan.steps = of_arguments.steps;
        }
        if plan.epochs.is_empty() {
            plan.epochs = of_arguments.epochs;
        }
        plan
    }

    fn add(&mut self, label: &str, value: f64) {
        let words = words(label);
        let (noun, is_total) = match &words[..] {
            [noun] => (noun, noun.ends_with('s')),
            [.., before, noun] => (noun, TOTAL_WORDS.contains(&before.as_str())),
            [] => return,
        };
        if !is_total || !(1.0..f64::INFINITY).contains(&value) || has_word(&words, &OTHER_WORDS) {
            return;
        }
        if STEP_NOUNS.contains(&noun.as_str()) {
            self.steps.push(value);
        } else if EPOCH_NOUNS.contains(&noun.as_str()) {
            self.epochs.push(value);
        }
    }

    pub(super) fn most_steps(&self) -> Option<f64> {
        self.steps.iter().copied().reduce(f64::max)
    }
}
