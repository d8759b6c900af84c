//! What the runs cost, and how much of that was wasted.
//!
//! The runs, their verdicts and their configurations go in, and [`Waste`] comes out. For each run
//! it has a [`Usage`]. `timeline` finds how long an attempt ran and cuts that time into parts, and
//! `undone` moves the work that a failure undid. Time is only ever moved from one part to another,
//! so no hour counts twice.

#[cfg(test)]
mod tests;
mod timeline;
mod undone;

use std::ops::{Index, IndexMut};

use joblens_report::RunId;
use serde::Serialize;

use super::compare::Comparisons;
use super::health::{Health, RunHealth};
use crate::common::clock::HOUR;
use crate::common::words::{has_word, words};
use crate::formats::log::Scope;
use crate::log_facts::speed::Unit;
use crate::runs::{Run, Runs};

/// Why time did not go into steps that were kept.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) enum Cause {
    /// The job failed, and left no checkpoint that the files tell of.
    FailedJobs,
    /// The steps came after the last checkpoint of a job that failed, or were taken twice.
    LostSteps,
    /// The ranks waited from the last step until a timeout ended the job.
    Hangs,
    Stalls,
    StartUp,
    Saves,
    Evaluation,
    /// The log does not show which of the two took the time.
    EvaluationAndSaves,
}

impl Cause {
    pub(crate) const ALL: [Self; 8] = [
        Self::FailedJobs,
        Self::LostSteps,
        Self::Hangs,
        Self::Stalls,
        Self::StartUp,
        Self::Saves,
        Self::Evaluation,
        Self::EvaluationAndSaves,
    ];

    /// Whether it shows that something went wrong. Every healthy job has the other causes.
    pub(crate) fn is_fault(self) -> bool {
        matches!(
            self,
            Self::FailedJobs | Self::LostSteps | Self::Hangs | Self::Stalls
        )
    }
}

/// An amount of time, cut into parts.
#[derive(Clone, Copy, Default)]
pub(crate) struct Parts {
    /// Training that was kept, and time that the logs do not explain.
    pub rest: f64,
    wasted: [f64; Cause::ALL.len()],
}

impl Parts {
    pub(crate) fn wasted(&self) -> f64 {
        self.wasted.iter().sum()
    }

    pub(crate) fn total(&self) -> f64 {
        self.rest + self.wasted()
    }

    /// The causes that have any time, with the largest first.
    pub(crate) fn causes(&self) -> Vec<Cause> {
        let mut causes = Cause::ALL.to_vec();
        causes.retain(|cause| self[*cause] > 0.0);
        causes.sort_by(|a, b| self[*b].total_cmp(&self[*a]));
        causes
    }

    fn add(&mut self, other: &Self, factor: f64) {
        self.rest += other.rest * factor;
        for cause in Cause::ALL {
            self[cause] += other[cause] * factor;
        }
    }
}

impl Index<Cause> for Parts {
    type Output = f64;

    fn index(&self, cause: Cause) -> &f64 {
        &self.wasted[cause as usize]
    }
}

impl IndexMut<Cause> for Parts {
    fn index_mut(&mut self, cause: Cause) -> &mut f64 {
        &mut self.wasted[cause as usize]
    }
}

pub(crate) struct Waste {
    /// In the order of the runs' ids.
    runs: Vec<Usage>,
    /// The GPU-hours of all runs whose devices and duration are known.
    pub total: Parts,
}

/// What one run used.
pub(crate) struct Usage {
    /// Those of the last attempt.
    pub devices: Option<u64>,
    /// The time for which its attempts ran, without the waits between them.
    pub seconds: Option<f64>,
    /// Its GPU-hours. They are absent unless both of the above are known.
    pub hours: Option<Parts>,
    pub total_rate: Option<TotalRate>,
}

/// The throughput of all devices together.
pub(crate) struct TotalRate {
    pub value: f64,
    pub unit: Unit,
}

impl Waste {
    pub(crate) fn new(runs: &Runs, health: &Health, comparisons: &Comparisons) -> Self {
        let usage = |run: &Run| {
            let configuration = comparisons.of_run(run.id);
            let named = configuration.and_then(|found| found.parameters.gpus());
            Usage::new(run, health.of(run.id), named)
        };
        let runs: Vec<Usage> = runs.all.iter().map(usage).collect();
        let mut total = Parts::default();
        for hours in runs.iter().filter_map(|run| run.hours.as_ref()) {
            total.add(hours, 1.0);
        }
        Self { runs, total }
    }

    pub(crate) fn of(&self, run: RunId) -> &Usage {
        &self.runs[run.0]
    }
}

impl Usage {
    /// `named` is the number of GPUs in the run's name.
    fn new(run: &Run, health: &RunHealth, named: Option<u64>) -> Self {
        let stated = run.attempts.iter().rev();
        let mut stated = stated.filter_map(|attempt| attempt.rank_table.world_size);
        let devices = stated.next().map(u64::from).or(named);
        let settings = run.settings();
        let value = |name| settings.get(name).map(|setting| setting.value);
        // One process may drive several GPUs, as with PyTorch's DataParallel.
        let listed = value("gpu_ids").map(|ids| ids.split(',').count() as u64);
        let of_process = listed.filter(|_| devices == Some(1)).unwrap_or(1);
        let devices = devices.map(|processes| processes * of_process);
        let gpus = devices.filter(|_| value("device") != Some("cpu"));
        let mut seconds: Option<f64> = None;
        let mut hours = Parts::default();
        let verdicts = run.attempts.iter().zip(health.verdicts());
        for (position, (attempt, verdict)) in verdicts.enumerate() {
            let Some(mut parts) = timeline::of(attempt, verdict) else {
                // An attempt that took no step was short, and the others still count without it.
                if attempt.logs.iter().all(|log| log.progress.is_none()) {
                    continue;
                }
                seconds = None;
                break;
            };
            undone::move_to_cause(&mut parts, run, position, health);
            let own_devices = attempt
                .rank_table
                .world_size
                .map(|size| u64::from(size) * of_process)
                .or(devices);
            hours.add(&parts, own_devices.unwrap_or(0) as f64 / HOUR);
            *seconds.get_or_insert(0.0) += parts.total();
        }
        Self {
            devices: gpus,
            seconds,
            hours: gpus.and(seconds).map(|_| hours),
            total_rate: TotalRate::new(run, devices),
        }
    }

    pub(crate) fn gpu_hours(&self) -> Option<f64> {
        self.hours.as_ref().map(Parts::total)
    }
}

impl TotalRate {
    fn new(run: &Run, devices: Option<u64>) -> Option<Self> {
        let log = run.timed_log()?;
        let speed = log.speed.as_ref()?;
        let label = words(&log.metrics[speed.metric].name.label);
        let is_of_all = has_word(&label, &["global", "total", "overall"]);
        let factor = match speed.scope {
            Scope::Global => 1,
            Scope::Device => devices?,
            Scope::Unknown if is_of_all || devices == Some(1) || speed.unit == Unit::steps() => 1,
            Scope::Unknown | Scope::Thread => return None,
        };
        Some(Self {
            value: speed.rate.value * factor as f64,
            unit: speed.unit.for_all_devices(),
        })
    }
}
