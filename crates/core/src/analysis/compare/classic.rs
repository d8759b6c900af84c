//! The classic method of a sweep, which gives the numbers of PatrickStar's process_logs.py.
//!
//! It pools the values of all repeats and takes their plain mean.

use super::configuration::{Configuration, status_of};
use crate::analysis::health::Health;
use crate::common::stats::{self, Estimate};
use crate::formats::log::EventKind;
use crate::formats::log::measure::{Measure, Work};
use crate::log_facts::Status;
use crate::log_facts::metrics::Metric;
use crate::log_facts::speed::Unit;
use crate::runs::{Run, Runs};

/// The script reads the series whose label begins with this.
const LABEL_START: &str = "Tflops";

/// The figure of one cell of a sweep.
pub(super) struct CellRate {
    pub rate: Option<Estimate>,
    pub unit: Option<Unit>,
    /// The factor that turns it into the whole job's.
    pub devices: Option<f64>,
}

/// The values that the script takes from one run.
struct RunValues<'a> {
    metric: &'a Metric,
    values: Vec<f64>,
}

pub(super) fn cell_rate(configuration: &Configuration, runs: &Runs, health: &Health) -> CellRate {
    let of_runs: Vec<RunValues> = configuration
        .runs
        .iter()
        .filter(|id| status_of(**id, health) != Status::Failed)
        .filter_map(|id| RunValues::new(&runs[*id]))
        .collect();
    let Some(RunValues { metric, .. }) = of_runs.first() else {
        return CellRate {
            rate: None,
            unit: None,
            devices: None,
        };
    };
    let pooled: Vec<f64> = of_runs
        .iter()
        .flat_map(|run| &run.values)
        .copied()
        .collect();
    let rate = estimate(&pooled);
    match &metric.measure {
        Measure::Rate {
            unit,
            work: Work::Flops,
            ..
        } => CellRate {
            rate,
            unit: Some(Unit::from_spelling(unit)),
            devices: configuration.gpus.map(|gpus| gpus as f64),
        },
        Measure::Rate { .. } => CellRate {
            rate,
            unit: configuration.unit.clone(),
            devices: configuration.devices(),
        },
        // The mean of a step time is no rate, so it has no total.
        _ => CellRate {
            rate,
            unit: Some(Unit::unknown(&metric.title)),
            devices: None,
        },
    }
}

impl<'a> RunValues<'a> {
    /// Takes the Tflops, or else the series of the throughput. The warm-up's lines are left out,
    /// and then the first and the last value.
    fn new(run: &'a Run) -> Option<Self> {
        let log = run.timed_log()?;
        let metric = log
            .metrics
            .iter()
            .filter(|metric| metric.name.label.starts_with(LABEL_START))
            .max_by_key(|metric| metric.total.count)
            .or(log.metrics.get(log.speed.as_ref()?.metric))?;
        let warmup_lines = log.log.events.meaning(&[EventKind::WarmUp]);
        let warmup_end = warmup_lines.iter().map(|event| event.offset).max();
        let after_warmup: Vec<f64> = metric
            .main()
            .samples
            .iter()
            .filter(|(point, _)| warmup_end.is_none_or(|end| point.offset > end))
            .map(|(_, values)| values.mean())
            .collect();
        let [_, values @ .., _] = &after_warmup[..] else {
            return None;
        };
        Some(Self {
            metric,
            values: values.to_vec(),
        })
    }
}

/// The mean with the script's t interval. That is too narrow, since it uses the population's
/// standard deviation and takes neighbouring steps for independent.
fn estimate(values: &[f64]) -> Option<Estimate> {
    let count = values.len() as f64;
    let mean = stats::mean(values);
    let squares = stats::variance(values) * (count - 1.0);
    let margin = stats::t_95(count - 1.0) * squares.sqrt() / count;
    let interval = margin.is_finite().then_some([mean - margin, mean + margin]);
    mean.is_finite().then_some(Estimate {
        value: mean,
        interval,
    })
}
