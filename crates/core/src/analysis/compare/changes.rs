//! What differs between two configurations, besides their speed.

use std::collections::BTreeMap;

use joblens_report::{Evidence, number};

use super::configuration::Configuration;
use crate::common::stats;
use crate::common::words::{has_word, words};
use crate::formats::log::measure::Measure;
use crate::formats::log::{Phase, Series};
use crate::log_facts::AnalysedLog;
use crate::log_facts::step_axis::StepAxis;
use crate::runs::Run;

/// These differ between any two runs.
const INCIDENTAL: [&str; 27] = [
    "pid",
    "port",
    "time",
    "timestamp",
    "date",
    "datetime",
    "dir",
    "directory",
    "file",
    "host",
    "hostname",
    "id",
    "rank",
    "job",
    "run",
    "addr",
    "address",
    "endpoint",
    "endpoints",
    "master",
    "info",
    "warning",
    "py",
    "cc",
    "url",
    "seconds",
    "uuid",
];

pub(crate) struct Change {
    pub name: String,
    /// The base's and the other's.
    pub values: [(String, Option<Evidence>); 2],
}

/// Those on which all repeats agree.
fn arguments<'a>(side: &Configuration<'a>) -> BTreeMap<&'a str, (&'a str, Evidence)> {
    let of_run = |run: &&'a Run| {
        let of_log = |log: &'a std::sync::Arc<AnalysedLog>| {
            // What is printed after the first step is a result.
            let first_step = log
                .speed
                .as_ref()
                .and_then(|speed| speed.series.samples.first())
                .map_or(u64::MAX, |point| point.line);
            let settings = log
                .log
                .arguments
                .by_name()
                .into_iter()
                .filter(|(_, (_, line))| *line < first_step);
            settings
                .map(|(name, (value, line))| (name, (value, Evidence::new(&*log.path, line))))
                .collect::<Vec<_>>()
        };
        run.logs
            .iter()
            .take(16)
            .rev()
            .flat_map(of_log)
            .collect::<BTreeMap<_, _>>()
    };
    let agreeing = side.runs.iter().map(of_run).reduce(|mut kept, next| {
        kept.retain(|name, (value, _)| next.get(name).is_some_and(|(other, _)| other == value));
        kept
    });
    agreeing.unwrap_or_default()
}

pub(crate) fn changes(base: &Configuration, other: &Configuration) -> Vec<Change> {
    let mut found = Vec::new();
    let mut add = |name: &str, values: [String; 2]| {
        found.push(Change {
            name: name.into(),
            values: values.map(|value| (value, None)),
        })
    };
    let has_other_size = base
        .gpus
        .zip(other.gpus)
        .filter(|(base, other)| base != other)
        .map(|(base, other)| add("world size", [base, other].map(number::count)));
    if let (Some(base), Some(other)) = (step_split(base), step_split(other)) {
        add(
            "data wait in a step",
            [base[0], other[0]].map(number::duration),
        );
        add(
            "compute in a step",
            [base[1], other[1]].map(number::duration),
        );
    }
    let theirs = arguments(other);
    for (name, (value, evidence)) in arguments(base) {
        let is_told = has_other_size.is_some() && words(name) == ["world", "size"];
        if let Some((other, other_evidence)) = theirs.get(name).filter(|(other, _)| {
            *other != value && !is_told && !has_word(&words(name), &INCIDENTAL)
        }) {
            found.push(Change {
                name: name.into(),
                values: [
                    (value.into(), Some(evidence)),
                    ((*other).into(), Some(other_evidence.clone())),
                ],
            });
        }
    }
    found
}

/// Seconds of a steady step spent waiting for data, and on the rest.
fn step_split(side: &Configuration) -> Option<[f64; 2]> {
    let log = side.runs.iter().find_map(|run| run.timed_log())?;
    let speed = log.speed.as_ref()?;
    let wait = log
        .metrics
        .iter()
        .filter(|metric| metric.name.phase == Phase::Train)
        .find_map(|metric| {
            let Measure::DataWait { seconds } = metric.measure else {
                return None;
            };
            Some(stats::mean(&speed.steady_values(metric.main())) * seconds.unwrap_or(1.0))
                .filter(|wait| wait.is_finite())
        })?;
    Some([wait, speed.step_times(&log.metrics)?.mean - wait]).filter(|[_, compute]| *compute > 0.0)
}

fn loss<'a>(side: &Configuration<'a>) -> Option<&'a Series> {
    let losses = side
        .runs
        .iter()
        .find_map(|run| run.timed_log())?
        .metrics
        .iter()
        .filter(|metric| metric.measure == Measure::Loss && metric.name.phase == Phase::Train);
    losses
        .map(|metric| metric.main())
        .rev()
        .max_by_key(|series| series.samples.len())
}

/// The last step that both reached, and their losses there, if those are clearly apart.
pub(crate) fn divergence(base: &Configuration, other: &Configuration) -> Option<(f64, [f64; 2])> {
    let curves = [loss(base)?, loss(other)?].map(|series| (series, StepAxis::of(series)));
    let end = curves
        .iter()
        .filter_map(|(_, step_axis)| step_axis.steps.last().copied())
        .reduce(f64::min)?;
    let [(a, a_spread), (b, b_spread)] = curves.map(|(series, step_axis)| {
        let late = step_axis
            .last_launch()
            .filter(|&index| (0.8 * end..=end).contains(&step_axis.steps[index]));
        let values: Vec<f64> = late
            .map(|index| series.samples.pool_at(index).mean())
            .filter(|value| value.is_finite())
            .collect();
        stats::centre_and_spread(if values.len() >= 3 { &values } else { &[] })
    });
    ((a - b).abs() > (0.05 * a.abs()).max(2.0 * a_spread.hypot(b_spread))).then_some((end, [a, b]))
}
