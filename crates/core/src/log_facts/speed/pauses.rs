//! Where training paused to evaluate or to save.

use serde::Serialize;

use crate::formats::log::{Log, Phase, Role};
use crate::log_facts::metrics::Metric;
use crate::log_facts::points::{has_offset_between, sorted_offsets};

/// What else a job did between two of its steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) enum Pause {
    Evaluation,
    Save,
    /// The log does not show which of the two took the time.
    EvaluationAndSave,
}

/// The offsets of a log's lines about evaluation and about saves, each in order.
#[derive(Default)]
pub(crate) struct Pauses {
    evaluations: Vec<u64>,
    saves: Vec<u64>,
}

impl Pauses {
    pub(super) fn new(log: &Log, metrics: &[Metric]) -> Self {
        let of_evaluation = metrics.iter().filter(|metric| {
            // A training bar keeps showing the last result, which is no new evaluation.
            let wording = metric.main().wording;
            let is_on_bar =
                metric.name.role == Role::Value && wording.has_own_epoch && wording.is_unnamed;
            metric.name.phase == Phase::Evaluation && !is_on_bar
        });
        let points = of_evaluation.flat_map(|metric| metric.main().samples.points());
        Self {
            evaluations: sorted_offsets(points),
            saves: log.landmarks.saves.iter().map(|save| save.offset).collect(),
        }
    }

    /// The pause after the offset `from`, and no later than `to`.
    pub(super) fn between(&self, from: u64, to: u64) -> Option<Pause> {
        let evaluates = has_offset_between(&self.evaluations, from, to);
        match (evaluates, has_offset_between(&self.saves, from, to)) {
            (true, true) => Some(Pause::EvaluationAndSave),
            (true, false) => Some(Pause::Evaluation),
            (false, true) => Some(Pause::Save),
            (false, false) => None,
        }
    }
}
