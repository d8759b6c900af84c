//! Joins jobs that took up each other's checkpoints, and tells a run's attempts apart.

use crate::log_facts::AnalysedLog;
use crate::log_facts::step_axis::StepUnit;
use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Key;
use crate::formats::log::{EventKind, FailureKind};
use crate::log_facts::Status;

/// For each log of a job that was joined to an earlier one, its place in the chain.
pub(crate) type Links = FxHashMap<Arc<str>, usize>;

/// Merges each job into the one before it whose name differs only in numbers, if it went on from there.
pub(crate) fn join(jobs: &mut Vec<(Key, Vec<Arc<AnalysedLog>>)>) -> Links {
    let mut links = Links::default();
    // The position of each family's latest chain, and that chain's length.
    let mut chains: FxHashMap<(Option<&str>, String), (usize, usize)> = FxHashMap::default();
    for index in 0..jobs.len() {
        let (side, name) = jobs[index].0;
        let family = (side, name.chars().filter(|c| !c.is_ascii_digit()).collect());
        let chain = chains.entry(family).or_insert((index, 0));
        let is_latest =
            |log: &Arc<AnalysedLog>| links.get(&*log.path).copied().unwrap_or(0) == chain.1;
        let latest: Vec<Arc<AnalysedLog>> =
            jobs[chain.0].1.iter().cloned().filter(is_latest).collect();
        if chain.0 != index && continues(&jobs[chain.0].1, &latest, &jobs[index].1) {
            chain.1 += 1;
            let logs = std::mem::take(&mut jobs[index].1);
            links.extend(logs.iter().map(|log| (log.path.clone(), chain.1)));
            jobs[chain.0].1.extend(logs);
        } else {
            *chain = (index, 0);
        }
    }
    jobs.retain(|(_, logs)| !logs.is_empty());
    links
}

/// `latest` are the logs of the last job in the chain.
fn continues(
    chain: &[Arc<AnalysedLog>],
    latest: &[Arc<AnalysedLog>],
    next: &[Arc<AnalysedLog>],
) -> bool {
    if latest
        .iter()
        .any(|log| log.outcome.status == Status::Complete)
    {
        return false;
    }
    let saved: Vec<f64> = crate::analysis::health::saves::saves_in(chain)
        .iter()
        .filter_map(|save| save.step)
        .filter(|step| *step > 0.0)
        .collect();
    let was_requeued = latest
        .iter()
        .filter_map(|log| log.outcome.failure.as_ref())
        .any(|failure| {
            matches!(
                failure.kind,
                FailureKind::Preempted | FailureKind::NodeFailure | FailureKind::TimeLimit
            )
        });
    let goes_on = |log: &Arc<AnalysedLog>| {
        let starts = log
            .log
            .events
            .meaning(&[EventKind::Resume, EventKind::Scratch]);
        let step_axis = log
            .progress
            .as_ref()
            .map(|progress| &progress.step_axis)
            .filter(|step_axis| step_axis.unit == StepUnit::Step);
        let follows = |step: &f64| {
            step_axis.as_ref().is_some_and(|step_axis| {
                (*step..=step + step_axis.spacing).contains(&step_axis.steps[0])
                    && *step > step_axis.spacing
            })
        };
        match starts.first() {
            Some(start) if start.cue().means == EventKind::Scratch => {
                was_requeued && names_same_folder(chain, log)
            }
            Some(start)
                if crate::analysis::health::saves::step_in(&start.text)
                    .is_some_and(|step| saved.contains(&step)) =>
            {
                true
            }
            _ => saved.iter().any(follows),
        }
    };
    !saved.is_empty() && next.iter().any(goes_on)
}

/// Repeats that each start from nothing save to different places; a failed resume writes over its own past.
fn names_same_folder(chain: &[Arc<AnalysedLog>], next: &Arc<AnalysedLog>) -> bool {
    let saved: Vec<String> = crate::analysis::health::saves::saves_in(chain)
        .into_iter()
        .filter_map(|save| save.location)
        .collect();
    let later = crate::analysis::health::saves::saves_in(std::slice::from_ref(next));
    later.is_empty()
        || later
            .iter()
            .filter_map(|save| save.location.as_ref())
            .any(|location| saved.contains(location))
}

pub(crate) fn attempts(logs: &[Arc<AnalysedLog>], links: &Links) -> Vec<Vec<Arc<AnalysedLog>>> {
    let mut attempts: BTreeMap<(usize, Option<u32>), Vec<Arc<AnalysedLog>>> = BTreeMap::new();
    for log in logs {
        attempts
            .entry((
                links.get(&*log.path).copied().unwrap_or(0),
                log.naming.attempt,
            ))
            .or_default()
            .push(Arc::clone(log));
    }
    // A launcher's log covers all of its restarts. It has a say on the last only if that did not end well.
    let last_attempts: BTreeMap<usize, u32> = attempts
        .keys()
        .filter_map(|(link, attempt)| Some((*link, (*attempt)?)))
        .collect();
    for (link, attempt) in last_attempts {
        let launchers = attempts.remove(&(link, None)).unwrap_or_default();
        let last = attempts.entry((link, Some(attempt))).or_default();
        let has = |status| last.iter().any(|log| log.outcome.status == status);
        if has(Status::Failed) || !has(Status::Complete) {
            last.extend(launchers);
        }
    }
    attempts.into_values().collect()
}
