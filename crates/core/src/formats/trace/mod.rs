//! Chrome trace JSON, streamed into columns. Arguments stay in the file.

mod format;

pub(crate) use self::format::TraceFormat;

pub(crate) mod activity;
pub(crate) mod builder;
pub(crate) mod label;
pub(crate) mod settle;
pub(crate) mod stream;

use std::io::Read;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use self::activity::Activity;
use self::builder::Builder;
pub(crate) use self::label::{Class, Label};
pub(crate) use self::stream::is_trace;
use self::stream::{Event, Sink};
use super::counter::Counter;
use crate::source::{LineIndex, Problems, json};

/// In joblens's own export, each rank has this many process ids.
pub(crate) const PID_BLOCK: u64 = 100_000;
/// Each takes 32 bytes.
const MAX_EVENTS: u64 = 100_000_000;

/// One rank's trace. Times are nanoseconds as written, without `base`.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Trace {
    /// Whole records with a phase.
    pub events: u64,
    pub rank: Option<u32>,
    pub world_size: Option<u32>,
    pub base: i64,
    /// Which block of process ids it has, if its file is an export of several ranks.
    pub block: Option<u64>,
    pub span: [i64; 2],
    pub labels: Vec<Label>,
    pub threads: Vec<Thread>,
    pub counters: Vec<Counter>,
    pub activity: Activity,
    pub collectives: Vec<Collective>,
    pub steps: u32,
}

impl Trace {
    pub(crate) fn is_consistent(&self) -> bool {
        let is_slice = |slice: &Slice| {
            (slice.label as usize) < self.labels.len()
                && is_stretch([slice.start, slice.start.saturating_add(slice.duration)])
        };
        let Activity {
            compute,
            communication,
            busy,
            ..
        } = &self.activity;
        let counts = self
            .labels
            .iter()
            .flat_map(|label| label.totals)
            .map(|totals| totals.count);
        self.threads
            .iter()
            .flat_map(|thread| &thread.rows)
            .flatten()
            .all(is_slice)
            && is_stretch(self.span)
            && is_stretch([0, self.base])
            && self
                .collectives
                .iter()
                .all(|collective| is_stretch([collective.start, collective.end]))
            && self.counters.iter().all(Counter::is_settled)
            && [compute, communication, busy]
                .iter()
                .all(|cover| cover.is_consistent())
            && crate::source::are_counts(counts.chain([self.events]))
    }
}

/// Whether the times are in order, and so near to 0 that the difference of any two such times fits.
pub(crate) fn is_stretch([from, to]: [i64; 2]) -> bool {
    -(1 << 62) < from && from <= to && to < 1 << 62
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Thread {
    pub name: String,
    /// From the outermost in. Within a row, slices are in order and do not overlap.
    pub rows: Vec<Vec<Slice>>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Slice {
    pub start: i64,
    pub duration: i64,
    /// Where its event is in the file.
    pub offset: u64,
    pub label: u32,
    pub is_on_gpu: bool,
}

impl Slice {
    pub(crate) fn end(&self) -> i64 {
        self.start + self.duration
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Collective {
    pub start: i64,
    pub end: i64,
    /// In lower case and without punctuation: `allreduce`.
    pub operation: String,
    pub size: Option<u64>,
    /// The process group, or else which of the streams.
    pub lane: String,
    pub sequence: Option<u64>,
    /// The profiler's step that launched it.
    pub step: Option<u64>,
    correlation: Option<u64>,
}

#[derive(Default)]
struct Reader {
    /// One, unless the file is an export of several ranks.
    builders: Vec<Builder>,
    is_export: bool,
    base: i64,
    events: u64,
    unknown_phases: u64,
}

impl Sink for Reader {
    fn event(&mut self, event: &Event) -> Result<(), &'static str> {
        if event.phase == 0 {
            return if json::fields(event.whole).is_empty() {
                Ok(())
            } else {
                Err("it has no phase")
            };
        }
        self.events += 1;
        self.unknown_phases += u64::from(!b"XBEiICstfM".contains(&event.phase));
        let block = if self.is_export {
            json::whole_number(event.pid).unwrap_or(0) / PID_BLOCK
        } else {
            0
        };
        usize::try_from(block)
            .ok()
            .and_then(|block| self.builders.get_mut(block))
            .ok_or("its process belongs to no rank")?
            .add(event)
    }

    fn top_level(&mut self, key: &[u8], value: &[u8]) {
        let number = |object, name| {
            json::whole_number(json::field(object, name)).and_then(|number| number.try_into().ok())
        };
        match key {
            b"baseTimeNanoseconds" => {
                self.base = json::whole_number(value)
                    .filter(|base| *base < 1 << 62)
                    .unwrap_or(0) as i64
            }
            b"distributedInfo" => {
                let trace = &mut self.builders[0].trace;
                (trace.rank, trace.world_size) =
                    (number(value, "rank"), number(value, "world_size"));
            }
            b"joblensRanks" if self.events == 0 => {
                let ranks: Vec<(Option<u32>, Option<u32>)> =
                    serde_json::from_slice(value).unwrap_or_default();
                self.is_export = true;
                for (block, (rank, world_size)) in (1..=40_000).zip(ranks) {
                    self.builders.push(Builder::new(Trace {
                        rank,
                        world_size,
                        block: Some(block),
                        ..Trace::default()
                    }));
                }
            }
            _ => {}
        }
    }

    fn has_failed(&self) -> bool {
        self.events > MAX_EVENTS
    }
}

pub(crate) fn read(
    text: &mut dyn Read,
    problems: &mut Problems,
) -> Result<(Vec<Arc<Trace>>, LineIndex), String> {
    let mut reader = Reader {
        builders: vec![Builder::default()],
        ..Reader::default()
    };
    let (line_feeds, bytes) = stream::walk(text, &mut reader, problems);
    if reader.has_failed() {
        return Err("it has more than 100 million events".into());
    } else if reader.events == 0 {
        return Err("it has no trace events".into());
    } else if reader.unknown_phases > 0 {
        problems.of_file(format!(
            "events of phases that joblens does not draw were only counted: {}",
            reader.unknown_phases
        ));
    }
    reader.builders[0].trace.block = reader.is_export.then_some(0);
    let builders = reader
        .builders
        .into_iter()
        .filter(|builder| builder.trace.events > 0);
    let traces = builders
        .map(|builder| {
            Arc::new(Trace {
                base: reader.base,
                ..builder.finish(problems)
            })
        })
        .collect();
    Ok((traces, LineIndex::of_length(line_feeds, bytes)))
}
