//! How a line of predictions is cut into cells.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::source::{fields, json, lossy};

/// Lines that name their cells give a table at most this many columns.
const MAX_NAMES: usize = 1000;

/// Paddle dumps whole numbers without a sign, so -1 comes out as this.
const DUMPED_MINUS_ONE: &[u8] = b"18446744073709551615";

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Dialect {
    /// Cells with this separator between them.
    Delimited(u8),
    JsonLines,
    /// Paddle's dump_fields: an id, a content, and `name:length:values` for each field.
    Dump,
}

struct NamedCell<'a> {
    name: &'a [u8],
    value: &'a [u8],
}

impl Dialect {
    /// The dialects in the order in which they are tried.
    pub(super) const ALL: [Self; 7] = [
        Self::JsonLines,
        Self::Dump,
        Self::Delimited(b'\t'),
        Self::Delimited(b';'),
        Self::Delimited(b','),
        Self::Delimited(b'|'),
        Self::Delimited(b' '),
    ];

    pub(super) fn is_delimited(self) -> bool {
        matches!(self, Self::Delimited(_))
    }

    /// The cells of a line, in the dialects whose every line names them.
    fn named_cells(self, line: &[u8]) -> Option<Vec<NamedCell<'_>>> {
        match self {
            Self::Delimited(_) => None,
            Self::JsonLines => json_cells(line),
            Self::Dump => dump_cells(line),
        }
    }

    /// Every name that the lines give to a cell, in order of appearance.
    pub(super) fn names<'a>(self, lines: impl Iterator<Item = &'a [u8]>) -> Vec<String> {
        let mut names: Vec<String> = Vec::new();
        for cell in lines.filter_map(|line| self.named_cells(line)).flatten() {
            if names.len() < MAX_NAMES && !names.iter().any(|name| name.as_bytes() == cell.name) {
                names.push(lossy(cell.name).into());
            }
        }
        names
    }

    /// A line's cells, in the order of `names`. A line of another dialect has none.
    pub(super) fn cells<'a>(self, line: &'a [u8], names: &[String]) -> Vec<Cow<'a, [u8]>> {
        if let Self::Delimited(separator) = self {
            return fields(line, separator);
        }
        let Some(cells) = self.named_cells(line) else {
            return Vec::new();
        };
        let value = |(column, name): (usize, &String)| {
            // Lines mostly have their names in one order, so the usual place is tried first.
            let mut candidates = cells.get(column).into_iter().chain(&cells);
            let found = candidates.find(|cell| cell.name == name.as_bytes());
            Cow::from(found.map_or(&[][..], |cell| cell.value))
        };
        names.iter().enumerate().map(value).collect()
    }
}

/// The fields of an object that has at least two.
fn json_cells(line: &[u8]) -> Option<Vec<NamedCell<'_>>> {
    let mut cells = Vec::new();
    let add = |name, value| {
        cells.push(NamedCell {
            name,
            value: json::cell(value),
        })
    };
    json::each_field(line.trim_ascii_start(), add).ok()?;
    (cells.len() >= 2).then_some(cells)
}

/// The id, the content and the fields of a line that has at least one field.
fn dump_cells(line: &[u8]) -> Option<Vec<NamedCell<'_>>> {
    let mut fields = line.trim_ascii_end().split(|byte| *byte == b'\t');
    let mut cells = Vec::new();
    for name in [&b"ins_id"[..], b"content"] {
        cells.push(NamedCell {
            name,
            value: fields.next()?,
        });
    }
    for field in fields {
        cells.push(dump_cell(field)?);
    }
    (cells.len() > 2).then_some(cells)
}

/// `name:2:0.9,0.1` gives the name and the last value, which is the chance of a click.
fn dump_cell(field: &[u8]) -> Option<NamedCell<'_>> {
    let mut parts = field.splitn(3, |byte| *byte == b':');
    let name = parts.next()?;
    let length = json::whole_number(parts.next()?)?;
    let values = parts.next()?;
    let is_separator = |byte: &u8| b",:".contains(byte);
    let count = values.iter().filter(|byte| is_separator(byte)).count() as u64 + 1;
    let value = match values.rsplit(is_separator).next()? {
        DUMPED_MINUS_ONE => b"-1",
        last => last,
    };
    (count == length).then_some(NamedCell { name, value })
}
