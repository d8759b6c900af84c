//! The report as plain text.

use std::io::IsTerminal;

use anstyle::{AnsiColor, Style};
use comfy_table::{CellAlignment, Color, ColumnConstraint, ContentArrangement, Width, presets};
use joblens_report::text::{counted, printable};
use joblens_report::{Block, Cell, Figure, Finding, Grid, Report, Table, Tone};

/// The rows that a whole report shows of each table. The JSON has them all.
const MAX_ROWS: usize = 40;
/// What follows a finding's sentence is indented by this.
const DETAIL_INDENT: &str = "    ";
/// A column needs about this many characters. Those that a terminal has no room for are left out.
const MIN_COLUMN_WIDTH: usize = 16;
/// This many columns are shown however narrow the terminal is.
const MIN_COLUMNS: usize = 2;
/// The first column names the rows, and is broken only past one in this many parts of the window.
const WINDOW_PARTS: usize = 3;
/// The blanks around a cell.
const PADDING: usize = 2;

/// The verdict, and the table of runs or else the Overview's.
pub(crate) fn summary(report: &Report) -> String {
    let mut text = verdict(report);
    if let Some(main) = report.table(&Report::RUNS_TABLE).or(report.main_table()) {
        text += &format!("\n== {} ==\n", printable(&main.title));
        text += &rows(main, MAX_ROWS);
    }
    text + "\n== --all prints every table ==\n"
}

/// The verdict and every tab.
pub(crate) fn everything(report: &Report) -> String {
    let mut text = verdict(report);
    for section in &report.sections {
        text += &format!("\n== {} ==\n", section.tab.title());
        text.extend(section.blocks.iter().map(block));
    }
    text
}

fn verdict(report: &Report) -> String {
    let mut text = String::new();
    if !report.headline.is_empty() {
        text += &wrapped(&printable(&report.headline), "", "");
    }
    text.extend(report.findings.iter().map(finding));
    text
}

/// It is absent unless the output goes to a terminal.
fn width() -> Option<usize> {
    comfy_table::Table::new().width().map(usize::from)
}

fn has_color() -> bool {
    let is_refused = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
    std::io::stdout().is_terminal() && !is_refused
}

/// Lines that fit the terminal. In a pipe, a sentence stays on one line for grep to find.
pub(crate) fn wrapped(text: &str, first_indent: &str, further_indent: &str) -> String {
    let Some(width) = width() else {
        return format!("{first_indent}{text}\n");
    };
    let options = textwrap::Options::new(width)
        .initial_indent(first_indent)
        .subsequent_indent(further_indent);
    textwrap::fill(text, options) + "\n"
}

fn colors(tone: Tone) -> Option<(AnsiColor, Color)> {
    match tone {
        _ if !has_color() => None,
        Tone::Bad => Some((AnsiColor::Red, Color::DarkRed)),
        Tone::Warning => Some((AnsiColor::Yellow, Color::DarkYellow)),
        Tone::Good => Some((AnsiColor::Green, Color::DarkGreen)),
        Tone::Neutral => None,
    }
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
    let style = colors(finding.tone).map_or(Style::new(), |(color, _)| color.on_default().bold());
    let symbol = format!("{style}{}{style:#} ", finding.tone.symbol());
    let mut text = wrapped(&printable(&finding.text), &symbol, "  ");
    if let Some(evidence) = finding.quoted_evidence() {
        text += &wrapped(
            &printable(&evidence.citation()),
            DETAIL_INDENT,
            DETAIL_INDENT,
        );
    }
    if !finding.detail.is_empty() {
        text += &wrapped(&printable(&finding.detail), DETAIL_INDENT, DETAIL_INDENT);
    }
    text
}

pub(crate) fn block(block: &Block) -> String {
    match block {
        Block::Note(text) => format!("\n{}", wrapped(&printable(text), "", "")),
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
    format!(
        "\n{}\n{}",
        printable(&content.title),
        rows(content, max_rows)
    )
}

fn rows(content: &Table, max_rows: usize) -> String {
    let mut columns: Vec<usize> = content.titled_columns().collect();
    let room = width().map_or(usize::MAX, |width| {
        (width / MIN_COLUMN_WIDTH).max(MIN_COLUMNS)
    });
    let left_out = columns.split_off(room.min(columns.len()));
    let mut table = comfy_table::Table::new();
    table.load_style(presets::NOTHING);
    table.set_content_arrangement(ContentArrangement::Dynamic);
    let titles = columns.iter().map(|&column| &content.columns[column]);
    table.set_header(titles.map(|title| printable(title)));
    for row in content.sorted_rows(None).into_iter().take(max_rows) {
        table.add_row(columns.iter().map(|&column| cell(&row[column])));
    }
    for (shown, &column) in table.column_iter_mut().zip(&columns) {
        if content.is_numeric(column) {
            shown.set_cell_alignment(CellAlignment::Right);
        }
    }
    if let Some((first, window)) = table.column_mut(0).zip(width()) {
        let cells = content.rows.iter().filter_map(|row| row.get(columns[0]));
        let longest = cells.map(|cell| cell.text.chars().count() + PADDING).max();
        let wanted = longest.unwrap_or(0).min(window / WINDOW_PARTS);
        first.set_constraint(ColumnConstraint::LowerBoundary(Width::Fixed(wanted as u16)));
    }
    let mut text = table.trim_fmt() + "\n";
    if content.rows.len() > max_rows {
        let more = counted(content.rows.len() - max_rows, "more row");
        text += &format!(" … and {more}\n");
    }
    if !left_out.is_empty() {
        let titles: Vec<&str> = left_out.iter().map(|&at| &*content.columns[at]).collect();
        let sentence = format!(
            "A wider window, or a pipe, also shows: {}.",
            titles.join(", ")
        );
        text += &wrapped(&printable(&sentence), " ", " ");
    }
    text
}

fn cell(cell: &Cell) -> comfy_table::Cell {
    let shown = comfy_table::Cell::new(match cell.tone {
        Tone::Neutral => printable(&cell.text),
        tone => format!("{} {}", tone.symbol(), printable(&cell.text)),
    });
    match colors(cell.tone) {
        Some((_, color)) => shown.fg(color),
        None => shown,
    }
}
