//! How this kind of file is recognised, read and stored.

use std::sync::Arc;

use super::{Gauges, Plan, Reader};
use crate::formats::{Confidence, Detection, Format, Head, Source};
use crate::source::{LineIndex, Problem, Problems};

pub(crate) struct DcgmFormat;

impl Format for DcgmFormat {
    const NAME: &'static str = "dcgm";
    const HAS_RANGES: bool = true;

    type Plan = Plan;
    type Content = Gauges;
    // TEMPORARY: it needs a wire type of its own.
    type Stored = Gauges;

    fn detect(head: &Head) -> Option<Detection<Self::Plan>> {
        Some(Detection {
            confidence: Confidence::Content,
            plan: Plan::sniff(head.lines)?.map_err(Problem::from),
        })
    }

    fn assume(head: &Head) -> Result<Self::Plan, Problem> {
        Ok(Plan::sniff(head.lines).ok_or("it has no header of dcgmi dmon")??)
    }

    fn read(plan: &Self::Plan, source: &mut Source) -> Result<Self::Content, Problem> {
        let mut reader = Reader::new(plan);
        source.for_each_line(|line, problems| reader.line(line, problems));
        Ok(reader.finish())
    }

    fn append(open: &mut Self::Content, later: Self::Content, _lines_before: u64) {
        open.append(later);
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
        (stored.0.iter().all(|counter| counter.has_sound_points())).then_some(stored)
    }
}
