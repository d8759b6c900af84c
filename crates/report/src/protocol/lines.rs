//! What the viewer, the search and the rules dialog learn about the lines of files.
//!
//! A request reads one *stretch* of a plain file, and its reply has a [`Bookmark`] from which the
//! next request goes on. It changes nothing, so it may be run again.

use std::ops::Range;

use serde::{Deserialize, Serialize};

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
    /// How many members of the same path come before it in its tar archive.
    pub earlier_states: u32,
}

/// A line of a file as it is shown, with its number from 1.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Line {
    pub number: u64,
    pub text: String,
    /// The bytes of the text that match, in order.
    pub marks: Vec<Range<usize>>,
    /// How often a progress bar was drawn on it. An ordinary line is drawn once.
    pub drawings: u64,
}

/// One line, or several in a row that differ only in their numbers.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct LineGroup {
    pub first: Line,
    /// Absent if there is only one.
    pub last: Option<Line>,
    pub count: u64,
}

/// A line as far as it has been read.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RawLine {
    pub number: u64,
    pub drawings: u64,
    /// Its last drawing, with whatever was printed after that.
    pub text: Vec<u8>,
    /// No carriage return has come since, so further text is added to that.
    pub is_open: bool,
    /// The first drawing that matched, if a later one has replaced it.
    pub earlier_match: Option<Vec<u8>>,
    pub matches_find: bool,
    pub matches_filter: bool,
}

/// Where a stretch ended, which may be inside a line.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bookmark {
    pub offset: u64,
    pub line: RawLine,
}

/// The viewer's filter and search together: which lines are shown, and what is marked in them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Sieve {
    /// What is marked. Without a text, the filter's matches are.
    pub find: Query,
    /// Lines that `find` does not match are left out.
    pub only_found: bool,
    /// Lines that it does not match are left out, unless it has no text.
    pub filter: Query,
    /// The filter leaves out the lines that it does match.
    pub is_inverted: bool,
    /// Lines in a row that differ only in their numbers become one group.
    pub folds: bool,
    /// This line is shown whatever the filter says, and begins a group.
    pub kept: Option<u64>,
}

/// How many groups of lines are wanted, and from which end.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Wanted {
    First(usize),
    Last(usize),
}

/// Why reading stopped.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Stop {
    /// All that was wanted has been read.
    Enough,
    /// The stretch has ended, and the file goes on.
    Pause(Bookmark),
    /// The file has ended, for now.
    End,
}

/// The lines of one stretch that pass a sieve.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stretch {
    pub groups: Vec<LineGroup>,
    /// The first line that was not read to its end. If the file ends inside that line, it is the
    /// last group all the same.
    pub reached: u64,
    pub stop: Stop,
    /// Each request unpacks the file from its start.
    pub is_packed: bool,
}

/// What a rule finds at the start of a file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Preview {
    pub matches: u64,
    /// A few lines, each with the number that the rule found in it.
    pub lines: Vec<(Line, Option<f64>)>,
    /// The shape of the first line with a match, to which the rule is then confined.
    pub shape: String,
    /// A clause that says why the series will give no throughput, if it will not.
    pub why_no_rate: Option<String>,
}

/// What the viewer needs to know of a file before it reads any line.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FileMap {
    /// It says whose file it is, as in "rank 2’s stderr.log".
    pub name: String,
    pub lines: u64,
    pub bytes: u64,
    pub encoding: Option<String>,
    pub errors: Vec<u64>,
    pub is_log: bool,
}

/// What to search the files for.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Query {
    pub text: String,
    pub is_regex: bool,
    pub is_case_sensitive: bool,
    /// The encoding of the files that have no byte order mark. The default is UTF-8.
    pub encoding: Option<String>,
}

/// What a search found in one stretch of a file, or in all files of an archive.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Searched {
    pub files: Vec<SearchedFile>,
    /// Where the search of a plain file goes on.
    pub bookmark: Option<Bookmark>,
}

/// What a search found in one file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SearchedFile {
    pub path: String,
    /// How many lines match. It is absent if the file is no text, or could not be opened.
    pub count: Option<u64>,
    /// The first of those lines.
    pub hits: Vec<Line>,
    pub problem: Option<String>,
}

impl SearchedFile {
    /// How many hits of a file come at first.
    pub const FIRST_HITS: usize = 20;

    /// Takes what was found in the next stretch.
    pub fn append(&mut self, later: Self) {
        self.count = self.count.map(|count| count + later.count.unwrap_or(0));
        let room = Self::FIRST_HITS.saturating_sub(self.hits.len());
        self.hits.extend(later.hits.into_iter().take(room));
        self.problem = self.problem.take().or(later.problem);
    }
}
