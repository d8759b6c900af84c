//! The table that has a row for each value of one setting.

use joblens_report::{Cell, RunId, Table};

use super::status_of;
use super::table::{hours_cell, rate_with_unit, value_cell};
use crate::Analysis;
use crate::analysis::differences::Difference;
use crate::common::stats::mean;
use crate::log_facts::Status;

pub(super) fn table(analysis: &Analysis, setting: &Difference) -> Table {
    let rows = setting.groups().into_iter().map(|(value, positions)| {
        let runs: Vec<RunId> = positions.into_iter().map(RunId).collect();
        let has_failed =
            |run: &&RunId| status_of(&analysis.runs[**run], analysis) == Status::Failed;
        let hours = runs.iter().map(|run| analysis.waste.of(*run).gpu_hours());
        let [best, mean_of_best] = result_cells(analysis, &runs);
        vec![
            value.map_or_else(|| Cell::from("not stated"), value_cell),
            Cell::count(runs.len() as u64),
            Cell::count(runs.iter().filter(has_failed).count() as u64),
            mean_rate(analysis, &runs).unwrap_or_else(Cell::unknown),
            best,
            mean_of_best,
            hours_cell(hours.sum()),
        ]
    });
    let metric = analysis
        .learning
        .rankings
        .first()
        .and_then(|own| analysis.learning.of(own.best_run()));
    let label = metric.map_or("metric", |own| &own.curve.label);
    let best = format!("Best {label}");
    let mean = format!("Mean best {label}");
    let columns = [
        setting.name,
        "Runs",
        "Failed",
        "Mean total rate",
        &best,
        &mean,
        "GPU-hours",
    ];
    Table::new(format!("Runs by {}", setting.name), &columns, rows).without_empty_columns()
}

/// It is absent unless the runs that have a total rate agree on its unit.
fn mean_rate(analysis: &Analysis, runs: &[RunId]) -> Option<Cell> {
    let rates = runs
        .iter()
        .filter_map(|run| analysis.waste.of(*run).total_rate.as_ref());
    let unit = &rates.clone().next()?.unit;
    let values = rates.map(|own| (own.unit == *unit).then_some(own.value));
    let values: Vec<f64> = values.collect::<Option<_>>()?;
    Some(rate_with_unit(mean(&values), unit.to_string()))
}

/// The best result and the mean of the runs' best. Only runs of the largest task count.
fn result_cells(analysis: &Analysis, runs: &[RunId]) -> [Cell; 2] {
    let learning = &analysis.learning;
    let ranked = learning
        .rankings
        .iter()
        .take(1)
        .flat_map(|ranking| ranking.runs());
    let judged: Vec<_> = ranked
        .filter(|run| runs.contains(run))
        .filter_map(|run| learning.of(run))
        .collect();
    let values: Vec<f64> = judged.iter().map(|own| own.best.value).collect();
    let best = judged
        .iter()
        .min_by(|a, b| a.goal.order(a.best.value, b.best.value));
    [
        Cell::measure(best.map(|own| own.best.value)),
        Cell::measure(best.map(|_| mean(&values))),
    ]
}
