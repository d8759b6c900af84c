//! Lines that say something happened: an error, an end, a checkpoint.

use std::collections::{BTreeMap, VecDeque};

use serde::{Deserialize, Serialize};

use super::catalog::{EventKind, EventPattern, FailureKind, catalog};
use super::prefix::ProcessId;

/// A group keeps this many of its first events. Most keep as many of their last.
const KEPT_AT_EACH_END: usize = 12;
/// The last frames that a group keeps, which is enough for a deep traceback.
const LAST_FRAMES: usize = 64;
/// The last lines about saves that a group keeps.
const LAST_SAVES: usize = 10_000;
/// The same where memory is short.
const LAST_SAVES_IF_COARSE: usize = 100;

/// How many events above an exception are searched for its traceback.
pub(crate) const MAX_TRACEBACK_EVENTS: usize = 5000;
/// An exception stands within this many lines of its last frame, for each process in the log.
const MAX_LINES_BELOW_FRAME: u64 = 4;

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
    pub(super) groups: BTreeMap<GroupKey, VecDeque<Event>>,
}

impl Events {
    pub(super) fn push(&mut self, event: Event) {
        let mut key = event.group_key();
        if self.groups.len() >= MAX_GROUPS && !self.groups.contains_key(&key) {
            key.subject = Subject::default();
        }
        let kept = self.groups.entry(key).or_default();
        let last_kept = match event.pattern().means {
            EventKind::Frame => LAST_FRAMES,
            kind if kind.is_of_save() => LAST_SAVES,
            _ => KEPT_AT_EACH_END,
        };
        if kept.len() >= KEPT_AT_EACH_END + last_kept {
            kept.remove(KEPT_AT_EACH_END);
        }
        kept.push_back(event);
    }

    /// Whether a group of lines about saves is full.
    pub(super) fn may_lack_saves(&self) -> bool {
        let mut lengths = self.groups.values().map(VecDeque::len);
        lengths.any(|length| length >= KEPT_AT_EACH_END + LAST_SAVES)
    }

    /// Drops most lines about saves.
    pub(super) fn coarsen(&mut self) {
        for kept in self.groups.values_mut() {
            let end = kept.len().saturating_sub(LAST_SAVES_IF_COARSE);
            kept.drain(KEPT_AT_EACH_END.min(end)..end);
            kept.shrink_to_fit();
        }
    }

    /// Makes an exception of each raised line that ends a traceback, and drops the others.
    pub(super) fn settle_raised(&mut self, process_count: usize) {
        let max_lines = MAX_LINES_BELOW_FRAME * process_count as u64;
        let events = self.of(&|pattern| {
            let is_of_traceback = matches!(
                pattern.means,
                EventKind::Traceback | EventKind::Frame | EventKind::Raised
            );
            is_of_traceback || pattern.kind.is_some()
        });
        let ends_traceback = |position: &usize| {
            let raised = events[*position];
            let above = events[..*position].iter().rev().take(MAX_TRACEBACK_EVENTS);
            let mut own = above.filter(|event| event.process_id == raised.process_id);
            let is_frame = |event: &&&Event| event.pattern().means == EventKind::Frame;
            let frame = own.next().filter(is_frame);
            let heading = own.find(|event| !is_frame(event));
            frame.is_some_and(|frame| raised.line <= frame.line + max_lines)
                && heading.is_some_and(|event| event.pattern().means == EventKind::Traceback)
        };
        let pattern = catalog().position_of(EventKind::Exception, Some(FailureKind::Exception));
        let exceptions: Vec<Event> = (0..events.len())
            .filter(|position| events[*position].pattern().means == EventKind::Raised)
            .filter(ends_traceback)
            .map(|position| Event {
                pattern,
                ..events[position].clone()
            })
            .collect();
        self.groups
            .retain(|key, _| catalog().events[key.pattern].means != EventKind::Raised);
        for exception in exceptions {
            let group = self.groups.entry(exception.group_key());
            group.or_default().push_back(exception);
        }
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

    /// One event for each pattern, process and host that any line names.
    pub(crate) fn with_host(&self) -> impl Iterator<Item = &Event> {
        let firsts = self.groups.values().filter_map(VecDeque::front);
        firsts.filter(|event| event.host.is_some())
    }

    /// Whether there is an event of a wanted kind.
    pub(crate) fn has(&self, is_wanted: impl Fn(EventKind) -> bool) -> bool {
        let mut keys = self.groups.keys();
        keys.any(|key| is_wanted(catalog().events[key.pattern].means))
    }
}
