//! Tells from a checkpoint's headers whether it was written to its end. No tensor is looked at.

use std::collections::BTreeMap;
use std::io::{self, Read, Seek, SeekFrom};

use serde::Deserialize;

use super::signatures::{is_safetensors, is_torch_archive};

/// The first bytes that are kept of a checkpoint.
const OPENING_BYTES: u64 = 64 << 10;
/// Lightning's pickle names what it monitors after all tensors, so more is kept of its files.
const LIGHTNING_OPENING_BYTES: u64 = 1 << 20;
/// A longer header of safetensors is not read.
const MAX_HEADER_BYTES: u64 = 16 << 20;
/// A checkpoint in an archive must be unpacked to reach its end, which is done up to this size.
const MAX_UNPACKED_BYTES: u64 = 64 << 20;

/// A zip archive ends with a record that begins so, within this many bytes.
const END_OF_ZIP: &[u8] = b"PK\x05\x06";
const END_OF_ZIP_BYTES: usize = 22;

/// What was seen of a checkpoint.
#[derive(Debug, Default)]
pub(crate) struct Headers {
    pub opening: Vec<u8>,
    /// It is absent if the headers do not show that.
    pub is_whole: Option<bool>,
}

impl Headers {
    /// Checks an archive of `torch.save` in a file that can seek. Of any other it knows nothing.
    pub(in crate::source) fn of_file(
        path: &str,
        file: &mut (impl Read + Seek),
    ) -> io::Result<Self> {
        let opening = opening_of(path, file)?;
        if !is_torch_archive(&opening) {
            return Ok(Self::default());
        }
        let size = file.seek(SeekFrom::End(0))?;
        file.seek(SeekFrom::Start(
            size.saturating_sub(END_OF_ZIP_BYTES as u64),
        ))?;
        let mut end = Vec::new();
        file.read_to_end(&mut end)?;
        let is_whole = Some(end.starts_with(END_OF_ZIP));
        Ok(Self { opening, is_whole })
    }

    pub(in crate::source) fn of_stream(
        path: &str,
        mut stream: &mut dyn Read,
        size: Option<u64>,
    ) -> io::Result<Self> {
        let opening = opening_of(path, &mut stream)?;
        let mut whole = opening.as_slice().chain(stream);
        let is_whole = match size {
            _ if opening.is_empty() => Some(false),
            Some(size) if is_safetensors(&opening) => has_all_tensors(&mut whole, size)?,
            Some(..=MAX_UNPACKED_BYTES) if is_torch_archive(&opening) => {
                let mut bytes = Vec::new();
                whole.take(MAX_UNPACKED_BYTES).read_to_end(&mut bytes)?;
                let end = bytes.last_chunk::<END_OF_ZIP_BYTES>();
                Some(end.is_some_and(|end| end.starts_with(END_OF_ZIP)))
            }
            _ => None,
        };
        Ok(Self { opening, is_whole })
    }
}

fn opening_of(path: &str, stream: &mut impl Read) -> io::Result<Vec<u8>> {
    let length = match path.ends_with(".ckpt") {
        true => LIGHTNING_OPENING_BYTES,
        false => OPENING_BYTES,
    };
    let mut opening = Vec::new();
    stream.take(length).read_to_end(&mut opening)?;
    Ok(opening)
}

/// An entry of the header of safetensors. That of the metadata has no offsets.
#[derive(Deserialize)]
struct Tensor {
    #[serde(default)]
    data_offsets: [u64; 2],
}

/// Whether a file of safetensors is as long as its header says.
fn has_all_tensors(file: &mut impl Read, size: u64) -> io::Result<Option<bool>> {
    let mut length = [0; size_of::<u64>()];
    file.read_exact(&mut length)?;
    let header_bytes = u64::from_le_bytes(length);
    let Some(data_bytes) = size.checked_sub(header_bytes + length.len() as u64) else {
        return Ok(Some(false));
    };
    if header_bytes > MAX_HEADER_BYTES {
        return Ok(None);
    }
    let mut header = Vec::new();
    file.take(header_bytes).read_to_end(&mut header)?;
    let tensors = serde_json::from_slice::<BTreeMap<String, Tensor>>(&header).ok();
    Ok(tensors.map(|all| all.values().all(|own| own.data_offsets[1] <= data_bytes)))
}
