//! The CTR metrics in saved variables.
//!
//! Paddle gives its counters numbered names, so they are told by the operators that feed them,
//! which are those of `auc` and `ctr_metric_bundle`.

use super::saved::NamedTensor;
use crate::analysis::ctr::bucket_metrics;
use crate::formats::program::{Attribute, Links, Operator, Program, Slot, arguments};
use crate::runs::only;

/// The limit on the `auc` operators of one program that are looked at.
const MAX_AUCS: usize = 8;
/// The limit on the variables that are followed at each step of a chain of operators.
const MAX_FOLLOWED: usize = 8;

/// The operator that takes the label from the score.
const SUBTRACT: &str = "elementwise_sub";

/// The saved counters of one score.
pub(crate) struct Counters {
    pub variables: CounterVariables,
    pub metrics: CounterMetrics,
}

/// The name of each counter's variable. The sums may not be in the program.
pub(crate) struct CounterVariables {
    pub positive_buckets: String,
    pub negative_buckets: String,
    pub squared_error: Option<String>,
    pub absolute_error: Option<String>,
    pub predicted_clicks: Option<String>,
    pub q: Option<String>,
    pub clicks: Option<String>,
    pub rows: Option<String>,
}

/// Each metric is absent if it cannot be told from the counters that were saved.
pub(crate) struct CounterMetrics {
    pub auc: Option<f64>,
    pub bucket_error: Option<f64>,
    pub mae: Option<f64>,
    pub rmse: Option<f64>,
    pub actual_ctr: Option<f64>,
    pub predicted_ctr: Option<f64>,
    pub copc: Option<f64>,
    pub mean_q: Option<f64>,
    pub rows: Option<f64>,
}

/// The counters of each score whose buckets are among the tensors.
pub(super) fn find(program: &Program, tensors: &[NamedTensor]) -> Vec<Counters> {
    // With a sliding window, the buckets hold only the last batches.
    let no_window = Attribute::new("slide_steps", "0");
    let graph = Graph {
        program,
        links: program.links(),
    };
    program
        .operators
        .iter()
        .filter(|operator| operator.kind == "auc" && operator.attributes.contains(&no_window))
        .take(MAX_AUCS)
        .filter_map(|auc| {
            let variables = graph.counter_variables(auc)?;
            let metrics = metrics(&variables, tensors)?;
            Some(Counters { variables, metrics })
        })
        .collect()
}

/// The first variable that is given for a parameter.
fn argument(slots: &[Slot], parameter: &str) -> Option<usize> {
    let slot = slots.iter().find(|slot| slot.name == parameter)?;
    slot.variables.first().copied()
}

struct Graph<'a> {
    program: &'a Program,
    links: Vec<Links>,
}

impl Graph<'_> {
    fn counter_variables(&self, auc: &Operator) -> Option<CounterVariables> {
        let input_name = |parameter| {
            let variable = argument(&auc.inputs, parameter)?;
            Some(self.program.name_of(variable).to_owned())
        };
        let score = argument(&auc.inputs, "Predict")?;
        let labels = self.labels(score);
        Some(CounterVariables {
            positive_buckets: input_name("StatPos")?,
            negative_buckets: input_name("StatNeg")?,
            squared_error: self.total(&[score], &[SUBTRACT, "squared_l2_norm"]),
            absolute_error: self.total(&[score], &[SUBTRACT, "l1_norm"]),
            predicted_clicks: self.total(&[score], &["reduce_sum"]),
            q: self.total(&[score], &["sigmoid", "reduce_sum"]),
            clicks: self.total(&labels, &["reduce_sum"]),
            rows: self.total(&labels, &["fill_constant_batch_size_like", "reduce_sum"]),
        })
    }

    /// The operators of one kind that read a variable.
    fn consumers(&self, variable: usize, kind: &str) -> impl Iterator<Item = &Operator> {
        self.links[variable]
            .consumers
            .iter()
            .map(|index| &self.program.operators[*index])
            .filter(move |operator| operator.kind == kind)
    }

    /// The variables that are taken from the score to get an error that is then squared.
    fn labels(&self, score: usize) -> Vec<usize> {
        let is_squared = |error| self.consumers(error, "squared_l2_norm").next().is_some();
        self.consumers(score, SUBTRACT)
            .filter(|subtraction| arguments(&subtraction.outputs).any(is_squared))
            .filter_map(|subtraction| argument(&subtraction.inputs, "Y"))
            .collect()
    }

    /// The name of the one persistable variable to which the end of a chain of operators is added.
    fn total(&self, starts: &[usize], chain: &[&str]) -> Option<String> {
        let mut reached = starts.to_vec();
        for kind in chain.iter().chain(&["elementwise_add"]) {
            reached = reached
                .iter()
                .flat_map(|variable| self.consumers(*variable, kind))
                .filter_map(|consumer| argument(&consumer.outputs, "Out"))
                .take(MAX_FOLLOWED)
                .collect();
        }
        let totals = reached
            .into_iter()
            .filter_map(|variable| self.program.variables.get(variable))
            .filter(|variable| variable.is_persistable);
        only(totals).map(|total| total.name.clone())
    }
}

/// Gives `None` unless both sets of buckets were saved, and are of one length.
fn metrics(variables: &CounterVariables, tensors: &[NamedTensor]) -> Option<CounterMetrics> {
    let positives = all_values(&variables.positive_buckets, tensors)?;
    let negatives = all_values(&variables.negative_buckets, tensors)?;
    if positives.len() != negatives.len() {
        return None;
    }
    let has_rows = |buckets: &[f64]| buckets.iter().any(|count| *count > 0.0);
    let (auc, bucket_error) = bucket_metrics(positives, negatives);
    let sum = |name: &Option<String>| only(all_values(name.as_ref()?, tensors)?).copied();
    let rows = sum(&variables.rows);
    let clicks = sum(&variables.clicks);
    let predicted_clicks = sum(&variables.predicted_clicks);
    Some(CounterMetrics {
        auc: (has_rows(positives) && has_rows(negatives)).then_some(auc),
        bucket_error,
        mae: ratio(sum(&variables.absolute_error), rows),
        rmse: ratio(sum(&variables.squared_error), rows).map(f64::sqrt),
        actual_ctr: ratio(clicks, rows),
        predicted_ctr: ratio(predicted_clicks, rows),
        copc: ratio(clicks, predicted_clicks),
        mean_q: ratio(sum(&variables.q), rows),
        rows,
    })
}

fn ratio(numerator: Option<f64>, denominator: Option<f64>) -> Option<f64> {
    let denominator = denominator.filter(|denominator| *denominator > 0.0)?;
    Some(numerator? / denominator)
}

/// A tensor's values, if every one was kept and is finite.
fn all_values<'a>(name: &str, tensors: &'a [NamedTensor]) -> Option<&'a [f64]> {
    let tensor = tensors
        .iter()
        .find(|named| named.name.as_deref() == Some(name))?
        .tensor();
    let lengths = tensor.layout.shape.iter().copied();
    let are_all_kept = lengths.fold(1, i64::saturating_mul) == tensor.values.len() as i64;
    let are_finite = tensor.nans == 0 && tensor.infinities == 0;
    (are_all_kept && are_finite).then_some(&tensor.values)
}
