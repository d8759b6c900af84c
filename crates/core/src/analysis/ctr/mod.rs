//! Click-through-rate metrics, from rows of label and score or from Paddle's bucket arrays.

pub(crate) mod breakdown;
pub(crate) mod metrics;
pub(crate) mod paired;
pub(crate) mod ranking;
pub(crate) mod sets;
#[cfg(test)]
pub(crate) mod tests;

use crate::analysis::legacy::{leak, leaked};
use crate::formats::ParsedFile;
use joblens_report::Settings;
use std::sync::Arc;

use crate::formats::bucket_arrays::Arrays;
use crate::formats::predictions::rows::Rows;
use crate::formats::predictions::{buckets, chunk};

/// All models that the files hold.
pub(crate) struct Evaluation<'a> {
    pub files: &'a [(&'a str, &'a Rows)],
    pub sets: Vec<sets::Set<'a>>,
    pub pairs: Vec<paired::Pair>,
    /// Why some bucket arrays were left out.
    pub refusals: Vec<String>,
}

impl<'a> Evaluation<'a> {
    pub(crate) fn of(
        files: &'a [(&'a str, &'a Rows)],
        arrays: &[(&'a str, &'a Arrays)],
        settings: &Settings,
    ) -> Self {
        let mut sets = sets::of_rows(files, settings);
        let pairs = paired::pairs(&sets, settings);
        let (workers, mut refusals) = crate::formats::bucket_arrays::workers(arrays);
        sets.extend(sets::of_workers(workers, &mut refusals));
        Self {
            files,
            sets,
            pairs,
            refusals,
        }
    }
}

/// fleet_util's AUC and bucket error.
pub(crate) fn bucket_metrics(positives: &[f64], negatives: &[f64]) -> (f64, Option<f64>) {
    let buckets = buckets::Buckets::of_counts(positives, negatives);
    (buckets.auc(chunk::ZERO), buckets.error(chunk::ZERO))
}

// TEMPORARY: it must own its result.
pub(crate) struct Ctr {
    pub evaluation: Evaluation<'static>,
}

impl Ctr {
    pub(crate) fn new(files: &[Arc<ParsedFile>], settings: &Settings) -> Self {
        Self {
            evaluation: Evaluation::of(
                leaked::<crate::formats::predictions::PredictionsFormat>(files),
                leaked::<crate::formats::bucket_arrays::BucketsFormat>(files),
                settings,
            ),
        }
    }
}
