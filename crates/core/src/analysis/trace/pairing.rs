//! Finds the collectives that ranks have in common. Each is a guess until its times agree.

use std::collections::BTreeMap;

use crate::formats::trace::{Channel, Collective, Trace};

/// The operations that all ranks leave together. Broadcast, reduce, send and receive let some
/// ranks finish early.
const ENDING_TOGETHER: [&str; 6] = [
    "allreduce",
    "allgather",
    "reducescatter",
    "alltoall",
    "barrier",
    "sendrecv",
];

/// RCCL runs every operation in one kernel, and NCCL some. Its name then has one of these words.
const UNNAMED: [&str; 2] = ["generic", "main"];

/// A collective that at least two ranks took part in.
pub(super) struct SharedCollective {
    /// The parts are in the order of their members.
    pub parts: Vec<Part>,
    /// It is Gloo's, which runs on CPU threads, so that its parts may end milliseconds apart.
    pub has_inexact_ends: bool,
    /// The trace does not say which operation it is.
    pub is_unnamed: bool,
}

/// One rank's part in a collective, by its own clock and with its trace's base added.
#[derive(Clone, Copy)]
pub(super) struct Part {
    /// The rank's position in its set.
    pub member: usize,
    pub start: i64,
    pub end: i64,
    /// The profiler's step that launched it.
    pub step: Option<u64>,
}

impl Part {
    pub(super) fn length(&self) -> i64 {
        self.end - self.start
    }
}

/// All that is the same for each part of one collective.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Identity<'a> {
    channel: &'a Channel,
    turn: Turn,
    operation: &'a str,
    size: Option<u64>,
}

/// Which of its channel's collectives one is.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Turn {
    /// The trace states no number, so the collectives of each step are counted.
    Counted {
        step: Option<u64>,
        count: u64,
    },
    Stated(u64),
}

impl<'a> Identity<'a> {
    fn new(collective: &'a Collective, count: u64) -> Self {
        let step = collective.step;
        // Each rank of an all-to-all may send another amount.
        let sizes_differ = collective.operation.contains("alltoall");
        Self {
            channel: &collective.channel,
            turn: match collective.sequence {
                Some(sequence) => Turn::Stated(sequence),
                None => Turn::Counted { step, count },
            },
            operation: &collective.operation,
            size: collective.size.filter(|_| !sizes_differ),
        }
    }
}

pub(super) fn pair<'a>(traces: impl Iterator<Item = &'a Trace>) -> Vec<SharedCollective> {
    let mut all: BTreeMap<Identity, Vec<Part>> = BTreeMap::new();
    for (member, trace) in traces.enumerate() {
        let mut counts: BTreeMap<(&Channel, Option<u64>), u64> = BTreeMap::new();
        for collective in &trace.collectives {
            let channel_in_step = (&collective.channel, collective.step);
            let count = counts.entry(channel_in_step).or_default();
            *count += 1;
            let operation = &collective.operation;
            if !is_any(operation, &ENDING_TOGETHER) && !is_any(operation, &UNNAMED) {
                continue;
            }
            let parts = all.entry(Identity::new(collective, *count)).or_default();
            if parts.last().is_none_or(|last| last.member != member) {
                parts.push(Part {
                    member,
                    start: collective.start.saturating_add(trace.base),
                    end: collective.end.saturating_add(trace.base),
                    step: collective.step,
                });
            }
        }
    }
    all.into_iter()
        .filter(|(_, parts)| parts.len() > 1)
        .map(|(identity, parts)| SharedCollective {
            parts,
            has_inexact_ends: *identity.channel == Channel::Gloo,
            is_unnamed: is_any(identity.operation, &UNNAMED),
        })
        .collect()
}

fn is_any(operation: &str, names: &[&str]) -> bool {
    names.iter().any(|name| operation.contains(name))
}
