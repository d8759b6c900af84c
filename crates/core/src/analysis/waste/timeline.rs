//! How long an attempt ran, and what it did in those seconds.

use super::{Cause, Parts};
use crate::analysis::health::verdict::{Caveat, Verdict};
use crate::common::clock::{self, HOUR};
use crate::formats::log::{EventKind, FailureKind, Point};
use crate::log_facts::speed::Speed;
use crate::log_facts::{AnalysedLog, Status};
use crate::runs::Attempt;

/// A longer silence that nothing explains may have been spent outside the job: in the queue between
/// two launches, or between the clocks of two time zones.
const MAX_UNEXPLAINED_SECONDS: f64 = HOUR;

/// The seconds of an attempt. They are absent if its logs have no clock.
pub(super) fn of(attempt: &Attempt, verdict: &Verdict) -> Option<Parts> {
    let timed = attempt.timed_log();
    let of_steps = timed.and_then(|log| of_steps(log, log.speed.as_ref()?));
    let mut parts = of_steps.unwrap_or_default();
    let span = attempt.span();
    let last_step = timed
        .and_then(last_step_time)
        .filter(|_| of_steps.is_some());
    if let Some(last_step) = last_step {
        let end = span.map(|span| span.end).or_else(|| timed?.last_time());
        let tail = end.map_or(0.0, |end| clock::gap(last_step, end));
        if has_hung(verdict) && !clock::is_zone_gap(tail) {
            parts[Cause::Hangs] = tail.max(0.0);
        } else if (0.0..MAX_UNEXPLAINED_SECONDS).contains(&tail) && !clock::is_zone_gap(tail) {
            parts.rest += tail;
        }
    } else if let Some(span) = span.filter(|_| of_steps.is_some() || spans_training(attempt)) {
        let beyond_steps = clock::gap(span.start, span.end) - parts.total();
        let is_relaunched = attempt.logs.iter().any(|log| is_relaunched(log));
        let is_sure = beyond_steps < MAX_UNEXPLAINED_SECONDS || !is_relaunched;
        if beyond_steps > 0.0 && is_sure && !clock::is_zone_gap(beyond_steps) {
            // Steps without timestamps do not show when the wait began, but the verdict may.
            if let Some(Caveat::StalledFor(seconds)) = verdict.caveat {
                parts[Cause::Hangs] = seconds.min(beyond_steps);
            }
            parts.rest += beyond_steps - parts[Cause::Hangs];
        }
    }
    (parts.total() > 0.0).then_some(parts)
}

/// The seconds from a log's start to its last step.
fn of_steps(log: &AnalysedLog, speed: &Speed) -> Option<Parts> {
    let goodput = speed.goodput(&log.log)?;
    let is_wait_sure = !is_relaunched(log) || goodput.first_wait < MAX_UNEXPLAINED_SECONDS;
    let unsure_wait = if is_wait_sure {
        0.0
    } else {
        goodput.first_wait
    };
    let mut parts = Parts {
        rest: goodput.undisturbed,
        ..Parts::default()
    };
    parts[Cause::StartUp] = (goodput.start_up - goodput.between_launches - unsure_wait).max(0.0);
    parts[Cause::Stalls] = goodput.stalls;
    parts[Cause::Saves] = goodput.saves;
    parts[Cause::Evaluation] = goodput.evaluation;
    parts[Cause::EvaluationAndSaves] = goodput.evaluation_and_saves;
    // Steps that begin again after an end are those of a new job.
    let last_start = speed.series.samples.points()[speed.step_axis.last_launch().start].offset;
    let ends = log.log.events.meaning(&[EventKind::End]);
    if ends.iter().any(|end| end.offset < last_start) {
        parts.rest += goodput.repeated;
    } else {
        parts[Cause::LostSteps] = goodput.repeated;
    }
    Some(parts)
}

fn last_step_time(log: &AnalysedLog) -> Option<f64> {
    let speed = log.speed.as_ref().filter(|speed| speed.has_wall_clock())?;
    Some(speed.series.samples.last()?.time)
}

/// Timestamps on a launcher's last lines alone say nothing of how long the steps took.
fn spans_training(attempt: &Attempt) -> bool {
    let is_spanned = |log: &AnalysedLog, steps: &[Point]| {
        let firsts = log
            .log
            .processes
            .iter()
            .flat_map(|process| process.first_times);
        let lasts = log
            .log
            .processes
            .iter()
            .filter_map(|process| process.last_time);
        let start = firsts.flatten().map(|(offset, _)| offset).min();
        let end = lasts.map(|(offset, _)| offset).max();
        start.is_some_and(|start| Some(start) <= steps.first().map(|first| first.offset))
            && end >= steps.last().map(|last| last.offset)
    };
    let logs = attempt.logs.iter();
    let trained = logs.filter_map(|log| Some(is_spanned(log, log.progress.as_ref()?.points())));
    trained.reduce(|a, b| a || b).unwrap_or(true)
}

fn is_relaunched(log: &AnalysedLog) -> bool {
    let launches = log
        .progress
        .as_ref()
        .map(|progress| progress.step_axis.launches.len());
    log.loops.launch_start > 0 || launches > Some(1)
}

fn has_hung(verdict: &Verdict) -> bool {
    use FailureKind::{CollectiveMismatch, CollectiveTimeout, Hang};
    let kind = verdict.cause.as_ref().map(|cause| cause.kind);
    verdict.status != Status::Complete
        && (matches!(kind, Some(Hang | CollectiveTimeout | CollectiveMismatch))
            || matches!(verdict.caveat, Some(Caveat::StalledFor(_))))
}
