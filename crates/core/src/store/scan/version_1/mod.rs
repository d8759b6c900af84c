//! Opens the records of version 1, which held the engine's own types of that release.
//!
//! Each file was one record, with its content inside. Only a log's content has changed since; that
//! of every other kind still is its format's `Stored`. Never change what these types accept.

mod log;

use joblens_report::Text;
use serde::Deserialize;

pub(super) use self::log::Vocabulary;
use super::stored::{StoredFile, StoredProblem};
use crate::formats::bucket_arrays::BucketsFormat;
use crate::formats::dcgm::DcgmFormat;
use crate::formats::donefile::DonefileFormat;
use crate::formats::log::LogFormat;
use crate::formats::net::NetFormat;
use crate::formats::predictions::PredictionsFormat;
use crate::formats::program::{ProgramFormat, TensorsFormat};
use crate::formats::state::StateFormat;
use crate::formats::trace::TraceFormat;
use crate::formats::{self, Format, ParsedFile};
use crate::source::{ProblemKind, Problems};

/// What the header had beside the fields that it still has.
#[derive(Deserialize)]
pub(super) struct Header {
    pub vocabulary: Vocabulary,
}

#[derive(Deserialize)]
struct File {
    path: String,
    bytes: u64,
    index: LineIndex,
    problems: ProblemList,
    content: Content,
}

#[derive(Deserialize)]
struct LineIndex {
    line_feeds: u64,
    bytes: u64,
}

#[derive(Deserialize)]
struct ProblemList {
    of_file: Vec<String>,
    at_lines: Vec<(u64, String)>,
    line_count: u64,
}

type Stored<F> = Box<<F as Format>::Stored>;

#[derive(Deserialize)]
enum Content {
    Log(Box<log::Log>),
    Traces(Stored<TraceFormat>),
    Net(Stored<NetFormat>),
    Gauges(Stored<DcgmFormat>),
    Predictions(Stored<PredictionsFormat>),
    Buckets(Stored<BucketsFormat>),
    Donefile(Stored<DonefileFormat>),
    Program(Stored<ProgramFormat>),
    Tensors(Stored<TensorsFormat>),
    State(Stored<StateFormat>),
    Unknown,
}

/// The file in a record, or `None` if no reader could have made it.
pub(super) fn restore(record: &[u8], vocabulary: &Vocabulary) -> Option<ParsedFile> {
    let file: File = rmp_serde::from_slice(record).ok()?;
    let ProblemList {
        of_file,
        at_lines,
        line_count,
    } = file.problems;
    let of_file = of_file.iter().map(|message| problem(None, message));
    let at_lines = at_lines
        .iter()
        .map(|(line, message)| problem(Some(*line), message));
    let stored = StoredFile {
        path: file.path,
        bytes: file.bytes,
        kind: None,
        text_bytes: file.index.bytes,
        line_feeds: file.index.line_feeds,
        problems: of_file.chain(at_lines).collect(),
        line_problems: line_count,
        undecodable: None,
        ancillary: None,
        glance: None,
        fingerprint: None,
    };
    let mut parsed = stored.restore()?;
    if !matches!(file.content, Content::Unknown) {
        parsed.content = Some(restore_content(
            file.content,
            vocabulary,
            &mut parsed.problems,
        )?);
    }
    Some(parsed)
}

fn restore_content(
    content: Content,
    vocabulary: &Vocabulary,
    problems: &mut Problems,
) -> Option<formats::Content> {
    match content {
        Content::Log(log) => {
            let stored = log::migrate(*log, vocabulary)?;
            formats::Content::restore::<LogFormat>(stored, problems)
        }
        Content::Traces(stored) => formats::Content::restore::<TraceFormat>(*stored, problems),
        Content::Net(stored) => formats::Content::restore::<NetFormat>(*stored, problems),
        Content::Gauges(stored) => formats::Content::restore::<DcgmFormat>(*stored, problems),
        Content::Predictions(stored) => {
            formats::Content::restore::<PredictionsFormat>(*stored, problems)
        }
        Content::Buckets(stored) => formats::Content::restore::<BucketsFormat>(*stored, problems),
        Content::Donefile(stored) => formats::Content::restore::<DonefileFormat>(*stored, problems),
        Content::Program(stored) => formats::Content::restore::<ProgramFormat>(*stored, problems),
        Content::Tensors(stored) => formats::Content::restore::<TensorsFormat>(*stored, problems),
        Content::State(stored) => formats::Content::restore::<StateFormat>(*stored, problems),
        Content::Unknown => None,
    }
}

/// A problem was a bare message, with the file's words between curly quotation marks.
fn problem(line: Option<u64>, message: &str) -> StoredProblem {
    StoredProblem {
        kind: <&str>::from(ProblemKind::Other).into(),
        line,
        message: Text::from_version_1(message),
    }
}
