//! What stands below the verdict.

use crate::{Block, Report, Table};

const INTERVAL_NOTE: &str = "95% CI: a range made so that it holds the true value 19 times in 20.";

impl Report {
    /// The blocks of the Overview: a note on intervals, one table and one picture.
    pub fn overview(&self) -> Vec<Block> {
        let mut blocks = Vec::new();
        if self.findings.iter().any(|finding| finding.has_interval) {
            blocks.push(Block::Note(INTERVAL_NOTE.into()));
        }
        blocks.extend(self.main_table().cloned().map(Block::Table));
        blocks.extend(self.main_picture().cloned());
        blocks
    }

    /// The first table that a finding points at. A single row says no more than its finding does.
    fn main_table(&self) -> Option<&Table> {
        self.findings
            .iter()
            .filter_map(|finding| self.table(finding.table.as_ref()?))
            .find(|table| table.rows.len() > 1)
    }

    /// The first chart or timeline. If the first finding points at a timeline, charts do not count.
    fn main_picture(&self) -> Option<&Block> {
        let points_at_timeline = self
            .findings
            .first()
            .is_some_and(|finding| finding.zoom.is_some());
        self.blocks().find(|block| match block {
            Block::Chart(_) => !points_at_timeline,
            Block::Timeline(_) => true,
            _ => false,
        })
    }
}
