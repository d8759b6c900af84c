//! How an attempt ends, from all of its logs.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::awaited::{blame_of_hang, find_awaited};
use super::cluster::Cluster;
use super::incidents::{self, rank_of, shows_death};
use super::waits::Waits;
use super::{ends, last_step, survival, unsettled};
use crate::analysis::activity::Patience;
use crate::analysis::hangs::{Hang, StackGroup};
use crate::common::pattern::pattern;
use crate::formats::log::{EventKind, template_of};
use crate::log_facts::first_cause::first_cause;
use crate::log_facts::incident::Incident;
use crate::log_facts::{Position, Status};
use crate::runs::{Attachments, Attempt, HostId, RankId, RankTable};
use crate::source::lossy;

#[derive(Clone)]
pub(crate) struct Verdict {
    pub status: Status,
    /// Present if the attempt failed, or is seen to hang. Its rank is absent where the files single
    /// out none.
    pub cause: Option<Incident>,
    /// The ranks that the cause is in.
    pub culprits: Vec<RankId>,
    /// The machine that the culprits share, or else the one that the cause names.
    pub host: Option<String>,
    /// The cause's rank counts within its node.
    pub is_local: bool,
    pub caveat: Option<Caveat>,
    /// Who waits for whom, if dumps, stacks or watchdogs show that and no rank's own error does.
    pub hang: Option<Hang>,
    /// The ranks by their stacks, the smallest group first.
    pub stack_groups: Vec<StackGroup>,
    /// The error that ended each rank that has one.
    pub endings: BTreeMap<RankId, Incident>,
    /// The errors of no known rank, such as a launcher's.
    pub unranked_errors: Vec<Incident>,
    /// The end of the first log that has one.
    pub end: Option<End>,
    /// A line says beyond doubt that the job has finished, or that a process has died.
    pub is_end_stated: bool,
    /// An error so fresh that the job may yet get past it.
    pub open_error: Option<Incident>,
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
    /// The time limit came this many seconds after the last step.
    StalledFor(f64),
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
    pub hang: Option<Hang>,
}

impl Blame {
    /// Lays a cause on no rank of the table.
    pub(super) fn new(cause: Incident, caveat: Option<Caveat>) -> Self {
        Self {
            cause,
            culprits: Vec::new(),
            caveat,
            hang: None,
        }
    }
}

impl Verdict {
    pub(super) fn new(
        attempt: &Attempt,
        attachments: &Attachments,
        cluster: &Cluster,
        patience: Option<&Patience>,
    ) -> Self {
        let rank_table = &*attempt.rank_table;
        let mut incidents = survival::fatal_only(incidents::gather(attempt), attempt);
        let is_end_certain = attempt.logs.iter().any(|log| log.outcome.is_end_certain);
        if !(incidents.is_empty() && is_end_certain) {
            cluster.add_evidence(attempt, &mut incidents);
        }
        let open_error =
            patience.and_then(|patience| unsettled::take_errors(&mut incidents, patience));
        let may_go_on =
            patience.is_some_and(|patience| unsettled::may_go_on_after_end(attempt, patience));
        let end = ends::end_of(attempt, cluster).filter(|_| !may_go_on && open_error.is_none());
        let positions = attempt.logs.iter().map(|log| log.outcome.position);
        let mut verdict = Self {
            status: match end {
                _ if !incidents.is_empty() => Status::Failed,
                Some(_) => Status::Complete,
                None => Status::Incomplete,
            },
            cause: None,
            culprits: Vec::new(),
            host: None,
            is_local: false,
            caveat: None,
            hang: None,
            stack_groups: Vec::new(),
            endings: BTreeMap::new(),
            unranked_errors: Vec::new(),
            end,
            is_end_stated: is_end_certain || incidents.iter().any(shows_death),
            open_error,
            position: positions.reduce(Position::further).unwrap_or_default(),
        };
        if verdict.status == Status::Complete {
            return verdict;
        }
        verdict.add_errors(&incidents, rank_table);
        let cause = first_cause(&incidents);
        let blame = if cause.is_none_or(|cause| last_step::may_follow_hang(cause, attempt)) {
            let waits = Waits::new(attempt, attachments, &incidents);
            verdict.blame_by_waits(cause, &incidents, waits, rank_table)
        } else {
            None
        };
        let stated = || {
            let mut blame = verdict.blame_stated_cause(cause?, rank_table);
            let stall = last_step::stall_before(cause?, attempt);
            blame.caveat = blame.caveat.or(stall.map(Caveat::StalledFor));
            Some(with_rank_of_failed_shard(blame, &incidents, rank_table))
        };
        if let Some(blame) = blame.or_else(stated) {
            verdict.add_blame(blame, rank_table);
        }
        verdict
    }

    /// Blames the rank that the others waited for, or else keeps what the waits show.
    fn blame_by_waits(
        &mut self,
        cause: Option<&Incident>,
        incidents: &[Incident],
        waits: Waits,
        rank_table: &RankTable,
    ) -> Option<Blame> {
        let of_files = || [&waits.by_dumps, &waits.by_stacks].into_iter().flatten();
        let blame = match cause.filter(|cause| cause.is_waiting_on_peer()) {
            Some(wait) => Some(find_awaited(wait, incidents, self, &waits, rank_table)),
            None => of_files().find_map(|hang| blame_of_hang(hang, rank_table)),
        };
        let blames_nobody = blame
            .as_ref()
            .is_none_or(|blame| blame.cause.rank.is_none());
        let shown = of_files().chain(&waits.by_watchdogs).next();
        let is_undecided = |hang: &&Hang| blames_nobody && hang.culprits().is_empty();
        self.hang = shown.filter(is_undecided).cloned();
        if waits.stacks.len() > 1 {
            self.stack_groups = StackGroup::of(&waits.stacks);
        }
        blame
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
        if is_consequence || cause.is_explained() {
            let cause = Incident {
                rank: None,
                ..cause.clone()
            };
            return Blame::new(cause, None);
        }
        let own_rank = rank_of(cause, rank_table);
        let mut culprits = Vec::from_iter(own_rank);
        let is_at_fault = |incident: &Incident| incident.is_local_fault() || incident.is_killed();
        if is_at_fault(cause) {
            for (&rank, ending) in &self.endings {
                if is_alike(ending, cause) && is_at_fault(ending) && Some(rank) != own_rank {
                    culprits.push(rank);
                }
            }
        }
        let is_every_rank = culprits.len() > 1 && culprits.len() == rank_table.ranks.len();
        let mut cause = cause.clone();
        if is_every_rank {
            cause.rank = None;
        }
        let caveat = (cause.means == EventKind::Exit).then_some(Caveat::OnlyExit);
        Blame {
            culprits,
            ..Blame::new(cause, caveat)
        }
    }

    /// Takes the culprit's host and number from the rank table, which knows more than one line.
    fn add_blame(&mut self, blame: Blame, rank_table: &RankTable) {
        let Blame {
            mut cause,
            culprits,
            caveat,
            hang,
        } = blame;
        let hosts: BTreeSet<Option<HostId>> =
            culprits.iter().map(|rank| rank_table[*rank].host).collect();
        if hosts.len() <= 1 {
            let shared = hosts
                .first()
                .and_then(|host| rank_table.machine_name(*host));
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
        self.hang = hang.or(self.hang.take());
    }
}

/// PyTorch's distributed checkpoint raises one rank's error on all, and says whose it is.
fn with_rank_of_failed_shard(mut blame: Blame, incidents: &[Incident], ranks: &RankTable) -> Blame {
    let named = pattern!(r"CheckpointException ranks:dict_keys\(\[(\d+)\]\)");
    let mut messages = incidents.iter().filter_map(Incident::message);
    let found =
        messages.find_map(|words| lossy(&named.captures(words.as_bytes())?[1]).parse().ok());
    if let Some(number) = found {
        blame.cause.rank = Some(number);
        blame.cause.host = None;
        blame.culprits = Vec::from_iter(ranks.find_by_number(number, None));
    }
    blame
}

/// Exceptions of no known kind are alike only if they are of one type.
fn is_alike(one: &Incident, other: &Incident) -> bool {
    let type_of = |error: &Incident| {
        let name = error.message()?.split(':').next()?;
        Some(template_of(name.as_bytes()))
    };
    one.kind == other.kind
        && one.means == other.means
        && (one.means != EventKind::Exception || type_of(one) == type_of(other))
}
