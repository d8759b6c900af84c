//! The JSON's `timeline`.

use crate::Analysis;
use serde_json::Value;

use super::legacy::{each, object};
use crate::analysis::trace::sets::Set;
use crate::analysis::trace::traffic::Traffic;
use crate::analysis::trace::{Recordings, traffic};
use crate::output::report::timeline::tables;

impl Recordings<'_> {
    pub(crate) fn to_json(&self) -> Option<Value> {
        let traced: u64 = self
            .sets
            .iter()
            .flat_map(|set| &set.members)
            .map(|member| member.trace.events)
            .sum();
        let (all, first) = (traffic::traffic(&self.trainers), self.sets.first());
        let slow = traffic::slow(&all);
        let seconds =
            traffic::span(&self.trainers).map_or(0.0, |[from, to]| (to - from) as f64 / 1e6);
        let trainer = |own: &Traffic| {
            let peak = |direction: usize| own.peaks[direction].map(|peak| peak.mbit_per_second);
            object! {
                "name": own.trainer.name, "path": own.trainer.path,
                "mean_tx": own.mbit[0] / seconds, "peak_tx": peak(0), "mean_rx": own.mbit[1] / seconds, "peak_rx": peak(1),
                "busy_rate": own.busy_rate, "longest_silence_s": own.silent_seconds(),
                "slow": slow.iter().any(|(slow, _)| slow.trainer.path == own.trainer.path),
            }
        };
        let set = |set: &Set| {
            let changes = first
                .map(|first| tables::changes([&first.members, &set.members]))
                .unwrap_or_default();
            let change = |change: &tables::Change| object! {"name": change.name, "base_us": change.times[0] / 1e3, "other_us": change.times[1] / 1e3};
            object! {"name": set.name, "ranks": ranks(set), "stragglers": stragglers(set), "changes": each(changes.iter().take(100), change)}
        };
        (first.is_some() || !all.is_empty() || !self.gauges.is_empty()).then(|| {
            object! {
                "events": traced + self.trainers.iter().map(|trainer| trainer.samples.events).sum::<u64>(),
                "ranks": first.map_or(Value::Array(Vec::new()), ranks),
                "stragglers": first.map(stragglers).unwrap_or_default(),
                "sets": each(&self.sets, set),
                "trainers": each(&all, trainer),
                "imbalance": traffic::imbalance(&all),
            }
        })
    }
}

fn stragglers(set: &Set) -> Vec<u32> {
    set.waits
        .stragglers
        .iter()
        .map(|position| set.members[*position].rank)
        .collect()
}

fn ranks(set: &Set) -> Value {
    each(
        set.members.iter().zip(&set.waits.tallies),
        |(member, tally)| {
            let (activity, parts) = (&member.trace.activity, member.trace.activity.breakdown());
            object! {
                "rank": member.rank,
                "path": member.path,
                "offset_us": member.offset.map(|offset| offset.nanoseconds as f64 / 1e3),
                "residual_us": member.offset.map(|offset| offset.residual / 1e3),
                "device": if activity.is_of_gpu { "gpu" } else { "cpu" },
                "idle_us": parts.map(|parts| parts.idle / 1e3),
                "compute_us": parts.map(|parts| parts.compute / 1e3),
                "non_compute_us": parts.map(|parts| parts.non_compute() / 1e3),
                "communication_us": parts.map(|parts| parts.communication / 1e3),
                "overlap_pct": parts.and_then(|parts| parts.overlap).map(|share| 100.0 * share),
                "collectives": tally.collectives,
                "times_last": tally.times_last,
                "wait_us": tally.waited / 1e3,
            }
        },
    )
}

// TEMPORARY: each value needs a type.
#[derive(serde::Serialize)]
pub(super) struct Fields<'a> {
    timeline: Value,
    #[serde(skip)]
    borrows: std::marker::PhantomData<&'a ()>,
}

pub(super) fn fields(analysis: &Analysis) -> Fields<'_> {
    Fields {
        timeline: (analysis.traces().recordings.to_json()).into(),
        borrows: std::marker::PhantomData,
    }
}
