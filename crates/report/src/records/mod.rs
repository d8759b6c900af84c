//! The stored form of a report, in links and report files alike: a tag and JSON on each line. See docs/formats.md.

mod version_1;

use std::borrow::Cow;

use serde::Serialize;

use self::version_1::Migration;
use crate::share::LeftOut;
use crate::{Block, Report, Section, Tree, is_default};

/// The version of the records that this release writes, which links and report files state.
pub(crate) const VERSION: u32 = 2;

const MAX_FINDINGS: usize = 1000;
const MAX_BLOCKS: usize = 2000;
/// Of one block: marks, curves, figures, columns, a timeline's rows or a branch's children.
const MAX_PARTS: usize = 5000;
const MAX_RANKS: usize = 1 << 17;

/// It would freeze the page, and no report of real files has it.
#[derive(Debug, PartialEq)]
pub(crate) struct TooMuch;

fn record(tag: &str, content: &impl Serialize) -> String {
    format!(
        "{tag} {}\n",
        serde_json::to_string(content).unwrap_or_default()
    )
}

pub(crate) fn write(report: &Report) -> String {
    let mut text = String::new();
    text.extend((!is_default(&report.cover)).then(|| record("cover", &report.cover)));
    text.extend(
        report
            .findings
            .iter()
            .map(|finding| record("finding", finding)),
    );
    text.extend((!is_default(&report.zooms)).then(|| record("zooms", &report.zooms)));
    text.extend(
        report
            .sections
            .iter()
            .map(|section| record("section", section)),
    );
    text.extend(
        report
            .measurements
            .iter()
            .map(|measurement| record("measurement", measurement)),
    );
    text.extend((!is_default(&report.left_out)).then(|| record("left-out", &report.left_out)));
    text.extend(report.json.iter().map(|json| record("json", json)));
    text
}

/// Reads the records of any version up to [`VERSION`].
pub(crate) fn read(text: &str, version: u32) -> Result<Report, TooMuch> {
    let mut migration = (version == 1).then(Migration::default);
    let (mut report, mut unknown) = (Report::default(), 0);
    for line in text.lines().filter(|line| !line.trim().is_empty()) {
        let (tag, json) = line.split_once(' ').unwrap_or_default();
        let json: &str = &match &mut migration {
            Some(migration) => Cow::Owned(migration.record(tag, json).unwrap_or_default()),
            None => Cow::Borrowed(json),
        };
        let outcome = match tag {
            "cover" => serde_json::from_str(json)
                .map(|cover| report.cover = cover)
                .ok(),
            "finding" => serde_json::from_str(json)
                .map(|finding| report.findings.push(finding))
                .ok(),
            "zooms" => serde_json::from_str(json)
                .map(|zooms| report.zooms = zooms)
                .ok(),
            "section" => serde_json::from_str(json)
                .map(|section| report.sections.push(section))
                .ok(),
            "measurement" => serde_json::from_str(json)
                .map(|measured| report.measurements.push(measured))
                .ok(),
            "left-out" => serde_json::from_str(json)
                .map(|left_out| report.left_out = left_out)
                .ok(),
            "json" => serde_json::from_str(json)
                .map(|json| report.json = Some(json))
                .ok(),
            _ => None,
        };
        unknown += u32::from(outcome.is_none());
        if report.findings.len() > MAX_FINDINGS || report.sections.len() > 64 || unknown > 10_000 {
            return Err(TooMuch);
        }
    }
    report.left_out.unknown = report.left_out.unknown.saturating_add(unknown);
    report.sections.iter_mut().for_each(Section::make_read_only);
    let is_sane = |section: &Section| {
        section.blocks.len() <= MAX_BLOCKS && section.blocks.iter().all(is_showable)
    };
    if report.sections.iter().all(is_sane) {
        Ok(report)
    } else {
        Err(TooMuch)
    }
}

/// Without what `read` would refuse, and without the blocks past `most_bytes`.
pub(crate) fn bounded(whole: &Report, most_bytes: usize) -> Report {
    let mut report = whole.clone();
    let mut room = most_bytes;
    let mut fits = |record: String| {
        room.checked_sub(record.len())
            .map(|left| room = left)
            .is_some()
    };
    report.findings.truncate(MAX_FINDINGS);
    report
        .findings
        .retain(|finding| fits(record("finding", finding)));
    report
        .measurements
        .retain(|measurement| fits(record("measurement", measurement)));
    for section in &mut report.sections {
        section.blocks.truncate(MAX_BLOCKS);
        section
            .blocks
            .retain(|block| is_showable(block) && fits(record("", block)));
    }
    report.json = report.json.filter(|json| fits(record("json", json)));
    Report {
        left_out: LeftOut::all(whole).less(&report),
        ..report
    }
}

fn is_showable(block: &Block) -> bool {
    fn widest(tree: &Tree) -> usize {
        tree.children
            .iter()
            .map(widest)
            .fold(tree.children.len(), usize::max)
    }
    let parts = match block {
        Block::Figures(figures) => figures.len(),
        Block::Table(table) => table.columns.len(),
        Block::Chart(chart) => chart.curves.len().max(chart.marks.len()),
        Block::Timeline(timeline) => timeline.rows.len(),
        Block::Grid(grid) => {
            return grid
                .hosts
                .iter()
                .map(|host| host.ranks.len() + 1)
                .sum::<usize>()
                <= MAX_RANKS;
        }
        Block::Tree(tree) => widest(tree),
        Block::Heading(_) | Block::Note(_) | Block::Controls(_) => 0,
    };
    parts <= MAX_PARTS
}
