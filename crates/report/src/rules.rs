//! Series that the user taught. docs/formats.md describes the file, which the browser also stores.

use serde::{Deserialize, Serialize};

use crate::is_default;

const VERSION: u32 = 1;
const MAX_RULES: usize = 100;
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

pub fn to_text(rules: &[Rule]) -> String {
    serde_json::to_string_pretty(&RulesFile {
        version: VERSION,
        rules,
    })
    .unwrap_or_default()
        + "\n"
}

pub fn from_text(text: &str) -> Result<Vec<Rule>, String> {
    let text = text.trim_matches(['\u{feff}', '\0']);
    let unreadable = |error: serde_json::Error| format!("it is not a rules file: {error}");
    if serde_json::from_str::<RulesFile<serde::de::IgnoredAny>>(text)
        .map_err(unreadable)?
        .version
        > VERSION
    {
        return Err("it was saved by a newer joblens".into());
    }
    let rules = serde_json::from_str::<RulesFile<Vec<Rule>>>(text)
        .map_err(unreadable)?
        .rules;
    if rules.len() > MAX_RULES {
        Err(format!("it has more than {MAX_RULES} rules"))
    } else {
        Ok(rules)
    }
}

/// Each rule once, under a label of its own, and only as many as a file may hold: the oldest go.
pub fn joined(mut rules: Vec<Rule>, added: Vec<Rule>) -> Vec<Rule> {
    for rule in added {
        let labels = [rule.label.clone()]
            .into_iter()
            .chain((2..).map(|number| format!("{} {number}", rule.label)));
        let mut variants = labels.map(|label| Rule {
            label,
            ..rule.clone()
        });
        let free = variants.find(|variant| {
            rules
                .iter()
                .all(|known| known.label != variant.label || known == variant)
        });
        rules.retain(|known| Some(known) != free.as_ref());
        rules.extend(free);
    }
    rules.split_off(rules.len().saturating_sub(MAX_RULES))
}

/// Where the numbers in a line are, so that the user can point at one.
pub fn number_spans(line: &str) -> Vec<std::ops::Range<usize>> {
    let bytes = line.as_bytes();
    let is_digit = |at: usize| bytes.get(at).is_some_and(u8::is_ascii_digit);
    let (mut spans, mut at) = (Vec::new(), 0);
    while at < bytes.len() {
        let start = at;
        while is_digit(at) {
            at += match bytes[at + 1..] {
                [b'.', ..] if is_digit(at + 2) => 2,
                [b',', ..]
                    if (2..5).all(|ahead| is_digit(at + ahead))
                        && !is_digit(at + 5)
                        && !line[start..=at].contains('.') =>
                {
                    2
                }
                [b'e' | b'E', b'+' | b'-', ..] if is_digit(at + 3) => 3,
                _ => 1,
            };
        }
        spans.extend((at > start).then_some(start..at));
        at += 1;
    }
    spans
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn version_1_opens_whole_and_is_what_is_written() {
        let frozen = include_str!("../../../tests/fixtures/rules-v1.json");
        let rules = from_text(frozen).unwrap();
        assert_eq!(
            (
                rules[0].regex.as_str(),
                rules[1].position,
                rules[1].paddle.map(|paddle| paddle.gpus)
            ),
            (r"=> (\d+)", Some(-2), Some(8))
        );
        assert_eq!(to_text(&rules), frozen);
    }

    #[test]
    fn mistakes_are_named() {
        assert!(
            from_text("{\"version\": 1, \"rules\": [\n{\"regx\": \"a\"}]}")
                .unwrap_err()
                .contains("line 2")
        );
        assert!(
            from_text("{\"version\": 2, \"rules\": {}}")
                .unwrap_err()
                .contains("newer")
        );
    }

    #[test]
    fn numbers_are_whole_in_any_spelling() {
        let line = "é7: 1,024.5,2e-3 [8,16].";
        assert_eq!(
            number_spans(line)
                .into_iter()
                .map(|span| &line[span])
                .collect::<Vec<_>>(),
            ["7", "1,024.5", "2e-3", "8", "16"]
        );
    }
}
