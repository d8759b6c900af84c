//! What the page and its workers do with files and with a report.

use joblens_core::{Input, FileStore, Opened, Options, Part, Scene, from_bytes, open, read_range, to_bytes};
use joblens_report::protocol::Reply;
use joblens_report::{Block, Report, Settings, Timeline, Viewport};

use crate::bundle::Bundle;

pub(crate) fn parts(Bundle { files, settings }: &Bundle) -> Vec<Part> {
    let read = |(path, file): &(String, Vec<u8>)| match open(path, Input::File(file), Options::new(settings)) {
        Opened::Read(part) => vec![part],
        Opened::Split(ranges) => ranges.iter().rev().map(|range| read_range(path, file, range)).collect(),
    };
    files.iter().flat_map(read).collect()
}

/// Drops the files, and looks at all that the report offers.
pub(crate) fn drop_files(bundle: &Bundle) -> FileStore {
    let (mut job, settings) = (FileStore::default(), &bundle.settings);
    parts(bundle).iter().for_each(|part| job.add(from_bytes(&to_bytes(part)).unwrap()));
    let report = job.analyse(settings).coarse();
    look_at(&report);
    download_all(&job, &report, settings);
    if let Some(evidence) = report.findings.iter().find_map(|finding| finding.evidence.as_ref()) {
        job.locate(&evidence.path, evidence.line);
        job.map_of(&evidence.path);
    }
    if blocks(&report).any(|block| matches!(block, Block::Timeline(_))) {
        job.scenes(settings).iter().for_each(explore);
    }
    send(&Reply::Report(Report { json: None, ..report }));
    job
}

/// JSON has no NaN, so a reply that holds one would not arrive.
pub(crate) fn send(reply: &Reply) {
    let json = serde_json::to_string(reply).unwrap();
    if let Err(error) = serde_json::from_str::<Reply>(&json) {
        let before = &json.as_bytes()[error.column().saturating_sub(200)..error.column()];
        panic!("the page cannot read a reply ({error}): …{}", String::from_utf8_lossy(before));
    }
}

pub(crate) fn blocks(report: &Report) -> impl Iterator<Item = &Block> {
    report.sections.iter().flat_map(|section| &section.blocks)
}

pub(crate) fn look_at(report: &Report) {
    for block in blocks(report) {
        match block {
            Block::Chart(chart) => drop(chart.draw(600.0)),
            Block::Timeline(timeline) => paint(timeline),
            _ => {}
        }
    }
}

fn paint(timeline: &Timeline) {
    for (index, row) in timeline.rows.iter().enumerate() {
        row.lane.paint(timeline.columns(), 16, &mut |column, lines, _| {
            assert!(column < timeline.columns() && lines.end <= 16, "painted outside of the bitmap");
        });
        timeline.read_out(index, timeline.span[0].midpoint(timeline.span[1]), false);
    }
}

fn download_all(job: &FileStore, report: &Report, settings: &Settings) {
    let controls = blocks(report).flat_map(|block| if let Block::Controls(all) = block { &all[..] } else { &[] });
    for control in controls.filter(|control| control.input == joblens_report::Input::Download) {
        _ = job.download(settings, &control.field, &control.value);
    }
}

/// Unfolds every row, zooms, points and searches.
fn explore(scene: &Scene) {
    let folded = Viewport { columns: 50, rows: 20, search: "e".into(), ..Viewport::default() };
    let Timeline { rows, bounds: [from, to], .. } = scene.frame(&folded);
    let open: Vec<String> = rows.into_iter().filter_map(|row| Some(row.fold?.0)).collect();
    let middle = from.midpoint(to);
    for span in [[from - 1.0, to + 1.0], [middle, middle.midpoint(to)]] {
        let view = Viewport { span, open: open.clone(), ..folded.clone() };
        let frame = scene.frame(&view);
        paint(&frame);
        (0..frame.rows.len()).for_each(|row| send(&Reply::Picked(scene.pick(&view, row, middle))));
        send(&Reply::Timeline(frame));
        send(&Reply::SearchHit(scene.find(&view, 1)));
        send(&Reply::Tables(scene.summary(span)));
    }
}
