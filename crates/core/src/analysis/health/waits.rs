//! Gathers what shows where each rank of an attempt waits: dumps, stacks and watchdogs' lines.

use std::sync::Arc;

use joblens_report::text::file_name;

use super::incidents::rank_of;
use super::last_step;
use crate::analysis::hangs::{Hang, RankDump, RankStack, Watchdog};
use crate::common::clock;
use crate::formats::flight_recorder::rank_in_name;
use crate::log_facts::incident::Incident;
use crate::log_facts::watchdogs::watchdog_lines;
use crate::runs::{Attachments, Attempt};

/// A job that logs a step more than this many seconds after its dumps went on after them.
const MAX_SECONDS_TO_STEP: f64 = 60.0;
/// A job of unknown size is taken to have at most this many ranks for each file of stacks.
const MAX_RANKS_PER_STACK_FILE: u32 = 2;
/// The name of the group of all ranks.
const DEFAULT_GROUP: &str = "0";

/// What each kind of file says, where it says that ranks wait.
pub(super) struct Waits {
    pub by_dumps: Option<Hang>,
    pub by_watchdogs: Option<Hang>,
    /// From files of stacks.
    pub by_stacks: Option<Hang>,
    /// From the tracebacks of ranks that waited in vain.
    pub by_tracebacks: Option<Hang>,
    /// Those of files come first.
    pub stacks: Vec<RankStack>,
}

impl Waits {
    pub(super) fn new(attempt: &Attempt, attachments: &Attachments, errors: &[Incident]) -> Self {
        let rank_table = &attempt.rank_table;
        let global = rank_table.ranks.iter().filter(|rank| !rank.is_local);
        let by_files = global.filter(|rank| rank.has_own_file());
        let least_size = by_files.map(|rank| rank.number.saturating_add(1)).max();
        let world_size = rank_table.world_size.or(least_size);

        let is_current = !went_on_after(attempt, attachments);
        let of_files = file_stacks(attachments, world_size);
        let of_files = if is_current { of_files } else { Vec::new() };
        let of_errors = traceback_stacks(attempt, errors);
        let stacks = [&of_files[..], &of_errors].concat();
        let by_dumps = Hang::from_dumps(&dumps(attachments), world_size).filter(|_| is_current);
        let by_watchdogs = Hang::from_watchdogs(&watchdogs(attempt), world_size);
        Self {
            by_dumps: by_dumps.map(|hang| hang.with_stacks(&stacks)),
            by_watchdogs: by_watchdogs.map(|hang| hang.with_stacks(&of_files)),
            by_stacks: Hang::from_stacks(&stacks, world_size).filter(|_| !of_files.is_empty()),
            by_tracebacks: Hang::from_stacks(&of_errors, world_size),
            stacks,
        }
    }
}

fn went_on_after(attempt: &Attempt, attachments: &Attachments) -> bool {
    let times = attachments.last_call().zip(last_step::time(attempt));
    let seconds = times.map(|(last_call, last_step)| clock::gap(last_call, last_step));
    seconds.is_some_and(|seconds| seconds > MAX_SECONDS_TO_STEP && !clock::is_zone_gap(seconds))
}

fn dumps(attachments: &Attachments) -> Vec<RankDump> {
    let ranked = attachments.dumps.iter().filter_map(|file| {
        Some(RankDump {
            rank: rank_in_name(&file.path)?,
            path: Arc::clone(&file.path),
            dump: Arc::clone(&file.content),
        })
    });
    ranked.collect()
}

fn file_stacks(attachments: &Attachments, world_size: Option<u32>) -> Vec<RankStack> {
    // A number above the job's ranks is a process id, as in `stack_4711.txt`.
    let most_ranks =
        world_size.unwrap_or(MAX_RANKS_PER_STACK_FILE * attachments.stacks.len() as u32);
    let mut stacks = Vec::new();
    for file in &attachments.stacks {
        let says_rank = file_name(&file.path).contains("rank");
        let named = rank_in_name(&file.path).filter(|rank| says_rank || *rank < most_ranks);
        let processes = &file.content.processes;
        let is_alone = processes
            .iter()
            .filter(|process| process.parent.is_none())
            .count()
            == 1;
        stacks.extend(processes.iter().filter_map(|stack| {
            let named = named.filter(|_| is_alone && stack.parent.is_none());
            Some(RankStack {
                rank: stack.rank.or(named)?,
                frames: stack.frames.clone(),
                path: Arc::clone(&file.path),
                line: stack.line,
            })
        }));
    }
    stacks
}

fn traceback_stacks(attempt: &Attempt, errors: &[Incident]) -> Vec<RankStack> {
    let rank_table = &attempt.rank_table;
    let stack = |error: &Incident| {
        let traceback = error.traceback.as_ref()?;
        let rank = &rank_table[rank_of(error, rank_table)?];
        (!rank.is_local).then(|| RankStack {
            rank: rank.number,
            frames: traceback.frames.clone(),
            path: Arc::clone(&error.path),
            line: traceback.line,
        })
    };
    let waits = errors.iter().filter(|error| error.is_waiting_on_peer());
    waits.filter_map(stack).collect()
}

fn watchdogs(attempt: &Attempt) -> Vec<Watchdog> {
    let rank_table = &attempt.rank_table;
    let mut watchdogs = Vec::new();
    for log in attempt.logs.iter().filter(|log| !log.naming.is_echo) {
        for line in watchdog_lines(&log.log, log.outcome.ending_offset) {
            let printer = rank_table.find_by_process(log.id, &line.process_id);
            let printer = printer
                .map(|id| &rank_table[id])
                .filter(|rank| !rank.is_local);
            let is_global = line
                .group
                .as_ref()
                .is_none_or(|group| group == DEFAULT_GROUP);
            let named = line.rank_in_group.filter(|_| is_global);
            let Some(rank) = printer.map(|rank| rank.number).or(named) else {
                continue;
            };
            watchdogs.push(Watchdog {
                rank,
                group: line.group,
                timed_out: line.timed_out,
                last_enqueued: line.last_enqueued,
                last_completed: line.last_completed,
                path: Arc::clone(&log.path),
                line: line.line,
            });
        }
    }
    watchdogs
}
