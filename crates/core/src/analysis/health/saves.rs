//! The checkpoints of a run over all its attempts, and the work since the last sound one.

use std::sync::Arc;

use super::verdict::Verdict;
use super::{on_disk, restarts, shards, spoiled};
use crate::common::clock;
use crate::formats::log::FailureKind;
use crate::log_facts::Status;
use crate::log_facts::saves::{Save, SaveState};
use crate::runs::{Attempt, Run};

#[derive(Default)]
pub(crate) struct Saves {
    /// In order. Those that are only on disk are among them.
    pub all: Vec<Save>,
    /// The saves and the loads together, in order.
    pub history: Vec<HistoryEntry>,
    /// The last save that is whole, is still there and holds a sound model.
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
    Saved(SaveState),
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
    /// `earlier` has the verdicts on the attempts before the last.
    pub(super) fn new(run: &Run, earlier: &[Verdict], verdict: &Verdict) -> Self {
        let mut saves = Self::default();
        let mut ends = Vec::new();
        for (attempt, verdict) in run.attempts.iter().zip(earlier.iter().chain([verdict])) {
            saves.add_attempt(attempt, verdict);
            ends.push(saves.all.len());
        }
        spoiled::mark_overwritten(&mut saves.all);
        saves.history = history(run, &saves.all, &ends);
        if !run.attachments.checkpoints.is_empty() {
            on_disk::reconcile(&mut saves.all, run);
            spoiled::mark_unsound_on_disk(&mut saves.all, run.last_attempt());
        }
        if saves.started_over.is_none() && run.attempts.len() == 1 {
            saves.fresh_start = restarts::fresh_start(run);
        }
        // What a node kept on its own disk is gone with it.
        let lost_a_node = verdict.cause.as_ref().is_some_and(|cause| {
            matches!(
                cause.kind,
                FailureKind::NodeFailure | FailureKind::GpuHardware
            )
        });
        let is_usable = |save: &&Save| save.is_whole() && !(save.is_local && lost_a_node);
        saves.resumable = saves.all.iter().rfind(is_usable).cloned();
        if verdict.status != Status::Complete
            && let Some(save) = &saves.resumable
        {
            saves.lost = lost_since(save, run.last_attempt());
        }
        saves
    }

    /// The last save, if it did not finish.
    pub(crate) fn interrupted(&self) -> Option<&Save> {
        self.all.last().filter(|save| save.is_torn())
    }

    /// The last whole save on shared storage, if the one to resume from is on the nodes' disks.
    pub(crate) fn last_shared(&self) -> Option<&Save> {
        self.resumable.as_ref().filter(|save| save.is_local)?;
        self.all
            .iter()
            .rfind(|save| save.is_whole() && !save.is_local)
    }

    fn add_attempt(&mut self, attempt: &Attempt, verdict: &Verdict) {
        let last_whole = self.all.iter().rfind(|save| save.is_whole());
        let inherited_step = last_whole.and_then(|save| save.step);
        let mut own = shards::saves_of(attempt, verdict);
        let started_over = restarts::started_over(attempt, &own, inherited_step);
        self.started_over = started_over.or(self.started_over.take());
        spoiled::mark_unsound(&mut own, attempt);
        self.all.extend(own);
        spoiled::mark_deleted(&mut self.all, attempt);
        spoiled::mark_unreadable(&mut self.all, attempt, verdict.cause.as_ref());
    }
}

/// `ends` has, for each attempt, how many of the saves had been made by its end.
fn history(run: &Run, saves: &[Save], ends: &[usize]) -> Vec<HistoryEntry> {
    let mut history = Vec::new();
    let mut start = 0;
    for (attempt, &end) in run.attempts.iter().zip(ends) {
        let mut loads = load_entries(attempt).peekable();
        for save in &saves[start..end] {
            let is_earlier = |load: &HistoryEntry| load.path != save.path || load.line < save.line;
            history.extend(std::iter::from_fn(|| loads.next_if(is_earlier)));
            history.push(HistoryEntry {
                action: Action::Saved(save.state),
                step: save.step,
                location: save.location.clone(),
                path: Arc::clone(&save.path),
                line: save.line,
            });
        }
        history.extend(loads);
        start = end;
    }
    history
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

/// The work from a save to the furthest step of the last attempt.
fn lost_since(save: &Save, attempt: &Attempt) -> Option<Lost> {
    let (log, last_step) = attempt
        .logs
        .iter()
        .rev()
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
