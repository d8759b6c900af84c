//! The time between a log's steps, by its own clock.

use std::ops::Range;

use crate::common::clock::{self, HOUR};
use crate::common::stats::median_of;
use crate::log_facts::{AnalysedLog, Progress};

/// A first timestamp more than this many seconds before the first step is from the wait in the
/// queue, or from a clock in another zone.
const MAX_START_UP: f64 = HOUR;

/// The time from one kept point of a series to the next.
pub(super) struct Gap {
    pub seconds: f64,
    /// A pooled point stands for many lines.
    pub lines: f64,
    pub steps: f64,
}

/// The index of the last launch's first point.
pub(super) fn first_of_launch(log: &AnalysedLog, progress: &Progress) -> usize {
    let points = progress.points();
    let by_words = points.partition_point(|point| point.offset < log.loops.launch_start);
    by_words.max(progress.step_axis.last_launch().start)
}

/// How many logged lines the points at these indexes stand for.
pub(super) fn lines_among(progress: &Progress, indexes: Range<usize>) -> u64 {
    let samples = &progress.series.samples;
    indexes
        .map(|index| samples.pool_at(index).count.max(1))
        .sum()
}

/// The gaps after the point at `first`. They are measured by timestamps or a bar's elapsed time, or
/// else by the step times that the log states.
pub(super) fn gaps(log: &AnalysedLog, progress: &Progress, first: usize) -> Vec<Gap> {
    let points = progress.points();
    let axis = &progress.step_axis.steps;
    let stated_pace = log.speed.as_ref().and_then(|speed| {
        let intervals = speed.steady().iter();
        let pace = median_of(intervals.map(|interval| interval.time_per_step()));
        (speed.is_in_seconds && progress.counts_steps()).then_some(pace)
    });
    let gap = |index: usize| {
        let earlier = points[index - 1].time;
        let later = points[index].time;
        let steps = axis[index] - axis[index - 1];
        let has_new_pass = later < earlier || steps > points[index].step - points[index - 1].step;
        let seconds = match stated_pace {
            Some(pace) if !(earlier + later).is_finite() => pace * steps,
            // A bar's clock begins again with each pass.
            _ if progress.is_bar() && has_new_pass => later,
            _ => clock::between(earlier, later),
        };
        Gap {
            seconds,
            lines: lines_among(progress, index..index + 1) as f64,
            steps,
        }
    };
    let all = (first + 1..points.len()).map(gap);
    all.filter(|gap| gap.seconds.is_finite() && gap.seconds >= 0.0)
        .collect()
}

/// The seconds from the log's first timestamp to its first step.
pub(super) fn start_up(log: &AnalysedLog, progress: &Progress) -> Option<f64> {
    let first_step = progress.points().first().filter(|_| !progress.is_bar())?;
    let seconds = clock::gap(log.identity.span?.start, first_step.time);
    (0.0..MAX_START_UP).contains(&seconds).then_some(seconds)
}
