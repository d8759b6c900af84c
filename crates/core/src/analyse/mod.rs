//! From digests and settings to the report. A pure function: it reads no file.

mod files;
mod json;

use joblens_report::{Block, Report, Section, Settings, Tab};

use crate::checkpoints::{self, Donefile, Ledger};
use crate::compare::{self, Sweep};
use crate::ctr::{self, Rows};
use crate::logs::Log;
use crate::outline::Outline;
use crate::read::{Content, Digest};
use crate::runs::{self, Studied};
use crate::trace::{self, NetSamples};
use crate::{health, paddle, throughput};

/// The files by kind, each with its path.
#[derive(Default)]
pub(crate) struct Sorted<'a> {
    logs: Vec<(&'a str, &'a Log)>,
    pub net: Vec<(&'a str, &'a NetSamples)>,
    predictions: Vec<(&'a str, &'a Rows)>,
    donefiles: Vec<(&'a str, &'a Donefile)>,
}

impl<'a> Sorted<'a> {
    pub(crate) fn of(files: &[&'a Digest]) -> Self {
        let mut sorted = Self::default();
        for Digest { path, content, .. } in files {
            match content {
                Content::Log(log) => sorted.logs.push((path, log)),
                Content::Net(samples) => sorted.net.push((path, samples)),
                Content::Predictions(rows) => sorted.predictions.push((path, rows)),
                Content::Donefile(donefile) => sorted.donefiles.push((path, donefile)),
                Content::Unknown => {}
            }
        }
        sorted
    }
}

pub(crate) fn report(files: &[&Digest], settings: &Settings) -> Report {
    let sorted = Sorted::of(files);
    let logs: Vec<Studied> = sorted.logs.iter().map(|(path, log)| Studied::new(path, log, settings)).collect();
    let runs = runs::group(&logs, settings);
    let configurations = compare::configurations(&runs, settings);
    let (comparisons, sweep) = (compare::comparisons(&configurations, settings), Sweep::of(&configurations, settings));
    let trainers = trace::trainers(&sorted.net);
    let sets = ctr::sets(&sorted.predictions, settings);
    let ledger = Ledger::of(&sorted.donefiles);
    let json = json::Subjects {
        files,
        logs: &logs,
        runs: &runs,
        configurations: &configurations,
        comparisons: &comparisons,
        sweep: &sweep,
        trainers: &trainers,
        sets: &sets,
        ledger: &ledger,
    }
    .to_json();
    let mut speeds = throughput::present(&runs, settings);
    paddle::add_blocks(&logs, settings, &mut speeds);
    let outlines = [
        health::present(&runs),
        compare::present(&configurations, &comparisons, &sweep, settings),
        speeds,
        trace::present(&trainers),
        ctr::present(&sets),
        checkpoints::present(&ledger),
        files::present(files),
    ];
    assemble(outlines, json)
}

/// Why the second side of a comparison fails a gate that allows a slowdown of `allowed` percent, if it does.
pub(crate) fn breach(files: &[&Digest], settings: &Settings, allowed: Option<f64>, is_strict: bool) -> Option<String> {
    let logs: Vec<Studied> =
        Sorted::of(files).logs.iter().map(|(path, log)| Studied::new(path, log, settings)).collect();
    let runs = runs::group(&logs, settings);
    let configurations = compare::configurations(&runs, settings);
    let comparisons = compare::comparisons(&configurations, settings);
    comparisons.first().map_or(Some("one side has no log".into()), |comparison| comparison.breach(allowed, is_strict))
}

fn assemble(outlines: impl IntoIterator<Item = Outline>, json: String) -> Report {
    let mut report = Report { json: Some(json), ..Report::default() };
    for Outline { tab, findings, blocks } in outlines {
        report.findings.extend(findings);
        report.sections.extend((!blocks.is_empty()).then_some(Section { tab, blocks }));
    }
    // A skipped line matters less than any answer, so what is said of the files comes last.
    report.findings.sort_by_key(|finding| (finding.tab == Tab::Files, finding.tone));
    report.sections.sort_by_key(|section| section.tab);
    debug_assert!(report.sections.iter().flat_map(|section| &section.blocks).all(|block| match block {
        Block::Table(table) => table.rows.iter().all(|row| row.len() == table.columns.len()),
        _ => true,
    }));
    report
}
