//! How often each host took part in an attempt and failed it, and whether chance explains that.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::cluster::Cluster;
use super::verdict::Verdict;
use crate::common::host_list::expand;
use crate::common::pattern::pattern;
use crate::common::stats::chance::{at_least_so_many, at_least_so_many_drawn};
use crate::formats::log::{EventKind, FailureKind};
use crate::log_facts::incident::Incident;
use crate::runs::Attempt;

/// A host is named if chance would give any host such a record less often than this.
const MAX_CHANCE: f64 = 0.05;
/// Each host is tested by how often its jobs failed, and by how often the cause was on it.
const TESTS_PER_HOST: f64 = 2.0;
const MIN_FAILURES: usize = 3;

pub(crate) struct HostRecord {
    pub name: String,
    /// The attempts that it took part in.
    pub runs: usize,
    /// Those that failed, unless their cause was on another host or says nothing of a host.
    pub failures: usize,
    pub is_suspect: bool,
}

/// The machines of one attempt.
#[derive(Default)]
pub(super) struct AttemptHosts {
    pub all: BTreeSet<String>,
    /// Some of them are named by lines that a healthy job prints too.
    are_always_named: bool,
}

/// How one attempt bears on its hosts.
pub(super) struct HostedAttempt {
    hosts: AttemptHosts,
    has_failed: bool,
    blamed: Option<String>,
}

impl HostedAttempt {
    pub(super) fn of_attempt(attempt: &Attempt, verdict: &Verdict, cluster: &Cluster) -> Self {
        let mut hosts = hosts_of(attempt, cluster);
        hosts.all.extend(verdict.host.clone());
        Self {
            hosts,
            has_failed: verdict.cause.as_ref().is_some_and(may_be_due_to_host),
            blamed: verdict.host.clone(),
        }
    }

    /// The jobs that sacct lists, but for those at the `known` positions, which have logs.
    pub(super) fn of_accounting(cluster: &Cluster, known: &BTreeSet<usize>) -> Vec<Self> {
        let jobs = cluster.jobs.iter().enumerate();
        jobs.filter(|(position, _)| !known.contains(position))
            .map(|(_, job)| Self {
                hosts: AttemptHosts {
                    all: expand(&job.row.hosts).into_iter().collect(),
                    are_always_named: true,
                },
                has_failed: job
                    .failure()
                    .is_some_and(|failure| may_be_due_to_host(&failure)),
                blamed: None,
            })
            .collect()
    }
}

/// A stop from outside, or a mistake in the program, says nothing of a host.
fn may_be_due_to_host(cause: &Incident) -> bool {
    use FailureKind::{Cancelled, Preempted, TimeLimit};
    let mistakes = pattern!(
        r"^(Syntax|Name|Type|Attribute|Key|Index|Value|Assertion|Import|ModuleNotFound)Error"
    );
    let is_mistake = cause
        .message()
        .is_some_and(|message| mistakes.is_match(message.as_bytes()));
    !matches!(cause.kind, Cancelled | Preempted | TimeLimit) && !is_mistake
}

pub(super) fn hosts_of(attempt: &Attempt, cluster: &Cluster) -> AttemptHosts {
    let accounted = cluster.job_of(attempt).map(|job| expand(&job.row.hosts));
    let mut always = BTreeSet::from_iter(accounted.unwrap_or_default());
    let mut in_errors = BTreeSet::new();
    for log in &attempt.logs {
        always.extend(log.naming.host.clone());
        let processes = log.log.processes.iter();
        always.extend(processes.filter_map(|process| Some(process.process_id.machine()?.into())));
        for event in log.log.events.with_host() {
            let names = match event.pattern().means {
                EventKind::Host | EventKind::Identity => &mut always,
                _ => &mut in_errors,
            };
            names.extend(event.host.iter().flat_map(|list| expand(list)));
        }
    }
    AttemptHosts {
        are_always_named: !always.is_empty(),
        all: always.into_iter().chain(in_errors).collect(),
    }
}

/// The hosts with the most failures come first.
pub(super) fn records(attempts: &[HostedAttempt]) -> Vec<HostRecord> {
    let mut by_host: BTreeMap<&str, Vec<&HostedAttempt>> = BTreeMap::new();
    for attempt in attempts {
        for host in &attempt.hosts.all {
            by_host.entry(host).or_default().push(attempt);
        }
    }
    let max_chance = MAX_CHANCE / (TESTS_PER_HOST * by_host.len() as f64);
    let overall = Tally::of(attempts.iter());
    let record = |(name, attempts): (&str, Vec<&HostedAttempt>)| {
        let is_its_fault = |attempt: &&&HostedAttempt| {
            attempt.has_failed && attempt.blamed.as_ref().is_none_or(|blamed| blamed == name)
        };
        let failures = attempts.iter().filter(is_its_fault).count();
        let chance = || chance_of_failing(&attempts, overall).min(chance_of_blame(name, &attempts));
        HostRecord {
            name: name.into(),
            runs: attempts.len(),
            failures,
            is_suspect: failures >= MIN_FAILURES && chance() < max_chance,
        }
    };
    let mut records: Vec<HostRecord> = by_host.into_iter().map(record).collect();
    records.sort_by_key(|record| (Reverse((record.is_suspect, record.failures)), record.runs));
    records
}

/// The attempts whose hosts would be known had they not failed. The others would bias a test.
#[derive(Clone, Copy, Default)]
struct Tally {
    all: usize,
    failed: usize,
}

impl Tally {
    fn of<'a>(attempts: impl Iterator<Item = &'a HostedAttempt>) -> Self {
        let mut tally = Self::default();
        for attempt in attempts.filter(|attempt| attempt.hosts.are_always_named) {
            tally.all += 1;
            tally.failed += usize::from(attempt.has_failed);
        }
        tally
    }
}

/// Fisher's exact test of a host's attempts against all others.
fn chance_of_failing(own: &[&HostedAttempt], overall: Tally) -> f64 {
    let own = Tally::of(own.iter().copied());
    at_least_so_many_drawn(own.failed, own.all, overall.failed, overall.all)
}

/// The chance of being blamed this often, if each host of a failed attempt is as likely to be.
fn chance_of_blame(name: &str, attempts: &[&HostedAttempt]) -> f64 {
    let blamed = attempts
        .iter()
        .filter(|attempt| attempt.has_failed && attempt.blamed.is_some());
    let hits = blamed
        .clone()
        .filter(|attempt| attempt.blamed.as_deref() == Some(name));
    let chances: Vec<f64> = blamed
        .map(|attempt| 1.0 / attempt.hosts.all.len() as f64)
        .collect();
    at_least_so_many(hits.count(), &chances)
}
