//! Makes a rule from a number that the user pointed at.

use std::ops::Range;

use joblens_report::rules::{Rule, number_spans};

use super::shape_of;
use crate::common::pattern::compile;
use crate::formats::log::label::{label_before, magnitude, unit_after};

/// A number without its sign, with or without commas between its thousands.
const NUMBER: &str = r"(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?(?:[eE][-+]?\d+)?";

/// A later line may have `12.5k` where the example has `990`.
const ANY_MAGNITUDE: &str = "(?: ?[kKM])?";

const ANY_BLANKS: &str = r"\s*";

/// The shortest rule that finds the number at byte `start` of `line`, and that of any line which
/// differs from it only in numbers and spacing.
pub fn rule_from_example(line: &str, start: usize) -> Option<Rule> {
    let numbers = number_spans(line);
    let example = Example {
        line,
        chosen: numbers.iter().position(|span| span.start == start)?,
        numbers,
    };
    let candidates = example.candidate_regexes();
    let regex = candidates.iter().find(|regex| example.is_found_by(regex))?;
    let regex = regex
        .trim_start_matches(ANY_BLANKS)
        .trim_end_matches(ANY_BLANKS);

    let before = label_before(example.gap(example.chosen));
    let unit = match unit_after(example.after()) {
        Some(unit) => unit.text.into(),
        None => before.unit,
    };
    let label = if has_letters(&before.text) {
        before.text
    } else if has_letters(example.next_word()) {
        example.next_word().into()
    } else {
        format!("number {}", example.chosen + 1)
    };
    Some(Rule {
        label,
        unit,
        regex: regex.into(),
        shape: shape_of(line.as_bytes()),
        ..Rule::default()
    })
}

struct Example<'a> {
    line: &'a str,
    numbers: Vec<Range<usize>>,
    /// The position of the number that was pointed at.
    chosen: usize,
}

impl Example<'_> {
    /// The text before the number at `position`, or the text after the last number.
    fn gap(&self, position: usize) -> &str {
        let previous = self.numbers[..position].last();
        let start = previous.map_or(0, |number| number.end);
        let next = self.numbers.get(position);
        let end = next.map_or(self.line.len(), |number| number.start);
        &self.line[start..end]
    }

    /// The text after the chosen number and its magnitude.
    fn after(&self) -> &str {
        let after = self.gap(self.chosen + 1);
        &after[magnitude(after).map_or(0, |found| found.length)..]
    }

    /// The word after the chosen number.
    fn next_word(&self) -> &str {
        let mut words = self.after().split_whitespace();
        words.next().unwrap_or_default()
    }

    /// Regexes that go by the words before the number, by the word after it, or by the whole line.
    fn candidate_regexes(&self) -> Vec<String> {
        let mut candidates = Vec::new();
        if has_letters(self.gap(self.chosen)) {
            candidates.push(self.with_number(&self.lead_from(self.chosen)));
        }
        if has_letters(self.next_word()) {
            candidates
                .push(self.with_number("") + ANY_MAGNITUDE + &with_any_spacing(self.next_word()));
        }
        candidates.push(format!("^{}", self.with_number(&self.lead_from(0))));
        candidates
    }

    /// A regex for all that stands from the gap at `first` up to the chosen number.
    fn lead_from(&self, first: usize) -> String {
        let gaps: Vec<String> = (first..=self.chosen)
            .map(|position| with_any_spacing(self.gap(position)))
            .collect();
        gaps.join(NUMBER)
    }

    /// Appends the group for the number, which takes over the sign if `lead` ends in one.
    fn with_number(&self, lead: &str) -> String {
        let before = self.gap(self.chosen);
        let is_in_name = |rest: &str| {
            rest.ends_with(char::is_alphanumeric) || (rest.is_empty() && self.chosen > 0)
        };
        let is_negative = before
            .strip_suffix('-')
            .is_some_and(|rest| !is_in_name(rest));
        let lead = if is_negative {
            lead.trim_end_matches(r"\-\s*")
        } else {
            lead
        };
        format!("{lead}(-?{NUMBER})")
    }

    fn is_found_by(&self, regex: &str) -> bool {
        let found = compile(regex)
            .ok()
            .and_then(|regex| regex.captures(self.line.as_bytes())?.get(1));
        found.is_some_and(|number| number.end() == self.numbers[self.chosen].end)
    }
}

/// A regex for the words of a text, however they are spaced.
fn with_any_spacing(text: &str) -> String {
    let words: Vec<String> = text
        .split([' ', '\t'])
        .filter(|word| !word.is_empty())
        .map(regex::escape)
        .collect();
    if text.is_empty() {
        String::new()
    } else if words.is_empty() {
        r"\s+".into()
    } else {
        format!("{ANY_BLANKS}{}{ANY_BLANKS}", words.join(ANY_BLANKS))
    }
}

fn has_letters(text: &str) -> bool {
    text.chars().any(char::is_alphabetic)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::formats::log::Extractor;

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
            ("reward:-2.1", "2.1", "reward:-2.1", -2.1),
            ("reward:-2.1", "2.1", "reward:0.5", 0.5),
            ("7 | 12.56k tok/s", "12.56", "8 | 12.5k tok/s", 12_500.0),
            ("7 | 12.56k tok/s", "12.56", "8 | 990 tok/s", 990.0),
        ] {
            let rule = rule_from_example(example, example.find(number).unwrap()).unwrap();
            let value = Extractor::new(&rule).unwrap().value(other.as_bytes());
            assert_eq!(value, Some(expected), "{}", rule.regex);
        }
    }

    #[test]
    fn a_number_keeps_its_unit_behind_a_magnitude() {
        assert_eq!(
            rule_from_example("pace 12.56k tok/s", 5).unwrap().unit,
            "tok/s"
        );
    }

    #[test]
    fn a_rule_applies_only_to_lines_like_its_example() {
        let rule = rule_from_example("round 7 time 0.5", 13).unwrap();
        let extractor = Extractor::new(&rule).unwrap();
        assert_eq!(extractor.value(b"round 80 time 0.25"), Some(0.25));
        assert_eq!(extractor.value(b"step 3 loss 1.5 data time 0.01"), None);
    }
}
