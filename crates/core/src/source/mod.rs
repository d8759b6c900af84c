//! From bytes to clean lines: unpacking, decoding and splitting. Knows nothing of what the lines mean.

mod cursor;
pub(crate) mod decimal;
mod encoding;
pub(crate) mod json;
mod legacy;
mod lines;
mod meter;
mod notation;
mod parquet;
mod problems;
mod table;
mod tensorboard;
mod text;
mod unpack;

use std::io::{self, Read};

pub(crate) use self::cursor::Cursor;
#[cfg(target_family = "wasm")]
pub use self::legacy::lend_decoder;
pub use self::legacy::lossy;
pub(crate) use self::legacy::to_match;
pub(crate) use self::lines::{Extent, Line, LineIndex, for_each_line, head_lines};
pub(crate) use self::notation::{Notation, number, whole_number};
pub(crate) use self::problems::Problems;
pub(crate) use self::table::{MOST_TITLES, fields};
pub(crate) use self::text::{LONGEST_SOURCE, for_report, quoted};
pub use self::unpack::read_text;
pub(crate) use self::unpack::{Member, from_offset, walk, with_text};

/// How the digests of a scan begin, and what is said to whoever asks them for lines.
pub(crate) const SHARD_MAGIC: &[u8; 8] = b"\x89JLD\r\n\x1a\n";
pub const NO_LINES: &str = "a digest has no lines; open the original file to see them";

/// Whether a file can have so many bytes, lines or records. Sums of such numbers do not overflow.
pub(crate) fn are_counts(numbers: impl IntoIterator<Item = u64>) -> bool {
    numbers.into_iter().all(|number| number < 1 << 50)
}

/// A file that can be read at any offset.
pub trait ReadAt {
    fn size(&self) -> u64;
    /// Like `Read::read`: may fill less than the buffer, and gives 0 at the end.
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize>;
}

impl ReadAt for Vec<u8> {
    fn size(&self) -> u64 {
        self.len() as u64
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        usize::try_from(offset).ok().and_then(|offset| self.get(offset..)).unwrap_or_default().read(buffer)
    }
}

/// What the user gave: a file, or a pipe.
pub enum Input<'a> {
    File(&'a dyn ReadAt),
    Pipe(&'a mut dyn Read),
}

/// A file's name in lower case, without the ending of a compressor.
pub(crate) fn plain_name(path: &str) -> String {
    let name = joblens_report::text::file_name(path).to_lowercase();
    [".gz", ".zst", ".zstd"].iter().find_map(|ending| name.strip_suffix(ending)).unwrap_or(&name).into()
}
