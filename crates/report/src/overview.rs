//! What stands below the verdict.

use crate::{Block, Report};

const INTERVAL_NOTE: &str = "95% CI: a range made so that it holds the true value 19 times in 20.";

impl Report {
    /// The table behind the first finding that has one, and one picture.
    pub fn overview(&self) -> Vec<Block> {
        let note = self
            .findings
            .iter()
            .any(|finding| finding.has_interval)
            .then(|| Block::Note(INTERVAL_NOTE.into()));
        // A single row says no more than its finding does.
        let table = self
            .findings
            .iter()
            .filter_map(|finding| self.table(finding.table.as_ref()?))
            .find(|table| table.rows.len() > 1);
        // A finding on a timeline is worth more than the throughput that it explains.
        let points_at_timeline = self
            .findings
            .first()
            .is_some_and(|finding| finding.zoom.is_some());
        let picture = self.blocks().find(|block| match block {
            Block::Chart(_) => !points_at_timeline,
            other => matches!(other, Block::Timeline(_)),
        });
        [note, table.cloned().map(Block::Table), picture.cloned()]
            .into_iter()
            .flatten()
            .collect()
    }
}
