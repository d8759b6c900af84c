//! A chart with one row for each estimate, which the Throughput and Compare tabs both have.

use joblens_report::Chart;
use joblens_report::chart::{GREY, Mark};

use super::MAX_CURVES;
use crate::common::stats::Estimate;

/// More rows than this would be thinner than a pixel.
const MAX_ROWS: usize = 400;

pub(crate) struct EstimateRow<'a> {
    pub label: &'a str,
    pub color: usize,
    pub estimate: Estimate,
}

/// Adds the rows to a chart. Rows that are too many for a colour each are ordered by value instead,
/// and the chart's note then says so.
pub(crate) fn add_rows(chart: &mut Chart, mut rows: Vec<EstimateRow>) {
    if rows.len() > MAX_CURVES {
        let which = if rows.len() > MAX_ROWS {
            format!("The first {MAX_ROWS}")
        } else {
            "All".into()
        };
        chart.note +=
            &format!(" {which} are shown, from the highest down; point at one for its name.");
        rows.sort_by(|a, b| b.estimate.value.total_cmp(&a.estimate.value));
        rows.truncate(MAX_ROWS);
        for row in rows.iter_mut().filter(|row| row.color != GREY) {
            row.color = 0;
        }
    }
    chart.marks.extend(rows.into_iter().map(|row| Mark::Row {
        label: row.label.into(),
        color: row.color,
        value: row.estimate.value,
        interval: row.estimate.interval,
    }));
}
