//! The table of how each attempt of a run ended.

use joblens_report::{Cell, Table};

use super::{advice, step_cell};
use crate::analysis::health::RunHealth;
use crate::analysis::health::verdict::Verdict;
use crate::output::report::lists::note_on_last;
use crate::runs::{Attempt, Run};

/// The last attempts that the table lists.
const MAX_ROWS: usize = 200;

/// It has no rows for a run of one attempt.
pub(super) fn table(run: &Run, health: &RunHealth) -> Table {
    let count = run.attempts.len();
    let skipped = if count > 1 {
        count.saturating_sub(MAX_ROWS)
    } else {
        count
    };
    let attempts = run.attempts.iter().zip(health.verdicts()).enumerate();
    let rows = attempts
        .skip(skipped)
        .map(|(position, (attempt, verdict))| {
            let number = position + 1;
            let mut cells = vec![
                Cell::number(number as f64, number.to_string()),
                verdict.status.cell(),
                step_cell(verdict.position.step),
            ];
            cells.extend(cause_cells(attempt, verdict));
            cells
        });

    let columns = ["Attempt", "Status", "Last step", "Cause", "Evidence"];
    Table::new(format!("Attempts of {}", run.name), &columns, rows)
        .note(note_on_last(MAX_ROWS, count, "attempt"))
        .without_empty_columns()
}

fn cause_cells(attempt: &Attempt, verdict: &Verdict) -> [Cell; 2] {
    let Some(cause) = &verdict.cause else {
        return [Cell::unknown(), Cell::unknown()];
    };

    [
        advice::what_happened_to_culprit(verdict, cause, &attempt.rank_table).into(),
        Cell::place(&cause.path, cause.line),
    ]
}
