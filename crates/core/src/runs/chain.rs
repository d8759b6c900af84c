//! Joins jobs that took up each other's checkpoints into a chain, which becomes one run.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::without_digits;
use crate::formats::log::FailureKind;
use crate::log_facts::saves::Save;
use crate::log_facts::{AnalysedLog, LogId, Status};

/// The logs that belong together by their paths.
pub(super) struct Job<'a> {
    /// The side of a comparison that the user put it on.
    pub side: Option<&'a str>,
    /// What the paths of its logs have in common.
    pub name: &'a str,
    pub logs: Vec<Arc<AnalysedLog>>,
}

/// For each log of a job that continues another, how many jobs come before it in the chain.
pub(super) type ChainPositions = FxHashMap<LogId, usize>;

/// The latest chain of a family of jobs.
struct Chain {
    /// The position of the job that holds all of the chain's logs.
    job: usize,
    length: usize,
    /// Where the logs of the chain's last job begin among them.
    last_job_start: usize,
}

/// Merges each job into the one before it whose name differs only in numbers, if it went on from
/// there.
pub(super) fn join(jobs: Vec<Job<'_>>) -> (Vec<Job<'_>>, ChainPositions) {
    let mut joined: Vec<Job> = Vec::new();
    let mut positions = ChainPositions::default();
    let mut chains: FxHashMap<(Option<&str>, String), Chain> = FxHashMap::default();
    for job in jobs {
        let family = (job.side, without_digits(job.name));
        if let Some(chain) = chains.get_mut(&family) {
            let logs = &mut joined[chain.job].logs;
            if continues(logs, &logs[chain.last_job_start..], &job.logs) {
                positions.extend(job.logs.iter().map(|log| (log.id, chain.length)));
                chain.length += 1;
                chain.last_job_start = logs.len();
                logs.extend(job.logs);
                continue;
            }
        }
        let chain = Chain {
            job: joined.len(),
            length: 1,
            last_job_start: 0,
        };
        chains.insert(family, chain);
        joined.push(job);
    }
    (joined, positions)
}

/// Whether the job with the logs `next` goes on from a chain, whose last job has `last_job`.
fn continues(
    chain: &[Arc<AnalysedLog>],
    last_job: &[Arc<AnalysedLog>],
    next: &[Arc<AnalysedLog>],
) -> bool {
    let is_complete = |log: &Arc<AnalysedLog>| log.outcome.status == Status::Complete;
    if last_job.iter().any(is_complete) {
        return false;
    }
    let saves: Vec<&Save> = chain.iter().flat_map(|log| &log.saves).collect();
    let saved_steps: Vec<f64> = saves
        .iter()
        .filter_map(|save| save.step)
        .filter(|step| *step > 0.0)
        .collect();
    if saved_steps.is_empty() {
        return false;
    }
    let was_requeued = last_job.iter().any(|log| was_stopped_by_scheduler(log));
    next.iter().any(|log| match log.loads.first() {
        Some(load) if !load.is_found => was_requeued && saves_nowhere_else(log, &saves),
        Some(load) if load.step.is_some_and(|step| saved_steps.contains(&step)) => true,
        _ => saved_steps.iter().any(|step| begins_after(log, *step)),
    })
}

fn was_stopped_by_scheduler(log: &AnalysedLog) -> bool {
    log.outcome.failure.as_ref().is_some_and(|failure| {
        matches!(
            failure.kind,
            FailureKind::Preempted | FailureKind::NodeFailure | FailureKind::TimeLimit
        )
    })
}

/// Whether the log's first step is the next to be logged after `saved_step`, and is later than
/// the first of a fresh start.
fn begins_after(log: &AnalysedLog, saved_step: f64) -> bool {
    let Some(progress) = &log.progress else {
        return false;
    };
    let spacing = progress.step_axis.spacing;
    progress.counts_steps()
        && (saved_step..=saved_step + spacing).contains(&progress.step_axis.steps[0])
        && saved_step > spacing
}

/// Whether the log saves nothing, or saves over one of the `earlier` checkpoints. That tells a
/// failed resume from a repeat, which also starts from scratch but saves to a place of its own.
fn saves_nowhere_else(log: &AnalysedLog, earlier: &[&Save]) -> bool {
    let overwrites = |save: &Save| {
        save.location.is_some() && earlier.iter().any(|old| old.location == save.location)
    };
    log.saves.is_empty() || log.saves.iter().any(overwrites)
}
