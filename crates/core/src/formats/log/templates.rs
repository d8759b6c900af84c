//! The shapes of line that a log has, and who printed them.

use std::collections::HashSet;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::tokens::is_placeholder;
use crate::source::lossy;

const MAX_SHAPES: usize = 4000;
const LONGEST_SHAPE: usize = 160;
/// A shape that this many print is nobody's own.
pub(crate) const MAX_SEEN_IN: usize = 4;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct LineTemplates {
    /// In order of appearance.
    pub entries: Vec<Entry>,
    /// Later shapes were left out.
    pub is_full: bool,
    #[serde(skip)]
    positions: FxHashMap<Arc<str>, usize>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub shape: Arc<str>,
    /// The first few voices, each with its first such line.
    #[serde(rename = "printers")]
    pub seen_in: Vec<(usize, u64)>,
}

/// With `#` for what differs between ranks that say the same: numbers, and words with digits in them.
pub(crate) fn template_of(skeleton: &[u8]) -> String {
    let mut shape = Vec::new();
    let is_word = |byte: u8| byte.is_ascii_alphanumeric() || is_placeholder(byte);
    // Bars are drawn with characters outside ASCII.
    let is_bar = memchr::memmem::find(skeleton, b"%|").is_some();
    for run in skeleton.chunk_by(|a, b| is_word(*a) && is_word(*b)) {
        let run: &[u8] = match run[0] {
            _ if run
                .iter()
                .any(|byte| byte.is_ascii_digit() || is_placeholder(*byte)) =>
            {
                b"#"
            }
            b' ' | b'\t' if shape.last().is_none_or(|last| b" |".contains(last)) => b"",
            0x80.. if is_bar => b"",
            _ => run,
        };
        if shape.len() >= LONGEST_SHAPE {
            break;
        } else if !(run == b"#" && shape.ends_with(b"#")) {
            shape.extend_from_slice(run);
        }
    }
    lossy(shape[..shape.len().min(LONGEST_SHAPE)].trim_ascii_end()).into()
}

impl LineTemplates {
    pub(super) fn position(&mut self, shape: &str) -> Option<usize> {
        if self.positions.is_empty() {
            self.positions = self
                .entries
                .iter()
                .map(|entry| entry.shape.clone())
                .zip(0..)
                .collect();
        }
        if let Some(position) = self.positions.get(shape) {
            return Some(*position);
        }
        self.is_full = self.entries.len() == MAX_SHAPES;
        (!self.is_full).then(|| {
            let shape: Arc<str> = shape.into();
            self.positions.insert(shape.clone(), self.entries.len());
            self.entries.push(Entry {
                shape,
                seen_in: Vec::new(),
            });
            self.entries.len() - 1
        })
    }

    pub(super) fn note(&mut self, position: usize, process: usize, line: u64) {
        let seen_in = &mut self.entries[position].seen_in;
        if seen_in.len() < MAX_SEEN_IN && seen_in.iter().all(|(other, _)| *other != process) {
            seen_in.push((process, line));
        }
    }

    /// `processes` gives the position here of each of the later range's voices.
    pub(super) fn append(&mut self, later: Self, processes: &[usize], lines_before: u64) {
        for Entry { shape, seen_in } in later.entries {
            let Some(position) = self.position(&shape) else {
                continue;
            };
            seen_in.into_iter().for_each(|(process, line)| {
                self.note(position, processes[process], line + lines_before)
            });
        }
        self.is_full |= later.is_full;
    }

    /// Thousands of ranks print the same shapes, so their texts are held once.
    pub(crate) fn share(&mut self, known: &mut HashSet<Arc<str>>) {
        self.positions = FxHashMap::default();
        for entry in &mut self.entries {
            match known.get(&entry.shape) {
                Some(shape) => entry.shape = shape.clone(),
                None => drop(known.insert(entry.shape.clone())),
            }
        }
    }
}
