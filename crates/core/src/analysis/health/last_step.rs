//! When an attempt took its last step, and what the time from there to its failure shows.

use crate::common::clock;
use crate::formats::log::{EventKind, FailureKind};
use crate::log_facts::incident::Incident;
use crate::log_facts::{AnalysedLog, Standing};
use crate::runs::Attempt;

/// A job that is stopped this many seconds after its last step may have been stopped for hanging.
const MIN_SECONDS_SILENT: f64 = 120.0;
/// A job had stalled if it took no step for this many seconds, and this many times its longest
/// pause.
const MIN_SECONDS_STALLED: f64 = 900.0;
const MIN_TIMES_LONGEST_PAUSE: f64 = 5.0;

/// The time of day of a log's last step.
pub(super) fn time_in(log: &AnalysedLog) -> Option<f64> {
    let progress = log.progress.as_ref()?;
    let time = progress.points().last()?.time;
    (time.is_finite() && !progress.is_bar()).then_some(time)
}

/// The log whose last step is the latest by the clock, and the time of that step.
pub(super) fn latest(attempt: &Attempt) -> Option<(&AnalysedLog, f64)> {
    let logs = attempt.logs.iter();
    let timed = logs.filter_map(|log| Some((&**log, time_in(log)?)));
    timed.max_by(|(_, a), (_, b)| a.total_cmp(b))
}

/// The time of day of the attempt's last step.
pub(super) fn time(attempt: &Attempt) -> Option<f64> {
    latest(attempt).map(|(_, time)| time)
}

/// Whether the error is of a rank that waited, or a stop that came long after the last step.
pub(super) fn may_follow_hang(cause: &Incident, attempt: &Attempt) -> bool {
    use FailureKind::{Cancelled, Signal, TimeLimit};
    let is_stop = matches!(cause.kind, Cancelled | TimeLimit)
        || (cause.kind == Signal && cause.means == EventKind::Consequence);
    let times = time(attempt).zip(cause.time);
    let was_silent = times.is_none_or(|(step, stop)| clock::gap(step, stop) > MIN_SECONDS_SILENT);
    cause.is_waiting_on_peer() || (is_stop && was_silent)
}

/// The seconds without a step before a time limit, if no pause of the job came near that.
pub(super) fn stall_before(cause: &Incident, attempt: &Attempt) -> Option<f64> {
    let limit = cause
        .time
        .filter(|_| cause.kind == FailureKind::TimeLimit)?;
    let (log, last_step) = latest(attempt)?;
    let pauses = log.progress.as_ref()?.points().windows(2);
    let longest = pauses
        .map(|pair| pair[1].time - pair[0].time)
        .reduce(f64::max)?;
    let seconds = clock::gap(last_step, limit);
    let is_short = log.outcome.standing == Standing::Short;
    let is_stall = seconds > MIN_SECONDS_STALLED.max(MIN_TIMES_LONGEST_PAUSE * longest);
    (is_short && is_stall && !clock::is_zone_gap(seconds)).then_some(seconds)
}
