//! Puts errors together that are the same but for their numbers.

use std::collections::BTreeSet;

use super::verdict::Verdict;
use crate::formats::log::{EventKind, template_of};
use crate::log_facts::incident::Incident;
use crate::runs::{RankId, groups_in_order};

pub(crate) struct ErrorGroup {
    pub first: Incident,
    /// Empty for what a launcher or a scheduler says.
    pub ranks: Vec<RankId>,
    pub role: ErrorRole,
}

/// What part an error has in its run's failure.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum ErrorRole {
    Cause,
    /// A fault in a process that is no culprit.
    OtherFault,
    Consequence,
}

/// What the errors of one group have in common.
#[derive(Clone, PartialEq, Eq, Hash)]
struct GroupKey {
    /// The message without its numbers. A loss that became NaN has none.
    template: Option<String>,
    is_cause: bool,
}

/// Groups each rank's ending and the errors of no rank. The groups of the cause come first.
pub(super) fn group_errors(verdict: &Verdict) -> Vec<ErrorGroup> {
    let culprits: BTreeSet<RankId> = verdict.culprits.iter().copied().collect();
    let ranked = verdict.endings.iter();
    let ranked = ranked.map(|(rank, error)| (Some(*rank), error));
    let unranked = verdict.unranked_errors.iter().map(|error| (None, error));
    let keyed = ranked.chain(unranked).map(|(rank, error)| {
        let is_of_culprit = rank.is_some_and(|rank| culprits.contains(&rank));
        let role = role_of(error, is_of_culprit, verdict);
        let key = GroupKey {
            template: error.message().map(|words| template_of(words.as_bytes())),
            is_cause: role == ErrorRole::Cause,
        };
        (key, (rank, error, role))
    });
    let group = |members: Vec<(Option<RankId>, &Incident, ErrorRole)>| {
        let (_, first, role) = members[0];
        ErrorGroup {
            first: first.clone(),
            ranks: members.iter().filter_map(|(rank, ..)| *rank).collect(),
            role,
        }
    };
    let mut groups: Vec<ErrorGroup> = groups_in_order(keyed).into_iter().map(group).collect();
    groups.sort_by_key(|group| group.role != ErrorRole::Cause);
    groups
}

fn role_of(error: &Incident, is_of_culprit: bool, verdict: &Verdict) -> ErrorRole {
    let cause = verdict.cause.as_ref();
    let is_stated_cause = error.means != EventKind::Consequence
        && cause.is_some_and(|cause| cause.path == error.path && cause.line == error.line);
    if is_stated_cause || (is_of_culprit && error.is_local_fault()) {
        ErrorRole::Cause
    } else if error.is_local_fault() {
        ErrorRole::OtherFault
    } else {
        ErrorRole::Consequence
    }
}
