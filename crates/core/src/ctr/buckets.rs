//! The two metrics that Paddle's fleet_util takes from score buckets, with its arithmetic.

const COUNT: usize = 4096;

/// Positives and negatives in each bucket.
pub(super) struct Buckets(Vec<(f64, f64)>);

impl Buckets {
    pub(super) fn new() -> Self {
        Self(vec![(0.0, 0.0); COUNT])
    }

    /// The product is in 32 bits, as in Paddle's op; in 64, scores near an edge land one bucket lower.
    pub(super) fn add(&mut self, score: f64, positives: f64, negatives: f64) {
        let bucket = &mut self.0[((score as f32 * (COUNT - 1) as f32) as usize).min(COUNT - 1)];
        *bucket = (bucket.0 + positives, bucket.1 + negatives);
    }

    /// 0.5 for one class only, as fleet_util has it.
    pub(super) fn auc(&self) -> f64 {
        let (mut area, mut above, mut all_negatives) = (0.0, 0.0, 0.0);
        for (positives, negatives) in self.0.iter().rev() {
            area += negatives * (above + positives / 2.0);
            above += positives;
            all_negatives += negatives;
        }
        if above * all_negatives > 0.0 { area / (above * all_negatives) } else { 0.5 }
    }

    /// The mean relative error of the CTR, over narrow windows of scores with rows enough to tell. `None` if no window has.
    pub(super) fn error(&self) -> Option<f64> {
        const WIDEST_WINDOW: f64 = 0.01;
        const LARGEST_NOISE: f64 = 0.05;
        let (mut start, mut shows, mut expected, mut clicks) = (-1.0, 0.0, 0.0, 0.0);
        let (mut error, mut weight) = (0.0, 0.0);
        for (index, (positives, negatives)) in self.0.iter().enumerate() {
            let edge = index as f64 / COUNT as f64;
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
