//! Applies the user's rules, and makes one from a number that the user pointed at.

use joblens_report::rules::{Rule, number_spans};
use regex::bytes::Regex;

use super::label;
use crate::common::pattern;
use crate::source::lossy;

const LONGEST_PATTERN: usize = 2000;
const NUMBER: &str = r"(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?(?:[eE][-+]?\d+)?";

pub(crate) struct Extractor {
    rule: Rule,
    regex: Option<Regex>,
    range: [Option<i64>; 2],
}

impl Extractor {
    pub(crate) fn new(rule: &Rule) -> Result<Self, String> {
        if rule.regex.is_empty() == rule.keyword.is_empty() {
            return Err("give either a keyword or a regex".into());
        }
        if rule.regex.len() > LONGEST_PATTERN {
            return Err(format!(
                "a regex may have {LONGEST_PATTERN} characters at most"
            ));
        }
        let regex = (!rule.regex.is_empty())
            .then(|| pattern::compile_typed(&rule.regex))
            .transpose()?;
        let (start, end) = rule.range.split_once(':').unwrap_or(("", &rule.range));
        let bound = |text: &str| {
            (!text.trim().is_empty())
                .then(|| text.trim().parse())
                .transpose()
                .map_err(|_| "the range must be like 5 or 5:-1")
        };

        Ok(Self {
            rule: rule.clone(),
            regex,
            range: [bound(start)?, bound(end)?],
        })
    }

    pub(crate) fn applies_to(&self, line: &[u8]) -> bool {
        self.regex.as_ref().map_or_else(
            || memchr::memmem::find(line, self.rule.keyword.as_bytes()).is_some(),
            |regex| regex.is_match(line),
        )
    }

    pub(crate) fn value(&self, line: &[u8]) -> Option<f64> {
        let Some(regex) = &self.regex else {
            return self
                .applies_to(line)
                .then(|| self.word(lossy(line).trim())?.trim().parse().ok())?;
        };

        let found = regex.captures(line)?;
        let text = lossy(found.get(1).or(found.get(0))?.as_bytes());
        // Only a comma before exactly three digits groups thousands.
        let groups = text
            .split('.')
            .next()?
            .split(',')
            .skip(1)
            .all(|group| group.len() == 3);
        text.trim()
            .replace(',', if groups { "" } else { "." })
            .parse()
            .ok()
    }

    /// As Python would split, index and slice.
    fn word(&self, line: &str) -> Option<String> {
        let Rule {
            keyword,
            separator,
            position,
            ..
        } = &self.rule;
        let words: Vec<&str> = if separator.is_empty() {
            line.split_whitespace().collect()
        } else {
            line.split(separator.as_str()).collect()
        };
        let from_end = |index: i64, length: usize| {
            if index < 0 {
                index + length as i64
            } else {
                index
            }
        };
        let word = match position {
            Some(position) => words.get(usize::try_from(from_end(*position, words.len())).ok()?)?,
            None => words.get(words.iter().position(|word| word == keyword)? + 1)?,
        };
        let length = word.chars().count();
        let bound = |bound: Option<i64>, or| {
            bound.map_or(or, |bound| {
                from_end(bound, length).clamp(0, length as i64) as usize
            })
        };
        Some(
            word.chars()
                .take(bound(self.range[1], length))
                .skip(bound(self.range[0], 0))
                .collect(),
        )
    }
}

/// Why a rule cannot be used, if it cannot.
pub fn check_rule(rule: &Rule) -> Result<(), String> {
    if rule
        .paddle
        .is_some_and(|paddle| !(-1..=4).contains(&paddle.mode))
    {
        return Err("the mode must be from -1 to 4".into());
    }
    Extractor::new(rule).map(drop)
}

/// The shortest rule that finds the number at `start` of `line`, on lines that differ in numbers and spacing.
pub fn rule_from_example(line: &str, start: usize) -> Option<Rule> {
    let spans = number_spans(line);
    let index = spans.iter().position(|span| span.start == start)?;
    let gap = |index: usize| {
        &line[index.checked_sub(1).map_or(0, |before| spans[before].end)
            ..spans.get(index).map_or(line.len(), |span| span.start)]
    };
    let loose = |text: &str| {
        let words: Vec<String> = text
            .split([' ', '\t'])
            .filter(|word| !word.is_empty())
            .map(regex::escape)
            .collect();
        if words.is_empty() {
            r"\s+".into()
        } else {
            format!(r"\s*{}\s*", words.join(r"\s*"))
        }
    };
    let lead = |from: usize| {
        (from..=index)
            .map(|index| {
                if gap(index).is_empty() {
                    String::new()
                } else {
                    loose(gap(index))
                }
            })
            .collect::<Vec<_>>()
            .join(NUMBER)
    };
    let is_negative = gap(index).ends_with(" -") || gap(index).ends_with("=-");
    let own = |lead: String| {
        format!(
            "{}(-?{NUMBER})",
            if is_negative {
                lead.trim_end_matches(r"\-\s*")
            } else {
                &lead
            }
        )
    };
    let after = gap(index + 1).split_whitespace().next().unwrap_or_default();
    let has_words = |text: &str| text.chars().any(char::is_alphabetic);
    let candidates = [
        has_words(gap(index)).then(|| own(lead(index))),
        has_words(after).then(|| own(String::new()) + &loose(after)),
        Some(format!("^{}", own(lead(0)))),
    ];
    let finds_it = |regex: &String| {
        pattern::compile(regex)
            .ok()
            .and_then(|regex| Some(regex.captures(line.as_bytes())?.get(1)?.end()))
            == Some(spans[index].end)
    };
    let regex = candidates.into_iter().flatten().find(finds_it)?;
    let found = label::label_before(gap(index));
    let unit = label::unit_after(gap(index + 1)).map_or(found.unit, |(unit, _)| unit.into());
    let label = [found.text.as_str(), after]
        .into_iter()
        .find(|text| has_words(text))
        .map_or(format!("number {}", index + 1), String::from);
    Some(Rule {
        label,
        unit,
        regex: regex
            .trim_start_matches(r"\s*")
            .trim_end_matches(r"\s*")
            .into(),
        ..Rule::default()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_that_was_pointed_at_is_found_on_other_lines() {
        for (example, number, other, expected) in [
            (
                "7 | pace (a+b)  => 1,200.5 ok",
                "1,200.5",
                "80 | pace (a+b) => 990 ok",
                990.0,
            ),
            (
                "  10   0.5   31.5   0.5",
                "31.5",
                " 200   0.25  29.0   0.1",
                29.0,
            ),
            ("x 1 / 250 rows", "250", "x 12 / 3e2 rows", 300.0),
            ("gain 4 gain=-2.5", "2.5", "gain 4 gain=3", 3.0),
        ] {
            let rule = rule_from_example(example, example.find(number).unwrap()).unwrap();
            assert_eq!(
                Extractor::new(&rule).unwrap().value(other.as_bytes()),
                Some(expected),
                "{}",
                rule.regex
            );
        }
    }

    #[test]
    fn keywords_split_and_slice_as_python_does() {
        let value = |separator: &str, position, range: &str| {
            let rule = Rule {
                keyword: "t:".into(),
                separator: separator.into(),
                position,
                range: range.into(),
                ..Rule::default()
            };
            Extractor::new(&rule)
                .unwrap()
                .value(b" 7,a=12.5s, t: 3.25s 9 ")
        };
        assert_eq!(
            [
                value("", None, "-1"),
                value("", Some(-1), ""),
                value(",", Some(0), ""),
                value(",", Some(1), "2:-1")
            ],
            [3.25, 9.0, 7.0, 12.5].map(Some)
        );
        assert_eq!([value("", None, ""), value("", Some(9), "")], [None, None]);
    }
}
