//! Tables whose cells know how to be shown, sorted and traced to a line.

use std::borrow::Cow;
use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

use crate::share::redacted;
use crate::{Control, Evidence, Text, Tone, is_default, number, text};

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

/// One cell of a table. Its stored names are short because a link holds thousands of cells.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Cell {
    #[serde(rename = "t", skip_serializing_if = "is_default")]
    pub text: Text,
    /// Sorts the cell, and aligns it as a number.
    #[serde(rename = "v", skip_serializing_if = "is_default")]
    pub value: Option<f64>,
    #[serde(rename = "s", skip_serializing_if = "is_default")]
    pub tone: Tone,
    #[serde(rename = "e", skip_serializing_if = "is_default")]
    pub evidence: Option<Evidence>,
    #[serde(rename = "c", skip_serializing_if = "is_default")]
    pub control: Option<Box<Control>>,
}

impl<T: Into<Text>> From<T> for Cell {
    fn from(text: T) -> Self {
        Self {
            text: text.into(),
            ..Self::default()
        }
    }
}

impl Cell {
    pub fn number(value: f64, text: impl Into<Text>) -> Self {
        Self {
            value: value.is_finite().then(|| number::rounded(value)),
            ..Self::from(text)
        }
    }

    /// A file's own words, which a sender may leave out.
    pub fn quote(text: impl Into<String>) -> Self {
        Text::verbatim(text).into()
    }

    pub fn count(count: u64) -> Self {
        Self::number(count as f64, number::count(count))
    }

    /// Four significant digits, or a dash for a number that is not known.
    pub fn measure(value: impl Into<Option<f64>>) -> Self {
        value.into().map_or_else(Self::unknown, |value| {
            Self::number(value, number::significant(value, 4))
        })
    }

    pub fn unknown() -> Self {
        Self::from("–")
    }

    /// A line number that opens its line.
    pub fn line(path: &str, line: u64) -> Self {
        Self::count(line).evidence(Evidence::new(path, line))
    }

    pub fn tone(self, tone: Tone) -> Self {
        Self { tone, ..self }
    }

    pub fn evidence(self, evidence: impl Into<Option<Evidence>>) -> Self {
        Self {
            evidence: evidence.into(),
            ..self
        }
    }

    pub fn control(self, control: Control) -> Self {
        Self {
            control: Some(Box::new(control)),
            ..self
        }
    }

    /// Numbers sort by value and before text, and text in natural order.
    pub fn compare(&self, other: &Self) -> Ordering {
        match (self.value, other.value) {
            (Some(own), Some(other)) => own.total_cmp(&other),
            (Some(_), None) => Ordering::Less,
            (None, Some(_)) => Ordering::Greater,
            (None, None) => text::natural_order(&self.text, &other.text),
        }
    }

    fn is_blank(&self) -> bool {
        self.control.is_none() && (self.text.is_empty() || *self == Self::unknown())
    }

    fn to_markdown(&self) -> String {
        text::markdown(&redacted(&self.text))
    }

    /// A cell that shows only a number is written as one, with all its digits.
    fn to_csv(&self) -> String {
        let is_in_number = |c: char| c.is_ascii_digit() || ",.-−+e".contains(c);
        match self.value {
            Some(value) if self.text.chars().all(is_in_number) => value.to_string(),
            _ => text::csv_field(&self.text),
        }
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

    /// The titles and then each row, as `format_cell` writes them.
    fn format_rows(&self, format_cell: fn(&Cell) -> String) -> Vec<Vec<String>> {
        let titles: Vec<Cell> = self.columns.iter().map(Cell::from).collect();
        let format_row = |row: &Vec<Cell>| {
            let cells = self.titled_columns().filter_map(|column| row.get(column));
            cells.map(format_cell).collect()
        };
        [&titles]
            .into_iter()
            .chain(&self.rows)
            .map(format_row)
            .collect()
    }

    /// The table in GitHub's Markdown, with users' text escaped and secrets redacted.
    pub fn to_markdown(&self) -> String {
        let alignment = |column| {
            if self.is_numeric(column) {
                "--:"
            } else {
                "---"
            }
        };
        let alignments = self.titled_columns().map(alignment).map(String::from);
        let mut rows = self.format_rows(Cell::to_markdown);
        rows.insert(1, alignments.collect());
        rows.iter()
            .map(|cells| format!("| {} |\n", cells.join(" | ")))
            .collect()
    }

    /// The table as CSV, without formulas and with secrets redacted.
    pub fn to_csv(&self) -> String {
        let rows = self.format_rows(Cell::to_csv);
        rows.iter().map(|cells| cells.join(",") + "\n").collect()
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
