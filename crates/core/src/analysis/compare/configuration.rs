//! Runs that repeat the same thing, and their rate together.

use crate::analysis::health::Health;
use crate::analysis::health::verdict::Verdict;
use joblens_report::RunId;
use std::collections::BTreeMap;
use std::collections::BTreeSet;

use joblens_report::{Measurement, RunRate, Settings};

use super::history::{History, MIN_NIGHTS};
use super::names::{GPUS, Parameters, without_date, without_repeat};
use crate::common::stats;
use crate::common::stats::Estimate;
use crate::formats::log::Scope;
use crate::log_facts::Status;
use crate::log_facts::speed::Speed;
use crate::runs::Run;

pub(crate) struct Configuration<'a> {
    pub name: String,
    /// Empty for a baseline from a report file.
    pub runs: Vec<&'a Run>,
    verdicts: BTreeMap<RunId, Verdict>,
    pub parameters: Parameters,
    /// From the name, or else from the log's world size.
    pub gpus: Option<u64>,
    /// Of the runs that count: those that did not fail, if there are any. Empty if they differ in unit.
    pub(crate) speeds: Vec<&'a Speed>,
    /// The same in short.
    pub measured: Measurement,
    pub history: Option<History>,
}

pub(crate) fn configurations<'a>(
    runs: &'a [Run],
    health: &Health,
    settings: &Settings,
) -> Vec<Configuration<'a>> {
    let bare: Vec<String> = runs.iter().map(|run| without_repeat(&run.name)).collect();
    let dated: Vec<Option<(String, String)>> = bare.iter().map(|name| without_date(name)).collect();
    let nights: BTreeSet<&(String, String)> = dated.iter().flatten().collect();
    let mut groups: Vec<(String, Vec<&Run>)> = Vec::new();
    for ((run, bare), dated) in runs.iter().zip(&bare).zip(&dated) {
        // Two or three dates are there to be compared; more make a history.
        let family = dated.as_ref().map(|(family, _)| family).filter(|family| {
            nights.iter().filter(|night| night.0 == **family).count() >= MIN_NIGHTS
        });
        let guess = Some(family.unwrap_or(bare).as_str())
            .filter(|guess| !guess.is_empty())
            .unwrap_or("The runs");
        let name = settings
            .compare
            .configuration_of_run
            .get(&run.name)
            .map(String::as_str)
            .or(run.side.as_deref())
            .unwrap_or(guess);
        match groups.iter_mut().find(|(other, _)| other == name) {
            Some((_, members)) => members.push(run),
            None => groups.push((name.into(), vec![run])),
        }
    }
    let own = groups
        .into_iter()
        .map(|(name, runs)| Configuration::new(name, runs, health));
    own.chain(settings.baselines.iter().map(Configuration::stored))
        .collect()
}

impl<'a> Configuration<'a> {
    fn new(name: String, runs: Vec<&'a Run>, health: &Health) -> Self {
        let parameters = Parameters::of(&without_repeat(&name));
        let gpus = parameters
            .number(GPUS)
            .or(Parameters::of(&without_repeat(&runs[0].name)).number(GPUS))
            .or(runs[0].rank_table.world_size.map(u64::from));
        let has_survivor = runs
            .iter()
            .any(|run| health.of(run.id).verdict.status != Status::Failed && run.speed().is_some());
        let counted = runs
            .iter()
            .filter(|run| !has_survivor || health.of(run.id).verdict.status != Status::Failed);
        let mut timed: Vec<(&Run, &Speed)> = counted
            .filter_map(|run| Some((*run, run.speed()?)))
            .collect();
        if timed.iter().any(|(_, speed)| speed.unit != timed[0].1.unit) {
            timed.clear();
        }
        let dated = timed.iter().map(|(run, speed)| {
            Some((
                without_date(&without_repeat(&run.name))?.1,
                speed.rate.value,
            ))
        });
        let history = dated.collect::<Option<Vec<_>>>().and_then(History::of);
        let speeds: Vec<&Speed> = timed.into_iter().map(|(_, speed)| speed).collect();
        let rate = |speed: &&Speed| RunRate {
            value: speed.rate.value,
            interval: speed.rate.interval,
            log_margin: speed.log_margin(),
        };
        let scope = speeds.first().map(|speed| speed.scope);
        let measured = Measurement {
            name: name.clone(),
            unit: speeds
                .first()
                .map_or(String::new(), |speed| speed.unit.clone()),
            is_per_device: scope == Some(Scope::Device),
            devices: match scope {
                Some(Scope::Device) => gpus.map(|gpus| gpus as f64),
                Some(Scope::Thread) | None => None,
                Some(Scope::Global | Scope::Unknown) => Some(1.0),
            },
            gpus,
            has_failed: runs
                .iter()
                .all(|run| health.of(run.id).verdict.status == Status::Failed),
            runs: speeds.iter().map(rate).collect(),
        };
        Self {
            name,
            verdicts: runs
                .iter()
                .map(|run| (run.id, health.of(run.id).verdict.clone()))
                .collect(),
            runs,
            parameters,
            gpus,
            speeds,
            measured,
            history,
        }
    }

    fn stored(measured: &Measurement) -> Self {
        Self {
            name: measured.name.clone(),
            runs: Vec::new(),
            verdicts: BTreeMap::new(),
            parameters: Parameters::of(""),
            gpus: measured.gpus,
            speeds: Vec::new(),
            measured: measured.clone(),
            history: None,
        }
    }

    pub(crate) fn verdict(&self, run: &Run) -> &Verdict {
        &self.verdicts[&run.id]
    }

    pub(crate) fn is_stored(&self) -> bool {
        self.runs.is_empty()
    }

    pub(crate) fn status(&self) -> Status {
        match self
            .runs
            .iter()
            .any(|run| self.verdict(run).status == Status::Complete)
        {
            true => Status::Complete,
            false if self.measured.has_failed => Status::Failed,
            false => Status::Incomplete,
        }
    }

    pub(crate) fn unit(&self) -> Option<&str> {
        (!self.measured.runs.is_empty()).then_some(&self.measured.unit)
    }

    pub(crate) fn is_per_device(&self) -> bool {
        self.measured.is_per_device
    }

    /// What turns the logged figure into the whole job's.
    pub(crate) fn devices(&self) -> Option<f64> {
        self.measured.devices
    }

    pub(crate) fn log_rates(&self) -> Vec<f64> {
        self.measured
            .runs
            .iter()
            .map(|run| run.value.ln())
            .collect()
    }

    /// As logged. With repeats, their geometric mean and its t interval; with one run, that run's own.
    pub(crate) fn rate(&self) -> Option<Estimate> {
        let (logs, count) = (self.log_rates(), self.measured.runs.len() as f64);
        match self.measured.runs[..] {
            [] => None,
            [only] => Some(Estimate {
                value: only.value,
                interval: only.interval,
            }),
            _ => Some(Estimate::within_log_margin(
                stats::mean(&logs).exp(),
                Some(stats::t_95(count - 1.0) * (stats::variance(&logs) / count).sqrt()),
            )),
        }
    }
}
