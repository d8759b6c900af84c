//! One labelled number of one speaker, through a log.

use serde::{Deserialize, Serialize};

use super::layout::{Cadence, Phase, Role};
use super::measure;
use super::measure::Measure;
use super::prefix::ProcessId;
use super::samples::{Point, Samples};

/// What makes two numbers part of the same series, but for who printed them.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct MetricKey {
    pub label: String,
    pub unit: String,
    pub role: Role,
    pub phase: Phase,
    pub cadence: Cadence,
    /// Tells one progress bar from another.
    pub bar_length: u64,
}

impl MetricKey {
    /// No rate, time or loss, so fewer of its values are kept.
    pub(crate) fn is_minor(&self) -> bool {
        self.role == Role::Value && self.measure() == Measure::Other
    }

    pub(crate) fn measure(&self) -> Measure {
        if self.role == Role::Counter {
            Measure::Other
        } else {
            measure::of(&self.label, &self.unit)
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Series {
    pub name: MetricKey,
    #[serde(rename = "speaker")]
    pub process_id: ProcessId,
    pub samples: Samples,
    /// From the last line's `step 5/100` and `epoch 1/3`; NaN if it gave none.
    pub steps_planned: f64,
    pub epochs_planned: f64,
    /// How often a bar showed `it/s`, less how often it showed `s/it`.
    pub(crate) inverse_votes: i64,
    /// A bar's latest drawing, which the next may replace.
    pub(crate) drawn: Option<Point>,
}

fn is_redraw(earlier: &Point, later: &Point) -> bool {
    earlier.step == later.step && earlier.epoch.to_bits() == later.epoch.to_bits()
}

impl Series {
    pub(crate) fn new(name: MetricKey, process_id: ProcessId, cap: u64) -> Self {
        let samples = Samples::new(cap);
        Self {
            name,
            process_id,
            samples,
            steps_planned: f64::NAN,
            epochs_planned: f64::NAN,
            inverse_votes: 0,
            drawn: None,
        }
    }

    /// The same series before its first value.
    pub(crate) fn emptied(&self) -> Self {
        Self::new(self.name.clone(), self.process_id.clone(), self.samples.cap)
    }

    #[inline(always)]
    pub(crate) fn push(&mut self, point: Point, may_be_redrawn: bool, size: u64) {
        if let Some(drawn) = self.drawn.take().filter(|drawn| !is_redraw(drawn, &point)) {
            self.samples.push(drawn, size);
        }
        if may_be_redrawn {
            self.drawn = Some(point);
        } else {
            self.samples.push(point, size);
        }
    }

    pub(crate) fn append(&mut self, later: Self, lines_before: u64, size: u64) {
        let Some(next) = later.samples.first().or(later.drawn.as_ref()) else {
            return;
        };
        if let Some(drawn) = self.drawn.take().filter(|drawn| !is_redraw(drawn, next)) {
            self.samples.push(drawn, size);
        }
        self.samples.append(&later.samples, lines_before, size);
        self.drawn = later.drawn.map(|point| Point {
            line: point.line + lines_before,
            ..point
        });
        (self.steps_planned, self.epochs_planned) = (later.steps_planned, later.epochs_planned);
        self.inverse_votes += later.inverse_votes;
    }

    pub(crate) fn close(&mut self, size: u64) {
        if let Some(drawn) = self.drawn.take() {
            self.samples.push(drawn, size);
        }
        self.samples.pool(size);
        // tqdm flips its unit at 1; the series takes the one that was shown more.
        if self.inverse_votes > 0 {
            self.samples.invert();
            self.name.unit = "it/s".into();
        }
    }
}
