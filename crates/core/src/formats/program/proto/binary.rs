//! Protobuf's wire format, in both directions.

use prost::encoding::{WireType, decode_key, decode_varint, encode_key, encode_varint};

use super::message::{Message, Value};
use super::schema::{self, Kind, Schema};
use crate::formats::program::model::check_value_count;
use crate::formats::program::prefixed;
use crate::source::Problem;

pub(super) fn decode(bytes: &[u8], schema: Schema) -> Result<Message, Problem> {
    let mut decoder = Decoder::default();
    decoder
        .message(bytes, bytes.len(), schema)
        .map_err(|cause| prefixed(format!("at byte {}, ", decoder.field_start), cause))
}

#[derive(Default)]
struct Decoder {
    /// The offset in the file of the field that is being read.
    field_start: usize,
    value_count: usize,
}

impl Decoder {
    fn count_value(&mut self) -> Result<(), Problem> {
        self.value_count += 1;
        check_value_count(self.value_count)
    }

    /// `end` is the offset in the file at which `bytes` end.
    fn message(
        &mut self,
        mut bytes: &[u8],
        end: usize,
        schema: Schema,
    ) -> Result<Message, Problem> {
        let mut fields = Vec::new();
        while !bytes.is_empty() {
            self.field_start = end - bytes.len();
            self.count_value()?;
            let (number, wire_type) = decode_key(&mut bytes)
                .map_err(|_| Problem::damaged("there is no valid field number and wire type"))?;
            let field = schema::by_number(schema, number);
            let name = field.map_or("a field", |field| field.name);
            let kind = field.map(|field| field.kind);
            if wire_type != WireType::LengthDelimited {
                if kind.is_some_and(|kind| wire_type_of(kind) != wire_type) {
                    let message = format!("{name} has a value of the wrong type");
                    return Err(Problem::damaged(message));
                }
                fields.push((number, scalar(&mut bytes, wire_type, kind)?));
                continue;
            }
            let mut content = delimited(&mut bytes, name)?;
            match kind {
                Some(Kind::Nested(schema)) => {
                    let inner = self.message(content, end - bytes.len(), schema)?;
                    fields.push((number, Value::Message(inner)));
                }
                Some(Kind::Text) | None => fields.push((number, Value::Bytes(content.into()))),
                Some(packed) => {
                    while !content.is_empty() {
                        self.count_value()?;
                        fields.push((number, scalar(&mut content, wire_type_of(packed), kind)?));
                    }
                }
            }
        }
        Ok(Message(fields))
    }
}

fn wire_type_of(kind: Kind) -> WireType {
    match kind {
        Kind::Bool | Kind::Int32 | Kind::Int64 | Kind::Enum(_) => WireType::Varint,
        Kind::Float => WireType::ThirtyTwoBit,
        Kind::Double => WireType::SixtyFourBit,
        Kind::Text | Kind::Nested(_) => WireType::LengthDelimited,
    }
}

fn varint(bytes: &mut &[u8]) -> Result<u64, Problem> {
    decode_varint(bytes).map_err(|_| Problem::damaged("a number is cut short or too long"))
}

fn fixed<const BYTES: usize>(bytes: &mut &[u8]) -> Result<[u8; BYTES], Problem> {
    let Some((first, rest)) = bytes.split_first_chunk() else {
        return Err(Problem::damaged("a number is cut short"));
    };
    *bytes = rest;
    Ok(*first)
}

/// Takes a length, and that many bytes, for the field called `name`.
fn delimited<'a>(bytes: &mut &'a [u8], name: &str) -> Result<&'a [u8], Problem> {
    let length = varint(bytes)?;
    let available = bytes.len();
    if length > available as u64 {
        let message = format!("{name} is cut short: it needs {length} bytes and has {available}");
        return Err(Problem::damaged(message));
    }
    let (content, rest) = bytes.split_at(length as usize);
    *bytes = rest;
    Ok(content)
}

fn scalar(bytes: &mut &[u8], wire_type: WireType, kind: Option<Kind>) -> Result<Value, Problem> {
    match wire_type {
        WireType::Varint => Ok(Value::Varint(narrowed(varint(bytes)?, kind))),
        WireType::ThirtyTwoBit => Ok(Value::Fixed32(u32::from_le_bytes(fixed(bytes)?))),
        WireType::SixtyFourBit => Ok(Value::Fixed64(u64::from_le_bytes(fixed(bytes)?))),
        _ => Err(Problem::damaged(format!(
            "a field has the wire type {}, which Paddle does not use",
            wire_type as u8
        ))),
    }
}

/// Cuts a varint down to its field's type, as protobuf does.
fn narrowed(bits: u64, kind: Option<Kind>) -> u64 {
    match kind {
        Some(Kind::Bool) => u64::from(bits != 0),
        Some(Kind::Int32 | Kind::Enum(_)) => i64::from(bits as i32) as u64,
        _ => bits,
    }
}

pub(super) fn encode(message: &Message) -> Vec<u8> {
    let mut out = Vec::new();
    for (number, value) in &message.0 {
        match value {
            Value::Varint(bits) => {
                encode_key(*number, WireType::Varint, &mut out);
                encode_varint(*bits, &mut out);
            }
            Value::Fixed32(bits) => {
                encode_key(*number, WireType::ThirtyTwoBit, &mut out);
                out.extend(bits.to_le_bytes());
            }
            Value::Fixed64(bits) => {
                encode_key(*number, WireType::SixtyFourBit, &mut out);
                out.extend(bits.to_le_bytes());
            }
            Value::Bytes(bytes) => encode_delimited(*number, bytes, &mut out),
            Value::Message(inner) => encode_delimited(*number, &encode(inner), &mut out),
        }
    }
    out
}

fn encode_delimited(number: u32, content: &[u8], out: &mut Vec<u8>) {
    encode_key(number, WireType::LengthDelimited, out);
    encode_varint(content.len() as u64, out);
    out.extend_from_slice(content);
}
