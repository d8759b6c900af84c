//! Tells Paddle's files, which have no magic number, by their first bytes.

use super::tensors::MAX_LOD_LEVELS;
use crate::formats::in_memory::without_byte_order_mark;

/// How the name of a file ends that holds all saved variables of a program.
pub(crate) const COMBINED_ENDING: &str = ".pdiparams";

/// A text is recognised by this many of its first characters.
const START_CHARACTERS: usize = 100;
/// A protobuf length takes this many bytes at most.
const MAX_LENGTH_BYTES: usize = 5;

/// `name` is the file's name in lower case.
pub(crate) fn is_program_name(name: &str) -> bool {
    name == "__model__" || name.ends_with(".pdmodel")
}

pub(super) fn is_program(head: &[u8], name: &str) -> bool {
    is_program_name(name)
        || is_binary_program(head)
        || is_text_program(head)
        || is_json_program(head)
        || is_listing(head)
}

/// A binary program begins with a block and its length, then the index 0 and the parent -1.
pub(super) fn is_binary_program(head: &[u8]) -> bool {
    let Some(rest) = head.strip_prefix(b"\x0a") else {
        return false;
    };
    rest.iter()
        .take(MAX_LENGTH_BYTES)
        .position(|byte| *byte < 0x80)
        .is_some_and(|end| rest[end + 1..].starts_with(b"\x08\x00\x10\xff\xff\xff\xff"))
}

fn is_text_program(head: &[u8]) -> bool {
    compact_start(head)
        .strip_prefix("blocks")
        .and_then(|rest| rest.trim_start_matches([':', '[']).strip_prefix(['{', '<']))
        .is_some_and(|rest| rest.starts_with("idx:"))
}

fn is_json_program(head: &[u8]) -> bool {
    let start = compact_start(head);
    start.starts_with("{\"base_code\":{") && start.contains("\"magic\":\"pir\"")
}

/// Whether it is what Python prints for a program, which cannot be read back.
pub(super) fn is_listing(head: &[u8]) -> bool {
    compact_start(head).starts_with("{//block")
}

/// The start of a text, without comments and white space.
fn compact_start(head: &[u8]) -> String {
    without_byte_order_mark(head)
        .split(|byte| *byte == b'\n')
        .flat_map(|line| line.iter().take_while(|byte| **byte != b'#'))
        .filter(|byte| !byte.is_ascii_whitespace())
        .take(START_CHARACTERS)
        .map(|byte| char::from(*byte))
        .collect()
}

/// A saved tensor begins with the version 0 in four bytes, and its number of LoD levels in eight.
pub(super) fn is_tensors(head: &[u8]) -> bool {
    let Some((levels, rest)) = head.strip_prefix(&[0; 4]).and_then(split_number) else {
        return false;
    };
    match levels {
        0 => is_description(rest),
        1..=MAX_LOD_LEVELS => is_lod_level(rest),
        _ => false,
    }
}

/// A description has the version 0, a short length, and then the protobuf key of the element type.
fn is_description(bytes: &[u8]) -> bool {
    matches!(bytes, [0, 0, 0, 0, 2..=255, 0, 0, 0, 0x08, ..])
}

/// A level has its size in bytes, and then offsets of eight bytes, of which the first is 0.
fn is_lod_level(bytes: &[u8]) -> bool {
    split_number(bytes).is_some_and(|(size, offsets)| {
        (1..=u32::MAX.into()).contains(&size) && size % 8 == 0 && offsets.starts_with(&[0; 8])
    })
}

fn split_number(bytes: &[u8]) -> Option<(u64, &[u8])> {
    let (number, rest) = bytes.split_first_chunk()?;
    Some((u64::from_le_bytes(*number), rest))
}
