//! What Paddle's benchmark script analysis.py computes: a result from the plain mean of one
//! keyword's numbers, and the rows of the profiler's summary.

use joblens_report::rules::PaddleMode;

use crate::common::pattern::{parsed, pattern};
use crate::formats::log::Role;
use crate::log_facts::metrics::Metric;

/// What the numbers are and what is made of them. The script calls it `model_mode`.
#[derive(Clone, Copy, PartialEq, Eq, strum::FromRepr)]
#[repr(i32)]
enum Mode {
    /// They are one device's rate, in a unit that the user gives.
    DeviceRate = -1,
    StepTimeToSamples = 0,
    StepRate = 1,
    StepTimeToSteps = 2,
    StepRateToSamples = 3,
    EpochTime = 4,
}

/// The script's `FINAL_RESULT` and `UNIT`.
pub(crate) struct ScriptResult {
    pub value: f64,
    pub unit: String,
}

/// Why the script has no result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum NoResult {
    UnknownMode,
    /// The mode takes its unit from the user, who gave none.
    MissingUnit,
    NotFinite,
}

impl ScriptResult {
    pub(crate) fn new(flags: PaddleMode, mean: f64, given_unit: &str) -> Result<Self, NoResult> {
        let gpus = flags.gpus as f64;
        let samples_in_step = flags.batch_size as f64 * gpus;
        let (value, unit) = match Mode::from_repr(flags.mode).ok_or(NoResult::UnknownMode)? {
            Mode::DeviceRate if given_unit.is_empty() => return Err(NoResult::MissingUnit),
            Mode::DeviceRate => (gpus * mean, given_unit),
            Mode::StepTimeToSamples => (samples_in_step / mean, "samples/s"),
            Mode::StepRate => (mean, "steps/s"),
            Mode::StepTimeToSteps => (1.0 / mean, "steps/s"),
            Mode::StepRateToSamples => (samples_in_step * mean, "samples/s"),
            Mode::EpochTime => (mean, "s/epoch"),
        };
        // Printing rounds as Python's `round` does, and multiplying by 1000 would not.
        match format!("{value:.3}").parse::<f64>() {
            Ok(value) if value.is_finite() => Ok(Self {
                value,
                unit: unit.into(),
            }),
            _ => Err(NoResult::NotFinite),
        }
    }
}

/// The plain mean of a rule's numbers, without the first few.
pub(crate) struct RuleMean {
    pub mean: f64,
    /// It exceeds the number that was asked for where the first values are pooled.
    pub skipped: u64,
}

impl RuleMean {
    /// The mean of what the rule with this label found in a log, if any number is left.
    pub(crate) fn new(metrics: &[Metric], label: &str, skip: u64) -> Option<Self> {
        let metric = metrics
            .iter()
            .find(|metric| metric.name.role == Role::UserRule && metric.name.label == label)?;
        let of_all_processes = metric
            .series
            .iter()
            .flat_map(|series| series.samples.iter());
        let mut in_order: Vec<_> = of_all_processes.collect();
        in_order.sort_by_key(|(point, _)| point.offset);
        let mut aggregates = in_order.into_iter().map(|(_, values)| values);
        let mut skipped = 0;
        while skipped < skip {
            skipped += aggregates.next()?.count;
        }
        let total = aggregates.reduce(|total, values| total.with(values))?;
        Some(Self {
            mean: total.mean(),
            skipped,
        })
    }
}

/// A part of a step, under the name that the profiler prints.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::EnumString, strum::IntoStaticStr)]
pub(crate) enum ProfiledPart {
    #[strum(serialize = "Framework overhead")]
    FrameworkOverhead,
    #[strum(serialize = "Computation time")]
    ComputationTime,
    GpuMemcpy,
    GpuMemcpyAsync,
    GpuMemcpySync,
}

/// One line of the profiler's summary.
pub(crate) struct ProfilerRow {
    pub part: ProfiledPart,
    /// The part's time, in the profiler's unit.
    pub total: f64,
    /// Its share of all the time.
    pub percent: Option<f64>,
}

impl ProfilerRow {
    pub(crate) fn from_line(line: &[u8]) -> Option<Self> {
        let row = pattern!(
            r"(?x)
            (?<part>Framework\x20overhead|Computation\x20time|GpuMemcpy(?:Async|Sync)?)\s+
            (?:Calls:\s+\d+\s+)?
            Total:\s+(?<total>[\d.e+-]+)
            (?:\s+Ratio:\s+(?<percent>[\d.e+-]+))?"
        );
        let found = row.captures(line)?;
        let number = |group| parsed(found.name(group)?.as_bytes());
        Some(Self {
            part: parsed(&found["part"])?,
            total: number("total")?,
            percent: number("percent"),
        })
    }
}
