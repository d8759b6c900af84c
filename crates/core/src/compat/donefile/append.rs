//! Makes the records that FleetUtil writes, byte for byte, and decides whether a file may take one.

use crate::formats::donefile::{CACHE_FILE, Product, Record, parse};
use crate::formats::pass_metrics::slots::{date_of, spelled};

/// What is to be announced for one pass.
pub struct Addition<'a> {
    /// YYYYMMDD.
    pub day: u32,
    /// -1 for the start of the day.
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
    /// Unix time.
    pub now: u64,
    pub fs_name: &'a str,
    pub data_paths: &'a [String],
    pub job_id: &'a str,
    pub monitor_data: &'a str,
    pub workers: u64,
}

pub enum Appended {
    /// What goes behind the bytes that the file has.
    Text {
        text: String,
        torn_line: Option<usize>,
    },
    /// Why the rule against duplicates forbids it.
    Refused(String),
}

/// FleetUtil's name for a job: the part of `INSTANCE_ID` from `JOB_ID` up to `--`.
pub fn job_id<'a>(job: &'a str, instance: &'a str) -> &'a str {
    instance
        .find(job)
        .zip(instance.find("--"))
        .map_or(job, |(start, end)| {
            instance.get(start..end).unwrap_or_default()
        })
}

impl Addition<'_> {
    /// The file's usual place within the output folder.
    pub fn file(&self) -> Result<String, String> {
        if date_of(self.day).is_none() {
            return Err(format!(
                "the day must be a date as YYYYMMDD, not {}",
                self.day
            ));
        }
        if self.pass < -1 {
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

    /// `existing` is absent if the file is. No byte of it is changed: a torn last line is only ended.
    pub fn to(&self, existing: Option<&[u8]>) -> Result<Appended, String> {
        let line = match &self.entry {
            Entry::Cache { .. } if existing.is_some() => {
                return Ok(Appended::Refused("it already exists".into()));
            }
            Entry::Cache { parts, keys, .. } => {
                format!("file_prefix:part\npart_num:{parts}\nkey_num:{keys}")
            }
            Entry::Model { key } => {
                let Self { day, pass, .. } = *self;
                format!(
                    "{day}\t{key}\t{}/{day}/{}/\t{pass}\t0",
                    self.output.trim_end_matches('/'),
                    pass.max(0)
                )
            }
            Entry::Xbox(xbox) => self.xbox_line(xbox),
        };
        let bytes = existing.unwrap_or_default();
        let bytes = bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes);
        let lines: Vec<&[u8]> = bytes.split(|byte| *byte == b'\n').collect();
        let numbered = lines.iter().zip(1..).flat_map(|(line, number)| {
            line.split(|byte| b"\r\0".contains(byte))
                .map(move |part| (part, number))
        });
        let records: Vec<Record> = numbered
            .filter_map(|(text, number)| Some(parse(text, number)?.0))
            .collect();
        let last = lines[lines.len() - 1];
        let is_torn = !last.trim_ascii().is_empty()
            && records
                .last()
                .is_none_or(|record| record.line < lines.len() as u64);

        let is_torn_start = lines.len() == 1
            && last
                .first()
                .is_some_and(|byte| byte.is_ascii_digit() || *byte == b'{');
        if records.is_empty()
            && !bytes.trim_ascii().is_empty()
            && (!is_torn_start || bytes.contains(&0))
        {
            return Err("it has no donefile record in plain text, so it was left alone".into());
        }
        let is_model = |product| product == Product::Model;
        if let Some(other) = records
            .iter()
            .find(|record| is_model(record.product) != is_model(self.product()))
        {
            return Err(format!(
                "line {} lists a {}, which has another format",
                other.line,
                other.product.name()
            ));
        }
        if let Some(reason) = self.refusal(&records) {
            return Ok(Appended::Refused(reason));
        }
        let end = if lines.len() > 1 && lines[0].ends_with(b"\r") {
            "\r\n"
        } else {
            "\n"
        };
        let closing = match last {
            [] => "",
            [.., b'\r'] => "\n",
            _ => end,
        };
        Ok(Appended::Text {
            text: format!("{closing}{line}{end}"),
            torn_line: is_torn.then_some(lines.len()),
        })
    }

    /// Models may come in any order. Servers apply patches as they are listed, so those may not.
    fn refusal(&self, records: &[Record]) -> Option<String> {
        let slot = (self.day, self.pass);
        if let Some(same) = records.iter().find(|record| record.slot() == slot) {
            return Some(format!(
                "{} is already on line {}",
                spelled(slot),
                same.line
            ));
        }
        let later = records
            .iter()
            .find(|record| record.product != Product::Model && record.slot() > slot)?;
        Some(format!(
            "{} is older than {} on line {}",
            spelled(slot),
            spelled(later.slot()),
            later.line
        ))
    }

    fn product(&self) -> Product {
        match self.entry {
            Entry::Model { .. } => Product::Model,
            _ if self.pass < 0 => Product::Base,
            _ => Product::Patch,
        }
    }

    fn xbox_folder(&self) -> String {
        if self.pass < 0 {
            format!("{}/base", self.day)
        } else {
            format!("{}/delta-{}", self.day, self.pass)
        }
    }

    fn xbox_line(&self, xbox: &Xbox) -> String {
        let output = self.output.trim_end_matches('/');
        let local = output
            .strip_prefix("hdfs:")
            .or(output.strip_prefix("afs:"))
            .unwrap_or(output);
        let names_its_host = output
            .split_once("://")
            .is_some_and(|(_, rest)| !rest.starts_with('/'));
        let root = if names_its_host {
            output.into()
        } else {
            format!("{}{local}", xbox.fs_name)
        };
        let fields: [(&str, &str); 12] = [
            (
                "id",
                &if self.pass < 0 { xbox.key } else { xbox.now }.to_string(),
            ),
            ("key", &xbox.key.to_string()),
            ("input", &format!("{root}/{}/000", self.xbox_folder())),
            ("record_count", "111111"),
            ("partition_type", "2"),
            ("job_name", "default_job_name"),
            ("ins_tag", "feasign"),
            ("ins_path", &xbox.data_paths.join(",")),
            ("job_id", xbox.job_id),
            ("monitor_data", xbox.monitor_data),
            (
                "monitor_path",
                &format!("{output}/monitor/{}.txt", self.day),
            ),
            ("mpi_size", &xbox.workers.to_string()),
        ];
        format!(
            "{{{}}}",
            fields
                .map(|(name, value)| format!("\"{name}\": {}", ascii_json(value)))
                .join(", ")
        )
    }
}

/// As Python's `json.dumps` writes a string.
fn ascii_json(text: &str) -> String {
    let escaped = |unit: u16| {
        if unit < 0x7f {
            char::from(unit as u8).into()
        } else {
            format!("\\u{unit:04x}")
        }
    };
    serde_json::Value::from(text)
        .to_string()
        .encode_utf16()
        .map(escaped)
        .collect()
}
