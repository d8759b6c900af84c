//! Recognises what lies in a job's folder and is no input: checkpoints, libraries and the like.
//!
//! Such a file is listed with its kind and its size. It costs only its first bytes, and raises no
//! warning. Binary files are recognised before they are unpacked, and texts in `formats::detect`,
//! which first asks whether a format knows them.

mod folders;
mod headers;
mod names;
mod signatures;

use encoding_rs::Encoding;
use serde::{Deserialize, Serialize};

pub use self::folders::{ENVIRONMENT_MARKERS, ancillary_folder};
pub(crate) use self::folders::{ancillary_folder_in, environment_marked_by};
pub(crate) use self::headers::Headers;
pub(crate) use self::names::{by_name, is_bookkeeping, json_by_name};
use super::{Problem, text};

/// A text has no zero among this many of its first bytes. Weights often have little else.
const OPENING_BYTES: usize = 16;

/// What a file or a folder is, if it is listed and not read. The JSON has these names.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::EnumString,
    strum::IntoStaticStr,
)]
#[cfg_attr(test, derive(strum::VariantNames))]
#[strum(serialize_all = "kebab-case")]
pub enum Ancillary {
    Checkpoint,
    Database,
    /// A compiled library or program, or a package.
    Library,
    SourceCode,
    Configuration,
    Document,
    /// A picture, a sound or a video.
    Media,
    /// A data set, a vocabulary or stored results.
    Data,
    /// A checksum, a lock, or a file whose presence is all that it says.
    Marker,
    /// A link in an archive.
    Link,
    /// It has the content of a file that is read.
    Copy,
    /// A folder of installed packages.
    Environment,
    /// The folder of a version control system.
    Repository,
    /// A folder of what a tool keeps for itself.
    Cache,
    /// What a tracker keeps for itself, such as W&B's `debug.log`.
    Bookkeeping,
}

impl Ancillary {
    /// The kinds that a text may have, and so those that a user may give to one.
    pub(crate) const OF_TEXTS: [Self; 5] = [
        Self::SourceCode,
        Self::Configuration,
        Self::Document,
        Self::Data,
        Self::Marker,
    ];

    pub(crate) fn name(self) -> &'static str {
        self.into()
    }

    /// Whether one entry stands for a whole folder.
    pub(crate) fn is_folder(self) -> bool {
        matches!(self, Self::Environment | Self::Repository | Self::Cache)
    }

    /// The problem to report if the file's content is asked for.
    pub(crate) fn refusal(self) -> Problem {
        let what = match self {
            Self::Checkpoint => "a checkpoint",
            Self::Database => "a database",
            Self::Library => "a library or a compiled program",
            Self::SourceCode => "source code",
            Self::Configuration => "configuration",
            Self::Document => "a document",
            Self::Media => "a picture, a sound or a video",
            Self::Data => "data of another kind than logs, traces or predictions",
            Self::Marker => "a marker or a checksum",
            Self::Link => "a link",
            Self::Copy => "a copy of another file",
            Self::Environment => "a folder of installed packages",
            Self::Repository => "a repository",
            Self::Cache => "a cache",
            Self::Bookkeeping => "a tracker's own bookkeeping",
        };
        Problem::unsupported(format!("it is {what}, which joblens does not read"))
    }
}

/// The kind of a file that is no archive, by its signature, or by its name if it is no text.
pub(super) fn of_file(path: &str, head: &[u8]) -> Option<Ancillary> {
    signatures::by_signature(path, head).or_else(|| {
        let kind = of_binary(path)?;
        // An empty file of any other kind may be an input that was never written.
        let is_unwritten_checkpoint = head.is_empty() && kind == Ancillary::Checkpoint;
        (is_unwritten_checkpoint || is_opaque(head)).then_some(kind)
    })
}

/// The kind of a zip or tar archive that is really one thing, such as a checkpoint or a wheel.
pub(super) fn of_archive(path: &str, head: &[u8]) -> Option<Ancillary> {
    if signatures::is_torch_archive(head) {
        return Some(Ancillary::Checkpoint);
    }
    of_binary(path)
}

/// A marker is a short text, so its name says nothing of a binary file.
fn of_binary(path: &str) -> Option<Ancillary> {
    by_name(path).filter(|kind| *kind != Ancillary::Marker)
}

/// Whether a file that begins so is binary or a pickle, and no text.
fn is_opaque(head: &[u8]) -> bool {
    let opens_with_zero = head.iter().take(OPENING_BYTES).any(|byte| *byte == 0);
    let is_pickle = matches!(head, [0x80, 2..=5, ..]);
    Encoding::for_bom(head).is_none() && (opens_with_zero || is_pickle || text::is_binary(head))
}
