//! The sweep's best cells, its table and the cells that are not run yet.

use joblens_report::settings::SweepMethod;
use joblens_report::text::counted;
use joblens_report::{
    Block, Cell, Code, Control, Evidence, Finding, SettingKey, Tab, Table, TableId, Tone, number,
};

use super::scaling::{self, EFFICIENCY_NOTE};
use super::wording::{format_parameters, format_total_unit, format_unit};
use crate::Analysis;
use crate::analysis::compare::{Sweep, SweepCell};
use crate::analysis::health::Health;
use crate::formats::log::FailureKind;
use crate::output::report::estimates::{FormattedEstimate, estimate_cell};
use crate::output::report::tab::TabContent;

pub const SWEEP: TableId = TableId::new("sweep");
pub const PENDING: TableId = TableId::new("pending");

const UNFINISHED: Code = Code::new("sweep-unfinished");
const BEST_CELL: Code = Code::new("sweep-best");

/// The best cells of further models are only marked in the table.
const MAX_FINDINGS: usize = 3;

pub(super) fn add(analysis: &Analysis, content: &mut TabContent) {
    let sweep = &analysis.comparisons.sweep;
    if sweep.cells.is_empty() {
        return;
    }
    let best_cells = sweep.best_cells().into_iter().take(MAX_FINDINGS);
    content.findings.extend(best_cells.filter_map(finding));
    content.findings.extend(unfinished(sweep, &analysis.health));
    scaling::add(sweep, content);
    let method = Control::variant("Method", SettingKey::SweepMethod, sweep.method);
    content.blocks.push(Block::Controls(vec![method]));
    content.add_table(table(sweep, &analysis.health));
    let pending = sweep
        .pending
        .iter()
        .map(|cell| vec![format_parameters(cell).into()]);
    content.add_table(Table::new("Not run yet", &["Cell"], pending).id(PENDING));
}

fn finding(best: &SweepCell) -> Option<Finding> {
    let rate = best.total_or_rate()?;
    let unit = match best.total {
        Some(_) => format_total_unit(best.total_unit.as_ref()),
        None => format_unit(best.unit.as_ref()),
    };
    let text = format!(
        "The best configuration is {}, at {}.",
        format_parameters(&best.configuration.parameters),
        FormattedEstimate::new(rate).with_unit(&unit)
    );
    let finding = Finding::new(BEST_CELL, Tone::Neutral, Tab::Compare, text)
        .with_interval(rate.interval.is_some())
        .table(SWEEP);
    Some(match best.efficiency.map(number::percent) {
        Some(share) => finding.detail(format!(
            "That is {share} of ideal scaling from the smallest size."
        )),
        None => finding,
    })
}

/// A cell whose rate comes from its one run that survived must not pass for a safe one.
fn unfinished(sweep: &Sweep, health: &Health) -> Option<Finding> {
    let mut troubled = sweep
        .cells
        .iter()
        .filter_map(|cell| Some((cell, trouble(cell, health)?)));
    let (cell, what) = troubled.next()?;
    let name = format_parameters(&cell.configuration.parameters);
    let more = match troubled.count() {
        0 => String::new(),
        count => format!("The table marks {} like it.", counted(count, "more cell")),
    };
    let finding = Finding::new(
        UNFINISHED,
        Tone::Warning,
        Tab::Compare,
        format!("{name}: {what}."),
    );
    Some(finding.detail(more).table(SWEEP))
}

/// Gives "failed: out of memory", "2 of 3 runs failed", or nothing for a sound cell.
fn trouble(cell: &SweepCell, health: &Health) -> Option<String> {
    let runs = &cell.configuration.runs;
    let causes = runs
        .iter()
        .filter_map(|id| health.of(*id).verdict.cause.as_ref());
    let causes: Vec<_> = causes.collect();
    let Some(first) = causes.first() else {
        return cell.rate.is_none().then(|| "no throughput".into());
    };
    let why = match first.kind {
        FailureKind::GpuOom | FailureKind::HostOom => ": out of memory",
        _ => "",
    };
    Some(match causes.len() {
        count if count == runs.len() => format!("failed{why}"),
        count => format!("{count} of {} failed{why}", counted(runs.len(), "run")),
    })
}

fn table(sweep: &Sweep, health: &Health) -> Table {
    let varied = sweep.other_varied_parameters();
    let mut columns = vec!["Model", "Batch size", "GPUs"];
    columns.extend(&varied);
    columns.extend([
        "Throughput",
        "95% interval",
        "Unit",
        "In all",
        "Efficiency",
        "Runs",
        "Result",
    ]);
    let method_note = match sweep.method {
        SweepMethod::Classic => {
            "As process_logs.py has it: the plain mean without the first and the last step. \
            Its interval is too narrow."
        }
        SweepMethod::Steady => {
            "Repeats are pooled, and are the unit of the interval. \
            For the total, per-device figures are multiplied by the devices, and steps of \
            different sizes by their samples."
        }
    };
    let rows = sweep.cells.iter().map(|cell| row(cell, &varied, health));
    Table::new("Sweep", &columns, rows)
        .id(SWEEP)
        .note(format!("{method_note} {EFFICIENCY_NOTE}"))
        .without_empty_columns()
}

fn row(cell: &SweepCell, varied: &[&str], health: &Health) -> Vec<Cell> {
    let configuration = &cell.configuration;
    let mut row = vec![
        Cell::from(cell.model()),
        cell.batch_size().map_or_else(Cell::unknown, Cell::count),
        configuration.gpus.map_or_else(Cell::unknown, Cell::count),
    ];
    for &key in varied {
        let value = configuration.parameters.values.get(key);
        row.push(value.map_or_else(Cell::unknown, |value| parameter_cell(value)));
    }
    let interval = cell
        .rate
        .and_then(|rate| FormattedEstimate::new(rate).interval);
    let efficiency = cell.efficiency.map(Cell::share);
    row.extend([
        estimate_cell(cell.rate),
        interval.map_or_else(Cell::unknown, Cell::from),
        unit_cell(cell),
        estimate_cell(cell.total),
        efficiency.unwrap_or_else(Cell::unknown),
        Cell::count(configuration.runs.len() as u64),
        result_cell(cell, health),
    ]);
    row
}

/// A value that is a number sorts as one.
fn parameter_cell(text: &str) -> Cell {
    match text.parse::<f64>() {
        Ok(value) if value.is_finite() => Cell::number(value, text),
        _ => text.into(),
    }
}

/// A framework's rate may be per device without a unit that says so.
fn unit_cell(cell: &SweepCell) -> Cell {
    match &cell.unit {
        Some(unit) if cell.configuration.is_per_device() => {
            unit.for_one_device().to_string().into()
        }
        unit => format_unit(unit.as_ref()).into(),
    }
}

fn result_cell(cell: &SweepCell, health: &Health) -> Cell {
    let Some(what) = trouble(cell, health) else {
        let best = cell.is_best.then(|| Cell::from("best").tone(Tone::Good));
        return best.unwrap_or_default();
    };
    let text = if cell.is_best {
        format!("best, but {what}")
    } else {
        what
    };
    let mut runs = cell.configuration.runs.iter();
    match runs.find_map(|id| health.of(*id).verdict.cause.as_ref()) {
        Some(cause) => Cell::from(text)
            .tone(Tone::Bad)
            .evidence(Evidence::new(&cause.path, cause.line)),
        None => Cell::from(text).tone(Tone::Warning),
    }
}
