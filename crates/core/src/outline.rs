//! What one subject adds to the report.

use joblens_report::{Block, Control, Finding, SettingKey, Tab, Table};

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

    /// Asks which of several things the blocks beside it are about, unless there is only one.
    pub(crate) fn add_picker(&mut self, label: &str, key: SettingKey, names: Vec<String>, chosen: &str) {
        if names.len() > 1 {
            self.blocks.push(Block::Controls(vec![Control::choice(label, key, names, chosen)]));
        }
    }

    /// Unless it has no rows.
    pub(crate) fn add_table(&mut self, table: Table) {
        self.blocks.extend((!table.rows.is_empty()).then_some(Block::Table(table)));
    }
}
