//! The Timeline tab and its findings.

use joblens_report::text::counted;
use joblens_report::{Block, Cell, Evidence, Finding, Tab, Table, Timeline, Tone, Track, number};

use super::net::{DIRECTIONS, Sample, Trainer, stretches};
use crate::clock;
use crate::outline::Outline;

pub(crate) fn present(trainers: &[Trainer]) -> Outline {
    let mut outline = Outline::new(Tab::Timeline);
    let all = || trainers.iter().flat_map(|trainer| &trainer.samples.directions);
    let Some(start) = all().filter_map(|samples| stretches(samples).next()).map(|(start, _)| start).min() else {
        return outline;
    };
    let end = all().filter_map(|samples| samples.last()).map(|sample| sample.time).max().unwrap_or(start);
    let second = |time: i64| (time - start) as f64 / 1e6;
    let peak = all().filter_map(|samples| highest(samples)).map(|sample| sample.mbit_per_second).fold(0.0, f64::max);
    let (unit, mbit_in_unit) = if peak >= 1e4 { ("Gbit/s", 1e3) } else { ("Mbit/s", 1.0) };

    let mut tracks = Vec::new();
    for trainer in trainers {
        for (color, samples) in trainer.samples.directions.iter().enumerate() {
            let mut points: Vec<[f64; 2]> = Vec::new();
            for (from, sample) in stretches(samples) {
                if points.last().is_none_or(|last| last[0] < second(from)) {
                    points.push([second(from), 0.0]);
                }
                points.push([second(sample.time), sample.mbit_per_second / mbit_in_unit]);
            }
            tracks.push(Track { name: format!("{} {}", trainer.name, DIRECTIONS[color]), color, points });
        }
    }
    let (title, origin) = ("Network traffic".into(), format!("{} UTC", clock::spelled(start as f64 / 1e6)));
    outline.blocks.push(Block::Timeline(Timeline {
        title,
        origin,
        seconds: second(end),
        unit: unit.into(),
        peak: peak / mbit_in_unit,
        tracks,
    }));

    let row = |trainer: &Trainer| {
        let mut row = vec![Cell::from(&trainer.name)];
        for samples in &trainer.samples.directions {
            let mbit: f64 = stretches(samples)
                .map(|(from, sample)| sample.mbit_per_second * (sample.time - from) as f64 / 1e6)
                .sum();
            row.push(Cell::measure(mbit / second(end) / mbit_in_unit));
            let cell = |peak: &Sample| {
                Cell::measure(peak.mbit_per_second / mbit_in_unit).evidence(Evidence::new(trainer.path, peak.line))
            };
            row.push(highest(samples).map_or_else(Cell::unknown, cell));
        }
        row.extend([Cell::count(trainer.samples.len() as u64), Cell::count(trainer.samples.skipped)]);
        row
    };
    let columns = ["Trainer", "Mean tx", "Peak tx", "Mean rx", "Peak rx", "Records", "Skipped"];
    let note = "Means are over the whole timeline; time without a record is idle. Hosts' clocks are taken as they are.";
    outline
        .blocks
        .push(Block::Table(Table::new(format!("Rates in {unit}"), &columns, trainers.iter().map(row)).note(note)));

    let (count, length, top) = (
        counted(trainers.len(), "trainer"),
        number::duration(second(end)),
        number::significant(peak / mbit_in_unit, 3),
    );
    let text = format!("Network traffic of {count} over {length} peaks at {top} {unit}.");
    outline.findings.push(Finding::new(Tone::Neutral, Tab::Timeline, text));
    outline
}

fn highest(samples: &[Sample]) -> Option<&Sample> {
    samples.iter().max_by(|a, b| a.mbit_per_second.total_cmp(&b.mbit_per_second))
}
