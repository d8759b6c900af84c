//! The JSON's `configurations`.

use super::legacy::{each, moved, object};
use super::throughput::ends;
use crate::Analysis;
use crate::analysis::compare::comparison::Comparison;
use crate::analysis::compare::configuration::Configuration;
use crate::analysis::compare::sweep::SweepCell;
use serde_json::Value;

// TEMPORARY: each value needs a type.
#[derive(serde::Serialize)]
pub(super) struct Fields<'a> {
    configurations: Value,
    comparisons: Value,
    sweep: Value,
    pending: Value,
    #[serde(skip)]
    borrows: std::marker::PhantomData<&'a ()>,
}

pub(super) fn fields(analysis: &Analysis) -> Fields<'_> {
    Fields {
        configurations: (each(analysis.comparisons.configurations, configuration)).into(),
        comparisons: (each(&analysis.comparisons.comparisons, comparison)).into(),
        sweep: (each(&analysis.comparisons.sweep.cells, sweep_cell)).into(),
        pending: (each(
            analysis.comparisons.sweep.pending(),
            |cell| object! {"model": cell.model, "parameters": cell.values},
        ))
        .into(),
        borrows: std::marker::PhantomData,
    }
}

fn configuration(configuration: &Configuration) -> Value {
    let history = configuration.history.as_ref().map(|history| {
        let first_bad = history.first_bad.map(|night| &history.nights[night].0);
        object!{"nights": history.nights.len(), "trend": history.trend.value, "noise_floor": history.noise_floor, "first_bad": first_bad}
    });
    object! {"name": configuration.name, "runs": each(&configuration.runs, |run| run.name.as_str().into()), "history": history}
}

fn comparison(
    Comparison {
        base,
        other,
        ratio,
        outcome,
        repeats_needed,
        ..
    }: &Comparison,
) -> Value {
    let [low, high] = ends(ratio.clone().ok());
    object! {
        "base": base.name, "other": other.name, "ratio": ratio.as_ref().ok().map(|ratio| ratio.value), "low": low, "high": high,
        "verdict": outcome,
        "reason": ratio.as_ref().err(),
        "repeats_needed": repeats_needed,
        "changes": each(crate::analysis::compare::changes::changes(base, other), |change| object!{"name": change.name, "base": change.values[0].0, "other": change.values[1].0}),
    }
}

fn sweep_cell(cell: &SweepCell) -> Value {
    let ([low, high], configuration) = (ends(cell.rate), cell.configuration);
    object! {
        "model": configuration.parameters.model, "batch_size": cell.batch_size(), "gpus": configuration.gpus, "status": configuration.status(),
        "mean": cell.rate.map(|rate| rate.value), "low": low, "high": high,
        "unit": cell.unit,
        "total": cell.total.map(|total| total.value),
        "efficiency": cell.efficiency,
        "runs": configuration.runs.len(),
        "parameters": configuration.parameters.values,
    }
}
