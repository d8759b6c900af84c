//! What kept a run from its usual rate: lasting changes, stalls and restarts.

use std::ops::Range;

use super::Speed;
use super::intervals::{StepInterval, rate_of, times_per_step};
use crate::common::stats::{self, Estimate, centre_and_spread, differences, median, median_of};

/// A stall is this many spreads slower than the usual step, and at least this share.
const STALL_SPREADS: f64 = 8.0;
const STALL_SHARE: f64 = 0.15;
/// Stalls that take this share of the time are worth a warning.
const COSTLY_SHARE: f64 = 0.02;
/// The wall clock's stalls are preferred if they take this many times the share of the logged ones.
const WALL_CLOCK_FACTOR: f64 = 1.5;

/// A period needs this many gaps between stalls.
const MIN_GAPS: usize = 2;
/// This percentage of the gaps must agree with the period.
const MIN_PERCENT_AGREEING: usize = 75;
/// A gap agrees if it is within this share of the period.
const PERIOD_TOLERANCE: f64 = 0.03;
/// It may also be off by the steps between two lines, up to this share of the period.
const MAX_PERIOD_TOLERANCE: f64 = 0.25;

/// A lasting change of the rate.
pub(crate) struct Shift {
    pub step: f64,
    pub line: u64,
    /// The rate after it over the rate before.
    pub ratio: Estimate,
}

/// The steps of the steady state that were far slower than usual.
pub(crate) struct Stalls {
    pub count: usize,
    /// The steps from one to the next, if they recur evenly.
    pub period: Option<f64>,
    /// The share of the steady state's time that they lost.
    pub share: f64,
    pub worst_step: f64,
    pub worst_line: u64,
}

impl Stalls {
    pub(crate) fn are_costly(&self) -> bool {
        self.share >= COSTLY_SHARE
    }
}

/// A place where the step counter goes back.
pub(crate) struct Restart {
    pub line: u64,
    /// The last step before it.
    pub from: f64,
    /// The first step after it.
    pub to: f64,
    pub repeated_steps: f64,
}

/// One interval that is far slower than those around it.
pub(super) struct Stall {
    pub interval: StepInterval,
    pub lost_time: f64,
}

impl Speed {
    pub(super) fn find_shifts(&self) -> Vec<Shift> {
        let levels = levels(self.steady());
        levels
            .windows(2)
            .filter_map(|pair| self.shift_between(pair[0], pair[1]))
            .collect()
    }

    fn shift_between(&self, before: &[StepInterval], after: &[StepInterval]) -> Option<Shift> {
        let rate_before = rate_of(before);
        let rate_after = rate_of(after);
        let margin = rate_before.log_margin()?.hypot(rate_after.log_margin()?);
        let ratio = Estimate::within_log_margin(rate_after.value / rate_before.value, Some(margin));
        ratio.excludes(1.0).then(|| Shift {
            step: self.step_of(&after[0]),
            line: self.line_of(&after[0]),
            ratio,
        })
    }

    /// The stalls, by the wall clock where that shows more: a logged rate often leaves out the time
    /// of a checkpoint.
    pub(crate) fn stalls(&self) -> Option<&Stalls> {
        let find = || {
            let logged = self.summarise_stalls(self.steady());
            let by_clock = self.summarise_stalls(&self.steady_by_wall_clock());
            match (&logged, &by_clock) {
                (Some(own), Some(clock)) if clock.share > WALL_CLOCK_FACTOR * own.share => by_clock,
                _ => logged.or(by_clock),
            }
        };
        self.stalls.get_or_init(find).as_ref()
    }

    fn summarise_stalls(&self, intervals: &[StepInterval]) -> Option<Stalls> {
        let stalls = find_stalls(intervals);
        let worst = stalls
            .iter()
            .max_by(|a, b| a.lost_time.total_cmp(&b.lost_time))?;
        let steps: Vec<f64> = stalls
            .iter()
            .map(|stall| self.step_of(&stall.interval))
            .collect();
        let steps_between_lines = median_of(intervals.iter().map(|interval| interval.steps));
        let lost_time: f64 = stalls.iter().map(|stall| stall.lost_time).sum();
        let total_time: f64 = intervals.iter().map(|interval| interval.time).sum();
        Some(Stalls {
            count: stalls.len(),
            period: period(&steps, steps_between_lines),
            share: lost_time / total_time,
            worst_step: self.step_of(&worst.interval),
            worst_line: self.line_of(&worst.interval),
        })
    }

    pub(crate) fn restarts(&self) -> impl Iterator<Item = Restart> {
        let restart = |launch: &Range<usize>| {
            let from = self.step_axis.steps[launch.start - 1];
            let to = self.step_axis.steps[launch.start];
            let resumed_after = (to - self.step_axis.spacing).max(0.0);
            Restart {
                line: self.series.samples.points()[launch.start].line,
                from,
                to,
                repeated_steps: from - resumed_after,
            }
        };
        self.step_axis.launches[1..].iter().map(restart)
    }
}

/// Cuts the intervals wherever their step time changes for good.
fn levels(intervals: &[StepInterval]) -> Vec<&[StepInterval]> {
    let mut bounds = vec![0];
    bounds.extend(stats::shifts(&times_per_step(intervals)));
    bounds.push(intervals.len());
    bounds
        .windows(2)
        .filter_map(|pair| intervals.get(pair[0]..pair[1]))
        .filter(|level| !level.is_empty())
        .collect()
}

/// The intervals that are far slower than their level, in order.
pub(super) fn find_stalls(intervals: &[StepInterval]) -> Vec<Stall> {
    let mut stalls = Vec::new();
    for level in levels(intervals) {
        let (usual, spread) = centre_and_spread(&times_per_step(level));
        let limit = usual + (STALL_SPREADS * spread).max(STALL_SHARE * usual);
        for &interval in level {
            if interval.time_per_step() > limit {
                let lost_time = interval.time - interval.steps * usual;
                stalls.push(Stall {
                    interval,
                    lost_time,
                });
            }
        }
    }
    stalls
}

/// The usual distance between these steps, if most are that far apart.
fn period(steps: &[f64], steps_between_lines: f64) -> Option<f64> {
    let gaps: Vec<f64> = differences(steps).collect();
    let period = median(&gaps);
    let rounding = steps_between_lines.min(MAX_PERIOD_TOLERANCE * period);
    let tolerance = (PERIOD_TOLERANCE * period).max(rounding);
    let agreeing = gaps
        .iter()
        .filter(|gap| (*gap - period).abs() <= tolerance)
        .count();
    let is_even = gaps.len() >= MIN_GAPS && agreeing * 100 >= gaps.len() * MIN_PERCENT_AGREEING;
    (is_even && period > steps_between_lines).then_some(period)
}
