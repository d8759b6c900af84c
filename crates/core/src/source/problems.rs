//! What was skipped, guessed or assumed in one file.

use joblens_report::text::counted;
use joblens_report::{Text, text};
use serde::{Deserialize, Serialize};

/// All problems are counted, and this many of those at a line are listed.
const MAX_LISTED: usize = 100;

/// Why a file, or a part of it, was not read as it stands. The JSON has these names.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::EnumString,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub enum ProblemKind {
    /// The host could not open the file, or it changed while it was read.
    Unreadable,
    /// The file is in no format that joblens reads, or the user chose to ignore it.
    Unsupported,
    /// The file is cut short, or breaks the rules of its format.
    Damaged,
    /// One line or record was skipped, in whole or in part.
    BadRecord,
    /// Some bytes are no text in the file's encoding.
    Undecodable,
    /// The file is past one of the limits in docs/reference/limits.md.
    OverLimit,
    /// Something was guessed or taken for granted.
    Assumed,
    /// It stands for problems that are not listed, or comes from a scan file of version 1.
    Other,
}

/// One problem of a file. It has no `Display`, so that its quoted parts stay marked.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Problem {
    pub kind: ProblemKind,
    /// Absent when the problem is with the whole file.
    pub line: Option<u64>,
    /// A clause in lower case, such as "it is empty".
    pub message: Text,
}

impl Problem {
    pub(crate) fn new(kind: ProblemKind, message: impl Into<Text>) -> Self {
        Self {
            kind,
            line: None,
            message: message.into(),
        }
    }

    pub(crate) fn unreadable(message: impl Into<Text>) -> Self {
        Self::new(ProblemKind::Unreadable, message)
    }

    pub(crate) fn unsupported(message: impl Into<Text>) -> Self {
        Self::new(ProblemKind::Unsupported, message)
    }

    pub(crate) fn binary() -> Self {
        Self::unsupported("it is binary, in no format that joblens reads")
    }

    pub(crate) fn damaged(message: impl Into<Text>) -> Self {
        Self::new(ProblemKind::Damaged, message)
    }

    pub(crate) fn bad_record(message: impl Into<Text>) -> Self {
        Self::new(ProblemKind::BadRecord, message)
    }

    pub(crate) fn over_limit(message: impl Into<Text>) -> Self {
        Self::new(ProblemKind::OverLimit, message)
    }

    pub(crate) fn assumed(message: impl Into<Text>) -> Self {
        Self::new(ProblemKind::Assumed, message)
    }

    /// The problem of a file whose reading was stopped by this one.
    pub(crate) fn ending_early(self) -> Self {
        let reason = match self.kind {
            ProblemKind::OverLimit => self.message,
            _ => text!["it is cut short or damaged (", self.message, ")"],
        };
        Self::new(self.kind, text![reason, "; what came before was read"])
    }

    /// The problem as `path:line: message`, for a terminal.
    pub fn located(&self, path: &str) -> String {
        let message = self.message.as_str();
        match self.line {
            Some(line) => format!("{path}:{line}: {message}"),
            None => format!("{path}: {message}"),
        }
    }
}

/// Gives the message alone, for an error that is shown and not inspected.
impl From<Problem> for String {
    fn from(problem: Problem) -> Self {
        problem.message.as_str().into()
    }
}

/// The characters of a file that could not be decoded.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Undecodable {
    pub first_line: u64,
    pub characters: u64,
}

/// The problems of one file, or of one range of it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Problems {
    pub of_file: Vec<Problem>,
    /// The first few problems at a line.
    pub at_lines: Vec<Problem>,
    /// How many problems there are at a line, listed or not.
    pub line_count: u64,
    pub undecodable: Option<Undecodable>,
}

impl Problems {
    /// Adds a problem of the whole file, unless it is known already.
    pub(crate) fn of_file(&mut self, problem: impl Into<Problem>) {
        let problem = problem.into();
        if !self.of_file.contains(&problem) {
            self.of_file.push(problem);
        }
    }

    /// The problem is made only if it is listed, since a file may have millions of bad rows.
    pub(crate) fn at_line<P: Into<Problem>>(&mut self, line: u64, problem: impl FnOnce() -> P) {
        self.line_count += 1;
        if self.at_lines.len() < MAX_LISTED {
            let line = Some(line);
            self.at_lines.push(Problem {
                line,
                ..problem().into()
            });
        }
    }

    /// Counts characters that could not be decoded. Together they are one problem.
    pub(crate) fn undecodable(&mut self, line: u64, characters: u64) {
        if characters > 0 {
            let none_yet = Undecodable {
                first_line: line,
                characters: 0,
            };
            self.undecodable.get_or_insert(none_yet).characters += characters;
        }
    }

    /// Takes the problems of the range that follows.
    pub(crate) fn append(&mut self, later: Self, lines_before: u64) {
        for problem in later.of_file {
            self.of_file(problem);
        }
        for mut problem in later.at_lines {
            problem.line = problem.line.map(|line| line + lines_before);
            self.at_lines.push(problem);
        }
        self.at_lines.truncate(MAX_LISTED);
        self.line_count += later.line_count;
        if let Some(later) = later.undecodable {
            self.undecodable(later.first_line + lines_before, later.characters);
        }
    }

    pub(crate) fn count(&self) -> u64 {
        self.of_file.len() as u64 + self.line_count + u64::from(self.undecodable.is_some())
    }

    /// Each problem as `path:line: message`.
    pub(crate) fn located(&self, path: &str) -> Vec<String> {
        self.list()
            .iter()
            .map(|problem| problem.located(path))
            .collect()
    }

    /// The problems of the whole file, and then those at a line.
    pub(crate) fn list(&self) -> Vec<Problem> {
        let mut list = self.of_file.clone();
        list.extend(self.at_lines.iter().cloned());
        let unlisted = self.line_count.saturating_sub(self.at_lines.len() as u64);
        if unlisted > 0 {
            let message = format!("{unlisted} more lines have problems, which are not listed");
            list.push(Problem::new(ProblemKind::Other, message));
        }
        if let Some(Undecodable {
            first_line,
            characters,
        }) = self.undecodable
        {
            let message = format!(
                "{} could not be decoded, the first in this line; if the file is not UTF-8, name \
                 its encoding with --encoding or in the Files tab",
                counted(characters, "character")
            );
            list.push(Problem {
                kind: ProblemKind::Undecodable,
                line: Some(first_line),
                message: message.into(),
            });
        }
        list
    }
}
