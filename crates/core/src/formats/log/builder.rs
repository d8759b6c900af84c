//! Files what a line says under its speaker and its series.

use joblens_report::text::printable;
use rustc_hash::FxHashMap;

use super::catalog::{EventKind, catalog};
use super::events::Event;
use super::layout::{Cadence, Field, Phase, Role, says_evaluation};
use super::metrics_table::MetricsTable;
use super::prefix::ProcessId;
use super::samples::Point;
use super::series::{MetricKey, Series};
use super::shapes::Shape;
use super::{Log, MAX_SERIES, ProcessStats};
use crate::common::words::words;
use crate::source::{LONGEST_SOURCE, Line, Problems, for_report, lossy, quoted_string};

pub(super) const LONGEST_QUOTE: usize = 400;
/// Past this many, further prefixes are taken for no prefix.
const MAX_SPEAKERS: usize = 65_536;

/// The log so far, with the indexes that find a line's place in it.
pub(super) struct LogBuilder {
    pub log: Log,
    processes: FxHashMap<ProcessId, usize>,
    latest_voice: usize,
    series: FxHashMap<(MetricKey, usize), usize>,
}

impl LogBuilder {
    pub(super) fn new(log: Log) -> Self {
        Self {
            log,
            processes: FxHashMap::default(),
            latest_voice: 0,
            series: FxHashMap::default(),
        }
    }

    #[inline(always)]
    pub(super) fn process(&mut self, process_id: ProcessId<&[u8]>) -> usize {
        // An empty host is told by its length, which saves a call for most lines.
        let is_same = |latest: &ProcessId| {
            latest.with_host(latest.host.len()) == process_id.with_host(process_id.host.len())
                && (process_id.host.is_empty() || latest.host.as_bytes() == process_id.host)
        };
        if !self
            .log
            .processes
            .get(self.latest_voice)
            .is_some_and(|latest| is_same(&latest.process_id))
        {
            self.latest_voice = self.look_up_voice(process_id);
        }
        self.latest_voice
    }

    fn look_up_voice(&mut self, process_id: ProcessId<&[u8]>) -> usize {
        let mut process_id = process_id.with_host(lossy(process_id.host).into_owned());
        if self.processes.len() >= MAX_SPEAKERS && !self.processes.contains_key(&process_id) {
            process_id = ProcessId::default();
        }
        *self
            .processes
            .entry(process_id)
            .or_insert_with_key(|process_id| {
                self.log
                    .processes
                    .push(ProcessStats::new(process_id.clone()));
                self.log.processes.len() - 1
            })
    }

    /// Most events give way to later ones, so only now are their texts made fit for a report.
    pub(super) fn finish(mut self) -> Log {
        self.log
            .events
            .texts()
            .for_each(|text| *text = for_report(text.as_bytes(), LONGEST_QUOTE));
        self.log
    }

    fn series_of(&mut self, field: &Field, process: usize, bar_length: u64) -> Option<usize> {
        let name = MetricKey {
            label: printable(&field.label),
            unit: printable(&field.unit),
            role: field.role,
            phase: field.phase,
            cadence: field.cadence,
            bar_length: if field.role == Role::Bar {
                bar_length
            } else {
                0
            },
        };
        let key = (name, process);
        if let Some(&index) = self.series.get(&key) {
            return Some(index);
        }
        if self.log.series.len() >= MAX_SERIES {
            self.log.has_too_many_series = true;
            return None;
        }
        let detail = self.log.plan.detail;
        let is_minor = key.0.is_minor();
        let process_id = self.log.processes[process].process_id.clone();
        self.log.series.push(Series::new(
            key.0.clone(),
            process_id,
            if is_minor { detail.minor } else { detail.major },
        ));
        self.series.insert(key, self.log.series.len() - 1);
        Some(self.log.series.len() - 1)
    }

    /// For a value that no shape stands for.
    pub(super) fn add_named(&mut self, field: Field, process: usize, point: Point) {
        let cadence = match (point.step.is_finite(), point.epoch.is_finite()) {
            (true, _) => Cadence::Step,
            (false, true) => Cadence::Epoch,
            (false, false) => Cadence::None,
        };
        if let Some(index) = self.series_of(&Field { cadence, ..field }, process, 0) {
            self.log.series[index].push(point, false, self.log.size);
        }
    }

    pub(super) fn add_row(&mut self, table: &MetricsTable, line: Line, problems: &mut Problems) {
        match table.row(line.offset, line.text) {
            Ok(Some(row)) => {
                let process = self.process(ProcessId::default());
                self.log.processes[process].record_line(
                    line,
                    &line.text[..line.text.len().min(LONGEST_QUOTE)],
                    row.time,
                    true,
                );
                for (label, value) in row.values {
                    let is_evaluation =
                        says_evaluation(&words(&label).join(" ").replace('/', " ")) == Some(true);
                    let phase = if is_evaluation {
                        Phase::Evaluation
                    } else {
                        Phase::Train
                    };
                    let point = Point {
                        offset: line.offset,
                        line: line.number,
                        step: row.step,
                        epoch: row.epoch as f32,
                        time: row.time,
                        value,
                    };
                    self.add_named(
                        Field {
                            label,
                            phase,
                            ..Field::default()
                        },
                        process,
                        point,
                    );
                }
            }
            Ok(None) => {}
            Err(reason) => problems.at_line(line.number, || {
                format!("skipped, as {reason}: {}", quoted_string(line.text))
            }),
        }
    }

    pub(super) fn add_values(
        &mut self,
        shape: &mut Shape,
        values: &[f64],
        line: Line,
        process: usize,
        time: f64,
        may_be_cut: bool,
    ) {
        let layout = &shape.layout;
        let value_at = |slot: Option<usize>| slot.map_or(f64::NAN, |slot| values[slot]);
        let (steps_planned, epochs_planned) = (
            value_at(layout.steps_planned),
            value_at(layout.epochs_planned),
        );
        let bar_length = if layout.bar_elapsed.is_some() {
            steps_planned as u64
        } else {
            0
        };
        let targets = shape
            .series
            .entry((process, bar_length))
            .or_insert_with(|| {
                layout
                    .fields
                    .iter()
                    .map(|field| self.series_of(field, process, bar_length))
                    .collect()
            });
        let (step, epoch) = (value_at(layout.step), value_at(layout.epoch) as f32);
        for (field, target) in layout.fields.iter().zip(targets) {
            let Some(series) = target.map(|index| &mut self.log.series[index]) else {
                continue;
            };
            let mut point = Point {
                offset: line.offset,
                line: line.number,
                step,
                epoch,
                time,
                value: values[field.slot] * field.factor,
            };
            if field.role == Role::Bar {
                point.time = value_at(layout.bar_elapsed);
                point.value = if field.is_inverse {
                    point.value.recip()
                } else {
                    point.value
                };
                if !point.value.is_normal() {
                    continue;
                }
                series.inverse_votes += if field.is_inverse { 1 } else { -1 };
            } else if field.cadence == Cadence::None {
                point.step = f64::NAN;
            }
            if may_be_cut && field.slot + 1 == values.len() {
                self.log
                    .doubtful
                    .push((series.name.clone(), series.process_id.clone(), point));
                continue;
            }
            (series.steps_planned, series.epochs_planned) = (steps_planned, epochs_planned);
            series.push(
                point,
                layout.bar_elapsed.is_some() && field.cadence == Cadence::Step,
                self.log.size,
            );
        }
    }

    pub(super) fn add_events(
        &mut self,
        cues: &[usize],
        line: Line,
        process: usize,
        time: f64,
        problems: &mut Problems,
    ) {
        let mut has_failure = false;
        for &index in cues {
            let cue = &catalog().cues[index];
            // Failure signatures stand in order of precedence, and a line is one failure at most.
            if (has_failure && cue.kind.is_some()) || self.log.plan.markers.replaces(cue.means) {
                continue;
            }
            let Some(found) = cue.confirm(line.text) else {
                continue;
            };
            if cue.means == EventKind::PassMetrics {
                self.log.passes.read(line, problems);
            }
            has_failure |= cue.kind.is_some();
            let group = |name| {
                found
                    .as_ref()?
                    .name(name)
                    .map(|group| lossy(group.as_bytes()))
            };
            let start = found
                .as_ref()
                .and_then(|found| found.get(0))
                .map_or(0, |whole| whole.start());
            let start = if start > LONGEST_QUOTE / 2 {
                start - 60
            } else {
                0
            };

            self.log.events.push(Event {
                rank: group("rank").and_then(|rank| rank.parse().ok()),
                number: group("number").and_then(|number| number.replace(',', "").parse().ok()),
                host: group("host").map(|host| for_report(host.as_bytes(), 64)),
                ..self.event(
                    index,
                    Line {
                        text: &line.text[start..],
                        ..line
                    },
                    process,
                    time,
                )
            });
        }
    }

    pub(super) fn event(&self, cue: usize, line: Line, process: usize, time: f64) -> Event {
        Event {
            cue,
            process_id: self.log.processes[process].process_id.clone(),
            offset: line.offset,
            line: line.number,
            time,
            text: lossy(&line.text[..line.text.len().min(LONGEST_SOURCE)]).into(),
            rank: None,
            number: None,
            host: None,
        }
    }
}
