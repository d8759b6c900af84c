//! Exact ranks without sorting the rows. Clicks are few, so only they are sorted, and every other row is counted into
//! the place that it has among them.

use joblens_report::chart::Point;

use crate::common::stats::{Estimate, Z_95};
use crate::formats::predictions::chunk::{CLICK, Scored, key_of, score_of};

const CURVE_POINTS: f64 = 140.0;

/// Weights by place. Place 2k is between the clicks' distinct scores k - 1 and k, and place 2k + 1 is at score k.
pub(crate) struct Ranking {
    keys: Vec<u64>,
    /// For each cell of the keys' range, how many keys lie in the cells before it.
    cells: Vec<u32>,
    lowest: u64,
    shift: u32,
    /// For each distinct score, and for each place.
    clicks: Vec<f64>,
    others: Vec<f64>,
    /// The same of the squared weights; empty if all weights are 1.
    squares: [Vec<f64>; 2],
    /// Clicks, then others.
    pub totals: [f64; 2],
}

/// The rows at one place, with all above them.
pub(crate) struct Step {
    pub place: usize,
    pub clicks: f64,
    pub others: f64,
    pub clicks_above: f64,
    pub others_above: f64,
}

impl Ranking {
    /// `negative` is the label of rows without a click.
    pub(crate) fn of(parts: &[Scored], negative: u8) -> Self {
        let mut keys: Vec<u64> = Vec::new();
        for rows in parts {
            keys.extend(
                memchr::memchr_iter(CLICK, &rows.chunk.labels.0)
                    .map(|row| key_of(rows.scores[row])),
            );
        }
        keys.sort_unstable();
        let counts: Vec<f64> = keys
            .chunk_by(|a, b| a == b)
            .map(|ties| ties.len() as f64)
            .collect();
        keys.dedup();
        // The extremes may lie many powers of two from the rest.
        let [lowest, highest] = [
            keys.len() / 500,
            keys.len().saturating_sub(keys.len() / 500 + 1),
        ]
        .map(|at| keys.get(at).copied().unwrap_or(0));
        let shift = ((highest - lowest) / (2 * keys.len() as u64 + 1))
            .checked_ilog2()
            .map_or(0, |bits| bits + 1);
        let is_weighted = parts.iter().any(|rows| !rows.chunk.weights.0.is_empty());
        let (clicks, others) = (
            if is_weighted {
                vec![0.0; keys.len()]
            } else {
                counts
            },
            vec![0.0; 2 * keys.len() + 1],
        );
        let squares = if is_weighted {
            [clicks.clone(), others.clone()]
        } else {
            Default::default()
        };
        let cells = vec![0; ((highest - lowest) >> shift) as usize + 2];
        let mut ranking = Self {
            keys,
            cells,
            lowest,
            shift,
            clicks,
            others,
            squares,
            totals: [0.0; 2],
        };
        for index in 0..ranking.keys.len() {
            let cell = ranking.cell(ranking.keys[index]);
            ranking.cells[cell + 1] += 1;
        }
        for cell in 1..ranking.cells.len() {
            ranking.cells[cell] += ranking.cells[cell - 1];
        }
        if is_weighted {
            ranking.weigh(parts, negative);
        } else {
            ranking.count_others(parts, negative);
        }
        ranking.totals = [&ranking.clicks, &ranking.others].map(|weights| weights.iter().sum());
        ranking
    }

    fn weigh(&mut self, parts: &[Scored], negative: u8) {
        let mut places = Vec::new();
        for rows in parts {
            self.place_all(rows.scores, &mut places);
            for (row, (label, place)) in rows.chunk.labels.0.iter().zip(&places).enumerate() {
                let (side, at) = match *label {
                    CLICK => (0, *place as usize / 2),
                    _ if *label == negative => (1, *place as usize),
                    _ => continue,
                };
                *(if side == 0 {
                    &mut self.clicks[at]
                } else {
                    &mut self.others[at]
                }) += rows.weight(row);
                self.squares[side][at] += rows.square(row);
            }
        }
    }

    /// Like scores are collected first, so that each batch touches a part of the tables that fits in the cache.
    fn count_others(&mut self, parts: &[Scored], negative: u8) {
        const BATCH: usize = 1 << 14;
        let coarser = self.cells.len().ilog2().saturating_sub(6);
        let (mut batches, mut places) = (
            vec![Vec::new(); (self.cells.len() >> coarser) + 1],
            Vec::new(),
        );
        let mut count = |ranking: &mut Self, batch: &mut Vec<f64>| {
            ranking.place_all(batch, &mut places);
            for place in &places {
                ranking.others[*place as usize] += 1.0;
            }
            batch.clear();
        };
        for rows in parts {
            for (label, score) in rows.chunk.labels.0.iter().zip(rows.scores) {
                if *label == negative {
                    let batch = &mut batches[self.cell(key_of(*score)) >> coarser];
                    batch.push(*score);
                    if batch.len() == BATCH {
                        count(self, batch);
                    }
                }
            }
        }
        batches.iter_mut().for_each(|batch| count(self, batch));
    }

    #[inline(always)]
    fn cell(&self, key: u64) -> usize {
        (key.saturating_sub(self.lowest) >> self.shift).min(self.cells.len() as u64 - 2) as usize
    }

    /// In two passes, each of which can wait for the memory of many rows at once.
    pub(crate) fn place_all(&self, scores: &[f64], places: &mut Vec<u32>) {
        places.clear();
        places.extend(
            scores
                .iter()
                .map(|score| self.cells[self.cell(key_of(*score))]),
        );
        for (place, score) in places.iter_mut().zip(scores) {
            let (key, mut at) = (key_of(*score), *place as usize);
            match self
                .keys
                .get(at..)
                .and_then(|rest| rest.first_chunk::<4>())
                .filter(|near| near[3] > key)
            {
                Some(near) => {
                    at += usize::from(near[0] < key)
                        + usize::from(near[1] < key)
                        + usize::from(near[2] < key)
                }
                None => {
                    at += self.keys[at..self.cells[self.cell(key) + 1] as usize]
                        .partition_point(|other| *other < key)
                }
            }
            *place = 2 * at as u32 + u32::from(self.keys.get(at) == Some(&key));
        }
    }

    /// From the highest place down.
    pub(crate) fn steps(&self) -> impl Iterator<Item = Step> {
        let mut above = [0.0; 2];
        self.others
            .iter()
            .enumerate()
            .rev()
            .map(move |(place, &others)| {
                let clicks = if place % 2 == 1 {
                    self.clicks[place / 2]
                } else {
                    0.0
                };
                let step = Step {
                    place,
                    clicks,
                    others,
                    clicks_above: above[0],
                    others_above: above[1],
                };
                above = [above[0] + clicks, above[1] + others];
                step
            })
    }

    /// DeLong's terms: the share of others that a click there outscores, and of clicks that outscore another row there.
    pub(crate) fn placements(&self, step: &Step) -> [f64; 2] {
        [
            1.0 - (step.others_above + step.others / 2.0) / self.totals[1],
            (step.clicks_above + step.clicks / 2.0) / self.totals[0],
        ]
    }

    /// With DeLong's interval. Weights are taken for those of a sample, and not for counts of rows.
    pub(crate) fn auc(&self) -> Option<Estimate> {
        let [clicks, others] = self.totals;
        let value = self
            .steps()
            .map(|step| step.others * (step.clicks_above + step.clicks / 2.0))
            .sum::<f64>()
            / (clicks * others);
        let mut spread = [Spread::default(); 2];
        for step in self.steps() {
            let own = [(step.clicks, step.place / 2), (step.others, step.place)];
            for (side, (placement, (weight, at))) in self
                .placements(&step)
                .into_iter()
                .zip(own)
                .enumerate()
                .filter(|(_, (_, own))| own.0 > 0.0)
            {
                spread[side].add(
                    placement - value,
                    weight,
                    self.squares[side].get(at).copied().unwrap_or(weight),
                );
            }
        }
        let margin = Spread::error(spread).map(|error| Z_95 * error);
        (clicks > 0.0 && others > 0.0).then(|| Estimate {
            value,
            interval: margin.map(|margin| [(value - margin).max(0.0), (value + margin).min(1.0)]),
        })
    }

    /// How far the AUC could move if the ties were broken.
    pub(crate) fn tied_share(&self) -> f64 {
        self.steps()
            .map(|step| step.clicks * step.others)
            .sum::<f64>()
            / (2.0 * self.totals[0] * self.totals[1])
    }

    /// Average precision, and the ROC and precision-recall curves.
    pub(crate) fn curves(&self) -> (f64, Vec<Point>, Vec<Point>) {
        let (mut area, mut roc, mut recalls) = (0.0, vec![[0.0; 2]], Vec::<Point>::new());
        for step in self.steps() {
            let (clicks, others) = (
                step.clicks_above + step.clicks,
                step.others_above + step.others,
            );
            let (point, precision) = (
                [others / self.totals[1], clicks / self.totals[0]],
                clicks / (clicks + others),
            );
            if roc
                .last()
                .is_some_and(|last| point[0] + point[1] - last[0] - last[1] >= 2.0 / CURVE_POINTS)
            {
                roc.push(point);
            }
            if step.clicks > 0.0 {
                area += step.clicks * precision;
                if recalls
                    .last()
                    .is_none_or(|last| point[1] - last[0] >= 1.0 / CURVE_POINTS)
                    || clicks >= self.totals[0]
                {
                    recalls.push([point[1], precision]);
                }
            }
        }
        roc.push([1.0; 2]);
        (area / self.totals[0], roc, recalls)
    }

    /// The least scores of about each tenth of the rows, from the top. Rows between two clicks stay together.
    pub(crate) fn deciles(&self) -> Vec<f64> {
        let (mut edges, mut next) = (Vec::new(), 1.0);
        let tenth = (self.totals[0] + self.totals[1]) / 10.0;
        for step in self.steps().filter(|step| step.place > 0) {
            let reached = ((step.clicks_above + step.clicks + step.others_above + step.others)
                / tenth
                * (1.0 + 1e-12))
                .floor();
            if reached >= next && reached < 10.0 {
                edges.push(score_of(
                    self.keys[(step.place - 1) / 2] + u64::from(step.place % 2 == 0),
                ));
                next = reached + 1.0;
            }
        }
        edges
    }
}

/// The variance of a weighted mean, from each row's distance to it.
#[derive(Clone, Copy, Default)]
pub(crate) struct Spread {
    distances: f64,
    weight: f64,
    squares: f64,
}

impl Spread {
    pub(crate) fn add(&mut self, distance: f64, weight: f64, square: f64) {
        *self = Self {
            distances: self.distances + square * distance * distance,
            weight: self.weight + weight,
            squares: self.squares + square,
        };
    }

    /// The standard error of the sum of both means. It needs two rows on each side.
    pub(crate) fn error(sides: [Self; 2]) -> Option<f64> {
        let variance = |side: Self| {
            Some(side.weight.powi(2) - side.squares)
                .filter(|room| *room > 1e-9 * side.squares)
                .map(|room| side.distances / room)
        };
        Some((variance(sides[0])? + variance(sides[1])?).sqrt())
    }
}
