//! The sixth stage: what the files say, subject by subject.
//!
//! The files of a [`FileStore`] and the settings go in, and an [`Analysis`] comes out. It holds one
//! typed result for each subject, and no sentence: `output` words them. It owns all that it holds,
//! so a host keeps it between questions and makes a new one when a file or a setting changes.
//!
//! A subject may use the ones that are made before it in [`Analysis::observed`], and no others.

pub(crate) mod activity;
pub(crate) mod checkpoints;
pub(crate) mod compare;
pub(crate) mod ctr;
pub(crate) mod differences;
pub(crate) mod hangs;
pub(crate) mod health;
pub(crate) mod learning;
pub(crate) mod metrics;
pub(crate) mod passes;
pub(crate) mod programs;
pub(crate) mod trace;
pub(crate) mod waste;

use std::cell::OnceCell;
use std::sync::Arc;

use joblens_report::follow::Observation;
use joblens_report::share::Secrets;
use joblens_report::text::natural_order;
use joblens_report::{RunId, Settings};

use self::activity::{Activities, Activity};
use self::checkpoints::Checkpoints;
use self::compare::Comparisons;
use self::ctr::Ctr;
use self::health::Health;
use self::learning::Learning;
use self::passes::Passes;
use self::programs::Programs;
use self::trace::Traces;
use self::waste::Waste;
use crate::formats::{File, InTable, ParsedFile, files_of};
use crate::log_facts::Status;
use crate::runs::Runs;
use crate::store::scan::ScanFaults;
use crate::store::{FileStore, Snapshot};

/// All that follows from the files and the settings.
pub struct Analysis {
    pub(crate) settings: Settings,
    /// In the order of their paths.
    pub(crate) files: Vec<Arc<ParsedFile>>,
    /// For each file, the input that it came in.
    inputs: Vec<Arc<str>>,
    pub(crate) scan_faults: ScanFaults,
    pub(crate) runs: Runs,
    pub(crate) activities: Activities,
    pub(crate) health: Health,
    pub(crate) comparisons: Comparisons,
    pub(crate) learning: Learning,
    pub(crate) waste: Waste,
    pub(crate) passes: Passes,
    pub(crate) checkpoints: Checkpoints,
    // These take a pass over every event, row or tensor, so each is made when it is first needed.
    traces: OnceCell<Traces>,
    ctr: OnceCell<Ctr>,
    programs: OnceCell<Programs>,
}

impl Analysis {
    /// Without a clock, no run is running or silent.
    pub fn new(store: &FileStore, settings: &Settings) -> Self {
        Self::observed(store, settings, &Observation::default())
    }

    /// Also judges which runs are being written, by what the host has seen of their files.
    pub fn observed(store: &FileStore, settings: &Settings, observation: &Observation) -> Self {
        let Snapshot {
            files,
            inputs,
            scan_faults,
        } = store.snapshot(settings);
        let runs = Runs::new(&files, settings);
        let activities = Activities::new(&runs, observation);
        let health = Health::new(&files, &runs, &activities, settings);
        let comparisons = Comparisons::new(&runs, &health, settings);
        let learning = Learning::new(&runs, &health, &comparisons, settings);
        let waste = Waste::new(&runs, &health, &comparisons);
        let passes = Passes::new(&files);
        let checkpoints = Checkpoints::new(&files, &passes, settings);
        Self {
            settings: settings.clone(),
            files,
            inputs,
            scan_faults,
            runs,
            activities,
            health,
            comparisons,
            learning,
            waste,
            passes,
            checkpoints,
            traces: OnceCell::new(),
            ctr: OnceCell::new(),
            programs: OnceCell::new(),
        }
    }

    pub fn understood_any(&self) -> bool {
        let compares_reports = self.files.is_empty() && self.settings.kept_baselines().count() > 1;
        compares_reports || self.files.iter().any(|file| file.content.is_some())
    }

    /// The first time at which the verdict may change though no file does.
    pub fn next_change(&self) -> Option<f64> {
        self.activities.next_change
    }

    /// Whether a run has ended, and no run is live or still writing its last lines.
    pub fn has_ended(&self) -> bool {
        let runs = || self.runs.all.iter().map(|run| run.id);
        let verdict = |run| &self.health.of(run).verdict;
        let has_end = |run| verdict(run).status != Status::Incomplete;
        let is_over = |run| match self.activities.of(run) {
            Some(pulse) => has_end(run) && pulse.is_over(verdict(run).is_end_stated),
            None => true,
        };
        runs().any(has_end) && runs().all(is_over)
    }

    /// A run that has ended has no activity.
    pub(crate) fn activity_of(&self, run: RunId) -> Option<Activity> {
        let is_open = self.health.of(run).verdict.status == Status::Incomplete;
        self.activities.of(run)?.activity.filter(|_| is_open)
    }

    pub(crate) fn is_running(&self, run: RunId) -> bool {
        self.activity_of(run) == Some(Activity::Running)
    }

    /// The names of the configurations, any of which may be the baseline.
    pub fn configuration_names(&self) -> Vec<&str> {
        let configurations = self.comparisons.configurations.iter();
        configurations.map(|one| one.name.as_str()).collect()
    }

    /// The values that any log shows to be secrets.
    pub(crate) fn secrets(&self) -> Secrets {
        let mut secrets = Secrets::default();
        for log in &self.runs.logs {
            secrets.extend(&log.log.secrets);
        }
        secrets
    }

    pub(crate) fn traces(&self) -> &Traces {
        self.traces
            .get_or_init(|| Traces::new(&self.files, &self.runs, &self.health, &self.settings))
    }

    pub(crate) fn ctr(&self) -> &Ctr {
        self.ctr
            .get_or_init(|| Ctr::new(&self.files, &self.settings))
    }

    pub(crate) fn programs(&self) -> &Programs {
        self.programs
            .get_or_init(|| Programs::new(&self.files, &self.settings))
    }

    pub(crate) fn files_of<F: InTable>(&self) -> Vec<File<F::Content>> {
        files_of::<F>(&self.files)
    }

    /// The file at `path`, with the input that it came in.
    pub(crate) fn find(&self, path: &str) -> Option<(&str, &ParsedFile)> {
        let position = self
            .files
            .partition_point(|file| natural_order(&file.path, path).is_lt());
        let file = self.files.get(position).filter(|file| file.path == path)?;
        Some((&self.inputs[position], file))
    }
}
