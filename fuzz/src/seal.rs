//! Packs a payload with a right checksum, by docs/formats.md. A fuzzer that had to guess one would get no further.

use std::io::Write;

use base64::Engine;
use flate2::Compression;
use flate2::write::{DeflateEncoder, GzEncoder};

pub(crate) const DIGEST_HEAD: &[u8] = b"\x89JLD\r\n\x1a\n\x01\0\0\0";

pub(crate) fn link(records: &[u8]) -> String {
    let mut packer = DeflateEncoder::new(Vec::new(), Compression::none());
    packer.write_all(records).unwrap();
    let data = base64::engine::general_purpose::URL_SAFE_NO_PAD.encode(packer.finish().unwrap());
    format!("1.{}.{:08x}.{data}", data.len(), crc32fast::hash(data.as_bytes()))
}

/// Each MessagePack value becomes a record, and so does a broken rest.
pub(crate) fn digest(values: &[u8]) -> Vec<u8> {
    let mut packer = GzEncoder::new(DIGEST_HEAD.to_vec(), Compression::none());
    for record in message_pack_values(values).into_iter().chain([&[][..]]) {
        packer.write_all(&[&(record.len() as u64).to_le_bytes(), record].concat()).unwrap();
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
