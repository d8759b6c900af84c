//! Tells a dump from other files, and gives it to the reader of its form.

use std::io::{self, Read};

use joblens_report::text;

use super::{Entry, Keyspace, json_dump, rdb};
use crate::formats::Source;
use crate::source::Problem;

pub(crate) fn is_dump(head: &[u8], path: &str) -> bool {
    rdb::is_rdb(head) || json_dump::is_json_dump(head, path)
}

/// Reads all keys. Of a snapshot, it keeps only the values of the entries that are wanted.
pub(crate) fn read_dump(
    source: &mut Source,
    is_wanted: &dyn Fn(&Entry) -> bool,
) -> Result<Keyspace, Problem> {
    let mut magic = Vec::new();
    let mut start = source.stream.take(rdb::MAGIC_BYTES as u64);
    start.read_to_end(&mut magic)?;
    let mut whole = magic.as_slice().chain(&mut source.stream);
    if rdb::is_rdb(&magic) {
        return rdb::read(&mut whole, is_wanted, &mut source.problems);
    }
    match magic.first() {
        // The last of these begins a byte order mark.
        Some(b'{' | b' ' | b'\t' | b'\r' | b'\n' | 0xef) => {
            json_dump::read(&mut whole, source.path, &mut source.problems)
        }
        Some(_) => Err(Problem::unsupported(json_dump::NO_DUMP)),
        None => Err(Problem::unsupported("it is empty")),
    }
}

/// The problem of a stream that failed after a part of it was read.
pub(super) fn reading_stopped(error: io::Error) -> Problem {
    let cause = Problem::from(error);
    Problem::new(cause.kind, text!["reading stopped: ", cause.message])
}
