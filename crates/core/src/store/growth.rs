//! Keeps the store up to date with files that are being written, at a cost that does not depend on
//! how much was read before.

use std::ops::Range;
use std::sync::Arc;

use joblens_report::follow::{FileChange, LastLine};

use super::bookmark::Bookmark;
use super::detail::LogRank;
use super::options::Options;
use super::read::{Opened, open};
use super::{FileStore, HeldFile};
use crate::source::{Input, ReadAt};

/// A file without a bookmark is read again on the spot if it has at most this many bytes.
const MAX_SMALL_BYTES: u64 = 4 << 20;
/// More new bytes than this are left to the host, which can use all cores.
const MAX_NEW_BYTES: u64 = 128 << 20;
/// While a job runs, a pooled log gets its detail back only if it is this many times as long as one
/// that has it. Ranks take turns at being a line ahead, and each turn would read a log again.
const MIN_LEAD_FOR_DETAIL: f64 = 1.25;

impl FileStore {
    /// Takes in a change of an input, or a new small input. Of a plain file of lines that was
    /// opened with [`Options::following`], it reads only the new bytes.
    ///
    /// False means that nothing was done, and that the host must [`open`] the input from its start.
    /// Call [`Self::update`] afterwards.
    pub fn read_more(
        &mut self,
        input: &str,
        file: &dyn ReadAt,
        change: FileChange,
        options: Options,
    ) -> bool {
        if self.bookmark(input, file.size(), change).is_some()
            && self.advance(input, file, options.last_line()).is_some()
        {
            return true;
        }
        if file.size() <= MAX_SMALL_BYTES
            && let Opened::Read(part) = open(input, Input::File(file), options)
        {
            self.add(part);
            return true;
        }
        false
    }

    /// The bytes that [`Self::read_more`] is likely to ask for, if it will ask for any.
    pub fn stretch_to_read(
        &self,
        input: &str,
        size: u64,
        change: FileChange,
    ) -> Option<Range<u64>> {
        match self.bookmark(input, size, change) {
            Some(bookmark) => Some(bookmark.first_byte()..size),
            None => (size <= MAX_SMALL_BYTES).then_some(0..size),
        }
    }

    /// The bookmark from which a file that now has `size` bytes is to be read.
    fn bookmark(&self, input: &str, size: u64, change: FileChange) -> Option<&Bookmark> {
        let held = self.inputs.get(input)?.files.first()?;
        let bookmark = held.open.bookmark.as_deref()?;
        let new_bytes = size.checked_sub(bookmark.first_byte())?;
        (change == FileChange::Continued && new_bytes <= MAX_NEW_BYTES).then_some(bookmark)
    }

    fn advance(&mut self, path: &str, file: &dyn ReadAt, last_line: LastLine) -> Option<()> {
        let input = self.inputs.get_mut(path)?;
        let held = input.files.first_mut()?;
        let open = &mut held.open;
        let bookmark = open.bookmark.as_mut()?;
        bookmark.advance(&mut open.file, file, last_line)?;
        if open.is_reduced {
            open.reduce();
        }
        let whole = open.with_last_line();
        held.grown_rank = LogRank::new(path, &whole);
        held.finished = Arc::new(whole.finished());
        input.is_being_written = last_line == LastLine::Waits;
        Some(())
    }

    /// Lets logs that have grown take their new places among those of their runs.
    pub(super) fn take_grown_ranks(&mut self) {
        let is_quiet = !self.inputs.values().any(|input| input.is_being_written);
        let is_far_ahead = |held: &HeldFile, grown: &LogRank| {
            let cutoff = self.full_detail.cutoff(&held.finished.path);
            cutoff.is_none_or(|last| {
                grown.length() as f64 > MIN_LEAD_FOR_DETAIL * last.length() as f64
            })
        };
        for held in self.inputs.values_mut().flat_map(|input| &mut input.files) {
            if let Some(grown) = &held.grown_rank
                && (is_quiet || !held.open.is_reduced || is_far_ahead(held, grown))
            {
                held.rank = held.grown_rank.take();
            }
        }
    }
}
