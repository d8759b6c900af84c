//! The JSON's `configurations`, `comparisons`, `sweep` and `pending`.

use std::collections::BTreeMap;

use serde::Serialize;

use super::throughput::Interval;
use crate::Analysis;
use crate::analysis::compare;
use crate::log_facts::Status;
use crate::output::report::compare::changes::{change_name, change_values};
use crate::output::report::compare::standings::format_unranked;
use crate::output::report::compare::wording::{format_no_ratio, format_unit, outcome_name};

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(super) struct Fields<'a> {
    /// The runs, with those that repeat each other taken together.
    configurations: Vec<Configuration<'a>>,
    /// The speed of each configuration against the baseline. Empty without a baseline.
    comparisons: Vec<Comparison<'a>>,
    /// Sorted by model, batch size and GPUs.
    sweep: Vec<SweepCell<'a>>,
    /// The cells of the sweep's grid that have no log yet.
    pending: Vec<PendingCell<'a>>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Configuration<'a> {
    name: &'a str,
    /// The names of its runs.
    runs: Vec<&'a str>,
    /// Its speed over time, if its runs are dated nights.
    history: Option<History<'a>>,
    /// Its place by speed among those that count the same work, if there is no baseline.
    rank: Option<usize>,
    /// Why it is neither ranked nor compared.
    reason: Option<String>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct History<'a> {
    nights: usize,
    /// A night's rate over that of the night before.
    trend: f64,
    /// How far a night may fall by chance, as the logarithm of a ratio of rates.
    noise_floor: f64,
    /// The date from which all nights lie below the noise floor.
    first_bad: Option<&'a str>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Comparison<'a> {
    base: &'a str,
    other: &'a str,
    /// The other's rate over the base's.
    ratio: Option<f64>,
    #[serde(flatten)]
    interval: Interval,
    /// The speed of the other. `same` means that the interval lies within the tolerance.
    #[cfg_attr(test, schemars(with = "compare::Outcome"))]
    verdict: &'static str,
    /// Why there is no ratio.
    reason: Option<String>,
    /// The runs on each side that would settle an unclear verdict.
    repeats_needed: Option<u64>,
    /// What else differs between the two.
    changes: Vec<Change<'a>>,
}

#[derive(Serialize)]
#[cfg_attr(
    test,
    derive(schemars::JsonSchema),
    schemars(rename = "ConfigurationChange")
)]
struct Change<'a> {
    name: &'a str,
    base: String,
    other: String,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct SweepCell<'a> {
    model: &'a str,
    batch_size: Option<u64>,
    gpus: Option<u64>,
    status: Status,
    /// The rate as logged, in `unit`. Null if every run failed.
    mean: Option<f64>,
    #[serde(flatten)]
    interval: Interval,
    unit: String,
    /// The rate of all devices together.
    total: Option<f64>,
    /// `total` over what the model's smallest size would give if it scaled perfectly.
    efficiency: Option<f64>,
    /// The number of repeats.
    runs: usize,
    /// The `key_value` parts of the runs' paths.
    parameters: &'a BTreeMap<String, String>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct PendingCell<'a> {
    model: &'a str,
    parameters: &'a BTreeMap<String, String>,
}

pub(super) fn fields(analysis: &Analysis) -> Fields<'_> {
    let found = &analysis.comparisons;
    let configurations = found.configurations.iter();
    Fields {
        configurations: configurations
            .map(|one| configuration(one, analysis))
            .collect(),
        comparisons: found.comparisons.iter().map(comparison).collect(),
        sweep: found.sweep.cells.iter().map(sweep_cell).collect(),
        pending: found.sweep.pending.iter().map(pending_cell).collect(),
    }
}

fn configuration<'a>(
    found: &'a compare::Configuration,
    analysis: &'a Analysis,
) -> Configuration<'a> {
    let Analysis {
        runs, comparisons, ..
    } = analysis;
    let mut left_out = comparisons.left_out.iter();
    let left_out = left_out.find(|one| one.configuration.name == found.name);
    let mut unranked = comparisons.standings.unranked.iter();
    let unranked =
        unranked.find(|(one, _)| one.name == found.name && comparisons.configurations.len() > 1);
    Configuration {
        name: &found.name,
        runs: found
            .runs
            .iter()
            .map(|id| runs[*id].name.as_str())
            .collect(),
        history: found.history.as_ref().map(history),
        rank: comparisons.standings.rank_of(found),
        reason: left_out
            .map(|one| format_no_ratio(&one.reason))
            .or_else(|| unranked.map(|(_, reason)| format_unranked(reason))),
    }
}

fn history(found: &compare::History) -> History<'_> {
    History {
        nights: found.nights.len(),
        trend: found.trend.value,
        noise_floor: found.noise_floor,
        first_bad: found.first_bad_night().map(|night| night.date.as_str()),
    }
}

fn comparison(found: &compare::Comparison) -> Comparison<'_> {
    let ratio = found.ratio.as_ref().ok();
    Comparison {
        base: &found.base.name,
        other: &found.other.name,
        ratio: ratio.map(|ratio| ratio.estimate.value),
        interval: Interval::new(ratio.map(|ratio| ratio.estimate)),
        verdict: outcome_name(found.outcome()),
        reason: found.ratio.as_ref().err().map(format_no_ratio),
        repeats_needed: ratio.and_then(|ratio| ratio.repeats_needed),
        changes: found.changes.iter().map(change).collect(),
    }
}

fn change(found: &compare::Change) -> Change<'_> {
    let values = change_values(found);
    Change {
        name: change_name(found),
        base: values.base.as_str().into(),
        other: values.other.as_str().into(),
    }
}

fn sweep_cell(cell: &compare::SweepCell) -> SweepCell<'_> {
    let configuration = &cell.configuration;
    SweepCell {
        model: cell.model(),
        batch_size: cell.batch_size(),
        gpus: configuration.gpus,
        status: configuration.status,
        mean: cell.rate.map(|rate| rate.value),
        interval: Interval::new(cell.rate),
        unit: format_unit(cell.unit.as_ref()),
        total: cell.total.map(|total| total.value),
        efficiency: cell.efficiency,
        runs: configuration.runs.len(),
        parameters: &configuration.parameters.values,
    }
}

fn pending_cell(parameters: &compare::Parameters) -> PendingCell<'_> {
    PendingCell {
        model: &parameters.model,
        parameters: &parameters.values,
    }
}
