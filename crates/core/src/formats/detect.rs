//! Decides which format reads a file: the one that the user chose, or else the surest.

use joblens_report::{Settings, file};
use serde::de::IgnoredAny;

use super::{Confidence, Detection, Head, Kind, Limits, Plan};
use crate::common::pattern::pattern;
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

/// An opener that leaves the bytes of binary formats as they are, and decodes all other files.
pub(crate) fn opener(encoding: Option<&str>) -> Opener {
    Opener::new(encoding, |head| {
        head.starts_with(SCAN_MAGIC) || Kind::ALL.iter().any(|kind| kind.keeps_bytes(head))
    })
}

/// How to read a file, or why it is not read.
pub(crate) fn plan(member: &Member, settings: &Settings, limits: Limits) -> Result<Plan, Problem> {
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
    match settings
        .files
        .kinds
        .get(member.path)
        .map(|name| Kind::named(name))
    {
        Some(Some(chosen)) => chosen.assume(&head),
        Some(None) => Err(Problem::unsupported("it was set to be ignored")),
        None => detect(&head),
    }
}

fn detect(head: &Head) -> Result<Plan, Problem> {
    if file::is_report(&head.bytes[..head.bytes.len().min(file::HEAD)]) {
        let advice = "it is a report file; give it directly, with a name that ends in .joblens";
        return Err(Problem::unsupported(advice));
    }
    let mut claims = Vec::new();
    for claim in Kind::ALL.iter().filter_map(|kind| kind.detect(head)) {
        if claim.confidence == Confidence::Content {
            return claim.plan;
        }
        claims.push(claim);
    }
    match claims.into_iter().min_by_key(|claim| claim.confidence) {
        Some(Detection {
            confidence: Confidence::Name,
            plan,
        }) => plan,
        _ if head.bytes.trim_ascii().is_empty() => Err(Problem::unsupported("it is empty")),
        _ if is_json_document(head) => Err(Problem::unsupported(
            "it is a JSON document, not lines of records",
        )),
        Some(weak_claim) => weak_claim.plan,
        None => Err(Problem::unsupported(
            "it is in no format that joblens reads",
        )),
    }
}

/// Whether the file is one JSON value, as far as its head shows. A log may open with one too, but
/// then goes on.
fn is_json_document(head: &Head) -> bool {
    let text = head
        .bytes
        .strip_prefix(b"\xef\xbb\xbf")
        .unwrap_or(head.bytes);
    let opens_so = match text.trim_ascii_start() {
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
    opens_so && is_valid()
}
