//! Finds the cells of a sweep's grid that have no log yet.

use std::collections::{BTreeMap, BTreeSet};

use joblens_report::text::natural_order;

use super::parameters::{GPUS, NODES, Parameters};
use super::sweep::SweepCell;

/// Missing cells are looked for among this many combinations.
const MAX_GRID_SIZE: usize = 10_000;

pub(super) fn pending(cells: &[SweepCell]) -> Vec<Parameters> {
    let mut present: Vec<Parameters> = cells
        .iter()
        .map(|cell| cell.configuration.parameters.clone())
        .collect();
    // Names with other parameters belong to another experiment.
    let have_same_keys = |pair: &[Parameters]| pair[0].values.keys().eq(pair[1].values.keys());
    if !present.windows(2).all(have_same_keys) {
        return Vec::new();
    }
    // The nodes follow from the GPUs.
    for parameters in &mut present {
        if parameters.values.contains_key(GPUS) {
            parameters.values.remove(NODES);
        }
    }
    let mut grid = combinations(&present);
    let present: BTreeSet<Parameters> = present.into_iter().collect();
    grid.retain(|cell| !present.contains(cell));
    grid
}

/// All combinations of the models and values that occur. Each of `present` has the same keys.
fn combinations(present: &[Parameters]) -> Vec<Parameters> {
    let Some(first) = present.first() else {
        return Vec::new();
    };
    let mut grid: Vec<Parameters> = present
        .iter()
        .map(|one| Parameters {
            model: one.model.clone(),
            values: BTreeMap::new(),
        })
        .collect();
    grid.dedup();
    for key in first.values.keys() {
        let distinct: BTreeSet<&String> = present.iter().map(|one| &one.values[key]).collect();
        let mut values: Vec<&String> = distinct.into_iter().collect();
        values.sort_by(|a, b| natural_order(a, b));
        grid = grid
            .iter()
            .flat_map(|cell| values.iter().map(|value| cell.with_value(key, value)))
            .take(MAX_GRID_SIZE)
            .collect();
    }
    grid
}
