//! Puts a series on one axis of steps: epochs follow each other, and a restart goes back.

use std::ops::Range;

use super::SeriesRef;
use super::points::has_only_ends;
use crate::common::stats::{differences, median};
use crate::formats::log::{Cadence, Point, Role, Series};

/// A larger number is no counter, since adding 1 to it would soon change nothing.
const MAX_COUNTER: f64 = 1e15;
/// Ranks are taken to share the series if more than one value in this many repeats its step.
const VALUES_PER_REPEAT: usize = 5;
/// More than one value in this many must also be out of order, or else that is a restart.
const VALUES_PER_DISORDER: usize = 100;
/// Such ranks may be out of order by this many times the spacing.
const MAX_DISORDER: f64 = 2.0;
/// A counter that falls at the same place this often counts the steps of an epoch.
const MIN_REGULAR_FALLS: usize = 2;

/// Most batch sizes are multiples of this.
const SMALL_BATCH: f64 = 32.0;
/// A multiple of this is a round number of steps, even if it is a multiple of a batch size too.
const ROUND_STEPS: f64 = 1000.0;
/// An epoch had all of its planned steps if the log shows this share of them.
const MIN_SHARE_SHOWN: f64 = 0.5;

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

/// The step of each point of a series, counted through its epochs.
pub(crate) struct StepAxis {
    /// There is one for each point of the series.
    pub steps: Vec<f64>,
    /// The indexes at which the log's own counter began anew with an epoch.
    pub epoch_starts: Vec<usize>,
    /// The indexes of each launch. There is at least one.
    pub launches: Vec<Range<usize>>,
    /// The usual distance between logged values, in steps.
    pub spacing: f64,
    pub unit: StepUnit,
}

impl StepAxis {
    pub(crate) fn of(series: &SeriesRef) -> Self {
        Self::in_unit(series, step_unit(series))
    }

    /// The axis of a series' epochs, or else of its values, whatever steps it has.
    pub(super) fn without_steps(series: &SeriesRef) -> Self {
        let points = series.samples.points();
        let has_epochs = points.iter().all(|point| point.epoch.is_finite());
        let unit = if has_epochs {
            StepUnit::Epoch
        } else {
            StepUnit::Entry
        };
        Self::in_unit(series, unit)
    }

    fn in_unit(series: &SeriesRef, unit: StepUnit) -> Self {
        let counter = Counter::new(series, unit);
        let points = series.samples.points();
        let mut axis = Self {
            steps: Vec::with_capacity(points.len()),
            epoch_starts: Vec::new(),
            launches: Vec::new(),
            spacing: counter.spacing,
            unit: counter.unit,
        };
        let mut launch_start = 0;
        let mut steps_before = 0.0;
        let mut epochs: Vec<Epoch> = Vec::new();
        for (index, point) in points.iter().enumerate() {
            match counter.reset_at(index) {
                None => {}
                Some(Reset::NewEpoch { steps_in_last }) => {
                    steps_before += steps_in_last;
                    axis.epoch_starts.push(index);
                    epochs.push(Epoch {
                        number: point.epoch,
                        steps_before,
                    });
                }
                Some(Reset::Resumption) => {
                    axis.launches.push(launch_start..index);
                    launch_start = index;
                }
                Some(Reset::Restart) => {
                    axis.launches.push(launch_start..index);
                    launch_start = index;
                    epochs.retain(|epoch| epoch.number <= point.epoch);
                    steps_before = epochs.last().map_or(0.0, |epoch| epoch.steps_before);
                }
            }
            axis.steps.push(steps_before + counter.counts[index]);
        }
        axis.launches.push(launch_start..points.len());
        axis
    }

    /// The indexes of each time that the log's own counter ran up. None of them is empty.
    pub(crate) fn passes(&self) -> Vec<Range<usize>> {
        let mut starts: Vec<usize> = self.launches.iter().map(|launch| launch.start).collect();
        starts.extend(&self.epoch_starts);
        starts.push(self.steps.len());
        starts.sort_unstable();
        starts.dedup();
        starts.windows(2).map(|pair| pair[0]..pair[1]).collect()
    }

    /// Whether the counter of `series` counts samples, as in `[640/60000]`. It has no name, and
    /// moves by a multiple of a batch size, where people choose round numbers of steps.
    pub(super) fn counts_samples(&self, series: &Series) -> bool {
        self.unit == StepUnit::Step
            && series.wording.is_unnamed
            && series.name.role != Role::Bar
            && series.steps_planned.is_finite()
            && !series.samples.is_pooled()
            && self.spacing % SMALL_BATCH == 0.0
            && self.spacing % ROUND_STEPS != 0.0
    }

    pub(crate) fn last_launch(&self) -> Range<usize> {
        self.launches.last().cloned().unwrap_or(0..0)
    }
}

/// An epoch that a restart may go back into.
struct Epoch {
    number: f32,
    steps_before: f64,
}

/// Why a log's own counter begins anew.
enum Reset {
    NewEpoch {
        steps_in_last: f64,
    },
    Restart,
    /// The job was launched again, and goes on where it was.
    Resumption,
}

/// A series' counter as the log printed it.
struct Counter<'a> {
    series: &'a SeriesRef,
    unit: StepUnit,
    /// There is one for each point of the series.
    counts: Vec<f64>,
    spacing: f64,
    /// Ranks that share a file without prefixes repeat steps, and not quite in order.
    has_interleaved_ranks: bool,
    falls_regularly: bool,
    has_only_ends: bool,
}

impl<'a> Counter<'a> {
    fn new(series: &'a SeriesRef, unit: StepUnit) -> Self {
        let counts = counts(series, unit);
        let spacing = spacing(&counts);
        let small_falls =
            differences(&counts).filter(|change| (-MAX_DISORDER * spacing..0.0).contains(change));
        let is_disordered = small_falls.count() * VALUES_PER_DISORDER > counts.len();
        let repeats = counts.windows(2).filter(|pair| pair[0] == pair[1]).count();
        Self {
            series,
            unit,
            spacing,
            has_interleaved_ranks: is_disordered && repeats * VALUES_PER_REPEAT > counts.len(),
            falls_regularly: falls_regularly(&counts, spacing),
            has_only_ends: has_only_ends(series.samples.points()),
            counts,
        }
    }

    /// Whether the counter begins anew at this point, and why.
    fn reset_at(&self, index: usize) -> Option<Reset> {
        let before = index.checked_sub(1)?;
        let points = self.series.samples.points();
        let planned = f64::from(points[before].total);
        let count = self.counts[index];
        let last_count = self.counts[before];
        let epoch = points[index].epoch;
        let last_epoch = points[before].epoch;
        let counts_steps = self.unit == StepUnit::Step;
        let is_later_epoch = epoch > last_epoch;

        let allowed_fall = if self.has_interleaved_ranks && !is_later_epoch {
            MAX_DISORDER * self.spacing
        } else {
            0.0
        };
        let allowed_epoch_fall = f32::from(self.has_interleaved_ranks);
        let has_fallen =
            count < last_count - allowed_fall || epoch < last_epoch - allowed_epoch_fall;
        // A log may print only the last step of each epoch, and then its counter never falls.
        let stays_at_end =
            counts_steps && points[before].is_at_total() && points[index].is_at_total();
        let is_unnumbered = epoch.is_nan() && self.has_only_ends;
        let stands_still = counts_steps && count == last_count && planned.is_finite();
        let ends_another_epoch = (stays_at_end && (is_unnumbered || is_later_epoch))
            || (stands_still && epoch == last_epoch + 1.0);
        let is_launched = self
            .series
            .has_launch_between(points[before].offset, points[index].offset);
        if !has_fallen && !ends_another_epoch {
            return is_launched.then_some(Reset::Resumption);
        }

        let was_at_end = self.falls_regularly || last_count + self.spacing >= planned;
        // An epoch that was printed on another line may stand for several passes.
        let may_repeat_epoch =
            epoch.is_nan() || (epoch == last_epoch && !self.series.wording.has_own_epoch);
        let begins_epoch = is_later_epoch || (may_repeat_epoch && was_at_end && !is_launched);
        Some(if counts_steps && begins_epoch {
            Reset::NewEpoch {
                steps_in_last: self.epoch_length(index),
            }
        } else {
            Reset::Restart
        })
    }

    /// The steps of the epoch that ends before `index`.
    fn epoch_length(&self, index: usize) -> f64 {
        let last_count = self.counts[index - 1];
        let planned = f64::from(self.series.samples.points()[index - 1].total);
        let max_length = (last_count + self.spacing).max(last_count / MIN_SHARE_SHOWN);
        if (last_count..=max_length).contains(&planned) {
            planned
        } else if self.counts[index] == 0.0 {
            last_count + 1.0
        } else {
            last_count
        }
    }
}

fn step_unit(series: &Series) -> StepUnit {
    let points = series.samples.points();
    let has_steps = || is_counter(points, |point| point.step);
    let has_epochs = || is_counter(points, |point| point.epoch.into());
    // A bar may be kept as it was drawn just before its last step.
    let is_last = |point: &Point| (0.0..=1.0).contains(&(f64::from(point.total) - point.step));
    let has_only_last_steps = || points.iter().all(is_last);
    match series.name.cadence {
        Cadence::Step if has_steps() || has_only_last_steps() => StepUnit::Step,
        Cadence::Epoch | Cadence::Step if has_epochs() => StepUnit::Epoch,
        _ => StepUnit::Entry,
    }
}

/// Whether every point has this number, and it does not always stay the same.
fn is_counter(points: &[Point], number: impl Fn(&Point) -> f64) -> bool {
    let differs_from_first = |point| number(point) != number(&points[0]);
    points.iter().all(|point| number(point).abs() < MAX_COUNTER)
        && (points.len() == 1 || points.iter().any(differs_from_first))
}

fn counts(series: &Series, unit: StepUnit) -> Vec<f64> {
    let points = series.samples.points();
    match unit {
        StepUnit::Step => points.iter().map(|point| point.step).collect(),
        StepUnit::Epoch => points.iter().map(|point| point.epoch.into()).collect(),
        StepUnit::Entry => {
            let entries = series.samples.iter().scan(0.0, |entries, (_, values)| {
                *entries += values.count.max(1) as f64;
                Some(*entries)
            });
            entries.collect()
        }
    }
}

fn spacing(counts: &[f64]) -> f64 {
    let advances: Vec<f64> = differences(counts)
        .filter(|advance| *advance > 0.0)
        .collect();
    if advances.is_empty() {
        counts.first().map_or(1.0, |count| count.max(1.0))
    } else {
        median(&advances)
    }
}

/// Whether the counter falls again and again, and always from about the same count.
fn falls_regularly(counts: &[f64], spacing: f64) -> bool {
    let peaks: Vec<f64> = counts
        .windows(2)
        .filter(|pair| pair[1] < pair[0])
        .map(|pair| pair[0])
        .collect();
    peaks.len() >= MIN_REGULAR_FALLS && peaks.iter().all(|peak| (peak - peaks[0]).abs() <= spacing)
}
