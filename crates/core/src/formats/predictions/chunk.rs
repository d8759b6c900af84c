//! A stretch of rows, in columns.

use bytemuck::Pod;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Labels.
pub(crate) const ZERO: u8 = 0;
pub(crate) const CLICK: u8 = 1;
/// No click beside +1, but unlabelled beside 0 and 1.
pub(crate) const MINUS_ONE: u8 = 2;

/// Travels as its bytes, since a hundred million numbers are too many to write one by one.
#[derive(Clone, Default)]
pub(crate) struct Column<T>(pub Vec<T>);

impl<T: Pod> Serialize for Column<T> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.serialize_bytes(bytemuck::cast_slice(&self.0))
    }
}

impl<'a, T: Pod> Deserialize<'a> for Column<T> {
    fn deserialize<D: Deserializer<'a>>(input: D) -> Result<Self, D::Error> {
        <&[u8]>::deserialize(input).map(|bytes| Self(bytemuck::pod_collect_to_vec(bytes)))
    }
}

/// A column that the file lacks is empty.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Chunk {
    pub labels: Column<u8>,
    /// One for each model.
    pub scores: [Column<f64>; 2],
    pub weights: Column<f64>,
    /// Where a row stands for several: the sum of their squared weights.
    pub squares: Column<f64>,
    /// Hashes.
    pub users: Column<u64>,
    pub ids: Column<u64>,
    /// Positions among the file's segment names.
    pub segments: Column<u16>,
}

/// One model's view of a chunk.
#[derive(Clone, Copy)]
pub(crate) struct Scored<'a> {
    pub chunk: &'a Chunk,
    pub scores: &'a [f64],
}

impl Chunk {
    pub(crate) fn scored(&self, model: usize) -> Scored<'_> {
        Scored {
            chunk: self,
            scores: &self.scores[model].0,
        }
    }

    /// Adds a row of a first model that stands for rows of this total weight.
    pub(crate) fn push(&mut self, label: u8, score: f64, weight: f64, square: f64) {
        self.labels.0.push(label);
        self.scores[0].0.push(score);
        self.weights.0.push(weight);
        self.squares.0.push(square);
    }
}

impl Scored<'_> {
    #[inline]
    pub(crate) fn weight(&self, row: usize) -> f64 {
        self.chunk.weights.0.get(row).copied().unwrap_or(1.0)
    }

    #[inline]
    pub(crate) fn square(&self, row: usize) -> f64 {
        self.chunk
            .squares
            .0
            .get(row)
            .copied()
            .unwrap_or_else(|| self.weight(row).powi(2))
    }

    /// Each row's number, label and score.
    #[inline]
    pub(crate) fn rows(&self) -> impl Iterator<Item = (usize, u8, f64)> {
        self.chunk
            .labels
            .0
            .iter()
            .zip(self.scores)
            .enumerate()
            .map(|(row, (label, score))| (row, *label, *score))
    }
}

/// Whole numbers in the order of the scores.
#[inline(always)]
pub(crate) fn key_of(score: f64) -> u64 {
    let bits = score.to_bits();
    bits ^ ((bits as i64 >> 63) as u64 | 1 << 63)
}

pub(crate) fn score_of(key: u64) -> f64 {
    f64::from_bits(if key >> 63 == 1 { key ^ 1 << 63 } else { !key })
}
