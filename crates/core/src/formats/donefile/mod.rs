//! Reads donefile.txt, the xbox donefiles and sparse_cache.meta.

mod format;

pub(crate) use self::format::DonefileFormat;

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::common::pattern::pattern;
use crate::formats::pass_metrics::MetricLine;
use crate::formats::pass_metrics::slots::Slot;
use crate::source::{Line, Problems, fields, for_report, json, lossy, quoted_string, whole_number};

const MAX_LINES: usize = 1_000_000;
pub(crate) const CACHE_FILE: &str = "sparse_cache.meta";
const CACHE_FIELDS: [&str; 3] = ["file_prefix:", "part_num:", "key_num:"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Product {
    Model,
    Base,
    Patch,
}

impl Product {
    pub(crate) const ALL: [Self; 3] = [Self::Model, Self::Base, Self::Patch];

    pub(crate) fn name(self) -> &'static str {
        ["model", "base", "patch"][self as usize]
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Record {
    pub product: Product,
    /// YYYYMMDD.
    pub day: u32,
    /// -1 for the day's batch model, and for a base.
    pub pass: i32,
    pub path: String,
    pub key: u64,
    pub line: u64,
    /// When a patch was published, in Unix time.
    pub written: Option<u64>,
}

impl Record {
    pub(crate) fn slot(&self) -> Slot {
        (self.day, self.pass)
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Donefile {
    pub(crate) records: Vec<Record>,
    /// The lines that hold no whole record.
    pub(crate) torn: Vec<u64>,
    /// The first of the blank lines at the end.
    pub(crate) blank_end: Option<u64>,
    /// What the records' `monitor_data` says.
    pub(crate) monitored: Vec<MetricLine>,
    /// The lines and values of a cache file, in the order of `CACHE_FIELDS`.
    pub(crate) cache: [Option<(u64, String)>; 3],
}

pub fn is_named_donefile(name: &str) -> bool {
    name.contains("donefile")
        || (name.starts_with("xbox_") && name.contains("done"))
        || name == CACHE_FILE
}

pub(crate) fn is_record(line: &[u8]) -> bool {
    parse(line, 0).is_some() || cache_field(line).is_some()
}

fn cache_field(text: &[u8]) -> Option<(usize, String)> {
    let text = text.trim_ascii();
    let field = CACHE_FIELDS
        .iter()
        .position(|name| text.starts_with(name.as_bytes()))?;
    let value = for_report(text[CACHE_FIELDS[field].len()..].trim_ascii(), 200);
    (if field == 0 {
        !value.is_empty()
    } else {
        value.parse::<u64>().is_ok()
    })
    .then_some((field, value))
}

/// The day and pass of the folder `DAY/base` or `DAY/delta-PASS`, which are stored nowhere else.
pub(crate) fn slot_of_folder(folder: &str) -> Option<Slot> {
    let found = pattern!(r"(?:^|/)(\d{8})/+(?:base|delta-(\d+))$").captures(folder.as_bytes())?;
    let pass = found
        .get(2)
        .map_or(Some(-1), |pass| lossy(pass.as_bytes()).parse().ok())?;
    Some((lossy(&found[1]).parse().ok()?, pass))
}

/// The record, and its `monitor_data`.
pub(crate) fn parse(text: &[u8], line: u64) -> Option<(Record, String)> {
    let text = text.trim_ascii();
    if text.starts_with(b"{") {
        let object: Value = serde_json::from_str(&lossy(text)).ok()?;
        let input = object.get("input")?.as_str()?;
        let number =
            |name| u64::try_from(whole_number(json::unquoted(json::field(text, name)))?).ok();
        let input = input.trim_end_matches('/');
        let part = input
            .rsplit_once('/')
            .filter(|(_, part)| part.bytes().all(|byte| byte.is_ascii_digit()));
        let path = part.map_or(input, |(folder, _)| folder.trim_end_matches('/'));
        let (day, pass) = slot_of_folder(path)?;
        let product = if pass < 0 {
            Product::Base
        } else {
            Product::Patch
        };
        // Other writers number their records.
        let written = number("id")
            .filter(|id| product == Product::Patch && (1_000_000_000..10_000_000_000).contains(id));
        let monitored = match &object["monitor_data"] {
            Value::String(text) => text.clone(),
            Value::Object(fields) if !fields.is_empty() => object["monitor_data"].to_string(),
            _ => String::new(),
        };
        return Some((
            Record {
                product,
                day,
                pass,
                path: path.into(),
                key: number("key")?,
                line,
                written,
            },
            monitored,
        ));
    }
    let [day, key, path, pass, _] = model_fields(text)?;
    let day = whole_number(&day).filter(|day| (10_000_000..100_000_000).contains(day))? as u32;
    let (key, pass) = (
        whole_number(&key)?.try_into().ok()?,
        whole_number(&pass)?.try_into().ok()?,
    );
    let record = Record {
        product: Product::Model,
        day,
        pass,
        path: lossy(&path).into(),
        key,
        line,
        written: None,
    };
    Some((record, String::new()))
}

/// All five are required: a line cut inside its pass number would otherwise read as an earlier pass.
fn model_fields(line: &[u8]) -> Option<[Cow<'_, [u8]>; 5]> {
    let starts_with_word = line
        .first()
        .is_some_and(|first| first.is_ascii_alphabetic() || *first == b'[');
    if starts_with_word || !line.contains(&b'/') {
        return None;
    }
    let separated = b"\t;,".iter().find_map(|separator| {
        let mut cells = fields(line, *separator);
        cells.retain(|cell| !cell.is_empty());
        <[_; 5]>::try_from(cells).ok()
    });
    // As typed by hand; the path may then have blanks in it.
    let loose = || {
        let pattern =
            pattern!(r"^(\d{8})[\t ,;]+(\d+)[\t ,;]+([^\t]*?)[\t ,;]+(-?\d+)[\t ,;]+(\d+)[\t,;]*$");
        Some(pattern.captures(line)?.extract::<5>().1.map(Cow::from))
    };
    separated
        .or_else(loose)
        .filter(|[_, _, path, _, last]| path.contains(&b'/') && whole_number(last).is_some())
}

#[derive(Default)]
pub(crate) struct Reader(Donefile);

impl Reader {
    pub(crate) fn line(&mut self, line: Line, problems: &mut Problems) {
        let file = &mut self.0;
        if line.text.iter().all(|byte| b" \t,;".contains(byte)) || file.len() > MAX_LINES {
            return;
        }
        if let Some((record, monitored)) = parse(line.text, line.number) {
            if let Some(mut metrics) = MetricLine::of_pairs(monitored.as_bytes()) {
                (metrics.line, metrics.day, metrics.pass) =
                    (line.number, Some(record.day), Some(record.pass));
                metrics.label = record.product.name().into();
                file.monitored.push(metrics);
            } else if !monitored.trim().is_empty() {
                problems.at_line(line.number, || {
                    format!(
                        "its monitor_data is not plotted, as it has no valid AUC: {}",
                        quoted_string(monitored.as_bytes())
                    )
                });
            }
            file.records.push(record);
        } else if let Some((field, value)) = cache_field(line.text) {
            file.cache[field] = Some((line.number, value));
            if !line.ended {
                problems.at_line(line.number, || {
                    "the line is unfinished, so its value may be cut".to_string()
                });
            }
        } else {
            file.torn.push(line.number);
            problems.at_line(line.number, || {
                format!(
                    "skipped, as it is not a whole record: {}",
                    quoted_string(line.text)
                )
            });
        }
    }

    pub(crate) fn finish(self) -> Donefile {
        self.0
    }
}

impl Donefile {
    fn len(&self) -> usize {
        self.records.len() + self.torn.len()
    }

    pub(crate) fn is_consistent(&self) -> bool {
        let lines = self
            .records
            .iter()
            .map(|record| record.line)
            .chain(self.torn.iter().copied());
        crate::source::are_counts(lines) && self.monitored.iter().all(MetricLine::is_consistent)
    }

    pub(crate) fn is_cache(&self) -> bool {
        self.records.is_empty() && self.cache.iter().any(Option::is_some)
    }

    pub(crate) fn append(&mut self, later: Self, lines_before: u64) {
        for (own, later) in self.cache.iter_mut().zip(later.cache) {
            *own = later
                .map(|(line, value)| (line + lines_before, value))
                .or(own.take());
        }
        if self.len() <= MAX_LINES {
            for mut metrics in later.monitored {
                metrics.line += lines_before;
                self.monitored.push(metrics);
            }
            self.records
                .extend(later.records.into_iter().map(|record| Record {
                    line: record.line + lines_before,
                    ..record
                }));
            self.torn
                .extend(later.torn.into_iter().map(|line| line + lines_before));
        }
    }

    pub(crate) fn close(&mut self, line_feeds: u64) -> Result<(), String> {
        let last = self
            .records
            .last()
            .map(|record| record.line)
            .max(self.torn.last().copied());
        self.blank_end = last.filter(|last| *last < line_feeds).map(|last| last + 1);
        if self.len() > MAX_LINES {
            Err("a donefile may have a million lines at most".into())
        } else if self.records.is_empty() && !self.is_cache() {
            Err("it has no whole donefile record".into())
        } else {
            Ok(())
        }
    }
}
