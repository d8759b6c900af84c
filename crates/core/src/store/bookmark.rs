//! Where the reading of a growing file stopped, and how it goes on from there.

use std::io::Read;
use std::ops::Range;

use joblens_report::follow::LastLine;
use serde::{Deserialize, Serialize};

use crate::formats::{ParsedFile, Plan};
use crate::source::{Cursor, Extent, ReadAt};

/// This many bytes before the bookmark are hashed. If they change, the file has been replaced.
const CHECKED_BYTES: u64 = 1 << 10;
/// The last line end is looked for this far back. Nearly always the first distance is enough.
const LINE_END_DISTANCES: [u64; 2] = [4 << 10, 1 << 20];

/// Stands after the last whole line of a plain file whose head is complete, so that its plan is
/// final.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Bookmark {
    plan: Plan,
    offset: u64,
    /// The hash of the bytes before the offset.
    check: u32,
    /// What follows the offset, if it counts. It is kept apart, since the line may yet go on.
    pub last_line: Option<ParsedFile>,
}

impl Bookmark {
    /// `offset` is the [`end_of_whole_lines`].
    pub(super) fn new(
        path: &str,
        file: &dyn ReadAt,
        plan: &Plan,
        offset: u64,
        last_line: LastLine,
    ) -> Option<Self> {
        let counts = last_line == LastLine::Counts && offset < file.size();
        let rest = Extent {
            start: offset,
            ..Extent::ALL
        };
        Some(Self {
            plan: plan.clone(),
            offset,
            check: check_before(file, offset)?,
            last_line: counts.then(|| ParsedFile::read_extent(plan, path, file, rest)),
        })
    }

    /// The first byte that [`Self::advance`] reads, unless the last line is very long.
    pub(super) fn first_byte(&self) -> u64 {
        self.offset.saturating_sub(LINE_END_DISTANCES[0])
    }

    /// Moves to the end of the file's whole lines, and adds those that it passes to `read`. Gives
    /// `None`, and changes nothing, if the file does not go on from what was read.
    pub(super) fn advance(
        &mut self,
        read: &mut ParsedFile,
        file: &dyn ReadAt,
        last_line: LastLine,
    ) -> Option<()> {
        if check_before(file, self.offset)? != self.check {
            return None;
        }
        let end = end_of_whole_lines(file)?;
        let moved = Self::new(&read.path, file, &self.plan, end, last_line)?;
        if end > self.offset {
            let start = self.offset;
            let lines =
                ParsedFile::read_extent(&self.plan, &read.path, file, Extent { start, end });
            // A read failed on the way.
            if lines.index.bytes < end {
                return None;
            }
            read.append(lines);
        }
        read.bytes = file.size();
        if let Some(fingerprint) = &mut read.fingerprint {
            fingerprint.bytes = file.size();
        }
        *self = moved;
        Some(())
    }
}

/// The offset after the last line end, if there is one near the end of the file. A NUL is none,
/// since a network file system may show those in place of bytes that are on their way.
pub(super) fn end_of_whole_lines(file: &dyn ReadAt) -> Option<u64> {
    LINE_END_DISTANCES.into_iter().find_map(|distance| {
        let start = file.size().saturating_sub(distance);
        let bytes = bytes_of(file, start..file.size())?;
        let position = memchr::memrchr2(b'\n', b'\r', &bytes)?;
        Some(start + position as u64 + 1)
    })
}

fn check_before(file: &dyn ReadAt, offset: u64) -> Option<u32> {
    let mut check = flate2::Crc::new();
    check.update(&bytes_of(
        file,
        offset.saturating_sub(CHECKED_BYTES)..offset,
    )?);
    Some(check.sum())
}

fn bytes_of(file: &dyn ReadAt, stretch: Range<u64>) -> Option<Vec<u8>> {
    let mut bytes = vec![0; (stretch.end - stretch.start) as usize];
    let mut stream = Cursor::at(file, stretch.start);
    stream.read_exact(&mut bytes).ok()?;
    Some(bytes)
}
