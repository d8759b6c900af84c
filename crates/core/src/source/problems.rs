//! What was skipped, guessed or assumed in one file.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Problem {
    /// Absent when the problem is with the whole file.
    pub line: Option<u64>,
    pub message: String,
}

/// All are counted; of those at a line, the first `KEPT` are listed.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Problems {
    of_file: Vec<String>,
    at_lines: Vec<(u64, String)>,
    line_count: u64,
}

impl Problems {
    const KEPT: usize = 100;

    pub(crate) fn of_file(&mut self, message: impl Into<String>) {
        let message = message.into();
        if !self.of_file.contains(&message) {
            self.of_file.push(message);
        }
    }

    /// The message is built only if it is kept, since a file may have millions of bad rows.
    pub(crate) fn at_line(&mut self, line: u64, message: impl FnOnce() -> String) {
        self.line_count += 1;
        if self.at_lines.len() < Self::KEPT {
            self.at_lines.push((line, message()));
        }
    }

    pub(crate) fn append(&mut self, later: Self, lines_before: u64) {
        later.of_file.into_iter().for_each(|message| self.of_file(message));
        self.at_lines.extend(later.at_lines.into_iter().map(|(line, message)| (line + lines_before, message)));
        self.at_lines.truncate(Self::KEPT);
        self.line_count += later.line_count;
    }

    pub(crate) fn is_consistent(&self) -> bool {
        super::are_counts(self.at_lines.iter().map(|(line, _)| *line).chain([self.line_count]))
    }

    pub(crate) fn count(&self) -> u64 {
        self.of_file.len() as u64 + self.line_count
    }

    /// As `path:line: message`.
    pub(crate) fn located(&self, path: &str) -> Vec<String> {
        let located = |Problem { line, message }| match line {
            Some(line) => format!("{path}:{line}: {message}"),
            None => format!("{path}: {message}"),
        };
        self.list().into_iter().map(located).collect()
    }

    pub(crate) fn list(&self) -> Vec<Problem> {
        let unlisted = self.line_count.saturating_sub(self.at_lines.len() as u64);
        let rest = (unlisted > 0).then(|| format!("{unlisted} more lines have problems, which are not listed"));
        let whole = |message| Problem { line: None, message };
        let at_lines =
            self.at_lines.iter().map(|(line, message)| Problem { line: Some(*line), message: message.clone() });
        self.of_file.iter().cloned().map(whole).chain(at_lines).chain(rest.map(whole)).collect()
    }
}
