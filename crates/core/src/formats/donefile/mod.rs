//! The files in which a Paddle job announces what it has saved.
//!
//! The lines of donefile.txt, of an xbox donefile or of a sparse_cache.meta go in. A [`Donefile`]
//! comes out, with the records in the order of the file and the lines that hold none.

mod format;
mod record;
mod stored;

use std::collections::BTreeMap;

use joblens_report::text;
use serde::{Deserialize, Serialize};
use strum::{IntoStaticStr, VariantArray};

pub(crate) use self::format::DonefileFormat;
pub use self::record::Product;
pub(crate) use self::record::{Record, RecordLine, slot_of_folder};
use crate::formats::pass_metrics::MetricLine;
use crate::source::{Line, Problem, Problems, for_report, quoted};

pub(crate) const CACHE_FILE: &str = "sparse_cache.meta";

/// A file with more lines than this is refused.
const MAX_LINES: usize = 1_000_000;

/// A cache file's value is cut to this many characters.
const MAX_VALUE_LENGTH: usize = 200;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Donefile {
    pub records: Vec<Record>,
    /// The lines that hold no whole record.
    pub torn_lines: Vec<u64>,
    /// The first of the blank lines at the end. It is known once the file is finished.
    pub trailing_blank_line: Option<u64>,
    /// The metrics in the records' `monitor_data`.
    pub monitored: Vec<MetricLine>,
    /// The fields of a cache file.
    pub cache: BTreeMap<CacheField, CacheValue>,
}

/// A line of a cache file is the name of one of these, a colon and a value.
#[derive(
    Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, IntoStaticStr, VariantArray,
)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum CacheField {
    FilePrefix,
    PartNum,
    KeyNum,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct CacheValue {
    pub line: u64,
    pub text: String,
}

/// Whether a file's name is one that FleetUtil or its users give to a donefile.
pub fn is_named_donefile(name: &str) -> bool {
    name.contains("donefile")
        || (name.starts_with("xbox_") && name.contains("done"))
        || name == CACHE_FILE
}

fn parse_cache_line(line: &[u8]) -> Option<(CacheField, String)> {
    CacheField::VARIANTS.iter().find_map(|field| {
        let name: &str = field.into();
        let value = line
            .trim_ascii()
            .strip_prefix(name.as_bytes())?
            .strip_prefix(b":")?;
        let value = for_report(value.trim_ascii(), MAX_VALUE_LENGTH);
        let is_valid = match field {
            CacheField::FilePrefix => !value.is_empty(),
            CacheField::PartNum | CacheField::KeyNum => value.parse::<u64>().is_ok(),
        };
        is_valid.then_some((field.clone(), value))
    })
}

impl Donefile {
    pub(crate) fn is_cache(&self) -> bool {
        self.records.is_empty() && !self.cache.is_empty()
    }

    pub(crate) fn has_all_cache_fields(&self) -> bool {
        self.cache.len() == CacheField::VARIANTS.len()
    }

    fn is_over_limit(&self) -> bool {
        self.records.len() + self.torn_lines.len() > MAX_LINES
    }

    /// The last line that holds a record, whole or torn.
    fn last_line(&self) -> Option<u64> {
        let last_record = self.records.last().map(|record| record.line);
        last_record.max(self.torn_lines.last().copied())
    }

    fn read_line(&mut self, line: Line, problems: &mut Problems) {
        let is_blank = line.text.iter().all(|byte| b" \t,;".contains(byte));
        if is_blank || self.is_over_limit() {
            return;
        }
        if let Some(parsed) = RecordLine::parse(line.text, line.number) {
            self.read_monitor_data(&parsed, problems);
            self.records.push(parsed.record);
        } else if let Some((field, text)) = parse_cache_line(line.text) {
            self.cache.insert(
                field,
                CacheValue {
                    line: line.number,
                    text,
                },
            );
            if !line.ended {
                problems.at_line(line.number, || {
                    Problem::assumed("the line is unfinished, so its value may be cut")
                });
            }
        } else {
            self.torn_lines.push(line.number);
            problems.at_line(line.number, || {
                let reason = "skipped, as it is not a whole record: ";
                Problem::bad_record(text![reason, quoted(line.text)])
            });
        }
    }

    fn read_monitor_data(&mut self, parsed: &RecordLine, problems: &mut Problems) {
        let record = &parsed.record;
        let Some(data) = &parsed.monitor_data else {
            return;
        };
        let Some(mut metrics) = MetricLine::from_pairs(data.as_bytes()) else {
            problems.at_line(record.line, || {
                let reason = "its monitor_data is not plotted, as it has no valid AUC: ";
                Problem::bad_record(text![reason, quoted(data.as_bytes())])
            });
            return;
        };
        metrics.line = record.line;
        metrics.day = Some(record.day);
        metrics.pass = Some(record.pass);
        metrics.label = record.product.name().into();
        self.monitored.push(metrics);
    }

    fn append(&mut self, later: Self, lines_before: u64) {
        for (field, mut value) in later.cache {
            value.line += lines_before;
            self.cache.insert(field, value);
        }
        if self.is_over_limit() {
            return;
        }
        for mut metrics in later.monitored {
            metrics.line += lines_before;
            self.monitored.push(metrics);
        }
        for mut record in later.records {
            record.line += lines_before;
            self.records.push(record);
        }
        for line in later.torn_lines {
            self.torn_lines.push(line + lines_before);
        }
    }
}
