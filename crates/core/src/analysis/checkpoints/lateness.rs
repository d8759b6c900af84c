//! Finds the patches that were published late, by the job's own pace: a donefile names no time zone.

use crate::common::clock::DAY;
use crate::common::stats::centre_and_spread;
use crate::formats::donefile::Record;
use crate::formats::pass_metrics::slots::{Slot, day_after, day_before};

const MIN_WAITS: usize = 4;
const LEAST_DELAY: f64 = 300.0;

/// Each with its delay in seconds. The records are distinct and in order.
pub(crate) fn late_patches<'a>(records: &[&'a Record]) -> Vec<(&'a Record, f64)> {
    let time = |at: usize| records[at].written.map(|time| time as f64);
    let wait = |at: usize| Some(time(at)? - time(at.checked_sub(1)?)?);
    let passes = |at: usize| {
        let (previous, own) = (records[at.checked_sub(1)?], records[at]);
        (previous.day == own.day).then(|| f64::from(own.pass - previous.pass))
    };
    let paces: Vec<f64> = (0..records.len())
        .filter_map(|at| Some(wait(at)? / passes(at)?))
        .collect();
    if paces.len() < MIN_WAITS {
        return Vec::new();
    }
    let (pace, spread) = centre_and_spread(&paces);
    let allowed = LEAST_DELAY.max(pace / 2.0).max(6.0 * spread);
    let find = |slot: Slot| {
        records
            .binary_search_by_key(&slot, |record| record.slot())
            .ok()
    };
    let excess = |at: usize| Some(wait(at)? - pace * passes(at)?);
    let delay = |at: usize| {
        let (day, pass) = records[at].slot();
        let [yesterday, tomorrow] = [day_before(day), day_after(day)].map(|day| find((day, pass)));
        match excess(at) {
            // Data that arrives in batches makes the same passes wait every day.
            Some(own) => {
                let twins = || {
                    [yesterday, tomorrow]
                        .into_iter()
                        .filter_map(|twin| excess(twin?))
                };
                (twins().count() == 0 || twins().any(|twin| twin < own / 2.0)).then_some(own)
            }
            // A job may rest overnight, so a day's first patch is held against that of the day before.
            None => Some((time(at)? - time(yesterday?)? - DAY).min(wait(at)? - pace)),
        }
    };
    (0..records.len())
        .filter_map(|at| Some((records[at], delay(at).filter(|delay| *delay > allowed)?)))
        .collect()
}
