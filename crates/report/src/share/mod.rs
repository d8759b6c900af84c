//! What of a report is passed on, and in which words. Every export starts with [`Report::for_sharing`].

mod left_out;
mod places;
mod secrets;

use serde::{Deserialize, Serialize};

pub use self::left_out::LeftOut;
use self::places::Places;
pub use self::secrets::{REDACTED, redacted};
use crate::chart::{Mark, Span};
use crate::text::{printable, shortened};
use crate::{Block, Cell, Lane, Report, Tree, Zoom, is_default};

const NO_LOG_TEXT: &str = "[log text left out]";

/// Credentials and e-mail addresses are redacted whatever these say.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Privacy {
    /// Host names, addresses and home folders.
    pub masks_places: bool,
    pub drops_log_text: bool,
}

/// What the sender adds.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Cover {
    #[serde(skip_serializing_if = "is_default")]
    pub title: String,
    #[serde(skip_serializing_if = "is_default")]
    pub note: String,
}

impl Cover {
    pub const LONGEST_TITLE: usize = 80;
    pub const LONGEST_NOTE: usize = 400;

    pub fn new(title: &str, note: &str) -> Self {
        let tidy = |text: &str, limit| shortened(&printable(text.trim()), limit);
        Self { title: tidy(title, Self::LONGEST_TITLE), note: tidy(note, Self::LONGEST_NOTE) }
    }
}

/// Where the sender had zoomed in.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Zooms {
    #[serde(skip_serializing_if = "is_default")]
    pub timeline: Option<Zoom>,
    /// By the chart's id.
    #[serde(skip_serializing_if = "is_default")]
    pub charts: Vec<(String, Span)>,
}

impl Report {
    /// With coarse curves, and without controls, rows of the user's data and what `privacy` forbids.
    pub fn for_sharing(&self, privacy: Privacy) -> Self {
        let mut report = self.coarse();
        report.sections.iter_mut().for_each(|section| section.make_read_only());
        let places = privacy.masks_places.then(|| Places::new(self.host_names()));
        report.hosts.clear();
        if privacy.drops_log_text {
            report.drop_quotes();
        }
        report.edit_texts(&|text| {
            *text = redacted(text);
            places.iter().for_each(|places| *text = places.masked(text));
            if privacy.drops_log_text {
                *text = without_quotations(text);
            }
        });
        // The JSON does not say which of its strings are whose.
        report.json = report.json.filter(|_| privacy == Privacy::default()).map(|json| secrets::redacted_json(&json));
        report
    }

    fn host_names(&self) -> impl Iterator<Item = &str> {
        let grids = self.blocks().filter_map(|block| if let Block::Grid(grid) = block { Some(grid) } else { None });
        grids.flat_map(|grid| &grid.hosts).map(|host| &host.name).chain(&self.hosts).map(String::as_str)
    }

    fn drop_quotes(&mut self) {
        self.findings.iter_mut().flat_map(|finding| &mut finding.evidence).for_each(|evidence| evidence.quote.clear());
        for block in self.sections.iter_mut().flat_map(|section| &mut section.blocks) {
            let Block::Table(table) = block else { continue };
            table
                .rows
                .iter_mut()
                .flatten()
                .filter(|cell| cell.is_quote)
                .for_each(|cell| *cell = Cell::from(NO_LOG_TEXT));
        }
    }

    fn edit_texts(&mut self, edit: &dyn Fn(&mut String)) {
        let mut texts = vec![&mut self.cover.title, &mut self.cover.note];
        for finding in &mut self.findings {
            texts.extend([&mut finding.text, &mut finding.detail, &mut finding.table]);
            texts.extend(finding.evidence.iter_mut().flat_map(|evidence| [&mut evidence.path, &mut evidence.quote]));
        }
        texts.extend(self.zooms.charts.iter_mut().map(|(id, _)| id));
        texts.extend(self.measurements.iter_mut().flat_map(|measured| [&mut measured.name, &mut measured.unit]));
        texts.into_iter().for_each(edit);
        self.sections.iter_mut().flat_map(|section| &mut section.blocks).for_each(|block| edit_block(block, edit));
    }
}

fn edit_block(block: &mut Block, edit: &dyn Fn(&mut String)) {
    let all = |texts: &mut [&mut String]| texts.iter_mut().for_each(|text| edit(text));
    match block {
        Block::Heading(text) | Block::Note(text) => edit(text),
        Block::Figures(figures) => {
            figures.iter_mut().for_each(|figure| all(&mut [&mut figure.label, &mut figure.value, &mut figure.note]));
        }
        Block::Table(table) => {
            all(&mut [&mut table.title, &mut table.note]);
            table.columns.iter_mut().for_each(edit);
            table.rows.iter_mut().flatten().for_each(|cell| edit(&mut cell.text));
        }
        Block::Chart(chart) => {
            all(&mut [&mut chart.id, &mut chart.title, &mut chart.note, &mut chart.x.title, &mut chart.y.title]);
            chart.curves.iter_mut().for_each(|curve| edit(&mut curve.name));
            for mark in &mut chart.marks {
                if let Mark::Shade { label, .. } | Mark::Row { label, .. } | Mark::Moment { label, .. } = mark {
                    edit(label);
                }
            }
        }
        Block::Timeline(timeline) => {
            all(&mut [&mut timeline.title, &mut timeline.note]);
            for row in &mut timeline.rows {
                edit(&mut row.name);
                if let Lane::Slices { names, .. } = &mut row.lane {
                    names.iter_mut().for_each(|(_, name)| edit(name));
                }
            }
        }
        Block::Grid(grid) => {
            all(&mut [&mut grid.title, &mut grid.note]);
            grid.hosts.iter_mut().for_each(|host| edit(&mut host.name));
        }
        Block::Tree(tree) => edit_tree(tree, edit),
        Block::Controls(_) => {}
    }
}

fn edit_tree(tree: &mut Tree, edit: &dyn Fn(&mut String)) {
    edit(&mut tree.label);
    edit(&mut tree.value);
    tree.children.iter_mut().for_each(|child| edit_tree(child, edit));
}

/// A sentence has a file's words between “ and ”. Those may hold the marks too, so the outermost count.
fn without_quotations(text: &str) -> String {
    let Some((before, rest)) = text.split_once('“') else { return text.into() };
    format!("{before}{NO_LOG_TEXT}{}", rest.rsplit_once('”').map_or("", |(_, after)| after))
}

/// Replaces ranges of `text`. One that overlaps an earlier one only extends it.
fn spliced(text: &str, mut found: Vec<(usize, usize, &str)>) -> String {
    found.sort_unstable();
    let (mut result, mut done) = (String::new(), 0);
    for (start, end, replacement) in found {
        if start >= done {
            result.extend([&text[done..start], replacement]);
        }
        done = done.max(end);
    }
    result + &text[done..]
}

/// The longest runs of the bytes that `belongs` takes, each with its offset. It must take only ASCII.
fn words(text: &str, belongs: fn(u8) -> bool) -> impl Iterator<Item = (usize, &str)> {
    let runs = text.as_bytes().chunk_by(move |a, b| belongs(*a) == belongs(*b));
    let placed = runs.scan(0, |at, run| Some((std::mem::replace(at, *at + run.len()), run)));
    placed.filter(move |(_, run)| belongs(run[0])).map(|(at, run)| (at, &text[at..at + run.len()]))
}

fn is_in_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"._-".contains(&byte)
}

/// The offset of what follows `name: `, `name=` or `"name": "`, given the text after the name.
fn value_offset(after: &str) -> Option<usize> {
    let value = after.trim_start_matches(['"', '\'', '\\', ' ', '=', ':']);
    after[..after.len() - value.len()].contains([' ', '=', ':']).then(|| after.len() - value.len())
}
