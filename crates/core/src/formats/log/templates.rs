//! The kinds of line that a log has, and who printed them.
//!
//! A line's *template* is its text without all that differs between ranks that say the same.
//! Comparing templates shows what only one rank printed.

use std::collections::HashSet;
use std::sync::Arc;

use joblens_report::share::Secrets;
use memchr::memmem;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::tokens::is_placeholder;
use crate::source::lossy;

/// Templates past this many are left out.
const MAX_TEMPLATES: usize = 4000;

/// A template is cut after this many bytes.
const MAX_TEMPLATE_BYTES: usize = 160;

/// A template lists at most this many of the processes that printed it. With a full list it counts
/// as common to all.
pub(crate) const MAX_SEEN_IN: usize = 4;

/// The texts of line templates, held once for all logs of a store.
pub(crate) type SharedTemplates = HashSet<Arc<str>>;

/// The templates of one log.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct LineTemplates {
    /// The templates, in order of appearance.
    pub entries: Vec<LineTemplate>,
    /// Later templates were left out.
    pub is_full: bool,
    /// An index of `entries`, which is built when it is needed.
    #[serde(skip)]
    positions: FxHashMap<Arc<str>, usize>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct LineTemplate {
    /// The template's text.
    pub shape: Arc<str>,
    /// The first few processes that printed it: each one's position, and its first such line.
    pub seen_in: Vec<(usize, u64)>,
}

/// The template of a line or a skeleton. It has `#` for each number and each word with a digit.
pub(crate) fn template_of(skeleton: &[u8]) -> String {
    let is_in_word = |byte: &u8| byte.is_ascii_alphanumeric() || is_placeholder(*byte);
    let is_numeric = |byte: &u8| byte.is_ascii_digit() || is_placeholder(*byte);
    let is_bar = memmem::find(skeleton, b"%|").is_some();
    let mut template = Vec::new();
    // A piece is a word, or one byte between words.
    for piece in skeleton.chunk_by(|a, b| is_in_word(a) && is_in_word(b)) {
        if template.len() >= MAX_TEMPLATE_BYTES {
            break;
        }
        let piece: &[u8] = if piece.iter().any(is_numeric) {
            b"#"
        } else {
            piece
        };
        let is_left_out = match piece[0] {
            b'#' => template.ends_with(b"#"),
            b' ' | b'\t' => matches!(template.last(), None | Some(b' ' | b'|')),
            // A bar is drawn with characters outside ASCII.
            0x80.. => is_bar,
            _ => false,
        };
        if !is_left_out {
            template.extend_from_slice(piece);
        }
    }
    template.truncate(MAX_TEMPLATE_BYTES);
    lossy(template.trim_ascii_end()).into()
}

impl LineTemplates {
    pub(super) fn new(entries: Vec<LineTemplate>, is_full: bool) -> Self {
        Self {
            entries,
            is_full,
            positions: FxHashMap::default(),
        }
    }

    /// The template's position, or `None` if it is new and there is no room for it.
    pub(super) fn find_or_add(&mut self, text: &str) -> Option<usize> {
        if self.positions.is_empty() {
            let texts = self.entries.iter().map(|entry| Arc::clone(&entry.shape));
            self.positions = texts.zip(0..).collect();
        }
        if let Some(&position) = self.positions.get(text) {
            return Some(position);
        }
        let position = self.entries.len();
        self.is_full = position >= MAX_TEMPLATES;
        if self.is_full {
            return None;
        }
        let text: Arc<str> = text.into();
        self.positions.insert(Arc::clone(&text), position);
        self.entries.push(LineTemplate {
            shape: text,
            seen_in: Vec::new(),
        });
        Some(position)
    }

    /// Records that a process printed the template at `position`.
    pub(super) fn record(&mut self, position: usize, process: usize, line: u64) {
        let seen_in = &mut self.entries[position].seen_in;
        if seen_in.len() < MAX_SEEN_IN && seen_in.iter().all(|(other, _)| *other != process) {
            seen_in.push((process, line));
        }
    }

    /// Takes out secrets that only an earlier range showed to be such.
    pub(super) fn redact(&mut self, secrets: &Secrets) {
        self.positions.clear();
        for entry in &mut self.entries {
            entry.shape = secrets.redacted(&entry.shape).into();
        }
    }

    /// Takes the templates of the range that follows. `processes` gives the position that each
    /// process of that range has here.
    pub(super) fn append(&mut self, later: &Self, processes: &[usize], lines_before: u64) {
        for entry in &later.entries {
            let Some(position) = self.find_or_add(&entry.shape) else {
                continue;
            };
            for &(process, line) in &entry.seen_in {
                self.record(position, processes[process], line + lines_before);
            }
        }
        self.is_full |= later.is_full;
    }

    /// Thousands of ranks print the same templates, so their texts are held once.
    pub(super) fn share(&mut self, known: &mut SharedTemplates) {
        self.positions = FxHashMap::default();
        for entry in &mut self.entries {
            if let Some(text) = known.get(&entry.shape) {
                entry.shape = Arc::clone(text);
            } else {
                known.insert(Arc::clone(&entry.shape));
            }
        }
    }
}
