//! The dumps of PyTorch's flight recorder, which holds a rank's latest collectives.
//!
//! A pickle or a JSON document goes in, from NCCL or from gloo, and a [`Dump`] comes out. A dump
//! has no lines of its own, so the viewer and the search get it through [`listing`].

mod dump;
mod json;
mod listing;
mod reader;
mod stored;
#[cfg(test)]
mod tests;

use std::io::Read;

#[cfg(test)]
pub(crate) use self::dump::{Call, Group, Tensors, Word};
pub(crate) use self::dump::{Dump, Entry, MAX_RANKS, State};
use self::stored::StoredDump;
use super::in_memory::read_at_most;
use super::pickle::{self, Fault, Objects, Tree};
use super::{Confidence, Detection, Format, Head, Source};
use crate::common::pattern::pattern;
use crate::source::naming::naming;
use crate::source::{LineIndex, Problem, Problems, lossy, plain_name};

/// A larger dump is refused. An entry takes about 500 bytes as JSON, and less in a pickle.
const MAX_BYTES: u64 = 128 << 20;

const NO_DUMP: &str = "it is no flight-recorder dump";

pub(crate) struct FlightRecorderFormat;

impl Format for FlightRecorderFormat {
    const NAME: &'static str = "flight-recorder";

    type Plan = ();
    type Content = Dump;
    type Stored = StoredDump;

    fn keeps_bytes(head: &[u8]) -> bool {
        is_pickled_dump(head)
    }

    fn detect(head: &Head) -> Option<Detection<()>> {
        is_dump(head.bytes).then(|| Confidence::Content.with(()))
    }

    fn assume(head: &Head) -> Result<(), Problem> {
        let plan = is_dump(head.bytes).then_some(());
        plan.ok_or_else(|| Problem::unsupported(NO_DUMP))
    }

    fn read(_: &(), source: &mut Source) -> Result<Dump, Problem> {
        let bytes = read_bytes(source.stream)?;
        let dump = parse(&bytes)?;
        source.index = LineIndex::of_length(dump.line_count(), bytes.len() as u64);
        Ok(dump)
    }

    fn store(open: Dump) -> StoredDump {
        StoredDump::new(open)
    }

    fn restore(stored: StoredDump, _: &mut Problems) -> Option<Dump> {
        stored.restore()
    }
}

/// Whether a file that begins so is a dump.
pub(crate) fn is_dump(head: &[u8]) -> bool {
    is_pickled_dump(head) || is_json_dump(head)
}

/// A dump as text, with one line for each entry.
pub(crate) fn listing(stream: &mut dyn Read) -> Result<String, Problem> {
    Ok(parse(&read_bytes(stream)?)?.listing())
}

/// The rank that a dump's path gives. PyTorch ends the name with it, after any prefix.
pub(crate) fn rank_in_name(path: &str) -> Option<u32> {
    let name = plain_name(path);
    let stated = pattern!(r"rank[._-]?(\d+)").captures_iter(name.as_bytes());
    let ending = pattern!(r"(\d+)(?:\.(?:json|pkl|pickle|bin|dump|txt|log))?$");
    let found = stated.last().or_else(|| ending.captures(name.as_bytes()));
    let rank = match found {
        Some(found) => lossy(&found[1]).parse().ok(),
        None => naming(path).rank,
    };
    rank.filter(|rank| *rank < MAX_RANKS)
}

fn is_pickled_dump(head: &[u8]) -> bool {
    matches!(head, [pickle::PROTO, 2..=5, ..]) && has_key_of_dumps(head)
}

fn is_json_dump(head: &[u8]) -> bool {
    let opening = pattern!(concat!(
        r#"^\s*\{\s*"(?:version|comm_lib_version|nccl_version|nccl_comm_state"#,
        r#"|pg_config|pg_status|entries)"\s*:"#,
    ));
    head.trim_ascii_start().starts_with(b"{") && opening.is_match(head) && has_key_of_dumps(head)
}

fn has_key_of_dumps(head: &[u8]) -> bool {
    pattern!("pg_config|collective_seq_id").is_match(head)
}

fn read_bytes(stream: &mut dyn Read) -> Result<Vec<u8>, Problem> {
    let too_large = || Problem::over_limit("a flight-recorder dump may be 128 MiB at most");
    read_at_most(stream, MAX_BYTES)?.ok_or_else(too_large)
}

fn parse(bytes: &[u8]) -> Result<Dump, Problem> {
    let mut tree = Tree::default();
    let root = match bytes.first() {
        Some(&pickle::PROTO) => pickle::parse(bytes, &mut tree, Objects::Refused),
        _ => json::parse(bytes, &mut tree),
    };
    reader::read(&tree, root.map_err(problem_of)?)
}

/// Nothing of a cut dump is used, since its rank would seem to be behind the others.
fn problem_of(fault: Fault) -> Problem {
    match fault {
        Fault::CutShort => Problem::damaged(
            "the flight-recorder dump is cut short, so its newest entries are lost",
        ),
        Fault::BrokenAt(offset) => Problem::damaged(format!(
            "the flight-recorder dump is damaged at byte {offset}"
        )),
        Fault::NamesClass => Problem::unsupported(
            "the pickle names a Python class or function, and joblens reads only plain data",
        ),
        Fault::TooManyValues => Problem::over_limit("it has more than 8 million values"),
    }
}
