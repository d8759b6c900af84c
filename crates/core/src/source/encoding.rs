//! Turns bytes into UTF-8: by a byte order mark, else by the encoding that the user named, else as
//! they are. Nothing is guessed.

use std::borrow::Cow;
use std::io::Read;

use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;

/// Whether `label` names an encoding of the WHATWG standard, such as `gbk` or `latin1`.
pub fn is_encoding(label: &str) -> bool {
    named(label).is_some()
}

pub(super) fn named(label: &str) -> Option<&'static Encoding> {
    Encoding::for_label_no_replacement(label.as_bytes())
}

/// The encoding of a text that begins with `head`, unless that is UTF-8, which needs no decoder.
pub(super) fn foreign(head: &[u8], chosen: &'static Encoding) -> Option<&'static Encoding> {
    let encoding = Encoding::for_bom(head).map_or(chosen, |(marked, _)| marked);
    (encoding != UTF_8).then_some(encoding)
}

/// The stream as UTF-8, with U+FFFD for what cannot be decoded.
pub(super) fn decoder(stream: impl Read, encoding: &'static Encoding) -> impl Read {
    DecodeReaderBytesBuilder::new()
        .encoding(Some(encoding))
        .build(stream)
}

/// A piece of a line as a string, with U+FFFD for what is not UTF-8.
pub(crate) fn lossy(bytes: &[u8]) -> Cow<'_, str> {
    String::from_utf8_lossy(bytes)
}

/// A file's name with `%XX` for each byte that is not UTF-8. A name with such bytes has `%25` for
/// its own `%`, so that no two of them become the same text.
pub fn escaped_name(bytes: &[u8]) -> String {
    if let Ok(text) = str::from_utf8(bytes) {
        return text.into();
    }
    let mut name = String::new();
    for chunk in bytes.utf8_chunks() {
        name += &chunk.valid().replace('%', "%25");
        name.extend(chunk.invalid().iter().map(|byte| format!("%{byte:02X}")));
    }
    name
}

/// How many characters of a line are lost. A decoder has already put U+FFFD in their place.
pub(crate) fn undecodable_in(line: &[u8], is_decoded: bool) -> u64 {
    let count = if is_decoded {
        lossy(line).matches(char::REPLACEMENT_CHARACTER).count()
    } else if str::from_utf8(line).is_ok() {
        0
    } else {
        line.utf8_chunks()
            .filter(|chunk| !chunk.invalid().is_empty())
            .count()
    };
    count as u64
}
