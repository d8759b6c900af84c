//! Which traces are the ranks of one recording, judging by their paths, world sizes and times.

use std::collections::BTreeSet;
use std::sync::Arc;

use joblens_report::settings::TraceSettings;
use joblens_report::text::shortest_names;

use super::names::{Side, numbered_ranks, sides, stated_rank};
use super::{clocks, pairing};
use crate::common::words::without_digits;
use crate::formats::File;
use crate::formats::trace::{Interval, Trace};
use crate::source::naming::naming;

/// A trace whose nanoseconds begin later than this has Unix times. It is in September 2001.
const MIN_UNIX_TIME: i64 = 1_000_000_000_000_000_000;

/// The traces of one recording, in the order of their files.
pub(super) struct Group {
    pub name: String,
    pub members: Vec<GroupedTrace>,
}

pub(super) struct GroupedTrace {
    pub path: Arc<str>,
    pub trace: Arc<Trace>,
    pub rank: u32,
    pub has_known_rank: bool,
}

/// A trace with all that speaks for one group or another.
struct Candidate<'a> {
    path: &'a Arc<str>,
    trace: &'a Arc<Trace>,
    /// The rank that the trace or its name states.
    rank: Option<u32>,
    folder: String,
    /// The path without digits, which is the same for all ranks as a rule.
    family: String,
    /// The set that the user put it in.
    chosen_set: Option<&'a str>,
    step_numbers: BTreeSet<u64>,
}

impl<'a> Candidate<'a> {
    fn new(path: &'a Arc<str>, trace: &'a Arc<Trace>, settings: &'a TraceSettings) -> Self {
        let naming = naming(path);
        Self {
            path,
            trace,
            rank: trace.rank.or_else(|| stated_rank(path)).or(naming.rank),
            folder: naming.folder,
            family: without_digits(path),
            chosen_set: settings.set_of_file.get(&**path).map(String::as_str),
            step_numbers: trace.step_numbers(),
        }
    }

    fn span(&self) -> Interval {
        let Trace { span, base, .. } = **self.trace;
        span.map(|time| time.saturating_add(base))
    }

    fn overlaps(&self, other: &Self) -> bool {
        let [start, end] = self.span();
        let [other_start, other_end] = other.span();
        start <= other_end && other_start <= end
    }

    /// Whether the two cover the same instants, and leave the same collectives together.
    fn ran_with(&self, other: &Self) -> bool {
        let share_collectives = || {
            let shared = pairing::pair([&**self.trace, &**other.trace].into_iter());
            clocks::offsets(&shared, 2)[1].is_some()
        };
        self.span()[0] > MIN_UNIX_TIME
            && self.overlaps(other)
            && sides(&[self.path, other.path]) == [Side::Unsaid; 2]
            && share_collectives()
    }

    /// Whether the two are of other steps at other times, as `trace_10` and `trace_20` of one
    /// process are.
    fn is_other_window_than(&self, other: &Self) -> bool {
        let both_have_steps = !self.step_numbers.is_empty() && !other.step_numbers.is_empty();
        both_have_steps
            && self.step_numbers.is_disjoint(&other.step_numbers)
            && !self.overlaps(other)
    }
}

/// A group that may still get more traces.
struct OpenGroup<'a> {
    first: &'a Candidate<'a>,
    members: Vec<GroupedTrace>,
}

impl OpenGroup<'_> {
    /// The user's name for the group, or else the folder of its first trace.
    fn key(&self) -> &str {
        self.first.chosen_set.unwrap_or(&self.first.folder)
    }

    fn accepts(&self, candidate: &Candidate) -> bool {
        let has_its_rank = |member: &GroupedTrace| Some(member.rank) == candidate.rank;
        self.resembles(candidate) && !self.members.iter().any(has_its_rank)
    }

    fn resembles(&self, candidate: &Candidate) -> bool {
        if candidate.chosen_set.is_some() || self.first.chosen_set.is_some() {
            return candidate.chosen_set == Some(self.key());
        }
        let world_size = candidate.trace.world_size;
        let shares_folder = candidate.folder == self.first.folder;
        let shares_family = candidate.family == self.first.family;
        let is_other_window =
            candidate.rank.is_none() && candidate.is_other_window_than(self.first);
        if world_size != self.first.trace.world_size || is_other_window {
            false
        } else if world_size.is_some() {
            // Where each rank has a folder of its own, the paths differ only in numbers.
            shares_folder || shares_family
        } else {
            // Where a host or a device is in the name or the folder, only the times can tell.
            (shares_folder && shares_family)
                || ((shares_folder || shares_family) && candidate.ran_with(self.first))
        }
    }

    /// A trace that states no rank gets the one after the highest so far.
    fn add(&mut self, candidate: &Candidate) {
        let next_rank = || {
            let highest = self.members.iter().map(|member| member.rank).max();
            highest.map_or(0, |highest| highest.saturating_add(1))
        };
        let rank = candidate.rank.unwrap_or_else(next_rank);
        self.members.push(GroupedTrace {
            path: Arc::clone(candidate.path),
            trace: Arc::clone(candidate.trace),
            rank,
            has_known_rank: candidate.rank.is_some(),
        });
    }

    /// Whether the other holds further ranks of this recording, as a folder of another host does.
    fn is_completed_by(&self, other: &Self) -> bool {
        let members = || self.members.iter().chain(&other.members);
        let ranks: BTreeSet<u32> = members().map(|member| member.rank).collect();
        self.first.chosen_set.or(other.first.chosen_set).is_none()
            && self.first.trace.world_size == other.first.trace.world_size
            && members().all(|member| member.has_known_rank)
            && ranks.len() == members().count()
            && self.first.ran_with(other.first)
    }

    /// Where no trace states its rank, the numbers in their names may.
    fn take_ranks_from_names(&mut self) {
        if self.members.iter().any(|member| member.has_known_rank) {
            return;
        }
        let paths: Vec<&str> = self.members.iter().map(|member| &*member.path).collect();
        let ranks = numbered_ranks(&paths).unwrap_or_default();
        for (member, rank) in self.members.iter_mut().zip(ranks) {
            member.rank = rank;
            member.has_known_rank = true;
        }
    }
}

/// The base of a comparison comes first, if the names say which that is.
pub(super) fn group(files: &[File<Vec<Arc<Trace>>>], settings: &TraceSettings) -> Vec<Group> {
    let mut candidates = Vec::new();
    for file in files {
        for trace in file.content.iter() {
            candidates.push(Candidate::new(&file.path, trace, settings));
        }
    }
    let mut groups: Vec<OpenGroup> = Vec::new();
    for candidate in &candidates {
        let position = find_group(&groups, candidate, &candidates).unwrap_or(groups.len());
        if position == groups.len() {
            groups.push(OpenGroup {
                first: candidate,
                members: Vec::new(),
            });
        }
        groups[position].add(candidate);
    }
    groups.iter_mut().for_each(OpenGroup::take_ranks_from_names);
    let groups = join_hosts(groups);

    let names = names(&groups);
    let sides = sides(&Vec::from_iter(names.iter().map(String::as_str)));
    let named = names.into_iter().zip(groups).map(|(name, group)| Group {
        name,
        members: group.members,
    });
    let mut ordered: Vec<(Side, Group)> = sides.into_iter().zip(named).collect();
    ordered.sort_by_key(|(side, _)| *side);
    ordered.into_iter().map(|(_, group)| group).collect()
}

fn join_hosts(groups: Vec<OpenGroup>) -> Vec<OpenGroup> {
    let mut joined: Vec<OpenGroup> = Vec::new();
    for group in groups {
        match joined.iter_mut().find(|one| one.is_completed_by(&group)) {
            Some(earlier) => earlier.members.extend(group.members),
            None => joined.push(group),
        }
    }
    joined
}

/// A trace joins a group in its own folder first. It joins one elsewhere only if the user says so,
/// or if it is alone in its folder.
fn find_group(groups: &[OpenGroup], candidate: &Candidate, all: &[Candidate]) -> Option<usize> {
    let fits = |group: &OpenGroup| group.key() == candidate.folder && group.accepts(candidate);
    let is_named_alike = |group: &OpenGroup| group.first.family == candidate.family && fits(group);
    let named_alike = groups.iter().position(is_named_alike);
    let in_own_folder = named_alike.or_else(|| groups.iter().position(fits));
    if in_own_folder.is_some() {
        return in_own_folder;
    }
    let is_neighbour =
        |other: &Candidate| other.path != candidate.path && other.folder == candidate.folder;
    if candidate.chosen_set.is_none() && all.iter().any(is_neighbour) {
        return None;
    }
    groups.iter().position(|group| group.accepts(candidate))
}

/// A group is named by its key if no other has the same, and else by its first file.
fn names(groups: &[OpenGroup]) -> Vec<String> {
    let mut full_names: Vec<&str> = Vec::new();
    for group in groups {
        let key = group.key();
        let namesakes = groups.iter().filter(|other| other.key() == key).count();
        let is_telling = !key.is_empty() && namesakes == 1;
        full_names.push(if is_telling { key } else { group.first.path });
    }
    let names = shortest_names(&full_names);
    names.into_iter().map(String::from).collect()
}
