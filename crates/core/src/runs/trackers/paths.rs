//! What the paths of trackers' files say.

use joblens_report::text::file_name;

use crate::common::pattern::pattern;
use crate::runs::folders::{folders_above, parent};

/// The folder of the W&B run that a path lies in.
pub(super) fn wandb_folder(path: &str) -> Option<&str> {
    let of_run = pattern!(r"^(?:(?:offline-|dry)?run-\d{8}_\d{6}-.+|latest-run)$");
    folders_above(parent(path)).find(|folder| of_run.is_match(file_name(folder).as_bytes()))
}

/// The id at the end of the name of a W&B run's folder.
pub(super) fn wandb_id(folder: &str) -> Option<&str> {
    let (_, dated) = file_name(folder).split_once("run-")?;
    Some(dated.split_once('-')?.1)
}

/// The folder of the run in MLflow's file store that a file of metrics belongs to.
pub(super) fn mlflow_folder(path: &str) -> &str {
    let found = pattern!(r"(?:^|/)[0-9a-f]{32}/metrics/").find(path.as_bytes());
    found.map_or("", |found| &path[..found.end() - "/metrics/".len()])
}

/// The output folder of the Trainer that wrote a file, which may be in one of its checkpoints.
pub(super) fn trainer_folder(path: &str) -> &str {
    let folder = parent(path);
    let of_checkpoint = pattern!(r"^(?:(?:tmp-)?checkpoint-\d+|last-checkpoint)$");
    let is_in_checkpoint = of_checkpoint.is_match(file_name(folder).as_bytes());
    if is_in_checkpoint {
        parent(folder)
    } else {
        folder
    }
}

pub(super) fn is_lightning_version(folder: &str) -> bool {
    pattern!(r"^version_\d+$").is_match(file_name(folder).as_bytes())
}

/// Whether a folder's name says what it holds, and not whose it is.
pub(in crate::runs) fn is_generic(folder: &str) -> bool {
    let generic = pattern!(
        r"(?ix) ^ (?: \. | \.hydra | files | params | artifacts | out | outputs? | results? | logs?
            | (?:saved?[-_]?|model[-_]?)? (?: checkpoints? | ckpts? | chkpts? | models? | weights
                                            | snapshots? | saves? )
            | (?:tmp-)? checkpoint-\d+ ) $"
    );
    generic.is_match(file_name(folder).as_bytes())
}

/// The name of the nearest folder that is not generic, which tells one job's output from another's.
pub(in crate::runs) fn telling_folder(folder: &str) -> Option<&str> {
    let telling = folders_above(folder.trim_end_matches('/')).find(|above| !is_generic(above));
    telling
        .map(file_name)
        .filter(|name| !name.is_empty() && *name != "..")
}
