//! What is kept of a file of predictions: its rows or fine buckets of them, and its exact sums.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::buckets::Buckets;
use super::chunk::{Chunk, LABELS, Scored, from_key, to_key};
use super::plan::Plan;
use super::sums::Sums;

/// A fine bucket keeps a score's sign, its exponent and 11 bits: a width of 0.05% at most.
const DROPPED_BITS: u32 = 41;
/// Scores nearer to 0 than this share a fine bucket, which bounds the number of buckets.
const MIN_FOLDED_SCORE: f64 = 1e-18;
/// So do the scores on each side that are further from 0 than this.
const MAX_FOLDED_SCORE: f64 = 1e9;

/// A file has this many segments with names of their own.
pub(super) const MAX_SEGMENTS: usize = 1000;
/// The name that all further segments share.
pub(super) const OTHER_SEGMENTS: &str = "(others)";

/// One column of scores.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Model {
    pub name: String,
    /// The sums by label.
    pub sums: [Sums; LABELS.len()],
    /// They are absent while the rows are exact and fewer than the buckets would be.
    pub(super) buckets: Option<Buckets>,
    /// Once there are too many rows, this has a row for each fine bucket and label instead.
    pub(super) folded: Option<Chunk>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Rows {
    pub plan: Plan,
    pub models: Vec<Model>,
    /// The rows that are not folded. A clone shares them, since they may take gigabytes.
    pub chunks: Vec<Arc<Chunk>>,
    pub segment_names: Vec<String>,
    /// The weighted sum of the q column, by label.
    pub q: [f64; LABELS.len()],
    /// The least hash of an id, which is the same in files of the same rows.
    pub least_id: Option<u64>,
    /// The number of lines that were no row.
    pub skipped: u64,
}

impl Rows {
    pub(super) fn new(plan: &Plan) -> Self {
        let model = |name: &str| Model {
            name: name.into(),
            sums: Default::default(),
            buckets: None,
            folded: None,
        };
        let names = plan.scores.iter().map(|score| &*plan.names[score.column]);
        Self {
            plan: plan.clone(),
            models: names.map(model).collect(),
            chunks: Vec::new(),
            segment_names: Vec::new(),
            q: Default::default(),
            least_id: None,
            skipped: 0,
        }
    }

    /// The number of rows with this label.
    pub(crate) fn count(&self, label: u8) -> u64 {
        self.models
            .first()
            .map_or(0, |model| model.sums[usize::from(label)].rows as u64)
    }

    pub(crate) fn len(&self) -> u64 {
        LABELS.into_iter().map(|label| self.count(label)).sum()
    }

    pub(crate) fn has_ids(&self) -> bool {
        self.least_id.is_some()
    }

    pub(crate) fn is_folded(&self) -> bool {
        self.models.iter().any(|model| model.folded.is_some())
    }

    /// All that is known of one model's rows, folded or not.
    pub(crate) fn scored(&self, model: usize) -> Vec<Scored<'_>> {
        let folded = self.models[model]
            .folded
            .iter()
            .map(|chunk| chunk.scored(0));
        let exact = self.chunks.iter().map(|chunk| chunk.scored(model));
        folded.chain(exact).collect()
    }

    /// A copy without some rows, which `dropped` lists in order for each chunk. The rows must not
    /// be folded. The sum of q is not kept by row, so it is no longer known.
    pub(crate) fn without(&self, dropped: &[Vec<usize>]) -> Self {
        let mut rest = Self {
            segment_names: self.segment_names.clone(),
            q: [f64::NAN; LABELS.len()],
            skipped: self.skipped,
            ..Self::new(&self.plan)
        };
        for (chunk, dropped) in self.chunks.iter().zip(dropped) {
            if dropped.is_empty() {
                rest.push(Arc::clone(chunk));
            } else {
                let kept = (0..chunk.len()).filter(|row| dropped.binary_search(row).is_err());
                rest.push(chunk.select(&kept.collect::<Vec<_>>()));
            }
        }
        rest
    }

    pub(super) fn push(&mut self, chunk: impl Into<Arc<Chunk>>) {
        let chunk = chunk.into();
        for (index, model) in self.models.iter_mut().enumerate() {
            let part = chunk.scored(index);
            for (sums, label) in model.sums.iter_mut().zip(LABELS) {
                if chunk.labels.contains(&label) {
                    *sums = *sums + Sums::new(part, label);
                }
            }
            if let Some(buckets) = &mut model.buckets {
                buckets.add(part);
            }
        }
        self.least_id = chunk.ids.iter().copied().chain(self.least_id).min();
        self.chunks.push(chunk);
        if self.len() > self.plan.buckets as u64 {
            self.make_buckets();
        }
        if self.len() > self.plan.max_exact_rows {
            self.fold();
        }
    }

    /// Counts one model's rows into Paddle's buckets.
    pub(crate) fn count_into(&self, total: &mut Buckets, model: usize) {
        match &self.models[model].buckets {
            Some(own) => total.merge(own),
            None => self
                .scored(model)
                .into_iter()
                .for_each(|part| total.add(part)),
        }
    }

    /// Gives each model its own buckets, if it has none yet.
    pub(super) fn make_buckets(&mut self) {
        for model in 0..self.models.len() {
            if self.models[model].buckets.is_none() {
                let mut buckets = Buckets::new(self.plan.buckets);
                self.count_into(&mut buckets, model);
                self.models[model].buckets = Some(buckets);
            }
        }
    }

    /// Replaces the rows with fine buckets. The sums and Paddle's buckets stay exact.
    pub(crate) fn fold(&mut self) {
        if !self.chunks.is_empty() {
            self.fold_with(&[]);
        }
    }

    /// Folds the rows, together with what is already folded in a later range's models.
    fn fold_with(&mut self, later_models: &[Model]) {
        self.make_buckets();
        for index in 0..self.models.len() {
            let mut parts = self.scored(index);
            if let Some(chunk) = later_models
                .get(index)
                .and_then(|model| model.folded.as_ref())
            {
                parts.push(chunk.scored(0));
            }
            self.models[index].folded = Some(to_fine_buckets(&parts));
        }
        self.chunks.clear();
    }

    /// The position of a segment's name, which is added if it is new.
    pub(super) fn segment_position(&mut self, name: &str) -> u16 {
        if let Some(position) = self.segment_names.iter().position(|known| known == name) {
            return position as u16;
        }
        if self.segment_names.len() >= MAX_SEGMENTS && name != OTHER_SEGMENTS {
            return self.segment_position(OTHER_SEGMENTS);
        }
        self.segment_names.push(name.into());
        (self.segment_names.len() - 1) as u16
    }

    /// Takes the rows of the range that follows. Its chunks are moved.
    pub(super) fn append(&mut self, later: Self) {
        let is_any_folded = self.is_folded() || later.is_folded();
        self.make_buckets();
        let buckets = self.models.iter_mut().flat_map(|model| &mut model.buckets);
        for (index, buckets) in buckets.enumerate() {
            later.count_into(buckets, index);
        }
        let positions: Vec<u16> = later
            .segment_names
            .iter()
            .map(|name| self.segment_position(name))
            .collect();
        for mut chunk in later.chunks {
            if !chunk.segments.is_empty() {
                for segment in Arc::make_mut(&mut chunk).segments.iter_mut() {
                    *segment = positions[usize::from(*segment)];
                }
            }
            self.chunks.push(chunk);
        }
        for (model, later) in self.models.iter_mut().zip(&later.models) {
            for (sums, later) in model.sums.iter_mut().zip(later.sums) {
                *sums = *sums + later;
            }
        }
        for (q, later) in self.q.iter_mut().zip(later.q) {
            *q += later;
        }
        self.least_id = self.least_id.into_iter().chain(later.least_id).min();
        self.skipped += later.skipped;
        if is_any_folded || self.len() > self.plan.max_exact_rows {
            self.fold_with(&later.models);
        }
    }
}

/// The rows of one label in one fine bucket.
#[derive(Default)]
struct FineBucket {
    weight: f64,
    squared_weight: f64,
}

/// A row for each fine bucket and label, at the bucket's middle.
fn to_fine_buckets(parts: &[Scored]) -> Chunk {
    let mut buckets: FxHashMap<(u64, u8), FineBucket> = FxHashMap::default();
    for part in parts {
        for row in part.rows() {
            let score = if row.score.abs() < MIN_FOLDED_SCORE {
                MIN_FOLDED_SCORE
            } else {
                row.score.clamp(-MAX_FOLDED_SCORE, MAX_FOLDED_SCORE)
            };
            let bucket = buckets
                .entry((to_key(score) >> DROPPED_BITS, row.label))
                .or_default();
            bucket.weight += part.weight(row.index);
            bucket.squared_weight += part.squared_weight(row.index);
        }
    }
    let mut buckets: Vec<_> = buckets.into_iter().collect();
    buckets.sort_by_key(|(key, _)| *key);
    let mut folded = Chunk::default();
    for ((key, label), bucket) in buckets {
        let middle = from_key((2 * key + 1) << (DROPPED_BITS - 1));
        folded.push(label, middle, bucket.weight, bucket.squared_weight);
    }
    folded
}
