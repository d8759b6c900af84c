//! How a log is recognised, read and stored.

use std::sync::Arc;

use joblens_report::Settings;
use joblens_report::text::file_name;

use super::content::Log;
use super::metrics_table::MetricsTable;
use super::plan::Plan;
use super::reader;
use super::stored::StoredLog;
use super::tracker::TrackerLayout;
use crate::common::pattern::pattern;
use crate::formats::{Confidence, Detection, Format, Head, Source, setting_line};
use crate::source::ancillary::{self, Ancillary};
use crate::source::{LineIndex, Problem, Problems, is_named_log};

/// A file that looks like notes is a log if at least this many of its first lines, and this
/// percentage of them, look like a log's.
const MIN_LOG_LINES: usize = 10;
const MIN_PERCENT_LOG_LINES: usize = 30;

/// Training logs, and tables of metrics by step or epoch.
pub(crate) struct LogFormat;

impl Format for LogFormat {
    const NAME: &'static str = "log";
    const HAS_RANGES: bool = true;

    type Plan = Plan;
    type Content = Log;
    type Stored = StoredLog;

    fn detect(head: &Head) -> Option<Detection<Plan>> {
        let detection = if is_of_tracker(head) {
            Confidence::Content.with(Plan::new(head, None))
        } else if let Some(table) = metrics_table(head) {
            Confidence::Content.with(Plan::new(head, Some(table)))
        } else if is_named_log(head.name) || (is_named_notes(head.name) && has_log_lines(head)) {
            Confidence::Name.with(Plan::new(head, None))
        } else {
            Confidence::Fallback.with(Plan {
                is_certain: false,
                ..Plan::new(head, None)
            })
        };
        Some(detection)
    }

    fn assume(head: &Head) -> Result<Plan, Problem> {
        Ok(Plan::new(head, metrics_table(head)))
    }

    /// A range could begin among the pieces of a folded line, and a tracker's values are read
    /// by those before them.
    fn needs_one_pass(plan: &Plan) -> bool {
        plan.fold_width.is_some() || plan.tracker.is_some()
    }

    fn reading_settings(settings: &Settings) -> Vec<String> {
        let markers = [
            ("WorkerMarker", &settings.completion.worker_marker),
            ("ServerMarker", &settings.completion.server_marker),
        ];
        let markers = markers
            .into_iter()
            .filter_map(|(name, text)| Some(setting_line(name, "", text.as_ref()?)));
        let rules = settings.rules.iter().flat_map(serde_json::to_string);
        markers.chain(rules).collect()
    }

    fn read(plan: &Plan, source: &mut Source) -> Result<Log, Problem> {
        Ok(reader::read(plan, source))
    }

    fn append(open: &mut Log, later: Log, lines_before: u64) {
        open.append(later, lines_before);
    }

    fn finish(
        open: &Arc<Log>,
        index: &LineIndex,
        problems: &mut Problems,
    ) -> Result<Arc<Log>, Problem> {
        open.finished(index.bytes, problems).map(Arc::new)
    }

    fn store(open: Log) -> StoredLog {
        StoredLog::from(open)
    }

    fn restore(stored: StoredLog, problems: &mut Problems) -> Option<Log> {
        stored.restore(problems)
    }
}

pub(in crate::formats) fn is_of_tracker(head: &Head) -> bool {
    TrackerLayout::detect(head).is_some()
}

fn metrics_table(head: &Head) -> Option<MetricsTable> {
    MetricsTable::detect(head.placed_lines, file_name(head.path))
}

/// People paste logs into such files, so their content decides.
fn is_named_notes(name: &str) -> bool {
    ancillary::by_name(name) == Some(Ancillary::Document)
}

/// Whether lines with a timestamp, a counter beside a metric, or a bar make up much of the head.
pub(in crate::formats) fn has_log_lines(head: &Head) -> bool {
    let log_line = pattern!(concat!(
        r"^\W{0,2}(?:\d{4}-\d\d-\d\d[ T])?\d\d:\d\d:\d\d|\d+%\|.*\| *\d+/\d+ \[",
        r"|(?i:\b(?:epoch|step|iter\w*)\W{0,3}\d.*(?:loss|acc\w*|/s)\W{0,3}\d)",
    ));
    let lines = head.bytes.split(|byte| matches!(byte, b'\n' | b'\r'));
    let lines = lines.filter(|line| !line.trim_ascii().is_empty());
    let found = lines.clone().filter(|line| log_line.is_match(line)).count();
    found >= MIN_LOG_LINES && found * 100 >= lines.count() * MIN_PERCENT_LOG_LINES
}
