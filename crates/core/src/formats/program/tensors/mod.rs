//! Streams a file of saved tensors, and keeps each one's layout and a summary of its numbers.
//!
//! The tensors follow each other without names. Each has a version, its LoD levels (the offsets of
//! its sequences), a second version, a protobuf description of its layout, and its elements.

mod elements;

use std::io::{BufReader, Read};

use joblens_report::number;
use serde::{Deserialize, Serialize};

use self::elements::Codec;
use super::{Layout, Type, prefixed, proto};
use crate::source::{Problem, Problems};

/// How many of a tensor's values, and of each LoD level's offsets, are kept.
pub(crate) const FIRST_VALUES: usize = 16;
/// A tensor that claims more LoD levels is taken as damaged.
pub(super) const MAX_LOD_LEVELS: u64 = 16;
/// The limit on the tensors of one file.
const MAX_TENSORS: usize = 100_000;
/// The description of a dense tensor is never longer.
const MAX_DESCRIPTION_BYTES: u64 = 1024;
/// Tensors that may be an AUC's buckets are kept whole, up to this many values in one file.
const MAX_BUCKETS: u64 = 1 << 21;
/// Elements are decoded in blocks of this size, which is a multiple of every element's.
const BLOCK_BYTES: u64 = 64 << 10;

/// The tensors of one file. There is at least one.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Tensors {
    pub list: Vec<Tensor>,
    /// Why the bytes after the last tensor could not be read, if there are any.
    pub damage: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Tensor {
    /// The byte of the file at which it begins.
    pub offset: u64,
    pub layout: Layout,
    /// The first offsets of each level.
    pub lod: Vec<Vec<u64>>,
    /// The first values, or all of them if they may be an AUC's buckets.
    pub values: Vec<f64>,
    /// The range of the finite values, if there are any.
    pub range: Option<ValueRange>,
    /// The sum of the finite values.
    pub sum: f64,
    pub nans: u64,
    pub infinities: u64,
    /// By how much the file ends before the tensor does.
    pub missing_bytes: u64,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct ValueRange {
    pub min: f64,
    pub max: f64,
}

impl Tensors {
    /// Whether the file ends exactly where a tensor does.
    pub(crate) fn is_whole(&self) -> bool {
        self.damage.is_none() && self.list.last().is_none_or(|last| last.missing_bytes == 0)
    }
}

impl Tensor {
    fn add_to_summary(&mut self, numbers: &[f64]) {
        let mut min = self.range.map_or(f64::INFINITY, |range| range.min);
        let mut max = self.range.map_or(f64::NEG_INFINITY, |range| range.max);
        for &number in numbers {
            if number.is_finite() {
                min = min.min(number);
                max = max.max(number);
                self.sum += number;
            } else if number.is_nan() {
                self.nans += 1;
            } else {
                self.infinities += 1;
            }
        }
        self.range = (min <= max).then_some(ValueRange { min, max });
    }
}

pub(super) fn read(stream: &mut dyn Read, problems: &mut Problems) -> Result<Tensors, Problem> {
    let mut reader = Reader {
        stream: BufReader::new(stream),
        offset: 0,
        block: Vec::new(),
        bucket_room: MAX_BUCKETS,
    };
    let mut list = Vec::new();
    let damage = loop {
        let start = reader.offset;
        match reader.tensor() {
            Ok(None) => break None,
            Ok(Some(_)) if list.len() == MAX_TENSORS => {
                let limit = number::count(MAX_TENSORS as u64);
                return Err(Problem::over_limit(format!(
                    "it holds over {limit} tensors"
                )));
            }
            Ok(Some(tensor)) => list.push(tensor),
            Err(cause) => {
                let place = format!("the tensor at byte {start} cannot be read: ");
                break Some(prefixed(place, cause));
            }
        }
    };
    if list.is_empty() {
        return Err(damage.unwrap_or_else(|| Problem::unsupported("it is empty")));
    }
    if let Some(damage) = &damage {
        problems.of_file(damage.clone());
    }
    let damage = damage.map(String::from);
    Ok(Tensors { list, damage })
}

struct Reader<'a> {
    stream: BufReader<&'a mut dyn Read>,
    offset: u64,
    block: Vec<u8>,
    /// How many more values of possible buckets may be kept.
    bucket_room: u64,
}

impl Reader<'_> {
    /// Gives fewer bytes only at the end of the file.
    fn up_to(&mut self, count: u64) -> Result<&[u8], Problem> {
        self.block.clear();
        let mut limited = self.stream.by_ref().take(count);
        self.offset += limited.read_to_end(&mut self.block)? as u64;
        Ok(&self.block)
    }

    fn exactly(&mut self, count: u64) -> Result<&[u8], Problem> {
        let bytes = self.up_to(count)?;
        if (bytes.len() as u64) < count {
            return Err(Problem::damaged("its header is cut short"));
        }
        Ok(bytes)
    }

    /// Reads a little-endian number of up to eight bytes.
    fn number(&mut self, width: usize) -> Result<u64, Problem> {
        let mut bytes = [0; 8];
        bytes[..width].copy_from_slice(self.exactly(width as u64)?);
        Ok(u64::from_le_bytes(bytes))
    }

    /// Gives `None` at the end of the file.
    fn tensor(&mut self) -> Result<Option<Tensor>, Problem> {
        let offset = self.offset;
        let version = self.up_to(4)?;
        if version.is_empty() {
            return Ok(None);
        }
        if version.iter().any(|byte| *byte != 0) {
            return Err(Problem::damaged("its version is not 0"));
        }
        let lod = self.lod()?;
        let layout = self.layout()?;
        let Some(codec) = Codec::new(layout.element) else {
            let message = format!("{} holds no known numbers", layout.format());
            return Err(Problem::unsupported(message));
        };
        let mut tensor = Tensor {
            offset,
            missing_bytes: size_in_bytes(&layout, codec)?,
            layout,
            lod,
            values: Vec::new(),
            range: None,
            sum: 0.0,
            nans: 0,
            infinities: 0,
        };
        self.read_elements(&mut tensor, codec)?;
        Ok(Some(tensor))
    }

    fn lod(&mut self) -> Result<Vec<Vec<u64>>, Problem> {
        let levels = self.number(8)?;
        if levels > MAX_LOD_LEVELS {
            let message = format!("it claims {levels} LoD levels; {MAX_LOD_LEVELS} are allowed");
            return Err(Problem::damaged(message));
        }
        let mut lod = vec![Vec::new(); levels as usize];
        for level in &mut lod {
            let level_bytes = self.number(8)?;
            for _ in 0..level_bytes / 8 {
                let offset = self.number(8)?;
                if level.len() < FIRST_VALUES {
                    level.push(offset);
                }
            }
        }
        Ok(lod)
    }

    fn layout(&mut self) -> Result<Layout, Problem> {
        let version = self.number(4)?;
        let length = self.number(4)?;
        if version != 0 || length > MAX_DESCRIPTION_BYTES {
            return Err(Problem::damaged("its header is not that of a dense tensor"));
        }
        proto::read_layout(self.exactly(length)?)
    }

    /// Reads the tensor's missing bytes, as far as the file has them.
    fn read_elements(&mut self, tensor: &mut Tensor, codec: Codec) -> Result<(), Problem> {
        let value_count = tensor.missing_bytes / codec.element_bytes;
        let kept = if may_be_buckets(&tensor.layout) && value_count <= self.bucket_room {
            self.bucket_room -= value_count;
            value_count as usize
        } else {
            FIRST_VALUES
        };
        let mut numbers = Vec::new();
        while tensor.missing_bytes > 0 {
            let block = self.up_to(tensor.missing_bytes.min(BLOCK_BYTES))?;
            if block.is_empty() {
                break;
            }
            tensor.missing_bytes -= block.len() as u64;
            numbers.clear();
            (codec.decode)(block, &mut numbers);
            tensor.add_to_summary(&numbers);
            let room = kept - tensor.values.len();
            tensor.values.extend(numbers.iter().take(room));
        }
        Ok(())
    }
}

fn size_in_bytes(layout: &Layout, codec: Codec) -> Result<u64, Problem> {
    let multiply = |bytes: u64, length: &i64| bytes.checked_mul(u64::try_from(*length).ok()?);
    let bytes = layout.shape.iter().try_fold(codec.element_bytes, multiply);
    bytes.ok_or_else(|| {
        let shape = layout.format_shape();
        Problem::damaged(format!("the shape {shape} is impossible"))
    })
}

/// Paddle's `auc` operator counts in one row of int64.
fn may_be_buckets(layout: &Layout) -> bool {
    layout.element == Type::INT64 && matches!(layout.shape[..], [_] | [1, _])
}
