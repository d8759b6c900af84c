//! Downsampling that keeps spikes.

use super::{Point, Span};
use crate::number::{rounded, rounded_to};

/// The significant digits of y that are kept, which is more than any screen shows.
const Y_DIGITS: usize = 7;

/// The points within `span` and their neighbours outside it, and of those at most the lowest and
/// the highest of each column. They stay in their order, so x may run backwards after a restart.
pub(super) fn thinned(points: &[Point], span: Option<Span>, columns: usize) -> Vec<Point> {
    let [from, to] = span.unwrap_or([f64::NEG_INFINITY, f64::INFINITY]);
    let is_visible = |index: &usize| {
        let neighbours = &points[index.saturating_sub(1)..points.len().min(index + 2)];
        neighbours.iter().any(|[x, _]| *x >= from) && neighbours.iter().any(|[x, _]| *x <= to)
    };
    let mut kept: Vec<usize> = (0..points.len()).filter(is_visible).collect();
    // Thinning keeps two points of each column, and the two ends.
    let max_points = 2 * columns + 2;
    if kept.len() > max_points {
        kept = extremes(points, &kept, columns);
    }
    kept.into_iter()
        .map(|index| points[index])
        .map(|[x, y]| [rounded(x), rounded_to(y, Y_DIGITS)])
        .collect()
}

/// Of `indices`, the first, the last, and those of each column's lowest and highest point.
fn extremes(points: &[Point], indices: &[usize], columns: usize) -> Vec<usize> {
    let by_height = |a: &usize, b: &usize| points[*a][1].total_cmp(&points[*b][1]);
    let mut kept = vec![indices[0], indices[indices.len() - 1]];
    for column in indices.chunks(indices.len().div_ceil(columns.max(1))) {
        kept.extend(column.iter().copied().min_by(by_height));
        kept.extend(column.iter().copied().max_by(by_height));
    }
    kept.sort_unstable();
    kept.dedup();
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_single_spike_and_both_ends_survive() {
        let mut points: Vec<Point> = (0..100_000).map(|x| [f64::from(x), 5.0]).collect();
        points[61_234][1] = 0.25;
        let thin = thinned(&points, None, 100);
        assert!(thin.len() <= 202);
        assert!(thin.contains(&[61_234.0, 0.25]));
        assert_eq!(thin.first(), points.first());
        assert_eq!(thin.last(), points.last());
    }

    #[test]
    fn a_window_between_two_points_keeps_the_line_through_it() {
        let points = [[0.0, 1.0], [10.0, 2.0], [20.0, 3.0], [30.0, 4.0]];
        assert_eq!(
            thinned(&points, Some([12.0, 13.0]), 100),
            [[10.0, 2.0], [20.0, 3.0]]
        );
    }
}
