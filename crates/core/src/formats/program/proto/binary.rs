//! Protobuf's wire format, in both directions.

use prost::encoding::{decode_varint, encode_varint};

use super::schema::{Kind, Schema, field};
use super::{Budget, Message, Value};

const VARINT: u64 = 0;
const FIXED_64: u64 = 1;
const DELIMITED: u64 = 2;
const FIXED_32: u64 = 5;
pub(crate) const FIELD_NUMBERS: std::ops::Range<u64> = 1..1 << 29;

pub(crate) fn decode(bytes: &[u8], schema: Schema) -> Result<Message, String> {
    let mut decoder = Decoder {
        field_start: 0,
        budget: Budget::default(),
    };
    decoder
        .message(bytes, bytes.len(), schema)
        .map_err(|cause| format!("at byte {}, {cause}", decoder.field_start))
}

struct Decoder {
    field_start: usize,
    budget: Budget,
}

impl Decoder {
    /// `end` is the offset in the file at which `bytes` end.
    fn message(&mut self, mut bytes: &[u8], end: usize, schema: Schema) -> Result<Message, String> {
        let mut fields = Vec::new();
        while !bytes.is_empty() {
            self.field_start = end - bytes.len();
            self.budget.spend()?;
            let key = varint(&mut bytes)?;
            if !FIELD_NUMBERS.contains(&(key >> 3)) {
                return Err("there is no valid field number".into());
            }
            let (number, wire) = ((key >> 3) as u32, key & 7);
            let known = field(schema, number);
            let (name, kind) = (
                known.map_or("a field", |known| known.0),
                known.map(|known| known.1),
            );
            if wire != DELIMITED {
                if kind.is_some_and(|kind| wire_of(kind) != wire) {
                    return Err(format!("{name} has a value of the wrong type"));
                }
                fields.push((number, scalar(&mut bytes, wire, kind)?));
                continue;
            }
            let length = varint(&mut bytes)?;
            let mut content = usize::try_from(length)
                .ok()
                .and_then(|length| bytes.split_off(..length))
                .ok_or_else(|| {
                    format!(
                        "{name} is cut short: it needs {length} bytes and has {}",
                        bytes.len()
                    )
                })?;
            match kind {
                Some(Kind::Nested(inner)) => {
                    fields.push((
                        number,
                        Value::Message(self.message(content, end - bytes.len(), inner)?),
                    ));
                }
                Some(Kind::Text) | None => fields.push((number, Value::Bytes(content.into()))),
                Some(packed) => {
                    while !content.is_empty() {
                        self.budget.spend()?;
                        fields.push((number, scalar(&mut content, wire_of(packed), kind)?));
                    }
                }
            }
        }
        Ok(Message(fields))
    }
}

fn wire_of(kind: Kind) -> u64 {
    match kind {
        Kind::Bool | Kind::Int32 | Kind::Int64 | Kind::Enum(_) => VARINT,
        Kind::Float => FIXED_32,
        Kind::Double => FIXED_64,
        Kind::Text | Kind::Nested(_) => DELIMITED,
    }
}

fn varint(bytes: &mut &[u8]) -> Result<u64, String> {
    decode_varint(bytes).map_err(|_| "a number is cut short or too long".into())
}

fn fixed<const BYTES: usize>(bytes: &mut &[u8]) -> Result<[u8; BYTES], String> {
    let (first, rest) = bytes.split_first_chunk().ok_or("a number is cut short")?;
    *bytes = rest;
    Ok(*first)
}

fn scalar(bytes: &mut &[u8], wire: u64, kind: Option<Kind>) -> Result<Value, String> {
    Ok(match (wire, kind) {
        (VARINT, Some(Kind::Bool)) => Value::Varint((varint(bytes)? != 0).into()),
        (VARINT, Some(Kind::Int32 | Kind::Enum(_))) => {
            Value::Varint(i64::from(varint(bytes)? as i32) as u64)
        }
        (VARINT, _) => Value::Varint(varint(bytes)?),
        (FIXED_32, _) => Value::Fixed32(u32::from_le_bytes(fixed(bytes)?)),
        (FIXED_64, _) => Value::Fixed64(u64::from_le_bytes(fixed(bytes)?)),
        _ => {
            return Err(format!(
                "a field has the wire type {wire}, which Paddle does not use"
            ));
        }
    })
}

pub(crate) fn encode(message: &Message) -> Vec<u8> {
    let mut out = Vec::new();
    for (number, value) in &message.0 {
        let (wire, prefix, content): (_, _, &[u8]) = match value {
            Value::Varint(bits) => (VARINT, Some(*bits), &[]),
            Value::Fixed32(bits) => (FIXED_32, None, &bits.to_le_bytes()),
            Value::Fixed64(bits) => (FIXED_64, None, &bits.to_le_bytes()),
            Value::Bytes(bytes) => (DELIMITED, None, bytes),
            Value::Message(inner) => (DELIMITED, None, &encode(inner)),
        };
        encode_varint(u64::from(*number) << 3 | wire, &mut out);
        if let Some(prefix) = prefix.or((wire == DELIMITED).then_some(content.len() as u64)) {
            encode_varint(prefix, &mut out);
        }
        out.extend_from_slice(content);
    }
    out
}
