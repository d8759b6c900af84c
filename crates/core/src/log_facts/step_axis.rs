//! Puts a series on one axis of steps: epochs follow each other, and a restart goes back.

use std::ops::Range;

use crate::common::stats::median;
use crate::formats::log::{Cadence, Point, Series};

/// What the numbers on a [`StepAxis`] count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum StepUnit {
    Step,
    Epoch,
    /// Logged values, where the log counts neither steps nor epochs.
    Entry,
}

impl StepUnit {
    pub(crate) fn noun(self) -> &'static str {
        match self {
            Self::Step => "step",
            Self::Epoch => "epoch",
            Self::Entry => "entry",
        }
    }
}

pub(crate) struct StepAxis {
    /// One for each point of the series.
    pub steps: Vec<f64>,
    /// Indexes at which the log's own counter began anew with an epoch.
    pub epoch_starts: Vec<usize>,
    /// The indexes of each launch. There is at least one.
    pub launches: Vec<Range<usize>>,
    /// The usual distance between logged values, in steps.
    pub spacing: f64,
    pub unit: StepUnit,
}

impl StepAxis {
    pub(crate) fn of(series: &Series) -> Self {
        let points = series.samples.points();
        let varies = |counter: &dyn Fn(&Point) -> f64| {
            points.iter().all(|point| counter(point).abs() < 1e15)
                && (points.len() == 1
                    || points
                        .iter()
                        .any(|point| counter(point) != counter(&points[0])))
        };
        // Only the last step of each epoch is logged.
        let is_by_epoch = || {
            series.steps_planned < 1e15
                && points
                    .iter()
                    .all(|point| point.step == series.steps_planned)
                && varies(&|point| point.epoch.into())
        };
        let (unit, counts): (_, Vec<f64>) = match series.name.cadence {
            Cadence::Step if varies(&|point| point.step) || is_by_epoch() => (
                StepUnit::Step,
                points.iter().map(|point| point.step).collect(),
            ),
            Cadence::Epoch | Cadence::Step if varies(&|point| point.epoch.into()) => (
                StepUnit::Epoch,
                points.iter().map(|point| point.epoch.into()).collect(),
            ),
            _ => {
                let running = series.samples.iter().scan(0.0, |entries, (_, pool)| {
                    *entries += pool.count.max(1) as f64;
                    Some(*entries)
                });
                (StepUnit::Entry, running.collect())
            }
        };
        let advances: Vec<f64> = counts
            .windows(2)
            .map(|pair| pair[1] - pair[0])
            .filter(|advance| *advance > 0.0)
            .collect();
        let spacing = if advances.is_empty() {
            counts.first().map_or(1.0, |count| count.max(1.0))
        } else {
            median(&advances)
        };
        // Ranks that share a file without prefixes repeat steps, and not quite in order.
        let is_chorus =
            counts.windows(2).filter(|pair| pair[0] == pair[1]).count() * 5 > counts.len();
        let falls: Vec<f64> = counts
            .windows(2)
            .filter(|pair| pair[1] < pair[0])
            .map(|pair| pair[0])
            .collect();
        let falls_regularly =
            falls.len() >= 2 && falls.iter().all(|fall| (fall - falls[0]).abs() <= spacing);

        let mut step_axis = Self {
            steps: Vec::new(),
            epoch_starts: Vec::new(),
            launches: Vec::new(),
            spacing,
            unit,
        };
        let (mut base, mut launch_start) = (0.0, 0);
        let mut epoch_bases: Vec<(f32, f64)> = Vec::new();
        for (index, (point, &count)) in points.iter().zip(&counts).enumerate() {
            let ends_next_epoch = index > 0
                && unit == StepUnit::Step
                && count == series.steps_planned
                && count == counts[index - 1]
                && point.epoch != points[index - 1].epoch
                && point.epoch.is_finite();
            if ends_next_epoch
                || (index > 0
                    && count
                        < counts[index - 1]
                            - if is_chorus
                                && point
                                    .epoch
                                    .partial_cmp(&points[index - 1].epoch)
                                    .is_none_or(|order| order.is_le())
                            {
                                2.0 * spacing
                            } else {
                                0.0
                            })
            {
                let (last_count, last_epoch) = (counts[index - 1], points[index - 1].epoch);
                let was_at_end = falls_regularly || last_count + spacing >= series.steps_planned;
                if unit == StepUnit::Step
                    && (point.epoch > last_epoch || (point.epoch.is_nan() && was_at_end))
                {
                    let length =
                        if (last_count..=last_count + spacing).contains(&series.steps_planned) {
                            series.steps_planned
                        } else {
                            last_count
                        };
                    base += length + f64::from(count == 0.0 && length == last_count);
                    step_axis.epoch_starts.push(index);
                    epoch_bases.push((point.epoch, base));
                } else {
                    step_axis.launches.push(launch_start..index);
                    launch_start = index;
                    epoch_bases.retain(|(epoch, _)| *epoch <= point.epoch);
                    base = epoch_bases.last().map_or(0.0, |(_, base)| *base);
                }
            }
            step_axis.steps.push(base + count);
        }
        step_axis.launches.push(launch_start..points.len());
        step_axis
    }

    pub(crate) fn last_launch(&self) -> Range<usize> {
        self.launches.last().cloned().unwrap_or(0..0)
    }
}
