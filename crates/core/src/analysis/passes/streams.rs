//! Sorts metric lines into sequences whose passes can be compared with each other.

use std::collections::BTreeMap;
use std::mem;
use std::sync::Arc;

use joblens_report::text::file_name;

use super::flags::{Flag, RaisedFlag};
use super::gaps::find_gaps;
use super::judge::judge;
use crate::formats::File;
use crate::formats::pass_metrics::{Metric, MetricLine, Slot, Span};

/// With more labels than this in one file, the words of the prefix are chatter and name nothing.
const MAX_LABELS: usize = 16;
/// A log with this many lines for each pass prints its metrics while a pass is under way.
const MIN_LINES_PER_PASS_FOR_PROGRESS: f64 = 1.5;

pub(crate) struct Pass {
    pub path: Arc<str>,
    pub metrics: MetricLine,
    /// Its own rows, also where the line counts those of earlier passes in.
    pub rows: Option<f64>,
    pub(super) raised: Vec<RaisedFlag>,
    /// There was an earlier pass to hold it against.
    pub is_compared: bool,
    /// The passes just before it that printed nothing.
    pub missing_before: Option<Span>,
}

impl Pass {
    fn new(path: &Arc<str>, metrics: &MetricLine) -> Self {
        Self {
            path: Arc::clone(path),
            metrics: metrics.clone(),
            rows: metrics.number(Metric::Count),
            raised: Vec::new(),
            is_compared: false,
            missing_before: None,
        }
    }

    pub(crate) fn flags(&self) -> impl Iterator<Item = Flag> {
        self.raised.iter().map(|raised| raised.flag)
    }

    pub(crate) fn has(&self, flag: Flag) -> bool {
        self.flags().any(|other| other == flag)
    }

    /// The value that a flag is about, and the one that was to be expected.
    pub(crate) fn shortfall(&self, flag: Flag) -> Option<Shortfall> {
        let expected = self
            .raised
            .iter()
            .find(|raised| raised.flag == flag)?
            .expected?;
        let found = match flag {
            Flag::AucDrop => self.metrics.number(Metric::Auc)?,
            Flag::CalibrationShift => self.metrics.number(Metric::Copc)?,
            _ => self.rows?,
        };
        Some(Shortfall { found, expected })
    }

    pub(super) fn trouble(&self) -> Option<Flag> {
        self.flags().find(|flag| flag.is_trouble())
    }

    pub(crate) fn is_healthy(&self) -> bool {
        self.trouble().is_none()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.rows == Some(0.0)
    }

    fn has_slot_of(&self, other: &Self) -> bool {
        self.metrics.pass.is_some() && self.metrics.slot() == other.metrics.slot()
    }

    fn is_same_as(&self, other: &Self) -> bool {
        self.metrics.is_same_as(&other.metrics)
    }

    fn folder(&self) -> &str {
        &self.path[..self.path.len() - file_name(&self.path).len()]
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Shortfall {
    pub found: f64,
    pub expected: f64,
}

impl Shortfall {
    pub(crate) fn distance(self) -> f64 {
        (self.found - self.expected).abs()
    }
}

/// One phase or target of one job.
pub(crate) struct Stream {
    pub label: String,
    /// There is at least one.
    pub passes: Vec<Pass>,
    /// Other ranks' copies of a line, and lines that were printed while a pass was under way.
    pub extra_lines: Vec<Pass>,
    /// Another stream has all the same lines, as happens when each rank has a log.
    pub is_copy: bool,
}

/// The judged streams of some files. `lines_in` gives a file's lines of metrics.
pub(super) fn from_lines<Content>(
    files: &[File<Content>],
    lines_in: fn(&Content) -> &[MetricLine],
) -> Vec<Stream> {
    let mut parts = Vec::new();
    for file in files {
        let lines = lines_in(&file.content);
        let by_label = split(&file.path, lines, |line| &line.label);
        let by_phase = || {
            split(&file.path, lines, |line| {
                line.phase().map_or("", Into::into)
            })
        };
        parts.extend(by_label.or_else(by_phase).unwrap_or_default());
    }
    parts.sort_by_key(|part| part.first().metrics.slot());

    let mut streams: Vec<Stream> = Vec::new();
    for mut part in parts {
        part.set_extra_lines_apart();
        part.is_copy = streams
            .iter()
            .any(|stream| !stream.is_copy && stream.contains(&part));
        match streams
            .iter_mut()
            .find(|stream| stream.is_continued_by(&part))
        {
            Some(stream) => {
                stream.passes.append(&mut part.passes);
                stream.extra_lines.append(&mut part.extra_lines);
            }
            None => streams.push(part),
        }
    }
    for stream in &mut streams {
        judge(&mut stream.passes);
    }
    streams
}

/// One file's lines by their label. Gives `None` if there are too many labels.
fn split(
    path: &Arc<str>,
    lines: &[MetricLine],
    label_of: fn(&MetricLine) -> &str,
) -> Option<Vec<Stream>> {
    let mut streams: Vec<Stream> = Vec::new();
    for line in lines {
        let label = label_of(line);
        let pass = Pass::new(path, line);
        match streams.iter().position(|stream| stream.takes(label, line)) {
            Some(position) => streams[position].passes.push(pass),
            None if streams.len() == MAX_LABELS => return None,
            None => streams.push(Stream {
                label: label.into(),
                passes: vec![pass],
                extra_lines: Vec::new(),
                is_copy: false,
            }),
        }
    }
    Some(streams)
}

impl Stream {
    pub(crate) fn first(&self) -> &Pass {
        &self.passes[0]
    }

    pub(crate) fn last(&self) -> &Pass {
        &self.passes[self.passes.len() - 1]
    }

    /// The stretches of consecutive passes that have a flag.
    pub(crate) fn episodes(&self, flag: Flag) -> Vec<&[Pass]> {
        let stretches = self.passes.chunk_by(|a, b| a.has(flag) == b.has(flag));
        stretches.filter(|stretch| stretch[0].has(flag)).collect()
    }

    /// A job may print both the long and the short line for each pass, and these are kept apart.
    fn takes(&self, label: &str, line: &MetricLine) -> bool {
        self.label == label && self.first().metrics.has(Metric::Count) == line.has(Metric::Count)
    }

    /// Whether it has all passes of the other stream, one after another.
    fn contains(&self, other: &Self) -> bool {
        let from_first = self
            .passes
            .iter()
            .skip_while(|pass| !pass.is_same_as(other.first()));
        let same = from_first
            .zip(&other.passes)
            .take_while(|(a, b)| a.is_same_as(b));
        self.label == other.label && same.count() == other.passes.len()
    }

    /// A job may start a new log in the same folder each day, or at each launch.
    fn is_continued_by(&self, later: &Self) -> bool {
        let last = self.last();
        let next = later.first();
        self.takes(&later.label, &next.metrics)
            && self.is_copy == later.is_copy
            && last.folder() == next.folder()
            && last.metrics.dated_slot().is_some()
            && last.metrics.slot() < next.metrics.slot()
    }

    fn set_extra_lines_apart(&mut self) {
        let distinct = self.passes.chunk_by(Pass::has_slot_of).count();
        let prints_progress = distinct > 1
            && self.passes.len() as f64 >= MIN_LINES_PER_PASS_FOR_PROGRESS * distinct as f64;
        for pass in mem::take(&mut self.passes) {
            match self
                .passes
                .last_mut()
                .filter(|last| last.has_slot_of(&pass))
            {
                Some(last) if last.is_same_as(&pass) => self.extra_lines.push(pass),
                Some(last) if prints_progress => self.extra_lines.push(mem::replace(last, pass)),
                _ => self.passes.push(pass),
            }
        }
    }

    /// Notes the passes that printed nothing, each at the first line of the pass after them.
    pub(super) fn mark_gaps(&mut self) {
        let mut first_positions = BTreeMap::new();
        for (position, pass) in self.passes.iter().enumerate() {
            if let Some(slot) = pass.metrics.slot().filter(|slot| !slot.is_day_start()) {
                first_positions.entry(slot).or_insert(position);
            }
        }
        let slots: Vec<Slot> = first_positions.keys().copied().collect();
        for gap in find_gaps(&slots, None) {
            let position = first_positions[&slots[gap.next]];
            self.passes[position].missing_before = Some(gap.missing);
        }
    }
}
