//! The State tab and its findings. The keys of all dumps share one table and one set of controls.

pub(crate) mod tree;

use crate::Analysis;
use joblens_report::text::{counted, shortest_names};
use joblens_report::{
    Block, Cell, Control, Figure, Finding, SettingKey, Settings, Tab, Table, Tone, number,
};

use self::tree::shown;
use super::tab::TabContent;
use crate::common::clock;
use crate::compat::session::query::left_out;
use crate::formats::state::json::Json;
use crate::formats::state::store::{EDGE_COUNTS, Entry, Store, is_session_key};

const MAX_FINDINGS: usize = 8;
const MAX_FIGURES: usize = 12;
const MAX_LISTED: usize = 1000;
const ALL_PROPERTIES: &str = "(all)";

struct Listed<'a> {
    /// Empty where there is only one.
    file: &'a str,
    entry: &'a Entry,
}

impl Listed<'_> {
    /// Where the key is, as far as that needs saying.
    fn place(&self) -> String {
        match (self.file, self.entry.database) {
            (file, 0) => file.into(),
            ("", database) => format!("database {database}"),
            (file, database) => format!("{file}, database {database}"),
        }
    }

    fn choice(&self) -> String {
        let (key, place) = (shown(&self.entry.key), self.place());
        if place.is_empty() {
            key
        } else {
            format!("{key} ({place})")
        }
    }
}

pub(crate) fn content(stores: &[(&str, &Store)], settings: &Settings) -> TabContent {
    let mut content = TabContent::new(Tab::State);
    let files = shortest_names(&stores.iter().map(|(path, _)| *path).collect::<Vec<_>>());
    let mut listed = Vec::new();
    for (index, (file, (_, store))) in files.iter().zip(stores).enumerate() {
        if index < MAX_FINDINGS || store.is_damaged {
            content.findings.push(finding(file, store));
        }
        let file = if stores.len() > 1 { file } else { "" };
        listed.extend(store.entries.iter().map(|entry| Listed { file, entry }));
    }
    if listed.is_empty() {
        content.blocks.extend(
            stores
                .first()
                .map(|_| Block::Note("There are no keys.".into())),
        );
        return content;
    }
    let figures: Vec<Figure> = listed
        .iter()
        .filter_map(edge_count)
        .take(MAX_FIGURES)
        .collect();
    content
        .blocks
        .extend((!figures.is_empty()).then_some(Block::Figures(figures)));
    // Sessions first, so that a cache in the same server does not push them off the list.
    let total = listed.len();
    let (mut listed, others): (Vec<_>, Vec<_>) = listed
        .into_iter()
        .partition(|key| is_session_key(&key.entry.key));
    listed.extend(others);
    listed.truncate(MAX_LISTED);
    content.blocks.extend(inspector(&listed, settings));
    content.add_table(key_table(&listed, total));
    content
}

fn finding(file: &str, store: &Store) -> Finding {
    let sessions = || {
        store
            .entries
            .iter()
            .filter(|entry| is_session_key(&entry.key))
    };
    let mut text = format!("{file} holds {}", counted(store.entries.len(), "key"));
    if sessions().next().is_some() {
        let states = [
            (Some(true), "done"),
            (Some(false), "not done"),
            (None, "unknown"),
        ];
        let counts = states.iter().filter_map(|&(state, name)| {
            let count = sessions().filter(|entry| entry.is_done == state).count() as u64;
            (count > 0).then(|| format!("{} {name}", number::count(count)))
        });
        text += &format!(
            ", with {}: {}",
            counted(sessions().count(), "session"),
            counts.collect::<Vec<_>>().join(", ")
        );
    }
    let finding = Finding::new(
        joblens_report::Code::UNKNOWN,
        if store.is_damaged {
            Tone::Warning
        } else {
            Tone::Neutral
        },
        Tab::State,
        text + ".",
    );
    if store.is_damaged {
        finding.detail("Keys may be missing or wrong; the Files tab says why.")
    } else {
        finding
    }
}

fn edge_count(listed: &Listed) -> Option<Figure> {
    let (_, label) = EDGE_COUNTS
        .iter()
        .find(|(key, _)| *key == listed.entry.key)?;
    let text = listed.entry.text().ok()?;
    Some(Figure::new(
        *label,
        text.parse().map_or_else(|_| shown(text), number::count),
        listed.place(),
    ))
}

/// The controls, and the value that they choose.
fn inspector(listed: &[Listed], settings: &Settings) -> Vec<Block> {
    let choices: Vec<String> = listed.iter().map(Listed::choice).collect();
    let chosen = choices
        .iter()
        .position(|choice| choice == settings.state.key.as_deref().unwrap_or_default())
        .unwrap_or(0);
    let Entry { key, bytes, .. } = listed[chosen].entry;
    let mut controls = vec![Control::choice(
        "Key",
        SettingKey::StateKey,
        choices.clone(),
        &choices[chosen],
    )];
    let text = match listed[chosen].entry.text() {
        Ok(text) => text,
        Err(reason) => {
            return vec![
                Block::Controls(controls),
                Block::Note(format!("{} {reason}.", shown(key)).into()),
            ];
        }
    };

    let json = Json::parse(text).ok().filter(|_| !tree::names_secret(key));
    let properties = json.map(Json::properties).unwrap_or_default();
    let properties = &properties[..properties.len().min(MAX_LISTED)];
    let property = properties
        .iter()
        .rfind(|(name, _)| shown(name) == settings.state.property.as_deref().unwrap_or_default());
    let is_minimal = settings.state.is_minimal;
    if !properties.is_empty() {
        let names = [ALL_PROPERTIES.into()]
            .into_iter()
            .chain(properties.iter().map(|(name, _)| shown(name)));
        let name = if property.is_some() {
            settings.state.property.as_deref().unwrap_or_default()
        } else {
            ALL_PROPERTIES
        };
        controls.extend([
            Control::choice("Property", SettingKey::StateProperty, names.collect(), name),
            Control::text(
                "Ignore",
                SettingKey::StateIgnore,
                settings.state.ignored.join(", "),
            ),
            Control::switch("Minimal", SettingKey::StateMinimal, is_minimal),
        ]);
    }
    let tree = match property {
        Some((name, value)) => tree::of_text(name, value.text(), &[]),
        None => {
            let ignored = settings.state.ignored.iter().map(String::as_str);
            tree::of_text(key, text, &left_out(ignored.collect(), is_minimal))
        }
    };
    let size = bytes.map(|bytes| {
        Block::Note(format!("{} takes {}.", choices[chosen], counted(bytes, "byte")).into())
    });
    [Block::Controls(controls)]
        .into_iter()
        .chain(size)
        .chain([Block::Tree(tree)])
        .collect()
}

fn key_table(listed: &[Listed], total: usize) -> Table {
    let rows = listed.iter().map(|key| {
        let entry = key.entry;
        vec![
            shown(&entry.key).into(),
            key.place().into(),
            Cell::from(&entry.kind),
            entry.bytes.map_or_else(Cell::unknown, Cell::count),
            entry
                .is_done
                .map_or("", |is_done| if is_done { "yes" } else { "no" })
                .into(),
            entry
                .expires_at_ms
                .map(|at| clock::format_time(at as f64 / 1000.0))
                .unwrap_or_default()
                .into(),
        ]
    });
    let table = Table::new(
        "Keys",
        &["Key", "In", "Type", "Bytes", "Done", "Expires (UTC)"],
        rows,
    );
    let note = format!(
        "The first {} of {}.",
        number::count(listed.len() as u64),
        counted(total, "key")
    );
    table.without_empty_columns().note(if total > listed.len() {
        note
    } else {
        String::new()
    })
}

pub(crate) fn present(analysis: &Analysis) -> TabContent {
    content(
        crate::analysis::legacy::leaked::<crate::formats::state::StateFormat>(&analysis.files),
        &analysis.settings,
    )
}
