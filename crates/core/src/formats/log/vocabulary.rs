//! A log refers to cues and formats by their positions in the catalog, which move from release to release. So a stored
//! log comes with their names.

use serde::{Deserialize, Serialize};

use super::catalog::{EventPattern, catalog};
use super::{Event, Log};
use crate::source::Problems;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Vocabulary {
    formats: Vec<String>,
    cues: Vec<CueName>,
}

/// In words, so that a meaning which this release lacks costs only its own lines.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct CueName {
    means: String,
    kind: Option<String>,
}

/// For each stored position, today's.
pub(crate) struct Translation {
    formats: Vec<Option<usize>>,
    cues: Vec<Option<usize>>,
}

fn word(variant: impl Serialize) -> Option<String> {
    serde_json::to_value(variant)
        .ok()?
        .as_str()
        .map(String::from)
}

impl Vocabulary {
    pub(crate) fn current() -> Self {
        let name = |cue: &EventPattern| CueName {
            means: word(cue.means).unwrap_or_default(),
            kind: word(cue.kind),
        };
        let formats = catalog()
            .formats
            .iter()
            .map(|format| format.name.clone())
            .collect();
        Self {
            formats,
            cues: catalog().cues.iter().map(name).collect(),
        }
    }

    pub(crate) fn translation(&self) -> Translation {
        let current = Self::current();
        Translation {
            formats: positions(&self.formats, &current.formats),
            cues: positions(&self.cues, &current.cues),
        }
    }
}

/// Once a line has matched, only a cue's meaning and kind matter, so any of the same name will do. The n-th of a name
/// goes to the n-th, which keeps them apart and in their order.
fn positions<T: PartialEq>(stored: &[T], current: &[T]) -> Vec<Option<usize>> {
    let mut is_taken = vec![false; current.len()];
    let position = |name: &T| {
        let namesakes = || (0..current.len()).filter(|&at| current[at] == *name);
        let found = namesakes()
            .find(|&at| !is_taken[at])
            .or_else(|| namesakes().next_back())?;
        is_taken[found] = true;
        Some(found)
    };
    stored.iter().map(position).collect()
}

impl Translation {
    pub(crate) fn apply(&self, log: &mut Log, problems: &mut Problems) {
        let mut is_whole = true;
        let mut today = |positions: &[Option<usize>], stored: usize| {
            let position = positions.get(stored).copied().flatten();
            is_whole &= position.is_some();
            position
        };
        log.formats = log
            .formats
            .iter()
            .filter_map(|format| today(&self.formats, *format))
            .collect();
        log.events.translate(|event| {
            Some(Event {
                cue: today(&self.cues, event.cue)?,
                ..event
            })
        });
        if !is_whole {
            problems.of_file(
                "its digest names a framework or a kind of line that this joblens does not know",
            );
        }
    }
}
