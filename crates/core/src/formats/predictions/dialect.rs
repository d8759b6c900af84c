//! How a line of predictions is cut into cells.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::source::{fields, json, lossy};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Dialect {
    Delimited(u8),
    JsonLines,
    /// Paddle's dump_fields: an id, a content, and `name:length:values` for each field.
    Dump,
}

/// `name:2:0.9,0.1` gives the name and the last value, which is the chance of a click.
fn dumped(field: &[u8]) -> Option<(&[u8], &[u8])> {
    let mut parts = field.splitn(3, |byte| *byte == b':');
    let (name, length, values) = (parts.next()?, parts.next()?, parts.next()?);
    let last = values.rsplit(|byte| b",:".contains(byte)).next()?;
    let count = values.iter().filter(|byte| b",:".contains(byte)).count() as u64 + 1;
    // Whole numbers are printed without a sign.
    (json::whole_number(length)? == count).then_some((
        name,
        if last == b"18446744073709551615" {
            b"-1"
        } else {
            last
        },
    ))
}

impl Dialect {
    pub(crate) const ALL: [Self; 7] = [
        Self::JsonLines,
        Self::Dump,
        Self::Delimited(b'\t'),
        Self::Delimited(b';'),
        Self::Delimited(b','),
        Self::Delimited(b'|'),
        Self::Delimited(b' '),
    ];

    /// For the dialects whose every line names its cells.
    fn named<'a>(self, line: &'a [u8]) -> Option<Vec<(&'a [u8], &'a [u8])>> {
        let mut cells: Vec<(&[u8], &[u8])> = Vec::new();
        if self == Self::JsonLines {
            let plain = |value: &'a [u8]| match value {
                b"null" => &[][..],
                [b'[', list @ .., b']'] => list
                    .rsplit(|byte| *byte == b',')
                    .next()
                    .unwrap_or_default()
                    .trim_ascii(),
                _ => json::unquoted(value),
            };
            json::each_field(line.trim_ascii_start(), |key, value| {
                cells.push((key, plain(value)))
            })
            .ok()?;
        } else {
            let mut fields = line.trim_ascii_end().split(|byte| *byte == b'\t');
            cells.extend([
                (&b"ins_id"[..], fields.next()?),
                (b"content", fields.next()?),
            ]);
            for field in fields {
                cells.push(dumped(field)?);
            }
        }
        (cells.len() > if self == Self::Dump { 2 } else { 1 }).then_some(cells)
    }

    /// Every name that the lines have, in order of appearance.
    pub(crate) fn names<'a>(self, lines: impl Iterator<Item = &'a [u8]>) -> Vec<String> {
        let mut names: Vec<String> = Vec::new();
        for (name, _) in lines.filter_map(|line| self.named(line)).flatten() {
            if names.len() < 1000 && !names.iter().any(|known| known.as_bytes() == name) {
                names.push(lossy(name).into());
            }
        }
        names
    }

    /// Empty for a line that is not of this dialect.
    pub(crate) fn cells<'a>(self, line: &'a [u8], names: &[String]) -> Vec<Cow<'a, [u8]>> {
        if let Self::Delimited(separator) = self {
            return fields(line, separator);
        }
        let Some(named) = self.named(line) else {
            return Vec::new();
        };
        // Lines mostly have their names in one order, which spares a wide one the search.
        let cell = |(place, name): (usize, &String)| {
            let found = named
                .get(place)
                .into_iter()
                .chain(&named)
                .find(|cell| cell.0 == name.as_bytes());
            found.map_or(&[][..], |cell| cell.1).into()
        };
        names.iter().enumerate().map(cell).collect()
    }
}
