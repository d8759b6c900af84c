//! Downsampling that keeps spikes.

use super::{Point, Span};
use crate::number::rounded_to;

/// The points within `span` and their neighbours outside it, at most the lowest and the highest of each column.
/// Points stay in their order, so x may run backwards, as it does after a restart.
pub(crate) fn thinned(points: &[Point], span: Option<Span>, columns: usize) -> Vec<Point> {
    let [from, to] = span.unwrap_or([f64::NEG_INFINITY, f64::INFINITY]);
    let is_visible = |index: &usize| {
        let neighbours = &points[index.saturating_sub(1)..points.len().min(index + 2)];
        neighbours.iter().any(|point| point[0] >= from)
            && neighbours.iter().any(|point| point[0] <= to)
    };
    let mut kept: Vec<usize> = (0..points.len()).filter(is_visible).collect();
    if kept.len() > 2 * columns + 2 {
        let by_height = |a: &&usize, b: &&usize| points[**a][1].total_cmp(&points[**b][1]);
        let extremes = kept
            .chunks(kept.len().div_ceil(columns.max(1)))
            .flat_map(|column| {
                [
                    column.iter().min_by(by_height),
                    column.iter().max_by(by_height),
                ]
            });
        kept = extremes
            .chain([kept.first(), kept.last()])
            .flatten()
            .copied()
            .collect();
        kept.sort_unstable();
        kept.dedup();
    }
    kept.into_iter()
        .map(|index| {
            [
                rounded_to(points[index][0], 9),
                rounded_to(points[index][1], 7),
            ]
        })
        .collect()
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
        assert_eq!(
            (thin[0], thin[thin.len() - 1]),
            ([0.0, 5.0], [99_999.0, 5.0])
        );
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
