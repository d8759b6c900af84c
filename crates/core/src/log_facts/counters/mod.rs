//! Settles what the counter of each series counts, which no single line can tell.
//!
//! A log's series go in, as its lines were read. They come out with true steps and epochs, and with
//! one series for each loop:
//!
//! 1. `joining` makes one series of those that differ only in a unit or in a bar's length.
//! 2. `reading` looks at each counter by itself: it may be a date, a setting or an epoch. `rising`
//!    finds the opposite case, a setting that is a counter.
//! 3. `neighbours` takes what the lines beside a series show: their time, or a loss that has ended.
//! 4. `epochs` finds the loops that count epochs.
//! 5. `passes` gives the steps within an epoch that epoch's number.
//! 6. `totals` splits the evaluation from training where their lines look alike.

mod epochs;
mod joining;
mod neighbours;
mod passes;
mod reading;
mod rising;
mod totals;

use std::sync::Arc;

pub(super) use self::epochs::epoch_counter;
pub(super) use self::rising::is_rising;
use super::plan::Plan;
use crate::formats::log::{Log, Series};

/// `launches` are the offsets at which the log was launched again.
pub(super) fn settled_series(log: &Log, plan: &Plan, launches: &[u64]) -> Vec<Arc<Series>> {
    let mut series = joining::joined(&log.series);
    for one in &mut series {
        if let Some(untimed) = reading::without_buffered_times(one) {
            *one = Arc::new(untimed);
        }
        if let Some(settled) = reading::settled(one) {
            *one = Arc::new(settled);
        }
    }
    rising::count_by_values(&mut series);
    neighbours::copy_times_from_above(&mut series);
    neighbours::split_off_final_test(&mut series);
    epochs::convert_epoch_loops(&mut series, plan, &log.formats());
    passes::number_passes(&mut series);
    neighbours::number_epoch_time(&mut series);
    totals::split(series, launches)
}
