//! Remembers what the lines of each skeleton say, so that this is worked out only once.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::catalog::{Trigger, catalog};
use super::layout::{self, Field, Layout};
use super::plan::opening_template;
use super::tokens;
use super::trie::Trie;
use crate::common::pattern::pattern;
use crate::source::lossy;

/// Past this many bytes all shapes are forgotten, so that ever new lines cannot fill the memory.
const MAX_BYTES: usize = 4 << 20;

/// Each shape counts as its skeleton and this many bytes more.
const BYTES_PER_SHAPE: usize = 64;

/// A skeleton, and what is known of its lines.
pub(super) struct Shape {
    pub skeleton: Box<[u8]>,
    pub layout: Layout,
    /// The catalog's positions of the event patterns that such a line may match.
    pub event_patterns: Vec<usize>,
    pub has_words: bool,
    pub may_be_training_step: bool,
    /// Which of the log's opening lines it is like.
    pub opening: Option<usize>,
    /// A line of this shape has been searched for arguments.
    pub is_searched: bool,
    /// It is absent until the first line of this shape has been recorded.
    pub template: Option<TemplateUse>,
    /// For each process and bar length, the series that each of the layout's fields goes to.
    pub series: FxHashMap<(usize, u64), Vec<Option<usize>>>,
}

/// A shape's place among the log's line templates.
#[derive(Clone, Copy)]
pub(super) struct TemplateUse {
    /// It is absent if there was no room for the template.
    pub position: Option<usize>,
    /// The process that printed the shape last.
    pub last_process: usize,
}

/// The shapes of one log.
#[derive(Default)]
pub(super) struct Shapes {
    /// The templates of the log's opening lines.
    openings: Vec<String>,
    shapes: Vec<Shape>,
    trie: Trie,
    bytes: usize,
    /// A buffer for the skeleton of the current line.
    skeleton: Vec<u8>,
    /// The catalog's positions of the frameworks that any skeleton pointed to.
    pub frameworks: BTreeSet<usize>,
}

impl Shapes {
    pub(super) fn new(openings: &[String]) -> Self {
        Self {
            openings: openings.to_vec(),
            ..Self::default()
        }
    }

    /// The line's shape. Its numbers go to `values`.
    pub(super) fn find_or_add(&mut self, line: &[u8], values: &mut Vec<f64>) -> &mut Shape {
        let position = match self.trie.find(line, values) {
            Some(position) => position,
            None => self.cut_and_insert(line, values),
        };
        &mut self.shapes[position]
    }

    /// The slow path, for a line that the trie did not find.
    #[inline(never)]
    fn cut_and_insert(&mut self, line: &[u8], values: &mut Vec<f64>) -> usize {
        if self.bytes > MAX_BYTES {
            self.shapes = Vec::new();
            self.trie = Trie::default();
            self.bytes = 0;
        }
        tokens::cut(line, &mut self.skeleton, values);
        let position = self.trie.insert(&self.skeleton, self.shapes.len());
        if position == self.shapes.len() {
            self.add_current_skeleton();
        }
        position
    }

    fn add_current_skeleton(&mut self) {
        self.bytes += self.skeleton.len() + BYTES_PER_SHAPE;
        // Text that was copied from a web page or a chat has non-breaking spaces.
        if !self.skeleton.is_ascii() {
            let non_breaking = pattern!(r"\xc2\xa0");
            self.skeleton = non_breaking.replace_all(&self.skeleton, b" ").into();
        }
        let skeleton = self.skeleton.as_slice();
        let mut event_patterns = Vec::new();
        let mut known_lines = Vec::new();
        for trigger in catalog().triggers(skeleton) {
            match trigger {
                Trigger::Framework(position) => {
                    self.frameworks.insert(position);
                }
                Trigger::Line(position) => known_lines.push(&catalog().lines[position]),
                Trigger::Event(position) => {
                    if catalog().events[position].may_match(skeleton) {
                        event_patterns.push(position);
                    }
                }
            }
        }
        let layout = layout::discover(skeleton, &known_lines);
        let has_counter = layout.step.is_some() || layout.epoch.is_some();
        let template = (!has_counter).then(|| opening_template(skeleton));
        let is_like = |opening: &String| Some(opening) == template.as_ref();
        self.shapes.push(Shape {
            skeleton: skeleton.into(),
            may_be_training_step: layout.fields.iter().any(Field::may_be_training_step),
            opening: self.openings.iter().position(is_like),
            layout,
            event_patterns,
            has_words: lossy(skeleton).contains(char::is_alphabetic),
            is_searched: false,
            template: None,
            series: FxHashMap::default(),
        });
    }
}
