//! How far off the ratio of two configurations may be. All margins and spreads are logarithms.

use super::Pair;
use super::configuration::{Configuration, estimate_of};
use super::history::History;
use crate::common::stats;
use crate::runs::Runs;

/// With this many runs on each side, both have a variance of their own.
const MIN_REPEATS_ON_BOTH_SIDES: usize = 2;
/// With this many runs on one side, its variance stands in for that of a single run on the other.
pub(crate) const MIN_REPEATS_ON_ONE_SIDE: usize = 3;
/// A noise floor is a 95% margin, which is about this many standard deviations.
const SPREADS_IN_NOISE_FLOOR: f64 = 2.0;
/// The margin within two runs has few degrees of freedom and covers both, so it is about this many.
const SPREADS_IN_RUN_MARGIN: f64 = 3.0;

/// Where the interval of a ratio comes from. A noise floor is a share of the rate.
#[derive(Clone, Copy)]
pub(crate) enum Basis {
    /// It comes from the differences between the baseline's nights.
    History { noise_floor: f64 },
    /// It comes from the differences between this many runs.
    Repeats(Pair<usize>),
    /// It is the interval within the runs, widened by the noise floor.
    SingleRuns { noise_floor: f64 },
}

pub(super) struct Uncertainty {
    /// Half the width of the 95% interval.
    pub margin: f64,
    /// The standard deviation between runs of one configuration.
    pub run_spread: f64,
    pub basis: Basis,
}

impl Uncertainty {
    pub(super) fn new(
        base: &Configuration,
        other: &Configuration,
        runs: &Runs,
        noise_floor: f64,
    ) -> Self {
        if let Some(history) = &base.history {
            return Self::from_history(history, other);
        }
        if base.repeats().min(other.repeats()) >= MIN_REPEATS_ON_BOTH_SIDES {
            return Self::from_repeats_of_both(base, other);
        }
        let within_runs = paired_margin(base, other, runs)
            .unwrap_or_else(|| margin_within_runs(base).hypot(margin_within_runs(other)));
        if base.repeats().max(other.repeats()) >= MIN_REPEATS_ON_ONE_SIDE {
            return Self::from_repeats_of_one(base, other, within_runs);
        }
        Self {
            margin: within_runs + noise_floor.ln_1p(),
            run_spread: (noise_floor / SPREADS_IN_NOISE_FLOOR)
                .hypot(within_runs / SPREADS_IN_RUN_MARGIN),
            basis: Basis::SingleRuns { noise_floor },
        }
    }

    fn from_history(history: &History, other: &Configuration) -> Self {
        let noise_floor = history.noise_floor;
        Self {
            margin: noise_floor.max(margin_within_runs(other)),
            run_spread: noise_floor / SPREADS_IN_NOISE_FLOOR,
            basis: Basis::History { noise_floor },
        }
    }

    /// Welch's t interval.
    fn from_repeats_of_both(base: &Configuration, other: &Configuration) -> Self {
        let base_variance = stats::variance(&base.log_rates());
        let other_variance = stats::variance(&other.log_rates());
        let margin = stats::welch_margin(&base.log_rates(), &other.log_rates());
        // Repeats that happen to agree are still no surer than each of them is.
        let min_margin = steadiest_margin(base).hypot(steadiest_margin(other));
        Self {
            margin: margin.max(min_margin),
            run_spread: base_variance.midpoint(other_variance).sqrt(),
            basis: repeats_basis(base, other),
        }
    }

    /// The single run is taken to vary as the other side's repeats do.
    fn from_repeats_of_one(base: &Configuration, other: &Configuration, within_runs: f64) -> Self {
        let (repeated, single) = if base.repeats() > other.repeats() {
            (base, other)
        } else {
            (other, base)
        };
        let variance = stats::variance(&repeated.log_rates());
        let margin = stats::margin_of_one_more(&repeated.log_rates());
        let min_margin = within_runs.min(margin_within_runs(single));
        Self {
            margin: margin.max(min_margin),
            run_spread: variance.sqrt(),
            basis: repeats_basis(base, other),
        }
    }
}

fn repeats_basis(base: &Configuration, other: &Configuration) -> Basis {
    Basis::Repeats(Pair {
        base: base.repeats(),
        other: other.repeats(),
    })
}

/// The margin of a side's mean, if only the noise within its runs counted.
fn margin_within_runs(side: &Configuration) -> f64 {
    let runs = side.measured.runs.iter();
    let margins: Vec<f64> = runs.map(|run| run.log_margin).collect();
    stats::mean(&margins) / (side.repeats() as f64).sqrt()
}

/// The same if every run were as steady as the steadiest.
fn steadiest_margin(side: &Configuration) -> f64 {
    let runs = side.measured.runs.iter();
    let margins = runs.filter_map(|run| estimate_of(run).log_margin());
    margins.reduce(f64::min).unwrap_or(0.0) / (side.repeats() as f64).sqrt()
}

/// The margin from comparing the first runs step by step, where one of them has no steady state.
fn paired_margin(base: &Configuration, other: &Configuration, runs: &Runs) -> Option<f64> {
    let base = runs[base.first_measured_run?].speed()?;
    let other = runs[other.first_measured_run?].speed()?;
    if base.is_steady && other.is_steady {
        return None;
    }
    base.paired_log_margin(other)
}
