//! Finds row counts that add up from pass to pass, because the accumulators were not reset.
//!
//! Such counts go 1, 2, 3 times a pass's rows, and come down only all at once. Traffic also climbs,
//! but it sinks by degrees, and it did the same on the day before.

use std::ops::Range;

use super::flags::Flag;
use super::history::Measure;
use super::streams::Pass;

/// Two passes are of like size if the ratio of their rows lies in this range.
const LIKE_SIZES: Range<f64> = 0.6..1.7;
/// A count that falls to more than this share of the peak sinks by degrees.
const MIN_SHARE_AFTER_TRAFFIC_PEAK: f64 = 0.6;
/// A peak is traffic if the same pass had more than this share of it on an earlier day.
const MIN_SHARE_ON_EARLIER_DAY: f64 = 0.7;

/// Flags such passes, and gives each its own rows. `earlier_days` has for each pass the positions
/// of the same pass on earlier days.
pub(super) fn mark_accumulation(passes: &mut [Pass], earlier_days: &[Vec<usize>]) {
    let counts: Vec<f64> = passes
        .iter()
        .map(|pass| Measure::Rows.value(pass))
        .collect();
    let mut start = 0;
    while let Some(&[first, second, third]) = counts.get(start..start + 3) {
        let adds_up = LIKE_SIZES.contains(&((second - first) / first))
            && LIKE_SIZES.contains(&((third - second) / (second - first)));
        if !adds_up {
            start += 1;
            continue;
        }
        let rises = counts[start..]
            .windows(2)
            .take_while(|pair| pair[1] >= pair[0]);
        let last = start + rises.count();
        let peak = counts[last];
        let sinks = counts
            .get(last + 1)
            .is_some_and(|next| *next > MIN_SHARE_AFTER_TRAFFIC_PEAK * peak);
        let is_daily = earlier_days[last]
            .iter()
            .any(|other| passes[*other].rows > Some(MIN_SHARE_ON_EARLIER_DAY * peak));
        if !sinks && !is_daily {
            for position in start + 1..=last {
                passes[position].rows = Some(counts[position] - counts[position - 1]);
                passes[position].raised.push(Flag::NotReset.into());
            }
        }
        start = last + 1;
    }
}
