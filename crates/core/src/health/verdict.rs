//! How a run ends, from all of its logs.

use std::collections::BTreeSet;

use super::Status;
use super::blame::{Incident, first_cause};
use crate::logs::{FailureKind, Meaning};
use crate::runs::Studied;

pub(crate) struct Verdict<'a> {
    pub status: Status,
    pub cause: Option<Incident<'a>>,
    /// The other ranks that reported an error of their own.
    pub followers: BTreeSet<u32>,
    pub last_step: Option<f64>,
}

impl<'a> Verdict<'a> {
    pub(crate) fn of(logs: &[&'a Studied<'a>]) -> Self {
        // After a restart only the last attempt counts, and the launcher's log if that attempt failed too.
        let last_attempt = logs.iter().filter_map(|log| log.naming.attempt).max();
        let has = |logs: &[&Studied], status| logs.iter().any(|log| log.fate.status == status);
        let mut current: Vec<&Studied> =
            logs.iter().copied().filter(|log| log.naming.attempt == last_attempt).collect();
        let has_ended = has(&current, Status::Complete) && !has(&current, Status::Failed);
        if last_attempt.is_some() && !has_ended {
            current.extend(logs.iter().filter(|log| log.naming.attempt.is_none()));
        }
        let failed = current.iter().filter(|log| log.fate.status == Status::Failed);
        let mut incidents: Vec<Incident> = failed.flat_map(|log| log.fate.incidents.iter().copied()).collect();
        if current.len() > 1 {
            if incidents.iter().all(|incident| incident.time.is_finite()) {
                incidents.sort_by(|a, b| a.time.total_cmp(&b.time));
            }
            // Between files there is no order of lines, but who only saw a death comes after who died.
            incidents.sort_by_key(|incident| incident.means == Meaning::Exit);
        }
        let complainers: BTreeSet<u32> = incidents
            .iter()
            .filter(|incident| incident.means != Meaning::Exit)
            .filter_map(|incident| incident.rank)
            .collect();
        let cause = first_cause(&incidents).map(|cause| match cause.kind {
            FailureKind::CollectiveTimeout => {
                silent_rank(&current, &complainers).unwrap_or(Incident { rank: None, ..cause })
            }
            _ if cause.means == Meaning::Consequence => Incident { rank: None, ..cause },
            _ => cause,
        });
        let status = match cause {
            Some(_) => Status::Failed,
            None if has(&current, Status::Complete) => Status::Complete,
            None => Status::Incomplete,
        };
        let followers =
            complainers.into_iter().filter(|rank| cause.is_some_and(|cause| cause.rank != Some(*rank))).collect();
        Self {
            status,
            cause,
            followers,
            last_step: current.iter().filter_map(|log| log.fate.last_step).reduce(f64::max),
        }
    }
}

/// The one rank that spoke before and had no error of its own, while all the others timed out.
fn silent_rank<'a>(logs: &[&'a Studied<'a>], complainers: &BTreeSet<u32>) -> Option<Incident<'a>> {
    let voices = logs.iter().flat_map(|log| log.log.voices.iter().map(move |voice| (log, voice)));
    let ranked =
        voices.filter_map(|(log, voice)| Some((voice.speaker.best_rank().or(log.naming.rank)?, log.path, voice)));
    let silent: Vec<_> = ranked.filter(|(rank, ..)| !complainers.contains(rank)).collect();
    let &(rank, path, voice) = silent.iter().max_by_key(|(.., voice)| voice.last_line)?;
    let is_alone = !complainers.is_empty() && silent.iter().all(|(other, ..)| *other == rank);
    is_alone.then(|| Incident {
        kind: FailureKind::Hang,
        means: Meaning::Cause,
        path,
        line: voice.last_line.max(1),
        text: std::str::from_utf8(&voice.last_text).unwrap_or_default(),
        rank: Some(rank),
        signal: None,
        time: f64::NAN,
    })
}
