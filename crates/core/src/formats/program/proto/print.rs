//! Writes protobuf's text format, laid out as Python's protobuf does.

use super::schema::{Kind, PROGRAM, Schema, field};
use super::{Message, Value};
use crate::formats::program::types::{Dialect, name_in};

pub(crate) fn to_text(program: &Message, dialect: Dialect) -> String {
    let mut text = String::new();
    write(program, PROGRAM, dialect, "", &mut text);
    text
}

fn write(message: &Message, schema: Schema, dialect: Dialect, indent: &str, text: &mut String) {
    for (number, value) in &message.0 {
        let known = field(schema, *number);
        let name = known.map_or_else(
            || number.to_string(),
            |(name, _)| dialect.spell(name).into(),
        );
        match (value, known.map(|(_, kind)| kind)) {
            (Value::Message(inner), Some(Kind::Nested(schema))) => {
                *text += &format!("{indent}{name} {{\n");
                write(inner, schema, dialect, &format!("{indent}  "), text);
                *text += &format!("{indent}}}\n");
            }
            (_, kind) => {
                *text += &format!("{indent}{name}: {}\n", on_one_line(value, kind, dialect))
            }
        }
    }
}

/// Without a kind, the spelling tells the wire type.
pub(crate) fn on_one_line(value: &Value, kind: Option<Kind>, dialect: Dialect) -> String {
    match (value, kind) {
        (Value::Varint(bits), None) => bits.to_string(),
        (Value::Fixed32(bits), None) => format!("0x{bits:08x}"),
        (Value::Fixed64(bits), None) => format!("0x{bits:016x}"),
        (Value::Varint(bits), Some(Kind::Bool)) => (*bits != 0).to_string(),
        (Value::Varint(bits), Some(Kind::Enum(names)))
            if let Some(name) = name_in(names, *bits as i64) =>
        {
            dialect.spell(name).into()
        }
        (Value::Varint(bits), _) => (*bits as i64).to_string(),
        (Value::Fixed32(bits), _) => float(single(f32::from_bits(*bits)), bits >> 31 == 1),
        (Value::Fixed64(bits), _) => float(f64::from_bits(*bits), bits >> 63 == 1),
        (Value::Bytes(bytes), _) => quoted_string(bytes),
        (Value::Message(inner), _) => {
            let schema = if let Some(Kind::Nested(schema)) = kind {
                schema
            } else {
                &[]
            };
            let mut text = String::new();
            write(inner, schema, dialect, "", &mut text);
            format!(
                "{{ {} }}",
                text.split_whitespace().collect::<Vec<_>>().join(" ")
            )
        }
    }
}

/// The double with the fewest digits that narrows to this float again, as readers of the text narrow it.
fn single(value: f32) -> f64 {
    format!("{value:e}")
        .parse()
        .ok()
        .filter(|short: &f64| *short as f32 == value)
        .unwrap_or(value.into())
}

fn float(value: f64, is_negative: bool) -> String {
    if value.is_nan() {
        return if is_negative { "-nan" } else { "nan" }.into();
    }
    let text = format!("{value:?}");
    match text
        .split_once('e')
        .and_then(|(digits, exponent)| Some((digits, exponent.parse::<i32>().ok()?)))
    {
        Some((digits, exponent)) => format!("{digits}e{exponent:+03}"),
        None => text,
    }
}

fn quoted_string(bytes: &[u8]) -> String {
    let mut text = String::from('"');
    for &byte in bytes {
        match byte {
            b' '..=b'~' | b'\n' | b'\r' | b'\t' => text.extend(byte.escape_ascii().map(char::from)),
            _ => text += &format!("\\{byte:03o}"),
        }
    }
    text + "\""
}

/// What the text form cannot say in a way that Paddle reads back.
#[derive(Default)]
pub(crate) struct Oddities {
    pub unknown_fields: usize,
    pub first_unknown: String,
    pub has_nan_payload: bool,
}

impl Oddities {
    pub(crate) fn of(program: &Message) -> Self {
        let mut oddities = Self::default();
        oddities.visit(program, PROGRAM, "the program");
        oddities
    }

    fn visit(&mut self, message: &Message, schema: Schema, place: &str) {
        for (number, value) in &message.0 {
            match (value, field(schema, *number)) {
                (_, None) => {
                    if self.unknown_fields == 0 {
                        self.first_unknown = format!("number {number} in {place}");
                    }
                    self.unknown_fields += 1;
                }
                (Value::Message(inner), Some((name, Kind::Nested(schema)))) => {
                    self.visit(inner, schema, name)
                }
                (Value::Fixed32(bits), _) => {
                    self.has_nan_payload |= f32::from_bits(*bits).is_nan() && bits << 10 != 0
                }
                (Value::Fixed64(bits), _) => {
                    self.has_nan_payload |= f64::from_bits(*bits).is_nan() && bits << 13 != 0
                }
                _ => {}
            }
        }
    }
}
