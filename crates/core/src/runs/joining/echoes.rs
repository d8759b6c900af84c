//! Joins the console's output to the files that have the same lines.

use super::{Job, Join};
use crate::formats::log::{Role, Series};
use crate::log_facts::AnalysedLog;
use crate::runs::groups_in_order;

/// Numbers that no other process prints: a moment and its value, or else measured rates.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Fingerprint<'a> {
    label: &'a str,
    numbers: [u64; 4],
}

/// Where a fingerprint was found.
struct Sighting {
    job: usize,
    log: usize,
    /// Its lines have the prefix of torchrun's `--tee`.
    is_tee: bool,
    is_console: bool,
}

pub(super) fn lines_printed_twice(jobs: &mut [Job]) -> Vec<Join> {
    let mut found = Vec::new();
    for (job, Job { logs, .. }) in jobs.iter().enumerate() {
        for (position, log) in logs.iter().enumerate() {
            found.extend(fingerprints(log).map(|(fingerprint, series)| {
                let sighting = Sighting {
                    job,
                    log: position,
                    is_tee: series.process_id.local_rank.is_some(),
                    is_console: log.naming.is_console,
                };
                (fingerprint, sighting)
            }));
        }
    }
    let mut pairs = Vec::new();
    for sightings in groups_in_order(found) {
        let is_echo = |sighting: &Sighting| sighting.is_tee || sighting.is_console;
        let (mut echoes, sources): (Vec<_>, Vec<_>) = sightings.into_iter().partition(is_echo);
        // Copies of one file under several names are left as they are.
        let is_one_job = |all: &[Sighting]| all.iter().all(|sighting| sighting.job == all[0].job);
        if is_one_job(&sources) && is_one_job(&echoes) {
            pairs.extend(echoes.pop().zip(sources.first().map(|source| source.job)));
        }
    }
    let mut joins = Vec::new();
    for (echo, source) in pairs {
        let has_rank_files = !jobs[source].named_ranks().is_empty();
        jobs[echo.job].logs[echo.log].naming.is_echo |= echo.is_tee && has_rank_files;
        if echo.job != source && !jobs[echo.job].has_other_id_than(&jobs[source]) {
            joins.push(Join::with_guests(source, vec![echo.job]));
        }
    }
    joins
}

/// One for each process that prints the log's rate, or else its steps.
fn fingerprints(log: &AnalysedLog) -> impl Iterator<Item = (Fingerprint<'_>, &Series)> {
    let rate = log.speed.as_ref().map(|speed| &log.metrics[speed.metric]);
    let steps = log.progress.as_ref().and_then(|progress| {
        let mut metrics = log.metrics.iter();
        metrics.find(|metric| metric.name == progress.series.name)
    });
    let metric = rate.or(steps).filter(|_| !log.log.is_metrics_table());
    let all = metric.into_iter().flat_map(|metric| &metric.series);
    all.filter_map(move |series| {
        let first = series.samples.first()?;
        let total = series.samples.total();
        // A seeded job repeats its losses, but neither its times nor its rates.
        let numbers = if first.time.is_finite() && series.name.role != Role::Bar {
            [first.value, first.time, first.step, 0.0]
        } else if rate.is_some() && total.min < total.max {
            [first.value, total.min, total.max, total.count as f64]
        } else {
            return None;
        };
        let fingerprint = Fingerprint {
            label: &series.name.label,
            numbers: numbers.map(f64::to_bits),
        };
        Some((fingerprint, &**series))
    })
}
