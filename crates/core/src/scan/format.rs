//! A shard's bytes: the magic, the version, and records of MessagePack in one gzip stream, which has the checksum.
//!
//! A record names its fields and variants, so those of `Header`, `Digest` and all that they hold are stored. A new
//! field needs `#[serde(default)]`, and a renamed one `#[serde(alias)]`; the frozen sample fails otherwise.

use std::io::{self, Read, Write};

use flate2::Compression;
use flate2::read::MultiGzDecoder;
use flate2::write::GzEncoder;
use serde::Serialize;

use crate::source::SHARD_MAGIC;

const VERSION: u32 = 1;

pub(super) struct Encoder<W: Write>(GzEncoder<W>);

impl<W: Write> Encoder<W> {
    pub(super) fn new(mut out: W) -> io::Result<Self> {
        out.write_all(SHARD_MAGIC)?;
        out.write_all(&VERSION.to_le_bytes())?;
        Ok(Self(GzEncoder::new(out, Compression::new(2))))
    }

    pub(super) fn record(&mut self, value: &impl Serialize) -> io::Result<()> {
        self.bytes(&rmp_serde::to_vec_named(value).map_err(io::Error::other)?)
    }

    pub(super) fn bytes(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.0.write_all(&(bytes.len() as u64).to_le_bytes())?;
        self.0.write_all(bytes)
    }

    /// The empty record tells a finished shard from one whose encoder was dropped, which also ends the gzip stream.
    pub(super) fn finish(mut self) -> io::Result<W> {
        self.0.write_all(&0_u64.to_le_bytes())?;
        self.0.finish()
    }
}

pub(super) struct Decoder<'a>(MultiGzDecoder<&'a mut dyn Read>);

impl<'a> Decoder<'a> {
    pub(super) fn new(stream: &'a mut dyn Read) -> Result<Self, String> {
        let (mut magic, mut version) = ([0; SHARD_MAGIC.len()], [0; 4]);
        stream.read_exact(&mut magic).and_then(|()| stream.read_exact(&mut version)).map_err(torn)?;
        match u32::from_le_bytes(version) {
            _ if magic != *SHARD_MAGIC => Err("it is no digest".into()),
            VERSION => Ok(Self(MultiGzDecoder::new(stream))),
            version => Err(format!("it is a digest of version {version}, which needs a later joblens")),
        }
    }

    /// No record is to be trusted until this has given `None`: only then is the checksum known to hold.
    pub(super) fn record(&mut self) -> Result<Option<Vec<u8>>, String> {
        let (mut length, mut bytes) = ([0; 8], Vec::new());
        self.0.read_exact(&mut length).map_err(torn)?;
        let length = u64::from_le_bytes(length);
        // Asking for a byte past the end makes gzip compare its checksum, and refuse whatever was appended.
        match (&mut self.0).take(length.max(1)).read_to_end(&mut bytes).map_err(torn)? as u64 {
            count if count != length => Err(torn("a record has the wrong length")),
            0 => Ok(None),
            _ => Ok(Some(bytes)),
        }
    }
}

pub(super) fn torn(reason: impl std::fmt::Display) -> String {
    format!("the digest is cut short or damaged ({reason})")
}
