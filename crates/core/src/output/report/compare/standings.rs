//! The finding, the table and the chart of configurations in the order of their speed.

use joblens_report::chart::Axis;
use joblens_report::{Block, Cell, Chart, Code, Finding, Tab, Table, TableId, Tone};

use super::wording::{format_no_ratio, format_signed, format_signed_interval, format_unit};
use crate::Analysis;
use crate::analysis::compare::{Configuration, League, Outcome, Placed, Unranked};
use crate::common::stats::Estimate;
use crate::output::report::estimates::{FormattedEstimate, estimate_cell, format_change};
use crate::output::report::tab::TabContent;
use crate::output::report::throughput::ranking::{EstimateRow, add_rows};

const FASTEST: Code = Code::new("fastest");
const TABLE: TableId = TableId::new("speed-ranking");

pub(super) fn add(analysis: &Analysis, content: &mut TabContent) {
    let found = &analysis.comparisons;
    let timed = found.configurations.iter().filter(|one| one.unit.is_some());
    let timed = timed.count();
    if timed == 0 || found.configurations.len() < 2 {
        return;
    }
    // Among unrelated jobs, some count the same unit by chance. A sweep names its own best.
    if let [league, ..] = &found.standings.leagues[..]
        && league.places.len() * 2 > timed
        && found.sweep.cells.is_empty()
    {
        content.findings.extend(finding(league));
    }
    content.add_table(table(analysis));
    let charts = found.standings.leagues.iter().enumerate().map(chart);
    content.blocks.extend(charts.map(Block::Chart));
}

pub(crate) fn format_unranked(reason: &Unranked) -> String {
    match reason {
        Unranked::Failed => "it failed".into(),
        Unranked::NoRate(reason) => format_no_ratio(reason),
        Unranked::Alone => "no other configuration is known to count the same work".into(),
    }
}

fn finding(league: &League) -> Option<Finding> {
    let [first, second, ..] = &league.places[..] else {
        return None;
    };
    let ratio = second.ratio.as_ref()?;
    let [name, next] = [first, second].map(|place| &place.configuration.name);
    let rate = FormattedEstimate::new(first.rate).with_unit(&league.unit.to_string());
    let count = league.places.len();
    let (text, detail) = if ratio.outcome == Outcome::Slower {
        (
            format!("{name} is the fastest of {count} configurations, at {rate}."),
            format!(
                "Next is {next}, which is {}.",
                format_change(ratio.estimate)
            ),
        )
    } else {
        let interval = format_signed_interval(ratio.estimate);
        (
            format!(
                "None of {count} configurations is clearly the fastest: {name} leads, at {rate}."
            ),
            format!("{next} may be as fast (95% CI {interval})."),
        )
    };
    let finding = Finding::new(FASTEST, Tone::Neutral, Tab::Compare, text);
    Some(finding.detail(detail).table(TABLE).with_interval(true))
}

fn table(analysis: &Analysis) -> Table {
    let standings = &analysis.comparisons.standings;
    let ranked = standings.leagues.iter().flat_map(|league| {
        let places = (1..).zip(&league.places);
        places.map(|(rank, place)| ranked_row(rank, place, league))
    });
    let unranked = standings.unranked.iter();
    let unranked = unranked.map(|(configuration, reason)| unranked_row(configuration, reason));
    let columns = [
        "Rank",
        "Configuration",
        "Throughput",
        "Unit",
        "Against the fastest",
        "95% interval",
        "Runs",
        "Remark",
    ];
    let note = "Only rates of the same work are ranked together. Per-device figures are multiplied \
        by the devices, and steps of different sizes by their samples. Choose a baseline to \
        compare each configuration with it.";
    Table::new("Configurations by speed", &columns, ranked.chain(unranked))
        .id(TABLE)
        .note(note)
        .without_empty_columns()
}

fn ranked_row(rank: u64, place: &Placed, league: &League) -> Vec<Cell> {
    let ratio = place.ratio.as_ref();
    let of_ratio = |cell: fn(_) -> Cell| ratio.map_or_else(Cell::unknown, |own| cell(own.estimate));
    let is_close = ratio.is_some_and(|ratio| ratio.outcome != Outcome::Slower);
    let remark = is_close.then_some("It may be as fast as the first.");
    vec![
        Cell::count(rank),
        Cell::from(&place.configuration.name),
        estimate_cell(Some(place.rate)),
        league.unit.to_string().into(),
        of_ratio(|own: Estimate| Cell::number(own.value, format_signed(own.value))),
        of_ratio(|own| format_signed_interval(own).into()),
        Cell::count(place.configuration.run_count() as u64),
        remark.unwrap_or_default().into(),
    ]
}

fn unranked_row(configuration: &Configuration, reason: &Unranked) -> Vec<Cell> {
    let tone = match reason {
        Unranked::Failed => Tone::Bad,
        Unranked::NoRate(_) | Unranked::Alone => Tone::Neutral,
    };
    vec![
        Cell::unknown(),
        Cell::from(&configuration.name),
        estimate_cell(configuration.rate()),
        format_unit(configuration.unit.as_ref()).into(),
        Cell::unknown(),
        Cell::unknown(),
        Cell::count(configuration.run_count() as u64),
        Cell::from(format!("Not ranked: {}.", format_unranked(reason))).tone(tone),
    ]
}

fn chart((position, league): (usize, &League)) -> Chart {
    let mut chart = Chart {
        id: format!("speed ranking {position}"),
        title: format!("Configurations by {}", league.unit),
        note: "A bar is the 95% interval.".into(),
        x: Axis::titled(league.unit.to_string()),
        ..Chart::default()
    };
    let rows = league.places.iter().map(|place| EstimateRow {
        label: &place.configuration.name,
        color: 0,
        estimate: place.rate,
    });
    add_rows(&mut chart, rows.collect());
    chart
}
