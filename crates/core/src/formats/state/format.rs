//! How this kind of file is recognised, read and stored.

use std::sync::Arc;

use super::load::{is_dump, read};
use super::store::Store;
use crate::formats::{Confidence, Detection, Format, Head, Source};
use crate::source::{LineIndex, Problem, Problems};

pub(crate) struct StateFormat;

impl Format for StateFormat {
    const NAME: &'static str = "state";

    type Plan = ();
    type Content = Store;
    // TEMPORARY: it needs a wire type of its own.
    type Stored = Store;

    fn keeps_bytes(head: &[u8]) -> bool {
        head.starts_with(b"REDIS0") || head.starts_with(b"VALKEY0")
    }

    fn detect(head: &Head) -> Option<Detection<Self::Plan>> {
        (is_dump(head.bytes, head.name)).then(|| Confidence::Content.with(()))
    }

    fn assume(_: &Head) -> Result<Self::Plan, Problem> {
        Ok(())
    }

    fn read(_: &Self::Plan, source: &mut Source) -> Result<Self::Content, Problem> {
        Ok(read(
            source.stream,
            &crate::source::plain_name(source.path),
            &mut source.problems,
        )?)
    }

    fn store(open: Self::Content) -> Self::Stored {
        open
    }

    fn restore(stored: Self::Stored, _: &mut Problems) -> Option<Self::Content> {
        (true).then_some(stored)
    }
}
