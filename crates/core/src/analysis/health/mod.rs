//! Did the job finish, and if not, what broke it.

pub(crate) mod completion;
pub(crate) mod difference;
pub(crate) mod groups;
pub(crate) mod losses;
pub(crate) mod saves;
pub(crate) mod slow;
#[cfg(test)]
pub(crate) mod tests;
pub(crate) mod verdict;

use crate::analysis::legacy::{leak, leaked};
use crate::formats::ParsedFile;
use joblens_report::Settings;
use serde::Serialize;
use std::sync::Arc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Status {
    Complete,
    Failed,
    /// Neither an end nor a failure: still running, or stopped without a word.
    Incomplete,
}

// TEMPORARY: it must own its result.
pub(crate) struct Health {
    pub completion: completion::Completion<'static>,
}

impl Health {
    pub(crate) fn new(
        files: &[Arc<ParsedFile>],
        runs: &crate::runs::Runs,
        settings: &Settings,
    ) -> Self {
        let files: Vec<&ParsedFile> = leak(files.to_vec()).iter().map(|file| &**file).collect();
        Self {
            completion: completion::Completion::of(runs.logs, &files, settings),
        }
    }
}
