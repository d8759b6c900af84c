//! How long a step of the steady state takes.

use super::Speed;
use super::intervals::times_per_step;
use super::shapes::is_elapsed_time;
use crate::common::stats;
use crate::formats::log::measure::Measure;
use crate::log_facts::metrics::Metric;
use crate::log_facts::step_axis::StepUnit;

/// The seconds that a step takes in the steady state.
#[derive(Clone, Copy)]
pub(crate) struct StepTimes {
    pub mean: f64,
    pub median: f64,
    /// One step in 100 is slower than this.
    pub p99: f64,
}

impl StepTimes {
    fn new(mut seconds: Vec<f64>) -> Option<Self> {
        seconds.sort_unstable_by(f64::total_cmp);
        let p99_position = (seconds.len() * 99).div_ceil(100).checked_sub(1)?;
        Some(Self {
            mean: stats::mean(&seconds),
            median: stats::median(&seconds),
            p99: seconds[p99_position],
        })
    }
}

impl Speed {
    /// The step times, from the rate itself, from a step time on the same lines, or from their
    /// timestamps. `metrics` are those of this speed's log.
    pub(crate) fn step_times(&self, metrics: &[Metric]) -> Option<StepTimes> {
        *self
            .step_times
            .get_or_init(|| StepTimes::new(self.step_seconds(metrics)?))
    }

    fn step_seconds(&self, metrics: &[Metric]) -> Option<Vec<f64>> {
        if self.is_in_seconds {
            return Some(times_per_step(self.steady()));
        }
        let logged = metrics
            .iter()
            .find_map(|metric| self.logged_step_seconds(metric));
        if logged.is_some() || self.step_axis.unit != StepUnit::Step {
            return logged;
        }
        Some(times_per_step(&self.steady_by_wall_clock()))
    }

    /// The steady values of `metric` in seconds, if it is one step's time and goes with the rate.
    fn logged_step_seconds(&self, metric: &Metric) -> Option<Vec<f64>> {
        let Measure::Time {
            seconds,
            is_explicit,
        } = metric.measure
        else {
            return None;
        };
        let seconds_per_unit = seconds?;
        let series = metric.main();
        let is_of_one_step = is_explicit || self.step_axis.spacing == 1.0;
        let goes_with_rate = metric.name.cadence == self.series.name.cadence
            && series.samples.len() == self.series.samples.len();
        if !is_of_one_step || !goes_with_rate {
            return None;
        }
        let values = self.steady_values(series).into_iter();
        let seconds: Vec<f64> = values.map(|value| value * seconds_per_unit).collect();
        (!is_elapsed_time(&seconds)).then_some(seconds)
    }
}
