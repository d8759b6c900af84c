//! A text in another encoding as a stream of UTF-8.

use std::io::{self, Read};

use super::legacy::{Legacy, is_line_end};
use super::text::{is_binary, is_text};

const BLOCK: u64 = 64 << 10;

#[derive(Clone, Copy)]
pub(super) enum Encoding {
    /// With its byte order.
    Utf16(fn([u8; 2]) -> u16),
    Legacy(Legacy),
}

impl Encoding {
    /// `None` for UTF-8, and for what is no text. UTF-16 has a byte order mark, or a zero in each ASCII character.
    pub(super) fn of(head: &[u8]) -> Option<Self> {
        let pairs = || head.chunks_exact(2).take(512);
        let mostly_zero = |half: usize| {
            pairs().count() >= 2
                && pairs().filter(|pair| pair[half] == 0 && is_text(pair[1 - half])).count() * 10 >= pairs().count() * 8
        };
        match head {
            [0xff, 0xfe, ..] => Some(Self::Utf16(u16::from_le_bytes)),
            [0xfe, 0xff, ..] => Some(Self::Utf16(u16::from_be_bytes)),
            _ if mostly_zero(1) => Some(Self::Utf16(u16::from_le_bytes)),
            _ if mostly_zero(0) => Some(Self::Utf16(u16::from_be_bytes)),
            _ => Legacy::of_file(head).filter(|_| !is_binary(head)).map(Self::Legacy),
        }
    }

    /// The text, and how many bytes it took: not those of a character or a line that goes on in the next block.
    fn decode(self, bytes: &[u8], is_last: bool) -> (String, usize) {
        match self {
            Self::Utf16(order) => {
                let mut units: Vec<u16> = bytes.as_chunks().0.iter().copied().map(order).collect();
                units.pop_if(|last| (0xd800..0xdc00).contains(last));
                (String::from_utf16_lossy(&units).replace('\u{feff}', ""), 2 * units.len())
            }
            Self::Legacy(legacy) => {
                // In GBK no byte below the digits is part of a character.
                let end = bytes.iter().rposition(is_line_end).or_else(|| bytes.iter().rposition(|byte| *byte < b'0'));
                let whole = end.filter(|_| !is_last).map_or(bytes, |end| &bytes[..=end]);
                let text = match str::from_utf8(whole) {
                    Ok(text) if text.is_ascii() => text.into(),
                    _ => whole.split_inclusive(is_line_end).map(|line| legacy.line(line)).collect(),
                };
                (text, whole.len())
            }
        }
    }
}

pub(super) struct Decoder<'a> {
    source: &'a mut dyn Read,
    encoding: Encoding,
    carried: Vec<u8>,
    text: io::Cursor<String>,
    /// Held back until the text before it has been read.
    failure: Option<io::Error>,
}

impl<'a> Decoder<'a> {
    pub(super) fn new(source: &'a mut dyn Read, encoding: Encoding) -> Self {
        Self { source, encoding, carried: Vec::new(), text: io::Cursor::default(), failure: None }
    }
}

impl Read for Decoder<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        loop {
            let count = self.text.read(out)?;
            if count > 0 || out.is_empty() {
                return Ok(count);
            }
            self.failure.take().map_or(Ok(()), Err)?;
            let filled = self.source.take(BLOCK).read_to_end(&mut self.carried);
            let is_last = !filled.as_ref().is_ok_and(|count| *count as u64 == BLOCK);
            let (text, taken) = self.encoding.decode(&self.carried, is_last);
            if text.is_empty() && is_last {
                return filled.map(|_| 0);
            }
            self.carried.drain(..taken);
            (self.text, self.failure) = (io::Cursor::new(text), filled.err());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Broken;

    impl Read for Broken {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            Err(io::ErrorKind::UnexpectedEof.into())
        }
    }

    #[test]
    fn a_character_may_straddle_two_blocks_and_an_error_costs_nothing_before_it() {
        let wide = format!("{}𝄞é", "a".repeat(BLOCK as usize / 2 - 1));
        let chinese = format!("学习率\n{} 学习率", "a".repeat(BLOCK as usize - 9));
        for (text, bytes) in [
            (&wide, wide.encode_utf16().flat_map(u16::to_be_bytes).collect()),
            (&chinese, encoding_rs::GBK.encode(&chinese).0.into_owned()),
        ] {
            let (mut source, mut decoded) = (bytes.as_slice().chain(Broken), Vec::new());
            assert!(Decoder::new(&mut source, Encoding::of(&bytes).unwrap()).read_to_end(&mut decoded).is_err());
            assert_eq!(decoded, text.as_bytes());
        }
    }
}
