//! Tells a dump from other files, and gives it to the reader of its format.

use std::io::Read;

use super::store::{Entry, Store};
use super::{json_dump, rdb};
use crate::compat::session::query::Query;
use crate::source;
use crate::source::{Input, Problems};

pub(crate) fn is_dump(head: &[u8], name: &str) -> bool {
    rdb::is_rdb(head) || json_dump::is_json_dump(head, name)
}

pub(crate) fn read(
    stream: &mut dyn Read,
    name: &str,
    problems: &mut Problems,
) -> Result<Store, String> {
    read_values(stream, name, &|_| true, problems)
}

fn read_values(
    stream: &mut dyn Read,
    name: &str,
    is_wanted: &dyn Fn(&Entry) -> bool,
    problems: &mut Problems,
) -> Result<Store, String> {
    let mut magic = Vec::new();
    stream
        .take(rdb::MAGIC_BYTES as u64)
        .read_to_end(&mut magic)
        .map_err(|error| error.to_string())?;
    let mut whole = magic.as_slice().chain(stream);
    match magic.first() {
        _ if rdb::is_rdb(&magic) => rdb::read(&mut whole, is_wanted, problems),
        Some(b'{' | b' ' | b'\t' | b'\r' | b'\n' | 0xef) => {
            json_dump::read(&mut whole, name, problems)
        }
        Some(_) => Err("it is neither a Redis dump nor a JSON object".into()),
        None => Err("it is empty".into()),
    }
}

impl Store {
    /// The one dump in `input`, with its problems. Of a Redis dump it keeps only the values that `query` needs, so
    /// that the dump may be of any size.
    pub fn load(name: &str, input: Input, query: &Query) -> Result<(Self, Vec<String>), String> {
        let is_wanted = |entry: &Entry| query.needs_value_of(entry);
        let mut outcome = Err(format!("{name}: it holds no dump"));
        let mut dumps = Vec::new();
        crate::formats::opener(None).walk(name, input, &mut |found| match found
            .map_err(|(path, problem)| (path, String::from(problem)))
        {
            Ok(member) if member.path == name || is_dump(member.head, member.path) => {
                dumps.push(member.path.to_owned());
                if dumps.len() == 1 {
                    let mut problems = Problems::default();
                    outcome = read_values(member.stream, member.path, &is_wanted, &mut problems)
                        .map(|store| (store, problems.located(member.path)))
                        .map_err(|reason| format!("{}: {reason}", member.path));
                }
            }
            Err((path, reason)) if path == name => match &mut outcome {
                Ok((_, problems)) => problems.push(format!("{name}: {reason}")),
                Err(_) => outcome = Err(format!("{name}: {reason}")),
            },
            _ => {}
        });
        match &dumps[..] {
            [first, second, ..] => Err(format!(
                "{name} holds several dumps, such as {first} and {second}; unpack one"
            )),
            _ => outcome,
        }
    }
}
