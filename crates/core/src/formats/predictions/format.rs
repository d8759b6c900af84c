//! How this kind of file is recognised, read and stored.

use std::sync::Arc;

use joblens_report::Settings;

use super::columns::{Expectation, Miss, Plan};
use super::reader::Reader;
use super::rows::Rows;
use crate::formats::setting_line;
use crate::formats::{Confidence, Detection, Format, Head, Source};
use crate::source::{LineIndex, Problem, Problems};

pub(crate) struct PredictionsFormat;

impl Format for PredictionsFormat {
    const NAME: &'static str = "predictions";
    const HAS_RANGES: bool = true;

    type Plan = Box<Plan>;
    type Content = Rows;
    // TEMPORARY: it needs a wire type of its own.
    type Stored = Rows;

    fn reading_settings(settings: &Settings) -> Vec<String> {
        let columns = settings
            .ctr
            .columns
            .iter()
            .map(|(role, column)| setting_line("Column", role.name(), column));
        let buckets = settings
            .ctr
            .buckets
            .map(|count| setting_line("Buckets", "", &count.to_string()));
        columns.chain(buckets).collect()
    }

    fn detect(head: &Head) -> Option<Detection<Self::Plan>> {
        let expectation = if crate::source::is_named_log(head.name) {
            Expectation::Unlikely
        } else {
            Expectation::Open
        };
        match plan(head, expectation) {
            Ok(plan) => Some(Confidence::Content.with(plan)),
            Err(_) if head.lines.len() < 2 && !head.is_whole && has_many_cells(head.bytes) => {
                Some(Confidence::Resemblance.but(Problem::over_limit(
                    "a table's header and first row may take 64 KiB at most; keep fewer columns",
                )))
            }
            Err(miss @ Miss::Columns(_)) => {
                Some(Confidence::Resemblance.but(Problem::unsupported(miss.to_string())))
            }
            Err(_) => None,
        }
    }

    fn assume(head: &Head) -> Result<Self::Plan, Problem> {
        plan(head, Expectation::Certain).map_err(|miss| Problem::unsupported(miss.to_string()))
    }

    fn read(plan: &Self::Plan, source: &mut Source) -> Result<Self::Content, Problem> {
        let mut reader = Reader::new(plan);
        source.for_each_line(|line, problems| reader.line(line, problems));
        Ok(*reader.finish())
    }

    fn append(open: &mut Self::Content, later: Self::Content, _lines_before: u64) {
        open.append(later);
    }

    fn finish(
        open: &Arc<Self::Content>,
        _index: &LineIndex,
        problems: &mut Problems,
    ) -> Result<Arc<Self::Content>, Problem> {
        let mut finished = Self::Content::clone(open);
        finished.close(problems)?;
        Ok(Arc::new(finished))
    }

    fn store(open: Self::Content) -> Self::Stored {
        open
    }

    fn restore(stored: Self::Stored, _: &mut Problems) -> Option<Self::Content> {
        (stored.is_consistent()).then_some(stored)
    }
}

fn plan(head: &Head, expectation: Expectation) -> Result<Box<Plan>, Miss> {
    Plan::sniff(
        head.placed_lines,
        expectation,
        head.settings,
        head.limits.exact_rows,
    )
    .map(Box::new)
}

fn has_many_cells(head: &[u8]) -> bool {
    head.iter().filter(|byte| b",;\t".contains(byte)).count() > 500
}
