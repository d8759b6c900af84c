//! The report as plain text.

use comfy_table::{CellAlignment, ContentArrangement, presets};
use joblens_report::text::{counted, printable};
use joblens_report::{Block, Finding, Report, Table, Tone};

/// A terminal is for a glance; the JSON has everything.
const MAX_ROWS: usize = 40;

pub(crate) fn render(report: &Report) -> String {
    let mut text: String = report.findings.iter().map(finding).collect();
    for section in &report.sections {
        text += &format!("\n== {} ==\n", section.tab.title());
        text.extend(section.blocks.iter().map(block));
    }
    text
}

/// Some findings, and some tables with all their rows.
pub(crate) fn extract<'a>(
    findings: impl Iterator<Item = &'a Finding>,
    tables: impl Iterator<Item = &'a Table>,
) -> String {
    findings
        .map(finding)
        .chain(tables.map(|content| table(content, usize::MAX)))
        .collect()
}

pub(crate) fn finding(finding: &Finding) -> String {
    let quote = finding
        .evidence
        .as_ref()
        .filter(|evidence| !evidence.quote.is_empty());
    let quote =
        quote.map(|evidence| format!("{}:{}: {}", evidence.path, evidence.line, evidence.quote));
    let below = quote
        .as_deref()
        .into_iter()
        .chain([finding.detail.as_str()])
        .filter(|line| !line.is_empty());
    let below: String = below
        .map(|line| format!("    {}\n", printable(line)))
        .collect();
    format!(
        "{} {}\n{below}",
        finding.tone.symbol(),
        printable(&finding.text)
    )
}

pub(crate) fn block(block: &Block) -> String {
    match block {
        Block::Note(text) => format!("\n{}\n", printable(text)),
        Block::Figures(figures) => figures
            .iter()
            .map(|figure| {
                printable(&format!(
                    "{}: {}  {}",
                    figure.label, figure.value, figure.note
                )) + "\n"
            })
            .collect(),
        Block::Table(content) => table(content, MAX_ROWS),
        Block::Grid(grid) => {
            let counts: Vec<String> = grid
                .tally()
                .iter()
                .map(|(state, count)| format!("{count} {}", state.looks().2))
                .collect();
            format!("\n{}: {}. {}\n", grid.title, counts.join("; "), grid.note)
        }
        Block::Heading(_)
        | Block::Chart(_)
        | Block::Timeline(_)
        | Block::Controls(_)
        | Block::Tree(_) => String::new(),
    }
}

pub(crate) fn table(content: &Table, most_rows: usize) -> String {
    let columns: Vec<usize> = content.titled_columns().collect();
    let mut table = comfy_table::Table::new();
    table
        .load_style(presets::NOTHING)
        .set_content_arrangement(ContentArrangement::Dynamic);
    table.set_header(
        columns
            .iter()
            .map(|&column| printable(&content.columns[column])),
    );
    for row in content
        .rows
        .iter()
        .filter(|row| row.len() == content.columns.len())
        .take(most_rows)
    {
        table.add_row(columns.iter().map(|&column| match &row[column] {
            cell if cell.tone == Tone::Neutral => printable(&cell.text),
            cell => format!("{} {}", cell.tone.symbol(), printable(&cell.text)),
        }));
    }
    for (shown, _) in table
        .column_iter_mut()
        .zip(&columns)
        .filter(|(_, column)| content.is_numeric(**column))
    {
        shown.set_cell_alignment(CellAlignment::Right);
    }
    let more = content.rows.len().saturating_sub(most_rows);
    let more = if more > 0 {
        format!(" … and {}\n", counted(more, "more row"))
    } else {
        String::new()
    };
    format!(
        "\n{}\n{}\n{more}",
        printable(&content.title),
        table.trim_fmt()
    )
}
