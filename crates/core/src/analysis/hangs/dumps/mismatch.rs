//! Finds the first collective on which the members of a group disagree.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::job::{Job, JobGroup};
use super::progress::Progress;
use crate::analysis::hangs::blame::blame_minority;
use crate::analysis::hangs::{Activity, Basis, Hang, HangKind, RankState};

/// A disagreement did no harm if every rank finished this many calls after it. Two types of one
/// width are an example.
const CALLS_TO_BE_PAST: usize = 32;

/// One rank's entry for a collective.
struct Side<'a> {
    progress: &'a Progress<'a>,
    position: usize,
}

pub(super) fn find(job: &Job) -> Option<Hang> {
    let in_groups = job.groups.values().filter_map(|group| first_in(job, group));
    let sides = in_groups.min_by_key(|sides| sides.iter().map(Side::created).min())?;
    let mut states: Vec<RankState> = sides.iter().map(Side::state).collect();
    blame_minority(&mut states);
    let other_operation = |state: &RankState| state.operation() != states[0].operation();
    let is_certain = states
        .iter()
        .any(|state| state.is_waiting() || other_operation(state));
    Some(Hang {
        kind: HangKind::Mismatch,
        basis: Basis::Dumps,
        is_certain,
        states,
    })
}

/// The first of the disagreements that the group has not got past.
fn first_in<'a>(job: &'a Job, group: &JobGroup) -> Option<Vec<Side<'a>>> {
    let mut numbers = disagreements(job, group).into_iter().rev();
    let mut first = numbers.next()?;
    if sides_at(job, group, first).iter().all(Side::is_past) {
        return None;
    }
    for earlier in numbers {
        if first - earlier > CALLS_TO_BE_PAST as u64 {
            break;
        }
        first = earlier;
    }
    Some(sides_at(job, group, first))
}

/// The numbers at which the ranks' calls differ.
fn disagreements(job: &Job, group: &JobGroup) -> BTreeSet<u64> {
    let mut first_seen = FxHashMap::default();
    let mut numbers = BTreeSet::new();
    for (progress, own_group) in job.recorded(group) {
        for position in comparable(progress, own_group) {
            let sequence = progress.entry(position).sequence;
            let signature = progress.call(position).signature();
            if *first_seen.entry(sequence).or_insert(signature) != signature {
                numbers.insert(sequence);
            }
        }
    }
    numbers
}

fn sides_at<'a>(job: &'a Job, group: &JobGroup, sequence: u64) -> Vec<Side<'a>> {
    let sides = job.recorded(group).filter_map(|(progress, own_group)| {
        let mut positions = comparable(progress, own_group);
        let position = positions.find(|at| progress.entry(*at).sequence == sequence)?;
        Some(Side { progress, position })
    });
    sides.collect()
}

/// A rank's collectives in a group, without batches. Their calls share a number, and the ring may
/// have lost some of them.
fn comparable(progress: &Progress, group: usize) -> impl Iterator<Item = usize> {
    let number = |position: &u32| progress.entry(*position as usize).sequence;
    let by_number = progress.collectives[group].chunk_by(move |a, b| number(a) == number(b));
    let single = by_number.filter(|positions| positions.len() == 1);
    let positions = single.map(|positions| positions[0] as usize);
    positions.filter(|position| !progress.ends_batch(*position))
}

impl Side<'_> {
    fn created(&self) -> u64 {
        self.progress.entry(self.position).created
    }

    fn is_past(&self) -> bool {
        let from_here = self.progress.is_finished[self.position..].iter();
        from_here.filter(|is_finished| **is_finished).count() > CALLS_TO_BE_PAST
    }

    fn state(&self) -> RankState {
        let activity = if self.progress.is_finished[self.position] {
            Activity::Called
        } else {
            Activity::Waiting
        };
        self.progress.state(activity, Some(self.position))
    }
}
