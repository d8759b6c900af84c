//! A value over time, with an index for its highest in any stretch.

use serde::{Deserialize, Serialize};

/// Each level of the index has one entry for this many of the level below.
const FAN_OUT: usize = 16;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Counter {
    pub name: String,
    /// The process or the device.
    pub owner: String,
    /// Nanoseconds. Each value holds until the next.
    pub points: Vec<(i64, f64)>,
    levels: Vec<Vec<f64>>,
}

impl Counter {
    pub(crate) fn new(name: String, owner: String) -> Self {
        Self {
            name,
            owner,
            ..Self::default()
        }
    }

    pub(crate) fn settle(&mut self) {
        if !self.points.is_sorted_by_key(|point| point.0) {
            self.points.sort_by_key(|point| point.0);
        }
        let mut level: Vec<f64> = self.points.iter().map(|point| point.1).collect();
        self.levels.clear();
        while level.len() > 1 {
            level = level
                .chunks(FAN_OUT)
                .map(|values| values.iter().copied().fold(f64::MIN, f64::max))
                .collect();
            self.levels.push(level.clone());
        }
    }

    pub(crate) fn has_sound_points(&self) -> bool {
        let is_sound = |(time, value): &(i64, f64)| {
            crate::formats::trace::is_stretch([*time; 2]) && value.is_finite()
        };
        self.points.iter().all(is_sound)
    }

    pub(crate) fn is_settled(&self) -> bool {
        let mut settled = self.clone();
        settled.settle();
        !self.points.is_empty()
            && self.has_sound_points()
            && settled.points == self.points
            && settled.levels == self.levels
    }

    /// `None` before the first value and after the last.
    pub(crate) fn highest(&self, from: i64, to: i64) -> Option<f64> {
        self.points.last().filter(|last| from <= last.0)?;
        let mut start = self
            .points
            .partition_point(|point| point.0 <= from)
            .saturating_sub(1);
        let mut end = self
            .points
            .partition_point(|point| point.0 < to.max(from + 1));
        let (mut highest, mut depth) = (None::<f64>, 0usize);
        while start < end {
            let mut take = |at: usize| {
                let value = depth
                    .checked_sub(1)
                    .map_or_else(|| self.points[at].1, |level| self.levels[level][at]);
                highest = Some(highest.map_or(value, |highest| highest.max(value)));
            };
            while start < end && !start.is_multiple_of(FAN_OUT) {
                take(start);
                start += 1;
            }
            while start < end && !end.is_multiple_of(FAN_OUT) {
                end -= 1;
                take(end);
            }
            (start, end, depth) = (start / FAN_OUT, end / FAN_OUT, depth + 1);
        }
        highest
    }

    pub(crate) fn peak(&self) -> f64 {
        self.highest(i64::MIN, i64::MAX).unwrap_or(0.0)
    }

    pub(crate) fn mean(&self) -> f64 {
        self.points.iter().map(|point| point.1).sum::<f64>() / self.points.len() as f64
    }
}
