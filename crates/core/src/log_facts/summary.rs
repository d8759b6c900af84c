//! What torchrun's closing summary says of the processes that exited.

use super::incident::Incident;
use crate::common::signals::SIGTERM;
use crate::formats::log::{Event, EventKind, template_of};

/// One process in the summary.
#[derive(Clone, Copy)]
pub(super) struct SummaryEntry<'a> {
    /// The global rank.
    pub rank: Option<u32>,
    pub host: Option<&'a str>,
    /// The launcher ended it, after another had failed.
    is_terminated: bool,
}

impl<'a> SummaryEntry<'a> {
    /// An entry is a line with the host, one with the global and the local rank, and one with the
    /// exit code. An exit is either that last line, or an earlier one that names the local rank.
    pub(super) fn of_exit(exit: &Event, events: &[&'a Event]) -> Option<Self> {
        let position = events.partition_point(|event| event.offset < exit.offset);
        let is_rank_line = |index: &usize| {
            let event = events[*index];
            event.pattern().means == EventKind::SummaryRank && event.process_id == exit.process_id
        };
        let rank_line = match exit.rank {
            Some(local_rank) => (position..events.len())
                .filter(is_rank_line)
                .find(|index| events[*index].number == Some(local_rank.into())),
            None => position
                .checked_sub(1)
                .filter(is_rank_line)
                .filter(|index| events[*index].line + 1 == exit.line),
        }?;
        Some(Self::at(rank_line, events))
    }

    fn at(rank_line: usize, events: &[&'a Event]) -> Self {
        let own = events[rank_line];
        let host_line = events[..rank_line].last();
        let host_line = host_line.filter(|event| event.pattern().means == EventKind::SummaryHost);
        let exit_line = events.get(rank_line + 1);
        let exit_line = exit_line.filter(|event| event.line == own.line + 1);
        Self {
            rank: own.rank,
            host: host_line.and_then(|event| event.host.as_deref()),
            is_terminated: exit_line.is_some_and(|event| event.number == Some(SIGTERM.into())),
        }
    }
}

/// The rank and the host of a fault whose lines name none. They are known if the fault came once,
/// and its launcher saw one rank fail that has no error under its own name.
pub(super) fn rank_of_fault(
    fault: &Incident,
    incidents: &[Incident],
    events: &[&Event],
) -> Option<(u32, Option<String>)> {
    let template =
        |incident: &Incident| incident.message().map(|words| template_of(words.as_ref()));
    let own_template = template(fault);
    let is_repeat = |other: &Incident| other.line != fault.line && template(other) == own_template;
    if incidents.iter().any(is_repeat) {
        return None;
    }
    let is_next_launch =
        |event: &&&Event| event.line > fault.line && event.pattern().means == EventKind::Launch;
    let next_launch = events.iter().find(is_next_launch);
    let lines = fault.line..next_launch.map_or(u64::MAX, |launch| launch.line);

    let is_entry = |index: &usize| {
        let event = events[*index];
        event.pattern().means == EventKind::SummaryRank
            && lines.contains(&event.line)
            && event.process_id == fault.process_id
    };
    let entries = (0..events.len()).filter(is_entry);
    let in_summary = entries
        .map(|index| SummaryEntry::at(index, events))
        .filter(|entry| !entry.is_terminated)
        .map(|entry| (entry.rank, entry.host));
    let in_exits = incidents
        .iter()
        .filter(|exit| exit.means == EventKind::Exit && exit.signal != Some(SIGTERM))
        .filter(|exit| lines.contains(&exit.line) && exit.process_id == fault.process_id)
        .map(|exit| (exit.rank, exit.host.as_deref()));
    let has_own_error = |rank: u32| {
        let mut errors = incidents.iter();
        errors.any(|error| error.means != EventKind::Exit && error.rank == Some(rank))
    };
    let mut failed = in_summary
        .chain(in_exits)
        .filter_map(|(rank, host)| Some((rank?, host)))
        .filter(|(rank, _)| !has_own_error(*rank));
    let (rank, host) = failed.next()?;
    failed
        .all(|(other, _)| other == rank)
        .then(|| (rank, host.map(String::from)))
}
