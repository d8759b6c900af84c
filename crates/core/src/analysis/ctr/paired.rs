//! Two models on the same rows.
//!
//! What the rows have in common cancels, so a small difference can be told from chance.

use std::cmp::Reverse;

use joblens_report::Settings;
use joblens_report::text::natural_order;
use strum::IntoStaticStr;

use super::delong::{AucDifference, delong};
use super::join::{self, Joined};
use super::metrics::Resolution;
use super::sets::Set;
use crate::common::stats::Estimate;
use crate::common::words::words;

/// A test takes several passes over the rows, so each set is tried against only this many bases.
const MAX_BASES: usize = 8;

/// A model with one of these words in its name is the base of the others.
const BASE_WORDS: [&str; 13] = [
    "base",
    "baseline",
    "before",
    "old",
    "previous",
    "prev",
    "control",
    "ref",
    "reference",
    "prod",
    "production",
    "champion",
    "raw",
];
/// A model with one of these words in its name is tested against the others.
const CANDIDATE_WORDS: [&str; 6] = [
    "new",
    "after",
    "candidate",
    "challenger",
    "treatment",
    "calibrated",
];

/// What came of holding the sets against each other.
#[derive(Default)]
pub(super) struct Comparisons {
    pub pairs: Vec<Pair>,
    pub conflicts: Vec<Conflict>,
}

/// Two sets that have the same ids, but not with the same labels. They are not tested.
pub(crate) struct Conflict {
    pub base: usize,
    pub other: usize,
    /// The ids that both have.
    pub shared: u64,
    /// Those of them whose labels differ.
    pub disagreements: u64,
    /// The ids only number the rows, so any two files share them.
    pub has_running_ids: bool,
}

/// How the rows of two models were matched.
#[derive(Clone, Copy, PartialEq, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(rename_all = "lowercase"))]
pub(crate) enum Matching {
    /// Both scores stand in one row.
    Row,
    Id,
    /// The labels come in the same sequence.
    Order,
}

pub(crate) struct Pair {
    /// The position of the base among the sets.
    pub base: usize,
    /// The position of the set that is tested against it.
    pub other: usize,
    pub rows: u64,
    pub matching: Matching,
    /// The rows that only one set has, or whose id comes twice.
    pub left_out: u64,
    /// The other's AUC less the base's.
    pub difference: Estimate,
    /// The chance of so large a difference between equally good models.
    pub p: Option<f64>,
}

/// How the other model does against the base. Its name is that in the JSON.
#[derive(Clone, Copy, PartialEq, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(rename_all = "lowercase"))]
pub(crate) enum PairVerdict {
    Better,
    Worse,
    Unclear,
}

/// Each set against the chosen one, or else against the likeliest base that has the same rows.
pub(super) fn compare(sets: &[Set], settings: &Settings) -> Comparisons {
    let is_chosen = |set: usize| Some(&sets[set].name) == settings.ctr.base_model.as_ref();
    let mut order: Vec<usize> = (0..sets.len())
        .filter(|set| sets[*set].metrics.resolution == Resolution::Exact)
        .collect();
    // The columns of one file keep their order.
    order.sort_by(|a, b| natural_order(&sets[*a].group, &sets[*b].group));
    order.sort_by_cached_key(|set| (!is_chosen(*set), newness(&sets[*set].name)));

    let mut comparisons = Comparisons::default();
    let mut bases: Vec<usize> = Vec::new();
    for other in order {
        let mut likeliest = bases.clone();
        likeliest.sort_by_cached_key(|base| {
            let is_in_other_files = sets[*base].paths != sets[other].paths;
            let likeness = || {
                sets[*base]
                    .fingerprint()
                    .likeness(sets[other].fingerprint())
            };
            (
                is_in_other_files,
                is_in_other_files.then(likeness).map(Reverse),
            )
        });
        let mut conflicts = Vec::new();
        let mut tried = likeliest.into_iter().take(MAX_BASES);
        match tried.find_map(|base| Pair::new(sets, base, other, &mut conflicts)) {
            Some(pair) => comparisons.pairs.push(pair),
            None => {
                comparisons.conflicts.extend(conflicts.into_iter().take(1));
                bases.push(other);
            }
        }
    }
    comparisons
}

pub(super) fn has_stated_base(sets: &[Set], settings: &Settings) -> bool {
    let least = sets.iter().map(|set| newness(&set.name)).min();
    let mut oldest = sets.iter().filter(|set| Some(newness(&set.name)) == least);
    settings.ctr.base_model.is_some() || oldest.nth(1).is_none()
}

/// It is below 0 for a name like `old`, and above for one like `new`. Words are counted, so that
/// `bert_base_old` comes before `bert_base`.
fn newness(name: &str) -> isize {
    let of_word = |word: &String| {
        isize::from(CANDIDATE_WORDS.contains(&word.as_str()))
            - isize::from(BASE_WORDS.contains(&word.as_str()))
    };
    words(name).iter().map(of_word).sum()
}

impl Pair {
    pub(super) fn between(sets: &[Set], base: usize, other: usize) -> Option<Self> {
        let is_exact = |set: usize| sets[set].metrics.resolution == Resolution::Exact;
        if !is_exact(base) || !is_exact(other) {
            return None;
        }
        Self::new(sets, base, other, &mut Vec::new())
    }

    /// Gives `None` unless the sets share at least half of the rows of the smaller one, with the
    /// same labels. If only the labels are at fault, that is added to `conflicts`.
    fn new(sets: &[Set], base: usize, other: usize, conflicts: &mut Vec<Conflict>) -> Option<Self> {
        let base_set = &sets[base];
        let other_set = &sets[other];
        let base_rows = base_set.metrics.rows();
        let other_rows = other_set.metrics.rows();
        let pair = |matching, rows: u64, test: AucDifference| Self {
            base,
            other,
            rows,
            matching,
            left_out: (base_rows + other_rows).saturating_sub(2 * rows),
            difference: test.estimate(),
            p: test.p(),
        };
        if base_set.paths == other_set.paths {
            let test = delong(&base_set.scored(), &other_set.scored(), base_set.negative)?;
            return Some(pair(Matching::Row, base_rows, test));
        }
        let of_joined = |matching, Joined { rows, .. }| {
            let test = delong(&[rows.scored(0)], &[rows.scored(1)], base_set.negative)?;
            Some(pair(matching, rows.len() as u64, test))
        };
        if let Some(joined) = join::by_id(base_set, other_set) {
            let shared = joined.rows.len() as u64 + joined.disagreements;
            let is_enough = 2 * shared >= base_rows.min(other_rows);
            if is_enough && joined.disagreements == 0 {
                return of_joined(Matching::Id, joined);
            }
            conflicts.extend(is_enough.then(|| Conflict {
                base,
                other,
                shared,
                disagreements: joined.disagreements,
                has_running_ids: base_set.has_running_ids() && other_set.has_running_ids(),
            }));
        }
        if !base_set
            .fingerprint()
            .has_same_sequence(other_set.fingerprint())
        {
            return None;
        }
        let joined = join::by_order(base_set, other_set);
        if joined.disagreements > 0 {
            return None;
        }
        of_joined(Matching::Order, joined)
    }

    /// Whether both models put all rows in the same order, as a score and its calibrated form do.
    pub(crate) fn ranks_alike(&self) -> bool {
        self.difference.interval == Some([0.0, 0.0])
    }

    pub(crate) fn verdict(&self) -> PairVerdict {
        match self.difference.interval {
            Some([low, _]) if low > 0.0 => PairVerdict::Better,
            Some([_, high]) if high < 0.0 => PairVerdict::Worse,
            _ => PairVerdict::Unclear,
        }
    }
}
