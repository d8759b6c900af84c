//! Tells workers from parameter servers.

use joblens_report::Settings;

use crate::common::pattern::pattern;
use crate::formats::log::{EventKind, Framework, Log};
use crate::source::lossy;

/// One of these is in the first line of each of smpl's workers.
const SMPL_OPENINGS: [&str; 2] = ["train_hyperedge", "api:establish_session"];

/// What a log is for, where each must print an end of its own.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum ProcessRole {
    Worker,
    Server,
    /// It does not begin as a worker's log must.
    Invalid,
}

pub(crate) fn is_server(name: &str, settings: &Settings) -> bool {
    match settings.completion.server_name.as_deref() {
        Some(text) => name.contains(text),
        None => pattern!(r"(?i)(^|[^a-z])(ps|p?server(log)?)($|[^a-z])").is_match(name.as_bytes()),
    }
}

pub(crate) fn is_smpl(formats: &[&Framework]) -> bool {
    formats.iter().any(|format| format.name == "smpl")
}

pub(crate) fn opens_well(log: &Log, is_smpl: bool, settings: &Settings) -> bool {
    let first = lossy(log.first_line.as_deref().unwrap_or_default());
    match settings.completion.first_line.as_deref() {
        Some(text) => first.contains(text),
        None => !is_smpl || SMPL_OPENINGS.iter().any(|text| first.contains(text)),
    }
}

impl ProcessRole {
    pub(crate) fn of(
        name: &str,
        log: &Log,
        formats: &[&Framework],
        settings: &Settings,
    ) -> Option<Self> {
        let (role, marker) = match is_server(name, settings) {
            true => (Self::Server, &settings.completion.server_marker),
            false if opens_well(log, is_smpl(formats), settings) => {
                (Self::Worker, &settings.completion.worker_marker)
            }
            false => (Self::Invalid, &settings.completion.worker_marker),
        };
        (is_smpl(formats) || marker.is_some()).then_some(role)
    }

    pub(crate) fn end(self) -> EventKind {
        if self == Self::Server {
            EventKind::ServerEnd
        } else {
            EventKind::WorkerEnd
        }
    }
}
