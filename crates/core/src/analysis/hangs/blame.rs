//! The rules that single ranks out, whatever the kind of file.

use std::collections::BTreeMap;

use super::{Activity, Call, RankState, operation};
use crate::formats::flight_recorder::MAX_RANKS;

/// What all ranks must agree on in one collective.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Signature<'a> {
    operation: &'a str,
    elements: Option<u64>,
    element_type: Option<&'a str>,
}

impl Call {
    pub(super) fn signature(&self) -> Signature<'_> {
        let must_agree = operation::has_equal_inputs(&self.operation);
        Signature {
            operation: &self.operation,
            elements: self.elements.filter(|_| must_agree),
            element_type: self.element_type.as_deref().filter(|_| must_agree),
        }
    }
}

impl RankState {
    pub(super) fn signature(&self) -> Option<Signature<'_>> {
        self.call.as_ref().map(Call::signature)
    }
}

/// Blames the ranks whose call is not the most common one. Where two calls are equally common,
/// nobody is blamed.
pub(super) fn blame_minority(states: &mut [RankState]) {
    let mut counts = BTreeMap::new();
    for state in states.iter() {
        *counts.entry(state.signature()).or_insert(0) += 1;
    }
    let most: Option<usize> = counts.values().copied().max();
    let commonest = counts.values().filter(|count| Some(**count) == most);
    if commonest.count() != 1 {
        return;
    }
    let is_odd = |state: &RankState| Some(counts[&state.signature()]) != most;
    let verdicts: Vec<bool> = states.iter().map(is_odd).collect();
    for (state, is_culprit) in states.iter_mut().zip(verdicts) {
        state.is_culprit = is_culprit;
    }
}

/// Blames the ranks with this activity.
pub(super) fn blame_all(states: &mut [RankState], activity: Activity) {
    for state in states {
        state.is_culprit = state.activity == activity;
    }
}

pub(super) fn count_of(states: &[RankState], activity: Activity) -> usize {
    let matching = states.iter().filter(|state| state.activity == activity);
    matching.count()
}

/// Whether the ranks of which the files have nothing are one, or a minority, and so are suspect.
/// Where there are more, their files were more likely not given.
pub(super) fn are_few_unknown(states: &[RankState]) -> bool {
    let unknown = count_of(states, Activity::Unknown);
    unknown == 1 || (1..states.len() - unknown).contains(&unknown)
}

/// The states with one added for each rank of the job that has none.
pub(super) fn with_unknown_ranks(
    mut known: BTreeMap<u32, RankState>,
    world_size: Option<u32>,
) -> Vec<RankState> {
    let highest = known.keys().next_back().copied();
    let world_size = world_size.max(highest).unwrap_or(0).min(MAX_RANKS);
    for rank in 0..world_size {
        let unknown = || RankState::new(rank, Activity::Unknown);
        known.entry(rank).or_insert_with(unknown);
    }
    known.into_values().collect()
}
