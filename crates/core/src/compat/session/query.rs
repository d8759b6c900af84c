//! What is asked of a keyspace, and how the answer is found.

use std::fmt::Display;

use super::answer::{Answer, Counter, Selection, Shown};
use crate::formats::state::{EdgeCount, Entry, Json, Keyspace, hidden_properties};
use crate::source::quoted;

const NAME_A_KEY: &str = "name a key with --sess; --keys lists them";

/// The fields are the script's flags. With nothing asked, the keys are listed.
#[derive(Default)]
pub struct Query {
    pub database: u64,
    pub keys: bool,
    pub edges: bool,
    /// The key of a JSON value. It may be left out if there is only one key.
    pub session: Option<String>,
    /// The key of a value that need not be JSON.
    pub variable: Option<String>,
    pub size: bool,
    pub property: Option<String>,
    pub properties: bool,
    pub ignore: Vec<String>,
    pub minimal: bool,
}

impl Query {
    fn key(&self) -> Option<&str> {
        self.session.as_deref().or(self.variable.as_deref())
    }

    fn needs_object(&self) -> bool {
        self.property.is_some() || self.properties || self.minimal || !self.ignore.is_empty()
    }

    fn shows_value(&self) -> bool {
        self.key().is_some() || self.size || self.needs_object()
    }

    pub fn lists_keys(&self) -> bool {
        self.keys || !(self.edges || self.shows_value())
    }

    /// The keys whose values the answer needs. It is an error if one of them was not named.
    pub fn needed_keys(&self) -> Result<Vec<&str>, &'static str> {
        if self.shows_value() && self.key().is_none() {
            return Err(NAME_A_KEY);
        }
        let mut keys = Vec::from_iter(self.key());
        if self.edges {
            keys.extend(EdgeCount::ALL.map(EdgeCount::key));
        }
        Ok(keys)
    }

    /// Without a named key, any key of the database may turn out to be the only one.
    pub(super) fn needs_value_of(&self, entry: &Entry) -> bool {
        entry.database == self.database
            && match self.needed_keys() {
                Ok(keys) => keys.contains(&entry.key()),
                Err(_) => true,
            }
    }

    /// Drops the keys asked about that a server would drop on loading, and counts them.
    pub fn drop_expired(&self, keyspace: &mut Keyspace, now_ms: i64) -> usize {
        let before = keyspace.entries.len();
        keyspace.entries.retain(|entry| {
            let is_listed = self.lists_keys() && entry.database == self.database;
            let has_expired = entry.expires_at_ms.is_some_and(|at| at < now_ms);
            !(has_expired && (is_listed || self.needs_value_of(entry)))
        });
        before - keyspace.entries.len()
    }

    /// The error says what the keyspace lacks.
    pub fn answer<'a>(&'a self, keyspace: &'a Keyspace) -> Result<Answer<'a>, String> {
        let entries: Vec<&Entry> = keyspace
            .entries
            .iter()
            .filter(|entry| entry.database == self.database)
            .collect();
        let mut answer = Answer {
            database: self.database,
            ..Answer::default()
        };
        if self.shows_value() {
            let entry = match (self.key(), &entries[..]) {
                (Some(key), _) => self.find(key, keyspace)?,
                (None, [only]) => only,
                (None, _) => return Err(NAME_A_KEY.into()),
            };
            answer.selection = Some(Selection {
                entry,
                shows_size: self.size,
                shown: self.shown(entry)?,
            });
        }
        if self.edges {
            for count in EdgeCount::ALL {
                let entry = keyspace.get(self.database, count.key());
                let value = entry.map(text_of).transpose()?.map(Shown::from_text);
                answer.counters.push(Counter { count, value });
            }
        }
        answer.keys = self.lists_keys().then_some(entries);
        Ok(answer)
    }

    fn find<'a>(&self, key: &str, keyspace: &'a Keyspace) -> Result<&'a Entry, String> {
        if let Some(entry) = keyspace.get(self.database, key) {
            return Ok(entry);
        }
        let hint = match keyspace.entries.iter().find(|entry| entry.key == key) {
            Some(entry) => format!("; database {} has one", entry.database),
            None if keyspace.is_damaged => ", as far as the dump could be read".into(),
            None => String::new(),
        };
        let key = in_quotes(key);
        let database = self.database;
        Err(format!(
            "there is no key {key} in database {database}{hint}"
        ))
    }

    fn shown<'a>(&'a self, entry: &'a Entry) -> Result<Shown<'a>, String> {
        let text = text_of(entry)?;
        if self.variable.is_some() && !self.needs_object() {
            return Ok(Shown::from_text(text));
        }
        let json = Json::parse(text)
            .map_err(|error| about(entry, format!("{error}; --variable prints it as it is")))?;
        if self.needs_object() && !json.is_object() {
            return Err(about(entry, "is no object, so it has no properties"));
        }
        if let Some(name) = &self.property {
            let absent = || about(entry, format!("has no property {}", in_quotes(name)));
            Ok(Shown::from_json(json.property(name).ok_or_else(absent)?))
        } else if self.properties {
            let names = json.properties().into_iter().map(|property| property.name);
            Ok(Shown::PropertyNames(names.collect()))
        } else {
            let hidden = hidden_properties(&self.ignore, self.minimal);
            Ok(Shown::Json { json, hidden })
        }
    }
}

fn text_of(entry: &Entry) -> Result<&str, String> {
    entry.text().map_err(|reason| about(entry, reason))
}

/// A clause whose subject is the entry's key.
fn about(entry: &Entry, predicate: impl Display) -> String {
    format!("{} {predicate}", in_quotes(&entry.key))
}

/// These errors go to a terminal and never into a report, so they need no quoted parts.
fn in_quotes(name: &str) -> String {
    quoted(name.as_bytes()).as_str().into()
}
