//! Which task of which scan reads what. These types are a stored format, in versions 1 and 2 alike.

use joblens_report::Settings;
use joblens_report::text::is_within;
use serde::{Deserialize, Serialize};

use crate::formats::{Kind, setting_line};

const ENDING: &str = ".digest";

/// One of the processes that a launcher started.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Task {
    /// It counts from 0.
    pub number: u32,
    pub count: u32,
    pub host: String,
}

impl Task {
    pub fn file_name(&self) -> String {
        format!("task-{}-of-{}{ENDING}", self.number, self.count)
    }

    /// The number of tasks in the scan that writes a file of this name.
    pub fn count_in(file_name: &str) -> Option<u32> {
        let numbers = file_name.strip_prefix("task-")?.strip_suffix(ENDING)?;
        let (number, count) = numbers.split_once("-of-")?;
        number.parse::<u32>().and(count.parse()).ok()
    }

    /// Whether the input at this position is its to read. Sizes play no part, so that tasks agree
    /// even while the files grow.
    pub fn takes(&self, position: usize) -> bool {
        position.checked_rem(self.count as usize) == Some(self.number as usize)
    }
}

/// What tells that an input has changed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stamp {
    #[serde(serialize_with = "crate::source::store_redacted")]
    pub path: String,
    pub bytes: u64,
    /// In Unix nanoseconds. It is absent if the file could not be opened.
    pub modified: Option<u64>,
}

/// The first record of a scan file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Header {
    /// The release of joblens that wrote it. A later one may read the same inputs better.
    pub(super) release: String,
    pub(super) task: Task,
    /// The paths as they were given.
    pub(super) roots: Vec<String>,
    /// A checksum of the names that the tasks divided among them. It is absent if each read the
    /// files of its own node.
    pub(super) listing: Option<u32>,
    pub(super) inputs: Vec<Stamp>,
    /// The settings that change how a file is read, and so cannot be changed afterwards.
    pub(super) settings: Vec<String>,
}

/// What all tasks of one scan have in common.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct ScanKey<'a> {
    pub roots: &'a [String],
    pub task_count: u32,
    is_local: bool,
}

impl Header {
    /// `listing` has the names of all tasks' inputs, unless each reads those of its own node.
    /// `inputs` are this task's.
    pub fn new(
        task: Task,
        roots: Vec<String>,
        listing: Option<&[&str]>,
        inputs: Vec<Stamp>,
        settings: &Settings,
    ) -> Self {
        Self {
            release: env!("CARGO_PKG_VERSION").into(),
            task,
            roots,
            listing: listing.map(checksum),
            inputs,
            settings: reading_settings(settings),
        }
    }

    pub(super) fn is_local(&self) -> bool {
        self.listing.is_none()
    }

    pub(super) fn scan(&self) -> ScanKey<'_> {
        ScanKey {
            roots: &self.roots,
            task_count: self.task.count,
            is_local: self.is_local(),
        }
    }

    /// The stamp of the input that is, or holds, the file at `path`.
    pub(super) fn stamp_of(&self, path: &str) -> Option<&Stamp> {
        self.inputs
            .iter()
            .find(|stamp| is_within(path, &stamp.path))
    }
}

fn checksum(names: &[&str]) -> u32 {
    let mut sum = flate2::Crc::new();
    for name in names {
        sum.update(name.as_bytes());
        sum.update(b"\0");
    }
    sum.sum()
}

/// Every setting that changes how a file is read, each as one line.
pub(super) fn reading_settings(settings: &Settings) -> Vec<String> {
    let of_formats = Kind::ALL
        .iter()
        .flat_map(|kind| kind.reading_settings(settings));
    let encoding = settings
        .files
        .encoding
        .iter()
        .map(|label| setting_line("Encoding", "", label));
    // Tables and arrays of predictions have the same settings.
    let mut seen = std::collections::HashSet::new();
    let lines = of_formats.chain(encoding);
    lines.filter(|line| seen.insert(line.clone())).collect()
}
