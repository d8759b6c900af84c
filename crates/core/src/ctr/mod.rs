//! Click-through-rate metrics, from rows of label and score or from Paddle's bucket arrays.

mod arrays;
mod breakdown;
mod buckets;
mod charts;
mod chunk;
mod columns;
mod dialect;
mod json;
mod metrics;
mod npy;
mod paired;
mod present;
mod ranking;
mod reader;
mod rows;
mod sets;
mod sums;
#[cfg(test)]
mod tests;

use joblens_report::Settings;

pub(crate) use self::arrays::{Arrays, ArraysPlan};
pub(crate) use self::columns::{Expectation, Miss, Plan};
pub(crate) use self::present::present;
pub(crate) use self::reader::Reader;
pub(crate) use self::rows::{MOST_EXACT_ROWS, Rows};

/// All models that the files hold.
pub(crate) struct Evaluation<'a> {
    files: &'a [(&'a str, &'a Rows)],
    sets: Vec<sets::Set<'a>>,
    pairs: Vec<paired::Pair>,
    /// Why some bucket arrays were left out.
    refusals: Vec<String>,
}

impl<'a> Evaluation<'a> {
    pub(crate) fn of(files: &'a [(&'a str, &'a Rows)], arrays: &[(&'a str, &'a Arrays)], settings: &Settings) -> Self {
        let mut sets = sets::of_rows(files, settings);
        let pairs = paired::pairs(&sets, settings);
        let (workers, mut refusals) = arrays::workers(arrays);
        sets.extend(sets::of_workers(workers, &mut refusals));
        Self { files, sets, pairs, refusals }
    }
}

/// fleet_util's AUC and bucket error.
pub(crate) fn bucket_metrics(positives: &[f64], negatives: &[f64]) -> (f64, Option<f64>) {
    let buckets = buckets::Buckets::of_counts(positives, negatives);
    (buckets.auc(chunk::ZERO), buckets.error(chunk::ZERO))
}
