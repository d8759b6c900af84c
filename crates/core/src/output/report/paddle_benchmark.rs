//! What Paddle's benchmark script analysis.py computes: one keyword's mean, and the profiler's summary.

use crate::Analysis;
use joblens_report::rules::PaddleMode;
use joblens_report::{Block, Cell, Figure, Settings, Table, number};

use super::tab::TabContent;
use crate::common::pattern::pattern;
use crate::formats::log::Role;
use crate::log_facts::AnalysedLog;
use crate::log_facts::metrics::Metric;
use crate::source::lossy;

/// The result and its unit, from the mean of the numbers.
pub(crate) fn result(
    PaddleMode {
        mode,
        batch_size,
        gpus,
        ..
    }: PaddleMode,
    mean: f64,
    unit: &str,
) -> Result<(f64, String), String> {
    let (batch_size, gpus) = (batch_size as f64, gpus as f64);
    let (value, unit) = match mode {
        -1 if unit.is_empty() => return Err("mode -1 needs a unit".into()),
        -1 => (gpus * mean, unit),
        0 => (batch_size * gpus / mean, "samples/s"),
        1 => (mean, "steps/s"),
        2 => (1.0 / mean, "steps/s"),
        3 => (batch_size * gpus * mean, "samples/s"),
        4 => (mean, "s/epoch"),
        _ => return Err("the mode must be from -1 to 4".into()),
    };
    // Printing rounds as Python's `round` does, and multiplying by 1000 would not.
    let rounded = format!("{value:.3}")
        .parse()
        .ok()
        .filter(|value: &f64| value.is_finite());
    Ok((
        rounded.ok_or("the numbers give no finite result")?,
        unit.into(),
    ))
}

/// The part of a step, its total time and its share in percent, if this is a line of the profiler's summary.
pub(crate) fn profiler_row(line: &[u8]) -> Option<(String, f64, Option<f64>)> {
    let row = pattern!(
        r"(Framework overhead|Computation time|GpuMemcpy(?:Async|Sync)?)\s+(?:Calls:\s+\d+\s+)?Total:\s+([\d.e+-]+)(?:\s+Ratio:\s+([\d.e+-]+))?"
    );
    let found = row.captures(line)?;
    let number = |group| lossy(found.get(group)?.as_bytes()).parse().ok();
    Some((lossy(&found[1]).into(), number(2)?, number(3)))
}

/// The script's results for the rules that name a mode, and the profiler summaries that the logs hold.
pub(crate) fn add_blocks(
    logs: &[std::sync::Arc<AnalysedLog>],
    settings: &Settings,
    content: &mut TabContent,
) {
    let mut figures = Vec::new();
    for (rule, paddle) in settings
        .rules
        .iter()
        .filter_map(|rule| Some((rule, rule.paddle?)))
    {
        for log in logs.iter().take(24) {
            let is_its = |metric: &&Metric| {
                metric.name.role == Role::UserRule && metric.name.label == rule.label
            };
            let Some(metric) = log.metrics.iter().find(is_its) else {
                continue;
            };
            let mut pools: Vec<_> = metric
                .series
                .iter()
                .flat_map(|series| series.samples.iter())
                .collect();
            pools.sort_by_key(|(point, _)| point.offset);
            let mut skipped = 0;
            let kept = pools.iter().map(|(_, pool)| *pool).skip_while(|pool| {
                let is_skipped = skipped < paddle.skip_steps;
                skipped += if is_skipped { pool.count } else { 0 };
                is_skipped
            });
            let Some(total) = kept.reduce(|total, pool| total.with(pool)) else {
                continue;
            };
            let value = result(paddle, total.mean(), &rule.unit)
                .map_or_else(|reason| reason, |(value, unit)| format!("{value} {unit}"));
            let note = format!(
                "{}: mode {}, the plain mean after skipping {skipped}.",
                &*log.path, paddle.mode
            );
            figures.push(Figure::new(
                format!("{}, as analysis.py has it", rule.label),
                value,
                note,
            ));
        }
    }
    content
        .blocks
        .extend((!figures.is_empty()).then_some(Block::Figures(figures)));

    let rows = logs.iter().flat_map(|log| {
        let summary = log
            .log
            .events
            .meaning(&[crate::formats::log::EventKind::Profiler])
            .into_iter();
        summary.filter_map(|event| {
            let (part, total, share) = profiler_row(event.text.as_bytes())?;
            let share = share.map_or_else(Cell::unknown, |share| {
                Cell::number(share, format!("{share}%"))
            });
            Some(vec![
                (&*log.path).into(),
                part.into(),
                Cell::number(total, number::plain(total)),
                share,
                Cell::line(&*log.path, event.line),
            ])
        })
    });
    content.add_table(
        Table::new(
            "Profiler summary",
            &["Log", "Part", "Total", "Of all", "Line"],
            rows,
        )
        .note("As Paddle's profiler printed it, in its time unit."),
    );
}

pub(crate) fn present(analysis: &Analysis) -> TabContent {
    let mut content = TabContent::new(joblens_report::Tab::Throughput);
    add_blocks(&analysis.runs.logs, &analysis.settings, &mut content);
    content
}
