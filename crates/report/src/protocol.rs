//! What the page asks of its workers. Both sides ship together, so nothing here is a stored format.
//!
//! A message is `[request or reply as JSON, attachment]`. The attachment is a `File` or a transferred buffer.

use serde::{Deserialize, Serialize};

use crate::chart::Span;
use crate::rules::Rule;
use crate::{Chart, Report, Settings, Timeline};

#[derive(Debug, Serialize, Deserialize)]
pub enum Request {
    /// Reads the attached file, or the one range of it that `Reply::Split` offered.
    Read {
        path: String,
        settings: Settings,
        range: Option<Vec<u8>>,
    },
    /// Reads lines of the attached file.
    Excerpt {
        place: Place,
        lines: u64,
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
    /// The files that rules apply to.
    Logs,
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
    Chart {
        id: String,
        span: Option<Span>,
        columns: usize,
    },
    Timeline {
        span: Span,
        columns: usize,
    },
    Locate {
        path: String,
        line: u64,
    },
    ExportTrace,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Reply {
    /// More bytes were read. Another reply follows.
    Progress(u64),
    /// The file is large: read these ranges, each in a request of its own.
    Split(Vec<Vec<u8>>),
    /// The answer, if there is one, is attached.
    Done,
    Report(Report),
    Chart(Chart),
    Timeline(Timeline),
    Place(Place),
    Lines(Vec<Line>),
    Places(Vec<Place>),
    Rule(Rule),
    Preview(Preview),
    Failed(String),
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
