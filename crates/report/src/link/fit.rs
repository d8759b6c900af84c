//! Chooses what goes into a short link. Parts are tried in the order of their importance, and
//! nothing is altered but the number of a table's rows and the resolution of curves.

use std::collections::BTreeMap;

use crate::share::LeftOut;
use crate::{Block, Code, Finding, Report, Section, Tab, Table, text};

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
/// A table is tried with each of these numbers of rows.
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
    fitter.add_sentences();
    fitter.add_quoted_lines();
    fitter.add_blocks(MAX_BLOCKS_OF_A_KIND, figure_versions);
    fitter.try_change(&|draft| draft.report.zooms = whole.zooms.clone());
    fitter.add_early_details();
    fitter.add_first_table_id();
    fitter.add_blocks(EARLY_TABLES, table_versions);
    fitter.add_blocks(1, picture_versions);
    fitter.add_blocks(MAX_BLOCKS_OF_A_KIND, table_versions);
    fitter.add_blocks(MAX_BLOCKS_OF_A_KIND, remaining_versions);
    fitter.complete_findings();
    fitter.assemble(&fitter.draft)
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
    fn add_sentences(&mut self) {
        for finding in self.whole.findings.iter().take(MAX_FINDINGS) {
            let text = finding.text.clone();
            let bare = Finding::new(Code::UNKNOWN, finding.tone, finding.tab, text)
                .with_interval(finding.has_interval);
            if self.try_change(&|draft| draft.report.findings.push(bare.clone())) {
                self.findings.push(finding);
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

    /// The Overview shows the first table that a finding points at.
    fn add_first_table_id(&mut self) {
        self.add_to_findings(
            1,
            |whole| whole.table.is_some(),
            |kept, whole| kept.table = whole.table.clone(),
        );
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
            if !self.draft.blocks.contains_key(&position) {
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
        Block::Chart(chart) => CHART_COLUMNS
            .map(|columns| Block::Chart(chart.window(None, columns)))
            .into(),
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
