//! Puts runs together that failed in the same way.

use std::cmp::Reverse;

use joblens_report::RunId;

use super::RunHealth;
use crate::formats::log::{FailureKind, template_of};
use crate::log_facts::Status;
use crate::log_facts::incident::Incident;
use crate::runs::groups_in_order;

pub(crate) struct FailureGroup {
    /// The cause of its first run.
    pub first: Incident,
    /// In order. There is at least one.
    pub runs: Vec<RunId>,
}

/// The largest group comes first. `runs` are in the order of their ids.
pub(super) fn group_failures(runs: &[RunHealth]) -> Vec<FailureGroup> {
    let failed = runs.iter().enumerate().filter_map(|(position, health)| {
        let verdict = &health.verdict;
        let cause = verdict
            .cause
            .as_ref()
            .filter(|_| verdict.status == Status::Failed)?;
        Some((likeness(cause), (RunId(position), cause)))
    });
    let mut groups: Vec<FailureGroup> = groups_in_order(failed)
        .into_iter()
        .map(|members| FailureGroup {
            first: members[0].1.clone(),
            runs: members.iter().map(|(run, _)| *run).collect(),
        })
        .collect();
    groups.sort_by_key(|group| Reverse(group.runs.len()));
    groups
}

/// Failures are equal if they call for the same advice. Where the kind says little, the message
/// must be the same too, but for its numbers.
fn likeness(cause: &Incident) -> (FailureKind, Vec<&'static str>, Option<String>) {
    use FailureKind::{CudaError, Dataloader, Exception, GpuHardware};
    let advice = cause
        .advice()
        .into_iter()
        .map(|advice| advice.text.as_str());
    let says_little = matches!(cause.kind, Exception | CudaError | Dataloader | GpuHardware);
    let message = cause.message().filter(|_| says_little);
    let template = message.map(|words| template_of(words.as_bytes()));
    (cause.kind, advice.collect(), template)
}
