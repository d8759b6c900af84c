//! Reads a table whose lines joblens itself has made, from arrays.

use std::borrow::Cow;

use joblens_report::text;
use joblens_report::text::counted;

use super::plan::{Choices, Expectation, NotPredictions, Plan};
use super::reader::Reader;
use super::rows::Rows;
use crate::source::{Line, Problem, Problems, number};

/// The columns are guessed from this many rows, as they are in a text.
pub(crate) const SAMPLE_ROWS: usize = 200;

pub(crate) struct GeneratedTable<'a> {
    /// It is empty if the columns have no names, or if each line names them.
    pub names: Vec<String>,
    /// Each is a JSON object, or cells with tabs between them.
    pub lines: Box<dyn Iterator<Item = Cow<'a, [u8]>> + 'a>,
}

impl GeneratedTable<'_> {
    /// Adds a cell to a line, with a space for each byte that would break the table.
    pub(crate) fn write_cell(line: &mut Vec<u8>, cell: &[u8]) {
        let harmless = |&byte: &u8| match byte {
            ..b' ' | b'"' => b' ',
            _ => byte,
        };
        line.extend(cell.iter().map(harmless));
    }

    pub(crate) fn line(cells: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Vec<u8> {
        let mut line = Vec::new();
        for cell in cells {
            Self::write_cell(&mut line, cell.as_ref());
            line.push(b'\t');
        }
        line.pop();
        line
    }

    /// A header has no numbers, or it would be taken for a row.
    fn header(&self) -> Option<Vec<u8>> {
        let as_word = |name: &String| match number(name.as_bytes()) {
            Some(_) => format!("column {name}"),
            None => name.clone(),
        };
        (!self.names.is_empty()).then(|| Self::line(self.names.iter().map(as_word)))
    }

    /// Skipped rows are one problem of the whole file, since it has no lines to point at.
    pub(crate) fn read(
        mut self,
        choices: &Choices,
        expectation: Expectation,
        problems: &mut Problems,
    ) -> Result<Rows, NotPredictions> {
        let header = self.header();
        let header_lines = u64::from(header.is_some());
        let first_rows = self.lines.by_ref().take(SAMPLE_ROWS).map(Cow::into_owned);
        let head: Vec<(u64, Vec<u8>)> = (0..).zip(header.into_iter().chain(first_rows)).collect();
        let plan = Plan::detect(&head, choices, expectation)?;

        let mut reader = Reader::new(&plan);
        let mut of_rows = Problems::default();
        let lines = head.into_iter().map(|(_, text)| Cow::from(text));
        for (offset, text) in (0..).zip(lines.chain(self.lines)) {
            let line = Line {
                text: &text,
                number: offset + 1 - header_lines,
                offset,
                ended: true,
                is_amid_ascii: false,
            };
            reader.read_line(line, &mut of_rows);
        }
        if let Some(first) = of_rows.at_lines.into_iter().next() {
            let count = counted(of_rows.line_count, "row");
            let row = first.line.unwrap_or_default();
            let opening = format!("{count} cannot be read; row {row} was ");
            problems.of_file(Problem::bad_record(text![opening, first.message]));
        }
        Ok(reader.finish())
    }
}
