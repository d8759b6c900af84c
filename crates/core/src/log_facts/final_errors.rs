//! Which errors decide how a log ends: those of its last launch that the job did not get past.

use super::errors::fatal_errors;
use super::events::{is_exit, last_event};
use super::launches::Launches;
use super::outcome::Offsets;
use crate::common::clock;
use crate::formats::log::{Event, EventKind, FailureKind};

/// A scheduler kills a job within this many seconds of telling it to stop.
const MAX_GRACE_SECONDS: f64 = 300.0;

/// `events` are all those of the log, in order.
pub(super) fn final_errors<'a>(
    events: &[&'a Event],
    offsets: Offsets,
    launches: &Launches,
) -> Vec<&'a Event> {
    let mut errors = fatal_errors(events, offsets.ending());
    let has_exited = last_event(events, EventKind::Exit, offsets.last_step).is_some();
    if has_exited && errors.iter().copied().all(is_exit) {
        errors = fatal_errors(events, offsets.ending_if_buffered());
    }
    if errors.is_empty() {
        errors.extend(stop_with_grace(events, offsets));
    }
    if let Some(stop) = stop_before_requeue(events, &errors) {
        errors.retain(|error| error.offset > stop);
    }
    if !only_restarts_failed(events, &errors) {
        drop_those_of_earlier_launches(&mut errors, offsets, launches);
    }
    errors
}

/// Whether an error only follows from another, in its own process or elsewhere.
fn is_follow_up(error: &Event) -> bool {
    matches!(
        error.pattern().means,
        EventKind::Exit | EventKind::Consequence
    )
}

fn drop_those_of_earlier_launches(errors: &mut Vec<&Event>, offsets: Offsets, launches: &Launches) {
    // A repeated first line shows a new launch only if a new error comes after it. Follow-ups do
    // not count, since they may come from ranks that were slower to start.
    let last_own = errors.iter().rfind(|error| !is_follow_up(error));
    let last_own = last_own.map_or(0, |error| error.offset);
    let first_line = launches
        .first_lines
        .iter()
        .rfind(|start| **start < last_own);

    let last_error = errors.last().map_or(0, |error| error.offset);
    let is_sure = |start: &&u64| **start > last_error || **start < offsets.last_step;
    let opening = launches.openings.last().filter(is_sure);
    if let Some(&start) = opening.max(first_line) {
        errors.retain(|error| error.offset > start);
    }
    if let Some(&start) = launches.banners.last() {
        // A script's later stages fail for want of what the first failed to make, so a stated
        // cause is kept if they do.
        let fails_again = errors.iter().any(|error| error.offset > start);
        errors.retain(|error| {
            error.offset > start || (fails_again && error.pattern().means == EventKind::Cause)
        });
    }
}

/// The offset of the scheduler's last stop, if the job was started again after it and then failed
/// by itself.
fn stop_before_requeue(events: &[&Event], errors: &[&Event]) -> Option<u64> {
    let is_stop = |error: &&&Event| {
        let pattern = error.pattern();
        pattern.means == EventKind::Stop && pattern.kind != Some(FailureKind::Cancelled)
    };
    let stop = errors.iter().rfind(is_stop)?;
    let later = &errors[errors.partition_point(|error| error.offset <= stop.offset)..];
    let is_own = |error: &&Event| {
        matches!(
            error.pattern().means,
            EventKind::Cause | EventKind::Exception
        )
    };
    let is_much_later = |error: &&Event| clock::gap(stop.time, error.time) > MAX_GRACE_SECONDS;
    let is_resumed = last_event(events, EventKind::Resume, stop.offset).is_some();
    (later.iter().any(is_own) && (is_resumed || later.iter().any(is_much_later)))
        .then_some(stop.offset)
}

/// Whether torchrun restarted the job after an error, and the ranks then only waited in vain.
fn only_restarts_failed(events: &[&Event], errors: &[&Event]) -> bool {
    let Some(first_error) = errors.first() else {
        return false;
    };
    let mut launches = events.iter().filter(|event| {
        event.pattern().means == EventKind::Launch && event.offset > first_error.offset
    });
    let Some(restart) = launches.next() else {
        return false;
    };
    let is_restart = |launch: &&Event| launch.text.to_lowercase().contains("restart");
    let later = &errors[errors.partition_point(|error| error.offset < restart.offset)..];
    is_restart(restart)
        && launches.all(is_restart)
        && !later.is_empty()
        && later.iter().all(|error| is_follow_up(error))
}

/// The scheduler's stop, if the job took only a few more seconds of steps after it.
fn stop_with_grace<'a>(events: &[&'a Event], offsets: Offsets) -> Option<&'a Event> {
    let stop = last_event(events, EventKind::Stop, offsets.ending_if_buffered())?;
    let is_resumed = [EventKind::Resume, EventKind::Launch]
        .into_iter()
        .any(|kind| last_event(events, kind, stop.offset).is_some());
    let is_soon = clock::between(stop.time, offsets.last_time).abs() < MAX_GRACE_SECONDS;
    (is_soon && !is_resumed).then_some(stop)
}
