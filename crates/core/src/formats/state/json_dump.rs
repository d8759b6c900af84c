//! JSON dumps: an object of keys and values, one of keys and stored strings, or a single session.

use std::io::Read;

use super::json::{Fault, Json, Style};
use super::store::{Entry, Store, is_session_key};
use crate::common::pattern::pattern;
use crate::source::{Problems, lossy, plain_name};

/// A byte order mark, and the zeros that a crash leaves at the end of a file.
const PADDING: [char; 2] = ['\u{feff}', '\0'];

/// The outermost object's members, as far as they are whole.
struct Members<'a> {
    /// One more than `Store::MAX_KEYS` at most.
    whole: Vec<(String, Json<'a>)>,
    fault: Option<Fault>,
    /// What follows the last whole member.
    rest: &'a str,
}

impl<'a> Members<'a> {
    fn of(text: &'a str) -> Option<Self> {
        let mut rest = text.trim_ascii_start().strip_prefix('{')?;
        let mut whole = Vec::new();
        let parsed = Json::parse_visiting(text, &mut |name, value| {
            whole.extend(
                name.filter(|_| whole.len() <= Store::MAX_KEYS)
                    .map(|name| (name.unquoted(), value)),
            );
            rest =
                &text[value.text().as_ptr().addr() - text.as_ptr().addr() + value.text().len()..];
        });
        Some(Self {
            whole,
            fault: parsed.err(),
            rest,
        })
    }

    fn count(&self, names: &[&str]) -> usize {
        self.whole
            .iter()
            .filter(|(name, _)| names.contains(&name.as_str()))
            .count()
    }

    /// One model's parameters can fill the head, so the member that was cut counts too.
    fn are_keys(&self) -> bool {
        let cut_key = pattern!(
            r#"^[\s,]*"(?:sess\d+"\s*:\s*"?\{|best"\s*:\s*"?\{[^\[]*"parameters\\?"\s*:\s*\[\s*\[)"#
        );
        let is_session = |value: &Json| value.is_object() || value.text().starts_with("\"{");
        self.count(&["origin_edges", "curr_edges"]) > 0
            || self
                .whole
                .iter()
                .any(|(name, value)| is_session_key(name) && is_session(value))
            || cut_key.is_match(self.rest.as_bytes())
    }

    fn are_properties(&self, file: &str) -> bool {
        let cut_tensor = pattern!(r#"^[\s,]*"(?:parameters|gradients)"\s*:\s*(?:\[\s*){3,}-?\d"#);
        is_session_key(&stem(file))
            || self.count(&[
                "share_count",
                "share_train_sizes",
                "ep_losses",
                "multistep",
                "party",
            ]) > 1
            || self.session_id().is_some()
            || cut_tensor.is_match(self.rest.as_bytes())
    }

    fn session_id(&self) -> Option<String> {
        let id = self
            .whole
            .iter()
            .find(|(name, _)| name == "id")?
            .1
            .unquoted();
        is_session_key(&id).then_some(id)
    }
}

fn stem(file: &str) -> String {
    plain_name(file).trim_end_matches(".json").into()
}

pub(crate) fn is_json_dump(head: &[u8], file: &str) -> bool {
    // Lines of JSON records fault at the second record.
    Members::of(lossy(head).trim_matches(PADDING))
        .filter(|members| matches!(members.fault, None | Some(Fault::Cut | Fault::TooDeep)))
        .is_some_and(|members| members.are_keys() || members.are_properties(file))
}

pub(crate) fn read(
    stream: &mut dyn Read,
    file: &str,
    problems: &mut Problems,
) -> Result<Store, String> {
    let mut bytes = Vec::new();
    let failure = stream
        .take(Store::MAX_VALUE_BYTES + 1)
        .read_to_end(&mut bytes)
        .err();
    if bytes.len() as u64 > Store::MAX_VALUE_BYTES {
        return Err(format!(
            "a JSON dump may be {} MiB at most",
            Store::MAX_VALUE_BYTES >> 20
        ));
    }
    let text = lossy(&bytes);
    let text = text.trim_matches(PADDING);
    let members = Members::of(text).ok_or("it is neither a Redis dump nor a JSON object")?;
    if members.whole.len() > Store::MAX_KEYS {
        return Err("a JSON dump may have 1,000,000 keys at most".into());
    }
    match members.fault {
        Some(fault) if members.whole.is_empty() => return Err(format!("it {fault}")),
        Some(fault) => problems.of_file(format!("it {fault}; what comes before was read")),
        None => {}
    }
    if let Some(error) = &failure {
        problems.of_file(format!("reading stopped: {error}"));
    }
    let is_session = !members.are_keys() && members.are_properties(file);
    let entries = if is_session {
        vec![session(&members, file)]
    } else {
        keys(&members)
    };
    Ok(Store {
        is_damaged: members.fault.is_some() || failure.is_some(),
        ..Store::new(entries)
    })
}

fn entry(key: &str, value: String) -> Entry {
    let mut entry = Entry::new(0, key.as_bytes(), "string", None, None);
    entry.set_value(value.into_bytes());
    entry
}

fn keys(members: &Members) -> Vec<Entry> {
    let are_stored_strings = members.whole.iter().all(|(_, value)| value.is_string());
    let stored = |value: Json| {
        if are_stored_strings {
            value.unquoted()
        } else {
            value.written(Style::Stored, &[])
        }
    };
    members
        .whole
        .iter()
        .map(|(key, value)| entry(key, stored(*value)))
        .collect()
}

fn session(members: &Members, file: &str) -> Entry {
    let named = Some(stem(file)).filter(|stem| is_session_key(stem));
    let key = members
        .session_id()
        .or(named)
        .unwrap_or_else(|| "session".into());
    let written = |(name, value): &(String, Json)| {
        format!(
            "{}: {}",
            crate::formats::state::json::string(name),
            value.written(Style::Stored, &[])
        )
    };
    let properties: Vec<String> = members.whole.iter().map(written).collect();
    let entry = entry(&key, format!("{{{}}}", properties.join(", ")));
    // The size of a part would pass for that of the whole.
    Entry {
        bytes: entry.bytes.filter(|_| members.fault.is_none()),
        ..entry
    }
}
