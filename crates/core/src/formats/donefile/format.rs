//! How this kind of file is recognised, read and stored.

use std::sync::Arc;

use super::{Donefile, Reader, is_named_donefile, is_record};
use crate::formats::{Confidence, Detection, Format, Head, Source};
use crate::source::{LineIndex, Problem, Problems};

pub(crate) struct DonefileFormat;

impl Format for DonefileFormat {
    const NAME: &'static str = "donefile";
    const HAS_RANGES: bool = true;

    type Plan = ();
    type Content = Donefile;
    // TEMPORARY: it needs a wire type of its own.
    type Stored = Donefile;

    fn detect(head: &Head) -> Option<Detection<Self::Plan>> {
        if head.most_lines_are(is_record) {
            return Some(Confidence::Content.with(()));
        }
        is_named_donefile(head.name).then(|| Confidence::Name.with(()))
    }

    fn assume(_: &Head) -> Result<Self::Plan, Problem> {
        Ok(())
    }

    fn read(_: &Self::Plan, source: &mut Source) -> Result<Self::Content, Problem> {
        let mut reader = Reader::default();
        source.for_each_line(|line, problems| reader.line(line, problems));
        Ok(reader.finish())
    }

    fn append(open: &mut Self::Content, later: Self::Content, lines_before: u64) {
        open.append(later, lines_before);
    }

    fn finish(
        open: &Arc<Self::Content>,
        index: &LineIndex,
        _problems: &mut Problems,
    ) -> Result<Arc<Self::Content>, Problem> {
        let mut finished = Self::Content::clone(open);
        finished.close(index.line_feeds)?;
        Ok(Arc::new(finished))
    }

    fn store(open: Self::Content) -> Self::Stored {
        open
    }

    fn restore(stored: Self::Stored, _: &mut Problems) -> Option<Self::Content> {
        (stored.is_consistent()).then_some(stored)
    }
}
