//! A query's answer, for a terminal and for a program.

use joblens_report::text::printable;

use crate::formats::state::json::{Json, Style, string};
use crate::formats::state::store::{EDGE_COUNTS, Entry};

/// What was not asked for is `None` or empty.
#[derive(Default)]
pub struct Answer<'a> {
    pub(crate) database: u64,
    pub(crate) edges: Vec<Option<Shown<'a>>>,
    pub(crate) keys: Option<Vec<&'a Entry>>,
    pub(crate) size: Option<Option<u64>>,
    pub(crate) shown: Option<Shown<'a>>,
}

pub(crate) enum Shown<'a> {
    /// With the properties to leave out.
    Json(Json<'a>, Vec<&'a str>),
    Text(&'a str),
    Properties(Vec<String>),
}

impl<'a> Shown<'a> {
    pub(crate) fn of(text: &'a str) -> Self {
        Json::parse(text).map_or(Self::Text(text), |json| Self::Json(json, Vec::new()))
    }

    fn text(&self) -> String {
        match self {
            Self::Json(json, ignored) => json
                .written(Style::Readable, ignored)
                .lines()
                .map(line)
                .collect(),
            Self::Text(text) => text.lines().map(line).collect(),
            Self::Properties(names) => names.iter().map(|name| line(name)).collect(),
        }
    }

    fn json(&self) -> String {
        match self {
            Self::Json(json, ignored) => json.written(Style::Strict, ignored),
            Self::Text(text) => string(text),
            Self::Properties(names) => strings(names),
        }
    }
}

fn line(text: &str) -> String {
    printable(text) + "\n"
}

fn strings(texts: &[String]) -> String {
    format!(
        "[{}]",
        texts
            .iter()
            .map(|text| string(text))
            .collect::<Vec<_>>()
            .join(", ")
    )
}

fn or_null(number: Option<impl ToString>) -> String {
    number.map_or("null".into(), |number| number.to_string())
}

impl Answer<'_> {
    pub fn text(&self) -> String {
        let mut text = String::new();
        for ((_, label), count) in EDGE_COUNTS.iter().zip(&self.edges) {
            text += &format!(
                "{}: {}",
                label.to_lowercase(),
                count.as_ref().map_or(line("not set"), Shown::text)
            );
        }
        text.extend(self.keys.iter().flatten().map(|entry| line(&entry.key)));
        text.extend(
            self.size.map(|size| {
                size.map_or(line("unknown size"), |bytes| format!("{bytes} (bytes)\n"))
            }),
        );
        text.extend(self.shown.as_ref().map(Shown::text));
        text
    }

    /// Put together as text, so that numbers keep the digits that were stored.
    pub fn json(&self, problems: &[String]) -> String {
        let mut json = format!(r#"{{"schema": 1, "database": {}"#, self.database);
        if !self.edges.is_empty() {
            let counts = EDGE_COUNTS.iter().zip(&self.edges);
            let counts = counts.map(|((key, _), count)| {
                format!(r#""{key}": {}"#, or_null(count.as_ref().map(Shown::json)))
            });
            json += &format!(
                r#", "edges": {{{}}}"#,
                counts.collect::<Vec<_>>().join(", ")
            );
        }
        if let Some(entries) = &self.keys {
            let described = |entry: &&Entry| {
                let (key, kind) = (string(&entry.key), string(&entry.kind));
                let (bytes, expiry) = (or_null(entry.bytes), or_null(entry.expires_at_ms));
                format!(
                    r#"{{"key": {key}, "type": {kind}, "bytes": {bytes}, "expires_at_ms": {expiry}}}"#
                )
            };
            json += &format!(
                r#", "keys": [{}]"#,
                entries.iter().map(described).collect::<Vec<_>>().join(", ")
            );
        }
        json.extend(
            self.size
                .map(|size| format!(r#", "bytes": {}"#, or_null(size))),
        );
        if let Some(shown) = &self.shown {
            let name = if matches!(shown, Shown::Properties(_)) {
                "properties"
            } else {
                "value"
            };
            json += &format!(r#", "{name}": {}"#, shown.json());
        }
        json + &format!(", \"problems\": {}}}\n", strings(problems))
    }
}
