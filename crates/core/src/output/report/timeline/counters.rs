//! What the Timeline tab says of network traffic and GPU counters.

use std::collections::BTreeMap;

use joblens_report::text::{counted, shortest_names};
use joblens_report::{Cell, Evidence, Finding, Tab, Table, Tone, Zoom, number};

use crate::analysis::trace::scene::Scene;
use crate::analysis::trace::traffic::Traffic;
use crate::analysis::trace::{Recordings, traffic};
use crate::formats::dcgm::Gauges;
use crate::formats::net::Sample;
use crate::output::report::tab::TabContent;
use crate::output::timeline::frame::rate_unit;

const MAX_SENTENCES: usize = 3;

pub(crate) fn add(recordings: &Recordings, scenes: &[Scene], content: &mut TabContent) {
    let holder = scenes
        .iter()
        .enumerate()
        .find(|(_, scene)| scene.panels.iter().any(|panel| panel.is_traffic));
    if let (Some(span), Some((id, scene))) = (traffic::span(&recordings.trainers), holder) {
        let zoom = |span: [i64; 2]| Zoom {
            id,
            span: scene.span(span.map(|time| time.saturating_mul(1000))),
        };
        add_traffic(
            &traffic::traffic(&recordings.trainers),
            (span[1] - span[0]) as f64 / 1e6,
            scene.traffic_peak(),
            &zoom,
            content,
        );
    }
    if let Some(table) = gauge_table(recordings.gauges) {
        let text = format!(
            "There are counters of {}.",
            counted(table.rows.len(), "GPU")
        );
        content.findings.push(Finding::new(
            joblens_report::Code::UNKNOWN,
            Tone::Neutral,
            Tab::Timeline,
            text,
        ));
        content.add_table(table);
    }
}

fn add_traffic(
    all: &[Traffic],
    seconds: f64,
    peak: f64,
    zoom: &dyn Fn([i64; 2]) -> Zoom,
    content: &mut TabContent,
) {
    let (unit, factor) = rate_unit(peak);
    let rate = |mbit: f64| format!("{} {unit}", number::significant(mbit / factor, 3));
    let finding =
        |tone, text| Finding::new(joblens_report::Code::UNKNOWN, tone, Tab::Timeline, text);
    let slow = traffic::slow(all);
    for (own, usual) in slow.iter().take(MAX_SENTENCES) {
        let text = format!(
            "The network of {} is slow: it moves its data at {}, and the others at {}.",
            own.trainer.name,
            rate(own.busy_rate),
            rate(*usual)
        );
        content.findings.push(
            finding(Tone::Warning, text)
                .detail("It stays busy for longer, so its mean rate hides this.")
                .zoom(zoom(own.burst)),
        );
    }
    for (own, usual) in traffic::silent(all).iter().take(MAX_SENTENCES) {
        let [length, usual] = [own.silent_seconds(), *usual].map(number::duration);
        let text = format!(
            "The network of {} is silent for {length}, where the others pause for {usual} at most.",
            own.trainer.name
        );
        content
            .findings
            .push(finding(Tone::Warning, text).zoom(zoom(own.silence)));
    }
    let text = format!(
        "Network traffic of {} over {} peaks at {}.",
        counted(all.len(), "trainer"),
        number::duration(seconds),
        rate(peak)
    );
    let imbalance = traffic::imbalance(all).map(|ratio| {
        format!(
            "The busiest moves {} more than the mean.",
            number::percent(ratio - 1.0)
        )
    });
    content
        .findings
        .push(finding(Tone::Neutral, text).detail(imbalance.unwrap_or_default()));

    let row = |own: &Traffic| {
        let tone = if slow
            .iter()
            .any(|(slow, _)| slow.trainer.path == own.trainer.path)
        {
            Tone::Warning
        } else {
            Tone::Neutral
        };
        let mut row = vec![
            Cell::from(&own.trainer.name),
            Cell::measure(own.busy_rate / factor).tone(tone),
        ];
        for (mbit, peak) in own.mbit.iter().zip(own.peaks) {
            let cell = |peak: &Sample| {
                Cell::measure(peak.mbit_per_second / factor)
                    .evidence(Evidence::new(own.trainer.path, peak.line))
            };
            row.extend([
                Cell::measure(mbit / seconds / factor),
                peak.map_or_else(Cell::unknown, cell),
            ]);
        }
        let samples = own.trainer.samples;
        row.extend([
            Cell::number(own.silent_seconds(), number::duration(own.silent_seconds())),
            Cell::count(samples.len() as u64),
            Cell::count(samples.skipped),
        ]);
        row
    };
    let columns = [
        "Trainer",
        "When busy",
        "Mean tx",
        "Peak tx",
        "Mean rx",
        "Peak rx",
        "Longest silence",
        "Records",
        "Skipped",
    ];
    let note = "When busy: the rate at which its usual byte moves. Means are over all the time, and time without a record is idle. Hosts’ clocks are taken as they are.";
    content.add_table(
        Table::new(format!("Rates in {unit}"), &columns, all.iter().map(row)).note(note),
    );
}

fn gauge_table(files: &[(&str, &Gauges)]) -> Option<Table> {
    let mut columns = vec!["File", "GPU"];
    let mut rows = Vec::new();
    for (name, (_, gauges)) in
        shortest_names(&files.iter().map(|(path, _)| *path).collect::<Vec<_>>())
            .into_iter()
            .zip(files)
    {
        let mut by_gpu: BTreeMap<&str, Vec<Cell>> = BTreeMap::new();
        for counter in &gauges.0 {
            let column = columns
                .iter()
                .skip(2)
                .position(|name| *name == counter.name)
                .map_or(columns.len(), |at| at + 2);
            columns.extend((column == columns.len()).then_some(counter.name.as_str()));
            let row = by_gpu
                .entry(&counter.owner)
                .or_insert_with(|| vec![name.into(), counter.owner.as_str().into()]);
            row.resize(row.len().max(column + 1), Cell::unknown());
            row[column] = Cell::measure(counter.mean());
        }
        rows.extend(by_gpu.into_values());
    }
    rows.iter_mut()
        .for_each(|row| row.resize(columns.len(), Cell::unknown()));
    (!rows.is_empty()).then(|| {
        Table::new("GPU counters", &columns, rows).note("The mean of each of DCGM’s columns.")
    })
}
