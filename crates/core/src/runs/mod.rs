//! Studies each log, and groups the logs of one job into a run.

pub(crate) mod chain;
mod hosts;
pub(crate) mod rank_table;

use crate::analysis::legacy::{leak, leaked};
use crate::formats::ParsedFile;
use crate::source::naming::naming;
use joblens_report::Settings;
use joblens_report::text::{file_name, shortest_names};
use rustc_hash::FxHashMap;
use std::sync::Arc;

pub(crate) use self::rank_table::{Rank, RankTable};
use crate::analysis::health::completion::ProcessRole;
use crate::analysis::health::saves::Saves;
use crate::analysis::health::verdict::Verdict;
use crate::formats::log::{Framework, Log, Series};
use crate::log_facts::metrics::Metric;
use crate::log_facts::outcome::LogOutcome;
use crate::log_facts::speed::Speed;
use crate::source::naming::Naming;
use crate::source::{for_report, naming};

/// A log with all that follows from it alone.
pub(crate) struct AnalysedLog<'a> {
    pub path: &'a str,
    pub log: &'a Log,
    pub naming: Naming,
    pub formats: Vec<&'static Framework>,
    pub metrics: Vec<Metric<'a>>,
    pub speed: Option<Speed<'a>>,
    /// The series that shows how far it got.
    pub progress: Option<&'a Series>,
    pub role: Option<ProcessRole>,
    pub outcome: LogOutcome<'a>,
}

pub(crate) fn study<'a>(logs: &[(&'a str, &'a Log)], settings: &Settings) -> Vec<AnalysedLog<'a>> {
    let mut logs: Vec<AnalysedLog> = logs
        .iter()
        .map(|(path, log)| AnalysedLog::new(path, log, settings))
        .collect();
    hosts::find_hosts(&mut logs);
    logs
}

impl<'a> AnalysedLog<'a> {
    fn new(path: &'a str, log: &'a Log, settings: &Settings) -> Self {
        let (formats, metrics, mut naming) = (log.formats(), log.metrics(), naming(path));
        let speed = Speed::of(path, &metrics, &formats, settings);
        let headline = speed
            .as_ref()
            .map(|speed| &metrics[speed.metric])
            .filter(|metric| metric.is_series());
        let progress = headline
            .or(crate::log_facts::speed::headline::progress(&metrics))
            .map(Metric::main);
        let role = ProcessRole::of(file_name(path), log, &formats, settings);
        if role.is_some() {
            // Workers and their parameter servers are one job, whatever their names.
            (naming.run, naming.is_part) = (naming.folder.clone(), true);
        }
        let outcome = LogOutcome::of(path, log, &metrics, progress, naming.rank, role);
        Self {
            path,
            log,
            naming,
            formats,
            metrics,
            speed,
            progress,
            role,
            outcome,
        }
    }

    /// The last with words in it.
    pub(crate) fn last_line(&self) -> Option<(u64, String)> {
        let process = self
            .log
            .processes
            .iter()
            .filter(|process| process.last_line > 0)
            .max_by_key(|process| process.last_line)?;
        Some((process.last_line, for_report(&process.last_text, 400)))
    }

    pub(crate) fn last_time(&self) -> Option<f64> {
        let times = self
            .log
            .processes
            .iter()
            .filter_map(|process| process.last_time);
        times
            .max_by_key(|(offset, _)| *offset)
            .map(|(_, time)| time)
    }
}

/// The logs of one job.
pub(crate) struct Run<'a> {
    pub name: String,
    /// The name before the user changed it.
    pub given_name: String,
    /// The side of a comparison that the user put it on.
    pub side: Option<String>,
    pub logs: Vec<&'a AnalysedLog<'a>>,
    /// The logs of each restart or requeue that has files of its own, in order. The verdict is on the last.
    pub attempts: Vec<Vec<&'a AnalysedLog<'a>>>,
    pub rank_table: RankTable<'a>,
    pub verdict: Verdict<'a>,
    pub saves: Saves<'a>,
}

impl<'a> Run<'a> {
    fn new(
        name: &str,
        given_name: &str,
        side: Option<&str>,
        logs: Vec<&'a AnalysedLog<'a>>,
        links: &chain::Links,
    ) -> Self {
        let attempts = chain::attempts(&logs, links);
        let current = attempts.last().map_or(&[][..], Vec::as_slice);
        let rank_table = RankTable::of(current);
        let verdict = Verdict::of(current, &rank_table);
        let saves = Saves::of(&attempts, &verdict);
        let (name, given_name, side) = (name.into(), given_name.into(), side.map(String::from));
        Self {
            name,
            given_name,
            side,
            logs,
            attempts,
            rank_table,
            verdict,
            saves,
        }
    }

    pub(crate) fn speed(&self) -> Option<&'a Speed<'a>> {
        self.timed_log()?.speed.as_ref()
    }

    /// The log that speaks for the run's speed. Ranks wait for each other, so any that is whole will do.
    pub(crate) fn timed_log(&self) -> Option<&'a AnalysedLog<'a>> {
        let length =
            |log: &&AnalysedLog| log.speed.as_ref().map(|speed| speed.series.samples.len());
        let timed = |logs: &Vec<&'a AnalysedLog<'a>>| {
            logs.iter()
                .rev()
                .copied()
                .filter(|log| log.speed.is_some())
                .max_by_key(length)
        };
        self.attempts.iter().rev().find_map(timed)
    }
}

pub(crate) fn group<'a>(logs: &'a [AnalysedLog<'a>], settings: &Settings) -> Vec<Run<'a>> {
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
    let mut members: Vec<(Key, Vec<&AnalysedLog>)> = Vec::new();
    let mut positions: FxHashMap<Key, usize> = FxHashMap::default();
    for log in logs {
        let host_job = jobs_in_folder
            .get(log.naming.folder.as_str())
            .copied()
            .flatten()
            .filter(|_| log.speed.is_none());
        let key = (
            side_of(log.path, settings),
            host_job.unwrap_or(&log.naming.run),
        );
        let position = *positions.entry(key).or_insert_with(|| {
            members.push((key, Vec::new()));
            members.len() - 1
        });
        members[position].1.push(log);
    }
    let links = chain::join(&mut members);
    let full_names: Vec<&str> = members
        .iter()
        .map(|((_, key), logs)| {
            if logs.len() == 1 && !logs[0].naming.is_part {
                logs[0].path
            } else {
                key
            }
        })
        .collect();
    let names = shortest_names(&full_names)
        .into_iter()
        .map(|name| if name.is_empty() { "The job" } else { name });

    // The user's own grouping goes by the names that are shown.
    let mut named: Vec<(Key, &str, Vec<&AnalysedLog>)> = Vec::new();
    positions.clear();
    for (given_name, ((side, _), logs)) in names.zip(&members) {
        for log in logs {
            let given_name = settings
                .runs
                .run_of_log
                .get(log.path)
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
            named[position].2.push(log);
        }
    }
    named
        .into_iter()
        .map(|((side, name), given_name, logs)| Run::new(name, given_name, side, logs, &links))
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

// TEMPORARY: it must own its result.
pub(crate) struct Runs {
    pub logs: &'static [AnalysedLog<'static>],
    pub all: &'static [Run<'static>],
}

impl Runs {
    pub(crate) fn new(files: &[Arc<ParsedFile>], settings: &Settings) -> Self {
        let logs = leak(study(
            leaked::<crate::formats::log::LogFormat>(files),
            settings,
        ));
        Self {
            logs,
            all: leak(group(logs, settings)),
        }
    }

    pub(crate) fn of_log(&self, path: &str) -> Option<&Run<'static>> {
        self.all
            .iter()
            .find(|run| run.logs.iter().any(|log| log.path == path))
    }
}
