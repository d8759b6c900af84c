//! Marks the whole checkpoints that can no longer be resumed from.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::common::pattern::pattern;
use crate::formats::log::EventKind;
use crate::log_facts::incident::Incident;
use crate::log_facts::loss::nan_gradients_from;
use crate::log_facts::saves::{Save, SaveState, step_in};
use crate::log_facts::{AnalysedLog, LogId};
use crate::runs::Attempt;

/// The latest saves among which a deleted one is looked for.
const MAX_KEPT_CHECKPOINTS: usize = 200;

/// Marks the saves of an attempt that hold a model whose loss or gradients were NaN.
pub(super) fn mark_unsound(saves: &mut [Save], attempt: &Attempt) {
    let steps = attempt.logs.iter().filter_map(|log| log.outcome.nan_from);
    let nan_step = steps.reduce(f64::min);
    let logs = attempt.logs.iter();
    let nan_lines = logs.filter_map(|log| Some((log.id, nan_gradients_from(&log.metrics)?)));
    let nan_lines: FxHashMap<LogId, u64> = nan_lines.collect();
    for save in saves.iter_mut().filter(|save| save.is_whole()) {
        let has_nan_loss = nan_step.is_some_and(|nan| save.step.is_none_or(|step| step >= nan));
        let nan_line = nan_lines.get(&save.log);
        if has_nan_loss || nan_line.is_some_and(|line| save.line > *line) {
            save.state = SaveState::Unsound;
        }
    }
}

/// The same for the checkpoints that no log tells of.
pub(super) fn mark_unsound_on_disk(saves: &mut [Save], attempt: &Attempt) {
    for save in saves.iter_mut().filter(|save| save.is_from_disk()) {
        mark_unsound(std::slice::from_mut(save), attempt);
    }
}

/// Marks the checkpoint that an attempt died of loading.
pub(super) fn mark_unreadable(saves: &mut [Save], attempt: &Attempt, cause: Option<&Incident>) {
    if !cause.is_some_and(Incident::is_bad_checkpoint) {
        return;
    }
    let ends_in_load = |log: &&Arc<AnalysedLog>| {
        let last_step = log
            .progress
            .as_ref()
            .and_then(|progress| progress.points().last());
        let load = log.loads.last();
        load.is_some_and(|load| last_step.is_none_or(|point| point.line < load.line))
    };
    let loading = attempt.logs.iter().find(ends_in_load);
    let Some(step) = loading.and_then(|log| log.loads.last()?.step) else {
        return;
    };
    for save in saves.iter_mut().filter(|save| save.step == Some(step)) {
        save.state = SaveState::Unreadable;
    }
}

/// Marks those of the run's saves so far that an attempt says it deleted.
pub(super) fn mark_deleted(saves: &mut [Save], attempt: &Attempt) {
    for log in &attempt.logs {
        let mut earlier = 0;
        for deletion in log.log.events.meaning(&[EventKind::SaveDeleted]) {
            let is_later = |save: &Save| save.log == log.id && save.line > deletion.line;
            let later = saves[earlier..].iter().position(is_later);
            earlier = later.map_or(saves.len(), |position| earlier + position);
            let step = step_in(&deletion.text);
            let words = || {
                deletion
                    .text
                    .split(|character: char| " []'\",".contains(character))
            };
            let is_named = |save: &&mut Save| match (step, save.step) {
                (Some(named), Some(own)) if save.epoch.is_none() => named == own,
                _ => words().any(|word| Some(word) == save.location.as_deref()),
            };
            let latest = saves[..earlier].iter_mut().rev().take(MAX_KEPT_CHECKPOINTS);
            for save in latest.filter(is_named).filter(|save| save.is_whole()) {
                save.state = SaveState::Deleted;
            }
        }
    }
}

/// Marks each save whose place a later one took, whole or not.
pub(super) fn mark_overwritten(saves: &mut [Save]) {
    let file = pattern!(r"\.(pth?|ckpt|bin|safetensors|pkl|h5|keras|tar|pdparams|npz|zip)$");
    let mut latest: FxHashMap<String, usize> = FxHashMap::default();
    for position in 0..saves.len() {
        let save = &saves[position];
        let Some(location) = &save.location else {
            continue;
        };
        // A line that names a folder and a step writes a folder for that step within it.
        let is_place = !save.names_step || file.is_match(location.as_bytes());
        let step = save.step;
        if let Some(earlier) = latest.insert(location.clone(), position)
            && saves[earlier].is_whole()
            && (is_place || saves[earlier].step == step)
        {
            saves[earlier].state = SaveState::Overwritten;
        }
    }
}
