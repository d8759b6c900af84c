//! Finds a hang in the lines that NCCL's watchdogs print at a timeout.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::blame::{are_few_unknown, blame_all, blame_minority, with_unknown_ranks};
use super::{Activity, Basis, Call, FileLine, Hang, HangKind, RankState, operation};
use crate::log_facts::watchdogs::TimedOut;

/// What one line of a rank's watchdog says, or several. A rank may have any number of these.
#[derive(Clone, Debug)]
pub(crate) struct Watchdog {
    /// The rank in the job. The `[Rank 3]` of a line counts within its group.
    pub rank: u32,
    pub group: Option<String>,
    /// It is absent on a rank that was only told of another's timeout.
    pub timed_out: Option<TimedOut>,
    pub last_enqueued: Option<u64>,
    pub last_completed: Option<u64>,
    pub path: Arc<str>,
    pub line: u64,
}

impl Hang {
    /// Gives `None` if no call timed out. The lines of each rank must be in their order.
    pub(crate) fn from_watchdogs(watchdogs: &[Watchdog], world_size: Option<u32>) -> Option<Self> {
        let mut lines: BTreeMap<u32, Vec<&Watchdog>> = BTreeMap::new();
        for watchdog in watchdogs {
            lines.entry(watchdog.rank).or_default().push(watchdog);
        }
        let timeouts = lines.values().filter_map(|lines| first_timeout(lines));
        let timeouts: Vec<RankState> = timeouts.collect();
        if timeouts.is_empty() {
            return None;
        }
        let hang = |kind, states| {
            Some(Self {
                kind,
                basis: Basis::Watchdogs,
                is_certain: true,
                states,
            })
        };
        if let Some(states) = mismatch(&timeouts) {
            return hang(HangKind::Mismatch, states);
        }

        let awaited = awaited_calls(&timeouts);
        let by_counters =
            |(rank, lines): (&u32, &Vec<&Watchdog>)| (*rank, state_by_counters(lines, &awaited));
        let mut known: BTreeMap<u32, RankState> = lines.iter().map(by_counters).collect();
        known.extend(timeouts.iter().map(|state| (state.rank, state.clone())));
        let mut states = with_unknown_ranks(known, world_size);

        let kind = if states.iter().any(|state| state.is_culprit) {
            HangKind::NotArrived
        } else if are_few_unknown(&states) {
            blame_all(&mut states, Activity::Unknown);
            HangKind::NoDump
        } else if mark_stalled(&mut states) {
            blame_all(&mut states, Activity::Stalled);
            HangKind::NotArrived
        } else {
            HangKind::Unexplained
        };
        hang(kind, states)
    }
}

impl Watchdog {
    fn state(&self, activity: Activity, call: Option<Call>) -> RankState {
        RankState {
            call,
            evidence: Some(FileLine {
                path: Arc::clone(&self.path),
                line: self.line,
            }),
            ..RankState::new(self.rank, activity)
        }
    }
}

/// The state of a rank by its first timeout. Often only the next line names the group.
fn first_timeout(lines: &[&Watchdog]) -> Option<RankState> {
    let start = lines.iter().position(|line| line.timed_out.is_some())?;
    let work = lines[start].timed_out.as_ref()?;
    let call = Call {
        operation: operation::plain_name(&work.operation),
        group: lines[start..].iter().find_map(|line| line.group.clone()),
        sequence: Some(work.sequence),
        elements: work.elements_in,
        element_type: None,
    };
    Some(lines[start].state(Activity::Waiting, Some(call)))
}

/// The call of a state, if its number counts the collectives of a group.
fn collective(state: &RankState) -> Option<&Call> {
    let call = state.call.as_ref()?;
    let is_other = operation::is_point_to_point(&call.operation);
    (!is_other && call.operation != operation::BATCH).then_some(call)
}

/// The ranks that timed out in the earliest collective on which they disagree.
fn mismatch(timeouts: &[RankState]) -> Option<Vec<RankState>> {
    let mut by_call: BTreeMap<_, Vec<RankState>> = BTreeMap::new();
    for state in timeouts {
        if let Some(call) = collective(state) {
            let key = (call.sequence, call.group.as_deref());
            by_call.entry(key).or_default().push(state.clone());
        }
    }
    let is_only_call = by_call.len() == 1;
    // Without a name, calls of one number may be those of different groups.
    let mut comparable = by_call
        .into_iter()
        .filter(|((_, group), _)| group.is_some() || is_only_call)
        .map(|(_, states)| states);
    let mut states = comparable.find(|states| {
        let differs = |state: &RankState| state.signature() != states[0].signature();
        states.iter().any(differs)
    })?;
    blame_minority(&mut states);
    Some(states)
}

/// For each group, the earliest collective that timed out.
fn awaited_calls(timeouts: &[RankState]) -> BTreeMap<Option<&str>, &Call> {
    let mut awaited: BTreeMap<Option<&str>, &Call> = BTreeMap::new();
    for call in timeouts.iter().filter_map(collective) {
        let earliest = awaited.entry(call.group.as_deref()).or_insert(call);
        if call.sequence < earliest.sequence {
            *earliest = call;
        }
    }
    awaited
}

/// The state of a rank by its counters. It is a culprit if it has finished all that it queued in
/// a group, and never queued the call that timed out there.
fn state_by_counters(lines: &[&Watchdog], awaited: &BTreeMap<Option<&str>, &Call>) -> RankState {
    for line in lines {
        let Some(call) = awaited.get(&line.group.as_deref()) else {
            continue;
        };
        if line.last_enqueued.is_none() || line.last_completed >= call.sequence {
            continue;
        }
        if line.last_enqueued >= call.sequence {
            return line.state(Activity::Waiting, Some((*call).clone()));
        }
        let is_idle = line.last_completed.is_none() || line.last_completed == line.last_enqueued;
        // With timeouts in other groups too, the rank may wait in one of those.
        return RankState {
            is_culprit: is_idle && awaited.len() == 1,
            ..line.state(Activity::Outside, None)
        };
    }
    lines[0].state(Activity::Outside, None)
}

/// Marks a minority that timed out in a collective which the rest of its group had finished, and
/// tells whether there is one. All ranks must have timed out, and in one named group.
fn mark_stalled(states: &mut [RankState]) -> bool {
    let calls: Option<Vec<&Call>> = states.iter().map(collective).collect();
    let calls = calls.unwrap_or_default();
    let groups: BTreeSet<Option<&str>> = calls.iter().map(|call| call.group.as_deref()).collect();
    let Some(earliest) = calls.iter().min_by_key(|call| call.sequence) else {
        return false;
    };
    let is_behind = |call: &&Call| call.sequence == earliest.sequence;
    let behind: Vec<bool> = calls.iter().map(is_behind).collect();
    let is_minority = behind.iter().filter(|is_behind| **is_behind).count() * 2 < calls.len();
    let is_one_group = groups.len() == 1 && earliest.group.is_some();
    if !(is_minority && is_one_group && operation::needs_all_ranks(&earliest.operation)) {
        return false;
    }
    for (state, is_behind) in states.iter_mut().zip(behind) {
        if is_behind {
            state.activity = Activity::Stalled;
        }
    }
    true
}
