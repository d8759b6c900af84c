//! The CTR metrics that an online job prints after each pass, and which passes went wrong.
//!
//! The lines of global metrics go in, from logs and from the `monitor_data` of donefiles. They come
//! out as [`Stream`]s, one for each phase or target of a job, in which every [`Pass`] has been held
//! against the earlier ones and has its [`Flag`]s.

mod accumulation;
mod flags;
mod gaps;
mod history;
mod judge;
mod streams;
#[cfg(test)]
pub(super) mod tests;

use std::collections::BTreeMap;
use std::sync::Arc;

pub(crate) use self::flags::Flag;
pub(super) use self::gaps::find_gaps;
pub(crate) use self::streams::{Pass, Stream};
use crate::formats::donefile::DonefileFormat;
use crate::formats::log::LogFormat;
use crate::formats::pass_metrics::Slot;
use crate::formats::{ParsedFile, files_of};

pub(crate) struct Passes {
    /// The streams of the logs.
    pub logged: Vec<Stream>,
    /// The streams of the donefiles' `monitor_data`.
    pub monitored: Vec<Stream>,
}

impl Passes {
    pub(crate) fn new(files: &[Arc<ParsedFile>]) -> Self {
        let logs = files_of::<LogFormat>(files);
        let mut logged = streams::from_lines(&logs, |log| &log.passes.lines);
        // The passes that a donefile lacks are among its faults, so only logs are searched here.
        for stream in &mut logged {
            stream.mark_gaps();
        }
        let donefiles = files_of::<DonefileFormat>(files);
        let monitored = streams::from_lines(&donefiles, |donefile| &donefile.monitored);
        Self { logged, monitored }
    }

    pub(crate) fn streams(&self) -> impl Iterator<Item = &Stream> {
        self.logged.iter().chain(&self.monitored)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.logged.is_empty() && self.monitored.is_empty()
    }

    /// Each slot that has metrics, with the first trouble that any stream has there.
    pub(super) fn trouble_by_slot(&self) -> BTreeMap<Slot, Option<Flag>> {
        let mut all: BTreeMap<Slot, Option<Flag>> = BTreeMap::new();
        for stream in self.streams() {
            // Of a pass that ran twice, the second run counts.
            let mut own = BTreeMap::new();
            for pass in &stream.passes {
                if let Some(slot) = pass.metrics.slot() {
                    own.insert(slot, pass.trouble());
                }
            }
            for (slot, trouble) in own {
                let known = all.entry(slot).or_default();
                *known = known.or(trouble);
            }
        }
        all
    }
}
