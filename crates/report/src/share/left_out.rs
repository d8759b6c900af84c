//! What a recipient does not get.

use serde::{Deserialize, Serialize};

use crate::text::counted;
use crate::{Block, Report, is_default};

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
    /// Also those of the tables that are left out.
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
    /// All that a report has, and what it lacks already.
    pub(crate) fn all(report: &Report) -> Self {
        report
            .left_out
            .combined(Self::content(report), u32::saturating_add)
    }

    pub(crate) fn less(self, kept: &Report) -> Self {
        self.combined(Self::content(kept), u32::saturating_sub)
    }

    fn combined(mut self, mut other: Self, combine: fn(u32, u32) -> u32) -> Self {
        self.counts()
            .into_iter()
            .zip(other.counts())
            .for_each(|(own, other)| *own.0 = combine(*own.0, *other.0));
        self
    }

    fn content(report: &Report) -> Self {
        let mut all = Self {
            findings: report.findings.len() as u32,
            ..Self::default()
        };
        let said = |text: &str| u32::from(!text.is_empty());
        all.notes += said(&report.cover.note);
        for finding in &report.findings {
            all.quotes += finding
                .evidence
                .as_ref()
                .map_or(0, |evidence| said(&evidence.quote));
            all.notes += said(&finding.detail);
        }
        for block in report.blocks() {
            match block {
                Block::Note(_) => all.notes += 1,
                Block::Figures(figures) => all.figures += figures.len() as u32,
                Block::Table(table) => {
                    (all.tables, all.rows) = (all.tables + 1, all.rows + table.rows.len() as u32)
                }
                Block::Chart(_) | Block::Timeline(_) | Block::Grid(_) | Block::Tree(_) => {
                    all.pictures += 1
                }
                Block::Heading(_) | Block::Controls(_) => {}
            }
        }
        all
    }

    fn counts(&mut self) -> [(&mut u32, &'static str); 8] {
        [
            (&mut self.findings, "finding"),
            (&mut self.quotes, "quoted line"),
            (&mut self.figures, "headline number"),
            (&mut self.tables, "table"),
            (&mut self.rows, "table row"),
            (&mut self.pictures, "chart"),
            (&mut self.notes, "note"),
            (&mut self.unknown, "unreadable part"),
        ]
    }

    /// Absent if nothing was left out.
    pub fn sentence(mut self) -> Option<String> {
        let advice = if self.unknown > 0 {
            " Reload the page to get the newest joblens."
        } else {
            ""
        };
        let parts = self.counts().into_iter().filter(|(count, _)| **count > 0);
        let parts: Vec<String> = parts.map(|(count, noun)| counted(*count, noun)).collect();
        (!parts.is_empty()).then(|| format!("Left out: {}.{advice}", parts.join(", ")))
    }
}
