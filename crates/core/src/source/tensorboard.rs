//! Reads the scalars of a TensorBoard event file as a table of text, one line for each value.

use std::io::{self, BufReader, Read, Write};

use prost::Message;

/// Larger records hold images or graphs, and are stepped over.
const MAX_RECORD_BYTES: u64 = 1 << 20;

// TensorFlow's numbers for the types of a tensor's elements.
const FLOAT: i32 = 1;
const DOUBLE: i32 = 2;

// The fields that matter, of TensorBoard's event.proto, summary.proto and tensor.proto.
#[derive(Message)]
struct Event {
    #[prost(double, tag = 1)]
    wall_time: f64,
    #[prost(int64, tag = 2)]
    step: i64,
    #[prost(message, tag = 5)]
    summary: Option<Summary>,
}

#[derive(Message)]
struct Summary {
    #[prost(message, repeated, tag = 1)]
    values: Vec<Value>,
}

#[derive(Message)]
struct Value {
    #[prost(string, tag = 1)]
    tag: String,
    #[prost(float, optional, tag = 2)]
    simple: Option<f32>,
    #[prost(message, tag = 8)]
    tensor: Option<Tensor>,
}

#[derive(Message)]
struct Tensor {
    #[prost(int32, tag = 1)]
    kind: i32,
    #[prost(bytes, tag = 4)]
    content: Vec<u8>,
    #[prost(float, repeated, tag = 5)]
    floats: Vec<f32>,
    #[prost(double, repeated, tag = 6)]
    doubles: Vec<f64>,
}

impl Value {
    fn scalar(&self) -> Option<String> {
        let Some(tensor) = &self.tensor else {
            return self.simple.map(|value| value.to_string());
        };
        Some(
            match (tensor.kind, &tensor.floats[..], &tensor.doubles[..]) {
                (FLOAT, [value], _) => value.to_string(),
                (DOUBLE, _, [value]) => value.to_string(),
                (FLOAT, ..) => f32::from_le_bytes(tensor.content[..].try_into().ok()?).to_string(),
                (DOUBLE, ..) => f64::from_le_bytes(tensor.content[..].try_into().ok()?).to_string(),
                _ => return None,
            },
        )
    }
}

/// Every writer begins with a record that names the version.
pub(super) fn is_event_file(head: &[u8]) -> bool {
    const DATA_AT: usize = 12;
    const VERSION_WITHIN: usize = 40;
    let Some((framing, data)) = head.split_at_checked(DATA_AT) else {
        return false;
    };
    let is_short = framing[4..8] == [0; 4];
    let start = &data[..data.len().min(VERSION_WITHIN)];
    is_short && memchr::memmem::find(start, b"brain.Event:").is_some()
}

/// An event file as a stream of text.
pub(super) struct Scalars<R> {
    source: BufReader<R>,
    text: io::Cursor<Vec<u8>>,
}

/// Checks bytes against their CRC-32C, which TensorFlow stores rotated and with a constant added.
fn verify(bytes: &[u8], stored: &[u8]) -> io::Result<()> {
    const CRC_32C: crc::Crc<u32> = crc::Crc::<u32>::new(&crc::CRC_32_ISCSI);
    let masked = CRC_32C
        .checksum(bytes)
        .rotate_right(15)
        .wrapping_add(0xa282_ead8);
    // A fuzzer cannot guess a checksum.
    let holds = masked.to_le_bytes() == stored || cfg!(fuzzing);
    if holds {
        Ok(())
    } else {
        Err(io::Error::other("a record's checksum is wrong"))
    }
}

impl<R: Read> Scalars<R> {
    pub(super) fn new(source: R) -> Self {
        Self {
            source: BufReader::new(source),
            text: io::Cursor::new(b"wall_time\tstep\ttag\tvalue\n".into()),
        }
    }

    /// The lines for the next record, which is its length, a checksum, the data and a checksum.
    fn next_record(&mut self) -> io::Result<Vec<u8>> {
        let mut length = [0; 8];
        let mut checksum = [0; 4];
        self.source.read_exact(&mut length)?;
        self.source.read_exact(&mut checksum)?;
        verify(&length, &checksum)?;
        let length = u64::from_le_bytes(length);
        let mut text = Vec::new();
        if length > MAX_RECORD_BYTES {
            io::copy(&mut self.source.by_ref().take(length), &mut io::sink())?;
            return self.source.read_exact(&mut checksum).map(|()| text);
        }
        let mut record = vec![0; length as usize];
        self.source.read_exact(&mut record)?;
        self.source.read_exact(&mut checksum)?;
        verify(&record, &checksum)?;
        let Event {
            wall_time,
            step,
            summary,
        } = Event::decode(&record[..]).map_err(io::Error::other)?;
        for value in summary.iter().flat_map(|summary| &summary.values) {
            if let Some(scalar) = value.scalar() {
                let tag = value.tag.replace(|c: char| c.is_control() || c == '"', " ");
                writeln!(text, "{wall_time}\t{step}\t{tag}\t{scalar}")?;
            }
        }
        Ok(text)
    }
}

impl<R: Read> Read for Scalars<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        loop {
            let count = self.text.read(out)?;
            if count > 0 || out.is_empty() || io::BufRead::fill_buf(&mut self.source)?.is_empty() {
                return Ok(count);
            }
            self.text = io::Cursor::new(self.next_record()?);
        }
    }
}
