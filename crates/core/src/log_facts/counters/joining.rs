//! Joins the series that measure the same thing, although their keys differ.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::formats::log::measure::Measure;
use crate::formats::log::series::MetricKey;
use crate::formats::log::{Aggregate, Point, ProcessId, Role, Series};

/// The epochs of one job differ in length by no more than this share, as with dynamic batches.
const MAX_LENGTH_CHANGE: f64 = 0.1;

/// Joins `998ms/step` with `1s/step`, and the bars of epochs that differ a little in length.
pub(super) fn joined(series: &[Arc<Series>]) -> Vec<Arc<Series>> {
    let mut groups: Vec<Vec<&Arc<Series>>> = Vec::new();
    let mut latest_group: FxHashMap<(MetricKey, &ProcessId), usize> = FxHashMap::default();
    for one in series {
        let mut position = groups.len();
        if let Some(key) = shared_key(one) {
            let known = latest_group
                .entry((key, &one.process_id))
                .or_insert(position);
            if groups
                .get(*known)
                .is_some_and(|group| has_similar_bar(one, group[0]))
            {
                position = *known;
            }
            *known = position;
        }
        match groups.get_mut(position) {
            Some(group) => group.push(one),
            None => groups.push(vec![one]),
        }
    }
    groups.iter().map(|group| join(group)).collect()
}

pub(super) fn is_similar_length(own: f64, other: f64) -> bool {
    (own - other).abs() <= MAX_LENGTH_CHANGE * own.max(other)
}

/// What the series of one group have in common, if this series may be in a group.
fn shared_key(series: &Series) -> Option<MetricKey> {
    let name = &series.name;
    let may_join = if name.role == Role::Bar {
        let has_epoch = |last: &Point| last.epoch.is_finite();
        series.wording.says_training || series.samples.last().is_some_and(has_epoch)
    } else {
        !name.unit.is_empty() && seconds_per_unit(series).is_some()
    };
    may_join.then(|| MetricKey {
        unit: String::new(),
        bar_length: 0,
        ..name.clone()
    })
}

fn has_similar_bar(series: &Series, first: &Series) -> bool {
    is_similar_length(series.name.bar_length as f64, first.name.bar_length as f64)
}

fn seconds_per_unit(series: &Series) -> Option<f64> {
    match series.name.measure() {
        Measure::Time { seconds, .. } => seconds,
        _ => None,
    }
}

fn join(group: &[&Arc<Series>]) -> Arc<Series> {
    let main = match group {
        [only] => return Arc::clone(only),
        _ => group.iter().max_by_key(|series| series.samples.len()),
    };
    let main = main.unwrap_or(&group[0]);
    let mut points: Vec<(Point, Aggregate)> = Vec::new();
    for series in group {
        points.extend(series.samples.iter().map(|(point, values)| {
            if series.name.unit == main.name.unit {
                (*point, values)
            } else if series.name.role == Role::Bar {
                let value = point.value.recip();
                (Point { value, ..*point }, values.inverted())
            } else {
                let own = seconds_per_unit(series).unwrap_or(1.0);
                let factor = own / seconds_per_unit(main).unwrap_or(1.0);
                let value = point.value * factor;
                (Point { value, ..*point }, values.times(factor))
            }
        }));
    }
    points.sort_by_key(|(point, _)| point.offset);
    Arc::new(main.with_points(points))
}
