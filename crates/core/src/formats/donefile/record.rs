//! One line of donefile.txt or of an xbox donefile.

use std::borrow::Cow;
use std::ops::Range;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use strum::{IntoStaticStr, VariantArray};

use crate::common::pattern::{parsed, pattern};
use crate::formats::pass_metrics::Slot;
use crate::source::{fields, json, lossy, whole_number};

/// An `id` of ten digits is a Unix time. Other writers number their records from 1.
const UNIX_TIMES: Range<u64> = 1_000_000_000..10_000_000_000;

/// A day has eight digits, as YYYYMMDD.
const DAYS: Range<i128> = 10_000_000..100_000_000;

/// What a record announces.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    IntoStaticStr,
    VariantArray,
)]
#[strum(serialize_all = "lowercase")]
pub enum Product {
    /// A checkpoint from which training can resume.
    Model,
    /// A day's whole model for the servers.
    Base,
    /// What one pass changed in the base.
    Patch,
}

impl Product {
    pub(crate) fn name(self) -> &'static str {
        self.into()
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Record {
    pub product: Product,
    /// The date as YYYYMMDD.
    pub day: u32,
    /// It is -1 for the day's batch model, and for a base.
    pub pass: i32,
    pub path: String,
    /// The key of the base that the save belongs to.
    pub key: u64,
    pub line: u64,
    /// When a patch was published, in Unix time.
    pub published: Option<u64>,
}

impl Record {
    pub(crate) fn slot(&self) -> Slot {
        Slot::new(self.day, self.pass)
    }
}

/// A record, with the text of its `monitor_data` unless that is blank.
pub(crate) struct RecordLine {
    pub record: Record,
    pub monitor_data: Option<String>,
}

impl RecordLine {
    /// Gives `None` unless the text is a whole record.
    pub(crate) fn parse(text: &[u8], line: u64) -> Option<Self> {
        let text = text.trim_ascii();
        if text.starts_with(b"{") {
            return parse_xbox(text, line);
        }
        Some(Self {
            record: parse_model(text, line)?,
            monitor_data: None,
        })
    }
}

/// The day and pass of the folder `DAY/base` or `DAY/delta-PASS`, which are stored nowhere else.
pub(crate) fn slot_of_folder(folder: &str) -> Option<Slot> {
    let found = pattern!(r"(?:^|/)(\d{8})/+(?:base|delta-(\d+))$").captures(folder.as_bytes())?;
    let pass = match found.get(2) {
        Some(pass) => parsed(pass.as_bytes())?,
        None => Slot::DAY_START,
    };
    Some(Slot::new(parsed(&found[1])?, pass))
}

/// Reads the JSON object of a base or a patch.
fn parse_xbox(text: &[u8], line: u64) -> Option<RecordLine> {
    let object: Value = serde_json::from_str(&lossy(text)).ok()?;
    let path = without_table_folder(object.get("input")?.as_str()?);
    let slot = slot_of_folder(path)?;
    let product = if slot.is_day_start() {
        Product::Base
    } else {
        Product::Patch
    };
    let number = |name| {
        let digits = json::unquoted(json::field(text, name));
        u64::try_from(whole_number(digits)?).ok()
    };
    let record = Record {
        product,
        day: slot.day,
        pass: slot.pass,
        path: path.into(),
        key: number("key")?,
        line,
        published: number("id").filter(|id| product == Product::Patch && UNIX_TIMES.contains(id)),
    };
    let monitor_data = match &object["monitor_data"] {
        Value::String(text) if !text.trim().is_empty() => Some(text.clone()),
        data @ Value::Object(fields) if !fields.is_empty() => Some(data.to_string()),
        _ => None,
    };
    Some(RecordLine {
        record,
        monitor_data,
    })
}

/// Takes the numbered folder of a table, such as `/000`, off the end of a path.
fn without_table_folder(path: &str) -> &str {
    let path = path.trim_end_matches('/');
    match path.rsplit_once('/') {
        Some((folder, last)) if last.bytes().all(|byte| byte.is_ascii_digit()) => {
            folder.trim_end_matches('/')
        }
        _ => path,
    }
}

fn parse_model(text: &[u8], line: u64) -> Option<Record> {
    let [day, key, path, pass, _] = model_fields(text)?;
    let day = whole_number(&day).filter(|day| DAYS.contains(day))?;
    Some(Record {
        product: Product::Model,
        day: day as u32,
        pass: whole_number(&pass)?.try_into().ok()?,
        path: lossy(&path).into(),
        key: whole_number(&key)?.try_into().ok()?,
        line,
        published: None,
    })
}

/// The day, key, path and pass of a model, and the number that ends its line.
///
/// All five are required, since a line that is cut inside its pass would read as an earlier pass.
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
    // A line that was typed by hand may mix separators, and have blanks in its path.
    let typed_by_hand = || {
        let pattern =
            pattern!(r"^(\d{8})[\t ,;]+(\d+)[\t ,;]+([^\t]*?)[\t ,;]+(-?\d+)[\t ,;]+(\d+)[\t,;]*$");
        let (_, cells) = pattern.captures(line)?.extract::<5>();
        Some(cells.map(Cow::from))
    };
    separated
        .or_else(typed_by_hand)
        .filter(|[_, _, path, _, last]| path.contains(&b'/') && whole_number(last).is_some())
}
