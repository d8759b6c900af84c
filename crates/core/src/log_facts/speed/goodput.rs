//! Where the wall clock of a run went.

use super::intervals::{StepInterval, between_timestamps, times_per_step};
use super::{Pause, Speed};
use crate::common::clock;
use crate::common::stats::{self, median};
use crate::formats::log::Log;

/// The timestamps are used if they cut the last launch into at least this many intervals.
const MIN_CLOCK_INTERVALS: usize = 3;
/// A longer wait before a launch is no start-up: a time without a date has met one with a date.
const MAX_START_UP_SECONDS: f64 = 30.0 * clock::DAY;

/// Two starts that are this many seconds apart are in two zones. It is a little under half an hour.
const MIN_ZONE_SECONDS: f64 = 1500.0;

/// The seconds of a run, by what they were spent on.
#[derive(Clone, Copy, Default)]
pub(crate) struct Goodput {
    /// Steps that were done for the first time, at their usual speed.
    pub undisturbed: f64,
    /// The wait before each launch's first step, and the extra time of its warm-up.
    pub start_up: f64,
    /// The part of the start-up that is before the first step of the log.
    pub first_wait: f64,
    /// The part of it that is between two launches, when the job may have been in the queue.
    pub between_launches: f64,
    pub evaluation: f64,
    pub saves: f64,
    /// Pauses that have both in them.
    pub evaluation_and_saves: f64,
    /// Other steps that took far longer than usual.
    pub stalls: f64,
    /// Steps that were done again after a restart.
    pub repeated: f64,
}

impl Goodput {
    pub(crate) fn pauses(&self) -> f64 {
        self.evaluation + self.saves + self.evaluation_and_saves
    }

    pub(crate) fn total(&self) -> f64 {
        self.undisturbed + self.start_up + self.pauses() + self.stalls + self.repeated
    }
}

impl Speed {
    /// Splits the time from the first timestamp of `log`, which is this speed's log, to its last
    /// step. Without timestamps, only the step times are split.
    pub(crate) fn goodput(&self, log: &Log) -> Option<Goodput> {
        *self.goodput.get_or_init(|| self.find_goodput(log))
    }

    fn find_goodput(&self, log: &Log) -> Option<Goodput> {
        let by_clock = self.launches_by_wall_clock();
        let launches = match &by_clock {
            Some(launches) => launches,
            None if self.is_in_seconds => &self.launches,
            None => return None,
        };
        let points = self.series.samples.points();
        let mut goodput = Goodput::default();
        let mut waiting_since = start_time(log, points[0].time);
        let mut reached = f64::NEG_INFINITY;
        for (intervals, indexes) in launches.iter().zip(&self.step_axis.launches) {
            self.add_launch(intervals, reached, &mut goodput);
            if by_clock.is_some()
                && let Some(since) = waiting_since
            {
                let waited = clock::between(since, points[indexes.start].time);
                if (0.0..MAX_START_UP_SECONDS).contains(&waited) {
                    goodput.start_up += waited;
                    match indexes.start {
                        0 => goodput.first_wait = waited,
                        _ => goodput.between_launches += waited,
                    }
                }
            }
            let last = indexes.end - 1;
            waiting_since = Some(points[last].time);
            reached = reached.max(self.step_axis.steps[last]);
        }
        goodput.total().is_normal().then_some(goodput)
    }

    fn launches_by_wall_clock(&self) -> Option<Vec<Vec<StepInterval>>> {
        if !self.has_wall_clock() {
            return None;
        }
        let launches: Vec<Vec<StepInterval>> = self
            .step_axis
            .launches
            .iter()
            .map(|launch| between_timestamps(&self.series, &self.step_axis, launch.clone()))
            .collect();
        (launches.last()?.len() >= MIN_CLOCK_INTERVALS).then_some(launches)
    }

    /// Adds the time of one launch's steps. Earlier launches had got as far as the step `reached`.
    fn add_launch(&self, intervals: &[StepInterval], reached: f64, goodput: &mut Goodput) {
        let warmup = stats::warmup(&times_per_step(intervals));
        let steady = &intervals[warmup..];
        let usual = median(&times_per_step(steady));
        let mut stalls = self.find_stalls(steady).into_iter().peekable();
        for (position, interval) in intervals.iter().enumerate() {
            let warming_up = if position < warmup {
                (interval.time - interval.steps * usual).max(0.0)
            } else {
                0.0
            };
            let stall = stalls.next_if(|stall| stall.interval.index == interval.index);
            let stalled = stall.as_ref().map_or(0.0, |stall| stall.lost_time);
            let working = interval.time - warming_up - stalled;
            let steps_behind = reached - self.step_of(interval);
            let repeated_share = (steps_behind / interval.steps + 1.0).clamp(0.0, 1.0);
            goodput.start_up += warming_up;
            let spent_on = match stall.and_then(|stall| stall.pause) {
                Some(Pause::Evaluation) => &mut goodput.evaluation,
                Some(Pause::Save) => &mut goodput.saves,
                Some(Pause::EvaluationAndSave) => &mut goodput.evaluation_and_saves,
                None => &mut goodput.stalls,
            };
            *spent_on += stalled;
            goodput.repeated += working * repeated_share;
            goodput.undisturbed += working * (1.0 - repeated_share);
        }
    }
}

/// When the log began. It may have two kinds of timestamp. The earlier counts, unless they are so
/// far apart that they must be in different time zones; then the one nearer to the first step does.
fn start_time(log: &Log, first_step_time: f64) -> Option<f64> {
    let first_of_kind = |kind: usize| {
        log.processes
            .iter()
            .filter_map(|process| process.first_times[kind])
            .min_by_key(|(offset, _)| *offset)
            .map(|(_, time)| time)
    };
    let starts = [0, 1].into_iter().filter_map(first_of_kind);
    let starts = starts.filter(|start| clock::between(*start, first_step_time) >= 0.0);
    starts.reduce(|own, other| {
        if (own - other).abs() < MIN_ZONE_SECONDS {
            own.min(other)
        } else {
            own.max(other)
        }
    })
}
