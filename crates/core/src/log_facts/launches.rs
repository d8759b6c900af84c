//! Where a log was launched again, as far as its words show. A counter that begins again shows a
//! launch too, which `step_axis` finds.

use std::sync::Arc;

use super::events::{ENDS, TRACEBACK_LINES};
use super::points::{has_offset_between, last_offset, points_before};
use crate::formats::log::measure::Measure;
use crate::formats::log::{Cadence, EventKind, Log, MAX_LANDMARKS, Phase, Point, Series};

/// In a new launch, the log's second line follows its first within this many bytes.
const MAX_OPENING_BYTES: u64 = 4096;

/// The byte offsets at which launches begin, each list in order.
#[derive(Default)]
pub(crate) struct Launches {
    /// A launcher printed its banner. That may also be the next stage of one script.
    pub banners: Vec<u64>,
    /// The log printed its opening lines again.
    pub openings: Vec<u64>,
    /// The log printed its first line again. That is too little for a launch, but errors before it
    /// do not count if a new error follows.
    pub first_lines: Vec<u64>,
}

impl Launches {
    pub(super) fn new(log: &Log) -> Self {
        let banners = log.events.meaning(&[EventKind::Launch]);
        let first_lines = repeated_first_lines(log);
        let [_, second_lines] = &log.landmarks.openings;
        let is_pair = |&at: &u64| has_offset_between(second_lines, at, at + MAX_OPENING_BYTES);
        let mut launches = Self {
            banners: banners.iter().map(|event| event.offset).collect(),
            openings: first_lines.iter().copied().filter(is_pair).collect(),
            first_lines,
        };
        if let Some(counter) = longest_counter(log) {
            if opens_amid_steps(log, counter)
                || repeats_while_training(&launches.openings, counter, log)
            {
                launches.openings.clear();
                launches.first_lines.clear();
            }
            launches.add_bare_opening(counter);
            launches.leave_out_evaluation(log, counter);
        }
        launches
    }

    /// All launches, and each end marker after which the steps begin again.
    pub(super) fn with_ends(&self, log: &Log) -> Vec<u64> {
        let points = longest_counter(log).map_or(&[][..], |counter| counter.samples.points());
        let begins_again = |&offset: &u64| {
            around(points, offset).is_some_and(|(before, after)| after.step < before.step)
        };
        let ends = log.events.meaning(&ENDS);
        let mut all = self.all();
        all.extend(ends.iter().map(|end| end.offset).filter(begins_again));
        all.sort_unstable();
        all
    }

    pub(super) fn all(&self) -> Vec<u64> {
        let mut all = [&self.banners[..], &self.openings].concat();
        all.sort_unstable();
        all
    }

    /// A last launch may have printed only its first line. That line alone shows a launch if the
    /// counter began again each time that it came amid training.
    fn add_bare_opening(&mut self, counter: &Series) {
        let points = counter.samples.points();
        let begins_again = |&offset: &u64| {
            let (before, after) = around(points, offset)?;
            Some(after.step < before.step || after.epoch < before.epoch)
        };
        let amid_training: Vec<bool> = self.first_lines.iter().filter_map(begins_again).collect();
        let is_reliable = !amid_training.is_empty() && !amid_training.contains(&false);
        let known_until = last_offset(counter).max(self.openings.last().copied());
        let last = self.first_lines.last().copied();
        self.openings
            .extend(last.filter(|_| is_reliable && last > known_until));
    }

    /// A script may evaluate its model in a program of its own, which is no launch of training.
    fn leave_out_evaluation(&mut self, log: &Log, counter: &Series) {
        let results = log.series.iter().filter(|series| {
            let is_fraction = |last: &Point| last.value.fract() != 0.0;
            let is_result = series.name.cadence != Cadence::None || series.samples.len() == 1;
            series.name.phase == Phase::Evaluation
                && is_result
                && series.samples.last().is_some_and(is_fraction)
        });
        let evaluated_until = results.filter_map(|series| last_offset(series)).max();
        let evaluation = last_offset(counter).unwrap_or(0)..evaluated_until.unwrap_or(0);
        self.openings.retain(|offset| !evaluation.contains(offset));
        self.banners.retain(|offset| !evaluation.contains(offset));
    }
}

/// The points on the two sides of an offset.
fn around(points: &[Point], offset: u64) -> Option<(&Point, &Point)> {
    let before = points_before(points, offset);
    before.last().zip(points.get(before.len()))
}

/// The offsets at which the log's first line comes again, unless it comes for another reason.
fn repeated_first_lines(log: &Log) -> Vec<u64> {
    let [first, second] = &log.landmarks.openings;
    // Every rank and the launcher print a traceback of their own.
    let errors = log
        .events
        .of(&|pattern| pattern.kind.is_some() || TRACEBACK_LINES.contains(&pattern.means));
    let is_error = |offsets: &[u64]| {
        errors
            .iter()
            .any(|error| Some(&error.offset) == offsets.first())
    };
    // A log may open with the heading of its first epoch.
    let is_heading = |series: &Arc<Series>| match series.samples.points() {
        [own, next, ..] => first.starts_with(&[own.offset, next.offset]) && next.epoch > own.epoch,
        _ => false,
    };
    let is_routine = first.len() >= MAX_LANDMARKS || log.series.iter().any(is_heading);
    if is_routine || is_error(first) || is_error(second) {
        return Vec::new();
    }
    first.iter().copied().skip(1).collect()
}

/// Whether steps come before the first line with words, as in a log of bars and their evaluations.
/// No launch begins with that line.
fn opens_amid_steps(log: &Log, counter: &Series) -> bool {
    let [first_lines, _] = &log.landmarks.openings;
    let both = counter.samples.first().zip(first_lines.first());
    both.is_some_and(|(step, line)| step.offset < *line)
}

/// The series that best shows training going on.
fn longest_counter(log: &Log) -> Option<&Series> {
    let shows_training = |series: &&Arc<Series>| {
        let is_rate_or_loss =
            || matches!(series.name.measure(), Measure::Loss | Measure::Rate { .. });
        let has_counter = series.name.cadence != Cadence::None;
        series.name.phase == Phase::Train && (has_counter || is_rate_or_loss())
    };
    let longest = log
        .series
        .iter()
        .filter(shows_training)
        .max_by_key(|series| {
            let is_loss = series.samples.len() > 1 && series.name.measure() == Measure::Loss;
            (is_loss, series.samples.len())
        });
    longest.map(|series| &**series)
}

/// Whether opening lines come again while training goes on without an error or an end, as when
/// each worker of a data loader prints the warnings of its imports.
fn repeats_while_training(openings: &[u64], counter: &Series, log: &Log) -> bool {
    let ends = log
        .events
        .of(&|pattern| pattern.kind.is_some() || ENDS.contains(&pattern.means));
    let ends: Vec<u64> = ends.iter().map(|end| end.offset).collect();
    if counter.name.cadence == Cadence::None {
        // Such a log may print the same table for every step.
        let is_at_half_of_steps = openings.len() as u64 * 2 >= counter.samples.len();
        return openings.len() > 1 && is_at_half_of_steps && ends.is_empty();
    }
    counter.samples.points().windows(2).any(|pair| {
        let (before, after) = (&pair[0], &pair[1]);
        let is_next_pass = before.is_at_total() && before.epoch.is_nan();
        let goes_on = after.epoch > before.epoch || after.step > before.step || is_next_pass;
        goes_on
            && has_offset_between(openings, before.offset, after.offset)
            && !has_offset_between(&ends, before.offset.saturating_sub(1), after.offset)
    })
}
