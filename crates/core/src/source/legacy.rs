//! Text that is not UTF-8: GBK, or Latin-1 as Windows writes it.
//!
//! A library that tells encodings apart would not fit into the page's download, and neither would their tables. The
//! page lends the browser's decoder instead, which follows the same standard as encoding_rs.

use std::borrow::Cow;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Legacy {
    Gbk,
    Latin1,
}

/// Takes the name of an encoding as `TextDecoder` does.
#[cfg(target_family = "wasm")]
type HostDecoder = fn(&str, &[u8]) -> Option<String>;

#[cfg(target_family = "wasm")]
static HOST_DECODER: std::sync::OnceLock<HostDecoder> = std::sync::OnceLock::new();

#[cfg(target_family = "wasm")]
pub fn lend_decoder(decoder: HostDecoder) {
    HOST_DECODER.get_or_init(|| decoder);
}

impl Legacy {
    /// `None` for UTF-8, even with a cut character or a stray byte in it.
    pub(super) fn of(text: &[u8]) -> Option<Self> {
        let error = str::from_utf8(text).err()?;
        if !is_common_chinese(text) && is_damaged_utf8(text, error) {
            return None;
        }
        // Accents come alone, or two within a word. A Chinese character takes two bytes, and seldom comes alone.
        let (mut chinese, mut western, mut is_in_word) = (0, 0, false);
        for run in text.chunk_by(|a, b| a.is_ascii() == b.is_ascii()) {
            match run.len() {
                length if run[0].is_ascii() => is_in_word = run[length - 1].is_ascii_alphabetic(),
                length if length == 1 || (length == 2 && is_in_word) || run.contains(&0xff) => western += length,
                length => chinese += length,
            }
        }
        Some(if chinese > western { Self::Gbk } else { Self::Latin1 })
    }

    /// By the lines that are not UTF-8, since several programs may write to one log.
    pub(super) fn of_file(head: &[u8]) -> Option<Self> {
        // The head may end inside a character.
        str::from_utf8(head).err()?.error_len()?;
        let lines = head.split_inclusive(is_line_end).filter(|line| Self::of(line).is_some());
        Self::of(&lines.flatten().copied().collect::<Vec<u8>>())
    }

    /// A line of a file in this encoding. A Chinese word alone can be too short to tell, or pass for UTF-8.
    pub(super) fn line(self, line: &[u8]) -> Cow<'_, str> {
        match self {
            Self::Gbk if !line.is_ascii() && (is_common_chinese(line) || Self::of(line).is_some()) => {
                self.decode(line).into()
            }
            _ => lossy(line),
        }
    }

    fn decode(self, text: &[u8]) -> String {
        let name = match self {
            Self::Gbk => "gbk",
            Self::Latin1 => "windows-1252",
        };
        #[cfg(target_family = "wasm")]
        let decoded = HOST_DECODER.get().and_then(|decode| decode(name, text));
        #[cfg(not(target_family = "wasm"))]
        let decoded = encoding_rs::Encoding::for_label(name.as_bytes())
            .map(|encoding| encoding.decode_without_bom_handling(text).0.into_owned());
        decoded.unwrap_or_else(|| String::from_utf8_lossy(text).into())
    }
}

/// A name or a piece of a line, in the encoding that it seems to have.
pub fn lossy(bytes: &[u8]) -> Cow<'_, str> {
    match str::from_utf8(bytes) {
        Ok(text) => text.into(),
        Err(_) => Legacy::of(bytes).map_or_else(|| String::from_utf8_lossy(bytes), |found| found.decode(bytes).into()),
    }
}

/// A line as a pattern that is not ASCII must see it. One in another encoding may come long after its file's head.
pub(crate) fn to_match(line: &[u8], is_pattern_ascii: bool) -> Cow<'_, [u8]> {
    match (!is_pattern_ascii).then(|| lossy(line)) {
        Some(Cow::Owned(decoded)) => decoded.into_bytes().into(),
        _ => line.into(),
    }
}

pub(super) fn is_line_end(byte: &u8) -> bool {
    matches!(byte, b'\n' | b'\r' | 0)
}

/// All that is not ASCII is in GB2312, the part of GBK that is in daily use.
fn is_common_chinese(text: &[u8]) -> bool {
    text.split(u8::is_ascii).all(|run| run.len() % 2 == 0 && run.iter().all(|byte| (0xa1..0xff).contains(byte)))
}

fn is_damaged_utf8(text: &[u8], first: std::str::Utf8Error) -> bool {
    let is_only_cut = first.error_len().is_none() && text.len() - first.valid_up_to() > 1;
    let stray: usize = text.utf8_chunks().map(|chunk| chunk.invalid().len()).sum();
    is_only_cut || 2 * stray < text.iter().filter(|byte| !byte.is_ascii()).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The bytes are iconv's.
    #[test]
    fn a_short_text_is_decoded_by_its_looks() {
        for (bytes, expected) in [
            (&b"Gr\xf6\xdfe"[..], "Größe"),
            (b"/home/m\xfcller/caf\xe9", "/home/müller/café"),
            (b"12 \xb5s, 70 \xb0C, 5 \x80", "12 µs, 70 °C, 5 €"),
            (b"\xd1\xa7\xcf\xb0\xc2\xca", "学习率"),
            (b"\xb5\xda3\xb8\xf6epoch", "第3个epoch"),
            (b"GPU\xcf\xd4\xb4\xe6\xb2\xbb\xd7\xe3", "GPU显存不足"),
            (b"9%|\xe2\x96\x88\xe2\x96", "9%|█\u{fffd}"),
            (b"9%|\xe2\x96", "9%|\u{fffd}"),
            (b"\xe6\x8d\x9f\xe5\xa4\xb1 \xff", "损失 \u{fffd}"),
        ] {
            assert_eq!(lossy(bytes), expected);
        }
    }

    #[test]
    fn a_file_in_gbk_settles_its_short_lines_and_keeps_those_in_utf8() {
        let found = Legacy::of_file(b"\xd7\xb4\xcc\xac\n\xd1\xa7\xcf\xb0\xc2\xca\n").unwrap();
        assert_eq!([found.line(b"\xd7\xb4\xcc\xac"), found.line("9%|█ 损失".as_bytes())], ["状态", "9%|█ 损失"]);
    }
}
