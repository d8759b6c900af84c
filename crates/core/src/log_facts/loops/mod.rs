//! The loops of a log, and which of them is its training.
//!
//! Every counter of steps is a [`Loop`], with the metrics that are printed on its lines. `signs`
//! gathers what speaks for and against each being the training, and `roles` weighs that. Each loop
//! keeps its [`Reason`]s, so that the report can show them.

mod roles;
mod signs;

use std::cmp::Reverse;
use std::ops::Range;

use rustc_hash::FxHashMap;

pub(crate) use self::signs::Reason;
use super::SeriesRef;
use super::counters::epoch_counter;
use super::metrics::Metric;
use super::plan::Plan;
use super::points::has_point_from;
use super::step_axis::StepAxis;
use crate::common::clock;
use crate::formats::log::measure::Measure;
use crate::formats::log::{Cadence, Phase, Point, Role};

/// Of a log's loops, this many of the longest are judged. The others are no training.
const MAX_LOOPS: usize = 100;
/// Another view of the training may end before its last point, but not before this many of them.
const LAST_POINTS: usize = 2;

/// What a loop does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LoopRole {
    Training,
    Evaluation,
    Preparation,
    /// Nothing shows that it is training.
    Other,
}

/// One counter of steps, and what is printed with it.
pub(crate) struct Loop {
    /// The position of the metric that stands for it, among the log's metrics.
    pub lead: usize,
    /// The positions of all metrics on its lines.
    pub metrics: Vec<usize>,
    pub series: SeriesRef,
    pub step_axis: StepAxis,
    pub role: LoopRole,
    pub reasons: Vec<Reason>,
}

/// All loops of one log.
#[derive(Default)]
pub(crate) struct Loops {
    /// The loops of steps, in order of appearance.
    pub all: Vec<Loop>,
    /// The position of the one that trains in the last launch.
    training: Option<usize>,
    /// The series that counts the epochs of the last launch.
    pub epochs: Option<SeriesRef>,
    /// The offset at which the last launch began, as far as the log's words show.
    pub launch_start: u64,
}

/// What is known of a log before its loops are.
#[derive(Clone, Copy)]
pub(super) struct Context<'a> {
    pub metrics: &'a [Metric],
    pub plan: &'a Plan,
    pub launch_start: u64,
    /// The title of the metric whose loop the user says is the training.
    pub chosen: Option<&'a str>,
}

impl Loops {
    pub(super) fn new(context: Context) -> Self {
        let in_last_launch = context.metrics.iter().map(Metric::main).filter(|series| {
            let is_setting = series.samples.len() == 1 && !may_be_first_epoch(series);
            !is_setting && has_point_from(series, context.launch_start)
        });
        let epochs = epoch_counter(in_last_launch).cloned();
        let restart = epochs.as_ref().and_then(end_of_earlier_epochs);
        let context = Context {
            launch_start: context.launch_start.max(restart.unwrap_or(0)),
            ..context
        };
        let mut loops = Self {
            all: group(context.metrics),
            training: None,
            epochs,
            launch_start: context.launch_start,
        };
        loops.training = roles::assign(&mut loops.all, loops.epochs.as_ref(), context);
        loops
    }

    pub(crate) fn training(&self) -> Option<&Loop> {
        Some(&self.all[self.training?])
    }

    /// The *views* of training: its loop, and the others that count the same steps up to its end,
    /// such as a bar beside the lines with the loss.
    pub(super) fn views(&self) -> impl Iterator<Item = &Loop> {
        let is_view = move |one: &&Loop| {
            let trained = self.training().map_or(&[][..], Loop::points);
            let last_points = || trained.iter().rev().take(LAST_POINTS);
            let lasts = last_points().any(|point| point.offset <= one.last().offset);
            let begins_in_time = last_points().any(|point| one.first().offset <= point.offset);
            one.has(Reason::CountsLikeTraining) && lasts && (begins_in_time || one.is_bar())
        };
        let others = self.all.iter().filter(is_view);
        self.training().into_iter().chain(others)
    }

    /// Whether a metric belongs to the training, as far as its loop shows.
    pub(super) fn may_be_training(&self, position: usize, metric: &Metric) -> bool {
        let is_of_training =
            |one: &Loop| one.role == LoopRole::Training && one.metrics.contains(&position);
        metric.name.cadence != Cadence::Step || self.all.iter().any(is_of_training)
    }

    /// Gives each metric the phase of its loop.
    pub(super) fn set_phases(&self, metrics: &mut [Metric]) {
        for one in &self.all {
            let phase = match one.role {
                LoopRole::Evaluation => Phase::Evaluation,
                LoopRole::Preparation => Phase::Preparation,
                LoopRole::Training if one.has(Reason::Chosen) => Phase::Train,
                LoopRole::Training | LoopRole::Other => continue,
            };
            for &position in &one.metrics {
                metrics[position].name.phase = phase;
            }
        }
    }
}

/// The offset of the last line of an earlier launch, if the count of epochs began again after it.
fn end_of_earlier_epochs(epochs: &SeriesRef) -> Option<u64> {
    let points = epochs.samples.points();
    let begins_again = |pair: &&[Point]| pair[1].epoch <= 1.0 && pair[1].epoch < pair[0].epoch;
    let pair = points.windows(2).rfind(begins_again)?;
    (epochs.name.cadence == Cadence::Epoch).then_some(pair[0].offset)
}

/// Whether a series of one line may be that of a first epoch. `Namespace(epoch=200, lr=0.1)` is
/// printed once too, but has no loss and no total.
fn may_be_first_epoch(series: &SeriesRef) -> bool {
    let is_early = series.samples.last().is_some_and(|last| last.epoch <= 1.0);
    is_early || series.epochs_planned.is_finite() || series.name.measure() == Measure::Loss
}

/// Metrics are of one loop if they end on the same line.
fn group(metrics: &[Metric]) -> Vec<Loop> {
    let mut groups: FxHashMap<(u64, Phase), Vec<usize>> = FxHashMap::default();
    for (position, metric) in metrics.iter().enumerate() {
        if metric.name.cadence == Cadence::Step
            && let Some(last) = metric.main().samples.last()
        {
            let key = (last.offset, metric.name.phase);
            groups.entry(key).or_default().push(position);
        }
    }
    let length = |position: usize| metrics[position].main().samples.len();
    let lead_of = |positions: &[usize]| {
        let order = |position: &usize| {
            let metric = &metrics[*position];
            let is_bar = metric.name.role == Role::Bar;
            let is_loss = metric.measure == Measure::Loss;
            (is_bar, length(*position), is_loss, Reverse(*position))
        };
        positions.iter().copied().max_by_key(order).unwrap_or(0)
    };
    let mut groups: Vec<(usize, Vec<usize>)> = groups
        .into_values()
        .map(|positions| (lead_of(&positions), positions))
        .collect();
    groups.sort_by_key(|(lead, _)| (Reverse(length(*lead)), *lead));
    groups.truncate(MAX_LOOPS);
    groups.sort_by_key(|(lead, _)| *lead);
    let new_loop = |(lead, positions): (usize, Vec<usize>)| Loop {
        lead,
        metrics: positions,
        series: metrics[lead].main().clone(),
        step_axis: StepAxis::of(metrics[lead].main()),
        role: LoopRole::Other,
        reasons: Vec::new(),
    };
    groups.into_iter().map(new_loop).collect()
}

impl Loop {
    pub(crate) fn has(&self, reason: Reason) -> bool {
        self.reasons.contains(&reason)
    }

    pub(crate) fn is_bar(&self) -> bool {
        self.series.name.role == Role::Bar
    }

    /// Whether it is more than a number or two that look like a counter.
    pub(crate) fn is_substantial(&self) -> bool {
        self.is_bar() || self.series.samples.len() >= signs::MIN_POINTS
    }

    /// There is at least one.
    pub(crate) fn points(&self) -> &[Point] {
        self.series.samples.points()
    }

    pub(crate) fn first(&self) -> &Point {
        &self.points()[0]
    }

    pub(crate) fn last(&self) -> &Point {
        &self.points()[self.points().len() - 1]
    }

    /// The points of each time that the counter ran up.
    pub(crate) fn passes(&self) -> Vec<&[Point]> {
        let indexes = self.step_axis.passes();
        let points = |pass: Range<usize>| &self.points()[pass];
        indexes.into_iter().map(points).collect()
    }

    /// The steps of all its passes.
    fn steps(&self) -> f64 {
        let passes = self.passes().into_iter();
        passes.map(|pass| pass[pass.len() - 1].step).sum()
    }

    /// The seconds of all its passes, if its lines have a clock.
    pub(super) fn seconds(&self) -> Option<f64> {
        let of_pass = |pass: &[Point]| {
            let end = pass[pass.len() - 1].time;
            if self.is_bar() {
                end
            } else {
                clock::between(pass[0].time, end)
            }
        };
        let seconds: f64 = self.passes().into_iter().map(of_pass).sum();
        seconds.is_finite().then_some(seconds)
    }
}
