//! The completion check: which workers and parameter servers reached their own end.

use std::sync::Arc;

use joblens_report::Settings;
use joblens_report::text::file_name;

use crate::common::pattern::pattern;
use crate::formats::ParsedFile;
use crate::log_facts::role::has_smpl;
use crate::log_facts::{AnalysedLog, ProcessRole, Status};
use crate::source::{is_named_log, lossy, plain_name};

#[derive(Default)]
pub(crate) struct Completion {
    /// A log that could not be read counts as a worker's.
    pub workers: Vec<CheckedLog>,
    pub servers: Vec<CheckedLog>,
    /// The paths of the logs that are no server's, and do not begin as a worker's must.
    pub invalid: Vec<Arc<str>>,
}

pub(crate) struct CheckedLog {
    pub path: Arc<str>,
    pub is_complete: bool,
    pub ending: Ending,
}

/// Where a log stops.
pub(crate) enum Ending {
    Line {
        number: u64,
        /// The function that printed the line, or else the whole line.
        call: String,
    },
    Empty,
    Unreadable,
}

impl Completion {
    /// Gives `None` unless a log has a role or the settings ask for the check.
    pub(super) fn new(
        logs: &[Arc<AnalysedLog>],
        files: &[Arc<ParsedFile>],
        settings: &Settings,
    ) -> Option<Self> {
        let is_asked = settings.completion.is_asked == Some(true)
            || settings.completion.first_line.is_some()
            || settings.completion.server_name.is_some();
        if !is_asked && logs.iter().all(|log| log.role.is_none()) {
            return None;
        }
        // An empty log shows no framework, so the other logs decide how it must begin.
        let is_smpl = logs.iter().any(|log| has_smpl(&log.formats));
        let mut completion = Self::default();
        for log in logs {
            let name = file_name(&log.path);
            match ProcessRole::from_name_and_first_line(name, &log.log, is_smpl, settings) {
                ProcessRole::Worker => completion.workers.push(CheckedLog::new(log)),
                ProcessRole::Server => completion.servers.push(CheckedLog::new(log)),
                ProcessRole::Invalid => completion.invalid.push(Arc::clone(&log.path)),
            }
        }
        for file in files {
            if file.content.is_none() && is_named_log(&plain_name(&file.path)) {
                completion.workers.push(CheckedLog {
                    path: file.path.as_str().into(),
                    is_complete: false,
                    ending: Ending::Unreadable,
                });
            }
        }
        Some(completion)
    }

    pub(crate) fn first_incomplete(&self) -> Option<&CheckedLog> {
        let mut logs = self.workers.iter().chain(&self.servers);
        logs.find(|log| !log.is_complete)
    }

    /// Whether there is a worker, and every worker and server is complete.
    pub(crate) fn is_all_complete(&self) -> bool {
        !self.workers.is_empty() && self.first_incomplete().is_none()
    }
}

impl CheckedLog {
    fn new(log: &AnalysedLog) -> Self {
        let ending = match log.last_line() {
            Some(last) => Ending::Line {
                number: last.line,
                call: function_in(&last.text).unwrap_or(last.text),
            },
            None => Ending::Empty,
        };
        Self {
            path: Arc::clone(&log.path),
            is_complete: log.outcome.status == Status::Complete,
            ending,
        }
    }

    pub(crate) fn last_line(&self) -> Option<u64> {
        match self.ending {
            Ending::Line { number, .. } => Some(number),
            Ending::Empty | Ending::Unreadable => None,
        }
    }
}

/// The function that a line's prefix names, as in `[worker.py:12 train()]`.
fn function_in(line: &str) -> Option<String> {
    let found = pattern!(r"([\w.]+\(\))\]").captures(line.as_bytes())?;
    Some(lossy(&found[1]).into_owned())
}
