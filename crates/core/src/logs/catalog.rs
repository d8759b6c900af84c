//! What joblens knows of frameworks and failures, from the files in `knowledge/`.

use std::sync::{LazyLock, OnceLock};

use aho_corasick::AhoCorasick;
use regex::bytes::{Captures, Regex};
use serde::Deserialize;

use crate::order::Order;
use crate::pattern;

#[cfg(not(test))]
const KNOWLEDGE: &str = include_str!(concat!(env!("OUT_DIR"), "/knowledge.json"));
#[cfg(test)]
const KNOWLEDGE: &str = include_str!(concat!(env!("OUT_DIR"), "/with_samples.json"));

/// docs/log-formats.md explains the fields.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Format {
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
    cue: Vec<Cue>,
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
    pub covers: Option<Covers>,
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
pub(crate) enum Covers {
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
#[derive(Deserialize)]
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
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Cue {
    pub means: Meaning,
    pub kind: Option<FailureKind>,
    /// One of these must be in the line, in any letter case. They cannot span a number.
    text: Vec<String>,
    pattern: Option<Pattern>,
    unless: Option<Pattern>,
    #[cfg(test)]
    pub sample: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Meaning {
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
#[derive(Deserialize)]
#[serde(transparent)]
struct Pattern {
    source: String,
    #[serde(skip)]
    compiled: OnceLock<Option<Regex>>,
}

impl Pattern {
    fn captures<'a>(&self, text: &'a [u8]) -> Option<Captures<'a>> {
        self.compiled.get_or_init(|| pattern::compile(&self.source).ok()).as_ref()?.captures(text)
    }
}

impl Cue {
    /// `None` if the line does not say this; otherwise what the pattern caught, if there is one.
    pub(super) fn confirm<'a>(&self, line: &'a [u8]) -> Option<Option<Captures<'a>>> {
        if self.unless.as_ref().is_some_and(|unless| unless.captures(line).is_some()) {
            return None;
        }
        self.pattern.as_ref().map_or(Some(None), |pattern| pattern.captures(line).map(Some))
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Trigger {
    Format(usize),
    Line(usize),
    Cue(usize),
}

pub(crate) struct Catalog {
    pub formats: Vec<Format>,
    pub cues: Vec<Cue>,
    lines: Vec<KnownLine>,
    texts: AhoCorasick,
    triggers: Vec<Trigger>,
}

pub(crate) fn catalog() -> &'static Catalog {
    static CATALOG: LazyLock<Catalog> = LazyLock::new(Catalog::load);
    &CATALOG
}

impl Catalog {
    fn load() -> Self {
        let mut formats: Vec<Format> = serde_json::from_str(KNOWLEDGE).expect("a test loads the built-in formats");
        let cues: Vec<Cue> = formats.iter_mut().flat_map(|format| std::mem::take(&mut format.cue)).collect();
        let mut lines: Vec<KnownLine> =
            formats.iter_mut().flat_map(|format| std::mem::take(&mut format.line)).collect();
        for line in &mut lines {
            line.pattern.source = line.pattern.source.replace('#', r"\x01");
        }
        let mut texts: Vec<(&String, Trigger)> = Vec::new();
        for (index, format) in formats.iter().enumerate() {
            texts.extend(format.recognise.iter().map(|text| (text, Trigger::Format(index))));
        }
        for (index, cue) in cues.iter().enumerate() {
            texts.extend(cue.text.iter().map(|text| (text, Trigger::Cue(index))));
        }
        texts.extend(lines.iter().enumerate().map(|(index, line)| (&line.text, Trigger::Line(index))));
        let (texts, triggers): (Vec<&String>, Vec<Trigger>) = texts.into_iter().unzip();
        let texts = AhoCorasick::builder().ascii_case_insensitive(true).build(texts).expect("the texts are few");
        Self { formats, cues, lines, texts, triggers }
    }

    /// All that a line of this skeleton may be, in the order of the files.
    pub(super) fn triggers(&self, skeleton: &[u8]) -> Vec<Trigger> {
        let mut found: Vec<Trigger> =
            self.texts.find_overlapping_iter(skeleton).map(|hit| self.triggers[hit.pattern()]).collect();
        found.order_by(Ord::cmp);
        found.dedup();
        found
    }

    pub(super) fn lines_matching<'a>(&self, skeleton: &'a [u8]) -> impl Iterator<Item = (&KnownLine, Captures<'a>)> {
        self.triggers(skeleton).into_iter().filter_map(move |trigger| {
            let Trigger::Line(index) = trigger else { return None };
            Some((&self.lines[index], self.lines[index].pattern.captures(skeleton)?))
        })
    }
}
