//! A model's metrics by worker or by segment, and the finding on a part that stands out.

use joblens_report::{Cell, Code, Finding, Tab, Table, Tone, number};

use super::AUC_AND_COPC;
use crate::analysis::ctr::{Breakdown, Dimension, OutlierMetric, Part, Set};
use crate::output::report::estimates::FormattedEstimate;

const OUTLIER: Code = Code::new("ctr-part-stands-out");

pub(crate) fn dimension_name(dimension: &Dimension) -> &str {
    match dimension {
        Dimension::Worker => "worker",
        Dimension::Column(name) => name,
    }
}

pub(super) fn findings(set: &Set) -> impl Iterator<Item = Finding> {
    set.breakdowns
        .iter()
        .filter_map(|breakdown| finding(set, breakdown))
}

fn finding(set: &Set, breakdown: &Breakdown) -> Option<Finding> {
    let outlier = breakdown.outlier.as_ref()?;
    let by = dimension_name(&breakdown.by);
    let part = &breakdown.parts[outlier.position].name;
    let metric = match outlier.metric {
        OutlierMetric::Auc => "AUC",
        OutlierMetric::Copc => "COPC",
    };
    let own = number::significant(outlier.own, 3);
    let usual = number::significant(outlier.usual, 3);
    let text = format!(
        "In {}, the {by} {part} stands out: {metric} {own}, against {usual} for the others.",
        set.name
    );
    Some(Finding::new(OUTLIER, Tone::Warning, Tab::Ctr, text))
}

pub(super) fn table(set: &Set, breakdown: &Breakdown) -> Table {
    let title = format!("{} by {}", set.name, dimension_name(&breakdown.by));
    let columns = ["Part", "AUC", "95% interval", "COPC", "Actual CTR", "Rows"];
    let outlier = breakdown.outlier.as_ref().map(|outlier| outlier.position);
    let parts = breakdown.parts.iter().enumerate();
    let rows = parts.map(|(position, part)| row(part, outlier == Some(position)));
    let note = match outlier {
        Some(_) => AUC_AND_COPC.into(),
        None => {
            format!("None differs from the others by more than chance explains. {AUC_AND_COPC}")
        }
    };
    Table::new(title, &columns, rows)
        .note(note)
        .without_empty_columns()
}

fn row(part: &Part, is_outlier: bool) -> Vec<Cell> {
    let tone = if is_outlier {
        Tone::Warning
    } else {
        Tone::Neutral
    };
    let [auc, interval] = match part.auc {
        Some(auc) => {
            let FormattedEstimate { value, interval } = FormattedEstimate::new(auc);
            [
                Cell::number(auc.value, value),
                interval.map_or_else(Cell::unknown, Cell::from),
            ]
        }
        None => [Cell::from("undefined"), Cell::unknown()],
    };
    vec![
        Cell::from(&part.name).tone(tone),
        auc,
        interval,
        Cell::measure(part.copc()),
        Cell::measure(part.ctr),
        Cell::count(part.rows),
    ]
}
