//! Where a series of step times changes its level for good, and whether it drifts.
//!
//! Both are judged on the medians of blocks, which hide single stalls and most of the noise.

use std::f64::consts::SQRT_2;

use super::{centre_and_spread, differences, median};

/// A longer series gets larger blocks, and not more of them.
const MAX_BLOCKS: usize = 60;
/// From this many values on, a block has at least `MIN_BLOCK_SIZE` of them.
const LONG_SERIES: usize = 100;
const MIN_BLOCK_SIZE: usize = 5;

/// A level lasts for at least this many blocks.
const MIN_LEVEL_BLOCKS: usize = 5;
/// The series is split in two, and each part again, to this depth. That finds up to three shifts.
const MAX_SPLIT_DEPTH: u32 = 2;
/// The value at which a level begins is looked for this many blocks to each side of a split.
const SEARCH_BLOCKS: usize = 2;

/// A shift or a drift is larger than this many times the noise of a block.
const MIN_SPREADS: f64 = 5.0;
/// A shift changes the level by more than this share.
const MIN_SHIFT: f64 = 0.03;
/// A drift changes the level by more than this share, from the first third to the last.
const MIN_DRIFT: f64 = 0.07;
/// Each third of a drifting series has at least this many blocks.
const MIN_BLOCKS_IN_THIRD: usize = 4;

/// The way in which a series keeps moving.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Drift {
    Rising,
    Falling,
}

/// The indexes at which a new level begins, in order.
///
/// They are found by halving: a split stands if the levels on its two sides differ by far more
/// than the blocks within them do.
pub(crate) fn shifts(times: &[f64]) -> Vec<usize> {
    let size = block_size(times.len());
    let mut blocks_at_shifts = Vec::new();
    find_splits(
        &block_medians(times),
        0,
        MAX_SPLIT_DEPTH,
        &mut blocks_at_shifts,
    );
    let exact_index = |block: usize| {
        let near = (block - SEARCH_BLOCKS) * size..(block + SEARCH_BLOCKS) * size;
        best_split(&times[near.clone()], 1).map_or(block * size, |at| near.start + at)
    };
    let mut indexes: Vec<usize> = blocks_at_shifts.into_iter().map(exact_index).collect();
    indexes.dedup();
    indexes
}

/// The direction of a series that moves one way throughout and never settles.
pub(crate) fn drift(times: &[f64]) -> Option<Drift> {
    let blocks = block_medians(times);
    let third = blocks.len() / 3;
    if third < MIN_BLOCKS_IN_THIRD {
        return None;
    }
    let first = median(&blocks[..third]);
    let middle = median(&blocks[third..2 * third]);
    let last = median(&blocks[2 * third..]);
    let is_monotonic = (middle - first) * (last - middle) > 0.0;
    let is_clear = (last - first).abs() > (MIN_SPREADS * jitter(&blocks)).max(MIN_DRIFT * first);
    let direction = if last > first {
        Drift::Rising
    } else {
        Drift::Falling
    };
    (is_monotonic && is_clear).then_some(direction)
}

fn block_size(count: usize) -> usize {
    let min_size = if count >= LONG_SERIES {
        MIN_BLOCK_SIZE
    } else {
        1
    };
    count.div_ceil(MAX_BLOCKS).max(min_size)
}

fn block_medians(times: &[f64]) -> Vec<f64> {
    let blocks = times.chunks_exact(block_size(times.len()));
    blocks.map(median).collect()
}

/// Adds the clear splits of `blocks` to `found`, in order. `first` is the index of its first block.
fn find_splits(blocks: &[f64], first: usize, depth: u32, found: &mut Vec<usize>) {
    if depth == 0 {
        return;
    }
    let Some(at) = best_split(blocks, MIN_LEVEL_BLOCKS) else {
        return;
    };
    let (before, spread_before) = centre_and_spread(&blocks[..at]);
    let (after, spread_after) = centre_and_spread(&blocks[at..]);
    let noise = spread_before.max(spread_after).max(jitter(blocks));
    find_splits(&blocks[..at], first, depth - 1, found);
    if (after - before).abs() > (MIN_SPREADS * noise).max(MIN_SHIFT * before) {
        found.push(first + at);
    }
    find_splits(&blocks[at..], first + at, depth - 1, found);
}

/// The noise of a value, from the differences between neighbours, which a trend does not inflate.
pub(crate) fn jitter(values: &[f64]) -> f64 {
    let changes: Vec<f64> = differences(values).collect();
    let (_, spread) = centre_and_spread(&changes);
    spread / SQRT_2
}

/// The split that explains the most variance, with at least `min_length` values on each side.
fn best_split(values: &[f64], min_length: usize) -> Option<usize> {
    let count = values.len() as f64;
    let total: f64 = values.iter().sum();
    let gains = values.iter().zip(1..).scan(0.0, |sum, (value, at)| {
        *sum += value;
        let length = at as f64;
        let gain = (*sum - total * length / count).powi(2) / (length * (count - length));
        Some((at, gain))
    });
    gains
        .filter(|(at, _)| *at >= min_length && at + min_length <= values.len())
        .max_by(|(_, a), (_, b)| a.total_cmp(b))
        .map(|(at, _)| at)
}
