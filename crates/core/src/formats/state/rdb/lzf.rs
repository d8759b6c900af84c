//! LZF, in which Redis packs long strings: runs of literal bytes, and copies of earlier output.

/// Nothing, unless `packed` gives exactly `length` bytes.
pub(crate) fn unpack(mut packed: &[u8], length: usize) -> Option<Vec<u8>> {
    let mut out = Vec::new();
    while let Some(&control) = packed.split_off_first() {
        let (high, low) = (usize::from(control >> 5), usize::from(control & 0x1f));
        if high == 0 {
            out.extend_from_slice(packed.split_off(..low + 1)?);
        } else {
            let count = 2
                + high
                + if high == 7 {
                    usize::from(*packed.split_off_first()?)
                } else {
                    0
                };
            let distance = (low << 8) + usize::from(*packed.split_off_first()?) + 1;
            let start = out.len().checked_sub(distance)?;
            // Byte by byte, because a copy may run into its own output.
            for at in start..start + count {
                out.push(out[at]);
            }
        }
        if out.len() > length {
            return None;
        }
    }
    (out.len() == length).then_some(out)
}
