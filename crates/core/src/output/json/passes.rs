//! The JSON's `passes`.

use serde::Serialize;

use crate::Analysis;
use crate::analysis::passes::{Flag, Pass};
use crate::formats::pass_metrics::{Metric, Phase, Slot};

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(super) struct Fields<'a> {
    /// Every line of CTR metrics in logs and donefiles, by file and line.
    passes: Vec<PassJson<'a>>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(rename = "Pass"))]
struct PassJson<'a> {
    path: &'a str,
    line: u64,
    /// Such as 20250102.
    day: Option<u32>,
    pass: Option<i32>,
    /// Whether the rows were trained on, or only predicted.
    phase: Option<Phase>,
    /// The words before the metrics, which name the sequence that the line belongs to.
    label: &'a str,
    /// The rows of the pass.
    count: Option<u64>,
    /// What is wrong with the pass.
    flags: Vec<Flag>,
    /// False for a first pass, another rank's copy, and a line printed during a pass.
    compared: bool,
    /// The first and the last of the passes before this one that printed nothing.
    missing_before: Option<[SlotJson; 2]>,
    auc: Option<f64>,
    /// The actual CTR over the predicted CTR.
    copc: Option<f64>,
    actual_ctr: Option<f64>,
    predicted_ctr: Option<f64>,
    bucket_error: Option<f64>,
    mae: Option<f64>,
    rmse: Option<f64>,
    mean_q: Option<f64>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(rename = "DayAndPass"))]
struct SlotJson {
    day: Option<u32>,
    pass: i32,
}

pub(super) fn fields(analysis: &Analysis) -> Fields<'_> {
    let streams = analysis.passes.streams();
    let all = streams.flat_map(|stream| stream.passes.iter().chain(&stream.extra_lines));
    let mut passes: Vec<PassJson> = all.map(pass_json).collect();
    passes.sort_by_key(|pass| (pass.path, pass.line));
    Fields { passes }
}

fn pass_json(pass: &Pass) -> PassJson<'_> {
    let line = &pass.metrics;
    let slot_json = |slot: Slot| SlotJson {
        day: line.day.is_some().then_some(slot.day),
        pass: slot.pass,
    };
    PassJson {
        path: &pass.path,
        line: line.line,
        day: line.day,
        pass: line.pass,
        phase: line.phase(),
        label: &line.label,
        count: line.number(Metric::Count).map(|count| count as u64),
        flags: pass.flags().collect(),
        compared: pass.is_compared,
        missing_before: pass
            .missing_before
            .map(|span| [span.first, span.last].map(slot_json)),
        auc: line.number(Metric::Auc),
        copc: line.number(Metric::Copc),
        actual_ctr: line.number(Metric::ActualCtr),
        predicted_ctr: line.number(Metric::PredictedCtr),
        bucket_error: line.number(Metric::BucketError),
        mae: line.number(Metric::Mae),
        rmse: line.number(Metric::Rmse),
        mean_q: line.number(Metric::MeanQ),
    }
}
