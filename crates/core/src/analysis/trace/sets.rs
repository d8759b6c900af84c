//! The recordings: for each, its ranks on one clock, who waited for whom, and where the time went.

use std::collections::BTreeSet;
use std::sync::Arc;

use joblens_report::settings::TraceSettings;

use super::clocks::{self, Offset};
use super::grouping::{self, Group, GroupedTrace};
use super::pairing;
use super::steps::StepTime;
use super::straggler::Waits;
use super::usage::Comparison;
use crate::common::stats::mean;
use crate::formats::File;
use crate::formats::trace::{Breakdown, Device, Interval, Trace};

/// The user's offset of a clock is cut at this many microseconds, which are about 30 years.
const MAX_TYPED_OFFSET: f64 = 1e15;
/// Clocks count as different from this many nanoseconds on.
const MIN_NOTABLE_CORRECTION: i64 = 100_000;

/// One rank's trace as a member of a set.
#[derive(Clone)]
pub(crate) struct RankTrace {
    pub path: String,
    pub trace: Arc<Trace>,
    pub rank: u32,
    /// Its trace or its name gives the rank. Otherwise that is only its place among the files.
    pub has_known_rank: bool,
    /// How far its clock is ahead of the lowest rank's, if the collectives show that.
    pub offset: Option<Offset>,
    /// The nanoseconds that are taken off its times: the offset, or what the user chose.
    pub correction: i64,
    /// It is absent if the trace shows no work.
    pub breakdown: Option<Breakdown>,
}

impl RankTrace {
    fn new(member: GroupedTrace, offset: Option<Offset>, settings: &TraceSettings) -> Self {
        let typed = settings.clock_offsets.get(&*member.path);
        let typed = typed.and_then(|of_ranks| of_ranks.get(&member.rank));
        let correction = match (typed, offset) {
            _ if settings.keeps_own_clocks => 0,
            (Some(typed), _) => (typed.clamp(-MAX_TYPED_OFFSET, MAX_TYPED_OFFSET) * 1e3) as i64,
            (None, Some(offset)) => offset.nanoseconds,
            (None, None) => 0,
        };
        Self {
            path: member.path.to_string(),
            breakdown: member.trace.activity.breakdown(),
            trace: member.trace,
            rank: member.rank,
            has_known_rank: member.has_known_rank,
            offset,
            correction,
        }
    }

    /// What to add to a time of its trace to get the common clock.
    pub(crate) fn shift(&self) -> i64 {
        self.trace.base.saturating_sub(self.correction)
    }

    pub(crate) fn on_common_clock(&self, own: Interval) -> Interval {
        own.map(|time| time.saturating_add(self.shift()))
    }

    pub(crate) fn on_own_clock(&self, common: Interval) -> Interval {
        common.map(|time| time.saturating_sub(self.shift()))
    }
}

/// The traces of one recording.
pub(crate) struct TraceSet {
    pub name: String,
    /// There is at least one, and they are in the order of their ranks.
    pub members: Vec<RankTrace>,
    pub waits: Waits,
    /// It is absent if no trace shows any work.
    pub mean_shares: Option<TimeShares>,
    pub step_time: Option<StepTime>,
    /// How it differs from the first set, unless it is that one.
    pub against_first: Option<Comparison>,
}

/// The shares of a rank's traced time.
pub(crate) struct TimeShares {
    pub compute: f64,
    pub communication: f64,
    pub idle: f64,
    /// This much is in both the compute and the communication.
    pub overlapped: f64,
}

pub(super) fn find(files: &[File<Vec<Arc<Trace>>>], settings: &TraceSettings) -> Vec<TraceSet> {
    let mut sets: Vec<TraceSet> = Vec::new();
    for group in grouping::group(files, settings) {
        sets.push(TraceSet::new(group, sets.first(), settings));
    }
    sets
}

impl TraceSet {
    fn new(mut group: Group, first: Option<&Self>, settings: &TraceSettings) -> Self {
        group.members.sort_by_key(|member| member.rank);
        let shared = pairing::pair(group.members.iter().map(|member| &*member.trace));
        let offsets = clocks::offsets(&shared, group.members.len());
        let members: Vec<RankTrace> = std::iter::zip(group.members, offsets)
            .map(|(member, offset)| RankTrace::new(member, offset, settings))
            .collect();
        Self {
            name: group.name,
            waits: Waits::new(&shared, &members),
            mean_shares: TimeShares::mean(&members),
            step_time: StepTime::new(&members),
            against_first: first.map(|first| Comparison::new(&first.members, &members)),
            members,
        }
    }

    /// The device whose time the lowest rank's breakdown is about.
    pub(crate) fn device(&self) -> Device {
        self.members[0].trace.activity.device
    }

    /// The different names of the GPUs, in order.
    pub(crate) fn gpu_names(&self) -> Vec<&str> {
        let of_members = self.members.iter().map(|member| &member.trace.gpu_names);
        let names: BTreeSet<&str> = of_members.flatten().map(String::as_str).collect();
        names.into_iter().collect()
    }

    pub(crate) fn world_size(&self) -> Option<u32> {
        let mut members = self.members.iter();
        members.find_map(|member| member.trace.world_size)
    }

    /// The job's world size, if the set lacks some of those ranks.
    pub(crate) fn larger_world_size(&self) -> Option<u32> {
        let world_size = self.world_size()?;
        (world_size as usize > self.members.len()).then_some(world_size)
    }

    /// The nanoseconds of the largest correction of a clock, if that is large enough to matter.
    pub(crate) fn notable_correction(&self) -> Option<i64> {
        let members = self.members.iter();
        let corrections = members.map(|member| member.correction.saturating_abs());
        let largest = corrections.max()?;
        (largest >= MIN_NOTABLE_CORRECTION).then_some(largest)
    }
}

impl TimeShares {
    fn mean(members: &[RankTrace]) -> Option<Self> {
        let breakdowns: Vec<Breakdown> = members
            .iter()
            .filter_map(|member| member.breakdown)
            .filter(|breakdown| breakdown.total > 0.0)
            .collect();
        let mean_share = |part: fn(&Breakdown) -> f64| {
            let shares = breakdowns.iter().map(|time| part(time) / time.total);
            mean(&shares.collect::<Vec<_>>())
        };
        (!breakdowns.is_empty()).then(|| Self {
            compute: mean_share(|time| time.compute),
            communication: mean_share(|time| time.communication),
            idle: mean_share(|time| time.idle),
            overlapped: mean_share(Breakdown::overlapped),
        })
    }
}
