//! A model's metrics by worker or by segment, and the part that stands out.

use std::collections::BTreeMap;

use statrs::distribution::{ContinuousCDF, Normal};

use super::ranking::Ranking;
use crate::common::stats::{Estimate, Z_95, median};
use crate::formats::predictions::chunk::{CLICK, Chunk, Scored};
use crate::formats::predictions::rows::Rows;
use crate::formats::predictions::sums::Sums;

/// A part that is off by less is no news, however sure that is.
const SMALLEST_AUC_GAP: f64 = 0.02;
const SMALLEST_COPC_GAP: f64 = 0.1;

pub(crate) struct Part {
    pub name: String,
    pub rows: u64,
    pub auc: Option<Estimate>,
    pub ctr: f64,
    pub copc: f64,
    clicks: f64,
}

pub(crate) struct Breakdown {
    /// "worker", or the segment column's name.
    pub by: String,
    pub parts: Vec<Part>,
    pub outlier: Option<Outlier>,
}

pub(crate) struct Outlier {
    pub position: usize,
    pub metric: &'static str,
    pub own: f64,
    pub usual: f64,
}

impl Part {
    pub(crate) fn of(
        name: &str,
        parts: &[Scored],
        negative: u8,
        [clicks, others]: [Sums; 2],
    ) -> Self {
        let total = clicks.with(others);
        let copc = if total.outside == 0.0 {
            clicks.weight / total.predicted
        } else {
            f64::NAN
        };
        let (rows, auc, ctr) = (
            total.rows as u64,
            Ranking::of(parts, negative).auc(),
            clicks.weight / total.weight,
        );
        Self {
            name: name.into(),
            rows,
            auc,
            ctr,
            copc,
            clicks: clicks.rows,
        }
    }
}

impl Breakdown {
    pub(crate) fn of(by: &str, parts: Vec<Part>) -> Option<Self> {
        // Two tests of each part together raise a false alarm once in a hundred.
        let limit = Normal::standard().inverse_cdf(1.0 - 0.01 / (4 * parts.len().max(1)) as f64);
        let usual = |position: usize, value: &dyn Fn(&Part) -> Option<f64>| {
            let others = parts
                .iter()
                .enumerate()
                .filter(|(other, _)| *other != position);
            median(
                &others
                    .filter_map(|(_, part)| value(part))
                    .filter(|value| value.is_finite())
                    .collect::<Vec<_>>(),
            )
        };
        let auc_error = |part: &Part| {
            part.auc?
                .interval
                .map(|[low, high]| (high - low) / (2.0 * Z_95))
                .filter(|_| part.clicks >= 20.0)
        };
        let mut found: Vec<(f64, Outlier)> = Vec::new();
        // The others' median has an error of its own.
        let room = (parts.len() as f64 - 1.0).sqrt();
        for (position, part) in parts.iter().enumerate() {
            let (own, auc) = (
                part.auc.map_or(f64::NAN, |auc| auc.value),
                usual(position, &|part| Some(part.auc?.value)),
            );
            let error = auc_error(part).map_or(f64::NAN, |error| {
                error.hypot(usual(position, &auc_error) / room)
            });
            if (own - auc).abs() >= SMALLEST_AUC_GAP {
                // Of two that differ, the worse is the one to look at.
                found.push((
                    (own - auc).abs() / error * if own < auc { 1.001 } else { 1.0 },
                    Outlier {
                        position,
                        metric: "AUC",
                        own,
                        usual: auc,
                    },
                ));
            }
            let copc = usual(position, &|part| Some(part.copc));
            // Clicks are counts, so their square root has a spread of a half.
            let due = if part.copc > 0.0 {
                part.clicks / part.copc * copc
            } else {
                f64::NAN
            };
            let distance = 2.0 * (part.clicks.sqrt() - due.sqrt()).abs()
                / (1.0 + due / usual(position, &|part| Some(part.clicks)) / (room * room)).sqrt();
            if (part.copc / copc - 1.0).abs() >= SMALLEST_COPC_GAP
                && (part.copc - 1.0).abs() > (copc - 1.0).abs()
            {
                found.push((
                    distance,
                    Outlier {
                        position,
                        metric: "COPC",
                        own: part.copc,
                        usual: copc,
                    },
                ));
            }
        }
        let outlier = found
            .into_iter()
            .filter(|(distance, _)| *distance > limit)
            .max_by(|a, b| a.0.total_cmp(&b.0))
            .map(|(_, outlier)| outlier);
        (parts.len() > 1).then(|| Self {
            by: by.into(),
            parts,
            outlier,
        })
    }

    pub(crate) fn by_segment(
        column: &str,
        files: &[&Rows],
        model: usize,
        negative: u8,
    ) -> Option<Self> {
        let mut segments: BTreeMap<&str, Chunk> = BTreeMap::new();
        for file in files {
            for rows in file.chunks.iter().map(|chunk| chunk.scored(model)) {
                for ((row, label, score), segment) in rows.rows().zip(&rows.chunk.segments.0) {
                    let chunk = segments
                        .entry(&file.segment_names[usize::from(*segment)])
                        .or_default();
                    chunk.labels.0.push(label);
                    chunk.scores[0].0.push(score);
                    chunk.weights.0.extend(rows.chunk.weights.0.get(row));
                }
            }
        }
        let part = |(name, chunk): (&str, Chunk)| {
            let rows = chunk.scored(0);
            Part::of(
                if name.is_empty() { "(empty)" } else { name },
                &[rows],
                negative,
                [CLICK, negative].map(|label| Sums::of(rows, label)),
            )
        };
        let mut parts: Vec<Part> = segments.into_iter().map(part).collect();
        parts.sort_by(|a, b| joblens_report::text::natural_order(&a.name, &b.name));
        Self::of(column, parts)
    }
}
