//! A configuration's throughput, with all that a later comparison needs of it. Report files store it by field name.

use serde::{Deserialize, Serialize};

use crate::chart::Span;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Measurement {
    pub name: String,
    pub unit: String,
    pub is_per_device: bool,
    /// What turns the figure into the whole job's, if that is known.
    pub devices: Option<f64>,
    pub gpus: Option<u64>,
    pub has_failed: bool,
    /// Empty if there is no throughput.
    pub runs: Vec<RunRate>,
}

impl Measurement {
    /// JSON holds no other, and nothing could be compared with one.
    pub(crate) fn is_finite(&self) -> bool {
        let of_run = |run: &RunRate| {
            [
                [run.value, run.log_margin],
                run.interval.unwrap_or_default(),
            ]
        };
        self.runs
            .iter()
            .flat_map(of_run)
            .flatten()
            .all(f64::is_finite)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct RunRate {
    pub value: f64,
    /// Absent without a steady state.
    pub interval: Option<Span>,
    /// Half the interval's width in logarithms, or what stands in for it.
    pub log_margin: f64,
}
