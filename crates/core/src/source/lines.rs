//! Splits a stream into lines, in blocks.

use std::io::{self, Read};
use std::ops::ControlFlow;

use serde::{Deserialize, Serialize};

use super::Problem;
use super::{Problems, text};

/// Longer lines are cut, so that a file without line ends cannot fill the memory.
const LONGEST_LINE: usize = 1 << 20;
/// It stays in the cache between the copy and the parsing.
const BLOCK: u64 = 256 << 10;
const OVERRUN: u64 = 64 << 10;
const INDEX_SPACING_BITS: u32 = 18;

/// Text up to the next `\n`, `\r` or NUL. Progress bars redraw after `\r`, so several may share a number.
#[derive(Clone, Copy)]
pub(crate) struct Line<'a> {
    pub text: &'a [u8],
    /// Counts `\n` from 1, within the range that is being read.
    pub number: u64,
    pub offset: u64,
    /// False if the writer may have been stopped inside this line.
    pub ended: bool,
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

    /// Reading goes on a little past the end, to finish the last line.
    pub(crate) fn likely_end(self) -> u64 {
        self.end.saturating_add(OVERRUN)
    }
}

/// How long a text is, and some places from which to count lines.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct LineIndex {
    pub line_feeds: u64,
    /// The offset reached.
    pub bytes: u64,
    /// Offset and number.
    starts: Vec<(u64, u64)>,
}

impl LineIndex {
    pub(crate) fn of_length(line_feeds: u64, bytes: u64) -> Self {
        Self {
            line_feeds,
            bytes,
            starts: Vec::new(),
        }
    }

    pub(crate) fn append(&mut self, later: Self) {
        self.starts.extend(
            later
                .starts
                .into_iter()
                .map(|(offset, line)| (offset, line + self.line_feeds)),
        );
        self.line_feeds += later.line_feeds;
        self.bytes = self.bytes.max(later.bytes);
    }

    /// The offset and number of a line start before all of `line`.
    pub(crate) fn before(&self, line: u64) -> (u64, u64) {
        self.starts[..self.starts.partition_point(|start| start.1 < line)]
            .last()
            .copied()
            .unwrap_or((0, 1))
    }
}

/// Gives each line that is not empty, clean of terminal codes. A read error ends the text and becomes a problem.
pub(crate) fn for_each_line(
    stream: &mut dyn Read,
    extent: Extent,
    size: Option<u64>,
    problems: &mut Problems,
    mut visit: impl FnMut(Line, &mut Problems) -> ControlFlow<()>,
) -> LineIndex {
    let block = size.unwrap_or(BLOCK).clamp(16, BLOCK);
    let index = LineIndex {
        bytes: extent.first_byte(),
        ..LineIndex::default()
    };
    let mut splitter = Splitter {
        extent,
        index,
        offset: extent.first_byte(),
        clean: Vec::new(),
    };
    // The bytes of the unfinished line are kept at the front of `buffer`.
    let (mut buffer, mut carried) = (Vec::new(), 0);
    loop {
        let left = extent
            .end
            .saturating_sub(splitter.index.bytes)
            .saturating_add(OVERRUN);
        let room = carried + left.min(block) as usize;
        buffer.resize(buffer.len().max(room), 0);
        let count = match stream.read(&mut buffer[carried..room]) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            Err(error) => {
                let Problem { kind, message, .. } = error.into();
                problems.of_file(Problem::new(
                    kind,
                    joblens_report::text![
                        "it is cut short or damaged (",
                        message,
                        "); what came before was read"
                    ],
                ));
                0
            }
            Ok(count) => count,
        };
        let Some(start) = splitter.split(&buffer[..carried + count], carried, problems, &mut visit)
        else {
            break;
        };
        if count == 0 || (splitter.offset < extent.start && splitter.index.bytes >= extent.end) {
            break;
        }
        // One byte past the limit is enough to know that the line was too long.
        let unfinished = start..(carried + count).min(start + LONGEST_LINE + 1);
        carried = unfinished.len();
        buffer.copy_within(unfinished, 0);
    }
    splitter.index
}

struct Splitter {
    extent: Extent,
    index: LineIndex,
    /// Where the unfinished line starts.
    offset: u64,
    clean: Vec<u8>,
}

impl Splitter {
    /// Gives the start of the unfinished line, unless no more are wanted. With no new bytes, it ends the last line.
    ///
    /// A browser optimises a function between calls, never during one, so the loop over blocks must stay outside.
    #[inline(never)]
    fn split(
        &mut self,
        data: &[u8],
        carried: usize,
        problems: &mut Problems,
        visit: &mut impl FnMut(Line, &mut Problems) -> ControlFlow<()>,
    ) -> Option<usize> {
        let (block_offset, is_last) = (self.index.bytes, data.len() == carried);
        self.index.bytes += (data.len() - carried) as u64;
        let has_escape = text::has_escape(data);
        let (mut ends, mut start) = (memchr::memchr3_iter(b'\n', b'\r', 0, &data[carried..]), 0);
        while let Some(length) = if is_last && start == 0 {
            Some(0)
        } else {
            ends.next()
        } {
            let (end, offset, next_offset) = (
                carried + length,
                self.offset,
                block_offset + length as u64 + 1,
            );
            let terminator = data.get(end).copied().unwrap_or(0);
            if offset >= self.extent.start {
                let number = self.index.line_feeds + 1;
                let mut text = &data[start..end];
                let is_cut = text.len() > LONGEST_LINE;
                if is_cut {
                    problems.at_line(number, || {
                        Problem::over_limit(
                            "the line is longer than 1 MiB; only its start was read",
                        )
                    });
                    text = &text[..LONGEST_LINE];
                }
                if let [0xef, 0xbb, 0xbf, rest @ ..] = text {
                    text = rest;
                }
                if has_escape && text::has_escape(text) {
                    text::strip_escapes(text, &mut self.clean);
                    text = &self.clean;
                }
                let line = Line {
                    text,
                    number,
                    offset,
                    ended: terminator != 0 && !is_cut,
                };
                if !text.is_empty() && visit(line, problems).is_break() {
                    return None;
                }
                self.index.line_feeds += u64::from(terminator == b'\n');
                if next_offset >> INDEX_SPACING_BITS != offset >> INDEX_SPACING_BITS && !is_last {
                    self.index
                        .starts
                        .push((next_offset, self.index.line_feeds + 1));
                }
            }
            (start, self.offset) = (end + 1, next_offset);
            if next_offset >= self.extent.end {
                return None;
            }
        }
        Some(start)
    }
}

/// The first lines of a file that are not blank, with their offsets. `is_whole`: the last one is not cut by `head`.
pub(crate) fn head_lines(mut head: &[u8], is_whole: bool) -> Vec<(u64, Vec<u8>)> {
    let mut lines = Vec::new();
    let size = Some(head.len() as u64);
    for_each_line(
        &mut head,
        Extent::ALL,
        size,
        &mut Problems::default(),
        |line, _| {
            if (line.ended || is_whole) && !line.text.trim_ascii().is_empty() {
                lines.push((line.offset, line.text.to_vec()));
            }
            if lines.len() < 200 {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            }
        },
    );
    lines
}
