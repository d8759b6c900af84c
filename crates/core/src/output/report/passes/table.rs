//! The table of passes.

use joblens_report::{Cell, Table};

use super::words::{flag_title, flag_tone, metric_title};
use super::{MAIN_METRICS, NamedStream, OTHER_METRICS};
use crate::analysis::passes::Pass;
use crate::formats::pass_metrics::Metric;

/// The JSON has the passes beyond this many.
const MAX_ROWS: usize = 300;

fn metrics() -> impl Iterator<Item = Metric> {
    MAIN_METRICS.into_iter().chain(OTHER_METRICS)
}

pub(super) fn table(streams: &[NamedStream]) -> Table {
    let mut passes: Vec<(&NamedStream, &Pass)> = Vec::new();
    for named in streams {
        passes.extend(named.stream.passes.iter().map(|pass| (named, pass)));
    }
    passes.sort_by_key(|(_, pass)| (!pass.is_healthy(), pass.metrics.slot(), pass.metrics.line));
    let rows = passes
        .iter()
        .rev()
        .take(MAX_ROWS)
        .map(|(named, pass)| row(named, pass));

    let mut columns = vec!["Of", "Day", "Pass", "Flags", "Line"];
    columns.extend(metrics().map(metric_title));
    let mut note = String::from(
        "Passes in trouble first, then the newest. COPC is actual over predicted CTR.",
    );
    if passes.len() > MAX_ROWS {
        note += " The JSON has those that are not listed.";
    }
    Table::new("Passes", &columns, rows)
        .note(note)
        .without_empty_columns()
}

fn row(named: &NamedStream, pass: &Pass) -> Vec<Cell> {
    let line = &pass.metrics;
    let flags: Vec<&str> = pass.flags().map(flag_title).collect();
    let worst_tone = pass.flags().map(flag_tone).min().unwrap_or_default();
    let mut row = vec![
        Cell::from(named.name.as_deref().unwrap_or_default()),
        line.day
            .map_or_else(Cell::unknown, |day| day.to_string().into()),
        line.pass.map_or_else(Cell::unknown, |pass| {
            Cell::number(pass.into(), pass.to_string())
        }),
        Cell::from(flags.join(", ")).tone(worst_tone),
        Cell::line(&pass.path, line.line),
    ];
    row.extend(metrics().map(|metric| match line.number(metric) {
        Some(count) if metric == Metric::Count => Cell::count(count as u64),
        value => Cell::measure(value),
    }));
    row
}
