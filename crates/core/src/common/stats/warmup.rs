//! Where the steady state of a series of step times begins.

use super::{centre_and_spread, median};

/// Fewer values than this have no warm-up.
const MIN_VALUES: usize = 3;

/// From this many values on, a long warm-up is looked for in the medians of blocks.
const MIN_VALUES_FOR_BLOCKS: usize = 40;
const BLOCK_SIZE: usize = 5;
/// A slow block is this many spreads above the second half, and at least this share.
const SLOW_BLOCK_SPREADS: f64 = 4.0;
const SLOW_BLOCK_SHARE: f64 = 0.01;

/// At most this many single values are left out after the blocks.
const MAX_OUTLIERS: usize = 20;
/// Only the first few may be left out for being fast. More of them show a run that slows down.
const MAX_FAST_OUTLIERS: usize = 3;
/// They are compared with this many values, from the end of the slow blocks on.
const OUTLIER_WINDOW: usize = 200;
/// An outlier is this many spreads from the median of those, and at least this share.
const OUTLIER_SPREADS: f64 = 5.0;
const OUTLIER_SHARE: f64 = 0.05;

/// How many of the first step times to leave out. That is half of them at most.
pub(crate) fn warmup(times: &[f64]) -> usize {
    if times.len() < MIN_VALUES {
        return 0;
    }
    let half = times.len() / 2;
    let cut = (BLOCK_SIZE * slow_blocks(times)).min(half);
    cut + leading_outliers(&times[cut..]).min(half - cut)
}

/// How many of the first blocks are slow.
///
/// MSER proposes a cut, and only what lies far above the later spread stays cut: MSER alone would
/// trim ordinary drift, and make the interval too narrow.
fn slow_blocks(times: &[f64]) -> usize {
    if times.len() < MIN_VALUES_FOR_BLOCKS {
        return 0;
    }
    let blocks: Vec<f64> = times.chunks_exact(BLOCK_SIZE).map(median).collect();
    let (centre, spread) = centre_and_spread(&blocks[blocks.len() / 2..]);
    let limit = centre + (SLOW_BLOCK_SPREADS * spread).max(SLOW_BLOCK_SHARE * centre);
    let slow = blocks[..mser(&blocks)]
        .iter()
        .take_while(|block| **block > limit)
        .count();
    // The tail of a real warm-up sinks into the noise before it ends.
    let tail = blocks[slow..]
        .iter()
        .take(slow)
        .take_while(|block| **block > centre + spread)
        .count();
    slow + tail
}

/// How many of the first values are off in either direction. A block's median would hide them.
fn leading_outliers(times: &[f64]) -> usize {
    let (centre, spread) = centre_and_spread(&times[..times.len().min(OUTLIER_WINDOW)]);
    let limit = (OUTLIER_SPREADS * spread).max(OUTLIER_SHARE * centre);
    let is_outlier = |(position, time): &(usize, &f64)| {
        **time > centre + limit || (**time < centre - limit && *position < MAX_FAST_OUTLIERS)
    };
    let first_times = times.iter().enumerate().take(MAX_OUTLIERS);
    first_times.take_while(is_outlier).count()
}

/// The marginal standard error rule: the cut, within the first half, that gives the rest the
/// smallest standard error.
fn mser(values: &[f64]) -> usize {
    // Sums of the distances from one value lose fewer digits than sums of the values.
    let origin = values[values.len() - 1];
    let mut sum = 0.0;
    let mut squares = 0.0;
    let mut best_error = f64::INFINITY;
    let mut best_cut = 0;
    for (cut, value) in values.iter().enumerate().rev() {
        sum += value - origin;
        squares += (value - origin).powi(2);
        let count = (values.len() - cut) as f64;
        let error = (squares - sum * sum / count) / (count * count);
        if cut <= values.len() / 2 && error <= best_error {
            best_error = error;
            best_cut = cut;
        }
    }
    best_cut
}
