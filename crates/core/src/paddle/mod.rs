//! What Paddle's benchmark script analysis.py computes: one keyword's mean, and the profiler's summary.

mod script;

use joblens_report::rules::PaddleMode;
use joblens_report::{Block, Cell, Figure, Settings, Table, number};

pub use self::script::{PaddleAnalysis, PaddleOutput};
use crate::logs::{Role, Variable};
use crate::outline::Outline;
use crate::pattern::pattern;
use crate::runs::Studied;
use crate::source::lossy;

/// The result and its unit, from the mean of the numbers.
fn result(
    PaddleMode { mode, batch_size, gpus, .. }: PaddleMode,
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
    let rounded = format!("{value:.3}").parse().ok().filter(|value: &f64| value.is_finite());
    Ok((rounded.ok_or("the numbers give no finite result")?, unit.into()))
}

/// The unit of the numbers that a mode takes.
pub(crate) fn unit_of_mode(mode: i32) -> Option<&'static str> {
    [(0, "s/step"), (1, "steps/s"), (2, "s/step"), (3, "steps/s"), (4, "s")]
        .into_iter()
        .find(|(known, _)| *known == mode)
        .map(|(_, unit)| unit)
}

/// The part of a step, its total time and its share in percent, if this is a line of the profiler's summary.
fn profiler_row(line: &[u8]) -> Option<(String, f64, Option<f64>)> {
    let row = pattern!(
        r"(Framework overhead|Computation time|GpuMemcpy(?:Async|Sync)?)\s+(?:Calls:\s+\d+\s+)?Total:\s+([\d.e+-]+)(?:\s+Ratio:\s+([\d.e+-]+))?"
    );
    let found = row.captures(line)?;
    let number = |group| lossy(found.get(group)?.as_bytes()).parse().ok();
    Some((lossy(&found[1]).into(), number(2)?, number(3)))
}

/// The script's results for the rules that name a mode, and the profiler summaries that the logs hold.
pub(crate) fn add_blocks(logs: &[Studied], settings: &Settings, outline: &mut Outline) {
    let mut figures = Vec::new();
    for (rule, paddle) in settings.rules.iter().filter_map(|rule| Some((rule, rule.paddle?))) {
        for log in logs.iter().take(24) {
            let is_its = |variable: &&Variable| variable.name.role == Role::Taught && variable.name.label == rule.label;
            let Some(variable) = log.variables.iter().find(is_its) else { continue };
            let mut pools: Vec<_> = variable.series.iter().flat_map(|series| series.samples.iter()).collect();
            pools.sort_by_key(|(point, _)| point.offset);
            let mut skipped = 0;
            let kept = pools.iter().map(|(_, pool)| *pool).skip_while(|pool| {
                let is_skipped = skipped < paddle.skip_steps;
                skipped += if is_skipped { pool.count } else { 0 };
                is_skipped
            });
            let Some(total) = kept.reduce(|total, pool| total.with(pool)) else { continue };
            let value = result(paddle, total.mean(), &rule.unit)
                .map_or_else(|reason| reason, |(value, unit)| format!("{value} {unit}"));
            let note = format!("{}: mode {}, the plain mean after skipping {skipped}.", log.path, paddle.mode);
            figures.push(Figure::new(format!("{}, as analysis.py has it", rule.label), value, note));
        }
    }
    outline.blocks.extend((!figures.is_empty()).then_some(Block::Figures(figures)));

    let rows = logs.iter().flat_map(|log| {
        let summary = log.log.events.meaning(&[crate::logs::Meaning::Profiler]).into_iter();
        summary.filter_map(|event| {
            let (part, total, share) = profiler_row(event.text.as_bytes())?;
            let share = share.map_or_else(Cell::unknown, |share| Cell::number(share, format!("{share}%")));
            Some(vec![
                log.path.into(),
                part.into(),
                Cell::number(total, number::plain(total)),
                share,
                Cell::line(log.path, event.line),
            ])
        })
    });
    outline.add_table(
        Table::new("Profiler summary", &["Log", "Part", "Total", "Of all", "Line"], rows)
            .note("As Paddle's profiler printed it, in its time unit."),
    );
}
