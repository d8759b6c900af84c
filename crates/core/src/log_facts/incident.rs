//! An error in a log, with what the lines around it say of its rank, its host and its place in the
//! code.

use std::sync::Arc;

use super::{LogId, stated};
use crate::formats::log::{Event, EventKind, FailureKind, ProcessId};

/// The signal with which a watchdog ends its own process.
const SIGABRT: u32 = 6;
/// The signal with which a launcher ends the ranks that are left.
const SIGTERM: u32 = 15;
/// How many events above an error are searched for its traceback.
const MAX_TRACEBACK_EVENTS: usize = 5000;

/// The log in which something was found.
#[derive(Clone, Copy)]
pub(super) struct Origin<'a> {
    pub log: LogId,
    pub path: &'a Arc<str>,
    /// The rank that the path names.
    pub rank: Option<u32>,
}

/// An error that the job did not get past.
#[derive(Clone, Debug)]
pub(crate) struct Incident {
    pub kind: FailureKind,
    /// Whether it states a cause, a consequence, a process's exit or a stop from outside.
    pub means: EventKind,
    pub log: LogId,
    pub path: Arc<str>,
    pub line: u64,
    pub time: Option<f64>,
    pub symptom: Symptom,
    /// The process that printed it.
    pub process_id: ProcessId,
    /// The rank that it is about. A launcher's line is about the rank that it saw exit.
    pub rank: Option<u32>,
    pub host: Option<String>,
    /// The signal by which a launcher saw the process end.
    pub signal: Option<u32>,
    /// The rank that a barrier says it waited for.
    pub awaited_rank: Option<u32>,
    /// The innermost line of its traceback that is in the job's own code.
    pub frame: Option<String>,
}

/// How an incident shows in its log.
#[derive(Clone, Debug)]
pub(crate) enum Symptom {
    /// A line has these words.
    Message(String),
    /// The training loss is NaN from this line to the end.
    LastingNan { step: Option<f64> },
}

impl Incident {
    /// Gives `None` for an event that is no error. `events` are those of its log, in order.
    pub(super) fn from_event(event: &Event, events: &[&Event], origin: Origin) -> Option<Self> {
        let pattern = event.pattern();
        let summary = match pattern.means {
            EventKind::Exit => SummaryEntry::find(event, events),
            _ => None,
        };
        let named_rank = event.rank.or(origin.rank);
        let rank = match pattern.means {
            EventKind::Exit => summary.and_then(|entry| entry.rank).or(named_rank),
            EventKind::Stop => None,
            _ => event.process_id.best_rank().or(named_rank),
        };
        let prefix_host = Some(event.process_id.host.as_str()).filter(|host| !host.is_empty());
        let summary_host = summary.and_then(|entry| entry.host);
        let host = event.host.as_deref().or(summary_host).or(prefix_host);
        let number = event.number.map(|number| number as u32);
        Some(Self {
            kind: pattern.kind?,
            means: pattern.means,
            log: origin.log,
            path: Arc::clone(origin.path),
            line: event.line,
            time: stated(event.time),
            symptom: Symptom::Message(event.text.clone()),
            process_id: event.process_id.clone(),
            rank,
            host: host.map(String::from),
            signal: number.filter(|_| pattern.means == EventKind::Exit),
            awaited_rank: number.filter(|_| pattern.means == EventKind::Consequence),
            frame: innermost_frame(event, events).map(|frame| frame.text.clone()),
        })
    }

    /// The log's own words, if the incident is a message.
    pub(crate) fn message(&self) -> Option<&str> {
        match &self.symptom {
            Symptom::Message(words) => Some(words),
            Symptom::LastingNan { .. } => None,
        }
    }

    /// The step from which the loss is NaN, if that is the incident and the step is known.
    pub(crate) fn nan_step(&self) -> Option<f64> {
        match self.symptom {
            Symptom::LastingNan { step } => step,
            Symptom::Message(_) => None,
        }
    }

    /// Whether it only says that its process was waiting for another rank.
    pub(crate) fn is_waiting_on_peer(&self) -> bool {
        self.means == EventKind::Consequence && self.kind != FailureKind::Signal
    }

    /// Whether it says what went wrong in its own process.
    pub(crate) fn is_local_fault(&self) -> bool {
        match self.means {
            // A broken link is what the other ranks see when one of them dies of anything.
            EventKind::Cause => self.kind != FailureKind::CollectiveError,
            EventKind::Exception => true,
            _ => false,
        }
    }

    /// Whether a process was ended by a signal that neither its launcher nor its watchdog sends.
    pub(crate) fn is_killed(&self) -> bool {
        if self.means != EventKind::Exit || self.kind != FailureKind::Signal {
            return false;
        }
        match self.signal {
            Some(signal) => signal != SIGTERM && signal != SIGABRT,
            // This is the shell's word for SIGKILL.
            None => self.message().is_some_and(|words| words.contains("Killed")),
        }
    }
}

/// What torchrun's closing summary says of a process that exited.
#[derive(Clone, Copy)]
struct SummaryEntry<'a> {
    /// The global rank.
    rank: Option<u32>,
    host: Option<&'a str>,
}

impl<'a> SummaryEntry<'a> {
    /// An entry is a line with the host, one with the global and the local rank, and one with the
    /// exit code. An exit is either that last line, or an earlier one that names the local rank.
    fn find(exit: &Event, events: &[&'a Event]) -> Option<Self> {
        let position = events.partition_point(|event| event.offset < exit.offset);
        let is_rank_line = |index: &usize| {
            let event = events[*index];
            event.pattern().means == EventKind::SummaryRank && event.process_id == exit.process_id
        };
        let rank_line = match exit.rank {
            Some(local_rank) => (position..events.len())
                .filter(is_rank_line)
                .find(|index| events[*index].number == Some(local_rank.into())),
            None => position
                .checked_sub(1)
                .filter(is_rank_line)
                .filter(|index| events[*index].line + 1 == exit.line),
        }?;
        let host_line = events[..rank_line].last();
        Some(Self {
            rank: events[rank_line].rank,
            host: host_line.and_then(|event| event.host.as_deref()),
        })
    }
}

/// The last line of the error's traceback that is in the job's own code.
fn innermost_frame<'a>(error: &Event, events: &[&'a Event]) -> Option<&'a Event> {
    if matches!(error.pattern().means, EventKind::Exit | EventKind::Stop) {
        return None;
    }
    let position = events.partition_point(|event| event.offset < error.offset);
    let above = events[..position].iter().rev().take(MAX_TRACEBACK_EVENTS);
    // Tracebacks of several ranks interleave, so only the same rank's lines count.
    let nearest = above
        .filter(|event| event.process_id.best_rank() == error.process_id.best_rank())
        .find(|event| {
            let pattern = event.pattern();
            pattern.kind.is_some()
                || matches!(pattern.means, EventKind::Frame | EventKind::Traceback)
        })?;
    (nearest.pattern().means == EventKind::Frame).then_some(nearest)
}
