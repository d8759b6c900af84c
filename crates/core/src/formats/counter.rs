//! A value over time, as traces, network records and GPU counters have them.
//!
//! Points go in, and the highest value of any stretch of time comes out, without a pass over all
//! points in it.

use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

/// Each level of a curve's index has one entry for this many of the level below.
const FAN_OUT: usize = 16;

/// Whether a time is so near to 0 that the difference of any two such times fits an `i64`.
pub(crate) fn is_time(nanoseconds: i64) -> bool {
    nanoseconds.unsigned_abs() < 1 << 62
}

/// A curve with the names that its file gives it.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Counter {
    pub name: String,
    /// The process or the device that it belongs to.
    pub owner: String,
    pub curve: Curve,
}

impl Counter {
    pub(crate) fn new(name: String, owner: String) -> Self {
        Self {
            name,
            owner,
            curve: Curve::default(),
        }
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Point {
    /// The time in nanoseconds.
    pub time: i64,
    pub value: f64,
}

/// Values that each hold until the next one. They must be sorted before they are searched.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Curve {
    points: Vec<Point>,
    /// The highest values of ever wider groups of points. The first search makes them.
    #[serde(skip)]
    index: OnceLock<Vec<Vec<f64>>>,
}

impl Curve {
    pub(crate) fn points(&self) -> &[Point] {
        &self.points
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.points.is_empty()
    }

    pub(crate) fn is_sorted(&self) -> bool {
        self.points.is_sorted_by_key(|point| point.time)
    }

    #[inline]
    pub(crate) fn push(&mut self, time: i64, value: f64) {
        self.points_mut().push(Point { time, value });
    }

    pub(crate) fn append(&mut self, later: &Self) {
        self.points_mut().extend(&later.points);
    }

    pub(crate) fn sort(&mut self) {
        if !self.is_sorted() {
            self.points_mut().sort_by_key(|point| point.time);
        }
    }

    /// The points, for a change that outdates the index.
    #[inline]
    fn points_mut(&mut self) -> &mut Vec<Point> {
        self.index.take();
        &mut self.points
    }

    /// The times of the first and the last point.
    pub(crate) fn span(&self) -> Option<[i64; 2]> {
        Some([self.points.first()?.time, self.points.last()?.time])
    }

    /// The highest value from `from` up to `to`. There is none before the first point or after
    /// the last.
    pub(crate) fn highest(&self, from: i64, to: i64) -> Option<f64> {
        if from > self.points.last()?.time {
            return None;
        }
        let begun = self.points.partition_point(|point| point.time <= from);
        let to = to.max(from + 1);
        let mut start = begun.saturating_sub(1);
        let mut end = self.points.partition_point(|point| point.time < to);

        // The ends that fill no whole group are read on each level, and the rest on the next one.
        let index = self.index.get_or_init(|| build_index(&self.points));
        let mut highest = None::<f64>;
        let mut level = 0;
        while start < end {
            let groups_start = start.next_multiple_of(FAN_OUT).min(end);
            let groups_end = (end - end % FAN_OUT).max(groups_start);
            for at in (start..groups_start).chain(groups_end..end) {
                let value = match level {
                    0 => self.points[at].value,
                    _ => index[level - 1][at],
                };
                highest = Some(highest.map_or(value, |highest| highest.max(value)));
            }
            start = groups_start / FAN_OUT;
            end = groups_end / FAN_OUT;
            level += 1;
        }
        highest
    }

    /// The highest value of all, or 0 without any.
    pub(crate) fn peak(&self) -> f64 {
        self.highest(i64::MIN, i64::MAX).unwrap_or(0.0)
    }

    pub(crate) fn mean(&self) -> f64 {
        let sum: f64 = self.points.iter().map(|point| point.value).sum();
        sum / self.points.len() as f64
    }
}

fn build_index(points: &[Point]) -> Vec<Vec<f64>> {
    fn maxima<T>(items: &[T], value: impl Fn(&T) -> f64) -> Vec<f64> {
        let highest = |group: &[T]| group.iter().map(&value).fold(f64::MIN, f64::max);
        items.chunks(FAN_OUT).map(highest).collect()
    }

    let mut levels = vec![maxima(points, |point| point.value)];
    while let Some(below) = levels.last().filter(|below| below.len() > 1) {
        levels.push(maxima(below, |value| *value));
    }
    levels
}

/// A counter as scan files hold it, for each format that has counters.
#[derive(Serialize, Deserialize)]
pub(crate) struct StoredCounter {
    name: String,
    owner: String,
    /// Each point is its time in nanoseconds and its value.
    points: Vec<(i64, f64)>,
}

impl StoredCounter {
    pub(crate) fn new(counter: &Counter) -> Self {
        let points = counter.curve.points.iter();
        Self {
            name: counter.name.clone(),
            owner: counter.owner.clone(),
            points: points.map(|point| (point.time, point.value)).collect(),
        }
    }

    pub(crate) fn restore(self) -> Option<Counter> {
        let mut counter = Counter::new(self.name, self.owner);
        for (time, value) in self.points {
            if !is_time(time) || !value.is_finite() {
                return None;
            }
            counter.curve.push(time, value);
        }
        Some(counter)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::Curve;
    use crate::testing::seeded;

    #[test]
    fn a_point_that_is_added_after_a_search_is_found() {
        let mut curve = Curve::default();
        for time in 0..64 {
            curve.push(time, time as f64);
            assert_eq!(curve.peak(), time as f64);
        }
    }

    proptest! {
        #![proptest_config(seeded(200))]

        #[test]
        fn the_index_finds_the_highest_value(
            values in prop::collection::vec(0..1000i32, 1..600),
            from in 0..600usize,
            length in 1..600usize,
        ) {
            let mut curve = Curve::default();
            for (time, value) in (0..).zip(&values) {
                curve.push(time, f64::from(*value));
            }
            let expected = values.into_iter().skip(from).take(length).max().map(f64::from);
            prop_assert_eq!(curve.highest(from as i64, (from + length) as i64), expected);
        }
    }
}
