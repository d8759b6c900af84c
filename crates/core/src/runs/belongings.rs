//! Gives each run the checkpoints and the configuration files that lie in its folders.
//!
//! A file that could be of several runs is of none, since a wrong checkpoint or setting is worse
//! than a missing one.

use std::collections::BTreeSet;
use std::sync::Arc;

use joblens_report::text::{file_name, natural_order};
use rustc_hash::FxHashMap;

use super::folders::{folders_above, nearest_folders, parent};
use super::settings::{Authority, SettingsFile};
use super::trackers::{Aside, Home, Homes, Layout, is_generic, telling_folder, tracker_id};
use super::{Run, Stored, on_disk, only};
use crate::common::pattern::pattern;
use crate::formats::ParsedFile;
use crate::log_facts::Position;
use crate::source::naming::without_stream;
use crate::source::plain_name;
use crate::source::trackers::listing::Tracker;

/// A run's logs lie at most this many folders below the one that has its other files.
const MAX_DEPTH: usize = 2;

/// The positions of the runs that each key leads to.
type Index<'a> = FxHashMap<&'a str, BTreeSet<usize>>;

pub(super) fn attach(
    files: &[Arc<ParsedFile>],
    asides: Vec<Aside>,
    homes: &Homes,
    runs: &mut [Run],
) {
    let owners = Owners::new(runs, homes);
    let asides: Vec<_> = asides
        .into_iter()
        .filter_map(|aside| Some((owners.of_aside(&aside)?, aside.file)))
        .collect();
    let checkpoints: Vec<_> = on_disk::find(files)
        .into_iter()
        .filter_map(|stored| Some((owners.of_checkpoint(&stored.path)?, stored)))
        .collect();
    let settings: Vec<_> = files
        .iter()
        .filter_map(|file| owners.of_settings(file))
        .collect();

    for (run, file) in asides {
        runs[run].attachments.asides.push(file);
    }
    for (run, file) in settings {
        runs[run].attachments.settings.push(file);
    }
    for (run, stored) in checkpoints {
        runs[run].attachments.checkpoints.push(stored);
    }
    runs.iter_mut().for_each(put_in_order);
}

/// A bare number in a checkpoint's name is an epoch if the run has had so many, and else a step.
fn put_in_order(run: &mut Run) {
    let positions = run.logs.iter().map(|log| log.outcome.position);
    let last_epoch = positions
        .reduce(Position::further)
        .and_then(|position| position.epoch);
    let checkpoints = &mut run.attachments.checkpoints;
    let numbers = checkpoints
        .iter()
        .filter_map(|checkpoint| checkpoint.bare_number);
    let are_epochs = numbers
        .reduce(f64::max)
        .zip(last_epoch)
        .is_some_and(|(highest, last)| highest <= last + 1.0);
    for checkpoint in checkpoints.iter_mut() {
        if checkpoint.step.or(checkpoint.epoch).is_some() {
            continue;
        }
        if are_epochs {
            checkpoint.epoch = checkpoint.bare_number;
        } else {
            checkpoint.step = checkpoint.bare_number;
        }
    }
    let place = |checkpoint: &Stored| {
        let number = checkpoint.step.or(checkpoint.epoch);
        (
            checkpoint.step.is_some(),
            number.map(|number| number as u64),
        )
    };
    checkpoints.sort_by(|a, b| natural_order(&a.path, &b.path));
    checkpoints.sort_by_key(place);
}

/// Finds the run that a file belongs to.
struct Owners<'a> {
    runs: &'a [Run],
    by_home: FxHashMap<&'a Home, BTreeSet<usize>>,
    by_home_folder: Index<'a>,
    /// By each folder that has their logs in it or a little below.
    by_folder: Index<'a>,
    /// By the name of the folder that their logs say they saved to, and by their trackers' ids.
    by_output: Index<'a>,
}

impl<'a> Owners<'a> {
    fn new(runs: &'a [Run], homes: &'a Homes) -> Self {
        let mut owners = Self {
            runs,
            by_home: FxHashMap::default(),
            by_home_folder: Index::default(),
            by_folder: Index::default(),
            by_output: Index::default(),
        };
        for (position, run) in runs.iter().enumerate() {
            let add =
                |index: &mut Index<'a>, key| _ = index.entry(key).or_default().insert(position);
            for log in &run.logs {
                let home = homes.of(log);
                if let Some(home) = home {
                    owners.by_home.entry(home).or_default().insert(position);
                    add(&mut owners.by_home_folder, home.folder.as_str());
                }
                // An output folder is a run's own, so what lies above it is not.
                let (folder, depth) = match home {
                    Some(home) if home.layout == Layout::Trainer => (&home.folder, 0),
                    Some(home) => (&home.folder, MAX_DEPTH),
                    None => (&log.naming.folder, MAX_DEPTH),
                };
                for above in nearest_folders(folder, depth) {
                    add(&mut owners.by_folder, above);
                }
                let places = log.saves.iter().filter_map(|save| save.location.as_deref());
                let outputs = places.filter_map(|place| telling_folder(parent(place)));
                for key in outputs.chain(tracker_id(log)) {
                    add(&mut owners.by_output, key);
                }
            }
        }
        owners
    }

    /// Of several runs in one output folder, the Trainer's files are of the one that has its state.
    fn one_of(&self, candidates: &BTreeSet<usize>) -> Option<usize> {
        let has_state = |run: &usize| {
            let mut logs = self.runs[*run].logs.iter();
            logs.any(|log| log.log.tracker() == Some(Tracker::Trainer))
        };
        only(candidates.iter().copied())
            .or_else(|| only(candidates.iter().copied().filter(has_state)))
    }

    fn of_aside(&self, aside: &Aside) -> Option<usize> {
        let candidates = self.by_home.get(&aside.home)?;
        let folder = parent(&aside.file.path);
        let is_near = |run: &usize| {
            let mut logs = self.runs[*run].logs.iter();
            logs.any(|log| [folder, parent(folder)].contains(&parent(&log.path)))
        };
        let is_state = aside.file.content.tracker() == Some(Tracker::Trainer);
        if candidates.len() == 1 || is_state {
            self.one_of(candidates)
        } else {
            only(candidates.iter().copied().filter(is_near))
        }
    }

    /// The run in this folder, or in the nearest above it if those between have generic names.
    fn of_folder(&self, folder: &str) -> Option<usize> {
        for above in folders_above(folder) {
            if let Some(candidates) = self.by_home_folder.get(above) {
                return self.one_of(candidates);
            }
            if let Some(candidates) = self.by_folder.get(above) {
                return only(candidates).copied();
            }
            if !is_generic(above) {
                break;
            }
        }
        None
    }

    fn of_checkpoint(&self, path: &str) -> Option<usize> {
        let folder = parent(path);
        let named = || only(self.by_output.get(telling_folder(folder)?)?.iter().copied());
        self.of_folder(folder).or_else(named)
    }

    fn of_settings(&self, file: &ParsedFile) -> Option<(usize, SettingsFile)> {
        let glance = file
            .glance
            .as_ref()
            .filter(|glance| !glance.settings.is_empty())?;
        let path = file.path.as_str();
        let name = plain_name(path);
        let of_mlflow = pattern!(r"(?:^|/)[0-9a-f]{32}/params/").find(path.as_bytes());
        let is_in_checkpoint = file_name(parent(path)).starts_with("checkpoint-");
        let (run, authority) = if let Some(found) = of_mlflow {
            let folder = &path[..found.end() - "/params/".len()];
            let candidates = self.by_home_folder.get(folder)?;
            (self.one_of(candidates)?, Authority::Tracker)
        } else if name == "training_args.bin" {
            (self.of_checkpoint(path)?, Authority::Tracker)
        } else if name == "hparams.yaml" || path.ends_with("files/config.yaml") {
            (self.of_folder(parent(path))?, Authority::Tracker)
        } else if is_named_settings(&name) && !is_in_checkpoint {
            (self.of_folder(parent(path))?, Authority::Configuration)
        } else {
            (self.of_namesake(path)?, Authority::Configuration)
        };
        let file = SettingsFile {
            path: path.into(),
            glance: Arc::clone(glance),
            authority,
        };
        Some((run, file))
    }

    /// The run whose log is `a.log`, for the `a.yaml` or `a_config.json` beside it.
    fn of_namesake(&self, path: &str) -> Option<usize> {
        let ending = pattern!(r"(?:[-_.](?:config|cfg|args|hparams|params))?\.(?:ya?ml|json)$");
        let stem = &path[..ending.find(path.as_bytes())?.start()];
        let has_namesake = |run: &usize| {
            let mut logs = self.runs[*run].logs.iter();
            logs.any(|log| without_stream(&log.path) == stem)
        };
        let candidates = self.by_folder.get(parent(path))?;
        only(candidates.iter().copied().filter(has_namesake))
    }
}

/// Whether a name is one under which programs save the settings of a run.
fn is_named_settings(name: &str) -> bool {
    let names = pattern!(
        r"(?x) ^ (?: (?:train(?:ing)?|run|exp(?:eriment)?|adapter|resolved) [-_] )?
            (?: config | configuration | cfg | args | arguments | params | hparams | opts? | options
              | settings | hyp | hyperparameters | flags ) \. (?: ya?ml | json ) $"
    );
    names.is_match(name.as_bytes())
}
