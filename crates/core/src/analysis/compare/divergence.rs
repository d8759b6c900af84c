//! Whether two configurations' losses are so far apart that they may not do the same work.

use super::Pair;
use super::configuration::Configuration;
use crate::common::stats::centre_and_spread;
use crate::formats::log::Series;
use crate::log_facts::metrics::Metric;
use crate::log_facts::step_axis::StepAxis;
use crate::runs::Runs;

/// The losses are compared from this share of the steps that both reached.
const LATE_SHARE: f64 = 0.8;
/// Each needs this many values there.
const MIN_LATE_VALUES: usize = 3;
/// They diverge if they are this many spreads apart, and at least this share of the base's.
const MIN_SPREADS: f64 = 2.0;
const MIN_SHARE: f64 = 0.05;

/// Two training losses that are clearly apart.
pub(crate) struct Divergence {
    /// The last step that both reached.
    pub step: f64,
    /// The median of each, shortly before that step.
    pub losses: Pair<f64>,
}

impl Divergence {
    pub(super) fn new(base: &Configuration, other: &Configuration, runs: &Runs) -> Option<Self> {
        let base = LossCurve::new(base, runs)?;
        let other = LossCurve::new(other, runs)?;
        let step = base.last_step()?.min(other.last_step()?);
        let (base, base_spread) = centre_and_spread(&base.late_values(step)?);
        let (other, other_spread) = centre_and_spread(&other.late_values(step)?);
        let noise = base_spread.hypot(other_spread);
        let min_distance = (MIN_SHARE * base.abs()).max(MIN_SPREADS * noise);
        let losses = Pair { base, other };
        ((base - other).abs() > min_distance).then_some(Self { step, losses })
    }
}

/// The longest training loss of a configuration's first log with a throughput.
struct LossCurve<'a> {
    series: &'a Series,
    step_axis: StepAxis,
}

impl<'a> LossCurve<'a> {
    fn new(side: &Configuration, runs: &'a Runs) -> Option<Self> {
        let metrics = &side.timed_log(runs)?.metrics;
        let series = metrics
            .iter()
            .filter(|metric| metric.is_training_loss())
            .map(Metric::main)
            .rev()
            .max_by_key(|series| series.samples.len())?;
        Some(Self {
            series,
            step_axis: StepAxis::of(series),
        })
    }

    fn last_step(&self) -> Option<f64> {
        self.step_axis.steps.last().copied()
    }

    /// The values shortly before the step `end`, if there are enough of them.
    fn late_values(&self, end: f64) -> Option<Vec<f64>> {
        let late_steps = LATE_SHARE * end..=end;
        let values: Vec<f64> = self
            .step_axis
            .last_launch()
            .filter(|&index| late_steps.contains(&self.step_axis.steps[index]))
            .map(|index| self.series.samples.pool_at(index).mean())
            .filter(|value| value.is_finite())
            .collect();
        (values.len() >= MIN_LATE_VALUES).then_some(values)
    }
}
