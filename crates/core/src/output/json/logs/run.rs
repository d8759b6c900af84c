//! One entry of the JSON's `runs`.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::Analysis;
use crate::analysis::activity::Activity;
use crate::analysis::health::RunHealth;
use crate::analysis::health::groups::ErrorGroup;
use crate::analysis::health::losses::Spike;
use crate::analysis::health::verdict::Verdict;
use crate::common::signals;
use crate::formats::log::FailureKind;
use crate::log_facts::Status;
use crate::log_facts::saves::Save;
use crate::output::json::throughput::{Throughput, throughput};
use crate::output::json::{learning, waste};
use crate::output::report::health::errors::error_text;
use crate::runs::{RankTable, Run, Stored};

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(rename = "Run"))]
pub(super) struct RunJson<'a> {
    name: &'a str,
    /// The paths of its logs, and of the other files that belong to it.
    files: Vec<&'a str>,
    /// How its last attempt ends.
    status: Status,
    /// Why it failed. A run that still hangs is `incomplete`, and has a cause too.
    cause: Option<Cause<'a>>,
    throughput: Option<Throughput>,
    last_step: Option<f64>,
    last_epoch: Option<f64>,
    /// How often the job was run, as when the scheduler requeued it.
    attempts: usize,
    /// The number of ranks that the files show.
    ranks: usize,
    /// The number of ranks that the logs state.
    world_size: Option<u32>,
    /// Each distinct error, at its first occurrence.
    errors: Vec<Error<'a>>,
    /// The rank whose own data, forward or compute time is far above the others'.
    slow_rank: Option<u32>,
    loss_spikes: Vec<LossSpike>,
    /// The checkpoint to resume from.
    last_save: Option<Checkpoint<'a>>,
    /// A save that began and did not finish.
    interrupted_save: Option<Checkpoint<'a>>,
    /// The work after the checkpoint to resume from.
    lost: Option<Lost>,
    /// A launch began at the first step, although there was a checkpoint.
    restarted_from_scratch: bool,
    #[serde(flatten)]
    learning: learning::RunFields<'a>,
    #[serde(flatten)]
    usage: waste::RunFields,
    /// By name, from trackers, printed arguments and configuration files.
    settings: BTreeMap<&'a str, &'a str>,
    /// Its checkpoints on disk.
    saved: Vec<Saved<'a>>,
    /// Whether an incomplete run still writes. Null if the files' dates do not show it.
    activity: Option<Activity>,
    /// The Unix time of its last write, if it has an `activity`.
    last_written: Option<u64>,
}

impl<'a> RunJson<'a> {
    pub(super) fn new(run: &'a Run, analysis: &'a Analysis) -> Self {
        let health = analysis.health.of(run.id);
        let RunHealth { verdict, saves, .. } = health;
        let rank_table = &run.rank_table;
        let logs = run.logs.iter().map(|log| &*log.path);
        let groups = health.error_groups.iter();
        let slow_rank = health.slow_rank.found();
        let spikes = health.loss_troubles.iter().flat_map(|loss| &loss.spikes);
        let settings = run.settings().into_iter();
        let activity = analysis.activity_of(run.id);
        let pulse = activity.and(analysis.activities.of(run.id));
        Self {
            name: &run.name,
            files: logs.chain(run.attachments.paths()).collect(),
            status: verdict.status,
            cause: Cause::new(verdict),
            throughput: run.timed_log().and_then(throughput),
            last_step: verdict.position.step,
            last_epoch: verdict.position.epoch,
            attempts: run.attempts.len(),
            ranks: rank_table.ranks.len(),
            world_size: rank_table.world_size,
            errors: groups.map(|group| Error::new(group, rank_table)).collect(),
            slow_rank: slow_rank.map(|slow| rank_table[slow.rank].number),
            loss_spikes: spikes.map(LossSpike::new).collect(),
            last_save: saves.resumable.as_ref().map(Checkpoint::new),
            interrupted_save: saves.interrupted().map(Checkpoint::new),
            lost: saves.lost.map(|lost| Lost {
                steps: lost.steps,
                seconds: lost.seconds,
            }),
            restarted_from_scratch: saves.started_over.is_some(),
            learning: learning::RunFields::new(analysis.learning.of(run.id)),
            usage: waste::RunFields::new(analysis.waste.of(run.id)),
            settings: settings.map(|(name, own)| (name, own.value)).collect(),
            saved: run.attachments.checkpoints.iter().map(Saved::new).collect(),
            activity,
            last_written: pulse.map(|pulse| pulse.written as u64),
        }
    }
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(rename = "FailureCause"))]
struct Cause<'a> {
    kind: FailureKind,
    path: &'a str,
    line: u64,
    rank: Option<u32>,
    host: Option<&'a str>,
    /// `rank` counts within its host, and not within the job.
    rank_is_local: bool,
    /// A name such as `SIGKILL`.
    signal: Option<&'static str>,
}

impl<'a> Cause<'a> {
    fn new(verdict: &'a Verdict) -> Option<Self> {
        let cause = verdict.cause.as_ref()?;
        Some(Self {
            kind: cause.kind,
            path: &cause.path,
            line: cause.line,
            rank: cause.rank,
            host: verdict.host.as_deref(),
            rank_is_local: verdict.is_local,
            signal: cause.signal.and_then(signals::name),
        })
    }
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Error<'a> {
    kind: FailureKind,
    text: &'a str,
    path: &'a str,
    line: u64,
    /// The ranks that have it.
    ranks: Vec<u32>,
}

impl<'a> Error<'a> {
    fn new(ErrorGroup { first, ranks, .. }: &'a ErrorGroup, rank_table: &RankTable) -> Self {
        Self {
            kind: first.kind,
            text: error_text(first),
            path: &first.path,
            line: first.line,
            ranks: ranks.iter().map(|rank| rank_table[*rank].number).collect(),
        }
    }
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct LossSpike {
    step: f64,
    value: f64,
    line: u64,
}

impl LossSpike {
    fn new(spike: &Spike) -> Self {
        Self {
            step: spike.step,
            value: spike.value,
            line: spike.line,
        }
    }
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Checkpoint<'a> {
    step: Option<f64>,
    epoch: Option<f64>,
    /// Where it was written.
    path: Option<&'a str>,
    /// The log that tells of it, unless it was only found on disk.
    log: Option<&'a str>,
    line: Option<u64>,
}

impl<'a> Checkpoint<'a> {
    fn new(save: &'a Save) -> Self {
        let is_logged = !save.is_from_disk();
        Self {
            step: save.step,
            epoch: save.epoch,
            path: save.location.as_deref(),
            log: is_logged.then_some(&save.path),
            line: is_logged.then_some(save.line),
        }
    }
}

/// A checkpoint on disk.
#[derive(Serialize)]
#[cfg_attr(
    test,
    derive(schemars::JsonSchema),
    schemars(rename = "CheckpointOnDisk")
)]
struct Saved<'a> {
    step: Option<f64>,
    epoch: Option<f64>,
    path: &'a str,
    /// A torn one is cut short, or lacks a file.
    #[cfg_attr(test, schemars(extend("enum" = ["whole", "torn"])))]
    state: &'static str,
    /// False if it only seems whole, since nothing marks its end.
    confirmed: bool,
    bytes: u64,
}

impl<'a> Saved<'a> {
    fn new(stored: &'a Stored) -> Self {
        Self {
            step: stored.step,
            epoch: stored.epoch,
            path: &stored.path,
            state: if stored.tear.is_some() {
                "torn"
            } else {
                "whole"
            },
            confirmed: stored.tear.is_some() || stored.is_confirmed,
            bytes: stored.bytes,
        }
    }
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Lost {
    steps: f64,
    seconds: Option<f64>,
}
