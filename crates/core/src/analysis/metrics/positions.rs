//! Says how far training had got at a line of a log: in steps, epochs, minutes or tokens.

use joblens_report::settings::MetricAxis;

use crate::common::clock;
use crate::common::words::{has_word, words};
use crate::formats::log::Point;
use crate::formats::log::measure::Measure;
use crate::log_facts::AnalysedLog;
use crate::log_facts::metrics::Metric;

const SECONDS_IN_MINUTE: f64 = 60.0;
/// With the word `tokens`, each of these names the count since the start of training.
const SO_FAR: [&str; 6] = ["consumed", "seen", "total", "trained", "processed", "num"];

/// What a chart's horizontal axis counts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Along {
    Axis(MetricAxis),
    /// The values themselves, in a log that counts nothing.
    Entries,
}

/// What is known of a whole run, by which its logs share one axis.
#[derive(Clone, Copy)]
pub(super) struct Origin {
    /// The run's first timestamp.
    pub start: Option<f64>,
    pub tokens_per_step: Option<f64>,
}

/// Places the lines of one log.
pub(super) struct Positions<'a> {
    log: &'a AnalysedLog,
    origin: Origin,
    tokens_so_far: Option<&'a [Point]>,
}

impl<'a> Positions<'a> {
    pub(super) fn new(log: &'a AnalysedLog, origin: Origin) -> Self {
        let tokens = log.metrics.iter().find(|metric| counts_tokens(metric));
        Self {
            log,
            origin,
            tokens_so_far: tokens.map(|metric| metric.main().samples.points()),
        }
    }

    /// The last line of training up to `line`, or else the first, with its index.
    fn training_at(&self, line: u64) -> Option<(usize, &'a Point)> {
        let points = self.log.progress.as_ref()?.points();
        let index = points
            .partition_point(|point| point.line <= line)
            .saturating_sub(1);
        Some((index, points.get(index)?))
    }

    /// The step of a line that states none of its own.
    pub(super) fn step_at(&self, line: u64) -> Option<f64> {
        let progress = self
            .log
            .progress
            .as_ref()
            .filter(|progress| progress.counts_steps())?;
        Some(progress.step_axis.steps[self.training_at(line)?.0])
    }

    /// A step that a line states, counted through the epochs as the training's steps are.
    pub(super) fn stated_step(&self, point: &Point) -> Option<f64> {
        let (_, before) = self.training_at(point.line)?;
        Some(self.step_at(point.line)? - before.step + point.step)
    }

    /// Where a line of this step lies. What it does not state is taken from the training before it.
    pub(super) fn on(
        &self,
        axis: MetricAxis,
        line: u64,
        step: Option<f64>,
        own: Option<&Point>,
    ) -> Option<f64> {
        let before = || self.training_at(line).map(|(_, point)| point);
        let stated = |field: fn(&Point) -> f64| {
            let of = |point: Option<&Point>| point.map(field).filter(|value| value.is_finite());
            of(own).or_else(|| of(before()))
        };
        let position = match axis {
            MetricAxis::Step => step?,
            MetricAxis::Epoch => stated(|point| point.epoch.into())?,
            MetricAxis::Time => {
                clock::between(self.origin.start?, stated(|point| point.time)?) / SECONDS_IN_MINUTE
            }
            MetricAxis::Tokens => match self.tokens_so_far {
                Some(counts) => {
                    counts[..counts.partition_point(|at| at.line <= line)]
                        .last()?
                        .value
                }
                None => step? * self.origin.tokens_per_step?,
            },
        };
        position.is_finite().then_some(position)
    }
}

fn counts_tokens(metric: &Metric) -> bool {
    let label = words(&metric.name.label);
    let rises = || {
        metric
            .main()
            .samples
            .points()
            .is_sorted_by(|a, b| a.value <= b.value || b.step < a.step)
    };
    metric.measure == Measure::Other
        && has_word(&label, &["tokens"])
        && (label.len() == 1 || has_word(&label, &SO_FAR))
        && metric.total.min < metric.total.max
        && rises()
}
