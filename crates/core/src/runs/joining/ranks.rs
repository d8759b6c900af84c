//! Joins files that each hold some of a job's ranks.
//!
//! Files that surely lack rank 0 are a *fragment*, and cannot be a whole job. Fragments join each
//! other, and the one set of files that can hold rank 0, if no rank then comes twice. If one does,
//! they are of several jobs, and are split by one trait after another until none does.

use std::collections::BTreeSet;

use joblens_report::text::file_name;

use super::{Job, Join};
use crate::common::clock;
use crate::common::pattern::pattern;
use crate::runs::{groups_in_order, only, parent};

/// The files of one job overlap in time, or miss each other by at most this many seconds.
const MAX_SECONDS_APART: f64 = 600.0;
/// The ranks of one job stop within this share of each other's last step.
const MAX_SHARE_BEHIND: f64 = 0.1;
/// Where nothing else tells jobs apart, ever shorter gaps between their starts do, in seconds.
const START_GAPS: [f64; 3] = [60.0, 10.0, 2.0];

/// The files of a job so far, which may hold only some of its ranks.
struct Part<'a> {
    position: usize,
    job: &'a Job,
    /// The global ranks that it is known to hold.
    ranks: BTreeSet<u32>,
    is_fragment: bool,
    /// No log declares its ranks, so a clock or a name must agree too.
    is_inferred: bool,
}

type Split = for<'a> fn(Vec<&'a Part<'a>>) -> Vec<Vec<&'a Part<'a>>>;

/// The traits that tell jobs apart, from the surest to the least sure.
const SPLITS: [Split; 9] = [
    |parts| by_key(parts, |job| job.job_ids.first().map(u64::to_string)),
    |parts| by_start(parts, MAX_SECONDS_APART),
    |parts| by_key(parts, |job| job.world_size.as_ref().map(u32::to_string)),
    |parts| by_key(parts, |job| Some(parent(&job.name).into())),
    |parts| by_key(parts, |job| Some(first_word(&job.name).into())),
    |parts| by_key(parts, |job| Some(without_last_number(&job.name))),
    |parts| by_start(parts, START_GAPS[0]),
    |parts| by_start(parts, START_GAPS[1]),
    |parts| by_start(parts, START_GAPS[2]),
];

pub(super) fn ranks_that_complete_each_other(jobs: &mut [Job]) -> Vec<Join> {
    let parts = jobs.iter().enumerate();
    let parts: Vec<Part> = parts
        .map(|(position, job)| Part::new(position, job))
        .collect();
    let mut joins = Vec::new();
    add_joins(parts.iter().collect(), &SPLITS, &mut joins);
    joins
}

fn add_joins<'a>(parts: Vec<&'a Part<'a>>, splits: &[Split], joins: &mut Vec<Join>) {
    let (fragments, mut holders): (Vec<&Part>, Vec<&Part>) =
        parts.iter().partition(|part| part.is_fragment);
    if fragments.is_empty() || parts.len() < 2 {
        return;
    }
    let are_one_job = are_of_one_job(&fragments);
    // A holder is a part that may be the one with rank 0.
    holders.retain(|holder| {
        are_one_job
            && fragments
                .iter()
                .all(|fragment| holder.may_complete(fragment))
    });
    if holders.iter().any(|holder| !holder.is_inferred) {
        holders.retain(|holder| !holder.is_inferred);
    }
    if are_one_job {
        let holder = only(&holders).into_iter();
        let members = holder.chain(&fragments).map(|part| part.position);
        joins.push(Join::of_members(members.collect()));
    }
    if let [split, later @ ..] = splits
        && (!are_one_job || holders.len() > 1)
    {
        let groups = split(parts.clone());
        // A trait in which all differ, such as a host's name, tells nothing.
        let is_telling = groups.len() < parts.len();
        for group in if is_telling { groups } else { vec![parts] } {
            add_joins(group, later, joins);
        }
    }
}

fn are_of_one_job(fragments: &[&Part]) -> bool {
    let ranks = fragments.iter().flat_map(|part| &part.ranks);
    let fits_first = |other: &&Part| fragments[0].fits(other);
    BTreeSet::from_iter(ranks.clone()).len() == ranks.count()
        && fragments[1..].iter().all(fits_first)
}

impl<'a> Part<'a> {
    fn new(position: usize, job: &'a Job) -> Self {
        let own_files = job.logs.iter().filter(|log| log.naming.rank.is_some());
        // A prefix in a rank's own file tells the number of local rank 0 too.
        let shifts = own_files.filter_map(|log| {
            let global = log.identity.seen_ranks.first()?;
            global.checked_sub(log.naming.rank?)
        });
        let of_summaries = job
            .logs
            .iter()
            .filter_map(|log| log.identity.first_rank_of_node);
        let first_of_node = shifts.chain(of_summaries).min();
        let declared = job.declared_ranks();
        let named = job.named_ranks();
        let is_inferred = declared.is_empty();
        let ranks: BTreeSet<u32> = match first_of_node {
            _ if !is_inferred => declared,
            Some(first) => {
                let own = named.iter().map(|rank| rank.saturating_add(first));
                own.chain(job.stated_ranks()).chain([first]).collect()
            }
            None if !named.is_empty() => named,
            None => job.stated_ranks().into_iter().chain([0]).collect(),
        };
        Self {
            position,
            job,
            is_fragment: !ranks.contains(&0) && !job.has(|log| log.role.is_some()),
            ranks,
            is_inferred,
        }
    }

    /// Whether it can be the rest of a fragment's job.
    fn may_complete(&self, fragment: &Self) -> bool {
        let job = self.job;
        let is_distributed = job.has_parts
            || job.world_size > Some(1)
            || job.has(|log| log.identity.has_launcher || !log.identity.seen_ranks.is_empty());
        (is_distributed || self.is_named_like(fragment))
            && !job.is_only_tables()
            && self.ranks.is_disjoint(&fragment.ranks)
            && self.fits(fragment)
    }

    fn fits(&self, other: &Self) -> bool {
        let (own, theirs) = (self.job, other.job);
        let sizes = own.world_size.zip(theirs.world_size);
        if own.has_other_id_than(theirs) || sizes.is_some_and(|(one, other)| one != other) {
            return false;
        }
        let spans = own.span.zip(theirs.span);
        if spans.is_some_and(|(one, other)| one.distance(other) > MAX_SECONDS_APART) {
            return false;
        }
        if !self.is_inferred && !other.is_inferred {
            return true;
        }
        let has_same_id = !own.job_ids.is_disjoint(&theirs.job_ids);
        let is_beside = own.folder == theirs.folder && self.is_named_like(other);
        (spans.is_some() || has_same_id || is_beside) && stop_together(own, theirs)
    }

    fn is_named_like(&self, other: &Self) -> bool {
        without_last_number(&self.job.name) == without_last_number(&other.job.name)
    }
}

fn stop_together(one: &Job, other: &Job) -> bool {
    let last_step = |job: &Job| {
        let steps = job.logs.iter().filter_map(|log| log.outcome.position.step);
        steps.reduce(f64::max)
    };
    let steps = last_step(one).zip(last_step(other));
    steps.is_none_or(|(a, b)| (a - b).abs() <= 1.0 + MAX_SHARE_BEHIND * a.max(b))
}

fn first_word(name: &str) -> &str {
    let mut words = file_name(name).split(['-', '_', '.']);
    words.next().unwrap_or_default()
}

fn without_last_number(name: &str) -> String {
    let last_number = pattern!(r"\d+(\D*)$").replace(name.as_bytes(), b"$1");
    String::from_utf8_lossy(&last_number).into_owned()
}

fn by_key<'a>(parts: Vec<&'a Part<'a>>, key: fn(&Job) -> Option<String>) -> Vec<Vec<&'a Part<'a>>> {
    groups_in_order(parts.into_iter().map(|part| (key(part.job), part)))
}

/// Splits them wherever none begins for this many seconds. Those without dates stay together.
fn by_start<'a>(mut parts: Vec<&'a Part<'a>>, seconds: f64) -> Vec<Vec<&'a Part<'a>>> {
    let start = |part: &Part| {
        part.job
            .span
            .map_or(f64::MIN, |span| clock::without_year(span.start))
    };
    parts.sort_by(|a, b| start(a).total_cmp(&start(b)));
    let groups = parts.chunk_by(|a, b| start(b) - start(a) <= seconds);
    groups.map(<[_]>::to_vec).collect()
}
