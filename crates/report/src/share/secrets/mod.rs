//! Finds credentials and e-mail addresses.
//!
//! `shapes` has the table of those that show by themselves, `names` finds the value after a name
//! such as `password`, and `random` finds the tokens in a quoted line that neither does.

mod names;
mod random;
mod shapes;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::ops::Range;

use serde::{Deserialize, Serialize};

pub use self::names::is_password_name;
use self::shapes::{EMAIL_ADDRESS, SHAPES};
use crate::Text;
use crate::text::Replacement;

pub const REDACTED: &str = "[redacted]";

/// A shorter text has no secret, and a shorter value would be found in too many harmless ones.
const MIN_BYTES: usize = 6;
/// The values that are looked for everywhere.
const MAX_VALUES: usize = 256;

/// The values that were found to be secrets, so that they also go where nothing shows that.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Secrets(BTreeSet<String>);

impl Secrets {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Takes note of the secrets in a file's line.
    pub fn learn_from(&mut self, line: &str) {
        let lower = line.to_ascii_lowercase();
        let named = names::find(line, &lower).into_iter();
        let named = named.filter(|own| !own.may_be_prose).map(|own| own.range);
        for range in named.chain(by_shape(line, &lower)) {
            // Hadoop's `ugi` is a user and a password, which may also be printed alone.
            let is_pair = lower[..range.start]
                .trim_end_matches(['=', ':', ' '])
                .ends_with("ugi");
            let value = &line[range];
            if let Some((_, password)) = value.split_once(',').filter(|_| is_pair) {
                self.add(password);
            }
            self.add(value);
        }
    }

    pub fn extend(&mut self, other: &Self) {
        for value in &other.0 {
            self.add(value);
        }
    }

    fn add(&mut self, value: &str) {
        if value.len() >= MIN_BYTES && !value.contains(REDACTED) && self.0.len() < MAX_VALUES {
            self.0.insert(value.into());
        }
    }

    /// The text with [`REDACTED`] in place of each of these values, and of any other secret.
    pub fn redacted(&self, plain: &str) -> String {
        let mut text = Text::from(plain);
        self.redact(&mut text);
        text.as_str().into()
    }

    /// The same for a line of a file, from which long random tokens go too.
    pub fn redacted_line(&self, line: &str) -> String {
        let mut text = Text::from(line);
        let ranges = self.find(line).into_iter().chain(random::find(line));
        hide(&mut text, ranges);
        text.as_str().into()
    }

    /// Redacts string by string, so that the result is still JSON with the same layout.
    pub fn redacted_json(&self, json: &str) -> String {
        let mut result = String::new();
        let mut rest = json;
        while let Some(start) = rest.find('"') {
            let reader = serde_json::Deserializer::from_str(&rest[start..]);
            let mut strings = reader.into_iter::<String>();
            let Some(Ok(string)) = strings.next() else {
                break;
            };
            result += &rest[..start];
            result += &serde_json::to_string(&self.redacted(&string)).unwrap_or_default();
            rest = &rest[start + strings.byte_offset()..];
        }
        result + &self.redacted(rest)
    }

    /// Looks at all parts together, since a secret's name may be plain and its value quoted.
    pub(super) fn redact(&self, text: &mut Text) {
        let ranges = self.find(text);
        hide(text, ranges);
    }

    fn find(&self, text: &str) -> Vec<Range<usize>> {
        if text.len() < MIN_BYTES || !text.contains(|own: char| own.is_ascii_alphanumeric()) {
            return Vec::new();
        }
        let lower = text.to_ascii_lowercase();
        let mut found = by_shape(text, &lower);
        found.extend(names::find(text, &lower).into_iter().map(|own| own.range));
        // The end of a URL's password and its host look like an address.
        let is_apart =
            |own: &Range<usize>| !text[..own.start].ends_with(':') || !lower.contains("://");
        found.extend(
            EMAIL_ADDRESS
                .find(text, &lower)
                .into_iter()
                .filter(is_apart),
        );
        for value in &self.0 {
            found.extend(
                text.match_indices(value)
                    .map(|(at, _)| at..at + value.len()),
            );
        }
        found
    }
}

fn hide(text: &mut Text, ranges: impl IntoIterator<Item = Range<usize>>) {
    let ranges = ranges.into_iter();
    text.replace_ranges(
        ranges
            .map(|range| Replacement::new(range, REDACTED))
            .collect(),
    );
}

fn by_shape(text: &str, lower: &str) -> Vec<Range<usize>> {
    SHAPES
        .iter()
        .flat_map(|shape| shape.find(text, lower))
        .collect()
}

/// The text with [`REDACTED`] in place of each credential and e-mail address.
pub fn redacted(plain: &str) -> String {
    Secrets::default().redacted(plain)
}
