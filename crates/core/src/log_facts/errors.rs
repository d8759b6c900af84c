//! Tells the errors that ended a process from those that were caught.

use crate::formats::log::{Event, EventKind};

/// How many events above and below an error are searched for another of the same process.
const MAX_NEIGHBOURS: usize = 200;
/// A line that retries or chains an error is at most this many lines below it.
const MAX_LINES_TO_HANDLER: u64 = 2;

/// The errors from the byte offset `from` on, without those that were caught, or that only led to
/// the next in a chain of exceptions.
pub(super) fn fatal_errors<'a>(events: &[&'a Event], from: u64) -> Vec<&'a Event> {
    let mut events = events.to_vec();
    events.retain(|event| event.pattern().means != EventKind::Frame);
    let mut errors = Vec::new();
    let mut uncaught = Vec::new();
    for (index, &event) in events.iter().enumerate() {
        if event.pattern().kind.is_none() || event.offset < from {
            continue;
        }
        errors.push(event);
        if !is_caught(event, &events[..index], &events[index + 1..]) {
            uncaught.push(event);
        }
    }
    // If a process exited and no uncaught error says why, then catching did not save it.
    if errors.iter().copied().any(is_exit) && uncaught.iter().copied().all(is_exit) {
        errors
    } else {
        uncaught
    }
}

pub(super) fn is_exit(event: &Event) -> bool {
    event.pattern().means == EventKind::Exit
}

fn is_caught(error: &Event, above: &[&Event], below: &[&Event]) -> bool {
    let can_be_caught = matches!(
        error.pattern().means,
        EventKind::Exception | EventKind::Cause | EventKind::Consequence
    );
    can_be_caught && (is_announced(error, above) || is_passed_on(error, below))
}

/// Whether the line just above the error, or above its traceback, says that it is handled.
fn is_announced(error: &Event, above: &[&Event]) -> bool {
    let mut earlier = above
        .iter()
        .rev()
        .take(MAX_NEIGHBOURS)
        .filter(|event| event.process_id == error.process_id)
        .peekable();
    let first_line = earlier
        .next_if(|event| event.pattern().means == EventKind::Traceback)
        .map_or(error.line, |traceback| traceback.line);
    earlier.next().is_some_and(|event| {
        event.pattern().means == EventKind::Handled && event.line + 1 >= first_line
    })
}

/// Whether a line just below the error says that it is handled, or that it raised another.
fn is_passed_on(error: &Event, below: &[&Event]) -> bool {
    let next = below
        .iter()
        .take(MAX_NEIGHBOURS)
        .find(|event| event.process_id == error.process_id)
        .filter(|event| event.line <= error.line + MAX_LINES_TO_HANDLER);
    next.is_some_and(|next| match next.pattern().means {
        EventKind::Chained => error.pattern().means == EventKind::Exception,
        EventKind::Handled => true,
        _ => false,
    })
}
