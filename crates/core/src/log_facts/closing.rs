//! The evidence that a log's last launch has ended.

use super::ProcessRole;
use super::events::{ENDS, TRACEBACK_LINES, last_event};
use super::metrics::Metric;
use super::outcome::{Course, Offsets};
use super::planned_end::Standing;
use super::points::has_point_from;
use crate::common::words::{has_word, words};
use crate::formats::log::{Event, EventKind};

/// A final test needs this many logged steps or epochs before it. The first test of many has fewer.
const MIN_POINTS_BEFORE_TEST: usize = 3;

/// The line by which the last launch says that it has finished.
pub(super) fn end_marker<'a>(
    events: &[&'a Event],
    offsets: Offsets,
    course: Course,
    role: Option<ProcessRole>,
) -> Option<&'a Event> {
    if let Some(role) = role {
        let mut all = events.iter().copied();
        return all.find(|event| event.pattern().means == role.end_marker());
    }
    let restart = course.launches.openings.last().copied().unwrap_or(0);
    let from = offsets.ending().max(offsets.first_step).max(restart);
    let is_end = |event: &&Event| ENDS.contains(&event.pattern().means) && event.offset >= from;
    // A script may print "done" however its job ended. Short of the plan, more must show an end.
    let is_believed = |end: &&Event| {
        end.pattern().is_of_framework
            || course.standing != Standing::Short
            || has_closing_work(events, offsets, course)
    };
    events.iter().copied().filter(is_end).find(is_believed)
}

/// Whether the job stopped on purpose, or evaluated or saved at its last steps.
fn has_closing_work(events: &[&Event], offsets: Offsets, course: Course) -> bool {
    let is_final_result = |metric: &Metric| {
        metric.is_result() && has_point_from(metric.main(), offsets.last_step_begun)
    };
    let kinds = [
        EventKind::EarlyStop,
        EventKind::SaveStart,
        EventKind::SaveEnd,
    ];
    let is_printed = |kind| last_event(events, kind, offsets.ending()).is_some();
    kinds.into_iter().any(is_printed) || course.metrics.iter().any(is_final_result)
}

fn says_final(event: &Event) -> bool {
    has_word(&words(&event.text), &["final"])
}

/// The line that shows an end without saying so: the plan reached, an early stop, a closing
/// summary or a final test.
pub(super) fn end_without_marker(
    events: &[&Event],
    offsets: Offsets,
    course: Course,
) -> Option<u64> {
    course.progress?;
    // A traceback that is cut off has no exception yet, but is no end either.
    let is_late_traceback = |event: &&Event| {
        TRACEBACK_LINES.contains(&event.pattern().means) && event.offset > offsets.last_step
    };
    if events.last().is_some_and(is_late_traceback) {
        return None;
    }
    let early_stop =
        || Some(last_event(events, EventKind::EarlyStop, offsets.last_step_begun)?.line);
    match course.standing {
        Standing::Reached(line) => Some(line),
        Standing::Short => early_stop(),
        Standing::Unknown => early_stop()
            .or_else(|| closing_summary(events, offsets))
            .or_else(|| final_test(offsets, course)),
    }
}

/// The line of a summary after the last step, unless the same was also printed amid training.
fn closing_summary(events: &[&Event], offsets: Offsets) -> Option<u64> {
    let training = offsets.first_step..offsets.last_step_begun;
    let summaries = || {
        events
            .iter()
            .filter(|event| event.pattern().means == EventKind::Summary)
    };
    let is_routine = |summary: &Event| {
        let is_alike = |other: &Event| std::ptr::eq(other.pattern(), summary.pattern());
        summaries().any(|other| is_alike(other) && training.contains(&other.offset))
    };
    // In `Saving...` and `Done.`, it is the save that is done.
    let closes_save = |summary: &Event| {
        let save = last_event(events, EventKind::SaveStart, offsets.last_step_begun);
        save.is_some_and(|save| save.line + 1 == summary.line && !says_final(save))
    };
    let mut after_training = summaries().filter(|event| event.offset >= offsets.last_step_begun);
    let closing = after_training.find(|summary| !is_routine(summary) && !closes_save(summary))?;
    Some(closing.line)
}

/// A job that validated as it went, and tests for the first time after its last step, is done.
fn final_test(offsets: Offsets, course: Course) -> Option<u64> {
    let first_of_launch = |metric: &Metric| {
        let mut points = metric.main().samples.points().iter().copied();
        points.find(|point| point.offset >= offsets.first_step)
    };
    let results = || course.metrics.iter().filter(|metric| metric.is_result());
    let is_test = |metric: &&Metric| has_word(&words(&metric.name.label), &["test"]);
    let first_test = results()
        .filter(is_test)
        .filter_map(first_of_launch)
        .min_by_key(|point| point.offset)?;
    let mut validations = results().filter_map(first_of_launch);
    let has_validated = validations.any(|point| point.offset < offsets.last_step_begun);
    let has_trained = course.progress?.points().len() >= MIN_POINTS_BEFORE_TEST;
    (has_trained && has_validated && first_test.offset >= offsets.last_step)
        .then_some(first_test.line)
}
