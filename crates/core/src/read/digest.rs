//! What is kept of a file once it has been read.
//!
//! A scan stores this, by the names of its fields and of all that they hold: see `scan/format.rs` before changing one.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::source::{LineIndex, Problems};
use crate::{checkpoints, ctr, logs, program, state, trace};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Log,
    Trace,
    Net,
    Dcgm,
    Predictions,
    Buckets,
    Donefile,
    Program,
    Tensors,
    State,
    Unknown,
}

impl Kind {
    pub(crate) const ALL: [Self; 11] = [
        Self::Log,
        Self::Trace,
        Self::Net,
        Self::Dcgm,
        Self::Predictions,
        Self::Buckets,
        Self::Donefile,
        Self::Program,
        Self::Tensors,
        Self::State,
        Self::Unknown,
    ];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Log => "log",
            Self::Trace => "trace",
            Self::Net => "net",
            Self::Dcgm => "dcgm",
            Self::Predictions => "predictions",
            Self::Buckets => "buckets",
            Self::Donefile => "donefile",
            Self::Program => "program",
            Self::Tensors => "tensors",
            Self::State => "state",
            Self::Unknown => "unknown",
        }
    }

    pub(crate) fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.name() == name)
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Digest {
    pub path: String,
    /// As stored, for an input; as unpacked, for a member of an archive.
    pub bytes: u64,
    pub index: LineIndex,
    pub problems: Problems,
    pub content: Content,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Content {
    Log(Box<logs::Log>),
    /// One, unless the file is an export of several ranks.
    Traces(Vec<Arc<trace::Trace>>),
    Net(trace::NetSamples),
    Gauges(trace::Gauges),
    Predictions(Box<ctr::Rows>),
    Buckets(Box<ctr::Arrays>),
    Donefile(checkpoints::Donefile),
    Program(program::Program),
    Tensors(program::Tensors),
    State(state::Store),
    /// The reason is among the problems.
    Unknown,
}

impl Digest {
    pub(crate) fn unread(path: &str, bytes: u64, reason: &str) -> Self {
        let mut problems = Problems::default();
        problems.of_file(reason);
        Self { path: path.into(), bytes, index: LineIndex::default(), problems, content: Content::Unknown }
    }

    pub(crate) fn kind(&self) -> Kind {
        match self.content {
            Content::Log(_) => Kind::Log,
            Content::Traces(_) => Kind::Trace,
            Content::Net(_) => Kind::Net,
            Content::Gauges(_) => Kind::Dcgm,
            Content::Predictions(_) => Kind::Predictions,
            Content::Buckets(_) => Kind::Buckets,
            Content::Donefile(_) => Kind::Donefile,
            Content::Program(_) => Kind::Program,
            Content::Tensors(_) => Kind::Tensors,
            Content::State(_) => Kind::State,
            Content::Unknown => Kind::Unknown,
        }
    }

    /// Takes the digest of the range that follows.
    pub(crate) fn append(&mut self, later: Self) {
        let lines_before = self.index.line_feeds;
        self.index.append(later.index);
        self.problems.append(later.problems, lines_before);
        match (&mut self.content, later.content) {
            (Content::Log(log), Content::Log(later)) => log.append(*later, lines_before),
            (Content::Net(samples), Content::Net(later)) => samples.append(later, lines_before),
            (Content::Gauges(gauges), Content::Gauges(later)) => gauges.append(later),
            (Content::Predictions(rows), Content::Predictions(later)) => rows.append(*later),
            (Content::Donefile(records), Content::Donefile(later)) => records.append(later, lines_before),
            _ => self.problems.of_file("its parts were read as different kinds"),
        }
    }

    /// Whether its positions lead somewhere and its numbers are within their bounds, as the analysis trusts them to be.
    /// Readers see to that, but a stored digest may come from anywhere.
    pub(crate) fn is_consistent(&self) -> bool {
        let has_sound_content = match &self.content {
            Content::Log(log) => log.is_consistent(),
            Content::Traces(traces) => traces.iter().all(|trace| trace.is_consistent()),
            Content::Net(samples) => samples.is_consistent(),
            Content::Gauges(gauges) => gauges.0.iter().all(|counter| counter.has_sound_points()),
            Content::Predictions(rows) => rows.is_consistent(),
            Content::Buckets(arrays) => arrays.holds_counts(),
            Content::Donefile(donefile) => donefile.is_consistent(),
            Content::Program(program) => program.is_consistent(),
            Content::Tensors(tensors) => tensors.is_consistent(),
            Content::State(_) | Content::Unknown => true,
        };
        has_sound_content
            && self.problems.is_consistent()
            && crate::source::are_counts([self.bytes, self.index.bytes, self.index.line_feeds])
    }

    pub(crate) fn coarsen(&mut self) {
        if let Content::Log(log) = &mut self.content {
            log.coarsen(self.index.bytes);
        }
    }

    /// Settles what needs the whole file, once all ranges are in.
    pub(crate) fn close(&mut self) {
        let outcome = match &mut self.content {
            Content::Log(log) => log.close(self.index.bytes, &mut self.problems),
            Content::Net(samples) => samples.close(),
            Content::Predictions(rows) => rows.close(&mut self.problems),
            Content::Donefile(records) => records.close(self.index.line_feeds),
            Content::Gauges(gauges) => gauges.close(),
            Content::Traces(_)
            | Content::Buckets(_)
            | Content::Program(_)
            | Content::Tensors(_)
            | Content::State(_)
            | Content::Unknown => Ok(()),
        };
        if let Err(reason) = outcome {
            self.problems.of_file(reason);
            self.content = Content::Unknown;
        }
    }
}
