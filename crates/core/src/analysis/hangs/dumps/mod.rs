//! Finds a hang in the flight-recorder dumps of a job.
//!
//! Entries of different ranks are matched by their group's name and their sequence number. A
//! mismatch is looked for first, and then the ranks that all waits lead to.

mod finished;
mod job;
mod mismatch;
mod progress;
mod waits;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use self::job::Job;
use super::Hang;
use crate::formats::flight_recorder::{Dump, MAX_RANKS};

/// The backends whose dumps are looked at. A job has two at most.
const MAX_BACKENDS: usize = 4;

/// A dump, with the rank that its name gives.
#[derive(Clone)]
pub(crate) struct RankDump {
    pub rank: u32,
    pub path: Arc<str>,
    pub dump: Arc<Dump>,
}

impl Hang {
    /// Gives `None` for the dumps of a job that was done or was moving. Of several dumps of one
    /// rank, the newest counts.
    pub(crate) fn from_dumps(dumps: &[RankDump], world_size: Option<u32>) -> Option<Self> {
        // Gloo and NCCL have a recorder each, so a rank may have left a dump for both.
        let backends: BTreeSet<&str> = dumps
            .iter()
            .filter_map(|file| file.dump.backend())
            .collect();
        let hangs = backends
            .into_iter()
            .take(MAX_BACKENDS)
            .filter_map(|backend| {
                let job = Job::new(&newest_of_each_rank(dumps, backend), world_size);
                mismatch::find(&job).or_else(|| waits::follow(&job))
            });
        hangs.max_by_key(|hang| (hang.is_certain, !hang.culprits().is_empty()))
    }
}

fn newest_of_each_rank<'a>(dumps: &'a [RankDump], backend: &str) -> Vec<&'a RankDump> {
    let merit = |file: &'a RankDump| {
        let dump = &file.dump;
        let newest = dump.entries.last().map(|entry| entry.created);
        (newest, !dump.frames.is_empty(), &file.path)
    };
    let mut chosen: BTreeMap<u32, &RankDump> = BTreeMap::new();
    for file in dumps.iter().filter(|file| file.rank < MAX_RANKS) {
        if file.dump.backend().is_some_and(|other| other != backend) {
            continue;
        }
        let best = chosen.entry(file.rank).or_insert(file);
        if merit(file) > merit(best) {
            *best = file;
        }
    }
    chosen.into_values().collect()
}
