//! An interval for a ratio of totals whose terms are correlated in time.

use std::f64::consts::PI;

use super::{Estimate, t_95};

/// Fewer terms than this give no interval.
const MIN_TERMS: usize = 5;
/// The variance comes from one cosine wave for this many independent terms.
const TERMS_PER_WAVE: f64 = 4.0;
/// The waves are the degrees of freedom, and a single one would make the interval useless.
const MIN_WAVES: f64 = 2.0;
/// With more waves than this, the variance would be too low for strongly correlated terms.
const MAX_WAVES: f64 = 8.0;

/// What one observation adds to each of the two totals.
#[derive(Clone, Copy)]
pub(crate) struct RatioTerm {
    pub numerator: f64,
    pub denominator: f64,
}

/// The total of the numerators over that of the denominators. The terms are in the order of time.
///
/// The variance is the equal-weighted cosine estimate: only the slowest waves of the residuals
/// enter it, and those are nearly independent even when neighbouring terms are not.
pub(crate) fn total_ratio(terms: &[RatioTerm]) -> Estimate {
    let numerator: f64 = terms.iter().map(|term| term.numerator).sum();
    let denominator: f64 = terms.iter().map(|term| term.denominator).sum();
    let ratio = numerator / denominator;
    if terms.len() < MIN_TERMS {
        return Estimate::without_interval(ratio);
    }
    let residuals: Vec<f64> = terms
        .iter()
        .map(|term| term.denominator / denominator - term.numerator / numerator)
        .collect();
    let waves = (independent_count(&residuals) / TERMS_PER_WAVE)
        .round()
        .clamp(MIN_WAVES, MAX_WAVES);
    let power: f64 = (1..=waves as u8)
        .map(|wave| wave_power(&residuals, wave))
        .sum();
    let relative_error = (power / waves).sqrt();
    Estimate::within_log_margin(ratio, Some(t_95(waves) * relative_error))
}

/// How many independent values the residuals are worth, given the correlation of neighbours.
fn independent_count(residuals: &[f64]) -> f64 {
    let count = residuals.len() as f64;
    let squares: f64 = residuals.iter().map(|residual| residual * residual).sum();
    let products: f64 = residuals.windows(2).map(|pair| pair[0] * pair[1]).sum();
    let correlation = products / squares.max(f64::MIN_POSITIVE);
    (count * (1.0 - correlation) / (1.0 + correlation)).min(count)
}

/// The power of the cosine that makes `wave` half turns over the residuals.
fn wave_power(residuals: &[f64], wave: u8) -> f64 {
    let count = residuals.len() as f64;
    let phase = |index: usize| PI * f64::from(wave) * (index as f64 + 0.5) / count;
    let amplitude: f64 = residuals
        .iter()
        .enumerate()
        .map(|(index, residual)| residual * phase(index).cos())
        .sum();
    2.0 * amplitude.powi(2)
}
