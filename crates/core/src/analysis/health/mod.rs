//! Did the job finish, and if not, what broke it.

pub(crate) mod completion;
pub(crate) mod difference;
pub(crate) mod groups;
pub(crate) mod losses;
pub(crate) mod saves;
pub(crate) mod slow;
#[cfg(test)]
pub(crate) mod tests;
pub(crate) mod verdict;

use std::ops::Deref;
use std::sync::Arc;

use joblens_report::{RunId, Settings};

use self::completion::Completion;
use self::saves::Saves;
use self::verdict::Verdict;
use crate::formats::ParsedFile;
use crate::runs::{Run, Runs};

pub(crate) struct Health {
    pub runs: Vec<RunHealth>,
    pub completion: Completion,
}

/// How one run ended, and what it had saved by then.
pub(crate) struct RunHealth {
    run: Run,
    pub verdict: Verdict,
    pub saves: Saves,
}

// TEMPORARY: until each reader takes the run itself.
impl Deref for RunHealth {
    type Target = Run;

    fn deref(&self) -> &Run {
        &self.run
    }
}

impl RunHealth {
    fn new(run: &Run) -> Self {
        let current = run.attempts.last().map_or(&[][..], Vec::as_slice);
        let verdict = Verdict::of(current, &run.rank_table);
        let saves = Saves::of(&run.attempts, &verdict);
        Self {
            run: run.clone(),
            verdict,
            saves,
        }
    }
}

impl Health {
    pub(crate) fn new(files: &[Arc<ParsedFile>], runs: &Runs, settings: &Settings) -> Self {
        Self {
            runs: runs.all.iter().map(RunHealth::new).collect(),
            completion: Completion::of(&runs.logs, files, settings),
        }
    }

    pub(crate) fn of(&self, run: RunId) -> &RunHealth {
        &self.runs[run.0]
    }
}
