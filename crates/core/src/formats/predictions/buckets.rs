//! Paddle's buckets of scores, and the two metrics that fleet_util takes from them.

use serde::{Deserialize, Serialize};

use super::chunk::{CLICK, Chunk, LABELS, Scored, ZERO};
use super::column::Column;

/// fleet_util's `k_max_span`: a window of the bucket error spans at most this much of the scores.
const MAX_WINDOW_WIDTH: f64 = 0.01;
/// fleet_util's `k_relative_error_bound`: a window counts once its CTR is known this well.
const MAX_RELATIVE_NOISE: f64 = 0.05;

/// The weight of each label in each bucket.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Buckets {
    pub(super) weights: Column<[f64; LABELS.len()]>,
}

/// Neighbouring buckets, as the bucket error adds them up.
#[derive(Default)]
struct Window {
    /// The lower edge of its first bucket.
    start: f64,
    shows: f64,
    expected_clicks: f64,
    clicks: f64,
}

impl Buckets {
    pub(crate) fn new(count: usize) -> Self {
        Self {
            weights: vec![[0.0; LABELS.len()]; count].into(),
        }
    }

    /// Takes Paddle's `stat_pos` and `stat_neg`. The negatives get the label 0.
    pub(crate) fn from_counts(positives: &[f64], negatives: &[f64]) -> Self {
        let mut buckets = Self::new(positives.len().min(negatives.len()));
        for (index, weights) in buckets.weights.iter_mut().enumerate() {
            weights[usize::from(CLICK)] = positives[index];
            weights[usize::from(ZERO)] = negatives[index];
        }
        buckets
    }

    pub(crate) fn len(&self) -> usize {
        self.weights.len()
    }

    pub(super) fn add(&mut self, part: Scored) {
        let last = self.len() - 1;
        for row in part.rows() {
            // Paddle multiplies in 32 bits. In 64, scores near an edge land one bucket lower.
            let bucket = (row.score as f32 * last as f32) as usize;
            self.weights[bucket.min(last)][usize::from(row.label)] += part.weight(row.index);
        }
    }

    pub(crate) fn merge(&mut self, other: &Self) {
        let own = self.weights.as_flattened_mut();
        for (own, other) in own.iter_mut().zip(other.weights.as_flattened()) {
            *own += other;
        }
    }

    /// A row for each bucket and label, at the bucket's middle.
    pub(crate) fn to_chunk(&self) -> Chunk {
        let mut chunk = Chunk::default();
        for (index, weights) in self.weights.iter().enumerate() {
            let middle = ((index as f64 + 0.5) / (self.len() - 1) as f64).min(1.0);
            for label in [ZERO, CLICK] {
                let count = weights[usize::from(label)];
                if count > 0.0 {
                    chunk.push(label, middle, count, count);
                }
            }
        }
        chunk
    }

    /// The AUC, which is 0.5 for one class only, as fleet_util has it.
    pub(crate) fn auc(&self, negative: u8) -> f64 {
        let mut area = 0.0;
        let mut all_positives = 0.0;
        let mut all_negatives = 0.0;
        for weights in self.weights.iter().rev() {
            let positives = weights[usize::from(CLICK)];
            let negatives = weights[usize::from(negative)];
            area += negatives * (all_positives + positives / 2.0);
            all_positives += positives;
            all_negatives += negatives;
        }
        let pairs = all_positives * all_negatives;
        if pairs > 0.0 { area / pairs } else { 0.5 }
    }

    /// The mean relative error of the CTR, over narrow windows of scores with rows enough to tell.
    /// Gives `None` if no window has.
    pub(crate) fn error(&self, negative: u8) -> Option<f64> {
        let mut open: Option<Window> = None;
        let mut total_error = 0.0;
        let mut total_shows = 0.0;
        for (index, weights) in self.weights.iter().enumerate() {
            let edge = index as f64 / self.len() as f64;
            let clicks = weights[usize::from(CLICK)];
            let shows = clicks + weights[usize::from(negative)];
            let mut window = match open.take() {
                Some(window) if edge - window.start <= MAX_WINDOW_WIDTH => window,
                _ => Window {
                    start: edge,
                    ..Window::default()
                },
            };
            window.shows += shows;
            window.expected_clicks += edge * shows;
            window.clicks += clicks;
            let ctr = window.expected_clicks / window.shows;
            let noise = ((1.0 - ctr) / (ctr * window.shows)).sqrt();
            if window.expected_clicks > 0.0 && noise < MAX_RELATIVE_NOISE {
                total_error += (window.clicks / window.shows / ctr - 1.0).abs() * window.shows;
                total_shows += window.shows;
            } else {
                open = Some(window);
            }
        }
        (total_shows > 0.0).then(|| total_error / total_shows)
    }
}
