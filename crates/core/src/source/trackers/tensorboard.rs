//! Lists the scalars and the hyperparameters of a TensorBoard event file.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read};

use jiter::JsonValue;
use prost::Message;

use super::listing::{Lister, Listing, Moment, Record, Streamed, Tracker};
use crate::source::settings::{each_in_json, number_text, truth_text};

/// Larger records hold images or graphs, and are stepped over.
const MAX_RECORD_BYTES: u64 = 1 << 20;

// TensorFlow's numbers for the types of a tensor's elements.
const FLOAT: i32 = 1;
const DOUBLE: i32 = 2;

/// The tag of what `add_hparams` writes.
const HYPERPARAMETERS: &str = "_hparams_/session_start_info";
/// The tag under which Hugging Face's Trainer writes its arguments, as JSON.
const TRAINER_ARGUMENTS: &str = "args/text_summary";
/// Lightning logs -1 under this tag, only so that TensorBoard shows its hyperparameters.
const PLACEHOLDER: &str = "hp_metric";

// The fields that matter, of TensorBoard's event.proto, summary.proto, tensor.proto and
// plugin_data.proto, and of protobuf's struct.proto.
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
    #[prost(message, tag = 9)]
    metadata: Option<Metadata>,
}

#[derive(Message)]
struct Metadata {
    #[prost(message, tag = 1)]
    plugin_data: Option<PluginData>,
}

#[derive(Message)]
struct PluginData {
    #[prost(bytes, tag = 2)]
    content: Vec<u8>,
}

#[derive(Message)]
struct HparamsData {
    #[prost(message, tag = 3)]
    session_start: Option<SessionStart>,
}

#[derive(Message)]
struct SessionStart {
    #[prost(btree_map = "string, message", tag = 1)]
    hparams: BTreeMap<String, Hparam>,
}

#[derive(Clone, PartialEq, Message)]
struct Hparam {
    #[prost(double, optional, tag = 2)]
    number: Option<f64>,
    #[prost(string, optional, tag = 3)]
    text: Option<String>,
    #[prost(bool, optional, tag = 4)]
    truth: Option<bool>,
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
    #[prost(bytes, repeated, tag = 8)]
    texts: Vec<Vec<u8>>,
}

impl Value {
    fn scalar(&self) -> Option<f64> {
        let Some(tensor) = &self.tensor else {
            return widened(self.simple?);
        };
        match (tensor.kind, &tensor.floats[..], &tensor.doubles[..]) {
            (FLOAT, [value], _) => widened(*value),
            (DOUBLE, _, [value]) => Some(*value),
            (FLOAT, ..) => widened(f32::from_le_bytes(tensor.content[..].try_into().ok()?)),
            (DOUBLE, ..) => Some(f64::from_le_bytes(tensor.content[..].try_into().ok()?)),
            _ => None,
        }
    }

    fn list_hyperparameters(&self, listing: &mut Listing) -> Option<()> {
        let content = &self.metadata.as_ref()?.plugin_data.as_ref()?.content;
        for (name, own) in HparamsData::decode(&content[..])
            .ok()?
            .session_start?
            .hparams
        {
            let truth = own.truth.map(|is_true| truth_text(is_true).into());
            let text = own.number.map(number_text).or(own.text).or(truth);
            listing.add_setting(&name, text.as_deref().unwrap_or("None"));
        }
        Some(())
    }

    fn list_arguments(&self, listing: &mut Listing) -> Option<()> {
        let json = JsonValue::parse(self.tensor.as_ref()?.texts.first()?, true).ok()?;
        each_in_json("", &json, &mut |name, text| listing.add_setting(name, text));
        Some(())
    }

    fn list(&self, moment: Moment, listing: &mut Listing) {
        match (self.tag.as_str(), self.scalar()) {
            (HYPERPARAMETERS, _) => _ = self.list_hyperparameters(listing),
            (TRAINER_ARGUMENTS, _) => _ = self.list_arguments(listing),
            (PLACEHOLDER, Some(-1.0)) | (_, None) => {}
            (label, Some(value)) => listing.add(Record::Value {
                moment,
                label,
                value,
            }),
        }
    }
}

/// The double with the same shortest decimal digits, so that 0.1 stays 0.1.
fn widened(value: f32) -> Option<f64> {
    fast_float2::parse(zmij::Buffer::new().format(value)).ok()
}

/// Every writer begins with a record that names the version.
pub(in crate::source) fn is_event_file(head: &[u8]) -> bool {
    const DATA_AT: usize = 12;
    const VERSION_WITHIN: usize = 40;
    let Some((framing, data)) = head.split_at_checked(DATA_AT) else {
        return false;
    };
    let is_short = framing[4..8] == [0; 4];
    let start = &data[..data.len().min(VERSION_WITHIN)];
    is_short && memchr::memmem::find(start, b"brain.Event:").is_some()
}

/// Checks bytes against their CRC-32C, which TensorFlow stores rotated and with a constant added.
fn verify(bytes: &[u8], stored: &[u8]) -> io::Result<()> {
    type Checksum = crc::Crc<u32, crc::Table<16>>;
    static CRC_32C: Checksum = Checksum::new(&crc::CRC_32_ISCSI);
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

pub(in crate::source) fn list(source: impl Read) -> impl Read {
    Streamed::new(Tracker::TensorBoard, Events(BufReader::new(source)))
}

struct Events<R>(BufReader<R>);

impl<R: Read> Lister for Events<R> {
    /// Lists the next record, which is its length, a checksum, the data and a checksum.
    fn list_more(&mut self, listing: &mut Listing) -> io::Result<bool> {
        let Self(source) = self;
        if source.fill_buf()?.is_empty() {
            return Ok(false);
        }
        let mut length = [0; 8];
        let mut checksum = [0; 4];
        source.read_exact(&mut length)?;
        source.read_exact(&mut checksum)?;
        verify(&length, &checksum)?;
        let length = u64::from_le_bytes(length);
        if length > MAX_RECORD_BYTES {
            io::copy(&mut source.by_ref().take(length), &mut io::sink())?;
            return source.read_exact(&mut checksum).map(|()| true);
        }
        let mut record = vec![0; length as usize];
        source.read_exact(&mut record)?;
        source.read_exact(&mut checksum)?;
        verify(&record, &checksum)?;
        let event = Event::decode(&record[..]).map_err(io::Error::other)?;
        let moment = Moment {
            time: event.wall_time,
            step: event.step as f64,
            epoch: f64::NAN,
        };
        for value in event.summary.iter().flat_map(|summary| &summary.values) {
            value.list(moment, listing);
        }
        Ok(true)
    }
}
