//! Runs that repeat the same thing, and their rate together.

use std::collections::BTreeSet;

use joblens_report::{Measurement, RunId, RunRate, Settings};
use rustc_hash::FxHashMap;

use super::batch::{StepShape, batch_of};
use super::history::{History, MIN_NIGHTS, Night};
use super::names::{DatedName, without_repeat};
use super::parameters::Parameters;
use super::repeats::{join_names, join_seeds, split_by_settings};
use crate::analysis::health::Health;
use crate::common::stats::{self, Estimate};
use crate::formats::log::Scope;
use crate::log_facts::speed::{Speed, Unit};
use crate::log_facts::{AnalysedLog, Status};
use crate::runs::{Run, Runs, group_in_order};

/// The name of runs whose own names hold nothing but a count of repeats or a date.
const DEFAULT_NAME: &str = "The runs";
/// Repeats do not differ from the first of them by more than this, in logarithms.
const MAX_REPEAT_DISTANCE: f64 = 0.25;

/// Runs that repeat the same thing, or the rates that a report file holds of such runs.
pub(crate) struct Configuration {
    pub name: String,
    /// A configuration from a report file has none.
    pub runs: Vec<RunId>,
    pub parameters: Parameters,
    /// It comes from the name, or else from the log's world size.
    pub gpus: Option<u64>,
    /// It is complete if any run is, and failed if all are.
    pub status: Status,
    /// It is absent if no run has a throughput, or if those that count differ in unit.
    pub unit: Option<Unit>,
    /// The rates of the runs that count, in the form that report files store.
    pub measured: Measurement,
    pub step_shape: StepShape,
    pub history: Option<History>,
    /// The run that the first of those rates comes from.
    pub(super) first_measured_run: Option<RunId>,
    pub(super) has_failed_run: bool,
}

/// A run whose rate counts for its configuration.
struct MeasuredRun<'a> {
    run: &'a Run,
    speed: &'a Speed,
}

/// Groups the runs into configurations, in the order of their first runs.
pub(super) fn group(runs: &Runs, health: &Health, settings: &Settings) -> Vec<Configuration> {
    let guesses = guess_names(&runs.all);
    let named = runs.all.iter().zip(&guesses).map(|(run, guess)| {
        let chosen = settings.compare.configuration_of_run.get(&run.name);
        (chosen.or(run.side.as_ref()).unwrap_or(guess), run)
    });
    group_in_order(named)
        .into_iter()
        .map(|(name, repeats)| Configuration::new(name, &repeats, health))
        .collect()
}

/// For each run, the configuration that its name suggests.
fn guess_names(runs: &[Run]) -> Vec<String> {
    let mut names: Vec<String> = runs.iter().map(|run| without_repeat(&run.name)).collect();
    split_by_settings(&mut names, runs);
    join_names(&mut names, runs);
    let dated: Vec<Option<DatedName>> = names.iter().map(|name| DatedName::new(name)).collect();
    let mut dates: FxHashMap<&str, BTreeSet<&str>> = FxHashMap::default();
    for DatedName { rest, date } in dated.iter().flatten() {
        dates.entry(rest).or_default().insert(date);
    }
    let guess = |(name, dated): (&String, &Option<DatedName>)| {
        // Two or three dates are there to be compared; more make a history.
        let name = match dated {
            Some(dated) if dates[dated.rest.as_str()].len() >= MIN_NIGHTS => &dated.rest,
            _ => name,
        };
        if name.is_empty() {
            DEFAULT_NAME.into()
        } else {
            name.clone()
        }
    };
    let mut names: Vec<String> = names.iter().zip(&dated).map(guess).collect();
    join_seeds(&mut names, runs);
    names
}

impl Configuration {
    fn new(name: &str, runs: &[&Run], health: &Health) -> Self {
        let parameters = Parameters::from_name(&without_repeat(name));
        let gpus = parameters
            .gpus()
            .or_else(|| Parameters::from_name(&without_repeat(&runs[0].name)).gpus())
            .or(runs[0].rank_table.world_size.map(u64::from));
        let statuses: Vec<Status> = runs.iter().map(|run| status_of(run.id, health)).collect();
        let status = overall_status(&statuses);
        let measured_runs = measured_runs(runs, health);
        let first = measured_runs.first();
        let unit = first.map(|first| first.speed.unit.clone());
        let scope = first.map(|first| first.speed.scope);
        let measured = Measurement {
            name: name.into(),
            unit: unit.as_ref().map(Unit::to_string).unwrap_or_default(),
            is_per_device: scope == Some(Scope::Device),
            devices: match scope {
                Some(Scope::Device) => gpus.map(|gpus| gpus as f64),
                Some(Scope::Thread) | None => None,
                Some(Scope::Global | Scope::Unknown) => Some(1.0),
            },
            gpus,
            batch: first
                .filter(|_| unit == Some(Unit::steps()))
                .and_then(|first| batch_of(first.run, gpus, parameters.batch_size())),
            has_failed: status == Status::Failed,
            runs: measured_runs.iter().map(MeasuredRun::rate).collect(),
        };
        let nights: Option<Vec<Night>> = measured_runs.iter().map(MeasuredRun::night).collect();
        Self {
            name: name.into(),
            runs: runs.iter().map(|run| run.id).collect(),
            parameters,
            gpus,
            status,
            unit,
            measured,
            step_shape: StepShape::of(runs[0]),
            history: nights.and_then(History::new),
            first_measured_run: first.map(|first| first.run.id),
            has_failed_run: statuses.contains(&Status::Failed),
        }
    }

    pub(super) fn from_stored(measured: &Measurement) -> Self {
        let has_rate = !measured.runs.is_empty();
        Self {
            name: measured.name.clone(),
            runs: Vec::new(),
            parameters: Parameters::default(),
            gpus: measured.gpus,
            status: if measured.has_failed {
                Status::Failed
            } else {
                Status::Incomplete
            },
            unit: has_rate.then(|| Unit::from_spelling(&measured.unit)),
            measured: measured.clone(),
            step_shape: StepShape::default(),
            history: None,
            first_measured_run: None,
            has_failed_run: measured.has_failed,
        }
    }

    /// Whether it comes from a report file.
    pub(crate) fn is_stored(&self) -> bool {
        self.runs.is_empty()
    }

    /// The report file that it comes from. One of several is named `file: configuration`.
    pub(super) fn file(&self) -> Option<&str> {
        self.name.split(": ").next().filter(|_| self.is_stored())
    }

    /// Its name without that of its report file.
    pub(super) fn own_name(&self) -> &str {
        let parts = self.name.split_once(": ").filter(|_| self.is_stored());
        parts.map_or(&self.name, |(_, name)| name)
    }

    pub(crate) fn run_count(&self) -> usize {
        self.runs.len().max(self.measured.runs.len())
    }

    pub(crate) fn is_per_device(&self) -> bool {
        self.measured.is_per_device
    }

    /// The factor that turns the logged figure into the whole job's.
    pub(crate) fn devices(&self) -> Option<f64> {
        self.measured.devices
    }

    /// How many runs have a rate that counts.
    pub(super) fn repeats(&self) -> usize {
        self.measured.runs.len()
    }

    /// The logarithm of each rate that counts.
    pub(super) fn log_rates(&self) -> Vec<f64> {
        self.measured
            .runs
            .iter()
            .map(|run| run.value.ln())
            .collect()
    }

    /// Whether its runs differ too much to be repeats.
    pub(crate) fn has_uneven_runs(&self) -> bool {
        let rates = self.log_rates();
        rates
            .iter()
            .any(|rate| (rate - rates[0]).abs() > MAX_REPEAT_DISTANCE)
    }

    /// The rate as logged. With repeats, it is their geometric mean with its t interval.
    pub(crate) fn rate(&self) -> Option<Estimate> {
        match &self.measured.runs[..] {
            [] => None,
            [only] => Some(estimate_of(only)),
            _ => {
                let log_rates = self.log_rates();
                let count = log_rates.len() as f64;
                let standard_error = (stats::variance(&log_rates) / count).sqrt();
                let margin = stats::t_95(count - 1.0) * standard_error;
                Some(Estimate::within_log_margin(
                    stats::mean(&log_rates).exp(),
                    Some(margin),
                ))
            }
        }
    }

    /// The first of its runs' logs that gives a throughput.
    pub(super) fn timed_log<'a>(&self, runs: &'a Runs) -> Option<&'a AnalysedLog> {
        self.runs.iter().find_map(|id| runs[*id].timed_log())
    }
}

pub(super) fn estimate_of(rate: &RunRate) -> Estimate {
    Estimate {
        value: rate.value,
        interval: rate.interval,
    }
}

pub(super) fn status_of(run: RunId, health: &Health) -> Status {
    health.of(run).verdict.status
}

fn overall_status(statuses: &[Status]) -> Status {
    if statuses.contains(&Status::Complete) {
        Status::Complete
    } else if statuses.iter().all(|status| *status == Status::Failed) {
        Status::Failed
    } else {
        Status::Incomplete
    }
}

/// The runs whose rates count: those that did not fail, if any of them has a rate. There are none
/// if they differ in unit.
fn measured_runs<'a>(runs: &[&'a Run], health: &Health) -> Vec<MeasuredRun<'a>> {
    let mut measured: Vec<MeasuredRun> = runs
        .iter()
        .filter_map(|run| {
            Some(MeasuredRun {
                run,
                speed: run.speed()?,
            })
        })
        .collect();
    let has_survived = |one: &MeasuredRun| status_of(one.run.id, health) != Status::Failed;
    if measured.iter().any(has_survived) {
        measured.retain(has_survived);
    }
    if measured
        .iter()
        .any(|one| !counts_the_same(one.speed, measured[0].speed))
    {
        measured.clear();
    }
    measured
}

fn counts_the_same(one: &Speed, other: &Speed) -> bool {
    let is_per_device = |speed: &Speed| speed.unit != speed.unit.for_all_devices();
    one.unit.for_comparing() == other.unit.for_comparing()
        && is_per_device(one) == is_per_device(other)
}

impl MeasuredRun<'_> {
    fn rate(&self) -> RunRate {
        RunRate {
            value: self.speed.rate.value,
            interval: self.speed.rate.interval,
            log_margin: self.speed.log_margin(),
        }
    }

    fn night(&self) -> Option<Night> {
        Some(Night {
            date: DatedName::new(&without_repeat(&self.run.name))?.date,
            rate: self.speed.rate.value,
        })
    }
}
