//! Whether one configuration is faster than another.

use std::sync::Arc;

use joblens_report::settings::CompareSettings;
use rustc_hash::FxHashMap;

use super::baseline;
use super::changes::{Change, Setup};
use super::configuration::Configuration;
use super::divergence::Divergence;
use super::uncertainty::{Basis, Uncertainty};
use crate::common::stats::{self, Estimate};
use crate::log_facts::speed::Unit;
use crate::runs::Runs;

/// Only this many comparisons get findings of their own, so only their losses are compared.
pub(crate) const MAX_DETAILED_COMPARISONS: usize = 3;
/// Single runs are taken to differ by this many percent by chance.
const DEFAULT_NOISE_FLOOR_PERCENT: f64 = 2.0;
/// An interval within this many percent of no change means "same".
const DEFAULT_TOLERANCE_PERCENT: f64 = 3.0;
/// No interval would fit within a smaller tolerance.
const MIN_TOLERANCE_PERCENT: f64 = 0.1;
/// More repeats than this are not suggested.
const MAX_REPEATS: u64 = 999;

/// One configuration against the baseline.
pub(crate) struct Comparison {
    pub base: Arc<Configuration>,
    pub other: Arc<Configuration>,
    pub ratio: Result<Ratio, NoRatio>,
    /// What differs besides the speed.
    pub changes: Vec<Change>,
    pub divergence: Option<Divergence>,
}

/// A configuration that has no ratio, and whose comparison nobody asked for. It gets no finding.
pub(crate) struct LeftOut {
    pub configuration: Arc<Configuration>,
    pub reason: NoRatio,
}

/// The other's rate over the base's.
pub(crate) struct Ratio {
    pub estimate: Estimate,
    pub outcome: Outcome,
    pub basis: Basis,
    /// The runs on each side that would settle an unclear outcome.
    pub repeats_needed: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(rename_all = "lowercase"))]
pub(crate) enum Outcome {
    Faster,
    Slower,
    Same,
    Unclear,
}

/// Why two configurations cannot be compared. `name` is that of the configuration at fault.
pub(crate) enum NoRatio {
    NoThroughput {
        name: String,
    },
    /// The report file that is the baseline has several configurations, and none of this name.
    NoCounterpart {
        name: String,
    },
    MixedUnits {
        name: String,
    },
    OtherUnit {
        name: String,
        unit: Unit,
        base_unit: Unit,
    },
    /// One figure is per device and the other is not, and the number of devices is not known.
    UnknownDevices {
        name: String,
    },
    /// Both count steps, whose accumulation or sequence length differs.
    OtherStep {
        name: String,
    },
    /// Both count steps, on different numbers of devices, and the samples in a step are not known.
    UnknownBatch {
        name: String,
    },
}

impl NoRatio {
    /// Whether both count steps, and only the work in a step keeps them from being compared.
    fn is_about_step_size(&self) -> bool {
        matches!(self, Self::UnknownBatch { .. } | Self::OtherStep { .. })
    }
}

/// Why a comparison does not pass a gate.
pub(crate) enum Breach<'a> {
    RunFailed,
    NoRatio(&'a NoRatio),
    Slower(Estimate),
    Unclear,
}

pub(crate) fn noise_floor_percent(settings: &CompareSettings) -> f64 {
    settings.noise_floor.unwrap_or(DEFAULT_NOISE_FLOOR_PERCENT)
}

/// Compares each configuration with its baseline.
pub(super) fn compare_all(
    base: &Arc<Configuration>,
    configurations: &[Arc<Configuration>],
    runs: &Runs,
    settings: &CompareSettings,
) -> (Vec<Comparison>, Vec<LeftOut>) {
    let mut comparisons = Vec::new();
    let mut left_out = Vec::new();
    let mut setups = FxHashMap::default();
    for (base, other) in baseline::pairs(base, configurations, settings) {
        let mut leave_out = |reason| {
            let configuration = Arc::clone(other);
            left_out.push(LeftOut {
                configuration,
                reason,
            });
        };
        let Some(base) = base else {
            let name = other.name.clone();
            leave_out(NoRatio::NoCounterpart { name });
            continue;
        };
        let first_run = other.runs.first();
        let is_side = first_run.is_some_and(|id| runs[*id].side.is_some());
        let is_asked = is_side || base.is_stored() || other.is_stored();
        let ratio = match Ratio::new(base, other, runs, settings) {
            Err(reason) if !is_asked && !reason.is_about_step_size() => {
                leave_out(reason);
                continue;
            }
            ratio => ratio,
        };
        let divergence = if comparisons.len() < MAX_DETAILED_COMPARISONS {
            Divergence::new(base, other, runs)
        } else {
            None
        };
        let setup = setups
            .entry(Arc::as_ptr(base))
            .or_insert_with(|| Setup::new(base, runs));
        comparisons.push(Comparison {
            base: Arc::clone(base),
            other: Arc::clone(other),
            ratio,
            changes: setup.changes_to(other, runs),
            divergence,
        });
    }
    (comparisons, left_out)
}

impl Comparison {
    pub(crate) fn outcome(&self) -> Outcome {
        self.ratio
            .as_ref()
            .map_or(Outcome::Unclear, |ratio| ratio.outcome)
    }

    /// Why a gate that allows this slowdown fails, if it does. A strict gate also fails on an
    /// unclear outcome.
    pub(crate) fn breach(
        &self,
        allowed_percent: Option<f64>,
        is_strict: bool,
    ) -> Option<Breach<'_>> {
        if self.other.has_failed_run {
            return Some(Breach::RunFailed);
        }
        let ratio = match &self.ratio {
            Ok(ratio) => ratio,
            Err(reason) => return Some(Breach::NoRatio(reason)),
        };
        let is_too_slow =
            allowed_percent.is_some_and(|allowed| ratio.estimate.value < 1.0 - allowed / 100.0);
        match ratio.outcome {
            Outcome::Slower if is_too_slow => Some(Breach::Slower(ratio.estimate)),
            Outcome::Unclear if is_strict => Some(Breach::Unclear),
            _ => None,
        }
    }
}

impl Ratio {
    pub(super) fn new(
        base: &Configuration,
        other: &Configuration,
        runs: &Runs,
        settings: &CompareSettings,
    ) -> Result<Self, NoRatio> {
        let scale = device_scale(base, other, runs)? * batch_scale(base, other)?;
        if base.unit == Some(Unit::steps()) && base.step_shape.conflicts_with(other.step_shape) {
            let name = other.name.clone();
            return Err(NoRatio::OtherStep { name });
        }
        let noise_floor = noise_floor_percent(settings).clamp(0.0, 100.0) / 100.0;
        let tolerance_percent = settings.tolerance.unwrap_or(DEFAULT_TOLERANCE_PERCENT);
        let tolerance = tolerance_percent.clamp(MIN_TOLERANCE_PERCENT, 100.0) / 100.0;

        let uncertainty = Uncertainty::new(base, other, runs, noise_floor);
        let base_level = match &base.history {
            Some(history) => history.reference.ln(),
            None => stats::mean(&base.log_rates()),
        };
        let value = (stats::mean(&other.log_rates()) - base_level).exp() * scale;
        let estimate = Estimate::within_log_margin(value, Some(uncertainty.margin));
        let outcome = Outcome::new(estimate, tolerance);
        let repeats_needed = if outcome == Outcome::Unclear {
            let repeats = base.repeats().min(other.repeats()) as u64;
            repeats_needed(value, tolerance, uncertainty.run_spread, repeats)
        } else {
            None
        };
        Ok(Self {
            estimate,
            outcome,
            basis: uncertainty.basis,
            repeats_needed,
        })
    }
}

impl Outcome {
    fn new(ratio: Estimate, tolerance: f64) -> Self {
        let min_same = 1.0 - tolerance;
        match ratio.interval {
            Some([low, _]) if low > 1.0 => Self::Faster,
            Some([_, high]) if high < 1.0 => Self::Slower,
            Some([low, high]) if low >= min_same && high <= 1.0 / min_same => Self::Same,
            _ => Self::Unclear,
        }
    }
}

/// The runs on each side with which the interval would exclude 1, or else fit within the tolerance.
fn repeats_needed(ratio: f64, tolerance: f64, run_spread: f64, repeats: u64) -> Option<u64> {
    let change = ratio.ln().abs();
    let wanted_margin = change.max(tolerance - change);
    (repeats + 1..=MAX_REPEATS).find(|&count| {
        let count = count as f64;
        stats::t_95(2.0 * (count - 1.0)) * run_spread * (2.0 / count).sqrt() < wanted_margin
    })
}

/// The factor that makes the ratio of the logged figures that of the whole jobs.
fn device_scale(base: &Configuration, other: &Configuration, runs: &Runs) -> Result<f64, NoRatio> {
    let unit = unit_for_all_devices(other, runs)?;
    let base_unit = unit_for_all_devices(base, runs)?;
    let name = other.name.clone();
    if unit != base_unit {
        return Err(NoRatio::OtherUnit {
            name,
            unit,
            base_unit,
        });
    }
    match (base.devices(), other.devices()) {
        (Some(base_devices), Some(other_devices)) => Ok(other_devices / base_devices),
        _ if base.is_per_device() == other.is_per_device() => Ok(1.0),
        _ => Err(NoRatio::UnknownDevices { name }),
    }
}

/// The factor that makes a ratio of steps one of samples.
fn batch_scale(base: &Configuration, other: &Configuration) -> Result<f64, NoRatio> {
    let sizes = base.gpus.zip(other.gpus);
    let has_other_size = sizes.is_some_and(|(base, other)| base != other);
    match base.measured.batch.zip(other.measured.batch) {
        Some((base, other)) if !has_other_size || (base.is_global && other.is_global) => {
            Ok(other.samples as f64 / base.samples as f64)
        }
        _ if has_other_size && base.unit == Some(Unit::steps()) => Err(NoRatio::UnknownBatch {
            name: other.name.clone(),
        }),
        _ => Ok(1.0),
    }
}

pub(super) fn unit_for_all_devices(side: &Configuration, runs: &Runs) -> Result<Unit, NoRatio> {
    let name = side.name.clone();
    match &side.unit {
        Some(unit) => Ok(unit.for_comparing()),
        None if side.timed_log(runs).is_some() => Err(NoRatio::MixedUnits { name }),
        None => Err(NoRatio::NoThroughput { name }),
    }
}
