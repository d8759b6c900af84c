//! The charts of how a sweep's throughput grows with its GPUs.

use std::collections::{BTreeMap, BTreeSet};

use joblens_report::chart::{Axis, Curve, GREY, Mark};
use joblens_report::text::{counted, natural_order};
use joblens_report::{Block, Chart};

use super::wording::{format_total_unit, format_unit, parameter_words};
use crate::analysis::compare::{Parameters, Sweep, SweepCell};
use crate::log_facts::speed::Unit;
use crate::output::report::tab::TabContent;
use crate::output::report::throughput::MAX_CURVES;

pub(super) const EFFICIENCY_NOTE: &str =
    "Efficiency is the throughput of each device, as a share of that at the smallest size.";

/// The axis of efficiency ends at this many times its highest value.
const HEADROOM: f64 = 1.05;

/// The cells that differ only in size.
struct Line<'a> {
    /// The words for the parameters that they share.
    words: Vec<String>,
    cells: Vec<&'a SweepCell>,
}

impl Line<'_> {
    /// A curve with the size on its horizontal axis.
    fn curve(&self, name: &str, color: usize, y_of: impl Fn(&SweepCell) -> Option<f64>) -> Curve {
        let points = self
            .cells
            .iter()
            .filter_map(|cell| Some([cell.size()? as f64, y_of(cell)?]));
        Curve::new(name, color, points)
    }

    /// A legend needs only the words in which the lines differ.
    fn name_among(&self, lines: &[Line]) -> String {
        let is_shared =
            |word: &String| lines.len() > 1 && lines.iter().all(|line| line.words.contains(word));
        let mut words = self.words.clone();
        words.retain(|word| !is_shared(word));
        words.join(" ")
    }
}

/// Adds two charts for each unit in which a model comes in several sizes.
pub(super) fn add(sweep: &Sweep, content: &mut TabContent) {
    let mut by_unit: BTreeMap<Option<&Unit>, Vec<&SweepCell>> = BTreeMap::new();
    for cell in sweep.cells.iter().filter(|cell| cell.efficiency.is_some()) {
        by_unit
            .entry(cell.total_unit.as_ref())
            .or_default()
            .push(cell);
    }
    for (unit, cells) in by_unit {
        let unit = unit.map(Unit::for_all_devices);
        let has_gpus = cells.iter().all(|cell| cell.configuration.gpus.is_some());
        let sizes: BTreeSet<u64> = cells.iter().filter_map(|cell| cell.size()).collect();
        let x = Axis {
            ticks: sizes.into_iter().map(|size| size as f64).collect(),
            ..Axis::logarithmic(if has_gpus { "GPUs" } else { "nodes" })
        };
        let lines = lines(&cells);
        let scaling = scaling_chart(&lines, unit.as_ref(), x.clone());
        let efficiency = efficiency_chart(&lines, unit.as_ref(), x);
        content
            .blocks
            .extend([scaling, efficiency].map(Block::Chart));
    }
}

fn lines<'a>(cells: &[&'a SweepCell]) -> Vec<Line<'a>> {
    let mut groups: BTreeMap<Parameters, Vec<&SweepCell>> = BTreeMap::new();
    for cell in cells {
        groups.entry(cell.scaling_group()).or_default().push(cell);
    }
    let mut lines: Vec<Line> = groups
        .into_iter()
        .map(|(parameters, cells)| Line {
            words: parameter_words(&parameters),
            cells,
        })
        .collect();
    lines.sort_by(|a, b| natural_order(&a.words.join(" "), &b.words.join(" ")));
    lines
}

fn scaling_chart(lines: &[Line], unit: Option<&Unit>, x: Axis) -> Chart {
    let mut chart = Chart {
        id: format!("scaling {}", format_unit(unit)),
        title: "Scaling".into(),
        x,
        y: Axis::logarithmic(format_total_unit(unit)),
        ..Chart::default()
    };
    if lines.len() > MAX_CURVES {
        chart.note = format!("Showing {MAX_CURVES} of {}.", counted(lines.len(), "line"));
    }
    let total = |cell: &SweepCell| Some(cell.total?.value);
    let ideal_total = |cell: &SweepCell| Some(total(cell)? / cell.efficiency?);
    for (color, line) in lines.iter().take(MAX_CURVES).enumerate() {
        // Each line has an ideal one of its own, and the legend names only the first.
        let ideal_name = if color == 0 { "ideal" } else { "" };
        chart.curves.push(line.curve(ideal_name, GREY, ideal_total));
        chart
            .curves
            .push(line.curve(&line.name_among(lines), color, total));
        chart.marks.extend(line.cells.iter().filter_map(|cell| {
            Some(Mark::Whisker {
                color,
                x: cell.size()? as f64,
                y: cell.total?.interval?,
            })
        }));
    }
    chart
}

fn efficiency_chart(lines: &[Line], unit: Option<&Unit>, x: Axis) -> Chart {
    let percent = |cell: &SweepCell| Some(100.0 * cell.efficiency?);
    let mut curves = vec![lines[0].curve("ideal", GREY, |_| Some(100.0))];
    for (color, line) in lines.iter().take(MAX_CURVES).enumerate() {
        curves.push(line.curve(&line.name_among(lines), color, percent));
    }
    let values = curves.iter().flat_map(|curve| &curve.points);
    let highest = values.map(|[_, y]| *y).fold(0.0, f64::max);
    Chart {
        id: format!("efficiency {}", format_unit(unit)),
        title: "Scaling efficiency".into(),
        note: EFFICIENCY_NOTE.into(),
        x,
        y: Axis {
            span: Some([0.0, highest * HEADROOM]),
            ..Axis::titled("% of ideal")
        },
        curves,
        ..Chart::default()
    }
}
