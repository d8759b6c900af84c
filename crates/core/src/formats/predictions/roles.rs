//! Which column of a table is which: the user's choices first, and guesses for the rest.

use joblens_report::Settings;
use joblens_report::settings::ColumnRole as Role;
use serde::{Deserialize, Serialize};

use super::dialect::Dialect;
use super::sample::{LABEL_WORDS, SCORE_WORDS, Sample};
use crate::common::words::words;
use crate::source::number;

/// A word in the name of a column of scores, though less surely than one of `SCORE_WORDS`.
const PREDICTION_WORDS: &[&str] = &[
    "pred",
    "preds",
    "predict",
    "predicted",
    "prediction",
    "yhat",
    "hat",
    "sigmoid",
    "softmax",
];
const WEIGHT_WORDS: &[&str] = &["weight", "weights", "w"];
const USER_WORDS: &[&str] = &["user", "uid", "userid", "uin", "cuid"];
const ID_WORDS: &[&str] = &["id", "insid", "logid", "key", "index", "idx"];
const SEGMENT_WORDS: &[&str] = &[
    "segment", "group", "slot", "scene", "channel", "country", "device", "platform", "worker",
    "tag",
];

/// A table without names is not taken for predictions if it has more columns than this.
const MAX_UNNAMED_COLUMNS: usize = 6;
/// The same, where blanks separate the cells as they do a log's words.
const MAX_UNNAMED_BLANK_SEPARATED_COLUMNS: usize = 3;
/// In fewer rows than this, two models may give the same order by chance.
const MIN_ROWS_FOR_SAME_ORDER: usize = 20;
/// A column that is named like a segment is one if it has at most this many values.
const MAX_NAMED_SEGMENTS: usize = 50;
/// Any other column of words is one if it has at most this many values.
const MAX_UNNAMED_SEGMENTS: usize = 12;
/// In fewer rows than this, it means nothing that a column has few values.
const MIN_ROWS_FOR_UNNAMED_SEGMENTS: usize = 30;

/// The column that has each role, in the order of `Role::ALL`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Columns([Option<usize>; Role::ALL.len()]);

impl Columns {
    #[inline]
    pub(super) fn get(&self, role: Role) -> Option<usize> {
        self.0[role as usize]
    }

    pub(super) fn set(&mut self, role: Role, column: Option<usize>) {
        self.0[role as usize] = column;
    }

    /// The first role that a column has.
    pub(super) fn role(&self, column: usize) -> Option<Role> {
        Role::ALL
            .into_iter()
            .find(|role| self.get(*role) == Some(column))
    }
}

pub(super) struct Assignment {
    pub columns: Columns,
    /// The names that the user gave and the table lacks.
    pub missing_names: Vec<String>,
}

pub(super) fn assign(sample: &Sample, settings: &Settings) -> Assignment {
    let mut columns = Columns::default();
    let mut missing_names = Vec::new();
    let mut open_roles = Vec::new();
    for role in Role::ALL {
        let Some(name) = settings.ctr.columns.get(&role) else {
            open_roles.push(role);
            continue;
        };
        columns.set(role, find_column(sample, name));
        if columns.get(role).is_none() && name != Role::NONE {
            missing_names.push(name.clone());
            open_roles.push(role);
        }
    }
    // A column is read for its first role only, so this one would give a model without scores.
    if let Some(second) = columns.get(Role::SecondScore)
        && columns.role(second) != Some(Role::SecondScore)
    {
        columns.set(Role::SecondScore, None);
    }
    let guesser = Guesser::new(sample);
    for role in open_roles {
        let mut candidates = guesser.candidates(role, &columns).into_iter();
        let guess = candidates.find(|column| columns.role(*column).is_none());
        columns.set(role, guess);
    }
    Assignment {
        columns,
        missing_names,
    }
}

/// The column with this name, or with this number from 1.
fn find_column(sample: &Sample, name: &str) -> Option<usize> {
    let by_name = sample
        .names
        .iter()
        .position(|known| known.eq_ignore_ascii_case(name));
    by_name.or_else(|| {
        let column = name.parse::<usize>().ok()?.checked_sub(1)?;
        (column < sample.width()).then_some(column)
    })
}

struct Guesser<'a> {
    sample: &'a Sample<'a>,
    /// The columns that have the name and the values of a score, the likeliest first.
    named_scores: Vec<usize>,
    /// The columns that have the name and the values of a label.
    named_labels: Vec<usize>,
    /// Whether a column may get a role by its values alone.
    trusts_values: bool,
}

impl<'a> Guesser<'a> {
    fn new(sample: &'a Sample<'a>) -> Self {
        let mut scores = [sample.named(SCORE_WORDS), sample.named(PREDICTION_WORDS)].concat();
        scores.retain(|column| sample.has_numbers(*column));
        // A hard 0 or 1 prediction beside a probability is not the score.
        scores.sort_by_key(|column| sample.has_labels(*column));
        let mut labels = sample.named(LABEL_WORDS);
        labels.retain(|column| sample.has_labels(*column) && !scores.contains(column));

        let is_small_and_plain = |max_columns| {
            sample.width() <= max_columns
                && (0..sample.width()).all(|column| sample.is_plain(column))
        };
        let trusts_values = match sample.dialect {
            // A log in JSON lines may well have a flag and a share.
            Dialect::JsonLines => !labels.is_empty(),
            Dialect::Dump => true,
            _ if sample.header.is_some() => !labels.is_empty() || !scores.is_empty(),
            Dialect::Delimited(b' ') => is_small_and_plain(MAX_UNNAMED_BLANK_SEPARATED_COLUMNS),
            Dialect::Delimited(_) => is_small_and_plain(MAX_UNNAMED_COLUMNS),
        };
        Self {
            sample,
            named_scores: scores,
            named_labels: labels,
            trusts_values,
        }
    }

    /// The columns that may have a role, the likeliest first.
    fn candidates(&self, role: Role, taken: &Columns) -> Vec<usize> {
        let sample = self.sample;
        match role {
            Role::Label => self.labels(),
            Role::Score => self.scores(),
            Role::SecondScore => self.second_scores(taken.get(Role::Score)),
            Role::Q => self.by_name(&["q"], |column| sample.has_numbers(column)),
            Role::Weight => self.by_name(WEIGHT_WORDS, |column| sample.has_numbers(column)),
            Role::User => self.by_name(USER_WORDS, |column| self.has_users(column)),
            Role::Id => self.by_name(ID_WORDS, |column| {
                sample.is_filled(column) && sample.count_distinct(column) == sample.rows.len()
            }),
            Role::Segment => self.segments(),
        }
    }

    fn by_name(&self, any_of: &[&str], fits: impl Fn(usize) -> bool) -> Vec<usize> {
        let mut columns = self.sample.named(any_of);
        columns.retain(|column| fits(*column));
        columns
    }

    fn by_values(&self, fits: impl Fn(usize) -> bool) -> Vec<usize> {
        (0..self.sample.width())
            .filter(|column| self.trusts_values && fits(*column))
            .collect()
    }

    fn labels(&self) -> Vec<usize> {
        let unnamed = self.by_values(|column| {
            self.sample.has_labels(column) && !self.named_scores.contains(&column)
        });
        [self.named_labels.clone(), unnamed].concat()
    }

    fn scores(&self) -> Vec<usize> {
        let sample = self.sample;
        let is_pair = sample.width() == 2;
        let probabilities = self.by_values(|column| {
            sample.has_probabilities(column) && (is_pair || !sample.has_labels(column))
        });
        let logits = self.by_values(|column| is_pair && sample.has_fractions(column));
        [self.named_scores.clone(), probabilities, logits].concat()
    }

    /// A logit beside its probability, or the chance of no click, is the same model again.
    fn second_scores(&self, first: Option<usize>) -> Vec<usize> {
        let mut columns = self.named_scores.clone();
        columns.retain(|&column| {
            !self.sample.has_labels(column) && !self.rank_alike(first.unwrap_or(column), column)
        });
        columns
    }

    /// Whether two columns put the rows in the same order, or in the reverse one.
    fn rank_alike(&self, first: usize, second: usize) -> bool {
        let rows = self.sample.rows.iter();
        let mut pairs: Vec<(f64, f64)> = rows
            .filter_map(|row| number(&row[first]).zip(number(&row[second])))
            .collect();
        pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
        let rises = pairs.is_sorted_by(|a, b| a.0 == b.0 || a.1 <= b.1);
        let falls = pairs.is_sorted_by(|a, b| a.0 == b.0 || a.1 >= b.1);
        pairs.len() >= MIN_ROWS_FOR_SAME_ORDER && (rises || falls)
    }

    /// `user_id` names a user, but `user_age` only says something about one.
    fn has_users(&self, column: usize) -> bool {
        let names_user = match &words(&self.sample.names[column])[..] {
            [_] => true,
            [.., last] => last == "id" || last == "user",
            [] => false,
        };
        names_user && self.sample.is_filled(column) && !self.sample.has_fractions(column)
    }

    fn segments(&self) -> Vec<usize> {
        let sample = self.sample;
        let named = self.by_name(SEGMENT_WORDS, |column| {
            sample.is_filled(column)
                && !sample.has_fractions(column)
                && sample.count_distinct(column) <= MAX_NAMED_SEGMENTS
        });
        let unnamed = self.by_values(|column| {
            sample.is_filled(column)
                && !sample.has_numbers(column)
                && (2..=MAX_UNNAMED_SEGMENTS).contains(&sample.count_distinct(column))
                && sample.rows.len() >= MIN_ROWS_FOR_UNNAMED_SEGMENTS
        });
        [named, unnamed].concat()
    }
}
