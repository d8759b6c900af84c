//! Turns the lines of a log, or of one range of it, into facts that need no context.

use joblens_report::Settings;
use joblens_report::rules::Rule;
use serde::{Deserialize, Serialize};

use super::arguments::START_OF_LOG;
use super::builder::{LONGEST_QUOTE, LogBuilder};
use super::layout::{Field, Role};
use super::markers::Markers;
use super::metrics_table::MetricsTable;
use super::samples::Point;
use super::shapes::Shapes;
use super::stamp::Stamp;
use super::templates::template_of;
use super::user_rules::Extractor;
use super::{Log, prefix};
use crate::source::{Line, Problems, quoted_string};

/// How many values of a series are kept before they pool.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Detail {
    /// Rates, times and losses.
    pub major: u64,
    pub minor: u64,
}

impl Detail {
    /// For the ranks of a large run that do not speak for it.
    pub(crate) const COARSE: Self = Self {
        major: 1 << 6,
        minor: 1 << 3,
    };
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Plan {
    /// The name or the user says that this is a log, whatever is found in it.
    pub(super) is_certain: bool,
    with_tasks: bool,
    pub(super) table: Option<MetricsTable>,
    /// As JSON, since a rule's optional fields need names.
    rules: String,
    pub(super) markers: Markers,
    pub(super) detail: Detail,
}

impl Plan {
    pub(crate) fn new(
        head: &[&[u8]],
        is_certain: bool,
        table: Option<MetricsTable>,
        settings: &Settings,
        detail: Detail,
    ) -> Self {
        // Tasks repeat; a number that only ever grows counts steps.
        let numbers: Vec<u32> = head
            .iter()
            .filter_map(|line| prefix::task(line))
            .map(|(number, _)| number)
            .collect();
        let counts_steps = numbers.len() >= 3 && numbers.is_sorted_by(|a, b| a < b);
        let (rules, markers) = (
            joblens_report::rules::to_text(&settings.rules),
            Markers::of(settings),
        );
        Self {
            is_certain,
            with_tasks: !counts_steps,
            table,
            rules,
            markers,
            detail,
        }
    }

    pub(crate) fn coarse(&self) -> Self {
        Self {
            detail: Detail::COARSE,
            ..self.clone()
        }
    }
}

pub(crate) struct Reader {
    shapes: Shapes,
    values: Vec<f64>,
    joined: Vec<u8>,
    table: Option<MetricsTable>,
    rules: Vec<(Rule, Result<Extractor, String>)>,
    facts: LogBuilder,
}

impl Reader {
    pub(crate) fn new(plan: &Plan, size: Option<u64>) -> Self {
        let facts = LogBuilder::new(Log::new(plan.clone(), size.unwrap_or(0)));
        let rules = joblens_report::rules::from_text(&plan.rules).unwrap_or_default();
        let rules = rules
            .into_iter()
            .map(|rule| (rule.clone(), Extractor::new(&rule)))
            .collect();
        Self {
            shapes: Shapes::default(),
            values: Vec::new(),
            joined: Vec::new(),
            table: plan.table.clone(),
            rules,
            facts,
        }
    }

    pub(crate) fn line(&mut self, line: Line, problems: &mut Problems) {
        if let Some(table) = &self.table {
            return self.facts.add_row(table, line, problems);
        }
        let prefix::Prefixed {
            mut process_id,
            date,
            mut body,
        } = prefix::split(line.text, self.facts.log.plan.with_tasks);
        if !date.is_empty() {
            self.joined = [date, b" ", body].concat();
            body = &self.joined;
        }
        let shape = self.shapes.of(body, &mut self.values);
        process_id.rank = process_id
            .rank
            .or(shape.layout.rank.map(|slot| self.values[slot] as u32));
        let process = self.facts.process(process_id);
        let time = shape
            .layout
            .stamp
            .map_or(f64::NAN, |stamp| stamp.read(&self.values));
        if shape.has_words {
            let log = &mut self.facts.log;
            if shape
                .entry
                .is_none_or(|(_, last_voice)| last_voice != process)
            {
                let look_up = || log.templates.position(&template_of(&shape.skeleton));
                let position = shape.entry.map_or_else(look_up, |(position, _)| position);
                position.inspect(|position| log.templates.note(*position, process, line.number));
                shape.entry = Some((position, process));
                log.first_line.get_or_insert_with(|| {
                    line.text[..line.text.len().min(LONGEST_QUOTE)].to_vec()
                });
            }
            self.facts.log.processes[process].record_line(
                line,
                &body[..body.len().min(LONGEST_QUOTE)],
                time,
                matches!(shape.layout.stamp, Some(Stamp::Unix { .. })),
            );
        }
        if !shape.layout.fields.is_empty() {
            let may_be_cut = !line.ended
                && body
                    .last()
                    .is_some_and(|last| last.is_ascii_digit() || *last == b'.');
            self.facts
                .add_values(shape, &self.values, line, process, time, may_be_cut);
        }
        if line.offset < START_OF_LOG
            && std::mem::take(&mut shape.is_new)
            && shape.layout.step.is_none()
        {
            self.facts.log.arguments.read(body, line.number);
        }
        for (rule, extractor) in &self.rules {
            match extractor
                .as_ref()
                .map(|extractor| extractor.value(line.text))
            {
                Ok(Some(value)) => {
                    let at = |slot: Option<usize>| slot.map_or(f64::NAN, |slot| self.values[slot]);
                    let point = Point {
                        offset: line.offset,
                        line: line.number,
                        step: at(shape.layout.step),
                        epoch: at(shape.layout.epoch) as f32,
                        time,
                        value,
                    };
                    let unit = rule.series_unit();
                    self.facts.add_named(
                        Field {
                            label: rule.label.clone(),
                            unit: unit.into(),
                            role: Role::UserRule,
                            ..Field::default()
                        },
                        process,
                        point,
                    );
                }
                Ok(None) => {}
                Err(reason) => problems.of_file(format!(
                    "the rule {} was not used: {reason}",
                    quoted_string(rule.label.as_bytes())
                )),
            }
        }
        for cue in self.facts.log.plan.markers.found_in(line.text) {
            let event = self.facts.event(cue, line, process, time);
            self.facts.log.events.push(event);
        }
        if !shape.cues.is_empty() {
            self.facts.add_events(
                &shape.cues,
                Line { text: body, ..line },
                process,
                time,
                problems,
            );
        }
    }

    pub(crate) fn finish(self) -> Box<Log> {
        Box::new(Log {
            formats: self.shapes.formats,
            ..self.facts.finish()
        })
    }
}
