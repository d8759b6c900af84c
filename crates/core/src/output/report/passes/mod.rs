//! The charts and the table of the metrics by pass.

pub(crate) mod episodes;

use crate::Analysis;
use joblens_report::chart::{Axis, Curve, Mark};
use joblens_report::text::counted;
use joblens_report::{Block, Cell, Chart, Evidence, Finding, Table, Tone, number};

use self::episodes::{findings, name_of, originals, tone_of};
use super::tab::TabContent;
use crate::analysis::passes::streams::{Pass, Stream};
use crate::formats::pass_metrics::slots::{Slot, spelled};
use crate::formats::pass_metrics::{COUNT, METRICS};

/// In the order of `METRICS`.
const TITLES: [&str; METRICS.len()] = [
    "AUC",
    "COPC",
    "Actual CTR",
    "Predicted CTR",
    "Bucket error",
    "MAE",
    "RMSE",
    "Mean Q",
    "Rows",
];
const CHARTED: [usize; 8] = [0, 1, COUNT, 2, 3, 4, 5, 6];
const MAX_CURVES: usize = 8;
const MAX_DAY_MARKS: usize = 10;
const MAX_ROWS: usize = 300;

pub(crate) fn add_to(content: &mut TabContent, streams: &[Stream]) {
    let streams = originals(streams);
    let Some(last) = streams.last().and_then(|stream| stream.passes.last()) else {
        return;
    };
    let found = findings(&streams, content.tab);
    let passes = || streams.iter().flat_map(|stream| &stream.passes);
    if passes().all(|pass| {
        pass.flags
            .iter()
            .all(|(flag, _)| tone_of(*flag) == Tone::Neutral)
    }) {
        let (tone, verdict) = if passes().any(|pass| pass.is_compared) {
            (Tone::Good, "No AUC drop, COPC drift or data outage in")
        } else {
            (Tone::Neutral, "There is no earlier pass to compare with:")
        };
        let (lines, auc) = (
            counted(passes().count(), "line"),
            number::fixed(last.metrics.value(0), 3),
        );
        let text = format!("{verdict} {lines} of metrics by pass. The last AUC is {auc}.");
        content.findings.push(
            Finding::new(joblens_report::Code::UNKNOWN, tone, content.tab, text)
                .evidence(Evidence::new(last.path, last.metrics.line)),
        );
    }
    content.findings.extend(found);
    let [headline, others] = [&CHARTED[..3], &CHARTED[3..]]
        .map(|metrics| charts(&streams, metrics, &content.tab.slug()));
    content
        .blocks
        .push(Block::Heading("Metrics by pass".into()));
    content.blocks.extend(headline);
    content.add_table(table(&streams));
    content.blocks.extend(others);
}

fn charts(all: &[&Stream], metrics: &[usize], tab: &str) -> Vec<Block> {
    let streams = &all[..all.len().min(MAX_CURVES)];
    let slot_of = |pass: &Pass| pass.metrics.day.and(pass.metrics.slot());
    let mut slots: Vec<Slot> = streams
        .iter()
        .flat_map(|stream| &stream.passes)
        .filter_map(slot_of)
        .collect();
    slots.sort();
    slots.dedup();
    let starts = (0..slots.len()).filter(|at| *at == 0 || slots[at - 1].0 != slots[*at].0);
    let every = starts.clone().count().div_ceil(MAX_DAY_MARKS).max(1);
    let marks: Vec<Mark> = starts
        .step_by(every)
        .map(|at| Mark::Moment {
            label: spelled((slots[at].0, -1)),
            x: at as f64 + 1.0,
        })
        .collect();
    let chart = |&metric: &usize| {
        let curve = |(color, stream): (usize, &&Stream)| {
            // A pass without rows prints placeholders.
            let shown = stream
                .passes
                .iter()
                .enumerate()
                .filter(|(_, pass)| metric == COUNT || pass.rows != 0.0);
            let x = |index, pass| {
                slot_of(pass)
                    .and_then(|slot| slots.binary_search(&slot).ok())
                    .unwrap_or(index)
                    + 1
            };
            let mut points: Vec<_> = shown
                .map(|(index, pass)| [x(index, pass) as f64, pass.metrics.value(metric)])
                .collect();
            points.sort_by(|a, b| a[0].total_cmp(&b[0]));
            let name = Some(name_of(stream, all)).filter(|name| !name.is_empty());
            Curve::new(name.unwrap_or(TITLES[metric].into()), color, points)
        };
        let curves: Vec<Curve> = streams
            .iter()
            .enumerate()
            .map(curve)
            .filter(|curve| !curve.points.is_empty())
            .collect();
        let left_out = all.len() - streams.len();
        (!curves.is_empty()).then(|| {
            Block::Chart(Chart {
                id: format!("{tab}-passes-{}", METRICS[metric]),
                title: format!("{} by pass", TITLES[metric]),
                note: if left_out > 0 {
                    format!("{} not drawn.", counted(left_out, "more curve"))
                } else {
                    "".into()
                },
                x: Axis::titled("passes, counted across days"),
                y: Axis::titled(TITLES[metric]),
                curves,
                marks: marks.clone(),
                handle: None,
            })
        })
    };
    metrics.iter().filter_map(chart).collect()
}

fn table(streams: &[&Stream]) -> Table {
    let names: Vec<String> = streams
        .iter()
        .map(|stream| name_of(stream, streams))
        .collect();
    let named = streams
        .iter()
        .zip(&names)
        .flat_map(|(stream, name)| stream.passes.iter().map(move |pass| (name, pass)));
    let mut passes: Vec<(&String, &Pass)> = named.collect();
    passes.sort_by_key(|(_, pass)| (!pass.is_healthy(), pass.metrics.slot(), pass.metrics.line));
    let row = |(name, pass): &(&String, &Pass)| {
        let line = pass.metrics;
        let flags: Vec<&str> = pass.flags.iter().map(|(flag, _)| flag.names().1).collect();
        let tone = pass
            .flags
            .iter()
            .map(|(flag, _)| tone_of(*flag))
            .min()
            .unwrap_or_default();
        let mut row = vec![
            Cell::from(*name),
            line.day
                .map_or_else(Cell::unknown, |day| day.to_string().into()),
            line.pass.map_or_else(Cell::unknown, |pass| {
                Cell::number(pass.into(), pass.to_string())
            }),
            Cell::from(flags.join(", ")).tone(tone),
            Cell::line(pass.path, line.line),
        ];
        row.extend(CHARTED.map(|metric| match line.value(metric) {
            value if value.is_nan() => Cell::unknown(),
            value if metric == COUNT => Cell::count(value as u64),
            value => Cell::measure(value),
        }));
        row
    };
    let columns = [
        &["Of", "Day", "Pass", "Flags", "Line"][..],
        &CHARTED.map(|metric| TITLES[metric]),
    ]
    .concat();
    let more = if passes.len() > MAX_ROWS {
        " The JSON has those that are not listed."
    } else {
        ""
    };
    Table::new(
        "Passes",
        &columns,
        passes.iter().rev().take(MAX_ROWS).map(row),
    )
    .note(format!(
        "Passes in trouble first, then the newest. COPC is actual over predicted CTR.{more}"
    ))
    .without_empty_columns()
}

pub(crate) fn present(analysis: &Analysis) -> TabContent {
    let mut content = TabContent::new(joblens_report::Tab::Ctr);
    add_to(&mut content, &analysis.passes.streams);
    content
}

pub(crate) fn breach(analysis: &Analysis) -> Option<String> {
    episodes::breach(&analysis.checkpoints.ledger.streams)
}
