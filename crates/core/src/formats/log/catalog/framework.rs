//! What a knowledge file says of one framework.

use regex::bytes::Captures;
use serde::Deserialize;

use super::advice::Advice;
use super::event_pattern::EventPattern;
use super::lazy_regex::LazyRegex;

/// One knowledge file.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Framework {
    pub name: String,
    /// Texts that only this framework prints.
    #[serde(default)]
    pub(super) recognise: Vec<String>,
    /// It runs inside or around other frameworks, whose own figures come first.
    #[serde(default)]
    pub yields: bool,
    /// The series that may give its throughput, in order of preference.
    #[serde(default)]
    pub headline: Vec<Headline>,
    /// The catalog takes these into its own list.
    #[serde(default, rename = "line")]
    pub(super) lines: Vec<KnownLine>,
    /// The catalog takes these into its own list.
    #[serde(default, rename = "event")]
    pub(super) events: Vec<EventPattern>,
    /// The catalog takes these into its own list.
    #[serde(default)]
    pub(super) advice: Vec<Advice>,
    #[cfg(test)]
    pub sample: Option<serde_json::Value>,
}

/// A series that may give a framework's throughput.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Headline {
    pub label: String,
    /// The unit to assume where the log states none.
    pub unit: Option<String>,
    #[serde(default)]
    pub scope: Scope,
    pub covers: Option<Averaging>,
}

/// The part of a job whose work a rate counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Scope {
    Global,
    Device,
    /// One thread or the like, of which the log does not say how many there are.
    Thread,
    #[default]
    Unknown,
}

/// The steps that one logged value is averaged over.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Averaging {
    /// All steps since the line before.
    Window,
    /// Only the step that is logged.
    OneStep,
    /// All steps since the start of the run or the epoch.
    Running,
    /// All steps of the epoch so far, rounded so coarsely that only an epoch's last value is used.
    Epoch,
    /// The latest steps, in a moving average.
    Smoothed,
    /// The lines are not steps at all.
    Unrelated,
}

/// A line that discovery cannot read.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(in crate::formats::log) struct KnownLine {
    /// This must be in the line, in any letter case.
    pub(super) text: String,
    /// Its groups are called `step`, `total`, `epoch` and `value`.
    pub(super) pattern: LazyRegex,
    /// The label of the value.
    #[serde(default)]
    pub label: String,
    #[serde(default)]
    pub unit: String,
    /// Such a line is no training, although its words do not say so.
    #[serde(default)]
    pub is_evaluation: bool,
}

impl KnownLine {
    pub(in crate::formats::log) fn captures<'a>(&self, skeleton: &'a [u8]) -> Option<Captures<'a>> {
        self.pattern.get()?.captures(skeleton)
    }
}
