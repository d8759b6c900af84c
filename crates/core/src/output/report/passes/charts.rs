//! A chart for each metric, with a curve for each stream.

use joblens_report::chart::{Axis, Curve, Mark};
use joblens_report::text::counted;
use joblens_report::{Block, Chart, Tab};

use super::NamedStream;
use super::words::{format_slot, metric_title};
use crate::formats::pass_metrics::{Metric, Slot};

const MAX_CURVES: usize = 8;
/// With more days than this, only every nth is marked.
const MAX_DAY_MARKS: usize = 10;

/// The charts of those metrics that some stream has.
pub(super) fn charts(streams: &[NamedStream], metrics: &[Metric], tab: Tab) -> Vec<Block> {
    let shown = &streams[..streams.len().min(MAX_CURVES)];
    let note = match streams.len() - shown.len() {
        0 => String::new(),
        left_out => format!("{} not drawn.", counted(left_out, "more curve")),
    };
    let slots = distinct_slots(shown);
    let mut charts = Vec::new();
    for &metric in metrics {
        let curves: Vec<Curve> = shown
            .iter()
            .enumerate()
            .map(|(color, stream)| curve(stream, metric, &slots, color))
            .filter(|curve| !curve.points.is_empty())
            .collect();
        if curves.is_empty() {
            continue;
        }
        let name: &str = metric.into();
        charts.push(Block::Chart(Chart {
            id: format!("{}-passes-{name}", tab.slug()),
            title: format!("{} by pass", metric_title(metric)),
            note: note.as_str().into(),
            x: Axis::titled("passes, counted across days"),
            y: Axis::titled(metric_title(metric)),
            curves,
            marks: day_marks(&slots),
            ..Chart::default()
        }));
    }
    charts
}

/// The slots of the horizontal axis, in order. The first stands at 1.
fn distinct_slots(streams: &[NamedStream]) -> Vec<Slot> {
    let passes = streams.iter().flat_map(|named| &named.stream.passes);
    let mut slots: Vec<Slot> = passes
        .filter_map(|pass| pass.metrics.dated_slot())
        .collect();
    slots.sort();
    slots.dedup();
    slots
}

fn day_marks(slots: &[Slot]) -> Vec<Mark> {
    let starts_day =
        |position: &usize| *position == 0 || slots[position - 1].day != slots[*position].day;
    let starts: Vec<usize> = (0..slots.len()).filter(starts_day).collect();
    let every = starts.len().div_ceil(MAX_DAY_MARKS).max(1);
    let mark = |position: usize| Mark::Moment {
        label: format_slot(Slot::new(slots[position].day, Slot::DAY_START)),
        x: position as f64 + 1.0,
    };
    starts.into_iter().step_by(every).map(mark).collect()
}

fn curve(named: &NamedStream, metric: Metric, slots: &[Slot], color: usize) -> Curve {
    let mut points = Vec::new();
    for (position, pass) in named.stream.passes.iter().enumerate() {
        // A pass without rows prints placeholders.
        if pass.is_empty() && metric != Metric::Count {
            continue;
        }
        let among_slots = pass
            .metrics
            .dated_slot()
            .and_then(|slot| slots.binary_search(&slot).ok());
        let x = among_slots.unwrap_or(position) + 1;
        points.push([x as f64, pass.metrics.value(metric)]);
    }
    points.sort_by(|a, b| a[0].total_cmp(&b[0]));
    Curve::new(
        named.name.as_deref().unwrap_or(metric_title(metric)),
        color,
        points,
    )
}
