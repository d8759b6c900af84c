//! A scan file's bytes: the magic, the version, and then records in one gzip stream, which has the
//! checksum. A record is its length and that many bytes of MessagePack.

use std::fmt::Display;
use std::io::{self, Read, Write};

use flate2::Compression;
use flate2::read::MultiGzDecoder;
use flate2::write::GzEncoder;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::formats::SCAN_MAGIC;
use crate::source::Problem;

/// The version that this release writes.
pub(super) const VERSION: u32 = 2;

/// A scan should not take much longer than reading does.
const COMPRESSION: Compression = Compression::new(2);

pub(super) struct Encoder<W: Write>(GzEncoder<W>);

impl<W: Write> Encoder<W> {
    pub(super) fn new(mut out: W, version: u32) -> io::Result<Self> {
        out.write_all(SCAN_MAGIC)?;
        out.write_all(&version.to_le_bytes())?;
        Ok(Self(GzEncoder::new(out, COMPRESSION)))
    }

    pub(super) fn value(&mut self, value: &impl Serialize) -> io::Result<()> {
        self.record(&rmp_serde::to_vec_named(value).map_err(io::Error::other)?)
    }

    pub(super) fn record(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.0.write_all(&(bytes.len() as u64).to_le_bytes())?;
        self.0.write_all(bytes)
    }

    /// Writes an empty record. That tells a finished file from one whose encoder was dropped, which
    /// also ends the gzip stream.
    pub(super) fn finish(mut self) -> io::Result<W> {
        self.record(&[])?;
        self.0.finish()
    }
}

pub(super) struct Decoder<'a> {
    pub version: u32,
    records: MultiGzDecoder<&'a mut dyn Read>,
}

impl<'a> Decoder<'a> {
    pub(super) fn new(stream: &'a mut dyn Read) -> Result<Self, Problem> {
        let magic: [u8; SCAN_MAGIC.len()] = read_array(stream)?;
        let version = u32::from_le_bytes(read_array(stream)?);
        if magic != *SCAN_MAGIC {
            return Err(Problem::unsupported("it is no digest"));
        }
        if !(1..=VERSION).contains(&version) {
            let message =
                format!("it is a digest of version {version}, which needs a later joblens");
            return Err(Problem::unsupported(message));
        }
        Ok(Self {
            version,
            records: MultiGzDecoder::new(stream),
        })
    }

    /// The next record. None is to be trusted until this has given `None`, since only then is the
    /// checksum known to hold.
    pub(super) fn record(&mut self) -> Result<Option<Vec<u8>>, Problem> {
        let length = u64::from_le_bytes(read_array(&mut self.records)?);
        // Asking for a byte past the end makes gzip compare its checksum, and refuse whatever was
        // appended to the file.
        let mut record = (&mut self.records).take(length.max(1));
        let mut bytes = Vec::new();
        if record.read_to_end(&mut bytes).map_err(torn)? as u64 != length {
            return Err(torn("a record has the wrong length"));
        }
        Ok((length > 0).then_some(bytes))
    }

    /// The next record, which must be there.
    pub(super) fn required_record(&mut self) -> Result<Vec<u8>, Problem> {
        self.record()?.ok_or_else(|| torn("a record is missing"))
    }
}

fn read_array<const LENGTH: usize>(stream: &mut dyn Read) -> Result<[u8; LENGTH], Problem> {
    let mut bytes = [0; LENGTH];
    stream.read_exact(&mut bytes).map_err(torn)?;
    Ok(bytes)
}

pub(super) fn parse<T: DeserializeOwned>(record: &[u8]) -> Result<T, Problem> {
    rmp_serde::from_slice(record).map_err(torn)
}

pub(super) fn torn(reason: impl Display) -> Problem {
    Problem::damaged(format!("the digest is cut short or damaged ({reason})"))
}
