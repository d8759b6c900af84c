//! Who took part in a run: each rank with its host, and the lines that are its own.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use joblens_report::GridHost;
use rustc_hash::FxHashMap;

use crate::formats::log::{EventKind, ProcessId, ProcessStats};
use crate::log_facts::AnalysedLog;

/// More is a number that only looks like a world size.
const LARGEST_WORLD: u32 = 1 << 20;

#[derive(Clone)]
pub(crate) struct Rank {
    pub number: u32,
    /// The number counts within the host.
    pub is_local: bool,
    /// Empty if it is not known.
    pub host: String,
    pub logs: Vec<Arc<AnalysedLog>>,
    pub processes: Vec<(Arc<AnalysedLog>, ProcessStats)>,
    /// The number that its file or prefix has.
    place: u32,
    stated: BTreeSet<u32>,
}

impl Rank {
    pub(crate) fn key(&self) -> String {
        GridHost::key(&self.host, self.number)
    }

    pub(crate) fn title(&self) -> String {
        format!(
            "{}rank {}",
            if self.is_local { "local " } else { "" },
            self.key()
        )
    }

    pub(crate) fn last_words(&self) -> Option<(&AnalysedLog, &ProcessStats)> {
        self.processes
            .iter()
            .map(|(log, process)| (&**log, process))
            .filter(|(_, process)| process.last_line > 0)
            .max_by_key(|(_, process)| process.last_line)
    }
}

#[derive(Clone, Default)]
pub(crate) struct RankTable {
    pub ranks: Vec<Rank>,
    pub world_size: Option<u32>,
    /// By path and speaker; without a speaker for a file that is all one rank's.
    seats: FxHashMap<(Arc<str>, Option<ProcessId>), usize>,
}

impl RankTable {
    pub(crate) fn of(logs: &[Arc<AnalysedLog>]) -> Self {
        let sizes = logs.iter().flat_map(|log| {
            log.log
                .events
                .meaning(&[EventKind::WorldSize, EventKind::Identity])
        });
        let world_size = sizes
            .filter_map(|event| Some(event.number? as u32))
            .filter(|size| *size <= LARGEST_WORLD)
            .max();
        let mut rank_table = Self {
            world_size,
            ..Self::default()
        };
        let mut positions: BTreeMap<(String, u32), usize> = BTreeMap::new();
        for log in logs {
            let file_host = log.naming.host.clone().unwrap_or_default();
            if let Some(place) = log.naming.rank {
                let seat = rank_table.seat(&mut positions, (file_host, place), log, None);
                rank_table.ranks[seat].processes.extend(
                    log.log
                        .processes
                        .iter()
                        .map(|process| (log.clone(), process.clone())),
                );
                rank_table.ranks[seat].stated.extend(
                    log.log
                        .processes
                        .iter()
                        .filter_map(|process| process.process_id.rank),
                );
                continue;
            }
            for (process, host, place, stated) in speakers(&log.log.processes) {
                if world_size.is_none_or(|size| place < size) {
                    let host = if host.is_empty() {
                        file_host.clone()
                    } else {
                        host
                    };
                    let seat = rank_table.seat(
                        &mut positions,
                        (host, place),
                        log,
                        Some(&process.process_id),
                    );
                    rank_table.ranks[seat]
                        .processes
                        .push((log.clone(), process.clone()));
                    rank_table.ranks[seat].stated.extend(stated);
                }
            }
        }
        rank_table.settle_numbers();
        rank_table.find_hosts(logs);
        rank_table
    }

    fn seat(
        &mut self,
        positions: &mut BTreeMap<(String, u32), usize>,
        (host, place): (String, u32),
        log: &Arc<AnalysedLog>,
        process_id: Option<&ProcessId>,
    ) -> usize {
        let seat = *positions
            .entry((host.clone(), place))
            .or_insert(self.ranks.len());
        if seat == self.ranks.len() {
            let (logs, processes, stated) = Default::default();
            self.ranks.push(Rank {
                number: place,
                is_local: false,
                host,
                logs,
                processes,
                place,
                stated,
            });
        }
        if self.ranks[seat]
            .logs
            .last()
            .is_none_or(|last| &*last.path != &*log.path)
        {
            self.ranks[seat].logs.push(log.clone());
        }
        self.seats
            .insert((log.path.clone(), process_id.cloned()), seat);
        seat
    }

    /// Numbers that come again on another host are local, unless a rank's own lines give one that nobody else has.
    fn settle_numbers(&mut self) {
        let repeats = self
            .ranks
            .iter()
            .map(|rank| rank.place)
            .collect::<BTreeSet<_>>()
            .len()
            < self.ranks.len();
        let only = |rank: &Rank| {
            rank.stated
                .first()
                .copied()
                .filter(|_| rank.stated.len() == 1)
        };
        let mut claims: FxHashMap<u32, u32> = FxHashMap::default();
        self.ranks
            .iter()
            .filter_map(only)
            .for_each(|number| *claims.entry(number).or_default() += 1);
        for rank in &mut self.ranks {
            match only(rank).filter(|number| claims[number] == 1) {
                Some(number) => rank.number = number,
                None => rank.is_local = repeats,
            }
        }
    }

    fn find_hosts(&mut self, logs: &[Arc<AnalysedLog>]) {
        let mut hosts: FxHashMap<u32, &str> = FxHashMap::default();
        for log in logs {
            let events = log.log.events.meaning(&[
                EventKind::Identity,
                EventKind::SummaryHost,
                EventKind::SummaryRank,
            ]);
            for (index, event) in events.iter().enumerate() {
                let above = index
                    .checked_sub(1)
                    .map(|above| events[above])
                    .filter(|above| above.line + 1 == event.line);
                // A rank of a smaller group is no rank of the world.
                let is_global = event.cue().means != EventKind::Identity
                    || event.number == self.world_size.map(f64::from);
                let host = event
                    .host
                    .as_deref()
                    .or(above.and_then(|above| above.host.as_deref()));
                hosts.extend(event.rank.zip(host).filter(|_| is_global));
            }
        }
        for rank in self
            .ranks
            .iter_mut()
            .filter(|rank| rank.host.is_empty() && !rank.is_local)
        {
            rank.host = hosts.get(&rank.number).copied().unwrap_or_default().into();
        }
    }

    /// The position of the rank that printed a line.
    pub(crate) fn of_speaker(&self, path: &Arc<str>, process_id: &ProcessId) -> Option<usize> {
        self.seats
            .get(&(path.clone(), None))
            .or(self.seats.get(&(path.clone(), Some(process_id.clone()))))
            .copied()
    }

    /// The position of the one rank that a line may mean by this number.
    pub(crate) fn of_number(&self, number: u32, host: Option<&str>) -> Option<usize> {
        let fits = |rank: &Rank| match rank.is_local {
            true => rank.place == number && host == Some(&rank.host),
            false => rank.number == number,
        };
        self.ranks.iter().position(fits)
    }

    /// The global ranks of which there is no line. Empty where the numbers are local.
    pub(crate) fn absent(&self) -> Vec<u32> {
        let present: BTreeSet<u32> = self.ranks.iter().map(|rank| rank.number).collect();
        let size = self.world_size.or(present
            .last()
            .map(|last| last.saturating_add(1).min(LARGEST_WORLD)));
        let is_global = self.ranks.iter().all(|rank| !rank.is_local);
        (0..size.filter(|_| is_global).unwrap_or(0))
            .filter(|number| !present.contains(number))
            .collect()
    }

    /// Each rank writes files of its own.
    pub(crate) fn has_file_each(&self) -> bool {
        self.ranks
            .iter()
            .any(|rank| rank.logs[0].naming.rank.is_some())
    }
}

/// The voices of a shared file that belong to a rank: each with its host, its number there, and its global rank.
fn speakers(processes: &[ProcessStats]) -> Vec<(&ProcessStats, String, u32, Option<u32>)> {
    let mut stated: FxHashMap<_, BTreeSet<u32>> = FxHashMap::default();
    let mut node_tasks = BTreeSet::new();
    for ProcessId {
        host,
        task,
        local_rank,
        rank,
    } in processes.iter().map(|process| &process.process_id)
    {
        stated
            .entry((host.as_str(), *task, *local_rank))
            .or_default()
            .extend(rank);
        node_tasks.extend(task.filter(|_| local_rank.is_some()));
    }
    let seat = |process: &ProcessStats| {
        let ProcessId {
            host,
            task,
            local_rank,
            rank,
        } = &process.process_id;
        let stated = &stated[&(host.as_str(), *task, *local_rank)];
        let is_node = task.is_some_and(|task| node_tasks.contains(&task)) || stated.len() > 1;
        let host = task
            .filter(|_| is_node && host.is_empty())
            .map_or(host.clone(), |task| format!("task {task}"));
        match local_rank.or(task.filter(|_| !is_node)) {
            Some(place) if stated.len() <= 1 => Some((host, place, stated.first().copied())),
            _ => rank.map(|rank| (host, rank, Some(rank))),
        }
    };
    processes
        .iter()
        .filter_map(|process| {
            seat(process).map(|(host, place, stated)| (process, host, place, stated))
        })
        .collect()
}
