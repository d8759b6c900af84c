//! A cell, which knows how to be shown, sorted and traced to a line.

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

use crate::{Control, Evidence, Text, Tone, is_default, number, text};

/// One cell of a table. Its stored names are short because a link holds thousands of cells.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Cell {
    #[serde(rename = "t", skip_serializing_if = "is_default")]
    pub text: Text,
    /// Sorts the cell, and aligns it as a number.
    #[serde(rename = "v", skip_serializing_if = "is_default")]
    pub value: Option<f64>,
    /// What `value` counts, where the column's title does not say. A CSV has it in its header.
    #[serde(rename = "u", skip_serializing_if = "is_default")]
    pub unit: String,
    #[serde(rename = "s", skip_serializing_if = "is_default")]
    pub tone: Tone,
    #[serde(rename = "e", skip_serializing_if = "is_default")]
    pub evidence: Option<Evidence>,
    #[serde(rename = "c", skip_serializing_if = "is_default")]
    pub control: Option<Box<Control>>,
}

impl<T: Into<Text>> From<T> for Cell {
    fn from(text: T) -> Self {
        Self {
            text: text.into(),
            ..Self::default()
        }
    }
}

impl Cell {
    pub fn number(value: f64, text: impl Into<Text>) -> Self {
        Self {
            value: value.is_finite().then(|| number::rounded(value)),
            ..Self::from(text)
        }
    }

    /// Names a line and leads to it. A whole report has a name that tells the file from others.
    pub fn place(path: &str, line: u64) -> Self {
        let place = format!("{}:{line}", text::file_name(path));
        Self::from(place).evidence(Evidence::new(path, line))
    }

    /// A file's own words, which a sender may leave out.
    pub fn quote(text: impl Into<String>) -> Self {
        Text::verbatim(text).into()
    }

    pub fn count(count: u64) -> Self {
        Self::number(count as f64, number::count(count))
    }

    /// Four significant digits, or a dash for a number that is not known.
    pub fn measure(value: impl Into<Option<f64>>) -> Self {
        value.into().map_or_else(Self::unknown, |value| {
            Self::number(value, number::significant(value, 4))
        })
    }

    pub fn duration(seconds: f64) -> Self {
        Self::number(seconds, number::duration(seconds)).unit("s")
    }

    /// A share of 1, as a percentage.
    pub fn share(share: f64) -> Self {
        Self::number(share * 100.0, number::percent(share)).unit("%")
    }

    pub fn unit(self, unit: impl Into<String>) -> Self {
        let unit = unit.into();
        Self { unit, ..self }
    }

    pub fn unknown() -> Self {
        Self::from("–")
    }

    /// A line number that opens its line.
    pub fn line(path: &str, line: u64) -> Self {
        Self::count(line).evidence(Evidence::new(path, line))
    }

    pub fn tone(self, tone: Tone) -> Self {
        Self { tone, ..self }
    }

    pub fn evidence(self, evidence: impl Into<Option<Evidence>>) -> Self {
        Self {
            evidence: evidence.into(),
            ..self
        }
    }

    pub fn control(self, control: Control) -> Self {
        Self {
            control: Some(Box::new(control)),
            ..self
        }
    }

    /// Numbers sort by value and before text, and text in natural order.
    pub(super) fn compare(&self, other: &Self) -> Ordering {
        match (self.value, other.value) {
            (Some(own), Some(other)) => own.total_cmp(&other),
            (Some(_), None) => Ordering::Less,
            (None, Some(_)) => Ordering::Greater,
            (None, None) => text::natural_order(&self.text, &other.text),
        }
    }

    pub(super) fn is_blank(&self) -> bool {
        self.control.is_none() && (self.text.is_empty() || *self == Self::unknown())
    }
}
