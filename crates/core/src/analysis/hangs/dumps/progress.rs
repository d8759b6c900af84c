//! How far one rank has come, by its own dump.

use std::sync::Arc;

use super::RankDump;
use crate::analysis::hangs::{Activity, Call, FileLine, RankState, operation};
use crate::formats::flight_recorder::{Dump, Entry, State};

/// One rank's dump. Entries are named by their positions in it.
pub(super) struct Progress<'a> {
    pub rank: u32,
    pub dump: &'a Dump,
    path: &'a Arc<str>,
    /// One for each call of the dump.
    calls: Vec<Call>,
    /// For each group of the dump, the entries of its collectives. Their numbers never fall.
    pub collectives: Vec<Vec<u32>>,
    /// One for each entry.
    pub is_finished: Vec<bool>,
    /// The oldest entry that is not finished. The rank cannot get past it.
    pub stuck_at: Option<usize>,
}

/// What the later entries of a group say about an earlier one.
#[derive(Clone, Copy, Default)]
struct Later {
    has_batch: bool,
    has_completed_collective: bool,
}

impl<'a> Progress<'a> {
    pub(super) fn new(file: &'a RankDump) -> Self {
        let mut progress = Self {
            rank: file.rank,
            dump: &file.dump,
            path: &file.path,
            calls: calls_of(&file.dump),
            collectives: vec![Vec::new(); file.dump.groups.len()],
            is_finished: vec![false; file.dump.entries.len()],
            stuck_at: None,
        };
        progress.mark_finished();
        progress.list_collectives();
        progress.stuck_at = progress.is_finished.iter().position(|is_done| !is_done);
        progress
    }

    pub(super) fn entry(&self, position: usize) -> &'a Entry {
        &self.dump.entries[position]
    }

    /// The call of an entry, without its number.
    pub(super) fn call(&self, position: usize) -> &Call {
        &self.calls[self.entry(position).call as usize]
    }

    /// The position of an entry's group in the dump.
    pub(super) fn group_of(&self, position: usize) -> usize {
        self.dump.call(self.entry(position)).group as usize
    }

    pub(super) fn is_point_to_point(&self, position: usize) -> bool {
        self.dump.call(self.entry(position)).is_point_to_point
    }

    pub(super) fn ends_batch(&self, position: usize) -> bool {
        self.call(position).operation == operation::BATCH
    }

    /// The first entry of a group whose number is at least `sequence`.
    pub(super) fn collective_from(&self, group: usize, sequence: u64) -> Option<usize> {
        let positions = &self.collectives[group];
        let is_earlier = |position: &u32| self.entry(*position as usize).sequence < sequence;
        let found = positions.get(positions.partition_point(is_earlier))?;
        Some(*found as usize)
    }

    /// The number of the last collective that the rank has called in a group.
    pub(super) fn last_number(&self, group: usize) -> Option<u64> {
        let position = self.collectives[group].last()?;
        Some(self.entry(*position as usize).sequence)
    }

    /// The entries that the rank is stuck in, which are one call or the calls of a batch.
    pub(super) fn stuck_entries(&self) -> impl Iterator<Item = usize> {
        let first = self.stuck_at.unwrap_or(self.dump.entries.len());
        let rest = first..self.dump.entries.len();
        rest.take_while(move |position| self.share_number(first, *position))
    }

    /// NCCL retires a call that is not completed only when it gives up on it.
    pub(super) fn has_timed_out(&self) -> bool {
        let is_retired = |position| self.entry(position).is_retired;
        self.is_nccl() && self.stuck_entries().any(is_retired)
    }

    /// The rank's state, with an entry as its evidence.
    pub(super) fn state(&self, activity: Activity, position: Option<usize>) -> RankState {
        let call = position.map(|position| Call {
            sequence: Some(self.entry(position).sequence),
            ..self.call(position).clone()
        });
        let frame = position
            .filter(|_| activity != Activity::Outside)
            .and_then(|position| self.dump.call(self.entry(position)).frames.first());
        RankState {
            call,
            frame: frame.map(|frame| self.dump.frames[*frame as usize].clone()),
            evidence: Some(FileLine {
                path: Arc::clone(self.path),
                line: position.map_or(Dump::SUMMARY_LINE, Dump::line_of),
            }),
            ..RankState::new(self.rank, activity)
        }
    }

    pub(super) fn is_nccl(&self) -> bool {
        self.dump.backend() == Some("nccl")
    }

    fn share_number(&self, one: usize, other: usize) -> bool {
        self.group_of(one) == self.group_of(other)
            && self.entry(one).sequence == self.entry(other).sequence
            && self.is_point_to_point(one) == self.is_point_to_point(other)
    }

    /// Goes from the newest entry to the oldest. The calls of a batch stay `scheduled` for ever,
    /// and only the entry that ends it has their state.
    fn mark_finished(&mut self) {
        let is_nccl = self.is_nccl();
        let mut later = vec![Later::default(); self.dump.groups.len()];
        let mut batch_end = None;
        for position in (0..self.dump.entries.len()).rev() {
            let entry = self.entry(position);
            let later = &mut later[self.group_of(position)];
            let is_completed = entry.state == State::Completed;
            batch_end = batch_end.filter(|end| self.is_in_batch(position, *end));
            self.is_finished[position] = match batch_end {
                _ if is_completed => true,
                _ if !is_nccl && entry.is_retired => true,
                Some(end) => self.is_finished[end],
                None if self.ends_batch(position) => false,
                // A dump of unfinished entries lacks the ends of the batches that are done.
                None if self.is_point_to_point(position) => {
                    later.has_batch || self.is_group_idle_after(entry)
                }
                None => is_nccl && later.has_completed_collective,
            };
            if self.ends_batch(position) {
                batch_end = Some(position);
                later.has_batch = true;
            }
            later.has_completed_collective |= is_completed && !self.is_point_to_point(position);
        }
    }

    /// Whether an entry belongs to the batch that `end` closes, given that all between them do.
    fn is_in_batch(&self, position: usize, end: usize) -> bool {
        let next_record = self.entry(position + 1).record;
        let is_adjacent = next_record.checked_sub(1) == Some(self.entry(position).record);
        let is_transfer = self.is_point_to_point(position);
        is_adjacent
            && !self.ends_batch(position)
            && self.group_of(position) == self.group_of(end)
            && (is_transfer || self.share_number(position, end))
    }

    /// Whether the group's counters say that it has completed all that it queued.
    fn is_group_idle_after(&self, entry: &Entry) -> bool {
        let group = self.dump.group(self.dump.call(entry));
        !entry.is_retired
            && group.last_completed == group.last_enqueued
            && group.last_completed >= Some(entry.sequence)
    }

    fn list_collectives(&mut self) {
        for position in 0..self.dump.entries.len() {
            if self.is_point_to_point(position) {
                continue;
            }
            let group = self.group_of(position);
            // A group that is made again under its old name counts from the start.
            if self.last_number(group) > Some(self.entry(position).sequence) {
                for earlier in self.collectives[group].drain(..) {
                    self.is_finished[earlier as usize] = true;
                }
            }
            self.collectives[group].push(position as u32);
        }
    }
}

fn calls_of(dump: &Dump) -> Vec<Call> {
    let calls = dump.calls.iter().map(|call| {
        let element_type = dump.word(call.input.element_type);
        let has_input = !dump.word(call.input.shapes).is_empty();
        Call {
            operation: operation::plain_name(dump.word(call.name)),
            group: Some(dump.group(call).name.clone()),
            sequence: None,
            elements: has_input.then_some(call.input.elements),
            element_type: (!element_type.is_empty()).then(|| element_type.into()),
        }
    });
    calls.collect()
}
