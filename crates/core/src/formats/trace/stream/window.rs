//! The part of a stream that is in memory.

use std::io::{ErrorKind, Read};

use crate::source::{Cursor, LineIndex, Problem, Problems, json};

/// The buffer begins at this size, so that a small file needs little memory.
const MIN_BUFFER: usize = 64 << 10;
/// The buffer grows by this factor with each refill.
const GROWTH: usize = 4;
/// The buffer then holds one block of the file and a long event. Only a longer one makes it grow.
const USUAL_BUFFER: usize = Cursor::BLOCK + (1 << 20);

pub(super) struct Window<'a> {
    stream: &'a mut dyn Read,
    buffer: Vec<u8>,
    /// The unread bytes are `buffer[at..filled]`.
    at: usize,
    filled: usize,
    /// Where the buffer begins in the file.
    buffer_offset: u64,
    /// `line_feeds` are those of the file before this position in the buffer.
    counted_until: usize,
    line_feeds: u64,
    is_exhausted: bool,
}

impl<'a> Window<'a> {
    pub(super) fn new(stream: &'a mut dyn Read) -> Self {
        Self {
            stream,
            buffer: Vec::new(),
            at: 0,
            filled: 0,
            buffer_offset: 0,
            counted_until: 0,
            line_feeds: 0,
            is_exhausted: false,
        }
    }

    #[inline]
    pub(super) fn unread(&self) -> &[u8] {
        &self.buffer[self.at..self.filled]
    }

    /// Where the unread bytes begin in the file.
    #[inline]
    pub(super) fn offset(&self) -> u64 {
        self.buffer_offset + self.at as u64
    }

    /// Whether the stream has nothing more than what is in memory.
    pub(super) fn is_exhausted(&self) -> bool {
        self.is_exhausted
    }

    #[inline]
    pub(super) fn advance(&mut self, length: usize) {
        self.at += length;
    }

    #[inline]
    pub(super) fn skip_blanks(&mut self) {
        self.at = json::skip_blanks(&self.buffer[..self.filled], self.at);
    }

    /// The line in which the unread bytes begin.
    pub(super) fn line(&mut self) -> u64 {
        self.count_line_feeds();
        self.line_feeds + 1
    }

    fn count_line_feeds(&mut self) {
        let uncounted = &self.buffer[self.counted_until..self.at];
        self.line_feeds += memchr::memchr_iter(b'\n', uncounted).count() as u64;
        self.counted_until = self.at;
    }

    /// Drops what has been read, and reads more behind the rest.
    pub(super) fn refill(&mut self, problems: &mut Problems) {
        self.count_line_feeds();
        self.buffer.copy_within(self.at..self.filled, 0);
        self.buffer_offset += self.at as u64;
        self.filled -= self.at;
        self.at = 0;
        self.counted_until = 0;

        let grown = (GROWTH * self.buffer.len()).clamp(MIN_BUFFER, USUAL_BUFFER);
        let size = grown.max(2 * self.filled).max(self.buffer.len());
        self.buffer.resize(size, 0);
        while !self.is_exhausted && self.filled < size {
            match self.stream.read(&mut self.buffer[self.filled..]) {
                Ok(0) => self.is_exhausted = true,
                Ok(count) => self.filled += count,
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => {
                    problems.of_file(Problem::from(error).ending_early());
                    self.is_exhausted = true;
                }
            }
        }
    }

    /// The lines and bytes of all that was taken from the stream.
    pub(super) fn into_index(mut self) -> LineIndex {
        self.at = self.filled;
        self.count_line_feeds();
        LineIndex::of_length(self.line_feeds, self.offset())
    }
}
