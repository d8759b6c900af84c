//! Which traces are the ranks of one recording, judging by their paths and world sizes.

use std::sync::Arc;

use joblens_report::settings::TraceSettings;
use joblens_report::text::{file_name, shortest_names};

use crate::common::pattern::pattern;
use crate::formats::File;
use crate::formats::trace::Trace;
use crate::source::lossy;
use crate::source::naming::naming;

/// The traces of one recording, in the order of their files.
pub(super) struct Group {
    pub name: String,
    pub members: Vec<GroupedTrace>,
}

pub(super) struct GroupedTrace {
    pub path: Arc<str>,
    pub trace: Arc<Trace>,
    pub rank: u32,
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
}

impl<'a> Candidate<'a> {
    fn new(path: &'a Arc<str>, trace: &'a Arc<Trace>, settings: &'a TraceSettings) -> Self {
        let naming = naming(path);
        Self {
            path,
            trace,
            rank: trace.rank.or_else(|| rank_in_name(path)).or(naming.rank),
            folder: naming.folder,
            family: path.chars().filter(|c| !c.is_ascii_digit()).collect(),
            chosen_set: settings.set_of_file.get(&**path).map(String::as_str),
        }
    }
}

fn rank_in_name(path: &str) -> Option<u32> {
    let found = pattern!(r"(?i)(?:rank|worker)[._-]?(\d+)").captures(file_name(path).as_bytes())?;
    lossy(&found[1]).parse().ok()
}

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
        if world_size != self.first.trace.world_size {
            false
        } else if world_size.is_some() {
            // Where each rank has a folder of its own, the paths differ only in numbers.
            shares_folder || shares_family
        } else {
            shares_folder && shares_family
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
        });
    }
}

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
    let names = names(&groups);
    let named = names.into_iter().zip(groups).map(|(name, group)| Group {
        name,
        members: group.members,
    });
    named.collect()
}

/// A trace joins a group in its own folder first. It joins one elsewhere only if the user says so,
/// or if it is alone in its folder.
fn find_group(groups: &[OpenGroup], candidate: &Candidate, all: &[Candidate]) -> Option<usize> {
    let in_own_folder = groups
        .iter()
        .position(|group| group.key() == candidate.folder && group.accepts(candidate));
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
