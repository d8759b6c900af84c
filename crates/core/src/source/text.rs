//! Tells text from binary data, takes terminal codes out, and fits a file's words for a report.

use joblens_report::Text;
use joblens_report::share::{Secrets, redacted};
use joblens_report::text::{printable, shortened};
use serde::Serializer;

use super::lossy;

/// How many bytes of a text are looked at for quoting it.
pub(crate) const MAX_REPORTED_BYTES: usize = 4096;
/// The characters of a file's text that a message quotes.
const MAX_QUOTED: usize = 120;

/// How many of a file's first bytes tell whether it is text.
const BYTES_JUDGED: usize = 8192;
/// A text may have this many control bytes however short it is.
const ALLOWED_CONTROLS: usize = 2;
/// Beyond those, it has at least this many bytes for each control byte.
const MIN_BYTES_PER_CONTROL: usize = 25;

const ESCAPE: u8 = 0x1b;
const BELL: u8 = 0x07;

/// A file's words as a report may hold them: printable, without credentials, and at most `limit`
/// characters long.
pub(crate) fn for_report(bytes: &[u8], limit: usize) -> String {
    let start = lossy(&bytes[..bytes.len().min(MAX_REPORTED_BYTES)]);
    shortened(
        printable(&Secrets::default().redacted_line(&start)).trim(),
        limit,
    )
}

/// Writes a field of a scan file without its secrets.
pub(crate) fn store_redacted<S: Serializer>(text: &str, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&redacted(text))
}

/// What [`for_report`] gives as a quoted part, to stand in a message.
pub(crate) fn quoted(bytes: &[u8]) -> Text {
    Text::quoted(&for_report(bytes, MAX_QUOTED))
}

/// Zero bytes do not count against a text, because a crashed node leaves runs of them in its logs.
pub(super) fn is_binary(head: &[u8]) -> bool {
    let is_control = |byte: &&u8| **byte < b' ' && !matches!(**byte, BELL..=b'\r' | ESCAPE);
    let judged = || head.iter().take(BYTES_JUDGED).filter(|&&byte| byte != 0);
    let length = judged().count();
    let controls = judged().filter(is_control).count();
    let is_only_zeros = length == 0 && (1..BYTES_JUDGED).contains(&head.len());
    is_only_zeros || (controls > ALLOWED_CONTROLS && controls * MIN_BYTES_PER_CONTROL > length)
}

/// Whether most pairs of bytes have one zero, as in UTF-16. Each zero would end a line.
pub(super) fn has_alternate_zeros(head: &[u8]) -> bool {
    let pairs = head[..head.len().min(BYTES_JUDGED)].chunks_exact(2);
    let count = pairs.len();
    let with_one_zero = pairs.filter(|pair| (pair[0] == 0) != (pair[1] == 0));
    with_one_zero.count() * 2 > count
}

pub(super) fn has_escape(bytes: &[u8]) -> bool {
    memchr::memchr(ESCAPE, bytes).is_some()
}

/// Copies `line` to `clean` without ANSI colours, cursor moves and window titles. It jumps from one
/// code to the next, which is several times as fast as a terminal parser that visits every byte.
pub(super) fn strip_escapes(mut line: &[u8], clean: &mut Vec<u8>) {
    clean.clear();
    while let Some(at) = memchr::memchr(ESCAPE, line) {
        clean.extend_from_slice(&line[..at]);
        line = after_code(&line[at + 1..]).unwrap_or_default();
    }
    clean.extend_from_slice(line);
}

/// What follows a terminal code, given the text after its escape byte.
fn after_code(code: &[u8]) -> Option<&[u8]> {
    let (introducer, rest) = code.split_first()?;
    let length = match introducer {
        // A control sequence has parameters, and then one final byte.
        b'[' => rest.iter().position(|byte| !(b' '..b'@').contains(byte))? + 1,
        // A command for the terminal itself, such as a window title, ends with a bell or `ESC \`.
        b']' => rest.iter().position(|byte| matches!(*byte, BELL | b'\\'))? + 1,
        // A choice of character set has one more byte.
        b'(' | b')' => 1,
        _ => 0,
    };
    rest.get(length..)
}
