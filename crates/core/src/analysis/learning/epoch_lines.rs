//! Finds the epoch of a result whose own line names none.

use super::placement::epoch_of;
use crate::formats::log::Point;
use crate::log_facts::AnalysedLog;
use crate::log_facts::loss::training_loss;

/// The lines of a log that name each epoch only when it is over, below its results.
pub(super) struct ClosingLines<'a>(&'a [Point]);

impl<'a> ClosingLines<'a> {
    /// They are absent if the log names an epoch above its results, as most do.
    pub(super) fn find(log: &'a AnalysedLog, results: &[&Point]) -> Option<Self> {
        let lines = log.loops.epochs.as_ref()?.samples.points();
        let first_epoch = lines.first()?.epoch;
        let end_of_first = lines
            .iter()
            .take_while(|line| line.epoch == first_epoch)
            .last()?;
        let loss = training_loss(&log.metrics).and_then(|loss| loss.samples.first());
        let is_early = |point: &Point| point.offset <= end_of_first.offset;
        let are_whole = lines.iter().all(|line| line.epoch.fract() == 0.0);
        if !are_whole || !is_early(results.first()?) || !loss.is_none_or(is_early) {
            return None;
        }
        // The first result may be that of the untrained model, so the clock has the last word.
        let is_nearer_to_next = || {
            let middle = results[(results.len() - 1) / 2];
            let next = lines.partition_point(|line| line.offset <= middle.offset);
            let since = middle.time - lines[next.checked_sub(1)?].time;
            let until = lines.get(next)?.time - middle.time;
            Some(until.partial_cmp(&since)?.is_lt())
        };
        let has_loss_apart = loss.is_some_and(|loss| loss.offset < end_of_first.offset);
        is_nearer_to_next()
            .unwrap_or(has_loss_apart)
            .then_some(Self(lines))
    }

    /// An epoch that ends the training early may lack its line.
    pub(super) fn epoch_of(&self, result: &Point) -> Option<f64> {
        let next = self.0.partition_point(|line| line.offset < result.offset);
        match self.0.get(next) {
            Some(next) => epoch_of(next),
            None => Some(epoch_of(self.0.last()?)? + 1.0),
        }
    }
}
