//! What kept a run from its usual rate: lasting changes, stalls and restarts.

use std::ops::Range;

use super::intervals::{StepInterval, rate_of, times_per_step};
use super::{Note, Pause, Speed, Unsteadiness};
use crate::common::stats::{self, Estimate, centre_and_spread, differences, median, median_of};

/// A pause takes no more than this many times as long as is usual for its kind.
const MAX_PAUSE_FACTOR: f64 = 10.0;
/// A stall is this many spreads slower than the usual step, and at least this share.
const STALL_SPREADS: f64 = 8.0;
const STALL_SHARE: f64 = 0.15;
/// The same for a step that is known to have a pause in it.
const PAUSE_SPREADS: f64 = 4.0;
const PAUSE_SHARE: f64 = 0.05;
/// The usual step is taken from the intervals without a pause if there are this many.
const MIN_PLAIN_INTERVALS: usize = 3;
/// Stalls are named after a kind of pause that takes this share of their time.
const MAIN_SHARE: f64 = 0.75;
/// Stalls that take this share of the time are worth a warning.
const COSTLY_SHARE: f64 = 0.02;
/// The same for pauses to evaluate or save, which every healthy job has.
const COSTLY_PAUSE_SHARE: f64 = 0.1;
/// A steady slowdown compares the first and the last of this many parts of the steady state.
const PARTS_OF_SLOWDOWN: usize = 5;
/// It is worth a warning if the rate falls below this share of what it was.
const MAX_SLOWDOWN_RATIO: f64 = 0.95;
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
    /// What the job did in them, if that accounts for most of their time.
    pub pause: Option<Pause>,
}

impl Stalls {
    pub(crate) fn are_costly(&self) -> bool {
        let limit = if self.pause.is_some() {
            COSTLY_PAUSE_SHARE
        } else {
            COSTLY_SHARE
        };
        self.share >= limit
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
    pub pause: Option<Pause>,
}

impl Speed {
    pub(super) fn find_shifts(&self) -> Vec<Shift> {
        let levels = levels(self.steady());
        levels
            .windows(2)
            .filter_map(|pair| self.shift_between(pair[0], pair[1]))
            .collect()
    }

    /// The rate at the end over that at the start, if the run keeps slowing down markedly.
    pub(crate) fn steady_slowdown(&self) -> Option<f64> {
        let steady = self.steady();
        let part = steady.len() / PARTS_OF_SLOWDOWN;
        let slows_down = self
            .notes
            .contains(&Note::Unsteady(Unsteadiness::SlowingDown));
        if part == 0 || !slows_down {
            return None;
        }
        let usual = |intervals: &[StepInterval]| median(&times_per_step(intervals));
        let ratio = usual(&steady[..part]) / usual(&steady[steady.len() - part..]);
        (ratio < MAX_SLOWDOWN_RATIO).then_some(ratio)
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
        let mut stalls = self.find_stalls(intervals);
        // A job saves and evaluates once more when it ends, which holds up no step.
        let last_index = self.step_axis.last_launch().end - 1;
        stalls.pop_if(|last| last.pause.is_some() && last.interval.index == last_index);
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
        let is_main = |pause: &Pause| {
            let own = stalls.iter().filter(|stall| stall.pause == Some(*pause));
            own.map(|stall| stall.lost_time).sum::<f64>() >= MAIN_SHARE * lost_time
        };
        let all_are_pauses = stalls.iter().all(|stall| stall.pause.is_some());
        let mixed = all_are_pauses.then_some(Pause::EvaluationAndSave);
        Some(Stalls {
            pause: worst.pause.filter(is_main).or(mixed),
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
        let all = self.step_axis.launches[1..].iter().map(restart);
        all.filter(|restart| restart.to <= restart.from)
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

impl Speed {
    /// What else the job did during each of some consecutive intervals.
    fn pauses_in(&self, intervals: &[StepInterval]) -> Vec<Option<Pause>> {
        let points = self.series.samples.points();
        let mut start = intervals
            .first()
            .map_or(0, |first| first.index.saturating_sub(1));
        let pause = |interval: &StepInterval| {
            let from = std::mem::replace(&mut start, interval.index);
            self.pauses
                .between(points[from].offset, points[interval.index].offset)
        };
        intervals.iter().map(pause).collect()
    }

    /// The intervals that are far slower than the usual one of their level, in order.
    pub(super) fn find_stalls(&self, intervals: &[StepInterval]) -> Vec<Stall> {
        let mut stalls = Vec::new();
        let levels = levels(intervals);
        for (position, level) in levels.iter().enumerate() {
            // An interval at the edge of a level may already be a part of the next.
            let usual_at = |other: Option<usize>| {
                let other = other.and_then(|other| levels.get(other));
                other.map_or(0.0, |other| median(&times_per_step(other)))
            };
            let edges = [
                (level[0].index, usual_at(position.checked_sub(1))),
                (level[level.len() - 1].index, usual_at(Some(position + 1))),
            ];
            let pauses = self.pauses_in(level);
            // Frequent pauses would otherwise pass for the usual step.
            let plain = level
                .iter()
                .zip(&pauses)
                .filter(|(_, pause)| pause.is_none());
            let mut times: Vec<f64> = plain
                .map(|(interval, _)| interval.time_per_step())
                .collect();
            if times.len() < MIN_PLAIN_INTERVALS {
                times = self
                    .logged_times(level)
                    .unwrap_or_else(|| times_per_step(level));
            }
            let (usual, spread) = centre_and_spread(&times);
            for (&interval, pause) in level.iter().zip(pauses) {
                let margin = match pause {
                    Some(_) => (PAUSE_SPREADS * spread).max(PAUSE_SHARE * usual),
                    None => (STALL_SPREADS * spread).max(STALL_SHARE * usual),
                };
                let neighbours = edges.iter().filter(|(index, _)| *index == interval.index);
                let slowest_level = neighbours.fold(usual, |usual, (_, other)| usual.max(*other));
                if interval.time_per_step() > slowest_level + margin {
                    let lost_time = interval.time - interval.steps * usual;
                    stalls.push(Stall {
                        interval,
                        lost_time,
                        pause,
                    });
                }
            }
        }
        clear_pause_of_hangs(&mut stalls);
        stalls
    }

    /// The logged seconds of a step, if every one of these intervals has a pause in it.
    fn logged_times(&self, level: &[StepInterval]) -> Option<Vec<f64>> {
        let all_pause = self.pauses_in(level).iter().all(Option::is_some);
        (all_pause && self.is_in_seconds).then(|| times_per_step(self.steady()))
    }
}

/// A stall that takes far longer than the other pauses of its kind is not explained by its pause.
fn clear_pause_of_hangs(stalls: &mut [Stall]) {
    for kind in [Pause::Evaluation, Pause::Save, Pause::EvaluationAndSave] {
        let own = stalls.iter_mut().filter(|stall| stall.pause == Some(kind));
        let own: Vec<&mut Stall> = own.collect();
        let usual = median_of(own.iter().map(|stall| stall.lost_time));
        for stall in own {
            if stall.lost_time > MAX_PAUSE_FACTOR * usual {
                stall.pause = None;
            }
        }
    }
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
