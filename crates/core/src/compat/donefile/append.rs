//! Decides whether a donefile may take a record, and what must be written to it.

use super::lines::format_addition;
use crate::formats::donefile::{CACHE_FILE, Product, Record, RecordLine};
use crate::formats::pass_metrics::{Slot, to_date};
use crate::output::report::passes::format_slot;

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

/// What is to be announced for one pass.
pub struct Addition<'a> {
    /// The date as YYYYMMDD.
    pub day: u32,
    /// It is -1 for the start of the day.
    pub pass: i32,
    /// The job's output folder, as readers of the record will know it.
    pub output: &'a str,
    pub entry: Entry<'a>,
}

pub enum Entry<'a> {
    Model {
        key: u64,
    },
    /// A base at pass -1, and otherwise a patch.
    Xbox(Xbox<'a>),
    Cache {
        table: u32,
        parts: u64,
        keys: u64,
    },
}

pub struct Xbox<'a> {
    pub key: u64,
    /// The time of publication, in Unix time.
    pub now: u64,
    /// What goes before the path, such as `hdfs://namenode:9000`.
    pub fs_name: &'a str,
    pub data_paths: &'a [String],
    pub job_id: &'a str,
    pub monitor_data: &'a str,
    pub workers: u64,
}

pub enum Appended {
    Text {
        /// What goes behind the bytes that the file has.
        text: String,
        /// The number of the file's last line, if that was cut short.
        torn_line: Option<usize>,
    },
    /// The rule against duplicates forbids the record, for this reason.
    Refused(String),
}

impl Addition<'_> {
    /// The file's usual place within the output folder, or why no record can be made.
    pub fn file(&self) -> Result<String, String> {
        if to_date(self.day).is_none() {
            return Err(format!(
                "the day must be a date as YYYYMMDD, not {}",
                self.day
            ));
        }
        if self.pass < Slot::DAY_START {
            return Err(format!("the pass must be -1 or more, not {}", self.pass));
        }
        if self.output.contains(char::is_control) {
            return Err(
                "the output path has a tab, a line break or another control character".into(),
            );
        }
        Ok(match self.entry {
            Entry::Model { .. } => "donefile.txt".into(),
            Entry::Xbox(_) => format!("xbox_{}_done.txt", self.product().name()),
            Entry::Cache { table, .. } => {
                format!("{}/{table:03}_cache/{CACHE_FILE}", self.xbox_folder())
            }
        })
    }

    /// What to append to a file with these bytes, which are absent if the file is.
    ///
    /// No byte of the file is changed: a torn last line is only ended.
    pub fn to(&self, existing: Option<&[u8]>) -> Result<Appended, String> {
        if matches!(self.entry, Entry::Cache { .. }) && existing.is_some() {
            return Ok(Appended::Refused("it already exists".into()));
        }
        let file = ExistingFile::new(existing.unwrap_or_default());
        if file.is_foreign() {
            return Err("it has no donefile record in plain text, so it was left alone".into());
        }
        let is_model = self.product() == Product::Model;
        let has_other_format = |record: &&Record| (record.product == Product::Model) != is_model;
        if let Some(other) = file.records.iter().find(has_other_format) {
            let product = other.product.name();
            return Err(format!(
                "line {} lists a {product}, which has another format",
                other.line
            ));
        }
        if let Some(reason) = self.refusal(&file.records) {
            return Ok(Appended::Refused(reason));
        }
        Ok(Appended::Text {
            text: [
                file.missing_line_end(),
                &format_addition(self),
                file.line_end(),
            ]
            .concat(),
            torn_line: file.torn_line(),
        })
    }

    /// Models may come in any order. Servers apply patches as they are listed, so those may not.
    fn refusal(&self, records: &[Record]) -> Option<String> {
        let own = format_slot(self.slot());
        if let Some(same) = records.iter().find(|record| record.slot() == self.slot()) {
            return Some(format!("{own} is already on line {}", same.line));
        }
        let later = records
            .iter()
            .find(|record| record.product != Product::Model && record.slot() > self.slot())?;
        let later_slot = format_slot(later.slot());
        Some(format!(
            "{own} is older than {later_slot} on line {}",
            later.line
        ))
    }

    pub(super) fn slot(&self) -> Slot {
        Slot::new(self.day, self.pass)
    }

    fn product(&self) -> Product {
        match self.entry {
            Entry::Model { .. } => Product::Model,
            _ if self.slot().is_day_start() => Product::Base,
            _ => Product::Patch,
        }
    }

    pub(super) fn xbox_folder(&self) -> String {
        if self.slot().is_day_start() {
            format!("{}/base", self.day)
        } else {
            format!("{}/delta-{}", self.day, self.pass)
        }
    }
}

/// The file that is appended to.
struct ExistingFile<'a> {
    /// What lies between the line feeds. There is at least one, and the last has no end.
    lines: Vec<&'a [u8]>,
    records: Vec<Record>,
}

impl<'a> ExistingFile<'a> {
    fn new(bytes: &'a [u8]) -> Self {
        let bytes = bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes);
        let lines: Vec<&[u8]> = bytes.split(|byte| *byte == b'\n').collect();
        let mut records = Vec::new();
        for (number, line) in (1..).zip(&lines) {
            // A crashed writer may leave zero bytes between two records.
            let parts = line.split(|byte| b"\r\0".contains(byte));
            let parsed = parts.filter_map(|part| RecordLine::parse(part, number));
            records.extend(parsed.map(|parsed| parsed.record));
        }
        Self { lines, records }
    }

    fn last_line(&self) -> &[u8] {
        self.lines[self.lines.len() - 1]
    }

    /// Whether it has text, but neither a record nor the start of a first one.
    fn is_foreign(&self) -> bool {
        let is_blank = self.lines.iter().all(|line| line.trim_ascii().is_empty());
        let is_torn_first_record = match self.lines[..] {
            [only @ [b'0'..=b'9' | b'{', ..]] => !only.contains(&0),
            _ => false,
        };
        self.records.is_empty() && !is_blank && !is_torn_first_record
    }

    fn torn_line(&self) -> Option<usize> {
        let number = self.lines.len();
        let has_record = self
            .records
            .last()
            .is_some_and(|record| record.line == number as u64);
        let is_torn = !has_record && !self.last_line().trim_ascii().is_empty();
        is_torn.then_some(number)
    }

    /// The end that the file's first line has.
    fn line_end(&self) -> &'static str {
        if self.lines.len() > 1 && self.lines[0].ends_with(b"\r") {
            "\r\n"
        } else {
            "\n"
        }
    }

    /// What the last line lacks of its end.
    fn missing_line_end(&self) -> &'static str {
        match self.last_line() {
            [] => "",
            [.., b'\r'] => "\n",
            _ => self.line_end(),
        }
    }
}
