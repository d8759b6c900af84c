//! The whole report as one HTML file without a script.

mod timeline;

use crate::{Block, Cell, Finding, Grid, Report, Table, Tone, Tree, number, text};

const WIDTH: f64 = 900.0;
const HEAD: &str = concat!(
    "<!doctype html><html lang=\"en\"><meta charset=\"utf-8\">",
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">",
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\"><style>",
    include_str!("style.css"),
    "</style>"
);

fn escaped(text: &str) -> String {
    text::printable(text)
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
}

/// Nothing for an empty text. `tag` may have attributes.
fn element(tag: &str, text: &str) -> String {
    let name = tag.split(' ').next().unwrap_or(tag);
    if text.is_empty() {
        String::new()
    } else {
        format!("<{tag}>{}</{name}>", escaped(text))
    }
}

fn note(text: &str) -> String {
    element("p class=note", text)
}

fn card(title: &str, content: &str, caption: &str) -> String {
    format!(
        "<figure>{}{content}{}</figure>\n",
        element("h4", title),
        note(caption)
    )
}

impl Report {
    pub fn to_html(&self) -> String {
        let mut html = [
            HEAD,
            &element("title", self.title()),
            &element("h1", self.title()),
            &element("p", &self.cover.note),
        ]
        .concat();
        html += &note(&self.left_out.sentence().unwrap_or_default());
        html += "<nav>";
        html.extend(self.sections.iter().map(|section| {
            element(
                &format!("a href=#{}", section.tab.slug()),
                section.tab.title(),
            )
        }));
        html += "</nav><ul>";
        html.extend(self.findings.iter().map(finding));
        html += "</ul>\n";
        for section in &self.sections {
            html += &element(
                &format!("h2 id={}", section.tab.slug()),
                section.tab.title(),
            );
            html.extend(section.blocks.iter().map(block));
        }
        html + "</html>\n"
    }
}

fn finding(
    Finding {
        tone,
        text,
        detail,
        evidence,
        ..
    }: &Finding,
) -> String {
    let quote = evidence
        .as_ref()
        .filter(|evidence| !evidence.quote.is_empty());
    let quote = quote.map_or(String::new(), |evidence| element("code", &evidence.quote));
    format!(
        "<li class={}><b>{}</b> {}{quote}{}</li>",
        tone.name(),
        tone.symbol(),
        escaped(text),
        note(detail)
    )
}

fn block(block: &Block) -> String {
    match block {
        Block::Heading(text) => element("h3", text),
        Block::Note(text) => note(text),
        Block::Figures(figures) => {
            let cards = figures
                .iter()
                .map(|figure| card(&figure.label, &element("big", &figure.value), &figure.note));
            format!("<div class=figures>{}</div>", cards.collect::<String>())
        }
        Block::Table(content) => card(&content.title, &table(content), &content.note),
        Block::Chart(chart) => card(&chart.title, &chart.draw(WIDTH).svg, &chart.note),
        Block::Timeline(content) => card(&content.title, &timeline::svg(content), &content.note),
        Block::Grid(content) => card(&content.title, &grid(content), &content.note),
        Block::Tree(content) => card("", &tree(content), ""),
        Block::Controls(_) => String::new(),
    }
}

fn table(table: &Table) -> String {
    let columns: Vec<(usize, &str)> = table
        .titled_columns()
        .map(|column| {
            (
                column,
                if table.is_numeric(column) {
                    "numeric"
                } else {
                    "text"
                },
            )
        })
        .collect();
    let mut html = String::from("<table><thead><tr>");
    html.extend(
        columns
            .iter()
            .map(|(column, class)| element(&format!("th class={class}"), &table.columns[*column])),
    );
    html += "</thead>";
    for row in &table.rows {
        html += "\n<tr>";
        for (column, class) in &columns {
            let Some(Cell { text, tone, .. }) = row.get(*column) else {
                continue;
            };
            let symbol = if *tone == Tone::Neutral {
                String::new()
            } else {
                format!("<b>{}</b> ", tone.symbol())
            };
            html += &format!(
                "<td class=\"{class} {}\">{symbol}{}",
                tone.name(),
                escaped(text)
            );
        }
    }
    html + "</table>"
}

fn grid(grid: &Grid) -> String {
    let tally = grid.tally().into_iter();
    let tally: Vec<_> = tally
        .map(|(state, count)| {
            format!(
                "{} {}: {}",
                state.looks().1,
                state.looks().2,
                number::count(count as u64)
            )
        })
        .collect();
    let mut html = element("p", &tally.join(", "));
    for host in &grid.hosts {
        html += &format!("<p class=ranks>{}", element("span", &host.name));
        html.extend(host.ranks.iter().map(|(rank, state)| {
            format!(
                "<i class={}><b>{}</b> {rank}</i> ",
                state.looks().0,
                state.looks().1
            )
        }));
        html += "</p>";
    }
    html
}

fn tree(
    Tree {
        label,
        value,
        children,
    }: &Tree,
) -> String {
    let line = escaped(&format!("{label} {value}"));
    if children.is_empty() {
        return format!("<div>{line}</div>");
    }
    format!(
        "<details open><summary>{line}</summary>{}</details>",
        children.iter().map(tree).collect::<String>()
    )
}
