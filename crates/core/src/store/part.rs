//! What a reader gives the store. A host may carry it between workers as bytes.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;

use joblens_report::Settings;
use serde::{Deserialize, Serialize};

use super::bookmark::Bookmark;
use super::reading_settings::ReadingSettings;
use super::scan::ScanFile;
use crate::formats::{Content, Glance, ParsedFile};
use crate::source::ancillary::Ancillary;
use crate::source::{Problem, Unopened};

/// The files of an input, or one of its `count` ranges.
#[derive(Serialize, Deserialize)]
pub struct Part {
    pub(super) input: String,
    pub(super) index: usize,
    pub(super) count: usize,
    pub(super) files: Vec<OpenFile>,
    /// The scan files in the input. What they hold is among `files`.
    pub(super) scans: Vec<ScanFile>,
    pub(super) read_with: Option<ReadingSettings>,
    pub(super) is_being_written: bool,
}

/// A file that is not finished yet, with what the store must know of its past.
#[derive(Serialize, Deserialize)]
pub(super) struct OpenFile {
    pub file: ParsedFile,
    /// It gave up detail to leave room for other files. Reading it again brings that back.
    pub is_reduced: bool,
    /// The position of the scan file that it came in, among those of its input.
    pub scan: Option<usize>,
    pub bookmark: Option<Box<Bookmark>>,
}

impl From<ParsedFile> for OpenFile {
    fn from(file: ParsedFile) -> Self {
        Self {
            file,
            is_reduced: false,
            scan: None,
            bookmark: None,
        }
    }
}

impl OpenFile {
    /// The file with the unfinished line that its bookmark holds.
    pub(super) fn with_last_line(&self) -> Cow<'_, ParsedFile> {
        let bookmark = self.bookmark.as_ref();
        let Some(last_line) = bookmark.and_then(|own| own.last_line.clone()) else {
            return Cow::Borrowed(&self.file);
        };
        let mut whole = Self::from(self.file.clone());
        whole.file.append(last_line);
        if self.is_reduced {
            whole.reduce();
        }
        Cow::Owned(whole.file)
    }

    /// Pools a log's series, or folds rows of predictions into fine buckets.
    pub(super) fn reduce(&mut self) {
        match &mut self.file.content {
            Some(Content::Log(log)) => Arc::make_mut(log).coarsen(self.file.index.bytes),
            Some(Content::Predictions(rows)) => Arc::make_mut(rows).fold(),
            _ => return,
        }
        self.is_reduced = true;
    }
}

impl Part {
    pub(super) fn new(input: &str, read_with: Option<ReadingSettings>) -> Self {
        Self {
            input: input.into(),
            index: 0,
            count: 1,
            files: Vec::new(),
            scans: Vec::new(),
            read_with,
            is_being_written: false,
        }
    }

    /// Stands for an input that the host could not read at all.
    pub fn failed(path: &str, bytes: u64, reason: &str) -> Self {
        let mut part = Self::new(path, None);
        part.add_unread(path, bytes, Problem::unreadable(reason));
        part
    }

    /// Stands for a folder that the host did not look into.
    pub fn folder(path: &str, kind: Ancillary) -> Self {
        let mut part = Self::new(path, None);
        part.files.push(ParsedFile::listed(path, 0, kind).into());
        part
    }

    /// Why the input itself was only listed, as `path: message`, if it was.
    pub fn skipped(&self) -> Option<String> {
        let mut files = self.files.iter().map(|open| &open.file);
        let file = files.find(|file| file.path == self.input && file.ancillary.is_some())?;
        Some(file.refusal())
    }

    /// Adds a problem that only the host can see. An archive's is listed beside its members.
    pub fn note(&mut self, reason: &str) {
        let problem = Problem::unreadable(reason);
        match self
            .files
            .iter_mut()
            .find(|open| open.file.path == self.input)
        {
            Some(open) => open.file.problems.of_file(problem),
            None => self.add_unread(&self.input.clone(), 0, problem),
        }
    }

    pub(super) fn add_unread(&mut self, path: &str, bytes: u64, problem: Problem) {
        self.files
            .push(ParsedFile::unread(path, bytes, problem).into());
    }

    /// A file that the user gave a kind must not be passed over in silence.
    pub(super) fn add_unopened(&mut self, unopened: Unopened, settings: &Settings) {
        let chosen = settings.files.kinds.get(unopened.path);
        let as_expected = |kind: &Ancillary| chosen.is_none_or(|name| name == kind.name());
        let file = match unopened.ancillary.filter(as_expected) {
            Some(kind) => {
                let mut file = ParsedFile::listed(unopened.path, unopened.bytes, kind);
                let glance = |own| Glance::at_checkpoint(unopened.path, &own, &mut file.problems);
                file.glance = unopened.headers.map(glance).map(Arc::new);
                file
            }
            None => ParsedFile::unread(unopened.path, unopened.bytes, unopened.problem),
        };
        self.files.push(file.into());
    }

    /// `tar -r` adds a later state of a member behind the earlier, which it replaces.
    pub(super) fn keep_last_states(&mut self) {
        let mut counts: HashMap<String, u32> = HashMap::new();
        for open in self.files.iter_mut().filter(|open| open.scan.is_none()) {
            let count = counts.entry(open.file.path.clone()).or_default();
            open.file.earlier_states = *count;
            *count += 1;
        }
        self.files.retain(|open| {
            let count = counts.get(&open.file.path);
            open.scan.is_some() || count == Some(&(open.file.earlier_states + 1))
        });
    }

    /// Tests and fuzzers hold the formats to this: whatever a reader makes, a scan file can hold.
    #[cfg(any(test, fuzzing))]
    pub fn assert_can_be_stored(&self) {
        for file in self.files.iter().map(|open| &open.file) {
            let Some(content) = file.content.clone() else {
                continue;
            };
            let kind = content.kind();
            let restored = kind.restore(&content.store().unwrap(), &mut Default::default());
            assert!(restored.is_some(), "a scan would refuse {}", file.path);
        }
    }

    /// Takes the range that follows. A range has exactly one file.
    pub(super) fn append(&mut self, later: Self) {
        for (open, later) in self.files.iter_mut().zip(later.files) {
            open.file.append(later.file);
        }
    }
}

/// Packs a [`Part`] or a [`Range`](super::read::Range) for another worker of the same build.
pub fn to_bytes(value: &impl Serialize) -> Vec<u8> {
    postcard::to_allocvec(value).unwrap_or_default()
}

pub fn from_bytes<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Result<T, String> {
    postcard::from_bytes(bytes).map_err(|error| error.to_string())
}
