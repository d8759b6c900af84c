//! How to read a table of predictions, as its head tells.

use joblens_report::settings::ColumnRole as Role;
use joblens_report::text::shortened;
use serde::{Deserialize, Serialize};

use super::dialect::Dialect;
use super::roles::{self, Columns};
use super::sample::{Cells, Sample};
use crate::formats::Head;
use crate::source::{Notation, for_report};

/// Paddle's number of buckets on CPUs.
const DEFAULT_BUCKETS: usize = 4096;
pub(super) const MIN_BUCKETS: usize = 2;
/// Paddle's largest number of thresholds, and one bucket more.
const MAX_BUCKETS: usize = (1 << 20) + 1;

/// The report shows this many rows, so that the user can check the columns.
const PREVIEW_ROWS: usize = 5;
/// A cell of those rows is cut to this many characters.
const MAX_PREVIEW_CELL_LENGTH: usize = 40;
/// The list of a table's columns in an error is cut to this many characters.
const MAX_LISTED_NAMES_LENGTH: usize = 100;
/// A file without a label and a score is called a table only if its header is among these lines.
const MAX_LINES_TO_HEADER: usize = 3;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Plan {
    pub(super) dialect: Dialect,
    /// Lines that begin before this offset are the header or titles.
    pub(super) first_row: u64,
    /// The header's line, which files that were joined repeat.
    pub(super) header: Option<Vec<u8>>,
    pub names: Vec<String>,
    pub(super) columns: Columns,
    /// The decimal mark of each column.
    pub(super) notations: Vec<Notation>,
    /// The cells of the first rows.
    pub preview: Vec<Vec<String>>,
    /// The columns that the user named and this table lacks.
    pub(super) missing_names: Vec<String>,
    /// The number of Paddle's buckets.
    pub buckets: usize,
    /// More rows than this are folded into fine buckets.
    pub(super) max_exact_rows: u64,
}

/// How readily a text is taken for predictions.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Expectation {
    /// The user says so. Any table will do, for the user to name its columns.
    Certain,
    /// The table must have a label and a score.
    Open,
    /// The file is named like a log, so its columns must also have names.
    Unlikely,
}

#[derive(Debug, thiserror::Error)]
pub(super) enum NotPredictions {
    #[error("it has no rows of a label (0 or 1) and a score")]
    NoTable,
    #[error("it is a table, but no label and score were found among its columns ({names})")]
    OtherTable { names: String },
}

impl Plan {
    /// Takes the first dialect in which the head has a label and a score.
    pub(super) fn detect(head: &Head, expectation: Expectation) -> Result<Self, NotPredictions> {
        let is_certain = expectation == Expectation::Certain;
        let needs_names = expectation == Expectation::Unlikely;
        let mut first_table = None;
        for dialect in Dialect::ALL {
            let Some(sample) = Sample::new(head.placed_lines, dialect, needs_names) else {
                continue;
            };
            let is_table = sample.header.is_some_and(|line| line < MAX_LINES_TO_HEADER)
                && matches!(dialect, Dialect::Delimited(b'\t' | b';' | b','));
            let plan = Self::new(sample, head);
            if plan.is_usable() {
                return Ok(plan);
            }
            if is_table || is_certain {
                first_table.get_or_insert(plan);
            }
        }
        match first_table {
            Some(plan) if is_certain => Ok(plan),
            Some(plan) => Err(NotPredictions::OtherTable {
                names: shortened(&plan.names.join(", "), MAX_LISTED_NAMES_LENGTH),
            }),
            None => Err(NotPredictions::NoTable),
        }
    }

    fn new(sample: Sample, head: &Head) -> Self {
        let assignment = roles::assign(&sample, head.settings);
        let header = sample.header.map(|line| &head.placed_lines[line]);
        let preview_row = |cells: &Cells| {
            cells
                .iter()
                .map(|cell| for_report(cell, MAX_PREVIEW_CELL_LENGTH))
                .collect()
        };
        let buckets = match head.settings.ctr.buckets {
            Some(count) => count.clamp(MIN_BUCKETS as u64, MAX_BUCKETS as u64) as usize,
            None => DEFAULT_BUCKETS,
        };
        Self {
            dialect: sample.dialect,
            // Without a header, the lines above the first good row are reported as bad rows.
            first_row: header.map_or(0, |(offset, _)| offset + 1),
            header: header.map(|(_, text)| text.clone()),
            preview: sample
                .rows
                .iter()
                .take(PREVIEW_ROWS)
                .map(preview_row)
                .collect(),
            notations: Notation::of_columns(&sample.rows, sample.width()),
            names: sample.names,
            columns: assignment.columns,
            missing_names: assignment.missing_names,
            buckets,
            max_exact_rows: head.limits.exact_rows,
        }
    }

    #[inline]
    pub(crate) fn column(&self, role: Role) -> Option<usize> {
        self.columns.get(role)
    }

    pub(crate) fn column_name(&self, role: Role) -> Option<&str> {
        Some(&self.names[self.column(role)?])
    }

    pub(crate) fn role(&self, column: usize) -> Option<Role> {
        self.columns.role(column)
    }

    #[inline]
    pub(super) fn notation(&self, role: Role) -> Notation {
        let notation = self
            .column(role)
            .and_then(|column| self.notations.get(column));
        notation.copied().unwrap_or_default()
    }

    /// Whether there are both a label and a score. Without them, no row is read.
    pub(crate) fn is_usable(&self) -> bool {
        self.column(Role::Label).is_some() && self.column(Role::Score).is_some()
    }
}
