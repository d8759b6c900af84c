//! The JSON's `timeline`.

use serde::Serialize;

use crate::Analysis;
use crate::analysis::trace::delays::Tally;
use crate::analysis::trace::sets::{RankTrace, TraceSet};
use crate::analysis::trace::traffic::Network;
use crate::formats::trace::Device;
use crate::output::timeline::names::trainer_name;

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(super) struct Fields<'a> {
    /// Of profiler traces, traffic files and GPU counters. Null without such files.
    timeline: Option<Timeline<'a>>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Timeline<'a> {
    /// The whole records that have a phase, metadata included.
    events: u64,
    /// Those of the first set.
    ranks: Vec<Rank<'a>>,
    /// Those of the first set.
    stragglers: Vec<u32>,
    /// One for each recording. The first is the base.
    sets: Vec<Set<'a>>,
    /// The network traffic in Paddle's tx/rx files. All rates are in Mbit/s.
    trainers: Vec<Trainer<'a>>,
    /// The busiest trainer's volume over the mean, if there are several.
    imbalance: Option<f64>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(rename = "TraceSet"))]
struct Set<'a> {
    name: &'a str,
    ranks: Vec<Rank<'a>>,
    /// The ranks that the others wait for.
    stragglers: Vec<u32>,
    /// The median length of a `ProfilerStep`.
    step_us: Option<f64>,
    /// The names of the GPUs' models.
    gpus: Vec<&'a str>,
    /// The kernels whose self time for each rank and step differs from the first set's.
    changes: Vec<Change<'a>>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Rank<'a> {
    rank: u32,
    path: &'a str,
    /// Its clock minus the lowest rank's. Null if the collectives do not show it.
    offset_us: Option<f64>,
    /// The median distance of the collectives' ends from that offset.
    residual_us: Option<f64>,
    /// What the times are measured on. It is `cpu` for a trace without kernels.
    #[cfg_attr(test, schemars(with = "Device"))]
    device: &'static str,
    /// The time without a kernel, over all steps.
    idle_us: Option<f64>,
    /// The time with a kernel that is no communication, copy or wait.
    compute_us: Option<f64>,
    /// The time with only other kernels.
    non_compute_us: Option<f64>,
    communication_us: Option<f64>,
    /// The percentage of communication that runs beside compute.
    overlap_pct: Option<f64>,
    /// How many of its collectives were paired with other ranks'.
    collectives: u64,
    /// How often it was the last to enter one.
    times_last: u64,
    /// How long it waited for the last rank.
    wait_us: f64,
    /// How long a usual other rank waited when this one was late.
    caused_wait_us: f64,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(rename = "KernelChange"))]
struct Change<'a> {
    name: &'a str,
    base_us: f64,
    other_us: f64,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Trainer<'a> {
    name: String,
    path: &'a str,
    mean_tx: f64,
    peak_tx: Option<f64>,
    mean_rx: f64,
    peak_rx: Option<f64>,
    /// The rate at which its usual bit was moved, which idle time does not lower.
    busy_rate: f64,
    longest_silence_s: f64,
    /// Its `busy_rate` is far below the others'.
    slow: bool,
}

pub(super) fn fields(analysis: &Analysis) -> Fields<'_> {
    let traces = analysis.traces();
    let first = traces.sets.first();
    let network = traces.network.as_ref();
    let timeline = (!traces.scenes.is_empty()).then(|| Timeline {
        events: traces.event_count(),
        ranks: first.map(ranks).unwrap_or_default(),
        stragglers: first.map(stragglers).unwrap_or_default(),
        sets: traces.sets.iter().map(set).collect(),
        trainers: network.map(trainers).unwrap_or_default(),
        imbalance: network.and_then(|network| network.imbalance),
    });
    Fields { timeline }
}

fn set(set: &TraceSet) -> Set<'_> {
    let changes = set.against_first.iter().flat_map(|found| &found.changes);
    let changes = changes.map(|change| Change {
        name: &change.name,
        base_us: change.base / 1e3,
        other_us: change.other / 1e3,
    });
    Set {
        name: &set.name,
        ranks: ranks(set),
        stragglers: stragglers(set),
        step_us: set.step_time.map(|time| time.median / 1e3),
        gpus: set.gpu_names(),
        changes: changes.collect(),
    }
}

fn stragglers(set: &TraceSet) -> Vec<u32> {
    let positions = set.waits.stragglers.iter();
    positions.map(|&at| set.members[at].rank).collect()
}

fn ranks(set: &TraceSet) -> Vec<Rank<'_>> {
    let members = set.members.iter().zip(&set.waits.tallies);
    members.map(|(member, tally)| rank(member, tally)).collect()
}

fn rank<'a>(member: &'a RankTrace, tally: &Tally) -> Rank<'a> {
    let time = member.breakdown;
    Rank {
        rank: member.rank,
        path: &member.path,
        offset_us: member.offset.map(|offset| offset.nanoseconds as f64 / 1e3),
        residual_us: member.offset.map(|offset| offset.residual / 1e3),
        device: match member.trace.activity.device {
            Device::Cpu => "cpu",
            Device::Gpu => "gpu",
        },
        idle_us: time.map(|time| time.idle / 1e3),
        compute_us: time.map(|time| time.compute / 1e3),
        non_compute_us: time.map(|time| time.non_compute() / 1e3),
        communication_us: time.map(|time| time.communication / 1e3),
        overlap_pct: time
            .and_then(|time| time.overlap)
            .map(|share| 100.0 * share),
        collectives: tally.collectives,
        times_last: tally.times_last,
        wait_us: tally.waited / 1e3,
        caused_wait_us: tally.caused / 1e3,
    }
}

fn trainers(network: &Network) -> Vec<Trainer<'_>> {
    let trainers = network.trainers.iter().enumerate();
    let trainers = trainers.map(|(position, trainer)| Trainer {
        name: trainer_name(&trainer.name),
        path: &trainer.file.path,
        mean_tx: trainer.mean_rates.tx,
        peak_tx: trainer.peaks.tx.map(|peak| peak.mbit_per_second),
        mean_rx: trainer.mean_rates.rx,
        peak_rx: trainer.peaks.rx.map(|peak| peak.mbit_per_second),
        busy_rate: trainer.busy_rate,
        longest_silence_s: trainer.silent_seconds(),
        slow: network.is_slow(position),
    });
    trainers.collect()
}
