//! The report as plain text.

use comfy_table::{CellAlignment, ContentArrangement, presets};
use joblens_report::text::{counted, printable};
use joblens_report::{Block, Cell, Figure, Finding, Grid, Report, Table, Tone};

/// The rows that a whole report shows of each table. The JSON has them all.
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
    let mut text: String = findings.map(finding).collect();
    text.extend(tables.map(|content| table(content, usize::MAX)));
    text
}

pub(crate) fn finding(finding: &Finding) -> String {
    let mut text = format!("{} {}\n", finding.tone.symbol(), printable(&finding.text));
    if let Some(evidence) = finding.quoted_evidence() {
        text += &format!("    {}\n", printable(&evidence.citation()));
    }
    if !finding.detail.is_empty() {
        text += &format!("    {}\n", printable(&finding.detail));
    }
    text
}

pub(crate) fn block(block: &Block) -> String {
    match block {
        Block::Note(text) => format!("\n{}\n", printable(text)),
        Block::Figures(figures) => figures.iter().map(figure).collect(),
        Block::Table(content) => table(content, MAX_ROWS),
        Block::Grid(content) => grid(content),
        Block::Heading(_)
        | Block::Chart(_)
        | Block::Timeline(_)
        | Block::Controls(_)
        | Block::Tree(_) => String::new(),
    }
}

fn figure(Figure { label, value, note }: &Figure) -> String {
    printable(&format!("{label}: {value}  {note}")) + "\n"
}

fn grid(grid: &Grid) -> String {
    let counts: Vec<String> = grid
        .tally()
        .iter()
        .map(|(state, count)| format!("{count} {}", state.meaning()))
        .collect();
    let line = format!("{}: {}. {}", grid.title, counts.join("; "), grid.note);
    format!("\n{}\n", printable(&line))
}

pub(crate) fn table(content: &Table, max_rows: usize) -> String {
    let columns: Vec<usize> = content.titled_columns().collect();
    let mut table = comfy_table::Table::new();
    table.load_style(presets::NOTHING);
    table.set_content_arrangement(ContentArrangement::Dynamic);
    let titles = columns.iter().map(|&column| &content.columns[column]);
    table.set_header(titles.map(|title| printable(title)));
    let whole_rows = content
        .rows
        .iter()
        .filter(|row| row.len() == content.columns.len());
    for row in whole_rows.take(max_rows) {
        table.add_row(columns.iter().map(|&column| cell(&row[column])));
    }
    for (shown, &column) in table.column_iter_mut().zip(&columns) {
        if content.is_numeric(column) {
            shown.set_cell_alignment(CellAlignment::Right);
        }
    }
    let mut text = format!("\n{}\n{}\n", printable(&content.title), table.trim_fmt());
    if content.rows.len() > max_rows {
        let more = counted(content.rows.len() - max_rows, "more row");
        text += &format!(" … and {more}\n");
    }
    text
}

fn cell(cell: &Cell) -> String {
    match cell.tone {
        Tone::Neutral => printable(&cell.text),
        tone => format!("{} {}", tone.symbol(), printable(&cell.text)),
    }
}
