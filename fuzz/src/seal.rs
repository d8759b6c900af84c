//! Gives a payload the checksum that its format asks for. A fuzzer that had to guess one would get
//! no further.

use std::io::Write;
use std::ops::Range;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use flate2::Compression;
use flate2::write::{DeflateEncoder, GzEncoder};

/// The versions of links, report files and digests that can be opened.
pub(crate) const VERSIONS: [u8; 2] = [1, 2];

pub(crate) const DIGEST_MAGIC: &[u8] = b"\x89JLD\r\n\x1a\n";

const TAR_BLOCK_BYTES: usize = 512;
const TAR_CHECKSUM: Range<usize> = 148..156;
const TAR_MAGIC_AT: usize = 257;

/// A header's checksum is the sum of its bytes, with blanks in the checksum's own place.
pub(crate) fn tar(input: &[u8]) -> Vec<u8> {
    let mut archive = input.to_vec();
    let blocks = archive.chunks_exact_mut(TAR_BLOCK_BYTES);
    for header in blocks.filter(|block| block[TAR_MAGIC_AT..].starts_with(b"ustar")) {
        header[TAR_CHECKSUM].fill(b' ');
        let sum: u32 = header.iter().copied().map(u32::from).sum();
        header[TAR_CHECKSUM].copy_from_slice(format!("{sum:07o}\0").as_bytes());
    }
    archive
}

/// A link's payload. Its checksum begins at the version minus one.
pub(crate) fn link(version: u8, records: &[u8]) -> String {
    let mut packer = DeflateEncoder::new(Vec::new(), Compression::none());
    packer.write_all(records).unwrap();
    let data = URL_SAFE_NO_PAD.encode(packer.finish().unwrap());
    let mut checksum = crc32fast::Hasher::new_with_initial(u32::from(version) - 1);
    checksum.update(data.as_bytes());
    let checksum = checksum.finalize();
    format!("{version}.{}.{checksum:08x}.{data}", data.len())
}

/// The first byte is the version. Each MessagePack value after it becomes a record, and so does a
/// broken rest.
pub(crate) fn digest(input: &[u8]) -> Vec<u8> {
    let (version, values) = input.split_first().unwrap_or((&0, &[]));
    let head = [DIGEST_MAGIC, &u32::from(*version).to_le_bytes()].concat();
    let mut packer = GzEncoder::new(head, Compression::none());
    let end_mark: &[u8] = &[];
    for record in message_pack_values(values).into_iter().chain([end_mark]) {
        let length = record.len() as u64;
        packer.write_all(&length.to_le_bytes()).unwrap();
        packer.write_all(record).unwrap();
    }
    packer.finish().unwrap()
}

pub(crate) fn message_pack_values(mut bytes: &[u8]) -> Vec<&[u8]> {
    let mut values = Vec::new();
    while !bytes.is_empty() {
        let start = bytes;
        if rmpv::decode::read_value_ref(&mut bytes).is_err() {
            bytes = &[];
        }
        values.push(&start[..start.len() - bytes.len()]);
    }
    values
}
