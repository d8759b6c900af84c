//! Finds how far training had got when a value was printed.

use std::cmp::Ordering;

use crate::formats::log::Point;
use crate::log_facts::Progress;

/// A multiple of this is a round number of steps.
const ROUND_STEPS: f64 = 10.0;
/// A counter is that of training if this share of its steps fit the lines of training around them.
const MIN_SHARE_IN_STEP: f64 = 0.8;

/// A place in a run's training. An epoch is never given as a step.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Place {
    /// It counts through all epochs.
    pub step: Option<f64>,
    pub epoch: Option<f64>,
    /// The step is only the last one that was printed before.
    pub is_rough: bool,
}

impl Place {
    /// It is absent if the two count in different ways.
    pub(super) fn order(self, other: Self) -> Option<Ordering> {
        let (own, other) = self.step.zip(other.step).or(self.epoch.zip(other.epoch))?;
        own.partial_cmp(&other)
    }

    /// What a line itself says, in a log that has no training loop.
    pub(super) fn stated_by(point: &Point) -> Self {
        Self {
            step: point.step.is_finite().then_some(point.step),
            epoch: epoch_of(point),
            is_rough: false,
        }
    }
}

/// What the step on a value's own line counts.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Counter {
    Training,
    /// Batches of validation, or nothing at all.
    Other,
}

/// Places values by the lines of training around them.
pub(crate) struct Ruler<'a> {
    progress: &'a Progress,
    /// The steps of the axis are the job's own, and not a count of the epochs that the log shows.
    has_true_steps: bool,
}

impl<'a> Ruler<'a> {
    pub(crate) fn new(progress: &'a Progress) -> Self {
        let position = progress.position();
        Self {
            progress,
            has_true_steps: position.step.is_some() && position.epoch.is_none(),
        }
    }

    pub(super) fn is_bar(&self) -> bool {
        self.progress.is_bar()
    }

    /// How many lines of training come before the point, or are its own line.
    pub(super) fn lines_before(&self, point: &Point) -> usize {
        let training = self.progress.points();
        training.partition_point(|other| other.offset <= point.offset)
    }

    pub(super) fn is_after_training(&self, point: &Point) -> bool {
        let last = self.progress.points().last();
        last.is_some_and(|last| point.offset > last.offset)
    }

    pub(super) fn is_on_line_of_training(&self, point: &Point) -> bool {
        let before = self.progress.points()[..self.lines_before(point)].last();
        before.is_some_and(|before| before.offset == point.offset)
    }

    /// Whether the points' own counter is that of training, and not one of validation's batches.
    pub(crate) fn counts_training(&self, points: &[Point]) -> bool {
        let in_step = points
            .iter()
            .filter(|point| self.has_step_of_training(point));
        in_step.count() as f64 >= MIN_SHARE_IN_STEP * points.len() as f64
    }

    /// Whether the point's own step fits the lines of training around it.
    fn has_step_of_training(&self, point: &Point) -> bool {
        let (before, after) = self.progress.points().split_at(self.lines_before(point));
        let from = before.last().map_or(0.0, |before| before.step);
        let to = match after.first() {
            Some(after) if after.step >= from => after.step,
            _ => from + self.progress.step_axis.spacing,
        };
        let total = before.last().map_or(f32::NAN, |before| before.total);
        let has_other_total = point.total.is_finite() && total.is_finite() && point.total != total;
        // One of the two may count from 0.
        !has_other_total && (from - 1.0..=to + 1.0).contains(&point.step)
    }

    pub(super) fn place(&self, point: &Point, counter: Counter) -> Place {
        let counts_training = counter == Counter::Training;
        let Some(index) = self.lines_before(point).checked_sub(1) else {
            let own = Place::stated_by(point);
            let step = own.step.filter(|_| counts_training && self.has_true_steps);
            return Place { step, ..own };
        };
        let before = &self.progress.points()[index];
        let step_before = self.progress.step_axis.steps[index];
        let epoch = epoch_of(point).or(epoch_of(before));
        let is_every_step = self.progress.is_bar() || self.progress.step_axis.spacing == 1.0;
        let has_epochs = !self.progress.step_axis.epoch_starts.is_empty();
        let (step, is_rough) = if !self.has_true_steps {
            (None, false)
        } else if counts_training {
            (Some(step_before - before.step + point.step), false)
        } else if is_every_step || before.is_at_total() {
            (Some(step_before), false)
        } else if has_epochs || epoch_of(point).is_some() {
            (None, false)
        } else {
            (Some(step_before), true)
        };
        Place {
            step,
            epoch,
            is_rough,
        }
    }

    /// Whether a bar is drawn again below each result, so that its step is the next one kept.
    /// People validate at round and regular steps, which shows on which side those are.
    pub(super) fn is_redrawn_after(&self, results: &[&Point]) -> bool {
        let regularity = |back: usize| {
            let steps = results.iter().filter_map(|result| {
                let index = self.lines_before(result).checked_sub(back)?;
                self.progress.points().get(index + back)?;
                self.progress.step_axis.steps.get(index).copied()
            });
            let first = steps.clone().next().unwrap_or(1.0);
            let signs = steps.flat_map(|step| [step % first == 0.0, step % ROUND_STEPS == 0.0]);
            signs.filter(|is_regular| *is_regular).count()
        };
        self.is_bar() && self.has_true_steps && regularity(0) > regularity(1)
    }

    /// The place of a value that is printed before the line of its step.
    pub(super) fn place_by_next_line(&self, point: &Point) -> Place {
        let next = self.progress.points().get(self.lines_before(point));
        let place = self.place(next.unwrap_or(point), Counter::Other);
        Place {
            epoch: epoch_of(point).or(place.epoch),
            ..place
        }
    }

    /// The offset and the place at which the last launch began, if it is not the only one.
    pub(super) fn last_launch(&self) -> Option<(u64, Place)> {
        let first = self.progress.first_of_last_launch();
        let has_restarted = self.progress.step_axis.launches.len() > 1;
        has_restarted.then(|| (first.offset, self.place(first, Counter::Training)))
    }
}

/// A point keeps its epoch in 32 bits. Going through text makes that 0.4, and not 0.4000000059.
pub(super) fn epoch_of(point: &Point) -> Option<f64> {
    let epoch: f64 = point.epoch.to_string().parse().ok()?;
    epoch.is_finite().then_some(epoch)
}
