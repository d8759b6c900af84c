//! The targets that run the whole pipeline: what every file goes through, and then what is special
//! to its kind. Where there is a choice, the input's length makes it.

use std::io;

use joblens_core::Input;
use joblens_core::compat::donefile::{self, Addition, Entry, Product};
use joblens_core::compat::net_file_reader::{PaddleGroup, write_paddle_trace};
use joblens_core::compat::program_files::ProgramFiles;
use joblens_core::compat::session::{self, Query};
use joblens_core::output::{trace_export, viewer};
use joblens_report::link::{self, Route};
use joblens_report::protocol::reader::{ReadLines, ReadTimedLines};
use joblens_report::protocol::{self, Selection, Sieve, Wanted};
use joblens_report::share::Privacy;
use joblens_report::{Block, Order, Report, Tab, file};

use crate::bundle::{Bundle, File};
use crate::mutate::{bytes, message_pack, records, text};
use crate::{Target, seal, seeds, user};

pub const TARGETS: &[Target] = &[
    Target::new("lines", lines, seeds::lines, text),
    Target::new("traces", traces, seeds::traces, text),
    Target::new("tables", tables, seeds::tables, text),
    Target::new("donefiles", donefiles, seeds::donefiles, text),
    Target::new("rdb", rdb, seeds::rdb, text),
    // The viewer lists a dump or a tracker's file, and shows it as it does a log.
    Target::new("hangs", lines, seeds::hangs, text),
    Target::new("trackers", lines, seeds::trackers, text),
    Target::new("protobuf", programs, seeds::protobuf, text),
    // The command that lists a program lists saved tensors too.
    Target::new("tensors", programs, seeds::tensors, bytes),
    Target::new("links", links, seeds::links, records),
    Target::new("digests", digests, seeds::digests, message_pack),
];

/// The bytes of an input that are tried as a URL's fragment.
const FRAGMENT_BYTES: usize = 2000;
/// Fitting a short link packs it many times over, so only one input in this many is tried.
const INPUTS_PER_SHORT_LINK: usize = 61;

/// The log that is compared with a baseline.
const CANDIDATE_LOG: &[u8] =
    b"step 1 | 90 images/s\nstep 2 | 91 images/s\nstep 3 | 90 images/s\nstep 4 | 92 images/s\n";

fn lines(input: &[u8]) {
    let bundle = Bundle::parse(input);
    let analysis = user::drop_files(&bundle);
    let Some(File { path, bytes }) = bundle.files.first() else {
        return;
    };
    let Some(place) = viewer::locate(&analysis, path, 3) else {
        return;
    };
    let find = protocol::Query {
        text: r"\w\d|(?-u:\xa9)".into(),
        is_regex: true,
        ..protocol::Query::default()
    };
    let lines = ReadLines {
        place: place.clone(),
        until: u64::MAX,
        wanted: Wanted::First(5),
        sieve: Sieve {
            find,
            folds: true,
            ..Sieve::default()
        },
        bookmark: None,
    };
    user::send(&viewer::read_lines(bytes, &lines));
    let timed_lines = ReadTimedLines {
        place: place.clone(),
        from: 0.0,
        count: 5,
        bookmark: None,
        time_above: None,
    };
    user::send(&viewer::read_timed_lines(bytes, &timed_lines));
    if let Some(rule) = bundle.settings.rules.first() {
        _ = viewer::preview(bytes, &place, Some(rule));
    }
}

fn traces(input: &[u8]) {
    let bundle = Bundle::parse(input);
    let analysis = user::drop_files(&bundle);
    let selection = Selection {
        span: input.len().is_multiple_of(2).then_some([1e-5, 1e-3]),
        ..Selection::default()
    };
    let plan = trace_export::export_plan(&analysis, &selection);
    for part in plan.iter().flat_map(|plan| &plan.parts) {
        let file = bundle.files.iter().rfind(|file| file.path == part.input);
        _ = trace_export::export_part(&file.unwrap().bytes, part, &mut io::sink());
    }
    let Some(File { path, bytes }) = bundle.files.first() else {
        return;
    };
    _ = trace_export::arguments_at(bytes, path, path, 1);
    let group = PaddleGroup {
        group: 0,
        group_size: 8,
        display_size: 8,
        min_timestamp: 0,
    };
    _ = write_paddle_trace(&[path], |_| Ok(bytes.clone()), &group, &mut io::sink());
}

fn tables(input: &[u8]) {
    user::drop_files(&Bundle::parse(input));
}

fn donefiles(input: &[u8]) {
    let bundle = Bundle::parse(input);
    let analysis = user::drop_files(&bundle);
    let only_healthy = input.len().is_multiple_of(2);
    _ = donefile::last_saved(&analysis, Product::Model, only_healthy, 0);
    _ = donefile::check_donefiles(&analysis);
    let addition = Addition {
        day: 20250102,
        pass: 3,
        output: "out",
        entry: Entry::Model { key: 1 },
    };
    _ = addition.to(bundle.files.first().map(|file| &file.bytes[..]));
}

fn rdb(input: &[u8]) {
    let bundle = Bundle::parse(input);
    user::drop_files(&bundle);
    let Some(File { path, bytes }) = bundle.files.first() else {
        return;
    };
    let of_keys = Query {
        keys: true,
        edges: true,
        ..Query::default()
    };
    let of_size = Query {
        session: Some("sess1".into()),
        minimal: true,
        size: true,
        ..Query::default()
    };
    let of_properties = Query {
        session: Some("sess1".into()),
        properties: true,
        ..Query::default()
    };
    for query in [of_keys, of_size, of_properties] {
        if let Ok(loaded) = session::load(path, Input::File(bytes), &query)
            && let Ok(answer) = query.answer(&loaded.keyspace)
        {
            answer.text();
            answer.json(&loaded.problems);
        }
    }
}

fn programs(input: &[u8]) {
    let bundle = Bundle::parse(input);
    user::drop_files(&bundle);
    let mut files = ProgramFiles::default();
    let is_named = true;
    for File { path, bytes } in &bundle.files {
        _ = files.add(path, Input::File(bytes), is_named);
    }
    let check = files.check(&bundle.settings);
    check.contents(&files.program_paths());
    check.json();
}

/// The input is the records of each version, and also a URL's fragment and a report file as it is.
fn links(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    let fragment = &text[..text.floor_char_boundary(FRAGMENT_BYTES)];
    if let Some(payload) = Route::parse(fragment).report {
        _ = link::decode(&payload);
    }
    _ = file::read(&text);
    for version in seal::VERSIONS {
        if let Ok(report) = link::decode(&seal::link(version, input)) {
            user::look_at(&report);
            use_blocks(&report);
            share(&report, input.len());
            compare_with(report);
        }
    }
}

/// Sorts, zooms and exports.
fn use_blocks(report: &Report) {
    for block in user::blocks(report) {
        match block {
            Block::Table(table) => {
                for column in 0..table.columns.len() {
                    let is_descending = column % 2 == 1;
                    table.sorted_rows(Some(Order {
                        column,
                        is_descending,
                    }));
                }
                table.to_csv();
                table.to_markdown();
            }
            Block::Chart(chart) => {
                if let Some((_, span)) = report.zooms.charts.first() {
                    chart.window(Some(*span), 2).draw(user::CHART_WIDTH);
                }
                chart.to_csv();
            }
            _ => {}
        }
    }
}

fn share(report: &Report, choice: usize) {
    let shared = report.for_sharing(Privacy {
        masks_hosts: choice & 1 != 0,
        drops_log_text: choice & 2 != 0,
    });
    shared.to_html();
    shared.to_markdown(Tab::Overview);
    file::write(&shared);
    if choice.is_multiple_of(INPUTS_PER_SHORT_LINK) {
        link::short(&shared, "", Tab::Overview);
    }
}

fn compare_with(baseline: Report) {
    if let Ok(baselines) = file::baselines("old.joblens", baseline) {
        let mut bundle = Bundle::of_one_file("train.log", CANDIDATE_LOG);
        bundle.settings.baselines = baselines;
        user::drop_files(&bundle);
    }
}

/// The input is the version in one byte, and then the records' MessagePack.
fn digests(input: &[u8]) {
    let analysis = user::drop_files(&Bundle::of_one_file("task.digest", &seal::digest(input)));
    if let Some(log) = viewer::logs(&analysis).first() {
        viewer::merge(&analysis, &log.path, 2, None);
    }
}
