//! The texts by which a user says that a worker or a parameter server has finished.

use joblens_report::Settings;
use memchr::memmem;
use serde::{Deserialize, Serialize};

use super::catalog::{EventKind, catalog};

/// The user's markers. Each replaces all built-in patterns of its kind.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Markers(Vec<Marker>);

#[derive(Clone, Serialize, Deserialize)]
struct Marker {
    text: String,
    /// The catalog's position of the pattern under which its lines are kept.
    pattern: usize,
}

impl Marker {
    fn new(text: Option<&str>, kind: EventKind) -> Option<Self> {
        Some(Self {
            text: text?.into(),
            pattern: catalog().events.iter().position(|own| own.means == kind)?,
        })
    }
}

impl Markers {
    pub(super) fn from_settings(settings: &Settings) -> Self {
        let completion = &settings.completion;
        let worker = Marker::new(completion.worker_marker.as_deref(), EventKind::WorkerEnd);
        let server = Marker::new(completion.server_marker.as_deref(), EventKind::ServerEnd);
        Self(worker.into_iter().chain(server).collect())
    }

    /// Whether the built-in patterns of this kind are turned off.
    pub(super) fn replaces(&self, kind: EventKind) -> bool {
        self.0
            .iter()
            .any(|marker| catalog().events[marker.pattern].means == kind)
    }

    /// The pattern of each marker that is in the line.
    #[inline]
    pub(super) fn found_in(&self, line: &[u8]) -> impl Iterator<Item = usize> {
        self.0
            .iter()
            .filter(move |marker| memmem::find(line, marker.text.as_bytes()).is_some())
            .map(|marker| marker.pattern)
    }
}
