//! Joins a table of metrics, such as TensorBoard's events, to the log that has the same losses.

use rustc_hash::FxHashMap;

use super::{Job, Join};
use crate::formats::log::Point;
use crate::log_facts::loss::training_loss;
use crate::runs::folders::nearest_folders;
use crate::runs::only;

/// A table and its log are at most this many folders below one that they share.
const MAX_DEPTH: usize = 4;
const MIN_EQUAL_LOSSES: usize = 3;
/// The last losses of a log that are looked for, since the runs of a sweep may begin alike.
const COMPARED_LOSSES: usize = 20;
/// A log rounds a loss by at most this much.
const MAX_ROUNDING: f64 = 0.000_51;

pub(super) fn tables_with_the_same_losses(jobs: &mut [Job]) -> Vec<Join> {
    let losses: Vec<Option<&[Point]>> = jobs.iter().map(losses_of).collect();
    let with_losses = || (0..jobs.len()).filter(|position| losses[*position].is_some());
    let mut logs_below: FxHashMap<&str, Vec<usize>> = FxHashMap::default();
    for log in with_losses().filter(|position| !jobs[*position].is_only_tables()) {
        for folder in nearest_folders(&jobs[log].folder, MAX_DEPTH) {
            logs_below.entry(folder).or_default().push(log);
        }
    }
    let join = |table: usize| {
        let mut folders = nearest_folders(&jobs[table].folder, MAX_DEPTH);
        let nearest = folders.find_map(|folder| logs_below.get(folder))?;
        let agrees = |log: &usize| {
            let both = losses[*log].zip(losses[table]);
            both.is_some_and(|(log, table)| agree(log, table))
        };
        let log = only(nearest.iter().copied().filter(agrees))?;
        Some(Join::with_guests(log, vec![table]))
    };
    let tables = with_losses().filter(|position| jobs[*position].is_only_tables());
    tables.filter_map(join).collect()
}

fn losses_of(job: &Job) -> Option<&[Point]> {
    let logs = job.logs.iter();
    let mut losses = logs.filter_map(|log| training_loss(&log.metrics));
    let loss = losses.find(|series| !series.samples.is_pooled())?;
    Some(loss.samples.points())
}

/// A table without steps has the last loss of each epoch, and may count its epochs from 0.
fn agree(log: &[Point], table: &[Point]) -> bool {
    if table.iter().any(|point| point.step.is_finite()) {
        return agree_by(log.iter(), table, |point| point.step, 0.0);
    }
    let epochs = log
        .chunk_by(|a, b| a.epoch == b.epoch)
        .filter_map(<[Point]>::last);
    let by_epoch = |lag| agree_by(epochs.clone(), table, |point| point.epoch.into(), lag);
    by_epoch(0.0) || by_epoch(1.0)
}

/// The table's counter is behind the log's by `lag`.
fn agree_by<'a>(
    log: impl DoubleEndedIterator<Item = &'a Point>,
    table: &[Point],
    counter: fn(&Point) -> f64,
    lag: f64,
) -> bool {
    let pairs = log.rev().take(COMPARED_LOSSES).filter_map(|logged| {
        let wanted = counter(logged) - lag;
        let at = table.partition_point(|point| counter(point) < wanted);
        let stored = table.get(at).filter(|point| counter(point) == wanted)?;
        Some((logged.value, stored.value))
    });
    let pairs: Vec<(f64, f64)> = pairs.collect();
    let are_equal = pairs.iter().all(|(a, b)| (a - b).abs() <= MAX_ROUNDING);
    // A loss that stands still would agree with that of any other run.
    let has_moved = |(loss, _): &(f64, f64)| (loss - pairs[0].0).abs() > 2.0 * MAX_ROUNDING;
    pairs.len() >= MIN_EQUAL_LOSSES && are_equal && pairs.iter().any(has_moved)
}
