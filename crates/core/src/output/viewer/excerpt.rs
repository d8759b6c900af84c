//! Reads lines again, for the log viewer: filtered and folded, or with their times.

use std::collections::VecDeque;
use std::ops::ControlFlow;

use joblens_report::protocol::reader::{ReadLines, ReadTimedLines};
use joblens_report::protocol::{
    LineGroup, Place, RawLine, Sieve, Stretch, TimedLine, TimedStretch, Wanted,
};
use joblens_report::viewer::are_alike;

use super::matcher::{Matcher, shown};
use super::whole_lines::{LineEnd, Outcome, Reading, Visit};
use crate::common::clock;
use crate::formats;
use crate::formats::log::LineTimes;
use crate::source::ReadAt;

/// The lines of one stretch that pass the sieve. A compressed file is unpacked again to reach
/// them, and is all one stretch.
pub fn read_lines(file: &dyn ReadAt, request: &ReadLines) -> Result<Stretch, String> {
    let ReadLines { place, sieve, .. } = request;
    let find = Matcher::unless_empty(&sieve.find)?;
    let filter = Matcher::unless_empty(&sieve.filter)?;
    let reading = Reading {
        find: find.as_ref(),
        filter: filter.as_ref(),
        ..Reading::stretch(file, place, request.until, request.bookmark.clone())
    };
    let mut collector = Collector {
        sieve,
        wanted: request.wanted,
        groups: VecDeque::new(),
    };
    let outcome = read_at(file, place, reading, &mut |line, end| {
        collector.take(line, end)
    })?;
    let marker = find.as_ref().or(filter.as_ref());
    let groups = collector.groups.iter().map(|group| LineGroup {
        first: shown(&group.first, marker),
        last: (group.count > 1).then(|| shown(&group.last, marker)),
        count: group.count,
    });
    Ok(Stretch {
        groups: groups.collect(),
        reached: outcome.reached,
        stop: outcome.stop,
        is_packed: outcome.is_packed,
    })
}

/// The lines of one stretch from a time on. A line without a time has that of the line above.
pub fn read_timed_lines(
    file: &dyn ReadAt,
    request: &ReadTimedLines,
) -> Result<TimedStretch, String> {
    let place = &request.place;
    let mut lines = Vec::new();
    let mut times = LineTimes::default();
    let mut time = request.time_above;
    let reading = Reading::stretch(file, place, u64::MAX, request.bookmark.clone());
    let outcome = read_at(file, place, reading, &mut |line, _| {
        if line.text.is_empty() {
            return ControlFlow::Continue(());
        }
        time = times.time_of(&line.text).map(clock::without_year).or(time);
        if let Some(time) = time.filter(|time| *time >= request.from) {
            lines.push(TimedLine {
                time,
                clock: Some(clock::format_milliseconds(time)),
                path: place.path.clone(),
                line: shown(line, None),
            });
        }
        if lines.len() < request.count {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        }
    })?;
    let stop = outcome.stop;
    Ok(TimedStretch { lines, stop, time })
}

fn read_at(
    file: &dyn ReadAt,
    place: &Place,
    reading: Reading,
    visit: Visit,
) -> Result<Outcome, String> {
    let opener = formats::opener(place.encoding.as_deref()).after(place.earlier_states);
    let read = opener.with_member(&place.input, file, &place.path, |member| {
        reading.run(member, visit)
    });
    Ok(read?)
}

/// Gathers the groups that are wanted. Most are never shown, so their lines stay raw.
struct Collector<'a> {
    sieve: &'a Sieve,
    wanted: Wanted,
    groups: VecDeque<RawGroup>,
}

#[derive(Default)]
struct RawGroup {
    first: RawLine,
    /// It means nothing unless there are several.
    last: RawLine,
    count: u64,
}

impl Collector<'_> {
    fn take(&mut self, line: &RawLine, end: LineEnd) -> ControlFlow<()> {
        let is_kept = self.sieve.kept == Some(line.number);
        if !is_kept && !self.passes(line) {
            return ControlFlow::Continue(());
        }
        // A half-written line may yet turn out to be another.
        let may_fold = self.sieve.folds && end == LineEnd::Present && !is_kept;
        if let Some(group) = self.groups.back_mut()
            && may_fold
            && are_alike(&group.first.text, &line.text)
        {
            group.count += 1;
            group.last = line.clone();
            return ControlFlow::Continue(());
        }
        match self.wanted {
            Wanted::First(count) if self.groups.len() >= count => return ControlFlow::Break(()),
            Wanted::Last(count) if self.groups.len() >= count => _ = self.groups.pop_front(),
            _ => {}
        }
        self.groups.push_back(RawGroup {
            first: line.clone(),
            count: 1,
            ..RawGroup::default()
        });
        ControlFlow::Continue(())
    }

    fn passes(&self, line: &RawLine) -> bool {
        let sieve = self.sieve;
        let passes_filter =
            sieve.filter.text.is_empty() || line.matches_filter != sieve.is_inverted;
        passes_filter && (line.matches_find || !sieve.only_found)
    }
}
