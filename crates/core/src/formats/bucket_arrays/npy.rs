//! Bucket arrays in NumPy's array file: a magic, a version, a Python dict, and the values.
//!
//! The dict is matched and not parsed, so a forged one costs no more than its length.

use strum::VariantNames;

use super::{Arrays, MIN_BUCKETS, Meaning, Variable};
use crate::common::pattern::pattern;
use crate::source::{Problem, lossy};

pub(super) const MAGIC: &[u8] = b"\x93NUMPY";

/// Reads one variable, which the file's name must tell, or both arrays of buckets side by side.
pub(super) fn read(bytes: &[u8], by_name: Option<Meaning>) -> Result<Arrays, Problem> {
    let Array { shape, mut values } = Array::parse(bytes)?;
    let mut arrays = Arrays::default();
    match (&shape[..], by_name) {
        ([] | [_], Some(meaning)) => arrays.set(meaning, values),
        (&[2, buckets], _) if buckets >= MIN_BUCKETS => {
            *arrays.get_mut(Variable::StatNeg) = values.split_off(buckets);
            *arrays.get_mut(Variable::StatPos) = values;
        }
        (&[buckets, 2], _) if buckets >= MIN_BUCKETS => {
            for pair in values.chunks(2) {
                arrays.get_mut(Variable::StatPos).push(pair[0]);
                arrays.get_mut(Variable::StatNeg).push(pair[1]);
            }
        }
        _ => {
            let names = Variable::VARIANTS.join(", ");
            return Err(Problem::unsupported(format!(
                "its name does not say which of Paddle's arrays it is ({names})"
            )));
        }
    }
    Ok(arrays)
}

struct Array {
    /// The dimensions other than 1, with the one that changes fastest in `values` last.
    shape: Vec<usize>,
    values: Vec<f64>,
}

impl Array {
    fn parse(bytes: &[u8]) -> Result<Self, Problem> {
        let damaged = || Problem::damaged("the NumPy file is cut short or damaged");
        let (header, data) = split_header(bytes).ok_or_else(damaged)?;
        let element = Element::from_header(header)
            .ok_or_else(|| Problem::unsupported("its values are no plain numbers"))?;
        let shape = shape_in(header).ok_or_else(damaged)?;
        let count = shape
            .iter()
            .try_fold(1usize, |count, size| count.checked_mul(*size));
        if count != Some(data.len() / element.size) {
            return Err(damaged());
        }
        let values = data
            .chunks_exact(element.size)
            .map(|bytes| element.decode(bytes))
            .collect::<Option<_>>()
            .ok_or_else(|| Problem::unsupported("16-bit floats cannot hold counts"))?;
        Ok(Self { shape, values })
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

/// The type of an array's values.
struct Element {
    kind: Kind,
    /// The bytes of one value.
    size: usize,
    is_big_endian: bool,
}

enum Kind {
    Signed,
    Unsigned,
    Float,
}

impl Element {
    fn from_header(header: &[u8]) -> Option<Self> {
        let found = pattern!(r"'descr': *'([<>|=])([iuf])([1248])'").captures(header)?;
        let (_, [order, kind, size]) = found.extract();
        Some(Self {
            kind: match kind {
                b"i" => Kind::Signed,
                b"u" => Kind::Unsigned,
                _ => Kind::Float,
            },
            size: usize::from(size[0] - b'0'),
            is_big_endian: order == b">",
        })
    }

    /// Gives `None` for a float of less than 32 bits.
    fn decode(&self, bytes: &[u8]) -> Option<f64> {
        let mut word = [0; 8];
        word[..self.size].copy_from_slice(bytes);
        if self.is_big_endian {
            word[..self.size].reverse();
        }
        let bits = u64::from_le_bytes(word);
        match self.kind {
            Kind::Float if self.size == 8 => Some(f64::from_bits(bits)),
            Kind::Float if self.size == 4 => Some(f32::from_bits(bits as u32).into()),
            Kind::Float => None,
            Kind::Unsigned => Some(bits as f64),
            Kind::Signed => {
                // Shifting there and back extends the sign.
                let unused = 64 - 8 * self.size;
                Some((((bits << unused) as i64) >> unused) as f64)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn file(header: &str, data: &[u8]) -> Vec<u8> {
        let length = (header.len() as u16).to_le_bytes();
        [MAGIC, &[1, 0], &length, header.as_bytes(), data].concat()
    }

    #[test]
    fn byte_orders_signs_and_the_sizes_of_python_2_are_read() {
        let header = "{'descr': '>i2', 'fortran_order': True, 'shape': (1L, 2L), }";
        let array = Array::parse(&file(header, &[1, 0, 255, 254])).unwrap();
        assert_eq!(array.shape, [2]);
        assert_eq!(array.values, [256.0, -2.0]);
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
