//! The stored form of a report, in links and report files alike: a tag and JSON on each line.
//!
//! [`write`] turns a report into such records, and [`read`] turns those of any version back into a
//! report. They may come from anybody, so `read` refuses a report that would freeze the page, and
//! [`bounded`] cuts one down to what `read` accepts. docs/reference/stored-formats.md describes the
//! records.

#[cfg(test)]
mod tests;
mod version_1;

use serde::Serialize;
use serde_json::from_str;
use strum::{EnumString, IntoStaticStr};

use self::version_1::Migration;
use crate::share::LeftOut;
use crate::{Block, Report, Section, Tree, is_default};

/// The version of the records that this release writes, which links and report files state.
pub(crate) const VERSION: u32 = 2;

// No report of real files comes near these limits.
const MAX_FINDINGS: usize = 1000;
const MAX_SECTIONS: usize = 64;
const MAX_UNKNOWN_RECORDS: u32 = 10_000;
/// The blocks of one section.
const MAX_BLOCKS: usize = 2000;
/// The listed runs, or the marks, curves, figures, columns, rows or children in one block.
const MAX_PARTS: usize = 5000;
/// The ranks and hosts of one grid.
const MAX_RANKS: usize = 1 << 17;

/// The records are past one of the limits.
#[derive(Debug, PartialEq)]
pub(crate) struct OverLimit;

/// The first word of a record, which says what its JSON is.
#[derive(Clone, Copy, EnumString, IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
enum Tag {
    Cover,
    Headline,
    Runs,
    Finding,
    Zooms,
    Section,
    Measurement,
    LeftOut,
    Json,
}

fn to_json(content: &impl Serialize) -> String {
    serde_json::to_string(content).unwrap_or_default()
}

fn record(tag: Tag, content: &impl Serialize) -> String {
    let tag: &str = tag.into();
    format!("{tag} {}\n", to_json(content))
}

pub(crate) fn write(report: &Report) -> String {
    let mut text = String::new();
    if !is_default(&report.cover) {
        text += &record(Tag::Cover, &report.cover);
    }
    if !report.headline.is_empty() {
        text += &record(Tag::Headline, &report.headline);
    }
    if !report.runs.is_empty() {
        text += &record(Tag::Runs, &report.runs);
    }
    for finding in &report.findings {
        text += &record(Tag::Finding, finding);
    }
    if !is_default(&report.zooms) {
        text += &record(Tag::Zooms, &report.zooms);
    }
    for section in &report.sections {
        text += &record(Tag::Section, section);
    }
    for measurement in &report.measurements {
        text += &record(Tag::Measurement, measurement);
    }
    if !is_default(&report.left_out) {
        text += &record(Tag::LeftOut, &report.left_out);
    }
    if let Some(json) = &report.json {
        text += &record(Tag::Json, json);
    }
    text
}

/// Reads the records of any version up to [`VERSION`]. Those that are unknown or damaged are
/// skipped and counted.
pub(crate) fn read(text: &str, version: u32) -> Result<Report, OverLimit> {
    let mut migration = (version == 1).then(Migration::default);
    let mut report = Report::default();
    let mut unknown = 0;
    for line in text.lines().filter(|line| !line.trim().is_empty()) {
        if read_line(line, migration.as_mut(), &mut report).is_none() {
            unknown += 1;
        }
        if report.findings.len() > MAX_FINDINGS
            || report.sections.len() > MAX_SECTIONS
            || report.runs.len() > MAX_PARTS
            || unknown > MAX_UNKNOWN_RECORDS
        {
            return Err(OverLimit);
        }
    }
    report.left_out.unknown = report.left_out.unknown.saturating_add(unknown);
    report.sections.iter_mut().for_each(Section::make_read_only);
    for section in &report.sections {
        if section.blocks.len() > MAX_BLOCKS || !section.blocks.iter().all(is_within_limits) {
            return Err(OverLimit);
        }
    }
    Ok(report)
}

/// Adds a line's record to the report, or gives `None` if it cannot be read.
fn read_line(line: &str, migration: Option<&mut Migration>, report: &mut Report) -> Option<()> {
    let (tag, json) = line.split_once(' ')?;
    let tag = tag.parse().ok()?;
    match migration {
        Some(migration) => add_record(tag, &migration.record(tag, json)?, report).ok(),
        None => add_record(tag, json, report).ok(),
    }
}

fn add_record(tag: Tag, json: &str, report: &mut Report) -> serde_json::Result<()> {
    match tag {
        Tag::Cover => report.cover = from_str(json)?,
        Tag::Headline => report.headline = from_str(json)?,
        Tag::Runs => report.runs = from_str(json)?,
        Tag::Finding => report.findings.push(from_str(json)?),
        Tag::Zooms => report.zooms = from_str(json)?,
        Tag::Section => report.sections.push(from_str(json)?),
        Tag::Measurement => report.measurements.push(from_str(json)?),
        Tag::LeftOut => report.left_out = from_str(json)?,
        Tag::Json => report.json = Some(from_str(json)?),
    }
    Ok(())
}

/// The report without what [`read`] would refuse, and without the parts that would take its
/// records past `max_bytes`.
pub(crate) fn bounded(whole: &Report, max_bytes: usize) -> Report {
    let mut room = max_bytes;
    let mut reserve = |text: String| {
        let fits = text.len() <= room;
        if fits {
            room -= text.len();
        }
        fits
    };
    let mut report = whole.clone();
    report.findings.truncate(MAX_FINDINGS);
    report.runs.truncate(MAX_PARTS);
    if !report.runs.is_empty() && !reserve(record(Tag::Runs, &report.runs)) {
        report.runs.clear();
    }
    report
        .findings
        .retain(|finding| reserve(record(Tag::Finding, finding)));
    report
        .measurements
        .retain(|measurement| reserve(record(Tag::Measurement, measurement)));
    for section in &mut report.sections {
        section.blocks.truncate(MAX_BLOCKS);
        section
            .blocks
            .retain(|block| is_within_limits(block) && reserve(to_json(block) + ","));
    }
    report.json = report.json.filter(|json| reserve(record(Tag::Json, json)));
    report.left_out = LeftOut::everything_in(whole).except(&report);
    report
}

fn is_within_limits(block: &Block) -> bool {
    match block {
        Block::Figures(figures) => figures.len() <= MAX_PARTS,
        Block::Table(table) => table.columns.len() <= MAX_PARTS,
        Block::Chart(chart) => chart.curves.len() <= MAX_PARTS && chart.marks.len() <= MAX_PARTS,
        Block::Timeline(timeline) => timeline.rows.len() <= MAX_PARTS,
        Block::Grid(grid) => {
            let ranks: usize = grid.hosts.iter().map(|host| host.ranks.len()).sum();
            ranks + grid.hosts.len() <= MAX_RANKS
        }
        Block::Tree(tree) => is_tree_within_limits(tree),
        Block::Heading(_) | Block::Note(_) | Block::Controls(_) => true,
    }
}

fn is_tree_within_limits(tree: &Tree) -> bool {
    tree.children.len() <= MAX_PARTS && tree.children.iter().all(is_tree_within_limits)
}
