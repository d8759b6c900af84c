//! UTF-16 as a stream of UTF-8. A library for encodings would bring 100 kB of tables for other scripts.

use std::io::{self, Read};

use super::text::is_text;

type ByteOrder = fn([u8; 2]) -> u16;

/// By the byte order mark, or by the zero half of each ASCII character.
pub(super) fn byte_order(head: &[u8]) -> Option<ByteOrder> {
    let pairs = || head.chunks_exact(2).take(512);
    let mostly_zero = |half: usize| {
        pairs().count() >= 2
            && pairs().filter(|pair| pair[half] == 0 && is_text(pair[1 - half])).count() * 10 >= pairs().count() * 8
    };
    match head {
        [0xff, 0xfe, ..] => Some(u16::from_le_bytes),
        [0xfe, 0xff, ..] => Some(u16::from_be_bytes),
        _ if mostly_zero(1) => Some(u16::from_le_bytes),
        _ if mostly_zero(0) => Some(u16::from_be_bytes),
        _ => None,
    }
}

pub(super) struct Decoder<'a> {
    source: &'a mut dyn Read,
    order: ByteOrder,
    /// Bytes of a character that the last block cut.
    carried: Vec<u8>,
    text: io::Cursor<String>,
}

impl<'a> Decoder<'a> {
    pub(super) fn new(source: &'a mut dyn Read, order: ByteOrder) -> Self {
        Self { source, order, carried: Vec::new(), text: io::Cursor::default() }
    }
}

impl Read for Decoder<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        loop {
            let count = self.text.read(out)?;
            if count > 0 || out.is_empty() || self.source.take(64 << 10).read_to_end(&mut self.carried)? == 0 {
                return Ok(count);
            }
            let mut units: Vec<u16> = self.carried.as_chunks().0.iter().copied().map(self.order).collect();
            units.pop_if(|last| (0xd800..0xdc00).contains(last));
            self.carried.drain(..2 * units.len());
            self.text = io::Cursor::new(String::from_utf16_lossy(&units).replace('\u{feff}', ""));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pair_of_surrogates_may_straddle_two_blocks() {
        let text = format!("{}𝄞é", "a".repeat((32 << 10) - 1));
        let bytes: Vec<u8> = text.encode_utf16().flat_map(u16::to_be_bytes).collect();
        let decoded = io::read_to_string(Decoder::new(&mut bytes.as_slice(), byte_order(&bytes).unwrap()));
        assert_eq!(decoded.unwrap(), text);
    }
}
