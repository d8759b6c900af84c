//! Tells the errors that ended a process from those that were caught.

use super::events::is_exit;
use super::traceback::Traceback;
use crate::formats::log::{Event, EventKind, FailureKind};

/// How many events above and below an error are searched for another of the same process.
const MAX_NEIGHBOURS: usize = 200;
/// A line that retries or chains an error is at most this many lines below it.
const MAX_LINES_TO_HANDLER: u64 = 2;

/// The errors from the byte offset `from` on, without those that were caught, or that only led to
/// the next in a chain of exceptions.
pub(super) fn fatal_errors<'a>(all: &[&'a Event], from: u64) -> Vec<&'a Event> {
    let mut events = all.to_vec();
    events.retain(|event| !is_within_error(event));
    let mut errors = Vec::new();
    let mut uncaught = Vec::new();
    for (index, &event) in events.iter().enumerate() {
        if event.pattern().kind.is_none() || event.offset < from {
            continue;
        }
        let traceback = Traceback::above(event, all);
        if traceback.as_ref().is_some_and(Traceback::is_of_clean_up) {
            continue;
        }
        errors.push(event);
        // A line above a traceback from the top of the program is about something else.
        let is_from_top = traceback.is_some_and(|own| own.is_from_top() && own.frames.len() > 1);
        let above = if is_from_top { &[] } else { &events[..index] };
        if !is_caught(event, above, &events[index + 1..]) {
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

fn is_within_error(event: &Event) -> bool {
    use EventKind::{Complaint, Detail, Frame, SaveFailed, Watchdog};
    matches!(
        event.pattern().means,
        Frame | Detail | Watchdog | Complaint | SaveFailed
    )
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
    let near = below.iter().take(MAX_NEIGHBOURS);
    let mut own = near.filter(|event| event.process_id == error.process_id);
    let Some(next) = own.next() else {
        return false;
    };
    if next.line > error.line + MAX_LINES_TO_HANDLER {
        return false;
    }
    match next.pattern().means {
        EventKind::Chained => {
            // A `finally` block that waits for the other ranks must not hide what it followed.
            let raised = own.find(|event| event.pattern().kind.is_some());
            let is_in_clean_up =
                next.text.contains("During handling") && raised.is_some_and(|next| is_wait(next));
            error.pattern().means == EventKind::Exception && !is_in_clean_up
        }
        EventKind::Handled => true,
        _ => false,
    }
}

fn is_wait(event: &Event) -> bool {
    let pattern = event.pattern();
    pattern.means == EventKind::Consequence && pattern.kind != Some(FailureKind::Signal)
}
