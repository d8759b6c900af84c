//! A table as Markdown and as CSV.

use std::collections::BTreeSet;

use super::{Cell, Table};
use crate::share::redacted;
use crate::text;

impl Table {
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
        let titles: Vec<Cell> = self.columns.iter().map(Cell::from).collect();
        let format_row = |row: &Vec<Cell>| {
            let cells = self.titled_columns().filter_map(|column| row.get(column));
            cells
                .map(|cell| text::markdown(&redacted(&cell.text)))
                .collect()
        };
        let rows = [&titles].into_iter().chain(&self.rows);
        let mut rows: Vec<Vec<String>> = rows.map(format_row).collect();
        rows.insert(1, alignments.collect());
        rows.iter()
            .map(|cells| format!("| {} |\n", cells.join(" | ")))
            .collect()
    }

    /// The table as CSV: plain numbers, no formulas, and no secrets.
    pub fn to_csv(&self) -> String {
        let columns = self
            .titled_columns()
            .flat_map(|column| self.csv_columns(column));
        let columns: Vec<Vec<String>> = columns.collect();
        let line = |row: usize| {
            let fields: Vec<&str> = columns.iter().map(|fields| &*fields[row]).collect();
            fields.join(",") + "\n"
        };
        (0..=self.rows.len()).map(line).collect()
    }

    /// A column's title and fields. Numbers of several units get a second column with those.
    fn csv_columns(&self, column: usize) -> Vec<Vec<String>> {
        let cells = || self.rows.iter().map(|row| row.get(column));
        let with_title = |title: &str, field: &dyn Fn(&Cell) -> String| {
            let fields = cells().map(|cell| cell.map(field).unwrap_or_default());
            [text::csv_field(title)].into_iter().chain(fields).collect()
        };
        let value = |cell: &Cell| match cell.value {
            Some(value) => value.to_string(),
            None if cell.text == Cell::unknown().text => String::new(),
            None => text::csv_field(&cell.text),
        };
        let numbers = cells().flatten().filter(|cell| cell.value.is_some());
        let units: BTreeSet<&str> = numbers.map(|cell| &*cell.unit).collect();
        let title = &self.columns[column];
        match Vec::from_iter(units)[..] {
            [] | [""] => vec![with_title(title, &value)],
            [unit] => vec![with_title(&format!("{title} ({unit})"), &value)],
            _ => vec![
                with_title(title, &value),
                with_title(&format!("{title} unit"), &|cell| {
                    text::csv_field(&cell.unit)
                }),
            ],
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_csv_has_plain_numbers_and_names_their_units() {
        let rate = |value, unit: &str| Cell::number(value, format!("{value} {unit}")).unit(unit);
        let rows = [
            vec![
                Cell::duration(7260.0),
                Cell::share(0.25),
                rate(9.5, "tokens/s"),
            ],
            vec![Cell::unknown(), Cell::share(0.5), rate(2.0, "steps/s")],
        ];
        let expected = [
            r#""Duration (s)","Idle (%)","Rate","Rate unit""#,
            r#"7260,25,9.5,"tokens/s""#,
            r#",50,2,"steps/s""#,
        ];
        let csv = Table::new("Runs", &["Duration", "Idle", "Rate"], rows).to_csv();
        assert_eq!(Vec::from_iter(csv.lines()), expected);
    }
}
