//! The numbers in a tensor's bytes.

use super::types::Type;

#[derive(Clone, Copy)]
pub(crate) struct Codec {
    /// The bytes of one element.
    pub width: usize,
    /// Appends the numbers of whole elements. A complex element gives two.
    pub decode: fn(&[u8], &mut Vec<f64>),
}

impl Codec {
    pub(crate) fn of(element: Type) -> Option<Self> {
        macro_rules! codec {
            ($width:literal, $stored:ty, $convert:expr) => {
                Self {
                    width: $width,
                    decode: |bytes, numbers| {
                        let stored = bytes
                            .as_chunks()
                            .0
                            .iter()
                            .map(|bytes| <$stored>::from_le_bytes(*bytes));
                        numbers.extend(stored.map($convert));
                    },
                }
            };
        }
        Some(match element.element_name().as_str() {
            "bool" | "uint8" => codec!(1, u8, f64::from),
            "int8" => codec!(1, i8, f64::from),
            "int16" => codec!(2, i16, f64::from),
            "uint16" => codec!(2, u16, f64::from),
            "int32" => codec!(4, i32, f64::from),
            "uint32" => codec!(4, u32, f64::from),
            "int64" => codec!(8, i64, |number| number as f64),
            "uint64" | "size_t" => codec!(8, u64, |number| number as f64),
            "float8_e4m3fn" => codec!(1, u8, e4m3),
            "float8_e5m2" => codec!(1, u8, |bits| half(u16::from(bits) << 8)),
            "float16" => codec!(2, u16, half),
            "bfloat16" => codec!(2, u16, |bits| f64::from(f32::from_bits(
                u32::from(bits) << 16
            ))),
            "float32" => codec!(4, f32, f64::from),
            "float64" => codec!(8, f64, f64::from),
            "complex64" => codec!(8, f32, f64::from),
            "complex128" => codec!(16, f64, f64::from),
            _ => return None,
        })
    }
}

/// A normal number moves into the bits of a double, with the other bias.
fn half(bits: u16) -> f64 {
    let magnitude = match bits & 0x7fff {
        0x7c00 => f64::INFINITY,
        0x7c01.. => f64::NAN,
        small @ ..0x0400 => f64::from(small) / f64::from(1 << 24),
        normal => f64::from_bits((u64::from(normal) << 42) + ((1023 - 15) << 52)),
    };
    if bits >> 15 == 1 {
        -magnitude
    } else {
        magnitude
    }
}

/// It has no infinity. Its bits fit those of a half, whose bias is larger by 8.
fn e4m3(bits: u8) -> f64 {
    if bits & 0x7f == 0x7f {
        f64::NAN
    } else {
        256.0 * half(u16::from(bits & 0x80) << 8 | u16::from(bits & 0x7f) << 7)
    }
}
