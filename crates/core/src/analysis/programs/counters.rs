//! The CTR metrics in saved variables. Paddle numbers its counters, so they are told by the operators that feed them.

use super::saved::Named;
use crate::analysis::ctr::bucket_metrics;
use crate::formats::program::model::{Links, Operator, Program, Slot, arguments};

const MAX_AUCS: usize = 8;

/// Those of one score.
pub(crate) struct Counters<'a> {
    /// fleet_util's word for each counter, and its variable.
    pub variables: Vec<(&'static str, &'a str)>,
    /// The key in JSON, the title, and the value if it can be told.
    pub metrics: [(&'static str, &'static str, Option<f64>); 9],
}

pub(crate) fn counters<'a>(program: &'a Program, tensors: &[Named]) -> Vec<Counters<'a>> {
    // With a sliding window, the buckets hold only the last batches.
    let is_global_auc = |operator: &&Operator| {
        operator.kind == "auc"
            && operator
                .attributes
                .iter()
                .any(|attribute| attribute == "slide_steps = 0")
    };
    let aucs = program
        .operators
        .iter()
        .filter(is_global_auc)
        .take(MAX_AUCS);
    aucs.filter_map(|auc| {
        Graph {
            program,
            links: program.links(),
        }
        .counters(auc, tensors)
    })
    .collect()
}

fn argument(slots: &[Slot], name: &str) -> Option<usize> {
    slots
        .iter()
        .find(|slot| slot.name == name)?
        .variables
        .first()
        .copied()
}

struct Graph<'a> {
    program: &'a Program,
    links: Vec<Links>,
}

impl<'a> Graph<'a> {
    fn readers(&self, variable: usize, kind: &str) -> Vec<&'a Operator> {
        let readers = self.links[variable]
            .consumers
            .iter()
            .map(|index| &self.program.operators[*index]);
        readers.filter(|operator| operator.kind == kind).collect()
    }

    /// The one persistable variable that a chain of operators adds up from `starts`.
    fn total(&self, starts: &[usize], chain: &[&str]) -> Option<usize> {
        let mut reached = starts.to_vec();
        for kind in chain.iter().chain(&["elementwise_add"]) {
            let readers = reached
                .iter()
                .flat_map(|variable| self.readers(*variable, kind));
            reached = readers
                .filter_map(|reader| argument(&reader.outputs, "Out"))
                .take(MAX_AUCS)
                .collect();
        }
        reached.retain(|variable| {
            self.program
                .variables
                .get(*variable)
                .is_some_and(|total| total.is_persistable)
        });
        if let [only] = reached[..] {
            Some(only)
        } else {
            None
        }
    }

    fn counters(&self, auc: &Operator, tensors: &[Named]) -> Option<Counters<'a>> {
        let score = argument(&auc.inputs, "Predict")?;
        let mut differences = self.readers(score, "elementwise_sub");
        differences.retain(|difference| {
            arguments(&difference.outputs)
                .any(|error| !self.readers(error, "squared_l2_norm").is_empty())
        });
        let labels: Vec<usize> = differences
            .iter()
            .filter_map(|difference| argument(&difference.inputs, "Y"))
            .collect();
        let found = [
            ("stat_pos", argument(&auc.inputs, "StatPos")),
            ("stat_neg", argument(&auc.inputs, "StatNeg")),
            (
                "sqrerr",
                self.total(&[score], &["elementwise_sub", "squared_l2_norm"]),
            ),
            (
                "abserr",
                self.total(&[score], &["elementwise_sub", "l1_norm"]),
            ),
            ("prob", self.total(&[score], &["reduce_sum"])),
            ("q", self.total(&[score], &["sigmoid", "reduce_sum"])),
            ("pos_num", self.total(&labels, &["reduce_sum"])),
            (
                "ins_num",
                self.total(&labels, &["fill_constant_batch_size_like", "reduce_sum"]),
            ),
        ]
        .map(|(role, variable)| Some((role, self.program.name_of(variable?))));
        let [positives, negatives, sums @ ..] = found.map(|found| all_values(found?.1, tensors));
        let (positives, negatives) = positives
            .zip(negatives)
            .filter(|(a, b)| a.len() == b.len())?;
        let has_both_classes = [positives, negatives]
            .iter()
            .all(|class| class.iter().any(|count| *count > 0.0));
        let (auc, bucket_error) = bucket_metrics(positives, negatives);
        let [squared, absolute, predicted, q, clicks, rows] = sums.map(|values| {
            if let [only] = values? {
                Some(*only)
            } else {
                None
            }
        });
        let ratio = |a: Option<f64>, b: Option<f64>| Some(a? / b.filter(|b| *b > 0.0)?);
        Some(Counters {
            variables: found.into_iter().flatten().collect(),
            metrics: [
                ("auc", "AUC", has_both_classes.then_some(auc)),
                ("bucket_error", "Bucket error", bucket_error),
                ("mae", "MAE", ratio(absolute, rows)),
                ("rmse", "RMSE", ratio(squared, rows).map(f64::sqrt)),
                ("actual_ctr", "Actual CTR", ratio(clicks, rows)),
                ("predicted_ctr", "Predicted CTR", ratio(predicted, rows)),
                ("copc", "COPC", ratio(clicks, predicted)),
                ("mean_q", "Mean q", ratio(q, rows)),
                ("ins_num", "Rows", rows),
            ],
        })
    }
}

/// Only if every one was kept, and is finite.
fn all_values<'a>(name: &str, tensors: &[Named<'a>]) -> Option<&'a [f64]> {
    let (_, tensor) = tensors.iter().find(|(other, _)| *other == Some(name))?;
    let count = tensor
        .layout
        .shape
        .iter()
        .fold(1, |count: i64, length| count.saturating_mul(*length));
    (count == tensor.values.len() as i64 && tensor.nans + tensor.infinities == 0)
        .then_some(&tensor.values)
}
