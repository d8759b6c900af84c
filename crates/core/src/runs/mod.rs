//! The fifth stage: which logs are one job.
//!
//! The parsed logs and the settings go in. [`Runs`] comes out, with each log analysed and put in a
//! [`Run`]. A run has one [`Attempt`] or more, an attempt has a [`RankTable`] of its [`Rank`]s, and
//! a rank may have a host. A run also gets its [`Attachments`]: dumps, traces, checkpoints and
//! configuration files. How a run went is decided in `analysis`.

mod attachments;
mod attempts;
mod belongings;
mod chain;
mod choice;
mod collections;
mod folders;
mod grouping;
mod hosts;
mod joining;
mod on_disk;
mod prefixes;
mod rank_finder;
mod rank_table;
mod settings;
mod trackers;

use std::ops::Index;
use std::sync::Arc;

use joblens_report::{RunId, Settings};

pub(crate) use self::attachments::Attachments;
pub(crate) use self::attempts::Attempt;
pub(crate) use self::choice::HiddenRun;
pub(crate) use self::collections::{all_but, group_in_order, groups_in_order, only};
pub(crate) use self::folders::parent;
pub(crate) use self::on_disk::{Stored, Tear};
pub(crate) use self::rank_table::{HostId, Rank, RankId, RankTable};
pub(crate) use self::settings::{RunSettings, Setting, canonical_value};
use self::trackers::SortedLogs;
pub(crate) use self::trackers::{MAX_PAIRS, Matching};
use crate::common::clock::HOUR;
use crate::formats::ParsedFile;
use crate::log_facts::identity::Span;
use crate::log_facts::speed::Speed;
use crate::log_facts::{AnalysedLog, LogId};

/// Ranks print the same, so only this many logs are searched for settings or metrics.
const MAX_SEARCHED_LOGS: usize = 16;
/// The clocks of two zones differ by less than this many seconds.
const MAX_ZONE_GAP: f64 = 15.0 * HOUR;

/// Every log, and the runs that they make up.
pub(crate) struct Runs {
    /// In the order of their paths, which is that of their ids.
    pub logs: Vec<Arc<AnalysedLog>>,
    /// In the order of their ids.
    pub all: Vec<Run>,
    /// They are not among `all`, though `logs` has their logs.
    pub hidden: Vec<HiddenRun>,
    /// The logs of hosts' kernels, which may bear on any run and are in none.
    pub kernel_logs: Vec<Arc<AnalysedLog>>,
    pub matching: Matching,
}

impl Runs {
    pub(crate) fn new(files: &[Arc<ParsedFile>], settings: &Settings) -> Self {
        let SortedLogs {
            logs,
            asides,
            homes,
        } = SortedLogs::new(files);
        let mut logs: Vec<AnalysedLog> = logs
            .iter()
            .enumerate()
            .map(|(position, file)| AnalysedLog::new(LogId(position), file, settings))
            .collect();
        hosts::name_host_folders(&mut logs);
        logs.iter_mut().for_each(|log| homes.correct_naming(log));
        // Without a job's log, a kernel's log gets a verdict of its own.
        let has_job = logs.iter().any(|log| !log.identity.is_of_kernel);
        let kernel_logs = logs.extract_if(.., |log| has_job && log.identity.is_of_kernel);
        let kernel_logs: Vec<_> = kernel_logs.map(Arc::new).collect();

        let (mut all, matching) = grouping::group_into_runs(logs, &homes, settings);
        belongings::attach(files, asides, &homes, &mut all);
        for (folder, attachments) in attachments::attach(files, &mut all) {
            let id = RunId(all.len());
            let run = grouping::run_without_logs(id, &folder, attachments, settings);
            all.push(run);
        }
        let of_runs = all.iter().flat_map(|run| &run.logs);
        let mut logs: Vec<_> = of_runs.chain(&kernel_logs).cloned().collect();
        logs.sort_by_key(|log| log.id.0);
        Self {
            hidden: choice::take_hidden(&mut all, &settings.runs),
            logs,
            all,
            kernel_logs,
            matching,
        }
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
    /// It is the same in every chart, whichever runs are hidden.
    pub color: usize,
    pub name: String,
    /// The name before the user changed it.
    pub given_name: String,
    /// The side of a comparison that the user put it on.
    pub side: Option<String>,
    /// There is none if the run has only dumps or stacks.
    pub logs: Vec<Arc<AnalysedLog>>,
    /// In order. There is at least one.
    pub attempts: Vec<Attempt>,
    /// The ranks of the last attempt.
    pub rank_table: Arc<RankTable>,
    pub attachments: Attachments,
}

impl Run {
    /// The attempt by which the run is judged.
    pub(crate) fn last_attempt(&self) -> &Attempt {
        self.attempts.last().expect("a run has an attempt")
    }

    fn span(&self) -> Option<Span> {
        self.attempts
            .iter()
            .filter_map(Attempt::span)
            .reduce(Span::joined)
    }

    pub(crate) fn speed(&self) -> Option<&Speed> {
        self.timed_log()?.speed.as_ref()
    }

    /// The log that gives the run's speed, from the last attempt that has one.
    pub(crate) fn timed_log(&self) -> Option<&AnalysedLog> {
        self.attempts.iter().rev().find_map(Attempt::timed_log)
    }
}
