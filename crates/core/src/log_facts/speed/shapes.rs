//! What the course of a series' values shows without a clock: a time so far, a time that is left,
//! or a running average.

use std::ops::Range;

use crate::common::stats::{differences, median_of};
use crate::formats::log::Point;

/// An elapsed time rises at least this often, and at half of its values.
const MIN_RISES: usize = 2;
/// It rises at least this many times for each time that it is reset.
const MIN_RISES_PER_RESET: usize = 4;
/// It grows by this factor, unless it rises as often as `MIN_RISES_WITHOUT_GROWTH`.
const MIN_GROWTH: f64 = 1.5;
const MIN_RISES_WITHOUT_GROWTH: usize = 12;
/// A time that falls below this share of the one before was reset.
pub(super) const RESET_SHARE: f64 = 0.5;

/// A time that is left shows itself in this many values.
const MIN_VALUES_TO_COUNT_DOWN: usize = 12;
/// In a quarter of them it falls by this share.
const MIN_QUARTERLY_FALL: f64 = 0.05;
/// Each quarter's fall is between these shares of the first of them.
const EVEN_FALLS: Range<f64> = 0.5..2.0;

/// A labelled average of this many values is a running one if it settles down.
const MIN_VALUES_TO_SETTLE: usize = 24;
/// Each of its three parts then moves by less than this share of the part before.
const MAX_SHARE_OF_PREVIOUS: f64 = 0.7;
/// The last part moves by less than this share of the first.
const MAX_SHARE_OF_FIRST: f64 = 0.25;

/// Whether the values only grow, except where an epoch resets them, and by far more than a step
/// time would.
pub(super) fn is_elapsed_time(values: &[f64]) -> bool {
    let rises = values.windows(2).filter(|pair| pair[1] > pair[0]).count();
    let falls = || values.windows(2).filter(|pair| pair[1] < pair[0]);
    let lowest = values.iter().copied().fold(f64::INFINITY, f64::min);
    let highest = values.iter().copied().fold(0.0, f64::max);

    // A coarse time stays the same for several lines.
    let never_falls = rises >= MIN_RISES_WITHOUT_GROWTH && falls().count() == 0;
    let mostly_rises = rises >= MIN_RISES && (rises * 2 >= values.len() || never_falls);
    let falls_are_resets = falls().all(|pair| pair[1] < pair[0] * RESET_SHARE)
        && falls().count() * MIN_RISES_PER_RESET <= rises;
    let grows_far = highest >= MIN_GROWTH * lowest || rises >= MIN_RISES_WITHOUT_GROWTH;
    mostly_rises && falls_are_resets && grows_far
}

/// Whether the values are the time that is left. A running average may fall too, but ever more
/// slowly.
pub(super) fn counts_down(points: &[Point]) -> bool {
    let begins_again =
        |before: &Point, after: &Point| after.value * RESET_SHARE > before.value.max(1.0);
    let passes = points.chunk_by(|before, after| !begins_again(before, after));
    let pass = passes.max_by_key(|pass| pass.len()).unwrap_or_default();
    if pass.len() < MIN_VALUES_TO_COUNT_DOWN {
        return false;
    }
    let at_quarter = |quarters: usize| pass[(pass.len() - 1) * quarters / 4].value;
    let falls = [1, 2, 3].map(|quarter| at_quarter(quarter) - at_quarter(quarter + 1));
    let is_even = |fall: &f64| EVEN_FALLS.contains(&(fall / falls[0]));
    let rises = pass.windows(2).filter(|pair| pair[1].value > pair[0].value);
    falls[0] > MIN_QUARTERLY_FALL * at_quarter(1)
        && falls.iter().all(is_even)
        && rises.count() * MIN_RISES_PER_RESET < pass.len()
}

/// Whether the values change ever less from one to the next, as a mean over ever more steps does.
/// The first sixth, the rest of the first half, and the second half are compared.
pub(super) fn settles_down(values: &[f64]) -> bool {
    let count = values.len();
    if count < MIN_VALUES_TO_SETTLE {
        return false;
    }
    let movement = |part: &[f64]| median_of(differences(part).map(f64::abs));
    let early = movement(&values[1..count / 6]);
    let middle = movement(&values[count / 6..count / 2]);
    let late = movement(&values[count / 2..]);
    middle > 0.0
        && middle < MAX_SHARE_OF_PREVIOUS * early
        && late < MAX_SHARE_OF_PREVIOUS * middle
        && late < MAX_SHARE_OF_FIRST * early
}
