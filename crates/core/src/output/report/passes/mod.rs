//! The metrics by pass: their findings, charts and table, and the answer of the drift gate.
//!
//! Judged streams go in. Those of the logs are shown in the CTR tab, and those of the donefiles in
//! the Checkpoints tab.

mod charts;
mod findings;
mod table;
mod words;

use joblens_report::text::{counted, file_name};
use joblens_report::{Block, Tab};
use strum::VariantArray;

pub(crate) use self::words::{flag_title, format_slot, format_span};
use super::tab::TabContent;
use crate::Analysis;
use crate::analysis::passes::{Flag, Pass, Stream};
use crate::formats::pass_metrics::Metric;

/// The metrics whose charts stand above the table.
const MAIN_METRICS: [Metric; 3] = [Metric::Auc, Metric::Copc, Metric::Count];
/// The metrics whose charts stand below it.
const OTHER_METRICS: [Metric; 5] = [
    Metric::ActualCtr,
    Metric::PredictedCtr,
    Metric::BucketError,
    Metric::Mae,
    Metric::Rmse,
];

struct NamedStream<'a> {
    stream: &'a Stream,
    /// As much of its file and label as tells it from the others. A single stream needs no name.
    name: Option<String>,
}

pub(crate) fn present(analysis: &Analysis) -> TabContent {
    let mut content = TabContent::new(Tab::Ctr);
    add_streams(&mut content, &analysis.passes.logged);
    content
}

pub(super) fn add_streams(content: &mut TabContent, streams: &[Stream]) {
    let originals: Vec<&Stream> = streams.iter().filter(|stream| !stream.is_copy).collect();
    if originals.is_empty() {
        return;
    }
    let streams: Vec<NamedStream> = originals
        .iter()
        .map(|stream| NamedStream {
            stream,
            name: stream_name(stream, &originals),
        })
        .collect();
    let tab = content.tab;
    content.findings.extend(findings::findings(&streams, tab));
    content
        .blocks
        .push(Block::Heading("Metrics by pass".into()));
    content
        .blocks
        .extend(charts::charts(&streams, &MAIN_METRICS, tab));
    content.add_table(table::table(&streams));
    content
        .blocks
        .extend(charts::charts(&streams, &OTHER_METRICS, tab));
}

fn stream_name(stream: &Stream, all: &[&Stream]) -> Option<String> {
    let path = &*stream.first().path;
    let other_paths: Vec<&str> = all
        .iter()
        .map(|other| &*other.first().path)
        .filter(|other| *other != path)
        .collect();
    let mut parts = Vec::new();
    if other_paths
        .iter()
        .any(|other| file_name(other) == file_name(path))
    {
        parts.push(path);
    } else if !other_paths.is_empty() {
        parts.push(file_name(path));
    }
    let streams_in_file = all.len() - other_paths.len();
    if streams_in_file > 1 {
        parts.push(&stream.label);
    }
    parts.retain(|part| !part.is_empty());
    (!parts.is_empty()).then(|| parts.join(", "))
}

/// Why the passes fail the drift gate, if they do.
pub(crate) fn breach(analysis: &Analysis) -> Option<String> {
    let originals = analysis.passes.streams().filter(|stream| !stream.is_copy);
    let passes: Vec<&Pass> = originals.flat_map(|stream| &stream.passes).collect();
    if passes.is_empty() {
        return Some("no log has a line with “global AUC”, so there is nothing to judge".into());
    }
    let mut reasons = Vec::new();
    for &flag in Flag::VARIANTS.iter().filter(|flag| flag.is_fault()) {
        let count = passes.iter().filter(|pass| pass.has(flag)).count();
        if count > 0 {
            reasons.push(format!(
                "{} in {}",
                flag_title(flag),
                counted(count, "pass")
            ));
        }
    }
    if !reasons.is_empty() {
        return Some(reasons.join(", "));
    }
    let is_any_compared = passes.iter().any(|pass| pass.is_compared);
    (!is_any_compared).then(|| "no pass has an earlier one to be held against".into())
}
