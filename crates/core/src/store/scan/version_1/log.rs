//! A log as version 1 stored it, and its migration to version 2.
//!
//! The names here are those on the wire, so none may change. A part that version 2 stores in the
//! same way has version 2's type. Fields that version 2 has no use for are skipped.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::formats::log::stored::{
    StoredAggregate, StoredArgument, StoredCadence, StoredEvent, StoredEventGroup, StoredLog,
    StoredMetricKey, StoredPattern, StoredPhase, StoredPoint, StoredProcess, StoredProcessId,
    StoredRole, StoredSamples, StoredSeries, StoredTail, StoredTemplate, StoredUnfinishedValue,
    convert_all,
};
use crate::formats::pass_metrics::StoredMetricLines;

/// The writer's catalog, from the header. A log refers to its entries by position.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub(crate) struct Vocabulary {
    /// The names of the frameworks.
    formats: Vec<String>,
    /// The event patterns.
    cues: Vec<Cue>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
struct Cue {
    /// The kind of event.
    means: String,
    /// The kind of failure.
    kind: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct Log {
    plan: Plan,
    size: u64,
    series: Vec<Series>,
    events: Events,
    passes: StoredMetricLines,
    /// The name, the value and the line of each argument.
    arguments: Vec<(String, String, u64)>,
    voices: Vec<Voice>,
    repertoire: Repertoire,
    first_line: Option<Vec<u8>>,
    formats: Vec<usize>,
    doubtful: Vec<(Name, StoredProcessId, StoredPoint)>,
    has_too_many_series: bool,
}

#[derive(Deserialize)]
struct Plan {
    is_certain: bool,
    table: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct Series {
    name: Name,
    speaker: StoredProcessId,
    samples: Samples,
    steps_planned: f64,
    epochs_planned: f64,
    inverse_votes: i64,
    drawn: Option<StoredPoint>,
}

#[derive(Deserialize)]
struct Name {
    label: String,
    unit: String,
    role: Role,
    phase: StoredPhase,
    cadence: StoredCadence,
    bar_length: u64,
}

#[derive(Deserialize)]
enum Role {
    Value,
    Bar,
    Counter,
    Taught,
}

#[derive(Deserialize)]
struct Samples {
    cap: u64,
    seen: u64,
    first: Option<StoredPoint>,
    points: Vec<StoredPoint>,
    pools: Vec<StoredAggregate>,
    shift: u32,
    latest: [u64; 3],
    bad_tail: Option<(StoredPoint, u64)>,
}

/// Each event also repeated the cue and the speaker of its source.
#[derive(Deserialize)]
struct Events {
    by_source: BTreeMap<Source, Vec<StoredEvent>>,
}

/// A cue's position, the process, and the rank, host and signal that the lines are about.
#[derive(PartialEq, Eq, PartialOrd, Ord, Deserialize)]
struct Source(
    usize,
    StoredProcessId,
    Option<u32>,
    Option<String>,
    Option<u32>,
);

#[derive(Deserialize)]
struct Voice {
    speaker: StoredProcessId,
    lines: u64,
    last_line: u64,
    last_text: Vec<u8>,
    first_times: [Option<(u64, f64)>; 2],
    last_time: Option<(u64, f64)>,
}

#[derive(Deserialize)]
struct Repertoire {
    entries: Vec<Entry>,
    is_full: bool,
}

#[derive(Deserialize)]
struct Entry {
    shape: String,
    printers: Vec<(usize, u64)>,
}

/// The log as version 2 stores it, or `None` if it refers to something that the vocabulary lacks.
/// Everything else is checked when the result is restored.
pub(super) fn migrate(log: Log, vocabulary: &Vocabulary) -> Option<StoredLog> {
    let frameworks = log
        .formats
        .iter()
        .map(|&position| vocabulary.formats.get(position).cloned());
    let event_groups = log
        .events
        .by_source
        .into_iter()
        .map(|(source, events)| event_group(source, events, vocabulary));
    let unfinished_values =
        log.doubtful
            .into_iter()
            .map(|(name, process, point)| StoredUnfinishedValue {
                key: name.into(),
                process,
                point,
            });
    let arguments = log
        .arguments
        .into_iter()
        .map(|(name, value, line)| StoredArgument { name, value, line });
    Some(StoredLog {
        is_certain: log.plan.is_certain,
        is_metrics_table: log.plan.table.is_some(),
        tracked: None,
        size: log.size,
        frameworks: frameworks.collect::<Option<_>>()?,
        first_line: log.first_line,
        processes: convert_all(log.voices),
        series: convert_all(log.series),
        has_too_many_series: log.has_too_many_series,
        unfinished_values: unfinished_values.collect(),
        event_groups: event_groups.collect::<Option<_>>()?,
        passes: log.passes,
        arguments: arguments.collect(),
        templates: convert_all(log.repertoire.entries),
        has_too_many_templates: log.repertoire.is_full,
        has_local_dates: false,
        landmarks: Default::default(),
    })
}

fn event_group(
    source: Source,
    events: Vec<StoredEvent>,
    vocabulary: &Vocabulary,
) -> Option<StoredEventGroup> {
    let Source(position, process, rank, host, signal) = source;
    let cue = vocabulary.cues.get(position)?;
    let earlier = &vocabulary.cues[..position];
    Some(StoredEventGroup {
        pattern: StoredPattern {
            kind: cue.means.clone(),
            failure: cue.kind.clone(),
            ordinal: earlier.iter().filter(|other| *other == cue).count(),
        },
        process,
        rank,
        host,
        signal,
        events,
    })
}

impl From<Series> for StoredSeries {
    fn from(series: Series) -> Self {
        Self {
            key: series.name.into(),
            process: series.speaker,
            samples: series.samples.into(),
            steps_planned: series.steps_planned,
            epochs_planned: series.epochs_planned,
            rate_unit_lead: series.inverse_votes,
            pending: series.drawn,
            wording: Default::default(),
        }
    }
}

impl From<Name> for StoredMetricKey {
    fn from(name: Name) -> Self {
        Self {
            label: name.label,
            unit: name.unit,
            role: match name.role {
                Role::Value => StoredRole::Value,
                Role::Bar => StoredRole::Bar,
                Role::Counter => StoredRole::Counter,
                Role::Taught => StoredRole::UserRule,
            },
            phase: name.phase,
            cadence: name.cadence,
            bar_length: name.bar_length,
        }
    }
}

impl From<Samples> for StoredSamples {
    fn from(samples: Samples) -> Self {
        let tail = |(first, count)| StoredTail { first, count };
        Self {
            capacity: samples.cap,
            count: samples.seen,
            first: samples.first,
            points: samples.points,
            aggregates: samples.pools,
            bucket_bits: samples.shift,
            latest_offsets: samples.latest,
            non_finite_tail: samples.bad_tail.map(tail),
        }
    }
}

impl From<Voice> for StoredProcess {
    fn from(voice: Voice) -> Self {
        let [first_written_time, first_unix_time] = voice.first_times;
        Self {
            id: voice.speaker,
            lines: voice.lines,
            last_line: voice.last_line,
            last_text: voice.last_text,
            first_written_time: first_written_time.map(Into::into),
            first_unix_time: first_unix_time.map(Into::into),
            last_time: voice.last_time.map(Into::into),
        }
    }
}

impl From<Entry> for StoredTemplate {
    fn from(entry: Entry) -> Self {
        Self {
            text: entry.shape,
            seen_in: entry.printers,
        }
    }
}
