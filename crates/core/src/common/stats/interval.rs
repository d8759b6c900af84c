//! An interval for a ratio of totals whose terms are correlated in time.

use std::f64::consts::PI;

use super::{Estimate, t_95};

const MIN_TERMS: usize = 5;

/// Total work over total time, from `(work, time)` in order.
///
/// The variance is the equal-weighted cosine estimate: only the slowest waves of the residuals enter it, and
/// those are nearly independent even when neighbouring steps are not.
pub(crate) fn total_ratio(terms: &[(f64, f64)]) -> Estimate {
    let (work, time) = terms.iter().fold((0.0, 0.0), |(work, time), term| {
        (work + term.0, time + term.1)
    });
    if terms.len() < MIN_TERMS {
        return Estimate::bare(work / time);
    }
    let count = terms.len() as f64;
    let residuals: Vec<f64> = terms
        .iter()
        .map(|term| term.1 / time - term.0 / work)
        .collect();
    let power: f64 = residuals.iter().map(|residual| residual * residual).sum();
    let correlation = residuals
        .windows(2)
        .map(|pair| pair[0] * pair[1])
        .sum::<f64>()
        / power.max(f64::MIN_POSITIVE);
    let independent = count * (1.0 - correlation) / (1.0 + correlation);
    let waves = (independent.min(count) / 4.0).round().clamp(2.0, 8.0);
    let wave_power = |wave: u8| {
        let phase = |index: usize| PI * f64::from(wave) * (index as f64 + 0.5) / count;
        2.0 * residuals
            .iter()
            .enumerate()
            .map(|(index, residual)| residual * phase(index).cos())
            .sum::<f64>()
            .powi(2)
    };
    let relative_error = ((1..=waves as u8).map(wave_power).sum::<f64>() / waves).sqrt();
    Estimate::within_log_margin(work / time, Some(t_95(waves) * relative_error))
}
