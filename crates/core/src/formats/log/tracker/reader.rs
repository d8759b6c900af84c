//! Adds a tracker's records to a log.

use std::sync::Arc;

use joblens_report::text;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Selection, Tracked, TrackerLayout};
use crate::common::pattern::pattern;
use crate::common::words::words;
use crate::formats::Source;
use crate::formats::log::builder::{LineContext, LogBuilder};
use crate::formats::log::catalog::{EventKind, FailureKind, catalog};
use crate::formats::log::layout::says_evaluation;
use crate::formats::log::processes::Clock;
use crate::formats::log::reader::frameworks_of_label;
use crate::formats::log::series::{Cadence, MetricKey};
use crate::formats::log::{Log, Phase, ProcessId};
use crate::source::trackers::listing::{Fate, Moment, Record, Tracker};
use crate::source::{Line, Problem, Problems, for_report, lossy, quoted};

/// The characters that are kept of a run's name, and of a metric's.
const MAX_NAME: usize = 200;
const MAX_SELECTIONS: usize = 100;
/// The results of one metric among which a repeated one is looked for.
const MAX_REMEMBERED_RESULTS: usize = 4096;
/// The metrics of which anything is remembered.
const MAX_LABELS: usize = 100_000;
const MILLISECONDS: f64 = 1e3;

pub(in crate::formats::log) fn read(
    layout: &TrackerLayout,
    builder: LogBuilder,
    source: &mut Source,
) -> Log {
    let mut reader = Reader {
        builder,
        tracked: Tracked {
            tracker: layout.tracker(),
            name: None,
            id: None,
            is_deleted: false,
            reached_step: None,
            selections: Vec::new(),
            steps_count_calls: false,
        },
        labels: FxHashMap::default(),
        planned_steps: f64::NAN,
        closing_step: None,
        is_of_keras: pattern!(r"(?:^|/)(?:train|validation)/[^/]*\.v2$")
            .is_match(source.path.as_bytes()),
    };
    source.for_each_line(|line, problems| {
        let text = lossy(line.text);
        let record = match layout {
            TrackerLayout::Listing(_) if line.offset == 0 => return,
            TrackerLayout::Listing(_) => Record::parse(&text),
            TrackerLayout::MlflowMetric { label, has_steps } => {
                mlflow_value(&text, label, *has_steps).filter(|_| line.ended)
            }
        };
        match record {
            Some(record) => reader.add(record, line, problems),
            None => problems.at_line(line.number, || {
                Problem::bad_record(text![
                    "skipped, as it is no whole value: ",
                    quoted(line.text)
                ])
            }),
        }
    });
    let frameworks = reader.builder.labels().flat_map(frameworks_of_label);
    let frameworks = frameworks.collect();
    Log {
        tracked: Some(Arc::new(reader.tracked)),
        ..reader.builder.finish(frameworks)
    }
}

fn mlflow_value<'a>(line: &str, label: &'a str, has_steps: bool) -> Option<Record<'a>> {
    let mut cells = line.split(' ');
    let milliseconds: i64 = cells.next()?.parse().ok()?;
    let value = cells.next()?.parse().ok()?;
    let step = match has_steps {
        true => cells.next()?.parse::<i64>().ok()? as f64,
        false => f64::NAN,
    };
    let moment = Moment {
        time: milliseconds as f64 / MILLISECONDS,
        step,
        epoch: f64::NAN,
    };
    Some(Record::Value {
        moment,
        label,
        value,
    })
}

/// The phase that the name of a metric in a table or a tracker states.
pub(in crate::formats::log) fn phase_of(label: &str) -> Phase {
    if says_evaluation(&words(label).join(" ").replace('/', " ")) {
        Phase::Evaluation
    } else {
        Phase::Train
    }
}

struct Reader<'a> {
    builder: LogBuilder<'a>,
    tracked: Tracked,
    labels: FxHashMap<String, Label>,
    planned_steps: f64,
    /// The step at which Hugging Face's Trainer logged its closing summary.
    closing_step: Option<f64>,
    /// Keras writes the epoch as the step of each metric whose name begins with `epoch_`.
    is_of_keras: bool,
}

/// A metric, with what is remembered of its values.
struct Label {
    key: MetricKey,
    /// The cadence of its last value, and the position of the series that took it.
    cadence: Option<Cadence>,
    series: Option<usize>,
    is_closing_summary: bool,
    last_step: f64,
    /// The bits of its values as floats, if it is a result of evaluation.
    results: FxHashSet<u32>,
}

impl Label {
    fn new(label: &str) -> Self {
        Self {
            key: MetricKey {
                label: for_report(label.as_bytes(), MAX_NAME),
                phase: phase_of(label),
                ..MetricKey::default()
            },
            cadence: None,
            series: None,
            is_closing_summary: matches!(label, "train_runtime" | "train/train_runtime"),
            last_step: f64::NAN,
            results: FxHashSet::default(),
        }
    }

    /// Takes a value, and tells whether it only evaluates the best model, which a job restored
    /// after training. That is logged at the last step, where it would hide overfitting.
    fn is_of_restored_model(&mut self, step: f64, value: f64, is_after_training: bool) -> bool {
        if self.key.phase != Phase::Evaluation {
            return false;
        }
        let bits = (value as f32).to_bits();
        let is_known = self.results.contains(&bits);
        if self.results.len() < MAX_REMEMBERED_RESULTS {
            self.results.insert(bits);
        }
        let is_same_step = std::mem::replace(&mut self.last_step, step) == step;
        (is_after_training && (is_known || is_same_step)) || (is_known && is_same_step)
    }
}

impl Reader<'_> {
    fn add(&mut self, record: Record, line: Line, problems: &mut Problems) {
        let tracked = &mut self.tracked;
        let safe = |text: &str| for_report(text.as_bytes(), MAX_NAME);
        match record {
            Record::Name("") => {}
            Record::Name(name) => tracked.name = Some(safe(name)),
            Record::Id(id) => {
                let is_plain = pattern!(r"^[\w.-]{1,64}$").is_match(id.as_bytes());
                tracked.id = is_plain.then(|| id.into());
            }
            Record::Deleted => tracked.is_deleted = true,
            Record::Setting { name, value } => self.builder.set_argument(name, value, line.number),
            Record::Selects { label, aim } if tracked.selections.len() < MAX_SELECTIONS => {
                let label = safe(label);
                tracked.selections.push(Selection { label, aim });
            }
            Record::Selects { .. } => {}
            Record::PlannedSteps(steps) => self.planned_steps = steps,
            Record::ReachedStep(step) => tracked.reached_step = Some(step),
            Record::StepsCountCalls => tracked.steps_count_calls = true,
            Record::Value {
                moment,
                label,
                value,
            } => self.add_value(moment, label, value, line),
            Record::End { fate, words } => self.add_end(fate, words, line),
            Record::Gap(reason) => problems.at_line(line.number, || Problem::damaged(safe(reason))),
        }
    }

    fn add_value(&mut self, moment: Moment, name: &str, value: f64, line: Line) {
        let context = LineContext {
            line,
            body: line.text,
            process: self.builder.process_position(ProcessId::default()),
            time: moment.time,
        };
        self.builder.record_line(&context, Clock::Unix);
        let has_room = self.labels.len() <= MAX_LABELS;
        let label = match self.labels.get_mut(name) {
            Some(known) => known,
            None if has_room => self.labels.entry(name.into()).or_insert(Label::new(name)),
            None => return,
        };
        let is_after_training = self.closing_step == Some(moment.step);
        if label.is_of_restored_model(moment.step, value, is_after_training) {
            return;
        }
        let mut point = match self.is_of_keras && name.starts_with("epoch_") {
            true => context.point(f64::NAN, moment.step, value),
            false => context.point(moment.step, moment.epoch, value),
        };
        point.total = self.planned_steps as f32;
        if label.cadence != Some(point.cadence()) {
            label.cadence = Some(point.cadence());
            label.series = self
                .builder
                .series_for(label.key.clone(), context.process, &point);
        }
        self.builder.add_to_series(label.series, point);
        if label.is_closing_summary {
            self.closing_step = Some(moment.step);
            // The other trackers have a status of their own, which also covers what comes later.
            if matches!(
                self.tracked.tracker,
                Tracker::Trainer | Tracker::TensorBoard
            ) {
                self.add_end(Fate::Finished, "the Trainer logged train_runtime", line);
            }
        }
    }

    /// The end is kept as the event that a log's line of the same meaning gives.
    fn add_end(&mut self, fate: Fate, words: &str, line: Line) {
        let catalog = catalog();
        let pattern = match fate {
            Fate::Finished => catalog.position_of_certain_end(),
            Fate::Failed => catalog.position_of(EventKind::Exit, Some(FailureKind::Exception)),
            Fate::Interrupted => catalog.position_of(EventKind::Stop, Some(FailureKind::Cancelled)),
        };
        let context = LineContext {
            line: Line {
                text: words.as_bytes(),
                ..line
            },
            body: words.as_bytes(),
            process: self.builder.process_position(ProcessId::default()),
            time: f64::NAN,
        };
        self.builder.add_marker(pattern, &context);
    }
}
