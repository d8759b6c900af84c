//! Tables, their ids and their sorting. `export` writes them as Markdown and CSV.

mod cell;
mod export;

use std::borrow::Cow;
use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

pub use self::cell::Cell;
use crate::{Text, is_default};

/// Names a table within one report, however it is titled. Each subject declares its own kinds, and
/// numbers the tables of a kind if there can be several.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TableId(Cow<'static, str>, usize);

impl TableId {
    pub const fn new(kind: &'static str) -> Self {
        Self(Cow::Borrowed(kind), 0)
    }

    pub fn numbered(self, number: usize) -> Self {
        Self(self.0, number)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Table {
    /// Only a table that a finding or a command points at needs one.
    #[serde(default, skip_serializing_if = "is_default")]
    pub id: Option<TableId>,
    pub title: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub note: Text,
    pub columns: Vec<String>,
    pub rows: Vec<Vec<Cell>>,
    /// It shows rows of the user's data, and so is left out of whatever is shared.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_own: bool,
}

/// The column that a table is sorted by.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Order {
    pub column: usize,
    pub is_descending: bool,
}

impl Order {
    /// What is not known comes last either way.
    fn compare(self, a: &[Cell], b: &[Cell]) -> Ordering {
        let [a, b] = [a, b].map(|row| &row[self.column]);
        let by_value = if self.is_descending {
            b.compare(a)
        } else {
            a.compare(b)
        };
        a.is_blank().cmp(&b.is_blank()).then(by_value)
    }
}

impl Table {
    pub fn new(
        title: impl Into<String>,
        columns: &[&str],
        rows: impl IntoIterator<Item = Vec<Cell>>,
    ) -> Self {
        Self {
            id: None,
            title: title.into(),
            note: Text::default(),
            columns: columns.iter().map(|&column| column.into()).collect(),
            rows: rows.into_iter().collect(),
            is_own: false,
        }
    }

    pub fn id(self, id: TableId) -> Self {
        Self {
            id: Some(id),
            ..self
        }
    }

    /// Whether its id is of this kind, whatever its number.
    pub fn is(&self, kind: &TableId) -> bool {
        self.id.as_ref().is_some_and(|id| id.0 == kind.0)
    }

    pub fn note(self, note: impl Into<Text>) -> Self {
        Self {
            note: note.into(),
            ..self
        }
    }

    /// Marks it as showing rows of the user's data, which are never shared.
    pub fn own(self) -> Self {
        Self {
            is_own: true,
            ..self
        }
    }

    /// The positions of the columns that exports show. One without a title holds only buttons.
    pub fn titled_columns(&self) -> impl Iterator<Item = usize> {
        (0..self.columns.len()).filter(|&column| !self.columns[column].is_empty())
    }

    /// The rows in their order. One of the wrong length, which only a forged link has, is left out.
    pub fn sorted_rows(&self, order: Option<Order>) -> Vec<&[Cell]> {
        let mut rows: Vec<&[Cell]> = self.rows.iter().map(Vec::as_slice).collect();
        rows.retain(|row| row.len() == self.columns.len());
        if let Some(order) = order {
            rows.sort_by(|a, b| order.compare(a, b));
        }
        rows
    }

    pub fn sorted(&self, order: Option<Order>) -> Self {
        Self {
            rows: self.sorted_rows(order).into_iter().map(Vec::from).collect(),
            ..self.with_first_rows(0)
        }
    }

    /// A copy with at most `count` rows.
    pub(crate) fn with_first_rows(&self, count: usize) -> Self {
        Self {
            id: self.id.clone(),
            title: self.title.clone(),
            note: self.note.clone(),
            columns: self.columns.clone(),
            rows: self.rows.iter().take(count).cloned().collect(),
            is_own: self.is_own,
        }
    }

    /// Takes out the controls and the links to lines, which need the files.
    pub(crate) fn make_read_only(&mut self) {
        // Otherwise a small link could ask for thousands of columns in each of a million rows.
        self.rows.retain(|row| row.len() == self.columns.len());
        for cell in self.rows.iter_mut().flatten() {
            cell.control = None;
            cell.evidence = None;
        }
    }

    pub fn is_numeric(&self, column: usize) -> bool {
        self.rows
            .iter()
            .any(|row| row.get(column).is_some_and(|cell| cell.value.is_some()))
    }

    /// Leaves out the columns in which no row has anything to show.
    pub fn without_empty_columns(mut self) -> Self {
        for column in (0..self.columns.len()).rev() {
            if self.rows.iter().all(|row| row[column].is_blank()) {
                self.columns.remove(column);
                for row in &mut self.rows {
                    row.remove(column);
                }
            }
        }
        self
    }
}
