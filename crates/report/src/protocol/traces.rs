//! What the timeline learns about slices, and how traces are exported.

use serde::{Deserialize, Serialize};

use crate::Evidence;
use crate::chart::Span;

/// What is under the pointer on a timeline.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Picked {
    pub name: String,
    pub facts: String,
    pub span: Span,
    /// The trace and the offset of its event.
    pub event: Option<(String, u64)>,
    pub evidence: Option<Evidence>,
}

/// One of the slices that a search found: in which row it is once `key` is unfolded.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SearchHit {
    pub index: usize,
    pub count: usize,
    pub key: String,
    pub row: usize,
    pub span: Span,
}

/// What to export. Each part is everything if it is absent or empty.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Selection {
    pub id: Option<usize>,
    pub span: Option<Span>,
    pub ranks: Vec<u32>,
}

/// An export is the head, then what comes of each part, then the tail.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ExportPlan {
    pub head: String,
    pub parts: Vec<ExportPart>,
    pub tail: String,
}

/// How one trace is rewritten for an export.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ExportPart {
    pub input: String,
    pub path: String,
    pub name: String,
    /// Nanoseconds to add to each time, and the times to keep after that.
    pub shift: i64,
    pub range: Option<[i64; 2]>,
    /// The block of process ids that it has in an earlier export, and the one that it gets.
    pub from_block: Option<u64>,
    pub block: u64,
}
