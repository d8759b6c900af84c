//! What a log says of who wrote it and when, by which it is joined to the other files of its job.

use std::collections::BTreeSet;

use super::Progress;
use crate::common::clock::{self, Dating};
use crate::common::pattern::pattern;
use crate::formats::log::{Event, EventKind, Log};
use crate::source::naming::Naming;

/// A larger number only looks like a world size.
pub(crate) const MAX_WORLD_SIZE: u32 = 1 << 20;

#[derive(Default)]
pub(crate) struct Identity {
    /// The global ranks that say who they are, as in "rank 3 of 16".
    pub declared_ranks: BTreeSet<u32>,
    /// The global ranks in the prefixes of lines and in torchrun's summary.
    pub seen_ranks: BTreeSet<u32>,
    /// The global number of local rank 0, if the log has the summary of one node only.
    pub first_rank_of_node: Option<u32>,
    /// The largest world size that the log states.
    pub world_size: Option<u32>,
    /// The scheduler's numbers for the job, from the lines or from the path.
    pub job_ids: BTreeSet<u64>,
    /// It is absent unless the lines have dates.
    pub span: Option<Span>,
    /// It has the lines of a launcher or a scheduler, and so is no one rank's.
    pub has_launcher: bool,
    /// It is the kernel's log of a host, and no job's.
    pub is_of_kernel: bool,
}

/// The times of a first and a last line.
#[derive(Clone, Copy)]
pub(crate) struct Span {
    pub start: f64,
    pub end: f64,
}

impl Span {
    pub(crate) fn at(time: f64) -> Self {
        Self {
            start: time,
            end: time,
        }
    }

    pub(crate) fn joined(self, other: Self) -> Self {
        let starts_first = clock::gap(self.start, other.start) >= 0.0;
        let ends_last = clock::gap(other.end, self.end) >= 0.0;
        Self {
            start: if starts_first { self } else { other }.start,
            end: if ends_last { self } else { other }.end,
        }
    }

    /// The seconds between the two, or 0 if they overlap.
    pub(crate) fn distance(self, other: Self) -> f64 {
        let after = clock::gap(self.end, other.start);
        let before = clock::gap(other.end, self.start);
        after.max(before).max(0.0)
    }

    fn of(log: &Log) -> Option<Self> {
        let is_dated = |(_, time): &(u64, f64)| clock::dating(*time) > Dating::None;
        let processes = log.processes.iter();
        let firsts = processes.clone().flat_map(|process| process.first_times);
        let lasts = processes.filter_map(|process| process.last_time);
        let (_, start) = firsts.flatten().filter(is_dated).min_by_key(|at| at.0)?;
        let (_, end) = lasts.filter(is_dated).max_by_key(|at| at.0)?;
        // A collector's clock may be in another zone than the program's.
        let is_in_order = clock::gap(start, end) >= 0.0;
        let end = if is_in_order { end } else { start };
        Some(Self { start, end })
    }
}

impl Identity {
    pub(super) fn new(log: &Log, naming: &Naming, progress: Option<&Progress>) -> Self {
        let events = &log.events;
        let sized = events.meaning(&[EventKind::WorldSize, EventKind::Identity]);
        let size_of = |event: &Event| event.number.map(|size| size as u32);
        let sizes = sized.iter().filter_map(|event| size_of(event));
        let world_size = sizes.filter(|size| *size <= MAX_WORLD_SIZE).max();
        // NCCL also numbers the ranks of each smaller group from 0.
        let declared = sized
            .iter()
            .filter(|event| size_of(event) == world_size && !counts_within_group(event))
            .filter_map(|event| event.rank.filter(|rank| Some(*rank) < world_size));
        let summary = events.meaning(&[EventKind::SummaryRank]);
        let in_prefixes = log.processes.iter().filter_map(|own| own.process_id.rank);
        let in_summary = summary.iter().filter_map(|event| event.rank);
        let ids = events.meaning(&[EventKind::JobId]);
        let ids = ids.iter().filter_map(|event| Some(event.number? as u64));
        let launches = events.meaning(&[EventKind::Launch]);
        Self {
            declared_ranks: declared.collect(),
            seen_ranks: in_prefixes.chain(in_summary).collect(),
            first_rank_of_node: first_rank_of_node(&summary).filter(|_| launches.len() <= 1),
            world_size,
            job_ids: ids.chain(naming.job_id).collect(),
            span: Span::of(log),
            has_launcher: !launches.is_empty() || !summary.is_empty() || has_launchers_exit(log),
            is_of_kernel: progress.is_none() && is_of_kernel(log),
        }
    }
}

/// Whether a line such as "local rank 3 of 8" is about a node or a group, and not the whole job.
fn counts_within_group(event: &Event) -> bool {
    let first_rank = pattern!(r"(?i)(?<word>\w*)[ -]?rank[=: ]+\d").captures(event.text.as_ref());
    let groups = pattern!(r"(?i)^(local|node|lora|parallel|group|[tpdec]p)_?$");
    first_rank.is_some_and(|found| groups.is_match(&found["word"]))
}

fn first_rank_of_node(summary: &[&Event]) -> Option<u32> {
    let first_of = |entry: &&Event| entry.rank?.checked_sub(entry.number? as u32);
    let first = first_of(summary.first()?)?;
    let is_one_node = summary.iter().all(|entry| first_of(entry) == Some(first));
    is_one_node.then_some(first)
}

/// Not every exit is a launcher's: a shell or the C++ runtime may report one in a rank's own log.
fn has_launchers_exit(log: &Log) -> bool {
    let of_launcher = pattern!(r"exitcode|return code|srun:|mpirun|prterun");
    let exits = log.events.meaning(&[EventKind::Exit]);
    exits
        .iter()
        .any(|exit| of_launcher.is_match(exit.text.as_ref()))
}

/// The output of `dmesg`, of `journalctl -k` or of a search in one of them.
fn is_of_kernel(log: &Log) -> bool {
    let kernel_words = pattern!(
        r"NVRM: |[Oo]ut of memory: Kill|oom-kill:|oom_reaper|invoked oom-killer| kernel: "
    );
    let errors = log.events.of(&|pattern| pattern.kind.is_some());
    let is_kernels = |text: &[u8]| kernel_words.is_match(text);
    if !errors.is_empty() {
        return errors.iter().all(|error| is_kernels(error.text.as_ref()));
    }
    let opening = pattern!(r"^\[ *\d+\.\d{6}\] |\] Linux version \d");
    let first_line = log.first_line.as_deref().unwrap_or_default();
    is_kernels(first_line) || opening.is_match(first_line)
}
