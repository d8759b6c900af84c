//! Tells Paddle's files, which have no magic number, by their first bytes. Depends on no reader.

/// `name` is the file's, in lower case.
pub(crate) fn is_program(head: &[u8], name: &str) -> bool {
    let is_named = name == "__model__" || name.ends_with(".pdmodel");
    is_named
        || is_binary_program(head)
        || is_text_program(head)
        || is_json_program(head)
        || is_listing(head)
}

/// A block and its length, then the index 0 and the parent -1.
pub(crate) fn is_binary_program(head: &[u8]) -> bool {
    let [0x0a, rest @ ..] = head else {
        return false;
    };
    let length_end = rest.iter().take(5).position(|byte| *byte < 0x80);
    length_end.is_some_and(|end| rest[end + 1..].starts_with(b"\x08\x00\x10\xff\xff\xff\xff"))
}

pub(crate) fn is_text_program(head: &[u8]) -> bool {
    let start = squeezed(head);
    start.strip_prefix("blocks").is_some_and(|rest| {
        rest.trim_start_matches([':', '['])
            .strip_prefix(['{', '<'])
            .is_some_and(|rest| rest.starts_with("idx:"))
    })
}

pub(crate) fn is_json_program(head: &[u8]) -> bool {
    let start = squeezed(head);
    start.starts_with("{\"base_code\":{") && start.contains("\"magic\":\"pir\"")
}

/// What Python prints for a program.
pub(crate) fn is_listing(head: &[u8]) -> bool {
    squeezed(head).starts_with("{//block")
}

/// The start of a text, without comments and white space.
fn squeezed(head: &[u8]) -> String {
    let lines = head
        .strip_prefix(b"\xef\xbb\xbf")
        .unwrap_or(head)
        .split(|byte| *byte == b'\n');
    let bytes = lines.flat_map(|line| line.iter().take_while(|byte| **byte != b'#'));
    bytes
        .filter(|byte| !byte.is_ascii_whitespace())
        .take(100)
        .map(|byte| char::from(*byte))
        .collect()
}

/// The version 0 and the number of LoD levels; then the first level, or else the tensor's description.
pub(crate) fn is_tensors(head: &[u8]) -> bool {
    match *head {
        [
            0,
            0,
            0,
            0,
            0,
            0,
            0,
            0,
            0,
            0,
            0,
            0,
            0,
            0,
            0,
            0,
            2..=255,
            0,
            0,
            0,
            0x08,
            ..,
        ] => true,
        [
            0,
            0,
            0,
            0,
            1..=16,
            0,
            0,
            0,
            0,
            0,
            0,
            0,
            a,
            b,
            c,
            d,
            0,
            0,
            0,
            0,
            0,
            0,
            0,
            0,
            0,
            0,
            0,
            0,
            ..,
        ] => a % 8 == 0 && [a, b, c, d] != [0; 4],
        _ => false,
    }
}
