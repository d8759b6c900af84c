//! What one subject adds to the report.

use joblens_report::{Block, Finding, Tab};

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
}
