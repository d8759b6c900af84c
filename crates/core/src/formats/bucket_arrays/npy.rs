//! NumPy's array file: a magic, a version, a Python dict as the header, and the values.

use crate::common::pattern::pattern;
use crate::source::lossy;

pub(crate) const MAGIC: &[u8] = b"\x93NUMPY";

/// The shape without its dimensions of 1, and the values in C order.
pub(crate) fn parse(bytes: &[u8]) -> Result<(Vec<usize>, Vec<f64>), &'static str> {
    const DAMAGED: &str = "the NumPy file is cut short or damaged";
    let (length, rest) = match bytes.strip_prefix(MAGIC).ok_or(DAMAGED)? {
        [1, _, a, b, rest @ ..] => (u32::from_le_bytes([*a, *b, 0, 0]), rest),
        [2 | 3, _, a, b, c, d, rest @ ..] => (u32::from_le_bytes([*a, *b, *c, *d]), rest),
        _ => return Err(DAMAGED),
    };
    let (header, data) = rest.split_at_checked(length as usize).ok_or(DAMAGED)?;
    let kind = pattern!(r"'descr': *'([<>|=])([iuf])([1248])'")
        .captures(header)
        .ok_or("its values are no plain numbers")?;
    let shape = pattern!(r"'shape': *\(([\d, L]*)\)")
        .captures(header)
        .ok_or(DAMAGED)?;
    let shape: Vec<usize> = lossy(&shape[1])
        .split([',', ' ', 'L'])
        .filter_map(|size| size.parse().ok())
        .filter(|size| *size != 1)
        .collect();
    let (size, count) = (
        usize::from(kind[3][0] - b'0'),
        shape
            .iter()
            .try_fold(1usize, |count, size| count.checked_mul(*size)),
    );
    if count != Some(data.len() / size) {
        return Err(DAMAGED);
    }
    let value = |bytes: &[u8]| {
        let mut word = [0; 8];
        word[..size].copy_from_slice(bytes);
        if kind[1][0] == b'>' {
            word[..size].reverse();
        }
        let (bits, unused) = (u64::from_le_bytes(word), 64 - 8 * size as u32);
        match (kind[2][0], size) {
            (b'f', 8) => Ok(f64::from_bits(bits)),
            (b'f', 4) => Ok(f32::from_bits(bits as u32).into()),
            (b'f', _) => Err("16-bit floats cannot hold counts"),
            (b'i', _) => Ok((((bits << unused) as i64) >> unused) as f64),
            _ => Ok(bits as f64),
        }
    };
    let values: Vec<f64> = data
        .chunks_exact(size)
        .map(value)
        .collect::<Result<_, _>>()?;
    let is_fortran = pattern!("'fortran_order': *True").is_match(header);
    Ok((
        if is_fortran {
            shape.into_iter().rev().collect()
        } else {
            shape
        },
        values,
    ))
}
