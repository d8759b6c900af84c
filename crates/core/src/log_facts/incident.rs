//! Which of several errors caused the others.

use crate::formats::log::{Event, EventKind, FailureKind, ProcessId};
use std::sync::Arc;

/// An error that the job did not get past.
#[derive(Clone, Debug)]
pub(crate) struct Incident {
    pub kind: FailureKind,
    pub means: EventKind,
    pub path: Arc<str>,
    pub line: u64,
    pub text: String,
    pub rank: Option<u32>,
    pub process_id: ProcessId,
    pub host: Option<String>,
    /// The signal that a launcher saw, the rank that a barrier missed, or the step at which the loss became NaN.
    pub number: Option<f64>,
    /// The innermost line of its traceback that is in the job's own code.
    pub frame: Option<Event>,
    /// NaN if the line has none.
    pub time: f64,
}

impl Incident {
    /// `all` are the log's events in order.
    pub(crate) fn of(
        event: &Event,
        all: &[&Event],
        path: &Arc<str>,
        file_rank: Option<u32>,
    ) -> Option<Self> {
        let cue = event.cue();
        let entry = (cue.means == EventKind::Exit)
            .then(|| entry_in_summary(event, all))
            .flatten();
        let rank = match cue.means {
            EventKind::Exit => entry
                .and_then(|entry| all[entry].rank)
                .or(event.rank)
                .or(file_rank),
            EventKind::Stop => None,
            _ => event.process_id.best_rank().or(event.rank).or(file_rank),
        };
        let listed_host = entry.and_then(|entry| all[entry.checked_sub(1)?].host.as_deref());
        let host = event
            .host
            .as_deref()
            .or(listed_host)
            .or(Some(event.process_id.host.as_str()).filter(|host| !host.is_empty()));
        let Event {
            line,
            text,
            number,
            time,
            process_id,
            ..
        } = event;
        let (kind, means, frame) = (cue.kind?, cue.means, frame_of(event, all));
        Some(Self {
            kind,
            means,
            path: Arc::clone(path),
            line: *line,
            text: text.clone(),
            rank,
            process_id: process_id.clone(),
            host: host.map(String::from),
            number: *number,
            frame: frame.cloned(),
            time: *time,
        })
    }

    /// It was waiting for another rank.
    pub(crate) fn is_waiting_on_peer(&self) -> bool {
        self.means == EventKind::Consequence && self.kind != FailureKind::Signal
    }

    /// It says what went wrong in its own process.
    pub(crate) fn is_own(&self) -> bool {
        // A broken link is what the other ranks see when one of them dies of anything.
        (self.means == EventKind::Cause && self.kind != FailureKind::CollectiveError)
            || self.means == EventKind::Exception
    }

    /// Launchers end the survivors with SIGTERM and watchdogs abort them; other signals come from outside.
    pub(crate) fn is_own_death(&self) -> bool {
        let is_killed = self.number.map_or(self.text.contains("Killed"), |signal| {
            signal != 15.0 && signal != 6.0
        });
        self.means == EventKind::Exit && self.kind == FailureKind::Signal && is_killed
    }
}

/// torchrun's summary gives the global rank just above each exit code, and beside each local rank.
fn entry_in_summary(exit: &Event, all: &[&Event]) -> Option<usize> {
    let at = all.partition_point(|event| event.offset < exit.offset);
    let is_entry = |index: &usize| {
        all[*index].cue().means == EventKind::SummaryRank
            && all[*index].process_id == exit.process_id
    };
    match exit.rank {
        Some(local) => (at..all.len())
            .filter(is_entry)
            .find(|index| all[*index].number == Some(local.into())),
        None => at
            .checked_sub(1)
            .filter(is_entry)
            .filter(|index| all[*index].line + 1 == exit.line),
    }
}

/// Tracebacks of several ranks interleave, so only the same rank's lines count.
fn frame_of<'a>(error: &Event, all: &[&'a Event]) -> Option<&'a Event> {
    let earlier = all[..all.partition_point(|event| event.offset < error.offset)]
        .iter()
        .rev()
        .take(5000);
    let mut own =
        earlier.filter(|event| event.process_id.best_rank() == error.process_id.best_rank());
    own.find(|event| {
        event.cue().kind.is_some()
            || matches!(event.cue().means, EventKind::Frame | EventKind::Traceback)
    })
    .filter(|event| {
        event.cue().means == EventKind::Frame
            && !matches!(error.cue().means, EventKind::Exit | EventKind::Stop)
    })
    .copied()
}

/// The likeliest cause among incidents in the order in which they happened.
pub(crate) fn first_cause(incidents: &[Incident]) -> Option<Incident> {
    find_first_cause(incidents).cloned()
}

fn find_first_cause(incidents: &[Incident]) -> Option<&Incident> {
    use FailureKind::{
        Cancelled, CollectiveError, CollectiveTimeout, Dataloader, GpuHardware, HostOom, NanLoss,
        NodeFailure, Signal,
    };
    let find =
        |wanted: &dyn Fn(&Incident) -> bool| incidents.iter().find(|incident| wanted(incident));
    let is_cause = |incident: &Incident| incident.means == EventKind::Cause;
    let first = incidents.first()?;
    let was_stopped_first = incidents
        .iter()
        .take_while(|incident| incident.kind == Signal && !incident.is_own())
        .count();
    if let Some(stop) = incidents
        .get(was_stopped_first)
        .filter(|stop| stop.means == EventKind::Stop)
    {
        // srun cancels the step after a task has died; and Slurm's verdict on memory comes last.
        if stop.kind != Cancelled
            || !incidents[..was_stopped_first]
                .iter()
                .any(Incident::is_own_death)
        {
            return find(&|incident| incident.kind == HostOom && stop.kind == Cancelled)
                .or(Some(stop));
        }
    }
    let own = find(&|incident| incident.is_own());
    if own.is_some_and(|own| own.kind == NanLoss) {
        return own;
    }
    let is_vague = own.is_none_or(|own| {
        own.means == EventKind::Exception || matches!(own.kind, Dataloader | Signal)
    });
    find(&|incident| incident.kind == GpuHardware || incident.kind == NodeFailure)
        .or_else(|| {
            find(&|incident| {
                is_vague
                    && is_cause(incident)
                    && !matches!(incident.kind, Signal | Dataloader | CollectiveError)
            })
        })
        .or_else(|| own.filter(|own| own.kind != Signal || first.kind == Signal))
        .or_else(|| {
            find(&|incident| incident.is_own_death())
                .filter(|_| first.kind != CollectiveTimeout && !is_cause(first))
        })
        .or_else(|| find(&|incident| incident.kind == CollectiveTimeout))
        .or_else(|| find(&is_cause))
        .or_else(|| find(&|incident| incident.means == EventKind::Consequence))
        .or(Some(first))
}
