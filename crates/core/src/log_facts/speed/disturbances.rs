//! What kept a run from its usual pace: lasting changes, stalls and restarts; and where the wall clock went.

use super::Speed;
use super::intervals::{StepInterval, between_timestamps};
use crate::common::stats::{Estimate, centre_and_spread, median};
use crate::common::{clock, stats};
use crate::formats::log::Log;

/// A lasting change of pace.
pub(crate) struct Shift {
    pub step: f64,
    pub line: u64,
    /// The rate after it over the rate before.
    pub ratio: Estimate,
}

pub(crate) struct Stalls {
    pub count: usize,
    /// In steps, if they recur evenly.
    pub period: Option<f64>,
    /// Of the steady state's time.
    pub share: f64,
    pub worst_step: f64,
    pub worst_line: u64,
}

pub(crate) struct Restart {
    pub line: u64,
    /// The last step before it and the first after it.
    pub from: f64,
    pub to: f64,
    pub repeated_steps: f64,
}

/// Seconds of wall clock.
pub(crate) struct Goodput {
    pub undisturbed: f64,
    pub start_up: f64,
    pub stalls: f64,
    pub repeated: f64,
}

impl Goodput {
    pub(crate) fn total(&self) -> f64 {
        self.undisturbed + self.start_up + self.stalls + self.repeated
    }
}

pub(crate) fn paces(strides: &[StepInterval]) -> Vec<f64> {
    strides.iter().map(StepInterval::pace).collect()
}

pub(crate) fn rate_of(strides: &[StepInterval]) -> Estimate {
    stats::total_ratio(
        &strides
            .iter()
            .map(|stride| (stride.steps, stride.time))
            .collect::<Vec<_>>(),
    )
}

/// The strides between the shifts.
fn levels<'a>(strides: &'a [StepInterval], cuts: &[usize]) -> Vec<&'a [StepInterval]> {
    let bounds: Vec<usize> = [&[0], cuts, &[strides.len()]].concat();
    bounds
        .windows(2)
        .filter_map(|pair| strides.get(pair[0]..pair[1]))
        .filter(|level| !level.is_empty())
        .collect()
}

/// Each stride that is far slower than its level, with the time that it lost.
fn stalled<'a>(levels: &[&'a [StepInterval]]) -> Vec<(&'a StepInterval, f64)> {
    let of_level = |level: &&'a [StepInterval]| {
        let (usual, spread) = centre_and_spread(&paces(level));
        let is_stall =
            move |stride: &&StepInterval| stride.pace() > usual + (8.0 * spread).max(0.15 * usual);
        level
            .iter()
            .filter(is_stall)
            .map(move |stride| (stride, stride.time - stride.steps * usual))
    };
    levels.iter().flat_map(of_level).collect()
}

impl Speed {
    pub(crate) fn find_shifts(&self) -> Vec<Shift> {
        let levels = levels(self.steady(), &stats::shifts(&paces(self.steady())));
        let shift = |pair: &[&[StepInterval]]| {
            let (before, after) = (rate_of(pair[0]), rate_of(pair[1]));
            let ratio = Estimate::within_log_margin(
                after.value / before.value,
                before
                    .log_margin()
                    .zip(after.log_margin())
                    .map(|(a, b)| a.hypot(b)),
            );
            ratio.excludes(1.0).then(|| Shift {
                step: self.step_of(&pair[1][0]),
                line: self.line_of(&pair[1][0]),
                ratio,
            })
        };
        levels.windows(2).filter_map(shift).collect()
    }

    /// By the wall clock where that shows more: a logged rate often leaves out the time of a checkpoint.
    pub(crate) fn stalls(&self) -> Option<Stalls> {
        let first = self.steady()[0].index;
        let wall = between_timestamps(
            &self.series,
            &self.step_axis,
            first..self.step_axis.last_launch().end,
        );
        let found = [self.steady(), &wall].map(|strides| {
            let stalled = stalled(&levels(strides, &stats::shifts(&paces(strides))));
            let (worst, _) = stalled.iter().max_by(|a, b| a.1.total_cmp(&b.1))?;
            let gaps: Vec<f64> = stalled
                .windows(2)
                .map(|pair| self.step_of(pair[1].0) - self.step_of(pair[0].0))
                .collect();
            let (period, grain) = (
                median(&gaps),
                median(
                    &strides
                        .iter()
                        .map(|stride| stride.steps)
                        .collect::<Vec<_>>(),
                ),
            );
            let even = gaps
                .iter()
                .filter(|gap| (*gap - period).abs() <= (0.03 * period).max(grain.min(period / 4.0)))
                .count();
            Some(Stalls {
                count: stalled.len(),
                period: (gaps.len() >= 2 && even * 4 >= gaps.len() * 3 && period > grain)
                    .then_some(period),
                share: stalled.iter().map(|(_, lost)| lost).sum::<f64>()
                    / strides.iter().map(|stride| stride.time).sum::<f64>(),
                worst_step: self.step_of(worst),
                worst_line: self.line_of(worst),
            })
        });
        found.into_iter().flatten().reduce(|logged, wall| {
            if wall.share > 1.5 * logged.share {
                wall
            } else {
                logged
            }
        })
    }

    pub(crate) fn restarts(&self) -> Vec<Restart> {
        let restart = |launch: &std::ops::Range<usize>| {
            let (from, to) = (
                self.step_axis.steps[launch.start - 1],
                self.step_axis.steps[launch.start],
            );
            Restart {
                line: self.series.samples.points()[launch.start].line,
                from,
                to,
                repeated_steps: from - (to - self.step_axis.spacing).max(0.0),
            }
        };
        self.step_axis.launches[1..].iter().map(restart).collect()
    }

    /// From the log's first timestamp to its last step. Without timestamps, from the step times alone.
    pub(crate) fn goodput(&self, log: &Log) -> Option<Goodput> {
        let points = self.series.samples.points();
        let wall: Vec<Vec<StepInterval>> = self
            .step_axis
            .launches
            .iter()
            .map(|launch| between_timestamps(&self.series, &self.step_axis, launch.clone()))
            .collect();
        let has_clock =
            self.has_wall_clock() && wall.last().is_some_and(|strides| strides.len() >= 3);
        let launches = if has_clock {
            &wall
        } else {
            self.is_in_seconds.then_some(&self.launches)?
        };
        let mut goodput = Goodput {
            undisturbed: 0.0,
            start_up: 0.0,
            stalls: 0.0,
            repeated: 0.0,
        };
        let start_by = |clock: usize| {
            log.processes
                .iter()
                .filter_map(|process| process.first_times[clock])
                .min_by_key(|(offset, _)| *offset)
                .map(|(_, time)| time)
        };
        let mut clock_at = [0, 1]
            .into_iter()
            .filter_map(start_by)
            .filter(|start| *start <= points[0].time)
            .reduce(f64::max);
        let mut reached = f64::NEG_INFINITY;
        for (strides, range) in launches.iter().zip(&self.step_axis.launches) {
            let warmup = stats::warmup(&paces(strides));
            let (early, steady) = strides.split_at(warmup);
            let usual = median(&paces(steady));
            let mut lost = stalled(&levels(steady, &stats::shifts(&paces(steady))))
                .into_iter()
                .peekable();
            for (position, stride) in early.iter().chain(steady).enumerate() {
                let delay = if position < warmup {
                    (stride.time - stride.steps * usual).max(0.0)
                } else {
                    0.0
                };
                let stall = lost
                    .next_if(|(stalled, _)| stalled.index == stride.index)
                    .map_or(0.0, |(_, lost)| lost);
                let again = ((reached - self.step_of(stride)) / stride.steps + 1.0).clamp(0.0, 1.0);
                goodput.start_up += delay;
                goodput.stalls += stall;
                goodput.repeated += (stride.time - delay - stall) * again;
                goodput.undisturbed += (stride.time - delay - stall) * (1.0 - again);
            }
            if has_clock {
                // A time without a date may meet one with a date; that is no year of start-up.
                let waited = clock_at
                    .map(|earlier| clock::between(earlier, points[range.start].time))
                    .filter(|waited| (0.0..30.0 * clock::DAY).contains(waited));
                goodput.start_up += waited.unwrap_or(0.0);
                clock_at = Some(points[range.end - 1].time);
            }
            reached = reached.max(self.step_axis.steps[range.end - 1]);
        }
        goodput.total().is_normal().then_some(goodput)
    }
}
