//! Finds a counter of steps that is labelled like a setting, as in `Num steps: 4000`.

use std::sync::Arc;

use crate::common::words::words;
use crate::formats::log::{Cadence, Point, Series};
use crate::log_facts::points::points_before;

const STEP_NOUNS: [&str; 4] = ["steps", "updates", "iterations", "timesteps"];
/// A number must rise through this many values to be no setting.
const MIN_VALUES: usize = 4;
/// A value belongs to a count that stands no more than this many lines from it.
const MAX_LINES_APART: u64 = 8;

/// In a log whose lines name no step, gives such a counter's steps to all that is printed with it.
pub(super) fn count_by_values(all: &mut [Arc<Series>]) {
    let has_steps = |series: &Arc<Series>| {
        series.name.cadence == Cadence::Step && series.samples.len() >= MIN_VALUES as u64
    };
    if all.iter().any(has_steps) {
        return;
    }
    let Some(counter) = all.iter().find(|series| is_rising(series)).cloned() else {
        return;
    };
    let counts = counts(&counter);
    for series in all.iter_mut().filter(|series| goes_with(series, counts)) {
        let points = series.samples.points();
        let index_of = |point: &Point| points_before(points, point.offset).len();
        let mut counted = series.map_points(|point| Point {
            step: counts
                .get(index_of(&point))
                .map_or(f64::NAN, |count| count.value),
            ..point
        });
        counted.name.cadence = Cadence::Step;
        counted.wording.is_unnamed = false;
        *series = Arc::new(counted);
    }
}

/// The values of a series, without a first one that is the plan under the same label.
fn counts(series: &Series) -> &[Point] {
    match series.samples.points() {
        [plan, rest @ ..] if rest.first().is_some_and(|first| first.value < plan.value) => rest,
        all => all,
    }
}

/// Whether a series is such a counter: it is named after steps, and its whole numbers only rise.
pub(in crate::log_facts) fn is_rising(series: &Series) -> bool {
    let points = counts(series);
    let is_noun = |word: &String| STEP_NOUNS.contains(&word.as_str());
    points.len() >= MIN_VALUES
        && !series.samples.is_pooled()
        && points.is_sorted_by(|before, after| before.value < after.value)
        && points.iter().all(|point| point.value.fract() == 0.0)
        && words(&series.name.label).last().is_some_and(is_noun)
}

fn goes_with(series: &Series, counts: &[Point]) -> bool {
    let points = series.samples.points();
    let is_near =
        |(point, count): (&Point, &Point)| point.line.abs_diff(count.line) <= MAX_LINES_APART;
    series.name.cadence == Cadence::None
        && points.len() == counts.len()
        && points.iter().zip(counts).all(is_near)
}
