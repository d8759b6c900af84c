//! Studies each log, and groups the logs of one job into a run.

pub(crate) mod chain;
mod hosts;
pub(crate) mod rank_table;

use std::ops::Index;
use std::sync::Arc;

use joblens_report::text::shortest_names;
use joblens_report::{RunId, Settings};
use rustc_hash::FxHashMap;

pub(crate) use self::rank_table::{Rank, RankTable};
use crate::formats::log::LogFormat;
use crate::formats::{ParsedFile, files_of};
use crate::log_facts::AnalysedLog;
use crate::log_facts::speed::Speed;
use crate::source::naming::Naming;

/// The logs of one job.
#[derive(Clone)]
pub(crate) struct Run {
    pub id: RunId,
    pub name: String,
    /// The name before the user changed it.
    pub given_name: String,
    /// The side of a comparison that the user put it on.
    pub side: Option<String>,
    pub logs: Vec<Arc<AnalysedLog>>,
    /// The logs of each restart or requeue that has files of its own, in order. The verdict is on the last.
    pub attempts: Vec<Vec<Arc<AnalysedLog>>>,
    pub rank_table: RankTable,
}

impl Run {
    fn new(
        id: RunId,
        name: &str,
        given_name: &str,
        side: Option<&str>,
        logs: Vec<Arc<AnalysedLog>>,
        links: &chain::Links,
    ) -> Self {
        let attempts = chain::attempts(&logs, links);
        let current = attempts.last().map_or(&[][..], Vec::as_slice);
        let rank_table = RankTable::of(current);

        let (name, given_name, side) = (name.into(), given_name.into(), side.map(String::from));
        Self {
            id,
            name,
            given_name,
            side,
            logs,
            attempts,
            rank_table,
        }
    }

    pub(crate) fn speed(&self) -> Option<&Speed> {
        self.timed_log()?.speed.as_ref()
    }

    /// The log that speaks for the run's speed. Ranks wait for each other, so any that is whole will do.
    pub(crate) fn timed_log(&self) -> Option<&AnalysedLog> {
        let length =
            |log: &&AnalysedLog| log.speed.as_ref().map(|speed| speed.series.samples.len());
        self.attempts.iter().rev().find_map(|logs| {
            logs.iter()
                .rev()
                .map(|log| &**log)
                .filter(|log| log.speed.is_some())
                .max_by_key(length)
        })
    }
}

pub(crate) fn group(logs: &[Arc<AnalysedLog>], settings: &Settings) -> Vec<Run> {
    // A launcher's log, which has no steps, joins the one job of many files in its folder.
    let mut jobs_in_folder: FxHashMap<&str, Option<&str>> = FxHashMap::default();
    for Naming { run, folder, .. } in logs
        .iter()
        .map(|log| &log.naming)
        .filter(|naming| naming.is_part)
    {
        let only = jobs_in_folder.entry(folder).or_insert(Some(run));
        *only = only.filter(|other| other == run);
    }
    let mut members: Vec<(Key, Vec<Arc<AnalysedLog>>)> = Vec::new();
    let mut positions: FxHashMap<Key, usize> = FxHashMap::default();
    for log in logs {
        let host_job = jobs_in_folder
            .get(log.naming.folder.as_str())
            .copied()
            .flatten()
            .filter(|_| log.speed.is_none());
        let key = (
            side_of(&*log.path, settings),
            host_job.unwrap_or(&log.naming.run),
        );
        let position = *positions.entry(key).or_insert_with(|| {
            members.push((key, Vec::new()));
            members.len() - 1
        });
        members[position].1.push(Arc::clone(log));
    }
    let links = chain::join(&mut members);
    let full_names: Vec<&str> = members
        .iter()
        .map(|((_, key), logs)| {
            if logs.len() == 1 && !logs[0].naming.is_part {
                &*logs[0].path
            } else {
                key
            }
        })
        .collect();
    let names = shortest_names(&full_names)
        .into_iter()
        .map(|name| if name.is_empty() { "The job" } else { name });

    // The user's own grouping goes by the names that are shown.
    let mut named: Vec<(Key, &str, Vec<Arc<AnalysedLog>>)> = Vec::new();
    positions.clear();
    for (given_name, ((side, _), logs)) in names.zip(&members) {
        for log in logs {
            let given_name = settings
                .runs
                .run_of_log
                .get(&*log.path)
                .map(String::as_str)
                .unwrap_or(given_name);
            let key = (
                *side,
                settings
                    .runs
                    .names
                    .get(given_name)
                    .map(String::as_str)
                    .unwrap_or(given_name),
            );
            let position = *positions.entry(key).or_insert_with(|| {
                named.push((key, given_name, Vec::new()));
                named.len() - 1
            });
            named[position].2.push(Arc::clone(log));
        }
    }
    named
        .into_iter()
        .enumerate()
        .map(|(index, ((side, name), given_name, logs))| {
            Run::new(RunId(index), name, given_name, side, logs, &links)
        })
        .collect()
}

/// A side, and a name within it.
type Key<'a> = (Option<&'a str>, &'a str);

/// That of the nearest path above the log's.
fn side_of<'a>(path: &str, settings: &'a Settings) -> Option<&'a str> {
    let holds = |root: &str| {
        path.strip_prefix(root.trim_end_matches('/'))
            .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    };
    settings
        .runs
        .sides
        .iter()
        .filter(|(root, _)| holds(root))
        .max_by_key(|(root, _)| root.len())
        .map(|(_, side)| side.as_str())
}

/// Every log, and the runs that they make up.
pub(crate) struct Runs {
    /// In the order of their paths.
    pub logs: Vec<Arc<AnalysedLog>>,
    pub all: Vec<Run>,
}

impl Runs {
    pub(crate) fn new(files: &[Arc<ParsedFile>], settings: &Settings) -> Self {
        let mut logs: Vec<AnalysedLog> = files_of::<LogFormat>(files)
            .iter()
            .map(|file| AnalysedLog::new(file, settings))
            .collect();
        hosts::find_hosts(&mut logs);
        let logs: Vec<_> = logs.into_iter().map(Arc::new).collect();
        let all = group(&logs, settings);
        Self { logs, all }
    }

    pub(crate) fn of_log(&self, path: &str) -> Option<&Run> {
        self.all
            .iter()
            .find(|run| run.logs.iter().any(|log| &*log.path == path))
    }
}

impl Index<RunId> for Runs {
    type Output = Run;

    fn index(&self, id: RunId) -> &Run {
        &self.all[id.0]
    }
}
