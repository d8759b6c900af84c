//! Finds the patches that were published late.
//!
//! They are judged by the job's own pace and not by the clock, since a donefile names no time zone.

use crate::common::clock::DAY;
use crate::common::stats::centre_and_spread;
use crate::formats::donefile::Record;
use crate::formats::pass_metrics::{Slot, day_after, day_before};

/// With fewer waits between patches than this, the job's pace is not known.
const MIN_WAITS: usize = 4;
/// A patch is late only by more than this many seconds.
const MIN_DELAY: f64 = 300.0;
/// Its delay must also be more than this share of the time that a pass takes.
const MIN_DELAY_IN_PASSES: f64 = 0.5;
/// And it must be more than this many times the spread of that time.
const MIN_DELAY_IN_SPREADS: f64 = 6.0;
/// A delay is a daily one if the same pass has at least this share of it on the days next to it.
const MIN_DAILY_SHARE: f64 = 0.5;

pub(super) struct LatePatch<'a> {
    pub record: &'a Record,
    pub seconds: f64,
}

/// The records must be distinct, in order and without negative passes.
pub(super) fn late_patches<'a>(records: &[&'a Record]) -> Vec<LatePatch<'a>> {
    let timeline = Timeline { records };
    let paces: Vec<f64> = (0..records.len())
        .filter_map(|position| timeline.pace(position))
        .collect();
    if paces.len() < MIN_WAITS {
        return Vec::new();
    }
    let (pace, spread) = centre_and_spread(&paces);
    let allowed = MIN_DELAY
        .max(MIN_DELAY_IN_PASSES * pace)
        .max(MIN_DELAY_IN_SPREADS * spread);
    let late = |position: usize| {
        let seconds = timeline.delay(position, pace)?;
        (seconds > allowed).then_some(LatePatch {
            record: records[position],
            seconds,
        })
    };
    (0..records.len()).filter_map(late).collect()
}

/// Answers questions on the patch at a position, in seconds.
struct Timeline<'a> {
    records: &'a [&'a Record],
}

impl Timeline<'_> {
    fn time(&self, position: usize) -> Option<f64> {
        self.records[position].published.map(|time| time as f64)
    }

    /// The time since the patch before.
    fn wait(&self, position: usize) -> Option<f64> {
        Some(self.time(position)? - self.time(position.checked_sub(1)?)?)
    }

    /// The passes since the patch before, if that is of the same day.
    fn passes_waited(&self, position: usize) -> Option<f64> {
        let previous = self.records[position.checked_sub(1)?];
        let own = self.records[position];
        (previous.day == own.day).then(|| f64::from(own.pass - previous.pass))
    }

    /// The time that each of those passes took.
    fn pace(&self, position: usize) -> Option<f64> {
        Some(self.wait(position)? / self.passes_waited(position)?)
    }

    /// How much longer the wait was than at the usual pace.
    fn excess(&self, position: usize, usual_pace: f64) -> Option<f64> {
        Some(self.wait(position)? - usual_pace * self.passes_waited(position)?)
    }

    fn find(&self, slot: Slot) -> Option<usize> {
        self.records
            .binary_search_by_key(&slot, |record| record.slot())
            .ok()
    }

    fn delay(&self, position: usize, usual_pace: f64) -> Option<f64> {
        let Slot { day, pass } = self.records[position].slot();
        let yesterday = self.find(Slot::new(day_before(day), pass));
        let tomorrow = self.find(Slot::new(day_after(day), pass));
        let Some(excess) = self.excess(position, usual_pace) else {
            // A job may rest overnight, so a day's first patch is held against yesterday's too.
            let against_yesterday = self.time(position)? - self.time(yesterday?)? - DAY;
            return Some(against_yesterday.min(self.wait(position)? - usual_pace));
        };
        // Data that arrives in batches makes the same passes wait every day.
        let least_nearby = [yesterday, tomorrow]
            .into_iter()
            .filter_map(|other| self.excess(other?, usual_pace))
            .reduce(f64::min);
        let is_daily = least_nearby.is_some_and(|other| other >= MIN_DAILY_SHARE * excess);
        (!is_daily).then_some(excess)
    }
}
