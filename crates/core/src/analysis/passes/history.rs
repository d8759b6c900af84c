//! What earlier passes lead one to expect of a pass. docs/reference/paddle/donefiles.md has the
//! thresholds too.
//!
//! NaN stands here for a value that is not known. It makes every comparison false, so that it never
//! raises a flag.

use super::streams::Pass;
use crate::common::stats::{jitter, median};
use crate::formats::pass_metrics::Metric;

/// A pass is held against this many healthy ones before it.
const RECENT_PASSES: usize = 24;
/// They are looked for only this far back, so that a level that lasts becomes the new normal.
const PASSES_REMEMBERED: usize = 300;
/// With fewer passes than this, how much they scatter is not known.
pub(super) const MIN_PASSES_FOR_SCATTER: usize = 5;
/// The level of a model that still learns is the median of this many passes.
const LATEST_AUC_PASSES: usize = 5;
/// The level of the traffic is the median of this many passes.
const LATEST_ROW_PASSES: usize = 3;

/// A smaller drop of the AUC is never flagged.
const MIN_AUC_DROP: f64 = 0.01;
/// A smaller shift of the COPC's logarithm is never flagged.
const MIN_COPC_SHIFT: f64 = 0.1;
/// Both are this many times as large while the scatter is not known.
const UNKNOWN_SCATTER_FACTOR: f64 = 2.0;
/// A change must also be this many times the scatter, and the sampling error.
const MIN_SIGMAS: f64 = 4.5;
/// Against the same pass on earlier days, the AUC may drop this many times as far.
const EARLIER_DAY_AUC_FACTOR: f64 = 1.5;
/// A pass has few rows below this share of the same pass on earlier days.
const MIN_ROWS_OF_EARLIER_DAYS: f64 = 0.5;
/// Without earlier days it is this share of its neighbours, since traffic follows the hour.
const MIN_ROWS_OF_NEIGHBOURS: f64 = 0.3;

/// A deviation is a daily pattern if the same pass had it on this many days before.
pub(super) const PATTERN_DAYS: usize = 2;
/// Those days' values must be nearer to today's than this share of the deviation.
const MAX_PATTERN_DISTANCE: f64 = 0.4;
/// This keeps the logarithm of a COPC of 0 finite.
const COPC_FLOOR: f64 = 1e-9;

/// A number by which passes are compared.
#[derive(Clone, Copy)]
pub(super) enum Measure {
    Rows,
    Auc,
    /// The logarithm makes too many and too few clicks count alike.
    LogCopc,
}

impl Measure {
    pub(super) fn value(self, pass: &Pass) -> f64 {
        match self {
            Self::Rows => pass.rows.unwrap_or(f64::NAN),
            Self::Auc => pass.metrics.value(Metric::Auc),
            Self::LogCopc => (pass.metrics.value(Metric::Copc) + COPC_FLOOR).ln(),
        }
    }

    /// The values that are known.
    fn values(self, passes: &[&Pass]) -> Vec<f64> {
        passes
            .iter()
            .map(|pass| self.value(pass))
            .filter(|value| value.is_finite())
            .collect()
    }
}

pub(super) struct History<'a> {
    /// The healthy passes before this one, the nearest first.
    recent: Vec<&'a Pass>,
    /// The same pass on the earlier days on which it was healthy.
    healthy_days: Vec<&'a Pass>,
    /// The same pass on the nearest days, healthy or not, if the job was well at some time since.
    pattern_days: Vec<&'a Pass>,
}

impl<'a> History<'a> {
    /// `earlier_days` has the positions of the same pass in `earlier`, the nearest first.
    pub(super) fn new(earlier: &'a [Pass], earlier_days: &[usize]) -> Self {
        let remembered = earlier.iter().rev().take(PASSES_REMEMBERED);
        let same_pass = || earlier_days.iter().map(|position| &earlier[*position]);
        let has_recovered = earlier_days
            .first()
            .is_some_and(|last| earlier[last + 1..].iter().any(Pass::is_healthy));
        Self {
            recent: remembered
                .filter(|pass| pass.is_healthy())
                .take(RECENT_PASSES)
                .collect(),
            healthy_days: same_pass().filter(|pass| pass.is_healthy()).collect(),
            pattern_days: if has_recovered {
                same_pass().take(PATTERN_DAYS).collect()
            } else {
                Vec::new()
            },
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.recent.is_empty()
    }

    pub(super) fn recent_values(&self, measure: Measure) -> Vec<f64> {
        measure.values(&self.recent)
    }

    /// Whether the same pass was about as far from `expected` on the days before.
    pub(super) fn is_daily_pattern(&self, pass: &Pass, measure: Measure, expected: f64) -> bool {
        let value = measure.value(pass);
        let deviation = (value - expected).abs().min(value.abs());
        let is_alike =
            |other: &&Pass| (measure.value(other) - value).abs() < MAX_PATTERN_DISTANCE * deviation;
        self.pattern_days.len() == PATTERN_DAYS && self.pattern_days.iter().all(is_alike)
    }

    /// The rows that were to be expected, if the pass has far fewer.
    pub(super) fn missed_rows(&self, pass: &Pass) -> Option<f64> {
        let rows = pass.rows?;
        let on_earlier_days = median(&Measure::Rows.values(&self.healthy_days));
        if on_earlier_days.is_finite() {
            return (rows < MIN_ROWS_OF_EARLIER_DAYS * on_earlier_days).then_some(on_earlier_days);
        }
        let neighbours = median_of_first(&self.recent_values(Measure::Rows), LATEST_ROW_PASSES);
        (rows < MIN_ROWS_OF_NEIGHBOURS * neighbours).then_some(neighbours)
    }

    /// The AUC that was to be expected, if that of the pass is lower than chance explains.
    pub(super) fn missed_auc(&self, pass: &Pass) -> Option<f64> {
        let auc = Measure::Auc.value(pass);
        let aucs = self.recent_values(Measure::Auc);
        // With evenly spread ranks, the variance of the AUC would be 1/12 over the clicks.
        let sampling_error = (12.0 * rarer_label_rows(pass)).sqrt().recip();
        let tolerance = tolerance(&aucs, MIN_AUC_DROP, sampling_error);
        // The latest few keep up with a model that learns, and all lag behind one that decays.
        let recent = median_of_first(&aucs, LATEST_AUC_PASSES).max(median(&aucs));
        if auc < recent - tolerance {
            return Some(recent);
        }
        let on_earlier_days = median(&Measure::Auc.values(&self.healthy_days));
        (auc < on_earlier_days - EARLIER_DAY_AUC_FACTOR * tolerance).then_some(on_earlier_days)
    }

    /// Gives `level` if the logarithm of the pass's COPC has left it, but not for a move towards 1.
    pub(super) fn missed_log_copc(&self, pass: &Pass, level: f64) -> Option<f64> {
        let copc = Measure::LogCopc.value(pass);
        let sampling_error = rarer_label_rows(pass).sqrt().recip();
        let tolerance = tolerance(
            &self.recent_values(Measure::LogCopc),
            MIN_COPC_SHIFT,
            sampling_error,
        );
        ((copc - level).abs() > tolerance && copc.abs() > level.abs()).then_some(level)
    }
}

fn median_of_first(values: &[f64], count: usize) -> f64 {
    median(&values[..values.len().min(count)])
}

/// The largest change that is not flagged.
fn tolerance(values: &[f64], min_change: f64, sampling_error: f64) -> f64 {
    let by_scatter = if values.len() < MIN_PASSES_FOR_SCATTER {
        UNKNOWN_SCATTER_FACTOR * min_change
    } else {
        min_change.max(MIN_SIGMAS * jitter(values))
    };
    by_scatter.max(MIN_SIGMAS * sampling_error)
}

/// The rows of the rarer label set the precision of both the AUC and the COPC.
fn rarer_label_rows(pass: &Pass) -> f64 {
    let ctr = pass.metrics.value(Metric::ActualCtr);
    pass.metrics.value(Metric::Count) * ctr.min(1.0 - ctr)
}
