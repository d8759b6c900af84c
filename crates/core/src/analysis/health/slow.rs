//! Finds a slow rank, from times that are each rank's own.
//!
//! Step times cannot show one, because collectives make them equal.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::common::stats::{centre_and_spread, median_of};
use crate::common::words::{has_word, words};
use crate::formats::log::measure::{Measure, seconds_in};
use crate::formats::log::{Phase, Series};
use crate::log_facts::AnalysedLog;
use crate::log_facts::metrics::Metric;
use crate::runs::{Attempt, RankId, Run};

/// A rank's time counts only if it was logged this often.
const MIN_VALUES: u64 = 5;
/// A time counts only if this many ranks log it, so that there are others to compare with.
const MIN_RANKS: usize = 3;
/// A slow rank's median is more than this many times that of the others.
const MIN_RATIO: f64 = 1.2;
/// On top of that, it is longer by this many spreads of the others' medians.
const MIN_SPREADS: f64 = 6.0;
/// Its extra time is at least this share of a step. Less does not slow the job, whatever the ratio.
const MIN_SHARE_OF_STEP: f64 = 0.03;

pub(crate) enum SlowRankCheck {
    /// Too few ranks log a time of their own.
    CannotTell,
    NoneSlow,
    Found(SlowRank),
}

pub(crate) struct SlowRank {
    pub rank: RankId,
    /// The label of the time that shows it.
    pub label: String,
    /// That time's unit, as the log spells it.
    pub unit: String,
    /// The rank's median.
    pub own: f64,
    /// The median of the other ranks' medians.
    pub usual: f64,
    /// The log and the line of the rank's last such time.
    pub path: Arc<str>,
    pub line: u64,
}

impl SlowRankCheck {
    pub(super) fn new(run: &Run) -> Self {
        let times_by_label = own_times(run.last_attempt());
        if times_by_label.is_empty() {
            return Self::CannotTell;
        }
        let step_seconds = run
            .timed_log()
            .and_then(|log| log.speed.as_ref()?.step_times(&log.metrics))
            .map(|times| times.median);
        times_by_label
            .values()
            .find_map(|times| find_outlier(times, step_seconds))
            .map_or(Self::NoneSlow, Self::Found)
    }

    pub(crate) fn found(&self) -> Option<&SlowRank> {
        match self {
            Self::Found(slow) => Some(slow),
            Self::CannotTell | Self::NoneSlow => None,
        }
    }
}

/// One rank's series of a time that is its own.
struct OwnTime<'a> {
    rank: RankId,
    log: &'a AnalysedLog,
    series: &'a Series,
    median: f64,
}

/// By label, the times that enough ranks log often enough.
fn own_times(attempt: &Attempt) -> BTreeMap<&str, Vec<OwnTime<'_>>> {
    let rank_table = &attempt.rank_table;
    let mut by_label: BTreeMap<&str, Vec<OwnTime>> = BTreeMap::new();
    for log in &attempt.logs {
        let metrics = log.metrics.iter().filter(|metric| is_own_time(metric));
        for series in metrics.flat_map(|metric| &metric.series) {
            if series.samples.len() >= MIN_VALUES
                && let Some(rank) = rank_table.find_by_process(log.id, &series.process_id)
            {
                let times = by_label.entry(&series.name.label).or_default();
                times.push(OwnTime {
                    rank,
                    log,
                    series,
                    median: median_value(series),
                });
            }
        }
    }
    by_label.retain(|_, times| times.len() >= MIN_RANKS);
    by_label
}

/// Whether it is the time that a rank spends computing, or waiting for its data.
fn is_own_time(metric: &Metric) -> bool {
    if metric.name.phase != Phase::Train {
        return false;
    }
    match metric.measure {
        Measure::DataWait { .. } => true,
        Measure::Rate { .. } => false,
        _ => {
            let label = words(&metric.name.label);
            // The backward pass overlaps the all-reduce, and so includes waiting for others.
            has_word(&label, &["forward", "fwd", "compute"])
                && !has_word(&label, &["backward", "bwd", "loss"])
        }
    }
}

fn median_value(series: &Series) -> f64 {
    let pools = series.samples.iter().map(|(_, pool)| pool);
    median_of(pools.filter(|pool| pool.count > 0).map(|pool| pool.mean()))
}

/// The rank with the longest of these times, if it stands out by enough to slow the job.
fn find_outlier(times: &[OwnTime], step_seconds: Option<f64>) -> Option<SlowRank> {
    let slowest = times.iter().max_by(|a, b| a.median.total_cmp(&b.median))?;
    let others: Vec<f64> = times
        .iter()
        .filter(|time| time.rank != slowest.rank)
        .map(|time| time.median)
        .collect();
    let (usual, spread) = centre_and_spread(&others);
    let stands_out = slowest.median > MIN_RATIO * usual + MIN_SPREADS * spread;
    let name = &slowest.series.name;
    let seconds_per_unit = match name.measure() {
        Measure::DataWait { seconds } | Measure::Time { seconds, .. } => seconds,
        _ => seconds_in(&name.unit),
    };
    let extra_seconds = (slowest.median - usual) * seconds_per_unit.unwrap_or(1.0);
    let slows_job = step_seconds.is_none_or(|step| extra_seconds >= MIN_SHARE_OF_STEP * step);
    if !stands_out || !slows_job {
        return None;
    }
    Some(SlowRank {
        rank: slowest.rank,
        label: name.label.clone(),
        unit: name.unit.clone(),
        own: slowest.median,
        usual,
        path: Arc::clone(&slowest.log.path),
        line: slowest.series.samples.last()?.line,
    })
}
