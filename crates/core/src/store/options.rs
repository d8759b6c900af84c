//! What a host chooses about the reading of its inputs.

use std::sync::Mutex;

use joblens_report::Settings;
use joblens_report::follow::LastLine;

use super::detail::FullDetailLogs;
use crate::formats::Limits;

/// A plain file of lines that is larger than this is cut into ranges of this size.
const RANGE_BYTES: u64 = 32 << 20;
/// A fuzzer's inputs are small, and should be cut into ranges too.
const FUZZING_RANGE_BYTES: u64 = 2 << 10;

/// How inputs are read.
#[derive(Clone, Copy)]
pub struct Options<'a> {
    pub(super) settings: &'a Settings,
    /// The longest logs that this reader has seen so far.
    pub(super) full_detail: Option<&'a Mutex<FullDetailLogs>>,
    /// Whether the folders in the path of an input can keep it from being read.
    pub(super) heeds_folders: bool,
    /// Present if the file may grow, and will then be read further.
    pub(super) following: Option<LastLine>,
    pub(crate) range_bytes: u64,
    pub(crate) limits: Limits,
}

impl<'a> Options<'a> {
    pub fn new(settings: &'a Settings) -> Self {
        Self {
            settings,
            full_detail: None,
            heeds_folders: true,
            following: None,
            range_bytes: if cfg!(fuzzing) {
                FUZZING_RANGE_BYTES
            } else {
                RANGE_BYTES
            },
            limits: if cfg!(fuzzing) {
                Limits::SMALL
            } else {
                Limits::FULL
            },
        }
    }

    /// Pools a log at once if enough longer ones of its run were read, as the store would later.
    /// That makes the parts of a large run smaller, and the report is the same.
    pub fn with_detail_limit(mut self, seen: &'a Mutex<FullDetailLogs>) -> Self {
        self.full_detail = Some(seen);
        self
    }

    /// Reads an input whatever folder it lies in. This is for a host that leaves out folders as it
    /// walks, so that what the user names inside one is read.
    pub fn in_any_folder(mut self) -> Self {
        self.heeds_folders = false;
        self
    }

    /// Remembers where reading stops, for [`FileStore::read_more`](super::FileStore::read_more).
    pub fn following(mut self, last_line: LastLine) -> Self {
        self.following = Some(last_line);
        self
    }

    pub(super) fn last_line(&self) -> LastLine {
        self.following.unwrap_or(LastLine::Counts)
    }
}
