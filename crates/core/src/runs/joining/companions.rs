//! Joins output that has no steps, such as a launcher's or a scheduler's, to the job beside it.

use std::cmp::Reverse;

use joblens_report::text::file_name;
use rustc_hash::FxHashMap;

use super::{Job, Join};
use crate::common::clock::{self, HOUR};
use crate::common::words::without_digits;
use crate::log_facts::Status;
use crate::runs::MAX_ZONE_GAP;
use crate::runs::folders::nearest_folders;

/// A launcher's output is at most this many folders above the files of its ranks.
const MAX_DEPTH: usize = 4;
/// The files of one job begin, or end, within this many seconds of each other.
const MAX_SECONDS_APART: f64 = 120.0;
/// A timeout may come this long after the last line of any rank.
const MAX_SILENCE: f64 = HOUR;

/// How well two files fit, from the least to the most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    InAnotherZone,
    Undated,
    Near,
    SameStartOrEnd,
    SameId,
}

pub(super) fn output_beside_a_job(jobs: &mut [Job]) -> Vec<Join> {
    let mut by_folder: FxHashMap<&str, Vec<usize>> = FxHashMap::default();
    let mut by_id: FxHashMap<u64, Vec<usize>> = FxHashMap::default();
    for (position, job) in jobs.iter().enumerate() {
        if job.has_parts || job.has_steps() {
            for folder in nearest_folders(&job.folder, MAX_DEPTH) {
                by_folder.entry(folder).or_default().push(position);
            }
            for id in &job.job_ids {
                by_id.entry(*id).or_default().push(position);
            }
        }
    }
    let mut pairs = Vec::new();
    for (guest, companion) in jobs.iter().enumerate().filter(|(_, job)| is_companion(job)) {
        let below = by_folder
            .get(companion.folder.as_str())
            .map_or(&[][..], |all| all);
        let with_id = companion
            .job_ids
            .iter()
            .filter_map(|id| by_id.get(id))
            .flatten();
        let is_only_job = below.len() == 1;
        let candidates = below.iter().chain(with_id);
        let fits = candidates.filter_map(|&member| {
            let fit = fit(companion, &jobs[member], is_only_job)?;
            Some((fit, member))
        });
        pairs.extend(only_best(fits.collect()).map(|(fit, member)| (fit, member, guest)));
    }
    // Of two jobs' outputs beside the same files, the one that fits better takes them.
    pairs.sort_by_key(|(fit, _, guest)| (Reverse(*fit), Reverse(*guest)));
    let mut joins = Vec::new();
    for (_, member, guest) in pairs {
        if !jobs[guest].has_other_id_than(&jobs[member]) {
            let ids = jobs[guest].job_ids.clone();
            jobs[member].job_ids.extend(ids);
            joins.push(Join::with_guests(member, vec![guest]));
        }
    }
    joins
}

/// Whether it is a single output without steps, or only tables without a rate.
fn is_companion(job: &Job) -> bool {
    let is_unrated_table = job.is_only_tables() && !job.has(|log| log.speed.is_some());
    !job.has_parts && (!job.has_steps() || is_unrated_table)
}

/// The best fit with its job, unless another job fits as well.
fn only_best(fits: Vec<(Fit, usize)>) -> Option<(Fit, usize)> {
    let best = fits.iter().copied().max()?;
    let is_rival = |&(fit, member): &(Fit, usize)| fit == best.0 && member != best.1;
    (!fits.iter().any(is_rival)).then_some(best)
}

/// `is_only_job` says that the companion's folder holds no other job.
fn fit(companion: &Job, job: &Job, is_only_job: bool) -> Option<Fit> {
    let is_console = companion.has(|log| log.naming.is_console);
    let is_of_launcher = is_console || companion.has(|log| log.identity.has_launcher);
    if companion.has_other_id_than(job) || companion.logs[0].id == job.logs[0].id {
        return None;
    }
    let fit = fit_by_id_and_time(companion, job)?;
    let is_enough = if job.has_parts {
        let has_streams = companion.has(|log| log.path.ends_with(".err"));
        is_of_launcher
            || fit == Fit::SameId
            || (fit == Fit::SameStartOrEnd && has_streams)
            || companion.folder == job.folder
    } else if is_named_alike(companion, job) {
        // These are two jobs of a sweep or an array, of which one failed at once.
        false
    } else {
        let disagree = companion.has_status(Status::Failed) && job.has_status(Status::Complete);
        match fit {
            Fit::SameId => true,
            Fit::SameStartOrEnd => is_console,
            Fit::Near | Fit::Undated => is_console && is_only_job && !disagree,
            Fit::InAnotherZone => false,
        }
    };
    is_enough.then_some(fit)
}

fn fit_by_id_and_time(companion: &Job, job: &Job) -> Option<Fit> {
    if !companion.job_ids.is_disjoint(&job.job_ids) {
        return Some(Fit::SameId);
    }
    let Some((own, other)) = companion.span.zip(job.span) else {
        return Some(Fit::Undated);
    };
    let are_close = |one, other| clock::gap(one, other).abs() <= MAX_SECONDS_APART;
    match own.distance(other) {
        _ if are_close(own.start, other.start) || are_close(own.end, other.end) => {
            Some(Fit::SameStartOrEnd)
        }
        ..=MAX_SILENCE => Some(Fit::Near),
        ..=MAX_ZONE_GAP => Some(Fit::InAnotherZone),
        _ => None,
    }
}

fn is_named_alike(companion: &Job, job: &Job) -> bool {
    let family = |path: &str| without_digits(file_name(path));
    let is_console = |job: &Job| job.has(|log| log.naming.is_console);
    (is_console(companion) && is_console(job))
        || companion
            .has(|companion_log| job.has(|log| family(&log.path) == family(&companion_log.path)))
}
