//! A log's series as the user sees them: one metric for all the processes that print it, under a
//! title of its own.

use std::cmp::Reverse;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::SeriesRef;
use crate::formats::log::measure::Measure;
use crate::formats::log::series::MetricKey;
use crate::formats::log::{Aggregate, Cadence, Phase, Role, Series};

/// A series with this percentage of the longest one's values may stand for its metric.
const MIN_PERCENT_OF_LONGEST: u64 = 90;

/// One labelled number of a log, from all the processes that print it.
pub(crate) struct Metric {
    /// The label, and what tells it from others of that label. Settings name a metric by it.
    pub title: String,
    pub name: MetricKey,
    pub measure: Measure,
    /// There is one for each process, in order of appearance.
    pub series: Vec<SeriesRef>,
    pub total: Aggregate,
}

impl Metric {
    /// Whether it is the result of nccl-tests, the one rate of bytes that is a job's work.
    pub(super) fn is_bus_bandwidth(&self) -> bool {
        self.name.label == "busbw"
    }

    /// The series that stands for the metric: that of the lowest rank among the longest ones.
    pub(crate) fn main(&self) -> &SeriesRef {
        let lengths = self.series.iter().map(|series| series.samples.len());
        let longest = lengths.max().unwrap_or(0);
        self.series
            .iter()
            .filter(|series| series.samples.len() * 100 >= longest * MIN_PERCENT_OF_LONGEST)
            .min_by_key(|series| (series.process_id.best_rank(), &series.process_id))
            .unwrap_or(&self.series[0])
    }

    /// Whether it is more than a setting. A setting is printed once, or else never changes and
    /// stands on lines without a step.
    pub(crate) fn is_series(&self) -> bool {
        self.main().samples.len() > 1
            && (self.name.cadence != Cadence::None
                || self.name.role == Role::UserRule
                || self.total.min != self.total.max
                || matches!(self.measure, Measure::Rate { .. }))
    }

    /// Whether its values are measured, and are no counts, as far as their sum shows.
    pub(super) fn has_fractions(&self) -> bool {
        self.total.sum.fract() != 0.0
    }

    pub(crate) fn is_training_loss(&self) -> bool {
        self.measure == Measure::Loss && self.name.phase == Phase::Train
    }

    /// Whether it is a result of evaluation.
    pub(super) fn is_result(&self) -> bool {
        self.name.phase == Phase::Evaluation && self.name.role == Role::Value
    }

    pub(crate) fn first(&self) -> Option<f64> {
        self.series
            .iter()
            .filter_map(|series| series.samples.first())
            .min_by_key(|point| point.offset)
            .map(|point| point.value)
    }

    pub(crate) fn last(&self) -> Option<f64> {
        self.series
            .iter()
            .filter_map(|series| series.samples.last())
            .max_by_key(|point| point.offset)
            .map(|point| point.value)
    }
}

/// The metrics of a log's series, in order of appearance. `launches` are the offsets at which the
/// log was launched again.
pub(super) fn of(series: Vec<Arc<Series>>, launches: &[u64]) -> Vec<Metric> {
    let launches: Arc<[u64]> = launches.into();
    let mut metrics: Vec<Metric> = Vec::new();
    let mut positions: FxHashMap<&MetricKey, usize> = FxHashMap::default();
    for series in &series {
        let name = &series.name;
        let position = *positions.entry(name).or_insert(metrics.len());
        if position == metrics.len() {
            metrics.push(Metric {
                title: String::new(),
                name: name.clone(),
                measure: name.measure(),
                series: Vec::new(),
                total: Aggregate::EMPTY,
            });
        }
        let metric = &mut metrics[position];
        metric
            .series
            .push(SeriesRef::new(Arc::clone(series), Arc::clone(&launches)));
        metric.total = metric.total.with(series.samples.total());
    }
    give_titles(&mut metrics);
    metrics
}

/// Of the metrics that share a label, the one with the most training values keeps it as its title.
/// The others get a qualifier, and then a number if that is not enough.
fn give_titles(metrics: &mut [Metric]) {
    let mut in_order: Vec<&mut Metric> = metrics.iter_mut().collect();
    in_order.sort_by_key(|metric| (metric.name.phase, Reverse(metric.total.count)));
    let mut uses: FxHashMap<String, usize> = FxHashMap::default();
    for metric in in_order {
        let label = &metric.name.label;
        let title = if uses.contains_key(label) {
            format!("{label} ({})", qualifier(&metric.name))
        } else {
            label.clone()
        };
        let count = uses.entry(title.clone()).or_default();
        *count += 1;
        metric.title = if *count > 1 {
            format!("{title} #{count}")
        } else {
            title
        };
    }
}

fn qualifier(name: &MetricKey) -> String {
    match (name.role, name.phase, name.cadence) {
        (Role::UserRule, ..) => "your rule".into(),
        (Role::Bar | Role::Counter, ..) if name.bar_length > 0 => format!("of {}", name.bar_length),
        (_, Phase::Evaluation, _) => "evaluation".into(),
        (_, _, Cadence::Epoch) => "by epoch".into(),
        (_, _, Cadence::None) => "no step".into(),
        _ if name.unit.is_empty() => "by step".into(),
        _ => name.unit.clone(),
    }
}
