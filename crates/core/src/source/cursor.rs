//! `Read` and `Seek` over a `ReadAt`.

use std::io::{self, Read, Seek, SeekFrom};

use super::ReadAt;

/// Unlike `BufReader`, keeps its buffer across seeks, of which a zip archive makes thousands.
pub(crate) struct Cursor<'a> {
    file: &'a dyn ReadAt,
    position: u64,
    capacity: usize,
    buffer: Vec<u8>,
    buffer_start: u64,
}

impl<'a> Cursor<'a> {
    /// In a browser each read has a fixed cost, so that small ones are ten times slower.
    pub(crate) const BLOCK: usize = 4 << 20;

    pub(crate) fn buffered(file: &'a dyn ReadAt) -> Self {
        Self {
            capacity: Self::BLOCK,
            ..Self::at(file, 0)
        }
    }

    /// For a caller that reads little, or from a stretch that the host has fetched.
    pub(crate) fn at(file: &'a dyn ReadAt, position: u64) -> Self {
        Self {
            file,
            position,
            capacity: 0,
            buffer: Vec::new(),
            buffer_start: 0,
        }
    }
}

impl Read for Cursor<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        // A log that is still being written is read as far as it went when it was opened.
        let left =
            usize::try_from(self.file.size().saturating_sub(self.position)).unwrap_or(usize::MAX);
        let wanted = out.len().min(left);
        if wanted == 0 {
            return Ok(0);
        }
        let is_buffered = (self.buffer_start..self.buffer_start + self.buffer.len() as u64)
            .contains(&self.position);
        let count = if !is_buffered && wanted >= self.capacity.min(left) {
            self.file.read_at(self.position, &mut out[..wanted])?
        } else {
            if !is_buffered {
                let mut buffer = std::mem::take(&mut self.buffer);
                buffer.resize(self.capacity.min(left), 0);
                let filled = self.file.read_at(self.position, &mut buffer)?;
                buffer.truncate(filled);
                (self.buffer, self.buffer_start) = (buffer, self.position);
            }
            (&self.buffer[(self.position - self.buffer_start) as usize..]).read(out)?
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
