//! Click-through-rate metrics, from rows of label and score or from Paddle's bucket arrays.
//!
//! The files of predictions and of bucket arrays go in, and are grouped into a [`Set`] for each
//! model. Out come each set's [`Metrics`], its breakdowns by worker and by segment, and a [`Pair`]
//! for every two models that can be tested on the same rows.

mod breakdown;
mod calibration;
#[cfg(test)]
mod column_tests;
mod contest;
mod delong;
mod distribution;
mod fingerprint;
mod gauc;
mod grouping;
mod join;
mod loose_arrays;
mod metrics;
mod paired;
mod ranking;
mod remarks;
mod repeats;
mod sets;
mod shard_names;
#[cfg(test)]
mod shard_tests;
mod tenths;
#[cfg(test)]
mod tests;
mod workers;

use std::sync::Arc;

use joblens_report::Settings;

pub(crate) use self::breakdown::{Breakdown, Dimension, OutlierMetric, Part};
pub(crate) use self::calibration::{Calibration, CalibrationVerdict};
pub(crate) use self::contest::Contest;
pub(crate) use self::distribution::HistogramBin;
pub(crate) use self::loose_arrays::Stray;
pub(crate) use self::metrics::{BucketError, Metrics, Resolution};
pub(crate) use self::paired::{Conflict, Matching, Pair, PairVerdict};
pub(crate) use self::remarks::Remark;
pub(crate) use self::sets::Set;
pub(crate) use self::workers::{Refusal, RefusalReason};
use crate::formats::bucket_arrays::BucketsFormat;
use crate::formats::prediction_arrays::ArraysFormat;
use crate::formats::predictions::{Buckets, PredictionsFormat, Rows, ZERO};
use crate::formats::{File, ParsedFile, files_of};

/// All models that the files hold.
pub(crate) struct Ctr {
    /// The files of predictions, also those whose label and score are not known.
    pub files: Vec<File<Rows>>,
    /// The sets of rows, and then those of bucket arrays.
    pub sets: Vec<Set>,
    pub pairs: Vec<Pair>,
    pub conflicts: Vec<Conflict>,
    pub contests: Vec<Contest>,
    /// The user or a name says which model is the base.
    pub has_stated_base: bool,
    /// The arrays of labels without scores, and of scores without labels.
    pub strays: Vec<Stray>,
    /// The bucket arrays that were left out, or kept apart from their set.
    pub refusals: Vec<Refusal>,
}

impl Ctr {
    pub(crate) fn new(files: &[Arc<ParsedFile>], settings: &Settings) -> Self {
        let mut predictions = files_of::<PredictionsFormat>(files);
        let mut strays = Vec::new();
        let of_arrays = files_of::<ArraysFormat>(files);
        predictions.extend(loose_arrays::tables(&of_arrays, settings, &mut strays));
        let mut sets = grouping::sets_of_rows(&predictions, settings);
        let comparisons = paired::compare(&sets, settings);

        let arrays = files_of::<BucketsFormat>(files);
        let mut refusals = Vec::new();
        let workers = workers::join(&arrays, &mut refusals);
        sets.extend(grouping::sets_of_workers(workers, &mut refusals));
        Self {
            files: predictions,
            contests: contest::contests(&sets, &comparisons.pairs),
            has_stated_base: paired::has_stated_base(&sets, settings),
            sets,
            pairs: comparisons.pairs,
            conflicts: comparisons.conflicts,
            strays,
            refusals,
        }
    }

    /// The files that give no row with the columns that they have been given.
    pub(crate) fn files_without_rows(&self) -> impl Iterator<Item = &File<Rows>> {
        let files = self.files.iter();
        files.filter(|file| file.content.len() == 0 && !file.content.plan.is_empty_part())
    }

    /// The only two sets, if they are of one size, and so likely meant to be compared, but lack
    /// the ids for that.
    pub(crate) fn unpaired_sets(&self) -> Option<[&Set; 2]> {
        let [base, other] = &self.sets[..] else {
            return None;
        };
        let is_unpaired = self.pairs.is_empty()
            && base.metrics.sums.rows == other.metrics.sums.rows
            && (base.lacks_ids() || other.lacks_ids());
        is_unpaired.then_some([base, other])
    }
}

/// fleet_util's AUC and bucket error. The error is absent for want of rows.
pub(crate) fn bucket_metrics(positives: &[f64], negatives: &[f64]) -> (f64, Option<f64>) {
    let buckets = Buckets::from_counts(positives, negatives);
    (buckets.auc(ZERO), buckets.error(ZERO))
}

fn if_finite(value: f64) -> Option<f64> {
    value.is_finite().then_some(value)
}
