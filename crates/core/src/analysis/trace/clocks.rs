//! Estimates each rank's clock against the lowest rank's.
//!
//! Ranks enter a collective when they are ready, but leave it together. So the ends of one
//! collective differ by the offset of the clocks.

use std::collections::{BTreeMap, VecDeque};

use super::pairing::{Part, SharedCollective};
use crate::common::stats::median_of;

/// With fewer pairs than this, a wrong pair could not be told from a right one.
const MIN_PAIRS: usize = 3;
/// The ends of true pairs may scatter by this many nanoseconds, however short the collectives are.
const JITTER: f64 = 20_000.0;
/// They may also scatter by this share of a usual collective's length.
const MAX_SCATTER: f64 = 0.05;
/// The same share for Gloo's collectives, whose ends may lie milliseconds apart.
const MAX_INEXACT_SCATTER: f64 = 0.5;
/// An estimate of no more than this many residuals is noise.
const NOISE_RESIDUALS: f64 = 2.0;

#[derive(Clone, Copy)]
pub(crate) struct Offset {
    /// It is 0 if the estimate lies within its own noise.
    pub nanoseconds: i64,
    /// The median distance of the pairs from the estimate.
    pub residual: f64,
    /// How many pairs the estimate rests on.
    pub pairs: usize,
}

impl Offset {
    const REFERENCE: Self = Self {
        nanoseconds: 0,
        residual: 0.0,
        pairs: 0,
    };

    /// Whether this is the clock that the others are measured against.
    pub(crate) fn is_reference(&self) -> bool {
        self.pairs == 0
    }

    /// The offset of a clock that is `further` ahead of this one.
    fn plus(self, further: Self) -> Self {
        Self {
            nanoseconds: self.nanoseconds.saturating_add(further.nanoseconds),
            residual: self.residual + further.residual,
            pairs: further.pairs,
        }
    }
}

/// The parts that two ranks had in one collective.
struct Pair {
    /// The part of the rank whose offset is known.
    known: Part,
    other: Part,
    has_inexact_ends: bool,
    is_unnamed: bool,
}

impl Pair {
    fn length(&self) -> f64 {
        self.known.length().max(self.other.length()) as f64
    }

    fn overlaps(&self) -> bool {
        self.known.start <= self.other.end && self.other.start <= self.known.end
    }
}

/// One offset for each member. A rank that shares no collective with the first is reached through
/// others, and one that cannot be reached has none.
pub(super) fn offsets(shared: &[SharedCollective], member_count: usize) -> Vec<Option<Offset>> {
    let mut offsets: Vec<Option<Offset>> = vec![None; member_count];
    let mut queue = VecDeque::from([(0, Offset::REFERENCE)]);
    while let Some((known, known_offset)) = queue.pop_front() {
        for (other, mut pairs) in pairs_with_unknown(shared, known, &offsets) {
            // An unnamed operation may be one that ranks do not leave together.
            if pairs.iter().filter(|pair| !pair.is_unnamed).count() >= MIN_PAIRS {
                pairs.retain(|pair| !pair.is_unnamed);
            }
            if let Some(further) = estimate(&pairs) {
                let offset = known_offset.plus(further);
                offsets[known] = Some(known_offset);
                offsets[other] = Some(offset);
                queue.push_back((other, offset));
            }
        }
        if offsets.iter().all(Option::is_some) {
            break;
        }
    }
    offsets
}

/// The pairs that the member `known` has with each member that has no offset yet.
fn pairs_with_unknown(
    shared: &[SharedCollective],
    known: usize,
    offsets: &[Option<Offset>],
) -> BTreeMap<usize, Vec<Pair>> {
    let mut pairs: BTreeMap<usize, Vec<Pair>> = BTreeMap::new();
    for collective in shared {
        let parts = &collective.parts;
        let Ok(position) = parts.binary_search_by_key(&known, |part| part.member) else {
            continue;
        };
        for other in parts {
            if other.member != known && offsets[other.member].is_none() {
                pairs.entry(other.member).or_default().push(Pair {
                    known: parts[position],
                    other: *other,
                    has_inexact_ends: collective.has_inexact_ends,
                    is_unnamed: collective.is_unnamed,
                });
            }
        }
    }
    pairs
}

/// Gives `None` if the pairs are too few, or scatter too widely to be true pairs.
fn estimate(pairs: &[Pair]) -> Option<Offset> {
    if pairs.len() < MIN_PAIRS {
        return None;
    }
    // The floats count from the first pair's difference, so that clocks which are years apart keep
    // their nanoseconds.
    let rough = pairs[0].other.end.checked_sub(pairs[0].known.end)?;
    let difference = |pair: &Pair| {
        (i128::from(pair.other.end) - i128::from(pair.known.end) - i128::from(rough)) as f64
    };
    let middle = median_by(pairs, difference);
    let residual = median_by(pairs, |pair| (difference(pair) - middle).abs());

    let are_inexact = pairs.iter().all(|pair| pair.has_inexact_ends);
    let max_scatter = if are_inexact {
        MAX_INEXACT_SCATTER
    } else {
        MAX_SCATTER
    };
    if residual > JITTER.max(max_scatter * median_by(pairs, Pair::length)) {
        return None;
    }

    let nanoseconds = rough.saturating_add(middle.round() as i64);
    // Inexact ends say little, so the recorded clocks stand unless a rank leaves before the other
    // has come.
    let recorded_clocks_stand = are_inexact && pairs.iter().all(Pair::overlaps);
    let is_noise = (nanoseconds as f64).abs() <= NOISE_RESIDUALS * residual;
    Some(Offset {
        nanoseconds: if recorded_clocks_stand || is_noise {
            0
        } else {
            nanoseconds
        },
        residual,
        pairs: pairs.len(),
    })
}

fn median_by(pairs: &[Pair], value: impl Fn(&Pair) -> f64) -> f64 {
    median_of(pairs.iter().map(value))
}
