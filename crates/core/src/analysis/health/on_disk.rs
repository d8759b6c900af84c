//! Holds the saves that a run's logs tell of against the checkpoints on disk.

use std::sync::Arc;

use joblens_report::text::file_name;

use crate::formats::log::ProcessId;
use crate::log_facts::saves::{Save, SaveState};
use crate::runs::{Run, Stored};

/// A log that was cut off lags behind the checkpoints, but by no more than this factor. One that
/// is further on is of another job.
const MAX_LEAD_OVER_LOGS: f64 = 2.0;

/// Corrects the state of each save that is on disk, and adds those that no log tells of.
pub(super) fn reconcile(saves: &mut Vec<Save>, run: &Run) {
    let progresses = run.logs.iter().filter_map(|log| log.progress.as_ref());
    let last_step = progresses
        .filter_map(|progress| progress.last_on_axis())
        .reduce(f64::max);
    for stored in &run.attachments.checkpoints {
        let name = file_name(&stored.path);
        let is_named = |save: &Save| {
            let location = save.location.as_deref();
            location.is_some_and(|path| file_name(path.trim_end_matches('/')) == name)
        };
        let has_step = |save: &Save| stored.step.is_some() && save.step == stored.step;
        let is_same = |save: &Save| !save.is_from_disk() && (is_named(save) || has_step(save));
        if let Some(save) = saves.iter_mut().rfind(|save| is_same(save)) {
            let is_finished = stored.is_confirmed && has_step(save);
            match save.state {
                SaveState::Whole if stored.tear.is_some() => save.state = SaveState::Unfinished,
                SaveState::Unfinished if stored.tear.is_none() && is_finished => {
                    save.state = SaveState::Whole;
                }
                _ => {}
            }
            continue;
        }
        let is_too_far = stored
            .step
            .zip(last_step)
            .is_some_and(|(step, last)| step > MAX_LEAD_OVER_LOGS * last);
        // Without a step, it cannot be placed among the saves that the logs tell of.
        let has_place = stored.step.is_some()
            || (stored.epoch.is_some() && saves.iter().all(Save::is_from_disk));
        if has_place && (!is_too_far || stored.tear.is_some()) {
            let is_later = |save: &&Save| stored.step.is_some() && save.step > stored.step;
            let later = saves.iter().rev().take_while(is_later).count();
            saves.insert(saves.len() - later, save_of(stored, run));
        }
    }
}

fn save_of(stored: &Stored, run: &Run) -> Save {
    Save {
        log: run.logs[0].id,
        path: Arc::clone(&stored.path),
        line: Save::NO_LINE,
        process_id: ProcessId::default(),
        step: stored.step,
        names_step: stored.step.is_some(),
        epoch: stored.epoch.filter(|_| stored.step.is_none()),
        location: Some(stored.path.to_string()),
        state: match stored.tear {
            Some(_) => SaveState::Unfinished,
            None => SaveState::Whole,
        },
        is_local: false,
        awaits_end: false,
        time: None,
    }
}
