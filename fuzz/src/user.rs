//! What the page and its workers do with files and with a report.

use joblens_core::output::{self, program_export, timeline, viewer};
use joblens_core::{Analysis, FileStore, Input, Opened, Options, Part};
use joblens_report::{Block, Report, Timeline, Viewport, Zoom};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::bundle::{Bundle, File};

pub(crate) const CHART_WIDTH: f64 = 600.0;
const ROW_HEIGHT: usize = 16;
/// The bytes of a reply that are shown when it cannot be read.
const CONTEXT_BYTES: usize = 200;

/// Panics if a reply would not reach the page, as one with a NaN would not: JSON has no NaN.
pub(crate) fn send<Reply: Serialize + DeserializeOwned>(reply: &Reply) {
    let json = serde_json::to_string(reply).unwrap();
    if let Err(error) = serde_json::from_str::<Reply>(&json) {
        let start = error.column().saturating_sub(CONTEXT_BYTES);
        let before = String::from_utf8_lossy(&json.as_bytes()[start..error.column()]);
        panic!("the page cannot read a reply ({error}): …{before}");
    }
}

/// Reads every file, and gives the ranges of a split one in reverse order.
pub(crate) fn parts(bundle: &Bundle) -> Vec<Part> {
    let mut parts = Vec::new();
    for File { path, bytes } in &bundle.files {
        match joblens_core::open(path, Input::File(bytes), Options::new(&bundle.settings)) {
            Opened::Read(part) => parts.push(part),
            Opened::Split(ranges) => {
                let read = |range| joblens_core::read_range(path, bytes, range);
                parts.extend(ranges.iter().rev().map(read));
            }
        }
    }
    parts
}

/// Reads and finishes the files, with no analysis.
pub(crate) fn read_files(bundle: &Bundle) -> FileStore {
    let mut store = FileStore::default();
    for part in parts(bundle) {
        store.add(part);
    }
    store
}

/// Drops the files on the page, and looks at all that the report offers.
pub(crate) fn drop_files(bundle: &Bundle) -> Analysis {
    let mut store = FileStore::default();
    for part in parts(bundle) {
        #[cfg(fuzzing)]
        part.assert_can_be_stored();
        let transferred = joblens_core::to_bytes(&part);
        store.add(joblens_core::from_bytes(&transferred).unwrap());
    }
    let analysis = Analysis::new(&store, &bundle.settings);
    output::json(&analysis);
    let report = output::report(&analysis).coarse();
    look_at(&report);
    let mut findings = report.findings.iter();
    if let Some(evidence) = findings.find_map(|finding| finding.evidence.as_ref()) {
        viewer::locate(&analysis, &evidence.path, evidence.line);
        viewer::map_of(&analysis, &evidence.path);
    }
    for block in blocks(&report) {
        match block {
            Block::Timeline(shown) => explore(&analysis, shown.id),
            Block::Controls(controls) => {
                for control in controls {
                    if let joblens_report::Input::Download { path, name } = &control.input {
                        _ = program_export::download(&analysis, path, name);
                    }
                }
            }
            _ => {}
        }
    }
    send(&report);
    analysis
}

pub(crate) fn blocks(report: &Report) -> impl Iterator<Item = &Block> {
    report.sections.iter().flat_map(|section| &section.blocks)
}

pub(crate) fn look_at(report: &Report) {
    for block in blocks(report) {
        match block {
            Block::Chart(chart) => drop(chart.draw(CHART_WIDTH)),
            Block::Timeline(timeline) => paint(timeline),
            _ => {}
        }
    }
}

fn paint(timeline: &Timeline) {
    let columns = timeline.columns();
    let [from, to] = timeline.span;
    for (index, row) in timeline.rows.iter().enumerate() {
        row.lane
            .paint(columns, ROW_HEIGHT, &mut |column, lines, _| {
                let is_inside = column < columns && lines.end <= ROW_HEIGHT;
                assert!(is_inside, "painted outside of the bitmap");
            });
        let is_on_name = false;
        timeline.read_out(index, from.midpoint(to), is_on_name);
    }
}

/// Unfolds every row, zooms, points and searches.
fn explore(analysis: &Analysis, id: usize) {
    let folded = Viewport {
        id,
        columns: 50,
        rows: 20,
        search: "e".into(),
        ..Viewport::default()
    };
    let whole = timeline::frame(analysis, &folded).unwrap();
    let folds = whole.rows.into_iter().filter_map(|row| row.fold);
    let open: Vec<String> = folds.map(|(key, _)| key).collect();
    let [from, to] = whole.bounds;
    let middle = from.midpoint(to);
    for span in [[from - 1.0, to + 1.0], [middle, middle.midpoint(to)]] {
        let view = Viewport {
            span,
            open: open.clone(),
            ..folded.clone()
        };
        let frame = timeline::frame(analysis, &view).unwrap();
        paint(&frame);
        for row in 0..frame.rows.len() {
            send(&timeline::pick(analysis, &view, row, middle));
        }
        send(&frame);
        send(&timeline::find(analysis, &view, 1));
        send(&timeline::summary(analysis, Zoom { id, span, row: 0 }));
    }
}
