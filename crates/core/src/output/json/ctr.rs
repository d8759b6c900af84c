//! The JSON's `ctr` and `model_comparisons`.

use crate::Analysis;
use serde_json::Value;

use super::legacy::{each, object};
use crate::analysis::ctr::Evaluation;
use crate::analysis::ctr::breakdown::Breakdown;
use crate::analysis::ctr::metrics::Grain;
use crate::analysis::ctr::sets::Set;
use crate::common::stats::Estimate;

fn end(estimate: Option<Estimate>, end: usize) -> Option<f64> {
    Some(estimate?.interval?[end])
}

impl Evaluation<'_> {
    pub(crate) fn sets_json(&self) -> Value {
        each(&self.sets, set)
    }

    pub(crate) fn pairs_json(&self) -> Value {
        each(&self.pairs, |pair| {
            object! {
                "base": self.sets[pair.base].name, "other": self.sets[pair.other].name, "rows": pair.rows, "left_out": pair.left_out,
                "auc_difference": pair.difference.value, "low": end(Some(pair.difference), 0), "high": end(Some(pair.difference), 1),
                "p": pair.p, "verdict": pair.verdict(),
            }
        })
    }
}

fn breakdown(breakdown: &Breakdown) -> Value {
    object! {
        "by": breakdown.by,
        "parts": each(&breakdown.parts, |part| object! {
            "name": part.name, "count": part.rows, "auc": part.auc.map(|auc| auc.value), "auc_low": end(part.auc, 0), "auc_high": end(part.auc, 1),
            "actual_ctr": part.ctr, "copc": part.copc,
        }),
        "outlier": breakdown.outlier.as_ref().map(|outlier| &breakdown.parts[outlier.position].name),
    }
}

fn set(
    Set {
        name,
        paths,
        metrics,
        breakdowns,
        remarks,
        ..
    }: &Set,
) -> Value {
    let (auc, sums) = (metrics.exact_auc(), metrics.sums);
    object! {
        "name": name,
        "files": paths,
        "count": sums.rows as u64,
        "auc": auc.map(|auc| auc.value),
        "auc_low": end(auc, 0),
        "auc_high": end(auc, 1),
        "auc_bound": if metrics.grain == Grain::Rows { 0.0 } else { metrics.ranked.tied_share },
        "logloss": metrics.mean(sums.logloss),
        "normalised_entropy": metrics.normalised_entropy(),
        "average_precision": metrics.if_fine(metrics.ranked.average_precision),
        "gauc": metrics.gauc.map(|gauc| gauc.value),
        "calibration_error": metrics.calibration_error(),
        "buckets": metrics.buckets,
        "bucket_auc": metrics.bucket_auc,
        "bucket_error": metrics.bucket_error.unwrap_or(0.0),
        "mae": metrics.mean(sums.absolute),
        "rmse": metrics.mean(sums.squared).sqrt(),
        "actual_ctr": metrics.actual_ctr(),
        "predicted_ctr": metrics.mean(sums.predicted),
        "copc": metrics.copc(),
        "mean_q": metrics.mean(metrics.q),
        "breakdowns": each(breakdowns, breakdown),
        "notes": remarks,
    }
}

// TEMPORARY: each value needs a type.
#[derive(serde::Serialize)]
pub(super) struct Fields<'a> {
    ctr: Value,
    model_comparisons: Value,
    #[serde(skip)]
    borrows: std::marker::PhantomData<&'a ()>,
}

pub(super) fn fields(analysis: &Analysis) -> Fields<'_> {
    Fields {
        ctr: (analysis.ctr().evaluation.sets_json()).into(),
        model_comparisons: (analysis.ctr().evaluation.pairs_json()).into(),
        borrows: std::marker::PhantomData,
    }
}
