//! The first stage: from bytes to clean lines.
//!
//! An [`Input`] goes in, which is a file or a pipe of the host. An [`Opener`] unpacks it, decodes
//! each file inside, and gives it out as a [`Member`]; [`for_each_line`] then splits that into
//! lines. Parquet files and those of [`trackers`] come out as text, so that one reader and the
//! viewer serve them too. Whatever cannot be read becomes a [`Problem`], and what is no input,
//! such as a checkpoint, is only named as [`Ancillary`].
//!
//! The stage also has what several formats need to cut a line apart (numbers, fields, JSON), and
//! what a path says of its file. It knows nothing of what the lines mean.

pub(crate) mod ancillary;
mod cursor;
pub(crate) mod decimal;
mod encoding;
mod envelope;
pub(crate) mod json;
mod limits;
mod lines;
pub(crate) mod naming;
mod notation;
mod notebook;
mod opener;
mod parquet;
mod problems;
pub(crate) mod settings;
mod sqlite;
mod table;
mod text;
pub(crate) mod trackers;
mod unpack;

use std::io::{self, Read};

pub use self::ancillary::{Ancillary, ENVIRONMENT_MARKERS, ancillary_folder};
pub(crate) use self::cursor::Cursor;
pub use self::encoding::{escaped_name, is_encoding};
pub(crate) use self::encoding::{lossy, undecodable_in};
pub(crate) use self::envelope::{Envelope, Unwrapped};
pub(crate) use self::lines::{Extent, Line, LineIndex, for_each_line, head_lines};
pub(crate) use self::naming::{is_named_log, plain_name};
pub(crate) use self::notation::{Notation, number, whole_number};
pub(crate) use self::opener::Opener;
pub use self::opener::{NO_LINES, read_text};
pub use self::problems::{Problem, ProblemKind};
pub(crate) use self::problems::{Problems, Undecodable};
pub(crate) use self::table::{MAX_LINES_TO_FIRST_ROW, MAX_TITLES, fields};
pub(crate) use self::text::{MAX_REPORTED_BYTES, for_report, quoted, store_redacted};
pub(crate) use self::unpack::{HEAD_BYTES, Member, Unopened};

/// No file has this many bytes, lines or records, and sums of smaller numbers do not overflow.
const MAX_COUNT: u64 = 1 << 50;

/// Whether a file can have so many bytes, lines or records. A scan file may claim any number.
pub(crate) fn are_counts(numbers: impl IntoIterator<Item = u64>) -> bool {
    numbers.into_iter().all(|number| number < MAX_COUNT)
}

/// A file that can be read at any offset.
pub trait ReadAt {
    fn size(&self) -> u64;

    /// Like `Read::read`, it may fill less than the buffer, and gives 0 at the end.
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize>;
}

impl ReadAt for Vec<u8> {
    fn size(&self) -> u64 {
        self.len() as u64
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        let rest = usize::try_from(offset)
            .ok()
            .and_then(|offset| self.get(offset..));
        rest.unwrap_or_default().read(buffer)
    }
}

/// What the user gave: a file, or a pipe.
pub enum Input<'a> {
    File(&'a dyn ReadAt),
    Pipe(&'a mut dyn Read),
}
