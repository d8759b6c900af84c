//! What the tables of the Programs tab share: a limit on rows, and the search.

use joblens_report::{Block, Cell, Settings, Table};

use crate::output::report::lists::note_on_first;

/// How many rows a table may have.
#[derive(Clone, Copy)]
pub(crate) struct RowLimit(pub(super) usize);

impl RowLimit {
    pub(crate) const NONE: Self = Self(usize::MAX);

    /// A table of the first items, with a note if there are more.
    pub(super) fn table<T>(
        self,
        title: &str,
        columns: &[&str],
        items: &[T],
        row: impl Fn(&T) -> Vec<Cell>,
    ) -> Table {
        let table = Table::new(title, columns, items.iter().take(self.0).map(row));
        table.note(note_on_first(self.0, items.len(), "row"))
    }
}

/// The tables that have rows, without their empty columns.
pub(super) fn table_blocks(tables: impl IntoIterator<Item = Table>) -> Vec<Block> {
    tables
        .into_iter()
        .filter(|table| !table.rows.is_empty())
        .map(|table| Block::Table(table.without_empty_columns()))
        .collect()
}

/// The text that is searched for, in lower case.
pub(super) struct Search(String);

impl Search {
    pub(super) fn new(settings: &Settings) -> Self {
        let wanted = settings.programs.search.as_deref().unwrap_or_default();
        Self(wanted.to_lowercase())
    }

    pub(super) fn matches(&self, name: &str) -> bool {
        self.0.is_empty() || name.to_lowercase().contains(&self.0)
    }
}
