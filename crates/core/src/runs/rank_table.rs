//! Who took part in an attempt: each rank with its host, and the lines that are its own.

use std::collections::BTreeSet;
use std::ops::Index;
use std::sync::Arc;

use joblens_report::GridHost;
use rustc_hash::FxHashMap;

use crate::formats::log::{ProcessId, ProcessStats};
use crate::log_facts::identity::MAX_WORLD_SIZE;
use crate::log_facts::{AnalysedLog, LogId};

/// A rank's position in its [`RankTable`]. The job's own number for it is [`Rank::number`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct RankId(pub(super) usize);

/// A host's position in its [`RankTable`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct HostId(pub(super) usize);

pub(crate) struct Rank {
    pub id: RankId,
    pub number: u32,
    /// The number counts within the host.
    pub is_local: bool,
    pub host: Option<HostId>,
    /// The logs that have its lines. There is at least one.
    pub logs: Vec<Arc<AnalysedLog>>,
    pub processes: Vec<Process>,
}

impl Rank {
    /// The process that printed the rank's last line with words in it.
    pub(crate) fn last_to_print(&self) -> Option<&Process> {
        self.processes
            .iter()
            .filter(|process| process.stats().last_line > 0)
            .max_by_key(|process| process.stats().last_line)
    }

    /// Whether a file is named for it.
    pub(crate) fn has_own_file(&self) -> bool {
        self.logs[0].naming.rank.is_some()
    }
}

/// The lines of one log that have the same prefix.
pub(crate) struct Process {
    pub log: Arc<AnalysedLog>,
    /// Its position among the log's processes.
    pub(super) index: usize,
}

impl Process {
    pub(crate) fn stats(&self) -> &ProcessStats {
        &self.log.log.processes[self.index]
    }
}

/// A node of the job. Local ranks count within it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Host {
    pub name: String,
    /// If not, the name only tells it from the others, as a task's number or a folder's name does.
    pub is_machine: bool,
}

impl Host {
    pub(super) fn machine(name: &str) -> Self {
        Self {
            name: name.into(),
            is_machine: true,
        }
    }

    pub(super) fn label(name: String) -> Self {
        Self {
            name,
            is_machine: false,
        }
    }
}

#[derive(Default)]
pub(crate) struct RankTable {
    /// In order of appearance, which is that of their ids.
    pub ranks: Vec<Rank>,
    /// The largest that the logs state.
    pub world_size: Option<u32>,
    /// In the order of their ids.
    pub(super) hosts: Vec<Host>,
    /// The rank of each log that is all one rank's.
    pub(super) by_log: FxHashMap<LogId, RankId>,
    /// The rank of each process in a log that ranks share.
    pub(super) by_process: FxHashMap<LogId, FxHashMap<ProcessId, RankId>>,
}

impl RankTable {
    pub(crate) fn host_name(&self, host: Option<HostId>) -> Option<&str> {
        host.map(|host| self.hosts[host.0].name.as_str())
    }

    /// The same, if that is a machine's name.
    pub(crate) fn machine_name(&self, host: Option<HostId>) -> Option<&str> {
        self.host_name(host.filter(|host| self.hosts[host.0].is_machine))
    }

    /// What the grid and the settings call the rank.
    pub(crate) fn key(&self, rank: &Rank) -> String {
        GridHost::key(self.host_name(rank.host).unwrap_or_default(), rank.number)
    }

    /// The rank whose lines are all that a log has.
    pub(crate) fn owner_of(&self, log: LogId) -> Option<&Rank> {
        self.by_log.get(&log).map(|id| &self[*id])
    }

    /// The rank that printed a log's lines with this prefix.
    pub(crate) fn find_by_process(&self, log: LogId, process_id: &ProcessId) -> Option<RankId> {
        let in_shared_log = || self.by_process.get(&log)?.get(process_id);
        self.by_log.get(&log).or_else(in_shared_log).copied()
    }

    /// The rank that a line means by this number. A local number also needs its host.
    pub(crate) fn find_by_number(&self, number: u32, host: Option<&str>) -> Option<RankId> {
        let is_on_host = |rank: &Rank| host.is_some() && self.host_name(rank.host) == host;
        self.ranks
            .iter()
            .find(|rank| rank.number == number && (!rank.is_local || is_on_host(rank)))
            .map(|rank| rank.id)
    }

    /// The global ranks of which there is no line. Where numbers are local, none can be told.
    pub(crate) fn absent_numbers(&self) -> Vec<u32> {
        if self.ranks.iter().any(|rank| rank.is_local) {
            return Vec::new();
        }
        let present: BTreeSet<u32> = self.ranks.iter().map(|rank| rank.number).collect();
        let least_size = present
            .last()
            .map_or(0, |highest| highest.saturating_add(1).min(MAX_WORLD_SIZE));
        (0..self.world_size.unwrap_or(least_size))
            .filter(|number| !present.contains(number))
            .collect()
    }

    /// Whether the logs state a world size, and fewer ranks than that were found.
    pub(crate) fn lacks_ranks(&self) -> bool {
        self.world_size
            .is_some_and(|size| self.ranks.len() < size as usize)
    }

    /// Whether the job's ranks write files of their own, and do not all share one.
    pub(crate) fn has_file_per_rank(&self) -> bool {
        self.ranks.iter().any(Rank::has_own_file)
    }
}

impl Index<RankId> for RankTable {
    type Output = Rank;

    fn index(&self, id: RankId) -> &Rank {
        &self.ranks[id.0]
    }
}
