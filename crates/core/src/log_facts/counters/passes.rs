//! Gives the passes of a loop of steps their epochs.

use std::sync::Arc;

use super::epoch_counter;
use crate::formats::log::measure::Measure;
use crate::formats::log::{Cadence, Point, Role, Series};
use crate::log_facts::points::{has_only_ends, points_until};

/// Gives each pass of a loop the epoch that was printed last before it, where its own lines have
/// none. A bar that is drawn full again within one pass counts once.
pub(super) fn number_passes(all: &mut [Arc<Series>]) {
    let whole_epochs = all.iter().filter(|series| {
        let mut points = series.samples.points().iter();
        // One line of a later epoch says nothing of the passes before it.
        let begins_early = series
            .samples
            .first()
            .is_some_and(|first| first.epoch <= 1.0);
        series.name.cadence == Cadence::Epoch
            && (begins_early || series.samples.len() > 1)
            && points.all(|point| point.epoch.fract() == 0.0)
    });
    let epochs = epoch_counter(whole_epochs).cloned();
    let is_loss = |series: &&Arc<Series>| series.name.measure() == Measure::Loss;
    let loss = all
        .iter()
        .filter(is_loss)
        .max_by_key(|series| series.samples.len());
    let loss = loss.cloned();
    for series in all {
        let points = series.samples.points();
        if series.name.cadence != Cadence::Step || !points.windows(2).any(may_begin_pass) {
            continue;
        }
        // If the log shows nothing but full bars, each may be a pass. They are then numbered first,
        // so that only those of one epoch count as drawn again.
        let are_all_full = has_only_ends(points);
        let lacks_epochs = points.iter().all(|point| point.epoch.is_nan());
        let has_passes = are_all_full || points.windows(2).any(|pair| pair[1].step < pair[0].step);
        if are_all_full
            && epochs.is_none()
            && lacks_epochs
            && has_loss_between_each(points, loss.as_deref())
        {
            continue;
        }
        if !are_all_full {
            drop_redrawings(series);
        }
        if lacks_epochs
            && has_passes
            && let Some(epochs) = &epochs
        {
            *series = Arc::new(numbered(series, epochs.samples.points()));
        }
        if are_all_full {
            drop_redrawings(series);
        }
    }
}

fn may_begin_pass(pair: &[Point]) -> bool {
    pair[1].step < pair[0].step || (pair[0].is_at_total() && pair[1].is_at_total())
}

/// Whether a loss is printed between each two of these points.
fn has_loss_between_each(points: &[Point], loss: Option<&Series>) -> bool {
    let losses = loss.map_or(&[][..], |loss| loss.samples.points());
    let before = |point: &Point| points_until(losses, point.offset).len();
    points
        .windows(2)
        .all(|pair| before(&pair[1]) > before(&pair[0]))
}

/// The series with the epoch in which each of its points was printed.
fn numbered(series: &Series, epochs: &[Point]) -> Series {
    let first_offset = series.samples.points()[0].offset;
    // A line that sums an epoch up follows its steps, so those before it belong to it.
    let follows_steps = epochs[0].offset > first_offset;
    let mut previous: Option<Point> = None;
    let mut changed = series.map_points(|mut point| {
        let printed = points_until(epochs, point.offset).len();
        let next = epochs.get(printed).map_or(f32::INFINITY, |next| next.epoch);
        point.epoch = match epochs[..printed].last() {
            Some(last) if follows_steps => (last.epoch + 1.0).min(next),
            Some(last) => last.epoch,
            None => next,
        };
        // An epoch's summary may be printed before its bar is drawn for the last time.
        if let Some(previous) = previous
            && previous.offset < point.offset
            && previous.step < point.step
        {
            point.epoch = previous.epoch;
        }
        previous = Some(point);
        point
    });
    changed.wording.has_epoch_after_step = false;
    changed
}

fn is_drawn_again(pair: &[Point]) -> bool {
    let is_same_epoch = pair[0].epoch.to_bits() == pair[1].epoch.to_bits();
    pair[0].is_at_total() && pair[1].step == pair[0].step && is_same_epoch
}

/// Keeps only the last drawing of a full bar, and of the values on its line.
fn drop_redrawings(series: &mut Arc<Series>) {
    let points = series.samples.points();
    let may_be_of_bar = series.wording.is_unnamed || series.name.role == Role::Bar;
    if !may_be_of_bar || !points.windows(2).any(is_drawn_again) {
        return;
    }
    let is_last_drawing = |index: usize| !points.get(index..index + 2).is_some_and(is_drawn_again);
    let kept = (0..points.len()).filter(|&index| is_last_drawing(index));
    let kept = kept.map(|index| (points[index], series.samples.pool_at(index)));
    *series = Arc::new(series.with_points(kept));
}
