//! The values that one process printed under one label.

use serde::{Deserialize, Serialize};

use super::measure::{self, Measure};
use super::prefix::ProcessId;
use super::samples::{Aggregate, Point, Samples};

/// This follows the label of a time, in the label of the mean that is printed behind it.
pub(super) const METERS_MEAN: &str = " (mean so far)";

/// The part of a job that a value belongs to.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub(crate) enum Phase {
    #[default]
    Train,
    Evaluation,
    /// The job is downloading, tokenising or loading shards.
    Preparation,
}

/// What a line counts. A step's line and an epoch's summary may use one label for different things.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub(crate) enum Cadence {
    Step,
    Epoch,
    #[default]
    None,
}

impl Cadence {
    /// The finest of the counters that a line has.
    pub(super) fn of(has_step: bool, has_epoch: bool) -> Self {
        match (has_step, has_epoch) {
            (true, _) => Self::Step,
            (false, true) => Self::Epoch,
            (false, false) => Self::None,
        }
    }
}

/// What kind of number a series holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Role {
    /// It is an ordinary labelled number.
    #[default]
    Value,
    /// It is a progress bar's rate, held in seconds per iteration until the log is finished.
    Bar,
    /// It is the step or the epoch itself, on a line that has nothing else.
    Counter,
    /// One of the user's rules found it.
    UserRule,
}

/// What two numbers of one process must share to be in the same series.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct MetricKey {
    pub label: String,
    pub unit: String,
    pub role: Role,
    pub phase: Phase,
    pub cadence: Cadence,
    /// A progress bar's total, which tells it from other bars. It is 0 for any other series.
    pub bar_length: u64,
}

impl MetricKey {
    /// Whether this is no rate, time or loss, so that fewer of its values are kept.
    pub(crate) fn is_minor(&self) -> bool {
        self.role == Role::Value && self.measure() == Measure::Other
    }

    /// Whether it is the number in brackets of `Time 0.3 (0.4)`, which is the epoch's mean so far.
    pub(crate) fn is_meters_mean(&self) -> bool {
        self.label.ends_with(METERS_MEAN)
    }

    pub(crate) fn measure(&self) -> Measure {
        if self.role == Role::Counter {
            Measure::Other
        } else {
            measure::of(&self.label, &self.unit)
        }
    }
}

/// What the words around a series' counter say of its loop.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Wording {
    /// The counter is a bar or a bare `5/100`, and is not called a step.
    pub is_unnamed: bool,
    /// The counter is called a batch, so its total is one epoch's.
    pub counts_batches: bool,
    pub says_training: bool,
    /// It is a bar that is titled, or that counts in, epochs.
    pub says_epochs: bool,
    /// What stands for its epoch is an episode or a round.
    pub has_episodes: bool,
    /// Its lines name their epoch.
    pub has_own_epoch: bool,
    /// The epoch stands after the step, so it is a remark and not the outer loop.
    pub has_epoch_after_step: bool,
}

impl Wording {
    /// What either says.
    pub(super) fn with(self, other: Self) -> Self {
        Self {
            is_unnamed: self.is_unnamed | other.is_unnamed,
            counts_batches: self.counts_batches | other.counts_batches,
            says_training: self.says_training | other.says_training,
            says_epochs: self.says_epochs | other.says_epochs,
            has_episodes: self.has_episodes | other.has_episodes,
            has_own_epoch: self.has_own_epoch | other.has_own_epoch,
            has_epoch_after_step: self.has_epoch_after_step | other.has_epoch_after_step,
        }
    }
}

/// One metric of one process, through a log.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Series {
    pub name: MetricKey,
    pub process_id: ProcessId,
    pub samples: Samples,
    /// The 100 of the last line's `step 5/100`, or NaN if it gave none.
    pub steps_planned: f64,
    /// The 3 of the last line's `epoch 1/3`, or NaN if it gave none.
    pub epochs_planned: f64,
    pub wording: Wording,
    /// How often a bar showed `it/s`, less how often it showed `s/it`.
    pub(super) rate_unit_lead: i64,
    /// The point from a bar's latest drawing, which a redrawing of the same step replaces.
    pub(super) pending: Option<Point>,
}

impl Series {
    pub(super) fn new(name: MetricKey, process_id: ProcessId, capacity: u64) -> Self {
        Self {
            name,
            process_id,
            samples: Samples::new(capacity),
            steps_planned: f64::NAN,
            epochs_planned: f64::NAN,
            wording: Wording::default(),
            rate_unit_lead: 0,
            pending: None,
        }
    }

    /// The same series before its first value.
    pub(super) fn without_values(&self) -> Self {
        let capacity = self.samples.capacity;
        Self::new(self.name.clone(), self.process_id.clone(), capacity)
    }

    /// The same series with other points, which must be in the order of the file.
    pub(crate) fn with_points(&self, points: impl IntoIterator<Item = (Point, Aggregate)>) -> Self {
        let samples = self.samples.with_points(points);
        let last_total = samples.last().map_or(f64::NAN, |last| last.total.into());
        // A point's total has fewer digits.
        let is_same_total = last_total as f32 == self.steps_planned as f32;
        Self {
            steps_planned: if is_same_total {
                self.steps_planned
            } else {
                last_total
            },
            epochs_planned: self.epochs_planned,
            wording: self.wording,
            samples,
            ..self.without_values()
        }
    }

    /// The same series with each point changed.
    pub(crate) fn map_points(&self, mut change: impl FnMut(Point) -> Point) -> Self {
        let mut changed = self.clone();
        changed.samples.change_points(&mut change);
        changed
    }

    /// Adds a point. `size` is the file's, or 0 while that is not known.
    #[inline(always)]
    pub(super) fn push(&mut self, point: Point, size: u64) {
        self.settle_pending(&point, size);
        self.samples.push(point, size);
    }

    /// The same for a point of a bar, which may yet be redrawn.
    #[inline(always)]
    pub(super) fn push_drawing(&mut self, point: Point, size: u64) {
        self.settle_pending(&point, size);
        self.pending = Some(point);
    }

    /// Keeps the pending point, unless `next` redraws the same step.
    #[inline(always)]
    fn settle_pending(&mut self, next: &Point, size: u64) {
        if let Some(pending) = self.pending.take()
            && !is_redrawn(&pending, next)
        {
            self.samples.push(pending, size);
        }
    }

    /// Takes the same series of the range that follows.
    pub(super) fn append(&mut self, later: &Self, lines_before: u64, size: u64) {
        let Some(next) = later.samples.first().or(later.pending.as_ref()) else {
            return;
        };
        self.settle_pending(&next.moved_down(lines_before), size);
        self.samples.append(&later.samples, lines_before, size);
        self.pending = later.pending.map(|point| point.moved_down(lines_before));
        self.steps_planned = later.steps_planned;
        self.epochs_planned = later.epochs_planned;
        self.wording = self.wording.with(later.wording);
        self.rate_unit_lead += later.rate_unit_lead;
    }

    /// Whether `close` would change anything.
    pub(super) fn needs_closing(&self, size: u64) -> bool {
        self.pending.is_some() || self.rate_unit_lead > 0 || self.samples.needs_pooling(size)
    }

    /// Settles what depends on the end of the file. Nothing may be added after this.
    pub(super) fn close(&mut self, size: u64) {
        if let Some(pending) = self.pending.take() {
            self.samples.push(pending, size);
        }
        self.samples.pool(size);
        // tqdm flips its unit at 1, and the series takes the one that was shown more often.
        if self.rate_unit_lead > 0 {
            self.samples.invert();
            self.name.unit = "it/s".into();
        }
    }
}

/// A full bar on another line may be that of another epoch, which only the whole log can tell.
#[inline(always)]
fn is_redrawn(earlier: &Point, later: &Point) -> bool {
    // Epochs are compared by their bits, so that two lines without an epoch are in the same one.
    let is_same_epoch = earlier.epoch.to_bits() == later.epoch.to_bits();
    let may_be_another = earlier.is_at_total() && earlier.line != later.line;
    earlier.step == later.step && is_same_epoch && !may_be_another
}
