//! Configurations as the cells of a grid: model, batch size, GPUs and what else their names give.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use joblens_report::Settings;
use joblens_report::settings::SweepMethod;
use joblens_report::text::natural_order;

use super::classic::{self, CellRate};
use super::configuration::Configuration;
use super::parameters::{BATCH_SIZE, GPUS, NODES, Parameters};
use super::pending::pending;
use crate::analysis::health::Health;
use crate::common::stats::Estimate;
use crate::log_facts::Status;
use crate::log_facts::speed::Unit;
use crate::runs::Runs;

pub(crate) struct Sweep {
    /// They are in the order of model, batch size and GPUs. There are none unless a method was
    /// asked for, or one model comes in two sizes or batch sizes.
    pub cells: Vec<SweepCell>,
    /// The combinations of the values that occur for which there is no log, not even a failed one.
    pub pending: Vec<Parameters>,
    pub method: SweepMethod,
}

pub(crate) struct SweepCell {
    pub configuration: Arc<Configuration>,
    /// The rate as logged. It is absent if every run failed.
    pub rate: Option<Estimate>,
    pub unit: Option<Unit>,
    /// The rate of all devices together.
    pub total: Option<Estimate>,
    /// It counts samples where the rate counts steps of different sizes.
    pub total_unit: Option<Unit>,
    /// The total, over what the smallest size of the same model would give if it scaled perfectly.
    pub efficiency: Option<f64>,
    /// Its model has several cells, and it is the fastest of those in its unit.
    pub is_best: bool,
}

impl Sweep {
    pub(super) fn new(
        configurations: &[Arc<Configuration>],
        runs: &Runs,
        health: &Health,
        settings: &Settings,
    ) -> Self {
        let method = settings.compare.sweep_method.unwrap_or(SweepMethod::Steady);
        let mut cells: Vec<SweepCell> = members(configurations, settings)
            .into_iter()
            .map(|configuration| SweepCell::new(configuration, method, runs, health))
            .collect();
        cells.sort_by(|a, b| {
            natural_order(a.model(), b.model())
                .then_with(|| a.batch_size().cmp(&b.batch_size()))
                .then_with(|| a.size().cmp(&b.size()))
        });
        for of_model in cells.chunk_by_mut(|a, b| a.model() == b.model()) {
            count_samples(of_model);
        }
        set_efficiencies(&mut cells);
        for position in best_positions(&cells) {
            cells[position].is_best = true;
        }
        Self {
            pending: pending(&cells),
            cells,
            method,
        }
    }

    /// The best cells, in the order of their models and units.
    pub(crate) fn best_cells(&self) -> Vec<&SweepCell> {
        let mut best: Vec<&SweepCell> = self.cells.iter().filter(|cell| cell.is_best).collect();
        best.sort_by_key(|cell| (cell.model(), &cell.unit));
        best
    }

    /// The parameters in which the cells differ, besides the GPUs and the batch size.
    pub(crate) fn other_varied_parameters(&self) -> Vec<&str> {
        let of_cells = || {
            self.cells
                .iter()
                .map(|cell| &cell.configuration.parameters.values)
        };
        let varies = |key: &str| {
            let values: BTreeSet<_> = of_cells().map(|values| values.get(key)).collect();
            values.len() > 1
        };
        let keys: BTreeSet<&String> = of_cells().flat_map(BTreeMap::keys).collect();
        keys.into_iter()
            .map(String::as_str)
            .filter(|key| ![GPUS, BATCH_SIZE].contains(key) && varies(key))
            .collect()
    }
}

impl SweepCell {
    fn new(
        configuration: &Arc<Configuration>,
        method: SweepMethod,
        runs: &Runs,
        health: &Health,
    ) -> Self {
        let has_failed = configuration.status == Status::Failed;
        let CellRate {
            rate,
            unit,
            devices,
        } = if method == SweepMethod::Classic && !has_failed {
            classic::cell_rate(configuration, runs, health)
        } else {
            CellRate {
                rate: configuration.rate().filter(|_| !has_failed),
                unit: configuration.unit.clone(),
                devices: configuration.devices(),
            }
        };
        Self {
            configuration: Arc::clone(configuration),
            rate,
            total_unit: unit.clone(),
            unit,
            total: rate.zip(devices).map(|(rate, devices)| rate.times(devices)),
            efficiency: None,
            is_best: false,
        }
    }

    pub(crate) fn model(&self) -> &str {
        &self.configuration.parameters.model
    }

    pub(crate) fn batch_size(&self) -> Option<u64> {
        self.configuration.parameters.batch_size()
    }

    /// The GPUs, or the nodes where only they are known.
    pub(crate) fn size(&self) -> Option<u64> {
        self.configuration
            .gpus
            .or(self.configuration.parameters.nodes())
    }

    /// The parameters that it shares with the cells that differ from it only in size.
    pub(crate) fn scaling_group(&self) -> Parameters {
        let mut parameters = self.configuration.parameters.clone();
        parameters.values.remove(GPUS);
        parameters.values.remove(NODES);
        parameters
    }

    /// The figure by which cells are ranked: the total, or else the rate as logged.
    pub(crate) fn total_or_rate(&self) -> Option<Estimate> {
        self.total.or(self.rate)
    }
}

/// The configurations that make up the sweep.
fn members<'a>(
    configurations: &'a [Arc<Configuration>],
    settings: &Settings,
) -> Vec<&'a Arc<Configuration>> {
    let with_sizes: Vec<&Arc<Configuration>> = configurations
        .iter()
        .filter(|configuration| configuration.parameters.has_size())
        .collect();
    let models: BTreeSet<&String> = with_sizes.iter().map(|one| &one.parameters.model).collect();
    let has_model_twice = models.len() < with_sizes.len();
    let is_asked = settings.compare.sweep_method.is_some();
    if is_asked && with_sizes.is_empty() {
        configurations.iter().collect()
    } else if is_asked || (has_model_twice && settings.runs.sides.is_empty()) {
        with_sizes
    } else {
        Vec::new()
    }
}

/// Steps of different sizes are not the same work. Their totals count samples, or else there are
/// none, and the cells are not ranked.
fn count_samples(cells: &mut [SweepCell]) {
    let sizes: BTreeSet<_> = cells.iter().map(SweepCell::size).collect();
    let batches: BTreeSet<_> = cells.iter().map(SweepCell::batch_size).collect();
    if sizes.len() == 1 && batches.len() == 1 {
        return;
    }
    for cell in cells
        .iter_mut()
        .filter(|cell| cell.unit == Some(Unit::steps()))
    {
        let batch = cell.configuration.measured.batch;
        let batch = batch.filter(|batch| batch.is_global || sizes.len() == 1);
        let rate = cell.rate.zip(batch);
        cell.total = rate.map(|(rate, batch)| rate.times(batch.samples as f64));
        cell.total_unit = batch.map(|_| Unit::samples());
    }
}

/// Holds each cell against the first, and so the smallest, of those that differ only in size.
fn set_efficiencies(cells: &mut [SweepCell]) {
    let mut groups: BTreeMap<_, Vec<(&mut SweepCell, f64)>> = BTreeMap::new();
    for cell in cells {
        if let (Some(total), Some(size)) = (cell.total, cell.size()) {
            let group = groups
                .entry((cell.scaling_group(), cell.total_unit.clone()))
                .or_default();
            group.push((cell, total.value / size as f64));
        }
    }
    for group in groups.into_values().filter(|group| group.len() > 1) {
        let (_, ideal_per_device) = group[0];
        for (cell, per_device) in group {
            cell.efficiency = Some(per_device / ideal_per_device);
        }
    }
}

/// The position of the fastest cell of each model and unit. Totals of different models or units say
/// nothing about each other, and a model's only cell is not its best.
fn best_positions(cells: &[SweepCell]) -> Vec<usize> {
    let mut cells_of_model: BTreeMap<&str, usize> = BTreeMap::new();
    let mut fastest = BTreeMap::new();
    for (position, cell) in cells.iter().enumerate() {
        *cells_of_model.entry(cell.model()).or_default() += 1;
        let rate = cell.total_or_rate().filter(|_| cell.total_unit.is_some());
        let Some(Estimate { value, .. }) = rate else {
            continue;
        };
        let (best_position, best_value) = fastest
            .entry((cell.model(), &cell.total_unit))
            .or_insert((position, value));
        if value > *best_value {
            *best_position = position;
            *best_value = value;
        }
    }
    fastest
        .into_values()
        .map(|(position, _)| position)
        .filter(|position| cells_of_model[cells[*position].model()] > 1)
        .collect()
}
