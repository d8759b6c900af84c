//! The user's rules, each of which finds one number in a line.
//!
//! A [`Rule`] from the settings goes in, and an [`Extractor`] comes out. `example` makes a rule
//! from a number that the user pointed at.

mod example;
mod shape;

use std::ops::{Range, RangeInclusive};

use joblens_report::rules::Rule;
use memchr::memmem;
use regex::bytes::Regex;
use serde::{Deserialize, Serialize};

pub use self::example::rule_from_example;
use self::shape::has_shape;
pub(crate) use self::shape::shape_of;
use super::label::magnitude;
use crate::common::pattern::{compile_typed, pattern};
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
    shape: String,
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
            shape: rule.shape.clone(),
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
                takes_tied_number: self.position.is_none()
                    && self.separator.is_empty()
                    && self.range.is_empty(),
            })
        } else {
            let regex = compile_typed(&self.regex)?;
            // A regex has no use for the range, but a faulty one is still an error.
            slice?;
            Method::Regex(regex)
        };
        Ok(Extractor {
            method,
            shape: self.shape.clone(),
        })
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
pub(crate) struct Extractor {
    method: Method,
    /// The shape of the lines that it applies to. If it is empty, any line will do.
    shape: String,
}

enum Method {
    Regex(Regex),
    Keyword(KeywordRule),
}

impl Extractor {
    /// The error says why the rule cannot be used.
    pub(crate) fn new(rule: &Rule) -> Result<Self, String> {
        UserRule::from(rule).compile()
    }

    /// The same rule as Paddle's analysis.py takes it, for which a keyword is a whole word.
    pub(crate) fn like_the_script(mut self) -> Self {
        if let Method::Keyword(rule) = &mut self.method {
            rule.takes_tied_number = false;
        }
        self
    }

    /// Whether the line has the keyword or matches the regex, even if it gives no number.
    pub(crate) fn applies_to(&self, line: &[u8]) -> bool {
        match &self.method {
            Method::Regex(regex) => regex.is_match(line),
            Method::Keyword(rule) => memmem::find(line, rule.keyword.as_bytes()).is_some(),
        }
    }

    pub(crate) fn value(&self, line: &[u8]) -> Option<f64> {
        let value = self.value_in_any_shape(line)?;
        (self.shape.is_empty() || has_shape(line, &self.shape)).then_some(value)
    }

    fn value_in_any_shape(&self, line: &[u8]) -> Option<f64> {
        match &self.method {
            Method::Regex(regex) => {
                let found = regex.captures(line)?;
                let number = found.get(1).or(found.get(0))?;
                number_at(line, number.range())
            }
            Method::Keyword(rule) if self.applies_to(line) => rule
                .value(lossy(line).trim())
                .or_else(|| rule.tied_value(line)),
            Method::Keyword(_) => None,
        }
    }
}

/// The number in a part of a line, times the `k` or `M` that may follow it.
fn number_at(line: &[u8], span: Range<usize>) -> Option<f64> {
    let factor = magnitude(&lossy(&line[span.end..])).map_or(1.0, |found| found.factor);
    Some(parse_with_commas(&lossy(&line[span]))? * factor)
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
    /// The number may also touch the keyword, as in `vel=3.2`.
    takes_tied_number: bool,
}

impl KeywordRule {
    fn tied_value(&self, line: &[u8]) -> Option<f64> {
        let tied_number = pattern!(
            r#"^['"]?[ \t]*[:=]?[ \t]*['"]?(-?\d+(?:,\d{3})*(?:\.\d+)?(?:[eE][-+]?\d+)?)"#
        );
        let is_in_word =
            |byte: Option<&u8>| byte.is_some_and(|b| b.is_ascii_alphanumeric() || *b == b'_');
        let value_after = |start: usize| {
            let end = start + self.keyword.len();
            let continues_word = is_in_word(line[..start].last()) && is_in_word(line.get(start));
            let word_goes_on = is_in_word(line[..end].last()) && is_in_word(line.get(end));
            if continues_word || word_goes_on {
                return None;
            }
            let number = tied_number.captures(&line[end..])?.get(1)?;
            number_at(line, end + number.start()..end + number.end())
        };
        let mut starts = memmem::find_iter(line, self.keyword.as_bytes());
        starts
            .find_map(value_after)
            .filter(|_| self.takes_tied_number)
    }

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
    fn a_keyword_may_touch_its_number_except_for_the_script() {
        for keyword in ["vel", "vel=", "vel:"] {
            let rule = Rule {
                keyword: keyword.into(),
                ..Rule::default()
            };
            let tie = if keyword == "vel:" { ':' } else { '=' };
            let line = format!("level{tie}7 vel{tie}-1.5k, loss{tie}2");
            let extractor = Extractor::new(&rule).unwrap();
            assert_eq!(extractor.value(line.as_bytes()), Some(-1500.0), "{keyword}");
            assert_eq!(extractor.like_the_script().value(line.as_bytes()), None);
        }
    }

    #[test]
    fn keywords_split_and_slice_as_python_does() {
        for (separator, position, range, expected) in [
            ("", None, "-1", Some(3.25)),
            ("", Some(-1), "", Some(9.0)),
            (",", Some(0), "", Some(7.0)),
            (",", Some(1), "2:-1", Some(12.5)),
            ("", None, "", Some(3.25)),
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
