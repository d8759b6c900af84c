//! Paddle's donefiles: which models, bases and patches were published, and where to resume.

pub(crate) mod audit;
pub(crate) mod lateness;
pub(crate) mod ledger;
pub(crate) mod resume;
pub(crate) mod schedule;
#[cfg(test)]
pub(crate) mod tests;
use crate::analysis::legacy::{leak, leaked};
use crate::formats::ParsedFile;
use joblens_report::Settings;
use std::sync::Arc;

// TEMPORARY: it must own its result.
pub(crate) struct Checkpoints {
    pub ledger: ledger::Ledger<'static>,
}

impl Checkpoints {
    pub(crate) fn new(
        files: &[Arc<ParsedFile>],
        _passes: &super::passes::Passes,
        settings: &Settings,
    ) -> Self {
        Self {
            ledger: ledger::Ledger::of(
                leaked::<crate::formats::donefile::DonefileFormat>(files),
                super::passes::Passes::new(files).streams,
                settings,
            ),
        }
    }
}
