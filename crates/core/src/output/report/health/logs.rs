//! The table of all logs, in which the user can move a log to another run.

use joblens_report::text::{shortened, shortest_names};
use joblens_report::{Cell, Control, SettingKey, Table};

use super::errors::error_text;
use super::step_cell;
use crate::common::clock;
use crate::log_facts::AnalysedLog;
use crate::runs::{Run, Runs};

/// The characters of a log's error or last line that the table shows.
const MAX_LINE_TEXT: usize = 160;

const COLUMNS: [&str; 7] = [
    "Log",
    "Run",
    "Status",
    "Last step",
    "Last time",
    "Line",
    "The error, or the last line",
];

pub(super) fn table(runs: &Runs) -> Table {
    let logs: Vec<(&Run, &AnalysedLog)> = runs
        .all
        .iter()
        .flat_map(|run| run.logs.iter().map(move |log| (run, &**log)))
        .collect();
    let paths: Vec<&str> = logs.iter().map(|(_, log)| &*log.path).collect();
    let rows = logs
        .iter()
        .zip(shortest_names(&paths))
        .map(|((run, log), name)| row(run, log, name));
    Table::new("Logs", &COLUMNS, rows)
        .note(
            "Incomplete: the log has neither an end marker nor a failure. Logs with the same run \
             are the ranks of one job.",
        )
        .without_empty_columns()
}

fn row(run: &Run, log: &AnalysedLog, short_name: &str) -> Vec<Cell> {
    let run_control = Control::text(
        format!("Run of {short_name}"),
        SettingKey::RunOfLog(log.path.to_string()),
        &run.name,
    );
    let last_time = log.last_time().map(clock::format_time);
    let mut cells = vec![
        Cell::from(short_name),
        Cell::from(&run.name).control(run_control),
        log.outcome.status.cell(),
        step_cell(log.outcome.position.step),
        last_time.map_or_else(Cell::unknown, Cell::from),
    ];
    cells.extend(line_cells(log));
    cells
}

/// The number and the words of the log's error, or else of its last line.
fn line_cells(log: &AnalysedLog) -> [Cell; 2] {
    let cells = |line: u64, words: &str| {
        let words = shortened(words, MAX_LINE_TEXT);
        [Cell::line(&log.path, line), Cell::quote(words)]
    };
    if let Some(failure) = &log.outcome.failure {
        cells(failure.line, error_text(failure))
    } else if let Some(last) = log.last_line() {
        cells(last.line, &last.text)
    } else {
        [Cell::unknown(), Cell::default()]
    }
}
