//! Turns the lines of a log, or of one range of it, into facts that need no context.

use joblens_report::text::printable;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::catalog::catalog;
use super::events::Event;
use super::layout::{Cadence, Field, Role};
use super::measure::Measure;
use super::prefix::{self, Speaker};
use super::samples::Point;
use super::series::{Name, Series};
use super::shapes::{Shape, Shapes};
use super::{Log, MOST_SERIES, Voice};
use crate::source::{Line, Problems, for_report, lossy};

const LONGEST_QUOTE: usize = 400;
/// Past this many, further prefixes are taken for no prefix.
const MOST_SPEAKERS: usize = 65_536;

/// How many values of a series are kept before they pool.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Detail {
    /// Rates, times and losses.
    pub major: u64,
    pub minor: u64,
}

impl Detail {
    pub(crate) const FULL: Self = Self { major: 1 << 15, minor: 1 << 12 };
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Plan {
    /// The name or the user says that this is a log, whatever is found in it.
    pub(super) is_certain: bool,
    with_tasks: bool,
    detail: Detail,
}

impl Plan {
    pub(crate) fn new(head: &[&[u8]], is_certain: bool, detail: Detail) -> Self {
        // Tasks repeat; a number that only ever grows counts steps.
        let numbers: Vec<u32> = head.iter().filter_map(|line| prefix::task(line)).map(|(number, _)| number).collect();
        let counts_steps = numbers.len() >= 3 && numbers.is_sorted_by(|a, b| a < b);
        Self { is_certain, with_tasks: !counts_steps, detail }
    }
}

pub(crate) struct Reader {
    shapes: Shapes,
    values: Vec<f64>,
    joined: Vec<u8>,
    facts: Facts,
}

/// The log so far, with the indexes that find a line's place in it.
struct Facts {
    log: Log,
    voices: FxHashMap<Speaker, usize>,
    latest_voice: usize,
    series: FxHashMap<(Name, usize), usize>,
}

impl Reader {
    pub(crate) fn new(plan: &Plan, size: Option<u64>) -> Self {
        let log = Log::new(plan.clone(), size.unwrap_or(0));
        let facts = Facts { log, voices: FxHashMap::default(), latest_voice: 0, series: FxHashMap::default() };
        Self { shapes: Shapes::default(), values: Vec::new(), joined: Vec::new(), facts }
    }

    pub(crate) fn line(&mut self, line: Line, _: &mut Problems) {
        let prefix::Prefixed { mut speaker, date, mut body } = prefix::split(line.text, self.facts.log.plan.with_tasks);
        if !date.is_empty() {
            self.joined = [date, b" ", body].concat();
            body = &self.joined;
        }
        let shape = self.shapes.of(body, &mut self.values);
        speaker.rank = speaker.rank.or(shape.layout.rank.map(|slot| self.values[slot] as u32));
        let voice = self.facts.voice(speaker);
        let time = shape.layout.stamp.map_or(f64::NAN, |stamp| stamp.read(&self.values));
        if shape.has_words {
            self.facts.log.voices[voice].hear(line, &body[..body.len().min(LONGEST_QUOTE)], time);
        }
        if !shape.layout.fields.is_empty() {
            let may_be_cut = !line.ended && body.last().is_some_and(|last| last.is_ascii_digit() || *last == b'.');
            self.facts.add_values(shape, &self.values, line, voice, time, may_be_cut);
        }
        if !shape.cues.is_empty() {
            self.facts.add_events(&shape.cues, Line { text: body, ..line }, voice, time);
        }
    }

    pub(crate) fn finish(self) -> Box<Log> {
        Box::new(Log { formats: self.shapes.formats, ..self.facts.log })
    }
}

impl Facts {
    fn voice(&mut self, speaker: Speaker<&[u8]>) -> usize {
        let latest = self.log.voices.get(self.latest_voice).map(|voice| &voice.speaker);
        if latest.is_none_or(|latest| latest.with_host(latest.host.as_bytes()) != speaker) {
            let mut speaker = speaker.with_host(lossy(speaker.host).into_owned());
            if self.voices.len() >= MOST_SPEAKERS && !self.voices.contains_key(&speaker) {
                speaker = Speaker::default();
            }
            self.latest_voice = *self.voices.entry(speaker).or_insert_with_key(|speaker| {
                self.log.voices.push(Voice::new(speaker.clone()));
                self.log.voices.len() - 1
            });
        }
        self.latest_voice
    }

    fn series_of(&mut self, field: &Field, voice: usize, bar_length: u64) -> Option<usize> {
        let name = Name {
            label: printable(&field.label),
            unit: field.unit.clone(),
            role: field.role,
            phase: field.phase,
            cadence: field.cadence,
            bar_length: if field.role == Role::Bar { bar_length } else { 0 },
        };
        let key = (name, voice);
        if let Some(&index) = self.series.get(&key) {
            return Some(index);
        }
        if self.log.series.len() >= MOST_SERIES {
            self.log.has_too_many_series = true;
            return None;
        }
        let detail = self.log.plan.detail;
        let is_minor = key.0.role == Role::Value && key.0.measure() == Measure::Other;
        let speaker = self.log.voices[voice].speaker.clone();
        self.log.series.push(Series::new(key.0.clone(), speaker, if is_minor { detail.minor } else { detail.major }));
        self.series.insert(key, self.log.series.len() - 1);
        Some(self.log.series.len() - 1)
    }

    fn add_values(&mut self, shape: &mut Shape, values: &[f64], line: Line, voice: usize, time: f64, may_be_cut: bool) {
        let layout = &shape.layout;
        let value_at = |slot: Option<usize>| slot.map_or(f64::NAN, |slot| values[slot]);
        let (steps_planned, epochs_planned) = (value_at(layout.steps_planned), value_at(layout.epochs_planned));
        let bar_length = if layout.bar_elapsed.is_some() { steps_planned as u64 } else { 0 };
        let targets = shape
            .series
            .entry((voice, bar_length))
            .or_insert_with(|| layout.fields.iter().map(|field| self.series_of(field, voice, bar_length)).collect());
        let (step, epoch) = (value_at(layout.step), value_at(layout.epoch) as f32);
        for (field, target) in layout.fields.iter().zip(targets) {
            let Some(series) = target.map(|index| &mut self.log.series[index]) else { continue };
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
                point.value = if field.is_inverse { point.value.recip() } else { point.value };
                if !point.value.is_normal() {
                    continue;
                }
                series.inverse_votes += if field.is_inverse { 1 } else { -1 };
            } else if field.cadence == Cadence::None {
                point.step = f64::NAN;
            }
            if may_be_cut && field.slot + 1 == values.len() {
                self.log.doubtful.push((series.name.clone(), series.speaker.clone(), point));
                continue;
            }
            (series.steps_planned, series.epochs_planned) = (steps_planned, epochs_planned);
            series.push(point, layout.bar_elapsed.is_some() && field.cadence == Cadence::Step, self.log.size);
        }
    }

    fn add_events(&mut self, cues: &[usize], line: Line, voice: usize, time: f64) {
        let mut has_failure = false;
        for &index in cues {
            let cue = &catalog().cues[index];
            // Failure signatures stand in order of precedence, and a line is one failure at most.
            if has_failure && cue.kind.is_some() {
                continue;
            }
            let Some(found) = cue.confirm(line.text) else { continue };
            has_failure |= cue.kind.is_some();
            let group = |name| found.as_ref()?.name(name).map(|group| lossy(group.as_bytes()));
            let start = found.as_ref().and_then(|found| found.get(0)).map_or(0, |whole| whole.start());
            let start = if start > LONGEST_QUOTE / 2 { start - 60 } else { 0 };

            self.log.events.push(Event {
                cue: index,
                speaker: self.log.voices[voice].speaker.clone(),
                offset: line.offset,
                line: line.number,
                time,
                text: for_report(&line.text[start..], LONGEST_QUOTE),
                rank: group("rank").and_then(|rank| rank.parse().ok()),
                number: group("number").and_then(|number| number.replace(',', "").parse().ok()),
            });
        }
    }
}
