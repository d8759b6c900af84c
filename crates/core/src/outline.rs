//! What one subject adds to the report.

use joblens_report::{Block, Finding, Tab, Table};

pub(crate) struct Outline {
    pub tab: Tab,
    pub findings: Vec<Finding>,
    /// Without any, the tab is not shown.
    pub blocks: Vec<Block>,
}

impl Outline {
    pub(crate) fn new(tab: Tab) -> Self {
        Self { tab, findings: Vec::new(), blocks: Vec::new() }
    }

    /// Unless it has no rows.
    pub(crate) fn add_table(&mut self, table: Table) {
        self.blocks.extend((!table.rows.is_empty()).then_some(Block::Table(table)));
    }
}
