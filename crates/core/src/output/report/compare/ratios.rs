//! The table and the chart of all configurations against the baseline.

use joblens_report::chart::{Axis, GREY, Mark};
use joblens_report::{Block, Cell, Chart, Table, Tone};

use super::COMPARISON;
use super::wording::{
    format_caveats, format_no_ratio, format_signed, format_signed_interval, format_total_unit,
    format_unit, outcome_name, outcome_tone,
};
use crate::analysis::compare::{Comparison, Configuration, LeftOut, NoRatio};
use crate::common::stats::Estimate;
use crate::log_facts::Status;
use crate::output::report::estimates::estimate_cell;
use crate::output::report::tab::TabContent;
use crate::output::report::throughput::ranking::{EstimateRow, add_rows};

/// The cells of a row that say how a configuration compares.
struct Answer {
    change: Cell,
    interval: Cell,
    verdict: Cell,
    basis: Cell,
}

pub(super) fn add(
    base: &Configuration,
    comparisons: &[Comparison],
    left_out: &[LeftOut],
    content: &mut TabContent,
) {
    content.add_table(table(base, comparisons, left_out));
    if comparisons.iter().any(|one| one.ratio.is_ok()) {
        content.blocks.push(Block::Chart(chart(base, comparisons)));
    }
}

fn table(base: &Configuration, comparisons: &[Comparison], left_out: &[LeftOut]) -> Table {
    // The answer comes first, since a phone shows only the first columns.
    let columns = [
        "Configuration",
        "Change",
        "95% interval",
        "Verdict",
        "Throughput",
        "Unit",
        "Runs",
        "Basis",
    ];
    let mut base = comparisons.first().map_or(base, |first| &first.base);
    let mut rows = vec![row(base, base, Answer::for_baseline())];
    for comparison in comparisons {
        // Each configuration of a report file is a baseline of its own.
        if comparison.base.name != base.name {
            base = &comparison.base;
            rows.push(row(base, base, Answer::for_baseline()));
        }
        rows.push(row(&comparison.other, base, Answer::new(comparison)));
    }
    let row_left_out = |one: &LeftOut| {
        let answer = Answer::without_ratio(&one.configuration, &one.reason);
        row(&one.configuration, base, answer)
    };
    rows.extend(left_out.iter().map(row_left_out));
    let note = "Faster or slower: the whole interval lies on one side of 0%. \
        Per-device figures are multiplied by the devices; unlike units are never compared.";
    Table::new("Comparison", &columns, rows)
        .id(COMPARISON)
        .note(note)
}

impl Answer {
    fn for_baseline() -> Self {
        Self {
            change: Cell::unknown(),
            interval: Cell::unknown(),
            verdict: "baseline".into(),
            basis: Cell::default(),
        }
    }

    fn new(comparison: &Comparison) -> Self {
        let outcome = comparison.outcome();
        let verdict = Cell::from(outcome_name(outcome)).tone(outcome_tone(outcome));
        match &comparison.ratio {
            Ok(ratio) => Self {
                change: Cell::number(ratio.estimate.value, format_signed(ratio.estimate.value))
                    .unit("ratio"),
                interval: format_signed_interval(ratio.estimate).into(),
                verdict,
                basis: format_caveats(comparison).into(),
            },
            Err(reason) => Self::without_ratio(&comparison.other, reason),
        }
    }

    fn without_ratio(side: &Configuration, reason: &NoRatio) -> Self {
        Self {
            change: Cell::unknown(),
            interval: Cell::unknown(),
            verdict: match side.status {
                Status::Failed => Cell::from("failed").tone(Tone::Bad),
                _ => Cell::from("not compared"),
            },
            basis: format!("Not compared: {}.", format_no_ratio(reason)).into(),
        }
    }
}

fn row(side: &Configuration, base: &Configuration, answer: Answer) -> Vec<Cell> {
    let mut rate = side.rate();
    let mut unit = format_unit(side.unit.as_ref());
    if let Some(devices) = side.devices()
        && side.is_per_device()
        && base.devices().is_some()
    {
        rate = rate.map(|rate| rate.times(devices));
        unit = format_total_unit(side.unit.as_ref());
    }
    vec![
        Cell::from(&side.name),
        answer.change,
        answer.interval,
        answer.verdict,
        estimate_cell(rate),
        unit.into(),
        Cell::count(side.run_count() as u64),
        answer.basis,
    ]
}

fn chart(base: &Configuration, comparisons: &[Comparison]) -> Chart {
    let mut rows = vec![EstimateRow {
        label: base_name(base, comparisons),
        color: GREY,
        estimate: Estimate::without_interval(0.0),
    }];
    for (position, comparison) in comparisons.iter().enumerate() {
        if let Ok(ratio) = &comparison.ratio {
            rows.push(EstimateRow {
                label: &comparison.other.name,
                color: position + 1,
                estimate: change_in_percent(ratio.estimate),
            });
        }
    }
    let no_change = Mark::Moment {
        label: String::new(),
        x: 0.0,
    };
    let mut chart = Chart {
        id: "ratios".into(),
        title: "Change against the baseline".into(),
        note: "A bar is the 95% interval of the change; one that crosses 0 may be chance.".into(),
        x: Axis::titled("change in throughput (%)"),
        marks: vec![no_change],
        ..Chart::default()
    };
    add_rows(&mut chart, rows);
    chart
}

/// The baseline's name, unless the comparisons have several.
pub(super) fn base_name<'a>(base: &'a Configuration, comparisons: &[Comparison]) -> &'a str {
    let has_one = comparisons.iter().all(|own| own.base.name == base.name);
    if has_one {
        &base.name
    } else {
        "the report file"
    }
}

fn change_in_percent(ratio: Estimate) -> Estimate {
    let percent = |ratio: f64| (ratio - 1.0) * 100.0;
    Estimate {
        value: percent(ratio.value),
        interval: ratio.interval.map(|ends| ends.map(percent)),
    }
}
