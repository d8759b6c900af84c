//! Fills a [`RankTable`] from the names of files, the prefixes of lines, and what the lines say.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::only;
use super::prefixes::Prefixes;
use super::rank_table::{Host, HostId, Process, Rank, RankId, RankTable};
use crate::formats::log::EventKind;
use crate::log_facts::AnalysedLog;

impl RankTable {
    pub(super) fn new(logs: &[Arc<AnalysedLog>]) -> Self {
        let mut finder = RankFinder::default();
        finder.table.world_size = logs.iter().filter_map(|log| log.identity.world_size).max();
        for log in logs.iter().filter(|log| !log.naming.is_echo) {
            match log.naming.rank {
                Some(number) => finder.add_own_log(log, number),
                None => finder.add_shared_log(log),
            }
        }
        finder.add_claims_of_nodes(logs);
        finder.settle_numbers();
        finder.add_stated_hosts(logs);
        finder.table
    }
}

#[derive(Default)]
struct RankFinder {
    table: RankTable,
    host_ids: FxHashMap<Host, HostId>,
    /// By host, and by the number that a file's name or a line's prefix has.
    rank_ids: FxHashMap<(Option<HostId>, u32), RankId>,
    /// For each rank, the global ranks that its own lines state.
    claims: Vec<BTreeSet<u32>>,
}

impl RankFinder {
    /// Adds a log whose path names its rank.
    fn add_own_log(&mut self, log: &Arc<AnalysedLog>, number: u32) {
        let id = self.add_rank(log, host_of(log), number);
        self.table.by_log.insert(log.id, id);
        for (index, stats) in log.log.processes.iter().enumerate() {
            self.add_process(id, log, index, stats.process_id.rank);
        }
    }

    /// Adds a log in which only the prefixes of lines tell the ranks apart.
    fn add_shared_log(&mut self, log: &Arc<AnalysedLog>) {
        let prefixes = Prefixes::new(&log.log.processes);
        for (index, stats) in log.log.processes.iter().enumerate() {
            let Some(found) = prefixes.rank_of(&stats.process_id) else {
                continue;
            };
            let world_size = self.table.world_size;
            if world_size.is_some_and(|size| found.number >= size) {
                continue;
            }
            let host = found.host.or_else(|| host_of(log));
            let id = self.add_rank(log, host, found.number);
            let by_process = self.table.by_process.entry(log.id).or_default();
            by_process.insert(stats.process_id.clone(), id);
            self.add_process(id, log, index, found.claim);
        }
    }

    /// Finds or makes the rank, and notes that the log has lines of it.
    fn add_rank(&mut self, log: &Arc<AnalysedLog>, host: Option<Host>, number: u32) -> RankId {
        let host = host.map(|host| self.add_host(host));
        let ranks = &mut self.table.ranks;
        let new_id = RankId(ranks.len());
        let id = *self.rank_ids.entry((host, number)).or_insert(new_id);
        if id == new_id {
            ranks.push(Rank {
                id,
                number,
                is_local: false,
                host,
                logs: Vec::new(),
                processes: Vec::new(),
            });
            self.claims.push(BTreeSet::new());
        }
        let logs = &mut ranks[id.0].logs;
        if logs.last().is_none_or(|last| last.id != log.id) {
            logs.push(Arc::clone(log));
        }
        id
    }

    fn add_process(
        &mut self,
        id: RankId,
        log: &Arc<AnalysedLog>,
        index: usize,
        claim: Option<u32>,
    ) {
        let log = Arc::clone(log);
        self.table.ranks[id.0]
            .processes
            .push(Process { log, index });
        self.claims[id.0].extend(claim);
    }

    /// Finds or makes the host.
    fn add_host(&mut self, host: Host) -> HostId {
        let hosts = &mut self.table.hosts;
        *self.host_ids.entry(host).or_insert_with_key(|host| {
            hosts.push(host.clone());
            HostId(hosts.len() - 1)
        })
    }

    /// A node's ranks are numbered in a row, so one global number gives those of all. It comes from
    /// a rank's own lines or from the summary of the node's launcher.
    fn add_claims_of_nodes(&mut self, logs: &[Arc<AnalysedLog>]) {
        // For each host, the global numbers that its local rank 0 would have. `None` stands for a
        // claim that would put that number below 0.
        let mut firsts: BTreeMap<Option<HostId>, BTreeSet<Option<u32>>> = BTreeMap::new();
        for (rank, claims) in self.table.ranks.iter().zip(&self.claims) {
            let first = |global: &u32| global.checked_sub(rank.number);
            firsts
                .entry(rank.host)
                .or_default()
                .extend(claims.iter().map(first));
        }
        for log in logs.iter().filter(|log| log.naming.rank.is_none()) {
            let host = host_of(log).and_then(|host| self.host_ids.get(&host).copied());
            if let Some(first) = log.identity.first_rank_of_node
                && let Some(known) = firsts.get_mut(&host).filter(|_| host.is_some())
            {
                known.insert(Some(first));
            }
        }
        let is_shifted = |known: &BTreeSet<Option<u32>>| known.first() > Some(&Some(0));
        let unknown = firsts.values().filter(|known| known.is_empty()).count();
        let has_all = self.table.world_size == Some(self.table.ranks.len() as u32);
        let shifted = firsts.values().filter(|known| is_shifted(known)).count();
        if has_all && unknown == 1 && shifted + 1 == firsts.len() {
            // The one node that says nothing is the one that is left to hold rank 0.
            for known in firsts.values_mut().filter(|known| known.is_empty()) {
                known.insert(Some(0));
            }
        }
        for (rank, claims) in self.table.ranks.iter().zip(&mut self.claims) {
            if let Some(Some(first)) = only(&firsts[&rank.host]) {
                claims.insert(rank.number.saturating_add(*first));
            }
        }
    }

    /// Gives each rank the global number that its lines state, if no other rank states the same.
    /// The other numbers are local if any number comes again on another host.
    fn settle_numbers(&mut self) {
        let ranks = &mut self.table.ranks;
        let distinct_numbers: FxHashSet<u32> = ranks.iter().map(|rank| rank.number).collect();
        let numbers_repeat = distinct_numbers.len() < ranks.len();
        let mut claimants: FxHashMap<u32, u32> = FxHashMap::default();
        for number in self.claims.iter().filter_map(only).copied() {
            *claimants.entry(number).or_default() += 1;
        }
        for (rank, claims) in ranks.iter_mut().zip(&self.claims) {
            match only(claims).copied() {
                Some(number) if claimants[&number] == 1 => rank.number = number,
                _ => rank.is_local = numbers_repeat,
            }
        }
    }

    /// Gives the global ranks the host that NCCL or torchrun names for them. That is a machine's
    /// own name, so it also replaces one from a path.
    fn add_stated_hosts(&mut self, logs: &[Arc<AnalysedLog>]) {
        let hosts = stated_hosts(logs, self.table.world_size);
        let stated = |rank: &Rank| hosts.get(&rank.number).filter(|_| !rank.is_local).copied();
        let ranks = self.table.ranks.iter();
        let mut of_nodes: FxHashMap<HostId, BTreeSet<&str>> = FxHashMap::default();
        for (node, name) in ranks.filter_map(|rank| rank.host.zip(stated(rank))) {
            of_nodes.entry(node).or_default().insert(name);
        }
        for position in 0..self.table.ranks.len() {
            let rank = &self.table.ranks[position];
            let of_node = rank.host.and_then(|node| of_nodes.get(&node));
            let of_node = of_node.filter(|names| names.len() == 1 && !rank.is_local);
            if let Some(name) = stated(rank).or_else(|| of_node?.first().copied()) {
                self.table.ranks[position].host = Some(self.add_host(Host::machine(name)));
            }
        }
    }
}

fn host_of(log: &AnalysedLog) -> Option<Host> {
    let machine = log.naming.host.as_deref().map(Host::machine);
    machine.or_else(|| log.naming.node.clone().map(Host::label))
}

/// The host that NCCL's start-up lines or torchrun's summary give for each global rank.
fn stated_hosts(logs: &[Arc<AnalysedLog>], world_size: Option<u32>) -> FxHashMap<u32, &str> {
    let mut hosts = FxHashMap::default();
    for log in logs {
        let events = log.log.events.meaning(&[
            EventKind::Identity,
            EventKind::SummaryHost,
            EventKind::SummaryRank,
        ]);
        for (index, event) in events.iter().enumerate() {
            // NCCL also numbers the ranks of each smaller group from 0.
            let is_in_subgroup = event.pattern().means == EventKind::Identity
                && event.number != world_size.map(f64::from);
            // torchrun gives the host on the line above the rank.
            let host_above = events[..index]
                .last()
                .filter(|above| above.line + 1 == event.line)
                .and_then(|above| above.host.as_deref());
            if !is_in_subgroup
                && let Some(rank) = event.rank
                && let Some(host) = event.host.as_deref().or(host_above)
            {
                hosts.insert(rank, host);
            }
        }
    }
    hosts
}
