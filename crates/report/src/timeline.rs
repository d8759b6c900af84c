//! Tracks that share one clock.

use serde::{Deserialize, Serialize};

use crate::chart::{Point, Span, thinned};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Timeline {
    pub title: String,
    /// The wall-clock time of second 0, as text.
    pub origin: String,
    pub seconds: f64,
    pub unit: String,
    /// The top of every track's scale, so that tracks can be compared by eye.
    pub peak: f64,
    pub tracks: Vec<Track>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Track {
    pub name: String,
    pub color: usize,
    /// In time order. Each value holds from the point before it up to its own time.
    pub points: Vec<Point>,
}

impl Timeline {
    /// The part within `span`, thinned to `columns` across.
    pub fn window(&self, span: Option<Span>, columns: usize) -> Self {
        let thin = |track: &Track| Track {
            name: track.name.clone(),
            color: track.color,
            points: thinned(&track.points, span, columns),
        };
        Self {
            title: self.title.clone(),
            origin: self.origin.clone(),
            unit: self.unit.clone(),
            tracks: self.tracks.iter().map(thin).collect(),
            ..*self
        }
    }
}

impl Track {
    pub fn value_at(&self, second: f64) -> Option<f64> {
        let next = self.points.partition_point(|point| point[0] < second);
        self.points.get(next).filter(|_| next > 0).map(|point| point[1])
    }
}
