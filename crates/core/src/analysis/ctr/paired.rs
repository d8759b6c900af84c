//! Two models on the same rows.
//!
//! What the rows have in common cancels, so a small difference can be told from chance.

use joblens_report::Settings;
use rustc_hash::FxHashMap;
use statrs::distribution::{ContinuousCDF, Normal};
use strum::IntoStaticStr;

use super::metrics::Resolution;
use super::ranking::{ByClass, Ranking, Spread};
use super::sets::Set;
use crate::common::stats::{Estimate, Z_95};
use crate::formats::predictions::{Chunk, Scored};

/// A test takes several passes over the rows, so only this many pairs are made, and each set is
/// tried against only this many bases.
const MAX_PAIRS: usize = 8;

pub(crate) struct Pair {
    /// The position of the base among the sets.
    pub base: usize,
    /// The position of the set that is tested against it.
    pub other: usize,
    pub rows: u64,
    /// The rows that only one set has, whose id comes twice, or whose labels differ.
    pub left_out: u64,
    /// The other's AUC less the base's.
    pub difference: Estimate,
    /// The chance of so large a difference between equally good models.
    pub p: Option<f64>,
}

/// How the other model does against the base. Its name is that in the JSON.
#[derive(Clone, Copy, PartialEq, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum PairVerdict {
    Better,
    Worse,
    Unclear,
}

/// Each set against the chosen one, or else against the first that has the same rows.
pub(super) fn pairs(sets: &[Set], settings: &Settings) -> Vec<Pair> {
    let chosen = sets
        .iter()
        .position(|set| Some(&set.name) == settings.ctr.base_model.as_ref());
    let exact = || (0..sets.len()).filter(|set| sets[*set].metrics.resolution == Resolution::Exact);
    let pair = |other: usize| {
        let may_be_base = |base: &usize| match chosen {
            Some(chosen) => *base == chosen && chosen != other,
            None => *base < other,
        };
        exact()
            .filter(may_be_base)
            .take(MAX_PAIRS)
            .find_map(|base| Pair::new(sets, base, other))
    };
    exact().filter_map(pair).take(MAX_PAIRS).collect()
}

impl Pair {
    /// Gives `None` unless the sets share at least half of the rows of the smaller one.
    fn new(sets: &[Set], base: usize, other: usize) -> Option<Self> {
        let base_set = &sets[base];
        let other_set = &sets[other];
        let base_rows = base_set.metrics.rows();
        let other_rows = other_set.metrics.rows();
        let rows;
        let test;
        if base_set.paths == other_set.paths {
            rows = base_rows;
            test = delong(&base_set.scored(), &other_set.scored(), base_set.negative)?;
        } else {
            let joined = join_by_id(base_set, other_set)?;
            rows = joined.len() as u64;
            test = delong(&[joined.scored(0)], &[joined.scored(1)], base_set.negative)?;
        }
        (2 * rows >= base_rows.min(other_rows)).then(|| Self {
            base,
            other,
            rows,
            left_out: (base_rows + other_rows).saturating_sub(2 * rows),
            difference: test.estimate(),
            p: test.p(),
        })
    }

    pub(crate) fn verdict(&self) -> PairVerdict {
        match self.difference.interval {
            Some([low, _]) if low > 0.0 => PairVerdict::Better,
            Some([_, high]) if high < 0.0 => PairVerdict::Worse,
            _ => PairVerdict::Unclear,
        }
    }
}

/// The other set's first row with some id, and how often each set has that id.
struct Match {
    is_click: bool,
    score: f64,
    in_other: u8,
    in_base: u8,
}

/// The rows whose id each set has once, with the same label. The base is the first model.
fn join_by_id(base: &Set, other: &Set) -> Option<Chunk> {
    if base.lacks_ids() || other.lacks_ids() {
        return None;
    }
    let mut matches: FxHashMap<u64, Match> = FxHashMap::default();
    for part in other.scored() {
        for row in part.labelled_rows(other.negative) {
            let found = matches.entry(part.chunk.ids[row.index]).or_insert(Match {
                is_click: row.is_click(),
                score: row.score,
                in_other: 0,
                in_base: 0,
            });
            found.in_other = found.in_other.saturating_add(1);
        }
    }
    for part in base.scored() {
        for row in part.labelled_rows(base.negative) {
            if let Some(found) = matches.get_mut(&part.chunk.ids[row.index]) {
                found.in_base = found.in_base.saturating_add(1);
            }
        }
    }
    let mut joined = Chunk::default();
    for part in base.scored() {
        for row in part.labelled_rows(base.negative) {
            if let Some(found) = matches.get(&part.chunk.ids[row.index])
                && found.is_click == row.is_click()
                && found.in_other == 1
                && found.in_base == 1
            {
                let weight = part.weight(row.index);
                joined.push(row.label, row.score, weight, part.squared_weight(row.index));
                joined.scores[1].push(found.score);
            }
        }
    }
    Some(joined)
}

struct AucDifference {
    value: f64,
    /// It needs two clicks and two other rows.
    standard_error: Option<f64>,
}

impl AucDifference {
    fn estimate(&self) -> Estimate {
        let interval = |error| [self.value - Z_95 * error, self.value + Z_95 * error];
        Estimate {
            value: self.value,
            interval: self.standard_error.map(interval),
        }
    }

    fn p(&self) -> Option<f64> {
        let error = self.standard_error?;
        if self.value == 0.0 {
            return Some(1.0);
        }
        Some(2.0 * Normal::standard().cdf(-(self.value / error).abs()))
    }
}

/// DeLong's test, on the spread of each row's placement under one model less that under the other.
fn delong(base: &[Scored], other: &[Scored], negative: u8) -> Option<AucDifference> {
    let base_ranking = Ranking::new(base, negative);
    let other_ranking = Ranking::new(other, negative);
    let value = other_ranking.auc()?.value - base_ranking.auc()?.value;
    let base_placements = base_ranking.placements();
    let other_placements = other_ranking.placements();

    let mut spreads = ByClass::<Spread>::default();
    let mut base_places = Vec::new();
    let mut other_places = Vec::new();
    for (part, other_part) in base.iter().zip(other) {
        base_ranking.find_places(part.scores, &mut base_places);
        other_ranking.find_places(other_part.scores, &mut other_places);
        for row in part.labelled_rows(negative) {
            let is_click = row.is_click();
            let under_base = base_placements[base_places[row.index] as usize].get(is_click);
            let under_other = other_placements[other_places[row.index] as usize].get(is_click);
            spreads.get_mut(is_click).add(
                under_other - under_base - value,
                part.weight(row.index),
                part.squared_weight(row.index),
            );
        }
    }
    Some(AucDifference {
        value,
        standard_error: spreads.standard_error(),
    })
}
