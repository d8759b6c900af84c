//! One model's metrics over all of its rows.

use joblens_report::chart::Point;
use rustc_hash::FxHashSet;

use super::ranking::Ranking;
use crate::common::stats::Estimate;
use crate::formats::predictions::buckets::Buckets;
use crate::formats::predictions::chunk::{CLICK, Scored, key_of};
use crate::formats::predictions::sums::Sums;

const HISTOGRAM_BINS: usize = 40;

/// How finely the scores are known.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Grain {
    Rows,
    /// Too many rows were folded.
    FineBuckets,
    /// Only Paddle's arrays were given.
    Buckets,
}

/// Rows of neighbouring scores, by weight.
#[derive(Clone, Copy, Default)]
pub(crate) struct Bin {
    pub shows: f64,
    pub clicks: f64,
    pub expected: f64,
}

/// What comes of comparing scores. NaN stands for what is undefined.
pub(crate) struct Ranked {
    pub auc: Option<Estimate>,
    /// How far the AUC may be from the exact one, if the scores are in buckets.
    pub tied_share: f64,
    pub average_precision: f64,
    pub roc: Vec<Point>,
    pub precision_recall: Vec<Point>,
    /// From the highest scores down.
    pub deciles: Vec<Bin>,
    /// Each bin's middle, with its shares of the clicks and of the other rows.
    pub histogram: Vec<(f64, [f64; 2])>,
}

/// NaN stands for what is undefined or not known.
pub(crate) struct Metrics {
    pub grain: Grain,
    pub ranked: Ranked,
    /// Of clicks and other rows together.
    pub sums: Sums,
    pub clicks: f64,
    pub q: f64,
    pub buckets: usize,
    pub bucket_auc: f64,
    /// Absent for want of rows, where fleet_util says 0.
    pub bucket_error: Option<f64>,
    pub gauc: Option<Gauc>,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Gauc {
    pub value: f64,
    pub users: u64,
    pub rows: u64,
}

impl Metrics {
    /// `sums` are those of the clicks and of the other rows.
    pub(crate) fn of(
        parts: &[Scored],
        negative: u8,
        grain: Grain,
        sums: [Sums; 2],
        q: Option<f64>,
        buckets: &Buckets,
    ) -> Self {
        let total = sums[0].with(sums[1]);
        let has_users = grain == Grain::Rows
            && parts
                .iter()
                .all(|rows| rows.chunk.users.0.len() == rows.scores.len());
        Self {
            grain,
            ranked: Ranked::of(parts, negative, total.outside == 0.0),
            sums: total,
            clicks: sums[0].weight,
            q: q.unwrap_or(total.sigmoid),
            buckets: buckets.len(),
            bucket_auc: if total.outside == 0.0 {
                buckets.auc(negative)
            } else {
                f64::NAN
            },
            bucket_error: if total.outside == 0.0 {
                buckets.error(negative)
            } else {
                Some(f64::NAN)
            },
            gauc: has_users.then(|| gauc(parts, negative)).flatten(),
        }
    }

    pub(crate) fn has_logits(&self) -> bool {
        self.sums.outside > 0.0
    }

    /// Logits are only ranked.
    pub(crate) fn mean(&self, sum: f64) -> f64 {
        if self.has_logits() {
            f64::NAN
        } else {
            sum / self.sums.weight
        }
    }

    pub(crate) fn actual_ctr(&self) -> f64 {
        self.clicks / self.sums.weight
    }

    pub(crate) fn copc(&self) -> f64 {
        self.actual_ctr() / self.mean(self.sums.predicted)
    }

    pub(crate) fn normalised_entropy(&self) -> f64 {
        let ctr = self.actual_ctr();
        self.mean(self.sums.logloss) / -(ctr * ctr.ln() + (1.0 - ctr) * (1.0 - ctr).ln())
    }

    pub(crate) fn calibration_error(&self) -> f64 {
        self.mean(
            self.ranked
                .deciles
                .iter()
                .map(|bin| (bin.clicks - bin.expected).abs())
                .sum(),
        )
    }

    /// Paddle's arrays are too coarse for what is called exact.
    pub(crate) fn if_fine<T>(&self, value: T) -> Option<T> {
        (self.grain != Grain::Buckets).then_some(value)
    }

    pub(crate) fn exact_auc(&self) -> Option<Estimate> {
        self.if_fine(self.ranked.auc)?
    }
}

impl Ranked {
    fn of(parts: &[Scored], negative: u8, are_probabilities: bool) -> Self {
        let ranking = Ranking::of(parts, negative);
        let ((average_precision, roc, precision_recall), edges) =
            (ranking.curves(), ranking.deciles());
        // Keys are nearly the logarithm of a probability, which is the scale on which small CTRs show.
        let straight = |score: f64| {
            if are_probabilities {
                (key_of(score.max(1e-9)) >> 32) as f64
            } else {
                score.clamp(-40.0, 40.0)
            }
        };
        let (mut low, mut high) = (f64::MAX, f64::MIN);
        for score in parts.iter().flat_map(|rows| rows.scores) {
            (low, high) = (
                if *score < low { *score } else { low },
                if *score > high { *score } else { high },
            );
        }
        let (start, per_unit) = (
            straight(low),
            HISTOGRAM_BINS as f64 / (straight(high) - straight(low)).max(1e-9),
        );
        let (mut deciles, mut counts) = ([Bin::default(); 10], [[0.0; 2]; HISTOGRAM_BINS]);
        let mut bounds = [f64::MIN; 9];
        bounds[..edges.len()].copy_from_slice(&edges);
        for rows in parts {
            for (row, label, score) in rows
                .rows()
                .filter(|(_, label, _)| *label == CLICK || *label == negative)
            {
                let (weight, bin) = (
                    rows.weight(row),
                    &mut deciles[bounds
                        .iter()
                        .map(|edge| usize::from(score < *edge))
                        .sum::<usize>()],
                );
                *bin = Bin {
                    shows: bin.shows + weight,
                    clicks: bin.clicks + weight * f64::from(label == CLICK),
                    expected: bin.expected + weight * score,
                };
                counts
                    [(((straight(score) - start) * per_unit) as usize).min(HISTOGRAM_BINS - 1)]
                    [usize::from(label != CLICK)] += weight;
            }
        }
        let bin = |(index, counts): (usize, [f64; 2])| {
            let middle = start + (index as f64 + 0.5) / per_unit;
            let score = if are_probabilities {
                crate::formats::predictions::chunk::score_of((middle as u64) << 32)
            } else {
                middle
            };
            (
                score,
                [counts[0] / ranking.totals[0], counts[1] / ranking.totals[1]],
            )
        };
        Self {
            auc: ranking.auc(),
            tied_share: ranking.tied_share(),
            average_precision,
            roc,
            precision_recall,
            deciles: deciles.into_iter().filter(|bin| bin.shows > 0.0).collect(),
            histogram: counts
                .into_iter()
                .enumerate()
                .filter(|_| high > low)
                .map(bin)
                .collect(),
        }
    }
}

/// The mean of the users' own AUCs, by their weight. Users with one label only have none.
fn gauc(parts: &[Scored], negative: u8) -> Option<Gauc> {
    let clickers = parts.iter().flat_map(|rows| {
        rows.rows()
            .filter(|row| row.1 == CLICK)
            .map(|(row, ..)| rows.chunk.users.0[row])
    });
    // Rows without a user have the hash 0.
    let clickers: FxHashSet<u64> = clickers.filter(|user| *user != 0).collect();
    let mut sorted: Vec<[u64; 3]> = Vec::new();
    for rows in parts {
        let wanted = rows.rows().filter(|(row, label, _)| {
            (*label == CLICK || *label == negative) && clickers.contains(&rows.chunk.users.0[*row])
        });
        // The sign of a weight tells a click from another row.
        let signed = |row, label| {
            if label == CLICK {
                rows.weight(row)
            } else {
                -rows.weight(row)
            }
        };
        sorted.extend(wanted.map(|(row, label, score)| {
            [
                rows.chunk.users.0[row],
                key_of(score),
                signed(row, label).to_bits(),
            ]
        }));
    }
    sorted.sort_unstable();
    let (mut gauc, mut weight) = (Gauc::default(), 0.0);
    for own in sorted.chunk_by(|a, b| a[0] == b[0]) {
        let (mut wins, mut clicks, mut others) = (0.0, 0.0, 0.0);
        for tied in own.chunk_by(|a, b| a[1] == b[1]) {
            let [own_clicks, own_others] = [1.0, -1.0].map(|sign| {
                tied.iter()
                    .map(|row| (sign * f64::from_bits(row[2])).max(0.0))
                    .sum::<f64>()
            });
            (wins, clicks, others) = (
                wins + own_clicks * (others + own_others / 2.0),
                clicks + own_clicks,
                others + own_others,
            );
        }
        if clicks * others > 0.0 {
            gauc = Gauc {
                value: gauc.value + (clicks + others) * wins / (clicks * others),
                users: gauc.users + 1,
                rows: gauc.rows + own.len() as u64,
            };
            weight += clicks + others;
        }
    }
    (weight > 0.0).then_some(Gauc {
        value: gauc.value / weight,
        ..gauc
    })
}
