//! What of a report is passed on, and in which words. Every export starts with [`Report::for_sharing`].

mod left_out;
mod places;
mod secrets;

use serde::{Deserialize, Serialize};

pub use self::left_out::LeftOut;
use self::places::Places;
pub use self::secrets::{REDACTED, redacted};
use crate::chart::{Mark, Span};
use crate::text::{Replacement, printable, shortened};
use crate::{Block, Lane, Report, Text, Tree, Zoom, is_default};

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
        Self {
            title: tidy(title, Self::LONGEST_TITLE),
            note: tidy(note, Self::LONGEST_NOTE),
        }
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
        report
            .sections
            .iter_mut()
            .for_each(|section| section.make_read_only());
        let places = privacy.masks_places.then(|| Places::new(self.host_names()));
        report.hosts.clear();
        if privacy.drops_log_text {
            for evidence in report
                .findings
                .iter_mut()
                .flat_map(|finding| &mut finding.evidence)
            {
                evidence.quote.clear();
            }
        }
        report.edit_texts(&|text| {
            secrets::redact(text);
            if let Some(places) = &places {
                places.mask(text);
            }
            if privacy.drops_log_text {
                *text = text.without_quotes(NO_LOG_TEXT);
            }
        });
        // The JSON does not say which of its strings are whose.
        report.json = report
            .json
            .filter(|_| privacy == Privacy::default())
            .map(|json| secrets::redacted_json(&json));
        report
    }

    fn host_names(&self) -> impl Iterator<Item = &str> {
        let grids = self.blocks().filter_map(|block| {
            if let Block::Grid(grid) = block {
                Some(grid)
            } else {
                None
            }
        });
        grids
            .flat_map(|grid| &grid.hosts)
            .map(|host| &host.name)
            .chain(&self.hosts)
            .map(String::as_str)
    }

    fn edit_texts(&mut self, edit: Edit) {
        let mut texts = vec![&mut self.cover.title, &mut self.cover.note];
        for finding in &mut self.findings {
            edit(&mut finding.text);
            edit(&mut finding.detail);
            texts.extend(
                finding
                    .evidence
                    .iter_mut()
                    .flat_map(|evidence| [&mut evidence.path, &mut evidence.quote]),
            );
        }
        texts.extend(self.zooms.charts.iter_mut().map(|(id, _)| id));
        texts.extend(
            self.measurements
                .iter_mut()
                .flat_map(|measured| [&mut measured.name, &mut measured.unit]),
        );
        texts.into_iter().for_each(|text| edit_plain(text, edit));
        self.sections
            .iter_mut()
            .flat_map(|section| &mut section.blocks)
            .for_each(|block| edit_block(block, edit));
    }
}

/// A change that is made to every text of a report.
type Edit<'a> = &'a dyn Fn(&mut Text);

fn edit_plain(plain: &mut String, edit: Edit) {
    let mut text = Text::from(std::mem::take(plain));
    edit(&mut text);
    *plain = text.as_str().into();
}

fn edit_block(block: &mut Block, edit: Edit) {
    let plain = |text: &mut String| edit_plain(text, edit);
    let all = |texts: &mut [&mut String]| texts.iter_mut().for_each(|text| plain(text));
    match block {
        Block::Heading(text) => plain(text),
        Block::Note(text) => edit(text),
        Block::Figures(figures) => {
            figures.iter_mut().for_each(|figure| {
                all(&mut [&mut figure.label, &mut figure.value, &mut figure.note])
            });
        }
        Block::Table(table) => {
            plain(&mut table.title);
            edit(&mut table.note);
            table.columns.iter_mut().for_each(plain);
            table
                .rows
                .iter_mut()
                .flatten()
                .for_each(|cell| edit(&mut cell.text));
        }
        Block::Chart(chart) => {
            all(&mut [
                &mut chart.id,
                &mut chart.title,
                &mut chart.note,
                &mut chart.x.title,
                &mut chart.y.title,
            ]);
            chart
                .curves
                .iter_mut()
                .for_each(|curve| plain(&mut curve.name));
            for mark in &mut chart.marks {
                if let Mark::Shade { label, .. }
                | Mark::Row { label, .. }
                | Mark::Moment { label, .. } = mark
                {
                    plain(label);
                }
            }
        }
        Block::Timeline(timeline) => {
            all(&mut [&mut timeline.title, &mut timeline.note]);
            for row in &mut timeline.rows {
                plain(&mut row.name);
                if let Lane::Slices { names, .. } = &mut row.lane {
                    names.iter_mut().for_each(|(_, name)| plain(name));
                }
            }
        }
        Block::Grid(grid) => {
            all(&mut [&mut grid.title, &mut grid.note]);
            grid.hosts.iter_mut().for_each(|host| plain(&mut host.name));
        }
        Block::Tree(tree) => edit_tree(tree, edit),
        Block::Controls(_) => {}
    }
}

fn edit_tree(tree: &mut Tree, edit: Edit) {
    edit_plain(&mut tree.label, edit);
    edit_plain(&mut tree.value, edit);
    tree.children
        .iter_mut()
        .for_each(|child| edit_tree(child, edit));
}

/// Each of `found` is a start, an end, and what is to stand there.
fn replace(text: &mut Text, found: Vec<(usize, usize, &str)>) {
    if !found.is_empty() {
        let replacement = |(start, end, with)| Replacement {
            range: start..end,
            with,
        };
        text.replace_ranges(found.into_iter().map(replacement).collect());
    }
}

/// The longest runs of the bytes that `belongs` takes, each with its offset. It must take only ASCII.
fn words(text: &str, belongs: fn(u8) -> bool) -> impl Iterator<Item = (usize, &str)> {
    let runs = text
        .as_bytes()
        .chunk_by(move |a, b| belongs(*a) == belongs(*b));
    let placed = runs.scan(0, |at, run| {
        Some((std::mem::replace(at, *at + run.len()), run))
    });
    placed
        .filter(move |(_, run)| belongs(run[0]))
        .map(|(at, run)| (at, &text[at..at + run.len()]))
}

fn is_in_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"._-".contains(&byte)
}

/// The offset of what follows `name: `, `name=` or `"name": "`, given the text after the name.
fn value_offset(after: &str) -> Option<usize> {
    let value = after.trim_start_matches(['"', '\'', '\\', ' ', '=', ':']);
    after[..after.len() - value.len()]
        .contains([' ', '=', ':'])
        .then(|| after.len() - value.len())
}
