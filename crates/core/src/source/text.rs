//! What is text, terminal codes, and quotes for a report.

use joblens_report::Text;
use joblens_report::share::redacted;
use joblens_report::text::{printable, shortened};

use super::lossy;

/// How many bytes of a text are looked at for quoting it.
pub(crate) const LONGEST_SOURCE: usize = 4096;
/// The characters of a file's text that a message quotes.
const MAX_QUOTED: usize = 120;

const ESCAPE: u8 = 0x1b;

/// A user's text as a report may hold it: printable, without credentials, and at most `limit` characters.
pub(crate) fn for_report(bytes: &[u8], limit: usize) -> String {
    shortened(
        printable(&redacted(&lossy(&bytes[..bytes.len().min(LONGEST_SOURCE)]))).trim(),
        limit,
    )
}

/// The same, to stand in a message.
pub(crate) fn quoted(bytes: &[u8]) -> Text {
    Text::quoted(&for_report(bytes, MAX_QUOTED))
}

// TEMPORARY
pub(crate) fn quoted_string(bytes: &[u8]) -> String {
    format!("“{}”", for_report(bytes, 120))
}

pub(super) fn is_text(byte: u8) -> bool {
    byte >= b' ' || matches!(byte, 0x07..=0x0d | ESCAPE)
}

/// Zero bytes do not count, because a crashed node leaves runs of them in its logs.
pub(super) fn is_binary(head: &[u8]) -> bool {
    let bytes = || head.iter().take(8192).filter(|&&byte| byte != 0);
    let controls = bytes().filter(|&&byte| !is_text(byte)).count();
    (controls > 2 && controls * 25 > bytes().count())
        || (!head.is_empty() && head.iter().all(|&byte| byte == 0) && head.len() < 8192)
}

pub(super) fn has_escape(bytes: &[u8]) -> bool {
    memchr::memchr(ESCAPE, bytes).is_some()
}

/// Copies `line` without ANSI colours, cursor moves and window titles.
pub(super) fn strip_escapes(mut line: &[u8], clean: &mut Vec<u8>) {
    clean.clear();
    while let Some(at) = memchr::memchr(ESCAPE, line) {
        clean.extend_from_slice(&line[..at]);
        let sequence = &line[at + 1..];
        let end_at = |is_end: fn(u8) -> bool| {
            sequence
                .iter()
                .skip(1)
                .position(|&byte| is_end(byte))
                .map(|end| end + 2)
        };
        let length = match sequence.first() {
            Some(b'[') => end_at(|byte| !(0x20..0x40).contains(&byte)),
            Some(b']') => end_at(|byte| byte == 0x07 || byte == b'\\'),
            Some(b'(' | b')') => Some(2),
            _ => Some(1),
        };
        line = length
            .and_then(|length| sequence.get(length..))
            .unwrap_or_default();
    }
    clean.extend_from_slice(line);
}
