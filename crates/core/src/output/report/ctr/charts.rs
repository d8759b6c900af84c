//! The CTR tab's plots.

use joblens_report::Chart;
use joblens_report::chart::{Axis, Curve, GREY, Mark, Point};

use crate::analysis::ctr::metrics::{Bin, Metrics};
use crate::analysis::ctr::sets::Set;
use crate::common::stats::Z_95;

pub(crate) fn charts(sets: &[Set]) -> Vec<Chart> {
    let chart =
        |title: &str, note: &str, [x, y]: [Axis; 2], points: &dyn Fn(&Metrics) -> Vec<Point>| {
            let ranked = sets
                .iter()
                .enumerate()
                .filter(|(_, set)| set.metrics.ranked.auc.is_some());
            let curves = ranked
                .map(|(color, set)| Curve::new(&set.name, color, points(&set.metrics)))
                .filter(|curve| !curve.points.is_empty());
            Chart {
                id: title.to_lowercase(),
                title: title.into(),
                note: note.into(),
                x,
                y,
                curves: curves.collect(),
                ..Chart::default()
            }
        };
    let share = |title| Axis {
        span: Some([0.0, 1.0]),
        ..Axis::titled(title)
    };
    let mut roc = chart(
        "ROC",
        "The area under the curve is the AUC.",
        [share("false positive rate"), share("true positive rate")],
        &|metrics| metrics.ranked.roc.clone(),
    );
    roc.curves
        .extend((!roc.curves.is_empty()).then(|| Curve::new("chance", GREY, [[0.0; 2], [1.0; 2]])));
    let recall = chart(
        "Precision and recall",
        "The area under the curve is the average precision.",
        [share("recall"), Axis::titled("precision")],
        &|metrics| metrics.ranked.precision_recall.clone(),
    );
    let lift = chart(
        "Lift by decile",
        "Each tenth’s CTR over that of all rows.",
        [
            Axis::titled("% of rows, from the highest score"),
            Axis::titled("lift"),
        ],
        &|metrics| {
            let mut reached = 0.0;
            let point = |bin: &Bin| {
                reached += bin.shows;
                [
                    100.0 * reached / metrics.sums.weight,
                    bin.clicks / bin.shows / metrics.actual_ctr(),
                ]
            };
            metrics.ranked.deciles.iter().map(point).collect()
        },
    );
    let mut charts = vec![calibration(sets), roc, recall, lift];
    charts.extend(sets.iter().take(2).map(histogram));
    charts.retain(|chart| {
        chart
            .curves
            .iter()
            .any(|curve| curve.color != GREY && !curve.points.is_empty())
    });
    charts
}

/// Wilson's interval for a share, with each row of the mean weight.
fn click_interval(bin: &Bin, rows_in_weight: f64) -> [f64; 2] {
    let (z2, shows, clicks) = (
        Z_95 * Z_95,
        bin.shows * rows_in_weight,
        bin.clicks * rows_in_weight,
    );
    let margin = Z_95
        * (clicks * (shows - clicks) / shows + z2 / 4.0)
            .max(0.0)
            .sqrt();
    [-margin, margin].map(|margin| (clicks + z2 / 2.0 + margin) / (shows + z2))
}

fn calibration(sets: &[Set]) -> Chart {
    let point = |bin: &Bin| [bin.expected / bin.shows, bin.clicks / bin.shows];
    let mut chart = Chart {
        id: "calibration".into(),
        title: "Calibration".into(),
        note: "A calibrated model lies on the grey line. Each dot is a tenth of the rows, with the 95% interval of its CTR. A tenth without a click has only its interval.".into(),
        x: Axis { log: true, ..Axis::titled("predicted CTR") },
        y: Axis { log: true, ..Axis::titled("actual CTR") },
        ..Chart::default()
    };
    let (mut low, mut high) = (1.0f64, 0.0f64);
    for (color, Set { name, metrics, .. }) in sets
        .iter()
        .enumerate()
        .filter(|(_, set)| !set.metrics.has_logits())
    {
        let bins = || {
            metrics
                .ranked
                .deciles
                .iter()
                .rev()
                .filter(|bin| bin.expected > 0.0)
        };
        chart.curves.push(Curve::new(
            name,
            color,
            bins().filter(|bin| bin.clicks > 0.0).map(point),
        ));
        for bin in bins() {
            let ([from, to], x) = (
                click_interval(bin, metrics.sums.rows / metrics.sums.weight),
                point(bin)[0],
            );
            chart.marks.push(Mark::Whisker {
                color,
                x,
                y: [from.max(to / 30.0), to],
            });
            (low, high) = (low.min(x), high.max(x));
        }
    }
    chart.curves.push(Curve::new(
        "perfect",
        GREY,
        [[low * 0.85; 2], [high * 1.15; 2]],
    ));
    chart
}

fn histogram(set: &Set) -> Chart {
    let curve = |(side, name): (usize, &str)| {
        Curve::new(
            name,
            [4, 5][side],
            set.metrics
                .ranked
                .histogram
                .iter()
                .map(|(score, shares)| [*score, 100.0 * shares[side]]),
        )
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
        curves: ["clicks", "other rows"]
            .into_iter()
            .enumerate()
            .map(curve)
            .collect(),
        ..Chart::default()
    }
}
