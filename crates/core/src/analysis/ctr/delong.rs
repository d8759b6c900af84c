//! DeLong's test of the difference between two AUCs on the same rows.

use statrs::distribution::{ContinuousCDF, Normal};

use super::ranking::{ByClass, Ranking, Spread};
use crate::common::stats::{Estimate, Z_95};
use crate::formats::predictions::Scored;

pub(super) struct AucDifference {
    value: f64,
    /// It needs two clicks and two other rows.
    standard_error: Option<f64>,
}

impl AucDifference {
    pub(super) fn estimate(&self) -> Estimate {
        let interval = |error| [self.value - Z_95 * error, self.value + Z_95 * error];
        Estimate {
            value: self.value,
            interval: self.standard_error.map(interval),
        }
    }

    pub(super) fn p(&self) -> Option<f64> {
        let error = self.standard_error?;
        if self.value == 0.0 {
            return Some(1.0);
        }
        Some(2.0 * Normal::standard().cdf(-(self.value / error).abs()))
    }
}

/// DeLong's test, on the spread of each row's placement under one model less that under the other.
pub(super) fn delong(base: &[Scored], other: &[Scored], negative: u8) -> Option<AucDifference> {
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
