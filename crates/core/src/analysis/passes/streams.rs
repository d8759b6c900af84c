//! Sorts metric lines into sequences whose passes can be compared with each other.

use joblens_report::text::file_name;
use serde_json::Value;

use super::flags::Flag;
use super::judge;
use crate::formats::log::Log;
use crate::formats::pass_metrics::slots::{Slot, Span, gaps};
use crate::formats::pass_metrics::{COUNT, METRICS, MetricLine};
use crate::output::json::legacy::{Field, each, object};

/// With more labels than this in one file, the prefix is chatter and names nothing.
const MAX_LABELS: usize = 16;

pub(crate) struct Pass<'a> {
    pub path: &'a str,
    pub metrics: &'a MetricLine,
    /// Its own, also where the line counts those of earlier passes in. NaN if unknown.
    pub rows: f64,
    /// Each with the value that was to be expected, or NaN.
    pub flags: Vec<(Flag, f64)>,
    /// There was something to hold it against.
    pub is_compared: bool,
    pub missing_before: Option<Span>,
}

impl Pass<'_> {
    pub(crate) fn expected(&self, flag: Flag) -> Option<f64> {
        self.flags
            .iter()
            .find(|(other, _)| *other == flag)
            .map(|(_, expected)| *expected)
    }

    pub(crate) fn is_healthy(&self) -> bool {
        !self.flags.iter().any(|(flag, _)| flag.is_trouble())
    }
}

/// One phase or target of one job.
pub(crate) struct Stream<'a> {
    pub(crate) label: &'a str,
    /// Never empty.
    pub(crate) passes: Vec<Pass<'a>>,
    /// Other ranks' copies of a line, and lines printed while a pass was under way.
    asides: Vec<Pass<'a>>,
    /// Another file says all the same.
    pub(crate) is_copy: bool,
}

/// Of logs, whose missing passes no donefile check reports.
pub(crate) fn logged<'a>(logs: &[(&'a str, &'a Log)]) -> Vec<Stream<'a>> {
    let mut streams = streams(
        &logs
            .iter()
            .map(|(path, log)| (*path, &log.passes.lines[..]))
            .collect::<Vec<_>>(),
    );
    streams.iter_mut().for_each(Stream::find_gaps);
    streams
}

pub(crate) fn streams<'a>(files: &[(&'a str, &'a [MetricLine])]) -> Vec<Stream<'a>> {
    let mut parts: Vec<Stream> = Vec::new();
    for (path, lines) in files {
        let by_phase = || split(path, lines, &|line| line.phase().unwrap_or_default());
        parts.extend(
            split(path, lines, &|line| &line.label)
                .or_else(by_phase)
                .unwrap_or_default(),
        );
    }
    parts.sort_by_key(|part| part.passes[0].metrics.slot());
    let mut streams: Vec<Stream> = Vec::new();
    for mut part in parts {
        part.set_asides_apart();
        part.is_copy = streams
            .iter()
            .any(|stream| !stream.is_copy && stream.has_all_of(&part));
        match streams
            .iter_mut()
            .find(|stream| stream.is_continued_by(&part))
        {
            Some(stream) => {
                stream.passes.append(&mut part.passes);
                stream.asides.append(&mut part.asides);
            }
            None => streams.push(part),
        }
    }
    streams
        .iter_mut()
        .for_each(|stream| judge::judge(&mut stream.passes));
    streams
}

fn split<'a>(
    path: &'a str,
    lines: &'a [MetricLine],
    label_of: &dyn Fn(&'a MetricLine) -> &'a str,
) -> Option<Vec<Stream<'a>>> {
    let mut streams: Vec<Stream> = Vec::new();
    for metrics in lines {
        let (label, rows) = (label_of(metrics), metrics.value(COUNT));
        let pass = Pass {
            path,
            metrics,
            rows,
            flags: Vec::new(),
            is_compared: false,
            missing_before: None,
        };
        match streams
            .iter()
            .position(|stream| stream.takes(label, metrics))
        {
            Some(index) => streams[index].passes.push(pass),
            None if streams.len() == MAX_LABELS => return None,
            None => streams.push(Stream {
                label,
                passes: vec![pass],
                asides: Vec::new(),
                is_copy: false,
            }),
        }
    }
    Some(streams)
}

impl Stream<'_> {
    /// A job may print both the long and the short line for each pass.
    fn takes(&self, label: &str, line: &MetricLine) -> bool {
        self.label == label
            && self.passes[0].metrics.values[COUNT].is_some() == line.values[COUNT].is_some()
    }

    fn has_all_of(&self, other: &Self) -> bool {
        let from_first = self
            .passes
            .iter()
            .skip_while(|pass| !pass.metrics.says_the_same(other.passes[0].metrics));
        let same = from_first
            .zip(&other.passes)
            .take_while(|(a, b)| a.metrics.says_the_same(b.metrics));
        self.label == other.label && same.count() == other.passes.len()
    }

    /// A job may start a new log each day, or at each launch.
    fn is_continued_by(&self, later: &Self) -> bool {
        let (last, next) = (&self.passes[self.passes.len() - 1], &later.passes[0]);
        let folder_of = |pass: &Pass| pass.path.len() - file_name(pass.path).len();
        self.takes(later.label, next.metrics)
            && self.is_copy == later.is_copy
            && last.path[..folder_of(last)] == next.path[..folder_of(next)]
            && last.metrics.day.and(last.metrics.pass).is_some()
            && last.metrics.slot() < next.metrics.slot()
    }

    fn set_asides_apart(&mut self) {
        let is_same_pass =
            |a: &Pass, b: &Pass| a.metrics.pass.is_some() && a.metrics.slot() == b.metrics.slot();
        let distinct = self.passes.chunk_by(is_same_pass).count();
        let prints_progress = distinct > 1 && distinct * 3 <= self.passes.len() * 2;
        for pass in std::mem::take(&mut self.passes) {
            match self.passes.last_mut() {
                Some(last)
                    if is_same_pass(last, &pass) && last.metrics.says_the_same(pass.metrics) =>
                {
                    self.asides.push(pass)
                }
                Some(last) if prints_progress && is_same_pass(last, &pass) => {
                    self.asides.push(std::mem::replace(last, pass))
                }
                _ => self.passes.push(pass),
            }
        }
    }

    /// Notes the passes that printed nothing.
    fn find_gaps(&mut self) {
        let slot_of = |pass: &Pass| pass.metrics.slot().filter(|slot| slot.1 >= 0);
        let mut numbered: Vec<(Slot, usize)> = self
            .passes
            .iter()
            .zip(0..)
            .filter_map(|(pass, index)| Some((slot_of(pass)?, index)))
            .collect();
        numbered.sort();
        numbered.dedup_by_key(|(slot, _)| *slot);
        for (at, span) in gaps(
            &numbered.iter().map(|(slot, _)| *slot).collect::<Vec<_>>(),
            None,
        ) {
            self.passes[numbered[at].1].missing_before = Some(span);
        }
    }
}

/// Each measured slot in order, with what is wrong there. Of a pass that ran twice, the second run counts.
pub(crate) fn troubles(streams: &[Stream]) -> Vec<(Slot, Option<Flag>)> {
    let mut all = Vec::new();
    for stream in streams {
        let trouble = |pass: &Pass| {
            pass.flags
                .iter()
                .map(|(flag, _)| *flag)
                .find(|flag| flag.is_trouble())
        };
        let latest_first = stream.passes.iter().rev();
        let mut own: Vec<_> = latest_first
            .filter_map(|pass| Some((pass.metrics.slot()?, trouble(pass))))
            .collect();
        own.sort_by_key(|(slot, _)| *slot);
        own.dedup_by_key(|(slot, _)| *slot);
        all.append(&mut own);
    }
    all.sort_by_key(|(slot, flag)| (*slot, flag.is_none()));
    all.dedup_by_key(|(slot, _)| *slot);
    all
}

/// By file and line.
pub(crate) fn to_json(streams: &[Stream]) -> Value {
    let mut passes: Vec<&Pass> = streams
        .iter()
        .flat_map(|stream| stream.passes.iter().chain(&stream.asides))
        .collect();
    passes.sort_by_key(|pass| (pass.path, pass.metrics.line));
    each(passes, |pass| {
        let (line, count) = (pass.metrics, pass.metrics.value(COUNT));
        let mut object = object! {
            "path": pass.path, "line": line.line, "day": line.day, "pass": line.pass, "phase": line.phase(), "label": line.label,
            "count": count.is_finite().then_some(count as u64),
            "flags": each(&pass.flags, |(flag, _)| flag.names().0.into()),
            "compared": pass.is_compared,
            "missing_before": pass.missing_before.map(|span| each(span, |(day, pass)| object!{"day": line.day.and(Some(day)), "pass": pass})),
        };
        METRICS[..COUNT]
            .iter()
            .zip(line.values)
            .for_each(|(name, value)| object[*name] = value.to_value());
        object
    })
}
