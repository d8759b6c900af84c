//! How this kind of file is recognised, read and stored.

use std::sync::Arc;

use super::{NetReader, NetSamples, is_net_record};
use crate::formats::{Confidence, Detection, Format, Head, Source};
use crate::source::{LineIndex, Problem, Problems};

pub(crate) struct NetFormat;

impl Format for NetFormat {
    const NAME: &'static str = "net";
    const HAS_RANGES: bool = true;

    type Plan = ();
    type Content = NetSamples;
    // TEMPORARY: it needs a wire type of its own.
    type Stored = NetSamples;

    fn detect(head: &Head) -> Option<Detection<Self::Plan>> {
        (head.most_lines_are(is_net_record)).then(|| Confidence::Content.with(()))
    }

    fn assume(_: &Head) -> Result<Self::Plan, Problem> {
        Ok(())
    }

    fn read(_: &Self::Plan, source: &mut Source) -> Result<Self::Content, Problem> {
        let mut reader = NetReader::default();
        source.for_each_line(|line, problems| reader.line(line, problems));
        Ok(reader.finish())
    }

    fn append(open: &mut Self::Content, later: Self::Content, lines_before: u64) {
        open.append(later, lines_before);
    }

    fn finish(
        open: &Arc<Self::Content>,
        _index: &LineIndex,
        _problems: &mut Problems,
    ) -> Result<Arc<Self::Content>, Problem> {
        let mut finished = Self::Content::clone(open);
        finished.close()?;
        Ok(Arc::new(finished))
    }

    fn store(open: Self::Content) -> Self::Stored {
        open
    }

    fn restore(stored: Self::Stored, _: &mut Problems) -> Option<Self::Content> {
        (stored.is_consistent()).then_some(stored)
    }
}
