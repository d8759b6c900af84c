//! What goes into the scheduler, and what comes out.

use joblens_report::follow::{LastLine, Observation};
use joblens_report::protocol::engine::Changed;

use crate::Host;

/// Something that the user did, or the outcome of a command.
pub enum Event<H: Host> {
    /// The user dropped these files, each with its path. One replaces what had that path.
    FilesDropped(Vec<(String, H::File)>),
    /// A setting, a rule or a baseline changed.
    SettingsChanged,
    /// The file at this path is no longer removed. The engine has dropped what it held of it.
    RemovalUndone(String),
    /// The user stopped the reading.
    Cancelled,
    /// These inputs are no longer on the disk.
    FilesGone(Vec<String>),
    /// Following was switched on or off.
    Following(bool),
    /// The outcome of a [`Command::Look`].
    Looked(Look<H>),
    /// The reply to a [`Command::ReadMore`]: the inputs that are left to the readers.
    ReadMore(Vec<String>),
    /// Some files of a [`Command::Measure`] have this many bytes.
    BytesFound(u64),
    /// A reader got this many bytes further.
    BytesRead(u64),
    /// The outcome of a [`Command::Read`].
    ReadEnded(ReaderId, ReadOutcome<H>),
    /// The reply to a [`Command::Update`]: the inputs that must be read again.
    Updated(Vec<String>),
    /// The reply to a [`Command::Analyse`].
    Analysed(H::Report),
    /// The engine crashed. Nothing more must be reported of it once it is replaced.
    EngineCrashed(EngineWork),
    /// The engine could not carry out a command, for this reason.
    EngineFailed(String),
}

/// What the page found when it looked at the followed files.
pub struct Look<H: Host> {
    /// When it began, in milliseconds.
    pub started: f64,
    /// The files as they are now, changed or not.
    pub files: Vec<(String, H::File)>,
    pub gone: Vec<String>,
}

pub enum ReadOutcome<H: Host> {
    Part(H::Part),
    /// The file is large, and each of these ranges is to be read by itself.
    Split(Vec<Vec<u8>>),
    /// The file could not be read, for this reason.
    Failed(String),
    /// The file could not be read, and the reader is of no more use.
    ReaderLost(String),
}

/// What the engine was doing when it crashed.
pub enum EngineWork {
    /// It was storing a part of the input at this path.
    Adding(String),
    Analysing,
    Other,
}

/// Something for the page to do.
pub enum Command<H: Host> {
    /// Give a task to a reader, which is to be started if its id is new.
    Read(ReaderId, Task, H::File),
    /// End a reader, which frees its memory.
    StopReader(ReaderId),
    /// Find the sizes of these files, for the progress bar.
    Measure(Vec<H::File>),
    /// Look at the followed files after so many milliseconds.
    Look(f64),
    /// These inputs were dropped again, so no file in them counts as removed any longer.
    BringBack(Vec<String>),

    /// Give the engine a part of the input at this path.
    AddPart(String, H::Part),
    /// Tell the engine that an input could not be read.
    AddFailure {
        path: String,
        bytes: u64,
        reason: String,
    },
    /// Have the engine drop what it holds of these inputs.
    Forget(Vec<String>),
    /// Have the engine read what has changed in these files.
    ReadMore(Vec<(Changed, H::File)>),
    /// Ask the engine which inputs must be read again under the present settings.
    Update,
    /// Ask the engine for a report.
    Analyse(Observation),
    /// End the engine, and start an empty one.
    ReplaceEngine,

    ShowProgress,
    HideProgress,
    /// Show a report. It is final if no further one is due.
    ShowReport {
        report: H::Report,
        is_final: bool,
    },
    /// Show a report that follows from the passing of time, and from nothing that the user did.
    ShowUpdate(H::Report),
    /// Say that cancelling left this many files unread.
    ShowUnread(usize),
    /// Say why no report can be made, and end the session.
    GiveUp(String),
}

/// Names a reader for as long as it lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ReaderId(pub(crate) u32);

/// An input, or one range of it, for a reader to read.
#[derive(Clone, Debug)]
pub struct Task {
    pub path: String,
    pub range: Option<Vec<u8>>,
    /// The reader may pool a log if it has seen enough longer ones. It may not when the engine has
    /// asked for the input again, or the engine might ask for ever.
    pub limits_detail: bool,
    /// Present if the file is followed.
    pub following: Option<LastLine>,
    /// The reading of the input that it belongs to. The tasks of an earlier reading are void.
    pub(crate) reading: u32,
}

/// How far the reading has come.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Progress {
    pub bytes_read: u64,
    pub total_bytes: u64,
    /// When the reading began, in milliseconds.
    pub started: f64,
}

impl<H: Host> Event<H> {
    /// Whether the user will wait for the report that follows.
    pub(crate) fn calls_for_report(&self) -> bool {
        matches!(
            self,
            Self::FilesDropped(_)
                | Self::SettingsChanged
                | Self::RemovalUndone(_)
                | Self::FilesGone(_)
                | Self::EngineCrashed(_)
        )
    }
}
