//! How this kind of file is recognised, read and stored.

use std::sync::Arc;

use super::{Arrays, ArraysPlan};
use crate::formats::{Confidence, Detection, Format, Head, Source};
use crate::source::{LineIndex, Problem, Problems};

pub(crate) struct BucketsFormat;

impl Format for BucketsFormat {
    const NAME: &'static str = "buckets";

    type Plan = ArraysPlan;
    type Content = Arrays;
    // TEMPORARY: it needs a wire type of its own.
    type Stored = Arrays;

    fn keeps_bytes(head: &[u8]) -> bool {
        head.starts_with(b"\x93NUMPY")
    }

    fn detect(head: &Head) -> Option<Detection<Self::Plan>> {
        if crate::source::is_named_log(head.name) {
            return None;
        }
        Some(Confidence::Content.with(ArraysPlan::sniff(head.bytes, head.lines, head.name)?))
    }

    fn assume(head: &Head) -> Result<Self::Plan, Problem> {
        Ok(ArraysPlan::sniff(head.bytes, head.lines, head.name).unwrap_or(ArraysPlan::Text))
    }

    fn read(plan: &Self::Plan, source: &mut Source) -> Result<Self::Content, Problem> {
        Ok(plan.read(source.stream, source.path, &mut source.problems)?)
    }

    fn store(open: Self::Content) -> Self::Stored {
        open
    }

    fn restore(stored: Self::Stored, _: &mut Problems) -> Option<Self::Content> {
        (stored.holds_counts()).then_some(stored)
    }
}
