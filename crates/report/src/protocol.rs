//! What the page asks of its workers. Both sides ship together, so nothing here is a stored format.
//!
//! A message is `[request or reply as JSON, attachment]`. The attachment is a `File` or a transferred buffer.

use serde::{Deserialize, Serialize};

use crate::chart::Span;
use crate::rules::Rule;
use crate::{Block, Cell, Chart, Evidence, Report, Settings, Table, Timeline, Viewport, Zoom};

#[derive(Debug, Serialize, Deserialize)]
pub enum Request {
    Read(ReadTask),
    /// Reads lines of the attached file.
    Excerpt {
        place: Place,
        lines: u64,
    },

    /// The same, from a time on.
    TimedExcerpt {
        place: Place,
        from: f64,
        lines: usize,
    },
    /// Reads the arguments of one event of the attached trace.
    Arguments {
        input: String,
        path: String,
        offset: u64,
    },
    /// Rewrites the attached trace. Its text comes in `Reply::Chunk`s.
    Export(ExportPart),
    /// Searches the attached file.
    Search {
        path: String,
        query: Query,
    },
    /// Tries a rule on the attached file.
    Preview {
        place: Place,
        rule: Option<Rule>,
    },

    // The rest go to the engine.
    /// Makes a rule from the number at a byte of a line.
    Teach {
        line: String,
        start: usize,
    },
    /// The files of a kind, and those that were not understood.
    Files {
        kind: String,
    },
    /// Takes the attached result of a `Read`.
    Add,
    /// Records that a file could not be read.
    AddFailure {
        path: String,
        bytes: u64,
        reason: String,
    },
    /// Drops what was read from these files.
    Forget {
        paths: Vec<String>,
    },
    Analyse {
        settings: Settings,
    },
    /// Attaches the latest report as a browser keeps it.
    Keep,
    Chart {
        id: String,
        span: Option<Span>,
        columns: usize,
    },
    Timeline(Viewport),
    Pick {
        view: Viewport,
        row: usize,
        seconds: f64,
    },
    Find {
        view: Viewport,
        index: usize,
    },
    Summary(Zoom),
    Locate {
        path: String,
        line: u64,
    },
    Map {
        path: String,
    },
    Merge {
        path: String,
        line: u64,
        from: Option<f64>,
    },
    Json,
    /// The file behind an `Input::Download`.
    Download {
        path: String,
        name: String,
    },
    ExportPlan(Selection),
}

/// Reads the attached file, or the one range of it that `Reply::Split` offered.
#[derive(Debug, Serialize, Deserialize)]
pub struct ReadTask {
    pub path: String,
    pub settings: Settings,
    pub range: Option<Vec<u8>>,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Reply {
    /// More bytes were read. Another reply follows.
    Progress(u64),
    /// A search found something, or finished a text. Another reply follows.
    Searched(Searched),
    /// Part of an export is attached. Another reply follows.
    Chunk,
    /// Belongs to the report that follows.
    Rows(LateRows),
    /// The file is large: read these ranges, each in a request of its own.
    Split(Vec<Vec<u8>>),
    /// The answer, if there is one, is attached.
    Done,
    Report(Report),
    Chart(Chart),
    Timeline(Timeline),
    Picked(Option<Picked>),
    SearchHit(Option<SearchHit>),
    Tables(Vec<Table>),
    Arguments(Vec<(String, String)>),
    ExportPlan(ExportPlan),
    Place(Place),
    Lines(Vec<Line>),
    TimedLines(Vec<TimedLine>),
    Map(FileMap),
    Merge(Merge),
    Places(Vec<Place>),
    Rule(Rule),
    Preview(Preview),
    Failed(String),
}

/// Rows of a long table. They travel in pieces, so that parsing a report never holds up the page.
#[derive(Debug, Serialize, Deserialize)]
pub struct LateRows {
    section: usize,
    block: usize,
    rows: Vec<Vec<Cell>>,
}

impl LateRows {
    const AT_ONCE: usize = 200;

    pub fn take_from(report: &mut Report) -> Vec<Self> {
        let mut pieces = Vec::new();
        for (section, content) in report.sections.iter_mut().enumerate() {
            for (block, content) in content.blocks.iter_mut().enumerate() {
                let Block::Table(Table { rows, .. }) = content else {
                    continue;
                };
                let mut late = rows.drain(rows.len().min(Self::AT_ONCE)..);
                while late.len() > 0 {
                    pieces.push(Self {
                        section,
                        block,
                        rows: late.by_ref().take(Self::AT_ONCE).collect(),
                    });
                }
            }
        }
        pieces
    }

    pub fn add_to(self, report: &mut Report) {
        let block = report
            .sections
            .get_mut(self.section)
            .and_then(|section| section.blocks.get_mut(self.block));
        if let Some(Block::Table(table)) = block {
            table.rows.extend(self.rows);
        }
    }
}

/// Where a line is, and a point before it from which to count.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Place {
    /// The file that was dropped.
    pub input: String,
    /// The same, or a member of it.
    pub path: String,
    pub line: u64,
    pub known_offset: u64,
    pub known_line: u64,
    /// The encoding that the user chose, in which the offset counts.
    pub encoding: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Line {
    pub number: u64,
    pub text: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Preview {
    pub matches: u64,
    /// A few lines, each with the number that the rule found in it.
    pub lines: Vec<(Line, Option<f64>)>,
}

/// What the viewer needs to know of a file before it reads any line.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FileMap {
    pub lines: u64,
    pub errors: Vec<u64>,
    pub is_log: bool,
}

/// Where to start reading the logs of a run, to merge them from a time on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Merge {
    pub from: f64,
    pub places: Vec<Place>,
    /// How many of the run's logs take part.
    pub merged: usize,
    pub logs: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TimedLine {
    pub time: f64,
    pub clock: String,
    pub path: String,
    pub line: Line,
}

impl TimedLine {
    /// Merges excerpts of up to `asked` lines each, as far as all of them are whole. Gives also the time to go on from.
    pub fn merged(excerpts: Vec<Vec<Self>>, asked: usize) -> (Vec<Self>, Option<f64>) {
        let cut = excerpts.iter().filter(|lines| lines.len() >= asked);
        let horizon = cut
            .filter_map(|lines| lines.last())
            .map(|line| line.time)
            .reduce(f64::min);
        let mut lines: Vec<Self> = excerpts.into_iter().flatten().collect();
        lines.sort_by(|a, b| a.time.total_cmp(&b.time));
        match (horizon, lines.first().map(|line| line.time)) {
            (Some(horizon), Some(first)) if horizon > first => {
                lines.retain(|line| line.time < horizon);
                (lines, Some(horizon))
            }
            // More lines share one time than were asked for; going on must not stay there for ever.
            (horizon, _) => (lines, horizon.map(|horizon| horizon + 1e-3)),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Query {
    pub text: String,
    pub is_regex: bool,
    pub is_case_sensitive: bool,
    /// The encoding of the files that have no byte order mark. The default is UTF-8.
    pub encoding: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Searched {
    Hit {
        path: String,
        line: Line,
    },
    /// `hits` counts lines, and is absent for a file that is no text.
    File {
        path: String,
        hits: Option<u64>,
        problem: Option<String>,
    },
}

/// What is under the pointer on a timeline.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Picked {
    pub name: String,
    pub facts: String,
    pub span: Span,
    /// The trace and the offset of its event.
    pub event: Option<(String, u64)>,
    pub evidence: Option<Evidence>,
}

/// One of the slices that a search found: in which row it is once `key` is unfolded.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SearchHit {
    pub index: usize,
    pub count: usize,
    pub key: String,
    pub row: usize,
    pub span: Span,
}

/// What to export. Each part is everything if it is absent or empty.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Selection {
    pub id: Option<usize>,
    pub span: Option<Span>,
    pub ranks: Vec<u32>,
}

/// An export is the head, then what comes of each part, then the tail.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ExportPlan {
    pub head: String,
    pub parts: Vec<ExportPart>,
    pub tail: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ExportPart {
    pub input: String,
    pub path: String,
    pub name: String,
    /// Nanoseconds to add to each time, and the times to keep after that.
    pub shift: i64,
    pub range: Option<[i64; 2]>,
    /// The block of process ids that it has in an earlier export, and the one that it gets.
    pub from_block: Option<u64>,
    pub block: u64,
}
