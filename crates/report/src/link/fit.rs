//! Chooses what goes into a short link: the most important first, and nothing altered but the resolution of curves.

use crate::share::LeftOut;
use crate::{Block, Code, Finding, Report, Section, Tab, Table, text};

/// No link of 2,000 characters holds more; the rest is not even tried.
const MAX_FINDINGS: usize = 100;
const MAX_BLOCKS_OF_A_KIND: usize = 24;
const MAX_ROWS: usize = 32;
/// Of a block's JSON, for each character that is left. Deflate seldom does better, and trying is what takes the time.
const MAX_BYTES_A_CHARACTER: usize = 10;

#[derive(Clone)]
struct Draft {
    /// All but the sections.
    report: Report,
    /// Each with its section and its place there.
    blocks: Vec<(usize, usize, Block)>,
}

struct Fitter<'a> {
    whole: &'a Report,
    /// What a link with nothing in it would say.
    all: LeftOut,
    room_beside: &'a dyn Fn(&Report) -> Option<usize>,
    draft: Draft,
    room: usize,
}

/// `room_beside` gives the characters that a report leaves free, if it fits.
pub(super) fn fitted(
    whole: &Report,
    open: Tab,
    room_beside: &dyn Fn(&Report) -> Option<usize>,
) -> Report {
    let open = whole
        .findings
        .first()
        .filter(|_| open == Tab::Overview)
        .map_or(open, |finding| finding.tab);
    let draft = Draft {
        report: Report::default(),
        blocks: Vec::new(),
    };
    let mut fitter = Fitter {
        whole,
        all: LeftOut::all(whole),
        room_beside,
        draft,
        room: 0,
    };
    fitter.attempt(&|draft| draft.report.cover.title.clone_from(&whole.cover.title));
    fitter.attempt(&|draft| draft.report.cover.note.clone_from(&whole.cover.note));
    let bare = |finding: &Finding| {
        Finding::new(
            Code::UNKNOWN,
            finding.tone,
            finding.tab,
            finding.text.clone(),
        )
        .with_interval(finding.has_interval)
    };
    let mut kept: Vec<&Finding> = whole.findings.iter().take(MAX_FINDINGS).collect();
    kept.retain(|finding| fitter.attempt(&|draft| draft.report.findings.push(bare(finding))));
    for (index, finding) in kept.iter().enumerate() {
        if finding
            .evidence
            .as_ref()
            .is_some_and(|evidence| !evidence.quote.is_empty())
        {
            fitter.attempt(&|draft| {
                draft.report.findings[index]
                    .evidence
                    .clone_from(&finding.evidence)
            });
        }
    }
    fitter.add_blocks(open, MAX_BLOCKS_OF_A_KIND, &|block| {
        if matches!(block, Block::Figures(_)) {
            vec![block.clone()]
        } else {
            Vec::new()
        }
    });
    fitter.attempt(&|draft| draft.report.zooms.clone_from(&whole.zooms));
    // What the cause means, and the caveats of a comparison, belong to the verdict more than any table does.
    for (index, finding) in kept
        .iter()
        .enumerate()
        .filter(|(_, finding)| !finding.detail.is_empty())
        .take(2)
    {
        fitter.attempt(&|draft| {
            draft.report.findings[index]
                .detail
                .clone_from(&finding.detail)
        });
    }
    if let Some(index) = kept.iter().position(|finding| finding.table.is_some()) {
        fitter.attempt(&|draft| {
            draft.report.findings[index]
                .table
                .clone_from(&kept[index].table)
        });
    }
    let tables = |block: &Block| {
        if let Block::Table(table) = block {
            shorter(table)
        } else {
            Vec::new()
        }
    };
    let pictures = |block: &Block| match block {
        Block::Chart(chart) => [48, 16, 6]
            .map(|columns| Block::Chart(chart.window(None, columns)))
            .into(),
        Block::Timeline(_) => vec![block.clone()],
        _ => Vec::new(),
    };
    // One picture says more than a third table.
    fitter.add_blocks(open, 2, &tables);
    fitter.add_blocks(open, 1, &pictures);
    fitter.add_blocks(open, MAX_BLOCKS_OF_A_KIND, &tables);
    fitter.add_blocks(open, MAX_BLOCKS_OF_A_KIND, &|block| match block {
        Block::Grid(_) | Block::Tree(_) | Block::Note(_) => vec![block.clone()],
        _ => pictures(block),
    });
    for (index, finding) in kept.iter().enumerate() {
        fitter.attempt(&|draft| draft.report.findings[index] = (*finding).clone());
    }
    fitter.assembled(&fitter.draft)
}

/// The table, and then fewer and fewer of its first rows.
fn shorter(table: &Table) -> Vec<Block> {
    let mut counts = [MAX_ROWS, 8, 3]
        .map(|count| count.min(table.rows.len()))
        .to_vec();
    counts.dedup();
    let first = |count: usize| {
        let note = match table.rows.len() {
            all if all > count => text![
                format!("The first {count} of {all} rows. "),
                table.note.clone()
            ],
            _ => table.note.clone(),
        };
        Block::Table(Table {
            id: table.id.clone(),
            title: table.title.clone(),
            note,
            columns: table.columns.clone(),
            rows: table.rows[..count].to_vec(),
            is_own: false,
        })
    };
    counts.into_iter().map(first).collect()
}

impl Fitter<'_> {
    fn attempt(&mut self, change: &dyn Fn(&mut Draft)) -> bool {
        let mut draft = self.draft.clone();
        change(&mut draft);
        let Some(room) = (self.room_beside)(&self.assembled(&draft)) else {
            return false;
        };
        (self.draft, self.room) = (draft, room);
        true
    }

    /// For the first `most` blocks that have versions, those of the open tab first, takes the first of its versions that fits.
    fn add_blocks(&mut self, open: Tab, most: usize, versions: &dyn Fn(&Block) -> Vec<Block>) {
        let sections = || self.whole.sections.iter().enumerate();
        let ordered: Vec<_> = sections()
            .filter(|(_, section)| section.tab == open)
            .chain(sections().filter(|(_, section)| section.tab != open))
            .collect();
        let blocks = ordered.into_iter().flat_map(|(number, section)| {
            section
                .blocks
                .iter()
                .enumerate()
                .map(move |(place, block)| (number, place, versions(block)))
        });
        for (section, place, versions) in blocks.filter(|block| !block.2.is_empty()).take(most) {
            if self
                .draft
                .blocks
                .iter()
                .any(|kept| (kept.0, kept.1) == (section, place))
            {
                continue;
            }
            let most_bytes = self.room * MAX_BYTES_A_CHARACTER;
            let is_small = |block: &Block| {
                serde_json::to_string(block).is_ok_and(|json| json.len() < most_bytes)
            };
            for version in versions.into_iter().filter(is_small) {
                let at = self
                    .draft
                    .blocks
                    .partition_point(|other| (other.0, other.1) < (section, place));
                if self.attempt(&|draft| draft.blocks.insert(at, (section, place, version.clone())))
                {
                    break;
                }
            }
        }
    }

    /// Each block comes with the heading above it, which says whose numbers they are.
    fn assembled(&self, draft: &Draft) -> Report {
        let mut report = draft.report.clone();
        for kept in draft.blocks.chunk_by(|a, b| a.0 == b.0) {
            let (whole, mut blocks, mut done) = (&self.whole.sections[kept[0].0], Vec::new(), 0);
            for (_, place, block) in kept {
                blocks.extend(
                    whole.blocks[done..*place]
                        .iter()
                        .rfind(|block| matches!(block, Block::Heading(_)))
                        .cloned(),
                );
                blocks.push(block.clone());
                done = *place;
            }
            report.sections.push(Section {
                tab: whole.tab,
                blocks,
            });
        }
        Report {
            left_out: self.all.less(&report),
            ..report
        }
    }
}
