//! Predictions as scan files hold them.
//!
//! An array of three is by label: 0, 1 and -1. A column has these labels as the bytes 0, 1 and 2.

use std::sync::Arc;

use joblens_report::settings::ColumnRole as Role;
use serde::{Deserialize, Serialize};

use super::buckets::Buckets;
use super::chunk::{Chunk, LABELS, MAX_MODELS};
use super::column::Column;
use super::dialect::Dialect;
use super::plan::{MIN_BUCKETS, Plan};
use super::roles::Columns;
use super::rows::{Model, Rows};
use super::scores::{Reading, ScoreColumn};
use super::sums::Sums;
use crate::source::{Notation, are_counts};

/// The order in which the columns of the roles are stored.
const ROLES: [Role; 8] = [
    Role::Label,
    Role::Score,
    Role::SecondScore,
    Role::Q,
    Role::Weight,
    Role::User,
    Role::Id,
    Role::Segment,
];

#[derive(Serialize, Deserialize)]
pub(crate) struct StoredRows {
    plan: StoredPlan,
    models: Vec<StoredModel>,
    chunks: Vec<StoredChunk>,
    segment_names: Vec<String>,
    q: [f64; 3],
    least_id: Option<u64>,
    skipped: u64,
}

#[derive(Serialize, Deserialize)]
struct StoredPlan {
    dialect: StoredDialect,
    first_row: u64,
    header: Option<Vec<u8>>,
    names: Vec<String>,
    /// The column of each of `ROLES`.
    columns: [Option<usize>; 8],
    #[serde(default)]
    notations: Vec<StoredNotation>,
    preview: Vec<Vec<String>>,
    unmet: Vec<String>,
    buckets: usize,
    most_rows: u64,
    /// The column of each model. Without any, those of the two roles are read as they stand.
    #[serde(default)]
    scores: Vec<(usize, StoredReading)>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
enum StoredReading {
    Plain,
    ListOfLogits,
    LessLogit(usize),
    OfPredictedClass(usize),
}

#[derive(Serialize, Deserialize)]
enum StoredDialect {
    Delimited(u8),
    JsonLines,
    Dump,
}

#[derive(Serialize, Deserialize)]
enum StoredNotation {
    Unknown,
    Point,
    Comma,
}

#[derive(Serialize, Deserialize)]
struct StoredModel {
    name: String,
    sums: [StoredSums; 3],
    buckets: Column<[f64; 3]>,
    folded: Option<StoredChunk>,
}

#[derive(Serialize, Deserialize)]
struct StoredSums {
    rows: f64,
    outside: f64,
    weight: f64,
    predicted: f64,
    absolute: f64,
    squared: f64,
    logloss: f64,
    sigmoid: f64,
}

#[derive(Serialize, Deserialize)]
struct StoredChunk {
    labels: Column<u8>,
    /// A column for each model.
    scores: Vec<Column<f64>>,
    weights: Column<f64>,
    squares: Column<f64>,
    users: Column<u64>,
    ids: Column<u64>,
    segments: Column<u16>,
}

impl From<Rows> for StoredRows {
    fn from(mut rows: Rows) -> Self {
        rows.make_buckets();
        let chunks = rows.chunks.into_iter().map(Arc::unwrap_or_clone);
        Self {
            plan: rows.plan.into(),
            models: rows.models.into_iter().map(Into::into).collect(),
            chunks: chunks.map(Into::into).collect(),
            segment_names: rows.segment_names,
            q: rows.q,
            least_id: rows.least_id,
            skipped: rows.skipped,
        }
    }
}

impl StoredRows {
    pub(crate) fn restore(self) -> Option<Rows> {
        let is_possible = self.plan.is_possible()
            && are_counts([self.skipped])
            && self.models.len() <= MAX_MODELS
            && self.models.len() == self.plan.scores().len()
            && self.models.iter().all(|model| self.fits_model(model))
            && self.chunks.iter().all(|chunk| self.fits_exact_chunk(chunk));
        if !is_possible {
            return None;
        }
        let chunks = self.chunks.into_iter().map(Chunk::from);
        Some(Rows {
            plan: self.plan.into(),
            models: self.models.into_iter().map(Into::into).collect(),
            chunks: chunks.map(Arc::new).collect(),
            segment_names: self.segment_names,
            q: self.q,
            least_id: self.least_id,
            skipped: self.skipped,
        })
    }

    fn fits_model(&self, model: &StoredModel) -> bool {
        let rows = model.sums.each_ref().map(|sums| sums.rows);
        let has_possible_rows = match &model.folded {
            Some(chunk) => self.fits_chunk(chunk, 1) && are_counts(rows.map(|rows| rows as u64)),
            None => rows == LABELS.map(|label| self.count_exact_rows(label) as f64),
        };
        has_possible_rows && model.buckets.len() == self.plan.buckets
    }

    fn count_exact_rows(&self, label: u8) -> usize {
        self.chunks
            .iter()
            .map(|chunk| memchr::memchr_iter(label, &chunk.labels).count())
            .sum()
    }

    fn fits_exact_chunk(&self, chunk: &StoredChunk) -> bool {
        let has_all_ids = self.least_id.is_none() || chunk.ids.len() == chunk.labels.len();
        has_all_ids && self.fits_chunk(chunk, self.models.len())
    }

    /// Whether a chunk has whole columns of possible values, with scores for this many models.
    fn fits_chunk(&self, chunk: &StoredChunk, models: usize) -> bool {
        let rows = chunk.labels.len();
        let optional_lengths = [
            chunk.weights.len(),
            chunk.squares.len(),
            chunk.users.len(),
            chunk.ids.len(),
            chunk.segments.len(),
        ];
        let has_whole_columns = (models..=MAX_MODELS).contains(&chunk.scores.len())
            && chunk
                .scores
                .iter()
                .take(models)
                .all(|scores| scores.len() == rows)
            && optional_lengths
                .into_iter()
                .all(|length| length == 0 || length == rows);
        let mut scores = chunk.scores.iter().flat_map(|scores| scores.iter());
        let mut weights = chunk.weights.iter().chain(chunk.squares.iter());
        let is_segment = |segment: &u16| usize::from(*segment) < self.segment_names.len();
        has_whole_columns
            && chunk
                .labels
                .iter()
                .all(|label| usize::from(*label) < LABELS.len())
            && scores.all(|score| score.is_finite())
            && weights.all(|weight| (0.0..f64::INFINITY).contains(weight))
            && chunk.segments.iter().all(is_segment)
    }
}

impl StoredPlan {
    fn scores(&self) -> Vec<ScoreColumn> {
        let restore = |(column, reading)| ScoreColumn {
            column,
            reading: match reading {
                StoredReading::Plain => Reading::Plain,
                StoredReading::ListOfLogits => Reading::ListOfLogits,
                StoredReading::LessLogit(other) => Reading::LessLogit(other),
                StoredReading::OfPredictedClass(class) => Reading::OfPredictedClass(class),
            },
        };
        if self.scores.is_empty() {
            let [_, first, second, ..] = self.columns;
            let plain = |column: Option<usize>| Some(restore((column?, StoredReading::Plain)));
            return [first, second].into_iter().map_while(plain).collect();
        }
        self.scores.iter().copied().map(restore).collect()
    }

    fn is_possible(&self) -> bool {
        let width = self.names.len();
        let of_scores = self.scores().into_iter();
        let of_scores = of_scores.flat_map(|score| [Some(score.column), score.reading.companion()]);
        of_scores
            .chain(self.columns)
            .flatten()
            .all(|column| column < width)
            && self.preview.iter().all(|row| row.len() >= width)
            && self.buckets >= MIN_BUCKETS
    }
}

impl From<Plan> for StoredPlan {
    fn from(plan: Plan) -> Self {
        let store_notation = |notation| match notation {
            Notation::Unknown => StoredNotation::Unknown,
            Notation::Point => StoredNotation::Point,
            Notation::Comma => StoredNotation::Comma,
        };
        let store_score = |score: &ScoreColumn| {
            let reading = match score.reading {
                Reading::Plain => StoredReading::Plain,
                Reading::ListOfLogits => StoredReading::ListOfLogits,
                Reading::LessLogit(other) => StoredReading::LessLogit(other),
                Reading::OfPredictedClass(class) => StoredReading::OfPredictedClass(class),
            };
            (score.column, reading)
        };
        Self {
            scores: plan.scores.iter().map(store_score).collect(),
            dialect: match plan.dialect {
                Dialect::Delimited(separator) => StoredDialect::Delimited(separator),
                Dialect::JsonLines => StoredDialect::JsonLines,
                Dialect::Dump => StoredDialect::Dump,
            },
            first_row: plan.first_row,
            header: plan.header,
            names: plan.names,
            columns: ROLES.map(|role| plan.columns.get(role)),
            notations: plan.notations.into_iter().map(store_notation).collect(),
            preview: plan.preview,
            unmet: plan.missing_names,
            buckets: plan.buckets,
            most_rows: plan.max_exact_rows,
        }
    }
}

impl From<StoredPlan> for Plan {
    fn from(stored: StoredPlan) -> Self {
        let restore_notation = |notation| match notation {
            StoredNotation::Unknown => Notation::Unknown,
            StoredNotation::Point => Notation::Point,
            StoredNotation::Comma => Notation::Comma,
        };
        let mut columns = Columns::default();
        for (role, column) in ROLES.into_iter().zip(stored.columns) {
            columns.set(role, column);
        }
        Self {
            scores: stored.scores(),
            dialect: match stored.dialect {
                StoredDialect::Delimited(separator) => Dialect::Delimited(separator),
                StoredDialect::JsonLines => Dialect::JsonLines,
                StoredDialect::Dump => Dialect::Dump,
            },
            first_row: stored.first_row,
            header: stored.header,
            names: stored.names,
            columns,
            notations: stored.notations.into_iter().map(restore_notation).collect(),
            preview: stored.preview,
            missing_names: stored.unmet,
            buckets: stored.buckets,
            max_exact_rows: stored.most_rows,
        }
    }
}

impl From<Model> for StoredModel {
    fn from(model: Model) -> Self {
        Self {
            name: model.name,
            sums: model.sums.map(Into::into),
            buckets: model.buckets.map(|own| own.weights).unwrap_or_default(),
            folded: model.folded.map(Into::into),
        }
    }
}

impl From<StoredModel> for Model {
    fn from(stored: StoredModel) -> Self {
        Self {
            name: stored.name,
            sums: stored.sums.map(Into::into),
            buckets: Some(Buckets {
                weights: stored.buckets,
            }),
            folded: stored.folded.map(Into::into),
        }
    }
}

impl From<Sums> for StoredSums {
    fn from(sums: Sums) -> Self {
        Self {
            rows: sums.rows,
            outside: sums.rows_outside,
            weight: sums.weight,
            predicted: sums.score,
            absolute: sums.absolute_error,
            squared: sums.squared_error,
            logloss: sums.logloss,
            sigmoid: sums.sigmoid,
        }
    }
}

impl From<StoredSums> for Sums {
    fn from(stored: StoredSums) -> Self {
        Self {
            rows: stored.rows,
            rows_outside: stored.outside,
            weight: stored.weight,
            score: stored.predicted,
            absolute_error: stored.absolute,
            squared_error: stored.squared,
            logloss: stored.logloss,
            sigmoid: stored.sigmoid,
        }
    }
}

impl From<Chunk> for StoredChunk {
    fn from(chunk: Chunk) -> Self {
        Self {
            labels: chunk.labels,
            scores: chunk.scores.into(),
            weights: chunk.weights,
            squares: chunk.squared_weights,
            users: chunk.users,
            ids: chunk.ids,
            segments: chunk.segments,
        }
    }
}

impl From<StoredChunk> for Chunk {
    fn from(stored: StoredChunk) -> Self {
        let mut scores = stored.scores.into_iter();
        Self {
            labels: stored.labels,
            scores: std::array::from_fn(|_| scores.next().unwrap_or_default()),
            weights: stored.weights,
            squared_weights: stored.squares,
            users: stored.users,
            ids: stored.ids,
            segments: stored.segments,
        }
    }
}
