//! Predictions in a NumPy file: a column, a few columns side by side, or records.

use std::borrow::Cow;

use super::{LooseArray, PredictionArrays, array_name, may_be_column};
use crate::formats::bucket_arrays::{is_named_buckets, names_whole_array};
use crate::formats::npy::{Array, Value, damaged};
use crate::formats::predictions::{
    Choices, Expectation, GeneratedTable, Name, SAMPLE_ROWS, add_up_to_one,
};
use crate::formats::{Head, Source};
use crate::source::Problem;

/// An array with more columns than this is a matrix of something else.
const MAX_COLUMNS: usize = 6;

/// An array seen as rows and columns.
struct Grid<'a> {
    array: Array<'a>,
    rows: usize,
    columns: usize,
    layout: Layout,
}

#[derive(Clone, Copy, PartialEq)]
enum Layout {
    /// Each item is a row, and its fields are the columns.
    Records,
    RowByRow,
    ColumnByColumn,
}

impl<'a> Grid<'a> {
    /// The longer of two dimensions counts the rows.
    fn new(array: Array<'a>) -> Option<Self> {
        let (rows, columns, layout) = match (&array.shape[..], array.fields.len()) {
            (&[rows], fields) => (rows, fields, Layout::Records),
            (&[rows, columns], 1) if columns <= rows => (rows, columns, Layout::RowByRow),
            (&[columns, rows], 1) => (rows, columns, Layout::ColumnByColumn),
            _ => return None,
        };
        let fits = layout == Layout::Records || (1..=MAX_COLUMNS).contains(&columns);
        fits.then_some(Self {
            array,
            rows,
            columns,
            layout,
        })
    }

    fn value(&self, row: usize, column: usize) -> Option<Value<'a>> {
        match self.layout {
            Layout::Records => self.array.value(row, column),
            Layout::RowByRow => self.array.value(row * self.columns + column, 0),
            Layout::ColumnByColumn => self.array.value(column * self.rows + row, 0),
        }
    }

    /// A column's numbers, as far as the bytes reach.
    fn numbers(&self, column: usize) -> impl Iterator<Item = f64> {
        (0..self.rows).map_while(move |row| self.value(row, column)?.number())
    }

    fn cells(&self, row: usize) -> Vec<Vec<u8>> {
        let values = (0..self.columns).filter_map(|column| self.value(row, column));
        values.map(|value| value.to_cell()).collect()
    }

    /// Whether it has two columns without names.
    fn is_pair(&self) -> bool {
        self.columns == 2 && self.layout != Layout::Records
    }

    /// Whether two columns may be Paddle's counts of clicks and of other rows.
    fn may_be_buckets(&self, name: &str) -> bool {
        let is_count = |value: f64| value >= 0.0 && value.fract() == 0.0;
        let has_labels = |column| self.numbers(column).reduce(f64::max) == Some(1.0);
        self.is_pair()
            && (0..2).all(|column| self.numbers(column).all(is_count))
            && (is_named_buckets(name) || !(0..2).any(has_labels))
    }

    /// Whether the two columns are the chances of two classes, or one-hot labels.
    fn has_two_classes(&self) -> bool {
        let pairs = self.numbers(0).zip(self.numbers(1)).take(SAMPLE_ROWS);
        add_up_to_one(&pairs.map(<[f64; 2]>::from).collect::<Vec<_>>())
    }

    /// Whether all that it has are flags, such as the labels of several tasks.
    fn has_only_flags(&self) -> bool {
        let is_flag = |value: f64| value == 0.0 || value.abs() == 1.0;
        let has_numbers = self.numbers(0).next().is_some();
        has_numbers && (0..self.columns).all(|column| self.numbers(column).all(is_flag))
    }

    fn to_loose(&self) -> PredictionArrays {
        let cell = |row: usize| match &self.cells(row)[..] {
            [other_class, own] => [b"[", &other_class[..], b",", own, b"]"].concat(),
            cells => cells.concat(),
        };
        PredictionArrays::Loose(LooseArray::new((0..self.rows).map(cell)))
    }

    fn to_table(&self) -> GeneratedTable<'_> {
        let names = self.array.fields.iter().map(|field| field.name.clone());
        let line = |row| Cow::from(GeneratedTable::line(self.cells(row)));
        GeneratedTable {
            names: names.filter(|_| self.layout == Layout::Records).collect(),
            lines: Box::new((0..self.rows).map(line)),
        }
    }
}

pub(super) fn holds_predictions(head: &Head) -> bool {
    let Some(grid) = Array::parse(head.bytes).ok().and_then(Grid::new) else {
        return false;
    };
    if grid.columns > 1 {
        return !grid.may_be_buckets(head.name);
    }
    // `pos_scores` has scores, and `stat_pos` has buckets.
    let name = Name::new(array_name(head.path));
    let is_paddles = names_whole_array(head.name) && !name.says_score() && !name.says_label();
    may_be_column(head.path) && !is_paddles
}

pub(super) fn read(
    bytes: &[u8],
    choices: &Choices,
    expectation: Expectation,
    source: &mut Source,
) -> Result<PredictionArrays, Problem> {
    let array = Array::parse(bytes)?;
    if !array.is_whole() {
        return Err(damaged());
    }
    let grid = Grid::new(array).ok_or_else(|| {
        Problem::unsupported("its shape is not that of one to six columns of predictions")
    })?;

    if grid.columns == 1 || (grid.is_pair() && grid.has_two_classes()) {
        return Ok(grid.to_loose());
    }
    if grid.layout != Layout::Records && grid.has_only_flags() {
        return Err(Problem::unsupported("it has only 0 and 1, and no scores"));
    }
    match grid
        .to_table()
        .read(choices, expectation, &mut source.problems)
    {
        Ok(rows) => Ok(PredictionArrays::Table(rows.into())),
        // These may be the logits of two classes.
        Err(_) if grid.is_pair() && may_be_column(source.path) => Ok(grid.to_loose()),
        Err(reason) => Err(Problem::unsupported(reason.to_string())),
    }
}
