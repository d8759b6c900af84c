//! Finds the home of a tracker's file, from the folders in which trackers have written.

use std::sync::Arc;

use joblens_report::text::file_name;
use rustc_hash::{FxHashMap, FxHashSet};

use super::paths;
use super::{Home, Layout};
use crate::formats::log::Log;
use crate::formats::{File, ParsedFile};
use crate::runs::folders::{nearest_folders, parent};
use crate::source::trackers::WANDB_CONSOLE;
use crate::source::trackers::listing::Tracker;

/// The Trainer's event files lie at most this many folders below its output folder.
const MAX_DEPTH_OF_EVENTS: usize = 2;

/// The folders in which trackers have written.
pub(super) struct Places {
    of_trainers: FxHashSet<String>,
    /// For each folder with event files, whether they or their parts have a curve.
    of_events: FxHashMap<String, bool>,
    /// For each folder, how many of the event files in its subfolders are only a summary.
    summaries_below: FxHashMap<String, usize>,
}

impl Places {
    pub(super) fn new(files: &[Arc<ParsedFile>], logs: &[File<Log>]) -> Self {
        let states = logs.iter().filter(|log| is_of(Tracker::Trainer, log));
        let paths = files.iter().map(|file| file.path.as_str());
        let arguments = paths.filter(|path| file_name(path) == "training_args.bin");
        let of_trainers = states.map(|log| &*log.path).chain(arguments);
        let mut places = Self {
            of_trainers: of_trainers
                .map(|path| paths::trainer_folder(path).into())
                .collect(),
            of_events: FxHashMap::default(),
            summaries_below: FxHashMap::default(),
        };
        for log in logs.iter().filter(|log| is_of(Tracker::TensorBoard, log)) {
            let folder = parent(&log.path);
            *places.of_events.entry(folder.into()).or_default() |= log.content.length() > 1;
            if is_summary(&log.content) {
                let above = parent(folder).into();
                *places.summaries_below.entry(above).or_default() += 1;
            }
        }
        let parts = logs
            .iter()
            .filter(|log| is_of(Tracker::TensorBoard, log) && places.is_part(log));
        let with_curves: Vec<_> = parts.filter(|log| log.content.length() > 1).collect();
        for log in with_curves {
            if let Some(has_curves) = places.of_events.get_mut(parent(parent(&log.path))) {
                *has_curves = true;
            }
        }
        places
    }

    /// A writer that only notes the results of trials leaves an empty file above them.
    pub(super) fn is_empty_above_trials(&self, log: &File<Log>) -> bool {
        is_of(Tracker::TensorBoard, log)
            && log.content.series.is_empty()
            && log.content.arguments.is_empty()
            && self.summaries_below.contains_key(parent(&log.path))
    }

    pub(super) fn home_of(&self, log: &File<Log>) -> Option<Home> {
        let path = &*log.path;
        let (layout, folder) = match log.content.tracker() {
            Some(Tracker::Wandb) => (Layout::Wandb, paths::wandb_folder(path).unwrap_or(path)),
            Some(Tracker::Trainer) => (Layout::Trainer, paths::trainer_folder(path)),
            Some(Tracker::Mlflow) if log.content.tracked.as_ref()?.id.is_none() => {
                (Layout::Mlflow, paths::mlflow_folder(path))
            }
            Some(Tracker::Mlflow) if path.ends_with("meta.yaml") => (Layout::Mlflow, parent(path)),
            Some(Tracker::Mlflow) => (Layout::Mlflow, path),
            Some(Tracker::TensorBoard) => self.home_of_events(log),
            None if file_name(path) == WANDB_CONSOLE => {
                let file = Some(parent(path)).filter(|folder| folder.ends_with(".wandb"));
                (Layout::Wandb, paths::wandb_folder(path).or(file)?)
            }
            None if log.content.is_metrics_table() && paths::is_lightning_version(parent(path)) => {
                (Layout::Table, parent(path))
            }
            None => return None,
        };
        let folder = folder.into();
        Some(Home { folder, layout })
    }

    fn home_of_events<'a>(&self, log: &'a File<Log>) -> (Layout, &'a str) {
        let own_folder = parent(&log.path);
        let above = parent(own_folder);
        // One writer may note the results of many trials, each of which is then a run.
        let is_summary_of_parent = is_summary(&log.content)
            && self.of_events.get(above) == Some(&true)
            && self.summaries_below.get(above) == Some(&1);
        let is_part = is_summary_of_parent || self.is_part(log);
        let folder = if is_part { above } else { own_folder };
        let mut near = nearest_folders(folder, MAX_DEPTH_OF_EVENTS);
        match near.find(|above| self.of_trainers.contains(*above)) {
            Some(output) => (Layout::Trainer, output),
            None => (Layout::Events, folder),
        }
    }

    /// Whether an event file has one phase or one curve of a run. Keras writes `train` beside
    /// `validation`, and `add_scalars` a folder for each curve, whose name begins with the tag.
    fn is_part(&self, log: &File<Log>) -> bool {
        let folder = parent(&log.path);
        let name = file_name(folder);
        let has_sibling = |other: &str| {
            let path = format!("{}{other}", &folder[..folder.len() - name.len()]);
            self.of_events.contains_key(&path)
        };
        let has_main_file = !folder.is_empty() && self.of_events.contains_key(parent(folder));
        match name {
            "train" | "training" => true,
            "val" | "valid" | "validation" | "eval" | "test" => {
                has_main_file || has_sibling("train") || has_sibling("training")
            }
            _ => has_main_file && curve_in_name(name, &log.content).is_some(),
        }
    }

    /// The log of a part with its folder in its labels, since the parts share their tags.
    pub(super) fn labelled(&self, log: &File<Log>) -> Option<Log> {
        let name = file_name(parent(&log.path));
        if !is_of(Tracker::TensorBoard, log)
            || !self.is_part(log)
            || matches!(name, "train" | "training")
        {
            return None;
        }
        Some(match curve_in_name(name, &log.content) {
            Some(curve) => log.content.relabelled(|tag| format!("{tag}/{curve}")),
            None => log.content.relabelled(|tag| format!("{name}/{tag}")),
        })
    }
}

/// Gives `val` for the folder `loss_val` of a file whose only tag is `loss`.
fn curve_in_name<'a>(name: &'a str, log: &Log) -> Option<&'a str> {
    let [only] = &log.series[..] else {
        return None;
    };
    let tag = only.name.label.replace('/', "_");
    name.strip_prefix(&tag)?.strip_prefix('_')
}

pub(super) fn is_of(tracker: Tracker, log: &File<Log>) -> bool {
    log.content.tracker() == Some(tracker)
}

/// Whether it has settings and no curve, like the files that `add_hparams` writes.
pub(super) fn is_summary(log: &Log) -> bool {
    log.length() <= 1 && !log.arguments.is_empty()
}
