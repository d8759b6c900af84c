//! The table of a run's checkpoints on disk, and what is said of a torn one.

use joblens_report::text::file_name;
use joblens_report::{Cell, Code, Finding, Table, TableId, Text, Tone, number};

use super::{run_finding, step_cell};
use crate::output::report::lists::note_on_last;
use crate::runs::{Run, Stored, Tear};

const TORN: Code = Code::new("torn-checkpoint");
const ON_DISK: TableId = TableId::new("checkpoints-on-disk");

/// The last checkpoints that the table lists.
const MAX_ROWS: usize = 200;

pub(super) fn table_id(run: &Run) -> TableId {
    ON_DISK.numbered(run.id.0)
}

/// Tells of the last torn checkpoint. A running job may be writing its newest one.
pub(super) fn finding(run: &Run, is_running: bool) -> Option<Finding> {
    let newest_first = run.attachments.checkpoints.iter().rev();
    let mut checkpoints = newest_first.skip(usize::from(is_running));
    let (stored, tear) = checkpoints.find_map(|own| Some((own, own.tear.as_ref()?)))?;
    let text = format!(
        "{} of {} is torn: {}.",
        file_name(&stored.path),
        run.name,
        reason(tear)
    );
    let finding = run_finding(TORN, Tone::Warning, run, text)
        .detail("Unless it is still being written, move it away, so that no resume picks it.");
    Some(finding.table(table_id(run)))
}

fn reason(tear: &Tear) -> String {
    match tear {
        Tear::Cut(name) => format!("{name} is cut short"),
        Tear::Short(name) => format!("{name} is smaller than in the checkpoint before"),
        Tear::Lacks(name) => format!("it lacks {name}"),
        Tear::Temporary(name) => format!("{name} is a temporary name"),
    }
}

pub(super) fn table(run: &Run) -> Table {
    let all = &run.attachments.checkpoints;
    let basis = "From names, sizes and headers. No tensor was read.";
    let left_out = note_on_last(MAX_ROWS, all.len(), "checkpoint");
    let shown = &all[all.len().saturating_sub(MAX_ROWS)..];
    let title = format!("Checkpoints on disk of {}", run.name);
    let columns = ["State", "Step", "Where", "Size", "Why"];
    Table::new(title, &columns, shown.iter().map(row))
        .id(table_id(run))
        .note(Text::join([basis, &left_out], " "))
        .without_empty_columns()
}

fn row(stored: &Stored) -> Vec<Cell> {
    let (state, why) = match &stored.tear {
        Some(tear) => (Cell::from("torn").tone(Tone::Bad), reason(tear)),
        None if stored.is_confirmed => (Cell::from("whole").tone(Tone::Good), String::new()),
        None => (
            Cell::from("seems whole"),
            "nothing in it marks its end".into(),
        ),
    };
    vec![
        state,
        step_cell(stored.step),
        Cell::from(&*stored.path),
        Cell::number(stored.bytes as f64, number::bytes(stored.bytes)),
        why.into(),
    ]
}
