//! Where the steady state begins.

use super::{centre_and_spread, median};

/// How many of the first step times to leave out; half of them at most.
///
/// MSER on medians of five proposes a cut, and only what lies far above the later spread stays cut: MSER alone
/// would trim ordinary drift, and make the interval too narrow.
pub(crate) fn warmup(times: &[f64]) -> usize {
    let half = times.len() / 2;
    if times.len() < 3 {
        return 0;
    }
    let mut cut = 0;
    if times.len() >= 40 {
        let medians: Vec<f64> = times.chunks_exact(5).map(median).collect();
        let (centre, spread) = centre_and_spread(&medians[medians.len() / 2..]);
        let far = centre + (4.0 * spread).max(0.01 * centre);
        let slow = medians[..mser(&medians)]
            .iter()
            .take_while(|median| **median > far)
            .count();
        // The tail of a real warm-up sinks into the noise before it ends.
        let tail = medians[slow..]
            .iter()
            .take(slow)
            .take_while(|median| **median > centre + spread)
            .count();
        cut = (5 * (slow + tail)).min(half);
    }
    // Single first steps may be off in either direction, and hide within a median.
    let (centre, spread) = centre_and_spread(&times[cut..(cut + 200).min(times.len())]);
    let is_far = |time: &&f64| (**time - centre).abs() > (5.0 * spread).max(0.05 * centre);
    cut + times[cut..half].iter().take(20).take_while(is_far).count()
}

/// The cut, within the first half, that gives the rest the smallest standard error.
fn mser(values: &[f64]) -> usize {
    let shift = values[values.len() - 1];
    let (mut sum, mut squares, mut best) = (0.0, 0.0, (f64::INFINITY, 0));
    for (cut, value) in values.iter().enumerate().rev() {
        sum += value - shift;
        squares += (value - shift).powi(2);
        let count = (values.len() - cut) as f64;
        let error = (squares - sum * sum / count) / (count * count);
        if cut <= values.len() / 2 && error <= best.0 {
            best = (error, cut);
        }
    }
    best.1
}
