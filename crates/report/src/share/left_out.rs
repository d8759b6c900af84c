//! What a recipient does not get.

use serde::{Deserialize, Serialize};

use crate::text::counted;
use crate::{Block, Report, is_default};

/// How many parts of each kind were left out of a stored report.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct LeftOut {
    #[serde(skip_serializing_if = "is_default")]
    pub findings: u32,
    #[serde(skip_serializing_if = "is_default")]
    pub quotes: u32,
    #[serde(skip_serializing_if = "is_default")]
    pub figures: u32,
    #[serde(skip_serializing_if = "is_default")]
    pub tables: u32,
    /// This includes the rows of the tables that are left out.
    #[serde(skip_serializing_if = "is_default")]
    pub rows: u32,
    /// Charts, timelines, grids and trees.
    #[serde(skip_serializing_if = "is_default")]
    pub pictures: u32,
    #[serde(skip_serializing_if = "is_default")]
    pub notes: u32,
    /// Records that this release cannot read.
    #[serde(skip_serializing_if = "is_default")]
    pub unknown: u32,
}

impl LeftOut {
    /// What would be left out if nothing of the report were kept.
    pub(crate) fn everything_in(report: &Report) -> Self {
        report
            .left_out
            .combined(Self::count_parts(report), u32::saturating_add)
    }

    /// These counts without the parts of `kept`.
    pub(crate) fn except(self, kept: &Report) -> Self {
        self.combined(Self::count_parts(kept), u32::saturating_sub)
    }

    fn combined(self, other: Self, combine: fn(u32, u32) -> u32) -> Self {
        Self {
            findings: combine(self.findings, other.findings),
            quotes: combine(self.quotes, other.quotes),
            figures: combine(self.figures, other.figures),
            tables: combine(self.tables, other.tables),
            rows: combine(self.rows, other.rows),
            pictures: combine(self.pictures, other.pictures),
            notes: combine(self.notes, other.notes),
            unknown: combine(self.unknown, other.unknown),
        }
    }

    fn count_parts(report: &Report) -> Self {
        let mut counts = Self::default();
        counts.notes += u32::from(!report.cover.note.is_empty());
        for finding in &report.findings {
            counts.findings += 1;
            counts.quotes += u32::from(finding.quoted_evidence().is_some());
            counts.notes += u32::from(!finding.detail.is_empty());
        }
        for block in report.blocks() {
            match block {
                Block::Note(_) => counts.notes += 1,
                Block::Figures(figures) => counts.figures += figures.len() as u32,
                Block::Table(table) => {
                    counts.tables += 1;
                    counts.rows += table.rows.len() as u32;
                }
                Block::Chart(_) | Block::Timeline(_) | Block::Grid(_) | Block::Tree(_) => {
                    counts.pictures += 1;
                }
                Block::Heading(_) | Block::Controls(_) => {}
            }
        }
        counts
    }

    /// Says what was left out, if anything was.
    pub fn sentence(self) -> Option<String> {
        let counts = [
            (self.findings, "finding"),
            (self.quotes, "quoted line"),
            (self.figures, "headline number"),
            (self.tables, "table"),
            (self.rows, "table row"),
            (self.pictures, "chart"),
            (self.notes, "note"),
            (self.unknown, "unreadable part"),
        ];
        let parts: Vec<String> = counts
            .into_iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, noun)| counted(count, noun))
            .collect();
        if parts.is_empty() {
            return None;
        }
        let mut sentence = format!("Left out: {}.", parts.join(", "));
        if self.unknown > 0 {
            sentence += " Reload the page to get the newest joblens.";
        }
        Some(sentence)
    }
}
