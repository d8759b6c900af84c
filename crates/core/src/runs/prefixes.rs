//! Tells which rank the prefix of a line stands for, in a log that ranks share.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::only;

use super::rank_table::Host;
use crate::formats::log::{ProcessId, ProcessStats};

/// The part of a line's prefix that launchers write. The process itself may add its global rank.
#[derive(PartialEq, Eq, Hash)]
struct LauncherPrefix<'a> {
    host: &'a str,
    task: Option<u32>,
    local_rank: Option<u32>,
}

impl<'a> LauncherPrefix<'a> {
    fn new(process_id: &'a ProcessId) -> Self {
        Self {
            host: &process_id.host,
            task: process_id.task,
            local_rank: process_id.local_rank,
        }
    }
}

/// The rank that a prefix stands for.
pub(super) struct PrefixRank {
    pub host: Option<Host>,
    /// It may count within the host.
    pub number: u32,
    /// The global rank that lines with this prefix state.
    pub claim: Option<u32>,
}

/// What the prefixes of one shared log show together.
#[derive(Default)]
pub(super) struct Prefixes<'a> {
    /// The global ranks that are stated behind each launcher's prefix.
    claims: FxHashMap<LauncherPrefix<'a>, BTreeSet<u32>>,
    /// srun's tasks that have local ranks within them, and so are whole nodes.
    node_tasks: FxHashSet<u32>,
}

impl<'a> Prefixes<'a> {
    pub(super) fn new(processes: &'a [ProcessStats]) -> Self {
        let mut prefixes = Self::default();
        for ProcessStats { process_id, .. } in processes {
            let claims = prefixes.claims.entry(LauncherPrefix::new(process_id));
            claims.or_default().extend(process_id.rank);
            if process_id.local_rank.is_some() {
                prefixes.node_tasks.extend(process_id.task);
            }
        }
        prefixes
    }

    /// Gives `None` for lines of no one rank, such as a launcher's own.
    pub(super) fn rank_of(&self, process_id: &'a ProcessId) -> Option<PrefixRank> {
        let claims = &self.claims[&LauncherPrefix::new(process_id)];
        let has_many_ranks = claims.len() > 1;
        let node_task = process_id
            .task
            .filter(|task| has_many_ranks || self.node_tasks.contains(task));
        let rank_task = process_id.task.filter(|_| node_task.is_none());
        let host = match process_id.machine() {
            Some(name) => Some(Host::machine(name)),
            None => node_task.map(|task| Host::label(format!("task {task}"))),
        };
        Some(match process_id.local_rank.or(rank_task) {
            Some(number) if !has_many_ranks => PrefixRank {
                host,
                number,
                claim: only(claims).copied(),
            },
            _ => PrefixRank {
                host,
                number: process_id.rank?,
                claim: process_id.rank,
            },
        })
    }
}
