//! The table that has a row for each run.

use std::collections::BTreeSet;

use joblens_report::text::{counted, shortened};
use joblens_report::{Cell, Control, Evidence, Report, RunId, SettingKey, Table, number};

use crate::Analysis;
use crate::analysis::differences::Difference;
use crate::analysis::waste::TotalRate;
use crate::output::report::activity;
use crate::output::report::learning::place_name;
use crate::runs::{Run, Setting};

/// The table has a column for this many settings.
const MAX_SETTINGS: usize = 12;
/// The characters that are shown of a setting's value.
const MAX_VALUE: usize = 30;

pub(super) fn table(
    analysis: &Analysis,
    differences: &[Difference],
    grouped_by: Option<&Difference>,
) -> Table {
    let others = differences
        .iter()
        .filter(|own| Some(own.name) != grouped_by.map(|by| by.name));
    let shown: Vec<&Difference> = grouped_by
        .into_iter()
        .chain(others)
        .take(MAX_SETTINGS)
        .collect();
    let order: Vec<usize> = match grouped_by {
        Some(setting) => setting
            .groups()
            .into_iter()
            .flat_map(|(_, runs)| runs)
            .collect(),
        None => (0..analysis.runs.all.len()).collect(),
    };
    let labels = analysis.learning.judged().map(|(_, own)| &*own.curve.label);
    let shared_label = match Vec::from_iter(BTreeSet::from_iter(labels))[..] {
        [only] => Some(only),
        _ => None,
    };
    let rows = order.into_iter().map(|position| {
        let run = &analysis.runs[RunId(position)];
        let usage = analysis.waste.of(run.id);
        let mut cells = vec![
            name_cell(run),
            status_cell(run, analysis),
            rate_cell(run, usage.total_rate.as_ref()),
        ];
        cells.extend(best_cells(run, analysis, shared_label.is_some()));
        cells.extend([
            usage.devices.map_or_else(Cell::unknown, Cell::count),
            usage.seconds.map_or_else(Cell::unknown, Cell::duration),
            hours_cell(usage.gpu_hours()),
        ]);
        cells.extend(shown.iter().map(|own| setting_cell(own.values[position])));
        cells
    });
    let best = format!("Best {}", shared_label.unwrap_or("metric"));
    let mut columns = vec![
        "Run",
        "Status",
        "Total rate",
        &best,
        "At",
        "Devices",
        "Duration",
        "GPU-hours",
    ];
    columns.extend(shown.iter().map(|own| own.name));
    let mut notes = Vec::new();
    if analysis
        .runs
        .all
        .iter()
        .any(|run| run.speed().is_some() && analysis.waste.of(run.id).total_rate.is_none())
    {
        notes.push("A rate “as logged” may be that of one device.".to_owned());
    }
    if differences.len() > shown.len() {
        let further = counted(differences.len() - shown.len(), "more setting");
        notes.push(format!("The runs differ in {further}, which the JSON has."));
    }
    Table::new("Runs", &columns, rows)
        .id(Report::RUNS_TABLE)
        .note(notes.join(" "))
        .without_empty_columns()
}

pub(crate) fn name_cell(run: &Run) -> Cell {
    let label = format!("Name of {}", run.name);
    let key = SettingKey::RunName(run.given_name.clone());
    Cell::from(&run.name).control(Control::text(label, key, &run.name))
}

/// The status of a run that has a cause leads to its line.
fn status_cell(run: &Run, analysis: &Analysis) -> Cell {
    let verdict = &analysis.health.of(run.id).verdict;
    let cell = activity::status_cell(run, analysis);
    let Some(cause) = &verdict.cause else {
        return cell;
    };
    Cell::from(format!(
        "{}: {}",
        cell.text.as_str(),
        <&str>::from(cause.kind)
    ))
    .tone(cell.tone)
    .evidence(Evidence::new(&cause.path, cause.line))
}

/// A rate with about three digits, as in "1.25M tokens/s".
pub(super) fn rate_with_unit(value: f64, unit: String) -> Cell {
    let amount = match value {
        1e6.. => format!("{}M", number::significant(value / 1e6, 3)),
        1e4.. => format!("{}k", number::significant(value / 1e3, 3)),
        // From here on it would be rounded to "100.0", which has a digit too many.
        99.95.. => number::fixed(value, 0),
        _ => number::significant(value, 3),
    };
    Cell::number(value, format!("{amount} {unit}")).unit(unit)
}

fn rate_cell(run: &Run, total: Option<&TotalRate>) -> Cell {
    match (total, run.speed()) {
        (Some(total), _) => rate_with_unit(total.value, total.unit.to_string()),
        (None, Some(speed)) => {
            rate_with_unit(speed.rate.value, format!("{} as logged", speed.unit))
        }
        (None, None) => Cell::unknown(),
    }
}

pub(super) fn hours_cell(hours: Option<f64>) -> Cell {
    hours.map_or_else(Cell::unknown, |hours| {
        Cell::number(hours, number::significant(hours, 3))
    })
}

fn best_cells(run: &Run, analysis: &Analysis, is_label_in_title: bool) -> [Cell; 2] {
    let Some(own) = analysis.learning.of(run.id) else {
        return [Cell::unknown(), Cell::unknown()];
    };
    let best = &own.best;
    let mut value = Cell::measure(best.value);
    if !is_label_in_title {
        let text = format!("{} {}", own.curve.label, value.text.as_str());
        value = Cell::number(best.value, text).unit(&own.curve.label);
    }
    let place = match (place_name(best.place), best.place.step, best.place.epoch) {
        (Some(name), Some(step), _) => Cell::number(step, name).unit("step"),
        (Some(name), None, Some(epoch)) => Cell::number(epoch, name).unit("epoch"),
        _ => Cell::unknown(),
    };
    [value.evidence(Evidence::new(&best.path, best.line)), place]
}

fn setting_cell(setting: Option<Setting>) -> Cell {
    setting.map_or_else(Cell::unknown, |own| value_cell(own.value))
}

/// A value that is a number sorts as one.
pub(super) fn value_cell(value: &str) -> Cell {
    let cell = Cell::quote(shortened(value, MAX_VALUE));
    match value.parse::<f64>() {
        Ok(number) => Cell::number(number, cell.text),
        Err(_) => cell,
    }
}
