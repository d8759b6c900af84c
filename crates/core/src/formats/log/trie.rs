//! All known skeletons as one tree, which a line is laid over in a single pass.
//!
//! A skeleton is a row of steps, each up to eight bytes of text and what follows them. One that leaves a known row
//! has only its own steps stored, and a fork that leads there from the step which it did not fit.

use rustc_hash::FxHashMap;

use super::tokens::{is_placeholder, token_at};
use crate::source::decimal::{bytes_within, word_at};

/// What follows a step's text, where that is no placeholder.
const MORE_TEXT: u8 = 0;
const END: u8 = u8::MAX;

#[derive(Clone, Copy)]
struct Step {
    text: u64,
    /// Covers the text's bytes.
    mask: u64,
    length: u8,
    then: u8,
    /// The skeleton that it was stored for.
    owner: u32,
}

#[derive(Default)]
pub(super) struct Trie {
    steps: Vec<Step>,
    /// By the step that did not fit and the text that stood there. Steps of one text lead from each to the next.
    forks: FxHashMap<(u32, u64), u32>,
}

impl Trie {
    /// The line's skeleton, with its numbers in `values`. It may miss one whose fork is at a word such as `nan`.
    #[inline(always)]
    pub(super) fn find(&self, line: &[u8], values: &mut Vec<f64>) -> Option<usize> {
        values.clear();
        let (mut index, mut at) = (0, 0);
        loop {
            let (step, word) = (self.steps.get(index)?, word_at(line, at));
            if word & step.mask == step.text {
                let end = at + usize::from(step.length);
                if step.then == MORE_TEXT {
                    (index, at) = (index + 1, end);
                    continue;
                } else if step.then == END {
                    if end == line.len() {
                        return Some(step.owner as usize);
                    }
                } else if let Some(token) = token_at(line, end)
                    && token.kind == step.then
                {
                    values.push(token.value);
                    (index, at) = (index + 1, token.end);
                    continue;
                }
            }
            let before = at.checked_sub(1).map_or(0, |at| line[at]);
            index = *self
                .forks
                .get(&(index as u32, text_before_number(word, before)))?
                as usize;
        }
    }

    /// The number under which the skeleton is known: `new`, if it was not.
    pub(super) fn insert(&mut self, skeleton: &[u8], new: usize) -> usize {
        let (mut own, mut index) = (steps_of(skeleton, new as u32).peekable(), 0);
        while let (Some(step), Some(known)) = (own.peek(), self.steps.get(index)) {
            if (step.text, step.then) != (known.text, known.then) {
                index = *self
                    .forks
                    .entry((index as u32, step.text))
                    .or_insert(self.steps.len() as u32) as usize;
            } else if known.then == END {
                return known.owner as usize;
            } else {
                own.next();
                index += 1;
            }
        }
        self.steps.extend(own);
        new
    }
}

fn steps_of(skeleton: &[u8], owner: u32) -> impl Iterator<Item = Step> {
    let mut rest = Some(skeleton);
    std::iter::from_fn(move || {
        let text = rest?;
        let length = text
            .iter()
            .take(8)
            .take_while(|byte| !is_placeholder(**byte))
            .count();
        let then = if length == 8 {
            MORE_TEXT
        } else {
            text.get(length).copied().unwrap_or(END)
        };
        rest = text.get(length + usize::from(then != MORE_TEXT)..);
        let mask = u64::MAX.checked_shr(64 - 8 * length as u32).unwrap_or(0);
        Some(Step {
            text: word_at(text, 0) & mask,
            mask,
            length: length as u8,
            then,
            owner,
        })
    })
}

/// The word up to its first digit that no letter, digit or `_` stands before.
#[inline(always)]
fn text_before_number(word: u64, before: u8) -> u64 {
    let earlier = word << 8 | u64::from(before);
    let is_inside = bytes_within(earlier, b'0', b'9')
        | bytes_within(earlier, b'A', b'Z')
        | bytes_within(earlier, b'a', b'z')
        | bytes_within(earlier, b'_', b'_');
    let starts = bytes_within(word, b'0', b'9') & !is_inside;
    word & ((starts & starts.wrapping_neg()) >> 7).wrapping_sub(1)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::formats::log::tokens::cut;

    /// What the trie says of each line, in turn, checked against cutting it. Gives how many it had to be told again.
    fn missed(lines: &[String]) -> usize {
        let (mut trie, mut known, mut missed) = (Trie::default(), Vec::new(), 0);
        for line in lines.iter().chain(lines) {
            let (mut skeleton, mut expected, mut values) = (Vec::new(), Vec::new(), Vec::new());
            cut(line.as_bytes(), &mut skeleton, &mut expected);
            let position = known.iter().position(|other| *other == skeleton);
            match trie.find(line.as_bytes(), &mut values) {
                Some(found) => assert_eq!(
                    (Some(found), format!("{values:?}")),
                    (position, format!("{expected:?}"))
                ),
                None => missed += usize::from(position.is_some()),
            }
            assert_eq!(
                trie.insert(&skeleton, known.len()),
                position.unwrap_or(known.len())
            );
            known.extend(position.is_none().then_some(skeleton));
        }
        missed
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(1000))]

        #[test]
        fn a_line_is_found_only_as_what_it_cuts_to(
            lines in prop::collection::vec("(([ :=a.,/e_-]{0,2}|loss )([0-9]{1,5}|nan|12:34|1.5|ab12cd34|_12345|)){1,4}", 1..30)
        ) {
            missed(&lines);
        }

        #[test]
        fn no_known_line_of_words_and_numbers_is_missed(
            lines in prop::collection::vec("((step|gpu[0-3]|a long text|é)[ :]([0-9]{1,3} |12:34 |)){1,4}", 1..30)
        ) {
            prop_assert_eq!(missed(&lines), 0);
        }
    }
}
