//! The settings that a run was started with, and the metric that it selects its best model on.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{MAX_SEARCHED_LOGS, Run};
use crate::formats::Glance;
use crate::formats::log::{Arguments, Log, Selection};
use crate::log_facts::loss::training_loss;
use crate::source::trackers::listing::Tracker;

/// The Trainer's arguments that say where a run was put, and not how it was trained.
const PLACES: [&str; 3] = ["output_dir", "logging_dir", "run_name"];
/// The Trainer keeps the state of its process among its arguments, under this name.
const PROCESS_STATE: &str = "distributed_state.";
/// This line is past the end of any file.
const ALL_LINES: u64 = u64::MAX;

/// Each setting of a run, by its name.
pub(crate) type RunSettings<'a> = BTreeMap<&'a str, Setting<'a>>;

/// The value of a setting, in its file's own words and without secrets, and where it stands.
#[derive(Clone, Copy)]
pub(crate) struct Setting<'a> {
    pub value: &'a str,
    pub path: &'a Arc<str>,
    pub line: u64,
}

impl Setting<'_> {
    pub(crate) fn has_value_of(&self, other: &Setting) -> bool {
        canonical_value(self.value) == canonical_value(other.value)
    }
}

/// A listed file that has settings of a run.
#[derive(Clone)]
pub(super) struct SettingsFile {
    pub path: Arc<str>,
    pub glance: Arc<Glance>,
    pub authority: Authority,
}

/// How far a file's settings can be trusted.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Authority {
    /// The run recorded them.
    Tracker,
    /// A command line may have overridden them.
    Configuration,
}

impl Run {
    /// Where its files disagree, a tracker counts before a log, and a log before a configuration
    /// file. Of trackers' files the last counts, and of logs the first.
    pub(crate) fn settings(&self) -> RunSettings<'_> {
        let mut settings = RunSettings::new();
        let is_state = |log: &Log| log.tracker() == Some(Tracker::Trainer);
        for (path, log) in self.tracker_files().filter(|(_, log)| !is_state(log)) {
            add(&mut settings, path, &log.arguments, ALL_LINES);
        }
        self.add_files(&mut settings, Authority::Tracker);
        settings.retain(|name, _| !PLACES.contains(name) && !name.starts_with(PROCESS_STATE));
        let consoles = self.logs.iter().filter(|log| log.log.tracked.is_none());
        for log in consoles.take(MAX_SEARCHED_LOGS) {
            let speed = log.speed.as_ref();
            let first_step = speed.and_then(|speed| speed.series.samples.first());
            let loss = training_loss(&log.metrics).filter(|loss| loss.samples.len() > 1);
            let first_loss = loss.and_then(|loss| loss.samples.first());
            // What is printed from the first step on is a result.
            let firsts = first_step.into_iter().chain(first_loss);
            let end = firsts.map(|point| point.line).min().unwrap_or(ALL_LINES);
            add(&mut settings, &log.path, &log.log.arguments, end);
        }
        settings.retain(|name, _| !is_prefix_of_message(name));
        self.add_files(&mut settings, Authority::Configuration);
        // The Trainer's state has a few of its arguments, some under other names.
        if !settings.contains_key("per_device_train_batch_size")
            && let Some((path, log)) = self.tracker_files().find(|(_, log)| is_state(log))
        {
            add(&mut settings, path, &log.arguments, ALL_LINES);
        }
        settings
    }

    /// The metrics of which the run keeps the best value, by its trackers. The surest comes first.
    pub(crate) fn selections(&self) -> impl Iterator<Item = &Selection> {
        let checkpoints = self.attachments.checkpoints.iter().rev();
        let of_checkpoints = checkpoints.filter_map(|checkpoint| checkpoint.selection.as_ref());
        let tracked = self
            .tracker_files()
            .filter_map(|(_, log)| log.tracked.as_ref());
        of_checkpoints
            .take(1)
            .chain(tracked.flat_map(|tracked| &tracked.selections))
    }

    /// Its trackers' files: the logs, and then those that were set aside, each from the last.
    fn tracker_files(&self) -> impl Iterator<Item = (&Arc<str>, &Log)> {
        let logs = self.logs.iter().rev().map(|log| (&log.path, &*log.log));
        let asides = self.attachments.asides.iter().rev();
        let all = logs.chain(asides.map(|file| (&file.path, &*file.content)));
        all.filter(|(_, log)| log.tracked.is_some())
    }

    fn add_files<'a>(&'a self, settings: &mut RunSettings<'a>, authority: Authority) {
        let files = self.attachments.settings.iter().rev();
        for file in files.filter(|file| file.authority == authority) {
            add(settings, &file.path, &file.glance.settings, ALL_LINES);
        }
    }
}

/// `wandb: Syncing` and `KeyError: 3` only look like settings.
fn is_prefix_of_message(name: &str) -> bool {
    name == "wandb" || name.ends_with("Error") || name.ends_with("Warning")
}

/// Adds the arguments above the line `end` whose names are new.
fn add<'a>(settings: &mut RunSettings<'a>, path: &'a Arc<str>, arguments: &'a Arguments, end: u64) {
    for (name, (value, line)) in arguments.by_name() {
        if line < end {
            settings
                .entry(name)
                .or_insert(Setting { value, path, line });
        }
    }
}

/// One spelling for the values that are the same, such as `1e-3` and `0.001`, or `True` and `true`.
pub(crate) fn canonical_value(value: &str) -> String {
    match value.parse::<f64>() {
        Ok(number) => number.to_string(),
        Err(_) => value.to_lowercase(),
    }
}
