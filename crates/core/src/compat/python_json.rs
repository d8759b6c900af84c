//! JSON as Python's `json.dumps` writes it, since other scripts cut it up as text.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};

/// An object on one line. It must hold no list.
pub(super) fn dumps(object: &impl Serialize) -> String {
    let mut line = Vec::new();
    object
        .serialize(&mut Serializer::with_formatter(&mut line, PythonStyle))
        .expect("every key is a string");
    String::from_utf8_lossy(&line).into()
}

/// Puts a space after each comma and colon of an object, and escapes all but printable ASCII.
struct PythonStyle;

impl Formatter for PythonStyle {
    fn begin_object_key<W: Write + ?Sized>(
        &mut self,
        out: &mut W,
        is_first: bool,
    ) -> io::Result<()> {
        if is_first {
            Ok(())
        } else {
            out.write_all(b", ")
        }
    }

    fn begin_object_value<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        out.write_all(b": ")
    }

    fn write_string_fragment<W: Write + ?Sized>(
        &mut self,
        out: &mut W,
        text: &str,
    ) -> io::Result<()> {
        for unit in text.encode_utf16() {
            match u8::try_from(unit) {
                Ok(byte @ b' '..=b'~') => out.write_all(&[byte])?,
                _ => write!(out, "\\u{unit:04x}")?,
            }
        }
        Ok(())
    }
}
