//! Paddle's programs and saved variables: what is in them, and whether they fit each other.

pub(crate) mod checks;
pub(crate) mod counters;
pub(crate) mod saved;
pub(crate) mod study;
#[cfg(test)]
pub(crate) mod tests;
use crate::analysis::legacy::{leak, leaked};
use crate::formats::ParsedFile;
use joblens_report::Settings;
use std::sync::Arc;

// TEMPORARY: it must own its result.
pub(crate) struct Programs {
    pub study: Option<study::Study<'static>>,
}

impl Programs {
    pub(crate) fn new(files: &[Arc<ParsedFile>], settings: &Settings) -> Self {
        let programs = leaked::<crate::formats::program::ProgramFormat>(files);
        let tensors = leaked::<crate::formats::program::TensorsFormat>(files);
        Self {
            study: (programs.len() + tensors.len() > 0)
                .then(|| study::Study::of(programs, tensors, settings)),
        }
    }
}
