//! One line of global metrics, and how it is parsed.

use serde::{Deserialize, Serialize};
use strum::{EnumCount, IntoStaticStr, VariantArray};

use super::Slot;
use crate::common::pattern::{parsed, pattern};
use crate::source::{Line, are_counts, for_report, lossy};

/// A label is cut to this many characters.
const MAX_LABEL_LENGTH: usize = 80;

/// A value that Paddle prints after each pass. Its name is that in the JSON.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumCount, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Metric {
    Auc,
    Copc,
    ActualCtr,
    PredictedCtr,
    BucketError,
    Mae,
    Rmse,
    MeanQ,
    /// The number of rows.
    Count,
}

/// Whether a pass's rows were trained on, or only predicted. Its name is that in the JSON.
#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) enum Phase {
    Train,
    Infer,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct MetricLine {
    pub line: u64,
    pub day: Option<u32>,
    pub pass: Option<i32>,
    /// The words before the metrics, which tell a log's phases and targets apart.
    pub label: String,
    /// The value of each [`Metric`] that the line names. It is NaN where the line says `nan` or
    /// `None`.
    pub(super) values: [Option<f64>; Metric::COUNT],
}

impl MetricLine {
    /// Reads `name=value` pairs. Gives `None` if they hold no AUC, or a value that no metric can
    /// have.
    pub(crate) fn from_pairs(text: &[u8]) -> Option<Self> {
        // There is a group for each metric, in their order, and then one for the value.
        let pair = pattern!(concat!(
            r"(?i)\b(?:(auc)|(copc)|(actur?al_ctr)|(predicted_ctr)|(bucket_error)|(mae)|(rmse)",
            r"|(mean.q(?:_value)?)|(ins.num(?:ber)?))",
            r#"["']? *[=:] *["'\[]?([^\s,;"'\]}]*)"#
        ));
        let mut line = Self::default();
        for found in pair.captures_iter(text) {
            let is_named = |metric: &&Metric| found.get(**metric as usize + 1).is_some();
            let metric = *Metric::VARIANTS.iter().find(is_named)?;
            let value = match &found[Metric::COUNT + 1] {
                b"None" => f64::NAN,
                number => fast_float2::parse(number).ok()?,
            };
            if value < 0.0 || (metric == Metric::Auc && value > 1.0) {
                return None;
            }
            let value = if value.is_finite() { value } else { f64::NAN };
            line.values[metric as usize].get_or_insert(value);
        }
        line.has(Metric::Auc).then_some(line)
    }

    /// Reads a log's line, whose prefix may name a day, a pass and a phase.
    pub(super) fn parse(line: Line) -> Option<Self> {
        let start = pattern!("(?i)global auc *[=:]").find(line.text)?.start();
        let (prefix, pairs) = line.text.split_at(start);
        let named_day = pattern!(r"(?i)(?:\b|_)(?:day|date)(?:_id)?\W{0,4}(\d{4}-\d\d-\d\d|\d+)");
        let named_pass = pattern!(r"(?i)(?:\b|_)pass(?:[_ ]?(?:id|index|idx|num))?\W{0,4}?(-?\d+)");
        // This matches `20240228/3`, but not `20240228 03:00`.
        let bare = pattern!(r"\b(20\d{6})[/ _,-]+(?:pass|(\d{1,4})(?:$|[^:\d]|:\D))");
        let bare = bare.captures(prefix);
        let bare_group = |group| bare.as_ref()?.get(group);
        let day = named_day
            .captures(prefix)
            .and_then(|found| found.get(1))
            .or(bare_group(1));
        let pass = named_pass
            .captures(prefix)
            .and_then(|found| found.get(1))
            .or(bare_group(2));
        Some(Self {
            line: line.number,
            day: day.and_then(|day| lossy(day.as_bytes()).replace('-', "").parse().ok()),
            pass: pass.and_then(|pass| parsed(pass.as_bytes())),
            label: label_in(prefix),
            ..Self::from_pairs(pairs)?
        })
    }

    /// Whether a reader could have made this line.
    pub(crate) fn is_consistent(&self) -> bool {
        let is_metric = |value: &f64| value.is_nan() || (0.0..f64::INFINITY).contains(value);
        let auc = self.values[Metric::Auc as usize];
        are_counts([self.line])
            && auc.is_some_and(|auc| auc.is_nan() || auc <= 1.0)
            && self.values.iter().flatten().all(is_metric)
    }

    /// Whether the line names the metric, be it only as `nan` or `None`.
    pub(crate) fn has(&self, metric: Metric) -> bool {
        self.values[metric as usize].is_some()
    }

    /// The metric's value, if the line has a number for it.
    pub(crate) fn number(&self, metric: Metric) -> Option<f64> {
        self.values[metric as usize].filter(|value| !value.is_nan())
    }

    /// The metric's value for arithmetic and charts, where NaN stands for no number.
    pub(crate) fn value(&self, metric: Metric) -> f64 {
        self.values[metric as usize].unwrap_or(f64::NAN)
    }

    /// The line's slot, if it names a pass.
    pub(crate) fn slot(&self) -> Option<Slot> {
        Some(Slot::new(self.day.unwrap_or(Slot::NO_DAY), self.pass?))
    }

    /// The line's slot, if it names both a day and a pass.
    pub(crate) fn dated_slot(&self) -> Option<Slot> {
        Some(Slot::new(self.day?, self.pass?))
    }

    /// The last phase that the label names.
    pub(crate) fn phase(&self) -> Option<Phase> {
        const INFER_STEMS: [&str; 4] = ["infer", "eval", "test", "valid"];
        let phase = |word: &str| match word {
            "train" | "training" => Some(Phase::Train),
            _ if INFER_STEMS.iter().any(|stem| word.starts_with(stem)) => Some(Phase::Infer),
            _ => None,
        };
        self.label.to_ascii_lowercase().rsplit(' ').find_map(phase)
    }

    /// Whether both lines have the same slot and the same values.
    pub(crate) fn is_same_as(&self, other: &Self) -> bool {
        let bits = |line: &Self| line.values.map(|value| value.map(f64::to_bits));
        self.slot() == other.slot() && bits(self) == bits(other)
    }
}

/// The words of a prefix, without those of dates, log levels and the like.
fn label_in(prefix: &[u8]) -> String {
    let filler = pattern!(concat!(
        "(?i)^(day|date|pass|id|index|global|metrics?|info|warning|error|[ap]m",
        "|mon|tue|wed|thu|fri|sat|sun|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)$"
    ));
    let words: Vec<&[u8]> = prefix
        .split(|byte| byte.is_ascii() && !byte.is_ascii_alphabetic())
        .filter(|word| word.len() > 1 && !filler.is_match(word))
        .collect();
    for_report(&words.join(&b' '), MAX_LABEL_LENGTH)
}
