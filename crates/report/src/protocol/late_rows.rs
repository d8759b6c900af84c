//! Cuts long tables into pieces, so that parsing a report never holds up the page.

use serde::{Deserialize, Serialize};

use crate::{Block, Cell, Report};

/// The rows of one table that a message holds at most.
const MAX_ROWS: usize = 200;

/// Rows of a long table that travel apart from their report.
#[derive(Debug, Serialize, Deserialize)]
pub struct LateRows {
    section: usize,
    block: usize,
    rows: Vec<Vec<Cell>>,
}

impl LateRows {
    /// Takes all but the first rows out of each table.
    pub fn take_from(report: &mut Report) -> Vec<Self> {
        let mut pieces = Vec::new();
        for (section_index, section) in report.sections.iter_mut().enumerate() {
            for (block_index, block) in section.blocks.iter_mut().enumerate() {
                let Block::Table(table) = block else {
                    continue;
                };
                let mut late = table.rows.drain(table.rows.len().min(MAX_ROWS)..);
                while late.len() > 0 {
                    pieces.push(Self {
                        section: section_index,
                        block: block_index,
                        rows: late.by_ref().take(MAX_ROWS).collect(),
                    });
                }
            }
        }
        pieces
    }

    /// Puts the rows back. The pieces must come in the order in which they were taken.
    pub fn add_to(self, report: &mut Report) {
        let block = report
            .sections
            .get_mut(self.section)
            .and_then(|section| section.blocks.get_mut(self.block));
        if let Some(Block::Table(table)) = block {
            table.rows.extend(self.rows);
        }
    }
}
