//! The lengths and strings that a snapshot is made of. No length is trusted: memory grows only as bytes arrive.

use std::io::{BufRead, BufReader, ErrorKind, Read};

use crc::{CRC_64_REDIS, Crc, Digest};

use super::lzf;

static CHECKSUM: Crc<u64> = Crc::<u64>::new(&CRC_64_REDIS);

pub(crate) type Outcome<T = ()> = Result<T, String>;

/// In a length's place, these say how a string is encoded.
const INT_8: u8 = 0xc0;
const INT_16: u8 = 0xc1;
const INT_32: u8 = 0xc2;
const LZF: u8 = 0xc3;

pub(crate) fn damaged(what: &str) -> String {
    format!("it is damaged: {what} makes no sense")
}

pub(crate) struct Wire<'a> {
    stream: BufReader<&'a mut dyn Read>,
    checksum: Digest<'static, u64>,
    offset: u64,
}

impl<'a> Wire<'a> {
    pub(crate) fn new(stream: &'a mut dyn Read) -> Self {
        Self {
            stream: BufReader::with_capacity(64 << 10, stream),
            checksum: CHECKSUM.digest(),
            offset: 0,
        }
    }

    pub(crate) fn offset(&self) -> u64 {
        self.offset
    }

    /// Of all bytes so far.
    pub(crate) fn checksum(&self) -> u64 {
        self.checksum.clone().finalize()
    }

    pub(crate) fn is_at_end(&mut self) -> Outcome<bool> {
        loop {
            match self.stream.fill_buf() {
                Ok(buffer) => return Ok(buffer.is_empty()),
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(format!("reading stopped: {error}")),
            }
        }
    }

    fn pass(&mut self, mut count: u64, receive: &mut dyn FnMut(&[u8])) -> Outcome {
        while count > 0 {
            if self.is_at_end()? {
                return Err("it is cut short".into());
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

    pub(crate) fn skip(&mut self, count: u64) -> Outcome {
        self.pass(count, &mut |_| {})
    }

    fn bytes(&mut self, count: u64) -> Outcome<Vec<u8>> {
        let mut bytes = Vec::new();
        self.pass(count, &mut |piece| bytes.extend_from_slice(piece))
            .map(|()| bytes)
    }

    pub(crate) fn array<const N: usize>(&mut self) -> Outcome<[u8; N]> {
        let (mut array, mut filled) = ([0; N], 0);
        self.pass(N as u64, &mut |piece| {
            array[filled..][..piece.len()].copy_from_slice(piece);
            filled += piece.len();
        })?;
        Ok(array)
    }

    pub(crate) fn byte(&mut self) -> Outcome<u8> {
        self.array().map(|[byte]| byte)
    }

    pub(crate) fn length(&mut self) -> Outcome<u64> {
        let first = self.byte()?;
        self.length_from(first)
    }

    fn length_from(&mut self, first: u8) -> Outcome<u64> {
        match first {
            ..0x40 => Ok(first.into()),
            0x40..0x80 => Ok(u16::from_be_bytes([first & 0x3f, self.byte()?]).into()),
            0x80 => Ok(u32::from_be_bytes(self.array()?).into()),
            0x81 => Ok(u64::from_be_bytes(self.array()?)),
            _ => Err(damaged("a length")),
        }
    }

    /// Its length, and its bytes if they fit in `room`.
    pub(crate) fn string(&mut self, room: u64) -> Outcome<(u64, Option<Vec<u8>>)> {
        let integer: i32 = match self.byte()? {
            INT_8 => i8::from_le_bytes(self.array()?).into(),
            INT_16 => i16::from_le_bytes(self.array()?).into(),
            INT_32 => i32::from_le_bytes(self.array()?),
            LZF => {
                let (packed, length) = (self.length()?, self.length()?);
                if packed.max(length) > room {
                    return self.skip(packed).map(|()| (length, None));
                }
                let bytes = lzf::unpack(&self.bytes(packed)?, length as usize);
                return Ok((
                    length,
                    Some(bytes.ok_or_else(|| damaged("a compressed string"))?),
                ));
            }
            first => {
                let length = self.length_from(first)?;
                let bytes = if length > room {
                    self.skip(length).map(|()| None)
                } else {
                    self.bytes(length).map(Some)
                };
                return Ok((length, bytes?));
            }
        };
        let digits = integer.to_string().into_bytes();
        let length = digits.len() as u64;
        Ok((length, (length <= room).then_some(digits)))
    }

    pub(crate) fn skip_lengths(&mut self, count: u64) -> Outcome {
        (0..count).try_for_each(|_| self.length().map(drop))
    }

    pub(crate) fn skip_strings(&mut self, count: u64) -> Outcome {
        (0..count).try_for_each(|_| self.string(0).map(drop))
    }

    /// A count, and that many items.
    pub(crate) fn each(&mut self, item: &mut dyn FnMut(&mut Self) -> Outcome) -> Outcome {
        (0..self.length()?).try_for_each(|_| item(self))
    }
}
