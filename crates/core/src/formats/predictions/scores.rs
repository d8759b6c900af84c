//! Which columns hold a model's scores, and how each is read.

use serde::{Deserialize, Serialize};

use super::chunk::{CLICK, MAX_MODELS, parse_label};
use super::sample::{Sample, add_up_to_one};
use crate::common::stats::mean;
use crate::source::number;

/// In fewer rows than this, two columns may agree by chance.
const MIN_ROWS_FOR_AGREEMENT: usize = 20;
/// With fewer rows of a label than this, their scores do not tell which class a column is for.
const MIN_ROWS_OF_CLASS: usize = 5;
/// Each candidate is compared with all others, so a very wide table gives only this many.
const MAX_CANDIDATES: usize = 4 * MAX_MODELS;
/// Of two classes, the predicted one has at least this chance.
const EVEN_CHANCE: f64 = 0.5;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct ScoreColumn {
    pub column: usize,
    pub reading: Reading,
}

/// How a row's score follows from its cells.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Reading {
    /// It is the cell's number, or the last of its list.
    Plain,
    /// The cell lists the logits of both classes, and the score is the second less the first.
    ListOfLogits,
    /// The logit of the other class is in this column, and is taken off.
    LessLogit(usize),
    /// The cell has the chance of the class that this column predicts, as PyCaret writes it.
    OfPredictedClass(usize),
}

impl Reading {
    /// The second column that the score needs.
    pub(crate) fn companion(self) -> Option<usize> {
        match self {
            Self::Plain | Self::ListOfLogits => None,
            Self::LessLogit(column) | Self::OfPredictedClass(column) => Some(column),
        }
    }
}

/// Why a column may be the score, from the best reason to the worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Standing {
    /// It has the name of a score, and more values than 0 and 1.
    Named,
    /// A threshold on it gives the column of predicted classes.
    BehindClasses,
    /// It has the name of a score, but only 0 and 1.
    Classes,
    /// Its name is that of an input such as `item_ctr`, or of another label's score.
    Doubtful,
    /// Only its values look like scores.
    Unnamed,
    Constant,
}

pub(super) struct ScoreFinder<'a> {
    sample: &'a Sample<'a>,
    label: Option<usize>,
    /// The columns that may be a score, the likeliest first.
    candidates: Vec<(usize, Standing)>,
    /// The column with the class that the model predicts.
    predicted_class: Option<usize>,
}

impl<'a> ScoreFinder<'a> {
    /// `free` are the columns without a role. With `trusts_values`, a score needs no name.
    pub(super) fn new(
        sample: &'a Sample<'a>,
        label: Option<usize>,
        free: &[usize],
        trusts_values: bool,
    ) -> Self {
        let predicts_class =
            |column: &usize| sample.name(*column).says_prediction() && sample.is_binary(*column);
        let mut finder = Self {
            sample,
            label,
            candidates: Vec::new(),
            predicted_class: free.iter().copied().find(predicts_class),
        };
        let mut candidates: Vec<(usize, Standing)> = free
            .iter()
            .filter_map(|&column| Some((column, finder.standing(column, trusts_values)?)))
            .collect();
        candidates.sort_by_cached_key(|&(column, standing)| {
            let name = sample.name(column);
            (
                standing,
                !name.says_only_score(),
                !sample.has_probabilities(column),
                !name.has(&["calibrated"]),
            )
        });
        candidates.truncate(MAX_CANDIDATES);
        finder.candidates = candidates;
        finder
    }

    fn standing(&self, column: usize, trusts_values: bool) -> Option<Standing> {
        let sample = self.sample;
        let name = sample.name(column);
        let is_named = name.says_score() && sample.has_numbers(column);
        let may_be_score = is_named || (trusts_values && self.has_values_of_score(column));
        if !may_be_score {
            return None;
        }
        let is_doubtful = name.says_feature() || self.is_of_other_task(column);
        Some(if sample.is_constant(column) {
            Standing::Constant
        } else if is_named && !is_doubtful && sample.is_binary(column) {
            Standing::Classes
        } else if is_named && !is_doubtful {
            Standing::Named
        } else if !sample.is_binary(column) && self.decides_predicted_class(column) {
            Standing::BehindClasses
        } else if is_named {
            Standing::Doubtful
        } else {
            Standing::Unnamed
        })
    }

    fn has_values_of_score(&self, column: usize) -> bool {
        let sample = self.sample;
        if sample.width() == 2 {
            sample.has_probabilities(column) || sample.has_fractions(column)
        } else {
            sample.has_probabilities(column) && !sample.has_labels(column)
        }
    }

    /// Beside the labels `click` and `buy`, `p_buy` does not predict a click.
    fn is_of_other_task(&self, column: usize) -> bool {
        let sample = self.sample;
        let Some(label) = self.label else {
            return false;
        };
        let own_task = sample.name(label).task_words();
        let mut words = sample.name(column).task_words();
        words.retain(|word| !own_task.contains(word));
        let is_its_label = |other: usize| {
            let name = sample.name(other);
            other != column
                && name.task_words().iter().any(|word| words.contains(word))
                && !name.says_prediction()
                && !name.says_feature()
                && sample.is_binary(other)
        };
        sample.name(column).says_score() && (0..sample.width()).any(is_its_label)
    }

    /// A column's numbers in the rows where a column of labels has no click, and has one.
    fn by_class(&self, column: usize, classes: usize) -> [Vec<f64>; 2] {
        let mut values = [Vec::new(), Vec::new()];
        for row in &self.sample.rows {
            if let Some((value, class)) = number(&row[column]).zip(parse_label(&row[classes])) {
                values[usize::from(class == CLICK)].push(value);
            }
        }
        values
    }

    fn decides_predicted_class(&self, column: usize) -> bool {
        let Some(classes) = self.predicted_class else {
            return false;
        };
        let [others, clicks] = self.by_class(column, classes);
        let highest_other = others.into_iter().reduce(f64::max);
        let lowest_click = clicks.into_iter().reduce(f64::min);
        highest_other
            .zip(lowest_click)
            .is_some_and(|(other, click)| other <= click)
    }

    /// The likeliest column of scores, and then those of further models.
    pub(super) fn models(&self) -> Vec<ScoreColumn> {
        let Some(&(likeliest, _)) = self.candidates.first() else {
            return Vec::new();
        };
        let first = self.best_twin(likeliest);
        let mut models = vec![self.score_column(first)];
        models.extend(self.models_beside(first));
        models
    }

    /// The columns of other models than the one in the column `first`.
    pub(super) fn models_beside(&self, first: usize) -> Vec<ScoreColumn> {
        let sample = self.sample;
        let mut columns = vec![first];
        for &(column, standing) in &self.candidates {
            // Beside `prob`, a `risk_score` in the hundreds is an input.
            let is_like_first = sample.has_probabilities(column)
                || sample.name(column).says_only_score()
                || sample.name(column).says_logit()
                || !sample.name(first).says_only_score();
            let is_known = |known: &usize| *known == column || self.is_same_model(*known, column);
            if standing == Standing::Named
                && is_like_first
                && self.best_twin(column) == column
                && !columns.iter().any(is_known)
            {
                columns.push(column);
            }
        }
        let further = columns.into_iter().take(MAX_MODELS).skip(1);
        further.map(|column| self.score_column(column)).collect()
    }

    /// The candidates other than this one that have more values than 0 and 1.
    fn others(&self, column: usize) -> impl Iterator<Item = usize> {
        let candidates = self.candidates.iter();
        candidates
            .filter(|(_, standing)| ![Standing::Classes, Standing::Constant].contains(standing))
            .map(|(other, _)| *other)
            .filter(move |other| *other != column)
    }

    /// The column that says best what this one says: a probability before its logit, and the
    /// chance of a click before that of none.
    fn best_twin(&self, column: usize) -> usize {
        let sample = self.sample;
        let column = match self.other_class(column) {
            Some(other) if self.is_of_clicks(other, column) => other,
            _ => column,
        };
        if sample.has_probabilities(column) {
            return column;
        }
        let mut probabilities = self
            .others(column)
            .filter(|other| sample.has_probabilities(*other));
        let twin = probabilities.find(|other| self.is_logit_of(column, *other));
        twin.unwrap_or(column)
    }

    /// The column with the same model's chance or logit for the other class.
    fn other_class(&self, column: usize) -> Option<usize> {
        let sample = self.sample;
        let is_other_class = |&other: &usize| {
            let pairs = sample.pairs(column, other);
            let classes = sample.name(column).class().zip(sample.name(other).class());
            let is_named_so = classes.is_some_and(|(own, other)| own != other);
            let is_clear = is_named_so || pairs.len() >= MIN_ROWS_FOR_AGREEMENT;
            if sample.has_probabilities(column) != sample.has_probabilities(other) {
                false
            } else if sample.has_probabilities(column) {
                add_up_to_one(&pairs)
            } else {
                // A net's two logits need not mirror each other, but two models' scores agree.
                let are_logits = [column, other]
                    .iter()
                    .all(|own| sample.name(*own).says_logit());
                (is_named_so && (are_logits || covariance(&pairs) < 0.0))
                    || (is_clear && is_falling(pairs))
            }
        };
        self.others(column).find(is_other_class)
    }

    /// Of the columns of two classes, whether the first is that of a click. Their names decide,
    /// then the labels, and then their order.
    fn is_of_clicks(&self, column: usize, other: usize) -> bool {
        let class = |column: usize| self.sample.name(column).class();
        // In `prob_1, prob_2` the classes count from 1, so a lone 1 does not tell.
        match (class(column), class(other)) {
            (Some(false), Some(true) | None) => return false,
            (Some(true) | None, Some(false)) => return true,
            _ => {}
        }
        let says_score = |column: usize| self.sample.name(column).says_score();
        if says_score(column) != says_score(other) {
            return says_score(column);
        }
        match self.label.map(|label| self.by_class(column, label)) {
            Some([others, clicks]) if others.len().min(clicks.len()) >= MIN_ROWS_OF_CLASS => {
                mean(&clicks) > mean(&others)
            }
            _ => column > other,
        }
    }

    fn is_logit_of(&self, logit: usize, probability: usize) -> bool {
        let pairs = match self.reading(logit) {
            Reading::LessLogit(other) => self.sample.margins(logit, other, probability),
            Reading::ListOfLogits => self.sample.list_margins(logit, probability),
            _ => self.sample.pairs(logit, probability),
        };
        let is_sigmoid =
            |&[logit, chance]: &[f64; 2]| add_up_to_one(&[[1.0 / (1.0 + logit.exp()), chance]]);
        pairs.iter().all(is_sigmoid) || (pairs.len() >= MIN_ROWS_FOR_AGREEMENT && is_rising(pairs))
    }

    /// Two probabilities in the same order are still two models, since their calibration differs.
    fn is_same_model(&self, first: usize, second: usize) -> bool {
        let sample = self.sample;
        let pairs = sample.pairs(first, second);
        if self.other_class(first) == Some(second) {
            true
        } else if pairs.len() < MIN_ROWS_FOR_AGREEMENT {
            false
        } else if sample.has_probabilities(first) && sample.has_probabilities(second) {
            pairs.iter().all(|[first, second]| first == second)
        } else {
            is_rising(pairs)
        }
    }

    fn score_column(&self, column: usize) -> ScoreColumn {
        ScoreColumn {
            column,
            reading: self.reading(column),
        }
    }

    fn reading(&self, column: usize) -> Reading {
        if self.sample.lists_logits(column) {
            return Reading::ListOfLogits;
        }
        if !self.sample.has_probabilities(column) {
            return self
                .other_class(column)
                .map_or(Reading::Plain, Reading::LessLogit);
        }
        match self.predicted_class {
            Some(classes) if self.is_chance_of(column, classes) => {
                Reading::OfPredictedClass(classes)
            }
            _ => Reading::Plain,
        }
    }

    /// Whether a column is never below a half, not even where no click is predicted.
    fn is_chance_of(&self, column: usize, classes: usize) -> bool {
        let [others, clicks] = self.by_class(column, classes);
        others.len() + clicks.len() >= MIN_ROWS_FOR_AGREEMENT
            && others.iter().any(|chance| *chance > EVEN_CHANCE)
            && others
                .iter()
                .chain(&clicks)
                .all(|chance| *chance >= EVEN_CHANCE)
            && self.sample.name(column).class().is_none()
            && self.other_class(column).is_none()
            && !self.decides_predicted_class(column)
    }
}

fn covariance(pairs: &[[f64; 2]]) -> f64 {
    let mean_of = |value: fn(&[f64; 2]) -> f64| mean(&pairs.iter().map(value).collect::<Vec<_>>());
    mean_of(|[x, y]| x * y) - mean_of(|[x, _]| *x) * mean_of(|[_, y]| *y)
}

/// Whether the second values are in the order of the first.
fn is_rising(mut pairs: Vec<[f64; 2]>) -> bool {
    pairs.sort_by(|a, b| a[0].total_cmp(&b[0]).then(a[1].total_cmp(&b[1])));
    pairs.is_sorted_by(|a, b| a[1] <= b[1])
}

fn is_falling(pairs: Vec<[f64; 2]>) -> bool {
    is_rising(pairs.into_iter().map(|[x, y]| [x, -y]).collect())
}
