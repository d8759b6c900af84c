//! Makes runs of the files that experiment trackers write.
//!
//! A tracker spreads one run over many files, which lie in the run's [`Home`]. Before logs are
//! analysed, `sorting` gives each its home by `places`, and sets aside those that `asides` finds to
//! only repeat others. After they are joined as any logs are, `homes` joins those of one home, and
//! `twins` joins what several trackers and the console say of one run. `names` then gives a run its
//! tracker's name.

mod asides;
mod homes;
mod losses;
mod names;
mod paths;
mod places;
mod sorting;
#[cfg(test)]
mod tests;
mod twins;

use std::sync::Arc;

use rustc_hash::FxHashMap;

pub(super) use self::names::{Title, titles};
pub(super) use self::paths::{is_generic, telling_folder};
pub(super) use self::sorting::{Aside, SortedLogs};
pub(crate) use self::twins::{MAX_PAIRS, Matching};
use super::chain::{ChainPositions, ChainedJob};
use crate::log_facts::AnalysedLog;
use crate::source::naming::Naming;

/// The place where a tracker keeps one run, or several that were started with one output folder.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Home {
    /// A folder, or the path of a file that holds the whole run.
    pub folder: String,
    pub layout: Layout,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Layout {
    Wandb,
    Mlflow,
    /// The output folder of Hugging Face's Trainer.
    Trainer,
    /// A folder of TensorBoard's event files.
    Events,
    /// A version of Lightning's logs, with a `metrics.csv`.
    Table,
}

/// The home of each log that has one, by the log's path.
#[derive(Default)]
pub(super) struct Homes {
    of_logs: FxHashMap<Arc<str>, Home>,
    /// The names that MLflow keeps in files of their own, by the folder of their run.
    names: FxHashMap<String, String>,
}

impl Homes {
    pub(super) fn of(&self, log: &AnalysedLog) -> Option<&Home> {
        self.of_logs.get(&log.path)
    }

    /// The homes of a job's logs, with one for each log that has one.
    pub(super) fn of_all<'a>(
        &'a self,
        logs: &'a [Arc<AnalysedLog>],
    ) -> impl Iterator<Item = &'a Home> {
        logs.iter().filter_map(|log| self.of(log))
    }

    /// All files in a folder of W&B or MLflow are one job, whatever their names seem to say.
    pub(super) fn correct_naming(&self, log: &mut AnalysedLog) {
        let is_one_job = |home: &&Home| matches!(home.layout, Layout::Wandb | Layout::Mlflow);
        if let Some(Home { folder, .. }) = self.of(log).filter(is_one_job) {
            log.naming = Naming {
                run: folder.clone(),
                folder: folder.clone(),
                ..Naming::default()
            };
        }
    }

    /// Joins the jobs that trackers show to be one.
    pub(super) fn join(
        &self,
        jobs: &mut Vec<ChainedJob>,
        positions: &mut ChainPositions,
    ) -> Matching {
        if self.of_logs.is_empty() {
            return Matching::Complete;
        }
        homes::join(jobs, self, positions);
        let matching = twins::join(jobs, self, positions);
        jobs.retain(|job| !job.logs.is_empty());
        matching
    }
}

/// The id that a tracker's file states for its run.
pub(super) fn tracker_id(log: &AnalysedLog) -> Option<&str> {
    log.log.tracked.as_ref()?.id.as_deref()
}

/// When a job that is joined to another ran.
#[derive(Clone, Copy)]
enum Timing {
    /// It is another record of the same attempts.
    Alongside,
    Afterwards,
}

/// Moves all logs of the job at `source` to that at `target`.
fn absorb(
    jobs: &mut [ChainedJob],
    [target, source]: [usize; 2],
    timing: Timing,
    positions: &mut ChainPositions,
) {
    let last_position = |job: &ChainedJob| {
        let known = job.logs.iter().filter_map(|log| positions.get(&log.id));
        known.copied().max().unwrap_or(0)
    };
    let target_last = last_position(&jobs[target]);
    let source_last = last_position(&jobs[source]);
    let shifts = match timing {
        Timing::Afterwards => [0, target_last + 1],
        Timing::Alongside => [
            source_last.saturating_sub(target_last),
            target_last.saturating_sub(source_last),
        ],
    };
    for (job, shift) in [target, source].into_iter().zip(shifts) {
        for log in &jobs[job].logs {
            *positions.entry(log.id).or_default() += shift;
        }
    }
    let moved = std::mem::take(&mut jobs[source].logs);
    jobs[target].logs.extend(moved);
    jobs[target].logs.sort_by_key(|log| log.id.0);
}
