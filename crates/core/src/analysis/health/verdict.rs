//! How a run ends, from all of its logs.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::common::pattern::pattern;
use crate::formats::log::{EventKind, FailureKind};
use crate::log_facts::AnalysedLog;
use crate::log_facts::ProcessRole;
use crate::log_facts::Status;
use crate::log_facts::incident::{Incident, first_cause};
use crate::runs::{Rank, RankTable};

#[derive(Clone)]
pub(crate) struct Verdict {
    pub status: Status,
    /// Its rank is absent where the logs single out none.
    pub cause: Option<Incident>,
    /// The roster's positions of the ranks that the cause is in.
    pub culprits: Vec<usize>,
    /// The host that they share.
    pub host: Option<String>,
    /// The cause's rank counts within that host.
    pub is_local: bool,
    /// For each rank of the roster, the error that ended it.
    pub endings: Vec<Option<Incident>>,
    /// Errors that no rank of the roster printed, such as a launcher's.
    pub others: Vec<Incident>,
    /// Why the evidence is thin.
    pub caveat: Option<Caveat>,
    pub last_step: Option<f64>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Caveat {
    /// Only a launcher or a shell saw the process die.
    OnlyExit,
    AllWaited,
    /// The positions of several ranks without an error.
    SeveralSilent(Vec<usize>),
    /// These ranks have no log.
    Absent(Vec<u32>),
    OnlyVictims,
    /// Named for what it did not print.
    BySilence,
}

impl Verdict {
    pub(crate) fn of(logs: &[Arc<AnalysedLog>], rank_table: &RankTable) -> Self {
        let failed = logs
            .iter()
            .filter(|log| log.outcome.status == Status::Failed);
        let mut incidents: Vec<Incident> = Vec::new();
        for log in failed {
            let on_host = |incident: &Incident| Incident {
                host: incident.host.clone().or(log.naming.host.clone()),
                ..incident.clone()
            };
            incidents.extend(log.outcome.incidents.iter().map(on_host));
        }
        if logs.len() > 1 {
            // Between files there is no order of lines, but who only saw a death comes after who died.
            let is_timed = incidents.iter().all(|incident| incident.time.is_finite());
            let order = |incident: &Incident| {
                (
                    incident.means == EventKind::Exit,
                    if is_timed { incident.time } else { 0.0 },
                )
            };
            incidents.sort_by(|a, b| {
                order(a)
                    .partial_cmp(&order(b))
                    .unwrap_or(std::cmp::Ordering::Equal)
            });
        }
        let (mut by_rank, mut others) = (vec![Vec::new(); rank_table.ranks.len()], Vec::new());
        for incident in &incidents {
            seat_of(incident, rank_table)
                .map_or(&mut others, |seat| &mut by_rank[seat])
                .push(incident.clone());
        }
        let has = |status| logs.iter().any(|log| log.outcome.status == status);
        let owes_end = |log: &Arc<AnalysedLog>| {
            log.role.is_some_and(|role| role != ProcessRole::Invalid)
                && log.outcome.end_line.is_none()
        };
        let mut verdict = Self {
            status: match incidents.is_empty() {
                false => Status::Failed,
                true if has(Status::Complete) && !logs.iter().any(owes_end) => Status::Complete,
                true => Status::Incomplete,
            },
            cause: None,
            culprits: Vec::new(),
            host: None,
            is_local: false,
            endings: by_rank
                .iter()
                .map(|incidents| first_cause(incidents))
                .collect(),
            others,
            caveat: None,
            last_step: logs
                .iter()
                .filter_map(|log| log.outcome.last_step)
                .reduce(f64::max),
        };
        match first_cause(&incidents) {
            Some(cause) if cause.is_waiting_on_peer() => {
                verdict.find_awaited(cause, &incidents, rank_table)
            }
            Some(cause) => verdict.blame(cause, rank_table),
            None => {}
        }
        verdict.settle_place(rank_table);
        verdict
    }

    /// A stated cause is laid on each rank that states it.
    fn blame(&mut self, cause: Incident, rank_table: &RankTable) {
        let is_alike = |ending: &Incident| ending.kind == cause.kind && ending.means == cause.means;
        if cause.is_own() || cause.is_own_death() {
            let is_struck =
                |ending: &Incident| is_alike(ending) && (ending.is_own() || ending.is_own_death());
            let struck = (0..self.endings.len())
                .filter(|seat| self.endings[*seat].as_ref().is_some_and(is_struck));
            let first = seat_of(&cause, rank_table);
            self.culprits = first
                .into_iter()
                .chain(struck.filter(|seat| Some(*seat) != first))
                .collect();
        } else if cause.means != EventKind::Consequence {
            self.culprits.extend(seat_of(&cause, rank_table));
        }
        let is_everyone = self.culprits.len() > 1 && self.culprits.len() == rank_table.ranks.len();
        let is_shared = cause.means == EventKind::Consequence || is_everyone;
        self.caveat = match cause.means {
            EventKind::Exit => Some(Caveat::OnlyExit),
            EventKind::Consequence => Some(Caveat::OnlyVictims),
            _ => None,
        };
        self.cause = Some(Incident {
            rank: cause.rank.filter(|_| !is_shared),
            ..cause
        });
    }

    /// Every error says that its rank was waiting. Finds for whom, if the logs can show that.
    fn find_awaited(
        &mut self,
        complaint: Incident,
        incidents: &[Incident],
        rank_table: &RankTable,
    ) {
        let has_complained = |seat: &usize| {
            self.endings[*seat].as_ref().is_some_and(|ending| {
                ending.is_waiting_on_peer() || ending.kind == FailureKind::CollectiveError
            })
        };
        let complainers = (0..rank_table.ranks.len()).filter(has_complained).count();
        let highest = (0..rank_table.ranks.len())
            .filter(has_complained)
            .map(|seat| rank_table.ranks[seat].number)
            .max();
        // A setting such as LoRA's `rank: 8` looks like one more rank that says little.
        let is_real = |rank: &Rank| {
            rank_table.world_size.is_some()
                || Some(rank.number) <= highest
                || rank.logs[0].naming.rank.is_some()
                || rank
                    .processes
                    .iter()
                    .any(|(_, process)| process.lines >= 3 || process.process_id.rank.is_none())
        };
        let silent: Vec<usize> = (0..rank_table.ranks.len())
            .filter(|seat| !has_complained(seat) && is_real(&rank_table.ranks[*seat]))
            .collect();
        let mut absent = rank_table.absent();
        absent.retain(|number| rank_table.world_size.is_some() || Some(*number) < highest);
        let is_whole = absent.is_empty()
            && rank_table
                .world_size
                .is_none_or(|size| rank_table.ranks.len() >= size as usize);
        let is_unsigned = self
            .others
            .iter()
            .any(|other| other.kind == FailureKind::CollectiveTimeout);
        let joining = pattern!(r"clients joined|initializing process group|RendezvousTimeout");
        let is_joining = self.last_step.is_none()
            && incidents
                .iter()
                .any(|other| joining.is_match(other.text.as_bytes()));
        let share_host = || {
            silent
                .iter()
                .all(|seat| rank_table.ranks[*seat].host == rank_table.ranks[silent[0]].host)
        };
        let is_whole_host = silent.len() > 1
            && share_host()
            && rank_table
                .ranks
                .iter()
                .filter(|rank| rank.host == rank_table.ranks[silent[0]].host)
                .count()
                == silent.len();
        let accused: BTreeSet<u32> = incidents
            .iter()
            .filter(|other| other.is_waiting_on_peer())
            .filter_map(|other| Some(other.number? as u32))
            .collect();

        let kind = if is_joining {
            FailureKind::MissingRank
        } else {
            FailureKind::Hang
        };
        let unnamed = Incident {
            rank: None,
            host: None,
            kind: if is_joining { kind } else { complaint.kind },
            ..complaint
        };
        let (cause, caveat) = if let (1, Some(&rank)) = (accused.len(), accused.first()) {
            self.culprits.extend(rank_table.of_number(rank, None));
            (
                Incident {
                    kind,
                    rank: Some(rank),
                    ..unnamed
                },
                None,
            )
        } else if complainers > 0
            && is_whole
            && !is_unsigned
            && (silent.len() == 1 || is_whole_host)
        {
            let rank = &rank_table.ranks[silent[0]];
            let (path, line, text) = match rank.last_words() {
                Some((log, process)) => (
                    &*log.path,
                    process.last_line,
                    std::str::from_utf8(&process.last_text).unwrap_or_default(),
                ),
                None => (&*rank.logs[0].path, 1, ""),
            };
            let kind = if self.last_step.is_none() && text.is_empty() {
                FailureKind::MissingRank
            } else {
                kind
            };
            let rank = (silent.len() == 1).then_some(rank.number);
            self.culprits = silent;
            (
                Incident {
                    kind,
                    path: path.into(),
                    line,
                    text: text.into(),
                    rank,
                    frame: None,
                    ..unnamed
                },
                Some(Caveat::BySilence),
            )
        } else if let ([rank], true) = (&absent[..], silent.is_empty() && complainers > 1 && !is_unsigned)
            // After the first step, a rank without a file is a file that was not dropped.
            && (self.last_step.is_none() || !rank_table.has_file_each())
        {
            let kind = if self.last_step.is_none() {
                FailureKind::MissingRank
            } else {
                kind
            };
            (
                Incident {
                    kind,
                    rank: Some(*rank),
                    ..unnamed
                },
                Some(Caveat::BySilence),
            )
        } else if complainers == 0 || is_unsigned {
            (unnamed, Some(Caveat::OnlyVictims))
        } else if !is_whole {
            (unnamed, Some(Caveat::Absent(absent)))
        } else if silent.is_empty() {
            (
                unnamed,
                Some(if complainers > 1 {
                    Caveat::AllWaited
                } else {
                    Caveat::OnlyVictims
                }),
            )
        } else {
            (unnamed, Some(Caveat::SeveralSilent(silent)))
        };
        (self.cause, self.caveat) = (Some(cause), caveat);
    }

    /// The roster knows a rank's global number and its host better than one line does.
    fn settle_place(&mut self, rank_table: &RankTable) {
        let Some(cause) = &mut self.cause else { return };
        let hosts: BTreeSet<&str> = self
            .culprits
            .iter()
            .map(|seat| rank_table.ranks[*seat].host.as_str())
            .collect();
        let shared = hosts.first().copied().filter(|host| !host.is_empty());
        self.host = shared
            .or(cause.host.as_deref())
            .filter(|_| hosts.len() <= 1)
            .map(String::from);
        if let Some(rank) = self
            .culprits
            .first()
            .map(|seat| &rank_table.ranks[*seat])
            .filter(|_| cause.rank.is_some())
        {
            let is_stated =
                rank.is_local && cause.means == EventKind::Exit && cause.rank != Some(rank.number);
            if !is_stated {
                (cause.rank, self.is_local) = (Some(rank.number), rank.is_local);
            }
        }
    }
}

/// A launcher speaks of a rank; anyone else speaks for itself.
fn seat_of(incident: &Incident, rank_table: &RankTable) -> Option<usize> {
    let own = rank_table.of_speaker(&incident.path, &incident.process_id);
    match incident.means {
        EventKind::Stop => None,
        EventKind::Exit => match incident
            .rank
            .and_then(|rank| rank_table.of_number(rank, incident.host.as_deref()))
        {
            Some(seat) if own.is_none() || incident.process_id.task.is_some() => Some(seat),
            _ => own,
        },
        _ => own.or_else(|| rank_table.of_number(incident.rank?, incident.host.as_deref())),
    }
}
