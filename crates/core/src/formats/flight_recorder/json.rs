//! Reads a JSON dump into the same values as a pickle.

use crate::formats::pickle::{self, Tree, Value};
use crate::source::json::{Fault, skip_blanks, text_of, unquoted, value_end};

/// Builds the values of the text's first document in `tree`, and gives the outermost.
pub(super) fn parse(text: &[u8], tree: &mut Tree) -> Result<Value, pickle::Fault> {
    let mut values = Vec::new();
    // For each container that is open, this has where its items begin among the values.
    let mut starts = Vec::new();
    let mut offset = 0;
    loop {
        offset = skip_blanks(text, offset);
        let byte = *text.get(offset).ok_or(pickle::Fault::CutShort)?;
        let mut end = offset + 1;
        match byte {
            b',' | b':' => {}
            b'{' | b'[' => {
                tree.count_value()?;
                starts.push(values.len());
            }
            b'}' | b']' => {
                let start = starts.pop().ok_or(pickle::Fault::BrokenAt(offset))?;
                let items = tree.add_container(&values[start..]);
                values.truncate(start);
                let container = match byte {
                    b'}' => Value::Dict(items),
                    _ => Value::List(items),
                };
                if starts.is_empty() {
                    return Ok(container);
                }
                values.push(container);
            }
            _ => {
                end = match value_end(text, offset) {
                    Ok(end) if end > offset => end,
                    Err(Fault::Short) => return Err(pickle::Fault::CutShort),
                    _ => return Err(pickle::Fault::BrokenAt(offset)),
                };
                tree.count_value()?;
                values.push(scalar(&text[offset..end], tree));
            }
        }
        offset = end;
    }
}

fn scalar(written: &[u8], tree: &mut Tree) -> Value {
    match written {
        b"true" => Value::Bool(true),
        b"false" => Value::Bool(false),
        [b'"', ..] if written.contains(&b'\\') => tree.add_text(text_of(written).as_bytes()),
        [b'"', ..] => tree.add_text(unquoted(written)),
        _ => {
            let digits = str::from_utf8(written).unwrap_or_default();
            digits.parse().map_or(Value::Nothing, Value::Integer)
        }
    }
}
