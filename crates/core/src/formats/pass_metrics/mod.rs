//! Reads the lines of `print_global_metrics` and `print_global_auc`.

pub(crate) mod slots;
mod stored;

use serde::{Deserialize, Serialize};

use self::slots::Slot;
pub(crate) use self::stored::{StoredMetricLine, StoredMetricLines};
use crate::common::pattern::pattern;
use crate::source::{Line, Problems, for_report, lossy, quoted_string};

const MAX_LINES: usize = 1_000_000;

/// As the JSON calls them.
pub(crate) const METRICS: [&str; 9] = [
    "auc",
    "copc",
    "actual_ctr",
    "predicted_ctr",
    "bucket_error",
    "mae",
    "rmse",
    "mean_q",
    "count",
];
pub(crate) const AUC: usize = 0;
pub(crate) const COPC: usize = 1;
pub(crate) const ACTUAL_CTR: usize = 2;
pub(crate) const COUNT: usize = 8;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct MetricLine {
    pub line: u64,
    pub day: Option<u32>,
    pub pass: Option<i32>,
    /// The words before the metrics, which tell a log's phases and targets apart.
    pub label: String,
    /// In the order of `METRICS`. NaN where the line says `nan` or `None`.
    pub(crate) values: [Option<f64>; 9],
}

impl MetricLine {
    /// From `name=value` pairs. `None` if they hold no AUC, or a value that no metric can have.
    pub(crate) fn of_pairs(text: &[u8]) -> Option<Self> {
        let pair = pattern!(
            r#"(?i)\b(?:(auc)|(copc)|(actur?al_ctr)|(predicted_ctr)|(bucket_error)|(mae)|(rmse)|(mean.q(?:_value)?)|(ins.num(?:ber)?))["']? *[=:] *["'\[]?([^\s,;"'\]}]*)"#
        );
        let mut values = [None; 9];
        for found in pair.captures_iter(text) {
            let metric = (0..values.len()).find(|metric| found.get(metric + 1).is_some())?;
            let value = if &found[10] == b"None" {
                f64::NAN
            } else {
                fast_float2::parse(&found[10]).ok()?
            };
            if value < 0.0 || (metric == AUC && value > 1.0) {
                return None;
            }
            values[metric].get_or_insert(if value.is_finite() { value } else { f64::NAN });
        }
        values[AUC].map(|_| Self {
            values,
            ..Self::default()
        })
    }

    fn parse(line: Line) -> Option<Self> {
        let (prefix, pairs) = line
            .text
            .split_at(pattern!("(?i)global auc *[=:]").find(line.text)?.start());
        let named_day = pattern!(r"(?i)(?:\b|_)(?:day|date)(?:_id)?\W{0,4}(\d{4}-\d\d-\d\d|\d+)")
            .captures(prefix);
        let named_pass = pattern!(r"(?i)(?:\b|_)pass(?:[_ ]?(?:id|index|idx|num))?\W{0,4}?(-?\d+)")
            .captures(prefix);
        // `20240228/3`, but not `20240228 03:00`.
        let bare =
            pattern!(r"\b(20\d{6})[/ _,-]+(?:pass|(\d{1,4})(?:$|[^:\d]|:\D))").captures(prefix);
        let bare = |group| bare.as_ref()?.get(group);
        let day = named_day.and_then(|found| found.get(1)).or(bare(1));
        let pass = named_pass.and_then(|found| found.get(1)).or(bare(2));
        let is_filler = pattern!(
            "(?i)^(day|date|pass|id|index|global|metrics?|info|warning|error|[ap]m|mon|tue|wed|thu|fri|sat|sun|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)$"
        );
        let words = prefix.split(|byte| byte.is_ascii() && !byte.is_ascii_alphabetic());
        let words: Vec<&[u8]> = words
            .filter(|word| word.len() > 1 && !is_filler.is_match(word))
            .collect();
        Some(Self {
            line: line.number,
            day: day.and_then(|day| lossy(day.as_bytes()).replace('-', "").parse().ok()),
            pass: pass.and_then(|pass| lossy(pass.as_bytes()).parse().ok()),
            label: for_report(&words.join(&b' '), 80),
            ..Self::of_pairs(pairs)?
        })
    }

    pub(crate) fn is_consistent(&self) -> bool {
        let is_metric = |value: &f64| value.is_nan() || (0.0..f64::INFINITY).contains(value);
        crate::source::are_counts([self.line])
            && self.values[AUC].is_some_and(|auc| auc.is_nan() || auc <= 1.0)
            && self.values.iter().flatten().all(is_metric)
    }

    /// NaN if there is none.
    pub(crate) fn value(&self, metric: usize) -> f64 {
        self.values[metric].unwrap_or(f64::NAN)
    }

    pub(crate) fn slot(&self) -> Option<Slot> {
        Some((self.day.unwrap_or(0), self.pass?))
    }

    pub(crate) fn phase(&self) -> Option<&'static str> {
        let says = |word: &str, starts: &[&str]| starts.iter().any(|start| word.starts_with(start));
        self.label
            .to_ascii_lowercase()
            .rsplit(' ')
            .find_map(|word| match word {
                "train" | "training" => Some("Train"),
                _ => says(word, &["infer", "eval", "test", "valid"]).then_some("Infer"),
            })
    }

    pub(crate) fn says_the_same(&self, other: &Self) -> bool {
        let bits = |line: &Self| line.values.map(|value| value.map(f64::to_bits));
        self.slot() == other.slot() && bits(self) == bits(other)
    }
}

/// All such lines of one log.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct MetricLines {
    pub lines: Vec<MetricLine>,
    /// The last of them has no end.
    is_unfinished: bool,
}

impl MetricLines {
    pub(crate) fn read(&mut self, line: Line, problems: &mut Problems) {
        // Cut this early, even the AUC is in doubt.
        let is_stump = !line.ended
            && pattern!(r"(?i)(auc|copc|ctr) *[=:] *\d?\.?\d{0,2}$").is_match(line.text);
        match MetricLine::parse(line).filter(|_| !is_stump) {
            Some(_) if self.lines.len() > MAX_LINES => {}
            Some(found) => {
                self.lines.push(found);
                self.is_unfinished = !line.ended;
            }
            None => problems.at_line(line.number, || {
                format!(
                    "skipped, as a metric is cut, out of range or no number: {}",
                    quoted_string(line.text)
                )
            }),
        }
    }

    pub(crate) fn append(&mut self, later: Self, lines_before: u64) {
        self.is_unfinished = if later.lines.is_empty() {
            self.is_unfinished
        } else {
            later.is_unfinished
        };
        let moved = later.lines.into_iter().map(|found| MetricLine {
            line: found.line + lines_before,
            ..found
        });
        self.lines.extend(moved);
        self.lines.truncate(MAX_LINES + 1);
    }

    pub(crate) fn close(&mut self, problems: &mut Problems) {
        if self.lines.len() > MAX_LINES {
            self.lines.truncate(MAX_LINES);
            problems.of_file(
                "it has more than a million lines of global metrics; the later ones were left out",
            );
        }
        // A count that lost digits would pass for an outage.
        if let [.., previous, last] = &mut self.lines[..]
            && self.is_unfinished
            && last.value(COUNT) > 0.0
            && last.value(COUNT) < 0.3 * previous.value(COUNT)
        {
            last.values[COUNT] = Some(f64::NAN);
            problems.at_line(last.line, || {
                "the line is unfinished, so its pass's rows were not judged".to_string()
            });
        }
    }
}
