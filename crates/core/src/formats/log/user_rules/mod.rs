//! The user's rules, each of which finds one number in a line.
//!
//! A [`Rule`] from the settings goes in, and an [`Extractor`] comes out. `example` makes a rule
//! from a number that the user pointed at.

mod example;

use std::ops::RangeInclusive;

use joblens_report::rules::Rule;
use memchr::memmem;
use regex::bytes::Regex;
use serde::{Deserialize, Serialize};

pub use self::example::rule_from_example;
use crate::common::pattern::compile_typed;
use crate::source::lossy;

/// A longer regex is refused, since it may come from someone else's file.
const MAX_REGEX_LENGTH: usize = 2000;

/// The modes that Paddle's analysis.py has.
const PADDLE_MODES: RangeInclusive<i32> = -1..=4;

/// What a reader needs of a [`Rule`]. A `Rule` leaves out its empty fields when it is serialised,
/// so it cannot travel in a plan, whose encoding has no field names.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct UserRule {
    pub label: String,
    pub unit: String,
    regex: String,
    keyword: String,
    separator: String,
    position: Option<i64>,
    range: String,
}

impl From<&Rule> for UserRule {
    fn from(rule: &Rule) -> Self {
        Self {
            label: rule.label.clone(),
            unit: rule.series_unit().into(),
            regex: rule.regex.clone(),
            keyword: rule.keyword.clone(),
            separator: rule.separator.clone(),
            position: rule.position,
            range: rule.range.clone(),
        }
    }
}

impl UserRule {
    /// The rule's extractor, or why it cannot be used.
    pub(super) fn compile(&self) -> Result<Extractor, String> {
        if self.regex.is_empty() == self.keyword.is_empty() {
            return Err("give either a keyword or a regex".into());
        }
        if self.regex.len() > MAX_REGEX_LENGTH {
            return Err(format!(
                "a regex may have {MAX_REGEX_LENGTH} characters at most"
            ));
        }
        let slice = Slice::parse(&self.range).ok_or("the range must be like 5 or 5:-1");
        let method = if self.regex.is_empty() {
            Method::Keyword(KeywordRule {
                keyword: self.keyword.clone(),
                separator: self.separator.clone(),
                position: self.position,
                slice: slice?,
            })
        } else {
            let regex = compile_typed(&self.regex)?;
            // A regex has no use for the range, but a faulty one is still an error.
            slice?;
            Method::Regex(regex)
        };
        Ok(Extractor(method))
    }
}

/// Says why a rule cannot be used, if it cannot.
pub fn check_rule(rule: &Rule) -> Result<(), String> {
    if let Some(paddle) = rule.paddle
        && !PADDLE_MODES.contains(&paddle.mode)
    {
        return Err("the mode must be from -1 to 4".into());
    }
    Extractor::new(rule)?;
    Ok(())
}

/// Finds one rule's number in lines.
pub(crate) struct Extractor(Method);

enum Method {
    Regex(Regex),
    Keyword(KeywordRule),
}

impl Extractor {
    /// The error says why the rule cannot be used.
    pub(crate) fn new(rule: &Rule) -> Result<Self, String> {
        UserRule::from(rule).compile()
    }

    /// Whether the line has the keyword or matches the regex, even if it gives no number.
    pub(crate) fn applies_to(&self, line: &[u8]) -> bool {
        match &self.0 {
            Method::Regex(regex) => regex.is_match(line),
            Method::Keyword(rule) => memmem::find(line, rule.keyword.as_bytes()).is_some(),
        }
    }

    pub(crate) fn value(&self, line: &[u8]) -> Option<f64> {
        match &self.0 {
            Method::Regex(regex) => {
                let found = regex.captures(line)?;
                let number = found.get(1).or(found.get(0))?;
                parse_with_commas(&lossy(number.as_bytes()))
            }
            Method::Keyword(rule) if self.applies_to(line) => rule.value(lossy(line).trim()),
            Method::Keyword(_) => None,
        }
    }
}

/// Commas group thousands if each stands before exactly three digits. Otherwise they mark decimals.
fn parse_with_commas(text: &str) -> Option<f64> {
    let whole_part = text.split('.').next()?;
    let is_grouped = whole_part.split(',').skip(1).all(|group| group.len() == 3);
    let comma_means = if is_grouped { "" } else { "." };
    text.trim().replace(',', comma_means).parse().ok()
}

/// Splits a line, picks a word and slices it, as Paddle's analysis.py does.
struct KeywordRule {
    keyword: String,
    /// What parts the words. If it is empty, any run of blanks does.
    separator: String,
    /// The word to pick. Without it, the one after the keyword is picked.
    position: Option<i64>,
    slice: Slice,
}

impl KeywordRule {
    fn value(&self, line: &str) -> Option<f64> {
        let words: Vec<&str> = if self.separator.is_empty() {
            line.split_whitespace().collect()
        } else {
            line.split(self.separator.as_str()).collect()
        };
        let index = match self.position {
            Some(position) => usize::try_from(from_start(position, words.len())).ok()?,
            None => words.iter().position(|word| *word == self.keyword)? + 1,
        };
        self.slice.apply(words.get(index)?).trim().parse().ok()
    }
}

/// A Python slice of a word's characters.
#[derive(Clone, Copy)]
struct Slice {
    start: i64,
    end: i64,
}

impl Slice {
    /// Reads `END` or `START:END`. Either bound may be left out.
    fn parse(text: &str) -> Option<Self> {
        let (start, end) = text.split_once(':').unwrap_or(("", text));
        let bound = |text: &str, default: i64| match text.trim() {
            "" => Some(default),
            number => number.parse().ok(),
        };
        Some(Self {
            start: bound(start, 0)?,
            end: bound(end, i64::MAX)?,
        })
    }

    fn apply(self, word: &str) -> String {
        let length = word.chars().count();
        let within_word = |bound| from_start(bound, length).clamp(0, length as i64) as usize;
        word.chars()
            .take(within_word(self.end))
            .skip(within_word(self.start))
            .collect()
    }
}

/// A negative index counts from the end, as in Python.
fn from_start(index: i64, length: usize) -> i64 {
    if index < 0 {
        index + length as i64
    } else {
        index
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keywords_split_and_slice_as_python_does() {
        for (separator, position, range, expected) in [
            ("", None, "-1", Some(3.25)),
            ("", Some(-1), "", Some(9.0)),
            (",", Some(0), "", Some(7.0)),
            (",", Some(1), "2:-1", Some(12.5)),
            ("", None, "", None),
            ("", Some(9), "", None),
        ] {
            let rule = Rule {
                keyword: "t:".into(),
                separator: separator.into(),
                position,
                range: range.into(),
                ..Rule::default()
            };
            let extractor = Extractor::new(&rule).unwrap();
            let value = extractor.value(b" 7,a=12.5s, t: 3.25s 9 ");
            assert_eq!(value, expected, "{rule:?}");
        }
    }
}
