//! The values of one run's series on an axis, with its saves and restarts.

use std::sync::Arc;

use joblens_report::chart::{Point, Source};
use joblens_report::settings::{MetricAxis, Smoothing};

use super::positions::{Along, Origin, Positions};
use super::{Member, Part};
use crate::analysis::Analysis;
use crate::analysis::learning::{Curve, Evaluation, Meaning, Ruler, Split, curves_of};
use crate::log_facts::AnalysedLog;
use crate::log_facts::step_axis::{StepAxis, StepUnit};
use crate::runs::Run;

/// A series as points, with the lines that they come from.
#[derive(Default)]
pub(crate) struct Track {
    pub points: Vec<Point>,
    pub sources: Vec<Source>,
    /// How many values the last point is the mean of.
    in_last: f64,
}

impl Track {
    /// Values at one place, such as those of a validation's batches, become their mean.
    fn push(&mut self, [x, y]: Point, path: &Arc<str>, line: u64) {
        if !y.is_finite() {
            return;
        }
        let source = self
            .sources
            .last_mut()
            .filter(|source| source.path == *path);
        match (self.points.last_mut(), source) {
            (Some([last_x, mean]), Some(_)) if *last_x == x => {
                self.in_last += 1.0;
                *mean += (y - *mean) / self.in_last;
                return;
            }
            (_, Some(source)) => source.lines.push(line),
            (_, None) => self.sources.push(Source {
                path: Arc::clone(path),
                lines: vec![line],
            }),
        }
        self.points.push([x, y]);
        self.in_last = 1.0;
    }

    /// Takes an exponential moving average, corrected for its start as TensorBoard's is.
    pub(crate) fn smooth(&mut self, smoothing: Smoothing) {
        let decay = match smoothing {
            Smoothing::None => return,
            Smoothing::Light => 0.6,
            Smoothing::Medium => 0.9,
            Smoothing::Heavy => 0.99,
        };
        let mut sum = 0.0;
        let mut weight = 0.0;
        for [_, value] in &mut self.points {
            sum = sum * decay + *value;
            weight = weight * decay + 1.0;
            *value = sum / weight;
        }
    }
}

/// What all tracks of one run need.
pub(crate) struct RunTracks<'a> {
    run: &'a Run,
    analysis: &'a Analysis,
    origin: Origin,
    /// The results that the verdict on learning rests on, which the charts must agree with.
    validations: Vec<Curve>,
}

impl<'a> RunTracks<'a> {
    pub(crate) fn new(run: &'a Run, analysis: &'a Analysis) -> Self {
        let first_time = |log: &Arc<AnalysedLog>| {
            let of_training = || Some(log.progress.as_ref()?.points().first()?.time);
            let start = log
                .identity
                .span
                .map(|span| span.start)
                .or_else(of_training);
            start.filter(|start| start.is_finite())
        };
        let origin = Origin {
            start: run.logs.iter().filter_map(first_time).reduce(f64::min),
            tokens_per_step: tokens_per_step(run, analysis),
        };
        Self {
            run,
            analysis,
            origin,
            validations: curves_of(run),
        }
    }

    /// It has no points if the logs do not say where on the axis its values lie.
    pub(crate) fn track(&self, member: &Member, along: Along) -> Track {
        let mut track = Track::default();
        match (along, self.validation_of(member)) {
            (Along::Axis(axis), Some(curve)) => self.add_validation(&mut track, curve, axis),
            (Along::Axis(axis), None) => {
                for part in &member.parts {
                    self.add_part(&mut track, part, axis);
                }
            }
            (Along::Entries, _) => {
                let mut entries = 0;
                for Part { log, metric } in &member.parts {
                    for (point, values) in metric.main().samples.iter() {
                        entries += values.count;
                        track.push([entries as f64, values.mean()], &log.path, point.line);
                    }
                }
            }
        }
        track
    }

    fn validation_of(&self, member: &Member) -> Option<&Curve> {
        let Part { log, metric } = member.parts[0];
        let name = Meaning::of(&metric.name.label).name();
        let is_same = |curve: &&Curve| {
            let has_line = |line| {
                let points = metric.main().samples.points();
                points
                    .binary_search_by_key(&line, |point| point.line)
                    .is_ok()
            };
            let first = &curve.evaluations[0];
            curve.meaning.split == member.split
                && curve.meaning.name() == name
                && (first.path != log.path || has_line(first.line))
        };
        self.validations
            .iter()
            .find(is_same)
            .filter(|_| member.split != Split::Training)
    }

    fn positions_in(&self, path: &str) -> Option<Positions<'a>> {
        let log = self.run.logs.iter().find(|log| &*log.path == path)?;
        Some(Positions::new(log, self.origin))
    }

    fn add_validation(&self, track: &mut Track, curve: &Curve, axis: MetricAxis) {
        for evaluations in curve.evaluations.chunk_by(|a, b| a.path == b.path) {
            let Some(positions) = self.positions_in(&evaluations[0].path) else {
                continue;
            };
            for evaluation in evaluations {
                let Evaluation { place, line, .. } = *evaluation;
                let step = place.step.or_else(|| positions.step_at(line));
                let epoch = place.epoch.filter(|_| axis == MetricAxis::Epoch);
                if let Some(x) = epoch.or_else(|| positions.on(axis, line, step, None)) {
                    track.push([x, evaluation.value], &evaluation.path, line);
                }
            }
        }
    }

    fn add_part(&self, track: &mut Track, &Part { log, metric }: &Part, axis: MetricAxis) {
        let series = metric.main();
        let points = series.samples.points();
        let positions = Positions::new(log, self.origin);
        let own_axis = StepAxis::of(series);
        let has_steps = own_axis.unit == StepUnit::Step;
        let progress = log
            .progress
            .as_ref()
            .filter(|progress| progress.counts_steps());
        // A table may hold its columns one after another, so that lines say nothing of order.
        let progress = progress.filter(|_| !(has_steps && log.log.is_metrics_table()));
        let counts_training = has_steps
            && progress.is_some_and(|progress| Ruler::new(progress).counts_training(points));
        for (index, (point, values)) in series.samples.iter().enumerate() {
            let step = match progress {
                None => has_steps.then(|| own_axis.steps[index]),
                Some(_) if counts_training => positions.stated_step(point),
                Some(_) => positions.step_at(point.line),
            };
            if let Some(x) = positions.on(axis, point.line, step, Some(point)) {
                track.push([x, values.mean()], &log.path, point.line);
            }
        }
    }

    /// Where the run saved whole checkpoints.
    pub(crate) fn saves(&self, axis: MetricAxis) -> Vec<f64> {
        let saves = &self.analysis.health.of(self.run.id).saves.all;
        let mut places = Vec::new();
        for saves in saves.chunk_by(|a, b| a.path == b.path) {
            let positions = self.positions_in(&saves[0].path);
            for save in saves.iter().filter(|save| save.is_whole()) {
                places.extend(match &positions {
                    Some(positions) => positions.on(axis, save.line, save.step, None),
                    None => save.step.filter(|_| axis == MetricAxis::Step),
                });
            }
        }
        places
    }

    /// Where each launch but the first began.
    pub(crate) fn restarts(&self, axis: MetricAxis) -> Vec<f64> {
        let mut places = Vec::new();
        for attempt in &self.run.attempts {
            let mut logs = attempt.logs.iter();
            let Some((log, progress)) = logs.find_map(|log| Some((log, log.progress.as_ref()?)))
            else {
                continue;
            };
            let positions = Positions::new(log, self.origin);
            for launch in &progress.step_axis.launches {
                let line = progress.points()[launch.start].line;
                places.push(positions.on(axis, line, positions.step_at(line), None));
            }
        }
        places.into_iter().skip(1).flatten().collect()
    }
}

/// The batch of all devices times the length of a sequence, if the settings give both.
fn tokens_per_step(run: &Run, analysis: &Analysis) -> Option<f64> {
    let configuration = analysis.comparisons.of_run(run.id)?;
    let batch = configuration
        .measured
        .batch
        .filter(|batch| batch.is_global)?;
    Some(configuration.step_shape.sequence_length? as f64 * batch.samples as f64)
}
