//! Where a series of step times changes its level for good.

use super::{centre_and_spread, median};

/// Medians of blocks hide single stalls and most of the noise.
const MAX_BLOCKS: usize = 60;
const SHORTEST_LEVEL: usize = 5;
const SMALLEST_CHANGE: f64 = 0.03;

fn block_size(count: usize) -> usize {
    count
        .div_ceil(MAX_BLOCKS)
        .max(if count >= 100 { 5 } else { 1 })
}

/// The indexes at which a new level begins, in order. Found by halving: a split stands if the levels on its two
/// sides differ by far more than the blocks within them do.
pub(crate) fn shifts(times: &[f64]) -> Vec<usize> {
    fn split(blocks: &[f64], first: usize, depth: u32, found: &mut Vec<usize>) {
        let Some(at) = best_split(blocks, SHORTEST_LEVEL).filter(|_| depth > 0) else {
            return;
        };
        let [(before, spread_before), (after, spread_after)] =
            [&blocks[..at], &blocks[at..]].map(centre_and_spread);
        let noise = spread_before.max(spread_after).max(jitter(blocks));
        let is_clear = (after - before).abs() > (5.0 * noise).max(SMALLEST_CHANGE * before);
        split(&blocks[..at], first, depth - 1, found);
        found.extend(is_clear.then_some(first + at));
        split(&blocks[at..], first + at, depth - 1, found);
    }
    let size = block_size(times.len());
    let mut found = Vec::new();
    split(
        &times.chunks_exact(size).map(median).collect::<Vec<_>>(),
        0,
        2,
        &mut found,
    );
    // The step itself lies within a block of the split.
    let exact = |block: usize| {
        let near = (block - 2) * size..(block + 2) * size;
        best_split(&times[near.clone()], 1).map_or(block * size, |at| near.start + at)
    };
    let mut found: Vec<usize> = found.into_iter().map(exact).collect();
    found.dedup();
    found
}

/// The spread of a block, from the differences between neighbours, which a trend does not inflate.
fn jitter(blocks: &[f64]) -> f64 {
    centre_and_spread(
        &blocks
            .windows(2)
            .map(|pair| pair[1] - pair[0])
            .collect::<Vec<_>>(),
    )
    .1 / 2f64.sqrt()
}

/// The split that explains the most variance.
fn best_split(values: &[f64], shortest: usize) -> Option<usize> {
    let (count, total) = (values.len() as f64, values.iter().sum::<f64>());
    let sums = values.iter().scan(0.0, |sum, value| {
        *sum += value;
        Some(*sum)
    });
    let gain = |(at, sum): &(usize, f64)| {
        (sum - total * *at as f64 / count).powi(2) / (*at as f64 * (count - *at as f64))
    };
    let splits = (1..)
        .zip(sums)
        .filter(|(at, _)| *at >= shortest && at + shortest <= values.len());
    splits
        .max_by(|a, b| gain(a).total_cmp(&gain(b)))
        .map(|(at, _)| at)
}

/// The last third's level over the first's, if the series moves one way throughout and never settles.
pub(crate) fn drift(times: &[f64]) -> Option<f64> {
    let blocks: Vec<f64> = times
        .chunks_exact(block_size(times.len()))
        .map(median)
        .collect();
    let third = blocks.len() / 3;
    let [first, middle, last] = [
        &blocks[..third],
        &blocks[third..2 * third],
        &blocks[2 * third..],
    ]
    .map(median);
    let is_monotonic = (middle - first) * (last - middle) > 0.0;
    (third >= 4 && is_monotonic && (last - first).abs() > (5.0 * jitter(&blocks)).max(0.07 * first))
        .then_some(last / first)
}
