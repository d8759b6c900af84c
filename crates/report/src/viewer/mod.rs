//! What the log viewer works out without the file: which lines it holds, and how they are drawn.

mod paging;
mod stretches;
mod window;

use std::ops::Range;

pub use self::paging::{Direction, Lines, Watcher};
pub use self::window::Window;
use crate::protocol::{Line, LineGroup};

/// Whether two lines differ only in their numbers, and in the spaces that pad those.
pub fn are_alike(a: &[u8], b: &[u8]) -> bool {
    let is_word = |byte: &&u8| !matches!(byte, b'0'..=b'9' | b'.' | b' ');
    a.iter().filter(is_word).eq(b.iter().filter(is_word))
}

/// A part of a line's text.
#[derive(Debug, PartialEq)]
pub struct Piece<'a> {
    pub text: &'a str,
    pub is_marked: bool,
}

impl Line {
    /// Some bytes of the text, cut where a mark begins or ends.
    pub fn pieces(&self, bytes: Range<usize>) -> Vec<Piece<'_>> {
        let mut pieces = Vec::new();
        let mut start = bytes.start;
        let mut add_until = |end: usize, is_marked| {
            let end = end.clamp(start, bytes.end);
            if let Some(text) = self.text.get(start..end).filter(|text| !text.is_empty()) {
                pieces.push(Piece { text, is_marked });
            }
            start = end;
        };
        for mark in &self.marks {
            add_until(mark.start, false);
            add_until(mark.end, true);
        }
        add_until(bytes.end, false);
        pieces
    }
}

impl LineGroup {
    pub fn last_line(&self) -> &Line {
        self.last.as_ref().unwrap_or(&self.first)
    }

    /// How many lines between the first and the last are not shown.
    pub fn hidden(&self) -> u64 {
        self.count.saturating_sub(2)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_numbers_may_differ_in_lines_that_are_alike() {
        assert!(are_alike(b"step  9 loss 0.5", b"step 10 loss 1"));
        assert!(!are_alike(b"step 9 loss 0.5", b"step 10 loss nan"));
    }

    #[test]
    fn a_mark_may_begin_inside_a_number() {
        let line = Line {
            text: "loss 0.25 ok".into(),
            marks: vec![0..1, 7..11],
            ..Line::default()
        };
        let pieces = |bytes| -> Vec<(&str, bool)> {
            let pieces = line.pieces(bytes).into_iter();
            pieces.map(|piece| (piece.text, piece.is_marked)).collect()
        };
        assert_eq!(pieces(5..9), [("0.", false), ("25", true)]);
        assert_eq!(pieces(9..12), [(" o", true), ("k", false)]);
    }
}
