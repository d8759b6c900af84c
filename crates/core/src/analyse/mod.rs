//! From digests and settings to the report. A pure function: it reads no file.

mod files;
mod json;

use std::cell::OnceCell;
use std::sync::Arc;

use joblens_report::{Block, Report, Section, Settings, Tab};

use crate::checkpoints::{self, Donefile, Ledger};
use crate::compare::{self, Comparison, Configuration, Sweep};
use crate::ctr::{self, Arrays, Evaluation, Rows};
use crate::health::{self, Completion};
use crate::logs::Log;
use crate::outline::Outline;
use crate::program::{self, Program, Tensors};
use crate::read::{Content, Digest};
use crate::runs::{self, Run, Studied};
use crate::state::{self, Store};
use crate::trace::{self, Gauges, NetSamples, Recordings, Trace};
use crate::{paddle, passes, throughput};

/// The files by kind, each with its path.
#[derive(Default)]
struct Sorted<'a> {
    logs: Vec<(&'a str, &'a Log)>,
    traces: Vec<(&'a str, &'a Arc<Trace>)>,
    gauges: Vec<(&'a str, &'a Gauges)>,
    net: Vec<(&'a str, &'a NetSamples)>,
    predictions: Vec<(&'a str, &'a Rows)>,
    arrays: Vec<(&'a str, &'a Arrays)>,
    donefiles: Vec<(&'a str, &'a Donefile)>,
    programs: Vec<(&'a str, &'a Program)>,
    tensors: Vec<(&'a str, &'a Tensors)>,
    stores: Vec<(&'a str, &'a Store)>,
}

impl<'a> Sorted<'a> {
    fn of(files: &[&'a Digest]) -> Self {
        let mut sorted = Self::default();
        for Digest { path, content, .. } in files {
            match content {
                Content::Log(log) => sorted.logs.push((path, log)),
                Content::Net(samples) => sorted.net.push((path, samples)),
                Content::Predictions(rows) => sorted.predictions.push((path, rows)),
                Content::Donefile(donefile) => sorted.donefiles.push((path, donefile)),
                Content::Program(program) => sorted.programs.push((path, program)),
                Content::Tensors(tensors) => sorted.tensors.push((path, tensors)),
                Content::State(store) => sorted.stores.push((path, store)),
                Content::Traces(traces) => sorted.traces.extend(traces.iter().map(|trace| (path.as_str(), trace))),
                Content::Gauges(gauges) => sorted.gauges.push((path, gauges)),
                Content::Buckets(arrays) => sorted.arrays.push((path, arrays)),
                Content::Unknown => {}
            }
        }
        sorted
    }
}

/// All that follows from the files and the settings.
pub(crate) struct Subjects<'a> {
    settings: &'a Settings,
    files: &'a [&'a Digest],
    logs: &'a [Studied<'a>],
    pub runs: &'a [Run<'a>],
    pub completion: Completion<'a>,
    configurations: &'a [Configuration<'a>],
    pub comparisons: Vec<Comparison<'a>>,
    sweep: Sweep<'a>,
    sorted: &'a Sorted<'a>,
    /// Made when first needed, since it takes a pass over every row.
    evaluation: OnceCell<Evaluation<'a>>,
}

/// Each subject borrows from the one before, so they are lent and not returned.
pub(crate) fn with_subjects<T>(files: &[&Digest], settings: &Settings, work: &dyn Fn(&Subjects) -> T) -> T {
    let sorted = Sorted::of(files);
    let logs = runs::study(&sorted.logs, settings);
    let runs = runs::group(&logs, settings);
    let configurations = compare::configurations(&runs, settings);
    work(&Subjects {
        settings,
        files,
        logs: &logs,
        runs: &runs,
        completion: Completion::of(&logs, files, settings),
        configurations: &configurations,
        comparisons: compare::comparisons(&configurations, settings),
        sweep: Sweep::of(&configurations[..configurations.len() - settings.baselines.len()], settings),
        sorted: &sorted,
        evaluation: OnceCell::new(),
    })
}

impl<'a> Subjects<'a> {
    fn evaluation(&self) -> &Evaluation<'a> {
        self.evaluation.get_or_init(|| Evaluation::of(&self.sorted.predictions, &self.sorted.arrays, self.settings))
    }

    pub(crate) fn recordings(&self) -> Recordings<'_> {
        Recordings::of(&self.sorted.traces, &self.sorted.net, &self.sorted.gauges, self.settings)
    }

    pub(crate) fn ledger(&self) -> Ledger<'_> {
        Ledger::of(&self.sorted.donefiles, passes::logged(&self.sorted.logs), self.settings)
    }

    fn programs(&self) -> Option<program::Study<'_>> {
        (self.sorted.programs.len() + self.sorted.tensors.len() > 0)
            .then(|| program::Study::of(&self.sorted.programs, &self.sorted.tensors, self.settings))
    }

    pub(crate) fn to_report(&self) -> Report {
        let recordings = self.recordings();
        let &Self { settings, runs, sorted, .. } = self;
        let mut speeds = throughput::present(runs, settings);
        paddle::add_blocks(self.logs, settings, &mut speeds);
        let ledger = self.ledger();
        let mut clicks = ctr::present(self.evaluation(), settings);
        passes::add_to(&mut clicks, ledger.logged());
        let of_ranks = runs.iter().flat_map(|run| &run.roster.ranks).map(|rank| &rank.host);
        let mut hosts: Vec<String> =
            of_ranks.chain(self.logs.iter().flat_map(|log| &log.naming.host)).cloned().collect();
        hosts.extend(
            self.logs.iter().flat_map(|log| log.log.events.of(&|_| true)).filter_map(|event| event.host.clone()),
        );
        hosts.dedup();
        let own = self
            .configurations
            .iter()
            .filter(|configuration| !configuration.is_stored() && configuration.unit().is_some());
        let measurements = own.map(|configuration| configuration.measured.clone()).collect();
        let report = assemble(vec![
            health::present(runs, &self.completion, settings),
            compare::present(self.configurations, &self.comparisons, &self.sweep, settings),
            trace::present(&recordings, &recordings.scenes(runs), settings),
            speeds,
            clicks,
            checkpoints::present(&ledger, settings),
            match self.programs() {
                Some(study) => program::present(&study, settings),
                _ => Outline::new(Tab::Programs),
            },
            state::present(&sorted.stores, settings),
            files::present(self.files),
        ]);
        Report { hosts, measurements, ..report }
    }
}

fn assemble(outlines: Vec<Outline>) -> Report {
    let mut report = Report::default();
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
