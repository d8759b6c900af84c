//! One event of a trace, and what became of it.

use crate::formats::trace::PID_BLOCK;
use crate::source::Problem;
use crate::source::json::{self, Fault};

/// The fields of an event. Each is as it is written, and empty if it is absent.
#[derive(Clone, Copy, Default)]
pub(crate) struct Event<'a> {
    pub whole: &'a [u8],
    /// Where it is in the file.
    pub offset: u64,
    /// The letter that says what kind of event it is.
    pub phase: Option<u8>,
    pub name: &'a [u8],
    pub category: &'a [u8],
    pub pid: &'a [u8],
    pub tid: &'a [u8],
    pub time: &'a [u8],
    pub duration: &'a [u8],
    pub id: &'a [u8],
    pub arguments: &'a [u8],
}

impl<'a> Event<'a> {
    /// Cuts apart the object at the start of `text`.
    #[inline]
    pub(super) fn parse(text: &'a [u8], offset: u64) -> Result<Self, Fault> {
        let mut event = Self {
            offset,
            ..Self::default()
        };
        let length = json::each_field(text, |key, value| match key {
            b"ph" => event.phase = json::unquoted(value).first().copied(),
            b"name" => event.name = value,
            b"cat" => event.category = value,
            b"pid" => event.pid = value,
            b"tid" => event.tid = value,
            b"ts" => event.time = value,
            b"dur" => event.duration = value,
            b"id" => event.id = value,
            b"args" => event.arguments = value,
            _ => {}
        })?;
        event.whole = &text[..length];
        Ok(event)
    }

    /// Which block of process ids it is in, if its file is joblens's own export.
    pub(crate) fn block(&self) -> u64 {
        json::whole_number(self.pid).unwrap_or(0) / PID_BLOCK
    }

    /// The argument of this name, if it is a whole number.
    pub(crate) fn number(&self, argument: &str) -> Option<u64> {
        json::whole_number(json::field(self.arguments, argument))
    }
}

/// What a sink has to report of an event. The walk adds the line, which is costly to count.
#[derive(Clone, Copy, Default)]
pub(crate) struct Outcome {
    pub skipped: Option<SkipReason>,
    /// How many characters could not be decoded in names that no earlier event had.
    pub undecodable: u64,
}

impl Outcome {
    pub(crate) fn skipped(reason: SkipReason) -> Self {
        Self {
            skipped: Some(reason),
            undecodable: 0,
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) enum SkipReason {
    NoPhase,
    NoRank,
    BadTime,
    BadDuration,
    BadCounterValue,
    TooManyThreads,
    TooManyCounters,
}

impl SkipReason {
    pub(super) fn problem(self) -> Problem {
        let reason = match self {
            Self::NoPhase => "it has no phase",
            Self::NoRank => "its process belongs to no rank",
            Self::BadTime => "its ts is no time in microseconds",
            Self::BadDuration => "its dur is no duration",
            Self::BadCounterValue => "a value of its counter is no number",
            Self::TooManyThreads => "the trace has more than 100,000 threads",
            Self::TooManyCounters => "the trace has more than 10,000 counters",
        };
        let message = format!("an event was skipped, as {reason}");
        match self {
            Self::TooManyThreads | Self::TooManyCounters => Problem::over_limit(message),
            _ => Problem::bad_record(message),
        }
    }
}
