//! The framing of a `.wandb` file, which is that of LevelDB's log with another checksum.
//!
//! The file is cut into blocks, and a record into chunks that each lie within one block.

use std::io::{self, Read};

/// The file's first bytes, which a byte for the version follows. They are part of the first block.
pub(super) const MAGIC: &[u8] = b":W&B\xe1\xbe";
const BLOCK_BYTES: usize = 32 << 10;
/// A chunk begins with its checksum, its length and its place in the record.
const CHUNK_HEADER_BYTES: usize = 7;
/// Larger records hold tables or media, and are stepped over.
const MAX_RECORD_BYTES: usize = 16 << 20;

// The places of a chunk in its record.
const WHOLE: u8 = 1;
const FIRST: u8 = 2;
const LAST: u8 = 4;

pub(super) enum Next<'a> {
    Record(&'a [u8]),
    /// The rest of a block was lost.
    Damage,
    /// The record is stepped over.
    TooLarge,
    /// A run that was killed or goes on may end inside a record, which is no damage.
    End,
}

pub(super) struct Records<R> {
    source: R,
    block: Vec<u8>,
    /// Where the next chunk begins in the block.
    position: usize,
    is_first_block: bool,
    /// The chunks so far. It is absent if the record's start was lost, or it is too large.
    record: Option<Vec<u8>>,
}

impl<R: Read> Records<R> {
    pub(super) fn new(source: R) -> Self {
        Self {
            source,
            block: Vec::new(),
            position: 0,
            is_first_block: true,
            record: None,
        }
    }

    pub(super) fn next<'a>(&mut self, buffer: &'a mut Vec<u8>) -> io::Result<Next<'a>> {
        loop {
            let rest = self.block.get(self.position..).unwrap_or_default();
            let Some((header, rest)) = rest.split_first_chunk::<CHUNK_HEADER_BYTES>() else {
                if self.read_block()? {
                    continue;
                }
                return Ok(Next::End);
            };
            let [checksum @ .., low, high, place] = *header;
            let data = rest.get(..usize::from(u16::from_le_bytes([low, high])));
            if data.is_none() && self.block.len() < BLOCK_BYTES {
                return Ok(Next::End);
            }
            let Some(data) = data.filter(|data| holds(checksum, place, data)) else {
                self.position = BLOCK_BYTES;
                self.record = None;
                return Ok(Next::Damage);
            };
            self.position += CHUNK_HEADER_BYTES + data.len();
            if matches!(place, WHOLE | FIRST) {
                self.record = Some(Vec::new());
            }
            if let Some(record) = &mut self.record {
                record.extend_from_slice(data);
                if record.len() > MAX_RECORD_BYTES {
                    self.record = None;
                    return Ok(Next::TooLarge);
                }
            }
            if let Some(record) = self.record.take_if(|_| matches!(place, WHOLE | LAST)) {
                *buffer = record;
                return Ok(Next::Record(buffer));
            }
        }
    }

    /// Tells whether there was another block.
    fn read_block(&mut self) -> io::Result<bool> {
        self.block.clear();
        let mut next = self.source.by_ref().take(BLOCK_BYTES as u64);
        next.read_to_end(&mut self.block)?;
        self.position = if self.is_first_block {
            MAGIC.len() + 1
        } else {
            0
        };
        self.is_first_block = false;
        Ok(!self.block.is_empty())
    }
}

fn holds(checksum: [u8; 4], place: u8, data: &[u8]) -> bool {
    static CRC_32: crc::Crc<u32> = crc::Crc::<u32>::new(&crc::CRC_32_ISO_HDLC);
    let mut digest = CRC_32.digest();
    digest.update(&[place]);
    digest.update(data);
    // A fuzzer cannot guess a checksum.
    digest.finalize().to_le_bytes() == checksum || cfg!(fuzzing)
}
