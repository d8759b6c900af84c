//! Lines that say something happened: an error, an end, a checkpoint.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::catalog::{EventKind, EventPattern, catalog};
use super::prefix::ProcessId;

/// Of one cue from one speaker, this many of the first and of the last are kept.
const KEPT_AT_EACH_END: usize = 12;
/// Past this many, what a line says of another rank or host no longer earns it a place of its own.
const MAX_SOURCES: usize = 100_000;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Event {
    pub(super) cue: usize,
    #[serde(rename = "speaker")]
    pub process_id: ProcessId,
    pub offset: u64,
    pub line: u64,
    /// NaN if the line has none.
    pub time: f64,
    /// The part of the line around the match.
    pub text: String,
    /// What the cue's groups of these names matched.
    pub rank: Option<u32>,
    pub number: Option<f64>,
    pub host: Option<String>,
}

/// A cue, its speaker, and what the line is about, so that 500 victims do not crowd out the one that was killed.
type Source = (usize, ProcessId, Option<u32>, Option<String>, Option<u32>);

impl Event {
    pub(crate) fn cue(&self) -> &'static EventPattern {
        &catalog().cues[self.cue]
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Events {
    by_source: BTreeMap<Source, Vec<Event>>,
}

impl Events {
    pub(super) fn push(&mut self, event: Event) {
        let signal = event
            .number
            .filter(|_| event.cue().means == EventKind::Exit)
            .map(|signal| signal as u32);
        let mut source = (
            event.cue,
            event.process_id.clone(),
            event.rank,
            event.host.clone(),
            signal,
        );
        if self.by_source.len() >= MAX_SOURCES && !self.by_source.contains_key(&source) {
            source = (source.0, source.1, None, None, None);
        }
        let kept = self.by_source.entry(source).or_default();
        if kept.len() == 2 * KEPT_AT_EACH_END {
            kept.remove(KEPT_AT_EACH_END);
        }
        kept.push(event);
    }

    pub(super) fn texts(&mut self) -> impl Iterator<Item = &mut String> {
        self.by_source
            .values_mut()
            .flatten()
            .map(|event| &mut event.text)
    }

    pub(super) fn append(&mut self, later: Self, lines_before: u64) {
        for event in later.by_source.into_values().flatten() {
            self.push(Event {
                line: event.line + lines_before,
                ..event
            });
        }
    }

    pub(super) fn is_consistent(&self) -> bool {
        self.by_source
            .values()
            .flatten()
            .all(|event| crate::source::are_counts([event.offset, event.line]))
    }

    /// Gives each event another cue, or drops it.
    pub(super) fn translate(&mut self, mut change: impl FnMut(Event) -> Option<Event>) {
        for (source, events) in std::mem::take(&mut self.by_source) {
            for event in events.into_iter().filter_map(&mut change) {
                let source = (
                    event.cue,
                    source.1.clone(),
                    source.2,
                    source.3.clone(),
                    source.4,
                );
                self.by_source.entry(source).or_default().push(event);
            }
        }
    }

    /// Those whose cue is wanted, in the order of the file.
    pub(crate) fn of(&self, is_wanted: &dyn Fn(&EventPattern) -> bool) -> Vec<&Event> {
        let sources = self
            .by_source
            .iter()
            .filter(|(source, _)| is_wanted(&catalog().cues[source.0]));
        let mut events: Vec<&Event> = sources.flat_map(|(_, events)| events).collect();
        events.sort_by_key(|event| (event.offset, event.cue));
        events
    }

    pub(crate) fn meaning(&self, any_of: &[EventKind]) -> Vec<&Event> {
        self.of(&|cue| any_of.contains(&cue.means))
    }

    pub(super) fn is_empty(&self) -> bool {
        self.by_source.is_empty()
    }
}
