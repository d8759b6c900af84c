//! Streams a file of saved tensors, and keeps each one's layout and a summary of its numbers.

use std::io::{self, BufReader, Read};

use serde::{Deserialize, Serialize};

use super::elements::Codec;
use super::proto::{binary, desc, schema};
use super::types::{Layout, Type};
use crate::source::Problems;

const MAX_TENSORS: usize = 100_000;
const MAX_LOD_LEVELS: u64 = 16;
const LONGEST_DESCRIPTION: u64 = 1024;
/// A multiple of every element's width.
const BLOCK: u64 = 64 << 10;
pub(crate) const FIRST_VALUES: usize = 16;
/// Of one file: the numbers kept of tensors that may be an AUC's buckets.
const MAX_BUCKETS: u64 = 1 << 21;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Tensors {
    pub(crate) list: Vec<Tensor>,
    /// Why the bytes after the last tensor are none.
    pub(crate) damage: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Tensor {
    pub offset: u64,
    pub layout: Layout,
    /// The first offsets of each level.
    pub lod: Vec<Vec<u64>>,
    /// The first ones, or all of what may be buckets.
    pub values: Vec<f64>,
    /// The least and the greatest of the finite values, and their sum.
    pub range: Option<[f64; 2]>,
    pub sum: f64,
    pub nans: u64,
    pub infinities: u64,
    pub missing_bytes: u64,
}

impl Tensors {
    pub(crate) fn is_consistent(&self) -> bool {
        let counts = self
            .list
            .iter()
            .flat_map(|tensor| [tensor.nans, tensor.infinities]);
        !self.list.is_empty() && crate::source::are_counts(counts)
    }

    pub(crate) fn is_whole(&self) -> bool {
        self.damage.is_none() && self.list.last().is_none_or(|last| last.missing_bytes == 0)
    }
}

impl Tensor {
    fn tally(&mut self, numbers: &[f64]) {
        let [mut least, mut greatest] = self.range.unwrap_or([f64::INFINITY, f64::NEG_INFINITY]);
        for &number in numbers {
            if number.is_finite() {
                (least, greatest) = (least.min(number), greatest.max(number));
                self.sum += number;
            } else if number.is_nan() {
                self.nans += 1;
            } else {
                self.infinities += 1;
            }
        }
        self.range = (least <= greatest).then_some([least, greatest]);
    }
}

pub(crate) fn read(stream: &mut dyn Read, problems: &mut Problems) -> Result<Tensors, String> {
    let mut reader = Reader {
        stream: BufReader::new(stream),
        offset: 0,
        block: Vec::new(),
        buckets: MAX_BUCKETS,
    };
    let mut tensors = Tensors::default();
    loop {
        let start = reader.offset;
        match reader.tensor() {
            Ok(None) => break,
            Ok(Some(_)) if tensors.list.len() == MAX_TENSORS => {
                return Err("it holds over 100,000 tensors".into());
            }
            Ok(Some(tensor)) => tensors.list.push(tensor),
            Err(cause) => {
                tensors.damage = Some(format!(
                    "the tensor at byte {start} cannot be read: {cause}"
                ));
                break;
            }
        }
    }
    if tensors.list.is_empty() {
        return Err(tensors.damage.unwrap_or("it is empty".into()));
    }
    tensors
        .damage
        .iter()
        .for_each(|damage| problems.of_file(damage.clone()));
    Ok(tensors)
}

struct Reader<'a> {
    stream: BufReader<&'a mut dyn Read>,
    offset: u64,
    block: Vec<u8>,
    /// How many may still be kept.
    buckets: u64,
}

impl Reader<'_> {
    /// Fewer bytes only at the end.
    fn up_to(&mut self, count: u64) -> Result<&[u8], String> {
        self.block.clear();
        let read = self
            .stream
            .by_ref()
            .take(count)
            .read_to_end(&mut self.block);
        self.offset += read.map_err(|error: io::Error| error.to_string())? as u64;
        Ok(&self.block)
    }

    fn exactly(&mut self, count: u64) -> Result<&[u8], String> {
        Some(self.up_to(count)?)
            .filter(|bytes| bytes.len() as u64 == count)
            .ok_or("its header is cut short".into())
    }

    fn number(&mut self, width: u64) -> Result<u64, String> {
        Ok(self
            .exactly(width)?
            .iter()
            .rfold(0, |number, byte| number << 8 | u64::from(*byte)))
    }

    fn lod(&mut self) -> Result<Vec<Vec<u64>>, String> {
        let levels = self.number(8)?;
        if levels > MAX_LOD_LEVELS {
            return Err(format!(
                "it claims {levels} LoD levels; {MAX_LOD_LEVELS} are allowed"
            ));
        }
        let mut lod = vec![Vec::new(); levels as usize];
        for level in &mut lod {
            for _ in 0..self.number(8)? / 8 {
                let offset = self.number(8)?;
                level.extend((level.len() < FIRST_VALUES).then_some(offset));
            }
        }
        Ok(lod)
    }

    fn tensor(&mut self) -> Result<Option<Tensor>, String> {
        let offset = self.offset;
        match self.up_to(4)? {
            [] => return Ok(None),
            version if version.iter().any(|byte| *byte != 0) => {
                return Err("its version is not 0".into());
            }
            _ => {}
        }
        let lod = self.lod()?;
        let (0, length @ ..=LONGEST_DESCRIPTION) = (self.number(4)?, self.number(4)?) else {
            return Err("its header is not that of a dense tensor".into());
        };
        let described = binary::decode(self.exactly(length)?, schema::TENSOR);
        let layout =
            desc::layout(&described.map_err(|cause| format!("in its description, {cause}"))?)?;
        let codec = Codec::of(layout.element)
            .ok_or_else(|| format!("{} holds no known numbers", layout.text()))?;
        let bytes = (layout.shape.iter())
            .try_fold(codec.width as u64, |bytes, length| {
                bytes.checked_mul((*length).try_into().ok()?)
            })
            .ok_or_else(|| format!("the shape {} is impossible", layout.shape_text()))?;

        let may_be_buckets =
            layout.element == Type::INT64 && matches!(layout.shape[..], [_] | [1, _]);
        let mut kept = FIRST_VALUES;
        if may_be_buckets && let Some(left) = self.buckets.checked_sub(bytes / 8) {
            (self.buckets, kept) = (left, (bytes / 8) as usize);
        }
        let (values, range, sum, nans, infinities) = Default::default();
        let mut tensor = Tensor {
            offset,
            layout,
            lod,
            values,
            range,
            sum,
            nans,
            infinities,
            missing_bytes: bytes,
        };
        let mut numbers = Vec::new();
        while tensor.missing_bytes > 0
            && let block @ [_, ..] = self.up_to(tensor.missing_bytes.min(BLOCK))?
        {
            tensor.missing_bytes -= block.len() as u64;
            numbers.clear();
            (codec.decode)(block, &mut numbers);
            tensor.tally(&numbers);
            tensor
                .values
                .extend(numbers.iter().take(kept - tensor.values.len()));
        }
        Ok(Some(tensor))
    }
}
