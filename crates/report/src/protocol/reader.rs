//! The requests for a reader. Each comes with a dropped file attached.

use serde::{Deserialize, Serialize};

use super::{
    Bookmark, ExportPart, Place, Preview, Query, Searched, Sieve, Stretch, TimedStretch, Wanted,
};
use crate::Settings;
use crate::follow::LastLine;
use crate::rules::Rule;

/// Files of up to this size go to a reader in batches, and the browser fetches a batch together.
pub const SMALL_FILE_BYTES: u64 = 1 << 20;

requests! {
    Reader, ReaderRequest:
    Read => ReadReply,
    ReadLines => Stretch,
    ReadTimedLines => TimedStretch,
    ReadArguments => Vec<(String, String)>,
    PreviewRule => Preview,
    Search => Searched,
    Export => (),
}

/// Parses the file, or one range of it.
#[derive(Debug, Serialize, Deserialize)]
pub struct Read {
    pub path: String,
    /// Absent if they are those of this reader's last `Read`, which spares small files their cost.
    pub settings: Option<Box<Settings>>,
    /// One of the ranges of a [`ReadReply::Split`].
    pub range: Option<Vec<u8>>,
    /// The reader may pool a log if it has seen enough longer ones of the same run.
    pub limits_detail: bool,
    /// Present if the file is followed.
    pub following: Option<LastLine>,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum ReadReply {
    /// A part for the engine is attached.
    Part,
    /// The file is large: read each of these ranges in a request of its own.
    Split(Vec<Vec<u8>>),
}

/// Reads one stretch of the lines from a place on.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ReadLines {
    pub place: Place,
    /// The first line that is not wanted.
    pub until: u64,
    pub wanted: Wanted,
    pub sieve: Sieve,
    /// Where the stretch before this one paused.
    pub bookmark: Option<Bookmark>,
}

/// Reads up to `count` lines of one stretch after a place, from the time `from` on.
#[derive(Debug, Serialize, Deserialize)]
pub struct ReadTimedLines {
    pub place: Place,
    pub from: f64,
    pub count: usize,
    /// Where the stretch before this one paused, and the last time that it had.
    pub bookmark: Option<Bookmark>,
    pub time_above: Option<f64>,
}

/// Reads the names and values of the arguments of one event of a trace.
#[derive(Debug, Serialize, Deserialize)]
pub struct ReadArguments {
    pub input: String,
    pub path: String,
    pub offset: u64,
}

/// Tries a rule on the start of a file. Without a rule, it gives lines to point at.
#[derive(Debug, Serialize, Deserialize)]
pub struct PreviewRule {
    pub place: Place,
    pub rule: Option<Box<Rule>>,
}

/// Searches one stretch of the file, or all files in it if it is packed.
#[derive(Debug, Serialize, Deserialize)]
pub struct Search {
    pub path: String,
    pub query: Query,
    /// Where the stretch before this one paused.
    pub bookmark: Option<Bookmark>,
}

/// Rewrites a trace. The text comes in [`Event::Chunk`](super::Event::Chunk)s.
#[derive(Debug, Serialize, Deserialize)]
pub struct Export(pub ExportPart);
