//! The CTR metrics that an online job prints after each pass, and which passes went wrong.

pub(crate) mod flags;
pub(crate) mod judge;
pub(crate) mod streams;
#[cfg(test)]
pub(crate) mod tests;
use crate::analysis::legacy::{leak, leaked};
use crate::formats::ParsedFile;
use joblens_report::Settings;
use std::sync::Arc;

// TEMPORARY: it must own its result.
pub(crate) struct Passes {
    pub streams: Vec<streams::Stream<'static>>,
}

impl Passes {
    pub(crate) fn new(files: &[Arc<ParsedFile>]) -> Self {
        Self {
            streams: streams::logged(leaked::<crate::formats::log::LogFormat>(files)),
        }
    }
}
