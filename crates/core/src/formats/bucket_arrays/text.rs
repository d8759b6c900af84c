//! Bucket arrays as text, with a line for each bucket and one or two counts on it.

use std::borrow::Cow;
use std::ops::ControlFlow;

use joblens_report::text;

use super::{Arrays, MIN_BUCKETS, Meaning, Variable, is_named_buckets};
use crate::common::stats::is_most;
use crate::source::{
    Extent, Line, MAX_LINES_TO_FIRST_ROW, Notation, Problem, Problems, fields, for_each_line,
    lossy, number, quoted,
};

/// The decimal mark is judged from this many lines that have a point or a comma.
const NOTATION_LINES: usize = 1000;

/// Whether a file's first lines are whole counts, and its name, header or numbers suggest buckets.
pub(super) fn holds_buckets(lines: &[&[u8]], name: &str) -> bool {
    let is_row = |line: &&[u8]| {
        cells(line)
            .first()
            .is_some_and(|cell| number(cell).is_some())
    };
    let Some(first_row) = lines.iter().take(MAX_LINES_TO_FIRST_ROW).position(is_row) else {
        return false;
    };
    let (above, lines) = lines.split_at(first_row);
    if cells(lines[0]).len() > 2 {
        return false;
    }
    let Some(rows) = whole_counts(lines).filter(|rows| rows.len() >= MIN_BUCKETS) else {
        return false;
    };
    match rows.iter().map(Vec::len).max() {
        Some(1) => Meaning::from_name(name)
            .and_then(Meaning::buckets)
            .is_some(),
        Some(2) => has_bucket_header(above) || are_unnamed_buckets(above, &rows, name),
        _ => false,
    }
}

/// The numbers of each line that has any, unless one of them is no whole count.
fn whole_counts(lines: &[&[u8]]) -> Option<Vec<Vec<f64>>> {
    let notation = notation_in(lines);
    let whole = |cell: &Cow<[u8]>| {
        parse_count(cell, notation).filter(|count| count.fract() == 0.0 && *count >= 0.0)
    };
    let mut rows: Vec<Vec<f64>> = lines
        .iter()
        .map(|line| cells(line).iter().map(whole).collect())
        .collect::<Option<_>>()?;
    rows.retain(|row| !row.is_empty());
    Some(rows)
}

/// A row of units may stand between the header and the counts, so two lines are looked at.
fn has_bucket_header(above: &[&[u8]]) -> bool {
    let mut nearest = above.iter().rev().take(2);
    nearest.any(|line| !named_columns(&cells(line)).is_empty())
}

fn are_unnamed_buckets(above: &[&[u8]], rows: &[Vec<f64>], name: &str) -> bool {
    // Labels with whole scores look alike, but have no count above 1 in the first column.
    let are_counts =
        rows.iter().any(|row| row[0] > 1.0) && rows.iter().any(|row| row.last() > Some(&1.0));
    let has_other_header = above.last().is_some_and(|line| cells(line).len() == 2);
    let empty_rows = rows.iter().filter(|row| row[0] == 0.0).count();
    let is_mostly_empty = is_most(empty_rows, rows.len());
    are_counts && !has_other_header && (is_mostly_empty || is_named_buckets(name))
}

/// One bad line would shift every bucket after it, so it fails the file.
pub(super) fn read(
    mut bytes: &[u8],
    by_name: Option<Meaning>,
    problems: &mut Problems,
) -> Result<Arrays, Problem> {
    let with_marks: Vec<&[u8]> = bytes
        .split(|byte| b"\r\n".contains(byte))
        .filter(|line| line.iter().any(|byte| b".,".contains(byte)))
        .take(NOTATION_LINES)
        .collect();
    let mut reader = Reader {
        notation: notation_in(&with_marks),
        single_column: match by_name {
            None | Some(Meaning::One(Variable::StatPos)) => Variable::StatPos,
            Some(_) => Variable::StatNeg,
        },
        columns: Vec::new(),
        arrays: Arrays::default(),
    };
    let mut outcome = Ok(());
    for_each_line(&mut bytes, Extent::ALL, None, problems, |line, _| {
        outcome = reader.read_line(line);
        if outcome.is_err() || reader.arrays.is_over_limit() {
            return ControlFlow::Break(());
        }
        ControlFlow::Continue(())
    });
    outcome?;
    Ok(reader.arrays)
}

struct Reader {
    notation: Notation,
    /// What the file holds if it has one column and no header.
    single_column: Variable,
    /// What each column holds. It is empty until the header or the first row.
    columns: Vec<Variable>,
    arrays: Arrays,
}

impl Reader {
    fn read_line(&mut self, line: Line) -> Result<(), Problem> {
        let cells = cells(line.text);
        let counts: Option<Vec<f64>> = cells
            .iter()
            .map(|cell| parse_count(cell, self.notation))
            .collect();
        let is_taken = match counts {
            Some(counts) => counts.is_empty() || self.take_row(&counts),
            None => self.take_title(&cells),
        };
        if is_taken {
            return Ok(());
        }
        let reason = format!("line {} is no row of counts: ", line.number);
        Err(Problem::damaged(text![reason, quoted(line.text)]))
    }

    /// Gives false if the row has not the width of the others.
    fn take_row(&mut self, counts: &[f64]) -> bool {
        if self.columns.is_empty() {
            self.columns = match counts.len() {
                1 => vec![self.single_column],
                _ => Variable::BUCKETS.into(),
            };
        }
        if counts.len() != self.columns.len() {
            return false;
        }
        for (variable, count) in self.columns.iter().zip(counts) {
            self.arrays.get_mut(*variable).push(*count);
        }
        true
    }

    /// Takes a title, the header or a row of units. Gives false for a row with a bad cell.
    fn take_title(&mut self, cells: &[Cow<[u8]>]) -> bool {
        let is_above_rows = Variable::BUCKETS
            .into_iter()
            .all(|variable| self.arrays.get(variable).is_empty());
        let is_title = cells.len() > 2 || cells.iter().all(|cell| number(cell).is_none());
        if !is_above_rows || !is_title {
            return false;
        }
        let named = named_columns(cells);
        if !named.is_empty() {
            self.columns = named;
        }
        true
    }
}

/// The arrays of buckets that a header names, in its order.
fn named_columns(cells: &[Cow<[u8]>]) -> Vec<Variable> {
    cells
        .iter()
        .filter_map(|cell| Meaning::from_name(&lossy(cell))?.buckets())
        .collect()
}

/// The cells that are not empty. Beside a tab, a semicolon or quotes, a comma is part of a number.
fn cells(line: &[u8]) -> Vec<Cow<'_, [u8]>> {
    let line = line.trim_ascii();
    let separator = b"\t;".iter().find(|separator| line.contains(separator));
    let mut cells = match separator {
        Some(separator) => fields(line, *separator),
        None if line.contains(&b'"') => fields(line, b','),
        None => line
            .split(|byte| b" ,".contains(byte))
            .map(Cow::from)
            .collect(),
    };
    cells.retain(|cell| !cell.is_empty());
    cells
}

/// Weights make fractions of counts. But where nothing shows a decimal mark, both `1,234` and
/// `1.234` are thousands.
fn parse_count(cell: &[u8], notation: Notation) -> Option<f64> {
    match notation {
        Notation::Unknown if cell.contains(&b'.') => Notation::Comma.number(cell),
        Notation::Unknown => Notation::Point.number(cell),
        known => known.number(cell),
    }
}

fn notation_in(lines: &[&[u8]]) -> Notation {
    let cells: Vec<_> = lines.iter().flat_map(|line| cells(line)).collect();
    Notation::of(&mut cells.iter().map(AsRef::as_ref))
}
