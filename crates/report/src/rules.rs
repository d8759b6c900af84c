//! Series that the user taught. docs/reference/stored-formats.md describes the file, which the
//! browser also stores.

use std::ops::Range;

use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};

use crate::is_default;

const VERSION: u32 = 2;
const MAX_RULES: usize = 100;
/// The size of the largest rules file that is read.
pub const MAX_BYTES: usize = 1 << 20;

/// Finds one number in a line: by `regex`, or by `keyword` as Paddle's analysis.py does.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Rule {
    pub label: String,
    #[serde(skip_serializing_if = "is_default")]
    pub unit: String,
    /// The number is its first group, or all of the match.
    #[serde(skip_serializing_if = "is_default")]
    pub regex: String,
    #[serde(skip_serializing_if = "is_default")]
    pub keyword: String,
    /// Between a line's words; any run of blanks if empty.
    #[serde(skip_serializing_if = "is_default")]
    pub separator: String,
    /// The word to take, from 0 or from the end; without it, the one after the keyword.
    #[serde(skip_serializing_if = "is_default")]
    pub position: Option<i64>,
    /// The characters of that word: `END` or `START:END`, as in a Python slice.
    #[serde(skip_serializing_if = "is_default")]
    pub range: String,
    #[serde(skip_serializing_if = "is_default")]
    pub paddle: Option<PaddleMode>,
    /// The words of the line that it was taught on. Without them, it applies to any line.
    #[serde(skip_serializing_if = "is_default")]
    pub shape: String,
}

impl Rule {
    /// The unit of the numbers that it finds. A mode of Paddle's implies one.
    pub fn series_unit(&self) -> &str {
        match self.paddle.map(|paddle| paddle.mode) {
            Some(0 | 2) => "s/step",
            Some(1 | 3) => "steps/s",
            Some(4) => "s",
            _ => &self.unit,
        }
    }

    pub fn has_pattern(&self) -> bool {
        !self.keyword.is_empty() || !self.regex.is_empty()
    }

    /// A rule that the user gave no name is named after its keyword or its regex.
    pub fn with_label(self) -> Self {
        let names = [&self.label, &self.keyword, &self.regex];
        let label = names.into_iter().find(|name| !name.is_empty());
        Self {
            label: label.cloned().unwrap_or_default(),
            ..self
        }
    }

    pub fn gives_rate(&self) -> bool {
        self.paddle.is_some() || self.unit.contains('/')
    }
}

/// How Paddle's analysis.py turns the numbers into its result.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PaddleMode {
    /// -1: items/s on one GPU. 0 and 2: s/step. 1 and 3: steps/s. 4: s/epoch.
    pub mode: i32,
    pub batch_size: i64,
    pub gpus: i64,
    pub skip_steps: u64,
}

#[derive(Serialize, Deserialize)]
struct RulesFile<Rules> {
    version: u32,
    rules: Rules,
}

/// The text of a rules file.
pub fn to_text(rules: &[Rule]) -> String {
    let file = RulesFile {
        version: VERSION,
        rules,
    };
    serde_json::to_string_pretty(&file).unwrap_or_default() + "\n"
}

/// Reads a rules file. The error is a clause about the file.
pub fn from_text(text: &str) -> Result<Vec<Rule>, String> {
    // The version is read first, since a newer one may have rules of another form.
    if parse::<IgnoredAny>(text)?.version > VERSION {
        return Err("it was saved by a newer joblens".into());
    }
    let rules = parse::<Vec<Rule>>(text)?.rules;
    if rules.len() > MAX_RULES {
        return Err(format!("it has more than {MAX_RULES} rules"));
    }
    Ok(rules)
}

fn parse<Rules: DeserializeOwned>(text: &str) -> Result<RulesFile<Rules>, String> {
    serde_json::from_str(text.trim_matches(['\u{feff}', '\0']))
        .map_err(|error| format!("it is not a rules file: {error}"))
}

/// Adds rules, each once and under a label of its own. If a file could not hold them all, the
/// oldest are dropped.
pub fn joined(mut rules: Vec<Rule>, added: Vec<Rule>) -> Vec<Rule> {
    for mut rule in added {
        let label = rule.label.clone();
        let mut number = 1;
        while rules
            .iter()
            .any(|known| known.label == rule.label && *known != rule)
        {
            number += 1;
            rule.label = format!("{label} {number}");
        }
        rules.retain(|known| *known != rule);
        rules.push(rule);
    }
    rules.split_off(rules.len().saturating_sub(MAX_RULES))
}

/// Where the numbers in a line are, so that the user can point at one.
pub fn number_spans(line: &str) -> Vec<Range<usize>> {
    let mut spans = Vec::new();
    let mut start = 0;
    while start < line.len() {
        let end = start + number_length(&line.as_bytes()[start..]);
        if end > start {
            spans.push(start..end);
        }
        start = end + 1;
    }
    spans
}

/// The length of the number that `text` begins with, or 0.
fn number_length(text: &[u8]) -> usize {
    let is_digit = |at: usize| text.get(at).is_some_and(u8::is_ascii_digit);
    let is_group_of_three = |at: usize| (at..at + 3).all(is_digit) && !is_digit(at + 3);
    let mut at = 0;
    let mut has_point = false;
    while is_digit(at) {
        at += 1;
        match text[at..] {
            [b'.', ..] if is_digit(at + 1) => {
                has_point = true;
                at += 1;
            }
            [b',', ..] if !has_point && is_group_of_three(at + 1) => at += 1,
            [b'e' | b'E', b'+' | b'-', ..] if is_digit(at + 2) => at += 2,
            _ => {}
        }
    }
    at
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn version_1_opens_whole() {
        let frozen = include_str!("../../../tests/fixtures/rules-v1.json");
        let rules = from_text(frozen).unwrap();
        assert_eq!(rules[0].regex, r"=> (\d+)");
        assert_eq!(rules[1].position, Some(-2));
        assert_eq!(rules[1].paddle.unwrap().gpus, 8);
        assert_eq!(to_text(&rules), frozen.replacen(": 1,", ": 2,", 1));
    }

    #[test]
    fn version_2_opens_whole_and_is_what_is_written() {
        let frozen = include_str!("../../../tests/fixtures/rules-v2.json");
        let rules = from_text(frozen).unwrap();
        assert_eq!(rules[0].shape, "[round time]");
        assert_eq!(to_text(&rules), frozen);
    }

    #[test]
    fn mistakes_are_named() {
        let misspelt = "{\"version\": 1, \"rules\": [\n{\"regx\": \"a\"}]}";
        assert!(from_text(misspelt).unwrap_err().contains("line 2"));
        let newer = r#"{"version": 3, "rules": {}}"#;
        assert!(from_text(newer).unwrap_err().contains("newer"));
    }

    #[test]
    fn numbers_are_whole_in_any_spelling() {
        let line = "é7: 1,024.5,2e-3 [8,16].";
        let numbers: Vec<&str> = number_spans(line)
            .into_iter()
            .map(|span| &line[span])
            .collect();
        assert_eq!(numbers, ["7", "1,024.5", "2e-3", "8", "16"]);
    }
}
