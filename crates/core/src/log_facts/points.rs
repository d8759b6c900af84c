//! Small questions about the points of a series, most of them by byte offset.
//!
//! Every list of points or offsets here is in the order of the file.

use crate::formats::log::{Point, Series};

/// The points that come before an offset.
pub(super) fn points_before(points: &[Point], offset: u64) -> &[Point] {
    &points[..points.partition_point(|point| point.offset < offset)]
}

/// The points that come no later than an offset.
pub(super) fn points_until(points: &[Point], offset: u64) -> &[Point] {
    &points[..points.partition_point(|point| point.offset <= offset)]
}

/// The value that a series has on the line at an offset.
pub(super) fn value_at(series: &Series, offset: u64) -> Option<f64> {
    let points = series.samples.points();
    let index = points.binary_search_by_key(&offset, |point| point.offset);
    Some(points[index.ok()?].value)
}

pub(super) fn last_offset(series: &Series) -> Option<u64> {
    series.samples.last().map(|last| last.offset)
}

/// Whether a series has a point at an offset or after it.
pub(super) fn has_point_from(series: &Series, offset: u64) -> bool {
    last_offset(series).is_some_and(|last| last >= offset)
}

/// Whether the last line of a series has a time.
pub(super) fn ends_with_time(series: &Series) -> bool {
    let last = series.samples.last();
    last.is_some_and(|last| last.time.is_finite())
}

/// Whether a progress bar's values are steps in a second, and not the seconds of a step.
pub(super) fn is_in_steps_per_second(series: &Series) -> bool {
    series.name.unit == "it/s"
}

/// The last point of a pass that is short of its total. A full bar may be drawn again long after
/// its work is done.
pub(super) fn last_unfinished(pass: &[Point]) -> Option<&Point> {
    pass.iter().rfind(|point| !point.is_at_total())
}

/// Whether every point is the last step of a pass, but perhaps that of the pass that still runs.
pub(super) fn has_only_ends(points: &[Point]) -> bool {
    points.iter().rev().skip(1).all(Point::is_at_total)
}

/// The offsets of some points, sorted and each once.
pub(super) fn sorted_offsets<'a>(points: impl Iterator<Item = &'a Point>) -> Vec<u64> {
    let mut offsets: Vec<u64> = points.map(|point| point.offset).collect();
    offsets.sort();
    offsets.dedup();
    offsets
}

/// Whether one of the offsets is above `from`, and no more than `to`.
pub(super) fn has_offset_between(offsets: &[u64], from: u64, to: u64) -> bool {
    let next = offsets.partition_point(|offset| *offset <= from);
    offsets.get(next).is_some_and(|offset| *offset <= to)
}
