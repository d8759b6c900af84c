//! How this kind of file is recognised, read and stored.

use std::sync::Arc;

use joblens_report::Settings;

use super::{Detail, Log, MetricsTable, Plan, Reader};
use crate::formats::setting_line;
use crate::formats::{Confidence, Detection, Format, Head, Source};
use crate::source::{LineIndex, Problem, Problems};

pub(crate) struct LogFormat;

impl Format for LogFormat {
    const NAME: &'static str = "log";
    const HAS_RANGES: bool = true;

    type Plan = Plan;
    type Content = Log;
    // TEMPORARY: it needs a wire type of its own.
    type Stored = Log;

    fn reading_settings(settings: &Settings) -> Vec<String> {
        let markers = [
            ("WorkerMarker", &settings.completion.worker_marker),
            ("ServerMarker", &settings.completion.server_marker),
        ];
        let markers = markers
            .into_iter()
            .filter_map(|(name, text)| Some(setting_line(name, "", text.as_ref()?)));
        markers
            .chain(settings.rules.iter().flat_map(serde_json::to_string))
            .collect()
    }

    fn detect(head: &Head) -> Option<Detection<Self::Plan>> {
        let table = metrics_table(head);
        let has_ending = |ending: &&str| {
            head.name
                .rsplit_once('.')
                .is_some_and(|(_, own)| own == *ending)
        };
        Some(if table.is_some() {
            Confidence::Content.with(plan(head, true, table))
        } else if crate::source::is_named_log(head.name) {
            Confidence::Name.with(plan(head, true, None))
        } else if DOCUMENT_ENDINGS.iter().any(has_ending) {
            Confidence::Fallback.but(Problem::unsupported(
                "by its name it is source code, configuration or documentation",
            ))
        } else {
            Confidence::Fallback.with(plan(head, false, None))
        })
    }

    fn assume(head: &Head) -> Result<Self::Plan, Problem> {
        Ok(plan(head, true, metrics_table(head)))
    }

    fn read(plan: &Self::Plan, source: &mut Source) -> Result<Self::Content, Problem> {
        let mut reader = Reader::new(plan, source.size);
        source.for_each_line(|line, problems| reader.line(line, problems));
        Ok(*reader.finish())
    }

    fn append(open: &mut Self::Content, later: Self::Content, lines_before: u64) {
        open.append(later, lines_before);
    }

    fn finish(
        open: &Arc<Self::Content>,
        index: &LineIndex,
        problems: &mut Problems,
    ) -> Result<Arc<Self::Content>, Problem> {
        let mut finished = Self::Content::clone(open);
        finished.close(index.bytes, problems)?;
        Ok(Arc::new(finished))
    }

    fn store(open: Self::Content) -> Self::Stored {
        open
    }

    fn restore(stored: Self::Stored, _: &mut Problems) -> Option<Self::Content> {
        (stored.is_consistent()).then_some(stored)
    }
}

const DOCUMENT_ENDINGS: [&str; 16] = [
    "py", "sh", "md", "rst", "yaml", "yml", "toml", "ini", "cfg", "html", "ipynb", "cpp", "cu",
    "rs", "pbtxt", "sbatch",
];

fn metrics_table(head: &Head) -> Option<MetricsTable> {
    MetricsTable::sniff(
        head.placed_lines,
        joblens_report::text::file_name(head.path),
    )
}

fn plan(head: &Head, is_certain: bool, table: Option<MetricsTable>) -> Plan {
    let detail = Detail {
        major: head.limits.major_values,
        minor: head.limits.minor_values,
    };
    Plan::new(head.lines, is_certain, table, head.settings, detail)
}
