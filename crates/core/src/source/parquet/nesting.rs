//! Measures how deep a Parquet file's schema is, since the library follows it by recursion.
//!
//! The metadata is in Thrift's compact protocol, and has the schema as a flat list of elements.

use super::encodings::{take_number, take_signed};

// The numbers of two fields in parquet.thrift.
const SCHEMA: i64 = 2;
const NUM_CHILDREN: i64 = 5;

// Thrift's types.
const STOP: u8 = 0;
const TRUE: u8 = 1;
const FALSE: u8 = 2;
const BYTE: u8 = 3;
const I16: u8 = 4;
const I64: u8 = 6;
const BINARY: u8 = 8;
const STRUCT: u8 = 12;

/// A list's header has this for its length if the length follows.
const LONG_LIST: u8 = 15;
/// An element has no more structs inside each other than this.
const MAX_STRUCTS: u32 = 16;

/// The most groups that lie inside each other, or `None` if the schema is damaged.
pub(super) fn schema_depth(mut metadata: &[u8]) -> Option<usize> {
    let bytes = &mut metadata;
    let mut id = 0;
    loop {
        let kind = take_field(bytes, &mut id)?;
        if id == SCHEMA {
            break;
        }
        skip(bytes, kind, MAX_STRUCTS)?;
    }
    let elements = match bytes.split_off_first()? >> 4 {
        LONG_LIST => take_number(bytes)?,
        length => length.into(),
    };
    // For each open group, this has the children that are still to come.
    let mut open: Vec<i64> = Vec::new();
    let mut deepest = 0;
    for _ in 0..elements {
        while open.pop_if(|children| *children <= 0).is_some() {}
        if let Some(siblings) = open.last_mut() {
            *siblings -= 1;
        }
        deepest = deepest.max(open.len());
        open.push(take_children(bytes)?);
    }
    Some(deepest)
}

/// Takes an element, and gives the number of its children.
fn take_children(bytes: &mut &[u8]) -> Option<i64> {
    let mut id = 0;
    let mut children = 0;
    loop {
        match take_field(bytes, &mut id)? {
            STOP => return Some(children),
            _ if id == NUM_CHILDREN => children = take_signed(bytes)?,
            kind => skip(bytes, kind, MAX_STRUCTS)?,
        }
    }
}

/// Takes a field's header, moves `id` on to its number, and gives its type.
fn take_field(bytes: &mut &[u8], id: &mut i64) -> Option<u8> {
    let header = bytes.split_off_first()?;
    let kind = header & 0xf;
    match header >> 4 {
        _ if kind == STOP => {}
        0 => *id = take_signed(bytes)?,
        step => *id = id.checked_add(step.into())?,
    }
    Some(kind)
}

/// It knows only the types that a schema has.
fn skip(bytes: &mut &[u8], kind: u8, structs_left: u32) -> Option<()> {
    match kind {
        TRUE | FALSE => Some(()),
        BYTE => bytes.split_off_first().map(drop),
        I16..=I64 => take_number(bytes).map(drop),
        BINARY => {
            let length = take_number(bytes)?.try_into().ok()?;
            bytes.split_off(..length).map(drop)
        }
        STRUCT => loop {
            match take_field(bytes, &mut 0)? {
                STOP => return Some(()),
                inner => skip(bytes, inner, structs_left.checked_sub(1)?)?,
            }
        },
        _ => None,
    }
}
