//! Joins what the ranks and the files of an attempt say of each checkpoint.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::last_step;
use super::verdict::Verdict;
use crate::common::clock;
use crate::formats::log::ProcessId;
use crate::log_facts::saves::{Save, SaveState};
use crate::log_facts::{AnalysedLog, LogId, Progress, Status};
use crate::runs::{Attempt, RankId, groups_in_order};

/// A save begins within this many seconds of the line of its step, in whole seconds too.
const CLOCK_SLACK: f64 = 0.5;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Writer<'a> {
    Rank(RankId),
    Process(LogId, &'a ProcessId),
}

/// One writer's part of a checkpoint.
struct Shard<'a> {
    writer: Writer<'a>,
    save: Save,
}

/// The attempt's checkpoints in order. One is whole only if all of its shards are.
pub(super) fn saves_of(attempt: &Attempt, verdict: &Verdict) -> Vec<Save> {
    let has_own_saves = |log: &AnalysedLog| !log.naming.is_echo && !log.saves.is_empty();
    let needs_echoes = !attempt.logs.iter().any(|log| has_own_saves(log));
    let logs = attempt.logs.iter().map(|log| &**log);
    let mut logs: Vec<&AnalysedLog> = logs
        .filter(|log| needs_echoes || has_own_saves(log))
        .collect();
    // The log with the most saves gives their order.
    logs.sort_by_key(|log| std::cmp::Reverse(log.saves.len()));
    let timed = attempt
        .logs
        .iter()
        .find(|log| last_step::time_in(log).is_some());
    let steps = timed.and_then(|log| log.progress.as_ref());

    let mut repeats: FxHashMap<_, usize> = FxHashMap::default();
    let mut keyed = Vec::new();
    for log in logs {
        for (position, logged) in log.saves.iter().enumerate() {
            let rank = attempt
                .rank_table
                .find_by_process(log.id, &logged.process_id);
            let writer = rank.map_or(Writer::Process(log.id, &logged.process_id), Writer::Rank);
            let mut save = logged.clone();
            if log.progress.is_none() {
                let goes_on = position + 1 < log.saves.len() || verdict.status == Status::Complete;
                place_among_steps(&mut save, steps, goes_on);
            }
            // A later launch may save the same step again.
            let step = save.step.map(f64::to_bits);
            let location = logged.location.as_ref().filter(|_| step.is_some());
            let repeat = repeats.entry((log.id, writer, step, location)).or_default();
            *repeat += 1;
            keyed.push(((step, *repeat), Shard { writer, save }));
        }
    }
    let checkpoints: Vec<Vec<Shard>> = groups_in_order(keyed);
    let mut saves: Vec<Save> = checkpoints.iter().map(|shards| joined(shards)).collect();
    if let Some(last) = saves.last_mut().filter(|last| last.is_whole())
        && lacks_shard(&checkpoints, verdict)
    {
        last.state = SaveState::Unfinished;
    }
    if attempt.logs.len() > 1 && saves.iter().all(|save| save.time.is_some()) {
        saves.sort_by(|a, b| a.time.unwrap_or(0.0).total_cmp(&b.time.unwrap_or(0.0)));
    }
    saves
}

/// Settles a save in a file without steps, by the clock of a file that has them.
fn place_among_steps(save: &mut Save, steps: Option<&Progress>, goes_on: bool) {
    let mut has_later_step = false;
    if let Some(progress) = steps.filter(|progress| progress.counts_steps()) {
        let points = progress.points();
        let step_at = |time: f64| {
            let count = points.partition_point(|point| clock::gap(time, point.time) <= CLOCK_SLACK);
            progress.step_axis.steps[..count].last().copied()
        };
        save.step = save.step.or_else(|| step_at(save.time?));
        has_later_step = save.step.is_some() && progress.last_on_axis() > save.step;
    }
    if save.state == SaveState::Unfinished && !save.awaits_end && (goes_on || has_later_step) {
        save.state = SaveState::Whole;
    }
}

/// The checkpoint of some shards, with the line of one that is not whole if there is one.
fn joined(shards: &[Shard]) -> Save {
    // Two files may tell of the same shard, and one of them be cut short.
    let is_told_whole = |shard: &Shard| {
        let mut others = shards.iter().filter(|other| other.save.is_whole());
        others
            .any(|other| other.writer == shard.writer && other.save.location == shard.save.location)
    };
    let is_torn = |shard: &&Shard| !shard.save.is_whole() && !is_told_whole(shard);
    let whole = shards.iter().find(|shard| shard.save.is_whole());
    let shown = shards.iter().find(is_torn).or(whole).unwrap_or(&shards[0]);
    let mut save = shown.save.clone();
    let locations = shards
        .iter()
        .filter_map(|shard| shard.save.location.as_deref());
    let locations = BTreeSet::from_iter(locations);
    if let (Some(first), Some(last)) = (locations.first(), locations.last())
        && first != last
    {
        let mut folders = first.rmatch_indices('/').map(|(at, _)| &first[..=at]);
        let shared = folders.find(|folder| last.starts_with(folder));
        save.location = shared.map(|folder| folder.trim_end_matches('/').into());
    }
    save
}

/// Whether a rank never began its shard of the last checkpoint, and the job went no further.
fn lacks_shard(checkpoints: &[Vec<Shard>], verdict: &Verdict) -> bool {
    let Some((last, earlier)) = checkpoints.split_last() else {
        return false;
    };
    let step = last[0].save.step;
    let goes_on = step.is_some() && verdict.position.step > step;
    if goes_on || verdict.status == Status::Complete {
        return false;
    }
    let ranks = |shards: &[Shard]| -> BTreeSet<RankId> {
        let writers = shards.iter().filter_map(|shard| match shard.writer {
            Writer::Rank(rank) => Some(rank),
            Writer::Process(..) => None,
        });
        writers.collect()
    };
    let files = |shards: &[Shard]| {
        BTreeSet::from_iter(shards.iter().map(|shard| &shard.save.location)).len()
    };
    let writers = ranks(last);
    match earlier.last() {
        Some(before) => {
            !ranks(before).is_subset(&writers) || (files(last) > 1 && files(last) < files(before))
        }
        None => {
            writers.len() > 1
                && verdict
                    .culprits
                    .iter()
                    .any(|culprit| !writers.contains(culprit))
        }
    }
}
