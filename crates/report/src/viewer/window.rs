//! The part of a file that the viewer holds, which grows at one end and shrinks at the other.

use super::are_alike;
use crate::protocol::{LineGroup, Sieve, Stop, Stretch};

/// All that a sieve lets through of the lines from `start` until `end`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Window {
    pub sieve: Sieve,
    pub groups: Vec<LineGroup>,
    pub start: u64,
    /// The first line that was not read to its end. A half-written one is among the groups.
    pub end: u64,
    /// The file ended there when it was last read.
    pub has_ended: bool,
}

impl Window {
    /// An empty window just above a line.
    pub fn at(line: u64, sieve: Sieve) -> Self {
        Self {
            sieve,
            groups: Vec::new(),
            start: line,
            end: line,
            has_ended: false,
        }
    }

    /// Takes the stretch that begins at `end`.
    pub fn append(&mut self, stretch: Stretch) {
        self.groups.pop_if(|group| group.first.number >= self.end);
        self.has_ended = stretch.stop == Stop::End;
        if self.has_ended {
            // The window may have been put past the file's end.
            self.start = self.start.min(stretch.reached);
            self.end = stretch.reached;
        } else {
            // A stretch may pause among the lines that lead up to the window.
            self.end = self.end.max(stretch.reached);
        }
        self.join(stretch.groups);
    }

    /// Takes the window that ends at `start`.
    pub(super) fn prepend(&mut self, earlier: Self) {
        let later = std::mem::replace(&mut self.groups, earlier.groups);
        self.start = earlier.start;
        self.join(later);
    }

    /// Lets go of all but the first groups.
    pub fn keep_first(&mut self, count: usize) {
        if let Some(dropped) = self.groups.get(count) {
            self.end = dropped.first.number;
            self.has_ended = false;
            self.groups.truncate(count);
        }
    }

    /// Lets go of all but the last groups.
    pub fn keep_last(&mut self, count: usize) {
        let dropped = self.groups.len().saturating_sub(count);
        if dropped > 0 {
            self.groups.drain(..dropped);
            let first = self.groups.first();
            self.start = first.map_or(self.end, |group| group.first.number);
        }
    }

    /// Whether it was read with this sieve, but for the line that is kept.
    pub fn is_sifted_by(&self, sieve: &Sieve) -> bool {
        let kept = self.sieve.kept;
        self.sieve
            == Sieve {
                kept,
                ..sieve.clone()
            }
    }

    /// Whether the sieve lets no line of the file through.
    pub fn is_whole_and_empty(&self) -> bool {
        self.start <= 1 && self.has_ended && self.groups.is_empty()
    }

    /// How many lines the file is known to have.
    pub fn known_lines(&self) -> u64 {
        let last = self.groups.last().map(|group| group.last_line().number);
        let is_unread = self.start == self.end && !self.has_ended;
        let passed = if is_unread {
            0
        } else {
            self.end.saturating_sub(1)
        };
        passed.max(last.unwrap_or(0))
    }

    /// Adds later groups, of which the first may go on with the last one here.
    fn join(&mut self, later: Vec<LineGroup>) {
        let mut later = later.into_iter();
        let Some(next) = later.next() else {
            return;
        };
        let number = next.first.number;
        let may_fold = self.sieve.folds && number < self.end && self.sieve.kept != Some(number);
        let next_text = next.first.text.as_bytes();
        match self.groups.last_mut() {
            Some(group) if may_fold && are_alike(group.first.text.as_bytes(), next_text) => {
                group.count += next.count;
                group.last = next.last.or(Some(next.first));
            }
            _ => self.groups.push(next),
        }
        self.groups.extend(later);
    }
}
