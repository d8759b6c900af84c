//! Each rank's clock against the lowest rank's. Ranks enter a collective when they are ready, but leave it together.

use std::collections::{BTreeMap, VecDeque};

use super::matching::{Match, Part};
use crate::common::stats::median;

const MIN_PAIRS: usize = 3;
/// Nanoseconds by which the ends of true pairs may differ, however short they are.
const JITTER: f64 = 20_000.0;

#[derive(Clone, Copy)]
pub(crate) struct Offset {
    /// 0 if the estimate lies within its own noise.
    pub nanoseconds: i64,
    /// The median distance of the pairs from the estimate.
    pub residual: f64,
    pub pairs: usize,
}

/// Ranks that share no group with the first are reached through others.
pub(crate) fn offsets(matches: &[Match], count: usize) -> Vec<Option<Offset>> {
    let mut offsets: Vec<Option<Offset>> = vec![None; count];
    let mut queue = VecDeque::from([(
        0,
        Offset {
            nanoseconds: 0,
            residual: 0.0,
            pairs: 0,
        },
    )]);
    while let Some((known, own)) = queue.pop_front() {
        let mut pairs: BTreeMap<usize, Vec<(Part, Part, bool)>> = BTreeMap::new();
        for found in matches {
            let Ok(at) = found.parts.binary_search_by_key(&known, |part| part.member) else {
                continue;
            };
            for other in found
                .parts
                .iter()
                .filter(|part| part.member != known && offsets[part.member].is_none())
            {
                pairs.entry(other.member).or_default().push((
                    found.parts[at],
                    *other,
                    found.is_loose,
                ));
            }
        }
        for (other, pairs) in pairs {
            let Some(step) = estimate(&pairs) else {
                continue;
            };
            let offset = Offset {
                nanoseconds: own.nanoseconds.saturating_add(step.nanoseconds),
                residual: own.residual + step.residual,
                ..step
            };
            offsets[known].get_or_insert(own);
            offsets[other] = Some(offset);
            queue.push_back((other, offset));
        }
        if offsets.iter().all(Option::is_some) {
            break;
        }
    }
    offsets
}

fn estimate(pairs: &[(Part, Part, bool)]) -> Option<Offset> {
    let first = pairs.first().filter(|_| pairs.len() >= MIN_PAIRS)?;
    // Taken from the first pair's, so that clocks years apart keep their nanoseconds.
    let rough = first.1.end.checked_sub(first.0.end)?;
    let differences: Vec<f64> = pairs
        .iter()
        .map(|(a, b, _)| (i128::from(b.end) - i128::from(a.end) - i128::from(rough)) as f64)
        .collect();
    let middle = median(&differences);
    let residual = median(
        &differences
            .iter()
            .map(|difference| (difference - middle).abs())
            .collect::<Vec<_>>(),
    );
    let length = median(
        &pairs
            .iter()
            .map(|(a, b, _)| (a.end - a.start).max(b.end - b.start) as f64)
            .collect::<Vec<_>>(),
    );
    let is_loose = pairs.iter().all(|pair| pair.2);
    if residual > JITTER.max(length * if is_loose { 0.5 } else { 0.05 }) {
        return None;
    }
    let nanoseconds = rough.saturating_add(middle.round() as i64);
    // Loose ends say little, so recorded clocks stand as long as nobody leaves before the other has come.
    let is_plausible = is_loose
        && pairs
            .iter()
            .all(|(a, b, _)| a.start <= b.end && b.start <= a.end);
    let is_noise = is_plausible || (nanoseconds as f64).abs() <= 2.0 * residual;
    Some(Offset {
        nanoseconds: if is_noise { 0 } else { nanoseconds },
        residual,
        pairs: pairs.len(),
    })
}
