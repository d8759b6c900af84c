//! The fifth stage: which logs are one job.
//!
//! The parsed logs and the settings go in. [`Runs`] comes out, with each log analysed and put in a
//! [`Run`]. A run has one [`Attempt`] or more, an attempt has a [`RankTable`] of its [`Rank`]s, and
//! a rank may have a host. Each of these has a typed id. How a run went is decided in `analysis`.

mod attempts;
mod chain;
mod grouping;
mod hosts;
mod rank_finder;
mod rank_table;

use std::ops::Index;
use std::sync::Arc;

use joblens_report::{RunId, Settings};

pub(crate) use self::attempts::{Attempt, AttemptId};
pub(crate) use self::rank_table::{HostId, Rank, RankId, RankTable};
use crate::formats::log::LogFormat;
use crate::formats::{ParsedFile, files_of};
use crate::log_facts::speed::Speed;
use crate::log_facts::{AnalysedLog, LogId};

/// Every log, and the runs that they make up.
pub(crate) struct Runs {
    /// In the order of their paths, which is that of their ids.
    pub logs: Vec<Arc<AnalysedLog>>,
    /// In the order of their ids.
    pub all: Vec<Run>,
}

impl Runs {
    pub(crate) fn new(files: &[Arc<ParsedFile>], settings: &Settings) -> Self {
        let mut logs: Vec<AnalysedLog> = files_of::<LogFormat>(files)
            .iter()
            .enumerate()
            .map(|(position, file)| AnalysedLog::new(LogId(position), file, settings))
            .collect();
        hosts::name_host_folders(&mut logs);
        let logs: Vec<Arc<AnalysedLog>> = logs.into_iter().map(Arc::new).collect();
        let all = grouping::group_into_runs(&logs, settings);
        Self { logs, all }
    }

    /// The run that has the log at `path`.
    pub(crate) fn of_log(&self, path: &str) -> Option<&Run> {
        self.all
            .iter()
            .find(|run| run.logs.iter().any(|log| &*log.path == path))
    }
}

impl Index<RunId> for Runs {
    type Output = Run;

    fn index(&self, id: RunId) -> &Run {
        &self.all[id.0]
    }
}

/// The logs of one job, over all of its restarts.
#[derive(Clone)]
pub(crate) struct Run {
    pub id: RunId,
    pub name: String,
    /// The name before the user changed it.
    pub given_name: String,
    /// The side of a comparison that the user put it on.
    pub side: Option<String>,
    /// There is at least one.
    pub logs: Vec<Arc<AnalysedLog>>,
    /// In order. There is at least one.
    pub attempts: Vec<Attempt>,
    /// The ranks of the last attempt.
    pub rank_table: Arc<RankTable>,
}

impl Run {
    /// The attempt by which the run is judged.
    pub(crate) fn last_attempt(&self) -> &Attempt {
        self.attempts.last().expect("a run has an attempt")
    }

    pub(crate) fn speed(&self) -> Option<&Speed> {
        self.timed_log()?.speed.as_ref()
    }

    /// The log that gives the run's speed, from the last attempt that has one.
    pub(crate) fn timed_log(&self) -> Option<&AnalysedLog> {
        self.attempts.iter().rev().find_map(Attempt::timed_log)
    }
}

/// Names that are equal without their digits, such as `slurm-71` and `slurm-72`, are one family.
fn without_digits(name: &str) -> String {
    name.replace(|character: char| character.is_ascii_digit(), "")
}
