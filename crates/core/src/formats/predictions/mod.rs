//! TODO

mod format;

pub(crate) use self::format::PredictionsFormat;

pub(crate) mod buckets;
pub(crate) mod chunk;
pub(crate) mod columns;
pub(crate) mod dialect;
pub(crate) mod reader;
pub(crate) mod rows;
pub(crate) mod sums;
