//! What differs between two configurations, besides their speed.

use std::sync::Arc;

use super::Pair;
use super::configuration::Configuration;
use crate::common::stats;
use crate::common::words::{has_word, words};
use crate::formats::log::Phase;
use crate::formats::log::measure::Measure;
use crate::log_facts::metrics::Metric;
use crate::log_facts::speed::Speed;
use crate::runs::{Run, RunSettings, Runs, Setting};

/// An argument with one of these words in its name differs between any two runs.
const INCIDENTAL_WORDS: [&str; 34] = [
    "user",
    "username",
    "entity",
    "machine",
    "server",
    "nodelist",
    "email",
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

/// An argument with one of these words tells repeats apart, or says where their output goes.
const LABEL_WORDS: [&str; 9] = [
    "seed", "name", "path", "root", "output", "save", "log", "tag", "tags",
];
/// An argument with one of these words is among those that people tune most.
const TUNED_WORDS: [&str; 8] = [
    "model",
    "arch",
    "lr",
    "learning",
    "batch",
    "decay",
    "dropout",
    "optimizer",
];

/// One difference between two configurations.
pub(crate) enum Change {
    WorldSize(Pair<u64>),
    /// The seconds of a steady step that are spent waiting for data.
    DataWait(Pair<f64>),
    /// The other seconds of a steady step.
    Compute(Pair<f64>),
    Argument {
        name: String,
        values: Pair<Argument>,
    },
}

/// The value of an argument, in the log's own words, and where it is printed.
pub(crate) struct Argument {
    pub value: String,
    pub path: Arc<str>,
    pub line: u64,
}

/// All that the other configurations are held against, gathered once for the baseline.
pub(super) struct Setup<'a> {
    gpus: Option<u64>,
    step: Option<StepParts>,
    arguments: RunSettings<'a>,
}

/// The seconds of a steady step.
struct StepParts {
    data_wait: f64,
    compute: f64,
}

impl<'a> Setup<'a> {
    pub(super) fn new(base: &Configuration, runs: &'a Runs) -> Self {
        let mut arguments = shared_arguments(base, runs);
        arguments.retain(|name, _| !has_word(&words(name), &INCIDENTAL_WORDS));
        Self {
            gpus: base.gpus,
            step: StepParts::new(base, runs),
            arguments,
        }
    }

    pub(super) fn changes_to(&self, other: &Configuration, runs: &Runs) -> Vec<Change> {
        let mut changes = Vec::new();
        let mut has_other_size = false;
        if let (Some(base), Some(other)) = (self.gpus, other.gpus)
            && base != other
        {
            has_other_size = true;
            changes.push(Change::WorldSize(Pair { base, other }));
        }
        if let Some(base) = &self.step
            && let Some(other) = &StepParts::new(other, runs)
        {
            let steps = Pair { base, other };
            changes.push(Change::DataWait(steps.map(|step| step.data_wait)));
            changes.push(Change::Compute(steps.map(|step| step.compute)));
        }
        let other_arguments = shared_arguments(other, runs);
        for (&name, base) in &self.arguments {
            let Some(other) = other_arguments.get(name) else {
                continue;
            };
            if other.has_value_of(base) || (has_other_size && words(name) == ["world", "size"]) {
                continue;
            }
            let values = Pair { base, other }.map(|printed| Argument {
                value: printed.value.into(),
                path: Arc::clone(printed.path),
                line: printed.line,
            });
            changes.push(Change::Argument {
                name: name.into(),
                values,
            });
        }
        changes
    }
}

/// Whether a setting says what a run does, and not only which run it is or where its files are.
pub(crate) fn is_chosen_setting(name: &str) -> bool {
    let words = words(name);
    let names_input =
        has_word(&words, &["model", "dataset", "task"]) && has_word(&words, &["name"]);
    !has_word(&words, &INCIDENTAL_WORDS) && (names_input || !has_word(&words, &LABEL_WORDS))
}

/// Whether it is one of the settings that people tune most.
pub(crate) fn is_tuned_setting(name: &str) -> bool {
    has_word(&words(name), &TUNED_WORDS)
}

/// Whether the runs agree on every setting that they both print, but for their seeds.
pub(super) fn have_same_settings(runs: &[&Run]) -> bool {
    let mut first = runs[0].settings();
    first.retain(|name, _| is_chosen_setting(name));
    runs[1..].iter().all(|run| {
        let agrees = |(name, setting): (&&str, &Setting)| {
            first
                .get(name)
                .is_none_or(|known| known.has_value_of(setting))
        };
        run.rank_table.world_size == runs[0].rank_table.world_size
            && run.settings().iter().all(agrees)
    })
}

/// The arguments on which all runs of a configuration agree.
fn shared_arguments<'a>(side: &Configuration, runs: &'a Runs) -> RunSettings<'a> {
    let mut of_runs = side.runs.iter().map(|id| runs[*id].settings());
    let mut shared = of_runs.next().unwrap_or_default();
    for next in of_runs {
        shared.retain(|name, kept| next.get(name).is_some_and(|other| other.has_value_of(kept)));
    }
    shared
}

impl StepParts {
    fn new(side: &Configuration, runs: &Runs) -> Option<Self> {
        let log = side.timed_log(runs)?;
        let speed = log.speed.as_ref()?;
        let data_wait = log
            .metrics
            .iter()
            .filter(|metric| metric.name.phase == Phase::Train)
            .find_map(|metric| mean_data_wait(metric, speed))?;
        let compute = speed.step_times(&log.metrics)?.mean - data_wait;
        (compute > 0.0).then_some(Self { data_wait, compute })
    }
}

/// The mean of a metric in the steady state, in seconds, if it is a wait for data.
fn mean_data_wait(metric: &Metric, speed: &Speed) -> Option<f64> {
    let Measure::DataWait { seconds } = metric.measure else {
        return None;
    };
    let wait = stats::mean(&speed.steady_values(metric.main())) * seconds.unwrap_or(1.0);
    wait.is_finite().then_some(wait)
}
