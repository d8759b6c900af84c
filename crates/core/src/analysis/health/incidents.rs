//! Gathers the errors of an attempt's logs, each once and with its rank, in their order.

use rustc_hash::FxHashSet;

use crate::common::clock;
use crate::formats::log::EventKind;
use crate::log_facts::first_cause::demote_after_timeout;
use crate::log_facts::incident::Incident;
use crate::log_facts::{AnalysedLog, Status};
use crate::runs::{Attempt, RankId, RankTable};

/// The incidents of the failed logs, in the order in which they are taken to have happened.
pub(super) fn gather(attempt: &Attempt) -> Vec<Incident> {
    let failed = attempt.logs.iter();
    let failed = failed.filter(|log| log.outcome.status == Status::Failed);
    let (echoes, own): (Vec<_>, Vec<_>) = failed.partition(|log| log.naming.is_echo);
    let mut incidents: Vec<Incident> = own.iter().flat_map(|log| of_log(log, attempt)).collect();
    let known: FxHashSet<Option<&str>> = incidents.iter().map(Incident::message).collect();
    let is_new = |incident: &Incident| {
        incident.process_id.local_rank.is_none() || !known.contains(&incident.message())
    };
    let echoed = echoes.iter().flat_map(|log| of_log(log, attempt));
    let echoed: Vec<Incident> = echoed.filter(is_new).collect();
    incidents.extend(echoed);
    if attempt.logs.len() > 1 {
        put_in_order(&mut incidents);
        demote_after_timeout(&mut incidents);
    }
    incidents
}

fn of_log(log: &AnalysedLog, attempt: &Attempt) -> Vec<Incident> {
    let rank_table = &attempt.rank_table;
    let mut latest_time = None;
    let mut incidents = Vec::new();
    for incident in &log.outcome.incidents {
        latest_time = incident.time.or(latest_time);
        if !attempt.covers(log, latest_time) {
            continue;
        }
        let mut incident = incident.clone();
        incident.host = incident.host.or_else(|| log.naming.host.clone());
        // Which rank a whole file is of may only be known from the other files.
        let printer = rank_table.find_by_process(log.id, &incident.process_id);
        if let Some(rank) = printer.filter(|_| incident.means != EventKind::Stop) {
            incident.rank.get_or_insert(rank_table[rank].number);
        }
        incidents.push(incident);
    }
    incidents
}

/// Lines of different files have no order but that of their times.
fn put_in_order(incidents: &mut [Incident]) {
    let is_exit = |incident: &Incident| incident.means == EventKind::Exit;
    let mut times = incidents
        .iter()
        .filter(|incident| !is_exit(incident))
        .map(|incident| incident.time);
    if let Some(first) = times.next().flatten()
        && times.all(|time| time.is_some())
    {
        let time = |incident: &Incident| match incident.time {
            Some(time) if !is_exit(incident) => clock::gap(first, time),
            _ => 0.0,
        };
        incidents.sort_by(|a, b| time(a).total_cmp(&time(b)));
    }
    // A launcher sees a process exit after whatever that process printed.
    incidents.sort_by_key(is_exit);
}

/// The rank that an incident is about. A launcher names one, and any other process is its own.
pub(super) fn rank_of(incident: &Incident, rank_table: &RankTable) -> Option<RankId> {
    let printer = incident
        .log
        .and_then(|log| rank_table.find_by_process(log, &incident.process_id));
    let named = || rank_table.find_by_number(incident.rank?, incident.host.as_deref());
    match incident.means {
        EventKind::Stop => None,
        // srun puts its task's prefix before the lines of the launcher that runs in that task.
        EventKind::Exit if incident.process_id.task.is_some() => named().or(printer),
        _ => printer.or_else(named),
    }
}

/// Whether a launcher, a shell or a scheduler says that a process has ended.
pub(super) fn shows_death(incident: &Incident) -> bool {
    matches!(incident.means, EventKind::Exit | EventKind::Stop)
}
