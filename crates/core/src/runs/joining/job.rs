//! Logs that are known to be of one job, with what they say together.

use std::collections::BTreeSet;

use joblens_report::text::{file_name, shortest_names};

use crate::common::clock;
use crate::log_facts::identity::Span;
use crate::log_facts::{AnalysedLog, Status};
use crate::runs::folders::common_folder;
use crate::runs::{group_in_order, groups_in_order, only};

/// The logs of two nodes of one job last as long as each other, to within this many seconds.
const MAX_SECONDS_APART: f64 = 60.0;

pub(in crate::runs) struct Job {
    /// What the paths of its logs have in common.
    pub name: String,
    /// The folder that those paths have in common.
    pub folder: String,
    /// In the order of their ids. There is at least one.
    pub logs: Vec<AnalysedLog>,
    /// It is known to write a file for each rank or each node.
    pub has_parts: bool,
    pub(super) world_size: Option<u32>,
    pub(super) job_ids: BTreeSet<u64>,
    pub(super) span: Option<Span>,
}

impl Job {
    /// The job of logs whose paths are alike. What looks like its ranks or its nodes are jobs of
    /// their own if each says that it is alone, or if each trained after another had stopped.
    pub(super) fn from_paths(logs: Vec<AnalysedLog>) -> Vec<Self> {
        let parts = groups_in_order(logs.into_iter().map(|log| {
            let naming = &log.naming;
            ((naming.host.clone(), naming.node.clone(), naming.rank), log)
        }));

        if parts.len() > 1 && (parts.iter().all(|part| says_alone(part)) || ran_in_turn(&parts)) {
            return parts.into_iter().map(Self::alone).collect();
        }
        let mut logs: Vec<AnalysedLog> = parts.into_iter().flatten().collect();
        logs.sort_by_key(|log| log.id.0);
        take_declared_ranks(&mut logs);
        let naming = &logs[0].naming;
        vec![Self::new(naming.run.clone(), naming.folder.clone(), logs)]
    }

    fn alone(mut logs: Vec<AnalysedLog>) -> Self {
        for log in &mut logs {
            log.naming.rank = None;
            log.naming.is_part = false;
        }
        Self::new(
            logs[0].path.to_string(),
            logs[0].naming.folder.clone(),
            logs,
        )
    }

    /// Makes one job of the two lists of a `Join`. There must be a member.
    pub(super) fn joined(mut members: Vec<Self>, guests: Vec<Self>) -> Self {
        if members.len() == 1 && guests.is_empty() {
            return members.remove(0);
        }
        let folder = common_folder(members.iter().map(|job| job.folder.as_str())).to_string();
        let name = match &members[..] {
            [member] => member.name.clone(),
            _ => common_name(&members, &folder),
        };
        if members.len() > 1 {
            tell_members_apart(&mut members);
        }
        let all = members.into_iter().chain(guests);
        let mut logs: Vec<AnalysedLog> = all.flat_map(|job| job.logs).collect();
        logs.sort_by_key(|log| log.id.0);
        let name = if is_random(&name) {
            common_folder(logs.iter().map(|log| log.naming.folder.as_str())).into()
        } else {
            name
        };
        Self::new(name, folder, logs)
    }

    fn new(name: String, folder: String, logs: Vec<AnalysedLog>) -> Self {
        let identities = || logs.iter().map(|log| &log.identity);
        Self {
            name,
            folder,
            has_parts: logs.iter().any(|log| log.naming.is_part),
            world_size: identities()
                .filter_map(|identity| identity.world_size)
                .max(),
            job_ids: identities()
                .flat_map(|identity| &identity.job_ids)
                .copied()
                .collect(),
            span: identities()
                .filter_map(|identity| identity.span)
                .reduce(Span::joined),
            logs,
        }
    }

    pub(super) fn has(&self, is_wanted: impl Fn(&AnalysedLog) -> bool) -> bool {
        self.logs.iter().any(is_wanted)
    }

    pub(super) fn has_steps(&self) -> bool {
        self.has(|log| log.progress.is_some())
    }

    pub(super) fn has_status(&self, status: Status) -> bool {
        self.has(|log| log.outcome.status == status)
    }

    pub(super) fn is_only_tables(&self) -> bool {
        !self.has(|log| !log.log.is_metrics_table())
    }

    /// Whether the scheduler's numbers say that the two are different jobs.
    pub(super) fn has_other_id_than(&self, other: &Self) -> bool {
        let both_have_one = !self.job_ids.is_empty() && !other.job_ids.is_empty();
        both_have_one && self.job_ids.is_disjoint(&other.job_ids)
    }

    /// The ranks that its paths name, which may count within a node.
    pub(super) fn named_ranks(&self) -> BTreeSet<u32> {
        self.logs.iter().filter_map(|log| log.naming.rank).collect()
    }

    /// The global ranks that its logs declare, as in "rank 3 of 16".
    pub(super) fn declared_ranks(&self) -> BTreeSet<u32> {
        let identities = self.logs.iter().map(|log| &log.identity);
        identities
            .flat_map(|identity| &identity.declared_ranks)
            .copied()
            .collect()
    }

    /// The global ranks that its logs declare, or show in a prefix or a summary.
    pub(super) fn stated_ranks(&self) -> BTreeSet<u32> {
        let seen = self.logs.iter().flat_map(|log| &log.identity.seen_ranks);
        seen.copied().chain(self.declared_ranks()).collect()
    }

    /// The one rank that wrote all of it, where its paths name none.
    fn sole_rank(&self) -> Option<u32> {
        let stated = self.stated_ranks();
        let is_sole = stated.len() == 1 && self.named_ranks().is_empty();
        self.declared_ranks().first().copied().filter(|_| is_sole)
    }
}

/// Whether a log declares itself the only rank of its job.
fn says_alone(logs: &[AnalysedLog]) -> bool {
    let mut identities = logs.iter().map(|log| &log.identity);
    identities.any(|identity| identity.world_size == Some(1) && !identity.declared_ranks.is_empty())
}

/// Whether each part trained only after the one before it had stopped.
fn ran_in_turn(parts: &[Vec<AnalysedLog>]) -> bool {
    let span = |logs: &Vec<AnalysedLog>| {
        let trained = logs.iter().filter(|log| log.progress.is_some());
        let spans = trained.filter(|log| log.identity.declared_ranks.is_empty());
        spans
            .filter_map(|log| log.identity.span)
            .reduce(Span::joined)
    };
    let Some(mut spans) = parts.iter().map(span).collect::<Option<Vec<Span>>>() else {
        return false;
    };
    spans.sort_by(|a, b| a.start.total_cmp(&b.start));
    // Nodes whose clocks are in different zones begin a whole number of half hours apart.
    let follows = |pair: &[Span]| {
        let start_gap = pair[1].start - pair[0].start;
        let end_gap = pair[1].end - pair[0].end;
        let is_same_moment =
            clock::is_zone_gap(start_gap) && (end_gap - start_gap).abs() < MAX_SECONDS_APART;
        pair[0].distance(pair[1]) > 0.0 && !is_same_moment
    };
    spans.windows(2).all(follows)
}

/// Replaces the ranks in the logs' names with those that they declare, if each process declares
/// one and no two declare the same. The pod `worker-0` is often rank 1.
fn take_declared_ranks(logs: &mut [AnalysedLog]) {
    let named = logs.iter_mut().filter(|log| log.naming.rank.is_some());
    let by_process = group_in_order(named.map(|log| {
        let naming = &log.naming;
        let node = (naming.host.clone(), naming.node.clone());
        ((naming.attempt, node, naming.rank), log)
    }));
    let mut found = Vec::new();
    for ((attempt, ..), logs) in &by_process {
        let declared = logs.iter().flat_map(|log| &log.identity.declared_ranks);
        let Some(&rank) = only(BTreeSet::from_iter(declared)) else {
            return;
        };
        found.push((*attempt, rank));
    }
    let ranks = found.iter().map(|(_, rank)| *rank);
    if BTreeSet::from_iter(&found).len() < found.len() || !are_dense(ranks) {
        return;
    }
    for ((_, logs), (_, rank)) in by_process.into_iter().zip(found) {
        for log in logs {
            log.naming.rank = Some(rank);
        }
    }
}

/// Whether two of the ranks are neighbours, or there are fewer than two. Files that declare the
/// ranks 0, 8 and 16 are of whole nodes, in which only the first rank declares itself.
fn are_dense(ranks: impl IntoIterator<Item = u32>) -> bool {
    let ranks = Vec::from_iter(BTreeSet::from_iter(ranks));
    ranks.len() < 2 || ranks.windows(2).any(|pair| pair[1] - pair[0] == 1)
}

/// Gives each member its rank if it has only one, or else a node within which its ranks count.
fn tell_members_apart(members: &mut [Job]) {
    let has_file_per_rank = are_dense(members.iter().flat_map(Job::declared_ranks));
    for job in members.iter_mut().filter(|_| has_file_per_rank) {
        if let Some(rank) = job.sole_rank() {
            for log in &mut job.logs {
                log.naming.rank = Some(rank);
            }
        }
    }
    let numbers = |job: &Job| match job.named_ranks() {
        named if named.is_empty() => job.stated_ranks(),
        named => named,
    };
    let named: Vec<u32> = members.iter().flat_map(numbers).collect();
    let names_repeat = BTreeSet::from_iter(&named).len() < named.len();
    let names: Vec<String> = members.iter().map(|job| job.name.clone()).collect();
    let names: Vec<&str> = names.iter().map(String::as_str).collect();
    for (job, name) in members.iter_mut().zip(shortest_names(&names)) {
        let node = name.split('/').next().unwrap_or(name);
        let is_unique = names.iter().filter(|name| name.contains(node)).count() == 1;
        for log in &mut job.logs {
            log.naming.is_part = true;
            let mut processes = log.log.processes.iter();
            let has_local_ranks = processes.any(|process| process.process_id.local_rank.is_some());
            if names_repeat || has_local_ranks {
                let node = if is_unique { node } else { name };
                log.naming.node.get_or_insert_with(|| node.into());
            }
        }
    }
}

/// torchrun names a node's folder `none_` and some letters, unless the job has an id.
fn is_random(name: &str) -> bool {
    let last = file_name(name);
    last == "none" || last.starts_with("none_")
}

/// Gives `logs/train` for `logs/train_0` and `logs/train_1`, or else their folder.
fn common_name(members: &[Job], folder: &str) -> String {
    let first = members[0].name.as_str();
    let ends = first.match_indices(['_', '-', '.']).map(|(at, _)| at);
    let is_shared = |end: &usize| {
        members
            .iter()
            .all(|job| job.name.starts_with(&first[..=*end]))
    };
    let shared = ends
        .filter(|end| *end > folder.len() + 1)
        .take_while(is_shared);
    shared.last().map_or(folder, |end| &first[..end]).into()
}
