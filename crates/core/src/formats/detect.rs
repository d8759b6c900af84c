//! Decides which format reads a file: the one that the user chose, or else the surest.

use joblens_report::{Settings, file};
use serde::de::IgnoredAny;

use super::in_memory::without_byte_order_mark;
use super::log::{has_log_lines, is_of_tracker};
use super::{Confidence, Detection, Head, Kind, Limits, Plan};
use crate::common::pattern::pattern;
use crate::source::ancillary::{self, Ancillary};
use crate::source::{Member, Opener, Problem, head_lines, plain_name};

/// How a scan file begins. It has no row in the table, since it holds files of every kind.
pub(crate) const SCAN_MAGIC: &[u8; 8] = b"\x89JLD\r\n\x1a\n";

impl Kind {
    /// The name of the kind of a file that was not understood. Choosing it ignores a file.
    pub(crate) const UNKNOWN: &str = "unknown";

    pub(crate) fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|kind| kind.name() == name)
    }
}

/// Why a file gets no plan.
#[derive(Debug)]
pub(crate) enum Refusal {
    /// It is no input, and nothing is wrong with it.
    Ancillary(Ancillary),
    Problem(Problem),
}

impl From<Problem> for Refusal {
    fn from(problem: Problem) -> Self {
        Self::Problem(problem)
    }
}

/// An opener that leaves the bytes of binary formats as they are, and decodes all other files.
pub(crate) fn opener(encoding: Option<&str>) -> Opener {
    Opener::new(encoding, |head| {
        head.starts_with(SCAN_MAGIC) || Kind::ALL.iter().any(|kind| kind.keeps_bytes(head))
    })
}

/// How to read a file, or why it is not read.
pub(crate) fn plan(member: &Member, settings: &Settings, limits: Limits) -> Result<Plan, Refusal> {
    let placed_lines = head_lines(member.head, member.head_is_whole());
    let lines: Vec<&[u8]> = placed_lines
        .iter()
        .map(|(_, text)| text.as_slice())
        .collect();
    let head = Head {
        path: member.path,
        name: &plain_name(member.path),
        bytes: member.head,
        is_whole: member.head_is_whole(),
        lines: &lines,
        placed_lines: &placed_lines,
        settings,
        limits,
    };
    let Some(chosen) = settings.files.kinds.get(member.path) else {
        return detect(&head);
    };
    if let Some(kind) = Kind::named(chosen) {
        return Ok(kind.assume(&head)?);
    }
    match chosen.parse() {
        Ok(kind) => Err(Refusal::Ancillary(kind)),
        Err(_) => Err(Problem::unsupported("it was set to be ignored").into()),
    }
}

fn detect(head: &Head) -> Result<Plan, Refusal> {
    if file::is_report(&head.bytes[..head.bytes.len().min(file::HEAD)]) {
        let advice = "it is a report file; give it directly, with a name that ends in .joblens";
        return Err(Problem::unsupported(advice).into());
    }
    if ancillary::is_bookkeeping(head.path) {
        return Err(Refusal::Ancillary(Ancillary::Bookkeeping));
    }
    let by_name = ancillary::by_name(head.path);
    // These are full of what looks like errors, metrics and tables, so no format is asked.
    if let Some(kind @ (Ancillary::SourceCode | Ancillary::Configuration)) = by_name
        && !has_log_lines(head)
        && !is_of_tracker(head)
    {
        return Err(Refusal::Ancillary(kind));
    }
    let mut claims = Vec::new();
    for claim in Kind::ALL.iter().filter_map(|kind| kind.detect(head)) {
        if claim.confidence == Confidence::Content {
            return Ok(claim.plan?);
        }
        claims.push(claim);
    }
    let best = claims.into_iter().min_by_key(|claim| claim.confidence);
    if let Some(Detection {
        confidence: Confidence::Name,
        plan,
    }) = best
    {
        return Ok(plan?);
    }
    if let Some(kind) = unclaimed_kind(head, by_name) {
        return Err(Refusal::Ancillary(kind));
    }
    match best {
        _ if head.bytes.trim_ascii().is_empty() => Err(Problem::unsupported("it is empty").into()),
        Some(weak_claim) => Ok(weak_claim.plan?),
        None => Err(Problem::unsupported("it is in no format that joblens reads").into()),
    }
}

/// What a text is, if no format is sure of it and it is plainly no log.
fn unclaimed_kind(head: &Head, by_name: Option<Ancillary>) -> Option<Ancillary> {
    let is_one_line = head.is_whole && head.lines.len() <= 1;
    match by_name {
        Some(Ancillary::Marker) if is_one_line => by_name,
        Some(Ancillary::Document) => by_name,
        Some(Ancillary::Media) if head.name.ends_with(".svg") => by_name,
        Some(Ancillary::Data) if is_vocabulary(head.name) => by_name,
        _ if is_json_document(head) => Some(ancillary::json_by_name(head.path)),
        _ if is_script(head) => Some(Ancillary::SourceCode),
        _ => None,
    }
}

/// Whether a name of data is one that a text may have. The others stand for binary formats, so a
/// text that has one of those may be anything.
fn is_vocabulary(name: &str) -> bool {
    pattern!(r"\.(?:txt|bpe|tiktoken|model)$").is_match(name.as_bytes())
}

/// A batch job may print its script at the top of its log, so nothing like output may follow.
fn is_script(head: &Head) -> bool {
    let output = pattern!(concat!(
        r"(?m)^\W{0,2}(?:\d{4}-\d\d-\d\d[ T])?\d\d:\d\d:\d\d|\d%\||^\w+Error\b|: error: ",
        r"|Traceback \(most|(?i:\b(?:epoch|step|iter)\w*\W{0,3}\d.*(?:loss|acc\w*|/s))",
    ));
    head.bytes.starts_with(b"#!/") && head.is_whole && !output.is_match(head.bytes)
}

/// Whether the file is one JSON value, as far as its head shows. A log may open with one too, but
/// then goes on.
fn is_json_document(head: &Head) -> bool {
    let text = without_byte_order_mark(head.bytes);
    let opens_like_document = match text.trim_ascii_start() {
        [b'[', rest @ ..] => rest.trim_ascii_start().starts_with(b"{"),
        [b'{', ..] => true,
        _ => false,
    };
    // Python writes these words into JSON, where they are not allowed.
    let is_valid = || {
        let text = pattern!(r"NaN|Infinity").replace_all(text, b"0");
        let parsed = serde_json::from_slice::<IgnoredAny>(&text);
        parsed.err().is_none_or(|error| error.is_eof())
    };
    opens_like_document && is_valid()
}
