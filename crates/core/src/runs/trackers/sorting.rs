//! Gives each tracker's file its home, and sorts the logs into those to analyse and the others.

use std::sync::Arc;

use joblens_report::text::file_name;
use rustc_hash::FxHashSet;

use super::asides::{asides_among, evaluated_by_trainers, values_in};
use super::paths;
use super::places::Places;
use super::{Home, Homes};
use crate::formats::log::{Log, LogFormat};
use crate::formats::{File, ParsedFile, files_of};
use crate::runs::folders::parent;
use crate::runs::group_in_order;

/// A file that belongs to a run and may give it settings, but is none of its logs.
pub(in crate::runs) struct Aside {
    pub file: File<Log>,
    pub home: Home,
}

/// All logs, sorted into those to analyse and those that are set aside.
#[derive(Default)]
pub(in crate::runs) struct SortedLogs {
    /// The logs to analyse, in the order of their paths.
    pub logs: Vec<File<Log>>,
    pub asides: Vec<Aside>,
    pub homes: Homes,
}

impl SortedLogs {
    pub(in crate::runs) fn new(files: &[Arc<ParsedFile>]) -> Self {
        let mut logs = files_of::<LogFormat>(files);
        let places = Places::new(files, &logs);
        let homes: Vec<Option<Home>> = logs.iter().map(|log| places.home_of(log)).collect();
        let labelled: Vec<_> = logs.iter().map(|log| places.labelled(log)).collect();
        for (log, labelled) in logs.iter_mut().zip(labelled) {
            log.content = labelled.map_or(Arc::clone(&log.content), Arc::new);
        }

        let housed = homes.iter().zip(&logs);
        let by_home = group_in_order(housed.filter_map(|(home, log)| Some((home.as_ref()?, log))));
        let linked = by_home
            .iter()
            .filter(|(home, _)| paths::wandb_id(&home.folder).is_some());
        let linked: FxHashSet<_> = linked.map(|(home, logs)| link_key(home, logs)).collect();
        let evaluated = evaluated_by_trainers(&by_home);
        let mut dropped: FxHashSet<&Home> = FxHashSet::default();
        let mut set_aside: FxHashSet<&str> = FxHashSet::default();
        for (home, logs) in &by_home {
            let is_link =
                file_name(&home.folder) == "latest-run" && linked.contains(&link_key(home, logs));
            let mut tracked = logs.iter().filter_map(|log| log.content.tracked.as_ref());
            if is_link || tracked.any(|tracked| tracked.is_deleted) {
                dropped.insert(home);
            }
            set_aside.extend(asides_among(logs).into_iter().map(|log| &*log.path));
        }

        let above_trials = logs.iter().filter(|log| places.is_empty_above_trials(log));
        set_aside.extend(above_trials.map(|log| &*log.path));

        let mut sorted = Self::default();
        for (file, home) in logs.iter().cloned().zip(&homes) {
            match home.clone() {
                None => sorted.logs.push(file),
                Some(home) if dropped.contains(&home) => {}
                Some(home) if evaluated.contains_key(&home) => {
                    let home = evaluated[&home].clone();
                    sorted.asides.push(Aside { file, home });
                }
                Some(home) if set_aside.contains(&*file.path) => {
                    sorted.asides.push(Aside { file, home });
                }
                Some(home) => {
                    sorted.homes.of_logs.insert(Arc::clone(&file.path), home);
                    sorted.logs.push(file);
                }
            }
        }
        sorted.homes.names = files.iter().filter_map(|file| mlflow_name(file)).collect();
        sorted
    }
}

/// What a folder has in common with a link to it: its place, and how much it holds.
fn link_key<'a>(home: &'a Home, logs: &[&'a File<Log>]) -> (&'a str, Vec<(&'a str, u64)>) {
    let held = logs
        .iter()
        .map(|log| (file_name(&log.path), values_in(&log.content)));
    (parent(&home.folder), held.collect())
}

/// Older releases of MLflow keep a run's name only among its tags.
fn mlflow_name(file: &ParsedFile) -> Option<(String, String)> {
    let folder = file.path.strip_suffix("/tags/mlflow.runName")?;
    let (_, (name, _)) = file.glance.as_ref()?.settings.by_name().pop_first()?;
    Some((folder.into(), name.into()))
}
