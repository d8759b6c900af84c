//! The loop over the lines of a log, or of one range of it. Each line is read without the others.

use std::collections::BTreeSet;

use joblens_report::text;
use joblens_report::text::printable;

use super::arguments::MAX_ARGUMENT_OFFSET;
use super::builder::{LineContext, LogBuilder};
use super::content::Log;
use super::layout::{Layout, says_evaluation, value_at};
use super::metrics_table::{MetricsTable, Row};
use super::plan::Plan;
use super::prefix::{self, ProcessId};
use super::processes::Clock;
use super::series::{MetricKey, Phase, Role};
use super::shapes::Shapes;
use super::user_rules::{Extractor, UserRule};
use crate::common::words::words;
use crate::formats::Source;
use crate::source::{Line, Problem, Problems, quoted};

pub(super) fn read(plan: &Plan, source: &mut Source) -> Log {
    let mut builder = LogBuilder::new(plan, source.size.unwrap_or(0));
    if let Some(table) = &plan.table {
        source.for_each_line(|line, problems| read_row(table, line, &mut builder, problems));
        return builder.finish(BTreeSet::new());
    }
    let mut reader = LineReader {
        plan,
        rules: compile_rules(&plan.rules, &mut source.problems),
        shapes: Shapes::default(),
        values: Vec::new(),
        joined: Vec::new(),
        builder,
    };
    source.for_each_line(|line, problems| reader.read_line(line, problems));
    reader.builder.finish(reader.shapes.frameworks)
}

struct LineReader<'a> {
    plan: &'a Plan,
    rules: Vec<CompiledRule>,
    shapes: Shapes,
    /// A buffer for the numbers of the current line.
    values: Vec<f64>,
    /// A buffer for a line whose date stands before its prefix.
    joined: Vec<u8>,
    builder: LogBuilder<'a>,
}

impl LineReader<'_> {
    fn read_line(&mut self, line: Line, problems: &mut Problems) {
        let prefixed = prefix::split(line.text, self.plan.has_task_prefixes);
        let body = prefixed.dated_body(&mut self.joined);
        let shape = self.shapes.find_or_add(body, &mut self.values);
        let values = self.values.as_slice();
        let builder = &mut self.builder;

        let mut process_id = prefixed.process_id;
        if let (None, Some(slot)) = (process_id.rank, shape.layout.rank) {
            process_id.rank = Some(values[slot] as u32);
        }
        let stamp = shape.layout.stamp;
        let context = LineContext {
            line,
            body,
            process: builder.process_position(process_id),
            time: stamp.map_or(f64::NAN, |stamp| stamp.read(values)),
        };

        if shape.has_words {
            builder.record_template(shape, &context);
            let clock = stamp.map_or(Clock::Written, |stamp| stamp.clock());
            builder.record_line(&context, clock);
        }
        if !shape.layout.fields.is_empty() {
            builder.add_values(shape, values, &context);
        }
        if line.offset < MAX_ARGUMENT_OFFSET && !shape.is_searched {
            shape.is_searched = true;
            if shape.layout.step.is_none() {
                builder.add_arguments(&context);
            }
        }
        for rule in &self.rules {
            rule.apply(&shape.layout, values, &context, builder);
        }
        for pattern in self.plan.markers.found_in(line.text) {
            builder.add_marker(pattern, &context);
        }
        if !shape.event_patterns.is_empty() {
            builder.add_events(&shape.event_patterns, &context, problems);
        }
    }
}

/// One of the user's rules, ready for use.
struct CompiledRule {
    key: MetricKey,
    extractor: Extractor,
}

impl CompiledRule {
    fn apply(
        &self,
        layout: &Layout,
        values: &[f64],
        context: &LineContext,
        builder: &mut LogBuilder,
    ) {
        if let Some(value) = self.extractor.value(context.line.text) {
            let step = value_at(values, layout.step);
            let epoch = value_at(values, layout.epoch);
            let point = context.point(step, epoch, value);
            builder.add_point(self.key.clone(), context.process, point);
        }
    }
}

/// The rules that can be used. Each of the others is a problem.
fn compile_rules(rules: &[UserRule], problems: &mut Problems) -> Vec<CompiledRule> {
    let mut compiled = Vec::new();
    for rule in rules {
        let key = MetricKey {
            label: printable(&rule.label),
            unit: printable(&rule.unit),
            role: Role::UserRule,
            ..MetricKey::default()
        };
        match rule.compile() {
            Ok(extractor) => compiled.push(CompiledRule { key, extractor }),
            Err(reason) => problems.of_file(Problem::unsupported(text![
                "the rule ",
                quoted(rule.label.as_bytes()),
                format!(" was not used: {reason}"),
            ])),
        }
    }
    compiled
}

fn read_row(table: &MetricsTable, line: Line, builder: &mut LogBuilder, problems: &mut Problems) {
    match table.row(line.offset, line.text) {
        Ok(Some(row)) => add_row(row, line, builder),
        Ok(None) => {}
        Err(reason) => problems.at_line(line.number, || {
            Problem::bad_record(text![format!("skipped, as {reason}: "), quoted(line.text)])
        }),
    }
}

fn add_row(row: Row, line: Line, builder: &mut LogBuilder) {
    let context = LineContext {
        line,
        body: line.text,
        process: builder.process_position(ProcessId::default()),
        time: row.time,
    };
    builder.record_line(&context, Clock::Unix);
    for (label, value) in row.values {
        let phase = if says_evaluation(&words(&label).join(" ").replace('/', " ")) {
            Phase::Evaluation
        } else {
            Phase::Train
        };
        let key = MetricKey {
            label: printable(&label),
            phase,
            ..MetricKey::default()
        };
        let point = context.point(row.step, row.epoch, value);
        builder.add_point(key, context.process, point);
    }
}
