//! The checkpoints that a run's logs tell of, and the work since the last whole one.

use super::verdict::Verdict;
use crate::common::clock;
use crate::common::pattern::pattern;
use crate::formats::log::{Event, EventKind, FailureKind, Role};
use crate::log_facts::Status;
use crate::log_facts::step_axis::StepUnit;
use std::sync::Arc;

use crate::log_facts::AnalysedLog;
use crate::source::lossy;

pub(crate) struct Save {
    pub log: Arc<AnalysedLog>,
    pub line: u64,
    pub step: Option<f64>,
    /// Where the log's steps begin anew in each epoch, so that `step` is joblens's own count.
    pub epoch: Option<f64>,
    pub location: Option<String>,
    pub is_complete: bool,
    /// When the step that it holds was reached; NaN if the log does not say.
    pub time: f64,
}

#[derive(Clone, Copy)]
pub(crate) struct Lost {
    pub steps: f64,
    pub seconds: Option<f64>,
}

#[derive(Default)]
pub(crate) struct Saves {
    /// In order.
    pub all: Vec<Save>,
    /// The position of the last that is whole and, after a NaN, older than that.
    resumable: Option<usize>,
    /// Absent for a run that completed.
    pub lost: Option<Lost>,
    /// The log and line at which a later launch began anew, and the step that had been saved by then.
    pub started_over: Option<(Arc<str>, u64, f64)>,
}

/// The step that a line about a checkpoint names.
pub(crate) fn step_in(text: &str) -> Option<f64> {
    let named = pattern!(concat!(
        r"(?i)(?:\b|_)(?:iteration|iter|step|checkpoint-|global_step)[ :=_-]*(\d+)",
        r"|(\d+) (?:updates|iterations|steps)\b"
    ));
    let found = named.captures(text.as_bytes())?;
    lossy(found.get(1).or(found.get(2))?.as_bytes())
        .parse()
        .ok()
}

fn location_in(text: &str) -> Option<String> {
    let named = pattern!(
        r#"(?i)(?:checkpoint|model)(?:.*? (?:to|in)|:| ) *['"]?([^\s'",]*/[^\s'",]*|[\w.-]+$)"#
    );
    let found = named.captures(text.trim_end_matches('.').as_bytes())?;
    let location = lossy(&found[1]).into_owned();
    (location.contains('/') || found[0].ends_with(format!(" to {location}").as_bytes()))
        .then_some(location)
}

pub(crate) fn saves_in(logs: &[Arc<AnalysedLog>]) -> Vec<Save> {
    logs.iter().flat_map(|log| saves_of(log)).collect()
}

fn saves_of(log: &Arc<AnalysedLog>) -> Vec<Save> {
    let events = log
        .log
        .events
        .meaning(&[EventKind::SaveStart, EventKind::SaveEnd]);
    let Some(step_axis) =
        (!events.is_empty()).then(|| log.progress.as_ref().map(|progress| &progress.step_axis))
    else {
        return Vec::new();
    };
    let points = log
        .progress
        .as_ref()
        .map(|progress| &progress.series)
        .map_or(&[][..], |series| series.samples.points());
    // A bar's drawing and the message that interrupts it share a line.
    let reached = |event: &Event| points.partition_point(|point| point.offset <= event.offset);
    let has_clock = log
        .progress
        .as_ref()
        .map(|progress| &progress.series)
        .is_some_and(|series| series.name.role != Role::Bar);
    let says_when_done = events
        .iter()
        .any(|event| event.cue().means == EventKind::SaveEnd);
    let mut saves: Vec<Save> = Vec::new();
    let mut last_reached = None;
    for event in events {
        let (at, stated, is_end) = (
            reached(event),
            step_in(&event.text),
            event.cue().means == EventKind::SaveEnd,
        );
        let counted = step_axis
            .as_ref()
            .filter(|step_axis| step_axis.unit == StepUnit::Step)
            .and_then(|step_axis| step_axis.steps.get(at.checked_sub(1)?));
        let is_same = |save: &Save| match (stated, save.step) {
            (Some(stated), Some(step)) if points.is_empty() || is_end => stated == step,
            _ => last_reached == Some(at) && (is_end || !save.is_complete || stated.is_some()),
        };
        // A save in the background may end after the next has begun.
        let known = saves
            .iter()
            .rposition(is_same)
            .filter(|position| is_end || position + 1 == saves.len());
        let position = known.unwrap_or_else(|| {
            let time = at
                .checked_sub(1)
                .filter(|_| has_clock)
                .map_or(f64::NAN, |before| points[before].time);
            // A framework that never says "done" has finished a save once it trains on, or ends well.
            let went_on = points
                .get(at..)
                .unwrap_or_default()
                .iter()
                .any(|point| at == 0 || point.step != points[at - 1].step)
                || log
                    .outcome
                    .end_line
                    .is_some_and(|_| log.outcome.incidents.is_empty());
            let (step, time) = (
                stated.or(counted.copied()),
                if time.is_nan() { event.time } else { time },
            );
            let counts_by_epoch = stated.is_none()
                && step_axis.as_ref().is_some_and(|step_axis| {
                    !step_axis.epoch_starts.is_empty() || step_axis.unit == StepUnit::Epoch
                });
            let epoch = at
                .checked_sub(1)
                .map(|before| points[before].epoch.into())
                .filter(|epoch: &f64| counts_by_epoch && epoch.is_finite());
            saves.push(Save {
                log: log.clone(),
                line: event.line,
                step,
                epoch,
                location: None,
                is_complete: went_on && !says_when_done,
                time,
            });
            last_reached = Some(at);
            saves.len() - 1
        });
        let save = &mut saves[position];
        save.location = save.location.take().or_else(|| location_in(&event.text));
        if is_end {
            // Where the end may only be that of staging, training on is the proof.
            let is_staged = event.text.contains("or staging")
                && at == points.len()
                && log.outcome.status == Status::Failed;
            (save.is_complete, save.line) = (!is_staged, event.line);
        }
    }
    saves
}

impl Saves {
    pub(crate) fn of(attempts: &[Vec<Arc<AnalysedLog>>], verdict: &Verdict) -> Self {
        let mut found = Self::default();
        for logs in attempts {
            // Every rank may tell of the same saves. The least that any of them knows to be whole is safe.
            let told = logs
                .iter()
                .map(|log| saves_of(log))
                .filter(|saves| !saves.is_empty());
            let safest = told.min_by_key(|saves| {
                (
                    std::cmp::Reverse(saves.len()),
                    saves.iter().filter(|save| save.is_complete).count(),
                )
            });
            let earlier = found
                .all
                .iter()
                .rev()
                .find(|save| save.is_complete)
                .and_then(|save| save.step);
            found.all.extend(safest.unwrap_or_default());
            found.started_over = logs
                .iter()
                .find_map(|log| started_over(log, earlier, &found.all))
                .or(found.started_over);
        }
        let nan_step = verdict
            .cause
            .as_ref()
            .filter(|cause| cause.kind == FailureKind::NanLoss)
            .and_then(|cause| cause.number);
        let is_sound = |save: &Save| {
            save.is_complete && nan_step.is_none_or(|nan| save.step.is_some_and(|step| step < nan))
        };
        found.resumable = found.all.iter().rposition(is_sound);
        if verdict.status != Status::Complete {
            found.lost = attempts
                .last()
                .and_then(|logs| lost_since(found.resumable()?, logs));
        }
        found
    }

    pub(crate) fn resumable(&self) -> Option<&Save> {
        self.all.get(self.resumable?)
    }

    pub(crate) fn interrupted(&self) -> Option<&Save> {
        self.all.last().filter(|save| !save.is_complete)
    }
}

fn lost_since(save: &Save, logs: &[Arc<AnalysedLog>]) -> Option<Lost> {
    let log = logs
        .iter()
        .filter(|log| log.outcome.last_step.is_some())
        .max_by_key(|log| log.outcome.last_step.map(|step| step as i64))?;
    let steps = Some(log.outcome.last_step? - save.step?).filter(|steps| *steps >= 0.0)?;
    let (series, is_same_attempt) = (
        &log.progress.as_ref()?.series,
        logs.iter().any(|log| &*log.path == &*save.log.path),
    );
    let by_clock = Some(clock::between(save.time, series.samples.last()?.time))
        .filter(|seconds| is_same_attempt && series.name.role != Role::Bar && *seconds >= 0.0);
    let by_pace = || Some(steps * log.speed.as_ref()?.step_times(&log.metrics)?.mean);
    Some(Lost {
        steps,
        seconds: by_clock.or_else(by_pace),
    })
}

/// `earlier` is the step that earlier attempts saved.
fn started_over(
    log: &Arc<AnalysedLog>,
    earlier: Option<f64>,
    saves: &[Save],
) -> Option<(Arc<str>, u64, f64)> {
    let saved_by = |line: u64| {
        let own = saves
            .iter()
            .rev()
            .find(|save| save.is_complete && &*save.log.path == &*log.path && save.line < line);
        own.and_then(|save| save.step)
            .or(earlier)
            .filter(|step| *step > 0.0)
    };
    let scratches = log.log.events.meaning(&[EventKind::Scratch]);
    let said = scratches
        .iter()
        .rev()
        .find_map(|event| Some((log.path.clone(), event.line, saved_by(event.line)?)));
    said.or_else(|| {
        // A bar counts from 0 in any case.
        let series = log
            .progress
            .as_ref()
            .map(|progress| &progress.series)
            .filter(|series| series.name.role != Role::Bar)?;
        let step_axis = Some(&log.progress.as_ref()?.step_axis)
            .filter(|step_axis| step_axis.unit == StepUnit::Step)?;
        let first = &series.samples.points()[step_axis.last_launch().start];
        let events = log.log.events.meaning(&[EventKind::Resume, EventKind::End]);
        let before = events
            .iter()
            .rev()
            .find(|event| event.offset < first.offset);
        let claimed = match before.map(|event| (event.cue().means, step_in(&event.text))) {
            Some((EventKind::End, _)) => return None,
            Some((_, step)) => step,
            None => None,
        };
        let saved = saved_by(first.line).or(claimed)?;
        let is_at_start =
            first.step <= step_axis.spacing && (first.epoch <= 1.0 || first.epoch.is_nan());
        (is_at_start && saved > 2.0 * step_axis.spacing).then_some((
            log.path.clone(),
            first.line,
            saved,
        ))
    })
}
