//! A log's series as the user sees them: one for all the ranks that print it, under a title of its own.

use super::SeriesRef;
use rustc_hash::FxHashMap;
use std::sync::Arc;

use crate::formats::log::measure::Measure;
use crate::formats::log::series::MetricKey;
use crate::formats::log::{Aggregate, Cadence, Log, Phase, Role, Series};

pub(crate) struct Metric {
    /// The label, and what tells it from others of that label.
    pub title: String,
    pub name: MetricKey,
    pub measure: Measure,
    /// One for each speaker, in order of appearance.
    pub series: Vec<SeriesRef>,
    pub total: Aggregate,
}

impl Metric {
    /// The speaker who says most, or the lowest rank among those who say about as much.
    pub(crate) fn main(&self) -> &Series {
        self.main_ref()
    }

    /// The same as a handle that can be kept.
    pub(crate) fn main_ref(&self) -> &SeriesRef {
        let most = self
            .series
            .iter()
            .map(|series| series.samples.len())
            .max()
            .unwrap_or(0);
        let talkative = self
            .series
            .iter()
            .filter(|series| series.samples.len() * 10 >= most * 9);
        talkative
            .min_by_key(|series| (series.process_id.best_rank(), &series.process_id))
            .unwrap_or(&self.series[0])
    }

    /// A value that is printed once, or again and again unchanged outside the steps, is a setting.
    pub(crate) fn is_series(&self) -> bool {
        self.main().samples.len() > 1
            && (self.name.cadence != Cadence::None
                || self.name.role == Role::UserRule
                || self.total.min != self.total.max
                || matches!(self.measure, Measure::Rate { .. }))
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

impl Log {
    pub(crate) fn metrics(self: &Arc<Self>) -> Vec<Metric> {
        let mut metrics: Vec<Metric> = Vec::new();
        let mut by_name: FxHashMap<&MetricKey, usize> = FxHashMap::default();
        for (position, series) in self.series.iter().enumerate() {
            let name = &series.name;
            let index = *by_name.entry(name).or_insert_with(|| {
                metrics.push(Metric {
                    title: String::new(),
                    name: name.clone(),
                    measure: name.measure(),
                    series: Vec::new(),
                    total: Aggregate::EMPTY,
                });
                metrics.len() - 1
            });
            metrics[index].series.push(SeriesRef::new(self, position));
            metrics[index].total = metrics[index].total.with(series.samples.total());
        }
        // The likeliest meaning of a label keeps it bare.
        let mut order: Vec<&mut Metric> = metrics.iter_mut().collect();
        order.sort_by_key(|metric| (metric.name.phase, std::cmp::Reverse(metric.total.count)));
        let mut uses: FxHashMap<String, usize> = FxHashMap::default();
        for metric in order {
            let label = &metric.name.label;
            let title = if uses.contains_key(label) {
                format!("{label} ({})", qualifier(&metric.name))
            } else {
                label.clone()
            };
            let count = uses
                .entry(title.clone())
                .and_modify(|count| *count += 1)
                .or_insert(1);
            metric.title = if *count > 1 {
                format!("{title} #{count}")
            } else {
                title
            };
        }
        metrics
    }
}

fn qualifier(name: &MetricKey) -> String {
    match (name.role, name.phase, name.cadence) {
        (Role::UserRule, ..) => "your rule".into(),
        (Role::Bar, ..) => format!("of {}", name.bar_length),
        (_, Phase::Evaluation, _) => "evaluation".into(),
        (_, _, Cadence::Epoch) => "by epoch".into(),
        (_, _, Cadence::None) => "no step".into(),
        _ if name.unit.is_empty() => "by step".into(),
        _ => name.unit.clone(),
    }
}
