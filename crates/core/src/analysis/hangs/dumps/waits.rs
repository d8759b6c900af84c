//! Follows the waits of the ranks to those that wait for nobody.
//!
//! A rank is stuck in its oldest unfinished call, and waits for the members that have not reached
//! that call. A culprit is waited for, and is either in no call or in one that its peers finished.

use std::collections::{BTreeMap, BTreeSet};

use super::finished::Finished;
use super::job::{Job, JobGroup};
use super::progress::Progress;
use crate::analysis::hangs::blame::{are_few_unknown, with_unknown_ranks};
use crate::analysis::hangs::{Activity, Basis, Hang, HangKind, RankState, operation};

pub(super) fn follow(job: &Job) -> Option<Hang> {
    let mut waits = Waits::new(job);
    let known = job
        .ranks
        .iter()
        .map(|progress| (progress.rank, waits.add(progress)));
    let mut states = with_unknown_ranks(known.collect(), Some(job.world_size));
    let is_certain = job.ranks.iter().any(Progress::has_timed_out);

    let mut has_outdated_dump = false;
    for progress in &job.ranks {
        let state = &mut states[progress.rank as usize];
        if !state.is_waiting() && waits.awaited.contains(&progress.rank) {
            state.is_culprit = !waits.is_outdated(progress);
            has_outdated_dump |= !state.is_culprit;
        }
    }
    let is_waiting_or_unknown =
        |state: &RankState| matches!(state.activity, Activity::Waiting | Activity::Unknown);
    let kind = if states.iter().any(|state| state.is_culprit) {
        HangKind::NotArrived
    } else if has_outdated_dump && !is_certain {
        return None;
    } else if !waits.awaited_without_dump.is_empty() && are_few_unknown(&states) {
        for rank in &waits.awaited_without_dump {
            states[*rank as usize].is_culprit = true;
        }
        HangKind::NoDump
    } else if is_certain || states.iter().all(is_waiting_or_unknown) {
        HangKind::Unexplained
    } else {
        return None;
    };
    Some(Hang {
        kind,
        basis: Basis::Dumps,
        is_certain,
        states,
    })
}

struct Waits<'a> {
    job: &'a Job<'a>,
    finished: BTreeMap<&'a str, Finished>,
    /// What it means to be in the collective of a group and a number.
    activities: BTreeMap<(&'a str, u64), Activity>,
    /// The ranks that some rank waits for.
    awaited: BTreeSet<u32>,
    /// The ranks without a dump that a call waits for, while it waits for no other.
    awaited_without_dump: BTreeSet<u32>,
}

impl<'a> Waits<'a> {
    fn new(job: &'a Job) -> Self {
        let groups = job.groups.iter();
        let finished = groups.map(|(name, group)| (*name, Finished::of(job, group)));
        Self {
            job,
            finished: finished.collect(),
            activities: BTreeMap::new(),
            awaited: BTreeSet::new(),
            awaited_without_dump: BTreeSet::new(),
        }
    }

    /// Notes whom a rank waits for, and gives its state.
    fn add(&mut self, progress: &Progress<'a>) -> RankState {
        let Some(position) = progress.stuck_at else {
            let last = progress.dump.entries.len().checked_sub(1);
            return progress.state(Activity::Outside, last);
        };
        let activity = if progress.is_point_to_point(position) {
            self.add_transfers(progress);
            Activity::Waiting
        } else {
            let group = &progress.dump.groups[progress.group_of(position)];
            let sequence = progress.entry(position).sequence;
            let key = (group.name.as_str(), sequence);
            let known = self.activities.get(&key).copied();
            let activity = known.unwrap_or_else(|| self.add_collective(&group.name, sequence));
            self.activities.insert(key, activity);
            activity
        };
        progress.state(activity, Some(position))
    }

    fn add_collective(&mut self, name: &str, sequence: u64) -> Activity {
        let job = self.job;
        let group = &job.groups[name];
        let is_finished_by_peer = self.finished[name].by_any >= sequence;
        let mut absent = job.members(group);
        absent.retain(|rank| match job.index_of(*rank) {
            Some(index) => !has_arrived(job, group, index, sequence),
            None => !is_finished_by_peer,
        });
        if absent.is_empty() && is_finished_by_peer {
            return Activity::Stalled;
        }
        if absent.is_empty() && group.listed.is_none() {
            // Any rank without a dump may be a member.
            absent.extend((0..job.world_size).filter(|rank| job.index_of(*rank).is_none()));
        }
        self.add_awaited(absent);
        Activity::Waiting
    }

    /// The numbers of sends and receives need not agree between peers. So a rank waits for each
    /// peer that is not in a transfer with it.
    fn add_transfers(&mut self, progress: &Progress) {
        let job = self.job;
        for peer in peers(job, progress) {
            let other = job.index_of(peer).map(|index| &job.ranks[index]);
            if !other.is_some_and(|other| peers(job, other).contains(&progress.rank)) {
                self.add_awaited(vec![peer]);
            }
        }
    }

    fn add_awaited(&mut self, ranks: Vec<u32>) {
        if ranks.iter().all(|rank| self.job.index_of(*rank).is_none()) {
            self.awaited_without_dump.extend(&ranks);
        }
        self.awaited.extend(ranks);
    }

    /// Whether the others finished calls that the rank must have made, and that its dump lacks.
    /// Then the rank went on after it wrote the dump.
    fn is_outdated(&self, progress: &Progress) -> bool {
        let mut groups = progress.dump.groups.iter().enumerate();
        groups.any(|(position, group)| {
            let finished = self.finished.get(group.name.as_str());
            let numbers = progress.last_number(position).zip(finished);
            numbers.is_some_and(|(last, finished)| last < finished.called_by_all)
        })
    }
}

/// Whether a rank has begun a collective. One that is queued behind an unfinished call has not.
fn has_arrived(job: &Job, group: &JobGroup, index: usize, sequence: u64) -> bool {
    let progress = &job.ranks[index];
    let own_group = group.positions.get(&index);
    let found = own_group.and_then(|own_group| progress.collective_from(*own_group, sequence));
    found.is_some_and(|position| {
        progress.entry(position).sequence > sequence
            || progress.is_finished[position]
            || progress.stuck_at == Some(position)
    })
}

/// The other ranks of the sends and receives that a rank is stuck in.
fn peers(job: &Job, progress: &Progress) -> BTreeSet<u32> {
    let peer = |position: usize| {
        let call = progress.dump.call(progress.entry(position));
        let in_group = operation::peer_position(progress.dump.word(call.name))?;
        let members = job.group_of(progress, position).listed.as_ref()?;
        members.get(in_group).copied()
    };
    progress.stuck_entries().filter_map(peer).collect()
}
