//! Whether a model predicts as many clicks as there are.

use super::distribution::Decile;
use super::metrics::{Metrics, Resolution};
use crate::common::stats::Z_95;

/// A COPC within this of 1 is good enough, however sure the gap is.
const COPC_TOLERANCE: f64 = 0.05;
/// A COPC whose interval reaches further than this on each side decides nothing.
const MAX_COPC_MARGIN: f64 = 2.0 * COPC_TOLERANCE;
/// The tenths may be off by this share of the CTR on average, however sure that is.
const MAX_DECILE_ERROR: f64 = 2.0 * COPC_TOLERANCE;
/// Chance gives a chi-square of about 1 for each tenth, and hardly ever more than this.
const MAX_CHI_SQUARE_PER_DECILE: f64 = 3.0;
/// Fewer tenths count as this many, since a chi-square of few terms has a long tail.
const MIN_DECILES: usize = 4;

pub(crate) struct Calibration {
    pub copc: f64,
    /// The 95% interval of the COPC.
    pub interval: [f64; 2],
    pub verdict: CalibrationVerdict,
}

#[derive(Clone, Copy)]
pub(crate) enum CalibrationVerdict {
    Calibrated,
    PredictsTooFew,
    PredictsTooMany,
    /// The total is right, but only because errors at different scores cancel.
    OnlyInTotal,
    TooFewClicks,
}

impl Calibration {
    pub(super) fn new(metrics: &Metrics) -> Option<Self> {
        let copc = metrics.copc?;
        let ctr = metrics.actual_ctr?;
        let expected_clicks = metrics.sums.score * metrics.rows_per_weight();
        let margin = Z_95 * (copc * (1.0 - ctr) / expected_clicks).sqrt();
        let is_off = (copc - 1.0).abs() > margin.max(COPC_TOLERANCE);
        let verdict = if is_off && copc > 1.0 {
            CalibrationVerdict::PredictsTooFew
        } else if is_off {
            CalibrationVerdict::PredictsTooMany
        } else if are_deciles_off(metrics, ctr) {
            CalibrationVerdict::OnlyInTotal
        } else if margin > MAX_COPC_MARGIN {
            CalibrationVerdict::TooFewClicks
        } else {
            CalibrationVerdict::Calibrated
        };
        Some(Self {
            copc,
            interval: [(copc - margin).max(0.0), copc + margin],
            verdict,
        })
    }
}

/// Whether the tenths miss their clicks both surely and by much.
fn are_deciles_off(metrics: &Metrics, ctr: f64) -> bool {
    let term = |decile: &Decile| {
        let error = decile.clicks - decile.expected_clicks;
        error.powi(2) / decile.expected_clicks * metrics.rows_per_weight()
    };
    let chi_square: f64 = metrics.deciles.iter().map(term).sum();
    let terms = metrics.deciles.len().max(MIN_DECILES);
    metrics.resolution != Resolution::PaddleBuckets
        && chi_square > MAX_CHI_SQUARE_PER_DECILE * terms as f64
        && metrics
            .calibration_error
            .is_some_and(|error| error > MAX_DECILE_ERROR * ctr)
}
