//! Joins the jobs whose files lie in one home.
//!
//! A home may hold several starts. One that goes on from another is its next attempt, and one that
//! starts from scratch is a run of its own.

use joblens_report::text::file_name;

use super::losses::Losses;
use super::{Homes, Layout, Timing, absorb};
use super::{paths, tracker_id};
use crate::common::clock;
use crate::formats::log::Phase;
use crate::log_facts::AnalysedLog;
use crate::log_facts::identity::Span;
use crate::runs::attempts::span_of;
use crate::runs::chain::{ChainPositions, ChainedJob};
use crate::runs::{group_in_order, parent};
use crate::source::trackers::listing::Tracker;

/// A job that has a clock and the steps of training.
struct Start {
    job: usize,
    span: Span,
    is_resumed: bool,
}

pub(super) fn join(jobs: &mut [ChainedJob], homes: &Homes, positions: &mut ChainPositions) {
    let keyed = jobs.iter().enumerate().filter_map(|(position, job)| {
        let home = homes.of_all(&job.logs).next()?;
        // W&B gives a resumed run a new folder, and the same id.
        let id = job.logs.iter().find_map(|log| tracker_id(log));
        let id = id.or(paths::wandb_id(&home.folder));
        let key = match id.filter(|_| home.layout == Layout::Wandb) {
            Some(id) => format!("{}/{id}", parent(&home.folder)),
            None => home.folder.clone(),
        };
        Some(((job.side, key, home.layout), position))
    });
    for ((.., layout), mut members) in group_in_order(keyed) {
        match layout {
            Layout::Wandb => {
                // The folders sort by the dates in their names. `latest-run` has none, and is last.
                members.sort_by_key(|job| {
                    paths::wandb_id(&jobs[*job].logs[0].naming.folder).is_none()
                });
                for &later in &members[1..] {
                    absorb(jobs, [members[0], later], Timing::Afterwards, positions);
                }
            }
            _ if members.len() > 1 => join_members(jobs, &members, positions),
            _ => {}
        }
    }
}

fn join_members(jobs: &mut [ChainedJob], members: &[usize], positions: &mut ChainPositions) {
    let mut starts: Vec<Start> = members.iter().filter_map(|job| start(*job, jobs)).collect();
    starts.sort_by(|a, b| a.span.start.total_cmp(&b.span.start));
    let is_start = |job: &usize| starts.iter().any(|start| start.job == *job);
    let others = members.iter().copied().filter(|job| !is_start(job));

    // Each start's parts join it before the starts are joined, so that they get its attempt.
    let mut unplaced = Vec::new();
    for other in others {
        let distance =
            |start: &&Start| span_of(&jobs[other].logs).map(|span| span.distance(start.span));
        let by_distance = |a: &&Start, b: &&Start| {
            let [a, b] = [a, b].map(|start| distance(start).unwrap_or(0.0));
            a.total_cmp(&b)
        };
        let nearest = starts.iter().min_by(by_distance);
        match nearest.filter(|start| distance(start).is_some()) {
            Some(near) => absorb(jobs, [near.job, other], Timing::Alongside, positions),
            None => unplaced.push(other),
        }
    }
    let mut runs: Vec<&Start> = Vec::new();
    for start in &starts {
        let has_ended = |run: &&&Start| clock::gap(run.span.end, start.span.start) >= 0.0;
        match runs.last().filter(has_ended).filter(|_| start.is_resumed) {
            Some(run) => absorb(jobs, [run.job, start.job], Timing::Afterwards, positions),
            None => runs.push(start),
        }
    }

    // What has no clock, such as the Trainer's state, is of the latest run that has its losses.
    let mut targets: Vec<usize> = runs.iter().map(|run| run.job).collect();
    for other in unplaced {
        let own = Losses::of(&jobs[other]);
        let fits = |target: &usize| {
            let theirs = Losses::of(&jobs[*target]);
            runs.is_empty() || own.is_empty() || theirs.is_empty() || own.agree_with(&theirs)
        };
        match targets.iter().copied().rfind(fits) {
            Some(target) => absorb(jobs, [target, other], Timing::Alongside, positions),
            None => targets.push(other),
        }
    }
}

fn start(job: usize, jobs: &[ChainedJob]) -> Option<Start> {
    let logs = jobs[job].logs.iter();
    let first = logs.filter(|log| is_main_events(log)).min_by(|a, b| {
        let [a, b] = [a, b].map(|log| log.identity.span.map_or(0.0, |span| span.start));
        a.total_cmp(&b)
    })?;
    let step_axis = &first.progress.as_ref()?.step_axis;
    Some(Start {
        job,
        span: span_of(&jobs[job].logs)?,
        is_resumed: *step_axis.steps.first()? > step_axis.spacing,
    })
}

/// Whether it is an event file of training, and not one of evaluation or of a single curve.
fn is_main_events(log: &AnalysedLog) -> bool {
    let folder = file_name(parent(&log.path));
    let is_one_curve = matches!(&log.log.series[..], [only]
        if only.name.label.replace('/', "_") == folder);
    let mut phases = log.log.series.iter().map(|series| series.name.phase);
    let is_only_evaluation = phases.all(|phase| phase == Phase::Evaluation);
    log.log.tracker() == Some(Tracker::TensorBoard)
        && log.log.length() > 1
        && !is_one_curve
        && !is_only_evaluation
}
