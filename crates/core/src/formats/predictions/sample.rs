//! The first rows of a table, and its header.

use std::borrow::Cow;

use rustc_hash::FxHashSet;

use super::chunk::parse_label;
use super::dialect::Dialect;
use super::list::{self, List};
use super::name::Name;
use crate::source::{MAX_LINES_TO_FIRST_ROW, for_report, lossy, number};

/// At least this many tenths of the lines from the first row on must be rows like it.
const MIN_ROW_TENTHS: usize = 6;
/// A column is of labels, or of numbers, if this many tenths of its cells are.
const MIN_TYPED_TENTHS: usize = 8;
/// A column is filled, or fractional, if this many tenths of its cells are.
const MIN_USUAL_TENTHS: usize = 5;
/// A column is of probabilities if this many tenths of its cells lie from 0 to 1.
const MIN_PROBABILITY_TENTHS: usize = 9;
/// A column of ids may repeat a few, but this many tenths of its cells are distinct.
const MIN_DISTINCT_TENTHS: usize = 8;
/// Two rounded chances add up to 1 within this.
const ROUNDING_OF_SUM: f64 = 0.011;
/// What pandas calls the first column of a file that it wrote with its index.
const UNNAMED_INDEX: &str = "Unnamed: 0";
/// A column's name is cut to this many characters.
const MAX_NAME_LENGTH: usize = 80;

pub(super) type Cells<'a> = Vec<Cow<'a, [u8]>>;

pub(super) struct Sample<'a> {
    pub dialect: Dialect,
    /// The position of the header among the lines.
    pub header: Option<usize>,
    pub names: Vec<String>,
    /// The words of each name.
    meanings: Vec<Name>,
    /// There is at least one row, and each has a cell for every name.
    pub written_rows: Vec<Cells<'a>>,
    /// The same rows, with each list replaced by its last item.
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
            if is_data(&cells, dialect) {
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
        rows.retain(|cells| cells.len() == width && is_data(cells, dialect));
        if rows.len() * 10 < line_count * MIN_ROW_TENTHS {
            return None;
        }
        let mut names: Vec<String> = match header {
            Some(header) => above[header]
                .iter()
                .map(|cell| for_report(cell, MAX_NAME_LENGTH))
                .collect(),
            None if dialect.is_delimited() => (1..=width)
                .map(|column| format!("column {column}"))
                .collect(),
            None => own_names,
        };
        if names[0].is_empty() {
            names[0] = UNNAMED_INDEX.into();
        }
        let values = |cells: &Cells<'a>| cells.iter().map(|cell| value_of(cell, dialect)).collect();
        Some(Self {
            dialect,
            header,
            meanings: names.iter().map(|name| Name::new(name)).collect(),
            names,
            rows: rows.iter().map(values).collect(),
            written_rows: rows,
        })
    }

    pub(super) fn width(&self) -> usize {
        self.names.len()
    }

    pub(super) fn name(&self, column: usize) -> &Name {
        &self.meanings[column]
    }

    /// The columns whose name says something.
    pub(super) fn named(&self, says: impl Fn(&Name) -> bool) -> Vec<usize> {
        (0..self.width())
            .filter(|column| says(self.name(*column)))
            .collect()
    }

    /// The whole tenths of a column's cells for which something holds.
    fn tenths(&self, column: usize, holds: impl Fn(&[u8]) -> bool) -> usize {
        self.rows.iter().filter(|row| holds(&row[column])).count() * 10 / self.rows.len()
    }

    pub(super) fn has_labels(&self, column: usize) -> bool {
        self.tenths(column, |cell| parse_label(cell).is_some()) >= MIN_TYPED_TENTHS
    }

    /// Whether a column has labels, and no other number at all.
    pub(super) fn is_binary(&self, column: usize) -> bool {
        let is_other_number = |cell: &[u8]| parse_label(cell).is_none() && number(cell).is_some();
        self.has_labels(column) && !self.rows.iter().any(|row| is_other_number(&row[column]))
    }

    pub(super) fn is_constant(&self, column: usize) -> bool {
        self.rows.len() > 1 && self.count_distinct(column) == 1
    }

    /// Whether a column has numbers from 0 up.
    pub(super) fn has_amounts(&self, column: usize) -> bool {
        let is_amount = |cell: &[u8]| number(cell).is_some_and(|value| value >= 0.0);
        self.tenths(column, is_amount) >= MIN_TYPED_TENTHS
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

    pub(super) fn is_mostly_distinct(&self, column: usize) -> bool {
        self.count_distinct(column) * 10 >= self.rows.len() * MIN_DISTINCT_TENTHS
    }

    /// The numbers of two columns, in the rows that have both.
    pub(super) fn pairs(&self, first: usize, second: usize) -> Vec<[f64; 2]> {
        let pair = |row: &Cells| Some([number(&row[first])?, number(&row[second])?]);
        self.rows.iter().filter_map(pair).collect()
    }

    /// The column `first` less the column `less`, beside the column `second`.
    pub(super) fn margins(&self, first: usize, less: usize, second: usize) -> Vec<[f64; 2]> {
        let pair = |row: &Cells| {
            let margin = number(&row[first])? - number(&row[less])?;
            Some([margin, number(&row[second])?])
        };
        self.rows.iter().filter_map(pair).collect()
    }

    /// The difference within each list of the column `first`, beside the column `second`.
    pub(super) fn list_margins(&self, first: usize, second: usize) -> Vec<[f64; 2]> {
        let pair = |row: &Cells| {
            let [other, own] = List::parse(&row[first])?.pair()?;
            Some([own - other, number(list::value_of(&row[second]))?])
        };
        self.written_rows.iter().filter_map(pair).collect()
    }

    /// Whether a column has lists of two numbers that are no chances.
    pub(super) fn lists_logits(&self, column: usize) -> bool {
        let mut lists = self.written_rows.iter();
        !self.has_probabilities(column)
            && lists.any(|row| List::parse(&row[column]).is_some_and(|list| list.pair().is_some()))
    }
}

/// Whether a table has the name and the values of a label in one column, and the name of a score
/// in another. It then holds predictions, even if it has a step or an epoch too.
pub(crate) fn has_label_and_score(names: &[String], rows: &[Cells]) -> bool {
    let names: Vec<Name> = names.iter().map(|name| Name::new(name)).collect();
    let is_label = |(column, name): (usize, &Name)| {
        name.says_only_label() && rows.iter().all(|row| parse_label(&row[column]).is_some())
    };
    names.iter().any(Name::says_score) && names.iter().enumerate().any(is_label)
}

/// Whether each pair is the chances of two classes.
pub(crate) fn add_up_to_one(pairs: &[[f64; 2]]) -> bool {
    let adds_up = |[first, second]: &[f64; 2]| (first + second - 1.0).abs() <= ROUNDING_OF_SUM;
    !pairs.is_empty() && pairs.iter().all(adds_up)
}

/// Between blanks, `[1]` is more often a log's counter than a list.
fn value_of<'a>(cell: &Cow<'a, [u8]>, dialect: Dialect) -> Cow<'a, [u8]> {
    match List::parse(cell) {
        Some(list) if dialect != Dialect::Delimited(b' ') => list.last.to_vec().into(),
        _ => cell.clone(),
    }
}

/// Whether two of the cells could be a label and a score.
fn is_data(cells: &Cells, dialect: Dialect) -> bool {
    let values = cells.iter().map(|cell| value_of(cell, dialect));
    let is_value = |cell: &Cow<[u8]>| number(cell).is_some() || parse_label(cell).is_some();
    values.filter(is_value).count() >= 2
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
            let name = Name::new(&lossy(cell));
            name.says_label() || name.says_score()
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
