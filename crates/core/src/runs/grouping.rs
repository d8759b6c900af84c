//! Makes runs of the jobs, and names them.

use std::sync::Arc;

use joblens_report::text::{is_within, shortest_names};
use joblens_report::{RunId, Settings};
use rustc_hash::{FxHashMap, FxHashSet};

use super::attachments::Attachments;
use super::chain::{self, ChainPositions, ChainedJob};
use super::trackers::{self, Homes, Matching, Title};
use super::{Run, attempts, group_in_order, joining};
use crate::log_facts::AnalysedLog;

/// The name of a run whose paths give it none, such as that of `rank0.log` and `rank1.log`.
const DEFAULT_NAME: &str = "The job";

/// Joins the logs into jobs, chains the jobs that continue each other, and then applies the user's
/// own grouping and names.
pub(super) fn group_into_runs(
    logs: Vec<AnalysedLog>,
    homes: &Homes,
    settings: &Settings,
) -> (Vec<Run>, Matching) {
    let (mut jobs, mut chain_positions) = chain::join(jobs_of(logs, settings));
    let matching = homes.join(&mut jobs, &mut chain_positions);
    let titles = trackers::titles(&jobs, homes);
    let mut members = Vec::new();
    for (job, short_name) in jobs.iter().zip(short_names(&jobs, &titles)) {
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
    let runs = group_in_order(members)
        .into_iter()
        .enumerate()
        .map(|(position, (key, members))| new_run(RunId(position), key, &members, &chain_positions))
        .collect();
    (runs, matching)
}

/// The run of dumps or stacks that came without a log.
pub(super) fn run_without_logs(
    id: RunId,
    folder: &str,
    attachments: Attachments,
    settings: &Settings,
) -> Run {
    let given_name = if folder.is_empty() {
        DEFAULT_NAME
    } else {
        folder
    };
    let renamed_to = settings.runs.names.get(given_name);
    Run {
        id,
        color: id.0,
        name: renamed_to.map_or(given_name, String::as_str).into(),
        given_name: given_name.into(),
        side: side_of(folder, settings).map(String::from),
        logs: Vec::new(),
        attempts: attempts::split(&[], &ChainPositions::default()),
        rank_table: Arc::default(),
        attachments,
    }
}

/// What the logs of one run have in common.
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
    let last_attempt = attempts.last().expect("a run has an attempt");
    Run {
        id,
        color: id.0,
        name: key.name.into(),
        given_name: members[0].given_name.into(),
        side: key.side.map(String::from),
        rank_table: Arc::clone(&last_attempt.rank_table),
        logs,
        attempts,
        attachments: Attachments::default(),
    }
}

/// Logs on different sides of a comparison are never one job.
fn jobs_of(logs: Vec<AnalysedLog>, settings: &Settings) -> Vec<ChainedJob<'_>> {
    let by_side = group_in_order(
        logs.into_iter()
            .map(|log| (side_of(&log.path, settings), log)),
    );
    let mut jobs = Vec::new();
    for (side, logs) in by_side {
        jobs.extend(joining::join(logs).into_iter().map(|job| ChainedJob {
            side,
            name: job.name,
            logs: job.logs.into_iter().map(Arc::new).collect(),
        }));
    }
    jobs.sort_by_key(|job| job.logs[0].id.0);
    jobs
}

/// A tracker's name stands as it is, unless a path is shortened to the same.
fn short_names<'a>(jobs: &'a [ChainedJob], titles: &'a [Option<Title>]) -> Vec<&'a str> {
    let mut names = full_names(jobs);
    let mut of_paths = Vec::new();
    for (position, title) in titles.iter().enumerate() {
        if let Some(Title::Folder(name) | Title::Name(name)) = title {
            names[position] = name;
        }
        if !matches!(title, Some(Title::Name(_))) {
            of_paths.push(position);
        }
    }
    let paths: Vec<&str> = of_paths.iter().map(|position| names[*position]).collect();
    let taken: FxHashSet<&str> = names.iter().copied().collect();
    for (position, short) in of_paths.into_iter().zip(shortest_names(&paths)) {
        if !taken.contains(short) {
            names[position] = short;
        }
    }
    names
}

/// A job is called by its first file's whole path if it has no other, or if its name is another's.
fn full_names<'a>(jobs: &'a [ChainedJob]) -> Vec<&'a str> {
    let is_one_file = |job: &ChainedJob| matches!(&job.logs[..], [only] if !only.naming.is_part);
    let mut uses: FxHashMap<(Option<&str>, &str), usize> = FxHashMap::default();
    for job in jobs.iter().filter(|job| !is_one_file(job)) {
        *uses.entry((job.side, &job.name)).or_default() += 1;
    }
    let name = |job: &'a ChainedJob| {
        let goes_by_path = is_one_file(job) || uses[&(job.side, &*job.name)] > 1;
        if goes_by_path {
            &*job.logs[0].path
        } else {
            job.name.as_str()
        }
    };
    jobs.iter().map(name).collect()
}

/// The side that the user gave to the path, or to the nearest folder above it.
fn side_of<'a>(path: &str, settings: &'a Settings) -> Option<&'a str> {
    let holds_path = |root: &str| is_within(path, root.trim_end_matches('/'));
    let sides = settings.runs.sides.iter();
    let (_, side) = sides
        .filter(|(root, _)| holds_path(root))
        .max_by_key(|(root, _)| root.len())?;
    Some(side)
}
