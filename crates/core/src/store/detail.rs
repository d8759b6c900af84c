//! Lets a run of thousands of logs fit in memory: its longest few keep their full detail, and the
//! series of the others are pooled.
//!
//! Which logs those are does not depend on the order in which they arrive. So a reader may pool a
//! log at once if it has seen enough longer ones, and the result is the same.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::formats::ParsedFile;
use crate::formats::log::LogFormat;
use crate::source::naming::naming;

/// How many logs of one run keep their full detail.
const MAX_FULL_DETAIL: usize = 16;

/// The logs that keep their full detail.
#[derive(Default)]
pub struct FullDetailLogs {
    /// For each run's name, its logs from the longest down.
    by_run: BTreeMap<String, Vec<LogRank>>,
}

/// A log's place among those of its run, which is no rank of a process. The longest comes first,
/// and equally long ones go by their paths.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct LogRank {
    run: String,
    length: Reverse<u64>,
    path: String,
    pub input: String,
}

impl LogRank {
    /// Gives `None` for a file that is no log.
    pub(super) fn new(input: &str, file: &ParsedFile) -> Option<Self> {
        Some(Self {
            length: Reverse(file.content_as::<LogFormat>()?.length()),
            run: naming(&file.path).run,
            path: file.path.clone(),
            input: input.into(),
        })
    }

    /// The number of values in the log's longest series.
    pub(super) fn length(&self) -> u64 {
        self.length.0
    }

    /// Whether this log comes before `file`, which is of the same run.
    pub(super) fn is_ahead_of(&self, file: &ParsedFile) -> bool {
        file.content_as::<LogFormat>()
            .is_some_and(|log| (self.length, &self.path) < (Reverse(log.length()), &file.path))
    }
}

impl FullDetailLogs {
    /// Adds a log. If its run then has one too many, gives the last, which may be the same log.
    pub(super) fn admit(&mut self, rank: &LogRank) -> Option<LogRank> {
        let logs = self.by_run.entry(rank.run.clone()).or_default();
        let same_file = |other: &LogRank| other.path == rank.path && other.input == rank.input;
        logs.retain(|other| !same_file(other));
        logs.insert(logs.partition_point(|other| other < rank), rank.clone());
        if logs.len() > MAX_FULL_DETAIL {
            logs.pop()
        } else {
            None
        }
    }

    pub(super) fn remove(&mut self, rank: &LogRank) {
        if let Some(logs) = self.by_run.get_mut(&rank.run) {
            logs.retain(|other| other != rank);
        }
    }

    pub(super) fn has(&self, rank: &LogRank) -> bool {
        self.by_run
            .get(&rank.run)
            .is_some_and(|logs| logs.contains(rank))
    }

    /// The log that a new one at `path` must come before to keep its detail, if its run is full.
    pub(super) fn cutoff(&self, path: &str) -> Option<LogRank> {
        let logs = self.by_run.get(&naming(path).run)?;
        let mut others = logs.iter().filter(|other| other.path != path);
        others.nth(MAX_FULL_DETAIL - 1).cloned()
    }
}
