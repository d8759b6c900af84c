//! Tells the logs of workers from those of parameter servers.

use joblens_report::Settings;

use crate::common::pattern::pattern;
use crate::formats::log::{EventKind, Framework, Log};
use crate::source::lossy;

/// One of these is in the first line of each worker of the framework smpl.
const SMPL_OPENINGS: [&str; 2] = ["train_hyperedge", "api:establish_session"];

/// What a log's process does, in a job where each must print an end of its own.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum ProcessRole {
    Worker,
    Server,
    /// It is no server, and does not begin as a worker's log must.
    Invalid,
}

impl ProcessRole {
    /// Gives `None` unless the framework or the settings have an end marker for the role.
    pub(super) fn new(
        file_name: &str,
        log: &Log,
        frameworks: &[&Framework],
        settings: &Settings,
    ) -> Option<Self> {
        let is_smpl = has_smpl(frameworks);
        let role = Self::from_name_and_first_line(file_name, log, is_smpl, settings);
        let marker = match role {
            Self::Server => &settings.completion.server_marker,
            Self::Worker | Self::Invalid => &settings.completion.worker_marker,
        };
        (is_smpl || marker.is_some()).then_some(role)
    }

    pub(crate) fn from_name_and_first_line(
        file_name: &str,
        log: &Log,
        is_smpl: bool,
        settings: &Settings,
    ) -> Self {
        if is_server_name(file_name, settings) {
            Self::Server
        } else if begins_as_worker(log, is_smpl, settings) {
            Self::Worker
        } else {
            Self::Invalid
        }
    }

    pub(super) fn end_marker(self) -> EventKind {
        match self {
            Self::Server => EventKind::ServerEnd,
            Self::Worker | Self::Invalid => EventKind::WorkerEnd,
        }
    }
}

pub(crate) fn has_smpl(frameworks: &[&Framework]) -> bool {
    frameworks.iter().any(|framework| framework.name == "smpl")
}

fn is_server_name(file_name: &str, settings: &Settings) -> bool {
    match settings.completion.server_name.as_deref() {
        Some(text) => file_name.contains(text),
        None => {
            pattern!(r"(?i)(^|[^a-z])(ps|p?server(log)?)($|[^a-z])").is_match(file_name.as_bytes())
        }
    }
}

fn begins_as_worker(log: &Log, is_smpl: bool, settings: &Settings) -> bool {
    let first_line = lossy(log.first_line.as_deref().unwrap_or_default());
    match settings.completion.first_line.as_deref() {
        Some(text) => first_line.contains(text),
        None => !is_smpl || SMPL_OPENINGS.iter().any(|text| first_line.contains(text)),
    }
}
