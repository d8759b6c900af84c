//! The CTR tab and its findings.

use joblens_report::chart::{Axis, Curve, GREY, Mark};
use joblens_report::text::{counted, shortest_names};
use joblens_report::{Block, Cell, Chart, Control, Finding, Input, Knob, Tab, Table, Tone, number};

use super::metrics::{Bin, Probabilities};
use super::{Metrics, Set};
use crate::outline::Outline;
use crate::stats::Z_95;

const MOST_SHOWN: usize = 8;

pub(crate) fn present(sets: &[Set]) -> Outline {
    let mut outline = Outline::new(Tab::Ctr);
    if sets.is_empty() {
        return outline;
    }
    outline.findings.extend(sets.iter().take(MOST_SHOWN).map(finding));
    let shown = &sets[..sets.len().min(MOST_SHOWN)];
    outline
        .blocks
        .extend([roc(shown), calibration(shown)].into_iter().filter(|chart| chart.curves.len() > 1).map(Block::Chart));
    outline.blocks.extend(sets.chunks(MOST_SHOWN).map(|sets| Block::Table(metric_table(sets))));
    outline.blocks.push(Block::Table(file_table(sets)));
    outline
}

fn finding(Set { name, files, metrics }: &Set) -> Finding {
    let size = format!("{} in {}", counted(metrics.count, "row"), counted(files.len(), "file"));
    let remarks = [
        (
            metrics.probabilities.is_none(),
            "Some scores lie outside 0 to 1, so they were taken for logits and only ranked.",
        ),
        (metrics.is_weighted, "Rows are weighted, so there is no interval."),
        (metrics.has_minus_one_negatives, "The label -1 was read as no click."),
    ];
    let detail = remarks.iter().filter(|(holds, _)| *holds).map(|(_, text)| *text).collect::<Vec<_>>().join(" ");
    let Some(auc) = metrics.auc else {
        return Finding::new(
            Tone::Warning,
            Tab::Ctr,
            format!("{name}: AUC is undefined, as all {size} have the same label."),
        )
        .detail(detail);
    };
    let (value, interval) = auc.spelled();
    let interval = interval.map_or(String::new(), |interval| format!(" (95% CI {interval})"));
    let copc = metrics.probabilities.as_ref().and_then(|metrics| metrics.copc);
    let copc = copc.map_or(String::new(), |copc| format!(" and COPC {}", number::significant(copc, 3)));
    Finding::new(Tone::Neutral, Tab::Ctr, format!("{name} has AUC {value}{interval}{copc}, over {size}."))
        .detail(detail)
}

fn metric_table(sets: &[Set]) -> Table {
    let exact = |value: Option<f64>| {
        value.map_or("undefined".into(), |value| Cell::number(value, number::significant(value, 6)))
    };
    let row = |name: &str, meaning: &str, cell: &dyn Fn(&Metrics) -> Cell| {
        [name.into()]
            .into_iter()
            .chain(sets.iter().map(|set| cell(&set.metrics)))
            .chain([meaning.into()])
            .collect::<Vec<Cell>>()
    };
    let of_probabilities = |name, meaning, value: fn(&Probabilities) -> Option<f64>| {
        row(name, meaning, &|metrics| exact(metrics.probabilities.as_ref().and_then(value)))
    };
    let bucket_error = |metrics: &Metrics| match &metrics.probabilities {
        Some(Probabilities { bucket_error: None, .. }) => Cell::number(0.0, "0 (too few rows)"),
        other => exact(other.as_ref().and_then(|metrics| metrics.bucket_error)),
    };
    let rows = [
        row("AUC", "The chance that a click outscores a non-click; a tie counts half.", &|metrics| {
            exact(metrics.auc.map(|auc| auc.value))
        }),
        of_probabilities("Bucketed AUC", "The same from 4,096 buckets, as Paddle has it.", |metrics| {
            Some(metrics.bucket_auc)
        }),
        row("Bucket error", "The mean relative error of the CTR among rows of like scores.", &bucket_error),
        of_probabilities("MAE", "The mean distance between score and label.", |metrics| Some(metrics.mae)),
        of_probabilities("RMSE", "The root of the mean squared distance.", |metrics| Some(metrics.rmse)),
        row("Actual CTR", "The share of rows with a click.", &|metrics| exact(metrics.actual_ctr)),
        of_probabilities("Predicted CTR", "The mean score.", |metrics| Some(metrics.predicted_ctr)),
        of_probabilities("COPC", "Actual over predicted CTR; above 1 the model predicts too few clicks.", |metrics| {
            metrics.copc
        }),
        of_probabilities("Mean q", "The mean of the q column or, as in Paddle, of the score's sigmoid.", |metrics| {
            Some(metrics.mean_q)
        }),
        of_probabilities("Log loss", "The mean of minus the log of the chance given to what happened.", |metrics| {
            Some(metrics.logloss)
        }),
        row("Average precision", "The area under the precision-recall curve.", &|metrics| {
            exact(metrics.average_precision)
        }),
        row("Instances", "Rows with a label and a score.", &|metrics| Cell::count(metrics.count)),
    ];
    let columns: Vec<&str> =
        ["Metric"].into_iter().chain(sets.iter().map(|set| set.name.as_str())).chain(["Meaning"]).collect();
    Table::new("Metrics", &columns, rows)
        .note("Over the rows of all workers together, which is not the mean of the workers' metrics.")
}

fn file_table(sets: &[Set]) -> Table {
    let files: Vec<_> =
        sets.iter().flat_map(|set| set.files.iter().map(move |(path, rows)| (set, *path, *rows))).collect();
    let names = shortest_names(&files.iter().map(|(_, path, _)| *path).collect::<Vec<_>>());
    let rows = files.iter().zip(names).map(|((set, path, rows), name)| {
        let control = Control::new(format!("Set of {name}"), Knob::PredictionSet.of(path), Input::Text, &set.name);
        let set = Cell::from(&set.name).control(control);
        vec![name.into(), set, Cell::count(rows.len() as u64), Cell::count(rows.skipped), Cell::from(&rows.description)]
    });
    Table::new("Prediction files", &["File", "Set", "Rows", "Skipped", "Columns"], rows)
        .note("Files of one set are merged.")
}

fn roc(sets: &[Set]) -> Chart {
    let axis = |title| Axis { span: Some([0.0, 1.0]), ..Axis::titled(title) };
    let defined = sets.iter().enumerate().filter(|(_, set)| set.metrics.auc.is_some());
    let curves =
        defined.map(|(color, set)| Curve { dots: false, ..Curve::new(&set.name, color, set.metrics.roc.clone()) });
    Chart {
        id: "roc".into(),
        title: "ROC".into(),
        note: "The area under the curve is the AUC.".into(),
        x: axis("false positive rate"),
        y: axis("true positive rate"),
        curves: curves.chain([Curve::new("chance", GREY, [[0.0, 0.0], [1.0, 1.0]])]).collect(),
        ..Chart::default()
    }
}

/// Wilson's interval for a share.
fn click_interval(bin: &Bin) -> [f64; 2] {
    let z2 = Z_95 * Z_95;
    let margin = Z_95 * (bin.clicks * (bin.shows - bin.clicks) / bin.shows + z2 / 4.0).max(0.0).sqrt();
    [-margin, margin].map(|margin| (bin.clicks + z2 / 2.0 + margin) / (bin.shows + z2))
}

fn calibration(sets: &[Set]) -> Chart {
    let point = |bin: &Bin| [bin.expected / bin.shows, bin.clicks / bin.shows];
    let mut chart = Chart {
        id: "calibration".into(),
        title: "Calibration".into(),
        note: "Each dot is a tenth of the rows, with the 95% interval of its CTR.".into(),
        ..Chart::default()
    };
    for (color, set) in sets.iter().enumerate().filter(|(_, set)| !set.metrics.calibration.is_empty()) {
        let bins = &set.metrics.calibration;
        chart.curves.push(Curve::new(&set.name, color, bins.iter().map(point)));
        let unweighted = bins.iter().filter(|_| !set.metrics.is_weighted);
        chart.marks.extend(unweighted.map(|bin| Mark::Whisker { color, x: point(bin)[0], y: click_interval(bin) }));
    }
    let points = || chart.curves.iter().flat_map(|curve| &curve.points);
    let log = points().flatten().all(|value| *value > 0.0);
    let (low, high) = points().fold((1.0f64, 0.0f64), |(low, high), point| (low.min(point[0]), high.max(point[0])));
    (chart.x, chart.y) = (Axis { log, ..Axis::titled("predicted CTR") }, Axis { log, ..Axis::titled("actual CTR") });
    chart.curves.push(Curve::new("perfect", GREY, [[low * 0.85; 2], [high * 1.15; 2]]));
    chart
}
