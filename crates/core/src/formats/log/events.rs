//! Lines that say something happened: an error, an end, a checkpoint.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::catalog::{EventKind, EventPattern, catalog};
use super::prefix::ProcessId;

/// A group keeps this many of its first events, and as many of its last.
const KEPT_AT_EACH_END: usize = 12;

/// Past this many groups, the subject of an event no longer gets it a group of its own.
const MAX_GROUPS: usize = 100_000;

/// A line that matched one of the catalog's event patterns.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Event {
    /// The pattern's position in the catalog.
    pub(super) pattern: usize,
    pub process_id: ProcessId,
    pub offset: u64,
    pub line: u64,
    /// It is NaN if the line has no time.
    pub time: f64,
    /// The part of the line around the match.
    pub text: String,
    /// What the pattern's group `rank` matched.
    pub rank: Option<u32>,
    /// What the pattern's group `number` matched.
    pub number: Option<f64>,
    /// What the pattern's group `host` matched.
    pub host: Option<String>,
}

impl Event {
    /// The pattern that the line matched.
    pub(crate) fn pattern(&self) -> &'static EventPattern {
        &catalog().events[self.pattern]
    }

    fn group_key(&self) -> GroupKey {
        let signal = self
            .number
            .filter(|_| self.pattern().means == EventKind::Exit);
        GroupKey {
            pattern: self.pattern,
            process_id: self.process_id.clone(),
            subject: Subject {
                rank: self.rank,
                host: self.host.clone(),
                signal: signal.map(|signal| signal as u32),
            },
        }
    }
}

/// What the events of one group have in common.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct GroupKey {
    pub pattern: usize,
    pub process_id: ProcessId,
    pub subject: Subject,
}

/// What a line is about. A launcher may report 500 ranks that it ended and one that was killed, and
/// grouping by this keeps the one.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Subject {
    pub rank: Option<u32>,
    pub host: Option<String>,
    pub signal: Option<u32>,
}

/// The events of a log. Of many that are alike, only the first and the last are kept.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Events {
    pub(super) groups: BTreeMap<GroupKey, Vec<Event>>,
}

impl Events {
    pub(super) fn push(&mut self, event: Event) {
        let mut key = event.group_key();
        if self.groups.len() >= MAX_GROUPS && !self.groups.contains_key(&key) {
            key.subject = Subject::default();
        }
        let kept = self.groups.entry(key).or_default();
        if kept.len() == 2 * KEPT_AT_EACH_END {
            kept.remove(KEPT_AT_EACH_END);
        }
        kept.push(event);
    }

    /// Takes the events of the range that follows.
    pub(super) fn append(&mut self, later: Self, lines_before: u64) {
        for mut event in later.groups.into_values().flatten() {
            event.line += lines_before;
            self.push(event);
        }
    }

    pub(super) fn iter_mut(&mut self) -> impl Iterator<Item = &mut Event> {
        self.groups.values_mut().flatten()
    }

    /// The events whose pattern is wanted, in the order of the file.
    pub(crate) fn of(&self, is_wanted: &dyn Fn(&EventPattern) -> bool) -> Vec<&Event> {
        let mut events: Vec<&Event> = self
            .groups
            .iter()
            .filter(|(key, _)| is_wanted(&catalog().events[key.pattern]))
            .flat_map(|(_, events)| events)
            .collect();
        events.sort_by_key(|event| (event.offset, event.pattern));
        events
    }

    /// The events of any of these kinds, in the order of the file.
    pub(crate) fn meaning(&self, kinds: &[EventKind]) -> Vec<&Event> {
        self.of(&|pattern| kinds.contains(&pattern.means))
    }

    pub(super) fn is_empty(&self) -> bool {
        self.groups.is_empty()
    }
}
