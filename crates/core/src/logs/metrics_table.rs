//! Metrics as a table: a column for each metric, or a row for each value.

use serde::{Deserialize, Serialize};

use super::measure::{has_word, words};
use super::tokens;
use crate::source::{fields, lossy, number};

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
}

/// NaN for what the table does not have.
pub(super) struct Row {
    pub step: f64,
    pub epoch: f64,
    pub time: f64,
    pub values: Vec<(String, f64)>,
}

impl MetricsTable {
    /// A header that names a step or an epoch, above rows of numbers. A column called "value" is named after the file.
    pub(crate) fn sniff(lines: &[(u64, Vec<u8>)], file_name: &str) -> Option<Self> {
        let headers = lines
            .iter()
            .take(5)
            .enumerate()
            .flat_map(|(index, line)| b"\t;,".map(|separator| (index, line, separator)));
        headers.into_iter().find_map(|(index, (offset, text), separator)| {
            let cells = fields(text, separator);
            let mut names: Vec<String> = cells.iter().map(|cell| lossy(cell).into()).collect();
            let column = |any_of: &[&str]| {
                names.iter().position(|name| {
                    any_of.contains(&words(name.rsplit('/').next().unwrap_or(name)).join(" ").as_str())
                })
            };
            let step = column(&["global step"]).or(column(&["step", "steps", "iter", "iteration", "batch", "update"]));
            let (epoch, time) = (column(&["epoch"]), column(&["wall time", "timestamp", "datetime", "date"]));
            let (tag, value) = (column(&["tag", "metric", "key", "name"]), column(&["value"]));
            let counter = step.or(epoch)?;
            let is_row = |(_, text): &&(u64, Vec<u8>)| {
                let row = fields(text, separator);
                row.len() == names.len() && number(&row[counter]).is_some()
            };
            let rows = &lines[index + 1..];
            let has_labels =
                names.iter().any(|name| words(name).len() == 1 && has_word(&words(name), &["label", "click", "y"]));
            if names.len() < 2 || has_labels || rows.iter().filter(is_row).count() * 2 <= rows.len() {
                return None;
            }
            if let (Some(value), None) = (value, tag) {
                let stem = file_name.rsplit_once('.').map_or(file_name, |(stem, _)| stem);
                names[value] = stem.rsplit("-tag-").next().unwrap_or(stem).into();
            }
            Some(Self {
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
            || cells.get(counter).is_some_and(|cell| **cell == *self.names[counter].as_bytes())
        {
            return Ok(None);
        }
        if cells.len() != self.names.len() {
            return Err("it has another number of fields than the header");
        }
        let at = |column: Option<usize>| column.and_then(|column| number(&cells[column])).unwrap_or(f64::NAN);
        if at(Some(counter)).is_nan() {
            return Err("its step is not a number");
        }
        let time = match at(self.time) {
            milliseconds @ 1e12.. => milliseconds / 1e3,
            seconds if seconds.is_finite() => seconds,
            _ => self.time.and_then(|column| tokens::date_and_time(&cells[column])).unwrap_or(f64::NAN),
        };
        let metrics =
            (0..cells.len()).filter(|&column| ![self.step, self.epoch, self.time, self.tag].contains(&Some(column)));
        let value = |column: usize| {
            let label = self.tag.map_or(self.names[column].clone(), |tag| lossy(&cells[tag]).into());
            Some((label, number(&cells[column]).or_else(|| lossy(&cells[column]).parse().ok())?))
        };
        let values = metrics
            .filter(|&column| self.tag.is_none() || self.names[column].eq_ignore_ascii_case("value"))
            .filter_map(value)
            .collect();
        Ok(Some(Row { step: at(self.step), epoch: at(self.epoch), time, values }))
    }
}
