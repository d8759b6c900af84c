//! How one log ends.

use serde::Serialize;

use super::closing::{end_marker, end_without_marker};
use super::events::last_event;
use super::final_errors::final_errors;
use super::first_cause::{demote_after_timeout, first_cause};
use super::incident::{Incident, Origin};
use super::launches::Launches;
use super::loss::{last_step_if_nan, lasting_nan};
use super::metrics::Metric;
use super::planned_end::Standing;
use super::saves::{says_step, step_in};
use super::summary::rank_of_fault;
use super::{Position, ProcessRole, Progress};
use crate::formats::log::{Event, EventKind, FailureKind, Log};

/// Python holds back this many bytes of its standard output, and writes them after the traceback.
const STDOUT_BUFFER_BYTES: u64 = 8192;

/// How a log or a run ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(test, derive(schemars::JsonSchema))]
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
    /// That line says so, and either is the framework's own or follows the last planned step.
    pub is_end_certain: bool,
    pub standing: Standing,
    /// The byte offset from which its lines decide how it ends.
    pub ending_offset: u64,
    pub position: Position,
    /// The step from which the training loss is NaN to the end.
    pub nan_from: Option<f64>,
}

/// What is known of how a log's training went.
#[derive(Clone, Copy)]
pub(super) struct Course<'a> {
    pub metrics: &'a [Metric],
    pub progress: Option<&'a Progress>,
    pub launches: &'a Launches,
    pub standing: Standing,
}

impl LogOutcome {
    pub(super) fn new(
        origin: Origin,
        log: &Log,
        course: Course,
        role: Option<ProcessRole>,
    ) -> Self {
        let Course {
            metrics, progress, ..
        } = course;
        let events = log.events.of(&|pattern| {
            use EventKind::{Host, Identity, JobId, TrackerRun, WorldSize};
            !matches!(
                pattern.means,
                Identity | WorldSize | JobId | Host | TrackerRun
            )
        });
        let offsets = progress.map(Offsets::new).unwrap_or_default();
        let errors = final_errors(&events, offsets, course.launches);
        let nan = lasting_nan(origin, metrics, offsets.last_launch);
        let incidents = incidents_of(nan.clone(), &errors, &events, origin);
        let end_marker = end_marker(&events, offsets, course, role).filter(|end| {
            !died_before(end, &errors, course.standing)
                && !died_after(end, &incidents)
                && !failed_while_saving(&events, offsets, &errors)
        });
        let lasting_from = nan.as_ref().and_then(Incident::nan_step);

        // An end marker outweighs errors, but not a loss that is NaN.
        let failure = match end_marker {
            Some(_) => nan,
            None => first_cause(&incidents).cloned(),
        };
        let end_line = match (end_marker, role) {
            (Some(marker), _) => Some(marker.line),
            (None, Some(_)) => None,
            (None, None) => end_without_marker(&events, offsets, course),
        };
        let status = match (&failure, end_line) {
            (Some(_), _) => Status::Failed,
            (None, Some(_)) => Status::Complete,
            (None, None) => Status::Incomplete,
        };
        Self {
            status,
            failure,
            incidents,
            end_line,
            is_end_certain: end_marker.is_some_and(|end| {
                end.pattern().is_of_framework || matches!(course.standing, Standing::Reached(_))
            }),
            standing: course.standing,
            ending_offset: ending_offset(offsets, course.launches, &errors),
            position: last_position(&events, offsets, progress),
            nan_from: lasting_from.or_else(|| last_step_if_nan(metrics)),
        }
    }
}

fn ending_offset(offsets: Offsets, launches: &Launches, errors: &[&Event]) -> u64 {
    let first_error = errors.first().map_or(u64::MAX, |error| error.offset);
    let starts = launches.all().into_iter();
    let last_start = starts.filter(|start| *start < first_error).max();
    offsets.ending().max(last_start.unwrap_or(0))
}

/// The NaN and the errors as incidents. The cause gets its rank from the launcher, if it has none.
fn incidents_of(
    nan: Option<Incident>,
    errors: &[&Event],
    events: &[&Event],
    origin: Origin,
) -> Vec<Incident> {
    let messages = errors
        .iter()
        .filter_map(|error| Incident::from_event(error, events, origin));
    let mut incidents: Vec<Incident> = nan.into_iter().chain(messages).collect();
    demote_after_timeout(&mut incidents);
    let unranked = first_cause(&incidents)
        .filter(|fault| fault.rank.is_none() && fault.is_local_fault())
        .filter(|fault| fault.message().is_some());
    if let Some(fault) = unranked
        && let Some((rank, host)) = rank_of_fault(fault, &incidents, events)
    {
        let line = fault.line;
        for fault in incidents.iter_mut().filter(|fault| fault.line == line) {
            fault.rank = Some(rank);
            fault.host = host.clone().or(fault.host.take());
        }
    }
    incidents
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
pub(super) struct Offsets {
    /// The first step of the last launch, or 0 if there is one launch. Errors between two
    /// launches belong to the earlier.
    last_launch: u64,
    /// An error before this was followed by enough steps to show that the job got past it.
    recovered_until: u64,
    /// The first step of the last launch, even if that is the only one. No end comes before it.
    pub first_step: u64,
    /// The first line that shows the last step.
    pub last_step_begun: u64,
    pub last_step: u64,
    /// The time of the last step.
    pub last_time: f64,
}

impl Offsets {
    fn new(progress: &Progress) -> Self {
        let last_launch = if progress.has_restarted() {
            progress.first_of_last_launch().offset
        } else {
            0
        };
        let points = progress.points();
        let steps = &progress.step_axis.steps;
        let earlier_steps = steps.iter().rposition(|step| Some(step) != steps.last());
        Self {
            last_launch,
            first_step: progress.first_of_last_launch().offset,
            last_step_begun: points[earlier_steps.map_or(0, |index| index + 1)].offset,
            recovered_until: progress.series.samples.recovered_until(),
            last_time: points.last().map_or(f64::NAN, |point| point.time),
            last_step: points.last().map_or(0, |point| point.offset),
        }
    }

    /// Where the part of the log begins that decides its outcome.
    pub(super) fn ending(self) -> u64 {
        self.recovered_until.max(self.last_launch)
    }

    /// The same if the last steps were held in a buffer. They then stand below an error that came
    /// after them.
    pub(super) fn ending_if_buffered(self) -> u64 {
        let buffer_start = self.last_step.saturating_sub(STDOUT_BUFFER_BYTES);
        self.recovered_until.min(buffer_start).max(self.last_launch)
    }
}

/// A log without a counter of steps may still name its last step in its last checkpoint.
fn last_position(events: &[&Event], offsets: Offsets, progress: Option<&Progress>) -> Position {
    let Some(position) = progress.map(Progress::position) else {
        return Position::default();
    };
    let named_step = |kind| {
        let save = last_event(events, kind, offsets.ending())?;
        step_in(&save.text).filter(|_| says_step(&save.text) && save.offset >= offsets.last_step)
    };
    let saved = || named_step(EventKind::SaveEnd).or_else(|| named_step(EventKind::SaveStart));
    match position.step.is_none().then(saved).flatten() {
        Some(step) => Position {
            step: Some(step),
            epoch: None,
        },
        None => position,
    }
}

/// A script may print its end marker after the training has crashed. Short of the plan, any error
/// shows that. Without a plan it takes a known cause, such as a lack of memory.
fn died_before(end_marker: &Event, errors: &[&Event], standing: Standing) -> bool {
    let is_fatal = |error: &Event| match error.pattern().means {
        EventKind::Exit | EventKind::Stop => true,
        EventKind::Cause => !matches!(standing, Standing::Reached(_)),
        EventKind::Exception => standing == Standing::Short,
        _ => standing == Standing::Short && error.pattern().kind == Some(FailureKind::Signal),
    };
    errors
        .iter()
        .any(|error| error.offset < end_marker.offset && is_fatal(error))
}

/// Whether the final model was not written, a crash made a launcher report a failure, or the marker
/// is of one process and another failed.
fn died_after(end_marker: &Event, incidents: &[Incident]) -> bool {
    let later = || incidents.iter().filter(|own| own.line > end_marker.line);
    let has_exit = later().any(|own| own.means == EventKind::Exit);
    let is_of_one_process = end_marker.pattern().means == EventKind::ProcessEnd;
    later().any(Incident::is_failed_save)
        || (has_exit && (is_of_one_process || later().any(Incident::is_crash)))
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
