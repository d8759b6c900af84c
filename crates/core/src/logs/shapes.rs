//! Remembers what each skeleton means, and guesses which comes next.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::catalog::{Trigger, catalog};
use super::layout::{self, Layout};
use super::tokens::{self, Template};

/// Past this many bytes of skeletons all are forgotten, so that a log of ever new lines cannot fill the memory.
const MOST_BYTES: usize = 4 << 20;

pub(super) struct Shape {
    pub template: Template,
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
    /// The shape that last followed this one.
    next: usize,
}

#[derive(Default)]
pub(super) struct Shapes {
    shapes: Vec<Shape>,
    by_skeleton: FxHashMap<Box<[u8]>, usize>,
    bytes: usize,
    previous: usize,
    skeleton: Vec<u8>,
    /// The formats whose marks were seen.
    pub formats: BTreeSet<usize>,
}

impl Shapes {
    /// The line's shape; its numbers go to `values`.
    pub(super) fn of(&mut self, line: &[u8], values: &mut Vec<f64>) -> &mut Shape {
        let expected = self.shapes.get(self.previous).map(|previous| previous.next);
        let index = expected.filter(|&index| self.shapes[index].template.fill(line, values)).unwrap_or_else(|| {
            tokens::cut(line, &mut self.skeleton, values);
            let index = self.by_skeleton.get(self.skeleton.as_slice()).copied().unwrap_or_else(|| self.learn());
            if let Some(previous) = self.shapes.get_mut(self.previous) {
                previous.next = index;
            }
            index
        });
        self.previous = index;
        &mut self.shapes[index]
    }

    fn learn(&mut self) -> usize {
        if self.bytes > MOST_BYTES {
            self.shapes.clear();
            self.by_skeleton.clear();
            self.bytes = 0;
        }
        self.bytes += self.skeleton.len() + 64;
        let mut cues = Vec::new();
        for trigger in catalog().triggers(&self.skeleton) {
            match trigger {
                Trigger::Format(format) => drop(self.formats.insert(format)),
                Trigger::Cue(cue) => cues.push(cue),
                Trigger::Line(_) => {}
            }
        }
        let index = self.shapes.len();
        self.shapes.push(Shape {
            template: Template::new(&self.skeleton),
            layout: layout::discover(&self.skeleton),
            cues,
            has_words: self.skeleton.iter().any(u8::is_ascii_alphabetic),
            is_new: true,
            entry: None,
            series: FxHashMap::default(),
            next: index,
        });
        self.by_skeleton.insert(self.skeleton.as_slice().into(), index);
        index
    }
}
