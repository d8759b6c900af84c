//! The JSON's `ctr` and `model_comparisons`.

use joblens_report::settings::ColumnRole as Role;
use serde::Serialize;

use super::throughput::Interval;
use crate::Analysis;
use crate::analysis::ctr::{Breakdown, BucketError, Pair, Part, Set};
use crate::common::stats::Estimate;
use crate::output::report::ctr::{dimension_name, remark_sentences};

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(super) struct Fields<'a> {
    /// One for each model's predictions, over all its shards.
    ctr: Vec<SetJson<'a>>,
    /// DeLong's paired tests of models that have the same rows.
    model_comparisons: Vec<PairJson<'a>>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(rename = "PredictionSet"))]
struct SetJson<'a> {
    name: &'a str,
    files: Vec<&'a str>,
    /// The names of the columns that were read. Null for bucket arrays.
    columns: Option<ColumnsJson<'a>>,
    /// The number of rows.
    count: u64,
    #[serde(flatten)]
    auc: AucJson,
    /// How far an AUC from buckets may be off.
    auc_bound: f64,
    logloss: Option<f64>,
    /// The log loss over the entropy of the mean CTR.
    normalised_entropy: Option<f64>,
    average_precision: Option<f64>,
    /// The mean of the users' own AUCs, weighted by their rows.
    gauc: Option<f64>,
    /// The mean distance between actual and predicted CTR, over tenths of the rows.
    calibration_error: Option<f64>,
    /// The number of Paddle's buckets.
    buckets: usize,
    /// The AUC over Paddle's buckets. It is 0.5 with one class only.
    bucket_auc: Option<f64>,
    /// Paddle's mean relative error of the CTR. It is 0 if there are too few rows.
    bucket_error: Option<f64>,
    mae: Option<f64>,
    rmse: Option<f64>,
    /// The mean label.
    actual_ctr: Option<f64>,
    /// The mean score.
    predicted_ctr: Option<f64>,
    /// The actual CTR over the predicted CTR.
    copc: Option<f64>,
    /// The mean of a `q` column, or else of the score's sigmoid.
    mean_q: Option<f64>,
    /// The rows by worker, and by each segment column.
    breakdowns: Vec<BreakdownJson<'a>>,
    /// Sentences on how the rows were read.
    notes: Vec<String>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(rename = "Columns"))]
struct ColumnsJson<'a> {
    label: Option<&'a str>,
    score: Option<&'a str>,
    weight: Option<&'a str>,
    id: Option<&'a str>,
    unused: Vec<&'a str>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct AucJson {
    /// The exact AUC. Null with one class only, and for bucket arrays.
    auc: Option<f64>,
    /// The lower end of DeLong's 95% interval.
    auc_low: Option<f64>,
    /// The upper end of DeLong's 95% interval.
    auc_high: Option<f64>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(rename = "Breakdown"))]
struct BreakdownJson<'a> {
    /// `worker`, or a column's name.
    by: &'a str,
    parts: Vec<PartJson<'a>>,
    /// The name of the part whose AUC or COPC stands out.
    outlier: Option<&'a str>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(rename = "BreakdownPart"))]
struct PartJson<'a> {
    name: &'a str,
    count: u64,
    #[serde(flatten)]
    auc: AucJson,
    actual_ctr: Option<f64>,
    copc: Option<f64>,
}

#[derive(Serialize)]
#[cfg_attr(
    test,
    derive(schemars::JsonSchema),
    schemars(rename = "ModelComparison")
)]
struct PairJson<'a> {
    base: &'a str,
    other: &'a str,
    /// The rows that both have.
    rows: u64,
    /// How the rows of one were found in the other.
    #[cfg_attr(test, schemars(with = "crate::analysis::ctr::Matching"))]
    matched_by: &'static str,
    /// The rows whose id is unmatched or repeated.
    left_out: u64,
    /// The other's AUC minus the base's.
    auc_difference: f64,
    #[serde(flatten)]
    interval: Interval,
    /// The two-sided p-value.
    p: Option<f64>,
    /// How the other does against the base.
    #[cfg_attr(test, schemars(with = "crate::analysis::ctr::PairVerdict"))]
    verdict: &'static str,
}

pub(super) fn fields(analysis: &Analysis) -> Fields<'_> {
    let ctr = analysis.ctr();
    Fields {
        ctr: ctr.sets.iter().map(set_json).collect(),
        model_comparisons: ctr
            .pairs
            .iter()
            .map(|pair| pair_json(pair, &ctr.sets))
            .collect(),
    }
}

fn set_json(set: &Set) -> SetJson<'_> {
    let metrics = &set.metrics;
    SetJson {
        name: &set.name,
        files: set.paths.iter().map(|path| &**path).collect(),
        columns: set.plan().map(|plan| ColumnsJson {
            label: plan.column_name(Role::Label),
            score: set.score_name(),
            weight: plan.column_name(Role::Weight),
            id: plan.column_name(Role::Id),
            unused: plan.unused_names(),
        }),
        count: metrics.rows(),
        auc: auc_json(metrics.exact_auc()),
        auc_bound: metrics.auc_bound(),
        logloss: metrics.logloss,
        normalised_entropy: metrics.normalised_entropy,
        average_precision: metrics.average_precision,
        gauc: metrics.gauc.map(|gauc| gauc.value),
        calibration_error: metrics.calibration_error,
        buckets: metrics.bucket_count,
        bucket_auc: metrics.bucket_auc,
        bucket_error: match metrics.bucket_error {
            BucketError::Value(error) => Some(error),
            BucketError::TooFewRows => Some(0.0),
            BucketError::Undefined => None,
        },
        mae: metrics.mae,
        rmse: metrics.rmse,
        actual_ctr: metrics.actual_ctr,
        predicted_ctr: metrics.predicted_ctr,
        copc: metrics.copc,
        mean_q: metrics.mean_q,
        breakdowns: set.breakdowns.iter().map(breakdown_json).collect(),
        notes: remark_sentences(set),
    }
}

fn auc_json(auc: Option<Estimate>) -> AucJson {
    let interval = auc.and_then(|auc| auc.interval);
    AucJson {
        auc: auc.map(|auc| auc.value),
        auc_low: interval.map(|[low, _]| low),
        auc_high: interval.map(|[_, high]| high),
    }
}

fn breakdown_json(breakdown: &Breakdown) -> BreakdownJson<'_> {
    let outlier = breakdown.outlier.as_ref();
    BreakdownJson {
        by: dimension_name(&breakdown.by),
        parts: breakdown.parts.iter().map(part_json).collect(),
        outlier: outlier.map(|outlier| breakdown.parts[outlier.position].name.as_str()),
    }
}

fn part_json(part: &Part) -> PartJson<'_> {
    PartJson {
        name: &part.name,
        count: part.rows,
        auc: auc_json(part.auc),
        actual_ctr: part.ctr,
        copc: part.copc(),
    }
}

fn pair_json<'a>(pair: &Pair, sets: &'a [Set]) -> PairJson<'a> {
    PairJson {
        base: &sets[pair.base].name,
        other: &sets[pair.other].name,
        rows: pair.rows,
        matched_by: pair.matching.into(),
        left_out: pair.left_out,
        auc_difference: pair.difference.value,
        interval: Interval::new(Some(pair.difference)),
        p: pair.p,
        verdict: pair.verdict().into(),
    }
}
