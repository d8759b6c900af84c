//! The CTR tab's charts.

use joblens_report::Chart;
use joblens_report::chart::{Axis, Curve, GREY, Mark, Point};

use crate::analysis::ctr::{HistogramBin, Metrics, Set};

/// Each histogram is a chart of its own, so only this many sets get one.
const MAX_HISTOGRAMS: usize = 2;
/// The histograms' colours differ from those of the first sets.
const CLICK_COLOR: usize = 4;
const OTHER_COLOR: usize = 5;
/// A logarithmic axis cannot reach 0, so an interval's upper end is at most this times its lower.
const MAX_INTERVAL_RATIO: f64 = 30.0;
/// The line of perfect calibration runs from this share of the lowest dot.
const DIAGONAL_START: f64 = 0.85;
/// It ends at this multiple of the highest.
const DIAGONAL_END: f64 = 1.15;

/// The charts that have something to show.
pub(super) fn charts(sets: &[&Set]) -> Vec<Chart> {
    let mut charts = vec![
        calibration(sets),
        roc(sets),
        precision_recall(sets),
        lift(sets),
    ];
    charts.extend(sets.iter().take(MAX_HISTOGRAMS).copied().map(histogram));
    let has_data = |curve: &Curve| curve.color != GREY && !curve.points.is_empty();
    charts.retain(|chart| chart.curves.iter().any(has_data));
    charts
}

/// A curve for each set that has both classes.
fn curves(sets: &[&Set], points: fn(&Metrics) -> Vec<Point>) -> Vec<Curve> {
    sets.iter()
        .enumerate()
        .filter(|(_, set)| set.metrics.auc.is_some())
        .map(|(color, set)| Curve::new(&set.name, color, points(&set.metrics)))
        .filter(|curve| !curve.points.is_empty())
        .collect()
}

fn share_axis(title: &str) -> Axis {
    Axis {
        span: Some([0.0, 1.0]),
        ..Axis::titled(title)
    }
}

fn roc(sets: &[&Set]) -> Chart {
    let mut curves = curves(sets, |metrics| metrics.roc.clone());
    curves.push(Curve::new("chance", GREY, [[0.0, 0.0], [1.0, 1.0]]));
    Chart {
        id: "roc".into(),
        title: "ROC".into(),
        note: "The area under the curve is the AUC.".into(),
        x: share_axis("false positive rate"),
        y: share_axis("true positive rate"),
        curves,
        ..Chart::default()
    }
}

fn precision_recall(sets: &[&Set]) -> Chart {
    Chart {
        id: "precision and recall".into(),
        title: "Precision and recall".into(),
        note: "The area under the curve is the average precision.".into(),
        x: share_axis("recall"),
        y: Axis::titled("precision"),
        curves: curves(sets, |metrics| metrics.precision_recall.clone()),
        ..Chart::default()
    }
}

fn lift(sets: &[&Set]) -> Chart {
    Chart {
        id: "lift by decile".into(),
        title: "Lift by decile".into(),
        note: "Each tenth’s CTR over that of all rows.".into(),
        x: Axis::titled("% of rows, from the highest score"),
        y: Axis::titled("lift"),
        curves: curves(sets, Metrics::lift),
        ..Chart::default()
    }
}

fn calibration(sets: &[&Set]) -> Chart {
    let note = "A calibrated model lies on the grey line. Each dot is a tenth of the rows, with \
        the 95% interval of its CTR. A tenth without a click has only its interval.";
    let mut chart = Chart {
        id: "calibration".into(),
        title: "Calibration".into(),
        note: note.into(),
        x: Axis::logarithmic("predicted CTR"),
        y: Axis::logarithmic("actual CTR"),
        ..Chart::default()
    };
    let mut lowest = 1.0f64;
    let mut highest = 0.0f64;
    for (color, set) in sets.iter().enumerate() {
        let metrics = &set.metrics;
        if metrics.has_logits() {
            continue;
        }
        let mut dots = Vec::new();
        for decile in metrics
            .deciles
            .iter()
            .rev()
            .filter(|decile| decile.expected_clicks > 0.0)
        {
            let x = decile.predicted_ctr();
            if decile.clicks > 0.0 {
                dots.push([x, decile.actual_ctr()]);
            }
            let [low, high] = decile.ctr_interval(metrics.rows_per_weight());
            let y = [low.max(high / MAX_INTERVAL_RATIO), high];
            chart.marks.push(Mark::Whisker { color, x, y });
            lowest = lowest.min(x);
            highest = highest.max(x);
        }
        chart.curves.push(Curve::new(&set.name, color, dots));
    }
    let diagonal = [[lowest * DIAGONAL_START; 2], [highest * DIAGONAL_END; 2]];
    chart.curves.push(Curve::new("perfect", GREY, diagonal));
    chart
}

fn histogram(set: &Set) -> Chart {
    let curve = |name: &str, color, share: fn(&HistogramBin) -> f64| {
        let points = set
            .metrics
            .histogram
            .iter()
            .map(|bin| [bin.score, 100.0 * share(bin)]);
        Curve::new(name, color, points)
    };
    Chart {
        id: format!("scores {}", set.name),
        title: format!("Scores of {}", set.name),
        note: "The further apart the two lie, the better the model ranks.".into(),
        x: Axis {
            log: !set.metrics.has_logits(),
            ..Axis::titled("score")
        },
        y: Axis::titled("% of the class"),
        curves: vec![
            curve("clicks", CLICK_COLOR, |bin| bin.share_of_clicks),
            curve("other rows", OTHER_COLOR, |bin| bin.share_of_others),
        ],
        ..Chart::default()
    }
}
