//! Puts each worker's bucket arrays together, from however many files.

use std::sync::Arc;

use joblens_report::text::file_name;

use crate::formats::File;
use crate::formats::bucket_arrays::{Arrays, Variable, variable_word};
use crate::runs::{group_in_order, only};

/// The numbers of buckets in one step of Paddle's sliding window.
const WINDOW_STEP_SIZES: [usize; 2] = [4096, 4097];

/// The files that have one worker's variables.
pub(super) struct Worker {
    /// The files' path without the word for the variable.
    pub name: String,
    pub files: Vec<File<Arrays>>,
}

/// A worker whose arrays are not added to those of the others.
pub(crate) struct Refusal {
    pub worker: String,
    pub reason: RefusalReason,
}

pub(crate) enum RefusalReason {
    /// stat_pos or stat_neg is missing.
    MissingArray,
    /// stat_pos and stat_neg differ in length.
    UnequalArrays,
    /// The arrays are those of the sliding window, which cover only the last batches.
    SlidingWindow,
    /// The other workers have another number of buckets, so this one is in a set apart.
    OtherSize { own: usize, usual: usize },
}

/// The workers that have usable arrays. The others are added to `refusals`.
pub(super) fn join(files: &[File<Arrays>], refusals: &mut Vec<Refusal>) -> Vec<Worker> {
    let named = files.iter().map(|file| (worker_name(file), file.clone()));
    let mut usable = Vec::new();
    for (name, files) in group_in_order(named) {
        let worker = Worker { name, files };
        match worker.fault() {
            Some(reason) => refusals.push(Refusal {
                worker: worker.name,
                reason,
            }),
            None => usable.push(worker),
        }
    }
    usable
}

fn worker_name(file: &File<Arrays>) -> String {
    let path = &*file.path;
    let name = file_name(path);
    let has = |variable| !file.content.get(variable).is_empty();
    let is_whole = has(Variable::StatPos) && has(Variable::StatNeg);
    let Some(word) = variable_word(name).filter(|_| !is_whole) else {
        return path.into();
    };
    let name_start = path.len() - name.len();
    let before = path[..name_start + word.start].trim_end_matches(['/', '.', '_', '-']);
    let after = name[word.end..]
        .trim_end_matches(".npy")
        .trim_end_matches(".txt");
    format!("{before}{after}")
}

impl Worker {
    /// A variable's values in the last file that has any.
    fn values(&self, variable: Variable) -> &[f64] {
        let mut all = self.files.iter().map(|file| file.content.get(variable));
        all.rfind(|values| !values.is_empty()).unwrap_or_default()
    }

    pub(super) fn positives(&self) -> &[f64] {
        self.values(Variable::StatPos)
    }

    pub(super) fn negatives(&self) -> &[f64] {
        self.values(Variable::StatNeg)
    }

    /// The value of one of the sums, if it was saved as a single number.
    pub(super) fn sum(&self, variable: Variable) -> Option<f64> {
        only(self.values(variable)).copied()
    }

    pub(super) fn paths(&self) -> impl Iterator<Item = Arc<str>> {
        self.files.iter().map(|file| Arc::clone(&file.path))
    }

    fn fault(&self) -> Option<RefusalReason> {
        if self.positives().len() < 2 || self.negatives().len() < 2 {
            Some(RefusalReason::MissingArray)
        } else if self.positives().len() != self.negatives().len() {
            Some(RefusalReason::UnequalArrays)
        } else {
            self.has_sliding_window()
                .then_some(RefusalReason::SlidingWindow)
        }
    }

    /// The window's variables hold several steps of buckets, and end in a count of batches.
    fn has_sliding_window(&self) -> bool {
        let length = self.positives().len();
        let last = self.positives().last();
        WINDOW_STEP_SIZES
            .iter()
            .any(|size| length > 2 * size && length % size == 1)
            && last == self.negatives().last()
            && last > Some(&0.0)
    }
}

/// The total of one of Paddle's sums, if every worker saved it.
pub(super) fn total_of_workers(workers: &[Worker], variable: Variable) -> Option<f64> {
    workers.iter().map(|worker| worker.sum(variable)).sum()
}
