//! Joins files that name no rank, but whose steps end at the same moments.
//!
//! The ranks of a job wait for each other at every step. Separate jobs drift apart, even if they
//! began together.

use super::{Job, Join};
use crate::common::clock::{self, Dating};
use crate::common::stats::{median, median_of};
use crate::formats::log::Point;

/// With fewer steps than this, two jobs may keep the same pace by chance.
const MIN_STEPS: usize = 10;
/// The first steps that are compared.
const MAX_STEPS: usize = 500;
/// The first steps of two ranks end within this many seconds of each other.
const MAX_SECONDS_APART: f64 = 2.0;
/// Two ranks differ by at most this share of a step's time, and of how far their steps stray from
/// an even pace.
const MAX_SHARE_APART: f64 = 0.25;
/// How many jobs that began just before it a job is compared with.
const MAX_COMPARED: usize = 64;

pub(super) fn steps_at_the_same_moments(jobs: &mut [Job]) -> Vec<Join> {
    let timed = jobs.iter().enumerate();
    let mut timed: Vec<(usize, &[Point])> = timed
        .filter_map(|(position, job)| Some((position, timed_steps(job)?)))
        .collect();
    timed.sort_by(|(_, a), (_, b)| a[0].time.total_cmp(&b[0].time));
    let mut groups: Vec<(&[Point], Join)> = Vec::new();
    for (position, points) in timed {
        let job = &jobs[position];
        let mut latest = groups.iter_mut().rev().take(MAX_COMPARED);
        let group = latest.find(|(first, join)| {
            are_in_lockstep(first, points) && may_be_one_job(&jobs[join.members[0]], job)
        });
        match group {
            Some((_, join)) => join.members.push(position),
            None => groups.push((points, Join::of_members(vec![position]))),
        }
    }
    groups.into_iter().map(|(_, join)| join).collect()
}

fn timed_steps(job: &Job) -> Option<&[Point]> {
    let logs = job.logs.iter().filter(|log| !log.log.is_metrics_table());
    let mut progresses = logs.filter_map(|log| log.progress.as_ref());
    let progress = progresses.find(|progress| progress.counts_steps() && !progress.is_bar())?;
    let points = progress.points();
    let points = &points[..points.len().min(MAX_STEPS)];
    let is_dated =
        |point: &Point| point.time.is_finite() && clock::dating(point.time) > Dating::None;
    (points.len() >= MIN_STEPS && points.iter().all(is_dated)).then_some(points)
}

fn may_be_one_job(one: &Job, other: &Job) -> bool {
    !one.has_other_id_than(other)
        && one.world_size != Some(1)
        && one.stated_ranks().is_disjoint(&other.stated_ranks())
}

fn are_in_lockstep(one: &[Point], other: &[Point]) -> bool {
    if other[0].time - one[0].time > MAX_SECONDS_APART {
        return false;
    }
    let pairs: Vec<(&Point, &Point)> = one.iter().zip(other).collect();
    let gaps: Vec<f64> = pairs.iter().map(|(a, b)| (a.time - b.time).abs()).collect();
    // A copy of a file has the very same times, and so may a log that a program made up.
    if pairs.iter().any(|(a, b)| a.step != b.step) || gaps.iter().all(|gap| *gap == 0.0) {
        return false;
    }
    let one = &one[..pairs.len()];
    let step_time = (one[one.len() - 1].time - one[0].time) / (one.len() - 1) as f64;
    let even = |index: usize| one[0].time + step_time * index as f64;
    let strays = one.iter().enumerate();
    let stray = median_of(strays.map(|(index, point)| (point.time - even(index)).abs()));
    let has_fractions = one.iter().any(|point| point.time.fract() != 0.0);
    has_fractions && median(&gaps) < MAX_SHARE_APART * step_time.min(stray)
}
