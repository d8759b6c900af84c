//! Tells a text's kind from its first lines, with its name as a hint.

use serde::{Deserialize, Serialize};

use super::{Kind, Options};
use crate::ctr::Expectation;
use crate::source::{Member, head_lines, plain_name};
use crate::{checkpoints, ctr, logs, program, state, trace};

/// How to read a text.
#[derive(Clone, Serialize, Deserialize)]
pub(super) enum Plan {
    Log(logs::Plan),
    Trace,
    Net,
    Dcgm(trace::dcgm::Plan),
    Predictions(Box<ctr::Plan>),
    Buckets(ctr::ArraysPlan),
    Donefile,
    Program,
    Tensors,
    State,
}

impl Plan {
    /// Only lines can be read in ranges.
    pub(super) fn is_by_lines(&self) -> bool {
        !matches!(self, Self::State | Self::Trace | Self::Buckets(_) | Self::Program | Self::Tensors)
    }
}

const DOCUMENT_ENDINGS: [&str; 16] = [
    "py", "sh", "md", "rst", "yaml", "yml", "toml", "ini", "cfg", "html", "ipynb", "cpp", "cu", "rs", "pbtxt", "sbatch",
];

/// The error says why the text is not read.
pub(super) fn plan(member: &Member, chosen: Option<Kind>, options: Options) -> Result<Plan, String> {
    let name = plain_name(member.path);
    let numbered = head_lines(member.head, member.head_is_whole());
    let lines: Vec<&[u8]> = numbered.iter().map(|(_, text)| text.as_slice()).collect();
    let most_are = |is_record: fn(&[u8]) -> bool| {
        !lines.is_empty() && lines.iter().filter(|line| !is_record(line)).nth(lines.len() / 2).is_none()
    };
    let table = logs::MetricsTable::sniff(&numbered, joblens_report::text::file_name(member.path));
    let log =
        |is_certain| Plan::Log(logs::Plan::new(&lines, is_certain, table.clone(), options.settings, options.detail));
    let is_named_log = is_named_log(&name);
    let dcgm = trace::dcgm::Plan::sniff(&lines).map(|plan| plan.map(Plan::Dcgm));
    let predictions =
        |expectation| ctr::Plan::sniff(&numbered, expectation, options.settings, options.most_rows).map(Box::new);
    let arrays = || ctr::ArraysPlan::sniff(member.head, &lines, &name);
    match chosen {
        Some(Kind::Log) => Ok(log(true)),
        Some(Kind::Trace) => Ok(Plan::Trace),
        Some(Kind::Dcgm) => dcgm.unwrap_or(Err("it has no header of dcgmi dmon".into())),
        Some(Kind::Net) => Ok(Plan::Net),
        Some(Kind::Predictions) => {
            predictions(Expectation::Certain).map(Plan::Predictions).map_err(|miss| miss.to_string())
        }
        Some(Kind::Buckets) => Ok(Plan::Buckets(arrays().unwrap_or(ctr::ArraysPlan::Text))),
        Some(Kind::Donefile) => Ok(Plan::Donefile),
        Some(Kind::Program) => Ok(Plan::Program),
        Some(Kind::Tensors) => Ok(Plan::Tensors),
        Some(Kind::State) => Ok(Plan::State),
        Some(Kind::Unknown) => Err("it was set to be ignored".into()),
        None if joblens_report::file::is_report(&member.head[..member.head.len().min(joblens_report::file::HEAD)]) => {
            Err("it is a report file; give it directly, with a name that ends in .joblens".into())
        }
        None if program::recognise::is_tensors(member.head) => Ok(Plan::Tensors),
        None if program::recognise::is_program(member.head, &name) => Ok(Plan::Program),
        None if most_are(trace::is_net_record) => Ok(Plan::Net),
        None if trace::chrome::is_trace(member.head) => Ok(Plan::Trace),
        None if let Some(plan) = dcgm => plan,
        None if most_are(checkpoints::is_record) => Ok(Plan::Donefile),
        None if state::is_dump(member.head, &name) => Ok(Plan::State),
        None if table.is_some() => Ok(log(true)),
        None if !is_named_log && let Some(plan) = arrays() => Ok(Plan::Buckets(plan)),
        None => match predictions(if is_named_log { Expectation::Unlikely } else { Expectation::Open }) {
            Ok(plan) => Ok(Plan::Predictions(plan)),
            _ if checkpoints::is_named_donefile(&name) => Ok(Plan::Donefile),
            _ if is_named_log => Ok(log(true)),
            _ if member.head.trim_ascii().is_empty() => Err("it is empty".into()),
            _ if is_json_document(member.head, &lines) => Err("it is a JSON document, not lines of records".into()),
            _ if lines.len() < 2 && !member.head_is_whole() && has_many_cells(member.head) => {
                Err("a table's header and first row may take 64 KiB at most; keep fewer columns".into())
            }
            Err(miss @ ctr::Miss::Columns(_)) => Err(miss.to_string()),
            _ if name.rsplit_once('.').is_some_and(|(_, ending)| DOCUMENT_ENDINGS.contains(&ending)) => {
                Err("by its name it is source code, configuration or documentation".into())
            }
            _ => Ok(log(false)),
        },
    }
}

fn has_many_cells(head: &[u8]) -> bool {
    head.iter().filter(|byte| b",;\t".contains(byte)).count() > 500
}

/// `train.log`, `workerlog.3`, `slurm-1.out`, `stderr`, `job.o4711`.
pub(crate) fn is_named_log(name: &str) -> bool {
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    let has_job_number = stem.len() + 3 < name.len();
    name.starts_with("log.")
        || ["log", ".out", ".err", "stdout", "stderr", "log.txt"].iter().any(|ending| stem.ends_with(ending))
        || (has_job_number && (stem.ends_with(".o") || stem.ends_with(".e")))
}

/// One JSON value over many lines, or on one line longer than the head.
fn is_json_document(head: &[u8], lines: &[&[u8]]) -> bool {
    let head = head.strip_prefix(b"\xef\xbb\xbf").unwrap_or(head).trim_ascii_start();
    let opens =
        head.starts_with(b"{") || head.strip_prefix(b"[").is_some_and(|rest| rest.trim_ascii_start().starts_with(b"{"));
    opens && (head[0] == b'[' || lines.len() < 2 || !lines[0].trim_ascii_end().ends_with(b"}"))
}
