//! Groups logs into runs, and names the runs.

use std::hash::Hash;
use std::sync::Arc;

use joblens_report::text::shortest_names;
use joblens_report::{RunId, Settings};
use rustc_hash::FxHashMap;

use super::chain::{self, ChainPositions, Job};
use super::{Run, attempts};
use crate::log_facts::AnalysedLog;

/// The name of a run whose paths give it none, such as that of `rank0.log` and `rank1.log`.
const DEFAULT_NAME: &str = "The job";

/// Groups the logs by their paths, joins the jobs that continue each other, and then applies the
/// user's own grouping and names.
pub(super) fn group_into_runs(logs: &[Arc<AnalysedLog>], settings: &Settings) -> Vec<Run> {
    let (jobs, chain_positions) = chain::join(group_by_path(logs, settings));
    let full_names: Vec<&str> = jobs.iter().map(full_name).collect();
    let mut members = Vec::new();
    for (job, short_name) in jobs.iter().zip(shortest_names(&full_names)) {
        let job_name = match short_name {
            "" => DEFAULT_NAME,
            name => name,
        };
        for log in &job.logs {
            // The user's settings go by the names that are shown.
            let moved_to = settings.runs.run_of_log.get(&*log.path);
            let given_name = moved_to.map_or(job_name, String::as_str);
            let renamed_to = settings.runs.names.get(given_name);
            let key = Key {
                side: job.side,
                name: renamed_to.map_or(given_name, String::as_str),
            };
            members.push((key, Member { log, given_name }));
        }
    }
    group_in_order(members)
        .into_iter()
        .enumerate()
        .map(|(position, (key, members))| new_run(RunId(position), key, &members, &chain_positions))
        .collect()
}

/// What the logs of one job or run have in common.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Key<'a> {
    side: Option<&'a str>,
    name: &'a str,
}

/// A log, with the name that its run had before the user changed it.
struct Member<'a> {
    log: &'a Arc<AnalysedLog>,
    given_name: &'a str,
}

fn new_run(id: RunId, key: Key, members: &[Member], chain_positions: &ChainPositions) -> Run {
    let logs: Vec<_> = members
        .iter()
        .map(|member| Arc::clone(member.log))
        .collect();
    let attempts = attempts::split(&logs, chain_positions);
    let last_attempt = attempts.last().expect("a run has a log, and so an attempt");
    Run {
        id,
        name: key.name.into(),
        given_name: members[0].given_name.into(),
        side: key.side.map(String::from),
        rank_table: Arc::clone(&last_attempt.rank_table),
        logs,
        attempts,
    }
}

fn group_by_path<'a>(logs: &'a [Arc<AnalysedLog>], settings: &'a Settings) -> Vec<Job<'a>> {
    let sole_jobs = sole_store_of_each_folder(logs);
    let keyed = logs.iter().map(|log| {
        // A launcher's log, which has no steps, joins the one job of many files in its folder.
        let name = match sole_jobs.get(log.naming.folder.as_str()) {
            Some(job) if log.speed.is_none() => *job,
            _ => log.naming.run.as_str(),
        };
        let side = side_of(&log.path, settings);
        (Key { side, name }, Arc::clone(log))
    });
    group_in_order(keyed)
        .into_iter()
        .map(|(Key { side, name }, logs)| Job { side, name, logs })
        .collect()
}

/// For each folder that holds exactly one job of many files, that job's name.
fn sole_store_of_each_folder(logs: &[Arc<AnalysedLog>]) -> FxHashMap<&str, &str> {
    let parts = logs
        .iter()
        .filter(|log| log.naming.is_part)
        .map(|log| (log.naming.folder.as_str(), log.naming.run.as_str()));
    group_in_order(parts)
        .into_iter()
        .filter(|(_, jobs)| jobs.iter().all(|job| *job == jobs[0]))
        .map(|(folder, jobs)| (folder, jobs[0]))
        .collect()
}

/// A job of a single file is called by that file's whole path.
fn full_name<'a>(job: &'a Job) -> &'a str {
    match &job.logs[..] {
        [only] if !only.naming.is_part => &only.path,
        _ => job.name,
    }
}

/// The side that the user gave to the path, or to the nearest folder above it.
fn side_of<'a>(path: &str, settings: &'a Settings) -> Option<&'a str> {
    let holds_path = |root: &str| {
        path.strip_prefix(root.trim_end_matches('/'))
            .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    };
    let sides = settings.runs.sides.iter();
    let (_, side) = sides
        .filter(|(root, _)| holds_path(root))
        .max_by_key(|(root, _)| root.len())?;
    Some(side)
}

/// The values of each key, with the keys in the order in which they first appear.
fn group_in_order<K: Copy + Eq + Hash, V>(
    pairs: impl IntoIterator<Item = (K, V)>,
) -> Vec<(K, Vec<V>)> {
    let mut groups: Vec<(K, Vec<V>)> = Vec::new();
    let mut positions: FxHashMap<K, usize> = FxHashMap::default();
    for (key, value) in pairs {
        let position = *positions.entry(key).or_insert(groups.len());
        match groups.get_mut(position) {
            Some((_, values)) => values.push(value),
            None => groups.push((key, vec![value])),
        }
    }
    groups
}
