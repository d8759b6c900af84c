//! One model's metrics over all of its rows.

use joblens_report::chart::Point;

use super::calibration::Calibration;
use super::distribution::{Decile, Distribution, HistogramBin};
use super::gauc::Gauc;
use super::if_finite;
use super::ranking::{Curves, Ranking};
use crate::common::stats::Estimate;
use crate::formats::predictions::{Buckets, Scored, Sums};

/// The rows that metrics are taken from.
pub(super) struct Predictions<'a> {
    pub parts: &'a [Scored<'a>],
    /// The label of rows without a click. Rows with the third label are left out.
    pub negative: u8,
    pub sums: ClassSums,
}

#[derive(Clone, Copy)]
pub(super) struct ClassSums {
    pub clicks: Sums,
    pub others: Sums,
}

impl ClassSums {
    pub(super) fn total(self) -> Sums {
        self.clicks + self.others
    }
}

/// How finely the scores are known.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Resolution {
    Exact,
    /// There were so many rows that they were folded.
    FineBuckets,
    /// Only Paddle's arrays were given.
    PaddleBuckets,
}

#[derive(Clone, Copy)]
pub(crate) enum BucketError {
    Value(f64),
    /// No window of scores has rows enough. fleet_util then says 0.
    TooFewRows,
    /// The scores are logits.
    Undefined,
}

/// A metric is absent where it is undefined, or cannot be known from what the files hold.
pub(crate) struct Metrics {
    pub resolution: Resolution,
    /// The sums of the clicks and the other rows together.
    pub(super) sums: Sums,
    /// The AUC at the resolution that the scores have.
    pub auc: Option<Estimate>,
    /// How far the AUC could move if tied scores were told apart.
    pub tied_share: f64,
    pub average_precision: Option<f64>,
    pub gauc: Option<Gauc>,
    pub logloss: Option<f64>,
    pub normalised_entropy: Option<f64>,
    pub actual_ctr: Option<f64>,
    pub predicted_ctr: Option<f64>,
    pub copc: Option<f64>,
    pub calibration_error: Option<f64>,
    pub mae: Option<f64>,
    pub rmse: Option<f64>,
    pub mean_q: Option<f64>,
    pub bucket_count: usize,
    pub bucket_auc: Option<f64>,
    pub bucket_error: BucketError,
    pub calibration: Option<Calibration>,
    pub roc: Vec<Point>,
    pub precision_recall: Vec<Point>,
    /// The tenths of the rows, from the highest scores down.
    pub deciles: Vec<Decile>,
    pub histogram: Vec<HistogramBin>,
}

impl Metrics {
    /// `q` is the weighted sum of the q column, if there is one.
    pub(super) fn new(
        predictions: &Predictions,
        resolution: Resolution,
        q: Option<f64>,
        buckets: &Buckets,
    ) -> Self {
        let negative = predictions.negative;
        let sums = predictions.sums.total();
        let ranking = Ranking::new(predictions.parts, negative);
        let Curves {
            average_precision,
            roc,
            precision_recall,
        } = ranking.curves();
        let Distribution { deciles, histogram } = Distribution::new(predictions, &ranking);

        // Logits are only ranked, so their means are NaN, and so is all that follows from one.
        let mean = |sum: f64| {
            if sums.has_logits() {
                f64::NAN
            } else {
                sum / sums.weight
            }
        };
        let ctr = predictions.sums.clicks.weight / sums.weight;
        let entropy = -(ctr * ctr.ln() + (1.0 - ctr) * (1.0 - ctr).ln());
        let decile_errors = deciles
            .iter()
            .map(|decile| (decile.clicks - decile.expected_clicks).abs());
        let bucket_error = if sums.has_logits() {
            BucketError::Undefined
        } else {
            buckets
                .error(negative)
                .map_or(BucketError::TooFewRows, BucketError::Value)
        };
        let mut metrics = Self {
            resolution,
            sums,
            auc: ranking.auc(),
            tied_share: ranking.tied_share(),
            average_precision: match resolution {
                Resolution::Exact | Resolution::FineBuckets => if_finite(average_precision),
                Resolution::PaddleBuckets => None,
            },
            gauc: match resolution {
                Resolution::Exact => Gauc::new(predictions),
                Resolution::FineBuckets | Resolution::PaddleBuckets => None,
            },
            logloss: if_finite(mean(sums.logloss)),
            normalised_entropy: if_finite(mean(sums.logloss) / entropy),
            actual_ctr: if_finite(ctr),
            predicted_ctr: if_finite(mean(sums.score)),
            copc: if_finite(ctr / mean(sums.score)),
            calibration_error: if_finite(mean(decile_errors.sum())),
            mae: if_finite(mean(sums.absolute_error)),
            rmse: if_finite(mean(sums.squared_error).sqrt()),
            mean_q: if_finite(mean(q.unwrap_or(sums.sigmoid))),
            bucket_count: buckets.len(),
            bucket_auc: (!sums.has_logits()).then(|| buckets.auc(negative)),
            bucket_error,
            calibration: None,
            roc,
            precision_recall,
            deciles,
            histogram,
        };
        metrics.calibration = Calibration::new(&metrics);
        metrics
    }

    pub(crate) fn rows(&self) -> u64 {
        self.sums.rows as u64
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.sums.rows == 0.0
    }

    pub(crate) fn has_logits(&self) -> bool {
        self.sums.has_logits()
    }

    /// The AUC, unless it is from Paddle's arrays, which are too coarse for it to be called exact.
    pub(crate) fn exact_auc(&self) -> Option<Estimate> {
        self.auc
            .filter(|_| self.resolution != Resolution::PaddleBuckets)
    }

    /// How far the AUC may be from that of the exact scores.
    pub(crate) fn auc_bound(&self) -> f64 {
        match self.resolution {
            Resolution::Exact => 0.0,
            Resolution::FineBuckets | Resolution::PaddleBuckets => self.tied_share,
        }
    }

    /// The bucketed AUC less the exact one.
    pub(crate) fn bucket_auc_error(&self) -> Option<f64> {
        Some(self.bucket_auc? - self.exact_auc()?.value)
    }

    /// What turns a weight into a number of rows of the mean weight.
    pub(crate) fn rows_per_weight(&self) -> f64 {
        self.sums.rows / self.sums.weight
    }

    /// For each tenth, the percentage of the rows up to its end, and its CTR over that of all rows.
    pub(crate) fn lift(&self) -> Vec<Point> {
        let Some(ctr) = self.actual_ctr else {
            return Vec::new();
        };
        let mut reached = 0.0;
        let mut points = Vec::new();
        for decile in &self.deciles {
            reached += decile.shows;
            points.push([
                100.0 * reached / self.sums.weight,
                decile.actual_ctr() / ctr,
            ]);
        }
        points
    }
}
