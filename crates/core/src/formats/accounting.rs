//! What Slurm's `sacct` prints: aligned columns, or fields between bars.
//!
//! A table with the columns `JobID` and `State` goes in, and its rows come out.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{Confidence, Detection, Format, Head, Source};
use crate::common::host_list::{self, MAX_LIST_LENGTH};
use crate::common::pattern::{parsed, pattern};
use crate::source::{Line, Problem, Problems, are_counts, fields, for_report, lossy};

/// A file with more rows than this is refused.
const MAX_ROWS: usize = 200_000;
/// The header is among this many first lines, as the command may stand above it.
const MAX_HEADER_LINE: usize = 3;
/// The characters that are kept of a state.
const MAX_STATE: usize = 40;

/// The rows in the order of the file. Scan files hold them as they are, so a new field needs a
/// default.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Accounting {
    pub rows: Vec<Row>,
}

/// A job, or one of its steps.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Row {
    pub line: u64,
    pub job: u64,
    /// The 3 of `71_3`.
    pub array_task: Option<u32>,
    pub is_step: bool,
    /// Such as `TIMEOUT`, `CANCELLED by 1000` or, in a narrow column, `OUT_OF_ME+`.
    pub state: String,
    /// The 9 of the exit code `0:9`.
    pub signal: Option<u32>,
    /// Such as `gpu[01-03]`. It is empty if the table has no such column.
    pub hosts: String,
}

pub(crate) struct AccountingFormat;

impl Format for AccountingFormat {
    const NAME: &'static str = "sacct";

    type Plan = ();
    type Content = Accounting;
    type Stored = Accounting;

    fn detect(head: &Head) -> Option<Detection<()>> {
        let mut first_lines = head.lines.iter().take(MAX_HEADER_LINE);
        let header = first_lines.position(|line| is_header(line))?;
        // A batch script may print the table at the top of its log.
        let is_of_table = pattern!(r"^[- ]+$|\b[A-Z_]{6,}\b");
        let mut below = head.lines[header + 1..].iter();
        let is_table = below.all(|line| is_of_table.is_match(line) || is_header(line));
        is_table.then(|| Confidence::Content.with(()))
    }

    fn assume(_: &Head) -> Result<(), Problem> {
        Ok(())
    }

    fn read(_: &(), source: &mut Source) -> Result<Accounting, Problem> {
        let mut reader = Reader::default();
        source.for_each_line(|line, problems| reader.read_line(line, problems));
        match reader.rows.len() {
            0 => Err(Problem::unsupported("it has no row of sacct's")),
            1..=MAX_ROWS => Ok(Accounting { rows: reader.rows }),
            _ => Err(Problem::over_limit("it has more than 200,000 rows")),
        }
    }

    fn store(open: Accounting) -> Accounting {
        open
    }

    fn restore(stored: Accounting, _: &mut Problems) -> Option<Accounting> {
        are_counts(stored.rows.iter().map(|row| row.line)).then_some(stored)
    }
}

fn is_header(line: &[u8]) -> bool {
    pattern!(r"(?i)(^|[ |])JobID(Raw)?([ |]|$)").is_match(line)
        && pattern!(r"(?i)(^|[ |])State([ |]|$)").is_match(line)
}

#[derive(Default)]
struct Reader {
    /// The header's names, in lower case.
    names: Vec<String>,
    /// The bytes of each aligned column, which the dashes below the header show.
    columns: Vec<Range<usize>>,
    rows: Vec<Row>,
}

impl Reader {
    fn read_line(&mut self, line: Line, problems: &mut Problems) {
        if is_header(line.text) {
            self.columns.clear();
            self.names = self.cells(line.text.to_ascii_lowercase().as_slice());
        } else if pattern!(r"^ *--[- ]*$").is_match(line.text) {
            let dashes = pattern!("-+").find_iter(line.text);
            self.columns = dashes.map(|found| found.range()).collect();
        } else if let Some(row) = self.row(line, problems) {
            if self.rows.len() <= MAX_ROWS {
                self.rows.push(row);
            }
        } else if !self.names.is_empty() && !line.text.trim_ascii().is_empty() {
            problems.at_line(line.number, || {
                Problem::bad_record("skipped, as it has no job's number and state")
            });
        }
    }

    fn cells(&self, line: &[u8]) -> Vec<String> {
        let text = |cell: &[u8]| lossy(cell.trim_ascii()).into_owned();
        if self.columns.is_empty() {
            let separator = if line.contains(&b'|') { b'|' } else { b' ' };
            return fields(line, separator)
                .iter()
                .map(|cell| text(cell))
                .collect();
        }
        let within = |at: usize| at.min(line.len());
        let cell = |column: &Range<usize>| text(&line[within(column.start)..within(column.end)]);
        self.columns.iter().map(cell).collect()
    }

    fn row(&self, line: Line, problems: &mut Problems) -> Option<Row> {
        let cells = self.cells(line.text);
        let cell = |name: &str| cells.get(self.names.iter().position(|own| own == name)?);
        let id = cell("jobid").or(cell("jobidraw"))?;
        let id = pattern!(r"^(\d+)(?:_(\d+))?[^.]*(\.)?").captures(id.as_bytes())?;
        let signal = cell("exitcode").and_then(|code| code.split_once(':')?.1.parse().ok());
        let hosts = cell("nodelist").filter(|hosts| !hosts.starts_with("None"));
        if let Some(excess) = hosts.and_then(|list| host_list::excess(list)) {
            problems.at_line(line.number, || Problem::over_limit(excess));
        }
        Some(Row {
            line: line.number,
            job: parsed(&id[1])?,
            array_task: id.get(2).and_then(|task| parsed(task.as_bytes())),
            is_step: id.get(3).is_some(),
            state: for_report(cell("state")?.as_bytes(), MAX_STATE),
            signal: signal.filter(|signal| *signal > 0),
            hosts: for_report(hosts.map_or(&[], |hosts| hosts.as_bytes()), MAX_LIST_LENGTH),
        })
    }
}
