//! Tells a run's restarts and requeues apart.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::RankTable;
use super::chain::ChainPositions;
use crate::log_facts::{AnalysedLog, Status};

/// An attempt's position in its run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct AttemptId(usize);

/// One start of a job that has files of its own. Starts that share a file are its *launches*.
#[derive(Clone)]
pub(crate) struct Attempt {
    pub id: AttemptId,
    /// There is at least one.
    pub logs: Vec<Arc<AnalysedLog>>,
    pub rank_table: Arc<RankTable>,
}

impl Attempt {
    /// Whether any of its logs has this status.
    pub(crate) fn has_log_with(&self, status: Status) -> bool {
        has_log_with(&self.logs, status)
    }

    /// The first of the logs with the most timed steps. Ranks wait for each other, so any rank's
    /// speed is that of all.
    pub(super) fn timed_log(&self) -> Option<&AnalysedLog> {
        let timed = self.logs.iter().filter_map(|log| {
            let length = log.speed.as_ref()?.series.samples.len();
            Some((&**log, length))
        });
        let (log, _) = timed.rev().max_by_key(|(_, length)| *length)?;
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
    fn into_attempts(mut self) -> Vec<Vec<Arc<AnalysedLog>>> {
        let Some(last) = self.by_restart.values_mut().next_back() else {
            return vec![self.unnumbered];
        };
        // The launcher's errors may be about any restart, so they count only if the last one
        // did not end well.
        if has_log_with(last, Status::Failed) || !has_log_with(last, Status::Complete) {
            last.extend(self.unnumbered);
        }
        self.by_restart.into_values().collect()
    }
}

/// The attempts of a run with these logs, in order.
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
    jobs.into_values()
        .flat_map(JobLogs::into_attempts)
        .enumerate()
        .map(|(position, logs)| Attempt {
            id: AttemptId(position),
            rank_table: Arc::new(RankTable::new(&logs)),
            logs,
        })
        .collect()
}

fn has_log_with(logs: &[Arc<AnalysedLog>], status: Status) -> bool {
    logs.iter().any(|log| log.outcome.status == status)
}
