//! The controls that choose a key and a property, and the value that they choose.

use joblens_report::settings::StateSettings;
use joblens_report::text::counted;
use joblens_report::{Block, Control, SettingKey, Tree};

use super::tree::{self, for_display};
use super::{Key, MAX_LISTED};
use crate::formats::state::{Json, hidden_properties};

/// The entry of the menu of properties that stands for the whole value.
const ALL_PROPERTIES: &str = "(all)";

/// There must be at least one key.
pub(super) fn blocks(keys: &[Key], settings: &StateSettings) -> Vec<Block> {
    let names: Vec<String> = keys.iter().map(Key::name_with_place).collect();
    let wanted = settings.key.as_deref().unwrap_or_default();
    let chosen = names.iter().position(|name| name == wanted).unwrap_or(0);
    let name = names[chosen].clone();
    let entry = keys[chosen].entry;
    let mut controls = vec![Control::choice("Key", SettingKey::StateKey, names, &name)];
    let text = match entry.text() {
        Ok(text) => text,
        Err(reason) => {
            let note = format!("{} {reason}.", for_display(&entry.key));
            return vec![Block::Controls(controls), Block::Note(note.into())];
        }
    };
    let view = ValueView::new(&entry.key, text, settings);
    controls.extend(view.controls);
    let mut blocks = vec![Block::Controls(controls)];
    if let Some(bytes) = entry.bytes {
        let note = format!("{name} takes {}.", counted(bytes, "byte"));
        blocks.push(Block::Note(note.into()));
    }
    blocks.push(Block::Tree(view.tree));
    blocks
}

/// What the settings show of one value.
struct ValueView {
    /// There are none unless the value has properties.
    controls: Vec<Control>,
    tree: Tree,
}

impl ValueView {
    fn new(key: &str, text: &str, settings: &StateSettings) -> Self {
        let mut properties = match Json::parse(text) {
            Ok(json) if !tree::is_secret_name(key) => json.properties(),
            _ => Vec::new(),
        };
        properties.truncate(MAX_LISTED);
        let names: Vec<String> = properties
            .iter()
            .map(|property| for_display(&property.name))
            .collect();
        let wanted = settings.property.as_deref().unwrap_or_default();
        match names.iter().rposition(|name| name == wanted) {
            Some(chosen) => {
                let property = &properties[chosen];
                Self {
                    controls: property_controls(names, wanted, settings),
                    tree: tree::from_text(&property.name, property.value.text(), &[]),
                }
            }
            None => {
                let hidden = hidden_properties(&settings.ignored, settings.is_minimal);
                Self {
                    controls: property_controls(names, ALL_PROPERTIES, settings),
                    tree: tree::from_text(key, text, &hidden),
                }
            }
        }
    }
}

fn property_controls(
    mut names: Vec<String>,
    chosen: &str,
    settings: &StateSettings,
) -> Vec<Control> {
    if names.is_empty() {
        return Vec::new();
    }
    names.insert(0, ALL_PROPERTIES.into());
    let ignored = settings.ignored.join(", ");
    vec![
        Control::choice("Property", SettingKey::StateProperty, names, chosen),
        Control::text("Ignore", SettingKey::StateIgnore, ignored),
        Control::switch("Minimal", SettingKey::StateMinimal, settings.is_minimal),
    ]
}
