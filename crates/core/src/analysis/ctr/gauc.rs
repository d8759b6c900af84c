//! The group AUC: the mean of the users' own AUCs, by their weight.

use rustc_hash::FxHashSet;

use super::metrics::Predictions;
use crate::formats::predictions::{NO_USER, to_key};

#[derive(Clone, Copy)]
pub(crate) struct Gauc {
    pub value: f64,
    /// The users who have an AUC, which needs both a click and another row.
    pub users: u64,
}

/// Rows of this type sort by user, and then by score.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct UserRow {
    user: u64,
    score_key: u64,
    /// The bits of the weight, which is negated unless the row is a click. This keeps a row small.
    signed_weight: u64,
}

impl UserRow {
    fn click_weight(&self) -> f64 {
        f64::from_bits(self.signed_weight).max(0.0)
    }

    fn other_weight(&self) -> f64 {
        (-f64::from_bits(self.signed_weight)).max(0.0)
    }
}

impl Gauc {
    /// Gives `None` unless all files have a column of users, and some user has an AUC.
    pub(super) fn new(predictions: &Predictions) -> Option<Self> {
        if predictions
            .parts
            .iter()
            .any(|part| part.chunk.users.len() != part.scores.len())
        {
            return None;
        }
        let mut rows = rows_of_clickers(predictions);
        rows.sort_unstable();
        let mut weighted_aucs = 0.0;
        let mut weight = 0.0;
        let mut users = 0;
        for own_rows in rows.chunk_by(|a, b| a.user == b.user) {
            // A win is a pair of a click and another row in which the click has the higher score.
            let mut wins = 0.0;
            let mut clicks = 0.0;
            let mut others = 0.0;
            for tied in own_rows.chunk_by(|a, b| a.score_key == b.score_key) {
                let tied_clicks: f64 = tied.iter().map(UserRow::click_weight).sum();
                let tied_others: f64 = tied.iter().map(UserRow::other_weight).sum();
                wins += tied_clicks * (others + tied_others / 2.0);
                clicks += tied_clicks;
                others += tied_others;
            }
            if clicks * others > 0.0 {
                weighted_aucs += (clicks + others) * wins / (clicks * others);
                weight += clicks + others;
                users += 1;
            }
        }
        (weight > 0.0).then(|| Self {
            value: weighted_aucs / weight,
            users,
        })
    }
}

/// The rows of the users who have a click. Most users have none, and need not be sorted.
fn rows_of_clickers(predictions: &Predictions) -> Vec<UserRow> {
    let mut clickers = FxHashSet::default();
    for part in predictions.parts {
        let clicks = part.rows().filter(|row| row.is_click());
        clickers.extend(clicks.map(|row| part.chunk.users[row.index]));
    }
    clickers.remove(&NO_USER);

    let mut rows = Vec::new();
    for part in predictions.parts {
        for row in part.labelled_rows(predictions.negative) {
            let user = part.chunk.users[row.index];
            if clickers.contains(&user) {
                let weight = part.weight(row.index);
                let signed_weight = if row.is_click() { weight } else { -weight };
                rows.push(UserRow {
                    user,
                    score_key: to_key(row.score),
                    signed_weight: signed_weight.to_bits(),
                });
            }
        }
    }
    rows
}
