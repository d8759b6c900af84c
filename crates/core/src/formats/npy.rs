//! NumPy's array file: a magic, a version, a Python dict, and the values.
//!
//! Both bucket arrays and predictions come in it. The dict is matched and not parsed, so a forged
//! one costs no more than its length.

use std::io::Write;

use half::f16;

use crate::common::pattern::{parsed, pattern};
use crate::source::{Problem, lossy};

pub(super) const MAGIC: &[u8] = b"\x93NUMPY";

/// A character of NumPy's strings takes this many bytes.
const CHARACTER_BYTES: usize = 4;

pub(super) struct Array<'a> {
    /// The dimensions other than 1, with the one that changes fastest in the file last.
    pub shape: Vec<usize>,
    /// The parts of each item. A plain array has one, without a name.
    pub fields: Vec<Field>,
    item_bytes: usize,
    /// It may end early.
    data: &'a [u8],
}

pub(super) struct Field {
    pub name: String,
    /// Its position among the bytes of an item.
    offset: usize,
    kind: Kind,
    bytes: usize,
    is_big_endian: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Signed,
    /// Booleans are such too.
    Unsigned,
    Float,
    Bytes,
    Text,
}

pub(super) enum Value<'a> {
    Whole(i128),
    Float(f64),
    Bytes(&'a [u8]),
    Text(String),
}

pub(super) fn damaged() -> Problem {
    Problem::damaged("the NumPy file is cut short or damaged")
}

impl<'a> Array<'a> {
    /// Takes a whole file or its start.
    pub(super) fn parse(bytes: &'a [u8]) -> Result<Self, Problem> {
        let (header, data) = split_header(bytes).ok_or_else(damaged)?;
        let fields = fields_in(header)
            .ok_or_else(|| Problem::unsupported("its values are no plain numbers"))?;
        let array = Self {
            shape: shape_in(header).ok_or_else(damaged)?,
            item_bytes: fields.iter().map(|field| field.bytes).sum(),
            fields,
            data,
        };
        let mut sizes = array.shape.iter();
        let total = sizes.try_fold(array.item_bytes, |total, size| total.checked_mul(*size));
        total.map(|_| array).ok_or_else(damaged)
    }

    /// The number of items that the header promises.
    pub(super) fn len(&self) -> usize {
        self.shape.iter().product()
    }

    pub(super) fn is_whole(&self) -> bool {
        self.data.len() / self.item_bytes == self.len()
    }

    pub(super) fn has_half_floats(&self) -> bool {
        let mut fields = self.fields.iter();
        fields.any(|field| field.kind == Kind::Float && field.bytes == 2)
    }

    /// One field of the item at this position in the file, unless the file ends before it.
    pub(super) fn value(&self, item: usize, field: usize) -> Option<Value<'a>> {
        let field = &self.fields[field];
        let start = item * self.item_bytes + field.offset;
        Some(field.decode(self.data.get(start..)?.get(..field.bytes)?))
    }
}

impl Value<'_> {
    pub(super) fn number(&self) -> Option<f64> {
        match self {
            Self::Whole(whole) => Some(*whole as f64),
            Self::Float(float) => Some(*float),
            Self::Bytes(_) | Self::Text(_) => None,
        }
    }

    pub(super) fn to_cell(&self) -> Vec<u8> {
        let mut cell = Vec::new();
        // Writing to a vector cannot fail.
        let _ = match self {
            Self::Whole(whole) => write!(cell, "{whole}"),
            Self::Float(float) => write!(cell, "{float:?}"),
            Self::Bytes(bytes) => cell.write_all(bytes),
            Self::Text(text) => cell.write_all(text.as_bytes()),
        };
        cell
    }
}

/// The header and the data. Version 1 gives the header's length in two bytes, and others in four.
fn split_header(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let (length, rest) = match bytes.strip_prefix(MAGIC)? {
        [1, _, a, b, rest @ ..] => (u32::from_le_bytes([*a, *b, 0, 0]), rest),
        [2 | 3, _, a, b, c, d, rest @ ..] => (u32::from_le_bytes([*a, *b, *c, *d]), rest),
        _ => return None,
    };
    rest.split_at_checked(length as usize)
}

fn shape_in(header: &[u8]) -> Option<Vec<usize>> {
    // Python 2 writes an `L` after each size.
    let found = pattern!(r"'shape': *\(([\d, L]*)\)").captures(header)?;
    let mut shape: Vec<usize> = lossy(&found[1])
        .split([',', ' ', 'L'])
        .filter_map(|size| size.parse().ok())
        .filter(|size| *size != 1)
        .collect();
    if pattern!("'fortran_order': *True").is_match(header) {
        shape.reverse();
    }
    Some(shape)
}

/// The type is one text such as `<f4`, or a list with a name and such a text for each field.
fn fields_in(header: &[u8]) -> Option<Vec<Field>> {
    if let Some(found) = pattern!(r"'descr': *'([^']*)'").captures(header) {
        return Some(vec![Field::new(b"", &found[1], 0)?]);
    }
    let list = pattern!(r"'descr': *\[((?:\('[^']*', *'[^']*'\),? *)+)\]").captures(header)?;
    let mut fields = Vec::new();
    let mut offset: usize = 0;
    for found in pattern!(r"\('([^']*)', *'([^']*)'\)").captures_iter(&list[1]) {
        let field = Field::new(&found[1], &found[2], offset)?;
        offset = offset.checked_add(field.bytes)?;
        fields.push(field);
    }
    Some(fields)
}

impl Field {
    fn new(name: &[u8], description: &[u8], offset: usize) -> Option<Self> {
        let found = pattern!(r"^([<>|=])([a-zA-Z])([1-9]\d{0,3})$").captures(description)?;
        let (_, [order, kind, size]) = found.extract();
        let size: usize = parsed(size)?;
        let (kind, bytes) = match (kind, size) {
            (b"i", 1 | 2 | 4 | 8) => (Kind::Signed, size),
            (b"u" | b"b", 1 | 2 | 4 | 8) => (Kind::Unsigned, size),
            (b"f", 2 | 4 | 8) => (Kind::Float, size),
            (b"S", _) => (Kind::Bytes, size),
            (b"U", _) => (Kind::Text, size * CHARACTER_BYTES),
            _ => return None,
        };
        Some(Self {
            name: lossy(name).into(),
            offset,
            kind,
            bytes,
            is_big_endian: order == b">",
        })
    }

    /// The bits of at most eight bytes.
    fn bits(&self, bytes: &[u8]) -> u64 {
        let mut word = [0; 8];
        word[..bytes.len()].copy_from_slice(bytes);
        if self.is_big_endian {
            word[..bytes.len()].reverse();
        }
        u64::from_le_bytes(word)
    }

    /// A string is filled up with zeros.
    fn decode<'a>(&self, bytes: &'a [u8]) -> Value<'a> {
        match self.kind {
            Kind::Float => Value::Float(match (self.bits(bytes), self.bytes) {
                (bits, 2) => f16::from_bits(bits as u16).to_f64(),
                (bits, 4) => f32::from_bits(bits as u32).into(),
                (bits, _) => f64::from_bits(bits),
            }),
            Kind::Unsigned => Value::Whole(self.bits(bytes).into()),
            Kind::Signed => {
                // Shifting there and back extends the sign.
                let unused = 64 - 8 * self.bytes;
                Value::Whole((((self.bits(bytes) << unused) as i64) >> unused).into())
            }
            Kind::Bytes => Value::Bytes(bytes.split(|byte| *byte == 0).next().unwrap_or(bytes)),
            Kind::Text => {
                let codes = bytes
                    .chunks(CHARACTER_BYTES)
                    .map(|code| self.bits(code) as u32);
                let codes = codes.take_while(|code| *code != 0);
                Value::Text(codes.filter_map(char::from_u32).collect())
            }
        }
    }
}

#[cfg(test)]
pub(super) fn file(header: &str, data: &[u8]) -> Vec<u8> {
    let length = (header.len() as u16).to_le_bytes();
    [MAGIC, &[1, 0], &length, header.as_bytes(), data].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn byte_orders_signs_and_the_sizes_of_python_2_are_read() {
        let header = "{'descr': '>i2', 'fortran_order': True, 'shape': (1L, 2L), }";
        let bytes = file(header, &[1, 0, 255, 254]);
        let array = Array::parse(&bytes).unwrap();
        assert_eq!(array.shape, [2]);
        let numbers = [0, 1].map(|item| array.value(item, 0).unwrap().number());
        assert_eq!(numbers, [Some(256.0), Some(-2.0)]);
    }

    #[test]
    fn a_record_has_booleans_half_floats_and_strings() {
        let header = "{'descr': [('y', '|b1'), ('p', '<f2'), ('id', '<U2')], 'shape': (1,), }";
        let bytes = file(header, &[1, 0x00, 0x3a, b'a', 0, 0, 0, 0, 0, 0, 0]);
        let array = Array::parse(&bytes).unwrap();
        let cells = [0, 1, 2].map(|field| array.value(0, field).unwrap().to_cell());
        assert_eq!(cells, [&b"1"[..], b"0.75", b"a"]);
    }

    #[test]
    fn a_forged_header_is_refused() {
        let huge_shape = "{'descr': '<f8', 'shape': (4294967295, 4294967295, 4294967295)}";
        let huge_header = [MAGIC, &[2, 0], &[255; 4]].concat();
        for bytes in [
            file(huge_shape, &[0; 8]),
            file(&"[".repeat(60_000), &[]),
            huge_header,
        ] {
            assert!(Array::parse(&bytes).is_err());
        }
    }
}
