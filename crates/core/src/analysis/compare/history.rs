//! One configuration, night after night.

use std::collections::BTreeMap;

use crate::common::stats;
use crate::common::stats::Estimate;

pub(crate) const MIN_NIGHTS: usize = 4;
/// Later nights are held against these first ones and not against the night before, so that a creep adds up.
const REFERENCE_NIGHTS: usize = 3;
const LOWEST_FLOOR: f64 = 0.005;

pub(crate) struct History {
    /// Date and rate, in order.
    pub nights: Vec<(String, f64)>,
    pub reference: f64,
    /// How far a night may fall from the reference by chance, as a logarithm.
    pub noise_floor: f64,
    /// A night's rate over that of the night before.
    pub trend: Estimate,
    /// The first of the nights, up to the last, that all lie below the floor.
    pub first_bad: Option<usize>,
}

impl History {
    pub(crate) fn of(runs: Vec<(String, f64)>) -> Option<Self> {
        let mut by_date: BTreeMap<String, Vec<f64>> = BTreeMap::new();
        runs.into_iter()
            .for_each(|(date, rate)| by_date.entry(date).or_default().push(rate.ln()));
        if by_date.len() < MIN_NIGHTS {
            return None;
        }
        let logs: Vec<f64> = by_date.values().map(|rates| stats::mean(rates)).collect();
        // Differences between nights, about their median: neither a creep nor one jump inflates them.
        let changes: Vec<f64> = logs.windows(2).map(|pair| pair[1] - pair[0]).collect();
        let (usual, spread) = stats::centre_and_spread(&changes);
        let ordinary: Vec<f64> = changes
            .iter()
            .map(|change| change - usual)
            .filter(|change| change.abs() <= (5.0 * spread).max(0.01))
            .collect();
        let noise = (ordinary.iter().map(|change| change * change).sum::<f64>()
            / (ordinary.len().max(2) - 1) as f64
            / 2.0)
            .sqrt();
        let noise_floor = (stats::t_95(changes.len() as f64 - 1.0)
            * noise
            * (1.0 + 1.0 / REFERENCE_NIGHTS as f64).sqrt())
        .max(LOWEST_FLOOR);
        let reference = stats::median(&logs[..REFERENCE_NIGHTS]);
        let bad = logs
            .iter()
            .rev()
            .take_while(|log| **log < reference - noise_floor)
            .count();
        Some(Self {
            nights: by_date
                .into_keys()
                .zip(logs.iter().map(|log| log.exp()))
                .collect(),
            reference: reference.exp(),
            noise_floor,
            trend: trend(&logs),
            first_bad: (bad > 0).then(|| logs.len() - bad),
        })
    }
}

/// The least-squares slope, with its t interval.
fn trend(logs: &[f64]) -> Estimate {
    let (count, mean) = (logs.len() as f64, stats::mean(logs));
    let centred = || {
        logs.iter()
            .enumerate()
            .map(|(night, log)| (night as f64 - (count - 1.0) / 2.0, log - mean))
    };
    let leverage: f64 = centred().map(|(x, _)| x * x).sum();
    let slope = centred().map(|(x, y)| x * y).sum::<f64>() / leverage;
    let residual = centred().map(|(x, y)| (y - slope * x).powi(2)).sum::<f64>() / (count - 2.0);
    Estimate::within_log_margin(
        slope.exp(),
        Some(stats::t_95(count - 2.0) * (residual / leverage).sqrt()),
    )
}
