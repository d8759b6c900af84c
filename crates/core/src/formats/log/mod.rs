//! Reads training logs: numeric series with no configuration, and the lines that say something happened.

mod format;

pub(crate) use self::format::LogFormat;

mod arguments;
mod builder;
mod catalog;
mod consistency;
mod events;
mod label;
mod layout;
mod line_times;
mod markers;
pub(crate) mod measure;
mod metrics_table;
mod prefix;
mod reader;
mod samples;
pub(crate) mod series;
mod shapes;
mod stamp;
mod table_time;
mod templates;
#[cfg(test)]
mod tests;
mod tokens;
mod trie;
mod user_rules;
mod vocabulary;

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use self::arguments::Arguments;
pub(crate) use self::catalog::{Averaging, EventKind, FailureKind, Framework, Headline, Scope};
pub(crate) use self::events::Event;
use self::events::Events;
pub(crate) use self::layout::{Cadence, Phase, Role};
pub(crate) use self::line_times::LineTimes;
pub(crate) use self::metrics_table::MetricsTable;
pub(crate) use self::prefix::ProcessId;
pub(crate) use self::reader::{Detail, Plan, Reader};
pub(crate) use self::samples::{Aggregate, Point};
use self::series::MetricKey;
pub(crate) use self::series::Series;
use self::templates::LineTemplates;
pub(crate) use self::templates::{MAX_SEEN_IN, template_of};
pub(crate) use self::user_rules::Extractor;
pub use self::user_rules::{check_rule, rule_from_example};
pub(crate) use self::vocabulary::Vocabulary;
use super::pass_metrics::MetricLines;
use crate::source::{Line, Problems};

const MAX_SERIES: usize = 100_000;

/// What was found in a log.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Log {
    plan: Plan,
    /// The file's size, or 0 while that is not known.
    size: u64,
    /// In order of appearance.
    pub series: Vec<Series>,
    pub events: Events,
    pub passes: MetricLines,
    pub arguments: Arguments,
    #[serde(rename = "voices")]
    pub processes: Vec<ProcessStats>,
    #[serde(rename = "repertoire")]
    pub templates: LineTemplates,
    /// The first line with words in it.
    pub first_line: Option<Vec<u8>>,
    formats: BTreeSet<usize>,
    /// Numbers at the very end of an unfinished line, which may have lost digits.
    doubtful: Vec<(MetricKey, ProcessId, Point)>,
    has_too_many_series: bool,
}

/// One speaker's part in a log.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct ProcessStats {
    #[serde(rename = "speaker")]
    pub process_id: ProcessId,
    /// How many of its lines have words in them.
    pub lines: u64,
    /// The last line with words in it; 0 if there is none.
    pub last_line: u64,
    pub last_text: Vec<u8>,
    /// The offset and time of the first line with a written time, and of the first with Unix time: their zones may differ.
    pub first_times: [Option<(u64, f64)>; 2],
    pub last_time: Option<(u64, f64)>,
}

impl ProcessStats {
    fn new(process_id: ProcessId) -> Self {
        Self {
            process_id,
            lines: 0,
            last_line: 0,
            last_text: Vec::new(),
            first_times: [None; 2],
            last_time: None,
        }
    }

    fn record_line(&mut self, line: Line, text: &[u8], time: f64, is_unix: bool) {
        self.lines += 1;
        self.last_line = line.number;
        self.last_text.clear();
        self.last_text.extend_from_slice(text);
        if time.is_finite() {
            self.last_time = Some((line.offset, time));
            self.first_times[usize::from(is_unix)].get_or_insert((line.offset, time));
        }
    }

    fn append(&mut self, later: Self, lines_before: u64) {
        self.lines += later.lines;
        if later.last_line > 0 {
            (self.last_line, self.last_text) = (later.last_line + lines_before, later.last_text);
        }
        self.first_times = [0, 1].map(|clock| self.first_times[clock].or(later.first_times[clock]));
        self.last_time = later.last_time.or(self.last_time);
    }
}

impl Log {
    fn new(plan: Plan, size: u64) -> Self {
        Self {
            plan,
            size,
            series: Vec::new(),
            events: Events::default(),
            passes: MetricLines::default(),
            arguments: Arguments::default(),
            processes: Vec::new(),
            templates: LineTemplates::default(),
            first_line: None,
            formats: BTreeSet::new(),
            doubtful: Vec::new(),
            has_too_many_series: false,
        }
    }

    /// The frameworks whose marks are in the log, those that yield last.
    pub(crate) fn formats(&self) -> Vec<&'static Framework> {
        let mut formats: Vec<&Framework> = self
            .formats
            .iter()
            .map(|&index| &catalog::catalog().formats[index])
            .collect();
        formats.sort_by_key(|format| format.yields);
        formats
    }

    /// Such a file has no place for an end marker.
    pub(crate) fn is_metrics_table(&self) -> bool {
        self.plan.table.is_some()
    }

    /// The values in its longest series.
    pub(crate) fn length(&self) -> u64 {
        self.series
            .iter()
            .map(|series| series.samples.len())
            .max()
            .unwrap_or(0)
    }

    pub(crate) fn coarsen(&mut self, size: u64) {
        let Detail { major, minor } = Detail::COARSE;
        for series in &mut self.series {
            series
                .samples
                .coarsen(if series.name.is_minor() { minor } else { major }, size);
        }
    }

    /// The time and line of each line whose time is kept, in no order.
    pub(crate) fn moments(&self) -> Vec<(f64, u64)> {
        let points = self
            .series
            .iter()
            .filter(|series| series.name.role != Role::Bar);
        let points = points
            .flat_map(|series| series.samples.points())
            .map(|point| (point.time, point.line));
        let events = self
            .events
            .of(&|_| true)
            .into_iter()
            .map(|event| (event.time, event.line));
        let ends = self
            .processes
            .iter()
            .filter_map(|process| Some((process.last_time?.1, process.last_line)));
        points
            .chain(events)
            .chain(ends)
            .filter(|(time, _)| time.is_finite())
            .collect()
    }

    pub(crate) fn append(&mut self, later: Self, lines_before: u64) {
        let keys = self
            .series
            .iter()
            .map(|series| (series.name.clone(), series.process_id.clone()));
        let known: FxHashMap<(MetricKey, ProcessId), usize> = keys.zip(0..).collect();
        for series in later.series {
            let key = (series.name.clone(), series.process_id.clone());
            let index = known.get(&key).copied().unwrap_or(self.series.len());
            if index == MAX_SERIES {
                self.has_too_many_series = true;
                continue;
            }
            if index == self.series.len() {
                self.series.push(series.emptied());
            }
            self.series[index].append(series, lines_before, self.size);
        }
        let known: FxHashMap<ProcessId, usize> = self
            .processes
            .iter()
            .map(|process| process.process_id.clone())
            .zip(0..)
            .collect();
        let mut positions = Vec::new();
        for process in later.processes {
            let index = known.get(&process.process_id).copied().unwrap_or_else(|| {
                self.processes
                    .push(ProcessStats::new(process.process_id.clone()));
                self.processes.len() - 1
            });
            self.processes[index].append(process, lines_before);
            positions.push(index);
        }
        self.templates
            .append(later.templates, &positions, lines_before);
        self.first_line = self.first_line.take().or(later.first_line);
        self.events.append(later.events, lines_before);
        self.passes.append(later.passes, lines_before);
        self.arguments.append(later.arguments, lines_before);
        self.formats.extend(later.formats);
        let moved = |(name, process_id, point): (MetricKey, ProcessId, Point)| {
            (
                name,
                process_id,
                Point {
                    line: point.line + lines_before,
                    ..point
                },
            )
        };
        self.doubtful.extend(later.doubtful.into_iter().map(moved));
        self.has_too_many_series |= later.has_too_many_series;
    }

    /// Fails if nothing suggests that the text is a log.
    pub(crate) fn close(&mut self, size: u64, problems: &mut Problems) -> Result<(), String> {
        for (name, process_id, point) in std::mem::take(&mut self.doubtful) {
            let series = self
                .series
                .iter_mut()
                .find(|series| series.name == name && series.process_id == process_id);
            // Losing a digit before the point divides a number by ten; losing later ones does little.
            let is_in_line = |last: &Point| {
                last.offset < point.offset && point.value.abs() >= 0.3 * last.value.abs()
            };
            match series.filter(|series| series.samples.last().is_some_and(is_in_line)) {
                Some(series) => series.push(point, false, size),
                None => problems.at_line(point.line, || {
                    format!("the line is unfinished, so its last number ({}) may be cut and was left out", name.label)
                }),
            }
        }
        self.passes.close(problems);
        self.series.iter_mut().for_each(|series| series.close(size));
        self.series.retain(|series| series.samples.len() > 0);
        if self.has_too_many_series {
            problems
                .of_file("it has more than 100,000 different series; the later ones were left out");
        }
        let has_series = self
            .series
            .iter()
            .any(|series| series.samples.len() > 1 && series.name.cadence != Cadence::None)
            || self.series.iter().any(|series| {
                series.name.role == Role::UserRule
                    || series.name.measure() != measure::Measure::Other
            });
        let has_times = self
            .processes
            .iter()
            .any(|process| process.last_time.is_some());
        if self.plan.is_certain || has_series || has_times || !self.events.is_empty() {
            Ok(())
        } else {
            Err("it is text, but has no steps, metrics, timestamps or errors".into())
        }
    }
}

/// The texts of line templates, held once for all logs of a store.
pub(crate) type SharedTemplates = std::collections::HashSet<std::sync::Arc<str>>;

impl Log {
    pub(crate) fn share_templates(&mut self, known: &mut SharedTemplates) {
        self.templates.share(known);
    }
}
