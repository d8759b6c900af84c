//! What one subject adds to the report.

use joblens_report::{Block, Control, Finding, SettingKey, Tab, Table};

pub(crate) struct TabContent {
    pub tab: Tab,
    pub findings: Vec<Finding>,
    /// A tab without blocks is not shown.
    pub blocks: Vec<Block>,
}

impl TabContent {
    pub(crate) fn new(tab: Tab) -> Self {
        Self {
            tab,
            findings: Vec::new(),
            blocks: Vec::new(),
        }
    }

    /// Asks which of several things the blocks beside it are about, unless there is only one.
    pub(crate) fn add_picker(
        &mut self,
        label: &str,
        key: SettingKey,
        names: Vec<String>,
        chosen: &str,
    ) {
        if names.len() > 1 {
            self.blocks.push(Block::Controls(vec![Control::choice(
                label, key, names, chosen,
            )]));
        }
    }

    /// Adds a table, unless it has no rows.
    pub(crate) fn add_table(&mut self, table: Table) {
        if !table.rows.is_empty() {
            self.blocks.push(Block::Table(table));
        }
    }
}
