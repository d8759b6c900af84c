//! What a label and its unit say about a number.

use crate::common::pattern::pattern;
use crate::common::words::{has_word, words};

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Measure {
    /// Work in a second, such as `samples/s` or `TFLOP/s/GPU`.
    Rate {
        unit: String,
        work: Work,
    },
    /// The time of one step, or all the time so far: only the values can tell. `seconds` is one unit, if stated.
    Time {
        seconds: Option<f64>,
        is_explicit: bool,
    },
    /// Time spent waiting for data.
    DataWait {
        seconds: Option<f64>,
    },
    Loss,
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Work {
    /// Samples, tokens, images and their like.
    Items,
    Steps,
    Flops,
    Bytes,
}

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

/// Whether text that follows a number is its unit.
pub(super) fn is_unit(text: &str) -> bool {
    let words = words(text);
    pattern!(r"(?i)^(%|[kmgt]i?b|bytes|[gtp]flop[s/]*( per \w+)?|[fi]ps|m)$")
        .is_match(text.as_bytes())
        || seconds_in(text).is_some()
        || rate(&words).is_some()
        || time_per_step(&words).is_some()
}

/// The words on both sides of each `/` or "per".
fn ratios(words: &[String]) -> impl Iterator<Item = (&str, &str)> {
    let at = |index: Option<usize>| {
        index
            .and_then(|index| words.get(index))
            .map_or("", String::as_str)
    };
    (0..words.len())
        .filter(|&index| matches!(words[index].as_str(), "/" | "per"))
        .map(move |index| {
            // In `tokens/gpu/s` the tokens are what is counted.
            let skip = if DEVICE_WORDS.contains(&at(index.checked_sub(1))) {
                3
            } else {
                1
            };
            (at(index.checked_sub(skip)), at(Some(index + 1)))
        })
}

fn rate(words: &[String]) -> Option<(String, Work)> {
    let (noun, _) = ratios(words).find(|(_, per)| seconds_in(per) == Some(1.0))?;
    Some(work(noun))
}

fn work(noun: &str) -> (String, Work) {
    let items = |name: &str| (name.into(), Work::Items);
    match noun {
        "" | "sample" | "smp" | "samp" => items("samples"),
        "example" | "ex" => items("examples"),
        "image" | "img" | "imgs" | "im" => items("images"),
        "token" | "tok" | "toks" | "tkn" => items("tokens"),
        "sequence" | "seq" | "seqs" => items("sequences"),
        "instance" | "ins" | "inst" => items("instances"),
        "word" | "frame" | "row" | "sentence" => items(&format!("{noun}s")),
        _ if STEP_WORDS.contains(&noun) => ("steps".into(), Work::Steps),
        _ if noun.contains("flop") => (noun.trim_end_matches('s').to_uppercase(), Work::Flops),
        "b" | "kb" | "mb" | "gb" | "tb" | "kib" | "mib" | "gib" | "bytes" | "mbit" | "gbit" => {
            (noun.to_uppercase(), Work::Bytes)
        }
        _ => items(noun),
    }
}

/// `ms/step`, `sec per batch`.
fn time_per_step(words: &[String]) -> Option<f64> {
    ratios(words)
        .filter(|(_, per)| STEP_WORDS.contains(per))
        .find_map(|(unit, _)| seconds_in(unit))
}

/// `ips`, `tflops`, `throughput`.
fn named_rate(words: &[String]) -> Option<(String, Work)> {
    words.iter().rev().find_map(|word| match word.as_str() {
        "ips" | "sps" | "qps" => Some(work("samples")),
        "tps" | "tgs" => Some(work("tokens")),
        "wps" => Some(work("words")),
        "fps" => Some(work("frames")),
        "ups" => Some(work("steps")),
        "gflops" | "tflops" | "pflops" => Some(work(word)),
        "throughput" | "speed" | "thpt" => Some(work("items")),
        _ => None,
    })
}

pub(crate) fn of(label: &str, unit: &str) -> Measure {
    // `TFLOPs` and `GiB` are single words.
    let flat = |text: &str| {
        words(
            &text
                .replace("FLOPs", "flops")
                .replace("Flops", "flops")
                .replace("iB", "ib"),
        )
    };
    let (label_words, unit_words) = (flat(label), flat(unit));
    let per_step = time_per_step(&unit_words).or_else(|| time_per_step(&label_words));
    let stated = per_step
        .or_else(|| seconds_in(unit))
        .or((unit == "m").then_some(60.0))
        .or_else(|| label_words.last().and_then(|word| seconds_in(word)));
    let found = rate(&unit_words)
        .or_else(|| rate(&label_words))
        .or_else(|| named_rate(&unit_words));
    let named = || named_rate(&label_words).filter(|_| stated.is_none() && unit != "%");
    if let Some((noun, work)) = found.filter(|_| per_step.is_none()).or_else(named) {
        let all = [label_words, unit_words].concat();
        let is_per_device =
            ratios(&all).any(|(_, per)| DEVICE_WORDS.contains(&per)) || has_word(&all, &["tgs"]);
        return Measure::Rate {
            unit: format!("{noun}/s{}", if is_per_device { "/GPU" } else { "" }),
            work,
        };
    }
    let is_time = stated.is_some()
        || (unit.is_empty()
            && has_word(
                &label_words,
                &[
                    "time", "timing", "dt", "took", "elapsed", "duration", "wall", "walltime",
                    "latency",
                ],
            ))
        || (has_word(&label_words, &["cost"]) && has_word(&label_words, &["batch", "reader"]));
    let is_part = [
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
    if has_word(
        &label_words,
        &["data", "reader", "dataloader", "loading", "load"],
    ) && (is_time || label_words.len() == 1)
    {
        Measure::DataWait { seconds: stated }
    } else if is_time && !has_word(&label_words, &is_part) {
        Measure::Time {
            seconds: stated,
            is_explicit: per_step.is_some() || has_word(&label_words, &STEP_WORDS),
        }
    } else if (has_word(&label_words, &["loss"])
        && !has_word(&label_words, &["scale", "scaler", "weight"]))
        || label_words == ["cost"]
    {
        Measure::Loss
    } else {
        Measure::Other
    }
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
            assert!(
                matches!(of(label, unit), Measure::Rate { unit, .. } if unit == expected),
                "{label}: {:?}",
                of(label, unit)
            );
        }
    }

    #[test]
    fn times_are_told_from_rates_and_from_parts_of_a_step() {
        assert_eq!(
            of("speed", "s/it"),
            Measure::Time {
                seconds: Some(1.0),
                is_explicit: true
            }
        );
        assert_eq!(
            of("ms/batch", ""),
            Measure::Time {
                seconds: Some(1e-3),
                is_explicit: true
            }
        );
        assert_eq!(
            of("time", ""),
            Measure::Time {
                seconds: None,
                is_explicit: false
            }
        );
        assert_eq!(of("data_time", ""), Measure::DataWait { seconds: None });
        assert_eq!(of("backward_time", "ms"), Measure::Other);
        assert_eq!(of("learning rate", ""), Measure::Other);
        assert_eq!(of("loss scale", ""), Measure::Other);
    }
}
