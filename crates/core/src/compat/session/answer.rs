//! A query's answer, for a terminal and for a program.

use joblens_report::text::printable;

use crate::formats::state::{EdgeCount, Entry, Json, Style, json_string};
use crate::output::report::state::edge_count_label;

const SCHEMA: u32 = 1;

/// What was not asked for is `None` or empty.
#[derive(Default)]
pub struct Answer<'a> {
    pub(super) database: u64,
    pub(super) counters: Vec<Counter<'a>>,
    pub(super) keys: Option<Vec<&'a Entry>>,
    pub(super) selection: Option<Selection<'a>>,
}

pub(super) struct Counter<'a> {
    pub count: EdgeCount,
    /// It is absent if the server does not have the key.
    pub value: Option<Shown<'a>>,
}

/// The one key that was asked about.
pub(super) struct Selection<'a> {
    pub entry: &'a Entry,
    pub shows_size: bool,
    pub shown: Shown<'a>,
}

/// What is printed of a value.
pub(super) enum Shown<'a> {
    Json {
        json: Json<'a>,
        hidden: Vec<&'a str>,
    },
    Text(&'a str),
    PropertyNames(Vec<String>),
}

impl<'a> Shown<'a> {
    pub(super) fn from_json(json: Json<'a>) -> Self {
        let hidden = Vec::new();
        Self::Json { json, hidden }
    }

    pub(super) fn from_text(text: &'a str) -> Self {
        Json::parse(text).map_or(Self::Text(text), Self::from_json)
    }

    fn text(&self) -> String {
        match self {
            Self::Json { json, hidden } => {
                let text = json.format(Style::Readable, hidden);
                text.lines().map(line).collect()
            }
            Self::Text(text) => text.lines().map(line).collect(),
            Self::PropertyNames(names) => names.iter().map(|name| line(name)).collect(),
        }
    }

    fn json(&self) -> String {
        match self {
            Self::Json { json, hidden } => json.format(Style::Strict, hidden),
            Self::Text(text) => json_string(text),
            Self::PropertyNames(names) => json_strings(names),
        }
    }
}

impl Answer<'_> {
    pub fn text(&self) -> String {
        let mut text = String::new();
        for Counter { count, value } in &self.counters {
            let label = edge_count_label(*count).to_lowercase();
            let value = value.as_ref().map_or_else(|| line("not set"), Shown::text);
            text += &format!("{label}: {value}");
        }
        for entry in self.keys.iter().flatten() {
            text += &line(&entry.key);
        }
        if let Some(selection) = &self.selection {
            if selection.shows_size {
                text += &match selection.entry.bytes {
                    Some(bytes) => format!("{bytes} (bytes)\n"),
                    None => line("unknown size"),
                };
            }
            text += &selection.shown.text();
        }
        text
    }

    /// The JSON is put together as text, so that numbers keep the digits that were stored.
    pub fn json(&self, problems: &[String]) -> String {
        let mut fields = vec![
            ("schema", SCHEMA.to_string()),
            ("database", self.database.to_string()),
        ];
        if !self.counters.is_empty() {
            let counts = self.counters.iter().map(|Counter { count, value }| {
                (count.key(), or_null(value.as_ref().map(Shown::json)))
            });
            fields.push(("edges", json_object(counts)));
        }
        if let Some(entries) = &self.keys {
            fields.push(("keys", json_array(entries.iter().copied().map(json_entry))));
        }
        if let Some(selection) = &self.selection {
            if selection.shows_size {
                fields.push(("bytes", or_null(selection.entry.bytes)));
            }
            let name = match selection.shown {
                Shown::PropertyNames(_) => "properties",
                _ => "value",
            };
            fields.push((name, selection.shown.json()));
        }
        fields.push(("problems", json_strings(problems)));
        json_object(fields) + "\n"
    }
}

fn line(text: &str) -> String {
    printable(text) + "\n"
}

fn json_entry(entry: &Entry) -> String {
    json_object([
        ("key", json_string(&entry.key)),
        ("type", json_string(&entry.kind)),
        ("bytes", or_null(entry.bytes)),
        ("expires_at_ms", or_null(entry.expires_at_ms)),
    ])
}

/// Each value is JSON already.
fn json_object(fields: impl IntoIterator<Item = (&'static str, String)>) -> String {
    let members: Vec<String> = fields
        .into_iter()
        .map(|(name, value)| format!("\"{name}\": {value}"))
        .collect();
    format!("{{{}}}", members.join(", "))
}

fn json_array(items: impl Iterator<Item = String>) -> String {
    format!("[{}]", Vec::from_iter(items).join(", "))
}

fn json_strings(texts: &[String]) -> String {
    json_array(texts.iter().map(|text| json_string(text)))
}

fn or_null(json: Option<impl ToString>) -> String {
    json.map_or_else(|| "null".into(), |json| json.to_string())
}
