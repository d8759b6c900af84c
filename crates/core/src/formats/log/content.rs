//! What is kept of a log, and how its ranges are joined and finished.

use std::collections::BTreeSet;
use std::sync::Arc;

use joblens_report::share::Secrets;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::arguments::Arguments;
use super::catalog::{EventKind, Framework, catalog};
use super::events::Events;
use super::landmarks::{Landmarks, MAX_LANDMARKS};
use super::measure::Measure;
use super::plan::Detail;
use super::prefix::ProcessId;
use super::processes::{ProcessStats, append_processes};
use super::samples::Point;
use super::series::{Cadence, MetricKey, Role, Series};
use super::templates::{LineTemplates, SharedTemplates};
use super::tracker::{Tracked, phase_of};
use crate::formats::pass_metrics::MetricLines;
use crate::source::trackers::listing::Tracker;
use crate::source::{Problem, Problems, lossy};

/// Series past this many are left out.
pub(super) const MAX_SERIES: usize = 100_000;

/// Past this many processes, a line with a new prefix counts as one without a prefix.
pub(super) const MAX_PROCESSES: usize = 65_536;

/// A number that may be cut counts if it is at least this share of the value before it. Losing a
/// digit before the point divides a number by ten, and losing later ones changes little.
const MIN_SHARE_OF_PREVIOUS: f64 = 0.3;

/// What was found in a log. A clone shares the large parts, and so does the finished log.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Log {
    /// The file's name or the user says that this is a log, whatever is found in it.
    pub(super) is_certain: bool,
    pub(super) is_metrics_table: bool,
    /// Present if it is a tracker's file.
    pub tracked: Option<Arc<Tracked>>,
    /// Its dates are written so that day and month could be swapped.
    pub(super) has_local_dates: bool,
    /// The file's size, or 0 if that was not known when it was read.
    pub(super) size: u64,
    /// The series, in order of appearance.
    pub series: Vec<Arc<Series>>,
    pub events: Arc<Events>,
    pub landmarks: Arc<Landmarks>,
    pub passes: MetricLines,
    pub arguments: Arc<Arguments>,
    /// The processes that printed something, in order of appearance.
    pub processes: Arc<Vec<ProcessStats>>,
    pub templates: Arc<LineTemplates>,
    /// The first line with words in it.
    pub first_line: Option<Vec<u8>>,
    /// The catalog's positions of the frameworks that were recognised.
    pub(super) frameworks: BTreeSet<usize>,
    pub(super) unfinished_values: Vec<UnfinishedValue>,
    pub(super) has_too_many_series: bool,
    /// The values that its lines show to be secrets. No scan file holds them.
    pub secrets: Secrets,
}

/// A number at the very end of an unfinished line, which may have lost digits.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct UnfinishedValue {
    pub key: MetricKey,
    pub process_id: ProcessId,
    pub point: Point,
}

impl UnfinishedValue {
    /// Whether the value fits as the next one of the series.
    fn continues(&self, series: &Series) -> bool {
        let follows = |last: &Point| {
            last.offset < self.point.offset
                && self.point.value.abs() >= MIN_SHARE_OF_PREVIOUS * last.value.abs()
        };
        series.name == self.key
            && series.process_id == self.process_id
            && series.samples.last().is_some_and(follows)
    }
}

impl Log {
    /// The frameworks that were recognised. Those that give way to others come last.
    pub(crate) fn formats(&self) -> Vec<&'static Framework> {
        let mut frameworks: Vec<&Framework> = self
            .frameworks
            .iter()
            .map(|&position| &catalog().frameworks[position])
            .collect();
        frameworks.sort_by_key(|framework| framework.yields);
        frameworks
    }

    pub(crate) fn tracker(&self) -> Option<Tracker> {
        Some(self.tracked.as_ref()?.tracker)
    }

    /// The same table of metrics under other labels, which also give the phases.
    pub(crate) fn relabelled(&self, new_label: impl Fn(&str) -> String) -> Self {
        let mut log = self.clone();
        for series in &mut log.series {
            let name = &mut Arc::make_mut(series).name;
            name.label = new_label(&name.label);
            name.phase = phase_of(&name.label);
        }
        log
    }

    /// Whether the file is a table of metrics or a tracker's, and so has no lines of the job.
    pub(crate) fn is_metrics_table(&self) -> bool {
        self.is_metrics_table
    }

    /// The process that printed the last line.
    pub(crate) fn last_process(&self) -> Option<&ProcessStats> {
        let with_lines = self.processes.iter().filter(|own| own.last_line > 0);
        with_lines.max_by_key(|process| process.last_line)
    }

    /// The number of values in the longest series.
    pub(crate) fn length(&self) -> u64 {
        let lengths = self.series.iter().map(|series| series.samples.len());
        lengths.max().unwrap_or(0)
    }

    /// The time and the number of each line whose time is kept, in no order.
    pub(crate) fn moments(&self) -> Vec<(f64, u64)> {
        // The time of a bar's point is the bar's elapsed time.
        let of_points = self
            .series
            .iter()
            .filter(|series| series.name.role != Role::Bar)
            .flat_map(|series| series.samples.points())
            .map(|point| (point.time, point.line));
        let events = self.events.of(&|_| true);
        let of_events = events.iter().map(|event| (event.time, event.line));
        let of_last_lines = self.processes.iter().filter_map(|process| {
            let (_, time) = process.last_time?;
            Some((time, process.last_line))
        });
        of_points
            .chain(of_events)
            .chain(of_last_lines)
            .filter(|(time, _)| time.is_finite())
            .collect()
    }

    /// Pools every series down to the coarse level of detail. `size` is the file's.
    pub(crate) fn coarsen(&mut self, size: u64) {
        for series in &mut self.series {
            let capacity = Detail::COARSE.capacity_for(&series.name);
            Arc::make_mut(series).samples.coarsen(capacity, size);
        }
        Arc::make_mut(&mut self.events).coarsen();
    }

    /// Swaps the texts of the line templates for those that other logs already hold.
    pub(crate) fn share_templates(&mut self, known: &mut SharedTemplates) {
        Arc::make_mut(&mut self.templates).share(known);
    }

    /// Takes the range that follows.
    pub(super) fn append(&mut self, mut later: Self, lines_before: u64) {
        if !self.secrets.is_empty() {
            Arc::make_mut(&mut later.templates).redact(&self.secrets);
        }
        self.size = self.size.max(later.size);
        self.append_series(&later.series, lines_before);
        let positions = append_processes(
            Arc::make_mut(&mut self.processes),
            &later.processes,
            lines_before,
        );
        Arc::make_mut(&mut self.templates).append(&later.templates, &positions, lines_before);
        Arc::make_mut(&mut self.events).append(Arc::unwrap_or_clone(later.events), lines_before);
        Arc::make_mut(&mut self.arguments).append(&later.arguments, lines_before);
        Arc::make_mut(&mut self.landmarks).append(&later.landmarks);
        self.passes.append(later.passes, lines_before);
        self.first_line = self.first_line.take().or(later.first_line);
        self.frameworks.extend(later.frameworks);
        for mut value in later.unfinished_values {
            value.point = value.point.moved_down(lines_before);
            self.unfinished_values.push(value);
        }
        self.has_too_many_series |= later.has_too_many_series;
        self.secrets.extend(&later.secrets);
        if !self.secrets.is_empty() {
            self.redact();
        }
    }

    /// Takes the secrets out of the lines that are kept as they were, and the known values out of
    /// all other text.
    pub(super) fn redact(&mut self) {
        let secrets = &self.secrets;
        let last_lines = Arc::make_mut(&mut self.processes).iter_mut();
        let last_lines = last_lines.map(|process| &mut process.last_text);
        for line in last_lines.chain(&mut self.first_line) {
            *line = secrets.redacted_line(&lossy(line)).into();
        }
        if secrets.is_empty() {
            return;
        }
        for event in Arc::make_mut(&mut self.events).iter_mut() {
            event.text = secrets.redacted(&event.text);
        }
        for argument in &mut Arc::make_mut(&mut self.arguments).list {
            argument.value = secrets.redacted(&argument.value);
        }
    }

    fn append_series(&mut self, later: &[Arc<Series>], lines_before: u64) {
        let identity = |series: &Series| (series.name.clone(), series.process_id.clone());
        let known: FxHashMap<(MetricKey, ProcessId), usize> = self
            .series
            .iter()
            .map(|series| identity(series))
            .zip(0..)
            .collect();
        for series in later {
            let position = match known.get(&identity(series)) {
                Some(&position) => position,
                None if self.series.len() >= MAX_SERIES => {
                    self.has_too_many_series = true;
                    continue;
                }
                None => {
                    self.series.push(Arc::new(series.without_values()));
                    self.series.len() - 1
                }
            };
            Arc::make_mut(&mut self.series[position]).append(series, lines_before, self.size);
        }
    }

    /// A copy in which all is settled that needs the whole file, whose size is `size`. It fails if
    /// nothing suggests that the text is a log.
    pub(super) fn finished(&self, size: u64, problems: &mut Problems) -> Result<Self, Problem> {
        let mut log = self.clone();
        log.settle_unfinished_values(size, problems);
        log.passes.close(problems);
        if log.events.has(|kind| kind == EventKind::Raised) {
            Arc::make_mut(&mut log.events).settle_raised(log.processes.len());
        }
        for series in &mut log.series {
            if series.needs_closing(size) {
                Arc::make_mut(series).close(size);
            }
        }
        log.series.retain(|series| series.samples.len() > 0);
        log.settle_date_order();
        log.note_limits(problems);
        if log.is_certain || log.looks_like_a_log() {
            Ok(log)
        } else {
            Err(Problem::unsupported(
                "it is text, but has no steps, metrics, timestamps or errors",
            ))
        }
    }

    fn note_limits(&self, problems: &mut Problems) {
        let mut note = |message| problems.of_file(Problem::over_limit(message));
        if self.has_too_many_series {
            note("it has more than 100,000 different series; the later ones were left out");
        }
        if self.processes.len() >= MAX_PROCESSES {
            note("it reaches the limit of 65,536 ranks or prefixes; later ones are not told apart");
        }
        if self.events.may_lack_saves() || self.landmarks.saves.len() >= MAX_LANDMARKS {
            note("it reaches the limit on lines about saves, so some saves may not be counted");
        }
        self.arguments.note_limit(problems);
    }

    fn settle_unfinished_values(&mut self, size: u64, problems: &mut Problems) {
        for value in std::mem::take(&mut self.unfinished_values) {
            match self
                .series
                .iter_mut()
                .find(|series| value.continues(series))
            {
                Some(series) => Arc::make_mut(series).push(value.point, size),
                None => problems.at_line(value.point.line, || {
                    Problem::bad_record(format!(
                        "the line is unfinished, so its last number ({}) may be cut and was left \
                         out",
                        value.key.label
                    ))
                }),
            }
        }
    }

    /// Whether it has a series that follows a counter, or measures something known.
    pub(crate) fn has_metrics(&self) -> bool {
        let is_metric = |series: &Arc<Series>| {
            (series.samples.len() > 1 && series.name.cadence != Cadence::None)
                || series.name.role == Role::UserRule
                || series.name.measure() != Measure::Other
        };
        self.series.iter().any(is_metric)
    }

    fn looks_like_a_log(&self) -> bool {
        let has_time = |process: &ProcessStats| process.last_time.is_some();
        self.has_metrics()
            || self.processes.iter().any(has_time)
            || self.events.has(EventKind::shows_log)
    }
}
