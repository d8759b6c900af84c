//! Finds the rank that the others waited for, where no error says what went wrong in its own rank.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::verdict::{Blame, Caveat, Verdict};
use super::waits::Waits;
use crate::analysis::hangs::{Hang, HangKind};
use crate::common::pattern::pattern;
use crate::formats::log::{EventKind, FailureKind};
use crate::log_facts::incident::{Incident, Symptom};
use crate::runs::{Rank, RankId, RankTable, only};

/// A setting such as LoRA's `rank: 8` looks like the prefix of a rank with fewer lines than this.
const MIN_LINES_OF_RANK: u64 = 3;

type Rule = fn(&Waiting) -> Option<Blame>;

/// The first of these that blames a rank decides.
const RULES: [Rule; 8] = [
    |waiting| waiting.shown_by(&waiting.waits.by_dumps),
    |waiting| waiting.shown_by_watchdogs(),
    |waiting| waiting.rank_named_by_barrier(),
    |waiting| waiting.shown_by(&waiting.waits.by_stacks),
    |waiting| waiting.mismatch_in_tracebacks(),
    |waiting| waiting.stated_mismatch(),
    |waiting| waiting.silent_rank_or_host(),
    |waiting| waiting.rank_without_log(),
];

/// `first_wait` is the likeliest cause among the `incidents`. The `verdict` has each rank's
/// ending, and no cause yet.
pub(super) fn find_awaited(
    first_wait: &Incident,
    incidents: &[Incident],
    verdict: &Verdict,
    waits: &Waits,
    rank_table: &RankTable,
) -> Blame {
    let waiting = Waiting::new(first_wait, incidents, verdict, waits, rank_table);
    let found = RULES.iter().find_map(|rule| rule(&waiting));
    found.unwrap_or_else(|| waiting.unknown_culprit())
}

/// Blames the culprits of a hang, if it has any or is a mismatch.
pub(super) fn blame_of_hang(hang: &Hang, rank_table: &RankTable) -> Option<Blame> {
    let numbers = hang.culprits();
    let kind = match hang.kind {
        HangKind::Mismatch => FailureKind::CollectiveMismatch,
        _ if numbers.is_empty() => return None,
        _ => FailureKind::Hang,
    };
    let place = hang.evidence()?;
    let culprits = numbers.iter();
    Some(Blame {
        cause: Incident {
            rank: numbers.first().copied(),
            ..Incident::new(kind, EventKind::Consequence, &place.path, place.line)
        },
        culprits: culprits
            .filter_map(|number| rank_table.find_by_number(*number, None))
            .collect(),
        caveat: None,
        hang: Some(hang.clone()),
    })
}

/// What the logs show of who waited and who did not.
struct Waiting<'a> {
    first_wait: &'a Incident,
    incidents: &'a [Incident],
    waits: &'a Waits,
    rank_table: &'a RankTable,
    /// How many ranks ended with an error of waiting or of a broken connection.
    waiting_count: usize,
    /// The ranks that have lines or a file, and no such error.
    silent: Vec<RankId>,
    /// The numbers of the ranks that have neither.
    absent: Vec<u32>,
    /// A timeout has no known rank, so a rank that seems silent may have printed it.
    has_unranked_timeout: bool,
    /// The job took a step or called a collective, so it had all of its ranks.
    has_steps: bool,
    /// The ranks were still waiting for each other to start.
    is_joining: bool,
}

impl<'a> Waiting<'a> {
    fn new(
        first_wait: &'a Incident,
        incidents: &'a [Incident],
        verdict: &Verdict,
        waits: &'a Waits,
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
        let has_steps = verdict.position.step.is_some() || waits.by_watchdogs.is_some();
        Self {
            first_wait,
            incidents,
            waits,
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

    fn shown_by(&self, hang: &Option<Hang>) -> Option<Blame> {
        // A rank without a dump or a stack may be one whose file was not given.
        let hang = hang
            .as_ref()
            .filter(|hang| hang.kind != HangKind::NoDump || !self.has_waited(&hang.culprits()))?;
        blame_of_hang(hang, self.rank_table)
    }

    fn has_waited(&self, numbers: &[u32]) -> bool {
        let mut waits = self
            .incidents
            .iter()
            .filter(|incident| incident.is_waiting_on_peer());
        waits.any(|wait| wait.rank.is_some_and(|rank| numbers.contains(&rank)))
    }

    /// A rank whose watchdog is silent is left to the rules that know which logs are here.
    fn shown_by_watchdogs(&self) -> Option<Blame> {
        let hang = self.waits.by_watchdogs.as_ref();
        let hang = hang.filter(|hang| hang.kind != HangKind::NoDump)?;
        blame_of_hang(hang, self.rank_table)
    }

    /// Every rank gave up, and a minority of them in another collective.
    fn mismatch_in_tracebacks(&self) -> Option<Blame> {
        let hang = self.waits.by_tracebacks.as_ref()?;
        let is_clear = hang.kind == HangKind::Mismatch && self.silent.is_empty();
        let has_timeout = self.first_wait.kind == FailureKind::CollectiveTimeout;
        blame_of_hang(hang, self.rank_table).filter(|_| is_clear && has_timeout)
    }

    /// The rank that notices a mismatch need not be the one that caused it.
    fn stated_mismatch(&self) -> Option<Blame> {
        let kind = self.first_wait.kind;
        (kind == FailureKind::CollectiveMismatch).then(|| Blame::new(self.cause(kind, None), None))
    }

    /// The errors name a rank that did not reach a barrier, and they all name the same.
    fn rank_named_by_barrier(&self) -> Option<Blame> {
        let named: BTreeSet<u32> = self
            .incidents
            .iter()
            .filter(|incident| incident.is_waiting_on_peer())
            .filter_map(|incident| incident.awaited_rank)
            .collect();
        let &number = only(&named)?;
        let rank = self.rank_table.find_by_number(number, None);
        let has_no_log = rank.is_none() && self.rank_table.has_file_per_rank();
        let kind = hang_or_missing(self.is_joining || (has_no_log && !self.has_steps));
        Some(Blame {
            culprits: Vec::from_iter(rank),
            ..Blame::new(self.cause(kind, Some(number)), None)
        })
    }

    /// All ranks have logs, and all waited except one rank or the ranks of one host.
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
                log: Some(log.id),
                path: Arc::clone(&log.path),
                line: process.map_or(1, |process| process.stats().last_line),
                symptom: Symptom::Message(last_words.into()),
                traceback: None,
                ..self.cause(hang_or_missing(never_joined), number)
            },
            culprits: self.silent.clone(),
            caveat: Some(Caveat::BySilence),
            hang: None,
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
        let cause = self.cause(hang_or_missing(!self.has_steps), Some(number));
        let blame = Blame::new(cause, Some(Caveat::BySilence));
        (all_others_waited && !is_file_left_out).then_some(blame)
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
        let cause = self.cause(kind, None);
        let caveat = Some(caveat).filter(|_| !cause.is_explained());
        Blame::new(cause, caveat)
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
