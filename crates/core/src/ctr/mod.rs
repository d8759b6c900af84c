//! Click-through-rate metrics from rows of label and score.

mod buckets;
mod columns;
mod metrics;
mod present;
mod rows;
mod sets;
#[cfg(test)]
mod tests;

pub(crate) use self::columns::{Miss, Plan};
pub(crate) use self::metrics::Metrics;
pub(crate) use self::present::present;
pub(crate) use self::rows::{Reader, Rows};
pub(crate) use self::sets::{Set, sets};
