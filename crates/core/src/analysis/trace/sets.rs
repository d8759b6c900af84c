//! Which traces are the ranks of one recording.

use crate::source::naming::naming;
use std::sync::Arc;

use joblens_report::Settings;
use joblens_report::text::{file_name, shortest_names};

use super::clocks::Offset;
use super::matching::Match;
use super::straggler::Waits;
use super::{clocks, matching};
use crate::common::pattern::pattern;
use crate::formats::trace::Trace;
use crate::source::lossy;

#[derive(Clone)]
pub(crate) struct Member {
    pub path: String,
    pub trace: Arc<Trace>,
    pub rank: u32,
    /// This clock less the lowest rank's, if the collectives show it.
    pub offset: Option<Offset>,
    /// Nanoseconds taken off its times: the offset, or what the user chose.
    pub correction: i64,
}

impl Member {
    pub(crate) fn name(&self) -> String {
        format!("rank {}", self.rank)
    }

    /// What to add to its times to get the common clock.
    pub(crate) fn shift(&self) -> i64 {
        self.trace.base.saturating_sub(self.correction)
    }
}

pub(crate) struct Set {
    pub name: String,
    /// By rank.
    pub members: Vec<Member>,
    pub waits: Waits,
}

impl Set {
    pub(crate) fn world_size(&self) -> Option<u32> {
        self.members
            .iter()
            .find_map(|member| member.trace.world_size)
    }
}

/// The rank by the file's name, and the path without what differs between ranks.
fn by_name(path: &str) -> (Option<u32>, String) {
    let found = pattern!(r"(?i)(?:rank|worker)[._-]?(\d+)").captures(file_name(path).as_bytes());
    let rank = found
        .and_then(|found| lossy(&found[1]).parse().ok())
        .or(naming(path).rank);
    (rank, path.chars().filter(|c| !c.is_ascii_digit()).collect())
}

pub(crate) fn sets(files: &[(&str, &Arc<Trace>)], settings: &Settings) -> Vec<Set> {
    let mut groups: Vec<(String, Vec<Member>)> = Vec::new();
    for (path, trace) in files {
        let (named_rank, family) = by_name(path);
        let (chosen, folder) = (
            settings.traces.set_of_file.get(*path).map(String::as_str),
            naming(path).folder,
        );
        let rank = trace.rank.or(named_rank);
        let fits = |(key, members): &(String, Vec<Member>)| {
            let first = &members[0];
            let is_alike = by_name(&first.path).1 == family;
            let is_near = match chosen.or(settings
                .traces
                .set_of_file
                .get(&first.path)
                .map(String::as_str))
            {
                Some(_) => Some(key.as_str()) == chosen,
                // A folder for each rank shows in paths that differ only in numbers.
                None if trace.world_size.is_some() => {
                    first.trace.world_size == trace.world_size && (*key == folder || is_alike)
                }
                None => first.trace.world_size.is_none() && *key == folder && is_alike,
            };
            is_near && members.iter().all(|member| Some(member.rank) != rank)
        };
        // The set in its own folder comes first.
        let in_folder = groups
            .iter()
            .position(|group| group.0 == folder && fits(group));
        let has_neighbour = || {
            files
                .iter()
                .any(|(other, _)| other != path && naming(other).folder == folder)
        };
        let found = in_folder.or_else(|| {
            groups
                .iter()
                .position(fits)
                .filter(|_| chosen.is_some() || !has_neighbour())
        });
        let position = found.unwrap_or_else(|| {
            groups.push((chosen.unwrap_or(&folder).into(), Vec::new()));
            groups.len() - 1
        });
        let members = &mut groups[position].1;
        let rank = rank.unwrap_or_else(|| {
            members
                .iter()
                .map(|member| member.rank.saturating_add(1))
                .max()
                .unwrap_or(0)
        });
        members.push(Member {
            path: (*path).into(),
            trace: Arc::clone(trace),
            rank,
            offset: None,
            correction: 0,
        });
    }
    let full_name = |(key, members): &(String, Vec<Member>)| {
        let is_unique =
            !key.is_empty() && groups.iter().filter(|other| other.0 == *key).count() == 1;
        if is_unique {
            key.clone()
        } else {
            members[0].path.clone()
        }
    };
    let names: Vec<String> = groups.iter().map(full_name).collect();
    let names = shortest_names(&names.iter().map(String::as_str).collect::<Vec<_>>());
    names
        .into_iter()
        .zip(groups)
        .map(|(name, (_, members))| study(name, members, settings))
        .collect()
}

fn study(name: &str, mut members: Vec<Member>, settings: &Settings) -> Set {
    members.sort_by_key(|member| member.rank);
    let matches: Vec<Match> = matching::matches(&members);
    let offsets = clocks::offsets(&matches, members.len());
    for (member, offset) in members.iter_mut().zip(offsets) {
        let typed = settings
            .traces
            .clock_offsets
            .get(&member.path)
            .and_then(|ranks| ranks.get(&member.rank))
            .map(|microseconds| microseconds.clamp(-1e15, 1e15) * 1e3);
        let is_on = !settings.traces.keeps_own_clocks;
        member.correction = typed
            .map(|typed| typed as i64)
            .or(offset.map(|offset| offset.nanoseconds))
            .filter(|_| is_on)
            .unwrap_or(0);
        member.offset = offset;
    }
    Set {
        name: name.into(),
        waits: Waits::of(&matches, &members),
        members,
    }
}
