//! The trait that each kind of file implements, and what it is given to work with.

use std::io::Read;
use std::ops::ControlFlow;
use std::sync::Arc;

use joblens_report::Settings;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::source::{Extent, Line, LineIndex, Problem, Problems, for_each_line, undecodable_in};

/// How one kind of file is recognised, read and stored.
///
/// A file goes through `detect`, then `read` for each of its ranges, `append` to join those in
/// order, and `finish`. The result must not depend on where the ranges were cut.
pub(crate) trait Format {
    /// The kind's name in the JSON, in the Files tab and in scan files.
    const NAME: &'static str;

    /// Whether a large file may be cut into ranges of lines that are read apart. A format that
    /// says so must implement `append`.
    const HAS_RANGES: bool = false;

    /// What the file's head says about how to read the rest. All ranges get the same plan.
    type Plan: Clone + Serialize + DeserializeOwned;

    /// What is kept of the file. Serde only carries it between workers of one build. Cloning it
    /// must be cheap if `finish` does that.
    type Content: Clone + Serialize + DeserializeOwned;

    /// The content as scan files hold it. This is a stored format: a field may be added with a
    /// default, and any other change needs a migration in `store/scan`.
    type Stored: Serialize + DeserializeOwned;

    /// Whether a file that begins so must reach `read` as it is, without being decoded as text.
    fn keeps_bytes(_head: &[u8]) -> bool {
        false
    }

    /// How sure this format is that the file is its own, if it may be.
    fn detect(head: &Head) -> Option<Detection<Self::Plan>>;

    /// The plan for a file that the user says is of this kind.
    fn assume(head: &Head) -> Result<Self::Plan, Problem>;

    /// Whether this one file must not be cut into ranges, though others of its kind may be.
    fn needs_one_pass(_plan: &Self::Plan) -> bool {
        false
    }

    /// The settings that go into a plan, each as one line of text. When one of them changes, the
    /// files of this kind are read again.
    fn reading_settings(_settings: &Settings) -> Vec<String> {
        Vec::new()
    }

    /// Reads the file, or one range of it. An error means that nothing of it can be used.
    fn read(plan: &Self::Plan, source: &mut Source) -> Result<Self::Content, Problem>;

    /// Takes the content of the range that follows, whose lines count from 1 again.
    fn append(_open: &mut Self::Content, _later: Self::Content, _lines_before: u64) {}

    /// Settles what needs the whole file. `open` stays as it is, so more can be appended to it and
    /// it can be finished again. An error means that the file is not of this kind after all.
    fn finish(
        open: &Arc<Self::Content>,
        _index: &LineIndex,
        _problems: &mut Problems,
    ) -> Result<Arc<Self::Content>, Problem> {
        Ok(Arc::clone(open))
    }

    /// Turns content that is not finished into its stored form.
    fn store(open: Self::Content) -> Self::Stored;

    /// The reverse of `store`. A scan file may come from anywhere, so this gives `None` for all
    /// that no reader could have made, such as a position that leads nowhere.
    fn restore(stored: Self::Stored, problems: &mut Problems) -> Option<Self::Content>;
}

/// The start of a file, and all else that a plan may depend on.
pub(crate) struct Head<'a> {
    pub path: &'a str,
    /// The file's name in lower case, without the ending of a compressor.
    pub name: &'a str,
    /// The first 64 KiB.
    pub bytes: &'a [u8],
    /// Those are all that the file has.
    pub is_whole: bool,
    /// The first lines that are not blank.
    pub lines: &'a [&'a [u8]],
    /// The same lines, each with its offset.
    pub placed_lines: &'a [(u64, Vec<u8>)],
    pub settings: &'a Settings,
    pub limits: Limits,
}

impl Head<'_> {
    /// Whether there are lines, and at least half of them are records.
    pub(crate) fn most_lines_are(&self, is_record: fn(&[u8]) -> bool) -> bool {
        let mut others = self.lines.iter().filter(|line| !is_record(line));
        !self.lines.is_empty() && others.nth(self.lines.len() / 2).is_none()
    }
}

/// How much of a file is kept exactly. Tests and fuzzers shrink these.
#[derive(Clone, Copy)]
pub(crate) struct Limits {
    /// The rows of predictions, past which they are folded into fine buckets.
    pub exact_rows: u64,
    /// The values of a log's series that measures a rate, a time or a loss.
    pub major_values: u64,
    /// The values of any other series.
    pub minor_values: u64,
}

impl Limits {
    /// A row of predictions takes 9 bytes, and 8 more for each further column.
    pub(crate) const FULL: Self = Self {
        exact_rows: 100_000_000,
        major_values: 1 << 15,
        minor_values: 1 << 12,
    };

    /// So that small inputs are folded and pooled too.
    pub(crate) const SMALL: Self = Self {
        exact_rows: 200,
        major_values: 1 << 6,
        minor_values: 1 << 3,
    };
}

/// Why a format takes a file for its own, from the surest reason to the weakest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Confidence {
    /// The head has this format's signature or records.
    Content,
    /// Only the name says so.
    Name,
    /// The head looks like a file of this format that cannot be read.
    Resemblance,
    /// Any text may turn out to be one.
    Fallback,
}

/// A format's claim to a file.
pub(crate) struct Detection<Plan> {
    pub confidence: Confidence,
    /// How to read the file, or why it cannot be read although it is of this format.
    pub plan: Result<Plan, Problem>,
}

impl Confidence {
    /// A claim to a file that can be read by this plan.
    pub(crate) fn with<Plan>(self, plan: Plan) -> Detection<Plan> {
        Detection {
            confidence: self,
            plan: Ok(plan),
        }
    }

    /// A claim to a file that cannot be read.
    pub(crate) fn but<Plan>(self, problem: Problem) -> Detection<Plan> {
        Detection {
            confidence: self,
            plan: Err(problem),
        }
    }
}

/// The bytes that one call of `read` gets, and where it notes what it finds.
pub(crate) struct Source<'a> {
    pub path: &'a str,
    pub stream: &'a mut dyn Read,
    /// The size of the whole file, unless it is compressed or decoded.
    pub size: Option<u64>,
    pub problems: Problems,
    /// How far the stream was read. `for_each_line` fills this in.
    pub index: LineIndex,
    extent: Extent,
    is_decoded: bool,
}

impl<'a> Source<'a> {
    /// All of a file that has just been unpacked.
    pub(crate) fn whole(member: crate::source::Member<'a>) -> Self {
        Self {
            is_decoded: member.is_decoded,
            ..Self::range(member.path, member.stream, Extent::ALL, member.plain_size)
        }
    }

    /// Only the lines that begin in an extent, which starts where the file does.
    pub(crate) fn within(self, extent: Extent) -> Self {
        Self { extent, ..self }
    }

    /// The lines of a plain file that begin in `extent`. The stream stands at its first byte.
    pub(crate) fn range(
        path: &'a str,
        stream: &'a mut dyn Read,
        extent: Extent,
        size: Option<u64>,
    ) -> Self {
        Self {
            path,
            stream,
            size,
            problems: Problems::default(),
            index: LineIndex::default(),
            extent,
            is_decoded: false,
        }
    }

    /// Gives `visit` each line that is not empty, and counts what could not be decoded.
    pub(crate) fn for_each_line(&mut self, mut visit: impl FnMut(Line, &mut Problems)) {
        let is_decoded = self.is_decoded;
        let visit = |line: Line, problems: &mut Problems| {
            if !line.is_amid_ascii {
                // A writer that was stopped inside a line may also have been inside a character.
                let cut_characters = u64::from(!line.ended);
                let lost = undecodable_in(line.text, is_decoded);
                problems.undecodable(line.number, lost.saturating_sub(cut_characters));
            }
            visit(line, problems);
            ControlFlow::Continue(())
        };
        self.index = for_each_line(
            self.stream,
            self.extent,
            self.size,
            &mut self.problems,
            visit,
        );
    }
}

/// One reading setting as text. Scan files store these lines, so a name must never change.
pub(crate) fn setting_line(name: &str, subject: &str, value: &str) -> String {
    serde_json::json!([name, [subject, value]]).to_string()
}
