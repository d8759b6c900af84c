//! Gathers what a search finds, file by file.

use joblens_report::number;
use joblens_report::protocol::SearchedFile;
use leptos::prelude::*;

use crate::workers::Found;

/// The files that were searched so far.
#[derive(Default)]
pub(super) struct Files {
    pub matching: Vec<Matching>,
    pub others: Vec<String>,
    pub problems: Vec<String>,
    pub matching_lines: u64,
}

/// A file that matches.
#[derive(Clone)]
pub(super) struct Matching {
    /// The name that tells the file from the others, such as by its rank.
    pub name: String,
    pub file: ArcRwSignal<SearchedFile>,
}

impl Files {
    pub(super) fn add(&mut self, found: Found) {
        let Found { name, file, .. } = found;
        if let Some(problem) = &file.problem {
            self.problems.push(format!("{}: {problem}", file.path));
            self.problems.dedup();
        }
        let Some(count) = file.count else {
            return;
        };
        self.matching_lines += count;
        if found.is_continued {
            let last = self.matching.last().map(|last| &last.file);
            if let Some(last) = last.filter(|last| last.read_untracked().path == file.path) {
                return last.write().append(file);
            }
            self.others.pop();
        }
        if count == 0 {
            self.others.push(file.path);
        } else {
            let file = ArcRwSignal::new(file);
            self.matching.push(Matching { name, file });
        }
    }

    pub(super) fn matching_paths(&self) -> Vec<String> {
        let listed = self.matching.iter().map(|matching| {
            let file = matching.file.read_untracked();
            format!("{} ({})", file.path, number::count(file.count.unwrap_or(0)))
        });
        listed.collect()
    }
}
