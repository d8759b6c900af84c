//! Lines that say something happened: an error, an end, a checkpoint.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::catalog::{Cue, catalog};
use super::prefix::Speaker;

/// Of one cue from one speaker, this many of the first and of the last are kept.
const KEPT_AT_EACH_END: usize = 12;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Event {
    pub(super) cue: usize,
    pub speaker: Speaker,
    pub offset: u64,
    pub line: u64,
    /// NaN if the line has none.
    pub time: f64,
    /// The part of the line around the match.
    pub text: String,
    /// What the cue's groups of these names matched.
    pub rank: Option<u32>,
    pub number: Option<f64>,
}

impl Event {
    pub(crate) fn cue(&self) -> &'static Cue {
        &catalog().cues[self.cue]
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Events {
    by_source: BTreeMap<(usize, Speaker), Vec<Event>>,
}

impl Events {
    pub(super) fn push(&mut self, event: Event) {
        let kept = self.by_source.entry((event.cue, event.speaker.clone())).or_default();
        if kept.len() == 2 * KEPT_AT_EACH_END {
            kept.remove(KEPT_AT_EACH_END);
        }
        kept.push(event);
    }

    pub(super) fn append(&mut self, later: Self, lines_before: u64) {
        for event in later.by_source.into_values().flatten() {
            self.push(Event { line: event.line + lines_before, ..event });
        }
    }

    pub(crate) fn in_order(&self) -> Vec<&Event> {
        let mut events: Vec<&Event> = self.by_source.values().flatten().collect();
        events.sort_by_key(|event| (event.offset, event.cue));
        events
    }

    pub(super) fn is_empty(&self) -> bool {
        self.by_source.is_empty()
    }
}
