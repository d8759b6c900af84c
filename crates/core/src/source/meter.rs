//! Bounds what a small input can unpack to.

use std::cell::Cell;
use std::io::{self, Read};

/// An input may unpack to this many times its size. Logs reach about 50, and gzip's best is 1,032.
const MOST_EXPANSION: u64 = 2000;
const EXPANSION_ALLOWANCE: u64 = if cfg!(test) { 16 << 20 } else { 256 << 20 };

pub(super) fn allowance_for(size: u64) -> u64 {
    size.saturating_mul(MOST_EXPANSION).saturating_add(EXPANSION_ALLOWANCE)
}

pub(super) fn too_far() -> io::Error {
    io::Error::other("it unpacks to over 2,000 times its size, which is the limit")
}

/// Counts unpacked bytes against the allowance.
pub(super) struct Metered<'a> {
    stream: &'a mut dyn Read,
    allowance: &'a Cell<u64>,
    /// An error met while reading the head, held back until the bytes before it have been used.
    failure: Option<io::Error>,
}

impl<'a> Metered<'a> {
    pub(super) fn new(stream: &'a mut dyn Read, allowance: &'a Cell<u64>) -> Self {
        Self { stream, allowance, failure: None }
    }

    pub(super) fn head(&mut self, length: usize) -> io::Result<Vec<u8>> {
        let mut head = Vec::new();
        match self.by_ref().take(length as u64).read_to_end(&mut head) {
            Err(error) if head.is_empty() => return Err(error),
            result => self.failure = result.err(),
        }
        Ok(head)
    }
}

impl Read for Metered<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        if let Some(error) = self.failure.take() {
            return Err(error);
        }
        let count = self.stream.read(out)?;
        self.allowance.set(self.allowance.get().saturating_sub(count as u64));
        if self.allowance.get() == 0 { Err(too_far()) } else { Ok(count) }
    }
}

/// A pipe has no size, so its allowance grows with what has come through it.
pub(super) struct Earning<'a> {
    pub pipe: &'a mut dyn Read,
    pub allowance: &'a Cell<u64>,
}

impl Read for Earning<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let count = self.pipe.read(out)?;
        // Once spent, it stays so.
        self.allowance.update(|left| if left == 0 { 0 } else { left.saturating_add(count as u64 * MOST_EXPANSION) });
        Ok(count)
    }
}

/// A tar archive, of which one member and the next header may be read.
pub(super) struct Rationed<'a> {
    pub stream: &'a mut dyn Read,
    pub left: &'a Cell<u64>,
}

impl Read for Rationed<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        if self.left.get() == 0 {
            return Err(io::Error::other("a member's name and attributes may take 1 MiB at most"));
        }
        let count = self.stream.take(self.left.get()).read(out)?;
        self.left.update(|left| left - count as u64);
        Ok(count)
    }
}
