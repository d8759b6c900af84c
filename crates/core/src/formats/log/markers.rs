//! The texts by which a user says that a worker or a parameter server has finished.

use joblens_report::Settings;
use serde::{Deserialize, Serialize};

use super::catalog::{EventKind, catalog};

/// Each with the built-in cue that it stands in for.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Markers(Vec<(usize, String)>);

impl Markers {
    pub(super) fn of(settings: &Settings) -> Self {
        let marker = |(text, means): (&Option<String>, EventKind)| {
            let text = text.as_deref()?;
            Some((
                catalog().cues.iter().position(|cue| cue.means == means)?,
                text.into(),
            ))
        };
        let texts = [
            (&settings.completion.worker_marker, EventKind::WorkerEnd),
            (&settings.completion.server_marker, EventKind::ServerEnd),
        ];
        Self(texts.into_iter().filter_map(marker).collect())
    }

    pub(super) fn replaces(&self, means: EventKind) -> bool {
        self.0
            .iter()
            .any(|(cue, _)| catalog().cues[*cue].means == means)
    }

    /// The cues of those that are in the line.
    pub(super) fn found_in(&self, line: &[u8]) -> Vec<usize> {
        let found = self
            .0
            .iter()
            .filter(|(_, text)| memchr::memmem::find(line, text.as_bytes()).is_some());
        found.map(|(cue, _)| *cue).collect()
    }
}
