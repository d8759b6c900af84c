//! How far a log got.

use super::SeriesRef;
use super::loops::{Loop, Loops};
use super::loss::training_loss;
use super::metrics::Metric;
use super::points::has_point_from;
use super::stated;
use super::step_axis::{StepAxis, StepUnit};
use crate::formats::log::{Point, Role};

/// A loss without a counter shows progress if it is printed this often.
const MIN_BARE_LOSSES: u64 = 3;
/// An epoch whose lines end before this share of its total may have been cut short.
const MIN_SHARE_OF_EPOCH: f64 = 0.8;

/// The series that shows how far the last launch got, with the step of each of its points.
pub(crate) struct Progress {
    pub series: SeriesRef,
    pub step_axis: StepAxis,
}

/// Where training stopped. An epoch is never given as a step.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Position {
    /// It counts through all epochs, unless `epoch` is present.
    pub step: Option<f64>,
    pub epoch: Option<f64>,
}

impl Position {
    /// The further of two ranks' positions. One that has a step says more than one without.
    pub(crate) fn further(self, other: Self) -> Self {
        let order = |position: Self| (position.step.is_some(), position.epoch, position.step);
        if order(other) > order(self) {
            other
        } else {
            self
        }
    }
}

impl Progress {
    /// Follows the training loop, or else the epochs, or else the loss.
    pub(super) fn new(loops: &Loops, metrics: &[Metric]) -> Option<Self> {
        let bare_loss = || {
            let loss = training_loss(metrics)?;
            let is_current = has_point_from(loss, loops.launch_start);
            (is_current && loss.samples.len() >= MIN_BARE_LOSSES).then_some(loss)
        };
        let series = furthest_view(loops)
            .map(|view| &view.series)
            .or(loops.epochs.as_ref())
            .or_else(bare_loss)?;
        let has_loop = loops.training().is_some();
        Some(Self {
            series: series.clone(),
            step_axis: if has_loop {
                StepAxis::of(series)
            } else {
                StepAxis::without_steps(series)
            },
        })
    }

    pub(crate) fn points(&self) -> &[Point] {
        self.series.samples.points()
    }

    /// Whether the axis counts steps, and not epochs or logged values.
    pub(crate) fn counts_steps(&self) -> bool {
        self.step_axis.unit == StepUnit::Step
    }

    /// Whether it is a progress bar, whose counter and clock start at 0 each time it is shown.
    pub(crate) fn is_bar(&self) -> bool {
        self.series.name.role == Role::Bar
    }

    pub(crate) fn first_of_last_launch(&self) -> &Point {
        &self.points()[self.step_axis.last_launch().start]
    }

    pub(super) fn has_restarted(&self) -> bool {
        self.step_axis.launches.len() > 1
    }

    /// The last step on the axis, which counts through the epochs that the log shows.
    pub(crate) fn last_on_axis(&self) -> Option<f64> {
        let last = self.step_axis.steps.last().copied();
        last.filter(|_| self.counts_steps())
    }

    pub(crate) fn position(&self) -> Position {
        let Some(last) = self.points().last() else {
            return Position::default();
        };
        // An epoch is kept with fewer digits, which must not show as 0.4000000059.
        let epoch = last.epoch.to_string().parse().ok().and_then(stated);
        let epoch = epoch.filter(|_| !self.series.wording.has_episodes);
        match self.step_axis.unit {
            _ if self.step_axis.counts_samples(&self.series) => Position { step: None, epoch },
            StepUnit::Step if self.counts_from_start() => Position {
                step: self.last_on_axis(),
                epoch: None,
            },
            StepUnit::Step => Position {
                step: Some(last.step),
                epoch,
            },
            StepUnit::Epoch => Position { step: None, epoch },
            StepUnit::Entry => Position::default(),
        }
    }

    /// Whether the axis has the job's own steps. A bar that is printed only in its last state has
    /// those of one epoch.
    fn counts_from_start(&self) -> bool {
        let is_late_bar = self.is_bar()
            && self.series.wording.has_own_epoch
            && matches!(self.points(), [only] if only.epoch > 1.0);
        !is_late_bar && (self.step_axis.epoch_starts.is_empty() || self.has_whole_epochs())
    }

    /// Whether the log shows every epoch from the first on, and how long each was.
    fn has_whole_epochs(&self) -> bool {
        let points = self.points();
        let knows_length = |&start: &usize| {
            let (end, next) = (&points[start - 1], &points[start]);
            let spacing = self.step_axis.spacing;
            let has_length = match stated(end.total.into()) {
                Some(total) => {
                    end.total == next.total && end.step + spacing >= MIN_SHARE_OF_EPOCH * total
                }
                None => spacing == 1.0,
            };
            has_length && next.epoch == end.epoch + 1.0
        };
        points[0].epoch <= 1.0 && self.step_axis.epoch_starts.iter().all(knows_length)
    }
}

/// The view of training that got furthest. A bar may be ahead of the last line with a loss.
fn furthest_view(loops: &Loops) -> Option<&Loop> {
    let training = loops.training()?;
    let last_step = |view: &Loop| view.step_axis.steps.last().copied().unwrap_or(0.0);
    let is_further = |view: &&Loop| {
        let counts_the_same =
            view.step_axis.epoch_starts.len() == training.step_axis.epoch_starts.len();
        counts_the_same
            && view.last().offset > training.last().offset
            && last_step(view) > last_step(training)
            && view.series.samples.len() > 1
    };
    let further = loops.views().filter(is_further);
    further
        .max_by(|a, b| last_step(a).total_cmp(&last_step(b)))
        .or(Some(training))
}
