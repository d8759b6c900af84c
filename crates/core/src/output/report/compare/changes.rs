//! The words and the table for what differs between two configurations.

use joblens_report::{Cell, Evidence, Table, Text, number, text};

use crate::analysis::compare::{Argument, Change, Comparison, Pair};

/// A finding names this many changes.
const MAX_NAMED: usize = 3;
/// A table lists this many.
const MAX_LISTED: usize = 60;

pub(crate) fn change_name(change: &Change) -> &str {
    match change {
        Change::WorldSize(_) => "world size",
        Change::DataWait(_) => "data wait in a step",
        Change::Compute(_) => "compute in a step",
        Change::Argument { name, .. } => name,
    }
}

/// The two values of a change. Those of an argument are the log's own words.
pub(crate) fn change_values(change: &Change) -> Pair<Text> {
    match change {
        Change::WorldSize(sizes) => sizes.map(|size| number::count(*size).into()),
        Change::DataWait(times) | Change::Compute(times) => {
            times.map(|seconds| number::duration(*seconds).into())
        }
        Change::Argument { values, .. } => values.map(|one| Text::verbatim(&one.value)),
    }
}

/// The first few changes that the user made, if there are any. Measured times are not among them.
pub(super) fn summary(changes: &[Change]) -> Option<Text> {
    let clause = |change: &Change| {
        let values = match change {
            Change::WorldSize(_) => change_values(change).map(|size| text!["“", size.clone(), "”"]),
            Change::Argument { values, .. } => values.map(|one| Text::quoted(&one.value)),
            Change::DataWait(_) | Change::Compute(_) => return None,
        };
        let name = change_name(change);
        Some(text![name, " from ", values.base, " to ", values.other])
    };
    let clauses = Text::join(changes.iter().filter_map(clause).take(MAX_NAMED), ", ");
    (!clauses.is_empty()).then_some(clauses)
}

pub(super) fn table(comparison: &Comparison) -> Table {
    let Comparison {
        base,
        other,
        changes,
        ..
    } = comparison;
    let table = Table::new(
        format!("What changed in {}", other.name),
        &["What", &base.name, &other.name],
        changes.iter().take(MAX_LISTED).map(row),
    );
    if changes.len() > MAX_LISTED {
        table.note(format!("The first {MAX_LISTED} of {}.", changes.len()))
    } else {
        table
    }
}

fn row(change: &Change) -> Vec<Cell> {
    let cells = match change {
        Change::Argument { values, .. } => values.map(argument_cell),
        _ => change_values(change).map(|value| Cell::from(value.clone())),
    };
    vec![change_name(change).into(), cells.base, cells.other]
}

fn argument_cell(argument: &Argument) -> Cell {
    Cell::quote(&argument.value).evidence(Evidence::new(&argument.path, argument.line))
}
