//! How far off a rate may be, for comparing it with another.

use super::Speed;
use super::intervals::{StepInterval, times_per_step};
use crate::common::stats::{self, RatioTerm};

/// Two runs are compared step by step if they share this percentage of their logged steps.
const MIN_PERCENT_PAIRED: usize = 97;
/// A rate from a single value is taken to be off by about this share.
const SINGLE_VALUE_LOG_MARGIN: f64 = 0.1;

impl Speed {
    /// How far off the rate may be, as a logarithm. Without a confidence interval, that is as far
    /// as its steps are from each other.
    pub(crate) fn log_margin(&self) -> f64 {
        if let Some(margin) = self.rate.log_margin() {
            return margin;
        }
        let times = times_per_step(self.steady());
        let logarithms: Vec<f64> = times.into_iter().map(f64::ln).collect();
        if logarithms.len() > 1 {
            stats::t_95(logarithms.len() as f64 - 1.0) * stats::variance(&logarithms).sqrt()
        } else {
            SINGLE_VALUE_LOG_MARGIN
        }
    }

    /// The margin of the ratio of two runs, if they took the same steps. A schedule that both
    /// follow cancels out of it.
    pub(crate) fn paired_log_margin(&self, other: &Self) -> Option<f64> {
        let own = self.steady();
        let theirs = other.steady();
        let pair = |interval: &StepInterval| {
            let step = self.step_of(interval);
            let position = theirs
                .binary_search_by(|candidate| other.step_of(candidate).total_cmp(&step))
                .ok()?;
            Some(RatioTerm {
                numerator: interval.time,
                denominator: theirs[position].time_per_step() * interval.steps,
            })
        };
        let pairs: Vec<RatioTerm> = own.iter().filter_map(pair).collect();
        if pairs.len() * 100 < own.len().max(theirs.len()) * MIN_PERCENT_PAIRED {
            return None;
        }
        stats::total_ratio(&pairs).log_margin()
    }
}
