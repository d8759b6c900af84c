//! All known skeletons as one tree, against which a line is matched in a single pass.
//!
//! A skeleton is a row of *nodes*, each of up to eight bytes of text and what follows them. The
//! nodes of a row lie one after the other. A skeleton that leaves a known row has only its further
//! nodes stored, and a *fork* leads to them from the node that it did not match.

use rustc_hash::FxHashMap;

use super::tokens::{NUMBER, is_placeholder, short_number_at, token_at};
use crate::source::decimal::{bytes_within, word_at};

/// A node's text fits in one `u64`, so that it takes one comparison.
const MAX_TEXT_BYTES: usize = 8;

/// In place of a placeholder, this says that more text follows a node's text.
const MORE_TEXT: u8 = 0;

/// In place of a placeholder, this says that the skeleton ends after a node's text.
const END: u8 = u8::MAX;

#[derive(Clone, Copy)]
struct Node {
    text: u64,
    /// It covers the bytes of the text.
    mask: u64,
    length: u8,
    /// What follows the text: a placeholder, `MORE_TEXT` or `END`.
    then: u8,
    /// The id of the skeleton that it was stored for.
    skeleton: u32,
}

#[derive(Default)]
pub(super) struct Trie {
    nodes: Vec<Node>,
    /// The node to try next, by the node that did not match and the text that stood in its place.
    /// Nodes with the same text and different placeholders lead from each to the next.
    forks: FxHashMap<(u32, u64), u32>,
}

impl Trie {
    /// The id of the line's skeleton. The line's numbers go to `values`. It may miss a known
    /// skeleton whose fork is at a token that begins with a letter, such as `nan`.
    #[inline(always)]
    pub(super) fn find(&self, line: &[u8], values: &mut Vec<f64>) -> Option<usize> {
        values.clear();
        let mut index = 0;
        let mut at = 0;
        loop {
            let node = self.nodes.get(index)?;
            let word = word_at(line, at);
            if word & node.mask == node.text {
                let end = at + usize::from(node.length);
                if node.then == MORE_TEXT {
                    index += 1;
                    at = end;
                    continue;
                } else if node.then == END {
                    if end == line.len() {
                        return Some(node.skeleton as usize);
                    }
                } else if node.then == NUMBER
                    && let Some((value, after)) = short_number_at(line, end)
                {
                    values.push(value);
                    index += 1;
                    at = after;
                    continue;
                } else if let Some(token) = token_at(line, end)
                    && token.kind == node.then
                {
                    values.push(token.value);
                    index += 1;
                    at = token.end;
                    continue;
                }
            }
            let before = at.checked_sub(1).map_or(0, |previous| line[previous]);
            let fork = (index as u32, text_before_number(word, before));
            index = *self.forks.get(&fork)? as usize;
        }
    }

    /// The id of the skeleton, which is `new_id` if it was not known.
    pub(super) fn insert(&mut self, skeleton: &[u8], new_id: usize) -> usize {
        let mut own = nodes_of(skeleton, new_id as u32).peekable();
        let mut index = 0;
        while let (Some(node), Some(known)) = (own.peek(), self.nodes.get(index)) {
            if node.text != known.text || node.then != known.then {
                let fork = self.forks.entry((index as u32, node.text));
                index = *fork.or_insert(self.nodes.len() as u32) as usize;
            } else if known.then == END {
                return known.skeleton as usize;
            } else {
                own.next();
                index += 1;
            }
        }
        self.nodes.extend(own);
        new_id
    }
}

fn nodes_of(skeleton: &[u8], id: u32) -> impl Iterator<Item = Node> {
    let mut rest = Some(skeleton);
    std::iter::from_fn(move || {
        let text = rest?;
        let length = text
            .iter()
            .take(MAX_TEXT_BYTES)
            .take_while(|&&byte| !is_placeholder(byte))
            .count();
        let then = if length == MAX_TEXT_BYTES {
            MORE_TEXT
        } else {
            text.get(length).copied().unwrap_or(END)
        };
        rest = text.get(length + usize::from(then != MORE_TEXT)..);
        let unused_bits = u64::BITS - u8::BITS * length as u32;
        let mask = u64::MAX.checked_shr(unused_bits).unwrap_or(0);
        Some(Node {
            text: word_at(text, 0) & mask,
            mask,
            length: length as u8,
            then,
            skeleton: id,
        })
    })
}

/// Eight bytes of a line, cut before the first digit that does not continue a word. `before` is the
/// byte that precedes them.
#[inline(always)]
fn text_before_number(word: u64, before: u8) -> u64 {
    // Each of these masks has the top bit set in the bytes for which it holds.
    let previous_bytes = word << 8 | u64::from(before);
    let continues_word = bytes_within(previous_bytes, b'0', b'9')
        | bytes_within(previous_bytes, b'A', b'Z')
        | bytes_within(previous_bytes, b'a', b'z')
        | bytes_within(previous_bytes, b'_', b'_');
    let starts_number = bytes_within(word, b'0', b'9') & !continues_word;
    let first_start = starts_number & starts_number.wrapping_neg();
    let bytes_before_it = (first_start >> 7).wrapping_sub(1);
    word & bytes_before_it
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::formats::log::tokens::cut;
    use crate::testing::seeded;

    const ANY_LINE: &str =
        "(([ :=a.,/e_-]{0,2}|loss )([0-9]{1,5}|nan|12:34|1.5|ab12cd34|_12345|)){1,4}";
    const PLAIN_LINE: &str = "((step|gpu[0-3]|a long text|é)[ :]([0-9]{1,3} |12:34 |)){1,4}";

    /// Gives a trie each line twice, and checks what it finds against cutting the line. Returns how
    /// often it missed a skeleton that it had been given.
    fn check_and_count_misses(lines: &[String]) -> usize {
        let mut trie = Trie::default();
        let mut known = Vec::new();
        let mut misses = 0;
        for line in lines.iter().chain(lines) {
            let mut skeleton = Vec::new();
            let mut expected = Vec::new();
            cut(line.as_bytes(), &mut skeleton, &mut expected);
            let id = known.iter().position(|other| *other == skeleton);

            let mut values = Vec::new();
            if let Some(found) = trie.find(line.as_bytes(), &mut values) {
                assert_eq!(Some(found), id);
                // They are compared as text, since NaN does not equal itself.
                assert_eq!(format!("{values:?}"), format!("{expected:?}"));
            } else if id.is_some() {
                misses += 1;
            }

            let new_id = known.len();
            assert_eq!(trie.insert(&skeleton, new_id), id.unwrap_or(new_id));
            if id.is_none() {
                known.push(skeleton);
            }
        }
        misses
    }

    proptest! {
        #![proptest_config(seeded(1000))]

        #[test]
        fn a_line_is_found_only_as_its_skeleton(lines in prop::collection::vec(ANY_LINE, 1..30)) {
            check_and_count_misses(&lines);
        }

        #[test]
        fn no_known_plain_line_is_missed(lines in prop::collection::vec(PLAIN_LINE, 1..30)) {
            prop_assert_eq!(check_and_count_misses(&lines), 0);
        }
    }
}
