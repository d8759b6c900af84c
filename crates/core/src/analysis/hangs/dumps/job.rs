//! Joins the dumps of a job by their process groups.

use std::collections::BTreeMap;

use super::RankDump;
use super::progress::Progress;
use crate::formats::flight_recorder::MAX_RANKS;

pub(super) struct Job<'a> {
    pub world_size: u32,
    /// The ranks that have a dump, in order. A rank's position here is its *index*.
    pub ranks: Vec<Progress<'a>>,
    pub groups: BTreeMap<&'a str, JobGroup>,
}

/// A process group that some rank has an entry in.
#[derive(Default)]
pub(super) struct JobGroup {
    /// Its ranks in their order, if the dumps list them.
    pub listed: Option<Vec<u32>>,
    /// For the index of each rank whose dump has the group, its position in that dump.
    pub positions: BTreeMap<usize, usize>,
}

impl<'a> Job<'a> {
    /// The dumps must be in the order of their ranks, one for each.
    pub(super) fn new(dumps: &[&'a RankDump], world_size: Option<u32>) -> Self {
        let least = |file: &&RankDump| file.dump.least_world_size().max(Some(file.rank + 1));
        let world_size = dumps.iter().filter_map(least).max().max(world_size);
        let mut job = Self {
            world_size: world_size.unwrap_or(0).min(MAX_RANKS),
            ranks: dumps.iter().map(|dump| Progress::new(dump)).collect(),
            groups: BTreeMap::new(),
        };
        job.join_groups();
        let timed_out = (0..job.ranks.len()).filter(|index| job.seems_timed_out(*index));
        for index in timed_out.collect::<Vec<usize>>() {
            let progress = &mut job.ranks[index];
            let last = progress.is_finished.len() - 1;
            progress.is_finished[last] = false;
            progress.stuck_at = Some(last);
        }
        job
    }

    pub(super) fn index_of(&self, rank: u32) -> Option<usize> {
        let found = self
            .ranks
            .binary_search_by_key(&rank, |progress| progress.rank);
        found.ok()
    }

    /// The group of a rank's entry.
    pub(super) fn group_of(&self, progress: &Progress, position: usize) -> &JobGroup {
        let group = &progress.dump.groups[progress.group_of(position)];
        &self.groups[group.name.as_str()]
    }

    /// Each rank whose dump has the group, with the group's position in that dump.
    pub(super) fn recorded(
        &self,
        group: &JobGroup,
    ) -> impl Iterator<Item = (&Progress<'a>, usize)> {
        let positions = group.positions.iter();
        positions.map(|(index, position)| (&self.ranks[*index], *position))
    }

    /// The ranks of a group. Gloo may not list them, and then they are those with an entry in it.
    pub(super) fn members(&self, group: &JobGroup) -> Vec<u32> {
        let recorded = || {
            self.recorded(group)
                .map(|(progress, _)| progress.rank)
                .collect()
        };
        group.listed.clone().unwrap_or_else(recorded)
    }

    fn join_groups(&mut self) {
        for progress in &self.ranks {
            for call in &progress.dump.calls {
                let name = &progress.dump.group(call).name;
                self.groups.entry(name).or_default();
            }
        }
        for (index, progress) in self.ranks.iter().enumerate() {
            for (position, own) in progress.dump.groups.iter().enumerate() {
                let Some(group) = self.groups.get_mut(own.name.as_str()) else {
                    continue;
                };
                group.positions.insert(index, position);
                if group.listed.is_none() && !own.members.is_empty() {
                    group.listed = Some(own.ranks().collect());
                } else if group.listed.is_none() && own.is_default() {
                    group.listed = Some((0..self.world_size).collect());
                }
            }
        }
    }

    /// Gloo records a call that timed out as finished. It shows as the last call of a rank, which
    /// some member is just short of, and which no member is past.
    fn seems_timed_out(&self, index: usize) -> bool {
        let progress = &self.ranks[index];
        let Some(last) = progress.dump.entries.len().checked_sub(1) else {
            return false;
        };
        if progress.is_nccl() || progress.stuck_at.is_some() || progress.is_point_to_point(last) {
            return false;
        }
        let sequence = progress.entry(last).sequence;
        let group = self.group_of(progress, last);
        let numbers = || {
            let recorded = self.recorded(group);
            recorded.map(|(member, position)| member.last_number(position).unwrap_or(0))
        };
        numbers().all(|number| number <= sequence)
            && numbers().any(|number| Some(number) == sequence.checked_sub(1))
    }
}
