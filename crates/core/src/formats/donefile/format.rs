//! How a donefile is recognised, read and stored.

use std::sync::Arc;

use super::stored::StoredDonefile;
use super::{Donefile, RecordLine, is_named_donefile, parse_cache_line};
use crate::formats::{Confidence, Detection, Format, Head, Source};
use crate::source::{LineIndex, Problem, Problems};

pub(crate) struct DonefileFormat;

impl Format for DonefileFormat {
    const NAME: &'static str = "donefile";
    const HAS_RANGES: bool = true;

    type Plan = ();
    type Content = Donefile;
    type Stored = StoredDonefile;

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
        let mut file = Donefile::default();
        source.for_each_line(|line, problems| file.read_line(line, problems));
        Ok(file)
    }

    fn append(open: &mut Self::Content, later: Self::Content, lines_before: u64) {
        open.append(later, lines_before);
    }

    fn finish(
        open: &Arc<Self::Content>,
        index: &LineIndex,
        _: &mut Problems,
    ) -> Result<Arc<Self::Content>, Problem> {
        if open.is_over_limit() {
            return Err(Problem::over_limit(
                "a donefile may have a million lines at most",
            ));
        }
        if open.records.is_empty() && !open.is_cache() {
            return Err(Problem::damaged("it has no whole donefile record"));
        }
        let mut finished = Arc::clone(open);
        if let Some(last) = open.last_line().filter(|last| *last < index.line_feeds) {
            Arc::make_mut(&mut finished).trailing_blank_line = Some(last + 1);
        }
        Ok(finished)
    }

    fn store(open: Self::Content) -> Self::Stored {
        open.into()
    }

    fn restore(stored: Self::Stored, _: &mut Problems) -> Option<Self::Content> {
        stored.restore()
    }
}

fn is_record(line: &[u8]) -> bool {
    RecordLine::parse(line, 0).is_some() || parse_cache_line(line).is_some()
}
