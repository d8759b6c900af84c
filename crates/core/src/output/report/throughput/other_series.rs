//! The chart in which the user can plot any series of the logs.

use std::collections::BTreeSet;

use joblens_report::chart::{Axis, Curve};
use joblens_report::settings::{Smoothing, ThroughputSettings, XAxis};
use joblens_report::{Block, Chart, Control, SettingKey};

use super::{MAX_CURVES, axis, color_of};
use crate::formats::log::Role;
use crate::log_facts::SeriesRef;
use crate::log_facts::metrics::Metric;
use crate::log_facts::step_axis::StepAxis;
use crate::output::report::tab::TabContent;
use crate::runs::Run;

/// The menu offers at most this many series.
const MAX_CHOICES: usize = 500;

pub(super) fn add(runs: &[Run], settings: &ThroughputSettings, content: &mut TabContent) {
    let plottable: Vec<&Metric> = runs
        .iter()
        .flat_map(metrics_of)
        .filter(|metric| metric.is_series() && metric.name.role != Role::Counter)
        .collect();
    let Some(shown) = choose(&plottable, settings.plotted.as_deref()) else {
        return;
    };
    let titles: BTreeSet<&String> = plottable.iter().map(|metric| &metric.title).collect();
    let choices = titles.into_iter().take(MAX_CHOICES).cloned().collect();
    content.blocks.push(Block::Heading("Other series".into()));
    content.blocks.push(Block::Controls(vec![
        Control::choice("Plot", SettingKey::Plotted, choices, &shown.title),
        Control::variant("Smoothing", SettingKey::Smoothing, settings.smoothing),
        Control::switch("Log scale", SettingKey::LogScale, settings.has_log_scale),
    ]));
    content
        .blocks
        .push(Block::Chart(chart(shown, runs, settings)));
}

fn metrics_of(run: &Run) -> impl DoubleEndedIterator<Item = &Metric> {
    run.logs.iter().flat_map(|log| &log.metrics)
}

/// The user's choice, or else the last series of a user's rule, the training loss or the first.
fn choose<'a>(plottable: &[&'a Metric], chosen_title: Option<&str>) -> Option<&'a Metric> {
    let all = || plottable.iter().copied();
    all()
        .find(|metric| Some(metric.title.as_str()) == chosen_title)
        .or_else(|| all().rfind(|metric| metric.name.role == Role::UserRule))
        .or_else(|| all().find(|metric| metric.is_training_loss()))
        .or_else(|| all().next())
}

fn chart(shown: &Metric, runs: &[Run], settings: &ThroughputSettings) -> Chart {
    let title = &shown.title;
    let plotted: Vec<(&Run, &SeriesRef)> = runs
        .iter()
        .filter_map(|run| Some((run, longest_series(run, title)?)))
        .take(MAX_CURVES)
        .collect();
    let x_axis = axis::choose(settings, plotted.iter().map(|(_, series)| &***series));
    let curves = plotted
        .into_iter()
        .map(|(run, series)| curve(run, series, x_axis, settings.smoothing));
    let y_title = match shown.name.unit.as_str() {
        "" => title.clone(),
        unit => format!("{title} ({unit})"),
    };
    Chart {
        id: "series".into(),
        title: title.clone(),
        x: axis::titled(x_axis, StepAxis::of(shown.main()).unit),
        y: Axis {
            log: settings.has_log_scale,
            ..Axis::titled(y_title)
        },
        curves: curves.collect(),
        ..Chart::default()
    }
}

fn longest_series<'a>(run: &'a Run, title: &str) -> Option<&'a SeriesRef> {
    metrics_of(run)
        .filter(|metric| metric.title == title)
        .map(Metric::main)
        .rev()
        .max_by_key(|series| series.samples.len())
}

/// Smooths by an exponential moving average, corrected for its start as TensorBoard's is.
fn curve(run: &Run, series: &SeriesRef, x_axis: XAxis, smoothing: Smoothing) -> Curve {
    let decay = match smoothing {
        Smoothing::None => 0.0,
        Smoothing::Light => 0.6,
        Smoothing::Medium => 0.9,
        Smoothing::Heavy => 0.99,
    };
    let step_axis = StepAxis::of(series);
    let mut points = Vec::new();
    let mut sum = 0.0;
    let mut weight = 0.0;
    for (index, (_, values)) in series.samples.iter().enumerate() {
        if values.count > 0 {
            sum = sum * decay + values.mean();
            weight = weight * decay + 1.0;
            let x = axis::position(x_axis, series, &step_axis, index);
            points.push([x, sum / weight]);
        }
    }
    Curve::new(&run.name, color_of(run), points)
}
