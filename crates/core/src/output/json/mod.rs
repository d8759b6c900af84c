//! The JSON that programs rely on, as types.
//!
//! The comments on the fields are written for users, since docs/reference/report.schema.json is
//! generated from them.
//!
//! Add fields freely; rename and remove none. Fields are written in the order of their declaration.

pub(crate) mod checkpoints;
mod compare;
mod ctr;
mod learning;
mod logs;
mod passes;
pub(crate) mod programs;
#[cfg(test)]
mod schema_tests;
mod throughput;
mod timeline;
mod waste;

use serde::Serialize;

use super::report::scans;
use crate::Analysis;
use crate::formats::ParsedFile;
use crate::runs::Matching;
use crate::source::ProblemKind;

const SCHEMA: u32 = 1;

/// What `joblens report --json` prints. Fields may be added; none is renamed or removed. What is
/// unknown, undefined or not finite is null. Lines count from 1. A name that ends in `_s` is in
/// seconds, and one that ends in `_us` in microseconds.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(title = "joblens report"))]
struct Document<'a> {
    /// The version of this layout, which is 1.
    schema: u32,
    /// Every file and listed folder, whether it was read or not.
    files: Vec<File<'a>>,
    /// Sentences on what is wrong with the digests that were opened.
    scan_problems: Vec<String>,
    /// There were too many trackers' runs to match with their logs, so a run may be listed twice.
    too_many_runs_to_match: bool,
    #[serde(flatten)]
    logs: logs::Fields<'a>,
    #[serde(flatten)]
    learning: learning::Fields<'a>,
    #[serde(flatten)]
    waste: waste::Fields,
    #[serde(flatten)]
    compare: compare::Fields<'a>,
    #[serde(flatten)]
    timeline: timeline::Fields<'a>,
    #[serde(flatten)]
    ctr: ctr::Fields<'a>,
    #[serde(flatten)]
    passes: passes::Fields<'a>,
    #[serde(flatten)]
    checkpoints: checkpoints::Fields<'a>,
    #[serde(flatten)]
    programs: programs::Fields<'a>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct File<'a> {
    /// As it was given, or as it was found in a folder or an archive.
    path: &'a str,
    /// The kind of input, the kind of what is only listed, or `unknown`.
    #[cfg_attr(test, schemars(extend("enum" = schema_tests::file_kinds())))]
    kind: &'static str,
    /// A listed folder has 0.
    bytes: u64,
    /// What was skipped, cut short or guessed in reading it.
    problems: Vec<Problem>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Problem {
    line: Option<u64>,
    /// It is for people, and its words may change.
    message: String,
    /// Programs should go by this, and not by the message.
    kind: ProblemKind,
}

/// The text of `joblens report --json`.
pub fn json(analysis: &Analysis) -> String {
    let of_scans = scans::findings(&analysis.scan_faults);
    let text = to_text(&Document {
        schema: SCHEMA,
        files: analysis.files.iter().map(|parsed| file(parsed)).collect(),
        scan_problems: of_scans
            .iter()
            .map(|finding| finding.text.as_str().into())
            .collect(),
        too_many_runs_to_match: analysis.runs.matching == Matching::TooManyPairs,
        logs: logs::fields(analysis),
        learning: learning::fields(analysis),
        waste: waste::fields(analysis),
        compare: compare::fields(analysis),
        timeline: timeline::fields(analysis),
        ctr: ctr::fields(analysis),
        passes: passes::fields(analysis),
        checkpoints: checkpoints::fields(analysis),
        programs: programs::fields(analysis),
    });
    analysis.secrets().redacted_json(&text)
}

/// The same JSON on one line. A string in it has no line feed, so only the layout goes.
pub fn json_line(analysis: &Analysis) -> String {
    let line: String = json(analysis).lines().map(str::trim_start).collect();
    line + "\n"
}

/// A value as indented JSON, with a line feed at its end. A number that is not finite is null.
pub(crate) fn to_text(value: &impl Serialize) -> String {
    let text =
        serde_json::to_string_pretty(value).expect("every map of the JSON has strings as keys");
    text + "\n"
}

fn file(file: &ParsedFile) -> File<'_> {
    let problems = file.problems.list().into_iter().map(|problem| Problem {
        line: problem.line,
        kind: problem.kind,
        message: problem.into(),
    });
    File {
        path: &file.path,
        kind: file.kind_name(),
        bytes: file.bytes,
        problems: problems.collect(),
    }
}
