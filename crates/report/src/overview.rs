//! What stands below the verdict.

use crate::{Block, Finding, Report, Table};

const INTERVAL: &str = "95% CI";

impl Report {
    /// The table behind the first finding that has one, and one picture.
    pub fn overview(&self) -> Vec<Block> {
        let note =
            self.findings.iter().any(|finding| finding.text.contains(INTERVAL)).then(|| {
                Block::Note(format!("{INTERVAL}: a range made so that it holds the true value 19 times in 20."))
            });
        // A single row says no more than its finding does.
        let table =
            self.findings.iter().filter_map(|finding| self.table_of(finding)).find(|table| table.rows.len() > 1);
        // A finding on a timeline is worth more than the throughput that it explains.
        let points_at_timeline = self.findings.first().is_some_and(|finding| finding.zoom.is_some());
        let picture = self.blocks().find(|block| match block {
            Block::Chart(_) => !points_at_timeline,
            other => matches!(other, Block::Timeline(_)),
        });
        [note, table.cloned().map(Block::Table), picture.cloned()].into_iter().flatten().collect()
    }

    fn table_of(&self, finding: &Finding) -> Option<&Table> {
        self.section(finding.tab)?.blocks.iter().find_map(|block| match block {
            Block::Table(table) if table.title == finding.table => Some(table),
            _ => None,
        })
    }
}
