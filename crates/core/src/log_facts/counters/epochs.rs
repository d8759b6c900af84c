//! Finds the loops that count epochs, although their lines were read as counting steps.

use std::cmp::Reverse;
use std::sync::Arc;

use crate::common::stats::is_most;
use crate::formats::log::{Cadence, Framework, Phase, Point, Role, Series};
use crate::log_facts::plan::Plan;
use crate::log_facts::points::points_before;

/// Two counters go together if they do so at this many places.
const MIN_PLACES: usize = 2;
/// Up to this share of a log's lines may be lost, as when two jobs write into one file.
const MAX_SHARE_LOST: f64 = 0.05;
/// A loop that runs once for this many epochs is not the loop within an epoch.
const MIN_EPOCHS_PER_PASS: usize = 10;
/// Of a log's longest series, this many are compared with each other.
const MAX_COMPARED: usize = 32;

/// The series that best shows a log's epochs: the one that has most of them, and then the first.
pub(in crate::log_facts) fn epoch_counter<'a, S: std::ops::Deref<Target = Series>>(
    all: impl Iterator<Item = &'a S>,
) -> Option<&'a S> {
    let with_epochs = all.filter(|series| {
        let last = series.samples.last();
        series.name.phase != Phase::Preparation && last.is_some_and(|last| last.epoch.is_finite())
    });
    with_epochs.max_by_key(|series| {
        let points = series.samples.points();
        let changes = points
            .windows(2)
            .filter(|pair| pair[1].epoch > pair[0].epoch);
        let has_total = series.epochs_planned.is_finite();
        (changes.count(), has_total, Reverse(points[0].offset))
    })
}

/// Turns the steps of each loop that counts epochs into epochs.
pub(super) fn convert_epoch_loops(all: &mut [Arc<Series>], plan: &Plan, formats: &[&Framework]) {
    let mut longest: Vec<Arc<Series>> = all.to_vec();
    longest.sort_by_key(|series| Reverse(series.samples.len()));
    longest.truncate(MAX_COMPARED);
    let mut headlines = formats.iter().flat_map(|format| &format.headline);
    let bars_count_steps = headlines.any(|headline| headline.label == "progress bar");
    let is_epoch_loop = |series: &Series| {
        let is_own_evidence = series.wording.says_epochs
            || has_its_epoch_as_step(series)
            || longest.iter().any(|other| repeats_epochs(series, other));
        let needs_other_evidence = series.wording.is_unnamed && !bars_count_steps;
        is_own_evidence || (needs_other_evidence && goes_with_epochs(series, plan, &longest))
    };
    let may_count_epochs =
        |series: &Series| series.name.cadence == Cadence::Step && series.name.phase == Phase::Train;
    // The values on a bar's line follow the bar.
    let mut totals = Vec::new();
    for series in all.iter() {
        if may_count_epochs(series) && series.name.role == Role::Bar && is_epoch_loop(series) {
            totals.push(series.steps_planned);
        }
    }
    for series in all {
        let follows_bar = series.wording.is_unnamed && totals.contains(&series.steps_planned);
        let is_step = series.name.cadence == Cadence::Step;
        if (is_step && follows_bar) || (may_count_epochs(series) && is_epoch_loop(series)) {
            *series = Arc::new(as_epochs(series));
        }
    }
}

fn as_epochs(series: &Series) -> Series {
    let mut changed = series.map_points(|point| Point {
        epoch: point.step as f32,
        ..point
    });
    changed.name.cadence = Cadence::Epoch;
    if changed.name.role == Role::Counter {
        changed.name.label = "epoch".into();
    }
    changed.epochs_planned = series.steps_planned;
    changed
}

/// Whether the lines are like `Epoch 7 (7/200)`.
fn has_its_epoch_as_step(series: &Series) -> bool {
    let points = series.samples.points();
    let is_alike = |point: &Point| (0.0..=1.0).contains(&(point.step - f64::from(point.epoch)));
    let advances = points.windows(2).any(|pair| pair[1].epoch > pair[0].epoch);
    let is_first = points.len() == 1 && series.name.role == Role::Counter;
    series.wording.is_unnamed && (advances || is_first) && points.iter().all(is_alike)
}

/// Whether a lone counter, such as that of `Saving at iteration 30`, only ever names the epoch that
/// another line has come to.
fn repeats_epochs(series: &Series, other: &Series) -> bool {
    let (points, epochs) = (series.samples.points(), other.samples.points());
    let names_epoch = |point: &Point| {
        let last = points_before(epochs, point.offset).last();
        let last = last.map_or(0.0, |last| last.epoch);
        (point.step - f64::from(last)).abs() <= 1.0
    };
    series.name.role == Role::Counter
        && other.name.cadence == Cadence::Epoch
        && points.len() > MIN_PLACES
        && epochs.len() > points.len()
        && points.iter().all(names_epoch)
}

/// Whether a loop without a name has the planned number of epochs as its total, or something that
/// happens once an epoch happens at each of its steps.
fn goes_with_epochs(series: &Series, plan: &Plan, others: &[Arc<Series>]) -> bool {
    let total = series.steps_planned;
    let points = series.samples.points();
    let with_epoch = points.iter().filter(|point| point.epoch.is_finite());
    let has_own_epochs = is_most(with_epoch.count(), points.len());
    if plan.steps.contains(&total) || has_own_epochs {
        return false;
    }
    let is_one_pass = points.is_sorted_by(|a, b| a.step <= b.step);
    let passes = points.chunk_by(|a, b| a.step <= b.step).count();
    // A bar on stderr may stand far from the lines of its epochs, but its total is their number.
    let has_as_many_epochs = |other: &Arc<Series>| {
        let last_epoch = other
            .samples
            .last()
            .map_or(f64::NAN, |last| last.epoch.into());
        other.name.cadence == Cadence::Epoch
            && (0.0..=1.0).contains(&(total - last_epoch))
            && total > (passes * MIN_EPOCHS_PER_PASS) as f64
    };
    let ends_epoch_at_each_step = |other: &Arc<Series>| {
        other.steps_planned != total && happens_at_each_step(&epoch_ends(other), points)
    };
    (is_one_pass && plan.epochs.contains(&total))
        || others.iter().any(has_as_many_epochs)
        || others.iter().any(ends_epoch_at_each_step)
}

/// The offsets at which a series does what is done once in each epoch: it shows a new epoch, starts
/// another pass of steps, or gives a result of validation.
fn epoch_ends(series: &Series) -> Vec<u64> {
    let points = series.samples.points();
    let name = &series.name;
    if name.phase == Phase::Preparation {
        return Vec::new();
    }
    if name.phase == Phase::Evaluation && name.cadence == Cadence::None {
        return points.iter().map(|point| point.offset).collect();
    }
    let is_new =
        |pair: &&[Point]| pair[1].epoch == pair[0].epoch + 1.0 || (pair[1].step < pair[0].step);
    let pairs = points.windows(2).filter(is_new);
    pairs.map(|pair| pair[1].offset).collect()
}

/// Whether the last pass of the points has about as many of the offsets in it as it has steps.
fn happens_at_each_step(offsets: &[u64], points: &[Point]) -> bool {
    let last_fall = points
        .windows(2)
        .rposition(|pair| pair[1].step < pair[0].step);
    let pass = &points[last_fall.map_or(0, |index| index + 1)..];
    let [first, .., last] = pass else {
        return false;
    };
    let before = |point: &Point| offsets.partition_point(|offset| *offset <= point.offset);
    let count = before(last).saturating_sub(before(first));
    let steps = last.step - first.step;
    count >= MIN_PLACES && (count as f64 - steps).abs() <= (MAX_SHARE_LOST * steps).max(1.0)
}
