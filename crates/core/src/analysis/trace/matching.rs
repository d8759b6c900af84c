//! Pairs the collectives of different ranks. A pair is only a guess until its times agree.

use std::collections::BTreeMap;

use super::sets::Member;
use crate::formats::trace::Collective;

/// One rank's part in a collective, by its own clock.
#[derive(Clone, Copy)]
pub(crate) struct Part {
    pub member: usize,
    pub start: i64,
    pub end: i64,
}

pub(crate) struct Match {
    pub parts: Vec<Part>,
    /// Gloo's run on CPU threads, and end milliseconds apart.
    pub is_loose: bool,
}

/// Broadcast, reduce, send and receive let some ranks finish early.
fn ends_together(collective: &Collective) -> bool {
    let operations = [
        "allreduce",
        "allgather",
        "reducescatter",
        "alltoall",
        "barrier",
        "sendrecv",
    ];
    operations
        .iter()
        .any(|operation| collective.operation.contains(operation))
}

pub(crate) fn matches(members: &[Member]) -> Vec<Match> {
    let mut parts: BTreeMap<_, Vec<Part>> = BTreeMap::new();
    for (index, member) in members.iter().enumerate() {
        let mut counts: BTreeMap<(&str, Option<u64>), u64> = BTreeMap::new();
        for collective in &member.trace.collectives {
            let count = counts
                .entry((&collective.lane, collective.step))
                .or_default();
            *count += 1;
            let place = collective
                .sequence
                .map_or((collective.step, *count), |sequence| {
                    (Some(u64::MAX), sequence)
                });
            // Each rank of an all-to-all may send another amount.
            let size = collective
                .size
                .filter(|_| !collective.operation.contains("alltoall"));
            let [start, end] = [collective.start, collective.end]
                .map(|time| time.saturating_add(member.trace.base));
            let key = (
                collective.lane.as_str(),
                place,
                collective.operation.as_str(),
                size,
            );
            let known = parts.entry(key).or_default();
            if ends_together(collective) && known.last().is_none_or(|last| last.member != index) {
                known.push(Part {
                    member: index,
                    start,
                    end,
                });
            }
        }
    }
    let shared = parts.into_iter().filter(|(_, parts)| parts.len() > 1);
    shared
        .map(|(key, parts)| Match {
            parts,
            is_loose: key.0 == "gloo",
        })
        .collect()
}
