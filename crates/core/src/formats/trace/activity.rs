//! When a rank computed, communicated or did anything at all, by HolisticTraceAnalysis's definitions.

use serde::{Deserialize, Serialize};

use super::{Class, Trace};

/// A union of intervals that knows its length within any stretch.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Cover {
    /// Start, end, and the length of all up to that end.
    intervals: Vec<[i64; 3]>,
}

impl Cover {
    fn of(mut spans: Vec<[i64; 2]>) -> Self {
        spans.sort_unstable();
        let mut intervals: Vec<[i64; 3]> = Vec::new();
        for [start, end] in spans {
            match intervals.last_mut() {
                Some(last) if start <= last[1] => {
                    *last = [last[0], last[1].max(end), last[2] + (end - last[1]).max(0)]
                }
                last => {
                    let before = last.map_or(0, |last| last[2]);
                    intervals.push([start, end, before + end - start]);
                }
            }
        }
        Self { intervals }
    }

    pub(crate) fn is_consistent(&self) -> bool {
        let follows = |(last_end, before): (i64, i64), &[start, end, total]: &[i64; 3]| {
            let expected = end.checked_sub(start)?.checked_add(before)?;
            (last_end <= start
                && crate::formats::trace::is_stretch([start, end])
                && total == expected)
                .then_some((end, total))
        };
        self.intervals
            .iter()
            .try_fold((i64::MIN, 0), follows)
            .is_some()
    }

    pub(crate) fn length_before(&self, time: i64) -> i64 {
        let begun = &self.intervals[..self
            .intervals
            .partition_point(|interval| interval[0] < time)];
        begun
            .last()
            .map_or(0, |[_, end, total]| total - end.saturating_sub(time).max(0))
    }

    fn length(&self, [from, to]: [i64; 2]) -> i64 {
        self.length_before(to) - self.length_before(from)
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Activity {
    /// Otherwise the trace has no kernels, and this is the CPU's.
    pub is_of_gpu: bool,
    pub compute: Cover,
    pub communication: Cover,
    pub busy: Cover,
}

/// Nanoseconds, from the first event's start to the last one's end.
#[derive(Clone, Copy)]
pub(crate) struct Breakdown {
    pub total: f64,
    pub idle: f64,
    pub compute: f64,
    pub communication: f64,
    /// The share of communication during which something was computed.
    pub overlap: Option<f64>,
}

impl Breakdown {
    pub(crate) fn non_compute(&self) -> f64 {
        self.total - self.idle - self.compute
    }
}

impl Activity {
    pub(crate) fn of(trace: &Trace) -> Self {
        let is_of_gpu = trace.labels.iter().any(|label| label.totals[1].count > 0);
        let (mut compute, mut communication, mut busy) = (Vec::new(), Vec::new(), Vec::new());
        for slice in trace
            .threads
            .iter()
            .flat_map(|thread| &thread.rows)
            .flatten()
        {
            let class = trace.labels[slice.label as usize].class(is_of_gpu);
            if slice.is_on_gpu != is_of_gpu
                || class == Class::Frame
                || (!is_of_gpu && slice.duration == 0)
            {
                continue;
            }
            // HolisticTraceAnalysis rounds each kernel inwards to whole microseconds.
            let start = if is_of_gpu {
                (slice.start + 999).div_euclid(1000) * 1000
            } else {
                slice.start
            };
            let span = [
                start,
                if is_of_gpu {
                    (slice.end().div_euclid(1000) * 1000).max(start)
                } else {
                    slice.end()
                },
            ];
            busy.push(span);
            match class {
                Class::Compute => compute.push(span),
                Class::Communication => communication.push(span),
                Class::Other | Class::Frame => {}
            }
        }
        Self {
            is_of_gpu,
            compute: Cover::of(compute),
            communication: Cover::of(communication),
            busy: Cover::of(busy),
        }
    }

    pub(crate) fn span(&self) -> Option<[i64; 2]> {
        Some([
            self.busy.intervals.first()?[0],
            self.busy.intervals.last()?[1],
        ])
    }

    pub(crate) fn breakdown(&self) -> Option<Breakdown> {
        self.span().map(|span| self.within(span))
    }

    pub(crate) fn within(&self, [from, to]: [i64; 2]) -> Breakdown {
        let talks = self
            .communication
            .intervals
            .iter()
            .filter(|[start, end, _]| *end > from && *start < to);
        let hidden: i64 = talks
            .map(|[start, end, _]| self.compute.length([from.max(*start), to.min(*end)]))
            .sum();
        let [total, busy, compute, communication] = [
            to - from,
            self.busy.length([from, to]),
            self.compute.length([from, to]),
            self.communication.length([from, to]),
        ]
        .map(|length| length as f64);
        let overlap = (communication > 0.0).then(|| hidden as f64 / communication);
        Breakdown {
            total,
            idle: total - busy,
            compute,
            communication,
            overlap,
        }
    }
}
