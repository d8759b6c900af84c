//! The checkpoints that one log saved and loaded.
//!
//! `wording` reads the step and the path in one line, and `finder` joins the lines of each save.

mod finder;
mod wording;

use std::sync::Arc;

pub(super) use self::finder::find_saves;
use self::wording::location_in;
pub(super) use self::wording::says_step;
pub(crate) use self::wording::step_in;
use super::LogId;
use crate::formats::log::{Event, EventKind, Log, ProcessId};

/// A checkpoint that a log began to write, or one rank's shard of it.
#[derive(Clone)]
pub(crate) struct Save {
    pub log: LogId,
    /// The log's path.
    pub path: Arc<str>,
    /// The line that ends the save, or else the one that begins it.
    pub line: u64,
    pub process_id: ProcessId,
    pub step: Option<f64>,
    /// Its own lines name that step.
    pub names_step: bool,
    /// Present where the log's steps begin anew in each epoch, so that `step` is joblens's count.
    pub epoch: Option<f64>,
    /// Where the checkpoint was written.
    pub location: Option<String>,
    pub state: SaveState,
    /// It is on the nodes' own disks.
    pub is_local: bool,
    /// The framework would have said that it is done.
    pub awaits_end: bool,
    /// When the step that it holds was reached.
    pub time: Option<f64>,
}

/// What became of a save. One log shows only the first three.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum SaveState {
    Whole,
    Unfinished,
    /// The job said that it could not write it.
    Failed,
    Deleted,
    /// A later save went to the same file.
    Overwritten,
    /// It was saved after the loss had become NaN.
    Unsound,
    /// A later launch died of loading it.
    Unreadable,
}

impl Save {
    /// The line of a save that no log tells of. Its path is then the checkpoint's own.
    pub(crate) const NO_LINE: u64 = 0;

    pub(crate) fn is_from_disk(&self) -> bool {
        self.line == Self::NO_LINE
    }

    pub(crate) fn is_whole(&self) -> bool {
        self.state == SaveState::Whole
    }

    /// Whether it was never written in full.
    pub(crate) fn is_torn(&self) -> bool {
        matches!(self.state, SaveState::Unfinished | SaveState::Failed)
    }
}

/// A line that tells of looking for a checkpoint.
pub(crate) struct Load {
    pub line: u64,
    /// If not, the job started from scratch.
    pub is_found: bool,
    /// The step of the checkpoint that was found, if the line names it.
    pub step: Option<f64>,
    pub location: Option<String>,
}

pub(super) fn find_loads(log: &Log) -> Vec<Load> {
    let to_load = |event: &Event| {
        let is_found = event.pattern().means == EventKind::Resume;
        Load {
            line: event.line,
            is_found,
            location: location_in(&event.text).filter(|_| is_found),
            step: if is_found { step_in(&event.text) } else { None },
        }
    };
    let events = log.events.meaning(&[EventKind::Resume, EventKind::Scratch]);
    events.into_iter().map(to_load).collect()
}
