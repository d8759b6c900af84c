//! Which task of which scan reads what.

use joblens_report::Settings;
use serde::{Deserialize, Serialize};

use crate::logs::Vocabulary;

const ENDING: &str = ".digest";

/// One of the processes that a launcher started.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Task {
    /// From 0.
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
        let (number, count) = file_name.strip_prefix("task-")?.strip_suffix(ENDING)?.split_once("-of-")?;
        number.parse::<u32>().and(count.parse()).ok()
    }

    /// By position and not by size, so that tasks agree even while the files grow.
    pub fn takes(&self, position: usize) -> bool {
        position.checked_rem(self.count as usize) == Some(self.number as usize)
    }
}

/// What tells that an input has changed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stamp {
    pub path: String,
    pub bytes: u64,
    /// Unix nanoseconds; absent if the file could not be opened.
    pub modified: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Header {
    /// Of joblens, which may read the same file better in the next.
    pub(super) release: String,
    pub(super) task: Task,
    /// The paths as given.
    pub(super) roots: Vec<String>,
    /// A checksum of the names that the tasks divided among them; absent if each read its own node's files.
    pub(super) listing: Option<u32>,
    pub(super) inputs: Vec<Stamp>,
    pub(super) settings: Vec<String>,
    pub(super) vocabulary: Vocabulary,
}

impl Header {
    /// `listing` has the names of all tasks' inputs, unless each reads its own node's. `inputs` are this task's.
    pub fn new(
        task: Task,
        roots: Vec<String>,
        listing: Option<&[&str]>,
        inputs: Vec<Stamp>,
        settings: &Settings,
    ) -> Self {
        let listing = listing.map(|names| {
            let mut sum = flate2::Crc::new();
            names.iter().flat_map(|name| [name.as_bytes(), b"\0"]).for_each(|bytes| sum.update(bytes));
            sum.sum()
        });
        let (release, settings) = (env!("CARGO_PKG_VERSION").into(), for_reading(settings));
        Self { release, task, roots, listing, inputs, settings, vocabulary: Vocabulary::current() }
    }

    pub(super) fn is_local(&self) -> bool {
        self.listing.is_none()
    }

    /// The same for all tasks of one scan.
    pub(super) fn scan(&self) -> (&[String], u32, bool) {
        (&self.roots, self.task.count, self.is_local())
    }

    /// Of the input that is, or holds, the file at `path`.
    pub(super) fn stamp_of(&self, path: &str) -> Option<&Stamp> {
        let is_in = |rest: &str| rest.is_empty() || rest.starts_with('/');
        self.inputs.iter().find(|stamp| path.strip_prefix(&stamp.path).is_some_and(is_in))
    }
}

/// The settings that change how a file is read, and so cannot be changed once it is a digest.
pub(super) fn for_reading(settings: &Settings) -> Vec<String> {
    let one = |name, value: Option<String>| value.map(|value| (name, ("", value)));
    let columns = settings.ctr.columns.iter().map(|(role, column)| ("Column", (role.name(), column.clone())));
    let values = one("WorkerMarker", settings.completion.worker_marker.clone())
        .into_iter()
        .chain(one("ServerMarker", settings.completion.server_marker.clone()))
        .chain(columns)
        .chain(one("Buckets", settings.ctr.buckets.map(|count| count.to_string())))
        .map(|value| serde_json::to_string(&value));
    values.chain(settings.rules.iter().map(serde_json::to_string)).flatten().collect()
}
