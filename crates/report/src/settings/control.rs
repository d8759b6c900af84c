//! The places in a report where the user changes a setting or asks for a file.

use serde::{Deserialize, Serialize};
use strum::VariantNames;

use super::SettingKey;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Control {
    pub label: String,
    pub input: Input,
}

/// How a control is drawn, what it shows now, and what using it does.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Input {
    Choice {
        key: SettingKey,
        choices: Vec<String>,
        chosen: String,
    },
    Text {
        key: SettingKey,
        value: String,
    },
    Number {
        key: SettingKey,
        value: Option<f64>,
    },
    Switch {
        key: SettingKey,
        is_on: bool,
    },
    /// Pressing it sets the key to the value.
    Button {
        key: SettingKey,
        value: String,
    },
    /// Pressing it saves the file `name`, which is made from the file at `path`.
    Download {
        path: String,
        name: String,
    },
}

impl Control {
    fn new(label: impl Into<String>, input: Input) -> Self {
        Self {
            label: label.into(),
            input,
        }
    }

    pub fn choice(
        label: impl Into<String>,
        key: SettingKey,
        choices: Vec<String>,
        chosen: impl Into<String>,
    ) -> Self {
        let chosen = chosen.into();
        Self::new(
            label,
            Input::Choice {
                key,
                choices,
                chosen,
            },
        )
    }

    /// A choice among all variants of an enum.
    pub fn variant<T: VariantNames + Into<&'static str>>(
        label: impl Into<String>,
        key: SettingKey,
        chosen: T,
    ) -> Self {
        let choices = T::VARIANTS.iter().map(|&name| name.into()).collect();
        Self::choice(label, key, choices, chosen.into())
    }

    pub fn text(label: impl Into<String>, key: SettingKey, value: impl Into<String>) -> Self {
        let value = value.into();
        Self::new(label, Input::Text { key, value })
    }

    pub fn number(
        label: impl Into<String>,
        key: SettingKey,
        value: impl Into<Option<f64>>,
    ) -> Self {
        let value = value.into().filter(|value| value.is_finite());
        Self::new(label, Input::Number { key, value })
    }

    pub fn switch(label: impl Into<String>, key: SettingKey, is_on: bool) -> Self {
        Self::new(label, Input::Switch { key, is_on })
    }

    pub fn button(label: impl Into<String>, key: SettingKey, value: impl Into<String>) -> Self {
        let value = value.into();
        Self::new(label, Input::Button { key, value })
    }

    pub fn download(path: &str, name: &str) -> Self {
        Self::new(
            name,
            Input::Download {
                path: path.into(),
                name: name.into(),
            },
        )
    }

    /// The setting that it changes. A download changes none.
    pub fn key(&self) -> Option<&SettingKey> {
        match &self.input {
            Input::Choice { key, .. }
            | Input::Text { key, .. }
            | Input::Number { key, .. }
            | Input::Switch { key, .. }
            | Input::Button { key, .. } => Some(key),
            Input::Download { .. } => None,
        }
    }
}
