//! Chrome trace JSON, as PyTorch, Paddle, TensorFlow, JAX and Horovod write it.
//!
//! The bytes of a file go in, and one [`Trace`] for each rank in it comes out. [`stream`] cuts the
//! file into events, `reader` gives each event to the `builder` of its rank, and that files it
//! under a thread or a counter. `impossible` then sets aside the times that cannot be true. The
//! arguments of an event are not kept: a [`Slice`] holds the offset at which they can be read
//! again.

mod activity;
mod builder;
mod collectives;
mod header;
mod impossible;
mod label;
mod reader;
mod stored;
pub(crate) mod stream;
#[cfg(test)]
mod tests;
mod threads;

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub(crate) use self::activity::{Activity, Breakdown, IntervalSet};
pub(crate) use self::collectives::{Channel, Collective, Launch};
pub(crate) use self::label::{Class, Label};
use self::stored::StoredTrace;
use super::counter::{Counter, is_time};
use super::{Confidence, Detection, Format, Head, Source};
use crate::source::{Problem, Problems};

/// In joblens's own export, each rank has a block of this many process ids.
pub(crate) const PID_BLOCK: u64 = 100_000;

/// A start and an end.
pub(crate) type Interval = [i64; 2];

/// The shortest interval that holds all of these, if there are any.
pub(crate) fn joined(intervals: impl Iterator<Item = Interval>) -> Option<Interval> {
    intervals.reduce(|[start, end], [from, to]| [start.min(from), end.max(to)])
}

/// Whether the nanoseconds are in order, and safe to subtract from any other time.
fn is_interval([start, end]: Interval) -> bool {
    is_time(start) && start <= end && is_time(end)
}

/// One rank's trace. Its times are nanoseconds as they are written, without `base`.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Trace {
    /// How many whole records have a phase.
    pub events: u64,
    pub rank: Option<u32>,
    pub world_size: Option<u32>,
    /// The Unix time from which the file counts, or 0 if it states none.
    pub base: i64,
    /// Which block of process ids it has, if its file is an export of several ranks.
    pub block: Option<u64>,
    /// The time that its slices and counters cover.
    pub span: Interval,
    pub labels: Vec<Label>,
    pub threads: Vec<Thread>,
    pub counters: Vec<Counter>,
    pub activity: Activity,
    /// The collectives in the order of their starts.
    pub collectives: Vec<Collective>,
    /// A digest has none, since only the file says which kernel has which id.
    pub launches: Vec<Launch>,
    /// How many steps the profiler marked.
    pub steps: u32,
    /// The nanoseconds of each of those steps, in order.
    pub step_lengths: Vec<f64>,
    /// The different names of its host's GPUs, in order.
    pub gpu_names: Vec<String>,
}

impl Trace {
    #[inline]
    pub(crate) fn label(&self, slice: &Slice) -> &Label {
        &self.labels[slice.label as usize]
    }

    /// The numbers of the steps that the profiler marked.
    pub(crate) fn step_numbers(&self) -> BTreeSet<u64> {
        let names = self.labels.iter().map(|label| &*label.name);
        names.filter_map(label::step_number).collect()
    }

    /// The rows of all threads.
    pub(crate) fn rows(&self) -> impl Iterator<Item = &[Slice]> {
        let rows = self.threads.iter().flat_map(|thread| &thread.rows);
        rows.map(Vec::as_slice)
    }
}

/// A thread of the CPU, or a stream of a GPU.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Thread {
    pub name: String,
    /// The outermost slices come first. Within a row, slices are in order and do not overlap.
    pub rows: Vec<Vec<Slice>>,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(rename_all = "lowercase"))]
pub(crate) enum Device {
    #[default]
    Cpu,
    Gpu,
}

/// One run of a kernel, an operator or a function.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Slice {
    pub start: i64,
    pub duration: i64,
    /// Where its event is in the file.
    pub offset: u64,
    /// Its position among the trace's labels.
    pub label: u32,
    pub device: Device,
}

impl Slice {
    #[inline]
    pub(crate) fn end(&self) -> i64 {
        self.start + self.duration
    }

    #[inline]
    pub(crate) fn span(&self) -> Interval {
        [self.start, self.end()]
    }
}

pub(crate) struct TraceFormat;

impl Format for TraceFormat {
    const NAME: &'static str = "trace";

    type Plan = ();
    type Content = Vec<Arc<Trace>>;
    type Stored = Vec<StoredTrace>;

    /// JSON is UTF-8, whatever encoding the user chose for the logs beside it.
    fn keeps_bytes(head: &[u8]) -> bool {
        stream::is_trace(head)
    }

    fn detect(head: &Head) -> Option<Detection<()>> {
        stream::is_trace(head.bytes).then(|| Confidence::Content.with(()))
    }

    fn assume(_: &Head) -> Result<(), Problem> {
        Ok(())
    }

    fn read(_: &(), source: &mut Source) -> Result<Self::Content, Problem> {
        reader::read(source)
    }

    fn store(open: Self::Content) -> Self::Stored {
        let traces = open.into_iter().map(Arc::unwrap_or_clone);
        traces.map(StoredTrace::new).collect()
    }

    fn restore(stored: Self::Stored, _: &mut Problems) -> Option<Self::Content> {
        let traces = stored.into_iter().map(StoredTrace::restore);
        traces.map(|trace| trace.map(Arc::new)).collect()
    }
}
