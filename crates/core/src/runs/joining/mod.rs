//! Joins logs into jobs, by their paths and then by what they say.
//!
//! Each rule looks at the jobs so far, and says which of them are one. A rule joins nothing where
//! the files allow two answers, since a sweep's jobs look much alike.

mod companions;
mod echoes;
mod job;
mod lockstep;
mod ranks;
mod rotation;
mod tables;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

pub(super) use self::job::Job;
use super::groups_in_order;
use crate::log_facts::AnalysedLog;

/// Jobs that are one, by their positions.
struct Join {
    /// These give the job its name. Each has ranks of its own.
    members: Vec<usize>,
    /// These only add to what the members say.
    guests: Vec<usize>,
}

impl Join {
    fn of_members(members: Vec<usize>) -> Self {
        Self {
            members,
            guests: Vec::new(),
        }
    }

    fn with_guests(member: usize, guests: Vec<usize>) -> Self {
        Self {
            members: vec![member],
            guests,
        }
    }
}

type Rule = fn(&mut [Job]) -> Vec<Join>;

/// A node's launcher must join that node's ranks before nodes are joined, and the whole job's
/// launcher can join only after that.
const RULES: [Rule; 7] = [
    rotation::pieces_of_one_log,
    echoes::lines_printed_twice,
    companions::output_beside_a_job,
    ranks::ranks_that_complete_each_other,
    lockstep::steps_at_the_same_moments,
    tables::tables_with_the_same_losses,
    companions::output_beside_a_job,
];

/// The jobs of these logs, in the order of their first logs.
pub(super) fn join(logs: Vec<AnalysedLog>) -> Vec<Job> {
    let keyed = logs.into_iter().map(|log| (log.naming.run.clone(), log));
    let mut jobs: Vec<Job> = groups_in_order(keyed)
        .into_iter()
        .flat_map(Job::from_paths)
        .collect();
    for rule in RULES {
        let joins = rule(&mut jobs);
        jobs = apply(jobs, joins);
    }
    jobs
}

fn apply(jobs: Vec<Job>, joins: Vec<Join>) -> Vec<Job> {
    // Two joins may share a job, so each job points at one that it was joined to.
    let mut parents: Vec<usize> = (0..jobs.len()).collect();
    let mut is_guest = vec![false; jobs.len()];
    for Join { members, guests } in &joins {
        for &other in members.iter().chain(guests) {
            let own_root = root(&parents, other);
            parents[own_root] = root(&parents, members[0]);
        }
        for &guest in guests {
            is_guest[guest] = true;
        }
    }
    let mut groups: BTreeMap<usize, [Vec<Job>; 2]> = BTreeMap::new();
    for (position, job) in jobs.into_iter().enumerate() {
        let [members, guests] = groups.entry(root(&parents, position)).or_default();
        let list = if is_guest[position] { guests } else { members };
        list.push(job);
    }
    // Where each job is a guest of another, all of them count as members.
    let join = |[members, guests]: [Vec<Job>; 2]| {
        if members.is_empty() {
            Job::joined(guests, Vec::new())
        } else {
            Job::joined(members, guests)
        }
    };
    let mut joined: Vec<Job> = groups.into_values().map(join).collect();
    joined.sort_by_key(|job| job.logs[0].id.0);
    joined
}

fn root(parents: &[usize], mut position: usize) -> usize {
    while parents[position] != position {
        position = parents[position];
    }
    position
}
