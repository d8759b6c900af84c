//! Two models on the same rows. What the rows have in common cancels, so a small difference can be told from chance.

use joblens_report::Settings;
use rustc_hash::FxHashMap;
use statrs::distribution::{ContinuousCDF, Normal};

use super::metrics::Grain;
use super::ranking::{Ranking, Spread};
use super::sets::Set;
use crate::common::stats::{Estimate, Z_95};
use crate::formats::predictions::chunk::{CLICK, Chunk, Scored};

const MAX_PAIRS: usize = 8;

pub(crate) struct Pair {
    /// Positions among the sets.
    pub base: usize,
    pub other: usize,
    pub rows: u64,
    /// Rows that only one has, that have an id twice, or whose labels differ.
    pub left_out: u64,
    /// The other's AUC less the base's.
    pub difference: Estimate,
    pub p: f64,
}

impl Pair {
    pub(crate) fn verdict(&self) -> &'static str {
        match self.difference.interval {
            Some([low, _]) if low > 0.0 => "better",
            Some([_, high]) if high < 0.0 => "worse",
            _ => "unclear",
        }
    }
}

/// Each set against the chosen one, or else against the first that has the same rows.
pub(crate) fn pairs(sets: &[Set], settings: &Settings) -> Vec<Pair> {
    let chosen = sets
        .iter()
        .position(|set| Some(set.name.as_str()) == settings.ctr.base_model.as_deref());
    let exact = || (0..sets.len()).filter(|position| sets[*position].metrics.grain == Grain::Rows);
    let pair = |other: usize| {
        let bases = exact().filter(|base| {
            chosen.map_or(*base < other, |chosen| *base == chosen && chosen != other)
        });
        bases.take(MAX_PAIRS).find_map(|base| {
            let (a, b) = (&sets[base], &sets[other]);
            let joined = if a.paths == b.paths {
                None
            } else {
                Some(join(a, b)?)
            };
            let sides = joined.as_ref().map_or_else(
                || [a.scored(), b.scored()],
                |chunk| [0, 1].map(|model| vec![chunk.scored(model)]),
            );
            let (difference, p) = compare(sides, a.negative)?;
            let counts = [a, b].map(|set| set.metrics.sums.rows as u64);
            let rows = joined.map_or(counts[0], |chunk| chunk.labels.0.len() as u64);
            (2 * rows >= counts[0].min(counts[1])).then_some(Pair {
                base,
                other,
                rows,
                left_out: counts[0] + counts[1] - 2 * rows,
                difference,
                p,
            })
        })
    };
    exact().filter_map(pair).take(MAX_PAIRS).collect()
}

/// The rows whose id each set has once, with the same label.
fn join(base: &Set, other: &Set) -> Option<Chunk> {
    [base, other]
        .iter()
        .flat_map(|set| &set.files)
        .all(|rows| rows.least_id.is_some())
        .then_some(())?;
    // Whether it is a click, its score, and how often each side has it.
    let mut others: FxHashMap<u64, (bool, f64, [u8; 2])> = FxHashMap::default();
    for (side, set) in [other, base].into_iter().enumerate() {
        for rows in set.scored() {
            for (row, label, score) in rows
                .rows()
                .filter(|row| row.1 == CLICK || row.1 == set.negative)
            {
                let count = &mut others
                    .entry(rows.chunk.ids.0[row])
                    .or_insert((label == CLICK, score, [0; 2]))
                    .2[side];
                *count = count.saturating_add(1);
            }
        }
    }
    let mut joined = Chunk::default();
    for rows in base.scored() {
        for (row, label, score) in rows
            .rows()
            .filter(|row| row.1 == CLICK || row.1 == base.negative)
        {
            if let Some((_, theirs, _)) = others
                .get(&rows.chunk.ids.0[row])
                .filter(|found| found.0 == (label == CLICK) && found.2 == [1, 1])
            {
                joined.push(label, score, rows.weight(row), rows.square(row));
                joined.scores[1].0.push(*theirs);
            }
        }
    }
    Some(joined)
}

/// DeLong's test: the spread of each row's placement under one model less that under the other.
fn compare(sides: [Vec<Scored>; 2], negative: u8) -> Option<(Estimate, f64)> {
    let rankings = sides.each_ref().map(|parts| Ranking::of(parts, negative));
    let value = rankings[1].auc()?.value - rankings[0].auc()?.value;
    let placements = rankings.each_ref().map(|ranking| {
        ranking
            .steps()
            .map(|step| ranking.placements(&step))
            .collect::<Vec<_>>()
    });
    let (mut spread, mut places) = ([Spread::default(); 2], [Vec::new(), Vec::new()]);
    for (base, other) in sides[0].iter().zip(&sides[1]) {
        rankings[0].place_all(base.scores, &mut places[0]);
        rankings[1].place_all(other.scores, &mut places[1]);
        for (row, label, _) in base
            .rows()
            .filter(|row| row.1 == CLICK || row.1 == negative)
        {
            let side = usize::from(label != CLICK);
            let [a, b] = [0, 1].map(|model| {
                placements[model][placements[model].len() - 1 - places[model][row] as usize][side]
            });
            spread[side].add(b - a - value, base.weight(row), base.square(row));
        }
    }
    let error = Spread::error(spread);
    let p = error.map_or(f64::NAN, |error| {
        if value == 0.0 {
            1.0
        } else {
            2.0 * Normal::standard().cdf(-(value / error).abs())
        }
    });
    Some((
        Estimate {
            value,
            interval: error.map(|error| [value - Z_95 * error, value + Z_95 * error]),
        },
        p,
    ))
}
