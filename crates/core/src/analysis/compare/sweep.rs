//! Configurations as cells of a grid of model, batch size, GPUs and whatever else their names give.

use std::collections::{BTreeMap, BTreeSet};

use joblens_report::Settings;
use joblens_report::text::natural_order;

use super::configuration::Configuration;
use super::names::{BATCH_SIZE, GPUS, NODES, Parameters};
use crate::common::stats;
use crate::common::stats::Estimate;
use crate::formats::log::EventKind;
use crate::formats::log::measure::{Measure, Work};
use crate::log_facts::Status;
use crate::log_facts::metrics::Metric;
use crate::runs::Run;

const LARGEST_GRID: usize = 10_000;

pub(crate) struct Sweep<'a> {
    /// By model, batch size and GPUs.
    pub cells: Vec<SweepCell<'a>>,
    pub(crate) is_classic: bool,
}

pub(crate) struct SweepCell<'a> {
    pub configuration: &'a Configuration<'a>,
    /// As logged; absent if every run failed.
    pub rate: Option<Estimate>,
    pub unit: String,
    /// Of all devices together.
    pub total: Option<Estimate>,
    /// The total, over what the smallest size of the same model would give if it scaled perfectly.
    pub efficiency: Option<f64>,
}

impl SweepCell<'_> {
    pub(crate) fn batch_size(&self) -> Option<u64> {
        self.configuration.parameters.number(BATCH_SIZE)
    }

    /// GPUs, or nodes where only they are known.
    pub(crate) fn size(&self) -> Option<u64> {
        self.configuration
            .gpus
            .or(self.configuration.parameters.number(NODES))
    }

    /// The same for cells that differ only in size.
    pub(crate) fn scaling_name(&self) -> String {
        let mut parameters = self.configuration.parameters.clone();
        parameters
            .values
            .retain(|key, _| key != GPUS && key != NODES);
        parameters.spelled()
    }
}

impl Parameters {
    pub(crate) fn spelled(&self) -> String {
        let values = self
            .values
            .iter()
            .map(|(key, value)| format!("{key}={value}"));
        [self.model.clone()]
            .into_iter()
            .chain(values)
            .collect::<Vec<_>>()
            .join(" ")
            .trim()
            .into()
    }
}

impl<'a> Sweep<'a> {
    /// Empty unless a method was asked for, or one model comes in two sizes or batch sizes.
    pub(crate) fn of(configurations: &'a [Configuration<'a>], settings: &Settings) -> Self {
        let method = settings.compare.sweep_method;
        let is_cell = |configuration: &&Configuration| {
            [GPUS, NODES, BATCH_SIZE]
                .iter()
                .any(|key| configuration.parameters.number(key).is_some())
        };
        let named: Vec<&Configuration> = configurations.iter().filter(is_cell).collect();
        let has_sibling = |cell: &&Configuration| {
            named
                .iter()
                .filter(|other| other.parameters.model == cell.parameters.model)
                .count()
                > 1
        };
        let members = match method {
            Some(_) if named.is_empty() => configurations.iter().collect(),
            Some(_) => named,
            None if named.iter().any(has_sibling) && settings.runs.sides.is_empty() => named,
            None => Vec::new(),
        };
        let is_classic = method == Some(joblens_report::settings::SweepMethod::Classic);
        let mut cells: Vec<SweepCell> = members
            .into_iter()
            .map(|configuration| cell(configuration, is_classic))
            .collect();
        cells.sort_by(|a, b| {
            natural_order(
                &a.configuration.parameters.model,
                &b.configuration.parameters.model,
            )
            .then((a.batch_size(), a.size()).cmp(&(b.batch_size(), b.size())))
        });
        let mut smallest: BTreeMap<(String, String), (f64, usize)> = BTreeMap::new();
        let per_device = |cell: &SweepCell| Some(cell.total?.value / cell.size()? as f64);
        for cell in &cells {
            per_device(cell).inspect(|rate| {
                smallest
                    .entry((cell.scaling_name(), cell.unit.clone()))
                    .or_insert((*rate, 0))
                    .1 += 1
            });
        }
        for cell in &mut cells {
            let ideal = smallest
                .get(&(cell.scaling_name(), cell.unit.clone()))
                .filter(|(_, count)| *count > 1);
            cell.efficiency = per_device(cell)
                .zip(ideal)
                .map(|(rate, (ideal, _))| rate / ideal);
        }
        Self { cells, is_classic }
    }

    /// The cells, among all combinations of the values that occur, that have no log at all. A failed or empty log is one.
    pub(crate) fn pending(&self) -> Vec<Parameters> {
        let present: Vec<&Parameters> = self
            .cells
            .iter()
            .map(|cell| &cell.configuration.parameters)
            .collect();
        // Names of another form are another experiment. The nodes follow from the GPUs.
        let keys = |parameters: &Parameters| parameters.values.keys().cloned().collect::<Vec<_>>();
        let Some(form) = present
            .first()
            .map(|first| keys(first))
            .filter(|form| present.iter().all(|other| keys(other) == *form))
        else {
            return Vec::new();
        };
        let mut models: Vec<&String> = present.iter().map(|parameters| &parameters.model).collect();
        models.dedup();
        let mut grid: Vec<Parameters> = models
            .into_iter()
            .map(|model| Parameters {
                model: model.clone(),
                ..Parameters::default()
            })
            .collect();
        for key in form
            .iter()
            .filter(|key| *key != NODES || !form.iter().any(|key| key == GPUS))
        {
            let mut values: Vec<&String> = present
                .iter()
                .map(|parameters| &parameters.values[key])
                .collect::<BTreeSet<_>>()
                .into_iter()
                .collect();
            values.sort_by(|a, b| natural_order(a, b));
            let with = |cell: &Parameters, value: &String| {
                let mut cell = cell.clone();
                cell.values.insert(key.clone(), value.clone());
                cell
            };
            grid = grid
                .iter()
                .flat_map(|cell| values.iter().map(|value| with(cell, value)))
                .take(LARGEST_GRID)
                .collect();
        }
        grid.retain(|cell| {
            !present.iter().any(|run| {
                run.model == cell.model
                    && cell
                        .values
                        .iter()
                        .all(|(key, value)| run.values[key] == *value)
            })
        });
        grid
    }
}

fn cell<'a>(configuration: &'a Configuration<'a>, is_classic: bool) -> SweepCell<'a> {
    let mut cell = SweepCell {
        configuration,
        rate: None,
        unit: configuration.unit().unwrap_or_default().into(),
        total: None,
        efficiency: None,
    };
    if configuration.status() == Status::Failed {
        return cell;
    }
    let mut devices = configuration.devices();
    cell.rate = configuration.rate();
    if is_classic {
        let runs = configuration
            .runs
            .iter()
            .filter(|run| configuration.verdict(run).status != Status::Failed);
        let samples: Vec<(&Metric, Vec<f64>)> =
            runs.filter_map(|run| classic_values(run)).collect();
        cell.rate = classic_estimate(
            &samples
                .iter()
                .flat_map(|(_, values)| values)
                .copied()
                .collect::<Vec<_>>(),
        );
        match samples.first().map(|(metric, _)| &metric.measure) {
            Some(Measure::Rate {
                unit,
                work: Work::Flops,
            }) => (cell.unit, devices) = (unit.clone(), configuration.gpus.map(|gpus| gpus as f64)),
            Some(Measure::Rate { .. }) => {}
            // The mean of a step time is no rate.
            _ => {
                (cell.unit, devices) = (
                    samples
                        .first()
                        .map(|(metric, _)| metric.title.clone())
                        .unwrap_or_default(),
                    None,
                )
            }
        }
    }
    cell.total = cell
        .rate
        .zip(devices)
        .map(|(rate, devices)| rate.times(devices));
    cell
}

/// As PatrickStar's process_logs.py takes them: the Tflops, without warm-up lines, the first and the last.
fn classic_values<'a>(run: &'a Run) -> Option<(&'a Metric, Vec<f64>)> {
    let log = run.timed_log()?;
    let metric = log
        .metrics
        .iter()
        .filter(|metric| metric.name.label.starts_with("Tflops"))
        .max_by_key(|metric| metric.total.count)
        .or(log.metrics.get(log.speed.as_ref()?.metric))?;
    let warm_until = log
        .log
        .events
        .meaning(&[EventKind::WarmUp])
        .iter()
        .map(|event| event.offset)
        .max();
    let values: Vec<f64> = metric
        .main()
        .samples
        .iter()
        .filter(|(point, _)| Some(point.offset) > warm_until)
        .map(|(_, pool)| pool.mean())
        .collect();
    Some((metric, values.get(1..values.len().checked_sub(1)?)?.into()))
}

/// The t interval with the population's deviation, which is too narrow twice over.
fn classic_estimate(values: &[f64]) -> Option<Estimate> {
    let (count, value) = (values.len() as f64, stats::mean(values));
    let margin =
        stats::t_95(count - 1.0) * (stats::variance(values) * (count - 1.0)).sqrt() / count;
    value.is_finite().then(|| Estimate {
        value,
        interval: margin
            .is_finite()
            .then_some([value - margin, value + margin]),
    })
}
