//! One configuration, night after night.

use std::collections::BTreeMap;

use crate::common::stats::{self, Estimate};

/// Runs of this many dates make a history.
pub(super) const MIN_NIGHTS: usize = 4;
/// Later nights are held against this many first ones. Against the night before, many small
/// slowdowns would each pass.
const REFERENCE_NIGHTS: usize = 3;
/// Nights that happen to agree still get this noise floor.
const MIN_NOISE_FLOOR: f64 = 0.005;
/// A change between nights is no noise if it is this many spreads from the usual one, and at least
/// this share of the rate.
const JUMP_SPREADS: f64 = 5.0;
const JUMP_SHARE: f64 = 0.01;

/// The rate of one date.
pub(crate) struct Night {
    /// It has the form `2025-01-02`.
    pub date: String,
    pub rate: f64,
}

pub(crate) struct History {
    /// They are in order, one for each date.
    pub nights: Vec<Night>,
    /// The median rate of the first nights.
    pub reference: f64,
    /// How far a night may fall from the reference by chance, as a logarithm.
    pub noise_floor: f64,
    /// A night's rate over that of the night before.
    pub trend: Estimate,
    /// The position of the night from which all lie below the noise floor.
    pub first_bad: Option<usize>,
}

impl History {
    /// The history of runs that have enough dates. Runs of one date count by their geometric mean.
    pub(super) fn new(runs: Vec<Night>) -> Option<Self> {
        let mut by_date: BTreeMap<String, Vec<f64>> = BTreeMap::new();
        for Night { date, rate } in runs {
            by_date.entry(date).or_default().push(rate.ln());
        }
        if by_date.len() < MIN_NIGHTS {
            return None;
        }
        let log_rates: Vec<f64> = by_date.values().map(|rates| stats::mean(rates)).collect();
        let noise_floor = noise_floor(&log_rates);
        let reference = stats::median(&log_rates[..REFERENCE_NIGHTS]);
        let bad_nights = log_rates
            .iter()
            .rev()
            .take_while(|log_rate| **log_rate < reference - noise_floor)
            .count();
        let nights = by_date
            .into_keys()
            .zip(&log_rates)
            .map(|(date, log_rate)| Night {
                date,
                rate: log_rate.exp(),
            });
        Some(Self {
            nights: nights.collect(),
            reference: reference.exp(),
            noise_floor,
            trend: trend(&log_rates),
            first_bad: (bad_nights > 0).then(|| log_rates.len() - bad_nights),
        })
    }

    pub(crate) fn last_night(&self) -> &Night {
        &self.nights[self.nights.len() - 1]
    }

    pub(crate) fn first_bad_night(&self) -> Option<&Night> {
        self.first_bad.map(|position| &self.nights[position])
    }

    pub(crate) fn has_trend(&self) -> bool {
        self.trend.excludes(1.0)
    }

    pub(crate) fn is_slowing_down(&self) -> bool {
        self.has_trend() && self.trend.value < 1.0
    }
}

/// The 95% margin of one night against the reference. It comes from the changes between nights,
/// about their median, which neither a trend nor one jump inflates.
fn noise_floor(log_rates: &[f64]) -> f64 {
    let changes: Vec<f64> = stats::differences(log_rates).collect();
    let (usual, spread) = stats::centre_and_spread(&changes);
    let max_deviation = (JUMP_SPREADS * spread).max(JUMP_SHARE);
    let deviations: Vec<f64> = changes
        .iter()
        .map(|change| change - usual)
        .filter(|deviation| deviation.abs() <= max_deviation)
        .collect();
    let squares: f64 = deviations
        .iter()
        .map(|deviation| deviation * deviation)
        .sum();
    let change_variance = squares / (deviations.len().max(2) - 1) as f64;
    // A change holds the noise of two nights.
    let night_noise = (change_variance / 2.0).sqrt();
    let with_reference = (1.0 + 1.0 / REFERENCE_NIGHTS as f64).sqrt();
    let margin = stats::t_95(changes.len() as f64 - 1.0) * night_noise * with_reference;
    margin.max(MIN_NOISE_FLOOR)
}

/// The least-squares slope, with its t interval.
fn trend(log_rates: &[f64]) -> Estimate {
    let count = log_rates.len() as f64;
    let middle = (count - 1.0) / 2.0;
    let mean = stats::mean(log_rates);
    let centred = || {
        let nights = log_rates.iter().enumerate();
        nights.map(|(night, log_rate)| (night as f64 - middle, log_rate - mean))
    };
    let leverage: f64 = centred().map(|(x, _)| x * x).sum();
    let slope = centred().map(|(x, y)| x * y).sum::<f64>() / leverage;
    let squares: f64 = centred().map(|(x, y)| (y - slope * x).powi(2)).sum();
    let freedom = count - 2.0;
    let standard_error = (squares / freedom / leverage).sqrt();
    Estimate::within_log_margin(slope.exp(), Some(stats::t_95(freedom) * standard_error))
}
