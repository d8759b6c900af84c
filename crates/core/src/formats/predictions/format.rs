//! How a table of predictions is recognised, read and stored.

use std::sync::Arc;

use joblens_report::Settings;
use joblens_report::text::counted;

use super::chunk::{MINUS_ONE, ZERO};
use super::dialect::MAX_NAMES;
use super::plan::{Choices, Expectation, NotPredictions, Plan};
use super::reader::Reader;
use super::rows::Rows;
use super::stored::StoredRows;
use crate::formats::{Confidence, Detection, Format, Head, Source, setting_line};
use crate::source::{LineIndex, Problem, Problems, is_named_log};

/// A head without two whole lines is that of a very wide table if it has more separators than this.
const WIDE_TABLE_SEPARATORS: usize = 500;

pub(crate) struct PredictionsFormat;

impl Format for PredictionsFormat {
    const NAME: &'static str = "predictions";
    const HAS_RANGES: bool = true;

    type Plan = Box<Plan>;
    type Content = Rows;
    type Stored = StoredRows;

    fn reading_settings(settings: &Settings) -> Vec<String> {
        let mut lines = Vec::new();
        for (role, column) in &settings.ctr.columns {
            lines.push(setting_line("Column", role.name(), column));
        }
        if let Some(count) = settings.ctr.buckets {
            lines.push(setting_line("Buckets", "", &count.to_string()));
        }
        lines
    }

    fn detect(head: &Head) -> Option<Detection<Self::Plan>> {
        let expectation = if is_named_log(head.name) {
            Expectation::Unlikely
        } else {
            Expectation::Open
        };
        let choices = Choices::new(head);
        if let [header] = head.lines
            && head.is_whole
            && head.name.starts_with("part-")
            && let Some(plan) = Plan::of_empty_part(header, &choices)
        {
            return Some(Confidence::Content.with(Box::new(plan)));
        }
        let problem = match Plan::detect(head.placed_lines, &choices, expectation) {
            Ok(plan) => return Some(Confidence::Content.with(Box::new(plan))),
            Err(_) if is_too_wide(head) => Problem::over_limit(
                "a table's header and first row may take 64 KiB at most; keep fewer columns",
            ),
            Err(NotPredictions::NoTable) => return None,
            Err(reason) => Problem::unsupported(reason.to_string()),
        };
        Some(Confidence::Resemblance.but(problem))
    }

    fn assume(head: &Head) -> Result<Self::Plan, Problem> {
        match Plan::detect(head.placed_lines, &Choices::new(head), Expectation::Certain) {
            Ok(plan) => Ok(Box::new(plan)),
            Err(reason) => Err(Problem::unsupported(reason.to_string())),
        }
    }

    fn read(plan: &Self::Plan, source: &mut Source) -> Result<Self::Content, Problem> {
        let mut reader = Reader::new(plan);
        source.for_each_line(|line, problems| reader.read_line(line, problems));
        Ok(reader.finish())
    }

    fn append(open: &mut Self::Content, later: Self::Content, _lines_before: u64) {
        open.append(later);
    }

    fn finish(
        open: &Arc<Self::Content>,
        _: &LineIndex,
        problems: &mut Problems,
    ) -> Result<Arc<Self::Content>, Problem> {
        note_assumptions(open, problems);
        Ok(Arc::clone(open))
    }

    fn store(open: Self::Content) -> Self::Stored {
        open.into()
    }

    fn restore(stored: Self::Stored, _: &mut Problems) -> Option<Self::Content> {
        stored.restore()
    }
}

/// Notes what was assumed of a whole table, and why it gave no rows if it gave none.
pub(crate) fn note_assumptions(rows: &Rows, problems: &mut Problems) {
    if rows.count(ZERO) > 0 && rows.count(MINUS_ONE) > 0 {
        let unlabelled = counted(rows.count(MINUS_ONE), "row");
        problems.of_file(Problem::assumed(format!(
            "left out as unlabelled, with -1 beside 0 and 1: {unlabelled}"
        )));
    }
    for name in &rows.plan.missing_names {
        problems.of_file(Problem::assumed(format!(
            "it has no column “{name}”, so one was guessed in its place"
        )));
    }
    if !rows.plan.dialect.is_delimited() && rows.plan.names.len() >= MAX_NAMES {
        problems.of_file(Problem::over_limit(
            "it reaches the limit of 1,000 keys; later ones are not columns",
        ));
    }
    if rows.plan.is_empty_part() {
        return;
    }
    if !rows.plan.is_usable() {
        problems.of_file(Problem::unsupported(
            "its label and score are not both known; name them in the CTR tab, or with --label \
             and --score",
        ));
    } else if rows.len() == 0 {
        problems.of_file(Problem::unsupported(
            "it has no row with a label and a score",
        ));
    }
}

fn is_too_wide(head: &Head) -> bool {
    let separators = head.bytes.iter().filter(|byte| b",;\t".contains(byte));
    head.lines.len() < 2 && !head.is_whole && separators.count() > WIDE_TABLE_SEPARATORS
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::store_of;
    use crate::{Analysis, formats};

    #[test]
    fn finishing_and_cloning_copy_no_rows() {
        let settings = Settings::default();
        let store = store_of(&[("p.csv", "label,score\n1,0.75\n0,0.5\n")], &settings);
        let analysis = Analysis::new(&store, &settings);
        let open = formats::files_of::<PredictionsFormat>(&analysis.files)
            .remove(0)
            .content;
        let finished =
            PredictionsFormat::finish(&open, &LineIndex::default(), &mut Problems::default());
        assert!(Arc::ptr_eq(&open, &finished.unwrap()));
        assert!(Arc::ptr_eq(&open.chunks[0], &Rows::clone(&open).chunks[0]));
    }
}
