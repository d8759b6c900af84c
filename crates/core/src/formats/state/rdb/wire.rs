//! The lengths and strings that a snapshot is made of.
//!
//! No length is trusted: memory grows only in proportion to the bytes that have arrived.

use std::io::{self, BufRead, BufReader, ErrorKind, Read};

use crc::{CRC_64_REDIS, Crc, Digest};

static CHECKSUM: Crc<u64> = Crc::<u64>::new(&CRC_64_REDIS);

const BUFFER_BYTES: usize = 64 << 10;
/// Three bytes of LZF give 264 at most.
const MAX_LZF_EXPANSION: u64 = 88;

// In the place of a string's length, these say how it is encoded.
const INT_8: u8 = 0xc0;
const INT_16: u8 = 0xc1;
const INT_32: u8 = 0xc2;
const LZF: u8 = 0xc3;

/// Why a snapshot cannot be read any further.
#[derive(Debug, thiserror::Error)]
pub(super) enum Error {
    #[error(transparent)]
    Io(io::Error),
    #[error("it is cut short")]
    CutShort,
    #[error("it is damaged: {0} makes no sense")]
    Invalid(&'static str),
    #[error(
        "it has a record of type {0}, which joblens does not know: it is damaged, or from a newer \
         server"
    )]
    UnknownType(u8),
    #[error("its keys number over 1,000,000 or take over 64 MiB")]
    TooManyKeys,
    #[error("it has over 1,000,000 hash templates")]
    TooManyTemplates,
    #[error("its checksum is wrong, so any key or value may be")]
    WrongChecksum,
    #[error(
        "more follows the snapshot, as in an append-only file; those later changes were not read"
    )]
    MoreFollows,
}

pub(super) type Result<T = ()> = std::result::Result<T, Error>;

/// A string of the snapshot, after unpacking.
pub(super) struct RdbString {
    pub length: u64,
    /// They are absent if there was no room for them.
    pub bytes: Option<Vec<u8>>,
}

/// Reads a snapshot's bytes, and keeps their count and their checksum.
pub(super) struct Wire<'a> {
    stream: BufReader<&'a mut dyn Read>,
    checksum: Digest<'static, u64>,
    offset: u64,
}

impl<'a> Wire<'a> {
    pub(super) fn new(stream: &'a mut dyn Read) -> Self {
        Self {
            stream: BufReader::with_capacity(BUFFER_BYTES, stream),
            checksum: CHECKSUM.digest(),
            offset: 0,
        }
    }

    pub(super) fn offset(&self) -> u64 {
        self.offset
    }

    /// The checksum of all bytes so far.
    pub(super) fn checksum(&self) -> u64 {
        self.checksum.clone().finalize()
    }

    pub(super) fn is_at_end(&mut self) -> Result<bool> {
        loop {
            match self.stream.fill_buf() {
                Ok(buffer) => return Ok(buffer.is_empty()),
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(Error::Io(error)),
            }
        }
    }

    /// Gives the next `count` bytes to `receive`, in pieces.
    fn consume(&mut self, mut count: u64, receive: &mut dyn FnMut(&[u8])) -> Result {
        while count > 0 {
            if self.is_at_end()? {
                return Err(Error::CutShort);
            }
            let buffer = self.stream.buffer();
            let length = count.min(buffer.len() as u64);
            let piece = &buffer[..length as usize];
            self.checksum.update(piece);
            receive(piece);
            self.stream.consume(length as usize);
            self.offset += length;
            count -= length;
        }
        Ok(())
    }

    pub(super) fn skip(&mut self, count: u64) -> Result {
        self.consume(count, &mut |_| {})
    }

    fn bytes(&mut self, count: u64) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.consume(count, &mut |piece| bytes.extend_from_slice(piece))?;
        Ok(bytes)
    }

    pub(super) fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let mut array = [0; N];
        let mut filled = 0;
        self.consume(N as u64, &mut |piece| {
            array[filled..][..piece.len()].copy_from_slice(piece);
            filled += piece.len();
        })?;
        Ok(array)
    }

    pub(super) fn byte(&mut self) -> Result<u8> {
        self.array().map(|[byte]| byte)
    }

    /// Reads a number in the encoding of lengths, which counts and ids use too.
    pub(super) fn length(&mut self) -> Result<u64> {
        let first = self.byte()?;
        self.length_after(first)
    }

    fn length_after(&mut self, first: u8) -> Result<u64> {
        match first {
            ..0x40 => Ok(first.into()),
            0x40..0x80 => Ok(u16::from_be_bytes([first & 0x3f, self.byte()?]).into()),
            0x80 => Ok(u32::from_be_bytes(self.array()?).into()),
            0x81 => Ok(u64::from_be_bytes(self.array()?)),
            _ => Err(Error::Invalid("a length")),
        }
    }

    /// Reads a string, and keeps its bytes if they are no more than `room`.
    pub(super) fn string(&mut self, room: u64) -> Result<RdbString> {
        let integer: i32 = match self.byte()? {
            INT_8 => i8::from_le_bytes(self.array()?).into(),
            INT_16 => i16::from_le_bytes(self.array()?).into(),
            INT_32 => i32::from_le_bytes(self.array()?),
            LZF => return self.compressed_string(room),
            first => return self.plain_string(first, room),
        };
        let digits = integer.to_string().into_bytes();
        let length = digits.len() as u64;
        let bytes = (length <= room).then_some(digits);
        Ok(RdbString { length, bytes })
    }

    fn plain_string(&mut self, first: u8, room: u64) -> Result<RdbString> {
        let length = self.length_after(first)?;
        let bytes = if length > room {
            self.skip(length)?;
            None
        } else {
            Some(self.bytes(length)?)
        };
        Ok(RdbString { length, bytes })
    }

    fn compressed_string(&mut self, room: u64) -> Result<RdbString> {
        let packed_length = self.length()?;
        let length = self.length()?;
        let bytes = if packed_length.max(length) > room {
            self.skip(packed_length)?;
            None
        } else {
            let packed = self.bytes(packed_length)?;
            Some(decompress(&packed, length).ok_or(Error::Invalid("a compressed string"))?)
        };
        Ok(RdbString { length, bytes })
    }

    pub(super) fn skip_lengths(&mut self, count: u64) -> Result {
        for _ in 0..count {
            self.length()?;
        }
        Ok(())
    }

    pub(super) fn skip_strings(&mut self, count: u64) -> Result {
        for _ in 0..count {
            self.string(0)?;
        }
        Ok(())
    }

    /// Reads a count, and then calls `skip_item` that many times.
    pub(super) fn skip_list(&mut self, skip_item: impl Fn(&mut Self) -> Result) -> Result {
        for _ in 0..self.length()? {
            skip_item(self)?;
        }
        Ok(())
    }
}

/// Gives `None` unless `packed` holds exactly `length` bytes.
fn decompress(packed: &[u8], length: u64) -> Option<Vec<u8>> {
    // The library allocates the whole length before it looks at the data.
    if length > packed.len() as u64 * MAX_LZF_EXPANSION {
        return None;
    }
    let bytes = lzf::decompress(packed, length as usize).ok()?;
    (bytes.len() as u64 == length).then_some(bytes)
}
