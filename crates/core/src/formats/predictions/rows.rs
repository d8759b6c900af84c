//! What is kept of a file of predictions: its rows, or past a limit fine buckets of them; and what adds up exactly.

use joblens_report::settings::ColumnRole as Role;
use joblens_report::text::counted;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::buckets::Buckets;
use super::chunk::{CLICK, Chunk, MINUS_ONE, Scored, ZERO, key_of, score_of};
use super::columns::Plan;
use super::sums::Sums;
use crate::source::Problems;

/// A fine bucket keeps a score's sign, its exponent and 11 bits: a width of 0.05% at most.
const DROPPED_BITS: u32 = 41;
/// Smaller scores share a bucket, which bounds the number of buckets.
const SMALLEST_SCORE: f64 = 1e-18;
pub(crate) const MAX_SEGMENTS: usize = 1000;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Model {
    pub name: String,
    /// By label.
    pub sums: [Sums; 3],
    pub buckets: Buckets,
    /// In place of the rows, once there are too many: a row for each fine bucket and label.
    pub folded: Option<Chunk>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Rows {
    pub(crate) plan: Plan,
    pub(crate) models: Vec<Model>,
    pub(crate) chunks: Vec<Chunk>,
    pub(crate) segment_names: Vec<String>,
    /// The weighted sum of the q column, by label.
    pub(crate) q: [f64; 3],
    /// Files of the same rows have the same least hash of an id.
    pub(crate) least_id: Option<u64>,
    pub(crate) skipped: u64,
}

impl Rows {
    pub(crate) fn new(plan: &Plan) -> Self {
        let model = |column: usize| Model {
            name: plan.names[column].clone(),
            sums: Default::default(),
            buckets: Buckets::new(plan.buckets),
            folded: None,
        };
        let models = [Role::Score, Role::SecondScore]
            .into_iter()
            .map_while(|role| plan.column(role))
            .map(model)
            .collect();
        Self {
            plan: plan.clone(),
            models,
            chunks: Vec::new(),
            segment_names: Vec::new(),
            q: [0.0; 3],
            least_id: None,
            skipped: 0,
        }
    }

    pub(crate) fn count(&self, label: u8) -> u64 {
        self.models
            .first()
            .map_or(0, |model| model.sums[usize::from(label)].rows as u64)
    }

    pub(crate) fn len(&self) -> u64 {
        self.count(ZERO) + self.count(CLICK) + self.count(MINUS_ONE)
    }

    pub(crate) fn is_consistent(&self) -> bool {
        let Plan {
            names,
            preview,
            buckets,
            ..
        } = &self.plan;
        let is_sound = |chunk: &Chunk, models: usize| {
            let Chunk {
                labels,
                scores,
                weights,
                squares,
                users,
                ids,
                segments,
            } = chunk;
            let optional = [
                weights.0.len(),
                squares.0.len(),
                users.0.len(),
                ids.0.len(),
                segments.0.len(),
            ];
            scores
                .iter()
                .take(models)
                .all(|scores| scores.0.len() == labels.0.len())
                && scores
                    .iter()
                    .flat_map(|scores| &scores.0)
                    .all(|score| score.is_finite())
                && weights
                    .0
                    .iter()
                    .chain(&squares.0)
                    .all(|weight| (0.0..f64::INFINITY).contains(weight))
                && optional
                    .iter()
                    .all(|length| [0, labels.0.len()].contains(length))
                && labels.0.iter().all(|label| *label <= MINUS_ONE)
                && segments
                    .0
                    .iter()
                    .all(|segment| usize::from(*segment) < self.segment_names.len())
        };
        let kept = [ZERO, CLICK, MINUS_ONE].map(|label| {
            self.chunks
                .iter()
                .map(|chunk| memchr::memchr_iter(label, &chunk.labels.0).count() as f64)
                .sum::<f64>()
        });
        let is_sound_model = |model: &Model| {
            let rows = model.sums.map(|sums| sums.rows);
            model.buckets.len() == *buckets
                && match &model.folded {
                    Some(chunk) => {
                        is_sound(chunk, 1)
                            && crate::source::are_counts(rows.map(|rows| rows as u64))
                    }
                    None => rows == kept,
                }
        };
        let has_all_ids =
            |chunk: &Chunk| self.least_id.is_none() || chunk.ids.0.len() == chunk.labels.0.len();
        Role::ALL
            .into_iter()
            .filter_map(|role| self.plan.column(role))
            .all(|column| column < names.len())
            && preview.iter().all(|row| row.len() >= names.len())
            && *buckets >= 2
            && self.models.len() <= 2
            && self.models.iter().all(is_sound_model)
            && self
                .chunks
                .iter()
                .all(|chunk| is_sound(chunk, self.models.len()) && has_all_ids(chunk))
    }

    pub(crate) fn is_folded(&self) -> bool {
        self.models.iter().any(|model| model.folded.is_some())
    }

    pub(crate) fn scored(&self, model: usize) -> Vec<Scored<'_>> {
        let folded = self.models[model]
            .folded
            .iter()
            .map(|chunk| chunk.scored(0));
        folded
            .chain(self.chunks.iter().map(|chunk| chunk.scored(model)))
            .collect()
    }

    pub(crate) fn push(&mut self, chunk: Chunk) {
        for (index, model) in self.models.iter_mut().enumerate() {
            for label in [ZERO, CLICK, MINUS_ONE]
                .into_iter()
                .filter(|label| chunk.labels.0.contains(label))
            {
                let sums = &mut model.sums[usize::from(label)];
                *sums = sums.with(Sums::of(chunk.scored(index), label));
            }
            model.buckets.add(chunk.scored(index));
        }
        self.least_id = self
            .least_id
            .into_iter()
            .chain(chunk.ids.0.iter().copied())
            .min();
        self.chunks.push(chunk);
        if self.len() > self.plan.most_rows {
            self.fold();
        }
    }

    /// Replaces the rows with fine buckets. Sums and Paddle's buckets stay exact.
    pub(crate) fn fold(&mut self) {
        if !self.chunks.is_empty() {
            self.fold_with(&[]);
        }
    }

    fn fold_with(&mut self, others: &[Model]) {
        for index in 0..self.models.len() {
            let mut buckets: FxHashMap<(u64, u8), [f64; 2]> = FxHashMap::default();
            let other = others
                .get(index)
                .and_then(|model| model.folded.as_ref())
                .map(|chunk| chunk.scored(0));
            for rows in self.scored(index).into_iter().chain(other) {
                for (row, label, score) in rows.rows() {
                    let score = if score.abs() < SMALLEST_SCORE {
                        SMALLEST_SCORE
                    } else {
                        score.clamp(-1e9, 1e9)
                    };
                    let bucket = buckets
                        .entry((key_of(score) >> DROPPED_BITS, label))
                        .or_default();
                    *bucket = [bucket[0] + rows.weight(row), bucket[1] + rows.square(row)];
                }
            }
            let (mut buckets, mut folded): (Vec<_>, _) =
                (buckets.into_iter().collect(), Chunk::default());
            buckets.sort_by_key(|(key, _)| *key);
            for ((key, label), [weight, square]) in buckets {
                folded.push(
                    label,
                    score_of((2 * key + 1) << (DROPPED_BITS - 1)),
                    weight,
                    square,
                );
            }
            self.models[index].folded = Some(folded);
        }
        self.chunks.clear();
    }

    pub(crate) fn segment(&mut self, name: &str) -> u16 {
        let name = if self.segment_names.len() < MAX_SEGMENTS
            || self.segment_names.iter().any(|known| known == name)
        {
            name
        } else {
            "(others)"
        };
        let position = self
            .segment_names
            .iter()
            .position(|known| known == name)
            .unwrap_or(self.segment_names.len());
        self.segment_names
            .extend((position == self.segment_names.len()).then(|| name.into()));
        position as u16
    }

    pub(crate) fn append(&mut self, mut later: Self) {
        let positions: Vec<u16> = later
            .segment_names
            .iter()
            .map(|name| self.segment(name))
            .collect();
        for segment in later
            .chunks
            .iter_mut()
            .flat_map(|chunk| &mut chunk.segments.0)
        {
            *segment = positions[usize::from(*segment)];
        }
        self.chunks.append(&mut later.chunks);
        for (model, later) in self.models.iter_mut().zip(&later.models) {
            model.sums = [0, 1, 2].map(|label| model.sums[label].with(later.sums[label]));
            model.buckets.merge(&later.buckets);
        }
        self.q = [0, 1, 2].map(|label| self.q[label] + later.q[label]);
        self.least_id = self.least_id.into_iter().chain(later.least_id).min();
        self.skipped += later.skipped;
        if self.len() > self.plan.most_rows || self.is_folded() || later.is_folded() {
            self.fold_with(&later.models);
        }
    }

    pub(crate) fn close(&mut self, problems: &mut Problems) -> Result<(), String> {
        if self.count(ZERO) > 0 && self.count(MINUS_ONE) > 0 {
            problems.of_file(format!(
                "left out as unlabelled, with -1 beside 0 and 1: {}",
                counted(self.count(MINUS_ONE), "row")
            ));
        }
        for name in &self.plan.unmet {
            problems.of_file(format!(
                "it has no column “{name}”, so one was guessed in its place"
            ));
        }
        if !self.plan.is_usable() {
            problems.of_file(
                "its label and score could not be guessed; name them in the CTR tab, or with --label and --score",
            );
        } else if self.len() == 0 {
            return Err("it has no row with a label and a score".into());
        }
        Ok(())
    }
}
