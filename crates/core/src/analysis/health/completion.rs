//! The completion check: which workers and parameter servers reached their own end.

use std::sync::Arc;

use joblens_report::Settings;
use joblens_report::text::file_name;

use super::RunHealth;
use super::verdict::Verdict;
use crate::common::pattern::pattern;
use crate::formats::ParsedFile;
use crate::log_facts::role::has_smpl;
use crate::log_facts::{AnalysedLog, ProcessRole, Status};
use crate::runs::{Attempt, Runs, groups_in_order};
use crate::source::naming::without_stream;
use crate::source::{is_named_log, lossy, plain_name};

#[derive(Default)]
pub(crate) struct Completion {
    /// One log stands for all files of a worker. A log that could not be read counts as one's.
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
        runs: &Runs,
        healths: &[RunHealth],
        files: &[Arc<ParsedFile>],
        settings: &Settings,
    ) -> Option<Self> {
        let logs = &runs.logs;
        let is_asked = settings.completion.is_asked == Some(true)
            || settings.completion.first_line.is_some()
            || settings.completion.server_name.is_some();
        if !is_asked && logs.iter().all(|log| log.role.is_none()) {
            return None;
        }
        // An empty log shows no framework, so the other logs decide how it must begin.
        let is_smpl = logs.iter().any(|log| has_smpl(&log.formats));
        let mut completion = Self::default();
        for (run, health) in runs.all.iter().zip(healths) {
            let role_of = |log: &AnalysedLog| {
                ProcessRole::from_name_and_first_line(
                    file_name(&log.path),
                    &log.log,
                    is_smpl,
                    settings,
                )
            };
            for files in files_of_each_process(run.last_attempt()) {
                let checked = CheckedLog::new(&files, &health.verdict);
                let mut roles = files.iter().map(|log| role_of(log));
                match roles.find(|role| *role != ProcessRole::Invalid) {
                    Some(ProcessRole::Server) => completion.servers.push(checked),
                    Some(_) => completion.workers.push(checked),
                    None => completion
                        .invalid
                        .extend(files.iter().map(|log| Arc::clone(&log.path))),
                }
            }
        }
        for file in files {
            if file.is_unknown() && is_named_log(&plain_name(&file.path)) {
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

/// The files of each worker or server. Beside those, a launcher's output is no worker's.
fn files_of_each_process(attempt: &Attempt) -> Vec<Vec<&AnalysedLog>> {
    let is_of_launcher = |log: &AnalysedLog| {
        let is_console = log.naming.is_console || log.identity.has_launcher;
        let is_a_process = log.naming.rank.is_some() || log.progress.is_some();
        log.naming.is_echo || (is_console && !is_a_process && log.outcome.end_line.is_none())
    };
    let keyed = attempt.logs.iter().map(|log| {
        let name = file_name(&log.path);
        let folder = &log.path[..log.path.len() - name.len()];
        let stem = without_stream(name);
        let is_stream = ["stdout", "stderr", "out", "err"].contains(&stem.as_str());
        ((folder, Some(stem).filter(|_| !is_stream)), &**log)
    });
    let mut processes = groups_in_order(keyed);
    let is_worker = |files: &Vec<&AnalysedLog>| !files.iter().all(|log| is_of_launcher(log));
    if processes.iter().any(is_worker) {
        processes.retain(is_worker);
    }
    processes
}

impl CheckedLog {
    /// The process is complete if one of its files is, and none has an error that ended it.
    fn new(files: &[&AnalysedLog], verdict: &Verdict) -> Self {
        let has_fatal_error = |log: &&AnalysedLog| {
            let mut errors = verdict.endings.values().chain(&verdict.unranked_errors);
            log.outcome.status == Status::Failed && errors.any(|error| error.log == Some(log.id))
        };
        let merit = |log: &&AnalysedLog| {
            let is_complete = log.outcome.status == Status::Complete;
            (has_fatal_error(log), is_complete, log.progress.is_some())
        };
        let log = files.iter().copied().max_by_key(merit).unwrap_or(files[0]);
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
