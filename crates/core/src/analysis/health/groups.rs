//! Errors that are the same but for their numbers.

use std::collections::BTreeSet;

use joblens_report::text::{counted, ranges};
use rustc_hash::FxHashMap;

use super::RunHealth as Run;
use crate::formats::log::{EventKind, template_of};
use crate::log_facts::incident::Incident;
use crate::runs::Rank;

pub(crate) struct Group<'a> {
    pub first: Incident,
    /// Empty for what a launcher or a scheduler says.
    pub ranks: Vec<&'a Rank>,
    pub is_cause: bool,
}

/// The cause first.
pub(crate) fn groups<'a>(run: &'a Run) -> Vec<Group<'a>> {
    let verdict = &run.verdict;
    let culprits: BTreeSet<usize> = verdict.culprits.iter().copied().collect();
    let ranked = verdict
        .endings
        .iter()
        .enumerate()
        .filter_map(|(seat, ending)| Some((ending.clone()?, Some(seat))));
    let mut groups: Vec<Group> = Vec::new();
    let mut positions: FxHashMap<(String, bool), usize> = FxHashMap::default();
    for (incident, seat) in ranked.chain(verdict.others.iter().map(|other| (other.clone(), None))) {
        let is_it = verdict
            .cause
            .as_ref()
            .is_some_and(|cause| (&*cause.path, cause.line) == (&*incident.path, incident.line));
        let is_cause = (is_it && incident.means != EventKind::Consequence)
            || (incident.is_own() && seat.is_some_and(|seat| culprits.contains(&seat)));
        let position = *positions
            .entry((template_of(incident.text.as_bytes()), is_cause))
            .or_insert(groups.len());
        if position == groups.len() {
            groups.push(Group {
                first: incident,
                ranks: Vec::new(),
                is_cause,
            });
        }
        groups[position]
            .ranks
            .extend(seat.map(|seat| &run.rank_table.ranks[seat]));
    }
    let (causes, rest): (Vec<Group>, Vec<Group>) =
        groups.into_iter().partition(|group| group.is_cause);
    causes.into_iter().chain(rest).collect()
}

/// "rank 13 on n2", "63 ranks: 0-12, 14-63", or "255 ranks on 32 hosts" where the numbers are local.
pub(crate) fn spelled(ranks: &[&Rank]) -> String {
    let hosts: Vec<&str> = ranks
        .iter()
        .map(|rank| rank.host.as_str())
        .collect::<BTreeSet<_>>()
        .into_iter()
        .collect();
    let numbers: Vec<u32> = ranks
        .iter()
        .map(|rank| rank.number)
        .collect::<BTreeSet<_>>()
        .into_iter()
        .collect();
    let (count, is_local) = (
        counted(ranks.len(), "rank"),
        ranks.iter().any(|rank| rank.is_local),
    );
    match (ranks, &hosts[..]) {
        ([only], _) => only.title(),
        (_, [host]) if !host.is_empty() && is_local => format!("{count} on {host}"),
        (_, [host]) if !host.is_empty() => format!("{count} on {host}: {}", ranges(&numbers)),
        _ if is_local => format!("{count} on {}", counted(hosts.len(), "host")),
        _ => format!("{count}: {}", ranges(&numbers)),
    }
}
