//! Reads the header and the rows of `dcgmi dmon`.

use std::ops::Range;
use std::sync::Arc;

use joblens_report::text;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{GpuCounters, MAX_COUNTERS};
use crate::formats::counter::Counter;
use crate::source::{Line, MAX_TITLES, Notation, Problem, Problems, lossy, quoted};

const TIME_COLUMN: &str = "TIMESTAMP";
/// The Unix times that a row may have, which are those of the years 2001 to 2096.
const UNIX_SECONDS: Range<f64> = 1e9..4e9;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Plan {
    /// The names, in upper case, of the columns after the entity and its number.
    columns: Vec<String>,
    notation: Notation,
}

impl Plan {
    /// Gives `None` if the lines have no header of `dcgmi dmon`.
    pub(super) fn from_head(lines: &[&[u8]]) -> Option<Result<Self, Problem>> {
        let mut first_lines = lines.iter().take(MAX_TITLES + 1);
        let columns = first_lines.find_map(|line| header_columns(line))?;
        if !columns.iter().any(|name| name == TIME_COLUMN) {
            return Some(Err(Problem::unsupported(
                "it has DCGM counters but no TIMESTAMP column, so they have no place on the \
                 timeline",
            )));
        }
        let notation = Notation::of(&mut lines.iter().flat_map(|line| words(line)));
        Some(Ok(Self { columns, notation }))
    }

    /// The row's time in nanoseconds, if the row has all its cells and a Unix time.
    fn time(&self, cells: &[&[u8]]) -> Option<i64> {
        if cells.len() != self.columns.len() {
            return None;
        }
        let column = self.columns.iter().position(|name| name == TIME_COLUMN)?;
        let seconds = self.notation.number(cells[column])?;
        UNIX_SECONDS
            .contains(&seconds)
            .then(|| (seconds * 1e6).round() as i64 * 1000)
    }
}

fn header_columns(line: &[u8]) -> Option<Vec<String>> {
    let words = words(line.trim_ascii_start().strip_prefix(b"#")?);
    let (first, names) = words.split_first()?;
    let names = names.iter().map(|name| lossy(name).to_uppercase());
    first
        .eq_ignore_ascii_case(b"entity")
        .then(|| names.collect())
}

fn words(line: &[u8]) -> Vec<&[u8]> {
    line.split(u8::is_ascii_whitespace)
        .filter(|word| !word.is_empty())
        .collect()
}

fn is_gpu(entity: &[u8]) -> bool {
    let start = entity.first_chunk::<3>();
    start.is_some_and(|start| start.eq_ignore_ascii_case(b"GPU"))
}

pub(super) struct Reader<'a> {
    plan: &'a Plan,
    /// Each GPU has one counter for each column but the time, and they stand together.
    counters: Vec<Counter>,
    first_counter_of_gpu: FxHashMap<String, usize>,
}

impl<'a> Reader<'a> {
    pub(super) fn new(plan: &'a Plan) -> Self {
        Self {
            plan,
            counters: Vec::new(),
            first_counter_of_gpu: FxHashMap::default(),
        }
    }

    pub(super) fn read_line(&mut self, line: Line, problems: &mut Problems) {
        let plan = self.plan;
        let words = words(line.text);
        if !words.first().is_some_and(|entity| is_gpu(entity)) {
            return;
        }
        let cells = words.get(2..).unwrap_or_default();
        let Some(time) = plan.time(cells) else {
            problems.at_line(line.number, || {
                let reason = "skipped, as it lacks a column or its Unix time: ";
                Problem::bad_record(text![reason, quoted(line.text)])
            });
            return;
        };
        if self.counters.len() > MAX_COUNTERS {
            return;
        }

        let gpu = format!("{} {}", lossy(words[0]).to_uppercase(), lossy(words[1]));
        let named_cells = plan.columns.iter().zip(cells);
        let values = named_cells.filter(|(name, _)| *name != TIME_COLUMN);
        for ((name, cell), counter) in values.zip(self.counters_from(gpu)) {
            match plan.notation.number(cell) {
                Some(value) => counter.curve.push(time, value),
                None if cell.eq_ignore_ascii_case(b"N/A") => {}
                None => problems.at_line(line.number, || {
                    Problem::bad_record(text!["its ", name, " was skipped: ", quoted(cell)])
                }),
            }
        }
    }

    /// The counters from the first one of this GPU on. Those of a new GPU are added.
    fn counters_from(&mut self, gpu: String) -> &mut [Counter] {
        let entry = self.first_counter_of_gpu.entry(gpu);
        let first = *entry.or_insert_with_key(|gpu| {
            let first = self.counters.len();
            for name in self.plan.columns.iter().filter(|name| *name != TIME_COLUMN) {
                self.counters.push(Counter::new(name.clone(), gpu.clone()));
            }
            first
        });
        &mut self.counters[first..]
    }

    pub(super) fn finish(self) -> GpuCounters {
        GpuCounters {
            counters: self.counters.into_iter().map(Arc::new).collect(),
        }
    }
}
