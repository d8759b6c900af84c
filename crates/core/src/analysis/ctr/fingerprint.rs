//! A few numbers that tell whether two files or sets hold the same rows.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hasher};

use crate::formats::predictions::{CLICK, Rows};

/// This many of the least ids stand for all. Ids are hashes, so these are a random sample.
const SAMPLED_IDS: usize = 64;
/// Files have the same ids if this many tenths of the sample are in both.
const MIN_SHARED_TENTHS: usize = 8;
/// Clicks count as the rarer label up to this many tenths of the rows. The limit is not a half, so
/// that two files of nearly the same balanced rows choose alike.
const MAX_RARE_TENTHS: u64 = 6;
/// Two files are compared if they share one of this many of their least ids.
const KEY_IDS: usize = 3;
/// Labels that are sorted, or that repeat a pattern, come in stretches of fewer lengths than this.
const MIN_STRETCH_LENGTHS: usize = 5;
/// Chance hardly ever repeats a sequence of labels with this many stretches.
const MIN_STRETCHES: usize = 12;
/// In fewer rows than this, the same labels mean nothing at all.
const MIN_ROWS: u64 = 20;

pub(super) struct Fingerprint {
    rows: u64,
    /// A hash of the labels in their order, if there are both kinds and the rows are not folded.
    labels: Option<u64>,
    /// The labels are so irregular that other rows would not have them too.
    are_labels_telling: bool,
    /// The least ids of the rows with the rarer label. Most other rows would agree by chance.
    ids: BTreeSet<u64>,
    /// The ids are more than the numbers of each file's rows.
    are_ids_telling: bool,
}

/// How sure it is that two files hold the same rows.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Likeness {
    Different,
    /// They agree, but so would shards with sorted labels or one click in each ten rows.
    Possible,
    Same,
}

impl Fingerprint {
    /// Takes the files' rows one after the other.
    pub(super) fn new(files: &[&Rows]) -> Self {
        let rows = files.iter().map(|rows| rows.len()).sum();
        let stretches = Stretches::new(files);
        let is_folded = files.iter().any(|rows| rows.is_folded());
        let has_ids = files.iter().all(|rows| rows.has_ids());
        let are_ids_telling = has_ids && !files.iter().any(|rows| rows.plan.has_running_ids());
        let ids = if has_ids && !is_folded {
            least_rare_ids(files)
        } else if are_ids_telling {
            // Only the least id is left of folded rows. That tells nothing where ids number rows.
            files.iter().filter_map(|rows| rows.least_id).collect()
        } else {
            BTreeSet::new()
        };
        Self {
            rows,
            labels: (stretches.count > 1 && !is_folded).then(|| stretches.hasher.finish()),
            are_labels_telling: stretches.count >= MIN_STRETCHES
                && stretches.lengths.len() >= MIN_STRETCH_LENGTHS,
            ids,
            are_ids_telling,
        }
    }

    /// Numbers of which files of the same rows share at least one.
    pub(super) fn keys(&self) -> impl Iterator<Item = u64> {
        let ids = self.ids.iter().copied().take(KEY_IDS);
        self.labels.into_iter().chain(ids)
    }

    /// Whether the labels alone show that these are the same rows in the same order.
    pub(super) fn has_same_sequence(&self, other: &Self) -> bool {
        self.are_labels_telling && self.has_equal_labels(other)
    }

    fn has_equal_labels(&self, other: &Self) -> bool {
        self.labels.is_some() && self.labels == other.labels
    }

    pub(super) fn likeness(&self, other: &Self) -> Likeness {
        let are_ids_telling = self.are_ids_telling && other.are_ids_telling;
        let sample: Vec<&u64> = self.ids.union(&other.ids).take(SAMPLED_IDS).collect();
        let is_shared = |id: &&&u64| self.ids.contains(id) && other.ids.contains(id);
        let shared = sample.iter().filter(is_shared).count();
        let has_same_ids =
            shared > 0 && self.rows > 1 && shared * 10 >= sample.len() * MIN_SHARED_TENTHS;
        let are_labels_telling = self.are_labels_telling || other.are_labels_telling;
        if self.has_same_sequence(other)
            || (has_same_ids && (are_ids_telling || are_labels_telling))
        {
            Likeness::Same
        } else if has_same_ids
            || (self.has_equal_labels(other) && self.rows >= MIN_ROWS && !are_ids_telling)
        {
            Likeness::Possible
        } else {
            Likeness::Different
        }
    }
}

/// The stretches of clicks and of other rows.
#[derive(Default)]
struct Stretches {
    count: usize,
    /// Their distinct lengths, as far as they need counting.
    lengths: BTreeSet<usize>,
    hasher: DefaultHasher,
}

impl Stretches {
    fn new(files: &[&Rows]) -> Self {
        let mut stretches = Self::default();
        // The first stretch is that of other rows, and may be empty.
        let mut is_click = false;
        let mut length = 0;
        for chunk in files.iter().flat_map(|rows| &rows.chunks) {
            for label in chunk.labels.iter() {
                if (*label == CLICK) != is_click {
                    stretches.add(length);
                    is_click = !is_click;
                    length = 0;
                }
                length += 1;
            }
        }
        stretches.add(length);
        stretches
    }

    fn add(&mut self, length: usize) {
        self.hasher.write_u64(length as u64);
        self.count += usize::from(length > 0);
        if length > 0 && self.lengths.len() < MIN_STRETCH_LENGTHS {
            self.lengths.insert(length);
        }
    }
}

fn least_rare_ids(files: &[&Rows]) -> BTreeSet<u64> {
    let clicks: u64 = files.iter().map(|rows| rows.count(CLICK)).sum();
    let all: u64 = files.iter().map(|rows| rows.len()).sum();
    let takes_clicks = clicks * 10 <= all * MAX_RARE_TENTHS;
    let mut least = BTreeSet::new();
    let mut limit = u64::MAX;
    for chunk in files.iter().flat_map(|rows| &rows.chunks) {
        for (label, id) in chunk.labels.iter().zip(chunk.ids.iter()) {
            if *id <= limit && (*label == CLICK) == takes_clicks {
                least.insert(*id);
                if least.len() > SAMPLED_IDS {
                    limit = least.pop_last().unwrap_or(limit);
                }
            }
        }
    }
    least
}
