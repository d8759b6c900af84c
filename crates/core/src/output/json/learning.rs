//! The JSON's `best_run` and `rankings`, and what each of its `runs` says of learning.

use serde::Serialize;

use crate::Analysis;
use crate::analysis::learning::{Lead, Overfitting, Ranking, RunLearning};

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(super) struct Fields<'a> {
    /// The run that learned best. Null in a tie, and unless one ranking holds most runs.
    best_run: Option<&'a str>,
    /// One for each task that several runs share.
    rankings: Vec<RankingJson<'a>>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(rename = "Ranking"))]
struct RankingJson<'a> {
    /// The runs' names, with the best first.
    runs: Vec<&'a str>,
    /// Whether the first is ahead of the second by more than repeats differ.
    #[cfg_attr(test, schemars(extend("enum" = [
        "beyond-noise", "within-noise", "untested", "tie"
    ])))]
    lead: &'static str,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(super) struct RunFields<'a> {
    /// Its best result in validation.
    best: Option<Best<'a>>,
    /// Null if there are too few results, or no training loss.
    overfits: Option<bool>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Best<'a> {
    /// The metric that the run is judged by.
    label: &'a str,
    /// Whether lower or higher values are better.
    #[cfg_attr(test, schemars(extend("enum" = ["min", "max"])))]
    goal: &'static str,
    value: f64,
    step: Option<f64>,
    epoch: Option<f64>,
    /// The metric's last value.
    last: f64,
    /// The log that has the best value.
    path: &'a str,
    line: u64,
    /// The whole checkpoint with the best result.
    keep: Option<Keep<'a>>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Keep<'a> {
    /// Where it was written.
    path: Option<&'a str>,
    step: Option<f64>,
    /// The metric's value for it.
    value: f64,
}

pub(super) fn fields(analysis: &Analysis) -> Fields<'_> {
    let name = |run| analysis.runs[run].name.as_str();
    let ranking = |own: &Ranking| RankingJson {
        runs: own.runs().map(name).collect(),
        lead: match own.lead {
            Lead::Tie => "tie",
            Lead::Untested => "untested",
            Lead::BeyondNoise(_) => "beyond-noise",
            Lead::WithinNoise(_) => "within-noise",
        },
    };
    Fields {
        best_run: analysis.learning.best_run().map(name),
        rankings: analysis.learning.rankings.iter().map(ranking).collect(),
    }
}

impl<'a> RunFields<'a> {
    pub(super) fn new(learning: Option<&'a RunLearning>) -> Self {
        let overfitting = learning.map(|own| own.overfitting);
        let known = overfitting.filter(|own| *own != Overfitting::Unknown);
        Self {
            best: learning.map(Best::new),
            overfits: known.map(Overfitting::is_plain),
        }
    }
}

impl<'a> Best<'a> {
    fn new(own: &'a RunLearning) -> Self {
        Self {
            label: &own.curve.label,
            goal: own.goal.into(),
            value: own.best.value,
            step: own.best.place.step,
            epoch: own.best.place.epoch,
            last: own.curve.last().value,
            path: &own.best.path,
            line: own.best.line,
            keep: own.keep.as_ref().map(|keep| Keep {
                path: keep.location.as_deref(),
                step: keep.evaluation.place.step,
                value: keep.evaluation.value,
            }),
        }
    }
}
