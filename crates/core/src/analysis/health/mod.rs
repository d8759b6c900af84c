//! Whether each run finished, and if not, what broke it and what was lost.
//!
//! The [`Runs`] go in, and [`Health`] comes out. For each run it has a [`Verdict`] on each attempt,
//! the errors in groups, the checkpoints, a slow rank and the troubles of the loss. Over all runs
//! it has the equal failures, the hosts' records and the [`Completion`] check. An [`inspection`]
//! looks closer at one run.
//!
//! A verdict is made in turn: `incidents` gathers the logs' errors, `survival` drops those that a
//! process got past, and `cluster` adds what the scheduler and the kernels saw. If the first cause
//! among them is only a wait, the rules of `awaited` look for the rank that was waited for.

mod awaited;
mod cluster;
pub(crate) mod completion;
pub(crate) mod difference;
mod ends;
pub(crate) mod failure_groups;
pub(crate) mod groups;
pub(crate) mod hosts;
mod incidents;
pub(crate) mod inspection;
mod last_step;
pub(crate) mod losses;
mod on_disk;
mod restarts;
pub(crate) mod saves;
mod shards;
pub(crate) mod slow;
mod spoiled;
mod survival;
#[cfg(test)]
mod tests;
mod unsettled;
pub(crate) mod verdict;
mod waits;

use std::collections::BTreeSet;
use std::sync::Arc;

use joblens_report::{RunId, Settings};

use self::cluster::Cluster;
use self::completion::Completion;
use self::failure_groups::{FailureGroup, group_failures};
use self::groups::{ErrorGroup, group_errors};
use self::hosts::{HostRecord, HostedAttempt};
use self::losses::LossTroubles;
use self::saves::Saves;
use self::slow::SlowRankCheck;
use self::verdict::Verdict;
use crate::analysis::activity::{Activities, Activity, Pulse};
use crate::formats::accounting::AccountingFormat;
use crate::formats::{ParsedFile, files_of};
use crate::log_facts::Status;
use crate::runs::{Attachments, Run, Runs};

pub(crate) struct Health {
    /// In the order of the runs' ids.
    runs: Vec<RunHealth>,
    /// Absent unless the logs or the settings ask for the check.
    pub completion: Option<Completion>,
    pub failure_groups: Vec<FailureGroup>,
    pub hosts: Vec<HostRecord>,
    pub has_accounting: bool,
}

impl Health {
    pub(crate) fn new(
        files: &[Arc<ParsedFile>],
        runs: &Runs,
        activities: &Activities,
        settings: &Settings,
    ) -> Self {
        let accounts = files_of::<AccountingFormat>(files);
        let cluster = Cluster::new(&accounts, runs);
        let health = |run: &Run| RunHealth::new(run, &cluster, activities.of(run.id));
        let healths: Vec<RunHealth> = runs.all.iter().map(health).collect();
        Self {
            completion: Completion::new(runs, &healths, files, settings),
            failure_groups: group_failures(&healths),
            hosts: hosts::records(&hosted_attempts(runs, &healths, &cluster)),
            has_accounting: !accounts.is_empty(),
            runs: healths,
        }
    }

    pub(crate) fn of(&self, run: RunId) -> &RunHealth {
        &self.runs[run.0]
    }
}

/// Every attempt, and every job of which there is only a row of sacct.
fn hosted_attempts(runs: &Runs, healths: &[RunHealth], cluster: &Cluster) -> Vec<HostedAttempt> {
    let mut hosted = Vec::new();
    let mut accounted = BTreeSet::new();
    for (run, health) in runs.all.iter().zip(healths) {
        for (attempt, verdict) in run.attempts.iter().zip(health.verdicts()) {
            hosted.push(HostedAttempt::of_attempt(attempt, verdict, cluster));
            accounted.extend(cluster.position_of(attempt));
        }
    }
    hosted.extend(HostedAttempt::of_accounting(cluster, &accounted));
    hosted
}

/// How one run went. Its rank ids are those of the last attempt.
pub(crate) struct RunHealth {
    /// On the last attempt.
    pub verdict: Verdict,
    /// On each attempt before that.
    earlier: Vec<Verdict>,
    /// The groups that hold the cause come first.
    pub error_groups: Vec<ErrorGroup>,
    pub saves: Saves,
    pub slow_rank: SlowRankCheck,
    /// Absent if the last attempt logs no training loss.
    pub loss_troubles: Option<LossTroubles>,
}

impl RunHealth {
    fn new(run: &Run, cluster: &Cluster, pulse: Option<&Pulse>) -> Self {
        let before_last = run.attempts[..run.attempts.len() - 1].iter();
        let of_earlier = |attempt| Verdict::new(attempt, &Attachments::default(), cluster, None);
        let earlier: Vec<Verdict> = before_last.map(of_earlier).collect();
        let patience = pulse.and_then(|pulse| pulse.patience.as_ref());
        let verdict = Verdict::new(run.last_attempt(), &run.attachments, cluster, patience);
        let mut saves = Saves::new(run, &earlier, &verdict);
        let is_written = pulse.is_some_and(|pulse| pulse.activity == Some(Activity::Running));
        if is_written && verdict.status == Status::Incomplete {
            saves.lost = None;
        }
        Self {
            error_groups: group_errors(&verdict),
            saves,
            slow_rank: SlowRankCheck::new(run),
            loss_troubles: LossTroubles::new(run.last_attempt()),
            earlier,
            verdict,
        }
    }

    /// The verdict on each attempt, in order.
    pub(crate) fn verdicts(&self) -> impl Iterator<Item = &Verdict> {
        self.earlier.iter().chain([&self.verdict])
    }
}
