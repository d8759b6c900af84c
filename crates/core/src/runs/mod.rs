//! Studies each log, and groups the logs of one job into a run.

mod naming;

use joblens_report::text::shortest_names;
use joblens_report::{Knob, Settings};
use rustc_hash::FxHashMap;

use self::naming::{Naming, naming};
use crate::health::{Fate, Verdict};
use crate::logs::{Format, Log, Variable};
use crate::throughput::{self, Speed};

/// A log with all that follows from it alone.
pub(crate) struct Studied<'a> {
    pub path: &'a str,
    pub log: &'a Log,
    pub naming: Naming,
    pub formats: Vec<&'static Format>,
    pub variables: Vec<Variable<'a>>,
    pub speed: Option<Speed<'a>>,
    pub fate: Fate<'a>,
}

impl<'a> Studied<'a> {
    pub(crate) fn new(path: &'a str, log: &'a Log, settings: &Settings) -> Self {
        let (formats, variables, naming) = (log.formats(), log.variables(), naming(path));
        let speed = Speed::of(path, &variables, &formats, settings);
        let headline = speed.as_ref().map(|speed| &variables[speed.variable]).filter(|variable| variable.is_series());
        let fate = Fate::of(path, log, &variables, headline.or(throughput::progress(&variables)), naming.rank);
        Self { path, log, naming, formats, variables, speed, fate }
    }
}

/// The logs of one job.
pub(crate) struct Run<'a> {
    pub name: String,
    /// The name before the user changed it.
    pub given_name: String,
    /// The side of a comparison that the user put it on.
    pub side: Option<String>,
    pub logs: Vec<&'a Studied<'a>>,
    pub verdict: Verdict<'a>,
}

impl<'a> Run<'a> {
    pub(crate) fn speed(&self) -> Option<&'a Speed<'a>> {
        self.timed_log()?.speed.as_ref()
    }

    /// The log that speaks for the run's speed. Ranks wait for each other, so any that is whole will do.
    pub(crate) fn timed_log(&self) -> Option<&'a Studied<'a>> {
        let merit = |log: &&Studied| (log.naming.attempt, log.speed.as_ref().map(|speed| speed.series.samples.len()));
        self.logs.iter().rev().copied().filter(|log| log.speed.is_some()).max_by_key(merit)
    }
}

pub(crate) fn group<'a>(logs: &'a [Studied<'a>], settings: &Settings) -> Vec<Run<'a>> {
    // A launcher's log, which has no steps, joins the one job of many files in its folder.
    let mut jobs_in_folder: FxHashMap<&str, Option<&str>> = FxHashMap::default();
    for Naming { run, folder, .. } in logs.iter().map(|log| &log.naming).filter(|naming| naming.is_part) {
        let only = jobs_in_folder.entry(folder).or_insert(Some(run));
        *only = only.filter(|other| other == run);
    }
    let mut members: Vec<(Key, Vec<&Studied>)> = Vec::new();
    let mut positions: FxHashMap<Key, usize> = FxHashMap::default();
    for log in logs {
        let host_job =
            jobs_in_folder.get(log.naming.folder.as_str()).copied().flatten().filter(|_| log.speed.is_none());
        let key = (side_of(log.path, settings), host_job.unwrap_or(&log.naming.run));
        let position = *positions.entry(key).or_insert_with(|| {
            members.push((key, Vec::new()));
            members.len() - 1
        });
        members[position].1.push(log);
    }
    let full_names: Vec<&str> = members
        .iter()
        .map(|((_, key), logs)| if logs.len() == 1 && !logs[0].naming.is_part { logs[0].path } else { key })
        .collect();
    let names = shortest_names(&full_names).into_iter().map(|name| if name.is_empty() { "The job" } else { name });

    // The user's own grouping goes by the names that are shown.
    let mut named: Vec<(Key, &str, Vec<&Studied>)> = Vec::new();
    positions.clear();
    for (given_name, ((side, _), logs)) in names.zip(&members) {
        for log in logs {
            let given_name = settings.get(Knob::Run, log.path).unwrap_or(given_name);
            let key = (*side, settings.get(Knob::RunName, given_name).unwrap_or(given_name));
            let position = *positions.entry(key).or_insert_with(|| {
                named.push((key, given_name, Vec::new()));
                named.len() - 1
            });
            named[position].2.push(log);
        }
    }
    let run = |((side, name), given_name, logs): (Key, &str, Vec<&'a Studied<'a>>)| Run {
        name: name.into(),
        given_name: given_name.into(),
        side: side.map(String::from),
        verdict: Verdict::of(&logs),
        logs,
    };
    named.into_iter().map(run).collect()
}

/// A side, and a name within it.
type Key<'a> = (Option<&'a str>, &'a str);

/// That of the nearest path above the log's.
fn side_of<'a>(path: &str, settings: &'a Settings) -> Option<&'a str> {
    let holds = |root: &str| {
        path.strip_prefix(root.trim_end_matches('/')).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    };
    settings.all(Knob::Side).filter(|(root, _)| holds(root)).max_by_key(|(root, _)| root.len()).map(|(_, side)| side)
}
