//! How this kind of file is recognised, read and stored.

use std::sync::Arc;

use super::Trace;
use super::stream::is_trace;
use crate::formats::{Confidence, Detection, Format, Head, Source};
use crate::source::{LineIndex, Problem, Problems};

pub(crate) struct TraceFormat;

impl Format for TraceFormat {
    const NAME: &'static str = "trace";

    type Plan = ();
    type Content = Vec<Arc<Trace>>;
    // TEMPORARY: it needs a wire type of its own.
    type Stored = Vec<Arc<Trace>>;

    /// JSON is UTF-8, whatever encoding the user chose for the logs beside it.
    fn keeps_bytes(head: &[u8]) -> bool {
        is_trace(head)
    }

    fn detect(head: &Head) -> Option<Detection<Self::Plan>> {
        (is_trace(head.bytes)).then(|| Confidence::Content.with(()))
    }

    fn assume(_: &Head) -> Result<Self::Plan, Problem> {
        Ok(())
    }

    fn read(_: &Self::Plan, source: &mut Source) -> Result<Self::Content, Problem> {
        let (traces, index) = super::read(source.stream, &mut source.problems)?;
        source.index = index;
        Ok(traces)
    }

    fn store(open: Self::Content) -> Self::Stored {
        open
    }

    fn restore(stored: Self::Stored, _: &mut Problems) -> Option<Self::Content> {
        (stored.iter().all(|trace| trace.is_consistent())).then_some(stored)
    }
}
