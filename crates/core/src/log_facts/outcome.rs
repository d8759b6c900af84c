//! How one log ends.

use super::Progress;
use super::incident::{Incident, first_cause};
use super::metrics::Metric;
use super::step_axis::StepAxis;
use crate::log_facts::step_axis::StepUnit;
use serde::Serialize;
use std::sync::Arc;

use crate::analysis::health::losses::training_loss;
use crate::common::words::words;
use crate::formats::log::{Cadence, Event, EventKind, FailureKind, Log, Point, Role, Series};
use crate::log_facts::ProcessRole;

/// Python holds back this much of its standard output, and writes it after the traceback.
const HELD_BACK: u64 = 8192;

/// Stands for the line's text, which a series does not keep.
pub(crate) const LASTING_NAN: &str = "the loss is NaN from here on";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Status {
    Complete,
    Failed,
    /// Neither an end nor a failure: still running, or stopped without a word.
    Incomplete,
}

pub(crate) struct LogOutcome {
    pub status: Status,
    pub failure: Option<Incident>,
    /// In order. They failed the log, or came after its end.
    pub incidents: Vec<Incident>,
    /// The line that shows it complete.
    pub end_line: Option<u64>,
    pub last_step: Option<f64>,
}

impl LogOutcome {
    pub(crate) fn of(
        path: &Arc<str>,
        log: &Log,
        metrics: &[Metric],
        progress: Option<&Progress>,
        rank: Option<u32>,
        role: Option<ProcessRole>,
    ) -> Self {
        let series = progress.map(|progress| &*progress.series);
        let events = log
            .events
            .of(&|cue| !matches!(cue.means, EventKind::Identity | EventKind::WorldSize));
        let points = series.map_or(&[][..], |series| series.samples.points());
        let step_axis = progress.map(|progress| &progress.step_axis);
        let recovered_until = series.map_or(0, |series| series.samples.recovered_until());
        let last_step_offset = points.last().map_or(0, |point| point.offset);
        let last_of = |means, from: u64| {
            events
                .iter()
                .rev()
                .find(|event| event.cue().means == means && event.offset >= from)
                .copied()
        };

        let launch_offset = step_axis
            .as_ref()
            .filter(|step_axis| step_axis.launches.len() > 1)
            .map_or(0, |step_axis| {
                let first = step_axis.last_launch().start;
                // The errors between two launches are the earlier one's.
                points[first].offset
            });
        let has_died = last_of(EventKind::Exit, last_step_offset).is_some();
        let from = if has_died {
            recovered_until.min(last_step_offset.saturating_sub(HELD_BACK))
        } else {
            recovered_until
        };
        let mut errors = fatal_errors(&events, recovered_until.max(launch_offset));
        if errors
            .iter()
            .all(|error| error.cue().means == EventKind::Exit)
        {
            errors = fatal_errors(&events, from.max(launch_offset));
        }
        if let Some(launch) = last_of(EventKind::Launch, recovered_until) {
            // A script's later stages fail for want of what the first failed to make, so a stated cause is kept.
            let fails_again = errors.iter().any(|error| error.offset > launch.offset);
            errors.retain(|error| {
                error.offset > launch.offset
                    || (fails_again && error.cue().means == EventKind::Cause)
            });
        }

        let end = match role {
            Some(role) => events.iter().find(|event| event.cue().means == role.end()),
            None => events.iter().find(|event| {
                event.cue().means == EventKind::End
                    && event.offset >= recovered_until.max(launch_offset)
            }),
        };
        let is_save_torn = last_of(EventKind::SaveStart, last_step_offset).is_some_and(|save| {
            [EventKind::SaveEnd, EventKind::SavePart]
                .iter()
                .all(|means| last_of(*means, save.offset).is_none())
                && errors
                    .first()
                    .is_some_and(|error| error.offset > save.offset)
        });
        let died_before = |end: &Event| {
            errors.iter().any(|error| {
                error.offset < end.offset
                    && matches!(error.cue().means, EventKind::Exit | EventKind::Stop)
            })
        };
        let end = end.filter(|end| !is_save_torn && !died_before(end));

        let mut incidents: Vec<Incident> = errors
            .iter()
            .filter_map(|event| Incident::of(event, &events, path, rank))
            .collect();
        let diverged = lasting_nan(path, metrics, launch_offset, rank);
        incidents.splice(0..0, diverged.clone());
        let failure = if end.is_some() {
            diverged
        } else {
            first_cause(&incidents)
        };
        let end_line = end.map(|end| end.line).or_else(|| {
            reached_plan(
                metrics,
                series.filter(|_| role.is_none())?,
                step_axis.as_ref()?,
            )
        });
        let status = match (&failure, end_line) {
            (Some(_), _) => Status::Failed,
            (None, Some(_)) => Status::Complete,
            (None, None) => Status::Incomplete,
        };
        let last_step = step_axis
            .filter(|step_axis| step_axis.unit == StepUnit::Step)
            .and_then(|step_axis| step_axis.steps.last().copied());
        Self {
            status,
            failure,
            incidents,
            end_line,
            last_step,
        }
    }
}

/// The errors from an offset on, without those that were caught, or that only led to the next in a chain.
fn fatal_errors<'a>(events: &[&'a Event], from: u64) -> Vec<&'a Event> {
    let events: Vec<&Event> = events
        .iter()
        .copied()
        .filter(|event| event.cue().means != EventKind::Frame)
        .collect();
    let is_fatal = |index: usize| {
        let event = events[index];
        if !matches!(
            event.cue().means,
            EventKind::Exception | EventKind::Cause | EventKind::Consequence
        ) {
            return true;
        }
        let same_speaker = |other: &&&Event| other.process_id == event.process_id;
        let mut earlier = events[..index]
            .iter()
            .rev()
            .take(200)
            .filter(same_speaker)
            .peekable();
        let opening = earlier
            .next_if(|other| other.cue().means == EventKind::Traceback)
            .map_or(event.line, |traceback| traceback.line);
        let is_announced = earlier.next().is_some_and(|other| {
            other.cue().means == EventKind::Handled && other.line + 1 >= opening
        });
        let next = events[index + 1..]
            .iter()
            .take(200)
            .find(same_speaker)
            .filter(|next| next.line <= event.line + 2);
        let is_passed_on = next.is_some_and(|next| match next.cue().means {
            EventKind::Chained => event.cue().means == EventKind::Exception,
            means => means == EventKind::Handled,
        });
        !is_announced && !is_passed_on
    };
    let errors = (0..events.len())
        .filter(|&index| events[index].cue().kind.is_some() && events[index].offset >= from);
    let all: Vec<usize> = errors.collect();
    // If a process died all the same, the talk of retrying was in vain.
    let has_exit = all
        .iter()
        .any(|&index| events[index].cue().means == EventKind::Exit);
    let fatal: Vec<usize> = all
        .iter()
        .copied()
        .filter(|&index| is_fatal(index))
        .collect();
    let only_exits = fatal
        .iter()
        .all(|&index| events[index].cue().means == EventKind::Exit);
    if has_exit && only_exits { all } else { fatal }
        .into_iter()
        .map(|index| events[index])
        .collect()
}

/// The first NaN of a training loss that ends as NaN.
fn lasting_nan(
    path: &Arc<str>,
    metrics: &[Metric],
    from: u64,
    rank: Option<u32>,
) -> Option<Incident> {
    let series = training_loss(metrics)?;
    let (tail, length) = series
        .samples
        .bad_tail()
        .filter(|(_, length)| *length >= 2)?;
    let points = series.samples.points();
    let at = points.partition_point(|point| point.offset < tail.offset);
    // Overflows that the job recovered from long before are not where it broke.
    let near = if series.samples.is_pooled() {
        at
    } else {
        at.saturating_sub(length as usize)
    };
    let is_bad = |point: &Point| !point.value.is_finite() && point.offset >= from;
    let index = (near..points.len()).find(|index| is_bad(&points[*index]))?;
    let (step_axis, first) = (
        StepAxis::of(series),
        if series.samples.is_pooled() {
            tail
        } else {
            points[index]
        },
    );
    let step = (step_axis.unit == StepUnit::Step)
        .then(|| step_axis.steps[index] - (points[index].step - first.step));
    Some(Incident {
        kind: FailureKind::NanLoss,
        means: EventKind::Cause,
        path: Arc::clone(path),
        line: first.line,
        text: LASTING_NAN.into(),
        rank: series.process_id.best_rank().or(rank),
        process_id: series.process_id.clone(),
        host: None,
        number: step,
        frame: None,
        time: first.time,
    })
}

/// The last step's line, if that step is the last that was planned.
fn reached_plan(metrics: &[Metric], series: &Series, step_axis: &StepAxis) -> Option<u64> {
    let last = series.samples.last()?;
    let settings = |names: &[&str]| -> Vec<f64> {
        let is_named = |metric: &&Metric| {
            let label = words(&metric.name.label).join(" ");
            !metric.is_series()
                && names
                    .iter()
                    .any(|name| label == *name || label.ends_with(&format!("param {name}")))
        };
        metrics
            .iter()
            .filter(is_named)
            .filter_map(Metric::last)
            .filter(|value| *value > 0.0)
            .collect()
    };
    // Counting from 0, the last is one short of the plan; and the very last may fall between two log lines.
    let first = series.samples.first()?;
    let reaches =
        |value: f64, planned: f64, slack: f64| value + slack >= planned && value <= planned + slack;
    let slack = if first.step == 0.0 {
        step_axis.spacing
    } else {
        step_axis.spacing - 1.0
    };
    let slack = if series.samples.is_pooled() || series.name.role == Role::Bar {
        f64::from(first.step == 0.0)
    } else {
        slack
    };
    let planned = [
        "max steps",
        "max iter",
        "max iters",
        "max train steps",
        "train iters",
        "train steps",
        "total steps",
        "num steps",
        "steps",
        "optimization steps",
        "total optimization steps",
        "max update",
        "num iterations",
    ];
    let is_past_setting = settings(&planned)
        .into_iter()
        .reduce(f64::max)
        .is_some_and(|planned| reaches(last.step, planned, slack));

    let epoch_counter = metrics
        .iter()
        .filter(|metric| metric.name.cadence == Cadence::Epoch)
        .map(Metric::main)
        .find(|counter| counter.epochs_planned > 0.0);
    let epochs = if last.epoch.is_finite() {
        Some(series)
    } else {
        epoch_counter
    };
    let is_last_epoch = match epochs.and_then(|epochs| {
        Some((
            epochs,
            epochs.samples.first()?.epoch,
            epochs.samples.last()?.epoch,
        ))
    }) {
        Some((epochs, first, last)) => {
            let planned = Some(epochs.epochs_planned).filter(|planned| *planned > 0.0);
            let planned = planned.or_else(|| {
                settings(&[
                    "epochs",
                    "max epochs",
                    "num epochs",
                    "max epoch",
                    "n epochs",
                    "num train epochs",
                ])
                .pop()
            });
            planned.is_some_and(|planned| reaches(last.into(), planned, f64::from(first == 0.0)))
        }
        None => true,
    };
    // A counter that runs through all epochs has the whole job as its total.
    let spans_epochs = step_axis.epoch_starts.is_empty() && last.epoch > first.epoch;
    let is_at_total = reaches(last.step, series.steps_planned, slack);
    let is_done = if series.name.cadence == Cadence::Epoch {
        epochs.is_some() && is_last_epoch
    } else {
        is_at_total && (is_last_epoch || spans_epochs)
    };
    (is_past_setting || is_done).then_some(last.line)
}
