//! How one log ends.

use serde::Serialize;

use super::errors::{fatal_errors, is_exit};
use super::first_cause::first_cause;
use super::incident::{Incident, Origin};
use super::loss::lasting_nan;
use super::metrics::Metric;
use super::plan::planned_end_line;
use super::{ProcessRole, Progress};
use crate::formats::log::{Event, EventKind, Log};

/// Python holds back this many bytes of its standard output, and writes them after the traceback.
const STDOUT_BUFFER_BYTES: u64 = 8192;

/// How a log or a run ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Status {
    Complete,
    Failed,
    /// It has neither an end nor a failure: it is still running, or was stopped in silence.
    Incomplete,
}

pub(crate) struct LogOutcome {
    pub status: Status,
    /// The incident that failed the log.
    pub failure: Option<Incident>,
    /// The errors that failed the log or came after its end, in order.
    pub incidents: Vec<Incident>,
    /// The line that shows it complete.
    pub end_line: Option<u64>,
    pub last_step: Option<f64>,
}

impl LogOutcome {
    pub(super) fn new(
        origin: Origin,
        log: &Log,
        metrics: &[Metric],
        progress: Option<&Progress>,
        role: Option<ProcessRole>,
    ) -> Self {
        let events = log
            .events
            .of(&|pattern| !matches!(pattern.means, EventKind::Identity | EventKind::WorldSize));
        let offsets = progress.map(Offsets::new).unwrap_or_default();
        let errors = final_errors(&events, offsets);
        let end_marker = end_marker(&events, offsets, role).filter(|end| {
            !died_before(end, &errors) && !failed_while_saving(&events, offsets, &errors)
        });

        let nan = lasting_nan(origin, metrics, offsets.last_launch);
        let messages = errors
            .iter()
            .filter_map(|error| Incident::from_event(error, &events, origin));
        let incidents: Vec<Incident> = nan.iter().cloned().chain(messages).collect();
        // An end marker outweighs errors, but not a loss that is NaN.
        let failure = match end_marker {
            Some(_) => nan,
            None => first_cause(&incidents).cloned(),
        };
        let end_line = match (end_marker, role) {
            (Some(marker), _) => Some(marker.line),
            (None, Some(_)) => None,
            (None, None) => progress.and_then(|progress| planned_end_line(metrics, progress)),
        };
        let status = match (&failure, end_line) {
            (Some(_), _) => Status::Failed,
            (None, Some(_)) => Status::Complete,
            (None, None) => Status::Incomplete,
        };
        let last_step = progress
            .filter(|progress| progress.counts_steps())
            .and_then(|progress| progress.step_axis.steps.last().copied());
        Self {
            status,
            failure,
            incidents,
            end_line,
            last_step,
        }
    }
}

/// The byte offsets by which a log's errors and end markers are judged. Without steps, all are 0.
///
/// ```text
/// step 1 … step 60, error, step 51 … step 98, step 99, step 100, error
///                          |         |                 ^ last_step
///                          |         ^ recovered_until
///                          ^ last_launch
/// ```
#[derive(Clone, Copy, Default)]
struct Offsets {
    /// The first step of the last launch, or 0 if there is one launch. Errors between two
    /// launches belong to the earlier.
    last_launch: u64,
    /// An error before this was followed by enough steps to show that the job got past it.
    recovered_until: u64,
    last_step: u64,
}

impl Offsets {
    fn new(progress: &Progress) -> Self {
        let last_launch = if progress.step_axis.launches.len() > 1 {
            progress.first_of_last_launch().offset
        } else {
            0
        };
        Self {
            last_launch,
            recovered_until: progress.series.samples.recovered_until(),
            last_step: progress.points().last().map_or(0, |point| point.offset),
        }
    }

    /// Where the part of the log begins that decides its outcome.
    fn ending(self) -> u64 {
        self.recovered_until.max(self.last_launch)
    }

    /// The same if the last steps were held in a buffer, and so were taken before what they follow.
    fn ending_if_buffered(self) -> u64 {
        let buffer_start = self.last_step.saturating_sub(STDOUT_BUFFER_BYTES);
        self.recovered_until.min(buffer_start).max(self.last_launch)
    }
}

/// The errors that the last launch did not get past.
fn final_errors<'a>(events: &[&'a Event], offsets: Offsets) -> Vec<&'a Event> {
    let mut errors = fatal_errors(events, offsets.ending());
    let has_exited = last_event(events, EventKind::Exit, offsets.last_step).is_some();
    if has_exited && errors.iter().copied().all(is_exit) {
        errors = fatal_errors(events, offsets.ending_if_buffered());
    }
    if let Some(launch) = last_event(events, EventKind::Launch, offsets.recovered_until) {
        // A script's later stages fail for want of what the first failed to make, so a stated
        // cause is kept if they do.
        let fails_again = errors.iter().any(|error| error.offset > launch.offset);
        errors.retain(|error| {
            error.offset > launch.offset
                || (fails_again && error.pattern().means == EventKind::Cause)
        });
    }
    errors
}

fn end_marker<'a>(
    events: &[&'a Event],
    offsets: Offsets,
    role: Option<ProcessRole>,
) -> Option<&'a Event> {
    events.iter().copied().find(|event| match role {
        Some(role) => event.pattern().means == role.end_marker(),
        None => event.pattern().means == EventKind::End && event.offset >= offsets.ending(),
    })
}

fn died_before(end_marker: &Event, errors: &[&Event]) -> bool {
    errors.iter().any(|error| {
        error.offset < end_marker.offset
            && matches!(error.pattern().means, EventKind::Exit | EventKind::Stop)
    })
}

/// Whether a save began after the last step, and the first error came before it wrote anything.
fn failed_while_saving(events: &[&Event], offsets: Offsets, errors: &[&Event]) -> bool {
    let Some(save) = last_event(events, EventKind::SaveStart, offsets.last_step) else {
        return false;
    };
    let has_written = last_event(events, EventKind::SaveEnd, save.offset).is_some()
        || last_event(events, EventKind::SavePart, save.offset).is_some();
    !has_written
        && errors
            .first()
            .is_some_and(|error| error.offset > save.offset)
}

/// The last event of a kind, if it is at the byte offset `from` or later.
fn last_event<'a>(events: &[&'a Event], kind: EventKind, from: u64) -> Option<&'a Event> {
    events
        .iter()
        .copied()
        .rfind(|event| event.pattern().means == kind && event.offset >= from)
}
