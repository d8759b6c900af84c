//! The fields of the lines that NCCL's watchdogs print at a timeout.

use regex::bytes::Regex;

use crate::common::pattern::pattern;
use crate::formats::log::{Event, EventKind, FailureKind, Log, ProcessId};
use crate::source::lossy;

/// What one line says.
pub(crate) struct WatchdogLine {
    pub line: u64,
    pub process_id: ProcessId,
    /// It counts within the process group.
    pub rank_in_group: Option<u32>,
    /// The name that the group has on every rank.
    pub group: Option<String>,
    pub timed_out: Option<TimedOut>,
    pub last_enqueued: Option<u64>,
    pub last_completed: Option<u64>,
}

/// The fields of `WorkNCCL(…)`.
#[derive(Clone, Debug)]
pub(crate) struct TimedOut {
    pub sequence: u64,
    /// As it is written, such as `ALLREDUCE`.
    pub operation: String,
    /// The size of the inputs. Wherever the ranks must agree on that of the outputs, it follows
    /// from this one.
    pub elements_in: Option<u64>,
}

/// The watchdogs' lines from the byte offset `from` on, in order.
pub(crate) fn watchdog_lines(log: &Log, from: u64) -> Vec<WatchdogLine> {
    let events = log.events.of(&|pattern| {
        pattern.means == EventKind::Watchdog || pattern.kind == Some(FailureKind::CollectiveTimeout)
    });
    let recent = events.into_iter().filter(|event| event.offset >= from);
    recent.filter_map(WatchdogLine::new).collect()
}

impl WatchdogLine {
    fn new(event: &Event) -> Option<Self> {
        let field = |pattern: &Regex| {
            let found = pattern.captures(event.text.as_bytes())?;
            Some(lossy(&found[1]).into_owned())
        };
        let number = |pattern: &Regex| field(pattern)?.parse().ok();
        let timed_out = || {
            Some(TimedOut {
                sequence: number(pattern!(r"SeqNum=(\d+)"))?,
                operation: field(pattern!(r"OpType=(\w+)"))?,
                elements_in: number(pattern!(r"NumelIn=(\d+)")),
            })
        };
        let line = Self {
            line: event.line,
            process_id: event.process_id.clone(),
            rank_in_group: event.rank,
            group: field(pattern!(r"\[PG (?:ID \d+ PG GUID )?(\w+)")),
            timed_out: timed_out(),
            last_enqueued: number(pattern!(r"(?i)last enqueued NCCL work: (\d+)")),
            last_completed: number(pattern!(r"(?i)last completed NCCL work: (\d+)")),
        };
        (line.timed_out.is_some() || line.last_enqueued.is_some()).then_some(line)
    }
}
