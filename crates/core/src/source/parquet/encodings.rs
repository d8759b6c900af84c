//! Walks the packed numbers of a Parquet page, as far as it takes to check them. The format's
//! Encodings.md describes them.

use std::ops::RangeInclusive;

const BITS_PER_BYTE: u64 = u8::BITS as u64;
/// Writers put 128 to 2,048 differences in a block. Larger ones let a few bytes claim gigabytes.
const MAX_BLOCK_VALUES: u64 = 1 << 14;
/// No writer puts more runs or miniblocks in a page, and each takes memory to check.
const MAX_STRETCHES: usize = 1 << 22;

/// A stretch of the encoding that mixes runs with packed bits.
pub(super) enum Run<'a> {
    Repeated { value: u64, length: u32 },
    Packed { bytes: &'a [u8], width: u32 },
}

impl Run<'_> {
    pub(super) fn len(&self) -> u64 {
        match *self {
            Self::Repeated { length, .. } => length.into(),
            Self::Packed { bytes, width } => {
                bytes.len() as u64 * BITS_PER_BYTE / u64::from(width.max(1))
            }
        }
    }

    /// How many of the first `length` values are `wanted`.
    pub(super) fn count_of(&self, wanted: u64, length: u64) -> u64 {
        match *self {
            Self::Repeated { value, .. } => u64::from(value == wanted) * length,
            Self::Packed { bytes, width } => {
                let values = (0..length).map(|position| packed_at(bytes, width, position));
                values.filter(|value| *value == wanted).count() as u64
            }
        }
    }
}

/// Gives `None` if the header of a run is no number. The last run may be cut short.
pub(super) fn runs(mut bytes: &[u8], width: u32) -> Option<Vec<Run<'_>>> {
    let mut found = Vec::new();
    while !bytes.is_empty() {
        let header = take_number(&mut bytes)?;
        let length = u32::try_from(header >> 1).ok()?;
        if length == 0 {
            continue;
        }
        if found.len() == MAX_STRETCHES {
            return None;
        }
        if header & 1 == 1 {
            // The length counts groups of eight values.
            let bytes = take_up_to(&mut bytes, u64::from(length) * u64::from(width));
            found.push(Run::Packed { bytes, width });
        } else {
            let stored = take_up_to(&mut bytes, width.div_ceil(u8::BITS).into());
            let value = packed_at(stored, width, 0);
            found.push(Run::Repeated { value, length });
        }
    }
    Some(found)
}

/// Whole numbers, stored as the first one and the differences between neighbours.
pub(super) struct Deltas<'a> {
    /// It is absent if there are no numbers.
    first: Option<i64>,
    miniblocks: Vec<Miniblock<'a>>,
    /// What follows. It is absent if the last miniblock lacks its padding.
    pub rest: Option<&'a [u8]>,
}

struct Miniblock<'a> {
    least_difference: i64,
    bytes: &'a [u8],
    width: u32,
    length: u64,
}

impl<'a> Deltas<'a> {
    pub(super) fn parse(mut bytes: &'a [u8], allowed_counts: RangeInclusive<u64>) -> Option<Self> {
        let per_block = take_number(&mut bytes).filter(|own| *own <= MAX_BLOCK_VALUES)?;
        let miniblock_count = take_number(&mut bytes)?;
        let per_miniblock = per_block
            .checked_div(miniblock_count)
            .filter(|own| *own > 0)?;
        let count = take_number(&mut bytes).filter(|own| allowed_counts.contains(own))?;
        let first = take_signed(&mut bytes)?;
        let mut miniblocks = Vec::new();
        let mut is_padded = true;
        let mut left = count.saturating_sub(1);
        while left > 0 {
            if miniblocks.len() > MAX_STRETCHES {
                return None;
            }
            let least_difference = take_signed(&mut bytes)?;
            let widths = bytes.split_off(..miniblock_count as usize)?;
            for &width in widths.iter().take(left.div_ceil(per_miniblock) as usize) {
                let size = per_miniblock * u64::from(width) / BITS_PER_BYTE;
                let length = per_miniblock.min(left);
                is_padded &= size <= bytes.len() as u64;
                miniblocks.push(Miniblock {
                    least_difference,
                    bytes: take_up_to(&mut bytes, size),
                    width: width.into(),
                    length,
                });
                left -= length;
            }
        }
        Some(Self {
            first: (count > 0).then_some(first),
            miniblocks,
            rest: is_padded.then_some(bytes),
        })
    }

    /// The sum of the numbers as lengths of 32 bits, or `None` if one is negative.
    pub(super) fn total(&self) -> Option<u64> {
        let mut number = self.first.unwrap_or(0) as i32;
        let mut total = u64::try_from(number).ok()?;
        for block in &self.miniblocks {
            for position in 0..block.length {
                let above_least = packed_at(block.bytes, block.width, position) as i32;
                number = number.wrapping_add(block.least_difference as i32);
                number = number.wrapping_add(above_least);
                total += u64::try_from(number).ok()?;
            }
        }
        Some(total)
    }
}

/// Takes a number of seven bits to the byte, whose lowest come first.
pub(super) fn take_number(bytes: &mut &[u8]) -> Option<u64> {
    prost::encoding::decode_varint(bytes).ok()
}

/// The same for a number whose lowest bit is its sign.
pub(super) fn take_signed(bytes: &mut &[u8]) -> Option<i64> {
    let number = take_number(bytes)?;
    Some((number >> 1).cast_signed() ^ -(number & 1).cast_signed())
}

fn take_up_to<'a>(bytes: &mut &'a [u8], length: u64) -> &'a [u8] {
    let length = length.min(bytes.len() as u64) as usize;
    bytes.split_off(..length).unwrap_or_default()
}

/// One of the numbers of `width` bits, whose lowest come first. Bits past the end are 0.
fn packed_at(bytes: &[u8], width: u32, position: u64) -> u64 {
    let start = position * u64::from(width);
    (start..start + u64::from(width)).rfold(0, |number, bit| {
        let byte = bytes.get((bit / BITS_PER_BYTE) as usize).unwrap_or(&0);
        number << 1 | u64::from(byte >> (bit % BITS_PER_BYTE) & 1)
    })
}
