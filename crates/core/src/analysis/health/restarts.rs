//! Finds the launches that began from scratch, and did not resume from a checkpoint.

use std::sync::Arc;

use super::saves::{FreshStart, StartedOver};
use crate::formats::log::EventKind;
use crate::log_facts::AnalysedLog;
use crate::log_facts::saves::{Save, step_in};
use crate::runs::{Attempt, Run};

/// A launch that begins at the first step has ignored a checkpoint only if that holds more than
/// this many logged steps. An earlier one cannot be told from a resume.
const MIN_LOGGED_STEPS_IGNORED: f64 = 2.0;

/// Where a log of the attempt began from scratch, though there was a checkpoint.
/// `saves` are the attempt's own, and `inherited_step` is that of the last whole save before them.
pub(super) fn started_over(
    attempt: &Attempt,
    saves: &[Save],
    inherited_step: Option<f64>,
) -> Option<StartedOver> {
    attempt.logs.iter().find_map(|log| {
        let checkpoints = KnownCheckpoints {
            log,
            saves,
            inherited_step,
        };
        checkpoints
            .stated_restart()
            .or_else(|| checkpoints.silent_restart())
    })
}

/// Where the first log that found no checkpoint last says so, unless it loaded one later.
pub(super) fn fresh_start(run: &Run) -> Option<FreshStart> {
    let (log, line) = run.logs.iter().find_map(|log| {
        let last_miss = log.loads.iter().rfind(|load| !load.is_found)?;
        Some((log, last_miss.line))
    })?;
    let has_resumed = log.loads.iter().any(|load| load.line > line);
    (!has_resumed).then(|| FreshStart {
        path: Arc::clone(&log.path),
        line,
    })
}

/// The checkpoints that the launches in one log could have resumed from.
struct KnownCheckpoints<'a> {
    log: &'a AnalysedLog,
    /// The saves of the log's attempt.
    saves: &'a [Save],
    /// The step of the last whole save of the attempts before.
    inherited_step: Option<f64>,
}

impl KnownCheckpoints<'_> {
    /// The log says that it found no checkpoint, though one had been saved.
    fn stated_restart(&self) -> Option<StartedOver> {
        let misses = self.log.loads.iter().filter(|load| !load.is_found);
        misses.rev().find_map(|load| {
            Some(StartedOver {
                path: Arc::clone(&self.log.path),
                line: load.line,
                saved_step: self.step_saved_before(load.line)?,
            })
        })
    }

    /// The log's last launch begins at the first step, though a later one was saved or loaded.
    fn silent_restart(&self) -> Option<StartedOver> {
        let progress = self.log.progress.as_ref()?;
        // A bar counts from 0 after a resume too.
        if progress.is_bar() || !progress.counts_steps() {
            return None;
        }
        let first = progress.first_of_last_launch();
        let events = &self.log.log.events;
        let resumes_and_ends = events.meaning(&[EventKind::Resume, EventKind::End]);
        let before_launch = resumes_and_ends
            .into_iter()
            .rfind(|event| event.offset < first.offset);
        // After a job has ended, the next one in the same file is a new one.
        if before_launch.is_some_and(|event| event.pattern().means == EventKind::End) {
            return None;
        }
        let loaded_step = before_launch.and_then(|resume| step_in(&resume.text));
        let saved_step = self.step_saved_before(first.line).or(loaded_step)?;
        let spacing = progress.step_axis.spacing;
        let is_at_start = first.step <= spacing && (first.epoch <= 1.0 || first.epoch.is_nan());
        (is_at_start && saved_step > MIN_LOGGED_STEPS_IGNORED * spacing).then(|| StartedOver {
            path: Arc::clone(&self.log.path),
            line: first.line,
            saved_step,
        })
    }

    /// The step of the last whole save above a line of the log, or else of an earlier attempt.
    fn step_saved_before(&self, line: u64) -> Option<f64> {
        self.saves
            .iter()
            .rfind(|save| save.is_whole() && save.log == self.log.id && save.line < line)
            .and_then(|save| save.step)
            .or(self.inherited_step)
            .filter(|step| *step > 0.0)
    }
}
