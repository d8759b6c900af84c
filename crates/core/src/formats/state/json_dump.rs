//! JSON dumps: an object of keys and values, one of keys and stored strings, or a single session.

use std::io::Read;

use joblens_report::number;

use super::json::{Property, SyntaxError};
use super::read::reading_stopped;
use super::smpl::is_session_key;
use super::{EdgeCount, Entry, Json, Keyspace, Style, json_string};
use crate::common::pattern::pattern;
use crate::source::{Problem, ProblemKind, Problems, lossy, plain_name};

pub(super) const NO_DUMP: &str = "it is neither a Redis dump nor a JSON object";

/// A byte order mark, and the zeros that a crash leaves at the end of a file.
const PADDING: [char; 2] = ['\u{feff}', '\0'];

/// An object with more than one of these properties is taken for a session.
const SESSION_PROPERTIES: [&str; 5] = [
    "share_count",
    "share_train_sizes",
    "ep_losses",
    "multistep",
    "party",
];

pub(super) fn is_json_dump(head: &[u8], path: &str) -> bool {
    let text = lossy(head);
    let Some(object) = Object::parse(&text) else {
        return false;
    };
    // Lines of JSON records have this error at the second record.
    if let Some(SyntaxError::Unexpected { .. }) = object.error {
        return false;
    }
    object.has_server_keys() || object.is_session(path)
}

pub(super) fn read(
    stream: &mut dyn Read,
    path: &str,
    problems: &mut Problems,
) -> Result<Keyspace, Problem> {
    let mut bytes = Vec::new();
    let mut limited = stream.take(Keyspace::MAX_VALUE_BYTES + 1);
    let read_error = limited.read_to_end(&mut bytes).err();
    if bytes.len() as u64 > Keyspace::MAX_VALUE_BYTES {
        let limit = Keyspace::MAX_VALUE_BYTES >> 20;
        let message = format!("a JSON dump may be {limit} MiB at most");
        return Err(Problem::over_limit(message));
    }
    let text = lossy(&bytes);
    let object = Object::parse(&text).ok_or_else(|| Problem::unsupported(NO_DUMP))?;
    if object.members.len() > Keyspace::MAX_KEYS {
        let limit = number::count(Keyspace::MAX_KEYS as u64);
        let message = format!("a JSON dump may have {limit} keys at most");
        return Err(Problem::over_limit(message));
    }
    if let Some(error) = object.error {
        let kind = match error {
            SyntaxError::TooDeep => ProblemKind::OverLimit,
            _ => ProblemKind::Damaged,
        };
        if object.members.is_empty() {
            return Err(Problem::new(kind, format!("it {error}")));
        }
        let message = format!("it {error}; what comes before was read");
        problems.of_file(Problem::new(kind, message));
    }
    let is_damaged = object.error.is_some() || read_error.is_some();
    if let Some(error) = read_error {
        problems.of_file(reading_stopped(error));
    }
    let entries = if !object.has_server_keys() && object.is_session(path) {
        vec![object.to_session(path)]
    } else {
        object.to_entries()
    };
    Ok(Keyspace {
        is_damaged,
        ..Keyspace::new(entries)
    })
}

/// The outermost object of a text, as far as it is whole.
struct Object<'a> {
    /// There is one more than `Keyspace::MAX_KEYS` at most.
    members: Vec<Property<'a>>,
    error: Option<SyntaxError>,
    /// What follows the last whole member. One model's parameters can fill a file's head, so the
    /// member that was cut off helps to recognise the file.
    rest: &'a str,
}

impl<'a> Object<'a> {
    /// Gives `None` unless the text begins as an object.
    fn parse(text: &'a str) -> Option<Self> {
        let text = text.trim_matches(PADDING);
        let mut rest = text.trim_ascii_start().strip_prefix('{')?;
        let mut members = Vec::new();
        let parsed = Json::parse_visiting(text, &mut |child| {
            if members.len() <= Keyspace::MAX_KEYS {
                members.extend(child.as_property());
            }
            rest = &text[child.end..];
        });
        Some(Self {
            members,
            error: parsed.err(),
            rest,
        })
    }

    fn count_named(&self, names: &[&str]) -> usize {
        self.members
            .iter()
            .filter(|member| names.contains(&member.name.as_str()))
            .count()
    }

    /// Whether its members are the keys of a parameter server.
    fn has_server_keys(&self) -> bool {
        let cut_key = pattern!(concat!(
            r#"^[\s,]*"(?:sess\d+"\s*:\s*"?\{"#,
            r#"|best"\s*:\s*"?\{[^\[]*"parameters\\?"\s*:\s*\[\s*\[)"#
        ));
        let holds_session = |member: &Property| {
            let is_stored_object = member.value.text().starts_with("\"{");
            is_session_key(&member.name) && (member.value.is_object() || is_stored_object)
        };
        self.count_named(&[EdgeCount::Origin.key(), EdgeCount::Current.key()]) > 0
            || self.members.iter().any(holds_session)
            || cut_key.is_match(self.rest.as_bytes())
    }

    /// Whether its members are the properties of one session.
    fn is_session(&self, path: &str) -> bool {
        let cut_tensor = pattern!(r#"^[\s,]*"(?:parameters|gradients)"\s*:\s*(?:\[\s*){3,}-?\d"#);
        self.session_key(path).is_some()
            || self.count_named(&SESSION_PROPERTIES) > 1
            || cut_tensor.is_match(self.rest.as_bytes())
    }

    /// The key that the object's `id` gives, or else the name of its file.
    fn session_key(&self, path: &str) -> Option<String> {
        let id = self.members.iter().find(|member| member.name == "id");
        let stem = plain_name(path).trim_end_matches(".json").to_owned();
        id.map(|id| id.value.unquoted())
            .into_iter()
            .chain([stem])
            .find(|key| is_session_key(key))
    }

    /// Makes an entry of each member. If all are strings, they are what the server stored.
    fn to_entries(&self) -> Vec<Entry> {
        let are_stored_strings = self.members.iter().all(|member| member.value.is_string());
        let to_entry = |member: &Property| {
            let stored = if are_stored_strings {
                member.value.unquoted()
            } else {
                member.value.format(Style::Python, &[])
            };
            string_entry(&member.name, stored)
        };
        self.members.iter().map(to_entry).collect()
    }

    /// Makes one entry of all members.
    fn to_session(&self, path: &str) -> Entry {
        let key = self.session_key(path).unwrap_or_else(|| "session".into());
        let format_member = |member: &Property| {
            let value = member.value.format(Style::Python, &[]);
            format!("{}: {value}", json_string(&member.name))
        };
        let members: Vec<String> = self.members.iter().map(format_member).collect();
        let mut entry = string_entry(&key, format!("{{{}}}", members.join(", ")));
        if self.error.is_some() {
            // The size of a part would pass for that of the whole.
            entry.bytes = None;
        }
        entry
    }
}

fn string_entry(key: &str, value: String) -> Entry {
    let mut entry = Entry::new(0, key.as_bytes(), Entry::STRING, None, None);
    entry.set_value(value.into_bytes());
    entry
}
