//! Joins jobs that took up each other's checkpoints into a chain, which becomes one run.

use std::collections::BTreeSet;
use std::sync::Arc;

use joblens_report::text::file_name;
use rustc_hash::{FxHashMap, FxHashSet};

use super::attempts::has_log_with;
use crate::common::words::without_digits;
use crate::formats::log::FailureKind;
use crate::log_facts::identity::Span;
use crate::log_facts::{AnalysedLog, LogId, Status};

/// One job, or a chain of them.
pub(super) struct ChainedJob<'a> {
    /// The side of a comparison that the user put it on.
    pub side: Option<&'a str>,
    /// What the paths of its logs have in common.
    pub name: String,
    pub logs: Vec<Arc<AnalysedLog>>,
}

/// For each log of a job that continues another, how many jobs come before it in the chain.
pub(super) type ChainPositions = FxHashMap<LogId, usize>;

/// Jobs of one family, each of which went on from the one before.
#[derive(Default)]
struct Chain {
    /// The position of the job that holds all of the chain's logs.
    job: usize,
    /// How many jobs it has.
    length: usize,
    /// The steps above 0 that its jobs saved, and where.
    saved_steps: BTreeSet<u64>,
    locations: FxHashSet<String>,
    /// How its last job ended.
    is_complete: bool,
    was_requeued: bool,
    steps_planned: Option<f32>,
    /// What its last job covers, if that is only TensorBoard's events.
    events: Option<Events>,
}

/// The steps and the times in TensorBoard's event files, which show no saves.
#[derive(Clone, Copy)]
struct Events {
    first_step: f64,
    last_step: f64,
    spacing: f64,
    span: Span,
}

impl Events {
    fn of(logs: &[Arc<AnalysedLog>]) -> Option<Self> {
        let is_event_file = |log: &Arc<AnalysedLog>| {
            log.log.is_metrics_table() && file_name(&log.path).contains("tfevents")
        };
        let log = logs.first().filter(|_| logs.iter().all(is_event_file))?;
        let step_axis = &log.progress.as_ref()?.step_axis;
        Some(Self {
            first_step: *step_axis.steps.first()?,
            last_step: *step_axis.steps.last()?,
            spacing: step_axis.spacing,
            span: log.identity.span?,
        })
    }

    /// Whether a writer that opened later went on from among these steps, and not from scratch.
    fn are_resumed_by(self, later: Self) -> bool {
        let spacing = self.spacing.max(later.spacing);
        later.span.start >= self.span.end
            && later.first_step > spacing
            && later.first_step <= self.last_step + spacing
            && (later.first_step > self.first_step || self.first_step > spacing)
    }
}

/// Merges each job into the one before it whose name differs only in numbers, if it went on from
/// there. Event files are named after their hosts, so those need only share their folder.
pub(super) fn join(jobs: Vec<ChainedJob<'_>>) -> (Vec<ChainedJob<'_>>, ChainPositions) {
    let mut joined: Vec<ChainedJob> = Vec::new();
    let mut positions = ChainPositions::default();
    let mut chains: Vec<Chain> = Vec::new();
    // These give the position of the latest chain with a family's name, and with a save's place.
    let mut by_family: FxHashMap<(Option<&str>, String), usize> = FxHashMap::default();
    let mut by_location: FxHashMap<(Option<&str>, String, String), usize> = FxHashMap::default();
    for job in jobs {
        let events_folder = Events::of(&job.logs).map(|_| job.logs[0].naming.folder.clone());
        let side = job.side;
        let family = match &events_folder {
            Some(folder) => format!("{folder}/"),
            None => without_digits(&job.name),
        };
        let loaded = job
            .logs
            .iter()
            .find_map(|log| log.loads.first()?.location.clone());
        let by_load = loaded.and_then(|place| by_location.get(&(side, family.clone(), place)));
        let candidate = by_load.or(by_family.get(&(side, family.clone()))).copied();
        let continued = candidate.filter(|chain| chains[*chain].is_continued_by(&job.logs));
        let position = continued.unwrap_or(chains.len());
        if continued.is_none() {
            chains.push(Chain {
                job: joined.len(),
                ..Chain::default()
            });
        }
        let saves = job.logs.iter().flat_map(|log| &log.saves);
        for place in saves.filter_map(|save| save.location.clone()) {
            by_location.insert((side, family.clone(), place), position);
        }
        by_family.insert((side, family), position);
        let chain = &mut chains[position];
        positions.extend(job.logs.iter().map(|log| (log.id, chain.length)));
        chain.add(&job.logs);
        match joined.get_mut(chain.job) {
            Some(earlier) => {
                earlier.logs.extend(job.logs);
                if let Some(folder) = events_folder {
                    earlier.name = folder;
                }
            }
            None => joined.push(job),
        }
    }
    (joined, positions)
}

impl Chain {
    fn add(&mut self, logs: &[Arc<AnalysedLog>]) {
        self.length += 1;
        self.steps_planned = logs.iter().find_map(|log| steps_planned(log));
        self.events = Events::of(logs);
        self.is_complete = has_log_with(logs, Status::Complete);
        self.was_requeued = logs.iter().any(|log| was_stopped_by_scheduler(log));
        for save in logs.iter().flat_map(|log| &log.saves) {
            let step = save.step.map(|step| step as u64);
            self.saved_steps.extend(step.filter(|step| *step > 0));
            self.locations.extend(save.location.clone());
        }
    }

    fn is_continued_by(&self, logs: &[Arc<AnalysedLog>]) -> bool {
        if let Some((earlier, later)) = self.events.zip(Events::of(logs)) {
            return earlier.are_resumed_by(later);
        }
        if self.is_complete || self.saved_steps.is_empty() {
            return false;
        }
        let is_saved = |step: f64| self.saved_steps.contains(&(step as u64));
        logs.iter().any(|log| match log.loads.first() {
            Some(load) if !load.is_found => {
                let plans = self.steps_planned.zip(steps_planned(log));
                let has_other_plan = plans.is_some_and(|(own, other)| own != other);
                self.was_requeued && !has_other_plan && self.has_places_of(log)
            }
            Some(load) if load.step.is_some_and(is_saved) => true,
            _ => self.has_save_before_start_of(log),
        })
    }

    /// Whether the log's first step is the next to be logged after a save, and is later than the
    /// first of a fresh start.
    fn has_save_before_start_of(&self, log: &AnalysedLog) -> bool {
        let Some(progress) = log
            .progress
            .as_ref()
            .filter(|progress| progress.counts_steps())
        else {
            return false;
        };
        let first = progress.step_axis.steps[0];
        let spacing = progress.step_axis.spacing;
        let latest = self.saved_steps.range(..=first as u64).next_back();
        latest.is_some_and(|&saved| first <= saved as f64 + spacing && saved as f64 > spacing)
    }

    /// Whether the log saves nothing, or saves over one of the chain's checkpoints. That tells a
    /// failed resume from a repeat, which also starts from scratch but saves to a place of its own.
    fn has_places_of(&self, log: &AnalysedLog) -> bool {
        let mut locations = log.saves.iter().filter_map(|save| save.location.as_ref());
        log.saves.is_empty() || locations.any(|location| self.locations.contains(location))
    }
}

fn steps_planned(log: &AnalysedLog) -> Option<f32> {
    let last = log.progress.as_ref()?.points().last()?;
    Some(last.total).filter(|total| total.is_finite())
}

fn was_stopped_by_scheduler(log: &AnalysedLog) -> bool {
    log.outcome.failure.as_ref().is_some_and(|failure| {
        matches!(
            failure.kind,
            FailureKind::Preempted | FailureKind::NodeFailure | FailureKind::TimeLimit
        )
    })
}
