//! How a file of bucket arrays is recognised, read and stored.

use joblens_report::text::file_name;
use serde::{Deserialize, Serialize};

use super::stored::StoredArrays;
use super::{Arrays, Meaning, json, npy, text};
use crate::formats::in_memory::read_at_most;
use crate::formats::npy::MAGIC;
use crate::formats::{Confidence, Detection, Format, Head, Source};
use crate::source::{Problem, Problems, is_named_log};

/// A file is read into memory whole, so it may have only this many bytes.
const MAX_BYTES: u64 = 64 << 20;

pub(crate) struct BucketsFormat;

/// How the arrays are written down.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) enum Layout {
    Npy,
    Json,
    /// A line for each bucket.
    Text,
}

impl Layout {
    fn detect(head: &Head) -> Option<Self> {
        if head.bytes.starts_with(MAGIC) {
            Some(Self::Npy)
        } else if json::holds_buckets(head.bytes) {
            Some(Self::Json)
        } else {
            text::holds_buckets(head.lines, head.name).then_some(Self::Text)
        }
    }
}

impl Format for BucketsFormat {
    const NAME: &'static str = "buckets";

    type Plan = Layout;
    type Content = Arrays;
    type Stored = StoredArrays;

    fn keeps_bytes(head: &[u8]) -> bool {
        head.starts_with(MAGIC)
    }

    fn detect(head: &Head) -> Option<Detection<Self::Plan>> {
        if is_named_log(head.name) {
            return None;
        }
        Some(Confidence::Content.with(Layout::detect(head)?))
    }

    fn assume(head: &Head) -> Result<Self::Plan, Problem> {
        Ok(Layout::detect(head).unwrap_or(Layout::Text))
    }

    fn read(layout: &Self::Plan, source: &mut Source) -> Result<Self::Content, Problem> {
        let bytes = read_at_most(source.stream, MAX_BYTES)?.ok_or_else(|| {
            Problem::over_limit("a file of bucket arrays may have 64 MiB at most")
        })?;
        let by_name = Meaning::from_name(file_name(source.path));
        let arrays = match layout {
            Layout::Npy => npy::read(&bytes, by_name)?,
            Layout::Json => json::read(bytes)?,
            Layout::Text => text::read(&bytes, by_name, &mut source.problems)?,
        };
        if arrays.is_over_limit() {
            return Err(Problem::over_limit(
                "an array may have 2,097,152 buckets at most",
            ));
        }
        if !arrays.holds_counts() {
            return Err(Problem::damaged("its buckets hold what is no count"));
        }
        Ok(arrays)
    }

    fn store(open: Self::Content) -> Self::Stored {
        open.into()
    }

    fn restore(stored: Self::Stored, _: &mut Problems) -> Option<Self::Content> {
        stored.restore()
    }
}
