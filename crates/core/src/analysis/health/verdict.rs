//! How an attempt ends, from all of its logs.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::awaited::find_awaited;
use crate::formats::log::EventKind;
use crate::log_facts::first_cause::first_cause;
use crate::log_facts::incident::Incident;
use crate::log_facts::{AnalysedLog, Position, ProcessRole, Status};
use crate::runs::{Attempt, HostId, RankId, RankTable};

#[derive(Clone)]
pub(crate) struct Verdict {
    pub status: Status,
    /// Present exactly if the attempt failed. Its rank is absent where the logs single out none.
    pub cause: Option<Incident>,
    /// The ranks that the cause is in.
    pub culprits: Vec<RankId>,
    /// The host that the culprits share, or else the one that the cause names.
    pub host: Option<String>,
    /// The cause's rank counts within that host.
    pub is_local: bool,
    pub caveat: Option<Caveat>,
    /// The error that ended each rank that has one.
    pub endings: BTreeMap<RankId, Incident>,
    /// The errors of no known rank, such as a launcher's.
    pub unranked_errors: Vec<Incident>,
    /// The end of the first log that has one.
    pub end: Option<End>,
    pub position: Position,
}

/// Why the evidence for a cause is thin.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Caveat {
    /// Only a launcher or a shell saw the process die.
    OnlyExit,
    /// Every rank has an error of waiting for another.
    AllWaited,
    /// These ranks have no error of waiting, so any of them may be the culprit.
    SeveralSilent(Vec<RankId>),
    /// Some ranks have no log. These are their numbers, as far as they can be told.
    Absent(Vec<u32>),
    /// The logs have only errors that follow from another, and not that one.
    OnlyVictims,
    /// The culprit is named only because all other ranks waited and it did not.
    BySilence,
}

/// The line that shows a log complete.
#[derive(Clone)]
pub(crate) struct End {
    pub path: Arc<str>,
    pub line: u64,
    /// The line of the first error after it.
    pub late_error_line: Option<u64>,
}

/// A cause, and whom it is laid on.
pub(super) struct Blame {
    pub cause: Incident,
    pub culprits: Vec<RankId>,
    pub caveat: Option<Caveat>,
}

impl Verdict {
    pub(super) fn new(attempt: &Attempt) -> Self {
        let rank_table = &*attempt.rank_table;
        let incidents = incidents_in_order(&attempt.logs);
        let positions = attempt.logs.iter().map(|log| log.outcome.position);
        let mut verdict = Self {
            status: status(attempt, &incidents),
            cause: None,
            culprits: Vec::new(),
            host: None,
            is_local: false,
            caveat: None,
            endings: BTreeMap::new(),
            unranked_errors: Vec::new(),
            end: attempt.logs.iter().find_map(|log| End::new(log)),
            position: positions.reduce(Position::further).unwrap_or_default(),
        };
        verdict.add_errors(&incidents, rank_table);
        if let Some(cause) = first_cause(&incidents) {
            let blame = if cause.is_waiting_on_peer() {
                find_awaited(cause, &incidents, &verdict, rank_table)
            } else {
                verdict.blame_stated_cause(cause, rank_table)
            };
            verdict.add_blame(blame, rank_table);
        }
        verdict
    }

    fn add_errors(&mut self, incidents: &[Incident], rank_table: &RankTable) {
        let mut by_rank: BTreeMap<RankId, Vec<Incident>> = BTreeMap::new();
        for incident in incidents {
            match rank_of(incident, rank_table) {
                Some(rank) => by_rank.entry(rank).or_default().push(incident.clone()),
                None => self.unranked_errors.push(incident.clone()),
            }
        }
        self.endings = by_rank
            .iter()
            .filter_map(|(rank, incidents)| Some((*rank, first_cause(incidents)?.clone())))
            .collect();
    }

    /// Lays a cause on its own rank, and on each other rank that ended in the same way.
    fn blame_stated_cause(&self, cause: &Incident, rank_table: &RankTable) -> Blame {
        let is_consequence = cause.means == EventKind::Consequence;
        let own_rank = rank_of(cause, rank_table).filter(|_| !is_consequence);
        let mut culprits = Vec::from_iter(own_rank);
        let is_at_fault = |incident: &Incident| incident.is_local_fault() || incident.is_killed();
        if is_at_fault(cause) {
            for (&rank, ending) in &self.endings {
                let is_alike = ending.kind == cause.kind && ending.means == cause.means;
                if is_alike && is_at_fault(ending) && Some(rank) != own_rank {
                    culprits.push(rank);
                }
            }
        }
        let is_every_rank = culprits.len() > 1 && culprits.len() == rank_table.ranks.len();
        let mut cause = cause.clone();
        if is_consequence || is_every_rank {
            cause.rank = None;
        }
        let caveat = match cause.means {
            EventKind::Exit => Some(Caveat::OnlyExit),
            EventKind::Consequence => Some(Caveat::OnlyVictims),
            _ => None,
        };
        Blame {
            cause,
            culprits,
            caveat,
        }
    }

    /// Takes the culprit's host and number from the rank table, which knows more than one line.
    fn add_blame(&mut self, blame: Blame, rank_table: &RankTable) {
        let Blame {
            mut cause,
            culprits,
            caveat,
        } = blame;
        let hosts: BTreeSet<Option<HostId>> =
            culprits.iter().map(|rank| rank_table[*rank].host).collect();
        if hosts.len() <= 1 {
            let shared = hosts.first().and_then(|host| rank_table.host_name(*host));
            self.host = shared.or(cause.host.as_deref()).map(String::from);
        }
        if let (Some(named), Some(&first)) = (cause.rank, culprits.first()) {
            let rank = &rank_table[first];
            // A launcher's summary may give the global number of a rank that is otherwise local.
            let launcher_knows_more =
                rank.is_local && cause.means == EventKind::Exit && named != rank.number;
            if !launcher_knows_more {
                cause.rank = Some(rank.number);
                self.is_local = rank.is_local;
            }
        }
        self.cause = Some(cause);
        self.culprits = culprits;
        self.caveat = caveat;
    }
}

impl End {
    fn new(log: &AnalysedLog) -> Option<Self> {
        let line = log.outcome.end_line?;
        let mut error_lines = log.outcome.incidents.iter().map(|incident| incident.line);
        Some(Self {
            path: Arc::clone(&log.path),
            line,
            late_error_line: error_lines.find(|error_line| *error_line > line),
        })
    }
}

/// One complete log is enough, since often only one rank prints. Logs with a role must all end.
fn status(attempt: &Attempt, incidents: &[Incident]) -> Status {
    let lacks_own_end = |log: &Arc<AnalysedLog>| {
        matches!(log.role, Some(ProcessRole::Worker | ProcessRole::Server))
            && log.outcome.end_line.is_none()
    };
    if !incidents.is_empty() {
        Status::Failed
    } else if attempt.has_log_with(Status::Complete) && !attempt.logs.iter().any(lacks_own_end) {
        Status::Complete
    } else {
        Status::Incomplete
    }
}

/// The incidents of the failed logs, in the order in which they are taken to have happened.
fn incidents_in_order(logs: &[Arc<AnalysedLog>]) -> Vec<Incident> {
    let mut incidents = Vec::new();
    for log in logs {
        if log.outcome.status != Status::Failed {
            continue;
        }
        incidents.extend(log.outcome.incidents.iter().map(|incident| Incident {
            host: incident.host.clone().or_else(|| log.naming.host.clone()),
            ..incident.clone()
        }));
    }
    if logs.len() > 1 {
        // Lines of different files have no order but that of their times.
        if incidents.iter().all(|incident| incident.time.is_some()) {
            let time = |incident: &Incident| incident.time.unwrap_or_default();
            incidents.sort_by(|a, b| time(a).total_cmp(&time(b)));
        }
        // A launcher sees a process exit after whatever that process printed.
        incidents.sort_by_key(|incident| incident.means == EventKind::Exit);
    }
    incidents
}

/// The rank that an incident is about. A launcher names one, and any other process is its own.
fn rank_of(incident: &Incident, rank_table: &RankTable) -> Option<RankId> {
    let printer = rank_table.find_by_process(incident.log, &incident.process_id);
    let named = || rank_table.find_by_number(incident.rank?, incident.host.as_deref());
    match incident.means {
        EventKind::Stop => None,
        // srun puts its task's prefix before the lines of the launcher that runs in that task.
        EventKind::Exit if incident.process_id.task.is_some() => named().or(printer),
        _ => printer.or_else(named),
    }
}
