//! Splits a stream into lines, a block at a time.

use std::io::{self, Read};
use std::ops::ControlFlow;

use serde::{Deserialize, Serialize};

use super::text::{has_escape, strip_escapes};
use super::{Problem, Problems};

/// Longer lines are cut, so that a file without line ends cannot fill the memory.
const MAX_LINE_BYTES: usize = 1 << 20;
/// A block of this size stays in the processor's cache between the copy and the parsing.
const BLOCK_BYTES: u64 = 256 << 10;
const MIN_BLOCK_BYTES: u64 = 16;
/// How far past the end of a range one read goes, to finish the last line.
const OVERRUN_BYTES: u64 = 64 << 10;
/// The index has one line start for every 256 KiB.
const INDEX_SPACING_BITS: u32 = 18;
/// How many of a file's first lines tell its kind.
const MAX_HEAD_LINES: usize = 200;

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// The text up to the next `\n`, `\r` or NUL. A progress bar is redrawn after `\r`, so several
/// lines may share a number.
#[derive(Clone, Copy)]
pub(crate) struct Line<'a> {
    pub text: &'a [u8],
    /// It counts `\n` from 1, within the range that is being read.
    pub number: u64,
    pub offset: u64,
    /// It is false if the writer may have been stopped inside this line.
    pub ended: bool,
    /// The line and all around it are ASCII, so no character needs a check.
    pub is_amid_ascii: bool,
}

/// Which lines of a stream to give: those that begin in `start..end`.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Extent {
    pub start: u64,
    pub end: u64,
}

impl Extent {
    pub(crate) const ALL: Self = Self {
        start: 0,
        end: u64::MAX,
    };

    /// Where the stream must stand: one byte early, to see whether `start` begins a line.
    pub(crate) fn first_byte(self) -> u64 {
        self.start.saturating_sub(1)
    }

    /// Where reading stops, unless the last line is very long.
    pub(crate) fn likely_end(self) -> u64 {
        self.end.saturating_add(OVERRUN_BYTES)
    }
}

/// How long a text is, and some places from which to count its lines.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct LineIndex {
    pub line_feeds: u64,
    /// The offset that reading has reached.
    pub bytes: u64,
    starts: Vec<LineStart>,
}

/// The offset at which a line begins.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct LineStart {
    pub offset: u64,
    pub line: u64,
}

impl LineIndex {
    pub(crate) fn of_length(line_feeds: u64, bytes: u64) -> Self {
        Self {
            line_feeds,
            bytes,
            starts: Vec::new(),
        }
    }

    /// Takes the index of the range that follows.
    pub(crate) fn append(&mut self, later: Self) {
        for mut start in later.starts {
            start.line += self.line_feeds;
            self.starts.push(start);
        }
        self.line_feeds += later.line_feeds;
        self.bytes = self.bytes.max(later.bytes);
    }

    /// The nearest known line start before all of `line`.
    pub(crate) fn before(&self, line: u64) -> LineStart {
        let earlier = &self.starts[..self.starts.partition_point(|start| start.line < line)];
        earlier
            .last()
            .copied()
            .unwrap_or(LineStart { offset: 0, line: 1 })
    }
}

/// Gives `visit` each line that is not empty, clean of terminal codes. A read error ends the text
/// and becomes a problem. `size` is that of the whole stream, if it is known.
pub(crate) fn for_each_line(
    stream: &mut dyn Read,
    extent: Extent,
    size: Option<u64>,
    problems: &mut Problems,
    mut visit: impl FnMut(Line, &mut Problems) -> ControlFlow<()>,
) -> LineIndex {
    let block = size
        .unwrap_or(BLOCK_BYTES)
        .clamp(MIN_BLOCK_BYTES, BLOCK_BYTES);
    let mut splitter = Splitter {
        extent,
        index: LineIndex::of_length(0, extent.first_byte()),
        line_offset: extent.first_byte(),
        clean: Vec::new(),
    };
    let mut buffer = Vec::new();
    // The bytes of the unfinished line are carried over at the front of the buffer.
    let mut carried = 0;
    loop {
        let left = extent.end.saturating_sub(splitter.index.bytes);
        let room = carried + left.saturating_add(OVERRUN_BYTES).min(block) as usize;
        buffer.resize(buffer.len().max(room), 0);
        let count = read_block(stream, &mut buffer[carried..room], problems);
        let filled = carried + count;
        let Some(start) = splitter.split(&buffer[..filled], carried, problems, &mut visit) else {
            break;
        };
        if count == 0 || splitter.has_passed_extent() {
            break;
        }
        // One byte past the limit is enough to know that the line was too long.
        let unfinished = start..filled.min(start + MAX_LINE_BYTES + 1);
        carried = unfinished.len();
        buffer.copy_within(unfinished, 0);
    }
    splitter.index
}

/// Gives how many bytes were read, which is 0 at the end and after an error.
fn read_block(stream: &mut dyn Read, block: &mut [u8], problems: &mut Problems) -> usize {
    loop {
        match stream.read(block) {
            Ok(count) => return count,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => {
                problems.of_file(Problem::from(error).ending_early());
                return 0;
            }
        }
    }
}

struct Splitter {
    extent: Extent,
    index: LineIndex,
    /// Where the unfinished line starts.
    line_offset: u64,
    /// Holds a line that had terminal codes, without them.
    clean: Vec<u8>,
}

impl Splitter {
    /// Whether a line that began before the extent has gone on past all of it.
    fn has_passed_extent(&self) -> bool {
        self.line_offset < self.extent.start && self.index.bytes >= self.extent.end
    }

    /// Visits the lines that end in `data`, whose first `carried` bytes were seen before. With no
    /// new bytes, it ends the last line. Gives the start of the unfinished line, unless no more
    /// lines are wanted.
    ///
    /// A browser optimises a function between calls and never during one, so the loop over blocks
    /// must stay outside of this.
    #[inline(never)]
    fn split(
        &mut self,
        data: &[u8],
        carried: usize,
        problems: &mut Problems,
        visit: &mut impl FnMut(Line, &mut Problems) -> ControlFlow<()>,
    ) -> Option<usize> {
        let new = &data[carried..];
        let new_offset = self.index.bytes;
        self.index.bytes += new.len() as u64;
        let is_last = new.is_empty();
        let may_have_codes = has_escape(data);
        // The compiler makes vector instructions of this, which it does not of `is_ascii`.
        let is_amid_ascii = data.iter().fold(0_u8, |bits, byte| bits | byte).is_ascii();
        let mut line_ends = memchr::memchr3_iter(b'\n', b'\r', 0, new);
        let mut start = 0;
        while let Some(line_end) = if is_last && start == 0 {
            Some(0)
        } else {
            line_ends.next()
        } {
            let end = carried + line_end;
            let next_offset = new_offset + line_end as u64 + 1;
            if self.line_offset >= self.extent.start {
                let terminator = data.get(end).copied().unwrap_or(0);
                let line = self.clean_line(&data[start..end], terminator, may_have_codes, problems);
                let line = Line {
                    is_amid_ascii,
                    ..line
                };
                if !line.text.is_empty() && visit(line, problems).is_break() {
                    return None;
                }
                self.index.line_feeds += u64::from(terminator == b'\n');
                if !is_last {
                    self.note_start(next_offset);
                }
            }
            start = end + 1;
            self.line_offset = next_offset;
            if next_offset >= self.extent.end {
                return None;
            }
        }
        Some(start)
    }

    /// The line that has just ended, cut to the limit, without a byte order mark or terminal codes.
    #[inline(always)]
    fn clean_line<'a>(
        &'a mut self,
        mut text: &'a [u8],
        terminator: u8,
        may_have_codes: bool,
        problems: &mut Problems,
    ) -> Line<'a> {
        let number = self.index.line_feeds + 1;
        let is_cut = text.len() > MAX_LINE_BYTES;
        if is_cut {
            let message = "the line is longer than 1 MiB; only its start was read";
            problems.at_line(number, || Problem::over_limit(message));
            text = &text[..MAX_LINE_BYTES];
        }
        text = text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text);
        if may_have_codes && has_escape(text) {
            strip_escapes(text, &mut self.clean);
            text = &self.clean;
        }
        Line {
            text,
            number,
            offset: self.line_offset,
            ended: terminator != 0 && !is_cut,
            is_amid_ascii: false,
        }
    }

    /// Puts the next line into the index if it is the first of its 256 KiB.
    #[inline(always)]
    fn note_start(&mut self, offset: u64) {
        if offset >> INDEX_SPACING_BITS != self.line_offset >> INDEX_SPACING_BITS {
            let line = self.index.line_feeds + 1;
            self.index.starts.push(LineStart { offset, line });
        }
    }
}

/// The first lines of a file that are not blank, with their offsets. `is_whole` says that `head`
/// is all of the file, so that its last line is not cut.
pub(crate) fn head_lines(mut head: &[u8], is_whole: bool) -> Vec<(u64, Vec<u8>)> {
    let mut lines = Vec::new();
    let size = Some(head.len() as u64);
    let keep = |line: Line, _: &mut Problems| {
        if (line.ended || is_whole) && !line.text.trim_ascii().is_empty() {
            lines.push((line.offset, line.text.to_vec()));
        }
        if lines.len() < MAX_HEAD_LINES {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        }
    };
    for_each_line(&mut head, Extent::ALL, size, &mut Problems::default(), keep);
    lines
}
