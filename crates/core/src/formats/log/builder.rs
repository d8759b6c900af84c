//! Collects what the lines of a log say, by process and by series.
//!
//! The builder owns its parts outright, so that adding a value costs no atomic operation. They go
//! behind `Arc`s only when it becomes a [`Log`].

use std::collections::BTreeSet;
use std::sync::Arc;

use joblens_report::share::Secrets;
use rustc_hash::FxHashMap;

use super::arguments::Arguments;
use super::catalog::{EventKind, EventMatch, catalog};
use super::content::{Log, MAX_PROCESSES, MAX_SERIES, UnfinishedValue};
use super::events::{Event, Events};
use super::landmarks::Landmarks;
use super::layout::value_at;
use super::plan::Plan;
use super::prefix::ProcessId;
use super::processes::{Clock, ProcessStats};
use super::samples::Point;
use super::series::{Cadence, MetricKey, Role, Series};
use super::shapes::{Shape, TemplateUse};
use super::templates::{LineTemplates, template_of};
use crate::common::host_list::{self, MAX_LIST_LENGTH};
use crate::formats::pass_metrics::MetricLines;
use crate::source::{Line, MAX_REPORTED_BYTES, Problem, Problems, for_report, lossy};

/// This much of a line is kept for quoting.
const MAX_QUOTE_LENGTH: usize = 400;

/// The quote of a match that stands far into its line begins this many bytes before the match.
const BYTES_BEFORE_MATCH: usize = 60;

/// This much of a host's name is kept.
const MAX_HOST_LENGTH: usize = 64;

/// A line, with who printed it and when.
pub(super) struct LineContext<'a> {
    pub line: Line<'a>,
    /// The line's text without its prefixes.
    pub body: &'a [u8],
    /// The position of the process that printed it.
    pub process: usize,
    /// It is NaN if the line has no time.
    pub time: f64,
}

impl LineContext<'_> {
    /// A value on this line.
    #[inline(always)]
    pub(super) fn point(&self, step: f64, epoch: f64, value: f64) -> Point {
        Point {
            offset: self.line.offset,
            line: self.line.number,
            step,
            total: f32::NAN,
            epoch: epoch as f32,
            time: self.time,
            value,
        }
    }

    #[inline(always)]
    fn is_indented(&self) -> bool {
        self.body.first().is_none_or(u8::is_ascii_whitespace)
    }

    /// Whether the writer may have been stopped inside the last number.
    #[inline(always)]
    fn may_end_inside_number(&self) -> bool {
        !self.line.ended && matches!(self.body.last(), Some(b'0'..=b'9' | b'.'))
    }
}

/// The log so far, with the indexes that find a line's place in it.
pub(super) struct LogBuilder<'a> {
    plan: &'a Plan,
    /// The file's size, or 0 if that is not known.
    size: u64,
    processes: Vec<ProcessStats>,
    process_positions: FxHashMap<ProcessId, usize>,
    /// For each process, whether its next line that is not indented may end a traceback. That holds
    /// at first too, since a range may begin inside one.
    may_raise: Vec<bool>,
    /// The position of the process that printed the previous line.
    latest_process: usize,
    series: Vec<Series>,
    /// The position of each series, by its key and the position of its process.
    series_positions: FxHashMap<(MetricKey, usize), usize>,
    has_too_many_series: bool,
    unfinished_values: Vec<UnfinishedValue>,
    events: Events,
    landmarks: Landmarks,
    passes: MetricLines,
    arguments: Arguments,
    templates: LineTemplates,
    first_line: Option<Vec<u8>>,
    secrets: Secrets,
}

impl<'a> LogBuilder<'a> {
    pub(super) fn new(plan: &'a Plan, size: u64) -> Self {
        Self {
            plan,
            size,
            processes: Vec::new(),
            process_positions: FxHashMap::default(),
            may_raise: Vec::new(),
            latest_process: 0,
            series: Vec::new(),
            series_positions: FxHashMap::default(),
            has_too_many_series: false,
            unfinished_values: Vec::new(),
            events: Events::default(),
            landmarks: Landmarks::default(),
            passes: MetricLines::default(),
            arguments: Arguments::default(),
            templates: LineTemplates::default(),
            first_line: None,
            secrets: Secrets::default(),
        }
    }

    pub(super) fn finish(mut self, frameworks: BTreeSet<usize>) -> Log {
        // Later events replace most earlier ones, so only those that are left are redacted.
        for event in self.events.iter_mut() {
            self.secrets.learn_from(&event.text);
            event.text = for_report(event.text.as_bytes(), MAX_QUOTE_LENGTH);
        }
        let mut series: Vec<_> = self.series.into_iter().map(Arc::new).collect();
        // `collect` reuses the far larger buffer of the plain series.
        series.shrink_to_fit();
        let mut log = Log {
            is_certain: self.plan.is_certain,
            is_metrics_table: self.plan.table.is_some() || self.plan.tracker.is_some(),
            tracked: None,
            has_local_dates: self.plan.has_local_dates,
            size: self.size,
            series,
            events: Arc::new(self.events),
            landmarks: Arc::new(self.landmarks),
            passes: self.passes,
            arguments: Arc::new(self.arguments),
            processes: Arc::new(self.processes),
            templates: Arc::new(self.templates),
            first_line: self.first_line,
            frameworks,
            unfinished_values: self.unfinished_values,
            has_too_many_series: self.has_too_many_series,
            secrets: self.secrets,
        };
        log.redact();
        log
    }

    /// The position of a process, which is added if it is new.
    #[inline(always)]
    pub(super) fn process_position(&mut self, process_id: ProcessId<&[u8]>) -> usize {
        let latest = self.processes.get(self.latest_process);
        if !latest.is_some_and(|latest| process_id.is_same_as(&latest.process_id)) {
            self.latest_process = self.find_or_add_process(process_id);
        }
        self.latest_process
    }

    fn find_or_add_process(&mut self, process_id: ProcessId<&[u8]>) -> usize {
        let mut process_id = process_id.with_host(lossy(process_id.host).into_owned());
        let positions = &mut self.process_positions;
        if positions.len() >= MAX_PROCESSES && !positions.contains_key(&process_id) {
            process_id = ProcessId::default();
        }
        *positions.entry(process_id).or_insert_with_key(|new| {
            self.processes.push(ProcessStats::new(new.clone()));
            self.may_raise.push(true);
            self.processes.len() - 1
        })
    }

    /// Counts a line for the process that printed it.
    #[inline(always)]
    pub(super) fn record_line(&mut self, context: &LineContext, clock: Clock) {
        let text = start_of(context.body, MAX_QUOTE_LENGTH);
        self.processes[context.process].record_line(context.line, text, context.time, clock);
    }

    /// Records that the line's process printed the template of this shape.
    #[inline(always)]
    pub(super) fn record_template(&mut self, shape: &mut Shape, context: &LineContext) {
        let position = match shape.template {
            Some(known) if known.last_process == context.process => return,
            Some(known) => known.position,
            None => self.add_template(&shape.skeleton, context),
        };
        if let Some(position) = position {
            let line = context.line.number;
            self.templates.record(position, context.process, line);
        }
        shape.template = Some(TemplateUse {
            position,
            last_process: context.process,
        });
    }

    #[inline(never)]
    fn add_template(&mut self, skeleton: &[u8], context: &LineContext) -> Option<usize> {
        if self.first_line.is_none() {
            self.first_line = Some(start_of(context.line.text, MAX_QUOTE_LENGTH).to_vec());
        }
        if self.templates.is_full {
            return self.templates.find_or_add(&template_of(skeleton));
        }
        // A template has no digits, so a secret must be found while its line is still here.
        let line = lossy(start_of(context.body, MAX_REPORTED_BYTES));
        let safe = self.secrets.redacted_line(&line);
        if safe == line {
            return self.templates.find_or_add(&template_of(skeleton));
        }
        self.secrets.learn_from(&line);
        self.templates.find_or_add(&template_of(safe.as_bytes()))
    }

    /// Records a line that is like the log's opening line at `position`.
    pub(super) fn add_opening(&mut self, position: usize, context: &LineContext) {
        self.landmarks.add_opening(position, context.line.offset);
    }

    pub(super) fn add_arguments(&mut self, context: &LineContext) {
        self.arguments.read(context.body, context.line.number);
    }

    /// Adds a setting that a tracker recorded.
    pub(super) fn set_argument(&mut self, name: &str, value: &str, line: u64) {
        self.secrets.learn_from(&format!("{name}={value}"));
        self.arguments.set(name, value, line);
    }

    /// The position of a series, or `None` if it is new and there is no room for it.
    fn find_or_add_series(&mut self, key: MetricKey, process: usize) -> Option<usize> {
        let identity = (key, process);
        if let Some(&position) = self.series_positions.get(&identity) {
            return Some(position);
        }
        let position = self.series.len();
        if position >= MAX_SERIES {
            self.has_too_many_series = true;
            return None;
        }
        let key = identity.0.clone();
        let capacity = self.plan.detail.capacity_for(&key);
        let process_id = self.processes[process].process_id.clone();
        self.series.push(Series::new(key, process_id, capacity));
        self.series_positions.insert(identity, position);
        Some(position)
    }

    /// Adds a value that a rule or a table gave.
    pub(super) fn add_point(&mut self, key: MetricKey, process: usize, point: Point) {
        let position = self.series_for(key, process, &point);
        self.add_to_series(position, point);
    }

    /// The position of the series that takes such a point, if there is room for it.
    pub(super) fn series_for(
        &mut self,
        mut key: MetricKey,
        process: usize,
        point: &Point,
    ) -> Option<usize> {
        key.cadence = point.cadence();
        self.find_or_add_series(key, process)
    }

    pub(super) fn add_to_series(&mut self, position: Option<usize>, point: Point) {
        if let Some(position) = position {
            self.series[position].push(point, self.size);
        }
    }

    /// The labels of all series so far.
    pub(super) fn labels(&self) -> impl Iterator<Item = &str> {
        self.series.iter().map(|series| series.name.label.as_str())
    }

    /// Adds the value of each of the shape's fields. `values` are the numbers of the line.
    pub(super) fn add_values(&mut self, shape: &mut Shape, values: &[f64], context: &LineContext) {
        let layout = &shape.layout;
        let step = value_at(values, layout.step) * layout.step_factor;
        let epoch = value_at(values, layout.epoch);
        let steps_planned = value_at(values, layout.steps_planned) * layout.total_factor;
        let epochs_planned = value_at(values, layout.epochs_planned);
        let is_bar = layout.bar_elapsed.is_some();
        let bar_length = if is_bar { steps_planned as u64 } else { 0 };
        let may_be_cut = context.may_end_inside_number();

        let cached = shape.series.entry((context.process, bar_length));
        let positions = cached.or_insert_with(|| {
            let keys = layout.fields.iter().map(|field| field.key(bar_length));
            keys.map(|key| {
                let position = self.find_or_add_series(key, context.process)?;
                let wording = &mut self.series[position].wording;
                *wording = wording.with(layout.wording);
                Some(position)
            })
            .collect()
        });
        if shape.may_be_training_step {
            self.landmarks.latest_step = Some(step);
        }
        for (field, position) in layout.fields.iter().zip(positions) {
            let Some(position) = *position else {
                continue;
            };
            let series = &mut self.series[position];
            let mut point = context.point(step, epoch, values[field.slot] * field.factor);
            point.total = steps_planned as f32;
            if field.role == Role::Bar {
                point.time = value_at(values, layout.bar_elapsed);
                if field.is_bar_rate {
                    point.value = point.value.recip();
                } else if field.is_bar_time {
                    point.value /= step;
                }
                if !point.value.is_normal() {
                    continue;
                }
                series.rate_unit_lead += if field.is_bar_rate { 1 } else { -1 };
            } else if field.cadence == Cadence::None {
                point.step = f64::NAN;
                point.total = f32::NAN;
            }
            if may_be_cut && field.slot + 1 == values.len() {
                self.unfinished_values.push(UnfinishedValue {
                    key: series.name.clone(),
                    process_id: series.process_id.clone(),
                    point,
                });
                continue;
            }
            series.steps_planned = steps_planned;
            series.epochs_planned = epochs_planned;
            if is_bar && field.cadence == Cadence::Step {
                series.push_drawing(point, self.size);
            } else {
                series.push(point, self.size);
            }
        }
    }

    /// Adds an event for each of these patterns that the line matches.
    pub(super) fn add_events(
        &mut self,
        patterns: &[usize],
        context: &LineContext,
        problems: &mut Problems,
    ) {
        // Patterns of failures stand in order of precedence, and a line is one failure at most.
        let mut has_failure = false;
        for &position in patterns {
            let pattern = &catalog().events[position];
            let is_failure = pattern.kind.is_some();
            if (is_failure && has_failure) || self.plan.markers.replaces(pattern.means) {
                continue;
            }
            let Some(found) = pattern.find(context.body) else {
                continue;
            };
            has_failure |= is_failure;
            if pattern.means == EventKind::PassMetrics {
                let without_prefixes = Line {
                    text: context.body,
                    ..context.line
                };
                self.passes.read(without_prefixes, problems);
            }
            if matches!(pattern.means, EventKind::SaveStart | EventKind::SaveEnd) {
                self.landmarks.add_save(context.line.offset);
            }
            if pattern.means == EventKind::Frame {
                self.may_raise[context.process] = true;
            } else if is_failure && !context.is_indented() {
                self.may_raise[context.process] = false;
            }
            let event = self.matched_event(position, &found, context);
            if let Some(excess) = found
                .group("host")
                .and_then(|list| host_list::excess(&list))
            {
                problems.at_line(context.line.number, || Problem::over_limit(excess));
            }
            self.events.push(event);
        }
    }

    /// Looks for an exception of any name on the line that follows a traceback's frames.
    #[inline(always)]
    pub(super) fn add_raised(&mut self, context: &LineContext) {
        if self.may_raise[context.process] && !context.is_indented() {
            self.may_raise[context.process] = false;
            self.add_if_raised(context);
        }
    }

    #[inline(never)]
    fn add_if_raised(&mut self, context: &LineContext) {
        let position = catalog().position_of(EventKind::Raised, None);
        // Nothing is above the file's first line.
        if context.line.offset > 0 && catalog().events[position].find(context.body).is_some() {
            let event = self.plain_event(position, context.body, context);
            self.events.push(event);
        }
    }

    /// Adds the event of a line that has one of the user's markers, or a tracker's end.
    pub(super) fn add_marker(&mut self, pattern: usize, context: &LineContext) {
        let event = self.plain_event(pattern, context.line.text, context);
        self.events.push(event);
    }

    fn matched_event(&self, pattern: usize, found: &EventMatch, context: &LineContext) -> Event {
        let quote_start = if found.start() > MAX_QUOTE_LENGTH / 2 {
            found.start() - BYTES_BEFORE_MATCH
        } else {
            0
        };
        let number = found.group("number").map(|number| number.replace(',', ""));
        let host = found.group("host");
        Event {
            rank: found.group("rank").and_then(|rank| rank.parse().ok()),
            number: number.and_then(|number| number.parse().ok()),
            host: host.map(|host| kept_host(&host)),
            ..self.plain_event(pattern, &context.body[quote_start..], context)
        }
    }

    fn plain_event(&self, pattern: usize, text: &[u8], context: &LineContext) -> Event {
        Event {
            pattern,
            process_id: self.processes[context.process].process_id.clone(),
            offset: context.line.offset,
            line: context.line.number,
            time: context.time,
            text: lossy(start_of(text, MAX_REPORTED_BYTES)).into(),
            rank: None,
            number: None,
            host: None,
        }
    }
}

/// What is kept of a host's name, or of a list such as `gpu[01-03,07]`.
fn kept_host(host: &str) -> String {
    let is_list = host.contains('[');
    let limit = if is_list {
        MAX_LIST_LENGTH
    } else {
        MAX_HOST_LENGTH
    };
    for_report(host.as_bytes(), limit)
}

#[inline(always)]
fn start_of(text: &[u8], max_length: usize) -> &[u8] {
    &text[..text.len().min(max_length)]
}
