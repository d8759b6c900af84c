//! The State tab and its findings.
//!
//! The keyspace of each dump goes in. Each gets a finding, and the keys of all of them share one
//! table and one set of controls, which choose the value that is shown as a tree.

mod inspector;
#[cfg(test)]
mod tests;
mod tree;

use joblens_report::text::{counted, shortest_names};
use joblens_report::{Block, Cell, Code, Figure, Finding, Tab, Table, Tone, number};

use self::tree::for_display;
use super::lists::note_on_first;
use super::tab::TabContent;
use crate::Analysis;
use crate::common::clock;
use crate::formats::state::{EdgeCount, Entry, Keyspace, StateFormat};

const DUMP_READ: Code = Code::new("state-dump-read");
const DUMP_DAMAGED: Code = Code::new("state-dump-damaged");

/// Past this many dumps, only a damaged one gets a finding.
const MAX_FINDINGS: usize = 8;
/// The limit on the edge counts at the top of the tab.
const MAX_FIGURES: usize = 12;
/// The limit on the keys in the table, and on the entries of a menu.
const MAX_LISTED: usize = 1000;

/// A key of one of the dumps.
struct Key<'a> {
    /// The dump is named only if there are several.
    file: Option<&'a str>,
    entry: &'a Entry,
}

impl Key<'_> {
    /// Where the key is, if that needs saying.
    fn place(&self) -> Option<String> {
        match (self.file, self.entry.database) {
            (file, 0) => file.map(String::from),
            (None, database) => Some(format!("database {database}")),
            (Some(file), database) => Some(format!("{file}, database {database}")),
        }
    }

    fn name_with_place(&self) -> String {
        let name = for_display(&self.entry.key);
        match self.place() {
            Some(place) => format!("{name} ({place})"),
            None => name,
        }
    }
}

pub(crate) fn present(analysis: &Analysis) -> TabContent {
    let mut content = TabContent::new(Tab::State);
    let dumps = analysis.files_of::<StateFormat>();
    if dumps.is_empty() {
        return content;
    }
    let paths: Vec<&str> = dumps.iter().map(|dump| &*dump.path).collect();
    let mut keys = Vec::new();
    for (index, name) in shortest_names(&paths).into_iter().enumerate() {
        let keyspace = &dumps[index].content;
        if index < MAX_FINDINGS || keyspace.is_damaged {
            content.findings.push(finding(name, keyspace));
        }
        let file = (dumps.len() > 1).then_some(name);
        keys.extend(keyspace.entries.iter().map(|entry| Key { file, entry }));
    }
    if keys.is_empty() {
        let note = Block::Note("There are no keys.".into());
        content.blocks.push(note);
        return content;
    }
    let figures: Vec<Figure> = keys
        .iter()
        .filter_map(edge_count_figure)
        .take(MAX_FIGURES)
        .collect();
    if !figures.is_empty() {
        content.blocks.push(Block::Figures(figures));
    }
    // Sessions come first, so that a cache in the same server does not push them off the list.
    keys.sort_by_cached_key(|key| !key.entry.is_session());
    let listed = &keys[..keys.len().min(MAX_LISTED)];
    let inspector = inspector::blocks(listed, &analysis.settings.state);
    content.blocks.extend(inspector);
    content.add_table(key_table(listed, keys.len()));
    content
}

fn finding(file: &str, keyspace: &Keyspace) -> Finding {
    let keys = counted(keyspace.entries.len(), "key");
    let text = match format_sessions(keyspace) {
        Some(sessions) => format!("{file} holds {keys}, with {sessions}."),
        None => format!("{file} holds {keys}."),
    };
    if keyspace.is_damaged {
        Finding::new(DUMP_DAMAGED, Tone::Warning, Tab::State, text)
            .detail("Keys may be missing or wrong; the Files tab says why.")
    } else {
        Finding::new(DUMP_READ, Tone::Neutral, Tab::State, text)
    }
}

/// Gives "3 sessions: 2 done, 1 unknown", unless there are none.
fn format_sessions(keyspace: &Keyspace) -> Option<String> {
    let states: Vec<Option<bool>> = keyspace.sessions().map(|entry| entry.is_done).collect();
    if states.is_empty() {
        return None;
    }
    let mut parts = Vec::new();
    for (state, name) in [
        (Some(true), "done"),
        (Some(false), "not done"),
        (None, "unknown"),
    ] {
        let count = states.iter().filter(|other| **other == state).count();
        if count > 0 {
            parts.push(format!("{} {name}", number::count(count as u64)));
        }
    }
    let sessions = counted(states.len(), "session");
    Some(format!("{sessions}: {}", parts.join(", ")))
}

pub(crate) fn edge_count_label(count: EdgeCount) -> &'static str {
    match count {
        EdgeCount::Origin => "Origin edges",
        EdgeCount::Current => "Current edges",
        EdgeCount::Hyperedges => "Hyperedge count",
    }
}

fn edge_count_figure(key: &Key) -> Option<Figure> {
    let count = EdgeCount::ALL
        .into_iter()
        .find(|count| count.key() == key.entry.key)?;
    let text = key.entry.text().ok()?;
    let value = match text.parse() {
        Ok(whole_number) => number::count(whole_number),
        Err(_) => for_display(text),
    };
    let place = key.place().unwrap_or_default();
    Some(Figure::new(edge_count_label(count), value, place))
}

fn key_table(listed: &[Key], total: usize) -> Table {
    let columns = ["Key", "In", "Type", "Bytes", "Done", "Expires (UTC)"];
    let table = Table::new("Keys", &columns, listed.iter().map(key_row)).without_empty_columns();
    table.note(note_on_first(listed.len(), total, "key"))
}

fn key_row(key: &Key) -> Vec<Cell> {
    let entry = key.entry;
    let done = match entry.is_done {
        Some(true) => "yes",
        Some(false) => "no",
        None => "",
    };
    let expiry = entry
        .expires_at_ms
        .map(|at| clock::format_time(at as f64 / 1000.0));
    vec![
        for_display(&entry.key).into(),
        key.place().unwrap_or_default().into(),
        Cell::from(&entry.kind),
        entry.bytes.map_or_else(Cell::unknown, Cell::count),
        done.into(),
        expiry.unwrap_or_default().into(),
    ]
}
