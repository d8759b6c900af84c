//! An error in a log, with what the lines around it say of its rank, its host and its place in the
//! code.

use std::sync::Arc;

use super::summary::SummaryEntry;
use super::traceback::{Traceback, is_of_same_rank};
use super::{LogId, stated};
use crate::common::pattern::pattern;
use crate::common::signals::{self, SIGABRT, SIGTERM};
use crate::formats::log::{Advice, Event, EventKind, FailureKind, ProcessId};

/// The lines that continue an error are within this many lines of it.
const MAX_LINES_TO_DETAIL: u64 = 4;
/// How many events on each side of an error are searched for lines that say more of it.
const MAX_EVENTS_TO_DETAIL: usize = 300;
const MAX_DETAILS: usize = 8;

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
    /// It is absent if the file is no log.
    pub log: Option<LogId>,
    pub path: Arc<str>,
    pub line: u64,
    /// The byte offset of that line, or 0 if that is not known.
    pub offset: u64,
    pub time: Option<f64>,
    pub symptom: Symptom,
    /// The process that printed it.
    pub process_id: ProcessId,
    /// The rank that it is about. A launcher's line is about the rank that it saw exit.
    pub rank: Option<u32>,
    pub host: Option<String>,
    /// The signal that ended the process, or its data loader.
    pub signal: Option<u32>,
    /// The rank that a barrier says it waited for.
    pub awaited_rank: Option<u32>,
    pub traceback: Option<Arc<Traceback>>,
    /// The lines that say more of it: those that continue it, and NCCL's own warnings.
    pub details: Vec<String>,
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
    /// An incident of which only the place and the kind are known so far.
    pub(crate) fn new(kind: FailureKind, means: EventKind, path: &Arc<str>, line: u64) -> Self {
        Self {
            kind,
            means,
            log: None,
            path: Arc::clone(path),
            line,
            offset: 0,
            time: None,
            symptom: Symptom::Message(String::new()),
            process_id: ProcessId::default(),
            rank: None,
            host: None,
            signal: None,
            awaited_rank: None,
            traceback: None,
            details: Vec::new(),
        }
    }

    /// Gives `None` for an event that is no error. `events` are those of its log, in order.
    pub(super) fn from_event(event: &Event, events: &[&Event], origin: Origin) -> Option<Self> {
        let (kind, means) = (event.pattern().kind?, event.pattern().means);
        let summary = match means {
            EventKind::Exit => SummaryEntry::of_exit(event, events),
            _ => None,
        };
        let named_rank = event.rank.or(origin.rank);
        let rank = match means {
            EventKind::Exit => summary.and_then(|entry| entry.rank).or(named_rank),
            EventKind::Stop => None,
            _ => event.process_id.best_rank().or(named_rank),
        };
        let summary_host = summary.and_then(|entry| entry.host);
        let stated_host = event.host.as_deref().or(summary_host);
        let traceback = Traceback::above(event, events);
        let details = details_of(event, kind, events);
        let number = event.number.map(|number| number as u32);
        Some(Self {
            log: Some(origin.log),
            offset: event.offset,
            time: stated(event.time).or(traceback.as_ref().and_then(|own| own.time)),
            symptom: Symptom::Message(event.text.clone()),
            process_id: event.process_id.clone(),
            rank,
            host: stated_host.or(event.process_id.machine()).map(String::from),
            signal: signal_of(event, kind, &details),
            awaited_rank: number
                .or_else(|| only_listed_rank(&details))
                .filter(|_| means == EventKind::Consequence),
            traceback: traceback.map(Arc::new),
            details: details.iter().map(|detail| detail.text.clone()).collect(),
            ..Self::new(kind, means, origin.path, event.line)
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
        let is_sent = |signal| signal == SIGTERM || signal == SIGABRT;
        self.means == EventKind::Exit && self.signal.is_some_and(|signal| !is_sent(signal))
    }

    /// The advice that fits it, the most specific first.
    pub(crate) fn advice(&self) -> Vec<&'static Advice> {
        let details = self.details.iter().map(String::as_str);
        let innermost = self.traceback.as_ref().and_then(|own| own.frames.first());
        let place = innermost.map(|frame| frame.file.as_str());
        let lines: Vec<&str> = self
            .message()
            .into_iter()
            .chain(details)
            .chain(place)
            .collect();
        Advice::fitting(self.kind, self.signal.and_then(signals::name), &lines).collect()
    }

    /// Whether its words account for the failure, so that no rank is to blame.
    pub(crate) fn is_explained(&self) -> bool {
        self.advice().first().is_some_and(|advice| advice.explains)
    }

    /// Whether it is a fault with a traceback that nothing caught. Once ranks have joined, PyTorch
    /// puts `[rank3]: ` before the lines of an uncaught exception.
    pub(crate) fn is_crash(&self) -> bool {
        let traceback = self.traceback.as_ref().filter(|_| self.is_local_fault());
        traceback.is_some_and(|own| own.is_from_top() || self.process_id.rank.is_some())
    }

    /// Whether it says that a checkpoint's file cannot be read.
    pub(crate) fn is_bad_checkpoint(&self) -> bool {
        let words = pattern!(
            r"PytorchStreamReader failed|UnpicklingError|Ran out of input|deserializing header"
        );
        self.message()
            .is_some_and(|own| words.is_match(own.as_bytes()))
    }

    /// Whether it kept a checkpoint or the final model from being written.
    pub(crate) fn is_failed_save(&self) -> bool {
        let is_in_save = self.traceback.as_ref().is_some_and(|own| own.is_in_save());
        self.is_local_fault() && (is_in_save || self.kind == FailureKind::Disk)
    }
}

fn signal_of(event: &Event, kind: FailureKind, details: &[&Event]) -> Option<u32> {
    if !matches!(kind, FailureKind::Signal | FailureKind::Dataloader) {
        return None;
    }
    let numbered = event.number.map(|code| signals::from_number(code as u32));
    let mut lines = [event].into_iter().chain(details.iter().copied());
    numbered.or_else(|| lines.find_map(|line| signals::named_in(&line.text)))
}

/// JAX lists the tasks that it waited for below its error.
fn only_listed_rank(details: &[&Event]) -> Option<u32> {
    let mut listed = details.iter().filter_map(|detail| detail.number);
    let first = listed.next()?;
    listed.all(|other| other == first).then_some(first as u32)
}

fn details_of<'a>(error: &Event, kind: FailureKind, events: &[&'a Event]) -> Vec<&'a Event> {
    let position = events.partition_point(|event| event.offset <= error.offset);
    let below = events[position..].iter().take(MAX_EVENTS_TO_DETAIL);
    let mut below = below.copied().filter(|event| is_of_same_rank(event, error));
    if kind == FailureKind::Dataloader && error.text.contains("Caught ") {
        // The loader's own traceback follows, and ends in its own exception.
        let original = below.find(|event| event.pattern().kind.is_some());
        return Vec::from_iter(original.filter(|event| event.pattern().means != EventKind::Exit));
    }
    let is_detail = |event: &&Event| event.pattern().means == EventKind::Detail;
    let is_near = |event: &&Event| event.line <= error.line + MAX_LINES_TO_DETAIL;
    let mut details: Vec<&Event> = below.take_while(is_near).filter(is_detail).collect();
    if kind == FailureKind::CollectiveError {
        let above = events[..position].iter().rev().take(MAX_EVENTS_TO_DETAIL);
        let mut warnings: Vec<&Event> = above.copied().filter(is_detail).collect();
        // The first warning has the reason, and the later ones follow from it.
        warnings.reverse();
        details.extend(warnings.into_iter().filter(|event| event.number.is_none()));
    }
    details.truncate(MAX_DETAILS);
    details
}
