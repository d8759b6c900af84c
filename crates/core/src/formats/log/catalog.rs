//! What joblens knows of frameworks and failures, from the files in `knowledge/`.

use std::sync::{LazyLock, OnceLock};

use aho_corasick::AhoCorasick;
use regex::bytes::{Captures, Regex};
use serde::Deserialize;

use super::tokens::is_placeholder;
use crate::common::pattern;

#[cfg(not(test))]
const KNOWLEDGE: &str = include_str!(concat!(env!("OUT_DIR"), "/knowledge.json"));
#[cfg(test)]
const KNOWLEDGE: &str = include_str!(concat!(env!("OUT_DIR"), "/with_samples.json"));

/// docs/log-formats.md explains the fields.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Framework {
    pub name: String,
    #[serde(default)]
    recognise: Vec<String>,
    /// Runs inside or around other frameworks, whose own figures come first.
    #[serde(default)]
    pub yields: bool,
    #[serde(default)]
    pub headline: Vec<Headline>,
    #[serde(default)]
    line: Vec<KnownLine>,
    #[serde(default)]
    cue: Vec<EventPattern>,
    #[cfg(test)]
    pub sample: Option<serde_json::Value>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Headline {
    pub label: String,
    /// Where the log states none.
    pub unit: Option<String>,
    #[serde(default)]
    pub scope: Scope,
    pub covers: Option<Averaging>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Scope {
    Global,
    Device,
    /// Per something whose count the log does not give.
    Thread,
    #[default]
    Unknown,
}

/// The steps that one logged value speaks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Averaging {
    /// All since the line before.
    Window,
    /// Only the step that is logged.
    OneStep,
    /// All since the start of the run or the epoch.
    Running,
    /// A moving average.
    Smoothed,
    /// Rows are not steps at all.
    Unrelated,
}

/// A line that discovery cannot read.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct KnownLine {
    text: String,
    pattern: Pattern,
    #[serde(default)]
    pub label: String,
    #[serde(default)]
    pub unit: String,
}

/// A line that says something happened.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct EventPattern {
    pub means: EventKind,
    pub kind: Option<FailureKind>,
    /// One of these must be in the line, in any letter case. `#` is a number.
    text: Vec<String>,
    pattern: Option<Pattern>,
    unless: Option<Pattern>,
    #[cfg(test)]
    pub sample: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum EventKind {
    /// States why a process died.
    Cause,
    /// An exception of no known kind.
    Exception,
    /// A process died because of another, or of something that it cannot see.
    Consequence,
    /// A launcher, a shell or a scheduler saw a process die.
    Exit,
    /// The scheduler or the user ended the job.
    Stop,
    Traceback,
    /// A line of a traceback, in the job's own code.
    Frame,
    /// The exception above led to the one below.
    Chained,
    /// An error was caught, and the job goes on.
    Handled,
    Launch,
    End,
    /// The end of a worker, and of a parameter server, where each must print its own.
    WorkerEnd,
    ServerEnd,
    SaveStart,
    /// One file of a checkpoint was written; others may follow.
    SavePart,
    SaveEnd,
    /// A checkpoint was loaded.
    Resume,
    /// A checkpoint was looked for, and none was found.
    Scratch,
    WorldSize,
    /// The line is a step that the job itself calls a warm-up.
    WarmUp,
    /// A row of Paddle's profiler summary.
    Profiler,
    /// The CTR metrics of a pass. All such lines are kept.
    PassMetrics,
    /// Gives the host of a rank, and the size of its group.
    Identity,
    /// torchrun's summary gives a host, and on the next line a global and a local rank.
    SummaryHost,
    SummaryRank,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum FailureKind {
    GpuOom,
    HostOom,
    CollectiveTimeout,
    CollectiveError,
    CudaError,
    GpuHardware,
    NodeFailure,
    TimeLimit,
    Preempted,
    Cancelled,
    Signal,
    NanLoss,
    Exception,
    Disk,
    Dataloader,
    Hang,
    MissingRank,
}

/// Compiled when first needed: most never are.
#[derive(Clone, Deserialize)]
#[serde(transparent)]
struct Pattern {
    source: String,
    #[serde(skip)]
    compiled: OnceLock<Option<Regex>>,
}

impl Pattern {
    fn regex(&self) -> Option<&Regex> {
        self.compiled
            .get_or_init(|| pattern::compile(&self.source).ok())
            .as_ref()
    }

    fn is_match(&self, text: &[u8]) -> bool {
        self.regex().is_some_and(|regex| regex.is_match(text))
    }

    /// Whether it gives one answer for all lines of a skeleton.
    fn ignores_numbers(&self) -> bool {
        !(self.source.contains(|c: char| c.is_ascii_digit())
            || self.source.contains(r"\d")
            || self.source.contains("nan"))
    }
}

impl KnownLine {
    pub(super) fn captures<'a>(&self, skeleton: &'a [u8]) -> Option<Captures<'a>> {
        self.pattern.regex()?.captures(skeleton)
    }
}

impl EventPattern {
    /// False if no line of this skeleton says this. It settles `unless`, which ignores numbers.
    pub(super) fn may_match(&self, skeleton: &[u8]) -> bool {
        let line: Vec<u8> = skeleton
            .iter()
            .map(|&byte| if is_placeholder(byte) { b'1' } else { byte })
            .collect();
        !self
            .unless
            .as_ref()
            .is_some_and(|unless| unless.is_match(&line))
            && self
                .pattern
                .as_ref()
                .is_none_or(|pattern| !pattern.ignores_numbers() || pattern.is_match(&line))
    }

    /// For a line that may match: `None` if it does not, and otherwise what the pattern caught, if there is one.
    pub(super) fn confirm<'a>(&self, line: &'a [u8]) -> Option<Option<Captures<'a>>> {
        let Some(pattern) = &self.pattern else {
            return Some(None);
        };
        // Captures are allocated even where nothing is found.
        pattern
            .regex()
            .filter(|regex| regex.is_match(line))?
            .captures(line)
            .map(Some)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Trigger {
    Framework(usize),
    Line(usize),
    EventPattern(usize),
}

pub(crate) struct Catalog {
    pub formats: Vec<Framework>,
    pub cues: Vec<EventPattern>,
    pub(super) lines: Vec<KnownLine>,
    texts: AhoCorasick,
    triggers: Vec<Trigger>,
}

pub(crate) fn catalog() -> &'static Catalog {
    static CATALOG: LazyLock<Catalog> = LazyLock::new(Catalog::load);
    &CATALOG
}

impl Catalog {
    fn load() -> Self {
        let mut formats: Vec<Framework> =
            serde_json::from_str(KNOWLEDGE).expect("a test loads the built-in formats");
        let cues: Vec<EventPattern> = formats
            .iter_mut()
            .flat_map(|format| std::mem::take(&mut format.cue))
            .collect();
        let mut lines: Vec<KnownLine> = formats
            .iter_mut()
            .flat_map(|format| std::mem::take(&mut format.line))
            .collect();
        for line in &mut lines {
            line.pattern.source = line.pattern.source.replace('#', r"\x01");
        }
        let mut texts: Vec<(&String, Trigger)> = Vec::new();
        for (index, format) in formats.iter().enumerate() {
            texts.extend(
                format
                    .recognise
                    .iter()
                    .map(|text| (text, Trigger::Framework(index))),
            );
        }
        for (index, cue) in cues.iter().enumerate() {
            texts.extend(
                cue.text
                    .iter()
                    .map(|text| (text, Trigger::EventPattern(index))),
            );
        }
        texts.extend(
            lines
                .iter()
                .enumerate()
                .map(|(index, line)| (&line.text, Trigger::Line(index))),
        );
        let (texts, triggers): (Vec<String>, Vec<Trigger>) = texts
            .into_iter()
            .map(|(text, trigger)| (text.replace('#', "\x01"), trigger))
            .unzip();
        let texts = AhoCorasick::builder()
            .ascii_case_insensitive(true)
            .build(texts)
            .expect("the texts are few");
        Self {
            formats,
            cues,
            lines,
            texts,
            triggers,
        }
    }

    /// All that a line of this skeleton may be, in the order of the files.
    pub(super) fn triggers(&self, skeleton: &[u8]) -> Vec<Trigger> {
        let mut found: Vec<Trigger> = self
            .texts
            .find_overlapping_iter(skeleton)
            .map(|hit| self.triggers[hit.pattern()])
            .collect();
        found.sort();
        found.dedup();
        found
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_exception_to_a_cue_depends_on_a_number() {
        for unless in super::catalog()
            .cues
            .iter()
            .filter_map(|cue| cue.unless.as_ref())
        {
            assert!(unless.ignores_numbers(), "{}", unless.source);
        }
    }
}
