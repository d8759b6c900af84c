//! Metrics as a table: a column for each metric, or a row for each value.

use serde::{Deserialize, Serialize};

use super::table_time::Calendar;
use crate::common::words::{has_word, words};
use crate::source::{MAX_TITLES, Notation, fields, lossy, number};

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct MetricsTable {
    separator: u8,
    header_offset: u64,
    names: Vec<String>,
    step: Option<usize>,
    epoch: Option<usize>,
    time: Option<usize>,
    /// Names the metric of each row, where there is a row for each value.
    tag: Option<usize>,
    /// For each column that begins with numbers.
    #[serde(default)]
    notations: Vec<Option<Notation>>,
    #[serde(default)]
    calendar: Calendar,
}

/// NaN for what the table does not have.
pub(super) struct Row {
    pub step: f64,
    pub epoch: f64,
    pub time: f64,
    pub values: Vec<(String, f64)>,
}

fn has_digit(cell: &[u8]) -> bool {
    cell.iter().any(u8::is_ascii_digit)
}

impl MetricsTable {
    /// A header that names a step or an epoch, above rows of numbers. A column called "value" is named after the file.
    pub(crate) fn sniff(lines: &[(u64, Vec<u8>)], file_name: &str) -> Option<Self> {
        let headers = lines
            .iter()
            .take(MAX_TITLES + 1)
            .enumerate()
            .flat_map(|(index, line)| b"\t;,".map(|separator| (index, line, separator)));
        headers
            .into_iter()
            .find_map(|(index, (offset, text), separator)| {
                let cells = fields(text, separator);
                if cells.len() < 2 {
                    return None;
                }
                let mut names: Vec<String> = cells.iter().map(|cell| lossy(cell).into()).collect();
                // None that is looked for has a digit, and nearly every cell of a log has.
                let stems = names.iter().map(|name| {
                    name.rsplit('/')
                        .next()
                        .filter(|stem| !has_digit(stem.as_bytes()))
                });
                let stems: Vec<String> = stems
                    .map(|stem| stem.map(words).unwrap_or_default().join(" "))
                    .collect();
                let column = |any_of: &[&str]| {
                    stems
                        .iter()
                        .position(|stem| any_of.contains(&stem.as_str()))
                };
                let step = column(&["global step"]).or(column(&[
                    "step",
                    "steps",
                    "iter",
                    "iteration",
                    "batch",
                    "update",
                ]));
                let (epoch, time) = (
                    column(&["epoch"]),
                    column(&["wall time", "timestamp", "datetime", "date"]),
                );
                let (tag, value) = (
                    column(&["tag", "metric", "key", "name"]),
                    column(&["value"]),
                );
                let counter = step.or(epoch)?;
                let is_row = |(_, text): &&(u64, Vec<u8>)| {
                    let row = fields(text, separator);
                    row.len() == names.len() && number(&row[counter]).is_some()
                };
                let rows = &lines[index + 1..];
                let has_labels = names.iter().any(|name| {
                    words(name).len() == 1 && has_word(&words(name), &["label", "click", "y"])
                });
                if has_labels || rows.iter().filter(is_row).count() * 2 <= rows.len() {
                    return None;
                }
                let rows: Vec<_> = rows
                    .iter()
                    .filter(is_row)
                    .map(|(_, text)| fields(text, separator))
                    .collect();
                if let (Some(value), None) = (value, tag) {
                    let stem = file_name
                        .rsplit_once('.')
                        .map_or(file_name, |(stem, _)| stem);
                    names[value] = stem.rsplit("-tag-").next().unwrap_or(stem).into();
                }
                let if_numeric = |(column, notation): (usize, Notation)| {
                    let cells = || {
                        rows.iter()
                            .map(|row| &row[column])
                            .filter(|cell| has_digit(cell))
                    };
                    let numbers = cells().filter(|cell| {
                        notation.number(cell).is_some() || notation.is_ambiguous(cell)
                    });
                    (2 * numbers.count() > cells().count()).then_some(notation)
                };
                let calendar = |time: usize| {
                    Calendar::of(&names[time], &mut rows.iter().map(|row| &*row[time]))
                };
                Some(Self {
                    calendar: time.map(calendar).unwrap_or_default(),
                    notations: Notation::of_columns(&rows, names.len())
                        .into_iter()
                        .enumerate()
                        .map(if_numeric)
                        .collect(),
                    separator,
                    header_offset: *offset,
                    names,
                    step,
                    epoch,
                    time,
                    tag: tag.filter(|_| value.is_some()),
                })
            })
    }

    /// `Ok(None)` for the header, what is above it, and blank rows.
    pub(super) fn row(&self, offset: u64, text: &[u8]) -> Result<Option<Row>, &'static str> {
        let cells = fields(text, self.separator);
        let counter = self.step.or(self.epoch).unwrap_or(0);
        if offset <= self.header_offset
            || cells.iter().all(|cell| cell.is_empty())
            || cells
                .get(counter)
                .is_some_and(|cell| **cell == *self.names[counter].as_bytes())
        {
            return Ok(None);
        }
        if cells.len() != self.names.len() {
            return Err("it has another number of fields than the header");
        }
        if self
            .value(counter, &cells[counter])?
            .is_none_or(|counter| !counter.is_finite())
        {
            return Err("its step is not a number");
        }
        let at = |column: Option<usize>| {
            let value = column.and_then(|column| self.value(column, &cells[column]).ok()?);
            value.filter(|value| value.is_finite()).unwrap_or(f64::NAN)
        };
        let time = self
            .time
            .and_then(|column| self.calendar.seconds(&cells[column], at(self.time)))
            .unwrap_or(f64::NAN);
        let metrics = (0..cells.len()).filter(|&column| {
            ![self.step, self.epoch, self.time, self.tag].contains(&Some(column))
        });
        let mut values = Vec::new();
        for column in metrics.filter(|&column| {
            self.tag.is_none() || self.names[column].eq_ignore_ascii_case("value")
        }) {
            let label = || {
                self.tag.map_or_else(
                    || self.names[column].clone(),
                    |tag| lossy(&cells[tag]).into(),
                )
            };
            values.extend(
                self.value(column, &cells[column])?
                    .map(|value| (label(), value)),
            );
        }
        Ok(Some(Row {
            step: at(self.step),
            epoch: at(self.epoch),
            time,
            values,
        }))
    }

    /// `None` for a gap or a text. What may be a misspelled number is an error, or its series would lack it unseen.
    fn value(&self, column: usize, cell: &[u8]) -> Result<Option<f64>, &'static str> {
        let of_numbers = self.notations.get(column).copied().flatten();
        let notation = of_numbers.unwrap_or_default();
        match notation.number(cell).or_else(|| lossy(cell).parse().ok()) {
            None if of_numbers.is_some() && notation.is_ambiguous(cell) => Err(Notation::AMBIGUOUS),
            None if of_numbers.is_some() && has_digit(cell) => {
                Err("one of its values is not a number")
            }
            value => Ok(value),
        }
    }
}
