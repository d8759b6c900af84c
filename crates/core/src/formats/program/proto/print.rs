//! Writes protobuf's text format, laid out as Python's protobuf does.

use super::message::{Item, Value, View};
use super::schema::Kind;
use crate::formats::program::Dialect;

pub(super) fn format_message(message: View, dialect: Dialect) -> String {
    let mut text = String::new();
    write_message(message, dialect, "", &mut text);
    text
}

fn write_message(message: View, dialect: Dialect, indent: &str, text: &mut String) {
    for item in message.items() {
        let name = match item.field {
            Some(field) => dialect.translate(field.name).into(),
            None => item.number.to_string(),
        };
        if let Some(inner) = item.as_message() {
            *text += &format!("{indent}{name} {{\n");
            write_message(inner, dialect, &format!("{indent}  "), text);
            *text += &format!("{indent}}}\n");
        } else {
            *text += &format!("{indent}{name}: {}\n", format_value(item, dialect));
        }
    }
}

/// A value on one line. That of an unknown field is written so that its wire type can be told.
pub(super) fn format_value(item: Item, dialect: Dialect) -> String {
    match (item.value, item.kind()) {
        (Value::Varint(bits), None) => bits.to_string(),
        (Value::Fixed32(bits), None) => format!("0x{bits:08x}"),
        (Value::Fixed64(bits), None) => format!("0x{bits:016x}"),
        (Value::Varint(bits), Some(kind)) => format_integer(*bits as i64, kind, dialect),
        (Value::Fixed32(bits), Some(_)) => {
            let value = f32::from_bits(*bits);
            format_float(shortest_double(value), value.is_sign_negative())
        }
        (Value::Fixed64(bits), Some(_)) => {
            let value = f64::from_bits(*bits);
            format_float(value, value.is_sign_negative())
        }
        (Value::Bytes(bytes), _) => format_string(bytes),
        (Value::Message(_), _) => {
            let inner = item.as_message();
            let text = inner.map_or_else(String::new, |inner| format_message(inner, dialect));
            let words: Vec<&str> = text.split_whitespace().collect();
            format!("{{ {} }}", words.join(" "))
        }
    }
}

fn format_integer(number: i64, kind: Kind, dialect: Dialect) -> String {
    match kind {
        Kind::Bool => (number != 0).to_string(),
        Kind::Enum(names) if let Some(name) = names.name(number) => dialect.translate(name).into(),
        _ => number.to_string(),
    }
}

/// The double with the fewest digits that narrows to this float. Readers of the text parse a
/// double and then narrow it.
fn shortest_double(value: f32) -> f64 {
    match format!("{value:e}").parse::<f64>() {
        Ok(short) if short as f32 == value => short,
        _ => value.into(),
    }
}

/// Writes as Python's `repr` does. The sign is given apart, since a NaN may lose it in a cast.
fn format_float(value: f64, is_negative: bool) -> String {
    if value.is_nan() {
        return if is_negative { "-nan" } else { "nan" }.into();
    }
    let text = format!("{value:?}");
    if let Some((digits, exponent)) = text.split_once('e')
        && let Ok(exponent) = exponent.parse::<i32>()
    {
        return format!("{digits}e{exponent:+03}");
    }
    text
}

fn format_string(bytes: &[u8]) -> String {
    let mut text = String::from('"');
    for &byte in bytes {
        match byte {
            b' '..=b'~' | b'\n' | b'\r' | b'\t' => text.extend(byte.escape_ascii().map(char::from)),
            _ => text += &format!("\\{byte:03o}"),
        }
    }
    text + "\""
}
