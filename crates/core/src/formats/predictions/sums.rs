//! What adds up over the rows of one label, whatever their order.

use serde::{Deserialize, Serialize};

use super::chunk::{CLICK, Scored};

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Sums {
    pub rows: f64,
    /// Rows whose score is no probability.
    pub outside: f64,
    /// This and the rest are weighted.
    pub weight: f64,
    pub predicted: f64,
    pub absolute: f64,
    pub squared: f64,
    pub logloss: f64,
    pub sigmoid: f64,
}

/// Lambert's continued fraction for tanh, which from 0 to 1 is exact to 14 digits and much quicker than `exp`.
#[inline(always)]
fn sigmoid(score: f64) -> f64 {
    let (half, square) = (score / 2.0, score * score / 4.0);
    let above = 135_135.0 + square * (17_325.0 + square * (378.0 + square));
    let below = 135_135.0 + square * (62_370.0 + square * (3150.0 + square * 28.0));
    0.5 + half * above / (2.0 * below)
}

impl Sums {
    pub(crate) fn with(self, other: Self) -> Self {
        Self {
            rows: self.rows + other.rows,
            outside: self.outside + other.outside,
            weight: self.weight + other.weight,
            predicted: self.predicted + other.predicted,
            absolute: self.absolute + other.absolute,
            squared: self.squared + other.squared,
            logloss: self.logloss + other.logloss,
            sigmoid: self.sigmoid + other.sigmoid,
        }
    }

    pub(crate) fn of(rows: Scored, wanted: u8) -> Self {
        let (mut sums, mut likelihood) = (Self::default(), 1.0f64);
        for (row, _, score) in rows.rows().filter(|(_, label, _)| *label == wanted) {
            let (weight, error) = (
                rows.weight(row),
                if wanted == CLICK { 1.0 - score } else { score },
            );
            sums.rows += 1.0;
            sums.outside += f64::from(!(0.0..=1.0).contains(&score));
            sums.weight += weight;
            sums.predicted += weight * score;
            sums.absolute += weight * error;
            sums.squared += weight * error * error;
            sums.sigmoid += weight * sigmoid(score);
            let chance = if wanted == CLICK { score } else { 1.0 - score }
                .clamp(f64::EPSILON, 1.0 - f64::EPSILON);
            if weight != 1.0 {
                sums.logloss -= weight * chance.ln();
            } else if likelihood < 1e-280 {
                // One logarithm serves many rows.
                sums.logloss -= std::mem::replace(&mut likelihood, chance).ln();
            } else {
                likelihood *= chance;
            }
        }
        sums.logloss -= likelihood.ln();
        sums
    }
}
