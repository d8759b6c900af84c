//! Did each run finish, and if not, what broke it and what was lost.
//!
//! The [`Runs`] go in, and [`Health`] comes out. For each run it has the [`Verdict`] on the last
//! attempt, the errors in groups, the checkpoints, a slow rank and the troubles of the loss. Over
//! all logs it has the [`Completion`] check. An [`inspection`] looks closer at one run.

mod awaited;
pub(crate) mod completion;
pub(crate) mod difference;
pub(crate) mod groups;
pub(crate) mod inspection;
pub(crate) mod losses;
pub(crate) mod saves;
pub(crate) mod slow;
#[cfg(test)]
mod tests;
pub(crate) mod verdict;

use std::sync::Arc;

use joblens_report::{RunId, Settings};

use self::completion::Completion;
use self::groups::{ErrorGroup, group_errors};
use self::losses::LossTroubles;
use self::saves::Saves;
use self::slow::SlowRankCheck;
use self::verdict::Verdict;
use crate::formats::ParsedFile;
use crate::runs::{Run, Runs};

pub(crate) struct Health {
    /// In the order of the runs' ids.
    runs: Vec<RunHealth>,
    /// Absent unless the logs or the settings ask for the check.
    pub completion: Option<Completion>,
}

impl Health {
    pub(crate) fn new(files: &[Arc<ParsedFile>], runs: &Runs, settings: &Settings) -> Self {
        Self {
            runs: runs.all.iter().map(RunHealth::new).collect(),
            completion: Completion::new(&runs.logs, files, settings),
        }
    }

    pub(crate) fn of(&self, run: RunId) -> &RunHealth {
        &self.runs[run.0]
    }
}

/// How one run went. Its rank ids are those of the last attempt.
pub(crate) struct RunHealth {
    pub verdict: Verdict,
    /// The groups that hold the cause come first.
    pub error_groups: Vec<ErrorGroup>,
    pub saves: Saves,
    pub slow_rank: SlowRankCheck,
    /// Absent if the last attempt logs no training loss.
    pub loss_troubles: Option<LossTroubles>,
}

impl RunHealth {
    fn new(run: &Run) -> Self {
        let verdict = Verdict::new(run.last_attempt());
        Self {
            error_groups: group_errors(&verdict),
            saves: Saves::new(run, &verdict),
            slow_rank: SlowRankCheck::new(run),
            loss_troubles: LossTroubles::new(run.last_attempt()),
            verdict,
        }
    }
}
