//! The numbers in a tensor's bytes.

use half::{bf16, f16};

use crate::formats::program::Type;

/// How the elements of one type are read.
#[derive(Clone, Copy)]
pub(super) struct Codec {
    pub element_bytes: u64,
    /// Appends the numbers of whole elements. A complex element gives two.
    pub decode: fn(&[u8], &mut Vec<f64>),
}

/// A codec for elements of so many bytes, which hold little-endian numbers of the type `$stored`.
macro_rules! codec {
    ($element_bytes:literal, $stored:ty, $convert:expr) => {
        Codec {
            element_bytes: $element_bytes,
            decode: |bytes, numbers| {
                let (chunks, _) = bytes.as_chunks();
                let stored = chunks.iter().map(|chunk| <$stored>::from_le_bytes(*chunk));
                numbers.extend(stored.map($convert));
            },
        }
    };
}

impl Codec {
    /// Gives `None` for a type that holds no numbers.
    pub(super) fn new(element: Type) -> Option<Self> {
        Some(match element {
            Type::BOOL | Type::UINT8 => codec!(1, u8, f64::from),
            Type::INT8 => codec!(1, i8, f64::from),
            Type::INT16 => codec!(2, i16, f64::from),
            Type::UINT16 => codec!(2, u16, f64::from),
            Type::INT32 => codec!(4, i32, f64::from),
            Type::UINT32 => codec!(4, u32, f64::from),
            Type::INT64 => codec!(8, i64, |number| number as f64),
            Type::UINT64 | Type::SIZE_T => codec!(8, u64, |number| number as f64),
            Type::FP8_E4M3FN => codec!(1, u8, from_e4m3),
            Type::FP8_E5M2 => codec!(1, u8, from_e5m2),
            Type::FP16 => codec!(2, f16, f16::to_f64_const),
            Type::BF16 => codec!(2, bf16, |number| f64::from(number.to_f32())),
            Type::FP32 => codec!(4, f32, f64::from),
            Type::FP64 => codec!(8, f64, f64::from),
            Type::COMPLEX64 => codec!(8, f32, f64::from),
            Type::COMPLEX128 => codec!(16, f64, f64::from),
            _ => return None,
        })
    }
}

/// This float of eight bits is the upper half of a float16.
fn from_e5m2(bits: u8) -> f64 {
    f16::from_bits(u16::from(bits) << 8).to_f64_const()
}

/// This float of eight bits has no infinity. Its bits fit into those of a float16, whose exponent
/// has a bias that is larger by 8.
fn from_e4m3(bits: u8) -> f64 {
    let sign = u16::from(bits & 0x80);
    let magnitude = u16::from(bits & 0x7f);
    if magnitude == 0x7f {
        return f64::NAN;
    }
    256.0 * f16::from_bits(sign << 8 | magnitude << 7).to_f64_const()
}
