//! Exact metrics, in one walk down the distinct scores. So they cannot depend on the order or the split of the rows.

use joblens_report::chart::Point;

use super::Rows;
use super::buckets::Buckets;
use super::rows::Class;
use crate::stats::{Estimate, Z_95};

const CALIBRATION_BINS: f64 = 10.0;
const ROC_POINTS: f64 = 140.0;

pub(crate) struct Metrics {
    pub count: u64,
    pub actual_ctr: Option<f64>,
    /// Undefined with one class only.
    pub auc: Option<Estimate>,
    pub average_precision: Option<f64>,
    /// Absent when the scores are logits.
    pub probabilities: Option<Probabilities>,
    pub(super) is_weighted: bool,
    pub(super) has_minus_one_negatives: bool,
    pub(super) roc: Vec<Point>,
    pub(super) calibration: Vec<Bin>,
}

pub(crate) struct Probabilities {
    pub bucket_auc: f64,
    /// Absent for want of rows, where fleet_util says 0.
    pub bucket_error: Option<f64>,
    pub logloss: f64,
    pub mae: f64,
    pub rmse: f64,
    pub predicted_ctr: f64,
    pub copc: Option<f64>,
    pub mean_q: f64,
}

/// Rows of neighbouring scores, by weight.
#[derive(Clone, Copy, Default)]
pub(super) struct Bin {
    pub shows: f64,
    pub clicks: f64,
    pub expected: f64,
}

/// One class of all files, by rising score.
struct Sorted {
    scores: Vec<f64>,
    weights: Vec<f64>,
    total: f64,
}

impl Sorted {
    fn of(classes: &[&Class]) -> Self {
        let mut scores: Vec<f64> = classes.iter().map(|class| class.scores.as_slice()).collect::<Vec<_>>().concat();
        if classes.iter().all(|class| class.weights.is_empty()) {
            scores.sort_by(f64::total_cmp);
            return Self { total: scores.len() as f64, scores, weights: Vec::new() };
        }
        let weights = classes
            .iter()
            .flat_map(|class| (0..class.scores.len()).map(|row| class.weights.get(row).copied().unwrap_or(1.0)));
        let mut rows: Vec<(f64, f64)> = scores.into_iter().zip(weights).collect();
        rows.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
        let (scores, weights): (Vec<f64>, Vec<f64>) = rows.into_iter().unzip();
        Self { total: weights.iter().sum(), scores, weights }
    }

    fn highest(&self) -> Option<f64> {
        self.scores.last().copied()
    }

    /// Removes the rows of the highest score if it is `score`, and gives their weight.
    fn take(&mut self, score: f64) -> f64 {
        let mut weight = 0.0;
        while self.scores.pop_if(|last| *last == score).is_some() {
            weight += self.weights.pop().unwrap_or(1.0);
        }
        weight
    }
}

#[derive(Default)]
struct Sums {
    /// Of each negative's share of positives above it, and each positive's share of negatives below: DeLong's terms.
    placements: f64,
    negative_squares: f64,
    positive_squares: f64,
    precision: f64,
    logloss: f64,
    absolute: f64,
    squared: f64,
    predicted: f64,
    q: f64,
}

impl Metrics {
    pub(super) fn of(files: &[&Rows]) -> Self {
        let has_zeros = files.iter().any(|rows| !rows.zeros.scores.is_empty());
        let positive_classes: Vec<&Class> = files.iter().map(|rows| &rows.positives).collect();
        let negative_classes: Vec<&Class> =
            files.iter().map(|rows| if has_zeros { &rows.zeros } else { &rows.minus_ones }).collect();
        let (mut positives, mut negatives) = (Sorted::of(&positive_classes), Sorted::of(&negative_classes));
        let (m, n) = (positives.total, negatives.total);
        let count = (positives.scores.len() + negatives.scores.len()) as u64;
        let is_weighted = !positives.weights.is_empty() || !negatives.weights.is_empty();
        let ends = [&positives, &negatives].map(|class| [class.scores.first(), class.scores.last()]);
        let are_probabilities =
            m + n > 0.0 && ends.into_iter().flatten().flatten().all(|score| (0.0..=1.0).contains(score));

        let (mut sums, mut buckets) = (Sums::default(), Buckets::new());
        let (mut roc, mut calibration) = (vec![[0.0, 0.0]], vec![Bin::default()]);
        let (mut positives_above, mut negatives_above) = (0.0, 0.0);
        while let Some(score) = positives.highest().into_iter().chain(negatives.highest()).reduce(f64::max) {
            let (clicks, misses) = (positives.take(score), negatives.take(score));
            let (above, below) = ((positives_above + clicks / 2.0) / m, 1.0 - (negatives_above + misses / 2.0) / n);
            sums.placements += misses * above;
            sums.negative_squares += misses * above * above;
            sums.positive_squares += clicks * below * below;
            let is_bin_full =
                positives_above + negatives_above >= calibration.len() as f64 * (m + n) / CALIBRATION_BINS;
            positives_above += clicks;
            negatives_above += misses;
            if clicks > 0.0 {
                sums.precision += clicks * positives_above / (positives_above + negatives_above);
            }
            let point = [negatives_above / n, positives_above / m];
            if roc.last().is_some_and(|last| point[0] + point[1] - last[0] - last[1] >= 2.0 / ROC_POINTS) {
                roc.push(point);
            }
            if are_probabilities {
                sums.add_probability(score, clicks, misses);
                buckets.add(score, clicks, misses);
                calibration.extend(is_bin_full.then(Bin::default));
                if let Some(bin) = calibration.last_mut() {
                    *bin = Bin {
                        shows: bin.shows + clicks + misses,
                        clicks: bin.clicks + clicks,
                        expected: bin.expected + score * (clicks + misses),
                    };
                }
            }
        }
        roc.push([1.0, 1.0]);
        calibration.retain(|bin| bin.shows > 0.0);
        calibration.reverse();
        if files.iter().all(|rows| rows.has_q) {
            sums.q = positive_classes.iter().chain(&negative_classes).map(|class| class.q).sum();
        }
        Self {
            count,
            actual_ctr: (m + n > 0.0).then(|| m / (m + n)),
            auc: (m > 0.0 && n > 0.0).then(|| sums.auc(m, n, is_weighted)),
            average_precision: (m > 0.0).then(|| sums.precision / m),
            probabilities: are_probabilities.then(|| Probabilities {
                bucket_auc: buckets.auc(),
                bucket_error: buckets.error(),
                logloss: sums.logloss / (m + n),
                mae: sums.absolute / (m + n),
                rmse: (sums.squared / (m + n)).sqrt(),
                predicted_ctr: sums.predicted / (m + n),
                copc: (sums.predicted > 0.0).then(|| m / sums.predicted),
                mean_q: sums.q / (m + n),
            }),
            is_weighted,
            has_minus_one_negatives: !has_zeros && n > 0.0,
            roc,
            calibration,
        }
    }
}

impl Sums {
    fn add_probability(&mut self, score: f64, clicks: f64, misses: f64) {
        let clipped = score.clamp(f64::EPSILON, 1.0 - f64::EPSILON);
        for (weight, likelihood) in [(clicks, clipped), (misses, 1.0 - clipped)] {
            if weight > 0.0 {
                self.logloss -= weight * likelihood.ln();
            }
        }
        self.absolute += clicks * (1.0 - score) + misses * score;
        self.squared += clicks * (1.0 - score).powi(2) + misses * score * score;
        self.predicted += (clicks + misses) * score;
        // Paddle's q is the sigmoid of what is already a probability.
        self.q += (clicks + misses) / (1.0 + (-score).exp());
    }

    /// With DeLong's interval, which does not hold for weighted rows.
    fn auc(&self, m: f64, n: f64, is_weighted: bool) -> Estimate {
        let value = self.placements / n;
        let variance_of_mean = |squares: f64, count: f64| (squares / count - value * value).max(0.0) / (count - 1.0);
        let margin =
            Z_95 * (variance_of_mean(self.positive_squares, m) + variance_of_mean(self.negative_squares, n)).sqrt();
        let is_honest = !is_weighted && m >= 2.0 && n >= 2.0;
        Estimate { value, interval: is_honest.then(|| [(value - margin).max(0.0), (value + margin).min(1.0)]) }
    }
}
