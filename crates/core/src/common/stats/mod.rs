//! Mathematics that knows nothing of logs or reports. docs/statistics.md gives the methods and their reasons.

mod interval;
mod shifts;
mod warmup;

use statrs::distribution::{ContinuousCDF, StudentsT};

pub(crate) use self::interval::total_ratio;
pub(crate) use self::shifts::{drift, shifts};
pub(crate) use self::warmup::warmup;

/// The normal distribution's 97.5% point.
pub(crate) const Z_95: f64 = 1.959_963_984_540_054;

/// A value, with its 95% interval where one is honest.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Estimate {
    pub value: f64,
    pub interval: Option<[f64; 2]>,
}

impl Estimate {
    pub(crate) fn bare(value: f64) -> Self {
        Self {
            value,
            interval: None,
        }
    }

    /// For a positive value whose logarithm is known to within `margin`.
    pub(crate) fn within_log_margin(value: f64, margin: Option<f64>) -> Self {
        let margin = margin.filter(|margin| margin.exp().is_finite());
        Self {
            value,
            interval: margin.map(|margin| [value / margin.exp(), value * margin.exp()]),
        }
    }

    pub(crate) fn log_margin(&self) -> Option<f64> {
        self.interval.map(|[low, high]| (high / low).ln() / 2.0)
    }

    pub(crate) fn excludes(&self, value: f64) -> bool {
        self.interval
            .is_some_and(|[low, high]| value < low || value > high)
    }

    /// A ratio of rates as "6.1% faster (95% CI 4.8% to 7.4%)".
    pub(crate) fn as_change(&self) -> String {
        let (sign, word) = if self.value >= 1.0 {
            (1.0, "faster")
        } else {
            (-1.0, "slower")
        };
        let percent = |ratio: f64| joblens_report::number::percent(sign * (ratio - 1.0));
        let ends = self
            .interval
            .map(|[low, high]| if sign > 0.0 { [low, high] } else { [high, low] });
        let interval = ends.map_or(String::new(), |[least, most]| {
            format!(" (95% CI {} to {})", percent(least), percent(most))
        });
        format!("{} {word}{interval}", percent(self.value))
    }

    pub(crate) fn times(self, factor: f64) -> Self {
        Self {
            value: self.value * factor,
            interval: self.interval.map(|ends| ends.map(|end| end * factor)),
        }
    }

    /// The value and "low to high", with the digits that the interval supports.
    pub(crate) fn spelled(&self) -> (String, Option<String>) {
        let [low, high] = self.interval.unwrap_or([self.value; 2]);
        let [value, low, high] = joblens_report::number::with_interval(self.value, low, high);
        (value, self.interval.map(|_| format!("{low} to {high}")))
    }
}

/// Student's t at 97.5%.
pub(crate) fn t_95(freedom: f64) -> f64 {
    StudentsT::new(0.0, 1.0, freedom).map_or(f64::INFINITY, |t| t.inverse_cdf(0.975))
}

pub(crate) fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// Of a sample; NaN for one value.
pub(crate) fn variance(values: &[f64]) -> f64 {
    let mean = mean(values);
    values
        .iter()
        .map(|value| (value - mean).powi(2))
        .sum::<f64>()
        / (values.len() as f64 - 1.0)
}

/// NaN for no values.
pub(crate) fn median(values: &[f64]) -> f64 {
    if values.is_empty() {
        return f64::NAN;
    }
    let mut values = values.to_vec();
    let count = values.len();
    let (lower, &mut upper, _) = values.select_nth_unstable_by(count / 2, f64::total_cmp);
    if count % 2 == 1 {
        upper
    } else {
        upper.midpoint(lower.iter().copied().fold(f64::NEG_INFINITY, f64::max))
    }
}

/// The median, and a standard deviation that outliers do not move (the scaled median absolute deviation).
pub(crate) fn centre_and_spread(values: &[f64]) -> (f64, f64) {
    let centre = median(values);
    (
        centre,
        1.4826
            * median(
                &values
                    .iter()
                    .map(|value| (value - centre).abs())
                    .collect::<Vec<_>>(),
            ),
    )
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
        assert_eq!(
            (median(&[9.0, 1.0, 2.0]), median(&[9.0, 1.0, 2.0, 4.0])),
            (2.0, 3.0)
        );
    }
}
