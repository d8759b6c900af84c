//! Statistics that know nothing of logs or reports.
//!
//! Plain numbers go in. Means, medians, [`Estimate`]s and positions in a series come out.
//! docs/reference/methods/speed.md gives the methods and their reasons.

pub(crate) mod chance;
mod interval;
mod shifts;
mod warmup;

use statrs::distribution::{ContinuousCDF, StudentsT};

pub(crate) use self::interval::{RatioTerm, total_ratio};
pub(crate) use self::shifts::{Drift, drift, jitter, shifts};
pub(crate) use self::warmup::warmup;

/// The normal distribution's 97.5% point.
pub(crate) const Z_95: f64 = 1.959_963_984_540_054;

/// Turns a median absolute deviation into the standard deviation of a normal distribution.
const MAD_TO_STANDARD_DEVIATION: f64 = 1.4826;

/// A value, with its 95% interval if the data supports one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Estimate {
    pub value: f64,
    pub interval: Option<[f64; 2]>,
}

impl Estimate {
    pub(crate) fn without_interval(value: f64) -> Self {
        Self {
            value,
            interval: None,
        }
    }

    /// The estimate of a positive value whose logarithm is known to within `margin`.
    pub(crate) fn within_log_margin(value: f64, margin: Option<f64>) -> Self {
        let margin = margin.filter(|margin| margin.exp().is_finite());
        Self {
            value,
            interval: margin.map(|margin| [value / margin.exp(), value * margin.exp()]),
        }
    }

    /// Half the width of the interval, in logarithms.
    pub(crate) fn log_margin(&self) -> Option<f64> {
        self.interval.map(|[low, high]| (high / low).ln() / 2.0)
    }

    /// Whether there is an interval, and `value` lies outside it.
    pub(crate) fn excludes(&self, value: f64) -> bool {
        self.interval
            .is_some_and(|[low, high]| value < low || value > high)
    }

    pub(crate) fn times(self, factor: f64) -> Self {
        Self {
            value: self.value * factor,
            interval: self.interval.map(|ends| ends.map(|end| end * factor)),
        }
    }
}

/// The 97.5% point of Student's t distribution with these degrees of freedom.
pub(crate) fn t_95(freedom: f64) -> f64 {
    StudentsT::new(0.0, 1.0, freedom).map_or(f64::INFINITY, |t| t.inverse_cdf(0.975))
}

/// Half the width of Welch's 95% interval for the difference of two samples' means.
pub(crate) fn welch_margin(own: &[f64], other: &[f64]) -> f64 {
    let variance_of_mean = |values: &[f64]| variance(values) / values.len() as f64;
    let term = |values: &[f64]| variance_of_mean(values).powi(2) / (values.len() as f64 - 1.0);
    let variance_of_difference = variance_of_mean(own) + variance_of_mean(other);
    if variance_of_difference > 0.0 {
        let freedom = variance_of_difference.powi(2) / (term(own) + term(other));
        t_95(freedom) * variance_of_difference.sqrt()
    } else {
        0.0
    }
}

/// One more value lies within this of a sample's mean, 19 times in 20.
pub(crate) fn margin_of_one_more(values: &[f64]) -> f64 {
    let count = values.len() as f64;
    t_95(count - 1.0) * (variance(values) * (1.0 + 1.0 / count)).sqrt()
}

pub(crate) fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// The variance of a sample. It is NaN for one value.
pub(crate) fn variance(values: &[f64]) -> f64 {
    let mean = mean(values);
    let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
    squares / (values.len() as f64 - 1.0)
}

/// The middle value, or NaN if there are no values.
pub(crate) fn median(values: &[f64]) -> f64 {
    median_of(values.iter().copied())
}

/// The same as [`median`], for values that are not in a slice.
pub(crate) fn median_of(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.into_iter().collect();
    let count = values.len();
    if count == 0 {
        return f64::NAN;
    }
    let (lower_half, &mut middle, _) = values.select_nth_unstable_by(count / 2, f64::total_cmp);
    if count % 2 == 1 {
        return middle;
    }
    let below_middle = lower_half.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    middle.midpoint(below_middle)
}

/// The median, and the spread: a standard deviation that outliers do not move, which is the scaled
/// median absolute deviation.
pub(crate) fn centre_and_spread(values: &[f64]) -> (f64, f64) {
    let centre = median(values);
    let deviation = median_of(values.iter().map(|value| (value - centre).abs()));
    (centre, MAD_TO_STANDARD_DEVIATION * deviation)
}

/// Whether `count` is more than half of `total`.
pub(crate) fn is_most(count: usize, total: usize) -> bool {
    count * 2 > total
}

/// Each value less the one before it.
pub(crate) fn differences(values: &[f64]) -> impl Iterator<Item = f64> {
    values.windows(2).map(|pair| pair[1] - pair[0])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn t_equals_the_printed_tables() {
        for (freedom, printed) in [(1.0, 12.706), (4.0, 2.776), (8.0, 2.306), (120.0, 1.980)] {
            assert!((t_95(freedom) - printed).abs() < 5e-4);
        }
    }

    #[test]
    fn medians_of_odd_and_even_counts() {
        assert_eq!(median(&[9.0, 1.0, 2.0]), 2.0);
        assert_eq!(median(&[9.0, 1.0, 2.0, 4.0]), 3.0);
    }
}
