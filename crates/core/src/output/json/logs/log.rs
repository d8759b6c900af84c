//! One entry of the JSON's `logs`.

use serde::Serialize;

use crate::common::clock;
use crate::formats::log::FailureKind;
use crate::log_facts::incident::Incident;
use crate::log_facts::{AnalysedLog, Status};
use crate::output::json::throughput::{Throughput, throughput};
use crate::output::report::health::errors::error_text;

/// The `format` of a log in which no framework was recognised.
const GENERIC_FORMAT: &str = "generic";

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(rename = "Log"))]
pub(super) struct LogJson<'a> {
    path: &'a str,
    /// The framework that wrote it, or `generic`.
    format: &'a str,
    /// How its last launch ends.
    status: Status,
    last_step: Option<f64>,
    last_epoch: Option<f64>,
    /// Its last timestamp, with only the parts that it gives, such as `03-04 09:00:00`.
    last_time: Option<String>,
    /// The number of its last line of text.
    last_line: Option<u64>,
    /// The error that its process did not get past.
    failure: Option<Failure<'a>>,
    /// The metrics as logged, over all ranks and launches.
    series: Vec<Series<'a>>,
    /// The rate of its last launch.
    throughput: Option<Throughput>,
}

impl<'a> LogJson<'a> {
    pub(super) fn new(log: &'a AnalysedLog) -> Self {
        let framework = log.formats.first();
        Self {
            path: &log.path,
            format: framework.map_or(GENERIC_FORMAT, |framework| &framework.name),
            status: log.outcome.status,
            last_step: log.outcome.position.step,
            last_epoch: log.outcome.position.epoch,
            last_time: log.last_time().map(clock::format_time),
            last_line: log.last_line().map(|last| last.line),
            failure: log.outcome.failure.as_ref().map(Failure::new),
            series: series(log),
            throughput: throughput(log),
        }
    }
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Failure<'a> {
    kind: FailureKind,
    line: u64,
    text: &'a str,
    rank: Option<u32>,
}

impl<'a> Failure<'a> {
    fn new(failure: &'a Incident) -> Self {
        Self {
            kind: failure.kind,
            line: failure.line,
            text: error_text(failure),
            rank: failure.rank,
        }
    }
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Series<'a> {
    label: &'a str,
    unit: &'a str,
    /// The throughput comes from this series.
    headline: bool,
    count: u64,
    /// The plain mean of the logged values.
    mean: f64,
    first: Option<f64>,
    last: Option<f64>,
}

/// The log's metrics, without those that are settings.
fn series(log: &AnalysedLog) -> Vec<Series<'_>> {
    let headline_index = log.speed.as_ref().map(|speed| speed.metric);
    let mut listed = Vec::new();
    for (index, metric) in log.metrics.iter().enumerate() {
        let headline = Some(index) == headline_index;
        if headline || metric.is_series() || log.is_only_result(metric) {
            listed.push(Series {
                label: &metric.title,
                unit: &metric.name.unit,
                headline,
                count: metric.total.count,
                mean: metric.total.mean(),
                first: metric.first(),
                last: metric.last(),
            });
        }
    }
    listed
}
