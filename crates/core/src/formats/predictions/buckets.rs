//! The two metrics that Paddle's fleet_util takes from score buckets, with its arithmetic.

use serde::{Deserialize, Serialize};

use super::chunk::{CLICK, Chunk, Column, Scored, ZERO};

/// The weight of each label in each bucket.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Buckets(Column<[f64; 3]>);

impl Buckets {
    pub(crate) fn new(count: usize) -> Self {
        Self(Column(vec![[0.0; 3]; count]))
    }

    pub(crate) fn of_counts(positives: &[f64], negatives: &[f64]) -> Self {
        Self(Column(
            positives
                .iter()
                .zip(negatives)
                .map(|(positives, negatives)| [*negatives, *positives, 0.0])
                .collect(),
        ))
    }

    pub(crate) fn len(&self) -> usize {
        self.0.0.len()
    }

    /// The product is in 32 bits, as in Paddle's op; in 64, scores near an edge land one bucket lower.
    pub(crate) fn add(&mut self, rows: Scored) {
        let last = self.len() - 1;
        for (row, label, score) in rows.rows() {
            self.0.0[((score as f32 * last as f32) as usize).min(last)][usize::from(label)] +=
                rows.weight(row);
        }
    }

    pub(crate) fn merge(&mut self, other: &Self) {
        self.0
            .0
            .as_flattened_mut()
            .iter_mut()
            .zip(other.0.0.as_flattened())
            .for_each(|(own, other)| *own += other);
    }

    /// A row for each bucket and label, at the bucket's middle.
    pub(crate) fn to_chunk(&self) -> Chunk {
        let mut chunk = Chunk::default();
        for (index, weights) in self.0.0.iter().enumerate() {
            for label in [ZERO, CLICK]
                .into_iter()
                .filter(|label| weights[usize::from(*label)] > 0.0)
            {
                let count = weights[usize::from(label)];
                chunk.push(
                    label,
                    ((index as f64 + 0.5) / (self.len() - 1) as f64).min(1.0),
                    count,
                    count,
                );
            }
        }
        chunk
    }

    /// Positives and negatives.
    fn pairs(&self, negative: u8) -> impl DoubleEndedIterator<Item = (f64, f64)> {
        self.0
            .0
            .iter()
            .map(move |weights| (weights[usize::from(CLICK)], weights[usize::from(negative)]))
    }

    /// 0.5 for one class only, as fleet_util has it.
    pub(crate) fn auc(&self, negative: u8) -> f64 {
        let (mut area, mut above, mut all_negatives) = (0.0, 0.0, 0.0);
        for (positives, negatives) in self.pairs(negative).rev() {
            area += negatives * (above + positives / 2.0);
            above += positives;
            all_negatives += negatives;
        }
        if above * all_negatives > 0.0 {
            area / (above * all_negatives)
        } else {
            0.5
        }
    }

    /// The mean relative error of the CTR, over narrow windows of scores with rows enough to tell. `None` if no window has.
    pub(crate) fn error(&self, negative: u8) -> Option<f64> {
        const WIDEST_WINDOW: f64 = 0.01;
        const LARGEST_NOISE: f64 = 0.05;
        let (mut start, mut shows, mut expected, mut clicks) = (-1.0, 0.0, 0.0, 0.0);
        let (mut error, mut weight) = (0.0, 0.0);
        for (index, (positives, negatives)) in self.pairs(negative).enumerate() {
            let edge = index as f64 / self.len() as f64;
            if (edge - start).abs() > WIDEST_WINDOW {
                (start, shows, expected, clicks) = (edge, 0.0, 0.0, 0.0);
            }
            shows += positives + negatives;
            expected += edge * (positives + negatives);
            clicks += positives;
            let ctr: f64 = expected / shows;
            if expected > 0.0 && ((1.0 - ctr) / (ctr * shows)).sqrt() < LARGEST_NOISE {
                error += (clicks / shows / ctr - 1.0).abs() * shows;
                weight += shows;
                start = -1.0;
            }
        }
        (weight > 0.0).then(|| error / weight)
    }
}
