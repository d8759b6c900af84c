//! The questions of smpl's `session.py`.

use super::answer::{Answer, Shown};
use crate::formats::state::json::Json;
use crate::formats::state::store::{EDGE_COUNTS, Entry, Store};
use crate::source::quoted_string;

/// What `minimal` leaves out.
const BULKY: [&str; 3] = ["parameters", "gradients", "multistep"];

pub(crate) fn left_out(mut ignored: Vec<&str>, minimal: bool) -> Vec<&str> {
    ignored.extend(BULKY.iter().filter(|_| minimal));
    ignored
}

/// The fields are the script's flags. With nothing asked, the keys are listed.
#[derive(Default)]
pub struct Query {
    pub database: u64,
    pub keys: bool,
    pub edges: bool,
    /// May be left out if there is only one key.
    pub session: Option<String>,
    /// Like `session`, but it need not be JSON.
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

    fn looks_inside(&self) -> bool {
        self.property.is_some() || self.properties || self.minimal || !self.ignore.is_empty()
    }

    fn shows_value(&self) -> bool {
        self.key().is_some() || self.size || self.looks_inside()
    }

    pub fn lists_keys(&self) -> bool {
        self.keys || !(self.edges || self.shows_value())
    }

    /// The keys whose values the answer needs, unless it is about a key that was not named.
    pub fn needed_keys(&self) -> Option<Vec<&str>> {
        let edges = EDGE_COUNTS
            .iter()
            .map(|(key, _)| *key)
            .filter(|_| self.edges);
        (self.key().is_some() || !self.shows_value()).then(|| edges.chain(self.key()).collect())
    }

    /// Drops the keys asked about that a server would drop on loading, and counts them.
    pub fn drop_expired(&self, store: &mut Store, now_ms: i64) -> usize {
        let before = store.entries.len();
        store.entries.retain(|entry| {
            let is_asked_about = self.needs_value_of(entry)
                || (self.lists_keys() && entry.database == self.database);
            !is_asked_about || entry.expires_at_ms.is_none_or(|at| at >= now_ms)
        });
        before - store.entries.len()
    }

    pub(crate) fn needs_value_of(&self, entry: &Entry) -> bool {
        entry.database == self.database
            && self
                .needed_keys()
                .is_none_or(|keys| keys.contains(&entry.key()))
    }

    /// The error says what the store lacks.
    pub fn answer<'a>(&'a self, store: &'a Store) -> Result<Answer<'a>, String> {
        let entries: Vec<&Entry> = store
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
                (Some(key), _) => store
                    .get(self.database, key)
                    .ok_or_else(|| self.absence(key, store))?,
                (None, [only]) => only,
                (None, _) => return Err("name a key with --sess; --keys lists them".into()),
            };
            let of_key =
                |reason: String| format!("{} {reason}", quoted_string(entry.key.as_bytes()));
            answer.shown = Some(self.shown(entry.text().map_err(of_key)?).map_err(of_key)?);
            answer.size = self.size.then_some(entry.bytes);
        }
        if self.edges {
            let count = |key: &str| {
                let text = store.get(self.database, key).map(Entry::text).transpose();
                text.map(|text| text.map(Shown::of))
                    .map_err(|reason| format!("{} {reason}", quoted_string(key.as_bytes())))
            };
            answer.edges = EDGE_COUNTS
                .iter()
                .map(|(key, _)| count(key))
                .collect::<Result<_, _>>()?;
        }
        answer.keys = self.lists_keys().then_some(entries);
        Ok(answer)
    }

    fn absence(&self, key: &str, store: &Store) -> String {
        let hint = match store.entries.iter().find(|entry| entry.key == key) {
            Some(entry) => format!("; database {} has one", entry.database),
            None if store.is_damaged => ", as far as the dump could be read".into(),
            None => String::new(),
        };
        format!(
            "there is no key {} in database {}{hint}",
            quoted_string(key.as_bytes()),
            self.database
        )
    }

    /// The error goes on from the key's name.
    fn shown<'a>(&'a self, text: &'a str) -> Result<Shown<'a>, String> {
        if self.variable.is_some() && !self.looks_inside() {
            return Ok(Shown::of(text));
        }
        let json =
            Json::parse(text).map_err(|fault| format!("{fault}; --variable prints it as it is"))?;
        if self.looks_inside() && !json.is_object() {
            return Err("is no object, so it has no properties".into());
        }
        if let Some(name) = &self.property {
            let value = json
                .property(name)
                .ok_or_else(|| format!("has no property {}", quoted_string(name.as_bytes())))?;
            Ok(Shown::Json(value, Vec::new()))
        } else if self.properties {
            Ok(Shown::Properties(
                json.properties()
                    .into_iter()
                    .map(|(name, _)| name)
                    .collect(),
            ))
        } else {
            Ok(Shown::Json(
                json,
                left_out(
                    self.ignore.iter().map(String::as_str).collect(),
                    self.minimal,
                ),
            ))
        }
    }
}
