//! The checkpoints of a run over all its attempts, and the work since the last sound one.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use super::verdict::Verdict;
use crate::common::clock;
use crate::formats::log::EventKind;
use crate::log_facts::incident::Incident;
use crate::log_facts::saves::{Save, step_in};
use crate::log_facts::{AnalysedLog, Status};
use crate::runs::{Attempt, AttemptId, Run};

/// A launch that begins at the first step has ignored a checkpoint only if that holds more than
/// this many logged steps. An earlier one cannot be told from a resume.
const MIN_LOGGED_STEPS_IGNORED: f64 = 2.0;

#[derive(Default)]
pub(crate) struct Saves {
    /// In order.
    pub all: Vec<Save>,
    /// The saves and the loads together, in order.
    pub history: Vec<HistoryEntry>,
    /// The last save that is whole and, if the loss became NaN, older than that.
    pub resumable: Option<Save>,
    /// The work since that save. Absent for a run that completed.
    pub lost: Option<Lost>,
    pub started_over: Option<StartedOver>,
    /// Present if the run's only attempt found no checkpoint, which is right for a first launch.
    pub fresh_start: Option<FreshStart>,
}

/// A line about a checkpoint.
pub(crate) struct HistoryEntry {
    pub action: Action,
    pub step: Option<f64>,
    /// Where the checkpoint was written.
    pub location: Option<String>,
    /// The log's path.
    pub path: Arc<str>,
    pub line: u64,
}

#[derive(Clone, Copy)]
pub(crate) enum Action {
    Saved,
    SaveUnfinished,
    Loaded,
    FoundNone,
}

#[derive(Clone, Copy)]
pub(crate) struct Lost {
    pub steps: f64,
    pub seconds: Option<f64>,
}

/// The line at which a launch began from scratch, though there was a checkpoint.
pub(crate) struct StartedOver {
    pub path: Arc<str>,
    pub line: u64,
    pub saved_step: f64,
}

/// The line that says that no checkpoint was found.
pub(crate) struct FreshStart {
    pub path: Arc<str>,
    pub line: u64,
}

impl Saves {
    pub(super) fn new(run: &Run, verdict: &Verdict) -> Self {
        let mut saves = Self {
            history: history(run),
            ..Self::default()
        };
        for attempt in &run.attempts {
            saves.add_attempt(attempt);
        }
        if saves.started_over.is_none() && run.attempts.len() == 1 {
            saves.fresh_start = fresh_start(run);
        }
        let nan_step = verdict.cause.as_ref().and_then(Incident::nan_step);
        let is_sound = |save: &&Save| {
            let is_before = |nan_step| save.step.is_some_and(|step| step < nan_step);
            save.is_complete && nan_step.is_none_or(is_before)
        };
        saves.resumable = saves.all.iter().rfind(is_sound).cloned();
        if verdict.status != Status::Complete
            && let Some(save) = &saves.resumable
        {
            saves.lost = lost_since(save, run.last_attempt());
        }
        saves
    }

    /// The last save, if it did not finish.
    pub(crate) fn interrupted(&self) -> Option<&Save> {
        self.all.last().filter(|save| !save.is_complete)
    }

    fn add_attempt(&mut self, attempt: &Attempt) {
        let last_whole = self.all.iter().rfind(|save| save.is_complete);
        let inherited_step = last_whole.and_then(|save| save.step);
        self.all.extend_from_slice(saves_of(attempt));
        let started_over = attempt.logs.iter().find_map(|log| {
            let checkpoints = KnownCheckpoints {
                log,
                saves: &self.all,
                inherited_step,
            };
            checkpoints
                .stated_restart()
                .or_else(|| checkpoints.silent_restart())
        });
        if started_over.is_some() {
            self.started_over = started_over;
        }
    }
}

/// Every rank may tell of the same saves. Of the logs that tell of the most, this trusts the one
/// that knows the fewest to be whole.
fn saves_of(attempt: &Attempt) -> &[Save] {
    let whole_count = |saves: &[Save]| saves.iter().filter(|save| save.is_complete).count();
    attempt
        .logs
        .iter()
        .map(|log| log.saves.as_slice())
        .min_by_key(|saves| (Reverse(saves.len()), whole_count(saves)))
        .unwrap_or_default()
}

fn history(run: &Run) -> Vec<HistoryEntry> {
    let mut by_line: BTreeMap<(AttemptId, u64), HistoryEntry> = BTreeMap::new();
    for attempt in &run.attempts {
        for entry in save_entries(attempt).chain(load_entries(attempt)) {
            by_line.insert((attempt.id, entry.line), entry);
        }
    }
    by_line.into_values().collect()
}

fn save_entries(attempt: &Attempt) -> impl Iterator<Item = HistoryEntry> {
    saves_of(attempt).iter().map(|save| HistoryEntry {
        action: if save.is_complete {
            Action::Saved
        } else {
            Action::SaveUnfinished
        },
        step: save.step,
        location: save.location.clone(),
        path: Arc::clone(&save.path),
        line: save.line,
    })
}

/// The loads of the attempt's first log that has any.
fn load_entries(attempt: &Attempt) -> impl Iterator<Item = HistoryEntry> {
    let first_log = attempt.logs.iter().find(|log| !log.loads.is_empty());
    first_log.into_iter().flat_map(|log| {
        log.loads.iter().map(|load| HistoryEntry {
            action: if load.is_found {
                Action::Loaded
            } else {
                Action::FoundNone
            },
            step: load.step,
            location: None,
            path: Arc::clone(&log.path),
            line: load.line,
        })
    })
}

/// Where the first log that found no checkpoint last says so, unless it loaded one later.
fn fresh_start(run: &Run) -> Option<FreshStart> {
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

/// The work from a save to the furthest step of the last attempt.
fn lost_since(save: &Save, attempt: &Attempt) -> Option<Lost> {
    let (log, last_step) = attempt
        .logs
        .iter()
        .filter_map(|log| Some((log, log.progress.as_ref()?.last_on_axis()?)))
        .max_by_key(|(_, last_step)| *last_step as i64)?;
    let steps = Some(last_step - save.step?).filter(|steps| *steps >= 0.0)?;
    let progress = log.progress.as_ref()?;
    let last_time = progress.series.samples.last()?.time;
    // The time since an earlier attempt's save would include the wait in the queue.
    let is_same_attempt = attempt.logs.iter().any(|log| log.id == save.log);
    let by_clock = save
        .time
        .filter(|_| is_same_attempt && !progress.is_bar())
        .map(|saved_at| clock::between(saved_at, last_time))
        .filter(|seconds| *seconds >= 0.0);
    let by_step_time = || Some(steps * log.speed.as_ref()?.step_times(&log.metrics)?.mean);
    Some(Lost {
        steps,
        seconds: by_clock.or_else(by_step_time),
    })
}

/// The checkpoints that the launches in one log could have resumed from.
struct KnownCheckpoints<'a> {
    log: &'a AnalysedLog,
    /// The run's saves up to the end of the log's attempt.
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
            .rfind(|save| save.is_complete && save.log == self.log.id && save.line < line)
            .and_then(|save| save.step)
            .or(self.inherited_step)
            .filter(|step| *step > 0.0)
    }
}
