//! The first rows of a table, and its header.

use std::borrow::Cow;

use rustc_hash::FxHashSet;

use super::chunk::parse_label;
use super::dialect::Dialect;
use crate::common::words::{has_word, words};
use crate::source::{MAX_TITLES, for_report, lossy, number};

/// A word in the name of a column of labels.
pub(super) const LABEL_WORDS: &[&str] = &[
    "label", "labels", "click", "clicked", "clk", "y", "target", "true", "truth", "actual", "gt",
];
/// A word in the name of a column of scores.
pub(super) const SCORE_WORDS: &[&str] = &[
    "score",
    "scores",
    "prob",
    "proba",
    "probability",
    "pctr",
    "ctr",
    "p",
    "logit",
    "logits",
];

/// The first row comes within this many lines: after the titles, a header and a row of units.
const MAX_LINES_TO_FIRST_ROW: usize = MAX_TITLES + 2;
/// At least this many tenths of the lines from the first row on must be rows like it.
const MIN_ROW_TENTHS: usize = 6;
/// A column is of labels, or of numbers, if this many tenths of its cells are.
const MIN_TYPED_TENTHS: usize = 8;
/// A column is filled, or fractional, if this many tenths of its cells are.
const MIN_USUAL_TENTHS: usize = 5;
/// A column is of probabilities if this many tenths of its cells lie from 0 to 1.
const MIN_PROBABILITY_TENTHS: usize = 9;
/// A column's name is cut to this many characters.
const MAX_NAME_LENGTH: usize = 80;

pub(super) type Cells<'a> = Vec<Cow<'a, [u8]>>;

pub(super) struct Sample<'a> {
    pub dialect: Dialect,
    /// The position of the header among the lines.
    pub header: Option<usize>,
    pub names: Vec<String>,
    /// There is at least one row, and each has a cell for every name.
    pub rows: Vec<Cells<'a>>,
}

impl<'a> Sample<'a> {
    /// Gives `None` if the lines are no table in this dialect, or if it `needs_names` and has none.
    pub(super) fn new(
        lines: &'a [(u64, Vec<u8>)],
        dialect: Dialect,
        needs_names: bool,
    ) -> Option<Self> {
        let texts = || lines.iter().map(|(_, text)| text.as_slice());
        let mut own_names = Vec::new();
        if !dialect.is_delimited() {
            if dialect
                .names(texts().take(MAX_LINES_TO_FIRST_ROW))
                .is_empty()
            {
                return None;
            }
            own_names = dialect.names(texts());
        }

        // Most texts are no table, so the later lines are cut only once a first row is found.
        let mut unread = texts().map(|text| dialect.cells(text, &own_names));
        let mut above = Vec::new();
        let first_row = loop {
            let cells = unread
                .next()
                .filter(|_| above.len() < MAX_LINES_TO_FIRST_ROW)?;
            if is_data(&cells) {
                break cells;
            }
            above.push(cells);
        };
        let width = first_row.len();
        let header = find_header(&above, width).filter(|_| dialect.is_delimited());
        if needs_names && dialect.is_delimited() && header.is_none() {
            return None;
        }

        let mut rows = vec![first_row];
        rows.extend(unread.filter(|cells| !dialect.is_delimited() || count_filled(cells) > 0));
        let line_count = rows.len();
        rows.retain(|cells| cells.len() == width && is_data(cells));
        if rows.len() * 10 < line_count * MIN_ROW_TENTHS {
            return None;
        }
        let names = match header {
            Some(header) => above[header]
                .iter()
                .map(|cell| for_report(cell, MAX_NAME_LENGTH))
                .collect(),
            None if dialect.is_delimited() => (1..=width)
                .map(|column| format!("column {column}"))
                .collect(),
            None => own_names,
        };
        Some(Self {
            dialect,
            header,
            names,
            rows,
        })
    }

    pub(super) fn width(&self) -> usize {
        self.names.len()
    }

    /// The columns whose name has one of these words.
    pub(super) fn named(&self, any_of: &[&str]) -> Vec<usize> {
        (0..self.width())
            .filter(|column| has_word(&words(&self.names[*column]), any_of))
            .collect()
    }

    /// The whole tenths of a column's cells for which something holds.
    fn tenths(&self, column: usize, holds: impl Fn(&[u8]) -> bool) -> usize {
        self.rows.iter().filter(|row| holds(&row[column])).count() * 10 / self.rows.len()
    }

    pub(super) fn has_labels(&self, column: usize) -> bool {
        self.tenths(column, |cell| parse_label(cell).is_some()) >= MIN_TYPED_TENTHS
    }

    pub(super) fn has_numbers(&self, column: usize) -> bool {
        self.tenths(column, |cell| number(cell).is_some()) >= MIN_TYPED_TENTHS
    }

    pub(super) fn has_probabilities(&self, column: usize) -> bool {
        let is_probability = |value| (0.0..=1.0).contains(&value);
        self.tenths(column, |cell| number(cell).is_some_and(is_probability))
            >= MIN_PROBABILITY_TENTHS
    }

    pub(super) fn has_fractions(&self, column: usize) -> bool {
        let is_fraction = |value: f64| value.fract() != 0.0;
        self.tenths(column, |cell| number(cell).is_some_and(is_fraction)) >= MIN_USUAL_TENTHS
    }

    pub(super) fn is_filled(&self, column: usize) -> bool {
        self.tenths(column, |cell| !cell.is_empty()) >= MIN_USUAL_TENTHS
    }

    /// Whether a column has numbers or single words, and not the prose or times of a log.
    pub(super) fn is_plain(&self, column: usize) -> bool {
        let is_word = |cell: &[u8]| !cell.contains(&b' ') && !cell.contains(&b':');
        self.has_numbers(column) || self.rows.iter().all(|row| is_word(&row[column]))
    }

    pub(super) fn count_distinct(&self, column: usize) -> usize {
        let distinct: FxHashSet<&[u8]> = self.rows.iter().map(|row| &row[column][..]).collect();
        distinct.len()
    }
}

/// Whether two of the cells could be a label and a score.
fn is_data(cells: &Cells) -> bool {
    let is_value = |cell: &[u8]| number(cell).is_some() || parse_label(cell).is_some();
    cells.iter().filter(|cell| is_value(cell)).count() >= 2
}

fn count_filled(cells: &Cells) -> usize {
    cells.iter().filter(|cell| !cell.is_empty()).count()
}

/// The position of the header among the lines above the first row.
fn find_header(above: &[Cells], width: usize) -> Option<usize> {
    let is_header = |line: &usize| {
        let cells = &above[*line];
        cells.len() == width
            && count_filled(cells) >= 2
            && cells.iter().all(|cell| number(cell).is_none())
    };
    let names_a_role = |line: &usize| {
        above[*line].iter().any(|cell| {
            let words = words(&lossy(cell));
            has_word(&words, LABEL_WORDS) || has_word(&words, SCORE_WORDS)
        })
    };
    // A row of units may stand between the names and the data.
    let nearest: Vec<usize> = (0..above.len()).rev().filter(is_header).take(2).collect();
    nearest
        .iter()
        .copied()
        .find(names_a_role)
        .or(nearest.first().copied())
}
