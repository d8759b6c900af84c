//! Small questions about the events of a log.

use crate::formats::log::{Event, EventKind};

/// The last event of a kind, if it is at the byte offset `from` or later.
pub(super) fn last_event<'a>(
    events: &[&'a Event],
    kind: EventKind,
    from: u64,
) -> Option<&'a Event> {
    events
        .iter()
        .copied()
        .rfind(|event| event.pattern().means == kind && event.offset >= from)
}

pub(super) fn is_exit(event: &Event) -> bool {
    event.pattern().means == EventKind::Exit
}

/// The lines that say that the job or one of its processes has finished.
pub(super) const ENDS: [EventKind; 2] = [EventKind::End, EventKind::ProcessEnd];

/// The lines of a traceback, without its exception.
pub(super) const TRACEBACK_LINES: [EventKind; 2] = [EventKind::Traceback, EventKind::Frame];
