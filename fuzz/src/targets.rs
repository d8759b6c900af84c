//! What each target does with one input: what every file goes through, and then what is special to its kind.

use std::io;

use joblens_core::donefile::{Addition, Entry, Product};
use joblens_core::{Input, FileStore, PaddleGroup, ProgramFiles, StateQuery, StateStore};
use joblens_report::link::{self, Route};
use joblens_report::protocol::{Reply, Selection};
use joblens_report::share::Privacy;
use joblens_report::{Block, Settings, Tab, file};

use crate::bundle::Bundle;
use crate::{seal, user};

fn dropped(input: &[u8]) -> (FileStore, Bundle) {
    let bundle = Bundle::of(input);
    (user::drop_files(&bundle), bundle)
}

pub fn lines(input: &[u8]) {
    let (job, Bundle { files, settings }) = dropped(input);
    let Some((path, file)) = files.first() else { return };
    let Some(place) = job.locate(path, 3) else { return };
    _ = joblens_core::excerpt(file, &place, 5);
    if let Ok(lines) = joblens_core::timed_excerpt(file, &place, 0.0, 5) {
        user::send(&Reply::TimedLines(lines));
    }
    if let Some(rule) = settings.rules.first() {
        _ = joblens_core::preview(file, &place, Some(rule));
    }
}

pub fn traces(input: &[u8]) {
    let (job, Bundle { files, settings }) = dropped(input);
    let file_at = |path: &str| files.iter().rfind(|file| file.0 == path).map(|file| &file.1).unwrap();
    let selection = Selection { span: input.len().is_multiple_of(2).then_some([1e-5, 1e-3]), ..Selection::default() };
    for part in job.export_plan(&settings, &selection).iter().flat_map(|plan| &plan.parts) {
        _ = joblens_core::export_part(file_at(&part.input), part, &mut io::sink());
    }
    let Some((path, file)) = files.first() else { return };
    _ = joblens_core::arguments_at(file, path, path, 1);
    let group = PaddleGroup { group: 0, group_size: 8, display_size: 8, min_timestamp: 0 };
    _ = joblens_core::write_paddle_trace(&[path], |_| Ok(file.clone()), &group, &mut io::sink());
}

pub fn tables(input: &[u8]) {
    dropped(input);
}

pub fn donefiles(input: &[u8]) {
    let (job, Bundle { files, settings }) = dropped(input);
    _ = job.last_saved(&settings, Product::Model, input.len().is_multiple_of(2), 0);
    _ = job.check_donefiles(&settings);
    let addition = Addition { day: 20250102, pass: 3, output: "out", entry: Entry::Model { key: 1 } };
    _ = addition.to(files.first().map(|file| &file.1[..]));
}

pub fn rdb(input: &[u8]) {
    let (_, Bundle { files, .. }) = dropped(input);
    let Some((path, file)) = files.first() else { return };
    let session = || Some("sess1".into());
    for query in [
        StateQuery { keys: true, edges: true, ..StateQuery::default() },
        StateQuery { session: session(), minimal: true, size: true, ..StateQuery::default() },
        StateQuery { session: session(), properties: true, ..StateQuery::default() },
    ] {
        if let Ok((store, problems)) = StateStore::load(path, Input::File(file), &query)
            && let Ok(answer) = query.answer(&store)
        {
            _ = (answer.text(), answer.json(&problems));
        }
    }
}

pub fn protobuf(input: &[u8]) {
    let (_, Bundle { files, settings }) = dropped(input);
    let mut shelf = ProgramFiles::default();
    files.iter().for_each(|(path, file)| _ = shelf.add(path, Input::File(file), true));
    _ = (shelf.contents(&shelf.program_paths(), &settings), shelf.json(&settings));
}

/// The command that lists a program lists saved tensors too.
pub fn tensors(input: &[u8]) {
    protobuf(input);
}

/// The input is the records, and also a URL's fragment and a report file as they are.
pub fn links(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    _ = Route::parse(&text[..text.floor_char_boundary(2000)]).report.map(|payload| link::decode(&payload));
    _ = file::read(&text);
    let Ok(report) = link::decode(&seal::link(input)) else { return };
    user::look_at(&report);
    for block in user::blocks(&report) {
        match block {
            Block::Table(table) => {
                table.rows.iter().flatten().collect::<Vec<_>>().sort_by(|a, b| a.compare(b));
                _ = (table.to_csv(), table.to_markdown());
            }
            Block::Chart(chart) => {
                let zooms = report.zooms.charts.iter().take(1);
                zooms.for_each(|(_, span)| _ = chart.window(Some(*span), 2).draw(600.0));
                chart.to_csv();
            }
            _ => {}
        }
    }
    let shared = report.for_sharing(Privacy { masks_places: input.len() & 1 > 0, drops_log_text: input.len() & 2 > 0 });
    _ = (shared.to_html(), shared.to_markdown(Tab::Overview), file::write(&shared));
    // Fitting a short link packs it many times over.
    if input.len().is_multiple_of(61) {
        link::short(&shared, "", Tab::Overview);
    }
    if let Ok(baselines) = file::baselines("old.joblens", report) {
        let log = b"step 1 | 90 images/s\nstep 2 | 91 images/s\nstep 3 | 90 images/s\nstep 4 | 92 images/s\n";
        let mut bundle = Bundle { files: vec![("train.log".into(), log.into())], ..Bundle::default() };
        bundle.settings.baselines = baselines;
        user::drop_files(&bundle);
    }
}

/// The input is the records' MessagePack, one after another.
pub fn digests(input: &[u8]) {
    let settings = Settings::default();
    let job = user::drop_files(&Bundle { files: vec![("task.digest".into(), seal::digest(input))], settings });
    if let Some(log) = job.files_of("log").first() {
        job.merge(&Settings::default(), &log.path, 2, None);
    }
}
