//! Tells a run's restarts and requeues apart.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::chain::ChainPositions;
use super::{MAX_SEARCHED_LOGS, RankTable};
use crate::common::clock;
use crate::log_facts::identity::Span;
use crate::log_facts::{AnalysedLog, Status};

/// One start of a job that has files of its own. Starts that share a file are its *launches*.
#[derive(Clone)]
pub(crate) struct Attempt {
    pub logs: Vec<Arc<AnalysedLog>>,
    pub rank_table: Arc<RankTable>,
    /// Where torchrun restarted the job, the first times of this restart and of the next. The
    /// launcher's logs cover all restarts, and only their errors between these are this one's.
    window: [Option<f64>; 2],
}

impl Attempt {
    /// Whether any of its logs has this status.
    pub(crate) fn has_log_with(&self, status: Status) -> bool {
        has_log_with(&self.logs, status)
    }

    /// The logs in which metrics are looked for. All of the trackers' are among them, since MLflow
    /// has a file for each metric.
    pub(crate) fn logs_with_metrics(&self) -> impl Iterator<Item = &Arc<AnalysedLog>> {
        let logs = self.logs.iter().filter(|log| !log.metrics.is_empty());
        let (trackers, others): (Vec<_>, Vec<_>) = logs.partition(|log| log.log.tracked.is_some());
        let others = others.into_iter().take(MAX_SEARCHED_LOGS);
        trackers.into_iter().chain(others)
    }

    /// Whether a line of one of its logs, printed at this time, is about it.
    pub(crate) fn covers(&self, log: &AnalysedLog, time: Option<f64>) -> bool {
        let [from, until] = self.window;
        let is_after = |start: f64| time.is_none_or(|time| clock::gap(start, time) >= 0.0);
        log.naming.attempt.is_some() || (from.is_none_or(is_after) && !until.is_some_and(is_after))
    }

    pub(crate) fn span(&self) -> Option<Span> {
        span_of(&self.logs)
    }

    /// The scheduler's numbers for it.
    pub(crate) fn job_ids(&self) -> impl Iterator<Item = u64> {
        self.logs
            .iter()
            .flat_map(|log| &log.identity.job_ids)
            .copied()
    }

    /// The first of the logs with the most timed steps. Ranks wait for each other, so any rank's
    /// speed is that of all. A table of metrics and an echo count only where nothing else does.
    pub(crate) fn timed_log(&self) -> Option<&AnalysedLog> {
        let timed = self.logs.iter().filter_map(|log| {
            let length = log.speed.as_ref()?.series.samples.len();
            let is_own = !log.log.is_metrics_table() && !log.naming.is_echo;
            Some((&**log, (is_own, length)))
        });
        let (log, _) = timed.rev().max_by_key(|(_, merit)| *merit)?;
        Some(log)
    }
}

/// The logs that one job of a chain wrote.
#[derive(Default)]
struct JobLogs {
    /// By the number of torchrun's restart that the path names.
    by_restart: BTreeMap<u32, Vec<Arc<AnalysedLog>>>,
    /// Beside numbered restarts, these are the launcher's logs, which cover all of them.
    unnumbered: Vec<Arc<AnalysedLog>>,
}

impl JobLogs {
    fn add_attempts(self, attempts: &mut Vec<Attempt>) {
        let mut add = |logs: Vec<Arc<AnalysedLog>>, window| {
            attempts.push(Attempt {
                rank_table: Arc::new(RankTable::new(&logs)),
                logs,
                window,
            });
        };
        if self.by_restart.is_empty() {
            return add(self.unnumbered, [None; 2]);
        }
        let restarts: Vec<_> = self.by_restart.into_values().collect();
        let starts: Vec<_> = restarts
            .iter()
            .map(|logs| Some(span_of(logs)?.start))
            .collect();
        for (position, mut logs) in restarts.into_iter().enumerate() {
            let from = starts[position].filter(|_| position > 0);
            let is_last = position + 1 == starts.len();
            let until = starts.get(position + 1).copied().flatten();
            let ended_well =
                has_log_with(&logs, Status::Complete) && !has_log_with(&logs, Status::Failed);
            // Without times, the launcher's errors may be about any restart.
            let takes = |log: &&Arc<AnalysedLog>| {
                if is_last {
                    position == 0 || !ended_well
                } else {
                    until.is_some() && log.progress.is_none()
                }
            };
            logs.extend(self.unnumbered.iter().filter(takes).cloned());
            add(logs, [from, until]);
        }
    }
}

/// The attempts of a run with these logs, in order. There is at least one.
pub(super) fn split(logs: &[Arc<AnalysedLog>], chain_positions: &ChainPositions) -> Vec<Attempt> {
    let mut jobs: BTreeMap<usize, JobLogs> = BTreeMap::new();
    for log in logs {
        let position = chain_positions.get(&log.id).copied().unwrap_or(0);
        let job = jobs.entry(position).or_default();
        let siblings = match log.naming.attempt {
            Some(restart) => job.by_restart.entry(restart).or_default(),
            None => &mut job.unnumbered,
        };
        siblings.push(Arc::clone(log));
    }
    if jobs.is_empty() {
        jobs.insert(0, JobLogs::default());
    }
    let mut attempts = Vec::new();
    for job in jobs.into_values() {
        job.add_attempts(&mut attempts);
    }
    attempts
}

pub(super) fn has_log_with(logs: &[Arc<AnalysedLog>], status: Status) -> bool {
    logs.iter().any(|log| log.outcome.status == status)
}

pub(super) fn span_of(logs: &[Arc<AnalysedLog>]) -> Option<Span> {
    let spans = logs.iter().filter_map(|log| log.identity.span);
    spans.reduce(Span::joined)
}
