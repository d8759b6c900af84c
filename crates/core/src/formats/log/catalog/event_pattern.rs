//! The patterns of lines that say something happened, and what they can mean.

use std::borrow::Cow;

use regex::bytes::Captures;
use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr};

use super::lazy_regex::LazyRegex;
use crate::formats::log::tokens::is_placeholder;
use crate::source::lossy;

/// How to recognise a line that says something happened.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct EventPattern {
    pub means: EventKind,
    /// The failure that such a line is evidence of, if any.
    pub kind: Option<FailureKind>,
    /// One of these must be in the line, in any letter case. `#` stands for a number.
    pub(super) text: Vec<String>,
    /// The line must match this too. It may have the groups `rank`, `number` and `host`.
    pattern: Option<LazyRegex>,
    /// The line must not match this, which may not depend on numbers.
    unless: Option<LazyRegex>,
    /// It is a framework's own line, and not a wording that any script may use.
    #[serde(skip)]
    pub is_of_framework: bool,
    #[cfg(test)]
    pub sample: String,
}

/// What a line says has happened. Knowledge files and scan files hold these names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, EnumString, IntoStaticStr)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum EventKind {
    /// The line states why a process died.
    Cause,
    /// An exception of no known kind was raised.
    Exception,
    /// A process died because of another, or of something that it cannot see.
    Consequence,
    /// A launcher, a shell or a scheduler saw a process die.
    Exit,
    /// The scheduler or the user ended the job.
    Stop,
    /// A traceback begins.
    Traceback,
    /// The line is a frame of a traceback.
    Frame,
    /// The line is an exception if it ends a traceback. A finished log has none of these.
    Raised,
    /// The line says more of an error near it.
    Detail,
    /// NCCL's watchdog says how far its rank got.
    Watchdog,
    /// A logger says that something failed, which a traceback may follow.
    Complaint,
    /// The exception above led to the one below.
    Chained,
    /// An error was caught, and the job goes on.
    Handled,
    /// The job was started.
    Launch,
    /// The job has finished.
    End,
    /// A launcher saw one process end well, and others may yet fail.
    ProcessEnd,
    /// Training was ended on purpose before its plan: by early stopping, a target or a budget.
    EarlyStop,
    /// A closing summary, which a job may also print when it has failed or has only paused.
    Summary,
    /// A worker has finished, in a job where each must say so.
    WorkerEnd,
    /// A parameter server has finished, in a job where each must say so.
    ServerEnd,
    /// The job began to write a checkpoint.
    SaveStart,
    /// One file of a checkpoint was written, and others may follow.
    SavePart,
    /// A checkpoint is complete.
    SaveEnd,
    /// A checkpoint could not be written.
    SaveFailed,
    /// A checkpoint was deleted.
    SaveDeleted,
    /// A checkpoint was loaded.
    Resume,
    /// A checkpoint was looked for, and none was found.
    Scratch,
    /// The line gives the number of ranks.
    WorldSize,
    /// The line is a step that the job itself calls a warm-up.
    WarmUp,
    /// The line is a row of Paddle's profiler summary.
    Profiler,
    /// The line has the CTR metrics of a pass. All such lines are kept.
    PassMetrics,
    /// The line gives the host of a rank, and the size of its group.
    Identity,
    /// The line of torchrun's summary that gives a host.
    SummaryHost,
    /// The line after that, which gives a global and a local rank.
    SummaryRank,
    /// The line gives the scheduler's number for the job.
    JobId,
    /// The line has the id that a tracker gave the run.
    TrackerRun,
    /// The line gives the host of the job, or a list of them.
    Host,
}

impl EventKind {
    /// Whether such a line shows that its file is a log.
    pub(in crate::formats::log) fn shows_log(self) -> bool {
        !matches!(
            self,
            Self::Complaint | Self::JobId | Self::Host | Self::SaveDeleted | Self::SaveFailed
        )
    }

    pub(crate) fn is_of_save(self) -> bool {
        matches!(
            self,
            Self::SaveStart | Self::SaveEnd | Self::SaveFailed | Self::SaveDeleted
        )
    }
}

/// Why a job failed. Knowledge files, scan files and the JSON hold these names.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    EnumString,
    IntoStaticStr,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) enum FailureKind {
    GpuOom,
    HostOom,
    CollectiveTimeout,
    CollectiveError,
    CollectiveMismatch,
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

/// How a line matched an event pattern.
pub(in crate::formats::log) struct EventMatch<'a> {
    /// It is absent if the pattern has no regex.
    captures: Option<Captures<'a>>,
}

impl EventMatch<'_> {
    /// Where in the line the regex matched, or 0 if there is no regex.
    pub(in crate::formats::log) fn start(&self) -> usize {
        let whole = self.captures.as_ref().and_then(|captures| captures.get(0));
        whole.map_or(0, |whole| whole.start())
    }

    /// What the regex's group of this name matched.
    pub(in crate::formats::log) fn group(&self, name: &str) -> Option<Cow<'_, str>> {
        Some(lossy(self.captures.as_ref()?.name(name)?.as_bytes()))
    }
}

impl EventPattern {
    /// Whether any line of this skeleton can match. This settles `unless` for all of them.
    pub(in crate::formats::log) fn may_match(&self, skeleton: &[u8]) -> bool {
        let example: Vec<u8> = skeleton
            .iter()
            .map(|&byte| if is_placeholder(byte) { b'1' } else { byte })
            .collect();
        let excludes = |unless: &LazyRegex| unless.is_match(&example);
        let allows = |pattern: &LazyRegex| !pattern.ignores_numbers() || pattern.is_match(&example);
        !self.unless.as_ref().is_some_and(excludes) && self.pattern.as_ref().is_none_or(allows)
    }

    /// Tests a line whose skeleton may match.
    pub(in crate::formats::log) fn find<'a>(&self, line: &'a [u8]) -> Option<EventMatch<'a>> {
        let Some(pattern) = &self.pattern else {
            return Some(EventMatch { captures: None });
        };
        // `captures` allocates even where nothing is found, so `is_match` goes first.
        let regex = pattern.get().filter(|regex| regex.is_match(line))?;
        Some(EventMatch {
            captures: Some(regex.captures(line)?),
        })
    }
}

#[cfg(test)]
mod tests {
    use crate::formats::log::catalog::catalog;

    #[test]
    fn no_exception_to_a_pattern_depends_on_a_number() {
        for unless in catalog().events.iter().flat_map(|event| &event.unless) {
            assert!(unless.ignores_numbers(), "{}", unless.source);
        }
    }
}
