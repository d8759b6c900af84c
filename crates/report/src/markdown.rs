//! The report as Markdown, for a ticket.

use crate::text::{counted, markdown, printable};
use crate::{Block, Finding, Report, Tab, Table};

const MAX_ROWS: usize = 20;

impl Finding {
    /// An item of a list.
    pub fn to_markdown(&self) -> String {
        let mut text = format!("- {} {}\n", self.tone.symbol(), markdown(&self.text));
        if let Some(evidence) = self
            .evidence
            .as_ref()
            .filter(|evidence| !evidence.quote.is_empty())
        {
            // An indented block has no fence that the line could close.
            text += &format!(
                "\n      {}\n\n",
                printable(&format!(
                    "{}:{}: {}",
                    evidence.path, evidence.line, evidence.quote
                ))
            );
        }
        text
    }
}

impl Report {
    /// The verdict, and the numbers and tables of one tab. The overview takes those of its first finding.
    pub fn to_markdown(&self, tab: Tab) -> String {
        let mut text = format!("### {}\n\n", markdown(self.title()));
        text.extend(
            (!self.cover.note.is_empty()).then(|| format!("> {}\n\n", markdown(&self.cover.note))),
        );
        text.extend(self.findings.iter().map(Finding::to_markdown));
        let section = self
            .section(tab)
            .or_else(|| self.section(self.findings.first()?.tab));
        for block in section.iter().flat_map(|section| &section.blocks) {
            match block {
                Block::Heading(heading) => text += &format!("\n#### {}\n", markdown(heading)),
                Block::Figures(figures) => text.extend(figures.iter().map(|figure| {
                    format!(
                        "\n{}: **{}** {}\n",
                        markdown(&figure.label),
                        markdown(&figure.value),
                        markdown(&figure.note)
                    )
                })),
                Block::Table(table) => {
                    let first = Table {
                        rows: table.rows.iter().take(MAX_ROWS).cloned().collect(),
                        ..table.clone()
                    };
                    text += &format!(
                        "\n**{}**\n\n{}",
                        markdown(&table.title),
                        first.to_markdown()
                    );
                    let more = table.rows.len() - first.rows.len();
                    text.extend(
                        (more > 0).then(|| format!("\n… and {}.\n", counted(more, "more row"))),
                    );
                }
                _ => {}
            }
        }
        text
    }
}
