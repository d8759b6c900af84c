//! Reads donefile.txt and the xbox donefiles.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::pattern::pattern;
use crate::source::{Line, Problems, lossy, quoted};

const MOST_LINES: usize = 1_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Product {
    Model,
    Base,
    Patch,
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
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Donefile {
    pub(super) records: Vec<Record>,
    /// The lines that hold no whole record.
    pub(super) torn: Vec<u64>,
}

pub(crate) fn is_named_donefile(name: &str) -> bool {
    name.contains("donefile") || (name.starts_with("xbox_") && name.contains("done"))
}

pub(crate) fn is_record(line: &[u8]) -> bool {
    parse(line, 0).is_some()
}

fn parse(text: &[u8], line: u64) -> Option<Record> {
    let text = text.trim_ascii();
    if text.starts_with(b"{") {
        let object: Value = serde_json::from_slice(text).ok()?;
        let input = object.get("input")?.as_str()?;
        let key = object.get("key").and_then(|key| key.as_u64().or_else(|| key.as_str()?.parse().ok()))?;
        // Day and pass are stored nowhere but in the path.
        let found = pattern!(r"^((?:.*/)?(\d{8})/+(?:base|delta-(\d+)))(?:/+\d*)?/*$").captures(input.as_bytes())?;
        let (product, pass) = match found.get(3) {
            Some(pass) => (Product::Patch, lossy(pass.as_bytes()).parse().ok()?),
            None => (Product::Base, -1),
        };
        return Some(Record {
            product,
            day: lossy(&found[2]).parse().ok()?,
            pass,
            path: lossy(&found[1]).into(),
            key,
            line,
        });
    }
    // All five fields are required: a line cut inside its pass number would otherwise read as an earlier pass.
    let found = pattern!(
        r#"^"?(\d{8})"?[\t ,;]+"?(\d+)"?[\t ,;]+"?([^\t]*?/[^\t]*?)"?[\t ,;]+"?(-?\d+)"?[\t ,;]+"?\d+"?[\t,;]*$"#
    )
    .captures(text)?;
    let (day, key, pass) =
        (lossy(&found[1]).parse().ok()?, lossy(&found[2]).parse().ok()?, lossy(&found[4]).parse().ok()?);
    Some(Record { product: Product::Model, day, pass, path: lossy(&found[3]).into(), key, line })
}

#[derive(Default)]
pub(crate) struct Reader(Donefile);

impl Reader {
    pub(crate) fn line(&mut self, line: Line, problems: &mut Problems) {
        if line.text.iter().all(|byte| b" \t,;".contains(byte)) || self.0.len() > MOST_LINES {
            return;
        }
        match parse(line.text, line.number) {
            Some(record) => self.0.records.push(record),
            None => {
                self.0.torn.push(line.number);
                problems
                    .at_line(line.number, || format!("skipped, as it is not a whole record: {}", quoted(line.text)));
            }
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

    pub(crate) fn append(&mut self, later: Self, lines_before: u64) {
        if self.len() <= MOST_LINES {
            self.records
                .extend(later.records.into_iter().map(|record| Record { line: record.line + lines_before, ..record }));
            self.torn.extend(later.torn.into_iter().map(|line| line + lines_before));
        }
    }

    pub(crate) fn close(&self) -> Result<(), String> {
        if self.len() > MOST_LINES {
            Err("a donefile may have a million lines at most".into())
        } else if self.records.is_empty() {
            Err("it has no whole donefile record".into())
        } else {
            Ok(())
        }
    }
}
