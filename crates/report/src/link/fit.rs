//! Chooses what goes into a short link. Parts are tried in the order of their importance, and
//! nothing is altered but the number of a table's rows and the resolution of curves.

use std::collections::BTreeMap;
use std::ops::Range;
use std::ptr;

use crate::share::LeftOut;
use crate::{Block, Cell, Code, Finding, Report, Section, Tab, Table, text};

// No link of 2,000 characters holds more than these, so the rest is not tried.
const MAX_FINDINGS: usize = 100;
const MAX_BLOCKS_OF_A_KIND: usize = 24;
/// A block is tried only if its JSON has fewer bytes than this for each character that is left.
/// Deflate seldom does better, and trying is what takes the time.
const MAX_BYTES_PER_CHARACTER: usize = 10;
/// The details of this many findings go before any table, since they say what the cause means and
/// what the caveats of a comparison are.
const EARLY_DETAILS: usize = 2;
/// This many tables go before the first picture, which says more than a third table.
const EARLY_TABLES: usize = 2;
/// A table, or a chart of rows, is tried with each of these numbers of rows.
const ROW_COUNTS: [usize; 3] = [32, 8, 3];
/// A chart is tried at each of these resolutions.
const CHART_COLUMNS: [usize; 3] = [48, 16, 6];

/// Gives the characters that a report's link leaves free, or `None` if it is too long.
type RoomLeft<'a> = &'a dyn Fn(&Report) -> Option<usize>;

/// The most important parts of a report whose link opens on `open_tab`.
pub(super) fn fitted(whole: &Report, open_tab: Tab, room_left: RoomLeft) -> Report {
    let mut fitter = Fitter::new(whole, open_tab, room_left);
    fitter.try_change(&|draft| draft.report.cover.title = whole.cover.title.clone());
    fitter.try_change(&|draft| draft.report.cover.note = whole.cover.note.clone());
    fitter.try_change(&|draft| draft.report.headline = whole.headline.clone());
    fitter.add_sentences(0..Report::LEADING_FINDINGS);
    fitter.add_main_block();
    fitter.add_sentences(Report::LEADING_FINDINGS..MAX_FINDINGS);
    fitter.add_quoted_lines();
    fitter.add_blocks(MAX_BLOCKS_OF_A_KIND, figure_versions);
    fitter.try_change(&|draft| draft.report.zooms = whole.zooms.clone());
    fitter.add_early_details();
    fitter.add_main_table_id();
    fitter.add_blocks(EARLY_TABLES, table_versions);
    fitter.add_blocks(1, picture_versions);
    fitter.add_blocks(MAX_BLOCKS_OF_A_KIND, table_versions);
    fitter.add_blocks(MAX_BLOCKS_OF_A_KIND, remaining_versions);
    fitter.complete_findings();
    fitter.assemble(&fitter.draft)
}

/// The blank rows stay, since a link counts those that it leaves out.
pub(super) fn blank_what_never_fits(report: &mut Report) {
    report.json = None;
    for block in report
        .sections
        .iter_mut()
        .flat_map(|section| &mut section.blocks)
    {
        if let Block::Table(table) = block {
            let late_rows = table.rows.iter_mut().skip(ROW_COUNTS[0]);
            late_rows.for_each(|row| row.fill_with(Cell::default));
        }
    }
}

/// Where a block is in the whole report.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Position {
    section: usize,
    block: usize,
}

/// What has been found to fit.
#[derive(Clone, Default)]
struct Draft {
    /// Everything but the sections.
    report: Report,
    blocks: BTreeMap<Position, Block>,
}

struct Fitter<'a> {
    whole: &'a Report,
    /// The tab whose blocks are tried first.
    main_tab: Tab,
    /// What a link with nothing in it would leave out.
    everything: LeftOut,
    room_left: RoomLeft<'a>,
    draft: Draft,
    /// The draft's findings as they are in the whole report.
    findings: Vec<&'a Finding>,
    /// The characters that the draft leaves free.
    room: usize,
    /// The block that is in the draft in its smallest version, and has not been tried larger.
    smallest: Option<Position>,
}

impl<'a> Fitter<'a> {
    fn new(whole: &'a Report, open_tab: Tab, room_left: RoomLeft<'a>) -> Self {
        let main_tab = match whole.findings.first() {
            Some(finding) if open_tab == Tab::Overview => finding.tab,
            _ => open_tab,
        };
        Self {
            whole,
            main_tab,
            everything: LeftOut::everything_in(whole),
            room_left,
            draft: Draft::default(),
            findings: Vec::new(),
            room: 0,
            smallest: None,
        }
    }

    /// Makes the change if the draft still fits with it, and says whether it did.
    fn try_change(&mut self, change: &dyn Fn(&mut Draft)) -> bool {
        let mut draft = self.draft.clone();
        change(&mut draft);
        let Some(room) = (self.room_left)(&self.assemble(&draft)) else {
            return false;
        };
        self.draft = draft;
        self.room = room;
        true
    }

    /// Adds findings with nothing but their sentences.
    fn add_sentences(&mut self, positions: Range<usize>) {
        let findings = self.whole.findings.iter();
        for finding in findings.take(positions.end).skip(positions.start) {
            let text = finding.text.clone();
            let bare = Finding::new(Code::UNKNOWN, finding.tone, finding.tab, text)
                .with_interval(finding.has_interval);
            if self.try_change(&|draft| draft.report.findings.push(bare.clone())) {
                self.findings.push(finding);
            }
        }
    }

    /// Adds the Overview's table, or else its picture, in the smallest version. A larger one takes
    /// its place later if there is room.
    fn add_main_block(&mut self) {
        let table = self.whole.main_table();
        let picture = self.whole.main_picture();
        let blocks = self.blocks_by_importance();
        let is_main_table = |block: &Block| match (block, table) {
            (Block::Table(own), Some(main)) => ptr::eq(own, main),
            _ => false,
        };
        let tables = blocks.iter().filter(|(_, block)| is_main_table(block));
        let pictures = blocks
            .iter()
            .filter(|(_, block)| picture.is_some_and(|main| ptr::eq(*block, main)));
        for &(position, block) in tables.chain(pictures) {
            let mut versions = [table_versions(block), picture_versions(block)].concat();
            self.add_first_that_fits(position, versions.pop().as_slice());
            if !self.draft.blocks.is_empty() {
                self.smallest = Some(position);
                self.add_main_table_id();
                return;
            }
        }
    }

    /// For the first `limit` findings that `has_part` accepts, tries to copy that part into the
    /// draft's finding.
    fn add_to_findings(
        &mut self,
        limit: usize,
        has_part: fn(&Finding) -> bool,
        copy_part: fn(&mut Finding, &Finding),
    ) {
        let findings = self.findings.clone().into_iter().enumerate();
        for (index, whole) in findings.filter(|(_, whole)| has_part(whole)).take(limit) {
            self.try_change(&|draft| copy_part(&mut draft.report.findings[index], whole));
        }
    }

    fn add_quoted_lines(&mut self) {
        self.add_to_findings(
            MAX_FINDINGS,
            |whole| whole.quoted_evidence().is_some(),
            |kept, whole| kept.evidence = whole.evidence.clone(),
        );
    }

    fn add_early_details(&mut self) {
        self.add_to_findings(
            EARLY_DETAILS,
            |whole| !whole.detail.is_empty(),
            |kept, whole| kept.detail = whole.detail.clone(),
        );
    }

    /// The Overview finds its table by the finding that points at it.
    fn add_main_table_id(&mut self) {
        let id = self.whole.main_table().and_then(|table| table.id.clone());
        let mut findings = self.findings.iter();
        if let Some(index) = findings.position(|whole| whole.table == id) {
            self.try_change(&|draft| draft.report.findings[index].table = id.clone());
        }
    }

    fn complete_findings(&mut self) {
        self.add_to_findings(MAX_FINDINGS, |_| true, Finding::clone_from);
    }

    /// Tries the first `limit` blocks that have versions, beginning with those of the main tab.
    fn add_blocks(&mut self, limit: usize, versions_of: fn(&Block) -> Vec<Block>) {
        let candidates = self
            .blocks_by_importance()
            .into_iter()
            .map(|(position, block)| (position, versions_of(block)))
            .filter(|(_, versions)| !versions.is_empty());
        for (position, versions) in candidates.take(limit) {
            let may_grow = self.smallest.take_if(|main| *main == position).is_some();
            if may_grow || !self.draft.blocks.contains_key(&position) {
                self.add_first_that_fits(position, &versions);
            }
        }
    }

    fn blocks_by_importance(&self) -> Vec<(Position, &'a Block)> {
        let mut main = Vec::new();
        let mut others = Vec::new();
        for (section, Section { tab, blocks }) in self.whole.sections.iter().enumerate() {
            let list = if *tab == self.main_tab {
                &mut main
            } else {
                &mut others
            };
            for (block, content) in blocks.iter().enumerate() {
                list.push((Position { section, block }, content));
            }
        }
        main.append(&mut others);
        main
    }

    fn add_first_that_fits(&mut self, position: Position, versions: &[Block]) {
        let max_bytes = self.room * MAX_BYTES_PER_CHARACTER;
        for version in versions {
            let may_fit = serde_json::to_string(version).is_ok_and(|json| json.len() < max_bytes);
            let insert = |draft: &mut Draft| {
                draft.blocks.insert(position, version.clone());
            };
            if may_fit && self.try_change(&insert) {
                return;
            }
        }
    }

    /// The report of a draft. Each block comes with the heading above it, which says whose numbers
    /// they are.
    fn assemble(&self, draft: &Draft) -> Report {
        let mut report = draft.report.clone();
        for (index, section) in self.whole.sections.iter().enumerate() {
            let mut blocks = Vec::new();
            let mut previous = 0;
            for (position, block) in &draft.blocks {
                if position.section == index {
                    let skipped = &section.blocks[previous..position.block];
                    blocks.extend(last_heading(skipped).cloned());
                    blocks.push(block.clone());
                    previous = position.block;
                }
            }
            if !blocks.is_empty() {
                let tab = section.tab;
                report.sections.push(Section { tab, blocks });
            }
        }
        report.left_out = self.everything.except(&report);
        report
    }
}

fn last_heading(blocks: &[Block]) -> Option<&Block> {
    blocks
        .iter()
        .rfind(|block| matches!(block, Block::Heading(_)))
}

// Each of these functions gives the versions of a block of its kind, from the largest to the
// smallest, and nothing for other blocks.

fn figure_versions(block: &Block) -> Vec<Block> {
    match block {
        Block::Figures(_) => vec![block.clone()],
        _ => Vec::new(),
    }
}

fn table_versions(block: &Block) -> Vec<Block> {
    let Block::Table(table) = block else {
        return Vec::new();
    };
    let mut counts = ROW_COUNTS.map(|count| count.min(table.rows.len())).to_vec();
    counts.dedup();
    counts
        .into_iter()
        .map(|count| Block::Table(cut_table(table, count)))
        .collect()
}

fn picture_versions(block: &Block) -> Vec<Block> {
    match block {
        Block::Chart(chart) => {
            let version = |(columns, rows)| {
                let chart = chart.window(None, columns).with_first_rows(rows);
                Block::Chart(chart.standing_alone())
            };
            CHART_COLUMNS
                .into_iter()
                .zip(ROW_COUNTS)
                .map(version)
                .collect()
        }
        Block::Timeline(_) => vec![block.clone()],
        _ => Vec::new(),
    }
}

fn remaining_versions(block: &Block) -> Vec<Block> {
    match block {
        Block::Grid(_) | Block::Tree(_) | Block::Note(_) => vec![block.clone()],
        _ => picture_versions(block),
    }
}

/// The first `count` rows of a table, with a note that says so.
fn cut_table(table: &Table, count: usize) -> Table {
    let mut cut = table.with_first_rows(count);
    let all = table.rows.len();
    if count < all {
        cut.note = text![format!("The first {count} of {all} rows. "), cut.note];
    }
    cut
}
