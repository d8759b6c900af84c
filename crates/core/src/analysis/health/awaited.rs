//! Finds the rank that the others waited for, where every error only says that its rank waited.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::verdict::{Blame, Caveat, Verdict};
use crate::common::pattern::pattern;
use crate::formats::log::FailureKind;
use crate::log_facts::incident::{Incident, Symptom};
use crate::runs::{Rank, RankId, RankTable};

/// A setting such as LoRA's `rank: 8` looks like the prefix of a rank with fewer lines than this.
const MIN_LINES_OF_RANK: u64 = 3;

/// `first_wait` is the likeliest cause among the `incidents`. The `verdict` has each rank's
/// ending, and no cause yet.
pub(super) fn find_awaited(
    first_wait: &Incident,
    incidents: &[Incident],
    verdict: &Verdict,
    rank_table: &RankTable,
) -> Blame {
    let waiting = Waiting::new(first_wait, incidents, verdict, rank_table);
    waiting
        .rank_named_by_barrier()
        .or_else(|| waiting.silent_rank_or_host())
        .or_else(|| waiting.rank_without_log())
        .unwrap_or_else(|| waiting.unknown_culprit())
}

/// What the logs show of who waited and who did not.
struct Waiting<'a> {
    first_wait: &'a Incident,
    incidents: &'a [Incident],
    rank_table: &'a RankTable,
    /// How many ranks ended with an error of waiting or of a broken connection.
    waiting_count: usize,
    /// The ranks that have lines or a file, and no such error.
    silent: Vec<RankId>,
    /// The numbers of the ranks that have neither.
    absent: Vec<u32>,
    /// A timeout has no known rank, so a rank that seems silent may have printed it.
    has_unranked_timeout: bool,
    has_steps: bool,
    /// The ranks were still waiting for each other to start.
    is_joining: bool,
}

impl<'a> Waiting<'a> {
    fn new(
        first_wait: &'a Incident,
        incidents: &'a [Incident],
        verdict: &Verdict,
        rank_table: &'a RankTable,
    ) -> Self {
        let has_waited = |rank: &&Rank| {
            verdict.endings.get(&rank.id).is_some_and(|ending| {
                ending.is_waiting_on_peer() || ending.kind == FailureKind::CollectiveError
            })
        };
        let (waiting, others): (Vec<&Rank>, Vec<&Rank>) =
            rank_table.ranks.iter().partition(has_waited);
        let highest_waiting = waiting.iter().map(|rank| rank.number).max();
        let must_exist =
            |number: u32| rank_table.world_size.is_some() || Some(number) <= highest_waiting;
        let silent = others
            .into_iter()
            .filter(|rank| must_exist(rank.number) || is_surely_a_rank(rank))
            .map(|rank| rank.id)
            .collect();
        let mut absent = rank_table.absent_numbers();
        absent.retain(|number| must_exist(*number));
        let has_steps = verdict.position.step.is_some();
        Self {
            first_wait,
            incidents,
            rank_table,
            waiting_count: waiting.len(),
            silent,
            absent,
            has_unranked_timeout: verdict
                .unranked_errors
                .iter()
                .any(|error| error.kind == FailureKind::CollectiveTimeout),
            has_steps,
            is_joining: !has_steps && incidents.iter().any(is_rendezvous_error),
        }
    }

    /// The errors name a rank that did not reach a barrier, and they all name the same.
    fn rank_named_by_barrier(&self) -> Option<Blame> {
        let named: BTreeSet<u32> = self
            .incidents
            .iter()
            .filter(|incident| incident.is_waiting_on_peer())
            .filter_map(|incident| incident.awaited_rank)
            .collect();
        let &number = named.first().filter(|_| named.len() == 1)?;
        Some(Blame {
            cause: self.cause(hang_or_missing(self.is_joining), Some(number)),
            culprits: Vec::from_iter(self.rank_table.find_by_number(number, None)),
            caveat: None,
        })
    }

    /// All ranks are here, and all waited but one, or but those of one host.
    fn silent_rank_or_host(&self) -> Option<Blame> {
        if self.waiting_count == 0 || !self.has_all_ranks() || self.has_unranked_timeout {
            return None;
        }
        let rank = &self.rank_table[*self.silent.first()?];
        let is_alone = self.silent.len() == 1;
        let on_its_host = self.rank_table.ranks.iter();
        let on_its_host = on_its_host.filter(|other| other.host == rank.host);
        let is_whole_host = on_its_host.map(|other| &other.id).eq(&self.silent);
        if !is_alone && !is_whole_host {
            return None;
        }
        // The evidence is the last thing that the rank printed.
        let process = rank.last_to_print();
        let log = process.map_or(&rank.logs[0], |process| &process.log);
        let last_words = process
            .and_then(|process| std::str::from_utf8(&process.stats().last_text).ok())
            .unwrap_or_default();
        let never_joined = self.is_joining || (!self.has_steps && last_words.is_empty());
        let number = is_alone.then_some(rank.number);
        Some(Blame {
            cause: Incident {
                log: log.id,
                path: Arc::clone(&log.path),
                line: process.map_or(1, |process| process.stats().last_line),
                symptom: Symptom::Message(last_words.into()),
                frame: None,
                ..self.cause(hang_or_missing(never_joined), number)
            },
            culprits: self.silent.clone(),
            caveat: Some(Caveat::BySilence),
        })
    }

    /// One rank has no line at all, and all others waited.
    fn rank_without_log(&self) -> Option<Blame> {
        let [number] = self.absent[..] else {
            return None;
        };
        let all_others_waited =
            self.silent.is_empty() && self.waiting_count > 1 && !self.has_unranked_timeout;
        // A job that took a step had all of its ranks, so that rank's file was just not given.
        let is_file_left_out = self.has_steps && self.rank_table.has_file_per_rank();
        (all_others_waited && !is_file_left_out).then(|| Blame {
            cause: self.cause(hang_or_missing(!self.has_steps), Some(number)),
            culprits: Vec::new(),
            caveat: Some(Caveat::BySilence),
        })
    }

    /// No rank can be named, so the caveat says where to look.
    fn unknown_culprit(&self) -> Blame {
        let caveat = if self.waiting_count == 0 || self.has_unranked_timeout {
            Caveat::OnlyVictims
        } else if !self.has_all_ranks() {
            Caveat::Absent(self.absent.clone())
        } else if !self.silent.is_empty() {
            Caveat::SeveralSilent(self.silent.clone())
        } else if self.waiting_count > 1 {
            Caveat::AllWaited
        } else {
            Caveat::OnlyVictims
        };
        let kind = if self.is_joining {
            FailureKind::MissingRank
        } else {
            self.first_wait.kind
        };
        Blame {
            cause: self.cause(kind, None),
            culprits: Vec::new(),
            caveat: Some(caveat),
        }
    }

    fn has_all_ranks(&self) -> bool {
        self.absent.is_empty() && !self.rank_table.lacks_ranks()
    }

    /// A cause at the line of the first wait, but not about the rank and host that waited.
    fn cause(&self, kind: FailureKind, rank: Option<u32>) -> Incident {
        Incident {
            kind,
            rank,
            host: None,
            ..self.first_wait.clone()
        }
    }
}

fn hang_or_missing(never_joined: bool) -> FailureKind {
    if never_joined {
        FailureKind::MissingRank
    } else {
        FailureKind::Hang
    }
}

/// Whether more speaks for the rank than a few lines that begin with its number.
fn is_surely_a_rank(rank: &Rank) -> bool {
    rank.has_own_file()
        || rank.processes.iter().any(|process| {
            let stats = process.stats();
            stats.lines >= MIN_LINES_OF_RANK || stats.process_id.rank.is_none()
        })
}

fn is_rendezvous_error(incident: &Incident) -> bool {
    let rendezvous = pattern!(r"clients joined|initializing process group|RendezvousTimeout");
    incident
        .message()
        .is_some_and(|words| rendezvous.is_match(words.as_bytes()))
}
