//! A slow rank, from times that are each rank's own. Step times are not: collectives make them equal.

use std::collections::BTreeMap;

use crate::common::stats::{centre_and_spread, median};
use crate::common::words::{has_word, words};
use crate::formats::log::measure::Measure;
use crate::formats::log::{Phase, Series};
use crate::log_facts::metrics::Metric;
use crate::runs::{Rank, Run};

const MIN_VALUES: u64 = 5;

pub(crate) struct Slow<'a> {
    pub rank: &'a Rank,
    pub label: &'a str,
    pub unit: &'a str,
    pub own: f64,
    pub usual: f64,
    pub path: &'a str,
    pub line: u64,
}

fn is_own_time(metric: &Metric) -> bool {
    let label = words(&metric.name.label);
    // The backward pass overlaps the all-reduce, and so includes waiting.
    let computes = has_word(&label, &["forward", "fwd", "compute"])
        && !has_word(&label, &["backward", "bwd", "loss"]);
    let is_rate = matches!(metric.measure, Measure::Rate { .. });
    metric.name.phase == Phase::Train
        && !is_rate
        && (computes || matches!(metric.measure, Measure::DataWait { .. }))
}

/// `None` if the ranks log no time of their own; otherwise the one that stands out, if any does.
pub(crate) fn slow_rank<'a>(run: &'a Run) -> Option<Option<Slow<'a>>> {
    let mut by_label: BTreeMap<&str, Vec<(usize, &str, &Series, f64)>> = BTreeMap::new();
    for log in run.attempts.last()? {
        let own = log
            .metrics
            .iter()
            .filter(|metric| is_own_time(metric))
            .flat_map(|metric| &metric.series);
        for series in own.filter(|series| series.samples.len() >= MIN_VALUES) {
            let means: Vec<f64> = series
                .samples
                .iter()
                .filter(|(_, pool)| pool.count > 0)
                .map(|(_, pool)| pool.mean())
                .collect();
            let seat = run.rank_table.of_speaker(&log.path, &series.process_id);
            by_label
                .entry(&series.name.label)
                .or_default()
                .extend(seat.map(|seat| (seat, &*log.path, &**series, median(&means))));
        }
    }
    by_label.retain(|_, ranks| ranks.len() >= 3);
    let step = run
        .timed_log()
        .and_then(|log| log.speed.as_ref()?.step_times(&log.metrics))
        .map(|times| times.median);
    let outlier = |ranks: &Vec<(usize, &'a str, &'a Series, f64)>| {
        let &(seat, path, series, own) = ranks.iter().max_by(|a, b| a.3.total_cmp(&b.3))?;
        let others: Vec<f64> = ranks
            .iter()
            .filter(|other| other.0 != seat)
            .map(|other| other.3)
            .collect();
        let (usual, spread) = centre_and_spread(&others);
        let unit = match series.name.measure() {
            Measure::DataWait { seconds } | Measure::Time { seconds, .. } => seconds,
            _ => crate::formats::log::measure::seconds_in(&series.name.unit),
        };
        // Three times next to nothing slows nobody.
        let matters = step.is_none_or(|step| (own - usual) * unit.unwrap_or(1.0) >= 0.03 * step);
        let (rank, label, unit) = (
            &run.rank_table.ranks[seat],
            series.name.label.as_str(),
            series.name.unit.as_str(),
        );
        let line = series.samples.last()?.line;
        (own > 1.2 * usual + 6.0 * spread && matters).then_some(Slow {
            rank,
            label,
            unit,
            own,
            usual,
            path,
            line,
        })
    };
    (!by_label.is_empty()).then(|| by_label.values().find_map(outlier))
}
