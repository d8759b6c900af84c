//! Joins the curves of repeats into their mean and their range.

use joblens_report::chart::Point;

use crate::common::stats::mean;

/// A band has about this many points at most.
const MAX_POINTS: usize = 300;

pub(crate) struct Band {
    pub mean: Vec<Point>,
    /// As `[x, lowest, highest]`.
    pub range: Vec<[f64; 3]>,
}

impl Band {
    /// It follows the curve that gets furthest. A repeat counts for as far as it got.
    pub(crate) fn of(curves: &[&[Point]]) -> Self {
        let curves: Vec<Vec<Point>> = curves.iter().map(|curve| without_undone(curve)).collect();
        let end = |curve: &&Vec<Point>| curve.last().map_or(f64::NEG_INFINITY, |[x, _]| *x);
        let furthest = curves.iter().max_by(|a, b| end(a).total_cmp(&end(b)));
        let places = furthest.map_or(&[][..], Vec::as_slice);
        let mut band = Self {
            mean: Vec::new(),
            range: Vec::new(),
        };
        for stretch in places.chunks(places.len().div_ceil(MAX_POINTS).max(1)) {
            let [x, _] = stretch[stretch.len() - 1];
            let values: Vec<f64> = curves
                .iter()
                .filter_map(|curve| value_at(curve, x))
                .collect();
            let lowest = values.iter().copied().fold(f64::INFINITY, f64::min);
            let highest = values.iter().copied().fold(f64::NEG_INFINITY, f64::max);
            band.mean.push([x, mean(&values)]);
            band.range.push([x, lowest, highest]);
        }
        band
    }
}

/// Leaves out the points that a restart took again, so that x only rises.
fn without_undone(points: &[Point]) -> Vec<Point> {
    let mut kept: Vec<Point> = Vec::new();
    for point in points {
        while kept.pop_if(|last| last[0] >= point[0]).is_some() {}
        kept.push(*point);
    }
    kept
}

fn value_at(curve: &[Point], x: f64) -> Option<f64> {
    let next = curve.partition_point(|point| point[0] < x);
    let [x1, y1] = *curve.get(next)?;
    if x1 == x {
        return Some(y1);
    }
    let [x0, y0] = curve[next.checked_sub(1)?];
    Some(y0 + (y1 - y0) * (x - x0) / (x1 - x0))
}
