//! Leaves out the errors after which a process went on, as only its other files can show.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::incidents::{rank_of, shows_death};
use super::last_step;
use crate::common::clock::{self, is_zone_gap};
use crate::common::signals::SIGTERM;
use crate::formats::log::{EventKind, STEPS_TO_RECOVER};
use crate::log_facts::incident::Incident;
use crate::log_facts::{AnalysedLog, LogId, Status};
use crate::runs::{Attempt, RankId};

/// A job's first error is at most this many seconds before its first line with a time.
const MAX_START_UP: f64 = 600.0;
/// A scheduler kills a job within this many seconds of telling it to stop.
const MAX_GRACE: f64 = 300.0;
/// Timestamps may have whole seconds only, so a step must follow an error by more than this.
const CLOCK_RESOLUTION: f64 = 1.0;

/// Each says that the process went on after an error.
const RULES: [fn(&Evidence, &Incident) -> bool; 5] = [
    |evidence, error| evidence.steps_follow_by_the_clock(error),
    |evidence, error| evidence.is_noise_beside_steps(error),
    |evidence, error| evidence.an_end_follows(error),
    |evidence, error| evidence.a_later_traceback_ends_it(error),
    |evidence, error| evidence.its_launcher_ended_it(error),
];

/// The incidents that no process of the attempt is seen to get past.
pub(super) fn fatal_only(incidents: Vec<Incident>, attempt: &Attempt) -> Vec<Incident> {
    if attempt.logs.len() < 2 || incidents.is_empty() {
        return incidents;
    }
    let evidence = Evidence::new(&incidents, attempt);
    let is_fatal = |error: &&Incident| {
        error.message().is_none() || !RULES.iter().any(|rule| rule(&evidence, error))
    };
    let mut fatal: Vec<Incident> = incidents.iter().filter(is_fatal).cloned().collect();
    let has_crash = incidents.iter().any(Incident::is_crash);
    if fatal.iter().all(shows_death) && evidence.has_surely_ended() && !has_crash {
        return Vec::new();
    }
    // If a process exited and no other error says why, then it did not go on after all.
    let is_bare_exit = |error: &Incident| error.means == EventKind::Exit && !error.is_killed();
    if !fatal.is_empty() && fatal.iter().all(is_bare_exit) {
        let is_late = |error: &&Incident| !evidence.steps_follow_by_the_clock(error);
        fatal = incidents.iter().filter(is_late).cloned().collect();
    }
    let is_sure_fault = |error: &Incident| error.is_local_fault() && is_uncaught(error);
    if fatal.iter().any(is_sure_fault) {
        fatal.sort_by_key(may_be_caught);
    }
    fatal
}

/// Once ranks have joined, PyTorch puts `[rank3]: ` before the exception that ends one.
fn is_uncaught(error: &Incident) -> bool {
    error.traceback.is_some() && error.process_id.rank.is_some()
}

fn may_be_caught(error: &Incident) -> bool {
    error.means == EventKind::Exception && !is_uncaught(error)
}

struct Evidence<'a> {
    attempt: &'a Attempt,
    logs: FxHashMap<LogId, &'a AnalysedLog>,
    /// The log whose last step is the latest by the clock.
    latest: Option<&'a AnalysedLog>,
    /// The logs that trained and then ended well.
    complete: Vec<&'a AnalysedLog>,
    has_steps: bool,
    /// The line of each log's last exception that surely ended its process.
    last_uncaught: FxHashMap<LogId, u64>,
    /// The ranks that their launcher ended, where another had been killed or had an error.
    terminated: BTreeSet<RankId>,
}

impl<'a> Evidence<'a> {
    fn new(incidents: &[Incident], attempt: &'a Attempt) -> Self {
        let logs = || attempt.logs.iter().map(|log| &**log);
        let trained = || logs().filter(|log| log.progress.is_some());
        let uncaught = incidents.iter().filter(|error| is_uncaught(error));
        let rank = |incident| rank_of(incident, &attempt.rank_table);
        let mut terminated: BTreeSet<RankId> = incidents
            .iter()
            .filter(|exit| exit.means == EventKind::Exit && exit.signal == Some(SIGTERM))
            .filter_map(rank)
            .collect();
        let is_reason = |error| {
            let is_of_other = rank(error).is_some_and(|rank| !terminated.contains(&rank));
            is_of_other && (error.is_killed() || error.is_local_fault())
        };
        if !incidents.iter().any(is_reason) {
            terminated.clear();
        }
        Self {
            attempt,
            logs: logs().map(|log| (log.id, log)).collect(),
            latest: last_step::latest(attempt).map(|(log, _)| log),
            complete: trained()
                .filter(|log| log.outcome.status == Status::Complete)
                .collect(),
            has_steps: trained().next().is_some(),
            last_uncaught: uncaught
                .filter_map(|error| Some((error.log?, error.line)))
                .collect(),
            terminated,
        }
    }

    /// Ranks wait for each other, so the steps of any show that all went on.
    fn steps_follow_by_the_clock(&self, error: &Incident) -> bool {
        // An error without a time came before the last line of its file that has one.
        let next_time = || {
            let processes = self.log_of(error)?.log.processes.iter();
            let times = processes.filter_map(|process| process.last_time);
            let (offset, time) = times.max_by_key(|(offset, _)| *offset)?;
            (offset > error.offset && self.is_without_steps(error)).then_some(time)
        };
        let Some((time, log)) = error.time.or_else(next_time).zip(self.latest) else {
            return false;
        };
        let Some(progress) = log.progress.as_ref().filter(|_| Some(log.id) != error.log) else {
            return false;
        };
        let points = progress.points();
        let Some(enough) = points.len().checked_sub(STEPS_TO_RECOVER) else {
            return false;
        };
        let start = log.identity.span.map_or(points[0].time, |span| span.start);
        let until_last = clock::gap(time, points[points.len() - 1].time);
        let margin = match error.means {
            EventKind::Stop => MAX_GRACE,
            _ => CLOCK_RESOLUTION,
        };
        clock::gap(time, points[enough].time) > margin
            && clock::gap(time, start) < MAX_START_UP
            && !is_zone_gap(until_last)
    }

    /// Libraries print exceptions without a traceback, a thread may die alone, and a failed import
    /// at the top of a program that then trained was caught.
    fn is_noise_beside_steps(&self, error: &Incident) -> bool {
        let is_import = error.message().is_some_and(|words| {
            words.starts_with("ModuleNotFoundError") || words.starts_with("ImportError")
        });
        let is_noise = error.traceback.as_ref().is_none_or(|traceback| {
            traceback.is_of_thread() || (is_import && traceback.is_at_module_level())
        });
        self.has_steps && self.is_without_steps(error) && may_be_caught(error) && is_noise
    }

    /// A batch script prints its last words whatever happened, so they outweigh only an exception
    /// that the program must have caught.
    fn an_end_follows(&self, error: &Incident) -> bool {
        if shows_death(error) || !self.is_without_steps(error) || error.is_failed_save() {
            return false;
        }
        let rank_table = &self.attempt.rank_table;
        let rank = rank_of(error, rank_table);
        let is_from_top = error
            .traceback
            .as_ref()
            .is_some_and(|traceback| traceback.is_from_top());
        self.complete.iter().any(|log| {
            let own_rank = rank_table.find_by_process(log.id, &Default::default());
            let is_same_process = own_rank.is_none() || own_rank == rank;
            if log.outcome.is_end_certain {
                is_same_process || !is_uncaught(error)
            } else {
                may_be_caught(error) && !is_from_top
            }
        })
    }

    fn a_later_traceback_ends_it(&self, error: &Incident) -> bool {
        let Some(log) = self.log_of(error).filter(|log| log.naming.rank.is_some()) else {
            return false;
        };
        let last = self.last_uncaught.get(&log.id);
        may_be_caught(error) && last.is_some_and(|line| *line > error.line)
    }

    fn its_launcher_ended_it(&self, error: &Incident) -> bool {
        let rank = rank_of(error, &self.attempt.rank_table);
        may_be_caught(error) && rank.is_some_and(|rank| self.terminated.contains(&rank))
    }

    /// Whether every log with steps has an end that no script could have printed after a crash.
    fn has_surely_ended(&self) -> bool {
        let mut trained = self.logs.values().filter(|log| log.progress.is_some());
        self.has_steps && trained.all(|log| log.outcome.is_end_certain)
    }

    fn is_without_steps(&self, error: &Incident) -> bool {
        self.log_of(error).is_some_and(|log| log.progress.is_none())
    }

    fn log_of(&self, error: &Incident) -> Option<&'a AnalysedLog> {
        self.logs.get(&error.log?).copied()
    }
}
