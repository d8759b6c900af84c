//! What a label and its unit say that a number measures.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use crate::common::pattern::pattern;
use crate::common::words::{has_word, words};

/// The measures of up to this many labels are cached.
const MAX_KNOWN_LABELS: usize = 4096;

const STEP_WORDS: [&str; 13] = [
    "step",
    "steps",
    "it",
    "its",
    "itr",
    "iter",
    "iters",
    "iteration",
    "iterations",
    "batch",
    "batches",
    "update",
    "updates",
];

const DEVICE_WORDS: [&str; 9] = [
    "gpu", "device", "dev", "chip", "card", "rank", "worker", "core", "npu",
];

/// A label with one of these words is a time even without a unit.
const TIME_WORDS: [&str; 10] = [
    "time", "runtime", "timing", "dt", "took", "elapsed", "duration", "wall", "walltime", "latency",
];

/// A time with one of these words is a part of a step, a forecast or a setting.
const NOT_A_STEP_TIME: [&str; 18] = [
    "eta",
    "remaining",
    "left",
    "forward",
    "backward",
    "fwd",
    "bwd",
    "optimizer",
    "optim",
    "comm",
    "save",
    "ckpt",
    "checkpoint",
    "timeout",
    "max",
    "min",
    "compile",
    "limit",
];

const DATA_WORDS: [&str; 6] = [
    "data",
    "reader",
    "dataloader",
    "dataloading",
    "loading",
    "load",
];

/// So many of these in a second are a speed of motion, as in robotics, and no rate of work.
const UNITS_OF_MOTION: [&str; 6] = ["mm", "cm", "km", "rad", "deg", "meters"];

/// With one of these words, "loss" names a setting.
const NOT_A_LOSS: [&str; 15] = [
    "scale",
    "scaler",
    "scaling",
    "weight",
    "weights",
    "coef",
    "coeff",
    "lambda",
    "factor",
    "best",
    "threshold",
    "type",
    "alpha",
    "beta",
    "gamma",
];

/// A time per one of these, such as `ms/sample`, is the inverse of a rate.
const ITEM_WORDS: [&str; 9] = [
    "sample", "example", "image", "img", "token", "tok", "sequence", "seq", "frame",
];

/// What a number measures.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Measure {
    /// Work in a second.
    Rate {
        /// The unit in its one spelling, such as `samples/s` or `TFLOP/s/GPU`.
        unit: String,
        work: Work,
        /// The seconds in the unit of time, which are 60 for `samples/min`.
        seconds: f64,
        /// The values are the time for one piece of work, as in `ms/sample`.
        is_inverse: bool,
    },
    /// The time of one step, or all the time so far. Only the values can tell which.
    Time {
        /// The seconds in one unit, if a unit is stated.
        seconds: Option<f64>,
        /// The label or the unit says that it is a step's time.
        is_explicit: bool,
    },
    /// The time spent waiting for data.
    DataWait {
        /// The seconds in one unit, if a unit is stated.
        seconds: Option<f64>,
    },
    Loss,
    Other,
}

/// What a rate counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Work {
    /// Samples, tokens, images and their like.
    Items,
    Steps,
    Flops,
    Bytes,
}

/// What a number with this label and unit measures. Either may be empty.
pub(crate) fn of(label: &str, unit: &str) -> Measure {
    // Every rank's log has the same labels, and each analysis asks about them many times.
    thread_local! {
        static KNOWN: RefCell<FxHashMap<(String, String), Measure>> = RefCell::default();
    }
    KNOWN.with_borrow_mut(|known| {
        if known.len() >= MAX_KNOWN_LABELS {
            known.clear();
        }
        let entry = known.entry((label.into(), unit.into()));
        entry.or_insert_with(|| by_words(label, unit)).clone()
    })
}

fn by_words(label: &str, unit: &str) -> Measure {
    let name = MetricName {
        label_words: measure_words(label),
        unit_words: measure_words(unit),
        unit,
    };
    if let Some(counted) = name.counted() {
        let per_device = if name.is_per_device() { "/GPU" } else { "" };
        return Measure::Rate {
            unit: format!("{}/s{per_device}", counted.noun),
            work: counted.work,
            seconds: counted.seconds,
            is_inverse: counted.is_inverse,
        };
    }
    let seconds = name.stated_seconds();
    let is_time = seconds.is_some() || name.is_called_a_time();
    if name.says(&DATA_WORDS) && (is_time || name.label_words.len() == 1) {
        Measure::DataWait { seconds }
    } else if is_time && !name.says(&NOT_A_STEP_TIME) {
        Measure::Time {
            seconds,
            is_explicit: name.seconds_per_step().is_some() || name.says(&STEP_WORDS),
        }
    } else if name.is_loss() {
        Measure::Loss
    } else {
        Measure::Other
    }
}

pub(crate) fn is_learning_rate(label: &str) -> bool {
    let words = words(label);
    has_word(&words, &["lr", "lrm"]) || words.concat().contains("learningrate")
}

/// The seconds in a unit of time.
pub(crate) fn seconds_in(unit: &str) -> Option<f64> {
    Some(match unit {
        "ns" => 1e-9,
        "us" | "µs" | "μs" | "usec" => 1e-6,
        "ms" | "msec" | "msecs" | "millisecond" | "milliseconds" => 1e-3,
        "s" | "sec" | "secs" | "second" | "seconds" => 1.0,
        "min" | "mins" | "minute" | "minutes" => 60.0,
        "h" | "hr" | "hrs" | "hour" | "hours" => 3600.0,
        _ => return None,
    })
}

/// Whether a text that follows a number is its unit.
pub(super) fn is_unit(text: &str) -> bool {
    let other_unit = pattern!(r"(?i)^(%|[kmgt]i?b|bytes|[gtp]flop[s/]*( per \w+)?|[fiw]ps|m)$");
    let words = words(text);
    other_unit.is_match(text.as_bytes())
        || counts_steps(text)
        || seconds_in(text).is_some()
        || counted_per_second(&words).is_some()
        || seconds_per_step(&words).is_some()
        || time_per_item(&words).is_some()
}

/// Whether a unit makes its number a count of steps, as in `took 100 iterations`.
pub(crate) fn counts_steps(unit: &str) -> bool {
    matches!(unit, "iters" | "iterations" | "steps" | "batches")
}

/// The words of a text. `TFLOPs` and `GiB` are one word each, although their case changes.
fn measure_words(text: &str) -> Vec<String> {
    let text = text
        .replace("FLOPs", "flops")
        .replace("Flops", "flops")
        .replace("iB", "ib");
    words(&text)
}

/// A label and its unit.
struct MetricName<'a> {
    label_words: Vec<String>,
    unit_words: Vec<String>,
    unit: &'a str,
}

impl MetricName<'_> {
    /// Whether the label has one of these words.
    fn says(&self, any_of: &[&str]) -> bool {
        has_word(&self.label_words, any_of)
    }

    fn seconds_per_step(&self) -> Option<f64> {
        seconds_per_step(&self.unit_words).or_else(|| seconds_per_step(&self.label_words))
    }

    /// The seconds in the unit of time that is stated, if one is.
    fn stated_seconds(&self) -> Option<f64> {
        // A bare `m` means minutes only as a unit, and not as a word of a label.
        let unit = if self.unit == "m" { "min" } else { self.unit };
        self.seconds_per_step()
            .or_else(|| seconds_in(unit))
            .or_else(|| seconds_in(self.label_words.last()?))
    }

    /// What is counted, if this is a rate.
    fn counted(&self) -> Option<Counted> {
        if self.seconds_per_step().is_some() {
            return None;
        }
        let stated = counted_per_second(&self.unit_words)
            .or_else(|| counted_per_second(&self.label_words))
            .or_else(|| counted_by_rate_name(&self.unit_words))
            .or_else(|| time_per_item(&self.unit_words))
            .or_else(|| time_per_item(&self.label_words))
            .or_else(|| self.time_per_named_item());
        // A label such as `speed` names a rate only if the unit does not say otherwise.
        let has_other_unit =
            self.unit == "%" || counts_steps(self.unit) || self.stated_seconds().is_some();
        if stated.is_some() || has_other_unit {
            stated
        } else {
            counted_by_rate_name(&self.label_words)
        }
    }

    /// What `time per sample` counts, unless that is only the time of a part of the work.
    fn time_per_named_item(&self) -> Option<Counted> {
        let ratio = ratios(&self.label_words).find(|ratio| ITEM_WORDS.contains(&ratio.per))?;
        let is_whole = !self.says(&DATA_WORDS) && !self.says(&NOT_A_STEP_TIME);
        (self.says(&TIME_WORDS) && is_whole).then(|| Counted {
            seconds: self.stated_seconds().unwrap_or(1.0),
            is_inverse: true,
            ..Counted::from_word(ratio.per)
        })
    }

    fn is_per_device(&self) -> bool {
        let all = [self.label_words.as_slice(), &self.unit_words].concat();
        // `tgs` stands for tokens per GPU and second.
        ratios(&all).any(|ratio| DEVICE_WORDS.contains(&ratio.per)) || has_word(&all, &["tgs"])
    }

    fn is_called_a_time(&self) -> bool {
        // Paddle calls its times `batch_cost` and `reader_cost`.
        let is_cost_in_time = self.says(&["cost"]) && self.says(&["batch", "reader"]);
        // Speech synthesis has a `duration loss`.
        let is_loss = self.label_words.last().is_some_and(|word| word == "loss");
        is_cost_in_time || (self.unit.is_empty() && self.says(&TIME_WORDS) && !is_loss)
    }

    fn is_loss(&self) -> bool {
        (self.says(&["loss", "losses"]) && !self.says(&NOT_A_LOSS)) || self.label_words == ["cost"]
    }
}

/// The words on the two sides of a `/` or a "per". Either may be empty.
struct Ratio<'a> {
    amount: &'a str,
    per: &'a str,
}

fn ratios(words: &[String]) -> impl Iterator<Item = Ratio<'_>> {
    let marks = (0..words.len()).filter(|&index| matches!(words[index].as_str(), "/" | "per"));
    marks.map(|mark| {
        let before = |distance: usize| mark.checked_sub(distance).map_or("", |at| &words[at]);
        // In `tokens/gpu/s` the tokens are what is counted.
        let amount = if DEVICE_WORDS.contains(&before(1)) {
            before(3)
        } else {
            before(1)
        };
        let per = words.get(mark + 1).map_or("", String::as_str);
        Ratio { amount, per }
    })
}

/// The seconds in the unit of `ms/step` or `sec per batch`.
fn seconds_per_step(words: &[String]) -> Option<f64> {
    ratios(words)
        .filter(|ratio| STEP_WORDS.contains(&ratio.per))
        .find_map(|ratio| seconds_in(ratio.amount))
}

/// What a rate counts, and the one spelling of its noun.
struct Counted {
    noun: String,
    work: Work,
    seconds: f64,
    is_inverse: bool,
}

impl Counted {
    fn from_word(word: &str) -> Self {
        let new = |noun: &str, work| Self {
            noun: noun.into(),
            work,
            seconds: 1.0,
            is_inverse: false,
        };
        let items = |noun: &str| new(noun, Work::Items);
        match word {
            "" | "sample" | "smp" | "samp" => items("samples"),
            "example" | "ex" => items("examples"),
            "image" | "img" | "imgs" | "im" => items("images"),
            "token" | "tok" | "toks" | "tkn" => items("tokens"),
            "sequence" | "seq" | "seqs" => items("sequences"),
            "instance" | "ins" | "inst" => items("instances"),
            "word" | "frame" | "row" | "sentence" => items(&format!("{word}s")),
            "b" | "kb" | "mb" | "gb" | "tb" | "kib" | "mib" | "gib" | "bytes" | "mbit" | "gbit" => {
                new(&word.to_uppercase(), Work::Bytes)
            }
            _ if STEP_WORDS.contains(&word) => new("steps", Work::Steps),
            _ if word.contains("flop") => {
                new(&word.trim_end_matches('s').to_uppercase(), Work::Flops)
            }
            _ => items(word),
        }
    }
}

/// What `tokens/s`, `samples per second` or `images/min` counts.
fn counted_per_second(words: &[String]) -> Option<Counted> {
    ratios(words).find_map(|ratio| {
        let seconds = seconds_in(ratio.per).filter(|seconds| *seconds >= 1.0)?;
        // The `min` of `reward/min` is a minimum.
        let is_work = ITEM_WORDS.contains(&ratio.amount.trim_end_matches('s'))
            || STEP_WORDS.contains(&ratio.amount);
        let is_motion = UNITS_OF_MOTION.contains(&ratio.amount);
        ((seconds == 1.0 && !is_motion) || is_work).then(|| Counted {
            seconds,
            ..Counted::from_word(ratio.amount)
        })
    })
}

/// What `ms/sample` counts.
fn time_per_item(words: &[String]) -> Option<Counted> {
    let mut per_item = ratios(words).filter(|ratio| ITEM_WORDS.contains(&ratio.per));
    per_item.find_map(|ratio| {
        Some(Counted {
            seconds: seconds_in(ratio.amount)?,
            is_inverse: true,
            ..Counted::from_word(ratio.per)
        })
    })
}

/// What `ips`, `tflops` or `throughput` counts.
fn counted_by_rate_name(words: &[String]) -> Option<Counted> {
    let noun = words.iter().rev().find_map(|word| match word.as_str() {
        "ips" | "sps" | "qps" => Some("samples"),
        "tps" | "tgs" => Some("tokens"),
        "wps" => Some("words"),
        "fps" => Some("frames"),
        "ups" => Some("steps"),
        flops @ ("gflops" | "tflops" | "pflops") => Some(flops),
        "throughput" | "speed" | "thpt" => Some("items"),
        _ => None,
    })?;
    Some(Counted::from_word(noun))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rates_get_one_spelling() {
        for (label, unit, expected) in [
            ("ips", "img/sec", "images/s"),
            ("CurrSamplesPerSec", "", "samples/s"),
            ("train_tokens_per_second", "", "tokens/s"),
            ("tokens/gpu/s", "", "tokens/s/GPU"),
            ("throughput per GPU", "TFLOP/s/GPU", "TFLOP/s/GPU"),
            ("TFLOPs", "", "TFLOP/s"),
            ("Tflops", "Tflops Per GPU", "TFLOP/s/GPU"),
            ("avg_speed", "step/s", "steps/s"),
            ("wps", "", "words/s"),
        ] {
            let measure = of(label, unit);
            let is_expected = matches!(&measure, Measure::Rate { unit, .. } if unit == expected);
            assert!(is_expected, "{label}: {measure:?}");
        }
    }

    #[test]
    fn times_are_told_from_rates_and_from_parts_of_a_step() {
        let time = |seconds, is_explicit| Measure::Time {
            seconds,
            is_explicit,
        };
        assert_eq!(of("speed", "s/it"), time(Some(1.0), true));
        assert_eq!(of("ms/batch", ""), time(Some(1e-3), true));
        assert_eq!(of("time", ""), time(None, false));
        assert_eq!(of("data_time", ""), Measure::DataWait { seconds: None });
        assert_eq!(of("backward_time", "ms"), Measure::Other);
        assert_eq!(of("learning rate", ""), Measure::Other);
        assert_eq!(of("loss scale", ""), Measure::Other);
    }
}
