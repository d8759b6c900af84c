//! The words for a value or a ratio with its confidence interval.

use joblens_report::{Cell, number};

use crate::common::stats::Estimate;

/// From this ratio on, a factor is easier to read than a percentage.
pub(crate) const MIN_FACTOR: f64 = 3.0;

/// An estimate with the digits that its interval supports.
pub(crate) struct FormattedEstimate {
    pub value: String,
    /// It has the form "4.8 to 7.4".
    pub interval: Option<String>,
}

impl FormattedEstimate {
    pub(crate) fn new(estimate: Estimate) -> Self {
        let [low, high] = estimate.interval.unwrap_or([estimate.value; 2]);
        let [value, low, high] = number::with_interval(estimate.value, low, high);
        let interval = estimate.interval.map(|_| format!("{low} to {high}"));
        Self { value, interval }
    }

    /// The value as "6.1 steps/s (95% CI 4.8 to 7.4)".
    pub(crate) fn with_unit(&self, unit: &str) -> String {
        let Self { value, interval } = self;
        match interval {
            Some(interval) => format!("{value} {unit} (95% CI {interval})"),
            None => format!("{value} {unit}"),
        }
    }
}

/// A cell with an estimate's value, or a dash.
pub(crate) fn estimate_cell(estimate: Option<Estimate>) -> Cell {
    match estimate {
        Some(estimate) => Cell::number(estimate.value, FormattedEstimate::new(estimate).value),
        None => Cell::unknown(),
    }
}

/// A ratio of rates as "6.1% faster (95% CI 4.8% to 7.4%)".
pub(crate) fn format_change(ratio: Estimate) -> String {
    format_change_against(ratio, None)
}

/// The same as [`format_change`], with "than `base`" before the interval.
pub(crate) fn format_change_against(ratio: Estimate, base: Option<&str>) -> String {
    if ratio.value >= MIN_FACTOR {
        let against = base.map(|base| format!(" as {base}")).unwrap_or_default();
        let ends = ratio.interval.map(|ends| ends.map(format_factor));
        let interval = ends.map(|[low, high]| format!(" (95% CI {low} to {high})"));
        let factor = format_factor(ratio.value);
        return format!("{factor} as fast{against}{}", interval.unwrap_or_default());
    }
    let is_faster = ratio.value >= 1.0;
    let sign = if is_faster { 1.0 } else { -1.0 };
    let percent = |ratio: f64| number::percent(sign * (ratio - 1.0));
    let direction = if is_faster { "faster" } else { "slower" };
    let mut text = format!("{} {direction}", percent(ratio.value));
    if let Some(base) = base {
        text += &format!(" than {base}");
    }
    if let Some([low, high]) = ratio.interval {
        let [least, most] = if is_faster { [low, high] } else { [high, low] };
        text += &format!(" (95% CI {} to {})", percent(least), percent(most));
    }
    text
}

/// Gives "45.4×".
pub(crate) fn format_factor(ratio: f64) -> String {
    format!("{}×", number::significant(ratio, 3))
}
