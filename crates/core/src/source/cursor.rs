//! `Read` and `Seek` over a `ReadAt`.

use std::io::{self, Read, Seek, SeekFrom};

use super::ReadAt;

/// Unlike `BufReader`, it keeps its buffer across seeks, of which a zip archive makes thousands.
pub(crate) struct Cursor<'a> {
    file: &'a dyn ReadAt,
    position: u64,
    /// How much is read at once for a caller that asks for less.
    capacity: usize,
    buffer: Vec<u8>,
    /// The offset of the buffer's first byte.
    buffer_start: u64,
    /// Where the last read from the file ended.
    read_until: Option<u64>,
}

impl<'a> Cursor<'a> {
    /// In a browser each read has a fixed cost, so that small ones are ten times slower.
    pub(crate) const BLOCK: usize = 4 << 20;
    /// A read at a new place takes only this much, since the first bytes may be all that is wanted.
    const FIRST_BLOCK: usize = 128 << 10;
    /// If at most this much of the file is left, all of it is read even at a new place.
    const SHORT_REST: usize = 1 << 20;

    pub(crate) fn buffered(file: &'a dyn ReadAt) -> Self {
        Self {
            capacity: Self::BLOCK,
            ..Self::at(file, 0)
        }
    }

    /// A cursor without a buffer, for a caller that reads little or from a stretch that the host
    /// has fetched.
    pub(crate) fn at(file: &'a dyn ReadAt, position: u64) -> Self {
        Self {
            file,
            position,
            capacity: 0,
            buffer: Vec::new(),
            buffer_start: 0,
            read_until: None,
        }
    }

    /// Moves on by `bytes`, or to the end if that is nearer, and gives the distance.
    pub(crate) fn skip(&mut self, bytes: u64) -> u64 {
        let skipped = bytes.min(self.file.size().saturating_sub(self.position));
        self.position += skipped;
        skipped
    }

    /// How much to read at once, when so many bytes are `left`.
    fn block_length(&self, left: usize) -> usize {
        let goes_on = self.read_until == Some(self.position);
        if goes_on || left <= Self::SHORT_REST {
            self.capacity.min(left)
        } else {
            self.capacity.min(Self::FIRST_BLOCK)
        }
    }

    fn is_in_buffer(&self) -> bool {
        let end = self.buffer_start + self.buffer.len() as u64;
        (self.buffer_start..end).contains(&self.position)
    }

    fn fill_buffer(&mut self, length: usize) -> io::Result<()> {
        // A failed read must leave the buffer empty.
        let mut buffer = std::mem::take(&mut self.buffer);
        buffer.resize(length, 0);
        let filled = self.file.read_at(self.position, &mut buffer)?;
        buffer.truncate(filled);
        self.buffer = buffer;
        self.buffer_start = self.position;
        self.read_until = Some(self.position + filled as u64);
        Ok(())
    }

    fn read_buffer(&self, out: &mut [u8]) -> io::Result<usize> {
        let mut rest = &self.buffer[(self.position - self.buffer_start) as usize..];
        rest.read(out)
    }
}

impl Read for Cursor<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        // A log that is still being written is read as far as it went when it was opened.
        let left = self.file.size().saturating_sub(self.position);
        let left = usize::try_from(left).unwrap_or(usize::MAX);
        let wanted = out.len().min(left);
        let block = self.block_length(left);
        let count = if wanted == 0 {
            return Ok(0);
        } else if self.is_in_buffer() {
            self.read_buffer(out)?
        } else if wanted >= block {
            let count = self.file.read_at(self.position, &mut out[..wanted])?;
            self.read_until = Some(self.position + count as u64);
            count
        } else {
            self.fill_buffer(block)?;
            self.read_buffer(out)?
        };
        if count == 0 {
            return Err(io::Error::other(
                "the file became shorter while it was read",
            ));
        }
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for Cursor<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::End(delta) => self.file.size().checked_add_signed(delta),
            SeekFrom::Current(delta) => self.position.checked_add_signed(delta),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
