//! Remembers what each skeleton means.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::catalog::{Trigger, catalog};
use super::layout::Layout;
use super::trie::Trie;
use super::{layout, tokens};
use crate::common::pattern::pattern;

/// Past this many bytes of skeletons all are forgotten, so that a log of ever new lines cannot fill the memory.
const MAX_BYTES: usize = 4 << 20;

pub(super) struct Shape {
    pub skeleton: Box<[u8]>,
    pub layout: Layout,
    /// The cues that such a line may match.
    pub cues: Vec<usize>,
    pub has_words: bool,
    /// No line of this shape has been looked at for arguments.
    pub is_new: bool,
    /// Its place in the log's repertoire, once that was looked up, and the voice that printed it last.
    pub entry: Option<(Option<usize>, usize)>,
    /// The series of the layout's fields, by speaker and bar length.
    pub series: FxHashMap<(usize, u64), Vec<Option<usize>>>,
}

#[derive(Default)]
pub(super) struct Shapes {
    shapes: Vec<Shape>,
    trie: Trie,
    bytes: usize,
    skeleton: Vec<u8>,
    /// The formats whose marks were seen.
    pub formats: BTreeSet<usize>,
}

impl Shapes {
    /// The line's shape; its numbers go to `values`.
    pub(super) fn of(&mut self, line: &[u8], values: &mut Vec<f64>) -> &mut Shape {
        let index = match self.trie.find(line, values) {
            Some(index) => index,
            None => self.cut(line, values),
        };
        &mut self.shapes[index]
    }

    #[inline(never)]
    fn cut(&mut self, line: &[u8], values: &mut Vec<f64>) -> usize {
        if self.bytes > MAX_BYTES {
            (self.shapes, self.trie, self.bytes) = Default::default();
        }
        tokens::cut(line, &mut self.skeleton, values);
        let index = self.trie.insert(&self.skeleton, self.shapes.len());
        if index == self.shapes.len() {
            self.learn();
        }
        index
    }

    fn learn(&mut self) {
        self.bytes += self.skeleton.len() + 64;
        // Text that was copied from a web page or a chat has spaces that do not break.
        if !self.skeleton.is_ascii() {
            self.skeleton = pattern!(r"\xc2\xa0")
                .replace_all(&self.skeleton, b" ")
                .into();
        }
        let (mut cues, mut lines) = (Vec::new(), Vec::new());
        for trigger in catalog().triggers(&self.skeleton) {
            match trigger {
                Trigger::Framework(format) => drop(self.formats.insert(format)),
                Trigger::EventPattern(cue) => {
                    cues.extend(catalog().cues[cue].may_match(&self.skeleton).then_some(cue))
                }
                Trigger::Line(line) => lines.push(&catalog().lines[line]),
            }
        }
        self.shapes.push(Shape {
            skeleton: self.skeleton.as_slice().into(),
            layout: layout::discover(&self.skeleton, &lines),
            cues,
            has_words: self.skeleton.iter().any(u8::is_ascii_alphabetic),
            is_new: true,
            entry: None,
            series: FxHashMap::default(),
        });
    }
}
